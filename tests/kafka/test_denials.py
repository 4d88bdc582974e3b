"""What is denied costs only itself."""

import pytest
from confluent_kafka.admin import AclBinding

from harness import Cluster, Stage, find_group, find_partition, wait_for
from harness.permissions import AUTHORIZER, _rule, allow_again, deny
from harness.watcher import Watcher
from harness.wire import array, text

pytestmark = pytest.mark.full

DELETE_GROUPS = (42, 0)


@pytest.fixture(scope="module")
def guarded():
    with Cluster(settings=AUTHORIZER) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def stage(guarded):
    return Stage(guarded.bootstrap)


def gather(stage, unique, count):
    topic, groups = stage.topic(unique("orders")), [unique(f"g{g}") for g in range(count)]
    stage.produce(topic, 0, 100)
    stage.flush()
    for group in groups:
        stage.commit(group, {topic: {0: 10}})
    return topic, groups


def test_a_cluster_in_which_nobody_has_committed_has_no_groups(lagtop, guarded, stage):
    cluster = lagtop.snapshot(guarded.bootstrap)["clusters"][0]

    assert (cluster["state"], cluster["groups"]) == ("ok", [])
    assert lagtop.group(guarded.bootstrap, "nobody")["reason"] == "not_found"


def test_a_denied_group_costs_one_row(lagtop, guarded, stage, unique):
    _, groups = gather(stage, unique, 20)
    deny(stage, "GROUP", groups[0], "DESCRIBE")

    snapshot = lagtop.snapshot(guarded.bootstrap, "--groups", f"^{unique('')}")

    denied = find_group(snapshot, groups[0])
    assert (denied["reason"], denied["lag"]) == ("denied", None) and "Describe" in denied["error"]
    assert [find_group(snapshot, name)["lag"] for name in groups[1:]] == [90] * 19
    assert snapshot["clusters"][0]["state"] == "partial"


def test_a_denied_group_that_is_deleted_is_dropped(lagtop, guarded, stage, unique):
    _, (name,) = gather(stage, unique, 1)
    deny(stage, "GROUP", name, "DESCRIBE")
    watcher = Watcher(lagtop, guarded.bootstrap, "--groups", f"^{unique('')}", "--interval", "200ms")
    watcher.wait_group(name, reason="denied")

    # An admin client would first have to find the coordinator, which is denied.
    stage.call(stage.coordinator(name), *DELETE_GROUPS, array([text(name)]))

    watcher.wait_group(name, reason="gone")
    wait_for(lambda: watcher.cluster()["state"] == "ok", "the denial to be forgotten")


def deny_at_once(stage, *denials):
    """Unlike `deny` it does not read the rules back, which takes Describe on the cluster."""
    rules = [_rule(kind, name, "ALL", "ALLOW") for kind, name, _ in denials]
    rules += [_rule(*denial, "DENY") for denial in denials]
    for future in stage.admin.create_acls([AclBinding(*rule) for rule in rules]).values():
        future.result()


def test_a_group_that_a_new_denial_hides_is_not_taken_for_deleted(lagtop, guarded, stage, unique):
    _, (name,) = gather(stage, unique, 1)
    watcher = Watcher(lagtop, guarded.bootstrap, "--groups", f"^{unique('')}", "--interval", "200ms")
    watcher.wait_group(name, lag=90)
    try:
        deny_at_once(stage, ("BROKER", "kafka-cluster", "DESCRIBE"), ("GROUP", name, "DESCRIBE"))
        watcher.wait_group(name, reason="denied")

        # A group that comes later shows that the listings have gone on.
        _, (later,) = gather(stage, lambda suffix: unique(f"later-{suffix}"), 1)
        watcher.wait_group(later, lag=90)
        assert watcher.group(name)["reason"] == "denied"
    finally:
        allow_again(stage, "BROKER", "kafka-cluster", "DESCRIBE")


def test_a_denied_topic_that_a_member_owns_is_said_to_be_denied(lagtop, guarded, stage, unique):
    topic, (name,) = gather(stage, unique, 1)
    secret = stage.topic(unique("secret"))
    stage.join(name, {topic: [0], secret: [0]})
    stage.commit(name, {secret: {0: 0}})
    deny(stage, "TOPIC", secret, "DESCRIBE")

    group = lagtop.group(guarded.bootstrap, name)

    assert (group["lag"], group["lag_complete"]) == (90, False)
    assert find_partition(group, secret, 0)["reason"] == "denied"


def test_with_describe_alone_it_polls(lagtop, guarded, stage, unique):
    topic, groups = gather(stage, unique, 40)
    for operation in "READ", "DESCRIBE_CONFIGS":
        deny(stage, "TOPIC", "__consumer_offsets" if operation == "READ" else topic, operation)
    watcher = Watcher(lagtop, guarded.bootstrap, "--groups", f"^{unique('')}", "--interval", "500ms")
    wait_for(lambda: "reading it is not allowed" in watcher.process.stderr, "the fall back to polling")

    for group in groups:
        stage.commit(group, {topic: {0: 99}})

    wait_for(lambda: [g["lag"] for g in watcher.cluster()["groups"]] == [1] * 40, "the new commits")
    assert (watcher.cluster()["state"], watcher.cluster()["errors"]) == ("ok", [])
    allow_again(stage, "TOPIC", "__consumer_offsets", "READ")


def test_a_topic_that_carries_more_than_polling_would_is_not_followed(lagtop, guarded, stage, unique):
    topic, groups = gather(stage, unique, 40)
    watcher = Watcher(lagtop, guarded.bootstrap, "--groups", f"^{unique('')}", "--interval", "500ms")
    wait_for(lambda: "following __consumer_offsets for" in watcher.process.stderr, "following")

    wide = stage.topic(unique("wide"), 5)

    def flooded():
        for _ in range(20):
            stage.commit("x" * 20_000, {wide: dict.fromkeys(range(5), 1)})
        return "more bytes than polling" in watcher.process.stderr

    wait_for(flooded, lambda: f"the fall back to polling:\n{watcher.process.stderr[-600:]}")
    stage.commit(groups[0], {topic: {0: 99}})
    watcher.wait_group(groups[0], lag=1)

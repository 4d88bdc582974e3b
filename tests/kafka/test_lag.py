"""Lag itself, in one snapshot of real Kafka."""

import random

from confluent_kafka import Producer

from harness import find_group, find_partition, free_port, wait_for
from harness.clients import client_config
from harness.relay import API_NAMES, Relay

NO_PAST = ("--history", "0")


def fill(stage, topic, *counts, **config):
    stage.topic(topic, len(counts), **config)
    for partition, count in enumerate(counts):
        stage.produce(topic, partition, count)
    stage.flush()
    return topic


def names(snapshot):
    return {group["name"] for group in snapshot["clusters"][0]["groups"]}


def test_every_lag_equals_that_of_kafkas_own_tool(lagtop, kafka, stage, unique):
    dice = random.Random(3)
    ends = {unique(f"t{t}"): [dice.randrange(200) for _ in range(dice.randint(1, 7))] for t in range(4)}
    for topic, counts in ends.items():
        fill(stage, topic, *counts)
    groups = [unique(f"g{g}") for g in range(20)]
    for group in groups:
        topics = dice.sample(sorted(ends), dice.randint(1, 3))
        if dice.random() < 0.6:
            stage.join(group, {topic: list(range(len(ends[topic]))) for topic in topics[:2]})
        for topic in topics:
            chosen = dice.sample(range(len(ends[topic])), dice.randint(1, len(ends[topic])))
            stage.commit(group, {topic: {p: dice.randint(0, ends[topic][p]) for p in chosen}})

    shown = lagtop.snapshot(kafka.bootstrap, "--groups", f"^{unique('')}", *NO_PAST)["clusters"][0]

    lags = {
        (g["name"], p["topic"], p["partition"]): p["lag"] for g in shown["groups"] for p in g["partitions"]
    }
    assert lags == kafka.lags(*groups)
    assert None in lags.values() and len(lags) > 80
    assert (shown["state"], shown["errors"]) == ("ok", [])


def test_a_partition_has_its_offsets_leader_and_owner(lagtop, kafka, stage, unique):
    topic, name = fill(stage, unique("orders"), 50), unique("billing")
    stage.delete_records(topic, 0, 10)
    member = stage.join(name, {topic: [0]}, client="billing-7")
    stage.commit(name, {topic: {0: 20}})

    group = lagtop.group(kafka.bootstrap, name, *NO_PAST)

    row = find_partition(group, topic, 0)
    assert (group["state"], group["members"], group["lag"]) == ("Stable", 1, 30)
    assert [row[key] for key in ("start", "committed", "end", "leader")] == [10, 20, 50, 1]
    assert (row["owner"]["id"], row["owner"]["client_id"]) == (member, "billing-7")
    assert "127.0.0.1" in row["owner"]["host"]


def test_a_missing_commit_is_no_number(lagtop, kafka, stage, unique):
    topic, name = fill(stage, unique("orders"), 83, 29, 40, 7), unique("billing")
    stage.delete_records(topic, 1, 29)
    stage.join(name, {topic: [0, 1, 2, 3]})
    stage.commit(name, {topic: {2: 35, 3: -1}})

    group = lagtop.group(kafka.bootstrap, name, *NO_PAST)

    rows = [(p["committed"], p["lag"], p["start"], p["end"]) for p in group["partitions"]]
    assert rows == [(None, None, 0, 83), (None, None, 29, 29), (35, 5, 0, 40), (None, None, 0, 7)]
    assert (group["lag"], group["lag_complete"], group["uncommitted"]) == (5, False, 90)


def test_a_commit_beyond_the_end_adds_nothing_negative(lagtop, kafka, stage, unique):
    topic, name = fill(stage, unique("orders"), 0, 30), unique("mirror")
    stage.commit(name, {topic: {0: 100, 1: 10}})

    group = lagtop.group(kafka.bootstrap, name, *NO_PAST)

    assert [(p["committed"], p["end"], p["lag"]) for p in group["partitions"]] == [(100, 0, 0), (10, 30, 20)]
    assert (group["lag"], group["state"], group["members"]) == (20, "Empty", 0)


def test_commits_on_a_topic_that_nobody_owns_are_kept(lagtop, kafka, stage, unique):
    new, old, name = fill(stage, unique("new"), 5), fill(stage, unique("old"), 130), unique("billing")
    stage.join(name, {new: [0]})
    stage.commit(name, {new: {0: 5}, old: {0: 10}})

    row = find_partition(lagtop.group(kafka.bootstrap, name, *NO_PAST), old, 0)

    assert (row["lag"], row["owner"]) == (120, None)


def test_the_end_is_the_high_watermark_behind_an_open_transaction(lagtop, kafka, stage, unique):
    topic, name = fill(stage, unique("orders"), 20), unique("billing")
    stage.commit(name, {topic: {0: 20}})
    producer = Producer({**client_config(kafka.bootstrap), "transactional.id": unique("writer")})
    producer.init_transactions(60)
    producer.begin_transaction()
    for _ in range(7):
        producer.produce(topic, b"x", partition=0)
    producer.flush(60)

    row = find_partition(lagtop.group(kafka.bootstrap, name), topic, 0)

    producer.abort_transaction(60)
    assert (row["stable"], row["end"], row["lag"]) == (20, 27, 7)


def test_odd_names_stay_exact(lagtop, kafka, stage, unique):
    topic = fill(stage, unique("orders"), 9)
    odd = {unique(tail) for tail in ("x" * 300, "注文 𝄞", "a\x1b[31m\n\u009bb", 'q"uo,te\\')}
    for name in odd:
        stage.join(name, {topic: [0]}, client=b"c\x1b]0;\xff")
        stage.commit(name, {topic: {0: 2}})

    snapshot = lagtop.snapshot(kafka.bootstrap, "--groups", f"^{unique('')}", *NO_PAST)

    assert names(snapshot) == odd
    for name in odd:
        row = find_partition(find_group(snapshot, name), topic, 0)
        assert (row["lag"], row["owner"]["client_id"][:5]) == (7, "c\x1b]0;")


def test_a_named_group_that_does_not_exist_is_not_found(lagtop, kafka, stage, unique):
    group = lagtop.group(kafka.bootstrap, unique("nobody"), *NO_PAST)

    assert (group["status"], group["reason"], group["lag"]) == ("UNKNOWN", "not_found", None)
    assert unique("nobody") not in stage.groups()


def test_what_is_filtered_out_is_never_asked_for(lagtop, kafka, stage, unique):
    kept, dropped = fill(stage, unique("kept"), 9), fill(stage, unique("dropped"), 9)
    stage.commit(unique("both"), {kept: {0: 1}, dropped: {0: 1}})
    stage.commit(unique("elsewhere"), {dropped: {0: 1}})
    stage.commit(unique("unwanted"), {kept: {0: 1}})
    filters = ("--groups", f"^{unique('')}", "--exclude-groups", "unwanted$", "--exclude-topics", "dropped$")

    with Relay(kafka.bootstrap) as relay:
        snapshot = lagtop.snapshot(kafka.bootstrap, *filters, *NO_PAST, *relay.flags)

    assert names(snapshot) == {unique("both")}
    assert [p["topic"] for p in find_group(snapshot, unique("both"))["partitions"]] == [kept]
    asked = b"".join(body for name, body in relay.requests if name in ("OffsetFetch", "ListOffsets"))
    assert kept.encode() in asked
    assert dropped.encode() not in asked and unique("unwanted").encode() not in asked


def test_it_only_reads(lagtop, kafka, stage, unique):
    topic, deleted = fill(stage, unique("orders"), 9), fill(stage, unique("deleted"), 9)
    groups = [unique(f"g{g}") for g in range(20)]
    stage.join(groups[0], {topic: [0], deleted: [0], unique("never-made"): [0]})
    for group in groups:
        stage.commit(group, {topic: {0: 4}})
    stage.delete_topic(deleted)
    watching = (
        "--groups",
        f"^{unique('')}",
        "--group",
        unique("absent"),
        "--interval",
        "200ms",
        "--watch",
        "2s",
    )

    with Relay(kafka.bootstrap) as relay:
        lagtop.snapshot(kafka.bootstrap, *watching, *relay.flags)

    assert {"OffsetFetch", "ListOffsets"} <= set(relay.counts()) <= set(API_NAMES.values())
    assert {t for t in stage.topics() if t.startswith(unique(""))} == {topic}
    assert {g for g in wait_for(stage.groups) if g.startswith((unique(""), "lagtop"))} == set(groups)
    after = lagtop.snapshot(kafka.bootstrap, "--groups", f"^{unique('')}", *NO_PAST)
    assert all(find_partition(find_group(after, g), topic, 0)["committed"] == 4 for g in groups)


def test_an_unreachable_cluster_is_named(lagtop):
    address = f"127.0.0.1:{free_port()}"

    done = lagtop.run("snapshot", "-b", address, "--timeout", "2s", expect=1)

    assert address in done.stderr

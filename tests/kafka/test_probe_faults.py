"""The probe on three brokers of its own, which freeze and die, and on one that denies it."""

import json
import signal
import time

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from harness import Cluster, Stage, wait_for
from harness.serving import Service

pytestmark = pytest.mark.full

FROZEN_S = 3
SECURITY = {
    "sasl.enabled.mechanisms": "PLAIN",
    "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="secret";'
    ),
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
}


@pytest.fixture(scope="module")
def three():
    with Cluster(3) as cluster:
        yield cluster, Stage(cluster.bootstrap, brokers=3)


def by_broker(report):
    return {broker["id"]: broker for broker in report["brokers"]}


class Live:
    """A running probe, and its report of each second."""

    def __init__(self, lagtop, cluster, topic, *args):
        self.process = lagtop.start(
            "probe", "-b", cluster.bootstrap, "--topic", topic, "--output", "json", *args
        )
        self.until(lambda brokers: all(b["consumed"] for b in brokers.values()))

    def last(self):
        lines = self.process.stdout.split("\n")[:-1]
        assert lines, self.process.stderr
        return json.loads(lines[-1])

    def until(self, condition):
        wait_for(lambda: condition(by_broker(self.last())), lambda: f"more than {self.last()}")

    def finish(self):
        assert self.process.stop(signal.SIGINT) == 0
        print(self.last())
        return self.last()


def test_a_healthy_run_loses_nothing_on_any_broker(lagtop, three):
    cluster, stage = three
    report = lagtop.json("probe", "-b", cluster.bootstrap, "--topic", "healthy", "--create", "--watch", "5s")
    print(report)
    assert (report["lost"], report["duplicated"], report["produce_availability"]) == (0, 0, 1)
    assert sorted(by_broker(report)) == [1, 2, 3]
    for broker in report["brokers"]:
        assert broker["partitions"] == 1
        assert broker["produced"] == broker["consumed"] == stage.end("healthy", broker["id"] - 1) > 0


def test_a_broker_that_leads_nothing_is_named(lagtop, three):
    cluster, stage = three
    stage.topic("lopsided", 2, [[1], [3]])
    done = lagtop.run("probe", "-b", cluster.bootstrap, "--topic", "lopsided", "--watch", "500ms")
    assert "broker 2 leads no partition of lopsided" in done.stderr and "broker 1" not in done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines() if line.endswith("unused")] == ["2"]


def test_it_follows_a_topic_that_grows_and_stops_when_it_is_deleted(lagtop, three):
    cluster, stage = three
    live = Live(lagtop, cluster, "growing", "--create")
    stage.grow("growing", 4)
    wait_for(lambda: stage.end("growing", 3))
    assert live.last()["produce_availability"] == 1
    stage.delete_topic("growing")
    assert live.process.wait() == 1
    assert "does not exist" in live.process.stderr and "growing" not in stage.topics()


def test_a_frozen_broker_shows_in_its_own_latency(lagtop, three):
    cluster, _ = three
    live = Live(lagtop, cluster, "frozen", "--create", "--probe-ack-timeout", "30s")
    cluster.signal(2, signal.SIGSTOP)
    try:
        thaw = time.monotonic() + FROZEN_S
        live.until(lambda brokers: brokers[2]["sick"] and time.monotonic() > thaw)
    finally:
        cluster.signal(2, signal.SIGCONT)
    report = live.finish()
    brokers = by_broker(report)
    assert report["lost"] == 0 and report["produce_availability"] == 1
    for latency in ("latency_ms", "ack_latency_ms"):
        assert brokers[2][latency]["max"] > (FROZEN_S - 0.5) * 1000
        assert max(brokers[other][latency]["p99"] for other in (1, 3)) < brokers[2][latency]["p99"] / 2


def test_a_killed_broker_shows_in_its_own_availability(lagtop, three):
    cluster, stage = three
    live = Live(lagtop, cluster, "killed", "--create")
    stage.topic("replicated", 3, [[1, 2], [2, 1], [3, 1]])
    replicated = Live(lagtop, cluster, "replicated")
    cluster.stop(3)
    live.until(lambda brokers: brokers[3]["produce_availability"] < 0.8)
    report = live.finish()
    brokers = by_broker(report)
    assert brokers[3]["sick"] and report["produce_availability"] < 1 and report["lost"] == 0
    assert brokers[1]["produce_availability"] == brokers[2]["produce_availability"] == 1
    assert "of the records failed" in live.process.stderr

    replicated.until(lambda brokers: brokers[1]["partitions"] == 2)
    report = replicated.finish()
    assert report["lost"] == 0 and by_broker(report)[3]["produce_availability"] < 1

    afterwards = lagtop.json("probe", "-b", cluster.bootstrap, "--topic", "killed", "--watch", "1s")
    assert {b["id"]: b["produce_availability"] for b in afterwards["brokers"]} == {1: 1, 2: 1, 3: 0}


def test_each_denial_names_the_permission_that_is_missing(lagtop):
    with Cluster(secure="SASL_PLAINTEXT", settings=SECURITY) as cluster:
        stage = Stage(cluster.bootstrap)
        login = ("security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=alice")
        connection = ["-b", f"127.0.0.1:{cluster.secure_port}", "-X", "sasl.password=secret"]
        connection += [word for setting in login for word in ("-X", setting)]
        cases = {
            "hidden": ([], "--operation Write --topic hidden --operation Read"),
            "read-only": ([AclOperation.READ], "denied Write"),
            "write-only": ([AclOperation.WRITE], "denied Read"),
            "missing": ([AclOperation.READ, AclOperation.WRITE], "denied Create"),
        }
        for topic, (operations, _) in cases.items():
            for operation in operations:
                resource = (ResourceType.TOPIC, topic, ResourcePatternType.LITERAL)
                acl = AclBinding(*resource, "User:alice", "*", operation, AclPermissionType.ALLOW)
                stage.admin.create_acls([acl])[acl].result()
        # The broker learns of ACLs and topics in order, so once it has these it has those.
        for topic in cases.keys() - {"missing"}:
            stage.topic(topic)
        for topic, (_, cure) in cases.items():
            done = lagtop.run("probe", *connection, "--topic", topic, "--create", "--watch", "1s", expect=1)
            assert cure in done.stderr and "kafka-acls" in done.stderr and not done.stdout
        assert stage.end("write-only", 0) == 0


def test_serve_says_why_the_probe_cannot_run_and_starts_it_once_it_can(lagtop, kafka, stage, unique):
    topic = unique("canary")
    lagtop.write_config(f"[cluster test]\nbootstrap-server = {kafka.bootstrap}\nprobe-topic = {topic}\n")
    service = Service(lagtop, "--group", unique("none")).await_ready()

    def report():
        found = service.get("/api/v1/snapshot").json()["clusters"][0]["probe"]
        assert found
        return found

    wait_for(lambda: "does not exist" in (report()["error"] or ""))
    assert topic not in stage.topics()
    stage.topic(topic)
    wait_for(lambda: report()["consumed"] and report()["error"] is None)
    assert service.process.stop() == 0

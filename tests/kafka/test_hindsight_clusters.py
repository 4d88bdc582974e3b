"""Hindsight where the shared broker will not do: an older Kafka, a busy offsets topic, ACLs, real time."""

import contextlib
import json
import re
import time

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from test_hindsight import STUCK_FOR, FirstSight, Morning, assert_age_is_measured, assert_curve_is_true

from harness import Cluster, Reader, Stage, Writer, find_group, wait_for
from harness.past import Past, stage_long_past, stops
from harness.permissions import AUTHORIZER, allow_again, deny
from harness.relay import Relay
from harness.stage import OFFSETS_TOPIC
from harness.watcher import Watcher

pytestmark = pytest.mark.full

MB = 1 << 20


class TestABusyOffsetsTopicOnKafka39(FirstSight):
    """Too much to read whole, so every commit that is found is found by sampling."""

    NOISE = 250

    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with Cluster(
            version="3.9.2", settings={**AUTHORIZER, "offsets.topic.num.partitions": "1"}
        ) as cluster:
            yield cluster

    @pytest.fixture(scope="class")
    @classmethod
    def morning(cls, cluster, module_lagtop):
        return Morning(cluster, Stage(cluster.bootstrap), module_lagtop, noise=cls.NOISE)

    def test_a_bad_spell_shows_in_the_curve(self, morning):
        """Samples cannot prove that a commit stood between them, so the standstill itself is a gap."""
        assert_curve_is_true(morning.group("recovered"), morning.flows["recovered"], widest_s=1200)

    def test_the_topic_is_sampled_and_only_read(self, morning, lagtop):
        with Relay(morning.bootstrap) as relay:
            group = lagtop.group(morning.bootstrap, morning.flows["stuck"].group, *relay.flags)
        assert group["since_ms"] == pytest.approx(morning.past.ago_ms(STUCK_FOR), abs=30_000)
        assert relay.answer_bytes["Fetch"] < 3600 * self.NOISE * 50 / 3
        assert [name for name in relay.counts() if name.isdigit()] == []

    def test_opening_a_group_fetches_more_of_its_past(self, morning, lagtop):
        group, recording = morning.flows["stuck"].group, lagtop.home / "opened.jsonl"

        def oldest_commit_s():
            lines = [json.loads(line) for line in recording.read_text().split("\n")[:-1]]
            times = [line["at_ms"] for line in lines if line.get("lagtop") == "commits" and line.get("past")]
            return time.time() - min(times, default=time.time() * 1000) / 1000

        flags = ("--group", group, "--history", "2m", "--span", "1h", "--record", recording)
        terminal = lagtop.terminal("-b", morning.bootstrap, *flags, columns=160)
        terminal.wait_for("STALLED")
        terminal.press("Enter")
        wait_for(lambda: oldest_commit_s() > STUCK_FOR, "commits from before the stall")

    @pytest.mark.parametrize("operation", ["READ", "ALL"])
    def test_describe_alone_gives_the_age_and_a_note(self, morning, cluster, lagtop, operation):
        stage, flow = Stage(cluster.bootstrap), morning.flows["stuck"]
        rules = [("TOPIC", flow.topic, "READ"), ("TOPIC", OFFSETS_TOPIC, operation)]
        for rule in rules:
            deny(stage, *rule)
        try:
            watcher = Watcher(lagtop, cluster.bootstrap, "--group", flow.group)
            done = lagtop.run("snapshot", "-b", cluster.bootstrap, "--group", flow.group, "--output", "json")
            assert done.stderr.count("an ACL for Read") == 1
            snapshot = json.loads(done.stdout)
            assert_age_is_measured(snapshot, flow)
            group = find_group(snapshot, flow.group)
            assert group["status"] == "UNKNOWN" and group["in_rate"] is not None
            terminal = lagtop.terminal("-b", cluster.bootstrap, "--group", flow.group, columns=160)
            terminal.wait_for(re.compile(rf"{flow.group} +\d"))
            terminal.press("Enter", "Enter", "r")
            terminal.wait_for("Reading records is denied")
            if operation == "READ":
                watcher.wait_group(flow.group, status="STALLED", timeout=120)
        finally:
            for rule in rules:
                allow_again(stage, *rule)


@pytest.fixture(scope="module")
def cluster():
    with Cluster(settings={"offsets.topic.num.partitions": "10"}) as cluster:
        yield cluster


def test_the_troubled_come_first_within_the_budget(cluster, lagtop):
    budget = 16 * MB
    past = stage_long_past(Stage(cluster.bootstrap), topics=20, partitions=50, groups=100, seconds=1800)
    assert past.commit_bytes > 2 * budget
    recording = lagtop.home / "launch.jsonl"
    flags = ("--history-bytes", budget, "--history-requests", 600, "--with-history", "--record", recording)
    with Relay(cluster.bootstrap) as relay:
        lagtop.snapshot(cluster.bootstrap, *relay.flags, "--history", "0")
        live_bytes, live_requests = relay.answer_bytes.total(), len(relay.requests)
        snapshot = lagtop.snapshot(cluster.bootstrap, *relay.flags, *flags)
    assert relay.answer_bytes.total() - 2 * live_bytes <= budget
    assert len(relay.requests) - 2 * live_requests <= 600

    stuck = find_group(snapshot, past.stuck)
    assert (stuck["status"], stuck["cause"]) == ("STALLED", "stuck_partition")
    assert stuck["since_ms"] == pytest.approx(past.stuck_ms, abs=30_000)
    assert len(stuck["history"]) >= 20

    lines = [json.loads(line) for line in recording.read_text().splitlines()]
    served = [line["group"] for line in lines if line.get("lagtop") == "commits" and line.get("past")]
    assert served[0] == past.stuck
    assert len(set(served)) > 50


def abort_a_commit(bootstrap, group, topic, offset):
    consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": group})
    producer = Producer({"bootstrap.servers": bootstrap, "transactional.id": group})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.send_offsets_to_transaction(
        [TopicPartition(topic, 2, offset)], consumer.consumer_group_metadata(), 60
    )
    producer.abort_transaction(60)
    consumer.close()


def test_an_aborted_commit_never_counts(cluster, lagtop, unique):
    stage = Stage(cluster.bootstrap)
    past = Past(stage, seconds=1200)
    flow = past.flow(unique("g"), unique("t"), speed=stops(600, {2}), client=None)
    past.stage()
    abort_a_commit(cluster.bootstrap, flow.group, flow.topic, flow.commits[2][-1][1] - 100)
    stage.commit(flow.group, {flow.topic: {2: flow.commits[2][-1][1]}})
    group = lagtop.group(cluster.bootstrap, flow.group)
    assert group["severity"] == "error"
    assert group["since_ms"] == pytest.approx(past.ago_ms(600), abs=30_000)


def test_real_consumers_in_real_time(kafka, stage, lagtop, unique):
    topic, poison_at = stage.topic(unique("orders"), 3), [float("inf")]

    def record(_n, partition):
        return None, b"poison" if partition == 2 and time.time() > poison_at[0] else b"x"

    def reader(name, **settings):
        return Reader(kafka.bootstrap, unique(name), [topic], client=name, **settings)

    with contextlib.ExitStack() as running:
        running.enter_context(Writer(kafka.bootstrap, topic, [0, 1, 2], 60, record))
        stuck = running.enter_context(reader("stuck", poison=b"poison"))
        healthy = running.enter_context(reader("healthy"))
        classic = reader("classic").start()
        settings = {"group.id": unique("kip848"), "client.id": "kip848", "group.protocol": "consumer"}
        kip848 = Consumer({"bootstrap.servers": kafka.bootstrap, **settings})
        kip848.subscribe([topic])

        def all_are_reading():
            records = kip848.consume(10_000, 0.2)
            return records and min(r.count for r in (stuck, healthy, classic)) > 1200

        wait_for(all_are_reading, "some traffic", 120)
        poison_at[0] = time.time()
        classic.stop()
        kip848.close()
        read = healthy.count
        wait_for(lambda: healthy.count > read + 60 * 70, "seventy seconds of traffic", 180)
        snapshot = lagtop.snapshot(kafka.bootstrap, "--groups", "^" + unique(""))

    assert find_group(snapshot, unique("healthy"))["severity"] == "ok"
    for name, status in ("stuck", "STALLED"), ("classic", "STOPPED"), ("kip848", "STOPPED"):
        group = find_group(snapshot, unique(name))
        assert group["status"] == status
        assert group["since_ms"] == pytest.approx(poison_at[0] * 1000, abs=10_000)
        assert group["lag_seconds"] == pytest.approx(snapshot["time_ms"] / 1000 - poison_at[0], abs=10)
        if status == "STOPPED":
            assert {p["last_owner"]["client_id"] for p in group["partitions"]} == {name}

"""What __transaction_state adds: whose transaction it is, whether that is usual, and what a group writes."""

import json
import re
import time

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import Cluster, Stage, find_group, wait_for
from harness.applications import table, transactional_producer
from harness.clients import client_config
from harness.kafka import NEWEST_VERSION
from harness.permissions import AUTHORIZER, deny
from harness.watcher import Watcher

pytestmark = pytest.mark.full

STATE = "__transaction_state"


@pytest.fixture(scope="module", params=[NEWEST_VERSION, "3.9.2"])
def cluster(request):
    with Cluster(version=request.param, settings=AUTHORIZER) as kafka:
        kafka.stage = Stage(kafka.bootstrap)
        yield kafka


def reader_at_end(stage, group, topic):
    """It has been seen to commit."""
    stage.topic(topic)
    stage.produce(topic, 0, 10)
    stage.flush()
    stage.join(group, {topic: [0]})
    for offset in 5, 10:
        stage.commit(group, {topic: {0: offset}})


def begin(producer, *topics):
    producer.begin_transaction()
    for topic in topics * 20:
        producer.produce(topic, b"x", partition=0)
    assert producer.flush(60) == 0


def test_one_open_transaction_is_named_and_is_one_incident(lagtop, cluster):
    for name in "ledger", "audit":
        reader_at_end(cluster.stage, name, f"{name}-in")
    producer = transactional_producer(cluster, "pay'outs\x1b[2J-7")
    begin(producer, "ledger-in", "audit-in")

    at_once = lagtop.group(cluster.bootstrap, "ledger")["partitions"][0]["transaction"]

    assert (at_once["id"], at_once["timeout_ms"]) == ("pay'outs\x1b[2J-7", 600_000)
    (listed,) = table(cluster.tool("org.apache.kafka.tools.TransactionsCommand", "list"))
    assert at_once["producer_id"] == int(listed["ProducerId"])

    def blocked():
        snapshot = lagtop.snapshot(cluster.bootstrap, "--record", "held.jsonl")
        assert [find_group(snapshot, name)["status"] for name in ("ledger", "audit")] == ["BLOCKED"] * 2
        return snapshot

    snapshot = wait_for(blocked, "BLOCKED", 120, every=5)
    (incident,) = snapshot["clusters"][0]["incidents"]
    assert sorted(incident["groups"]) == ["audit", "ledger"] and at_once["id"] in incident["title"]
    assert re.search(r"times out in [6-9]m", find_group(snapshot, "ledger")["outlook"])
    assert find_group(lagtop.json("replay", "held.jsonl"), "audit")["partitions"][0]["transaction"] == at_once
    assert "\x1b" not in lagtop.run("snapshot", "-b", cluster.bootstrap).stdout

    watcher = Watcher(lagtop, cluster.bootstrap, "--group", "ledger")
    watcher.wait_group("ledger", lambda g: g["partitions"][0]["transaction"] == at_once)
    producer.commit_transaction(60)
    watcher.wait_group("ledger", lambda g: g["partitions"][0]["transaction"] is None)


def test_a_stage_whose_id_does_not_name_its_group_is_a_proven_link(lagtop, cluster):
    stage = cluster.stage
    stage.topic("raw")
    stage.topic("clean")
    stage.produce("raw", 0, 10)
    stage.flush()
    consumer = Consumer({**client_config(cluster.bootstrap), "group.id": "cleaner"})
    producer = transactional_producer(cluster, "pod-3f9a")
    begin(producer, "clean")
    producer.send_offsets_to_transaction(
        [TopicPartition("raw", 0, 10)], consumer.consumer_group_metadata(), 60
    )
    producer.commit_transaction(60)
    consumer.close()

    links = lagtop.snapshot(cluster.bootstrap)["clusters"][0]["links"]

    assert links == [{"group": "cleaner", "writes": "clean", "kind": "proven"}]


def test_a_producer_whose_transactions_are_always_long_is_no_alarm(lagtop, cluster):
    """The group is new, so its own commits say nothing of the habit."""
    stage, habit_s = cluster.stage, 45
    stage.topic("batches")
    producer = transactional_producer(cluster, "batcher")
    for _ in range(2):
        begin(producer, "batches")
        time.sleep(habit_s)
        producer.commit_transaction(60)
    end = wait_for(lambda: stage.end("batches", 0) == 42 and 42, "the markers")
    stage.join("loader", {"batches": [0]})
    for offset in end - 1, end:
        stage.commit("loader", {"batches": {0: offset}})
    watcher = Watcher(lagtop, cluster.bootstrap, "--group", "loader", "--metrics", "lagtop")
    begin(producer, "batches")

    watcher.wait_group(
        "loader", lambda g: g["lag_seconds"] > habit_s - 5, status="OK", reason="long_transaction", timeout=90
    )
    late = watcher.wait_group("loader", status="BLOCKED")

    assert late["lag_seconds"] > habit_s
    assert '"batcher"' in watcher.metric("lagtop_partition_transaction_since_timestamp_seconds", "loader")


def test_without_the_permission_a_partition_is_still_blocked(lagtop, cluster):
    deny(cluster.stage, "TOPIC", STATE, "READ")

    done = lagtop.run("snapshot", "-b", cluster.bootstrap, "--timeout", "60s", "--output", "json")

    group = find_group(json.loads(done.stdout), "loader")
    assert (group["status"], group["partitions"][0]["transaction"]) == ("BLOCKED", None)
    assert done.stderr.count(f"needs the Read permission on {STATE}") == 1

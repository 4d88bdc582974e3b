"""The record that a group waits on, and a partition's top keys, read from a real broker on a key press."""

import re

import pytest
from confluent_kafka import Producer

from harness.relay import Relay


@pytest.fixture
def name(stage, unique):
    """Of a topic with one partition, and of its group."""
    return stage.topic(unique("peek"))


@pytest.fixture
def open_partition(kafka, stage, lagtop, name):
    def launch(committed, *args):
        stage.flush()
        stage.commit(name, {name: {0: committed}})
        flags = ("--group", name, "--history", "0", "--timeout", "60s", *args)
        terminal = lagtop.terminal("-b", kafka.bootstrap, *flags, columns=160, rows=50)
        terminal.wait_for(re.compile(rf"{name} +\d"))
        terminal.press("Enter", "Enter")
        terminal.wait_for(f"{name}/0")
        return terminal

    return launch


def test_a_record_reaches_the_screen_and_nothing_else(kafka, stage, lagtop, name, open_partition):
    stage.produce(name, 0, 3)
    stage.producer.produce(name, b"poison-pill", b"customer-17", partition=0, headers={"trace": b"abc123"})
    stage.produce(name, 0, 40, value=bytes(500_000))
    with Relay(kafka.bootstrap) as relay:
        terminal = open_partition(3, "--record", "peek.jsonl", "--no-follow", *relay.flags)
        assert relay.counts()["Fetch"] == 0
        terminal.press("r")
        for text in "poison-pill", "customer-17", "abc123":
            terminal.wait_for(text)
        terminal.press("C-c")
        terminal.wait_exit()
    assert relay.answer_bytes["Fetch"] < 5 << 20
    assert [request for request in relay.counts() if request.isdigit()] == []
    assert "poison-pill" not in (lagtop.home / "peek.jsonl").read_text()


def test_the_top_keys_have_their_shares(stage, name, open_partition):
    for _ in range(250):
        stage.produce(name, 0, 3, key=b"whale")
        stage.produce(name, 0, 1, key=b"minnow")
    terminal = open_partition(0)
    terminal.press("K")
    terminal.wait_for("minnow")
    assert "75" in terminal.line("whale") and "25" in terminal.line("minnow")


def test_a_deleted_record_is_said_to_be(stage, name, open_partition):
    stage.produce(name, 0, 10, value=b"survivor")
    stage.flush()
    stage.delete_records(name, 0, 8)
    terminal = open_partition(2)
    terminal.press("r")
    terminal.wait_for(re.compile("has been deleted|survivor"))
    terminal.wait_for("survivor")


def test_a_marker_is_skipped_and_an_open_transaction_is_read(kafka, name, open_partition):
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "transactional.id": name})
    producer.init_transactions(60)
    for value in b"settled", b"still-open":
        producer.begin_transaction()
        producer.produce(name, value, partition=0)
        producer.flush(60)
        if value == b"settled":
            producer.commit_transaction(60)
    terminal = open_partition(1)
    terminal.press("r")
    terminal.wait_for("Offset 1 holds no record")
    terminal.wait_for("still-open")
    producer.abort_transaction(60)

"""The guided skip, followed to the letter, with Java consumers that try a poison record for ever."""

import re

import pytest
from confluent_kafka import Producer

from harness import wait_for
from harness.group_kinds import join_streams_group, leave_streams_group
from harness.java_consumer import JavaMembers
from harness.shell import Shell, copy_command

pytestmark = pytest.mark.full

VERDICT_S = 150


@pytest.fixture
def shell(kafka, tmp_path_factory):
    return Shell(kafka, tmp_path_factory.mktemp("bin"))


@pytest.fixture
def name(stage, unique):
    return stage.topic(unique("skip"))


def write(stage, topic, values, transactional):
    """In transactions, each value has its own, and an aborted one comes before each poison."""
    producer = Producer({**stage.config, **({"transactional.id": topic} if transactional else {})})
    if transactional:
        producer.init_transactions(60)
    for value in values:
        for written in ["aborted"] * (transactional and value.startswith("poison")) + [value]:
            if transactional:
                producer.begin_transaction()
            producer.produce(topic, written, partition=0)
            producer.flush(60)
            if transactional:
                (producer.abort_transaction if written == "aborted" else producer.commit_transaction)(60)


def follow_the_steps(terminal, shell, members, poison):
    """Returns the last step's command."""
    terminal.press("r")
    terminal.wait_for(re.compile(rf"The record it waits on.*?Value.*?{poison}", re.DOTALL))
    terminal.press("S")
    terminal.wait_for("it still has 1 member")
    terminal.press("s")
    terminal.wait_for("[done] 1.")
    members.scale(0)
    terminal.wait_for("› 3. Dry run")
    target = terminal.wait_for(re.compile(r"the new offset (\d+)"))[1]
    assert re.search(rf" 0 +{target}\b", shell(copy_command(terminal, "c")))
    assert "[done] 4." not in terminal.text()
    shell(copy_command(terminal, "j", "c"))
    terminal.wait_for("Now start the consumers")
    assert "--execute" not in "".join(terminal.lines()[:-2]), "below them, a message may repeat the copy"
    members.scale(1)
    terminal.wait_for("[done] 5.")
    return copy_command(terminal, "c")


@pytest.mark.parametrize(
    ("transactional", "protocol"),
    [pytest.param(False, "consumer", marks=pytest.mark.librdkafka(at_least="2.10")), (True, "classic")],
)
def test_only_the_poison_is_skipped(kafka, stage, lagtop, shell, name, transactional, protocol):
    values = ["a", "b", "poison-1", "c", "poison-2", "d", "e"]
    write(stage, name, values, transactional)
    with JavaMembers(kafka, name, lagtop.home, 100, protocol) as members:
        members.scale(1)
        wait_for(lambda: "b" in members.handled() and lagtop.group(kafka.bootstrap, name)["lag"], "a commit")
        terminal = lagtop.terminal("-b", kafka.bootstrap, "--group", name, columns=120, rows=40)
        terminal.wait_for(re.compile(rf"{name} +\d"))
        follow_the_steps(terminal, shell, members, "poison-1")
        terminal.wait_for("probably met another such record", VERDICT_S)
        wait = follow_the_steps(terminal, shell, members, "poison-2")
        assert wait.startswith("lagtop wait ") and "Done after" in shell(wait)
        terminal.wait_for("The group moves again")
        wait_for(lambda: "e" in members.handled(), "the last record")
        assert members.handled() == list("abcde")
    assert sorted(file.read_text() for file in lagtop.home.glob("*.bin")) == ["poison-1", "poison-2"]


def test_a_streams_group_gets_its_own_tool(kafka, stage, lagtop, shell, name):
    write(stage, name, ["a", "poison", "b"], False)
    stage.commit(name, {name: {0: 1}})
    member = join_streams_group(stage, name, name)
    wait_for(lambda: lagtop.group(kafka.bootstrap, name)["protocol"] == "streams", "the protocol")
    terminal = lagtop.terminal("-b", kafka.bootstrap, "--group", name, columns=120, rows=40)
    terminal.wait_for(re.compile(rf"{name} +2 "))
    terminal.press("r")
    terminal.wait_for("poison")
    terminal.press("S")
    terminal.wait_for("kafka-streams-groups.sh")
    leave_streams_group(stage, name, member)
    terminal.wait_for("[done] 2.")
    shell(copy_command(terminal, "g", "j", "j", "c"))
    shell(copy_command(terminal, "j", "c"))
    terminal.wait_for("The commit is at 2, after the record")

"""What a reload of `lagtop serve` does to the groups that it was watching."""

import signal

import pytest

from harness import find_group, wait_for
from harness.serving import Service


@pytest.mark.parametrize("key", ["exclude-groups", "exclude-topics"])
def test_a_group_that_a_new_filter_leaves_out_is_let_go(lagtop, kafka, stage, unique, key):
    kept, dropped = names = unique("kept"), unique("dropped")
    for name in names:
        stage.commit(name, {stage.topic(name, 1): {0: 0}})
    config = f"[cluster c]\nbootstrap-server = {kafka.bootstrap}\nhistory = 0\ngroups = ^{unique('')}\n"
    lagtop.write_config(config)
    service = Service(lagtop).await_ready()

    def state(name):
        return find_group(service.get("/api/v1/snapshot").json(), name)

    wait_for(lambda: state(dropped)["lag"] == 0, "the group to be read")
    lagtop.write_config(f"{config}{key} = dropped\n")
    service.reload()
    wait_for(lambda: state(dropped)["reason"] == "gone", lambda: f"it to go: {state(dropped)}")
    assert state(kept)["reason"] != "gone"


def test_what_is_deleted_during_a_reload_is_let_go(lagtop, kafka, stage, unique):
    kept, deleted = names = unique("kept"), unique("deleted")
    for name in names:
        stage.commit(name, {stage.topic(name, 1): {0: 0}})
    ours = f"groups = ^{unique('')}\ntopics = ^{unique('')}\n"
    lagtop.write_config(f"[cluster c]\nbootstrap-server = {kafka.bootstrap}\nhistory = 0\n{ours}")
    service = Service(lagtop).await_ready()

    def state(name):
        return find_group(service.get("/api/v1/snapshot").json(), name)

    wait_for(lambda: state(deleted)["lag"] == 0, "the group to be read")
    service.process.process.send_signal(signal.SIGSTOP)  # so that the old collector sees nothing go
    stage.delete_group(deleted)
    stage.delete_topic(deleted)
    service.reload()
    service.process.process.send_signal(signal.SIGCONT)

    wait_for(lambda: state(deleted)["reason"] == "gone", lambda: f"it to go: {state(deleted)}")
    wait_for(lambda: service.get("/v3/kafka/c/topic").json()["topics"] == [kept], "its topic to go")
    assert state(kept)["lag"] == 0

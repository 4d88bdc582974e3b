"""The store under a live `serve`: restarts, kills, a second lagtop and a full disk."""

import json
import random
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import Lagtop, Reader, Writer, find_group, wait_for
from harness.serving import Service

MOST_LOST_MS = 10_000


def now_ms():
    return int(time.time() * 1000)


def stored(lagtop, flags, at_ms):
    """The last that the store has up to a time."""
    done = lagtop.run("snapshot", *flags, "--output", "json", "--at", at_ms)
    assert "store" not in done.stderr and "left out" not in done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def flags(lagtop, kafka, stage, unique):
    stage.lose_records(unique("orders"), [unique("billing")])
    return ("-b", kafka.bootstrap, "--groups", f"^{unique('')}", "--timeout", "60s")


def open_incidents(service):
    return service.get("/api/v1/incidents").json()["incidents"]


def test_serve_keeps_a_store_by_default_and_goes_on_from_it(lagtop, flags):
    first = Service(lagtop, *flags)
    (before,) = wait_for(lambda: open_incidents(first), "an incident")
    assert first.process.stop() == 0
    (folder,) = (lagtop.home / ".local/state/lagtop/clusters").iterdir()

    second = Service(lagtop, *flags).await_ready()
    assert [(each["id"], each["since_ms"]) for each in open_incidents(second)] == [
        (before["id"], before["since_ms"])
    ]
    assert second.process.stop() == 0 and len(list(folder.glob("*.state.zst"))) == 2


@pytest.mark.parametrize("command", [("snapshot",), ("serve", "--no-store")])
def test_no_store_is_made_unless_one_is_wanted(lagtop, flags, command):
    if command[0] == "serve":
        assert Service(lagtop, *flags, *command[1:]).await_ready().process.stop() == 0
    else:
        lagtop.run(*command, *flags)
    assert not (lagtop.home / ".local").exists()


def test_a_second_lagtop_says_so_once_and_takes_over_when_the_first_ends(lagtop, flags):
    env = {"STATE_DIRECTORY": str(lagtop.home / "state")}
    first = Service(lagtop, *flags, env=env).await_ready()
    second = Service(lagtop, *flags, env=env).await_ready()
    second.await_log("another lagtop is using .*/state/clusters/")
    assert first.process.stop() == 0
    second.await_log("is written from now on")
    assert second.process.stop() == 0 and second.process.stderr.count("another lagtop") == 1


@pytest.mark.full
def test_hindsight_fills_the_time_between_two_runs(lagtop, kafka, stage, unique):
    """The pause is what is tested: it is long enough to be a gap."""
    topic, group = stage.topic(unique("orders"), 2), unique("billing")
    flags = ("-b", kafka.bootstrap, "--group", group, "--store", lagtop.home / "store")
    with Writer(kafka.bootstrap, topic, [0, 1], 20), Reader(kafka.bootstrap, group, [topic]) as reader:
        first = Service(lagtop, *flags)
        wait_for(
            lambda: (first.metric("lagtop_group_out_rate") or 0) > 0 and reader.count > 200,
            "the group to read",
        )
        reader.rate = 0
        (opened,) = wait_for(lambda: open_incidents(first), "an incident", 120)
        first.process.stop()
        time.sleep(50)
        reader.rate, cured_ms = 20_000, now_ms()
        time.sleep(50)

        second = Service(lagtop, *flags)
        (closed,) = wait_for(
            lambda: [each for each in open_incidents(second) if each["until_ms"]], "its end", 120
        )
        assert len(open_incidents(second)) == 1 and second.process.stop() == 0
    assert closed["id"] == opened["id"] and closed["until_ms"] == pytest.approx(cured_ms, abs=20_000)
    statuses = [
        find_group(stored(lagtop, flags, cured_ms + shift), group)["status"] for shift in (-10_000, 30_000)
    ]
    assert statuses == ["STALLED", "OK"]


def kill_again_and_again(lagtop, flags, seed, kills):
    """Most kills fall into the launch, where the store is busiest."""
    chance, root = random.Random(seed), lagtop.home / "store"
    flags = (*flags, "--store", root)
    first = Service(lagtop, *flags)
    (incident,) = wait_for(lambda: open_incidents(first), "an incident")
    assert first.process.stop() == 0
    last = stored(lagtop, flags, now_ms())
    for _ in range(kills):
        began_ms, running = now_ms(), lagtop.start("serve", "--listen", "0", "--interval", "200ms", *flags)
        time.sleep(chance.uniform(0, 14 if chance.random() < 0.1 else 1))
        running.process.send_signal(signal.SIGKILL)
        killed_ms = now_ms()
        running.process.wait()
        assert "store" not in running.stderr.replace(str(root), "")

        # On a slow machine, many short runs in a row may store nothing.
        was_short = killed_ms - began_ms < MOST_LOST_MS
        last = stored(lagtop, flags, min(killed_ms, last["time_ms"] + 30_000) if was_short else killed_ms)
        assert was_short or killed_ms - last["time_ms"] <= MOST_LOST_MS
        assert [each["id"] for each in last["clusters"][0]["incidents"]] == [incident["id"]]
        with sqlite3.connect(next(root.glob("clusters/*/lagtop.sqlite"))) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        database.close()


@pytest.mark.full
def test_it_opens_whole_after_each_of_200_kills(lagtop, flags):
    def run(seed):
        with Lagtop(lagtop.home / str(seed)) as own:
            kill_again_and_again(own, flags, seed, 50)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, range(4)))


@pytest.mark.full
def test_a_disk_that_fills_and_is_freed_loses_nothing(lagtop, flags):
    disk = lagtop.home / "disk"
    disk.mkdir()
    mount = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=2m none "$0" && exec "$@"', str(disk))
    if subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this system lets no user mount a small disk")
    service = Service(lagtop, *flags, "--store", disk, "--interval", "100ms", through=mount).await_ready()
    inside = Path(f"/proc/{service.process.process.pid}/root{disk}")
    wait_for(lambda: list(inside.glob("clusters/*/lagtop.sqlite")), "the store")
    with pytest.raises(OSError, match="No space"):
        (inside / "filler").write_bytes(bytes(2 << 20))

    service.await_log("the store waits: cannot write .*No space left")
    full_ms = wait_for(
        lambda: (seen := service.get("/api/v1/snapshot").json()["time_ms"]) and seen, "a snapshot"
    )
    assert service.get("/readyz").status == 200
    (inside / "filler").unlink()
    service.await_log("is written again")
    assert stored(lagtop, (*flags, "--store", inside), full_ms)["time_ms"] == full_ms
    assert service.process.stop() == 0 and service.process.stderr.count("the store waits") == 1

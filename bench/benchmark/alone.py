"""The parts that need no standard workload: simulations, and a cluster with a long past."""

import time

from harness import Cluster, Lagtop, Stage, wait_for
from harness.past import stage_long_past
from harness.relay import Relay
from harness.watcher import Watcher

from .measure import Table, run, say
from .workload import GROUPS, PARTITIONS, TOPICS, group_name

PAST_S = 20 * 60
HISTORY_BUDGET_MB = 64


def _figures(lagtop: Lagtop, program: str) -> list[dict[str, float]]:
    """The `name=number` words of each line that a program of bench/ prints."""
    lines = run([lagtop.path.with_name(f"bench_{program}")], lagtop.env).output.splitlines()
    pairs = ([word.split("=") for word in line.split() if "=" in word] for line in lines)
    return [{name: float(number) for name, number in line} for line in pairs if line]


def history(lagtop: Lagtop, table: Table) -> None:
    day, later = (line["megabytes"] for line in _figures(lagtop, "history"))
    table.at_most("memory with 24 hours of history, all partitions moving (simulated)", day, 128, " MB")
    table.add("the same, 12 hours later", f"{later:.0f} MB", "level", later <= 1.05 * day)


def paint(lagtop: Lagtop, table: Table) -> None:
    slowest_ms = max(line["p99_ms"] for line in _figures(lagtop, "paint"))
    table.at_most(
        "key press to paint, p99, at 500,000 group-partitions (simulated)", slowest_ms, 16, " ms", 1
    )


def hindsight(lagtop: Lagtop, table: Table) -> None:
    with Cluster(heap="2g", quick=False) as kafka:
        say(f"Staging the standard workload with {PAST_S // 60} minutes of past")
        past = stage_long_past(Stage(kafka.bootstrap), TOPICS, PARTITIONS, GROUPS, PAST_S)
        with Relay(kafka.bootstrap) as relay:
            began = time.monotonic()
            watcher = Watcher(lagtop, kafka.bootstrap, "--with-history", *relay.flags)

            def has_past(name: str) -> bool:
                points = watcher.one_group(name)["history"]
                return bool(points) and points[0][0] < past.stuck_ms

            wait_for(
                lambda: watcher.one_group(past.stuck)["status"] == "STALLED" and has_past(past.stuck),
                "the stuck group's verdict and chart",
                every=0.05,
            )
            verdict_s = time.monotonic() - began
            healthy = [group_name(number) for number in range(0, GROUPS - 1, 50)]
            charted = sum(map(has_past, healthy))

            def has_stopped_reading() -> bool:
                before = relay.answer_bytes["Fetch"]
                time.sleep(3)
                return relay.answer_bytes["Fetch"] - before < 10_000

            wait_for(has_stopped_reading, "the past to be rebuilt", 300)
            watcher.process.stop()
    measured = f"{verdict_s:.1f} s, when {charted} of {len(healthy)} healthy groups had theirs"
    table.add(
        "launch to a stuck group's verdict and chart", measured, "before the healthy", charted < len(healthy)
    )
    what = f"read of {past.commit_bytes / 2**20:.0f} MB of past commits"
    table.at_most(what, relay.answer_bytes["Fetch"] / 2**20, HISTORY_BUDGET_MB, " MB")

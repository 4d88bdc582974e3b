"""A client may commit any 64-bit number. Under UBSan, these find the arithmetic that cannot take it."""

import json
import random

import pytest

LARGEST = 2**63 - 1
JUMPS = [0, 1, 2**31, 2**33, 2**34 - 1, 2**35, 2**53, 2**62, LARGEST - 2**34, LARGEST - 1, LARGEST]
POLLS, PARTITIONS = 25, 3


def wander(rng):
    """An offset that stands, flows or leaps, and is at times unknown."""
    offset, pace = rng.choice([1000, *JUMPS]), rng.choice([0, 0, 500, 2**32])
    while True:
        if rng.random() < 0.08:
            offset = rng.choice([rng.choice(JUMPS), offset + rng.choice([-1, 1]) * rng.choice(JUMPS)])
        offset = min(max(offset + pace, 0), LARGEST)
        yield None if rng.random() < 0.05 else offset


def film(seed):
    rng = random.Random(seed)
    lanes = {key: [wander(rng) for _ in range(PARTITIONS)] for key in ("start", "end", "stable", "committed")}
    lines, time_ms = [{"lagtop_recording": 1}], 1_700_000_000_000
    kept = rng.sample(["start", "stable"], rng.randrange(3))
    for _ in range(POLLS):
        time_ms += rng.choice([1, 2000, *[15_000] * 20, 86_400_000])
        now = {key: [next(lane) for lane in lanes[key]] for key in lanes}
        topic = {"name": "t", "end": now["end"], "retention_ms": rng.choice([1, 600_000, LARGEST])}
        members = [{"id": f"m{p % 2}", "assigned": {"t": [p]}} for p in range(PARTITIONS * (seed % 3 > 0))]
        group = {"name": "g", "state": "Stable", "committed": {"t": now["committed"]}, "members": members}
        topic |= {key: now[key] for key in kept}
        lines.append({"time_ms": time_ms, "topics": [topic], "groups": [group]})
    return "".join(json.dumps(line) + "\n" for line in lines)


@pytest.mark.parametrize("seed", range(30))
def test_lag_is_exact_whatever_the_offsets(lagtop, seed):
    (lagtop.home / "film").write_text(film(seed))
    for line in lagtop.run("replay", "film", "--output", "jsonl", "--with-history").stdout.splitlines():
        for group in json.loads(line)["clusters"][0]["groups"]:
            assert all(
                lag is None or lag >= 0 for lag in (group["lag"], group["lag_seconds"], group["eta_seconds"])
            )
            for row in group["partitions"]:
                if None not in (row["end"], row["committed"], row["lag"]):
                    assert row["lag"] == max(0, row["end"] - row["committed"])
    for form in ("table", "csv", "markdown"):
        lagtop.run("replay", "film", "--output", form)


@pytest.mark.parametrize("seed", range(6))
def test_the_dashboard_draws_them(lagtop, seed):
    (lagtop.home / "film").write_text(film(seed))
    terminal = lagtop.terminal("replay", "film", columns=160, rows=50)
    for key, landmark in [
        ("w", "STATUS"),
        ("Enter", "Partitions"),
        ("Enter", "Run next"),
        ("o", "Who reads"),
    ]:
        terminal.press(key)
        terminal.wait_for(landmark)
    terminal.press("q")
    assert terminal.wait_exit() == 0

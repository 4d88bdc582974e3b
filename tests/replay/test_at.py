"""--at, and the verdicts on a past that was rebuilt."""

import pytest
from film import EPOCH_MS, Film, Lane, flow, past_commits, past_ends, past_line, rebuilt, recording, switch

from harness import find_group

OUTAGE = Film(
    [Lane(flow(10), switch(flow(10, (200, 0)), (600, flow(10))), switch("a", (200, None), (600, "b")))],
    range(0, 901, 5),
)


def verdict(group):
    return [group[field] for field in ("status", "cause", "why", "members", "lag", "since_ms")]


@pytest.mark.parametrize(
    ("at", "second"),
    [
        (EPOCH_MS + 102_000, 100),
        ("-10m", 300),
        ("08:05", 300),
        ("2027-01-15T08:05:00Z", 300),
        ("2027-01-15T09:05:00.5+01:00", 300),
        ("2027-01-15 08:12", 720),
    ],
)
def test_a_replay_at_a_time_gives_what_the_run_said_then(lagtop, at, second):
    seen = OUTAGE.play(lagtop)
    then = lagtop.json("replay", "film.jsonl", "--at", at, env={"TZ": "UTC"})
    assert then["time_ms"] == EPOCH_MS + second * 1000
    assert verdict(find_group(then, "app")) == verdict(seen.at(second))


@pytest.mark.parametrize(
    "at", ["yesterday", "25:00", "2027-02-30T00:00Z", "-5", "2027-01-15T08:05:00+1", "0", ""]
)
def test_what_is_no_time_is_wrong_usage(lagtop, at):
    assert "--at" in lagtop.run("replay", "film.jsonl", "--at", at, expect=2).stderr


@pytest.mark.parametrize(("second", "words"), [(-3600, "begins at"), (3600, "ends at")])
def test_a_time_outside_the_recording_is_refused(lagtop, second, words):
    OUTAGE.play(lagtop)
    assert words in lagtop.run("replay", "film.jsonl", "--at", EPOCH_MS + second * 1000, expect=1).stderr


def test_an_outage_that_ended_before_launch_has_its_start_end_and_cause(lagtop):
    lines = [OUTAGE.poll(900), *(past_ends(OUTAGE.poll(second)) for second in range(0, 900, 60))]
    for second in (0, 100, 200, 599, 600, 720, 840, 885, 890, 895):
        lines += past_commits(OUTAGE.poll(second))
    for poll in map(OUTAGE.poll, (0, 200, 600)):
        (group,) = poll["groups"]
        lines.append(past_line("members", poll, group="app", state=group["state"], members=group["members"]))
    (lagtop.home / "late.jsonl").write_text(recording([*lines, OUTAGE.poll(905)]))

    events = lagtop.json("replay", "late.jsonl")["clusters"][0]["events"]
    (began, alarm), (ended, _) = [
        ((event["time_ms"] - EPOCH_MS) / 1000, event["text"])
        for event in events
        if event["kind"] == "verdict"
    ]
    assert alarm == f"STOPPED: no consumers for {began - 200:.0f}s"
    assert (began, ended) == (pytest.approx(260, abs=20), pytest.approx(610, abs=15))

    group = find_group(lagtop.json("replay", "late.jsonl", "--at", EPOCH_MS + 500_000), "app")
    assert (group["status"], group["cause"], group["members"]) == ("STOPPED", "no_consumers", 0)
    assert group["since_ms"] == pytest.approx(EPOCH_MS + 200_000, abs=1000)
    assert (
        find_group(lagtop.json("replay", "late.jsonl", "--at", EPOCH_MS + 150_000), "app")["status"] == "OK"
    )


@pytest.mark.parametrize(("back", "began"), [(0, 200), (300, 200), (5000, 600)])
def test_a_slowdown_before_launch_is_dated_across_a_retried_commit_but_not_a_reset(lagtop, back, began):
    commit = flow(100, (200, 30))
    film = Film([Lane(flow(100), switch(commit, (600, lambda second: commit(second) - back)))])
    lines = [film.poll(1200), *rebuilt(map(film.poll, range(0, 1200, 5))), film.poll(1205)]
    (lagtop.home / "late.jsonl").write_text(recording(lines))
    group = find_group(lagtop.json("replay", "late.jsonl"), "app")
    assert group["status"] == "GROWING"
    assert (group["since_ms"] - EPOCH_MS) / 1000 == pytest.approx(began, abs=20)

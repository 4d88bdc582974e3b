"""The files themselves: written, appended to, torn, and wrong."""

import json
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from film import HEADER, Film, healthy, recording, stuck

from harness import find_group, wait_for

FIXTURES = Path(__file__).parents[1] / "fixtures" / "recordings"
FILM = Film([healthy(), stuck(20)], range(0, 100, 5)).text().encode()
SHORT = ("replay", FIXTURES / "v1-polls.jsonl")


def replay(lagtop, content, expect=0):
    path = lagtop.home / "given"
    path.write_bytes(content)
    return lagtop.run("replay", path, "--output", "jsonl", expect=expect)


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


def clusters(done):
    return [json.loads(line)["clusters"] for line in done.stdout.splitlines()]


def ticks(lagtop, path):
    return len(lagtop.run("replay", path, "--output", "jsonl", "--group", "billing").stdout.splitlines())


def test_version_1_of_whole_polls_opens(lagtop):
    group = find_group(lagtop.json("replay", FIXTURES / "v1-polls.jsonl"), "billing")
    assert [partition["lag"] for partition in group["partitions"]] == [29, 0, 258_324]
    assert (group["lag"], group["status"], group["cause"]) == (258_353, "STALLED", "stuck_partition")


def test_version_1_of_a_run_on_real_kafka_opens(lagtop):
    groups = lagtop.json("replay", FIXTURES / "v1-live.jsonl.zst")["clusters"][0]["groups"]
    expected = json.loads((FIXTURES / "v1-live.json").read_text())
    assert {group["name"]: [group["lag"], group["status"], group["cause"]] for group in groups} == expected


def test_version_1_of_every_kind_of_line_opens(lagtop):
    (cluster,) = lagtop.json("replay", FIXTURES / "v1-kinds.jsonl")["clusters"]
    groups = {group["name"]: group for group in cluster["groups"]}
    billing = groups["billing"]
    assert (cluster["state"], cluster["errors"]) == ("partial", ["broker 2 does not answer"])
    assert (cluster["probe"]["produced"], cluster["probe"]["latency_ms"]["p99"]) == (100, 7.9)
    assert (billing["lag"], billing["read_lag"], billing["status"]) == (9000, 4, "BLOCKED")
    assert (billing["lag_seconds"], billing["lag_seconds_kind"]) == (900, "measured")
    assert billing["loss_in_seconds"] == 2700
    assert (groups["vault"]["reason"], groups["old"]["reason"]) == ("denied", "ignored")


def test_a_new_id_of_a_topic_or_of_the_cluster_starts_a_new_history(lagtop):
    seen = [
        each[0] for each in clusters(lagtop.run("replay", FIXTURES / "v1-ids.jsonl", "--output", "jsonl"))
    ]
    groups = [group for cluster in seen for group in cluster["groups"]]
    assert [(group["name"], group["lag"]) for group in groups] == [
        ("billing", 10),
        ("billing", 89_920),
        ("billing", 89_830),
        ("audit", 2),
    ]
    assert {group["severity"] for group in groups} <= {"ok", "unknown"}
    assert [event["kind"] for event in seen[-1]["events"]] == ["topic_recreated", "cluster_replaced"]


@pytest.mark.parametrize("fixture", ["v1-ids.jsonl", "v1-kinds.jsonl", "v1-polls.jsonl"])
@pytest.mark.parametrize("name", ["run.jsonl", "run.jsonl.zst"])
def test_a_replay_gives_what_the_run_gave(lagtop, fixture, name):
    lagtop.write_config("[group billing]\ngrace = 1h\n")
    first = lagtop.run("replay", FIXTURES / fixture, "--record", name, "--output", "jsonl").stdout
    lagtop.write_config("")
    assert lagtop.run("replay", name, "--output", "jsonl").stdout == first
    magic = b"\x28\xb5\x2f\xfd" if name.endswith("zst") else b'{"lagtop_'
    assert (lagtop.home / name).read_bytes().startswith(magic)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + FILM,
        FILM.replace(b"\n", b"\r\n"),
        b"\n \n" + FILM.replace(b"\n", b"\n\t\r\n\n"),
        FILM.replace(b'"name"', b'"later": {"x": [1]}, "name"').replace(
            b'"cluster"', b'"tick": 1, "cluster"'
        ),
        FILM.rstrip(),
        FILM + b'{"lagtop": "a_later_kind"}\n' + HEADER.encode(),
        zstd(FILM[:999]) + zstd(FILM[999:]),
    ],
    ids=["bom", "crlf", "blank lines", "unknown fields", "no last newline", "unknown line", "zstd"],
)
def test_harmless_differences_change_nothing(lagtop, content):
    done = replay(lagtop, content)
    assert (done.stdout, done.stderr) == (replay(lagtop, FILM).stdout, "")


@pytest.mark.parametrize(
    "content",
    [
        FILM[:-40],
        FILM[:-40] + bytes(4096),
        zstd(FILM[:-40]) + zstd(FILM[-40:])[:-9],
        zstd(FILM[:-40]) + bytes(300_000),
        zstd(FILM[:-40]) + zstd(FILM[-40:])[:12] + bytes(4096),
    ],
    ids=["cut", "zeros", "zstd", "zeros after a frame", "zeros in a frame"],
)
def test_a_torn_end_opens_up_to_the_tear(lagtop, content):
    done = replay(lagtop, content)
    assert done.stdout.splitlines() == replay(lagtop, FILM).stdout.splitlines()[:-1]
    assert "warning" in done.stderr and "cut short" in done.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"{oops", "expected"),
        (b"[1]", '"time_ms"'),
        (b'{"time_ms": "noon"}', '"time_ms"'),
        (b'{"time_ms": 1700000000.25}', "whole Unix milliseconds"),
        (b'{"time_ms": 1700000000000000}', "whole Unix milliseconds"),
        (b'{"time_ms": 1, "cluster": "test", "groups": [{"name": "ghost", "state": 3}]}', '"state"'),
        (b'{"time_ms": 1, "topics": [{"name": "t", "end": ["x"]}]}', '"end"'),
        (b'{"time_ms": 1, "groups": [{}]}', '"name"'),
        (b'{"lagtop": "ends", "at_ms": 1, "cluster": "c", "topics": 3}', '"topics"'),
        (b"[" * 100_000, "nested"),
        (
            b'{"lagtop": "policy", "at_ms": 1, "cluster": "c",'
            b' "overrides": [{"pattern": "((a{999}){999}){999}", "is_regex": true}]}',
            "too large",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named_by_its_number_and_costs_only_itself(lagtop, line, complaint):
    lines = FILM.split(b"\n")
    done = replay(lagtop, b"\n".join([*lines[:3], line, *lines[3:]]), expect=1)
    assert "line 4:" in done.stderr and complaint in done.stderr
    assert clusters(done) == clusters(replay(lagtop, FILM))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"lagtop_recording": 2}\n', "version 2"),
        (FILM + b'{"lagtop_recording": 3}\n', "version 3"),
        (b"", "not a lagtop recording"),
        (b"GROUP TOPIC LAG\n", "not a lagtop recording"),
        (FILM.split(b"\n", 1)[1], "not a lagtop recording"),
        (zstd(HEADER.encode() + b"x" * (65 << 20)), "64 MB"),
        (zstd(HEADER.encode()) + zstd(b" " * 1023 * 1024 + b"\n") * 70, "64 MB"),
        (zstd(HEADER.encode()) + zstd(HEADER.encode() + b" " * (60 << 20) + b"\n") * 9, "10000 times"),
    ],
    ids=["newer", "newer run", "empty", "text", "no header", "long line", "endless blanks", "bomb"],
)
def test_what_cannot_be_read_is_refused_by_name(lagtop, content, complaint):
    stderr = replay(lagtop, content, expect=1).stderr
    assert complaint in stderr and "given" in stderr


def timed(first, step):
    film = Film([healthy()])
    return recording(film.poll(5 * n) | {"time_ms": first + step * n} for n in range(20)).encode()


@pytest.mark.parametrize("first", [1_700_000_000, 0])
def test_times_in_seconds_get_one_warning_with_the_cure(lagtop, first):
    done = replay(lagtop, timed(first, 5))
    (warning,) = done.stderr.splitlines()
    assert "warning" in warning and "look like seconds" in warning and "by 1000" in warning
    assert len(clusters(done)) == 20


@pytest.mark.parametrize(("first", "step"), [(0, 5000), (1000, 250), (1_700_000_000_000, 5)])
def test_times_in_milliseconds_may_count_from_anywhere(lagtop, first, step):
    assert replay(lagtop, timed(first, step)).stderr == ""


def test_the_dashboard_warns_of_times_in_seconds(lagtop):
    (lagtop.home / "given").write_bytes(timed(1_700_000_000, 5))
    lagtop.terminal("replay", "given").wait_for("look like seconds")


def test_a_missing_file_is_named(lagtop):
    assert "nowhere.jsonl" in lagtop.run("replay", "nowhere.jsonl", expect=1).stderr


@pytest.mark.parametrize(
    ("name", "torn", "kept"),
    [
        ("a.jsonl", FILM, 20),
        ("a.jsonl", FILM.rstrip(), 20),
        ("a.jsonl", FILM[:-40], 19),
        ("a.jsonl", b'{"lagtop_rec', 0),
        ("a.zst", zstd(FILM) + zstd(FILM)[:-9], 20),
        ("a.zst", zstd(FILM)[:-2], 20),
        ("a.zst", zstd(FILM) + bytes(4096), 20),
        ("a.zst", zstd(FILM) + zstd(FILM)[:-100] + bytes(100), 20),
        ("a.jsonl", zstd(FILM.rstrip()), 20),
    ],
    ids=[
        "whole",
        "no newline",
        "torn line",
        "torn header",
        "torn frame",
        "torn checksum",
        "zeros",
        "zeroed frame",
        "zstd by content",
    ],
)
def test_a_run_repairs_a_torn_end_and_appends(lagtop, name, torn, kept):
    (lagtop.home / name).write_bytes(torn)
    added = len(lagtop.run(*SHORT, "--record", name, "--output", "jsonl").stdout.splitlines())
    done = lagtop.run("replay", name, "--output", "jsonl")
    assert len(done.stdout.splitlines()) == kept + added
    assert "cut short" not in done.stderr


@pytest.mark.parametrize("content", [b"my notes", b'{"lagtop_recording": 2}\n{"cut'])
def test_another_file_is_never_written_to(lagtop, content):
    (lagtop.home / "notes").write_bytes(content)
    assert "notes" in lagtop.run(*SHORT, "--record", "notes", expect=1).stderr
    assert (lagtop.home / "notes").read_bytes() == content


def test_a_killed_run_leaves_what_it_had_and_keeps_others_out_meanwhile(lagtop):
    running = lagtop.start("demo", "--record", "run.zst", "--watch", "10m")
    wait_for(lambda: (lagtop.home / "run.zst").exists() and (lagtop.home / "run.zst").stat().st_size > 9999)
    assert "another lagtop" in lagtop.run(*SHORT, "--record", "run.zst", expect=1).stderr
    running.stop(signal.SIGKILL)
    assert ticks(lagtop, "run.zst") > 0


def test_a_full_disk_is_said_and_the_file_stays_whole(lagtop):
    (lagtop.home / "run.jsonl").write_bytes(FILM)
    done = subprocess.run(
        [lagtop.path, *SHORT, "--record", "run.jsonl"],
        cwd=lagtop.home,
        env=lagtop.environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(FILM) + 100,) * 2),
    )
    assert (done.returncode, "STALLED" in done.stdout) == (1, True)
    assert "cannot write the recording run.jsonl" in done.stderr
    assert lagtop.run("replay", "run.jsonl").stderr == ""


def test_a_full_disk_does_not_stop_the_dashboard(lagtop):
    terminal = lagtop.terminal("demo", "--record", "/dev/full", columns=120)
    terminal.wait_for("No space left")
    terminal.wait_for("STALLED")


def test_a_replay_records_only_when_its_own_flag_says_so_and_never_onto_itself(lagtop):
    lagtop.write_config("record = always.jsonl\n")
    replay(lagtop, FILM)
    assert not (lagtop.home / "always.jsonl").exists()
    assert "being replayed" in lagtop.run("replay", "given", "--record", "./given", expect=1).stderr

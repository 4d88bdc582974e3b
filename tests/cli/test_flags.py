"""Wrong usage gets exit 2 and a message that names the mistake; help fits a screen."""

import re
import shutil
import subprocess

import pytest

COMMANDS = [
    "dashboard",
    "demo",
    "snapshot",
    "check",
    "wait",
    "peek",
    "replay",
    "report",
    "serve",
    "doctor",
    "probe",
]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "lagtop demo"),
        ("snapshot", "lagtop demo"),
        ("--intervall 2s", "unknown flag --intervall; did you mean --interval?"),
        ("--bootstrap=k:1", "did you mean --bootstrap-server?"),
        ("-bootstrap-server k:1", "did you mean --bootstrap-server?"),
        ("-z", "unknown flag -z"),
        ("snapshto", "unknown command 'snapshto'; did you mean 'snapshot'?"),
        ("kafka-1:9092", "write -b kafka-1:9092"),
        ("snapshot --listen x:1", "--listen is not a flag of `lagtop snapshot`, but of `lagtop serve`"),
        ("-b no..host --output json", "--output is not a flag of the dashboard"),
        ("snapshot -b no..host --output jsonl", "does not print 'jsonl'; it prints table|json|csv|markdown"),
        ("demo --groups (", "--groups: '(' is not a valid regular expression"),
        ("demo --topics a-{eu,us}", "write (a|b)"),
        ("demo --groups ((a{999}){999}){999}", "too large"),
        ("demo --interval 2x", "--interval: '2x'"),
        ("demo --interval 0", "the least is 100ms"),
        ("-b no..host --history 25h", "the most is 24h"),
        ("demo --crowd many", "'many' is not a whole number"),
        ("demo --interval", "--interval needs a value: DURATION"),
        ("demo --group --ascii", "--group needs a value"),
        ("-b no..host:99999", "'no..host:99999' is not HOST:PORT"),
        ("-b no..host --map-address k:1", "ADVERTISED=REACHABLE"),
        ("-b no..host -F missing.properties", "cannot read missing.properties"),
        ("--config missing.ini", "cannot read missing.ini"),
        ("--cluster prod", "no cluster 'prod' is configured"),
        (
            "doctor -b no..host -X sasl.usernam=u",
            "unknown property 'sasl.usernam'; did you mean 'sasl.username'?",
        ),
        ("doctor -b no..host -X socket.timeout.ms=soon", "-X: socket.timeout.ms: "),
        ("replay", "lagtop replay FILE"),
        ("replay a b", "unexpected argument 'b'"),
    ],
)
def test_wrong_usage_is_named(lagtop, words, message):
    done = lagtop.run(*words.split(), expect=2)
    assert message in done.stderr and not done.stdout


def test_check_calls_wrong_usage_unknown_wherever_the_command_stands(lagtop):
    lagtop.run("check", "--nonsense", expect=3)
    lagtop.run("--nonsense", "check", expect=3)


@pytest.mark.parametrize(
    "words",
    [
        "-X hunter2",
        "-X sasl.password hunter2",
        "-X sasl.password=my hunter2",
        "-b alice:hunter2@k:1",
        "--password=hunter2",
    ],
)
def test_a_misplaced_secret_is_not_repeated(lagtop, words):
    assert "hunter2" not in lagtop.run("doctor", *words.split(), expect=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_screen_and_has_examples(lagtop, command):
    brief, full = (lagtop.run(command, flag).stdout for flag in ("--help", "--help-all"))
    assert len(brief.splitlines()) < 24 and "Examples: lagtop" in brief
    assert max(map(len, (brief + full).splitlines())) <= 80
    assert "--version" in full and lagtop.run("help", command).stdout == brief


def test_a_copy_that_finds_an_older_librdkafka_says_so(lagtop, librdkafka):
    lagtop.path = shutil.copy(lagtop.path, lagtop.home)
    banner = subprocess.run([lagtop.path, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"librdkafka (\d+)\.(\d+)", banner)
    if not found or tuple(map(int, found.groups())) >= librdkafka[:2]:
        pytest.skip("the system has no older librdkafka")
    assert "was built for librdkafka" in lagtop.run("snapshot", "-b", "no..host", expect=2).stderr

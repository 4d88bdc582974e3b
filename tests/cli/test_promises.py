"""What has been released keeps working. The fixtures here are added to, and never changed."""

import json
import re
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDINGS = FIXTURES / "recordings"
RELEASED = json.loads((FIXTURES / "released.json").read_text())


def flags_of(lagtop, command):
    return set(
        re.findall(r"(?m)(?:^  |, |^ {6})(--?[\w-]+)", lagtop.run(*command.split(), "--help-all").stdout)
    )


def paths_of(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in paths_of(item, path)}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in paths_of(item, f"{path}.{key}")}
    return {path}


def json_fields(lagtop):
    return paths_of(lagtop.json("replay", RECORDINGS / "v1-kinds.jsonl", "--with-history"))


def csv_columns(lagtop):
    return lagtop.run("replay", RECORDINGS / "v1-kinds.jsonl", "--output", "csv").stdout.split()[0].split(",")


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_every_released_flag_is_still_there(lagtop, command):
    assert set(RELEASED["flags"][command].split()) <= flags_of(lagtop, command)


def test_every_released_json_field_is_still_there(lagtop):
    assert set(RELEASED["json"]) <= json_fields(lagtop)


def test_new_csv_columns_come_last(lagtop):
    assert csv_columns(lagtop)[: len(RELEASED["csv"].split())] == RELEASED["csv"].split()


def test_the_first_config_file_and_theme_still_open(lagtop):
    args = ("replay", RECORDINGS / "v1-polls.jsonl", "--config", FIXTURES / "config" / "v1.ini")
    (group,) = lagtop.json(*args)["clusters"][0]["groups"]
    assert (group["name"], group["reason"]) == ("billing", "ignored")

    terminal = lagtop.terminal(*args, "--theme", FIXTURES / "themes" / "v1.ini")
    terminal.wait_for("billing")
    assert b"38;5;201" in terminal.output
    terminal.press("x")
    assert terminal.wait_exit() == 0

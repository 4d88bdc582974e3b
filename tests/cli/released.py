"""tests/fixtures/released.json: every name that users' scripts, files and dashboards may rely on.

A section maps a heading to words. Words are added to it, and never removed.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
SOURCES = Path(__file__).parents[2] / "src"
RELEASED = json.loads((FIXTURES / "released.json").read_text())


def words(section, heading):
    return RELEASED[section][heading].split()


def pairs(section):
    return {(heading, word) for heading in RELEASED[section] for word in words(section, heading)}


def under(heading, found):
    return {(heading, word) for word in found}


def spell(found):
    """Pairs, as the fixture has them."""
    headings = defaultdict(list)
    for heading, word in sorted(found):
        headings[heading].append(word)
    return json.dumps({heading: " ".join(listed) for heading, listed in headings.items()}, indent=1)


def assert_none_gone(section, gone):
    assert not gone, f'these were released, as "{section}", and must keep working: {spell(gone)}'


def assert_none_new(section, found):
    new = found - pairs(section)
    assert not new, f'add these to "{section}" in tests/fixtures/released.json: {spell(new)}'


def assert_released(section, found, heading=None):
    """`found` is all the section's pairs, or all the words of one heading."""
    wanted = pairs(section)
    if heading is not None:
        found, wanted = under(heading, found), {pair for pair in wanted if pair[0] == heading}
    assert_none_gone(section, wanted - found)
    assert_none_new(section, found)


def fields(value, path=""):
    """A pair of the object's path and the name, for each field in some JSON."""
    if isinstance(value, list):
        return {pair for item in value for pair in fields(item, path)}
    if isinstance(value, dict):
        inner = (fields(item, f"{path}.{name}") for name, item in value.items())
        return under(path or ".", value).union(*inner)
    return set()


def in_sources(pattern):
    """For new names of a kind that the binary has no way to list."""
    found = {name for file in SOURCES.rglob("*.[ch]") for name in re.findall(pattern, file.read_text())}
    assert found, f"nothing in src/ matches {pattern} any more"
    return found

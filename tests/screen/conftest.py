import pytest
import shop


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    return shop.record(tmp_path_factory.mktemp("recordings") / "shop.jsonl", shop.shop)


@pytest.fixture
def replay(lagtop, recording):
    """Opens the dashboard at the end of a recording, by default the shop's."""

    def start(*args, story=None, **terminal_options):
        file = shop.record(lagtop.home / "story.jsonl", story) if story else recording
        terminal = lagtop.terminal("replay", file, "--speed", 0, *args, **terminal_options)
        terminal.wait_for("22:13:20")
        terminal.wait_for("? help" if "TERM" not in terminal_options.get("env", {}) else "STATUS")
        return terminal

    return start

"""Any terminal and any link: locales, terminfo, colours, signals, stalls and hang-ups."""

import contextlib
import getpass
import os
import re
import shlex
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from harness import Terminal, free_port, wait_for
from harness.kafka import is_listening
from harness.terminal import FRAME_BEGIN, FRAME_END


def cells(terminal):
    return [terminal.cell(x, y) for y in range(terminal.screen.lines) for x in range(terminal.screen.columns)]


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    return True


def stall(terminal):
    """Stops the terminal's output, as a full buffer would, and has lagtop run into that."""
    terminal.stop_reading()
    termios.tcflow(terminal._near, termios.TCOOFF)
    terminal.press("C-l")


def unstall(terminal):
    termios.tcflow(terminal._near, termios.TCOON)
    terminal.resume_reading()


@pytest.mark.parametrize(
    ("args", "env", "ascii_only"),
    [
        ([], {"LANG": "C"}, True),
        ([], {"LANG": None}, True),
        (["--ascii"], {}, True),
        ([], {"LANG": "C", "LC_CTYPE": "C.utf8"}, False),
        ([], {"LANG": "xx_YY.UTF-8"}, False),
    ],
)
def test_the_locale_chooses_the_glyphs_and_is_never_refused(replay, args, env, ascii_only):
    terminal = replay(*args, env=env, columns=120, rows=35)
    terminal.press("Enter")
    terminal.wait_for("Behind, by partition")
    assert terminal.output.isascii() == ascii_only
    assert b"\x1b(0" not in terminal.output, "the alternate character set draws letters in PuTTY"


@pytest.mark.parametrize("term", ["xterm-kitty", "tmux-256color", "screen", "linux", "vt100"])
def test_any_terminal_type_draws_in_the_colours_it_has(replay, term):
    terminal = replay(env={"TERM": term, "TERMINFO_DIRS": "/lib/terminfo"})
    terminal.wait_for(re.compile(r"STALLED +billing"))
    if term in ("screen", "linux", "vt100"):
        assert b"38;5;" not in terminal.output
    terminal.press("q")
    assert terminal.wait_exit() == 0


def test_an_unknown_terminal_is_said_and_a_dumb_one_gets_a_table(replay, lagtop, recording):
    replay(env={"TERM": "no-such-terminal"}).wait_for("drawing as for xterm-256color")
    dumb = lagtop.terminal("replay", recording, env={"TERM": "dumb"}, columns=200)
    assert dumb.wait_exit() == 0
    assert "billing" in dumb.text() and b"\x1b" not in dumb.output


def test_the_background_is_the_terminals_and_the_selection_is_reverse_video(replay):
    terminal = replay()
    rows = {name: terminal.lines().index(terminal.line(f" {name}  ")) for name in ("billing", "audit")}
    chosen, other = (terminal.cell(terminal.lines()[y].index(name), y) for name, y in rows.items())
    assert chosen.reverse
    assert (other.fg, other.bg, other.reverse) == ("default", "default", False)


def test_no_color_is_honoured_unless_a_theme_is_named(replay):
    plain = replay(env={"NO_COLOR": "1"})
    assert {(cell.fg, cell.bg) for cell in cells(plain)} == {("default", "default")}
    assert len({cell.fg for cell in cells(replay("--theme", "light", env={"NO_COLOR": "1"}))}) > 3


def test_keys_are_understood_in_any_dialect_and_esc_never_quits(replay):
    terminal = replay()
    for end, home in (("\x1b[4~", "\x1b[1~"), ("\x1b[F", "\x1b[H"), ("\x1b[8~", "\x1b[7~")):
        terminal.type(end)
        terminal.wait_for(re.compile(r"› OK +canary"))
        terminal.type(home)
        terminal.wait_for(re.compile(r"› STALLED +billing"))
    terminal.type("\x1b\x1b\x1b[1;5q\x1b[?62;4Q\x1b[B")
    terminal.wait_for(re.compile(r"› STOPPED +shipping"))


def test_a_resize_is_followed_though_lines_and_columns_are_exported(replay):
    terminal = replay(env={"LINES": "10", "COLUMNS": "40"})
    terminal.resize(1, 1)
    terminal.resize(200, 50)
    wait_for(
        lambda: terminal.lines()[49].endswith("? help") and len(terminal.lines()[49]) > 190, terminal.text
    )


def test_a_key_sends_only_the_cells_that_change(replay):
    terminal = replay(columns=200, rows=55)
    terminal.type("wj")
    terminal.wait_gone("Figures")
    terminal.wait_for(re.compile(r"› STOPPED"))
    before = len(terminal.output)
    terminal.press("j")
    terminal.wait_for(re.compile(r"› OK"))
    assert len(terminal.output) - before < 2000


def test_a_frame_is_marked_so_that_a_terminal_shows_it_whole(replay):
    terminal = replay()
    terminal.press("q")
    assert terminal.wait_exit() == 0
    frames = [sent.partition(FRAME_END) for sent in terminal.output.split(FRAME_BEGIN)[1:]]
    assert all(end and b"billing" not in after for _, end, after in frames)
    assert any(b"billing" in frame for frame, _, _ in frames)


@pytest.mark.parametrize("how", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGABRT, signal.SIGSEGV])
def test_the_terminal_is_restored_on_every_exit(replay, how):
    terminal = replay(env={"ASAN_OPTIONS": "handle_segv=0"} if how == signal.SIGSEGV else {})
    assert not terminal.is_restored()
    terminal.press(how) if isinstance(how, str) else terminal.process.send_signal(how)
    status = terminal.wait_exit()
    assert terminal.is_restored()
    if how in ("q", signal.SIGABRT, signal.SIGSEGV):
        assert status == (0 if how == "q" else -how)


def test_capital_q_leaves_the_screen_behind(replay):
    terminal = replay()
    terminal.press("Q")
    assert terminal.wait_exit() == 0 and terminal.is_restored()
    assert re.search(r"STALLED +billing", terminal.text())


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(lagtop, recording):
    shell = Terminal(["bash", "--norc", "-i"], lagtop.environment({"PS1": "ready> "}), cwd=lagtop.home)
    with contextlib.closing(shell):
        shell.type(f"{shlex.join([str(lagtop.path), 'replay', str(recording), '--speed', '0'])}\r")
        shell.wait_for("22:13:20")
        shell.press("C-z")
        shell.wait_for("Stopped")
        assert not shell.screen.main_screen
        shell.type("fg\r")
        shell.wait_for("22:13:20")
        shell.press("Enter")
        shell.wait_for("Partitions")
        shell.press("q")
        shell.wait_for("ready>")


@pytest.mark.parametrize("with_sighup", [True, False])
@pytest.mark.parametrize("stalled", [False, True])
def test_it_ends_when_its_terminal_is_gone(lagtop, recording, with_sighup, stalled):
    command = [str(lagtop.path), "replay", str(recording), "--speed", "0"]
    # As under sudo su: in a session of its own, it has no controlling terminal to be signalled by.
    terminal = Terminal(
        command if with_sighup else ["setsid", "--wait", *command], lagtop.environment(), 200, 55
    )
    with contextlib.closing(terminal):
        terminal.wait_for("22:13:20")
        pid = terminal.process.pid
        pid = pid if with_sighup else int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
        if stalled:
            stall(terminal)
        assert not has_ended(pid)
        terminal.hang_up()
        wait_for(lambda: has_ended(pid), "the process to end")


@pytest.mark.full
def test_a_stalled_reader_stalls_neither_the_recording_nor_ctrl_c(lagtop):
    terminal = lagtop.terminal("demo", "--record", "stall.jsonl", columns=200, rows=55)
    terminal.wait_for("STALLED")
    stall(terminal)
    terminal.press("Enter")
    path, sizes = lagtop.home / "stall.jsonl", set()

    def has_grown_ten_times():
        sizes.add(path.stat().st_size)
        return len(sizes) > 10

    # The recording is written once a second, so this also shows that lagtop outlasts a stall of ten seconds.
    wait_for(has_grown_ten_times, "the recording to keep growing during the stall")
    unstall(terminal)
    terminal.wait_for("Partitions")
    stall(terminal)
    terminal.process.send_signal(signal.SIGINT)
    terminal.process.wait(30)


@contextlib.contextmanager
def sshd(home):
    """Yields the command that logs in to a server of our own, on loopback, by a key made for the purpose."""
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name], check=True)
    port = free_port()
    (home / "known").write_text(f"[127.0.0.1]:{port} {(home / 'host.pub').read_text()}")
    (home / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # which its service would have made
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    server = subprocess.Popen([program, "-D", "-f", home / "sshd_config", "-E", home / "sshd.log"])
    try:
        wait_for(lambda: is_listening(port), "sshd to listen")
        options = ["-F", "none", "-o", f"UserKnownHostsFile={home}/known", "-o", "IdentitiesOnly=yes"]
        yield ["ssh", "-t", *options, "-i", f"{home}/user", "-p", str(port), f"{getpass.getuser()}@127.0.0.1"]
    finally:
        server.terminate()
        server.wait()


@pytest.mark.full
def test_through_a_real_sshd(lagtop):
    remote = f"echo $$ >{lagtop.home}/pid; LANG=C.UTF-8 HOME={lagtop.home} exec {lagtop.path} demo"
    with (
        sshd(lagtop.home) as ssh,
        contextlib.closing(Terminal([*ssh, remote], lagtop.environment())) as terminal,
    ):
        terminal.wait_for("STALLED")
        terminal.press("Enter", "Enter", "r")
        terminal.wait_for("The record it waits on")
        terminal.resize(160, 50)
        terminal.wait_for("Bytes")
        pid = int((lagtop.home / "pid").read_text())
        assert not has_ended(pid)
        terminal.process.kill()
        wait_for(lambda: has_ended(pid), "lagtop to end with its connection")

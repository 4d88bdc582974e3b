"""A real pseudo-terminal with an emulator on its far end: what a person would see and type."""

import copy
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyte

from .waiting import PATIENCE_S, end_process, wait_for

ALTERNATE_SCREEN = 1049
FRAME_BEGIN, FRAME_END = b"\x1b[?2026h", b"\x1b[?2026l"

# As xterm sends them in the keypad mode that ncurses turns on.
KEYS = {
    "Up": "\x1bOA",
    "Down": "\x1bOB",
    "Right": "\x1bOC",
    "Left": "\x1bOD",
    "Home": "\x1bOH",
    "End": "\x1bOF",
    "PageUp": "\x1b[5~",
    "PageDown": "\x1b[6~",
    "Delete": "\x1b[3~",
    "BackTab": "\x1b[Z",
    "F1": "\x1bOP",
    "Enter": "\r",
    "Esc": "\x1b",
    "Tab": "\t",
    "Space": " ",
    "Backspace": "\x7f",
    **{f"C-{chr(ord('a') + n)}": chr(1 + n) for n in range(26)},
}


class Screen(pyte.Screen):
    """Adds what xterm's terminfo entry promises and pyte lacks."""

    def __init__(self, columns: int, lines: int) -> None:
        self.last_drawn = " "
        self.main_screen: Any = None
        super().__init__(columns, lines)

    def draw(self, data: str) -> None:
        super().draw(data)
        self.last_drawn = data[-1:]

    def repeat_last(self, count: int = 1) -> None:
        self.draw(self.last_drawn * max(count, 1))

    def _scroll(self, count: int, up: bool) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        row, self.cursor.y = self.cursor.y, bottom if up else top
        for _ in range(max(count, 1)):
            (self.index if up else self.reverse_index)()
        self.cursor.y = row

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(count, up=True)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(count, up=False)

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and ALTERNATE_SCREEN in modes and not self.main_screen:
            self.main_screen = (dict(self.buffer), copy.copy(self.cursor))
            self.buffer.clear()
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and ALTERNATE_SCREEN in modes and self.main_screen:
            (rows, self.cursor), self.main_screen = self.main_screen, None
            self.buffer.clear()
            self.buffer.update(rows)
        super().reset_mode(*modes, **kwargs)


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat_last", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | set(csi.values())


class Terminal:
    """Runs a command as the foreground job of a terminal. `output` is every byte read from it."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        columns: int = 80,
        rows: int = 24,
        cwd: Path | None = None,
    ) -> None:
        self.screen = Screen(columns, rows)
        self.output = bytearray()
        self._stream = Stream(self.screen)
        self._shown = 0  # how much of `output` the emulator has had
        self._lock = threading.RLock()
        self._reading, self._open = True, True
        # Holding the near end open keeps its modes readable after the command has gone.
        self._far, self._near = os.openpty()
        self.resize(columns, rows)
        self._initial_modes = self.modes()
        ends: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), self._near)
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=env, cwd=cwd, **ends)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _show_whole_frames(self) -> None:
        """Synchronized output: a test that waits for one cell may then look at any other."""
        begin = self.output.rfind(FRAME_BEGIN)
        until = begin if begin > self.output.rfind(FRAME_END) else len(self.output)
        if until > self._shown:
            self._stream.feed(bytes(self.output[self._shown : until]))
            self._shown = until

    def _drain(self) -> None:
        with self._lock:
            while self._open and self._reading and select.select([self._far], [], [], 0)[0]:
                data = os.read(self._far, 65536)
                self.output += data
                self._show_whole_frames()

    def _read(self) -> None:
        pause = threading.Event()
        while self._open:
            self._drain()
            pause.wait(0.01)

    # Looking

    def lines(self) -> list[str]:
        with self._lock:
            cells = self.screen.buffer
            columns, rows = range(self.screen.columns), range(self.screen.lines)
            return ["".join(cells[y][x].data for x in columns).rstrip() for y in rows]

    def text(self) -> str:
        return "\n".join(self.lines())

    def line(self, containing: str) -> str:
        """The first line that holds some text, or an empty one."""
        return next((line for line in self.lines() if containing in line), "")

    def cell(self, column: int, row: int) -> pyte.screens.Char:
        """A cell's `data`, `fg`, `bg`, `bold`, `reverse` and so on."""
        with self._lock:
            return self.screen.buffer[row][column]

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self._near)

    def is_restored(self) -> bool:
        """Whether a shell would find the terminal as it left it."""
        on_main_screen = not self.screen.main_screen
        return self.modes() == self._initial_modes and on_main_screen and not self.screen.cursor.hidden

    def _describe(self, wanted: str) -> str:
        return f"{wanted}; the exit status is {self.process.poll()} and the screen:\n{self.text()}"

    def wait_for(self, wanted: str | re.Pattern[str], timeout: float = PATIENCE_S) -> re.Match[str]:
        """Waits until the screen shows some text, or a match of a compiled pattern."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted

        def look() -> re.Match[str] | None:
            exited = self.process.poll() is not None
            self._drain()
            match = pattern.search(self.text())
            if exited and not match:
                raise RuntimeError(self._describe(f"it ended without showing {wanted!r}"))
            return match

        return wait_for(look, lambda: self._describe(repr(wanted)), timeout, every=0.02)

    def wait_gone(self, unwanted: str, timeout: float = PATIENCE_S) -> None:
        wait_for(lambda: unwanted not in self.text(), lambda: self._describe(f"{unwanted!r} to go"), timeout)

    def wait_exit(self, timeout: float = PATIENCE_S) -> int:
        """The exit status; negative for a signal."""
        wait_for(lambda: self.process.poll() is not None, lambda: self._describe("an exit"), timeout, 0.02)
        self._drain()
        return self.process.wait()

    # Acting

    def type(self, text: str | bytes) -> None:
        os.write(self._far, text.encode() if isinstance(text, str) else text)

    def press(self, *keys: str) -> None:
        """Keys by name ("Enter", "Down", "C-c": see KEYS), or plain characters."""
        for key in keys:
            self.type(KEYS.get(key, key))

    def resize(self, columns: int, rows: int) -> None:
        with self._lock:
            self.screen.resize(rows, columns)
            fcntl.ioctl(self._far, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def stop_reading(self) -> None:
        """Acts as a stalled SSH connection: once the kernel's buffer is full, writes block."""
        with self._lock:
            self._reading = False

    def resume_reading(self) -> None:
        self._reading = True

    def hang_up(self) -> None:
        """Acts as a dropped connection."""
        with self._lock:
            if self._open:
                self._open = False
                os.close(self._far)
                os.close(self._near)

    def close(self) -> None:
        self.resume_reading()
        end_process(self.process, signal.SIGHUP)
        self.hang_up()
        self._reader.join()

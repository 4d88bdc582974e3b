"""Tests wait for a state, never for a time."""

import contextlib
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
PATIENCE_S = 60.0
GRACE_S = 10.0


def wait_for(
    condition: Callable[[], T | None],
    what: str | Callable[[], str] = "the condition",
    timeout: float = PATIENCE_S,
    every: float = 0.1,
) -> T:
    """Returns the first true value of `condition`. An AssertionError in it means "not yet".

    `what` names the state for the failure's message; a function is called only then.
    """
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            if value := condition():
                return value
        except AssertionError as error:
            failure = error
        if time.monotonic() > deadline:
            wanted = what() if callable(what) else what
            raise AssertionError(f"waited {timeout:g}s for {wanted}") from failure
        time.sleep(every)


@contextlib.contextmanager
def repeating(work: Callable[[], object], period_s: float) -> Iterator[None]:
    """Does some work in the background throughout a block: at once, and then once a period."""
    stopping = threading.Event()

    def run() -> None:
        while not stopping.is_set():
            began = time.monotonic()
            work()
            stopping.wait(began + period_s - time.monotonic())

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            yield
        finally:
            stopping.set()
    running.result()


def end_process(process: "subprocess.Popen[bytes]", how: signal.Signals) -> None:
    """Asks before it kills, since a sanitizer looks for leaks only at a proper exit."""
    process.send_signal(how)
    process.send_signal(signal.SIGCONT)
    try:
        process.wait(GRACE_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()

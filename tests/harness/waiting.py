"""Tests wait for a state, never for a time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
PATIENCE_S = 60.0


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

"""Starts a broker for tests to share: `python -m harness [COMMAND...]`.

With a command, runs it with $LAGTOP_TEST_BOOTSTRAP set and then stops the broker.
Without, prints the setting and stays until it is interrupted.
"""

import os
import signal
import subprocess
import sys

from .kafka import Cluster


def main(command: list[str]) -> int:
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _frame: sys.exit(128 + number))
    with Cluster(heap="1g") as kafka:
        if command:
            return subprocess.call(command, env={**os.environ, "LAGTOP_TEST_BOOTSTRAP": kafka.bootstrap})
        print(f"export LAGTOP_TEST_BOOTSTRAP={kafka.bootstrap}  # kill {os.getpid()} stops it", flush=True)
        return kafka.processes[1].wait()


sys.exit(main(sys.argv[1:]))

"""Other monitors on the standard workload, where their binaries are given."""

import contextlib
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import free_port, wait_for
from harness.kafka import is_listening

from .measure import Table, cpu_s, resident_mb, run, share
from .watching import WATCH_S
from .workload import Workload

BURROW_CONFIG = """
zookeeper = {{servers = ["127.0.0.1:{zookeeper}"], root-path = "/"}}
httpserver.default.address = "127.0.0.1:{port}"
client-profile.bench.kafka-version = "2.1.0"
[cluster.bench]
class-name = "kafka"
servers = ["{bootstrap}"]
client-profile = "bench"
[consumer.bench]
class-name = "kafka"
cluster = "bench"
servers = ["{bootstrap}"]
client-profile = "bench"
start-latest = true
"""


@contextlib.contextmanager
def _serving(command: Sequence[str], port: int, folder: str | None = None) -> Iterator[int]:
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: is_listening(port), f"{command[0]} to listen")
        yield process.pid
    finally:
        process.kill()
        process.wait()


def burrow(binary: Path, workload: Workload, table: Table) -> None:
    port = free_port()
    # Only its notifiers need ZooKeeper, so that address is one that refuses.
    with tempfile.TemporaryDirectory() as folder, socket.socket() as nobody, workload.live():
        nobody.bind(("127.0.0.1", 0))
        config = BURROW_CONFIG.format(
            zookeeper=nobody.getsockname()[1], port=port, bootstrap=workload.kafka.bootstrap
        )
        Path(folder, "burrow.toml").write_text(config)
        with _serving([str(binary), "--config-dir", "."], port, folder) as pid:
            with workload.kafka.counting() as requests:
                before_s = cpu_s(pid)
                time.sleep(WATCH_S)
                spent_s = cpu_s(pid) - before_s
            figures = f"{spent_s:.1f} s CPU, {resident_mb(pid):.0f} MB, {requests.per_second:.0f} requests/s"
    table.add("Burrow, a minute of live watching", figures)


def kafka_exporter(binary: Path, workload: Workload, table: Table) -> None:
    port = free_port()
    command = [
        str(binary),
        f"--kafka.server={workload.kafka.bootstrap}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with _serving(command, port) as pid:
        began = time.monotonic()
        direct.open(f"http://127.0.0.1:{port}/metrics", timeout=600).read()
        wall_s = time.monotonic() - began
        figures = (
            f"{wall_s:.1f} s, {share(wall_s, workload.tool.wall_s)} of the tool's; {resident_mb(pid):.0f} MB"
        )
    table.add("kafka_exporter, one scrape", figures)


def kafkatop(binary: Path, workload: Workload, table: Table) -> None:
    cost = run([binary, "--kafka-broker", workload.kafka.bootstrap, "--summary-json"])
    table.add(
        "kafkatop, `--summary-json`", f"{cost}; {share(cost.wall_s, workload.tool.wall_s)} of the tool's"
    )


PEERS = {"burrow": burrow, "kafka-exporter": kafka_exporter, "kafkatop": kafkatop}

"""A real Java consumer under a real metrics agent, the JMX exporter or Jolokia, both from Maven."""

import fcntl
import subprocess
from pathlib import Path

from .kafka import CACHE, Kafka, free_port

SOURCE = Path(__file__).with_name("LateCommitter.java")
ARTIFACTS = {
    "jmx_exporter": "io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1:jar",
    "jolokia": "org.jolokia:jolokia-agent-jvm:2.2.9:jar:javaagent",
}


def agent_jar(agent: str) -> Path:
    """An agent's jar, fetched on first use."""
    home = CACHE / "agents" / ARTIFACTS[agent].replace(":", "-")
    home.mkdir(parents=True, exist_ok=True)
    # The lock that guards Maven's local repository while Kafka is fetched.
    (CACHE / "kafka").mkdir(exist_ok=True)
    with open(CACHE / "kafka" / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(home.glob("*.jar")):
            command = ["mvn", "-q", "-B", "dependency:copy", f"-Dartifact={ARTIFACTS[agent]}"]
            done = subprocess.run([*command, "-DoutputDirectory=."], cwd=home, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"Maven could not fetch {agent}:\n{done.stdout}{done.stderr}")
    return next(home.glob("*.jar"))


class JavaConsumer:
    """Reads a topic at once and never commits. Its metrics are at `url`, once it has started."""

    def __init__(self, kafka: Kafka, agent: str, group: str, client: str, topic: str, home: Path) -> None:
        port = free_port()
        if agent == "jolokia":
            settings = f"host=127.0.0.1,port={port},discoveryEnabled=false"
            self.url = f"http://127.0.0.1:{port}/jolokia"
        else:
            rules = home / f"{port}.yaml"
            rules.write_text('rules:\n- pattern: ".*"\n')
            settings = f"127.0.0.1:{port}:{rules}"
            self.url = f"http://127.0.0.1:{port}/metrics"
        arguments = (str(SOURCE), kafka.bootstrap, group, client, topic)
        command = kafka.java(f"-javaagent:{agent_jar(agent)}={settings}", *arguments, heap="192m")
        with open(home / f"{port}.log", "wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)

    def hang(self) -> None:
        """It stops polling, while its heartbeats and its metrics go on."""
        assert self.process.stdin
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def __enter__(self) -> "JavaConsumer":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.returncode is None:
            self.kill()

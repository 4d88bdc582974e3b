"""An hour of groups and topics coming and going, with reloads and broker faults: do memory and file
descriptors stay level?

If $LAGTOP_SANITIZED names a build with ASan, that serves too, and must report nothing."""

import collections
import contextlib
import itertools
import os
import signal
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from harness import Cluster, Lagtop, Reader, Stage, Terminal, Writer, wait_for
from harness.clients import client_config
from harness.serving import Service, Webhook

from .measure import Table, resident_mb, say

SOAK_S = 60 * 60
STEP_S = 2
STEPS_PER_RELOAD, STEPS_PER_FAULT, FAULT_S = 30, 120, 30
# A topic comes and one goes at each step, with its groups: so each lives for two minutes.
LIVING_TOPICS, GROUPS_PER_TOPIC, PARTITIONS = 60, 3, 4
RECORDS_PER_STEP = 10
# The first third fills what is meant to fill, such as the timeline. The rest is compared, end to end.
SPANS, SETTLED_SPAN = 6, 2
LEVEL = 1.05
TOUR = ("a", "g", "Enter", "Enter", "r", "Esc", "K", "a", "G", "Enter", "b", "o", "e", "C", "L", "t", "Z")


@dataclass
class Tenant:
    """A topic with three groups: one that keeps up, one that stalls, and one without members."""

    stage: Stage
    topic: str
    end: int = 0

    def groups(self) -> list[str]:
        return [f"{self.topic}-{kind}" for kind in ("healthy", "stalled", "memberless")]

    def _commit(self, groups: list[str]) -> None:
        for group in groups:
            self.stage.commit(group, {self.topic: dict.fromkeys(range(PARTITIONS), self.end)})

    def come(self) -> None:
        self.stage.topic(self.topic, PARTITIONS)
        for group in self.groups()[:2]:
            self.stage.join(group, {self.topic: list(range(PARTITIONS))})
        self._commit(self.groups())

    def work(self) -> None:
        healthy, _stalled, memberless = self.groups()
        self._commit([healthy, memberless])
        for partition in range(PARTITIONS):
            self.stage.produce(self.topic, partition, RECORDS_PER_STEP)
        self.end += RECORDS_PER_STEP

    def go(self) -> None:
        for group in self.groups():
            self.stage.delete_group(group)
        self.stage.delete_topic(self.topic)


@dataclass
class Gauge:
    name: str
    pid: int
    megabytes: list[float] = field(default_factory=list)
    descriptors: list[float] = field(default_factory=list)

    def read(self) -> None:
        self.megabytes.append(resident_mb(self.pid))
        self.descriptors.append(len(os.listdir(f"/proc/{self.pid}/fd")))

    def report(self, table: Table) -> None:
        for what, values, digits in (("MB", self.megabytes, 1), ("file descriptors", self.descriptors, 0)):
            size = len(values) // SPANS
            spans = [statistics.median(values[n * size : (n + 1) * size]) for n in range(SPANS)]
            measured = ", ".join(f"{value:.{digits}f}" for value in spans)
            is_level = spans[-1] <= spans[SETTLED_SPAN] * LEVEL
            table.add(f"soak: {self.name}, {what}, each ten minutes", measured, "level", is_level)


def _names_a_broker(kafka: Cluster) -> bool:
    """With a new client each time: one that has been told of no brokers does not ask again."""
    client = AdminClient(client_config(kafka.bootstrap))
    try:
        return bool(client.list_topics(timeout=5).brokers)
    except KafkaException:
        return False


def _disturb(kafka: Cluster, stage: Stage, kills: bool) -> None:
    (node,) = kafka.processes
    kafka.signal(node, signal.SIGSTOP)
    time.sleep(FAULT_S)
    if kills:
        kafka.stop(node)
        kafka.start(node)
    else:
        kafka.signal(node, signal.SIGCONT)
    wait_for(lambda: _names_a_broker(kafka), "the broker", timeout=4 * FAULT_S, every=1)
    time.sleep(FAULT_S / 2)
    fresh = Stage(kafka.bootstrap)
    stage.admin, stage.producer, stage.sockets = fresh.admin, fresh.producer, {}


def _churn(
    kafka: Cluster, stage: Stage, terminals: list[Terminal], services: list[Service], gauges: list[Gauge]
) -> int:
    """Returns how many topics came."""
    tenants: collections.deque[Tenant] = collections.deque()
    began, keys, step = time.monotonic(), itertools.cycle(TOUR), 0
    while time.monotonic() < began + SOAK_S:
        step, step_began = step + 1, time.monotonic()
        tenants.append(Tenant(stage, f"soak-{step:05}"))
        tenants[-1].come()
        if len(tenants) > LIVING_TOPICS:
            tenants.popleft().go()
        for tenant in itertools.islice(tenants, step % 5, None, 5):
            tenant.work()
        stage.flush()
        key = next(keys)
        for terminal in terminals:
            terminal.press(key)
        for service in services:
            if step % STEPS_PER_RELOAD == 0:
                service.reload()
            for path in ("/metrics", "/api/v1/snapshot"):
                if service.get(path).status != 200:
                    raise RuntimeError(f"{path} was not served")
        if step % STEPS_PER_FAULT == 5 and time.monotonic() < began + SOAK_S - 6 * FAULT_S:
            _disturb(kafka, stage, kills=step // STEPS_PER_FAULT % 2 == 0)
        for gauge in gauges:
            gauge.read()
        if step % 60 == 0:
            say("; ".join(f"{g.name}: {g.megabytes[-1]:.1f} MB, {g.descriptors[-1]} fds" for g in gauges))
        time.sleep(max(0, step_began + STEP_S - time.monotonic()))
    # What it shows must still be right.
    for service in services:
        if service.metric("lagtop_group_lag", group=tenants[-10].groups()[1]) is None:
            raise RuntimeError(f"serve has lost track of the groups:\n{service.process.stderr[-20000:]}")
    return step


def soak(lagtop: Lagtop, table: Table) -> None:
    # The stage's producer would bring deleted topics back.
    settings = {"auto.create.topics.enable": "false", "log.segment.delete.delay.ms": "0"}
    with Cluster(settings=settings) as kafka, Webhook() as hook, contextlib.ExitStack() as stack:
        builds = [lagtop]
        if sanitized := os.environ.get("LAGTOP_SANITIZED"):
            builds.append(stack.enter_context(Lagtop(lagtop.home / "sanitized")))
            builds[-1].path = Path(sanitized).resolve()
        stage, bootstrap = Stage(kafka.bootstrap), kafka.bootstrap
        steady = stage.topic("steady", PARTITIONS)
        with Writer(bootstrap, steady, range(PARTITIONS), 20), Reader(bootstrap, "steady", [steady]):
            flags = ("-b", bootstrap, "--store", "store")
            services = [Service(build, *flags, "--webhook", hook.url).await_ready() for build in builds]
            terminals = [
                build.terminal("--attach", f"http://127.0.0.1:{service.port}", columns=120, rows=40)
                for build, service in zip(builds, services, strict=True)
            ]
            terminals.append(lagtop.terminal("-b", bootstrap, "--record", "soak.jsonl", columns=120, rows=40))
            gauges = [
                Gauge("`serve`", services[0].process.process.pid),
                Gauge("an attached dashboard", terminals[0].process.pid),
                Gauge("a dashboard that records", terminals[-1].process.pid),
            ]
            topics = _churn(kafka, stage, terminals, services, gauges)
        for terminal in terminals:
            terminal.press("q")
            if terminal.wait_exit():
                raise RuntimeError(f"a dashboard failed:\n{terminal.text()}")
        for service in services:
            if service.process.stop():
                raise RuntimeError(f"serve failed:\n{service.process.stderr[-2000:]}")
    came = f"{topics:,} topics, {topics * GROUPS_PER_TOPIC:,} groups, {len(hook.accepted):,} notifications"
    table.add("soak: came and went in an hour", came)
    for gauge in gauges:
        gauge.report(table)

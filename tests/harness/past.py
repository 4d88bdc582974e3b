"""An hour of traffic without the wait: simulated second by second, and written with its own timestamps.

    past = Past(stage)
    billing = past.flow("billing", "orders", speed=stops(ago=1500, partitions={2}))
    past.stage()
    billing.lag_at(time_ms)  # the truth

Rates are functions of (seconds before the past was made, partition), in records a second.
"""

import bisect
import contextlib
import math
import struct
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from confluent_kafka import Producer

from .stage import OFFSETS_TOPIC, TIMEOUT_S, Assignment, Stage, offsets_partition
from .waiting import repeating
from .wire import array, blob, int32, text

Rate = Callable[[float, int], float]

PLENTY = 1e9


def steady(rate: float) -> Rate:
    return lambda ago, partition: rate


def wavy(rate: float, depth: float = 0.6, period: float = 420) -> Rate:
    return lambda ago, partition: rate * (1 + depth * math.sin(ago * 2 * math.pi / period + partition))


def changes(ago: float, before: Rate, after: Rate) -> Rate:
    return lambda at, partition: (before if at > ago else after)(at, partition)


def stops(ago: float, partitions: Collection[int] | None = None) -> Rate:
    """A consumer that keeps up until then, and afterwards leaves these partitions, or all."""
    return lambda at, p: 0 if at <= ago and (partitions is None or p in partitions) else PLENTY


class OffsetsWriter:
    """Writes to __consumer_offsets as a coordinator would have, in batches as small as a coordinator's."""

    def __init__(self, stage: Stage) -> None:
        stage.coordinator("")
        listing = stage.admin.list_topics(OFFSETS_TOPIC, timeout=TIMEOUT_S)
        self.partitions = len(listing.topics[OFFSETS_TOPIC].partitions)
        settings = {"client.id": "__admin_client", "batch.size": 16384, "linger.ms": 20}
        self.producer = Producer({**stage.config, **settings})

    def home(self, group: str) -> int:
        return offsets_partition(group, self.partitions)

    def write(self, home: int, time_ms: int, key: bytes, value: bytes | None) -> None:
        while True:
            try:
                self.producer.produce(OFFSETS_TOPIC, value, key, partition=home, timestamp=time_ms)
                return
            except BufferError:
                self.producer.poll(0.1)

    @staticmethod
    def commit_key(group: str, topic: str, partition: int) -> bytes:
        return struct.pack(">h", 1) + text(group) + text(topic) + int32(partition)

    @staticmethod
    def commit_value(offset: int, time_ms: int) -> bytes:
        return struct.pack(">hqihq", 3, offset, -1, 0, time_ms)

    def commit(self, group: str, topic: str, partition: int, offset: int | None, time_ms: int) -> None:
        """An offset of None is a deletion."""
        value = None if offset is None else self.commit_value(offset, time_ms)
        self.write(self.home(group), time_ms, self.commit_key(group, topic, partition), value)

    def members(self, group: str, owners: Mapping[str, Assignment], time_ms: int) -> None:
        """The end of a rebalance, by client id. Without owners, the group is empty."""
        members = []
        for client, assigned in owners.items():
            owned = array([text(topic) + array([int32(p) for p in ps]) for topic, ps in assigned.items()])
            who = text(f"{client}-1") + b"\xff\xff" + text(client) + text("/10.0.4.17")
            members.append(
                who + int32(300_000) + int32(45_000) + blob(b"") + blob(b"\0\0" + owned + blob(b""))
            )
        head = struct.pack(">h", 3) + text("consumer") + int32(7) + text("range") + text("")
        value = head + struct.pack(">q", time_ms) + array(members)
        self.write(self.home(group), time_ms, struct.pack(">h", 2) + text(group), value)

    def flush(self) -> None:
        if self.producer.flush(TIMEOUT_S):
            raise RuntimeError("back-dated commits were not delivered")


@dataclass
class Flow:
    """A topic, and the group that reads it."""

    group: str
    topic: str
    partitions: int
    input: Rate
    speed: Rate
    period: int
    phase: int  # of its commits: one was made so many seconds ago
    repeats: bool  # commits an offset that has not moved, as Java does and librdkafka does not
    client: str | None  # None: it commits without joining
    died: float | None  # seconds ago

    written: list[float] = field(default_factory=list)
    read: list[float] = field(default_factory=list)
    stamps: list[list[int]] = field(default_factory=list)
    commits: list[list[tuple[int, int]]] = field(default_factory=list)

    def assignment(self) -> Assignment:
        return {self.topic: list(range(self.partitions))}

    def committed_at(self, partition: int, time_ms: float) -> int:
        commits = self.commits[partition]
        count = bisect.bisect_right(commits, (time_ms, math.inf))
        return commits[count - 1][1] if count else 0

    def lag_at(self, time_ms: float) -> int:
        ends = (bisect.bisect_right(stamps, time_ms) for stamps in self.stamps)
        return sum(end - self.committed_at(p, time_ms) for p, end in enumerate(ends))

    def oldest_unread_ms(self, partition: int) -> int:
        return self.stamps[partition][self.commits[partition][-1][1]]


class Past:
    """`noise` is other groups' commits a second, on each partition of the offsets topic that is in use."""

    def __init__(self, stage: Stage, seconds: int = 3600, noise: int = 0) -> None:
        self._stage, self._noise = stage, noise
        self._writer = OffsetsWriter(stage)
        self.flows: list[Flow] = []
        self.zero = int(time.time())
        self._done = self.zero - seconds
        # A coordinator reloads its partition when another has written to it, so that is done only once.
        self._staged = False

    def ago_ms(self, seconds: float) -> int:
        return int((self.zero - seconds) * 1000)

    def flow(
        self,
        group: str,
        topic: str,
        partitions: int = 3,
        input: Rate | None = None,
        speed: Rate | None = None,
        period: int = 5,
        phase: int = 0,
        repeats: bool = False,
        client: str | None = "worker",
        died: float | None = None,
    ) -> Flow:
        """By default the input is uneven, and the group keeps up."""
        speed = speed or (steady(PLENTY) if died is None else stops(died))
        flow = Flow(group, topic, partitions, input or wavy(2), speed, period, phase, repeats, client, died)
        flow.written, flow.read = [0.0] * partitions, [0.0] * partitions
        flow.stamps, flow.commits = [[] for _ in range(partitions)], [[] for _ in range(partitions)]
        self.flows.append(flow)
        return flow

    def _step(self, flow: Flow, second: int) -> None:
        ago, time_ms = self.zero - second, second * 1000
        for p in range(flow.partitions):
            stamps, commits = flow.stamps[p], flow.commits[p]
            flow.written[p] += flow.input(ago, p)
            count = int(flow.written[p]) - len(stamps)
            for i in range(count):
                stamps.append(time_ms - 999 + 998 * i // count)
                self._stage.producer.produce(flow.topic, b"x", partition=p, timestamp=stamps[-1])
            flow.read[p] = min(flow.read[p] + flow.speed(ago, p), len(stamps))
            offset = int(flow.read[p])
            alive = flow.died is None or ago > flow.died
            due = (ago - flow.phase) % flow.period == 0
            if alive and due and (flow.repeats or not commits or commits[-1][1] != offset):
                commits.append((time_ms, offset))
                if not self._staged:
                    self._writer.commit(flow.group, flow.topic, p, offset, time_ms)
        if flow.client and flow.died is not None and ago == flow.died + 200:
            self._writer.members(flow.group, {flow.client: flow.assignment()}, time_ms)
        if flow.client and flow.died is not None and ago == flow.died - 45:
            self._writer.members(flow.group, {}, time_ms)

    def _make_noise(self, time_ms: int) -> None:
        key, value = self._writer.commit_key("noise", "noise", 0), self._writer.commit_value(1, time_ms)
        for home in {self._writer.home(flow.group) for flow in self.flows}:
            for _ in range(self._noise):
                self._writer.write(home, time_ms, key, value)

    def advance(self) -> None:
        """Carries the story on to the present."""
        moved = {flow.group: [commits[-1:] for commits in flow.commits] for flow in self.flows}
        while self._done < time.time() - 1:
            self._done += 1
            for flow in self.flows:
                self._step(flow, self._done)
            if self._noise and not self._staged:
                self._make_noise(self._done * 1000)
        self._stage.flush()
        self._writer.flush()
        for flow in self.flows:
            if moved[flow.group] != [commits[-1:] for commits in flow.commits]:
                offsets = {p: commits[-1][1] for p, commits in enumerate(flow.commits) if commits}
                self._stage.commit(flow.group, {flow.topic: offsets})

    def stage(self) -> None:
        for flow in self.flows:
            self._stage.topic(flow.topic, flow.partitions)
        self.advance()
        self._staged = True
        for flow in self.flows:
            if flow.client and flow.died is None:
                self._stage.join(flow.group, flow.assignment(), flow.client)
        self.advance()

    @contextlib.contextmanager
    def going_on(self) -> Iterator[None]:
        """Keeps the story going, on a thread. The stage is that thread's meanwhile."""
        self.advance()
        with repeating(self.advance, 0.5):
            yield


def stage_incident(stage: Stage, prefix: str = "") -> Past:
    """A shop's bad morning, with one of each kind of trouble. Watch it within `going_on`."""
    past = Past(stage)
    spell = changes(1500, steady(PLENTY), changes(420, steady(0), steady(9)))
    stories: Sequence[tuple[str, str, dict[str, object]]] = [
        ("billing", "orders", {"partitions": 6, "input": wavy(5), "speed": stops(1500, {2})}),
        ("fraud-scoring", "payments", {"input": wavy(3, 0.3), "died": 660}),
        (
            "search-indexer",
            "products",
            {"input": changes(1080, steady(4), wavy(13, 0.1)), "speed": steady(8)},
        ),
        ("recommendations", "clicks", {"input": wavy(8, 0.1), "speed": changes(780, steady(16), steady(4))}),
        ("email-sender", "emails", {"partitions": 2, "input": wavy(3, 0.2), "speed": spell}),
        ("warehouse-export", "shipments", {"period": 300, "phase": 100, "client": None}),
        ("audit-log", "audit", {"partitions": 4}),
        ("inventory", "stock", {"input": wavy(3, 0.5, 900)}),
        ("sessions", "logins", {"partitions": 2, "input": wavy(4, 0.4, 1300)}),
    ]
    for group, topic, story in stories:
        past.flow(prefix + group, prefix + topic, **{"client": f"{group}-7f9c", **story})  # type: ignore[arg-type]
    past.stage()
    return past


@dataclass
class LongPast:
    """A crowd with a past, in which partition 0 of the group `stuck` has stood since `stuck_ms`."""

    stuck: str
    stuck_ms: int
    commit_bytes: int
    end: int  # of every partition; go on with `Stage.churn(..., end + 1)`


def stage_long_past(
    stage: Stage, topics: int, partitions: int, groups: int, seconds: int = 3600, period: int = 10
) -> LongPast:
    """As `Stage.crowd`, with a record to each partition and a commit by each group every `period` seconds.

    It writes about 200,000 commits a second. The last group is the stuck one, for 40% of the time.
    """
    names = [(f"group-{g:05}", f"topic-{g % topics:03}") for g in range(groups)]
    for t in range(topics):
        stage.topic(f"topic-{t:03}", partitions)
    writer = OffsetsWriter(stage)
    homes = [writer.home(group) for group, _ in names]
    keys = [[writer.commit_key(*name, p) for p in range(partitions)] for name in names]
    start_ms, end, size = int((time.time() - seconds) * 1000), 0, 0
    stuck_at = int(0.6 * seconds / period)

    while (time_ms := start_ms + (end + 1) * period * 1000) < time.time() * 1000:
        end += 1
        for t in range(topics):
            for p in range(partitions):
                stage.producer.produce(f"topic-{t:03}", b"x", partition=p, timestamp=time_ms - period * 1000)
        for g in range(groups):
            stamp = time_ms - period * 1000 * (groups - g) // (groups + 1)
            value = writer.commit_value(end, stamp)
            for key in keys[g][g == groups - 1 and end > stuck_at :]:
                writer.write(homes[g], stamp, key, value)
            size += partitions * (len(keys[g][0]) + len(value))
    stage.flush()
    writer.flush()

    for g, (group, topic) in enumerate(names):
        offsets = dict.fromkeys(range(partitions), end)
        stage.commit(group, {topic: {**offsets, 0: stuck_at} if g == groups - 1 else offsets})
        stage.join(group, {topic: list(range(partitions))})
    return LongPast(names[-1][0], start_ms + stuck_at * period * 1000, size, end)

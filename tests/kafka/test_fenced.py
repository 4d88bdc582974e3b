"""A cluster whose brokers are all fenced, as after a long pause, answers for a moment that it has none."""

import contextlib
import socket
import socketserver
import struct

import pytest

from harness import wait_for
from harness.logins import Server
from harness.serving import Service

pytestmark = [pytest.mark.full, pytest.mark.librdkafka(at_least="2.10")]

FETCH, METADATA = 1, 3


def read_frame(stream):
    return stream.read(int.from_bytes(stream.read(4), "big"))


def without_the_broker(answer):
    """After the header and the throttle comes a compact array of one: id, host, port, no rack, no tags."""
    start = 4 + 1 + 4
    host_bytes = answer[start + 1 + 4]
    return answer[:start] + b"\x01" + answer[start + 1 + 4 + host_bytes + 4 + 1 + 1 :]


class Fence(socketserver.StreamRequestHandler):
    """Passes each request on to the real broker."""

    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(self.server.broker) as broker:
            answers = broker.makefile("rb")
            while request := read_frame(self.rfile):
                self.server.fetches += request[1] == FETCH
                broker.sendall(struct.pack(">i", len(request)) + request)
                answer = read_frame(answers)
                if self.server.is_fenced and request[1] == METADATA:
                    answer = without_the_broker(answer)
                    self.server.asked_in_vain.append(request)
                self.wfile.write(struct.pack(">i", len(answer)) + answer)


@pytest.fixture
def link(kafka):
    with Server(Fence) as link:
        link.broker = tuple(kafka.bootstrap.split(":"))
        link.is_fenced, link.asked_in_vain, link.fetches = False, [], 0
        yield link


@pytest.fixture
def serve(lagtop, kafka, link, unique):
    flags = ("--map-address", f"{kafka.bootstrap}={link.address}", "--groups", f"^{unique('')}")
    return lambda *more: Service(lagtop, "-b", kafka.bootstrap, "--timeout", "4s", *flags, *more)


def test_new_groups_are_found_after_the_cluster_has_named_no_brokers(serve, link, stage, unique):
    topic, group = stage.topic(unique("orders")), unique("billing")
    service = serve().await_ready()
    link.is_fenced = True
    wait_for(lambda: link.asked_in_vain, "an answer without brokers")
    link.is_fenced = False
    stage.commit(group, {topic: {0: 0}})
    wait_for(lambda: service.metric("lagtop_group_lag", group=group) == 0, "the new group")


def test_commits_are_followed_again_too(serve, link, stage, unique):
    """Following has a librdkafka handle of its own, and without lag nothing else fetches."""
    topic = stage.topic(unique("orders"))
    for number in range(20):
        stage.commit(unique(f"group-{number}"), {topic: {0: 0}})
    refresh = "topic.metadata.refresh.interval.ms=1000"  # a fenced broker's errors would make it ask
    serve("--interval", "200ms", "--history", 0, "-X", refresh).await_log("following __consumer_offsets")
    wait_for(lambda: link.fetches, "a fetch")
    link.is_fenced = True
    wait_for(lambda: any(b"__consumer_offsets" in each for each in link.asked_in_vain), "the follower to ask")
    link.is_fenced, link.fetches = False, 0
    wait_for(lambda: link.fetches > 3, "fetches to go on")

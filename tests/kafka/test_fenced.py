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

METADATA = 3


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
                broker.sendall(struct.pack(">i", len(request)) + request)
                answer = read_frame(answers)
                if self.server.is_fenced and request[1] == METADATA:
                    answer = without_the_broker(answer)
                    self.server.empty_answers += 1
                self.wfile.write(struct.pack(">i", len(answer)) + answer)


def test_lagtop_reads_again_after_the_cluster_has_named_no_brokers(lagtop, kafka, stage, unique):
    topic, group = stage.topic(unique("orders")), unique("billing")
    with Server(Fence) as link:
        link.broker, link.is_fenced, link.empty_answers = tuple(kafka.bootstrap.split(":")), False, 0
        flags = ("--map-address", f"{kafka.bootstrap}={link.address}", "--groups", f"^{unique('')}")
        service = Service(lagtop, "-b", kafka.bootstrap, "--timeout", "4s", *flags).await_ready()
        link.is_fenced = True
        wait_for(lambda: link.empty_answers, "an answer without brokers")
        link.is_fenced = False
        stage.commit(group, {topic: {0: 0}})
        wait_for(lambda: service.metric("lagtop_group_lag", group=group) == 0, "the new group")

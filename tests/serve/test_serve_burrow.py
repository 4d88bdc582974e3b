"""Debian's Burrow and lagtop, side by side on one cluster."""

import socket
import subprocess

import pytest

from harness import Cluster, Stage, free_port, wait_for
from harness.serving import Service, fetch

pytestmark = pytest.mark.full
LOCAL = "/v3/kafka/local"
CONFIG = """
zookeeper = {{servers = ["127.0.0.1:{zookeeper}"], root-path = "/"}}
httpserver.default.address = "127.0.0.1:{port}"
[client-profile.test]
kafka-version = "2.1.0"
[cluster.local]
class-name = "kafka"
servers = ["{bootstrap}"]
client-profile = "test"
topic-refresh = 2
offset-refresh = 1
[consumer.local]
class-name = "kafka"
cluster = "local"
servers = ["{bootstrap}"]
client-profile = "test"
"""
# Set by each program's own clock, settings and rules: the type must agree, the value need not.
OWN = {"timestamp", "complete", "client-profile", "topic-refresh", "offset-refresh"}
# Burrow 1.2 cannot decode this broker's members, and calls a group with one commit and a lag stopped.
OWN |= {"owner", "client_id", "status"}


@pytest.fixture(scope="module")
def pair(module_lagtop):
    """The ports of Burrow and of lagtop. Burrow 1.2 cannot read a broker from 4.1 on."""
    with Cluster(version="3.9.2") as cluster, socket.socket() as no_zookeeper:
        stage, port = Stage(cluster.bootstrap), free_port()
        for topic in (stage.topic("orders", 3), stage.topic("unread", 3)):
            for partition in range(3):
                stage.produce(topic, partition, 100 * (partition + 1))
        stage.flush()
        stage.coordinator("billing")

        # Only Burrow's notifiers need ZooKeeper, and at the root path it asks nothing of it.
        no_zookeeper.bind(("127.0.0.1", 0))
        config = CONFIG.format(
            zookeeper=no_zookeeper.getsockname()[1], port=port, bootstrap=cluster.bootstrap
        )
        (module_lagtop.home / "burrow.toml").write_text(config)
        burrow = subprocess.Popen(["Burrow", "--config-dir", "."], cwd=module_lagtop.home)
        try:
            wait_for(lambda: fetch(port, f"{LOCAL}/topic/orders").json().get("offsets") == [100, 200, 300])
            stage.join("billing", {"orders": [0, 1, 2]})
            stage.commit("billing", {"orders": {0: 100, 1: 150, 2: 20}})
            stage.commit("audit", {"orders": {0: 100, 1: 200, 2: 300}})
            wait_for(lambda: "audit" in fetch(port, f"{LOCAL}/consumer").json()["consumers"])
            wait_for(lambda: fetch(port, f"{LOCAL}/consumer/billing/lag").json()["status"]["totallag"] == 330)
            module_lagtop.write_config(f"[cluster local]\nbootstrap-server = {cluster.bootstrap}\n")
            yield port, Service(module_lagtop).await_ready().port
        finally:
            burrow.kill()
            burrow.wait()


def is_own(key, value):
    return key in OWN and not (key == "status" and isinstance(value, dict))


def compare(theirs, ours, where, exact=True):
    """Everything that Burrow says, lagtop says too. It may add the fields of later Burrows."""
    if isinstance(theirs, dict):
        assert isinstance(ours, dict) and theirs.keys() <= ours.keys(), where
        for key in theirs:
            compare(theirs[key], ours[key], f"{where}.{key}", exact and not is_own(key, theirs[key]))
    elif isinstance(theirs, list):
        theirs = [item for item in theirs if item is not None]  # the unused places of Burrow's window
        if all(isinstance(item, str) for item in theirs):
            theirs = sorted(theirs)
        assert isinstance(ours, list) and len(ours) == len(theirs), f"{where}: {theirs} and {ours}"
        for index, items in enumerate(zip(theirs, ours, strict=True)):
            compare(*items, f"{where}[{index}]", exact)
    elif exact:
        assert (type(theirs), theirs) == (type(ours), ours), where
    elif theirs is not None:
        assert type(theirs) is type(ours) or {type(theirs), type(ours)} == {int, float}, where


@pytest.mark.parametrize(
    "path",
    [
        "/v3/kafka",
        LOCAL,
        f"{LOCAL}/topic",
        f"{LOCAL}/topic/orders",
        f"{LOCAL}/topic/unread",
        f"{LOCAL}/topic/orders/consumers",
        f"{LOCAL}/topic/unread/consumers",
        f"{LOCAL}/consumer",
        f"{LOCAL}/consumer/billing",
        f"{LOCAL}/consumer/billing/lag",
        f"{LOCAL}/consumer/audit",
        f"{LOCAL}/consumer/audit/status",
        f"{LOCAL}/consumer/audit/lag",
        f"{LOCAL}/topic/nothing",
        f"{LOCAL}/topic/nothing/consumers",
        f"{LOCAL}/consumer/nobody",
        f"{LOCAL}/consumer/nobody/status",
        f"{LOCAL}/consumer/nobody/lag",
        "/v3/kafka/nowhere",
        "/v3/kafka/nowhere/topic",
        "/v3/kafka/nowhere/topic/orders/consumers",
        "/v3/kafka/nowhere/consumer",
        "/v3/kafka/nowhere/consumer/billing/lag",
        "/v3/nothing",
    ],
)
def test_a_route_answers_as_burrows_does(pair, path):
    theirs, ours = (fetch(port, path) for port in pair)
    assert ours.status == theirs.status
    compare(theirs.json(), ours.json(), "")


def test_the_health_route_answers_as_burrows_does(pair):
    assert [fetch(port, "/burrow/admin").body for port in pair] == [b"GOOD", b"GOOD"]

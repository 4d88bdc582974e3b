"""The routes, on real Kafka."""

from urllib.parse import quote

from harness import find_group, wait_for
from harness.serving import Service


def test_every_route_tells_the_same_lag_and_follows_it(lagtop, kafka, stage, unique):
    topic, group = stage.topic(unique("orders"), 3), unique('a/b "c" 100% \\注文\n')
    for partition, count in enumerate([10, 20, 30]):
        stage.produce(topic, partition, count)
    stage.flush()
    member = stage.join(group, {topic: [0, 1, 2]})
    stage.commit(group, {topic: {0: 10, 1: 5}})
    service = Service(
        lagtop, "-b", kafka.bootstrap, "--groups", f"^{unique('')}", "--interval", "500ms",
        "--metrics", "kafka-lag-exporter,burrow", "--metrics", "kafka_exporter",
    ).await_ready()  # fmt: skip
    cluster, name = f"/v3/kafka/{kafka.bootstrap}", quote(group, safe="")

    labels = {"topic": topic, "partition": "1"}
    wait_for(
        lambda: (
            service.metric("kafka_consumergroup_group_lag", group=group, consumer_id=member, **labels) == 15
        )
    )
    assert service.metric("burrow_kafka_consumer_partition_lag", consumer_group=group, **labels) == 15
    assert service.metric("kafka_consumergroup_lag", consumergroup=group, **labels) == 15
    assert service.metric("kafka_partition_latest_offset", **labels) == 20
    assert service.metric("kafka_consumergroup_group_lag", topic=topic, partition="2") is None

    assert service.get(f"{cluster}/consumer").json()["consumers"] == [group]
    assert service.get(f"{cluster}/topic/{topic}/consumers").json()["consumers"] == [group]
    assert service.get(f"{cluster}/topic/{topic}").json()["offsets"] == [10, 20, 30]
    status = service.get(f"{cluster}/consumer/{name}/lag").json()["status"]
    assert (status["totallag"], status["maxlag"]["end"]["offset"], status["partition_count"]) == (15, 5, 3)
    assert status["complete"] < 1

    for path in ("/api/v1/snapshot", f"/api/v1/clusters/{kafka.bootstrap}/groups/{name}"):
        found = find_group(service.get(path).json(), group)
        assert [partition["lag"] for partition in found["partitions"]] == [0, 15, None]

    assert service.metric("kafka_topic_partition_leader_is_preferred", **labels) == 1

    stage.commit(group, {topic: {1: 18}})
    wait_for(lambda: service.metric("lagtop_group_lag", group=group) == 2, "the commit to show")
    assert service.process.stop() == 0

"""Consumers' own lag beside the committed lag: from pages of our making, and from real Java consumers."""

import gzip
import http.server
import json
import threading

import pytest

from harness import Stage, find_group, find_partition, free_port, wait_for
from harness.java_consumer import JavaConsumer
from harness.serving import Service


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/slow":
            self.server.closing.wait()
            return
        body = self.server.pages.get(self.path)
        self.send_response(302 if body is None else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress((body or "").encode(), 1))

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        server.pages, server.asked, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def lags(client, topic, *values):
    name = "kafka_consumer_fetch_manager_records_lag"
    return "".join(
        f'{name}{{client_id="{client}",topic="{topic.replace(".", "_")}",partition="{partition}",}} {value}\n'
        for partition, value in enumerate(values)
    )


def read_lags(group):
    return [partition["read_lag"] for partition in group["partitions"]]


@pytest.fixture
def behind(stage, unique):
    """Makes a group whose commits are 5,000 records behind on each partition of one dotted topic."""
    topic = stage.topic(unique("eu.orders"), 2)
    for partition in (0, 1):
        stage.produce(topic, partition, 5000, age=600)
    stage.flush()

    def make(name, client):
        stage.join(unique(name), {topic: [0, 1]}, client)
        stage.commit(unique(name), {topic: {0: 0, 1: 0}})
        return unique(name), topic

    return make


def snapshot(lagtop, kafka, unique, *urls):
    flags = [word for url in urls for word in ("--client-metrics", url)]
    return lagtop.snapshot(kafka.bootstrap, "--groups", f"^{unique('')}", "--history", "0", *flags)


def test_each_group_gets_its_own_clients_lag_and_what_it_means(lagtop, kafka, unique, behind, site):
    names = ("reader", "laggard", "unsure", "hung", "coarse")
    for name in (*names, "stranger"):
        _, topic = behind(name, name)
    for twin in ("twin-1", "twin-2"):
        behind(twin, "consumer-1")
    site.pages["/metrics"] = (
        lags("reader", topic, 0, 2)
        + lags("laggard", topic, 4900, 5000)
        + lags("unsure", topic, "NaN", 7)
        + lags("hung", topic, 0, 0)
        + 'kafka_consumer_last_poll_seconds_ago{client_id="hung"} 95.0\n'
        + 'kafka_consumer_fetch_manager_records_lag_max{client_id="coarse"} 4800.0\n'
        + lags("consumer-1", topic, 0, 0)
    )
    state = snapshot(lagtop, kafka, unique, f"{site.url}/metrics")
    reader, laggard, unsure, hung, coarse = (find_group(state, unique(name)) for name in names)

    assert (reader["lag"], reader["read_lag"], reader["reading"]) == (10_000, 2, "commits_late")
    assert (read_lags(laggard), laggard["reading"]) == ([4900, 5000], "fetch_behind")
    assert read_lags(unsure) == [None, 7]
    assert (read_lags(hung), hung["reading"]) == ([None, None], "silent")
    assert (read_lags(coarse), coarse["read_lag_max"]) == ([None, None], 4800)
    for name in ("stranger", "twin-1", "twin-2"):
        group = find_group(state, unique(name))
        assert (group["read_lag"], group["reading"]) == (None, None)


def test_only_a_named_groups_hosts_are_asked(lagtop, kafka, unique, behind, site):
    group, topic = behind("billing", "worker")
    site.pages["/metrics"] = lags("worker", topic, 3, 4)
    url = f"http://{{host}}:{site.server_port}/metrics"
    assert find_group(snapshot(lagtop, kafka, unique, url), group)["read_lag"] is None
    assert not site.asked
    assert read_lags(lagtop.group(kafka.bootstrap, group, "--history", "0", "--client-metrics", url)) == [
        3,
        4,
    ]


def test_opening_a_group_asks_its_hosts_and_shows_both_lags(lagtop, kafka, unique, behind, site):
    group, topic = behind("billing", "worker")
    site.pages["/metrics"] = lags("worker", topic, 0, 2)
    url = f"http://{{host}}:{site.server_port}/metrics"
    flags = ("--groups", f"^{group}$", "--history", "0", "--client-metrics", url)
    terminal = lagtop.terminal("-b", kafka.bootstrap, *flags, columns=160, rows=50)
    terminal.wait_for(group)
    assert not site.asked
    terminal.press("Enter")
    terminal.wait_for("read lag 2")
    terminal.wait_for("Reading keeps up")


def test_a_bad_endpoint_costs_only_its_own_figures(lagtop, kafka, unique, behind, site):
    group, topic = behind("billing", "worker")
    site.pages = {
        "/good": lags("worker", topic, 3),
        "/huge": "#" * (17 << 20),
        "/html": "<html>",
        "/json": "{",
    }
    complaints = {
        f"127.0.0.1:{free_port()}/down": "connect",
        f"127.0.0.1:{site.server_port}/slow": "Timeout",
        f"127.0.0.1:{site.server_port}/huge": "larger than 16",
        f"127.0.0.1:{site.server_port}/html": "neither Prometheus text",
        f"127.0.0.1:{site.server_port}/json": "malformed",
        f"127.0.0.1:{site.server_port}/moved": "HTTP status 302",
    }
    urls = [f"{site.url}/good", *(f"http://bob:hunter2@{place}" for place in complaints)]
    flags = [word for url in urls for word in ("--client-metrics", url)]
    flags += ["--history", "0"]
    done = lagtop.run(
        "snapshot", "-b", kafka.bootstrap, "--group", group, "--timeout", "60s", "--output", "json", *flags
    )

    found = find_group(json.loads(done.stdout), group)
    assert (found["lag"], read_lags(found)) == (10_000, [3, None])
    for place, words in complaints.items():
        assert any(place in line and words in line for line in done.stderr.splitlines()), done.stderr
    assert "hunter2" not in done.stdout + done.stderr and "/elsewhere" not in site.asked


def test_only_what_still_fails_at_the_end_is_reported(lagtop, kafka, unique, behind, site):
    group, topic = behind("billing", "worker")
    flags = ("--group", group, "--history", "0", "--client-metrics", f"{site.url}/metrics")

    class Recovering(dict):
        def get(self, _path):
            return lags("worker", topic, 3, 4) if len(site.asked) > 1 else None

    site.pages = Recovering()
    done = lagtop.run("snapshot", "-b", kafka.bootstrap, *flags, "--interval", "1s", "--watch", "4s")
    assert len(site.asked) > 1 and "client metrics" not in done.stderr


def test_a_url_of_another_scheme_is_wrong_usage(lagtop, kafka):
    done = lagtop.run("snapshot", "-b", kafka.bootstrap, "--client-metrics", "app-1:9404", expect=2)
    assert "http://" in done.stderr


@pytest.mark.full
def test_real_consumers_read_at_once_then_hang_or_die(lagtop, kafka, unique, tmp_path):
    stage = Stage(kafka.bootstrap)
    topic = stage.topic(unique("eu.orders.v1"), 2)
    stage.produce(topic, 0, 20_000, age=600)
    stage.produce(topic, 1, 10_000, age=600)
    stage.flush()
    exported, jolokia, hanging = groups = [unique(name) for name in ("exported", "jolokia", "hanging")]
    for group in groups:
        stage.commit(group, {topic: {0: 0, 1: 0}})

    with (
        JavaConsumer(kafka, "jmx_exporter", exported, "app:1", topic, tmp_path) as first,
        JavaConsumer(kafka, "jolokia", jolokia, "app,2", topic, tmp_path) as second,
        JavaConsumer(kafka, "jolokia", hanging, "app-3", topic, tmp_path) as third,
    ):
        flags = [word for group in groups for word in ("--group", group)]
        for url in (first.url, second.url.replace("127.0.0.1", "{host}"), third.url):
            flags += ["--client-metrics", url]
        service = Service(lagtop, "-b", kafka.bootstrap, *flags).await_ready()

        def await_group(name, **wanted):
            def look():
                group = find_group(service.get("/api/v1/snapshot").json(), name)
                assert {key: group[key] for key in wanted} == wanted
                return group

            return wait_for(
                look, lambda: f"{name} to be {wanted}\n{service.process.stderr}", timeout=180, every=0.5
            )

        for group in groups:
            found = await_group(group, lag=30_000, read_lag=0, reading="commits_late")
            assert find_partition(found, topic, 1)["read_lag"] == 0
            assert "30k records would be processed again" in found["reading_note"]

        first.kill()
        second.kill()
        third.hang()
        for group in (exported, jolokia):
            await_group(group, lag=30_000, read_lag=None, status="STOPPED", reading="silent")
        await_group(hanging, lag=30_000, read_lag=None, status="STALLED", reading="silent")

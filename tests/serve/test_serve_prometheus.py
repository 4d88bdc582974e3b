"""Debian's Prometheus scrapes lagtop on real Kafka, with the rules and the dashboard of deploy/."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest

from harness import free_port, wait_for
from harness.serving import Service, fetch

pytestmark = pytest.mark.full
DEPLOY = Path(__file__).parents[2] / "deploy"


def promtool(*args, given=None):
    done = subprocess.run(["promtool", *args], input=given, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.fixture
def prometheus(tmp_path):
    """Starts it on a target, and returns a function that runs an instant query."""
    port, started = free_port(), []

    def query(expression):
        answer = fetch(port, "/api/v1/query?" + urlencode({"query": expression}))
        assert answer.status == 200, answer.body
        return answer.json()["data"]["result"]

    def start(target):
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DEPLOY / "prometheus-rules.yml")],
            "scrape_configs": [{"job_name": "lagtop", "static_configs": [{"targets": [target]}]}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        started.append(
            subprocess.Popen(["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"], cwd=tmp_path)
        )
        return query

    yield start
    for process in started:
        process.kill()
        process.wait()


def dashboard_queries():
    dashboard = json.loads((DEPLOY / "grafana-dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for variable in reversed(dashboard["templating"]["list"]):
        if values := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
            queries.append(f"count by ({values[2]}) ({values[1]})")
            queries = [query.replace(f"${variable['name']}", variable["allValue"]) for query in queries]
    return [query.replace("$__range", "1h") for query in queries]


def test_promtool_passes_the_rules():
    promtool("check", "rules", DEPLOY / "prometheus-rules.yml")
    promtool("test", "rules", DEPLOY / "prometheus-rules.test.yml")


def test_a_stall_fires_the_alert_and_fills_the_dashboard(lagtop, kafka, stage, unique, prometheus):
    topic, stuck, healthy = stage.topic(unique("orders"), 2), unique('a"b\\c\n注文'), unique("audit")
    for group in (stuck, healthy):
        stage.join(group, {topic: [0, 1]})
        stage.commit(group, {topic: {0: 0, 1: 0}})
    sets = "kafka-lag-exporter,burrow,kafka-exporter"
    service = Service(lagtop, "-b", kafka.bootstrap, "--groups", f"^{unique('')}", "--metrics", sets)
    query = prometheus(f"127.0.0.1:{service.port}")

    def run_until_it_fires():
        for partition in (0, 1):
            stage.produce(topic, partition, 10)
        stage.flush()
        end = stage.end(topic, 0)
        stage.commit(stuck, {topic: {0: end}})
        stage.commit(healthy, {topic: {0: end, 1: end}})
        return query('ALERTS{alertstate="firing"}')

    alerts = wait_for(run_until_it_fires, "an alert", timeout=300, every=1)
    assert [(a["metric"]["alertname"], a["metric"]["group"]) for a in alerts] == [
        ("KafkaConsumerGroupFailing", stuck)
    ]
    promtool("check", "metrics", given=service.get("/metrics").body)
    assert query("min_over_time(up[1h]) == 1")
    assert [expression for expression in dashboard_queries() if not query(expression)] == []

    scaler = re.search(
        r"query: >-\n(.*?)\n +ignoreNull", (DEPLOY / "keda-scaledobject.yml").read_text(), re.S
    )[1]
    for group, holds in [(stuck, True), (healthy, False)]:
        expression = scaler.replace('"prod"', f'"{kafka.bootstrap}"').replace('"billing"', json.dumps(group))
        (result,) = query(expression)
        assert (float(result["value"][1]) == 60) == holds

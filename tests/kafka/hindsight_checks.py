"""Holds a snapshot against the past that was staged."""

import secrets

import pytest

from harness import find_group, find_partition
from harness.past import PLENTY, Past, changes, steady, stops, wavy

STUCK_FOR = 1500


def assert_curve_is_true(group, flow):
    """To within what one commit period brings, and a fiftieth of the peak."""
    curve = [(time_ms, lag, flow.lag_at(time_ms)) for time_ms, lag in group["history"]]
    assert len(curve) >= 20
    slack = max(truth for _, _, truth in curve) / 50 + 7 * flow.partitions * flow.period
    assert [point for point in curve if abs(point[1] - point[2]) > slack] == []
    assert max(b[0] - a[0] for a, b in zip(curve, curve[1:], strict=False)) <= 130_000


def assert_stuck_partition(snapshot, past, flow):
    group = find_group(snapshot, flow.group)
    assert (group["status"], group["cause"]) == ("STALLED", "stuck_partition")
    assert group["worst"] == {"topic": flow.topic, "partition": 2}
    assert group["since_ms"] == pytest.approx(past.ago_ms(STUCK_FOR), abs=30_000)
    assert_age_is_measured(snapshot, flow)
    assert_curve_is_true(group, flow)


def assert_age_is_measured(snapshot, flow):
    partition = find_partition(find_group(snapshot, flow.group), flow.topic, 2)
    assert partition["lag_seconds_kind"] == "measured"
    age = (snapshot["time_ms"] - flow.oldest_unread_ms(2)) / 1000
    assert partition["lag_seconds"] == pytest.approx(age, abs=10)


class Morning:
    """Every scenario side by side, and the first sight of them."""

    def __init__(self, kafka, stage, lagtop, noise=0):
        self.bootstrap, self.prefix = kafka.bootstrap, f"h{secrets.token_hex(3)}-"
        self.past = Past(stage, noise=noise)
        bad_spell = changes(2400, steady(PLENTY), changes(1500, steady(0), steady(20)))
        stories = {
            "stuck": {"speed": stops(STUCK_FOR, {2})},
            "stuck-java": {"speed": stops(STUCK_FOR, {2}), "repeats": True},
            "dead": {"died": 900, "client": "mailer-3"},
            "slowed": {"input": steady(3), "speed": changes(800, steady(6), steady(1.5))},
            "flooded": {"input": changes(1000, steady(2), steady(7)), "speed": steady(4)},
            "job": {"period": 300, "phase": 200, "client": None},
            "recovered": {"speed": bad_spell},
            "healthy": {"input": wavy(2, 0.9, 200)},
        }
        self.flows = {
            name: self.past.flow(self.prefix + name, self.prefix + name, **story)
            for name, story in stories.items()
        }
        self.past.stage()
        self.recording = lagtop.home / "morning.jsonl"
        with self.past.going_on():
            self.snapshot = self.look(lagtop, "--record", self.recording)

    def look(self, lagtop, *args):
        return lagtop.snapshot(self.bootstrap, "--groups", f"^{self.prefix}", "--with-history", *args)

    def group(self, name, snapshot=None):
        return find_group(snapshot or self.snapshot, self.prefix + name)


class FirstSight:
    """What must hold of a `morning` on any cluster."""

    @pytest.mark.parametrize("name", ["stuck", "stuck-java"])
    def test_a_stuck_partition_has_its_start_age_and_curve(self, morning, name):
        assert_stuck_partition(morning.snapshot, morning.past, morning.flows[name])

    def test_dead_consumers_have_their_last_owners(self, morning):
        group = morning.group("dead")
        assert (group["status"], group["cause"]) == ("STOPPED", "no_consumers")
        assert group["since_ms"] == pytest.approx(morning.past.ago_ms(900), abs=30_000)
        assert {p["last_owner"]["client_id"] for p in group["partitions"]} == {"mailer-3"}
        assert_curve_is_true(group, morning.flows["dead"])

    @pytest.mark.parametrize(
        ("name", "cause", "ago"), [("slowed", "consumer_slowdown", 800), ("flooded", "producer_surge", 1000)]
    )
    def test_a_change_of_rate_has_its_cause_and_start(self, morning, name, cause, ago):
        group = morning.group(name)
        assert (group["status"], group["cause"]) == ("GROWING", cause)
        assert group["since_ms"] == pytest.approx(morning.past.ago_ms(ago), abs=30_000)
        assert_curve_is_true(group, morning.flows[name])

    @pytest.mark.parametrize("name", ["job", "recovered", "healthy"])
    def test_no_alarm_for_the_healthy(self, morning, name):
        assert morning.group(name)["severity"] == "ok"

    def test_a_bad_spell_shows_in_the_curve(self, morning):
        assert_curve_is_true(morning.group("recovered"), morning.flows["recovered"])

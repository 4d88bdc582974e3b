"""Holds a snapshot against the past that was staged."""

import pytest

from harness import find_group, find_partition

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

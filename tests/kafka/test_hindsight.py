"""What one snapshot knows of a past that was over before it was launched."""

import secrets
import time

import pytest

from harness import Writer, find_group, find_partition
from harness.past import PLENTY, OffsetsWriter, Past, changes, stage_incident, steady, stops, wavy

YEAR = 365 * 86400
STUCK_FOR = 1500


def assert_curve_is_true(group, flow, widest_s=130):
    """To within what one commit period brings, and a fiftieth of the peak."""
    curve = [(time_ms, lag, flow.lag_at(time_ms)) for time_ms, lag in group["history"]]
    assert len(curve) >= 20
    slack = max(truth for _, _, truth in curve) / 50 + 7 * flow.partitions * flow.period
    assert [point for point in curve if abs(point[1] - point[2]) > slack] == []
    assert max(b[0] - a[0] for a, b in zip(curve, curve[1:], strict=False)) <= widest_s * 1000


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


@pytest.fixture(scope="module")
def morning(own_kafka, own_stage, module_lagtop):
    return Morning(own_kafka, own_stage, module_lagtop)


class TestASmallCluster(FirstSight):
    pass


def test_the_recording_holds_the_rebuilt_past(morning, lagtop):
    replayed = lagtop.json("replay", morning.recording, "--with-history")
    assert_stuck_partition(replayed, morning.past, morning.flows["stuck"])


def test_history_sets_the_depth(morning, lagtop):
    snapshot = morning.look(lagtop, "--history", "10m")
    group = morning.group("stuck", snapshot)
    assert group["status"] == "STALLED"
    assert group["history"][0][0] == pytest.approx(snapshot["time_ms"] - 600_000, abs=30_000)
    assert len(morning.group("stuck", morning.look(lagtop, "--history", "0"))["history"]) <= 2


def test_a_budget_too_small_for_the_past_raises_no_false_alarm(morning, lagtop):
    with morning.past.going_on():
        snapshot = morning.look(lagtop, "--history-bytes", "1k", "--history-requests", "5")
    for name in ("job", "recovered", "healthy"):
        assert morning.group(name, snapshot)["severity"] in ("ok", "unknown")


@pytest.fixture
def lone(own_kafka, own_stage, lagtop, unique):
    """A topic of one partition, its group, and shorthands to give them a past."""

    class Lone:
        name = own_stage.topic(unique("lone"))
        writer = OffsetsWriter(own_stage)

        def records(self, *ages, count=10):
            for age in ages:
                own_stage.produce(self.name, 0, count, age=age)
            own_stage.flush()

        def commit(self, age, offset):
            self.writer.commit(self.name, self.name, 0, offset, int((time.time() - age) * 1000))

        def look(self, committed):
            self.writer.flush()
            own_stage.commit(self.name, {self.name: {0: committed}})
            own_stage.join(self.name, {self.name: [0]})
            self.group = lagtop.group(own_kafka.bootstrap, self.name, "--with-history")
            return find_partition(self.group, self.name, 0)

    return Lone()


def test_a_stall_older_than_the_history_has_its_true_start_and_age(lone):
    lone.records(*range(3 * 3600 + 300, 0, -60))
    for minute in range(1, 6):
        lone.commit(3 * 3600 + 359 - 60 * minute, 10 * minute)
    partition = lone.look(committed=50)
    assert (partition["status"], partition["lag_seconds_kind"]) == ("STALLED", "measured")
    assert partition["lag_seconds"] == pytest.approx(3 * 3600, abs=20)
    assert lone.group["since_ms"] == pytest.approx((time.time() - 3 * 3600) * 1000, abs=30_000)


def test_a_first_record_after_a_long_silence_is_no_stall(lone):
    lone.records(3000, 2990)
    lone.commit(2995, 10), lone.commit(2985, 20)
    lone.records(0)
    partition = lone.look(committed=20)
    assert partition["severity"] in ("ok", "unknown")
    assert max(lag for time_ms, lag in lone.group["history"] if time_ms < (time.time() - 60) * 1000) <= 10


def test_a_record_from_the_future_hides_only_what_follows_it(lone):
    lone.records(1800, 1500, -3000, 900, 5)
    assert lone.look(committed=35)["lag_seconds_kind"] != "measured"


def test_a_fast_clock_gives_no_age_and_no_line(lone):
    lone.records(*range(1800, -600, -30))
    lone.commit(1000, 100)
    assert lone.look(committed=100)["lag_seconds_kind"] != "measured"
    assert len(lone.group["history"]) <= 2


def test_records_without_timestamps_give_no_age_and_no_line(lone, own_stage):
    for _ in range(100):
        own_stage.producer.produce(lone.name, b"x", partition=0, timestamp=-1)
    own_stage.flush()
    lone.commit(1800, 10), lone.commit(900, 50)
    partition = lone.look(committed=50)
    assert partition["lag_seconds_kind"] != "measured"
    assert partition["severity"] in ("ok", "unknown")
    assert len(lone.group["history"]) <= 2


def test_a_backfill_under_way_is_not_a_year_behind(lone, own_kafka):
    class Backfill(Writer):
        def _work(self, records):
            self.producer.produce(self.topic, b"x", partition=0, timestamp=int((time.time() - YEAR) * 1000))
            self.producer.flush(10)

    lone.records(YEAR, count=100)
    lone.commit(600, 10), lone.commit(300, 90)
    with Backfill(own_kafka.bootstrap, lone.name, [0], 20, config={"linger.ms": 0}):
        partition = lone.look(committed=90)
    assert (partition["lag_seconds"] or 0) < 600
    assert partition["severity"] in ("ok", "unknown")


@pytest.mark.parametrize("deleted", [True, False])
def test_commits_on_an_earlier_topic_of_the_same_name_are_no_rewind(lone, deleted):
    lone.commit(3000, 15), lone.commit(2000, 35 if deleted else 90_000)
    if deleted:
        lone.commit(1000, None)
    lone.records(600, 400, 3, 2)
    lone.commit(590, 10), lone.commit(390, 20)
    lone.look(committed=30)
    assert lone.group["severity"] in ("ok", "unknown")
    assert lone.group["history"][0][0] > (time.time() - 700) * 1000


def test_a_deleted_beginning_is_a_gap(lone, own_stage):
    lone.records(*range(3000, 0, -100))
    for i, age in enumerate(range(2999, 0, -100)):
        lone.commit(age, 10 * i + 10)
    own_stage.delete_records(lone.name, 0, 200)
    lone.look(committed=300)
    assert max(lag for _, lag in lone.group["history"]) <= 20


@pytest.mark.full
def test_every_launch_traces_the_stuck_group_whoever_asks_first(lagtop, own_kafka, own_stage, unique):
    """The lookups for its past race with those that date the other groups."""
    with stage_incident(own_stage, unique("")).going_on():
        for _ in range(25):
            group = find_group(
                lagtop.snapshot(own_kafka.bootstrap, "--groups", unique("")), unique("billing")
            )
            assert group["status"] == "STALLED"
            assert None not in [partition["in_rate"] for partition in group["partitions"]]

"""Which troubles are one incident, and which are not."""

import pytest
from company import START, App, Company, limited, second_of
from film import fixed, switch

FAULT = 300


def apps(count, prefix="app", **settings):
    return [App(f"{prefix}-{n}", f"{prefix}-topic-{n}", **settings) for n in range(count)]


def company(*groups, **settings):
    every = [app for each in groups for app in each]
    return Company({app.reads: fixed(10) for app in every}, every, **settings)


def bad_record(partition):
    return START + 10 * FAULT if partition == 1 else 10**9


def broker_three(error):
    def lines(second):
        brokers = [
            {"id": n, "address": f"b{n}:9092", "error": n == 3 and error(second) or None} for n in (1, 2, 3)
        ]
        return [{"lagtop": "brokers", "brokers": brokers}]

    return lines


def test_a_healthy_cluster_has_none(lagtop):
    shift = company(apps(4)).play(lagtop)
    assert shift.pages == [] and shift.group(900, "app-0")["incident"] is None


def test_groups_that_slow_together_are_one_incident_that_ends(lagtop):
    slow = [App(f"db-{n}", f"t{n}", capacity=limited(2 + n, FAULT + 5 * n, 600)) for n in range(6)]
    shift = company(slow, apps(3)).play(lagtop)
    (page,) = shift.pages
    assert (page["kind"], page["subject"], page["certainty"]) == ("together", None, "likely")
    assert page["groups"] == [app.name for app in slow] and "probably" in page["title"]
    assert second_of(page["since_ms"]) == pytest.approx(FAULT, abs=20)
    assert second_of(page["until_ms"]) == pytest.approx(600, abs=40)
    assert page["peak_lag_seconds"] == pytest.approx(240, abs=15)
    assert shift.group(550, "db-5")["incident"] == page["id"] and not shift.group(550, "app-0")["incident"]


@pytest.mark.parametrize("apart, count", [(0, 2), (150, 3)])
def test_two_slow_groups_or_three_at_different_times_are_not_together(lagtop, apart, count):
    slow = [App(f"db-{n}", f"t{n}", capacity=limited(3, FAULT + apart * n)) for n in range(count)]
    assert company(slow).play(lagtop).subjects == [("group", app.name) for app in slow]


def test_a_stuck_record_joins_no_together(lagtop):
    stuck = App("stuck", "own", capacity=limited(0, FAULT, on=[1]), hosts=["10.0.0.9"] * 3)
    shift = company(apps(4, capacity=limited(3, FAULT)), [stuck]).play(lagtop)
    assert shift.subjects == [("group", "stuck"), ("together", None)]
    assert sorted(len(page["groups"]) for page in shift.pages) == [1, 4]


def test_unrelated_faults_at_one_moment_stay_apart(lagtop):
    stuck = [App(f"stuck-{n}", f"t{n}", capacity=limited(0, FAULT, on=[n])) for n in range(3)]
    shift = company(stuck, apps(2, "dead", runs=switch(True, (FAULT, False)))).play(lagtop)
    assert [kind for kind, _ in shift.subjects] == ["group"] * 5


def on_host(count, **settings):
    """Each has a member on 10.0.0.3, under another broker's partition."""
    hosts = ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
    return [App(f"app-{n}", f"t{n}", hosts=hosts[n % 3 :] + hosts[: n % 3], **settings) for n in range(count)]


@pytest.mark.parametrize("rate", [0, 3])
def test_members_that_are_slow_or_stuck_on_one_host(lagtop, rate):
    groups = on_host(5)
    for app in groups:
        app.capacity = limited(rate, FAULT, on=[app.hosts.index("10.0.0.3")])
    (page,) = company(groups).play(lagtop).pages
    assert (page["kind"], page["subject"], len(page["groups"])) == ("host", "10.0.0.3", 5)


def test_an_address_that_all_clients_share_is_no_evidence(lagtop):
    proxy = ["10.9.9.9"] * 3
    shift = company(apps(4, capacity=limited(3, FAULT), hosts=proxy), apps(2, "well", hosts=proxy))
    assert shift.play(lagtop).subjects == [("together", None)]


def test_groups_that_are_behind_on_the_partitions_of_one_broker(lagtop):
    groups = on_host(6, capacity=limited(3, FAULT, on=[1]))
    (page,) = company(groups).play(lagtop).pages
    assert (page["kind"], page["subject"], page["certainty"]) == ("broker", "2", "likely")


def test_a_broker_that_leads_everything_is_not_blamed_for_a_slow_host_and_a_stuck_record(lagtop):
    def one_leader(second, poll):
        for topic in poll["topics"]:
            topic["leader"] = [1, 1, 1]

    groups = on_host(3)
    for app in groups:
        app.capacity = limited(3, FAULT, on=[app.hosts.index("10.0.0.3")])
    stuck = App("stuck", "own", capacity=limited(0, FAULT, on=[0]))
    shift = company(groups, [stuck], adjust=one_leader).play(lagtop)
    assert sorted(shift.subjects) == [("group", "stuck"), ("host", "10.0.0.3")]


def test_groups_that_stand_at_one_offset(lagtop):
    groups = [App(f"app-{n}", "orders", limit=bad_record) for n in range(3)]
    (page,) = company(groups).play(lagtop).pages
    assert (page["kind"], page["subject"], len(page["groups"])) == ("topic", "orders", 3)
    assert "1,003,000 of orders/1" in page["evidence"]


def test_groups_behind_one_transaction(lagtop):
    stable = START + 10 * FAULT

    def hold(second, poll):
        topic = poll["topics"][0]
        topic["stable"] = [min(topic["end"][0], stable), *topic["end"][1:]]

    groups = [App(f"app-{n}", "orders", limit=lambda p: 10**9 if p else stable) for n in range(2)]
    (page,) = company(groups, adjust=hold).play(lagtop).pages
    assert page["title"] == "an open transaction on orders blocks 2 groups"


def test_groups_that_fall_behind_in_one_surge(lagtop):
    groups = [App(f"app-{n}", "orders", capacity=limited(15 + 5 * n, 0)) for n in range(4)]
    (page,) = Company({"orders": switch(10, (FAULT, 60))}, groups).play(lagtop).pages
    assert (page["kind"], page["subject"], len(page["groups"])) == ("topic", "orders", 4)


def test_a_broker_that_is_down_is_an_incident_though_no_group_suffers(lagtop):
    down = broker_three(switch(None, (FAULT, "does not answer"), (500, None)))
    shift = company(apps(2), before_poll=down).play(lagtop)
    (page,) = shift.pages
    assert (page["kind"], page["subject"], page["severity"], page["groups"]) == ("broker", "3", "warn", [])
    assert (second_of(page["since_ms"]), second_of(page["until_ms"])) == (FAULT, 500)


def test_a_broker_explains_the_stalls_that_began_with_it_and_no_earlier_one(lagtop):
    earlier = App("earlier", "own", capacity=limited(0, 100, on=[2]))
    waiting = apps(3, capacity=limited(0, FAULT - 5, 450, on=[2]))
    down = broker_three(switch(None, (FAULT, "does not answer"), (450, None)))
    shift = company(waiting, [earlier], before_poll=down).play(lagtop)
    assert shift.subjects == [("broker", "3"), ("group", "earlier")]
    assert shift.pages[1]["groups"] == ["app-0", "app-1", "app-2"]


def test_a_cluster_that_cannot_be_read(lagtop):
    def health(second):
        state = "down" if FAULT <= second < 500 else "ok"
        return [{"lagtop": "health", "state": state, "errors": ["timed out"] * (state == "down")}]

    lines = company(apps(2), before_poll=health)
    polls = lines.lines
    lines.lines = lambda: (
        {"lagtop": "tick", "at_ms": line["time_ms"]}
        if FAULT <= second_of(line.get("time_ms", 0)) < 500
        else line
        for line in polls()
    )
    (page,) = lines.play(lagtop).pages
    assert (page["kind"], page["subject"], page["severity"]) == ("cluster", "test", "error")
    assert second_of(page["until_ms"]) == pytest.approx(500, abs=10)


def test_an_incident_keeps_its_id_as_it_grows_and_changes_kind(lagtop):
    groups = [App(name, "orders", limit=bad_record) for name in ("first", "late")]
    shift = company(groups).play(lagtop, "[group late]\ngrace = 3m\n")
    (page,) = shift.pages
    assert [(each["id"], each["kind"]) for second in (400, 600) for each in shift.open_at(second)] == [
        (page["id"], "group"),
        (page["id"], "topic"),
    ]


def test_incidents_that_turn_out_to_be_one_merge(lagtop):
    stuck = apps(2, capacity=limited(0, FAULT, on=[2]))
    shift = company(stuck, before_poll=broker_three(switch(None, (FAULT + 45, "does not answer")))).play(
        lagtop
    )
    first, second = (each["id"] for each in shift.open_at(FAULT + 40))
    (kept,) = shift.open_at(FAULT + 90)
    assert kept["kind"] == "broker" and kept["id"] in (first, second)
    assert [page["merged_into"] for page in shift.pages if page["id"] != kept["id"]][:1] == [kept["id"]]


def test_an_alarm_that_pauses_is_one_incident_and_a_later_one_is_another(lagtop):
    def capacity(second, partition):
        return 0 if 100 <= second < 200 or 205 <= second < 300 or second >= 600 else 1000

    one, two = company([App("app", "orders", capacity=capacity)]).play(lagtop).pages
    assert second_of(one["until_ms"]) == pytest.approx(300, abs=15) and two["until_ms"] is None


def test_an_incident_stays_open_while_its_group_cannot_be_read(lagtop):
    def deny(second, poll):
        if second >= 500:
            poll["groups"] = [{"name": "app", "error": "request timed out"}]

    shift = company([App("app", "orders", capacity=limited(0, FAULT))], adjust=deny).play(lagtop)
    assert shift.group(900, "app")["status"] == "UNKNOWN" and len(shift.open_at(900)) == 1


@pytest.mark.parametrize(
    "fault",
    [{"capacity": limited(3, 150)}, {"capacity": limited(0, 150)}, {"runs": switch(True, (150, False))}],
)
def test_five_hundred_groups_that_fail_together_are_one_incident(lagtop, fault):
    (page,) = company(apps(500, **fault), seconds=260).play(lagtop).pages
    assert (page["kind"], len(page["groups"])) == ("together", 500)


@pytest.mark.parametrize("count, kinds", [(6, ["group"] * 6), (30, ["together"])])
def test_faults_without_a_known_start_are_together_only_if_they_are_very_many(lagtop, count, kinds):
    shift = company(apps(count, runs=fixed(False)), seconds=800).play(lagtop)
    assert [page["kind"] for page in shift.pages] == kinds
    assert {page["since_kind"] for page in shift.pages} == {"at_least"}


def test_groups_that_lose_records_together_are_named_for_that(lagtop):
    def delete(second, poll):
        for topic in poll["topics"] if second >= 100 else ():
            topic["start"] = topic["end"]

    (page,) = company(apps(30, runs=fixed(False)), seconds=120, adjust=delete).play(lagtop).pages
    assert page["title"] == "30 groups have lost records to retention"


def test_a_broker_outage_gives_no_link(lagtop):
    groups = apps(3, capacity=limited(0, FAULT, 450))
    groups[0].writes = "output"
    down = broker_three(switch(None, (FAULT, "does not answer"), (450, None)))
    producers = {app.reads: fixed(10) for app in groups}
    shift = Company(producers, [*groups, App("after", "output")], before_poll=down).play(lagtop)
    assert [(page["kind"], page["downstream"]) for page in shift.pages] == [("broker", ["after"])]
    assert shift.clusters[900]["links"] == []

"""A filter or a section that matches no group is a warning with its cure, wherever lagtop speaks."""

import pytest

from harness import wait_for
from harness.serving import Service


@pytest.fixture
def groups(stage, unique):
    topic = stage.topic(unique("orders"))
    names = unique("billing"), unique("shipping")
    for name in names:
        stage.commit(name, {topic: {0: 0}})
    return names


def test_a_list_where_a_pattern_belongs_is_named_everywhere(lagtop, kafka, groups):
    config = f"bootstrap-server = {kafka.bootstrap}\ngroups = %s\n"
    lagtop.write_config(config % ", ".join(groups))
    cure = f"matches no group: it is one regular expression, not a list; write {'|'.join(groups)}"
    assert cure in lagtop.run("snapshot").stderr
    assert cure in lagtop.run("doctor", expect=None).stdout
    lagtop.terminal().wait_for("`groups = ")

    service = Service(lagtop)
    service.await_log("not a list; write")
    wait_for(lambda: service.metric("lagtop_cluster_warnings") == 1)
    lagtop.write_config(config % "|".join(groups))
    service.reload()
    wait_for(lambda: service.metric("lagtop_cluster_warnings") == 0, "the warning to go")


def test_a_section_and_a_notifiers_filter_are_checked_too(lagtop, kafka, groups, unique):
    billing, shipping = groups
    lagtop.write_config(
        f"bootstrap-server = {kafka.bootstrap}\ngroups = ^{unique('')}\nnotify-groups = {shipping.upper()}\n"
        f"[group {billing}x]\ngrace = 1m\n[group {billing}]\ngrace = 1m\n[group elsewhere]\ngrace = 1m\n"
    )
    said = lagtop.run("doctor", expect=None).stdout
    assert f"[group {billing}x] matches no group: did you mean {billing}?" in said
    assert f"`notify-groups = {shipping.upper()}` matches no group: did you mean {shipping}?" in said
    assert said.count("matches no group") == 2

    service = Service(lagtop, "--webhook", "http://127.0.0.1:1/s3cret groups=a,b")
    service.await_log("`groups=a,b` of webhook 1 matches no group")
    assert service.metric("lagtop_cluster_warnings") == 3 and "s3cret" not in service.process.stderr


def test_doctor_checks_a_webhooks_groups_without_its_secret(lagtop, kafka, groups):
    lagtop.write_config(
        f"bootstrap-server = {kafka.bootstrap}\n"
        f"webhook = ${{env:UNSET_URL}} groups={groups[0]}\n"
        "webhook = http://127.0.0.1:1/s3cret groups=a,b\n"
        "webhook = ${env:UNSET_URL} groups=${env:UNSET_GROUPS}\n"
    )
    said = lagtop.run("doctor", expect=None).stdout
    assert "`groups=a,b` of webhook 2 matches no group" in said
    assert said.count("matches no group") == 1 and "s3cret" not in said

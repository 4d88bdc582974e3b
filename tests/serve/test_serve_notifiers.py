"""Notifications, to a real HTTP server and a real SMTP server."""

import signal
import socket
from pathlib import Path

import pytest

from harness import free_port, wait_for
from harness.serving import MailServer, Service, Webhook, self_signed

TEMPLATES = Path(__file__).parents[2] / "deploy" / "templates"


def watch(lagtop, kafka, unique, *flags):
    return Service(lagtop, "-b", kafka.bootstrap, "--groups", f"^{unique('')}", "--interval", "500ms", *flags)


def send_test(lagtop, *flags, **how):
    return lagtop.run("serve", "-b", f"127.0.0.1:{free_port()}", "--test-notification", *flags, **how)


@pytest.mark.full
def test_a_stall_opens_and_closes_once_though_each_first_attempt_is_refused(lagtop, kafka, stage, unique):
    topic, group = stage.topic(unique("orders")), unique("注文\r\nBcc: x@example.com")
    stage.join(group, {topic: [0]})
    stage.commit(group, {topic: {0: 0}})
    with (
        Webhook(refuse_first=True) as hook,
        MailServer(self_signed(lagtop.home), refuse_first=True) as mail,
        socket.create_server(("127.0.0.1", 0)) as mute,
    ):
        dead = f"http://127.0.0.1:{mute.getsockname()[1]}"
        flags = ["--webhook", dead, "--webhook", hook.url, "--notify-gather", "1s", *mail.flags]
        service = watch(lagtop, kafka, unique, *flags).await_ready()

        def feed_until_told():
            stage.produce(topic, 0, 10)
            stage.flush()
            return hook.accepted and mail.accepted

        wait_for(feed_until_told, "the opens", timeout=300, every=1)
        service.reload()
        service.await_log("reloaded")
        stage.commit(group, {topic: {0: stage.end(topic, 0)}})
        wait_for(lambda: len(hook.accepted) > 1 and len(mail.accepted) > 1, "the closes", timeout=180)
        assert service.process.stop() == 0

    opened, closed = hook.accepted
    assert hook.refused == hook.accepted and len(mail.refused) == 2
    assert (opened["event"], closed["event"], closed["id"]) == ("open", "close", opened["id"])
    assert (opened["group"]["name"], opened["group"]["status"]) == (group, "STALLED")
    first, last = mail.accepted
    assert f"STALLED {unique('注文')}\\x0d\\x0aBcc" in first["Subject"] and first["Bcc"] is None
    assert "committed offset 0" in first.get_content()
    assert "RESOLVED" in last["Subject"] and last["In-Reply-To"] == first["Message-ID"]
    assert "s3cret" not in service.process.stderr


def test_a_hundred_failures_make_one_email_and_a_post_each(lagtop, kafka, stage, unique):
    groups = [unique(f"group-{number:03}") for number in range(100)]
    stage.lose_records(unique("orders"), groups)
    with Webhook() as hook, Webhook(refuse_first=True) as picky, MailServer() as mail:
        flags = [
            "--webhook",
            f"{hook.url} paced=no",
            "--webhook",
            f"{picky.url} groups=007$",
            "--notify-gather",
            "3s",
        ]
        service = watch(lagtop, kafka, unique, *flags, *mail.flags)
        wait_for(lambda: mail.accepted and len(hook.accepted) >= 100 and picky.accepted, "the opens")
        stage.delete_group(groups[7])
        wait_for(lambda: len(picky.accepted) == 2, "the close of a group that is gone")
        assert service.process.stop() == 0

    assert sorted(post["group"]["name"] for post in hook.accepted if post["event"] == "open") == groups
    assert [post["event"] for post in picky.accepted] == ["open", "close"]
    assert "100 incidents opened" in mail.accepted[0]["Subject"]
    assert all(group in mail.accepted[0].get_content() for group in groups)


def test_a_cluster_that_cannot_be_read_is_an_incident(lagtop):
    address = f"127.0.0.1:{free_port()}"
    with Webhook() as hook, Webhook(status=404) as gone:
        service = Service(
            lagtop, "-b", address, "--webhook", hook.url, "--webhook", gone.url, "--notify-down-after", "0"
        )
        post = wait_for(lambda: hook.accepted, "the open")[0]
        service.await_log("webhook 2 .* dropped, since the server keeps refusing it")
        wait_for(lambda: service.metric("lagtop_notifications_dropped_total") == 1)
        assert service.process.stop() == 0
    assert (post["event"], post["cluster"], post["group"]) == ("open", address, None)
    assert post["text"].startswith(f"DOWN {address} cannot be read")
    assert len(gone.refused) == 3


def test_the_test_notification_reaches_every_target_through_the_shipped_templates(lagtop):
    with Webhook() as hook, MailServer(self_signed(lagtop.home)) as mail:
        flags = ["--webhook-header", "X-Team: data", *mail.flags]
        for name in ("slack", "pagerduty", "teams"):
            flags += ["--webhook", f"{hook.url} template={TEMPLATES / name}.json"]
        done = send_test(lagtop, *flags, env={"PAGERDUTY_ROUTING_KEY": "key"})
    assert done.stdout.count("delivered") == 4 and len(mail.accepted) == 2
    slack, _, trigger, resolve, teams, _ = hook.accepted
    assert "lagtop-test" in slack["text"] and slack["attachments"][0]["color"] == "warning"
    assert (trigger["routing_key"], trigger["event_action"], resolve["event_action"]) == (
        "key",
        "trigger",
        "resolve",
    )
    assert trigger["dedup_key"] == resolve["dedup_key"]
    assert "lagtop-test" in teams["attachments"][0]["content"]["body"][0]["inlines"][0]["text"]
    assert (hook.headers[0]["X-Team"], hook.headers[0]["Content-Type"]) == ("data", "application/json")


def test_a_failed_test_notification_names_the_cure(lagtop):
    def failure(*flags):
        complaint = send_test(lagtop, *flags, expect=1).stderr
        assert "s3cret" not in complaint
        return complaint

    with Webhook(status=403) as hook, MailServer(self_signed(lagtop.home)) as secure, MailServer() as plain:
        assert "webhook 1 (127.0.0.1): the server answered 403" in failure("--webhook", hook.url)
        assert "check --smtp-user" in failure(*secure.flags, "--smtp-password", "s3cret-typo")
        assert "--notify-ca" in failure(*secure.flags[:-2])
        assert "--smtp-plaintext" in failure(*plain.flags, "--smtp-user", "me", "--smtp-password", "s3cret")
    assert not secure.accepted and not plain.accepted


def test_ssl_cert_file_is_trusted_unless_a_ca_is_named(lagtop, tmp_path):
    certificate, (stranger, _) = self_signed(lagtop.home), self_signed(tmp_path)
    env = {"SSL_CERT_FILE": str(certificate[0])}
    with MailServer(certificate) as mail:
        send_test(lagtop, *mail.flags, "--notify-ca", stranger, env=env, expect=1)
        send_test(lagtop, *mail.flags[:-2], env=env)
    assert len(mail.accepted) == 2


def test_a_template_is_found_beside_the_config_file(lagtop):
    with Webhook() as hook:
        config = lagtop.write_config(f"webhook = {hook.url} template=brief.json\n")
        config.with_name("brief.json").write_text('{"what": {{event}}}')
        send_test(lagtop)
    assert hook.accepted == [{"what": "open"}, {"what": "close"}]


def test_a_reload_closes_what_is_deleted_or_no_longer_watched(lagtop, kafka, stage, unique):
    deleted, excluded = unique("deleted"), unique("excluded")
    stage.lose_records(unique("orders"), [unique("kept"), deleted, excluded])
    unread = stage.topic(unique("unread"))
    cluster = f"/v3/kafka/{kafka.bootstrap}"
    with Webhook() as hook:
        service = watch(lagtop, kafka, unique, "--topics", unique(""), "--webhook", hook.url)
        wait_for(lambda: len(hook.accepted) >= 3, "the opens")
        wait_for(lambda: unread in service.get(f"{cluster}/topic").json()["topics"])
        lagtop.write_config(f"exclude-groups = {excluded}\n")
        service.process.process.send_signal(signal.SIGSTOP)  # so that the old sources see nothing go
        stage.delete_group(deleted)
        stage.delete_topic(unread)
        service.reload()
        service.process.process.send_signal(signal.SIGCONT)
        wait_for(lambda: sum(post["event"] == "close" for post in hook.accepted) >= 2, "the closes")
        wait_for(lambda: unread not in service.get(f"{cluster}/topic").json()["topics"], "the topic to go")
        assert service.process.stop() == 0
    closed = [post["group"]["name"] for post in hook.accepted if post["event"] == "close"]
    assert sorted(closed) == [deleted, excluded]


def test_a_post_that_was_accepted_is_delivered_though_the_reply_breaks_off(lagtop):
    with Webhook(promised_bytes=100) as hook:
        send_test(lagtop, "--webhook", hook.url)
    assert [post["event"] for post in hook.accepted] == ["open", "close"]


def test_a_refused_recipient_fails_the_test_notification(lagtop):
    with MailServer(recipients={"oncall@example.com": "451 4.7.1 Greylisted"}) as mail:
        said = send_test(lagtop, *mail.flags, "--email-to", "archive@example.com", expect=1).stderr
    assert "oncall@example.com is refused: the server answered 451 4.7.1 Greylisted" in said


def test_a_deferred_recipient_gets_the_mail_later_and_holds_up_nobody(lagtop, kafka, stage, unique):
    stage.lose_records(unique("orders"), [unique("billing")])
    answers = {"oncall@example.com": "451 Later", "gone@example.com": "550 No such user"}
    with MailServer(recipients=answers) as mail:
        others = ("--email-to", "gone@example.com,archive@example.com")
        service = watch(lagtop, kafka, unique, *mail.flags, *others, "--notify-gather", "100ms")
        service.await_log("gone@example.com is refused: the server answered 550 No such user")
        stage.delete_group(unique("billing"))
        wait_for(lambda: len(mail.accepted) == 2, "the close, while the open is deferred")
        del answers["oncall@example.com"]
        wait_for(lambda: len(mail.accepted) == 4, "both for the deferred recipient", timeout=120)
        assert service.metric("lagtop_notifications_refused_recipients_total") >= 4
    assert mail.envelopes == [["archive@example.com"]] * 2 + [["oncall@example.com"]] * 2


@pytest.mark.parametrize(
    ("status", "reply", "said"),
    [
        (400, '{\n "errors": ["Length of dedup_key"]}', 'answered 400: { "errors": ["Length of dedup_key"]}'),
        (404, "Cannot POST /hooks/s3cret-path \x1b[2J", "answered 404: Cannot POST /***/*** \\x1b[2J"),
        (400, "s3cret-key is not valid", "answered 400: *** is not valid"),
        (200, "Microsoft Teams endpoint returned HTTP error 413", "answered 413: Microsoft Teams"),
        (301, "", "answered 301; lagtop follows no redirect"),
    ],
)
def test_the_servers_reason_is_shown_without_secrets(lagtop, status, reply, said):
    with Webhook(status=status, reply=reply) as hook:
        flags = ("--webhook", f"{hook.url} template={TEMPLATES}/pagerduty.json")
        done = send_test(lagtop, *flags, env={"PAGERDUTY_ROUTING_KEY": "s3cret-key"}, expect=1)
    assert said in done.stderr and "s3cret" not in done.stderr


def test_a_redirect_is_final(lagtop):
    with Webhook(status=302) as hook:
        flags = ("--webhook", hook.url, "--notify-down-after", "0")
        Service(lagtop, "-b", f"127.0.0.1:{free_port()}", *flags).await_log("dropped, since the server keeps")


def test_a_large_outage_fits_the_limits_of_teams_and_pagerduty(lagtop, kafka, stage, unique):
    groups = [unique(f"{number:03}-").ljust(249, "é" if number % 2 else "x") for number in range(120)]
    stage.lose_records(unique("orders"), groups)
    lagtop.env["PAGERDUTY_ROUTING_KEY"] = "key"
    with Webhook() as teams, Webhook() as plain, Webhook() as pager:
        service = watch(
            lagtop,
            kafka,
            unique,
            *("--webhook", f"{teams.url} digest=yes template={TEMPLATES}/teams.json"),
            *("--webhook", f"{plain.url} digest=yes", "--notify-gather", "3s"),
            *("--webhook", f"{pager.url} template={TEMPLATES}/pagerduty.json groups={unique('00')}"),
        )

        def named():
            digests = [post.get("incidents") or [post["group"]] for post in plain.accepted]
            return sorted(alert["name"] for digest in digests for alert in digest)

        wait_for(lambda: teams.accepted and named() == groups and len(pager.accepted) == 10, "every open")
        stage.delete_group(groups[0])
        wait_for(lambda: len(pager.accepted) == 11, "the close")
        assert service.process.stop() == 0

    assert max(int(headers["Content-Length"]) for headers in teams.headers + plain.headers) < 28000
    *opens, close = keys = [post["dedup_key"] for post in pager.accepted]
    assert len(set(opens)) == 10 and close in opens and max(map(len, keys)) <= 255
    # A pause is the behaviour under test, and a slow machine only makes it longer.
    assert all(
        later - earlier >= 0.99 for earlier, later in zip(pager.times, pager.times[4:10], strict=False)
    )

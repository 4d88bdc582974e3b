"""One real broker with a listener for each way of securing it, and users with few permissions."""

import contextlib
import os
import re
import subprocess
from types import SimpleNamespace

import pytest
from confluent_kafka import admin

from harness import Cluster, Stage, find_group, free_port, wait_for
from harness.kafka import CONSUMER_GROUPS_TOOL
from harness.logins import REALM, TokenEndpoint, Tunnel, closed_port, kerberos, strimzi_jars
from harness.pki import KEY_PASSWORD, PASSWORD, Pki

pytestmark = pytest.mark.full

S = "org.apache.kafka.common.security"
KERBEROS_MODULE = "com.sun.security.auth.module.Krb5LoginModule"
SECRET = "s3;cr#t = ${x}!"
LISTENERS = {
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "NAMED": "SSL",  # advertised, and certified, under a name that only --map-address leads to
    "FAR": "PLAINTEXT",  # advertised where nothing listens
    "SASL": "SASL_SSL",
    "OPEN": "SASL_PLAINTEXT",
    "KERBEROS": "SASL_PLAINTEXT",
}
# Each sees one group, which bears its name, and so tells whom the broker takes a client for.
PRINCIPALS = ("dave", "erin", "odd")
SCRAM_IS_BROKEN_BEFORE = (2, 6, 1)


def broker_settings(pki, endpoint, ports, dead_port):
    plain = " ".join(f'user_{user}="{SECRET}"' for user in ("alice", "bob", "carol", "dave", "nobody"))
    advertised = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
    advertised |= {"NAMED": "kafka-1.test:9093", "FAR": f"127.0.0.1:{dead_port}"}
    advertised["KERBEROS"] = f"localhost:{ports['KERBEROS']}"
    oauth = f"{S}.oauthbearer.OAuthBearerLoginModule required"
    validator = f"{S}.oauthbearer.OAuthBearerValidatorCallbackHandler"
    return advertised, {
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
        + ",".join(f"{name}:{protocol}" for name, protocol in LISTENERS.items()),
        "ssl.keystore.location": pki.pkcs12("broker"),
        "ssl.keystore.password": PASSWORD,
        "ssl.truststore.location": pki / "root.crt",
        "ssl.truststore.type": "PEM",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.named.ssl.keystore.location": pki.pkcs12("named"),
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl.plain.sasl.jaas.config": f"{S}.plain.PlainLoginModule required {plain};",
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": f"{S}.scram.ScramLoginModule required;",
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{S}.scram.ScramLoginModule required;",
        "listener.name.sasl.oauthbearer.sasl.jaas.config": f"{oauth};",
        "listener.name.sasl.oauthbearer.sasl.server.callback.handler.class": validator,
        "sasl.oauthbearer.jwks.endpoint.url": f"file:{endpoint.jwks}",
        "sasl.oauthbearer.expected.audience": "kafka",
        "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "listener.name.open.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
        "listener.name.open.plain.sasl.jaas.config": f"{S}.plain.PlainLoginModule required {plain};",
        "listener.name.open.oauthbearer.sasl.jaas.config": f"{oauth};",
        "listener.name.kerberos.sasl.enabled.mechanisms": "GSSAPI",
        "listener.name.kerberos.gssapi.sasl.jaas.config": f"{KERBEROS_MODULE} required "
        f'useKeyTab=true storeKey=true keyTab="{pki / "kafka.keytab"}" principal="kafka/localhost@{REALM}";',
        "sasl.kerberos.service.name": "kafka",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "num.network.threads": 1,
    }


def grant(stage):
    """Alice may describe all; Bob all but one group; Carol all but one topic; Nobody nothing."""
    group, topic = admin.ResourceType.GROUP, admin.ResourceType.TOPIC
    allow, deny = admin.AclPermissionType.ALLOW, admin.AclPermissionType.DENY
    rules = [(user, kind, "*", allow) for user in ("alice", "bob", "carol") for kind in (group, topic)]
    rules += [("bob", admin.ResourceType.BROKER, "kafka-cluster", allow), ("bob", group, "vault", deny)]
    rules += [("carol", topic, "refunds", deny)]
    rules += [(user, group, f"of-{user}", allow) for user in PRINCIPALS]
    rules += [(user, topic, "*", allow) for user in PRINCIPALS]
    literal, describe = admin.ResourcePatternType.LITERAL, admin.AclOperation.DESCRIBE
    acls = [
        admin.AclBinding(kind, name, literal, f"User:{user}", "*", describe, verdict)
        for user, kind, name, verdict in rules
    ]
    for future in stage.admin.create_acls(acls).values():
        future.result()


def add_scram_user(stage):
    for mechanism in (admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512):
        user = admin.UserScramCredentialUpsertion(
            "alice", admin.ScramCredentialInfo(mechanism, 4096), SECRET.encode()
        )
        stage.admin.alter_user_scram_credentials([user])["alice"].result()


def fill(stage):
    for topic in ("orders", "refunds"):
        stage.produce(stage.topic(topic), 0, 50, age=600)
    stage.flush()
    stage.join("billing", {"orders": [0], "refunds": [0]})
    stage.commit("billing", {"orders": {0: 8}, "refunds": {0: 50}})
    for group in ("vault", *(f"of-{user}" for user in PRINCIPALS)):
        stage.commit(group, {"orders": {0: 50}})


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pki = Pki(tmp_path_factory.mktemp("pki"))
    pki.issue("broker", "subjectAltName=IP:127.0.0.1")
    pki.issue("named", "subjectAltName=DNS:kafka-1.test")
    pki.issue("alice")
    pki.root("stranger")
    pki.issue("mallory", by="stranger")
    pki.jks("alice"), pki.pkcs12("alice", legacy=True), pki.pem("alice"), pki.pem("alice", encrypted=True)
    pki.trust_store("trust.jks", "JKS"), pki.trust_store("really-pkcs12.jks", "PKCS12")
    with contextlib.ExitStack() as stack:
        endpoint = stack.enter_context(TokenEndpoint(pki.folder, pki.pem("broker")))
        env = stack.enter_context(kerberos(pki.folder))
        (pki / "token").write_text(endpoint.token())
        (pki / "erin.jwt").write_text(endpoint.token(subject="erin"))
        (pki / "password").write_text(SECRET)
        (pki / "secrets.properties").write_text(f"word={SECRET}\n")
        urls = f"{endpoint.url},file:{endpoint.jwks},file:{pki / 'token'}"
        java = f"-Djava.security.krb5.conf={env['KRB5_CONFIG']} "
        java += f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={urls} "
        java += f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.files={pki / 'erin.jwt'}"
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("JAVA_TOOL_OPTIONS", java)

        ports, dead_port = {name: free_port() for name in LISTENERS}, stack.enter_context(closed_port())
        advertised, settings = broker_settings(pki, endpoint, ports, dead_port)
        cluster = Cluster(settings=settings)
        with open(cluster.config(1), "a") as config:
            own = f"PLAINTEXT://{cluster.bootstrap}"
            listeners = "".join(f",{name}://127.0.0.1:{port}" for name, port in ports.items())
            config.write(f"listeners={own},CONTROLLER://127.0.0.1:{cluster.controller_port}{listeners}\n")
            config.write(
                f"advertised.listeners={own}{''.join(f',{n}://{a}' for n, a in advertised.items())}\n"
            )
        stage = Stage(stack.enter_context(cluster).bootstrap)
        grant(stage)
        add_scram_user(stage)
        fill(stage)
        at = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        at |= {"PLAIN": cluster.bootstrap, "KERBEROS": advertised["KERBEROS"]}
        yield SimpleNamespace(
            pki=pki,
            endpoint=endpoint,
            cluster=cluster,
            stage=stage,
            ports=ports,
            at=at,
            env=env,
            dead_port=dead_port,
        )


def write(site, lagtop, text):
    """A properties file. {pki} is the folder of stores, and {inline:FILE} a PEM file on continued lines."""

    def inline(match):
        # Kafka finds a chain's certificates only if the line ends are kept.
        line_end = "\\n\\\n  " if match[1].endswith("chain") else " \\\n  "
        return (site.pki / match[1]).read_text().strip().replace("\n", line_end)

    text = re.sub(r"\{inline:(.*?)\}", inline, text)
    path = lagtop.home / "client.properties"
    path.write_text(text.replace("{pki}", str(site.pki.folder)).replace("{url}", site.endpoint.url))
    return path


def store(role, file, kind=None):
    lines = f"ssl.{role}.location={{pki}}/{file}\n" + (f"ssl.{role}.type={kind}\n" if kind else "")
    return lines + ("" if kind == "PEM" else f"ssl.{role}.password={PASSWORD}\n")


def jaas(mechanism, module, options):
    return f"sasl.mechanism={mechanism}\nsasl.jaas.config={module} required \\\n    {options};\n"


def plain(user="alice", password=SECRET):
    return jaas("PLAIN", f"{S}.plain.PlainLoginModule", f"username='{user}' password='{password}'")


def scram(bits, password=SECRET):
    return jaas(f"SCRAM-SHA-{bits}", f"{S}.scram.ScramLoginModule", f'username="alice" password="{password}"')


def oauth(options):
    return jaas("OAUTHBEARER", f"{S}.oauthbearer.OAuthBearerLoginModule", options)


def oidc(secret=TokenEndpoint.SECRET):
    trust = f'ssl.truststore.location="{{pki}}/trust.jks" ssl.truststore.password="{PASSWORD}"'
    login = oauth(f'clientId="{TokenEndpoint.CLIENT}" clientSecret="{secret}" scope="read" {trust}')
    return login + HANDLER + "sasl.oauthbearer.token.endpoint.url={url}\n"


HANDLER = f"sasl.login.callback.handler.class={S}.oauthbearer.OAuthBearerLoginCallbackHandler\n"
SSL, OPEN = "security.protocol=SSL\n", "security.protocol=SASL_PLAINTEXT\n"
TRUST = store("truststore", "trust.jks")
SASL = "security.protocol=SASL_SSL\n" + TRUST
APPLICATION = (
    "group.id=billing\nenable.auto.commit=true\nkey.deserializer=x.Y\nacks=all\nssl.protocol=TLSv1.3\n"
)

JAVA_FILES = {
    "jks": ("MUTUAL", SSL + TRUST + store("keystore", "alice.jks") + f"ssl.key.password={KEY_PASSWORD}\n"),
    "pkcs12": (
        "MUTUAL",
        SSL + store("truststore", "really-pkcs12.jks") + store("keystore", "alice.p12", "PKCS12"),
    ),
    "old-pkcs12": ("MUTUAL", SSL + TRUST + store("keystore", "alice.old.p12", "PKCS12")),
    "pem": (
        "MUTUAL",
        SSL
        + store("truststore", "root.crt", "PEM")
        + store("keystore", "alice.locked.pem", "PEM")
        + f"ssl.key.password={KEY_PASSWORD}\n",
    ),
    "inline-pem": (
        "MUTUAL",
        SSL + "ssl.truststore.type=PEM\nssl.truststore.certificates={inline:root.crt}\n"
        "ssl.keystore.type=PEM\nssl.keystore.key={inline:alice.key}\nssl.keystore.certificate.chain={inline:alice.chain}\n",
    ),
    "intermediate-as-anchor": ("TLS", SSL + store("truststore", "middle.crt", "PEM")),
    "plain": ("SASL", SASL + plain() + APPLICATION),
    "plain-without-tls": ("OPEN", OPEN + plain()),
    "scram-256": ("SASL", SASL + scram(256)),
    "scram-512": ("SASL", SASL + scram(512)),
    "oidc": ("SASL", SASL + oidc()),
    "token-file": (
        "SASL",
        SASL + oauth("") + HANDLER + "sasl.oauthbearer.token.endpoint.url=file:{pki}/token\n",
    ),
    "unsecured-token": ("OPEN", OPEN + oauth('unsecuredLoginStringClaim_sub="alice"')),
    "kerberos": (
        "KERBEROS",
        OPEN
        + "sasl.kerberos.service.name=kafka\n"
        + jaas(
            "GSSAPI",
            KERBEROS_MODULE,
            f'useKeyTab=true keyTab="{{pki}}/alice.keytab" principal="alice@{REALM}"',
        ),
    ),
}


def snapshot(site, lagtop, listener, text, *args):
    env = {**site.env, "KRB5CCNAME": str(lagtop.home / "tickets")}
    return lagtop.snapshot(site.at[listener], "-F", write(site, lagtop, text), *args, env=env)


def doctor(site, lagtop, listener, text, *args, expect=1):
    done = lagtop.run(
        "doctor",
        "-b",
        site.at[listener],
        "-F",
        write(site, lagtop, text),
        "--timeout",
        "60s",
        *args,
        expect=expect,
    )
    assert not any(secret in done.stdout + done.stderr for secret in (SECRET, PASSWORD, TokenEndpoint.SECRET))
    return done.stdout


def failures(checklist):
    return "\n".join(line for line in checklist.splitlines() if line.startswith("  FAIL"))


@pytest.mark.parametrize("case", JAVA_FILES)
def test_a_file_that_kafkas_own_tool_accepts_gives_the_same_lag(site, lagtop, librdkafka, case):
    listener, text = JAVA_FILES[case]
    if case.startswith("scram") and librdkafka < SCRAM_IS_BROKEN_BEFORE:
        assert "2.6.1 or later" in failures(doctor(site, lagtop, listener, text))
        return
    arguments = ("--bootstrap-server", site.at[listener], "--command-config", str(write(site, lagtop, text)))
    command = site.cluster.java(
        CONSUMER_GROUPS_TOOL, *arguments, "--describe", "--group", "billing", "--timeout", "60000"
    )
    java = subprocess.run(command, capture_output=True, text=True)
    assert re.search(r"billing +orders +0 +8 +50 +42 ", java.stdout), java.stdout + java.stderr

    assert find_group(snapshot(site, lagtop, listener, text), "billing")["lag"] == 42
    assert site.stage.groups() == {"billing", "vault", *(f"of-{user}" for user in PRINCIPALS)}


def provided(alias, kind, reference):
    provider = f"org.apache.kafka.common.config.provider.{kind}ConfigProvider"
    declared = f"config.providers={alias}\nconfig.providers.{alias}.class={provider}\n"
    return SASL + declared + plain("dave", f"${{{alias}:{reference}}}")


def kafka_oidc(*lines):
    """With the login of alice's client in the JAAS entry, where Java lets the lines outrank it."""
    return SASL + "".join(f"sasl.oauthbearer.{line}\n" for line in lines) + oidc()


def strimzi(options):
    """With the login of alice's client, which is what a client that skips `options` would use."""
    handler = "sasl.login.callback.handler.class="
    handler += "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler\n"
    client = f'oauth.client.id="{TokenEndpoint.CLIENT}" oauth.token.endpoint.uri="{{url}}"'
    trust = 'oauth.ssl.truststore.location="{pki}/root.crt" oauth.ssl.truststore.type="PEM"'
    secret = "" if "assertion" in options else f'oauth.client.secret="{TokenEndpoint.SECRET}"'
    return SASL + handler + oauth(f"{client} {secret} {trust} {options}")


ERIN = "{pki}/erin.jwt"
PASSWORD_GRANT = (
    f'oauth.password.grant.username="dave" oauth.password.grant.password="{TokenEndpoint.PASSWORD}"'
)
# The file, the environment, and who they are.
PRINCIPAL_FILES = {
    "env-provider": (provided("envVarProvider", "EnvVar", "WORD"), {"WORD": SECRET}, "dave"),
    "file-provider": (provided("fileProvider", "File", "{pki}/secrets.properties:word"), {}, "dave"),
    "directory-provider": (provided("file", "Directory", "{pki}:password"), {}, "dave"),
    "jaas-before-kcats-user": (SASL + plain("dave") + "sasl.username=alice\n", {}, "dave"),
    "dns-lookup": (SASL + plain("dave") + "client.dns.lookup=use_all_dns_ips\n", {}, "dave"),
    "urlencode": (
        kafka_oidc(
            "header.urlencode=true",
            f"client.credentials.client.id={TokenEndpoint.ODD_CLIENT}",
            f"client.credentials.client.secret={TokenEndpoint.ODD_SECRET}",
        ),
        {},
        "odd",
    ),
    "client-assertion": (kafka_oidc(f"assertion.file={ERIN}"), {}, "erin"),
    "jwt-bearer": (
        kafka_oidc(f"assertion.file={ERIN}", f"jwt.retriever.class={S}.oauthbearer.JwtBearerJwtRetriever"),
        {},
        "erin",
    ),
    "strimzi-token-file": (strimzi(f'oauth.access.token.location="{ERIN}"'), {}, "erin"),
    "strimzi-refresh-token": (strimzi(f'oauth.refresh.token.location="{ERIN}" {PASSWORD_GRANT}'), {}, "erin"),
    "strimzi-password": (strimzi(PASSWORD_GRANT), {}, "dave"),
    "strimzi-assertion": (strimzi(f'oauth.client.assertion.location="{ERIN}"'), {}, "erin"),
    "strimzi-environment": (strimzi(PASSWORD_GRANT), {"OAUTH_PASSWORD_GRANT_USERNAME": "erin"}, "erin"),
}


@pytest.mark.parametrize("case", PRINCIPAL_FILES)
def test_kafkas_own_tool_and_lagtop_log_in_as_the_same_principal(site, lagtop, case):
    text, env, principal = PRINCIPAL_FILES[case]
    file = write(site, lagtop, text)
    arguments = ("--bootstrap-server", site.at["SASL"], "--command-config", str(file))
    command = site.cluster.java(CONSUMER_GROUPS_TOOL, *arguments, "--list", "--timeout", "60000")
    command[command.index("-cp") + 1] += f":{strimzi_jars()}/*"
    java = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
    assert java.stdout.split() == [f"of-{principal}"], java.stderr

    found = lagtop.snapshot(site.at["SASL"], "-F", file, env=env)
    assert [group["name"] for group in found["clusters"][0]["groups"]] == [f"of-{principal}"]


def test_a_bootstrap_alias_is_resolved_for_kerberos_or_the_setting_is_named(site, lagtop, librdkafka):
    text = JAVA_FILES["kerberos"][1] + "client.dns.lookup=resolve_canonical_bootstrap_servers_only\n"
    arguments = (f"127.0.0.1:{site.ports['KERBEROS']}", "-F", write(site, lagtop, text))
    env = {**site.env, "KRB5CCNAME": str(lagtop.home / "tickets")}
    if librdkafka < (2, 2):
        done = lagtop.run("snapshot", "-b", *arguments, env=env, expect=None)
        assert done.returncode and "client.dns.lookup: librdkafka" in done.stderr
    else:
        assert find_group(lagtop.snapshot(*arguments, env=env), "billing")["lag"] == 42


def test_a_kcat_file_and_single_properties_work(site, lagtop):
    text = SSL + "ssl.ca.location={pki}/root.crt\nssl.certificate.location={pki}/alice.chain\n"
    key = f"ssl.key.location={site.pki / 'alice.key'}"
    assert find_group(snapshot(site, lagtop, "MUTUAL", text, "-X", key), "billing")["lag"] == 42


def test_kerberos_uses_the_ticket_that_the_user_has(site, lagtop):
    env = {**site.env, "KRB5CCNAME": str(lagtop.home / "tickets")}
    said = lagtop.run(
        "doctor", "-b", site.at["KERBEROS"], "-F", write(site, lagtop, OPEN), env=env, expect=1
    ).stdout
    assert re.search("FAIL  login .*Kerberos.*klist", said)
    subprocess.run(
        ["kinit", "-kt", site.pki / "alice.keytab", "alice"], env=lagtop.environment(env), check=True
    )
    assert find_group(snapshot(site, lagtop, "KERBEROS", OPEN), "billing")["lag"] == 42


@pytest.mark.librdkafka(below="2.6.1")
def test_an_old_librdkafka_logs_in_to_kafka_3_with_scram(lagtop):
    module = f"{S}.scram.ScramLoginModule required;"
    settings = {
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config": module,
    }
    with Cluster(version="3.9.2", settings=settings, secure="SASL_PLAINTEXT") as cluster:
        stage = Stage(cluster.bootstrap)
        add_scram_user(stage)
        fill(stage)
        (lagtop.home / "scram.properties").write_text(OPEN + scram(512))
        assert (
            lagtop.group(f"127.0.0.1:{cluster.secure_port}", "billing", "-F", "scram.properties")["lag"] == 42
        )


def test_a_token_command_logs_in(site, lagtop):
    found = snapshot(site, lagtop, "SASL", TRUST, "--token-command", f"cat {site.pki / 'token'}")
    assert find_group(found, "billing")["lag"] == 42


def test_tokens_are_renewed_while_the_dashboard_is_paused(site, lagtop, monkeypatch):
    monkeypatch.setattr(site.endpoint, "life_s", 6)
    site.stage.commit("vault", {"orders": {0: 50}})
    screen = lagtop.terminal(
        "-b", site.at["SASL"], "-F", write(site, lagtop, SASL + oidc()), "--group", "vault", columns=120
    )
    screen.wait_for("vault")
    screen.press("Space")
    granted = len(site.endpoint.forms)
    wait_for(lambda: len(site.endpoint.forms) >= granted + 3, "three more tokens")
    site.stage.commit("vault", {"orders": {0: 13}})
    screen.press("Space")
    screen.wait_for(re.compile(r"vault +37 "))


def test_a_password_is_asked_for_and_not_shown(site, lagtop):
    file = write(site, lagtop, SASL + "sasl.mechanism=PLAIN\nsasl.username=alice\n")
    screen = lagtop.terminal("snapshot", "-b", site.at["SASL"], "-F", file, "--timeout", "60s", columns=120)
    screen.wait_for("Password for alice")
    screen.type(SECRET + "\r")
    screen.wait_for("billing")
    assert screen.wait_exit() == 0 and SECRET.encode() not in screen.output


def test_a_tunnel_works_with_the_certificate_checked_against_the_advertised_name(site, lagtop):
    file = write(site, lagtop, SSL + TRUST)
    with Tunnel(site.ports["NAMED"]) as tunnel:
        found = lagtop.snapshot(
            tunnel.address, "-F", file, "--map-address", f"kafka-1.test:9093={tunnel.address}"
        )
        assert find_group(found, "billing")["lag"] == 42
        wrong = lagtop.run(
            "doctor",
            "-b",
            tunnel.address,
            "-F",
            file,
            "--map-address",
            f"kafka-2.test:9093={tunnel.address}",
            expect=1,
        )
        assert "certificate for another name (kafka-1.test)" in wrong.stdout


def test_an_unreachable_advertised_address_is_named_with_its_cure(site, lagtop):
    far = f"127.0.0.1:{site.dead_port}"
    cure = f"`ssh -N -L 20001:{far} JUMP_HOST` and add --map-address '{far}=localhost:20001'"
    assert re.search(
        f"advertised address {far} is unreachable.*{re.escape(cure)}",
        failures(doctor(site, lagtop, "FAR", "")),
    )
    assert cure in lagtop.run("snapshot", "-b", site.at["FAR"], "--timeout", "5s", expect=1).stderr
    assert "All checks passed" in doctor(
        site, lagtop, "FAR", "", "--map-address", f"{far}={site.at['FAR']}", expect=0
    )


MISTAKES = {
    "wrong-password": (
        "SASL",
        SASL + plain(password="not-the-password"),
        "login",
        "refused the login.*sasl.password",
    ),
    "wrong-scram-password": (
        "SASL",
        SASL + scram(512, "not-it"),
        "login",
        "refused the login.*sasl.password",
    ),
    "plaintext-to-tls": ("TLS", "", "tls", "expects TLS.*security.protocol=SSL"),
    "tls-to-plaintext": ("PLAIN", SSL + TRUST, "tls", "plaintext port.*security.protocol=PLAINTEXT"),
    "unknown-ca": (
        "TLS",
        SSL + store("truststore", "stranger.crt", "PEM"),
        "tls",
        "unknown CA.*CN=root.*ssl.truststore.location",
    ),
    "no-trust-store": ("TLS", SSL, "tls", "unknown CA.*ssl.truststore.location"),
    "wrong-name": ("NAMED", SSL + TRUST, "tls", r"another name \(kafka-1.test\)"),
    "wrong-name-under-an-intermediate": (
        "NAMED",
        SSL + store("truststore", "middle.crt", "PEM"),
        "tls",
        "another name",
    ),
    "no-client-certificate": ("MUTUAL", SSL + TRUST, "tls", "client certificate.*ssl.keystore.location"),
    "foreign-client-certificate": (
        "MUTUAL",
        SSL + TRUST + "ssl.key.location={pki}/mallory.key\nssl.certificate.location={pki}/mallory.crt\n",
        "tls",
        "client certificate that it trusts",
    ),
    "no-sasl": ("SASL", SSL + TRUST, "login", "needs a SASL login.*security.protocol=SASL_SSL"),
    "no-sasl-without-tls": ("OPEN", "", "login", "needs a SASL login"),
    "needless-sasl": ("PLAIN", OPEN + plain(), "login", "accepts no SASL login"),
    "other-mechanism": ("OPEN", OPEN + scram(256), "login", "does not offer.*PLAIN.*sasl.mechanism"),
    "wrong-client-secret": ("SASL", SASL + oidc("not-the-secret"), "login", "HTTP 401, invalid_client"),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_doctor_and_snapshot_name_a_mistake_and_its_cure(site, lagtop, case):
    listener, text, step, words = MISTAKES[case]
    assert re.fullmatch(
        f"  FAIL  {step} +{site.at[listener]} .*{words}.*", failures(doctor(site, lagtop, listener, text))
    )
    done = lagtop.run(
        "snapshot", "-b", site.at[listener], "-F", write(site, lagtop, text), "--timeout", "3s", expect=1
    )
    assert re.search(words, done.stderr) and "not-the-" not in done.stdout + done.stderr


def test_a_token_for_another_audience_is_named(site, lagtop):
    command = f"echo {site.endpoint.token(audience='elsewhere')}"
    assert "token's audience" in failures(doctor(site, lagtop, "SASL", TRUST, "--token-command", command))


def test_the_dashboard_gives_the_diagnosis_and_records_no_secret(site, lagtop):
    file = write(site, lagtop, SASL + plain(password="not-the-password"))
    screen = lagtop.terminal("-b", site.at["SASL"], "-F", file, "--record", "night.jsonl", columns=160)
    screen.wait_for("refused the login")
    screen.press("q")
    assert screen.wait_exit() == 0
    assert b"not-the-password" not in screen.output + (lagtop.home / "night.jsonl").read_bytes()


def test_describe_alone_gives_lag_time_lag_and_a_verdict(site, lagtop):
    group = find_group(snapshot(site, lagtop, "SASL", SASL + plain(), "--watch", "70s"), "billing")
    assert (group["lag"], group["lag_seconds_kind"], group["status"]) == (42, "measured", "STALLED")
    assert group["lag_seconds"] >= 600
    checklist = doctor(site, lagtop, "SASL", SASL + plain(), expect=0)
    assert "note  hindsight  no Read on __consumer_offsets" in checklist and "note  peek" in checklist


def test_one_denied_group_costs_one_row(site, lagtop):
    found = snapshot(site, lagtop, "SASL", SASL + plain("bob"))
    assert find_group(found, "billing")["lag"] == 42
    denied = find_group(found, "vault")
    assert (denied["status"], denied["lag"]) == ("UNKNOWN", None) and "denied" in denied["why"].lower()
    assert re.fullmatch(
        r"  FAIL  groups +no Describe on vault: .*--exclude-groups",
        failures(doctor(site, lagtop, "SASL", SASL + plain("bob"))),
    )
    doctor(site, lagtop, "SASL", SASL + plain("bob"), "--exclude-groups", "vault", expect=0)


def test_a_topic_that_the_broker_hides_is_named_and_leaves_the_lag_incomplete(site, lagtop):
    assert "no Describe on refunds, read by billing" in failures(
        doctor(site, lagtop, "SASL", SASL + plain("carol"))
    )
    group = find_group(snapshot(site, lagtop, "SASL", SASL + plain("carol")), "billing")
    assert (group["lag"], group["lag_complete"]) == (42, False)


def test_a_user_without_any_acl_is_told_so_and_not_that_the_cluster_is_empty(site, lagtop):
    found = failures(doctor(site, lagtop, "SASL", SASL + plain("nobody")))
    assert "lacks Describe on groups" in found and "lacks Describe on topics" in found
    done = lagtop.run(
        "snapshot",
        "-b",
        site.at["SASL"],
        "-F",
        write(site, lagtop, SASL + plain("nobody")),
        "--timeout",
        "60s",
    )
    assert re.search("ACL|Describe", done.stdout + done.stderr)

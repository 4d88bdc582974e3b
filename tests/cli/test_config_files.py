"""Where the config file is found, what it does to a command, and key stores that cannot be opened."""

import re
from pathlib import Path

import pytest

from harness.logins import closed_port
from harness.pki import KEY_PASSWORD, PASSWORD, Pki

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "configuration.md"


def groups(lagtop, *args, env=None):
    return {g["name"] for c in lagtop.json("demo", *args, env=env)["clusters"] for g in c["groups"]}


def test_the_flag_outranks_the_variable_which_outranks_the_usual_places(lagtop):
    usual, xdg, named, flag = sorted(groups(lagtop))[:4]
    lagtop.write_config(f"group = {usual}")
    for file, name in (("lagtop/config.ini", xdg), ("named.ini", named), ("flag.ini", flag)):
        (lagtop.home / file).parent.mkdir(exist_ok=True)
        (lagtop.home / file).write_text(f"group = {name}\r\n", encoding="utf-16")
    env = {"XDG_CONFIG_HOME": str(lagtop.home), "LAGTOP_CONFIG": "named.ini"}
    assert groups(lagtop) == {usual}
    assert groups(lagtop, env={**env, "LAGTOP_CONFIG": None}) == {xdg}
    assert groups(lagtop, env=env) == {named}
    assert groups(lagtop, "--config", "flag.ini", env=env) == {flag}


def test_an_unknown_property_names_its_file_and_line(lagtop):
    path = lagtop.write_config("[cluster a]\nbootstrap-server = no..host\nsecurity.protocl = SSL\n")
    message = f"{path}:3: unknown property 'security.protocl'; did you mean 'security.protocol'?"
    assert message in lagtop.run("doctor", expect=2).stderr


@pytest.mark.parametrize("flag", ["--config", "-F"])
def test_a_file_past_the_limit_or_of_another_kind_is_refused(lagtop, flag):
    (lagtop.home / "binary").write_bytes(b"\xfe\xed\xfe\xed\0\0\0\2")
    for path, message in (("/dev/zero", "limit of 1 MB"), ("binary", "not a text file"), (".", "directory")):
        assert message in lagtop.run("doctor", flag, path, expect=2).stderr


def test_the_manuals_example_is_valid(lagtop):
    lagtop.write_config(re.findall(r"```ini\n(.*?)```", MANUAL.read_text(), re.DOTALL)[0])
    assert groups(lagtop)


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    pki = Pki(tmp_path_factory.mktemp("pki"))
    pki.issue("alice")
    pki.jks("alice"), pki.pem("alice", encrypted=True), pki.pkcs12("alice", legacy=True)
    (pki / "cut.jks").write_bytes((pki / "alice.jks").read_bytes()[:300])
    (pki / "cut.crt").write_text((pki / "root.crt").read_text()[:300])
    return pki


def doctor(lagtop, pki, lines, expect):
    """Stores are named relative to the properties file, which is not in the working directory."""
    file = pki / "client.properties"
    file.write_text("security.protocol=SSL\n" + "".join(f"ssl.{line}\n" for line in lines.split()))
    with closed_port() as port:
        return lagtop.run("doctor", "-b", f"127.0.0.1:{port}", "-F", file, expect=expect)


@pytest.mark.parametrize(
    "lines",
    [
        f"keystore.location=alice.jks keystore.password={PASSWORD} key.password={KEY_PASSWORD}",
        f"keystore.location=alice.p12 keystore.password={PASSWORD}  truststore.location=alice.jks",
        f"keystore.location=alice.old.p12 keystore.password={PASSWORD} keystore.type=JKS",
        f"keystore.location=alice.locked.pem key.password={KEY_PASSWORD}",
        "key.location=alice.key certificate.location=alice.chain ca.location=root.crt",
    ],
)
def test_a_store_is_told_by_its_content(lagtop, pki, lines):
    assert "client certificate CN=alice, valid for" in doctor(lagtop, pki, lines, expect=1).stdout


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            "truststore.location=none.jks",
            "client.properties:2: ssl.truststore.location: cannot read none.jks",
        ),
        (
            "truststore.location=alice.jks truststore.password=hunter2",
            "alice.jks: the password is wrong: check ssl.truststore.password",
        ),
        (
            "keystore.location=alice.p12 keystore.password=hunter2",
            "alice.p12: the password is wrong: check ssl.keystore.password",
        ),
        ("keystore.location=alice.p12", "it needs a password: set ssl.keystore.password"),
        (f"keystore.location=alice.jks keystore.password={PASSWORD}", "check ssl.key.password"),
        ("keystore.location=alice.locked.pem key.password=hunter2", "check ssl.key.password"),
        (
            "key.location=alice.key certificate.location=root.crt",
            "no certificate belongs to this private key",
        ),
        ("certificate.location=alice.crt", "set ssl.key.location"),
        ("truststore.location=alice.key", "holds no certificate"),
        ("truststore.location=alice.ext", "not PEM, PKCS12 or JKS"),
        ("truststore.location=cut.jks", "cut short"),
        ("truststore.location=cut.crt", "cut short"),
    ],
)
def test_a_store_that_cannot_be_opened_is_named(lagtop, pki, lines, message):
    complaint = doctor(lagtop, pki, lines, expect=2).stderr
    assert message in complaint and "hunter2" not in complaint and PASSWORD not in complaint

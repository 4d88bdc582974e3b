"""What lagtop presents at a login, as seen by a server that takes note of it and refuses."""

import base64
import json
import os
import time
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore.auth import SigV4Auth, SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness import wait_for
from harness.logins import Aws, Doorman, TokenEndpoint, base64url, claims_of
from harness.pki import Pki
from harness.serving import self_signed

OPEN = ("-X", "security.protocol=SASL_PLAINTEXT")
PLAIN = (*OPEN, "-X", "sasl.mechanism=PLAIN", "-X", "sasl.username=alice")
MSK = (*OPEN, "-X", "sasl.mechanism=AWS_MSK_IAM", "--aws-region", "eu-west-1")
KEYS = Credentials("AKIDEXAMPLE", "wJalr/K7MDENG+bPxRfiCYEXAMPLEKEY", "session/token+with=marks")
PROFILE = f"""aws_access_key_id={KEYS.access_key}
aws_secret_access_key={KEYS.secret_key}
aws_session_token={KEYS.token}"""


@pytest.fixture
def door():
    with Doorman() as server:
        yield server


@pytest.fixture(autouse=True)
def aws(lagtop):
    """Stands in for the AWS CLI, which would go to the network. Call it with the script to run."""
    path = lagtop.home / "bin" / "aws"
    path.parent.mkdir()
    lagtop.env["PATH"] = f"{path.parent}:{os.environ['PATH']}"

    def write(script):
        path.write_text(f'#!/bin/sh\necho "$@" >> ~/aws-calls\n{script}\n')
        path.chmod(0o755)

    write("echo Unable to locate credentials >&2; exit 253")
    return write


@pytest.fixture(autouse=True)
def cloud(lagtop):
    """No lookup of credentials may leave this machine."""
    with Aws() as server:
        lagtop.env |= {
            "AWS_ENDPOINT_URL_STS": server.url,
            "AWS_CONTAINER_SERVICE_ENDPOINT": server.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield server


def doctor(lagtop, door, *args, env=None):
    return lagtop.run("doctor", "-b", door.address, "--timeout", "30s", *args, env=env, expect=1).stdout


def exported(expiry):
    fields = {"AccessKeyId": KEYS.access_key, "SecretAccessKey": KEYS.secret_key, "SessionToken": KEYS.token}
    return json.dumps({**fields, "Expiration": expiry})


def assert_signed_as_botocore_signs(token, keys):
    assert "=" not in token
    url = urlsplit(base64.urlsafe_b64decode(token + "==").decode())
    ours = dict(parse_qsl(url.query))
    assert ours.pop("User-Agent").startswith("lagtop/") and url.netloc == "kafka.eu-west-1.amazonaws.com"
    signed_at = datetime.strptime(ours["X-Amz-Date"], "%Y%m%dT%H%M%S%z")
    assert abs(signed_at.timestamp() - time.time()) < 120

    class AtThatTime(SigV4QueryAuth):
        def _modify_request_before_signing(self, request):
            request.context["timestamp"] = ours["X-Amz-Date"]
            super()._modify_request_before_signing(request)

    request = AWSRequest("GET", f"https://{url.netloc}/", params={"Action": "kafka-cluster:Connect"})
    AtThatTime(keys, "kafka-cluster", "eu-west-1", expires=900).add_auth(request)
    assert ours == dict(parse_qsl(urlsplit(request.url).query))


@pytest.mark.parametrize("session", [KEYS.token, None])
def test_msk_signs_with_the_environments_keys(lagtop, door, session):
    env = {
        "AWS_ACCESS_KEY_ID": KEYS.access_key,
        "AWS_SECRET_ACCESS_KEY": KEYS.secret_key,
        "AWS_SESSION_TOKEN": session,
    }
    assert "kafka-cluster:Connect" in doctor(lagtop, door, *MSK, env=env)
    assert_signed_as_botocore_signs(door.bearer(), Credentials(KEYS.access_key, KEYS.secret_key, session))


def test_msk_prefers_a_profile_that_was_asked_for(lagtop, door):
    (lagtop.home / ".aws").mkdir()
    (lagtop.home / ".aws" / "credentials").write_text(f"[default]\naws_access_key_id=x\n[ops]\n{PROFILE}")
    doctor(
        lagtop,
        door,
        *MSK,
        "--aws-profile",
        "ops",
        env={"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"},
    )
    assert_signed_as_botocore_signs(door.bearer(), KEYS)


@pytest.mark.parametrize(
    ("option", "call"),
    [
        ("awsProfileName=sso", "configure export-credentials --format process --profile sso"),
        ("awsProfileName=sso awsRoleArn=r", "configure export-credentials --format process --profile sso"),
        (
            'awsRoleArn="arn:aws:iam::1:role/r" awsRoleSessionName=s awsRoleExternalId=x '
            "awsStsRegion=us-west-2",
            "sts assume-role --role-arn arn:aws:iam::1:role/r --role-session-name s --external-id x "
            "--region us-west-2 ",
        ),
    ],
)
def test_msk_leaves_other_credentials_to_the_cli(lagtop, door, aws, option, call):
    aws(f"echo '{exported('2999-01-01T00:00:00Z')}'")
    doctor(lagtop, door, *MSK, "-X", f"sasl.jaas.config=IAMLoginModule required {option};")
    assert_signed_as_botocore_signs(door.bearer(), KEYS)
    assert (lagtop.home / "aws-calls").read_text().startswith(call)


WEB_IDENTITY = {"AWS_ROLE_ARN": "arn:aws:iam::1:role/pod", "AWS_WEB_IDENTITY_TOKEN_FILE": "token"}
ECS = {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN": Aws.TOKEN}
POD_IDENTITY = {
    "AWS_CONTAINER_CREDENTIALS_FULL_URI": "http://127.0.0.1:{port}/container",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "token",
}


def doctor_in_a_pod(lagtop, door, cloud, env, options=""):
    (lagtop.home / "token").write_text(Aws.TOKEN + "\n")
    env = {name: value.format(port=cloud.port) for name, value in env.items()}
    said = doctor(lagtop, door, *MSK, "-X", f"sasl.jaas.config=IAMLoginModule required {options};", env=env)
    assert not (lagtop.home / "aws-calls").exists()
    return said


@pytest.mark.parametrize(
    ("env", "who"),
    [(WEB_IDENTITY, "pod"), (ECS, "container"), (POD_IDENTITY, "container"), (ECS | WEB_IDENTITY, "pod")],
)
def test_msk_has_a_pods_role_without_the_cli(lagtop, door, cloud, env, who):
    doctor_in_a_pod(lagtop, door, cloud, env)
    assert_signed_as_botocore_signs(door.bearer(), Credentials(*Aws.keys(who)))


@pytest.mark.parametrize(
    ("options", "signer"),
    [
        ("", "pod"),
        (
            'awsRoleAccessKeyId="{}" awsRoleSecretAccessKey="{}" awsRoleSessionToken="{}"'.format(
                *Aws.keys("own")
            ),
            "own",
        ),
    ],
)
def test_msk_assumes_a_role_with_all_its_options(lagtop, door, cloud, options, signer):
    role = 'awsRoleArn="arn:aws:iam::2:role/reader" awsRoleExternalId="a b&c" awsStsRegion=us-west-2'
    doctor_in_a_pod(lagtop, door, cloud, WEB_IDENTITY, f"{role} {options}")
    assert_signed_as_botocore_signs(door.bearer(), Credentials(*Aws.keys("reader")))

    form, headers, body = cloud.requests[-1]
    assert (form["Action"], form["ExternalId"]) == ("AssumeRole", "a b&c")
    assert form["RoleSessionName"] == "aws-msk-iam-auth"
    assert headers["X-Amz-Security-Token"] == Aws.keys(signer)[2]
    names = headers["Authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    signed = {name: value for name, value in headers.items() if name.lower() in names}
    request = AWSRequest("POST", cloud.url + "/", signed, body)
    request.context["timestamp"] = headers["X-Amz-Date"]
    auth = SigV4Auth(Credentials(*Aws.keys(signer)), "sts", "us-west-2")
    expected = auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    assert headers["Authorization"].endswith(f"Signature={expected}")


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (
            ECS | WEB_IDENTITY | {"AWS_ROLE_ARN": "role/denied"},
            "role/denied: STS answers HTTP 403, AccessDenied",
        ),
        (
            WEB_IDENTITY | {"AWS_WEB_IDENTITY_TOKEN_FILE": "gone"},
            "AWS_WEB_IDENTITY_TOKEN_FILE: cannot read gone",
        ),
        (ECS | {"AWS_CONTAINER_AUTHORIZATION_TOKEN": "old"}, "RELATIVE_URI: it answers HTTP 401"),
        (ECS | {"AWS_CONTAINER_AUTHORIZATION_TOKEN": "a\r\nb: c"}, "must be one line"),
        (POD_IDENTITY | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "ftp://127.0.0.1:{port}/"}, "must be https"),
    ],
)
def test_a_role_that_fails_is_named_and_no_other_is_tried(lagtop, door, cloud, env, message):
    said = doctor_in_a_pod(lagtop, door, cloud, env)
    assert message in said and Aws.TOKEN not in said and not door.logins


def test_msk_signs_again_before_short_lived_credentials_expire(lagtop, door, aws):
    aws(f"cat <<END\n{exported('$(date -u -d 3sec +%FT%T.000+00:00)')}\nEND")
    lagtop.terminal("-b", door.address, *MSK)
    wait_for(lambda: len({door.bearer(i) for i in range(len(door.logins))}) >= 2, "a second token")


def test_missing_or_expired_aws_credentials_are_named(lagtop, door, aws):
    assert "no AWS credentials" in (said := doctor(lagtop, door, *MSK)) and "Unable to locate" in said
    ago = datetime.now(timezone(timedelta(hours=5))) - timedelta(hours=1)
    aws(f"echo '{exported(ago.isoformat())}'")
    assert "credentials have expired" in doctor(lagtop, door, *MSK)


@pytest.mark.parametrize(
    "command", ["echo opaque.token", """echo '{"access_token": "opaque.token", "expires_in": "60"}'"""]
)
def test_a_token_command_prints_a_token_or_json(lagtop, door, command):
    doctor(
        lagtop,
        door,
        *OPEN,
        "--token-command",
        command,
        "-X",
        "sasl.oauthbearer.extensions=logicalCluster=lkc-1",
    )
    assert door.logins[0] == b"n,,\x01auth=Bearer opaque.token\x01logicalCluster=lkc-1\x01\x01"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo log in first >&2; exit 4", "--token-command: it exited with 4: log in first"),
        ("echo Token: hunter2", "expected a token alone"),
        (f"echo h.{base64url(json.dumps({'exp': 1000}).encode())}.s", "the token expired"),
        ("yes hunter2", "more than 1 MB"),
    ],
)
def test_a_failing_token_command_is_named(lagtop, door, command, message):
    said = doctor(lagtop, door, *OPEN, "--token-command", command)
    assert message in said and "hunter2" not in said


def test_a_token_command_that_hangs_is_named_within_the_timeout(lagtop, door):
    assert "--token-command" in doctor(lagtop, door, *OPEN, "--token-command", "sleep 600", "--timeout", "1s")


def test_librdkafkas_oidc_properties_work_with_any_build_of_it(lagtop, door):
    with TokenEndpoint(lagtop.home) as endpoint:
        given = {
            "method": "oidc",
            "token.endpoint.url": endpoint.url,
            "scope": "read write",
            "client.id": endpoint.CLIENT,
            "client.secret": "${env:SECRET}",
        }
        flags = [f"-Xsasl.oauthbearer.{key}={value}" for key, value in given.items()]
        doctor(lagtop, door, *OPEN, "-Xsasl.mechanism=OAUTHBEARER", *flags, env={"SECRET": endpoint.SECRET})
    assert endpoint.forms == [{"grant_type": "client_credentials", "scope": "read write"}]
    assert door.bearer().count(".") == 2


def test_a_token_endpoints_ca_is_found_beside_the_file_or_in_ssl_cert_file(lagtop, door, tmp_path):
    cert, key = self_signed(tmp_path)
    both, file = tmp_path / "both.pem", tmp_path / "client.properties"
    both.write_text(cert.read_text() + key.read_text())
    with TokenEndpoint(lagtop.home, both) as endpoint:

        def is_granted(line="", env=None):
            endpoint.forms.clear()
            file.write_text(
                f"sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url={endpoint.url}\n{line}\n"
                f"sasl.jaas.config=M required clientId={endpoint.CLIENT} clientSecret={endpoint.SECRET};"
            )
            doctor(lagtop, door, *OPEN, "-F", file, env=env)
            return bool(endpoint.forms)

        assert not is_granted()
        assert is_granted(env={"SSL_CERT_FILE": str(cert)})
        assert is_granted(f"https.ca.location={cert.name}")


def test_a_token_endpoint_gets_the_client_certificate_of_the_jaas_entry(lagtop, door, tmp_path):
    pki = Pki(tmp_path)
    pki.issue("endpoint", "subjectAltName=IP:127.0.0.1")
    pki.issue("alice")
    with TokenEndpoint(lagtop.home, pki.pem("endpoint"), client_ca=pki / "root.crt") as endpoint:
        login = f"clientId={endpoint.CLIENT} clientSecret={endpoint.SECRET}"
        login += f' ssl.truststore.location="{pki / "root.crt"}"'
        flags = (
            *OPEN,
            "-Xsasl.mechanism=OAUTHBEARER",
            f"-Xsasl.oauthbearer.token.endpoint.url={endpoint.url}",
        )
        doctor(lagtop, door, *flags, f"-Xsasl.jaas.config=M required {login};")
        assert not door.logins
        login += f' ssl.keystore.location="{pki.pem("alice")}"'
        doctor(lagtop, door, *flags, f"-Xsasl.jaas.config=M required {login};")
    assert claims_of(door.bearer())["sub"] == "alice"


def test_an_unsecured_token_has_every_claim_and_extension(lagtop, door):
    options = (
        'unsecuredLoginStringClaim_sub="a b" unsecuredLoginNumberClaim_n=1.5 '
        'unsecuredLoginListClaim_scope="|x|y" '
        "unsecuredLoginLifetimeSeconds=90 unsecuredLoginExtension_trace=7"
    )
    doctor(lagtop, door, *OPEN, "-Xsasl.mechanism=OAUTHBEARER", f"-Xsasl.jaas.config=M required {options};")
    claims = claims_of(door.bearer())
    assert claims.pop("exp") - claims.pop("iat") == 90
    assert claims == {"sub": "a b", "n": 1.5, "scope": ["x", "y"]} and b"\x01trace=7\x01" in door.logins[0]


def test_a_missing_password_is_asked_for_without_echo(lagtop, door):
    screen = lagtop.terminal("doctor", "-b", door.address, *PLAIN, "--timeout", "30s")
    screen.wait_for(f"Password for alice on {door.address}:")
    screen.type("hunter2 ;#\r")
    assert screen.wait_exit() == 1 and screen.is_restored() and b"hunter2" not in screen.output
    assert door.logins[0] == b"\0alice\0hunter2 ;#"


def test_ctrl_c_at_the_prompt_leaves_the_terminal_as_it_was(lagtop, door):
    screen = lagtop.terminal(
        "doctor", "-b", door.address, *PLAIN, "-X", "sasl.password=old", "--ask-password"
    )
    screen.wait_for("Password for alice")
    screen.press("h", "C-c")
    assert screen.wait_exit() == 2 and screen.is_restored() and not door.logins

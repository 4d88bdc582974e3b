"""The servers that logins lean on, all on loopback: an OIDC endpoint, AWS's, a KDC and a tunnel."""

import base64
import contextlib
import fcntl
import json
import os
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

from .kafka import CACHE, DEPENDENCY, POM, free_port, is_listening
from .waiting import wait_for
from .wire import array, blob, text


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def claims_of(token: str) -> dict[str, Any]:
    claims: dict[str, Any] = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    return claims


def strimzi_jars() -> Path:
    """The folder of Strimzi's OAuth client, fetched on first use."""
    home = CACHE / "strimzi"
    home.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "kafka" / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "done").exists():
            client = DEPENDENCY.format("io.strimzi", "kafka-oauth-client", "0.17.1")
            (home / "pom.xml").write_text(POM.format(client))
            subprocess.run(["mvn", "-q", "-B", "dependency:copy-dependencies"], cwd=home, check=True)
            (home / "done").touch()
    return home / "target" / "dependency"


class Server(socketserver.ThreadingTCPServer):
    """Serves in the background while it is entered."""

    daemon_threads, allow_reuse_address, block_on_close = True, True, False

    def __init__(self, handler: type[socketserver.BaseRequestHandler]) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        super().__init__(("127.0.0.1", self.port), handler)

    def __enter__(self) -> Any:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """Clients here hang up whenever they like."""


class TokenEndpoint(Server):
    """Grants signed JWTs. `forms` has each request that it granted.

    CLIENT gets one for "alice", and ODD_CLIENT, which must encode its login, one for "odd". A password
    grant is for its user. A refresh token or an assertion is a JWT, and the grant is for its subject."""

    CLIENT, SECRET = "lagtop-client", "oidc-secret-3"
    ODD_CLIENT, ODD_SECRET = "odd:client", "a:x+y%z-secret"
    PASSWORD = "grant & password"

    def __init__(self, folder: Path, certificate: Path | None = None, client_ca: Path | None = None) -> None:
        super().__init__(TokenHandler)
        self.url = f"http{'s' if certificate else ''}://{self.address}/token"
        self.life_s = 3600
        self.forms: list[dict[str, str]] = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            if client_ca:
                context.load_verify_locations(client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self._key, self.jwks = folder / "jwt.key", folder / "jwks.json"
        self._openssl("genrsa", "-out", self._key, "2048")
        modulus = self._openssl("rsa", "-in", self._key, "-noout", "-modulus").decode().split("=")[1]
        key = {"kty": "RSA", "kid": "1", "alg": "RS256", "e": "AQAB", "n": base64url(bytes.fromhex(modulus))}
        self.jwks.write_text(json.dumps({"keys": [key]}))

    @staticmethod
    def _openssl(*args: str | Path, input: bytes = b"") -> bytes:
        return subprocess.run(["openssl", *args], input=input, capture_output=True, check=True).stdout

    def token(self, audience: str = "kafka", subject: str = "alice") -> str:
        now = int(time.time())
        claims = {"sub": subject, "aud": audience, "scope": "read", "iat": now, "exp": now + self.life_s}
        signed = ".".join(
            base64url(json.dumps(part).encode()) for part in ({"alg": "RS256", "kid": "1"}, claims)
        )
        signature = self._openssl("dgst", "-sha256", "-sign", self._key, input=signed.encode())
        return f"{signed}.{base64url(signature)}"


class QuietHandler(BaseHTTPRequestHandler):
    def body(self) -> str:
        return self.rfile.read(int(self.headers["Content-Length"])).decode()

    def reply(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


class TokenHandler(QuietHandler):
    server: TokenEndpoint

    def subject(self, form: dict[str, str]) -> str | None:
        for field in ("refresh_token", "assertion", "client_assertion"):
            if field in form:
                return str(claims_of(form[field])["sub"])
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        clients = {
            (self.server.CLIENT, self.server.SECRET): "alice",
            (self.server.ODD_CLIENT, self.server.ODD_SECRET): "odd",
        }
        name, _, secret = login.partition(":")
        client = clients.get((unquote_plus(name), unquote_plus(secret)))
        if client and form["grant_type"] == "password":
            return form["username"] if form["password"] == self.server.PASSWORD else None
        return client

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.body()))
        if subject := self.subject(form):
            self.server.forms.append(form)
            token = self.server.token(subject=subject)
            self.reply(200, json.dumps({"access_token": token, "expires_in": self.server.life_s}))
        else:
            self.reply(401, json.dumps({"error": "invalid_client"}))


class Aws(Server):
    """STS, and a container's agent at /container. Each key is named after whom it is for.

    `requests` has the form, the headers and the body of each request to STS."""

    TOKEN, EXPIRY = "pod-token", "2999-01-01T00:00:00Z"

    def __init__(self) -> None:
        super().__init__(AwsHandler)
        self.url = f"http://{self.address}"
        self.requests: list[tuple[dict[str, str], dict[str, str], str]] = []

    @staticmethod
    def keys(name: str) -> tuple[str, str, str]:
        return name, f"secret/of+{name}", f"session/of+{name}=="


class AwsHandler(QuietHandler):
    server: Aws

    def do_GET(self) -> None:
        fields = dict(zip(("AccessKeyId", "SecretAccessKey", "Token"), Aws.keys("container"), strict=True))
        allowed = self.path == "/container" and self.headers["Authorization"] == Aws.TOKEN
        self.reply(
            200 if allowed else 401, json.dumps({**fields, "Expiration": Aws.EXPIRY} if allowed else {})
        )

    def do_POST(self) -> None:
        body = self.body()
        form = dict(parse_qsl(body))
        self.server.requests.append((form, dict(self.headers), body))
        role = form["RoleArn"].split("/")[-1]
        if role == "denied" or form.get("WebIdentityToken", Aws.TOKEN) != Aws.TOKEN:
            error = f"<Code>AccessDenied</Code><Message>{body}</Message>"
            self.reply(403, f"<ErrorResponse><Error>{error}</Error></ErrorResponse>")
            return
        names = ("AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration")
        values = (*Aws.keys(role), Aws.EXPIRY)
        fields = "".join(f"<{name}>{value}</{name}>\n" for name, value in zip(names, values, strict=True))
        self.reply(200, f"<Response><Result><Credentials>{fields}</Credentials></Result></Response>")


class Doorman(Server):
    """Speaks Kafka only as far as the login, which it notes in `logins` and refuses."""

    def __init__(self) -> None:
        super().__init__(DoormanHandler)
        self.logins: list[bytes] = []

    def bearer(self, index: int = 0) -> str:
        return self.logins[index].decode().split("auth=Bearer ")[1].split("\x01")[0]


class DoormanHandler(socketserver.StreamRequestHandler):
    server: Doorman
    HANDSHAKE, VERSIONS, AUTHENTICATE, REFUSED = 17, 18, 36, 58

    def answer(self, key: int, body: bytes) -> bytes:
        if key == self.VERSIONS:
            known = [(3, 0, 4), (self.HANDSHAKE, 0, 1), (self.VERSIONS, 0, 3), (self.AUTHENTICATE, 0, 0)]
            entries = b"".join(struct.pack(">hhhb", *entry, 0) for entry in known)
            return struct.pack(">hb", 0, len(known) + 1) + entries + struct.pack(">ib", 0, 0)
        if key == self.HANDSHAKE:
            return struct.pack(">h", 0) + array([text("PLAIN"), text("OAUTHBEARER")])
        self.server.logins.append(body[4:])
        return struct.pack(">h", self.REFUSED) + text("Access denied") + blob(b"")

    def handle(self) -> None:
        while size := self.rfile.read(4):
            request = self.rfile.read(struct.unpack(">i", size)[0])
            key, _version, correlation, name_length = struct.unpack_from(">hhih", request)
            self.wfile.write(
                blob(struct.pack(">i", correlation) + self.answer(key, request[10 + name_length :]))
            )


class Tunnel(Server):
    """As `ssh -L`, to another port of this machine."""

    def __init__(self, target: int) -> None:
        super().__init__(TunnelHandler)
        self.target, self.connections = target, 0


class TunnelHandler(socketserver.BaseRequestHandler):
    server: Tunnel

    @staticmethod
    def copy(source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def handle(self) -> None:
        self.server.connections += 1
        with socket.create_connection(("127.0.0.1", self.server.target)) as far:
            threading.Thread(target=self.copy, args=(self.request, far), daemon=True).start()
            self.copy(far, self.request)


@contextlib.contextmanager
def closed_port() -> Iterator[int]:
    """A port that refuses connections, and that nobody else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", free_port()))
        yield holder.getsockname()[1]


REALM = "LAGTOP.TEST"
KRB5_CONF = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
kdc = 127.0.0.1:{port}
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
database_name = {folder}/principals
key_stash_file = {folder}/stash
}}
"""


@contextlib.contextmanager
def kerberos(folder: Path) -> Iterator[dict[str, str]]:
    """A realm with alice.keytab and kafka.keytab in `folder`. Gives the environment that leads to it."""
    port, conf = free_port(), folder / "krb5.conf"
    conf.write_text(KRB5_CONF.format(realm=REALM, port=port, folder=folder))
    env = {"KRB5_CONFIG": str(conf), "KRB5_KDC_PROFILE": str(conf), "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    commands = [["kdb5_util", "create", "-s", "-P", "master"]]
    for name in ("alice", "kafka/localhost"):
        commands.append(["kadmin.local", "addprinc", "-randkey", name])
        commands.append(["kadmin.local", "ktadd", "-k", f"{folder}/{name.split('/')[0]}.keytab", name])
    for command in commands:
        subprocess.run(command, env=env, capture_output=True, check=True)
    with subprocess.Popen(["krb5kdc", "-n"], env=env, stderr=subprocess.DEVNULL) as kdc:
        try:
            wait_for(lambda: is_listening(port), "the KDC")
            yield {"KRB5_CONFIG": str(conf)}
        finally:
            kdc.kill()

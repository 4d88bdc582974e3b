"""The servers that logins lean on, all on loopback: an OIDC endpoint, a Kerberos KDC and a tunnel."""

import base64
import contextlib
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
from urllib.parse import parse_qsl

from .kafka import free_port, is_listening
from .waiting import wait_for
from .wire import array, blob, text


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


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
    """Grants signed JWTs for "alice" to one client. `forms` has each request that it granted."""

    CLIENT, SECRET = "lagtop-client", "oidc-secret-3"

    def __init__(self, folder: Path, certificate: Path | None = None) -> None:
        super().__init__(TokenHandler)
        self.url = f"http{'s' if certificate else ''}://{self.address}/token"
        self.life_s = 3600
        self.forms: list[dict[str, str]] = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self._key, self.jwks = folder / "jwt.key", folder / "jwks.json"
        self._openssl("genrsa", "-out", self._key, "2048")
        modulus = self._openssl("rsa", "-in", self._key, "-noout", "-modulus").decode().split("=")[1]
        key = {"kty": "RSA", "kid": "1", "alg": "RS256", "e": "AQAB", "n": base64url(bytes.fromhex(modulus))}
        self.jwks.write_text(json.dumps({"keys": [key]}))

    @staticmethod
    def _openssl(*args: str | Path, input: bytes = b"") -> bytes:
        return subprocess.run(["openssl", *args], input=input, capture_output=True, check=True).stdout

    def token(self, audience: str = "kafka") -> str:
        now = int(time.time())
        claims = {"sub": "alice", "aud": audience, "scope": "read", "iat": now, "exp": now + self.life_s}
        signed = ".".join(
            base64url(json.dumps(part).encode()) for part in ({"alg": "RS256", "kid": "1"}, claims)
        )
        signature = self._openssl("dgst", "-sha256", "-sign", self._key, input=signed.encode())
        return f"{signed}.{base64url(signature)}"


class TokenHandler(BaseHTTPRequestHandler):
    server: TokenEndpoint

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        login = base64.b64encode(f"{self.server.CLIENT}:{self.server.SECRET}".encode()).decode()
        granted = (
            self.headers["Authorization"] == f"Basic {login}" and form["grant_type"] == "client_credentials"
        )
        if granted:
            self.server.forms.append(form)
        body = json.dumps({"access_token": self.server.token()} if granted else {"error": "invalid_client"})
        self.send_response(200 if granted else 401)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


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

"""`lagtop serve` in the background, and the servers on loopback that it notifies."""

import email
import email.policy
import http.client
import json
import re
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult, Envelope, LoginPassword

from .binary import Env, Json, Lagtop
from .kafka import free_port
from .waiting import PATIENCE_S, wait_for

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass
class Answer:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Json:
        document: Json = json.loads(self.body)
        return document


def fetch(
    port: int,
    path: str,
    method: str = "GET",
    headers: dict[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Answer:
    """A refused connection is an AssertionError, which `wait_for` takes as "not yet"."""
    connection = (
        http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE_S, context=tls)
        if tls
        else http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    )
    try:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    except ConnectionError as error:
        raise AssertionError(f"no answer on port {port}") from error
    finally:
        connection.close()


class Service:
    def __init__(
        self,
        lagtop: Lagtop,
        *args: object,
        env: Env | None = None,
        through: Sequence[str] = (),
        token: str = "",
    ) -> None:
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}  # sent with every `get`
        args += ("--token", token) if token else ()
        self.process = lagtop.start("serve", "--listen", "0", *args, env=env, through=through)
        self.port = int(self.await_log(r"serving on https?://127\.0\.0\.1:(\d+)")[1])

    def await_log(self, pattern: str) -> re.Match[str]:
        return wait_for(
            lambda: re.search(pattern, self.process.stderr), lambda: f"{pattern} in:\n{self.process.stderr}"
        )

    def await_ready(self) -> "Service":
        wait_for(lambda: self.get("/readyz").status == 200, "the service to be ready")
        return self

    def reload(self) -> None:
        self.process.process.send_signal(signal.SIGHUP)

    def get(self, path: str, **headers: str) -> Answer:
        given = {key.replace("_", "-"): value for key, value in headers.items()}
        return fetch(self.port, path, headers=self.headers | given)

    def metric(self, name: str, **labels: str) -> float | None:
        """The value of the first series that has these labels."""
        for line in self.get("/metrics").body.decode().split("\n"):
            sample = SAMPLE.fullmatch(line)
            if sample and sample[1] == name:
                found = {key: json.loads(f'"{value}"') for key, value in LABEL.findall(sample[2] or "")}
                if labels.items() <= found.items():
                    return float(sample[3])
        return None


def self_signed(folder: Path) -> tuple[Path, Path]:
    """A certificate for 127.0.0.1, and its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", str(cert)]
    subprocess.run([*command, "-keyout", str(key)], check=True, capture_output=True)
    return cert, key


class Webhook(ThreadingHTTPServer):
    """Keeps what is posted. With `refuse_first`, each body is answered with 503 the first time.

    Each answer has `reply` for its body, though its header may promise more bytes.
    """

    def __init__(
        self,
        refuse_first: bool = False,
        status: int = 200,
        tls: ssl.SSLContext | None = None,
        promised_bytes: int = 0,
        reply: str = "",
    ) -> None:
        self.status = status
        self.accepted: list[Json] = []
        self.refused: list[Json] = []
        self.headers: list[Message] = []
        self.times: list[float] = []
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = 503 if refuse_first and body not in hook.refused else hook.status
                hook.headers.append(self.headers)
                hook.times.append(time.monotonic())
                (hook.accepted if answer == 200 else hook.refused).append(body)
                self.send_response(answer)
                if promised_bytes:
                    self.send_header("Content-Length", str(promised_bytes))
                self.end_headers()
                self.wfile.write(reply.encode())

            def log_message(self, format: str, *args: Any) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/hooks/s3cret-path"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class MailServer:
    """With a certificate, it insists on STARTTLS and a login. With `refuse_first`, it greylists.

    `recipients` has its answer to those that it refuses. `envelopes` has whom each message went to."""

    USER, PASSWORD = "lagtop", "s3cret-password"

    def __init__(
        self,
        certificate: tuple[Path, Path] | None = None,
        refuse_first: bool = False,
        recipients: dict[str, str] | None = None,
    ) -> None:
        self.accepted: list[Message] = []
        self.envelopes: list[list[str]] = []
        self._recipients = recipients or {}
        self.refused: list[object] = []
        self._refuse_first = refuse_first
        port = free_port()
        self.flags = ["--smtp-url", f"smtp://127.0.0.1:{port}", "--email-from", "lagtop@example.com"]
        self.flags += ["--email-to", "oncall@example.com"]
        secure: dict[str, Any] = {}
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            secure = {"tls_context": tls, "require_starttls": True, "auth_required": True}
            self.flags += ["--smtp-user", self.USER, "--smtp-password", self.PASSWORD]
            self.flags += ["--notify-ca", str(certificate[0])]
        self._controller = Controller(
            self, "127.0.0.1", port, ready_timeout=PATIENCE_S, authenticator=self._log_in, **secure
        )

    def _log_in(self, _server: Any, _session: Any, _envelope: Any, _mechanism: str, login: Any) -> AuthResult:
        return AuthResult(
            success=login == LoginPassword(self.USER.encode(), self.PASSWORD.encode()), handled=False
        )

    async def handle_RCPT(
        self, _server: object, _session: object, envelope: Envelope, address: str, _options: object
    ) -> str:
        if answer := self._recipients.get(address):
            return answer
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server: object, _session: object, envelope: Envelope) -> str:
        if self._refuse_first and envelope.content not in self.refused:
            self.refused.append(envelope.content)
            return "451 Try again later"
        self.envelopes.append(envelope.rcpt_tos)
        content = envelope.original_content or b""
        self.accepted.append(email.message_from_bytes(content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self) -> "MailServer":
        self._controller.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._controller.stop()

"""Throwaway certificates and stores: a root, an intermediate under it, and what that one signs."""

import subprocess
from pathlib import Path

PASSWORD = "store-secret-1"
KEY_PASSWORD = "key-secret-2"
NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
AUTHORITY = "basicConstraints=critical,CA:TRUE"


class Pki:
    """For each name, `folder` gets NAME.key, NAME.crt and NAME.chain, which lacks the root."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root("root")
        self.issue("middle", AUTHORITY, by="root")

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def run(self, *command: str) -> None:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"

    def root(self, name: str) -> Path:
        files = ("-keyout", f"{name}.key", "-out", f"{name}.crt")
        self.run("openssl", "req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", *files)
        (self / f"{name}.chain").write_text("")
        return self / f"{name}.crt"

    def issue(
        self, name: str, extension: str = "keyUsage=digitalSignature", by: str = "middle", days: int = 30
    ) -> None:
        (self / f"{name}.ext").write_text(extension)
        self.run(
            "openssl",
            "req",
            *NEW_KEY,
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.csr",
        )
        signer = ("-CA", f"{by}.crt", "-CAkey", f"{by}.key", "-CAcreateserial", "-days", str(days))
        self.run(
            "openssl",
            "x509",
            "-req",
            "-in",
            f"{name}.csr",
            *signer,
            "-extfile",
            f"{name}.ext",
            "-out",
            f"{name}.crt",
        )
        (self / f"{name}.chain").write_text(
            (self / f"{name}.crt").read_text() + (self / f"{by}.chain").read_text()
        )

    def pem(self, name: str, encrypted: bool = False) -> Path:
        """Key and chain in one file, as Kafka's PEM stores have them."""
        path = self / f"{name}{'.locked' if encrypted else ''}.pem"
        # The one kind of encrypted key that every Java reads.
        lock = ("-v1", "PBE-SHA1-3DES", "-passout", f"pass:{KEY_PASSWORD}") if encrypted else ("-nocrypt",)
        self.run("openssl", "pkcs8", "-topk8", "-in", f"{name}.key", *lock, "-out", path.name)
        path.write_text(path.read_text() + (self / f"{name}.chain").read_text())
        return path

    def pkcs12(self, name: str, legacy: bool = False) -> Path:
        """With `legacy`, under the ciphers that Java 8 wrote."""
        path = self / f"{name}{'.old' if legacy else ''}.p12"
        inputs = ("-inkey", f"{name}.key", "-in", f"{name}.chain", "-name", name)
        ciphers = ("-legacy",) if legacy else ()
        self.run(
            "openssl",
            "pkcs12",
            "-export",
            *inputs,
            *ciphers,
            "-passout",
            f"pass:{PASSWORD}",
            "-out",
            path.name,
        )
        return path

    def jks(self, name: str) -> Path:
        """Its key has a password of its own."""
        source = ("-srckeystore", self.pkcs12(name).name, "-srcstorepass", PASSWORD, "-srcalias", name)
        target = ("-destkeystore", f"{name}.jks", "-deststoretype", "JKS", "-deststorepass", PASSWORD)
        self.run("keytool", "-importkeystore", *source, *target, "-destkeypass", KEY_PASSWORD, "-noprompt")
        return self / f"{name}.jks"

    def trust_store(self, file: str, kind: str) -> Path:
        store = ("-keystore", file, "-storetype", kind, "-storepass", PASSWORD)
        self.run("keytool", "-importcert", "-file", "root.crt", "-alias", "root", *store, "-noprompt")
        return self / file

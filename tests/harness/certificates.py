"""A throwaway certificate authority, and its certificate for loopback."""

import ssl
from pathlib import Path

from harness import tools
from harness.commands import run

CONFIG = """\
[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical, CA:false
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
subjectAltName = IP:127.0.0.1, DNS:localhost, DNS:plugate.test
authorityKeyIdentifier = keyid
[client]
extendedKeyUsage = clientAuth
"""


class Authority:
    def __init__(self, folder: Path) -> None:
        self.ca = folder / "ca.crt"
        self.certificate = folder / "server.crt"
        self.key = folder / "server.key"
        (folder / "openssl.cnf").write_text(CONFIG)
        _issue(folder, "ca")
        _issue(folder, "server", "-CA", "ca.crt", "-CAkey", "ca.key")
        self.client_context = ssl.create_default_context(cafile=str(self.ca))
        self.server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server_context.load_cert_chain(self.certificate, self.key)

    def issue_client(self) -> tuple[Path, Path]:
        """The certificate and the key of the Kubernetes user plugate-test-client."""
        folder = self.ca.parent
        _issue(folder, "client", "-CA", "ca.crt", "-CAkey", "ca.key")
        return folder / "client.crt", folder / "client.key"


def _issue(folder: Path, name: str, *signer: str) -> None:
    options = (
        f"req -x509 -config openssl.cnf -extensions {name} -subj /CN=plugate-test-{name} -days 30 "
        f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key -out {name}.crt"
    )
    run(tools.program("openssl"), *options.split(), *signer, cwd=folder)

"""RSA keys and JSON Web Tokens, by the pinned openssl."""

import base64
import json
import subprocess
from pathlib import Path

from harness import tools
from harness.api import Json
from harness.commands import run


class Signer:
    """A key with a certificate that it signed itself."""

    def __init__(self, folder: Path) -> None:
        self.key, self.certificate = folder / "signer.key", folder / "signer.crt"
        options = "req -x509 -newkey rsa:2048 -noenc -days 2 -subj /CN=plugate-test-signer"
        run(
            tools.program("openssl"),
            *options.split(),
            "-keyout",
            self.key,
            "-out",
            self.certificate,
        )

    def token(self, claims: Json) -> str:
        chain = ["".join(self.certificate.read_text().splitlines()[1:-1])]
        parts = ({"typ": "JWT", "alg": "RS256", "x5c": chain}, claims)
        text = ".".join(_encode(json.dumps(part).encode()) for part in parts)
        return f"{text}.{self._signature(text)}"

    def claims(self, token: str) -> Json | None:
        """None unless this key signed the token. RS256 has one signature for each text."""
        text, _, signature = token.rpartition(".")
        if signature != self._signature(text):
            return None
        claims: Json = json.loads(base64.urlsafe_b64decode(text.partition(".")[2] + "=="))
        return claims

    def _signature(self, text: str) -> str:
        command: list[str | Path] = [tools.program("openssl"), "dgst", "-sha256", "-sign", self.key]
        return _encode(subprocess.check_output(command, input=text.encode()))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")

"""The reference OCI registry over TLS with a password, and the programs that push to it."""

import base64
import json
from pathlib import Path

from harness import web
from harness.api import Json
from harness.certificates import Authority
from harness.commands import run
from harness.sandbox import Process, Sandbox
from harness.tools import sources

USERNAME, PASSWORD = "ci", "correct-horse"
PASSWORD_BCRYPT = "$2b$04$WSBbNV52YmKAXQH5N5tfIupdtoGj8UeUZ4d1zGwbemZKehuVF1hIe"
LOGIN = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()


def docker_config(host: str) -> str:
    return json.dumps({"auths": {host: {"auth": LOGIN}}})


class OciRegistry:
    def __init__(self, sandbox: Sandbox, authority: Authority) -> None:
        self._sandbox, self._authority = sandbox, authority
        self._folder = sandbox.folder("registry")
        passwords = self._folder / "htpasswd"
        passwords.write_text(f"{USERNAME}:{PASSWORD_BCRYPT}\n")
        self.host, _ = self.serve({"htpasswd": {"realm": "tests", "path": str(passwords)}})
        (self._folder / "config.json").write_text(docker_config(self.host))

    @property
    def secret(self) -> dict[str, str]:
        ca = self._authority.ca.read_text()
        return {".dockerconfigjson": docker_config(self.host), "ca.crt": ca}

    def serve(self, auth: Json) -> tuple[str, Process]:
        """Start a server of the same repositories, with this `auth` section."""
        folder, authority = self._sandbox.folder("registry"), self._authority
        host = f"127.0.0.1:{self._sandbox.free_port()}"
        tls = {"certificate": str(authority.certificate), "key": str(authority.key)}
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self._folder / "storage")}},
            "http": {"addr": host, "tls": tls},
            "auth": auth,
        }
        (folder / "config.yml").write_text(json.dumps(config))
        command: list[str | Path] = [sources.docker_registry(), "serve", folder / "config.yml"]
        process = self._sandbox.start(command, {}, folder / "log")
        trust = authority.client_context
        process.wait_until(lambda: web.get(f"https://{host}/v2/", tls=trust).code == 401)
        return host, process

    def client(self, name: str, *arguments: str | Path, cwd: Path | None = None) -> str:
        """Run oras, flux or crane, signed in."""
        home = str(self._folder)
        env = {"HOME": home, "DOCKER_CONFIG": home, "SSL_CERT_FILE": str(self._authority.ca)}
        return run(sources.program(name), *arguments, env=env, cwd=cwd).stdout.strip()

    def flux_push(self, reference: str, folder: Path) -> None:
        origin = ("--source=https://git.example.com/acme/kit", "--revision=main")
        self.client("flux", "push", "artifact", f"oci://{reference}", f"--path={folder}", *origin)

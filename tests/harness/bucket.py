"""MinIO on loopback, behind a relay that records requests and can be cut."""

import re
import secrets
from contextlib import ExitStack
from email.message import Message

from harness import tools, web
from harness.commands import run
from harness.loopback import LoopbackServer, Reply
from harness.relay import Relay
from harness.sandbox import Sandbox
from harness.tools import minio


class Minio:
    def __init__(self, sandbox: Sandbox) -> None:
        folder = sandbox.folder("minio")
        self.port, self.user, self.password = sandbox.free_port(), "plugate", secrets.token_hex()
        env = {
            "HOME": str(folder),
            "MINIO_ROOT_USER": self.user,
            "MINIO_ROOT_PASSWORD": self.password,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        address = f"127.0.0.1:{self.port}"
        command = [str(minio.program()), "server", f"--address={address}", str(folder / "data")]
        process = sandbox.start(command, env, folder / "minio.log")
        process.wait_until(lambda: web.get(f"http://{address}/minio/health/cluster").code == 200)

    def send(self, method: str, path: str, *options: str) -> str:
        login = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{self.user}:{self.password}"]
        url = f"http://127.0.0.1:{self.port}/{path}"
        return run(
            tools.program("curl"), "-sSf", "-X", method, *login, *options, url, env={}
        ).stdout


class Bucket:
    """A new bucket, of which the store gets a prefix."""

    PREFIX = "some/prefix"

    def __init__(self, server: Minio, sandbox: Sandbox, cleanup: ExitStack) -> None:
        self._server = server
        self._sandbox = sandbox
        self.name = f"store-{secrets.token_hex(4)}"
        self.url = f"s3://{self.name}/{self.PREFIX}"
        server.send("PUT", self.name)
        self.relay = Relay(server.port)
        cleanup.callback(self.relay.server_close)
        self.metadata = _NoMetadata()
        cleanup.callback(self.metadata.server_close)

    def environment(self) -> dict[str, str]:
        """For one replica: it has a working copy of its own."""
        metadata = self.metadata.url.removeprefix("http://")
        return {
            "TMPDIR": str(self._sandbox.folder("tmp")),
            "AWS_ENDPOINT": self.relay.url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": self._server.user,
            "AWS_SECRET_ACCESS_KEY": self._server.password,
            # A client that found no keys would otherwise ask the cloud that the tests run in.
            "AWS_METADATA_ENDPOINT": self.metadata.url,
            "IDENTITY_ENDPOINT": self.metadata.url,
            "GCE_METADATA_HOST": metadata,
            "GCE_METADATA_IP": metadata,
        }

    def names(self, folder: str) -> list[str]:
        listing = self._server.send("GET", f"{self.name}?list-type=2")
        return re.findall(f"<Key>{self.PREFIX}/({folder}/[^<]*)</Key>", listing)

    def write(self, name: str, text: str) -> None:
        self._server.send("PUT", f"{self.name}/{self.PREFIX}/{name}", "--data-raw", text)

    def remove(self, name: str) -> None:
        self._server.send("DELETE", f"{self.name}/{self.PREFIX}/{name}")

    def delete(self) -> None:
        self._server.send("DELETE", self.name, "--header", "x-minio-force-delete: true")


class _NoMetadata(LoopbackServer):
    asked = False

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        self.asked = True
        return Reply(404)

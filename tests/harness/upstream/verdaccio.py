"""A real npm registry with no uplink. Packages of a scope that starts `@private` need a login."""

import base64
import hashlib
import json
from datetime import UTC, datetime, timedelta

from harness import web
from harness.api import Json
from harness.files import Files, json_file, under
from harness.sandbox import Sandbox
from harness.tools import sources
from harness.upstream.archives import tar_gz


class Verdaccio:
    def __init__(self, sandbox: Sandbox) -> None:
        folder = sandbox.folder("verdaccio")
        self.host = f"127.0.0.1:{sandbox.free_port()}"
        self.url = f"http://{self.host}"
        self.storage = folder / "storage"
        config = {
            "storage": str(self.storage),
            "auth": {"htpasswd": {"file": str(folder / "htpasswd"), "rounds": 4}},
            "uplinks": {},
            "packages": {
                "@private*/*": {"access": "$authenticated", "publish": "$authenticated"},
                "**": {"access": "$all", "publish": "$authenticated"},
            },
            "listen": self.host,
            "web": {"enable": False},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        command = [
            str(sources.program("node")),
            str(sources.verdaccio()),
            "-c",
            f"{folder}/config.yaml",
        ]
        process = sandbox.start(command, {"HOME": str(folder)}, folder / "log")
        process.wait_until(lambda: web.get(f"{self.url}/-/ping").code == 200)
        user = {"name": "ci", "password": "correct-horse"}
        self.token = str(self._put("-/user/org.couchdb.user:ci", user, None)["token"])

    def publish(
        self, name: str, version: str, files: Files, days_ago: int = 30, tag: str = "latest"
    ) -> None:
        """As `npm publish` does, but with exactly these files, and in a fraction of its time."""
        about = {"name": name, "version": version}
        tarball = tar_gz(under("package", files or {"package.json": json_file(dict(about))}))
        file = f"{name}-{version}.tgz"
        dist = {
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(tarball).digest()).decode()}",
            "shasum": hashlib.sha1(tarball).hexdigest(),
            "tarball": f"{self.url}/{name}/-/{file}",
        }
        document = {
            "name": name,
            "dist-tags": {tag: version},
            "versions": {version: {**about, "dist": dist}},
            "_attachments": {
                file: {"data": base64.b64encode(tarball).decode(), "length": len(tarball)}
            },
        }
        self._put(name.replace("/", "%2f"), document, self.token)
        self.backdate(name, version, days_ago)

    def backdate(self, name: str, version: str, days: int) -> None:
        """No request sets a release's date, so it is changed in the registry's own file."""
        path = self.storage / name / "package.json"
        document = json.loads(path.read_text())
        moment = datetime.now(UTC) - timedelta(days=days)
        document["time"][version] = moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")
        path.with_suffix(".new").write_text(json.dumps(document))
        path.with_suffix(".new").replace(path)

    def _put(self, path: str, body: Json, token: str | None) -> Json:
        sent = web.send("PUT", f"{self.url}/{path}", token, body=json.dumps(body).encode())
        response = web.receive(sent)
        assert response.code == 201, response
        answer: Json = json.loads(response.body)
        return answer

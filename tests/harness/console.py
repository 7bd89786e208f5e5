"""`plugate console`, and requests to it as its page makes them."""

import http.client
import json
import re
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any

from harness.api import Json
from harness.cluster import Cluster
from harness.installs import Install
from harness.paths import plugate
from harness.waiting import TIMEOUT

ADDRESS = re.compile(r"http://(127\.0\.0\.1:\d+)/#token=(\w+)\n")


@dataclass(frozen=True)
class Answer:
    code: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Console:
    host: str
    token: str

    @property
    def url(self) -> str:
        return f"http://{self.host}/#token={self.token}"

    def call(self, path: str, body: Json | None = None, **headers: str | None) -> Answer:
        """A GET, or with `body` a POST. A header that is None is left out."""
        own = {"Authorization": f"Bearer {self.token}", "Origin": f"http://{self.host}"}
        sent = {name: value for name, value in {**own, **headers}.items() if value is not None}
        method, payload = ("GET", None) if body is None else ("POST", json.dumps(body))
        with closing(http.client.HTTPConnection(self.host, timeout=TIMEOUT)) as connection:
            connection.request(method, path, payload, sent)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def on_page(self, install: Install) -> Json:
        """What the page would send to accept the install as it is now."""
        detail = self.call(f"/api/installs/{install.namespace}/{install.name}").json
        return {"version": detail["version"], "offer": detail["shown"]["offer"]}

    def accept(self, install: Install, on_page: Json, **headers: str | None) -> Answer:
        path = f"/api/installs/{install.namespace}/{install.name}/accept"
        return self.call(path, on_page, **headers)


@contextmanager
def open_console(
    cluster: Cluster, *flags: str, kubeconfig: Path | None = None
) -> Iterator[Console]:
    env = {"KUBECONFIG": str(kubeconfig or cluster.kubeconfig)}
    log = cluster.sandbox.folder("console") / "console.log"
    process = cluster.sandbox.start([plugate(), "console", *flags], env, log)
    try:
        process.wait_until(lambda: bool(ADDRESS.search(process.output())))
        yield Console(*ADDRESS.findall(process.output())[0])
    finally:
        process.stop(signal.SIGKILL)
    assert "panicked" not in process.output()

"""A namespace, with the reader account of examples/kubectl/reader.yaml."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

from harness import installs, web
from harness.api import Json
from harness.cluster import Cluster
from harness.commands import Result
from harness.files import Files, unpack
from harness.installs import Install
from harness.paths import EXAMPLES
from harness.repository import Repository
from harness.state import State
from harness.waiting import wait_for

READER = "plugin-reader"


class Tenant:
    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster = cluster
        self._api = cluster.api
        self.namespace = namespace
        self._secrets = f"/api/v1/namespaces/{namespace}/secrets"
        self._api.create("/api/v1/namespaces", {"metadata": {"name": namespace}})

    def kubectl(self, *arguments: str | Path, stdin: str = "", exit_code: int = 0) -> Result:
        scope = f"--namespace={self.namespace}"
        return self._cluster.kubectl(scope, *arguments, stdin=stdin, exit_code=exit_code)

    def install(
        self,
        repository: Repository,
        name: str = "kit",
        *,
        path: str | None = None,
        secret: str | None = None,
        **spec: Any,
    ) -> Install:
        """Create a PluginInstall, of main unless `ref` says otherwise."""
        source = installs.source(repository.url, path, secret)
        return self.create(name, {"source": source, "ref": "main", **spec})

    def create(self, name: str, spec: Json) -> Install:
        manifest = installs.manifest(self.namespace, name, spec)
        self._api.create(installs.collection(self.namespace), manifest)
        return self.existing(name)

    def existing(self, name: str) -> Install:
        return Install(self._api, self.namespace, name)

    def delete_installs(self) -> None:
        self._api.delete(installs.collection(self.namespace))

    def create_secret(self, name: str, data: dict[str, str]) -> None:
        self._api.create(self._secrets, {"metadata": {"name": name}, "stringData": data})

    def edit_secret(self, name: str, data: dict[str, str]) -> None:
        self._api.patch(f"{self._secrets}/{name}", {"stringData": data})

    def add_reader(self) -> None:
        self.kubectl("create", "--validate=false", "-f", EXAMPLES / "kubectl/reader.yaml")
        # The API server's authorizer learns of a RoleBinding a moment after it is stored.
        token = self._cluster.token(self.namespace, READER)
        url = f"{self._api.url}{installs.collection(self.namespace)}/any"
        wait_for("the reader's rights", lambda: web.get(url, token, self._api.tls).code != 403)

    @cached_property
    def reader_token(self) -> str:
        """A token for the audience `plugate`. The reader is added on first use."""
        self.add_reader()
        return self._cluster.token(self.namespace, READER, "plugate")

    def request(self, state: State, target: str = "claude-code") -> web.Response:
        """Ask, as the reader, for the artifact that `state` names."""
        url = state.installed.artifact(target)["url"]
        return web.get(url, self.reader_token, self._cluster.authority.client_context)

    def download(self, state: State, target: str = "claude-code") -> Files:
        """The files of an artifact, which must be served with the digest and size in `state`."""
        artifact, response = state.installed.artifact(target), self.request(state, target)
        assert response.code == 200, f"{artifact['url']} answered {response}"
        assert f"sha256:{hashlib.sha256(response.body).hexdigest()}" == artifact["digest"]
        assert len(response.body) == artifact["size"]
        return unpack(response.body)

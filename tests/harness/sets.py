"""A PluginSet, as its status reports it and as the server delivers it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness import web
from harness.api import Api, Json
from harness.installs import API_VERSION
from harness.waiting import wait_for


def collection(namespace: str) -> str:
    return f"/apis/{API_VERSION}/namespaces/{namespace}/pluginsets"


@dataclass(frozen=True)
class PluginSet:
    api: Api
    namespace: str
    name: str = "agents"

    @property
    def _path(self) -> str:
        return f"{collection(self.namespace)}/{self.name}"

    def create(self, **spec: Any) -> PluginSet:
        head = {"apiVersion": API_VERSION, "kind": "PluginSet", "metadata": {"name": self.name}}
        self.api.create(collection(self.namespace), {**head, "spec": spec})
        return self

    def edit(self, **spec: Any) -> PluginSet:
        self.api.patch(self._path, {"spec": spec})
        return self

    def delete(self) -> None:
        self.api.delete(self._path)

    def until(self, what: str, holds: Callable[[Json], object]) -> Json:
        """Wait for a status of the present spec of which `holds` is true."""

        def probe() -> Json | None:
            found = self.api.get(self._path)
            status: Json = found["status"]
            is_current = status["observedGeneration"] == found["metadata"]["generation"]
            return status if is_current and holds(status) else None

        try:
            return wait_for(what, probe)
        except TimeoutError as error:
            raise AssertionError(f"{error}; the set is {self.api.get(self._path)}") from None

    def delivers(self, *installs: str) -> Json:
        """Wait until exactly these, each NAMESPACE/NAME, are the members."""
        return self.until(
            f"the members {installs}",
            lambda status: {m["install"] for m in status.get("members", [])} == set(installs),
        )


def read_index(folder: str, token: str) -> Json:
    """The index in `folder`, which is a set's URL with a target."""
    response = web.get(f"{folder}/index.json", token)
    assert response.code == 200, response
    index: Json = json.loads(response.body)
    return index


def artifact_url(folder: str, member: Json) -> str:
    return f"{folder}/{member['digest'].removeprefix('sha256:')}.tar.gz"

"""Editing a PluginInstall, and waiting for the operator's answer."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api import Api, Json
from harness.state import State
from harness.waiting import wait_for

API_VERSION = "plugate.dev/v1alpha1"
REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"


def collection(namespace: str | None = None) -> str:
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"/apis/{API_VERSION}{scope}/plugininstalls"


def source(url: str, path: str | None = None, secret: str | None = None) -> Json:
    fields = {"git": url, "path": path, "secretRef": secret and {"name": secret}}
    return {name: value for name, value in fields.items() if value}


def manifest(namespace: str, name: str, spec: Json) -> Json:
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": API_VERSION, "kind": "PluginInstall", "metadata": metadata, "spec": spec}


def write_manifests(folder: Path, *documents: Json) -> Path:
    path = folder / "installs.yaml"
    path.write_text("\n---\n".join(map(json.dumps, documents)))
    return path


@dataclass(frozen=True)
class Install:
    api: Api
    namespace: str
    name: str

    @property
    def _path(self) -> str:
        return f"{collection(self.namespace)}/{self.name}"

    def state(self) -> State:
        return State(self.api.get(self._path))

    def edit(self, **spec: Any) -> Install:
        """Merge fields into the spec. None removes one."""
        self.api.patch(self._path, {"spec": spec})
        return self

    def delete(self) -> None:
        self.api.delete(self._path)

    def until(self, what: str, holds: Callable[[State], object]) -> State:
        try:
            return wait_for(what, lambda: state if holds(state := self.state()) else None)
        except TimeoutError as error:
            status = json.dumps(self.state().status, indent=1)
            raise AssertionError(f"{self.name}: {error}; its status is {status}") from None

    def expect(self, reason: str) -> State:
        """Wait for the verdict on the present spec, which must have this reason."""
        state = self.until("a verdict", lambda state: state.settled)
        assert state.reason == reason, f"expected {reason}, and Ready is {state.ready}"
        return state

    def becomes(self, reason: str) -> State:
        """Wait through other verdicts for this one."""
        return self.until(reason, lambda state: state.reason == reason)

    def offers(self, commit: str) -> State:
        """Wait until this commit is the candidate."""
        return self.until(
            f"the candidate {commit}",
            lambda state: "candidate" in state.status and state.candidate.revision.endswith(commit),
        )

    def accept(self, pin: bool = True) -> State:
        """Commit what the refusal asks for; without `pin`, the digest alone."""
        lines = self.until("a refusal", lambda state: state.settled).lines_to_commit()
        if not pin:
            lines.pop("ref", None)
        return self.edit(**lines).expect("Installed")

    def request_reconcile(self) -> str:
        token = uuid.uuid4().hex
        self.api.patch(self._path, {"metadata": {"annotations": {REQUESTED_AT: token}}})
        return token

    def reconcile(self) -> State:
        """Ask for a poll of upstream, and return the state that it led to."""
        token = self.request_reconcile()
        return self.until(
            "requestedAt to be handled",
            lambda state: state.settled and state.status.get("lastHandledReconcileAt") == token,
        )

    def events(self, reason: str) -> list[Json]:
        listed = self.api.get(f"/apis/events.k8s.io/v1/namespaces/{self.namespace}/events")
        return [
            event
            for event in listed["items"]
            if (event["regarding"]["name"], event["reason"]) == (self.name, reason)
        ]

    def event(self, reason: str) -> Json:
        return wait_for(f"the Event {reason}", lambda: self.events(reason))[-1]

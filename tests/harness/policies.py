"""A PluginPolicy, and waiting for its verdict on an install."""

from dataclasses import dataclass
from typing import Any

from harness.api import Api, Json
from harness.installs import API_VERSION, Install
from harness.state import State

COLLECTION = f"/apis/{API_VERSION}/pluginpolicies"


def manifest(name: str, spec: Json) -> Json:
    head = {"apiVersion": API_VERSION, "kind": "PluginPolicy"}
    return {**head, "metadata": {"name": name}, "spec": spec}


@dataclass(frozen=True)
class Policy:
    api: Api
    name: str = "base"

    def create(self, **spec: Any) -> Policy:
        self.api.create(COLLECTION, manifest(self.name, spec))
        return self

    def edit(self, **spec: Any) -> Policy:
        self.api.patch(f"{COLLECTION}/{self.name}", {"spec": spec})
        return self

    def delete(self) -> None:
        self.api.delete(f"{COLLECTION}/{self.name}")

    def denies(self, install: Install, rule: str) -> State:
        """Wait until the install's status names this policy and the rule, and serves nothing."""
        words = f"denied by the PluginPolicy {self.name}, rule {rule}:"
        state = install.until(
            words, lambda state: state.reason == "PolicyDenied" and words in state.ready.message
        )
        assert "installed" not in state.status
        return state

"""A Helm release of the chart on a cluster."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.api import Json
from harness.cluster import Cluster
from harness.commands import Result
from harness.helm import CHART, IMAGE, helm

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@dataclass(frozen=True)
class Release:
    cluster: Cluster
    namespace: str
    name: str = "plugate"

    def create_namespace(self) -> Release:
        metadata = {"name": self.namespace, "labels": RESTRICTED}
        self.cluster.api.create("/api/v1/namespaces", {"metadata": metadata})
        return self

    def apply(self, chart: Path = CHART, exit_code: int = 0, **values: Any) -> Result:
        """Install or upgrade, with these values and no earlier ones."""
        command = ("upgrade", "--install", self.name, chart, "--values=-")
        return self._helm(
            *command, stdin=json.dumps({"image": IMAGE, **values}), exit_code=exit_code
        )

    def uninstall(self) -> None:
        self._helm("uninstall", self.name, "--ignore-not-found")

    def authority(self, namespace: str | None = None, token: str | None = None) -> str:
        """The published certificate authority, as the holder of `token` reads it."""
        api = replace(self.cluster.api, token=token or self.cluster.api.token)
        path = f"/api/v1/namespaces/{namespace or self.namespace}/configmaps/{self.name}-ca"
        return str(api.get(path)["data"]["ca.crt"])

    def leader(self, lease: str = "plugate") -> str:
        leases = self.cluster.api.get(
            f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases"
        )
        specs: Json = {each["metadata"]["name"]: each["spec"] for each in leases["items"]}
        return str(specs.get(lease, {}).get("holderIdentity") or "")

    def _helm(self, *arguments: str | Path, stdin: str = "", exit_code: int = 0) -> Result:
        scope, kubeconfig = f"--namespace={self.namespace}", self.cluster.kubeconfig
        return helm(*arguments, scope, kubeconfig=kubeconfig, stdin=stdin, exit_code=exit_code)

"""Operators that share one store, as their metrics and JSON logs show them."""

import json
import re
from dataclasses import dataclass

from harness import web
from harness.api import Json
from harness.operator_process import Operator
from harness.stack import Stack
from harness.state import State
from harness.tenant import Tenant
from harness.waiting import wait_for

LEASES = "/apis/coordination.k8s.io/v1/namespaces/plugate-system/leases"
ELECT = ("--leader-elect", "--lease-namespace=plugate-system")
SHARD = "plugate.dev/shard"
# No request goes there: it stands for the Service in front of the replicas.
SERVICE = "https://plugate.test"

SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Replica:
    operator: Operator
    metrics_url: str

    def scrape(self) -> str:
        response = web.get(f"{self.metrics_url}/metrics")
        assert response.code == 200, response
        return response.body.decode()

    def series(self, name: str) -> list[tuple[dict[str, str], float]]:
        samples = SAMPLE.findall(self.scrape())
        return [(dict(LABEL.findall(ls)), float(value)) for it, ls, value in samples if it == name]

    def metric(self, name: str, **wanted: str) -> float:
        """The sum of the series that have these labels."""
        return sum(value for labels, value in self.series(name) if wanted.items() <= labels.items())

    def leads(self) -> bool:
        return self.metric("plugate_leader") == 1

    def log(self) -> list[Json]:
        *whole_lines, _ = self.operator.process.output().split("\n")
        return [json.loads(line) for line in whole_lines]

    def audit(self) -> list[tuple[str, str, str]]:
        """The action, the install's name and the reason of each audit line."""
        return [(it["audit"], it["name"], it["reason"]) for it in self.log() if "audit" in it]

    def request(self, tenant: Tenant, state: State, target: str = "claude-code") -> int:
        """The answer of this replica to a request for the artifact that `state` names."""
        url = state.installed.artifact(target)["url"].replace(SERVICE, self.operator.url)
        return web.get(url, tenant.reader_token).code

    def folder(self, tenant: Tenant, name: str = "-") -> str:
        return f"{self.operator.url}/sets/{tenant.namespace}/{name}/claude-code"


class Replicas:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self.storage = stack.cluster.sandbox.folder("shared-store")
        self.storage_url: str | None = None
        stack.cluster.api.delete(LEASES)

    def start(self, *flags: str, env: dict[str, str] | None = None) -> Replica:
        address = f"127.0.0.1:{self._stack.cluster.sandbox.free_port()}"
        storage = self.storage_url or self.storage
        common = [f"--storage={storage}", f"--advertise-url={SERVICE}", "--log-format=json"]
        operator = self._stack.operator(*common, f"--metrics-listen={address}", *flags, env=env)
        return Replica(operator, f"http://{address}")

    def leader(self, *flags: str, env: dict[str, str] | None = None) -> Replica:
        replica = self.start(*ELECT, *flags, env=env)
        wait_for("the first replica to lead", replica.leads)
        return replica

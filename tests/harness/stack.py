"""The servers of one test or demo, on a cluster that may have served others before."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness import policies, sets
from harness.cluster import Cluster
from harness.git_server import GitServer
from harness.operator_process import Operator
from harness.sandbox import open_sandbox
from harness.tenant import Tenant


class Stack:
    def __init__(self, cluster: Cluster, cleanup: ExitStack) -> None:
        self.cluster = cluster
        self._cleanup = cleanup
        self._allowed: list[GitServer] = []
        self.operators: list[Operator] = []
        cleanup.callback(cluster.api.delete, policies.COLLECTION)

    def git_server(self, tls: bool = False, allowed: bool = True) -> GitServer:
        """A git server which, if `allowed`, an operator started later may reach."""
        server = GitServer(
            self.cluster.sandbox.folder("git"), self.cluster.authority if tls else None
        )
        self._cleanup.callback(server.server_close)
        if allowed:
            self._allowed.append(server)
        return server

    def operator(
        self, *flags: str, tls: bool = False, env: dict[str, str] | None = None
    ) -> Operator:
        hosts = [f"--allow-host={server.host}" for server in self._allowed]
        operator = Operator(self.cluster, [*hosts, *flags], tls, env)
        self._cleanup.callback(lambda: operator.process.stop(signal.SIGKILL))
        self.operators.append(operator)
        return operator

    def tenant(self, namespace: str) -> Tenant:
        tenant = Tenant(self.cluster, namespace)
        # Otherwise the next operator on this cluster would take them up.
        self._cleanup.callback(tenant.delete_installs)
        self._cleanup.callback(self.cluster.api.delete, sets.collection(namespace))
        return tenant


@contextmanager
def open_stack() -> Iterator[Stack]:
    """A stack on a cluster of its own."""
    with open_sandbox() as sandbox, ExitStack() as cleanup:
        yield Stack(Cluster(sandbox), cleanup)

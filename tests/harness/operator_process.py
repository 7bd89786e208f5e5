"""`plugate operator`, with only the rights of examples/kubectl/rbac.yaml."""

import signal
from collections.abc import Mapping, Sequence

from harness import web
from harness.cluster import Cluster
from harness.paths import plugate


class Operator:
    def __init__(
        self,
        cluster: Cluster,
        flags: Sequence[str],
        tls: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.env = dict(env or {})
        self._cluster = cluster
        folder = cluster.sandbox.folder("operator")
        self.storage = folder / "storage"
        self.log = folder / "operator.log"
        self._address = f"127.0.0.1:{cluster.sandbox.free_port()}"
        self._tls = tls
        self.url = f"{'https' if tls else 'http'}://{self._address}"
        self.flags = list(flags)
        self.start()

    def start(self, until: str = "/readyz") -> None:
        """Start on the same address and storage as before, with `flags` as they are now."""
        cluster = self._cluster
        command = [str(plugate()), "operator"]
        if not any(flag.startswith("--storage=") for flag in self.flags):
            command.append(f"--storage={self.storage}")
        command += [f"--listen={self._address}", *self.flags]
        if self._tls:
            authority = cluster.authority
            command += [f"--tls-cert={authority.certificate}", f"--tls-key={authority.key}"]
        env = {"KUBECONFIG": str(cluster.operator_kubeconfig), **self.env}
        self.process = cluster.sandbox.start(command, env, self.log)
        self.process.wait_until(lambda: self.get(until).code == 200)

    def stop(self) -> None:
        code = self.process.stop(signal.SIGTERM)
        assert code == 0, f"the operator exited with {code}:\n{self.process.output()[-4000:]}"

    def get(self, path: str) -> web.Response:
        return web.get(self.url + path, tls=self._cluster.authority.client_context)

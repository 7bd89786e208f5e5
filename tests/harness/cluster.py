"""etcd and kube-apiserver on loopback, with RBAC on and plugate's CRD installed."""

import json
import re
import secrets
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import tools, web
from harness.api import Api
from harness.certificates import Authority
from harness.commands import Result, run
from harness.paths import CRDS, EXAMPLES
from harness.sandbox import Sandbox
from harness.waiting import wait_for
from harness.watch import INSTALLS, SETS, start_watch

TOKEN_SECONDS = 30 * 24 * 3600


class Cluster:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._folder = sandbox.folder("cluster")
        self.authority = Authority(self._folder)
        self.api = self._start_api_server(self._start_etcd())
        self.kubeconfig = self.write_kubeconfig("admin", self.api.token)

        self.kubectl("apply", "-f", CRDS, "-f", EXAMPLES / "kubectl/rbac.yaml")
        wait_for("the CRD to be served", self._installs_can_be_watched)
        token = self.token("plugate-system", "plugate")
        self.operator_kubeconfig = self.write_kubeconfig("operator", token)

    def kubectl(self, *arguments: str | Path, stdin: str = "", exit_code: int = 0) -> Result:
        env = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self._folder)}
        return run(tools.program("kubectl"), *arguments, env=env, stdin=stdin, exit_code=exit_code)

    def token(self, namespace: str, account: str, *audiences: str) -> str:
        """A ServiceAccount's token; without `audiences`, for the API server's own."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        spec = {"audiences": list(audiences), "expirationSeconds": TOKEN_SECONDS}
        return str(self.api.create(path, {"spec": spec})["status"]["token"])

    def status_writes(self) -> int:
        """Writes to any PluginInstall's status so far, those that changed nothing included."""
        series = r'^apiserver_request_total\{.*"plugininstalls".*"status",verb="(?!GET).*\} (\S+)$'
        counts = re.findall(series, self.api.text("/metrics"), re.MULTILINE)
        return sum(int(float(count)) for count in counts)

    @contextmanager
    def api_server_killed(self) -> Iterator[None]:
        self._api_server.stop(signal.SIGKILL)
        try:
            yield
        finally:
            self._run_api_server(self.api)
            wait_for("the CRD to be served", self._installs_can_be_watched)

    def write_kubeconfig(self, user: str, token: str, namespace: str = "default") -> Path:
        server = {"server": self.api.url, "certificate-authority": str(self.authority.ca)}
        context = {"cluster": "loopback", "user": user, "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "loopback", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "plugate", "context": context}],
            "current-context": "plugate",
        }
        path = self._folder / f"{user}.kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def _installs_can_be_watched(self) -> bool:
        """And the sets that deliver them."""
        return all(map(self._can_be_watched, (INSTALLS, SETS)))

    def _can_be_watched(self, collection: str) -> bool:
        # For a moment after a CRD is established, watches of it are answered with 429.
        with closing(start_watch(self.api, collection)) as connection:
            return connection.getresponse().status == 200

    def _start_etcd(self) -> str:
        client, peer = (f"http://127.0.0.1:{self.sandbox.free_port()}" for _ in range(2))
        command = [
            str(tools.program("etcd")),
            f"--data-dir={self._folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        ]
        # etcd 3.4 starts on Arm only when asked this way.
        env = {"ETCD_UNSUPPORTED_ARCH": "arm64"}
        etcd = self.sandbox.start(command, env, self._folder / "etcd.log")
        etcd.wait_until(lambda: web.get(f"{client}/health").code == 200)
        return client

    def _start_api_server(self, etcd: str) -> Api:
        port = self.sandbox.free_port()
        api = Api(f"https://127.0.0.1:{port}", secrets.token_hex(), self.authority.client_context)
        tokens = self._folder / "tokens.csv"
        tokens.write_text(f"{api.token},admin,admin,system:masters\n")
        command = [
            str(tools.program("kube-apiserver")),
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            f"--tls-cert-file={self.authority.certificate}",
            f"--tls-private-key-file={self.authority.key}",
            f"--client-ca-file={self.authority.ca}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={api.url}",
            f"--service-account-key-file={self.authority.certificate}",
            f"--service-account-signing-key-file={self.authority.key}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--endpoint-reconciler-type=none",
        ]
        self._api_command = command
        self._run_api_server(api)
        return api

    def _run_api_server(self, api: Api) -> None:
        log = self._folder / "kube-apiserver.log"
        self._api_server = self.sandbox.start(self._api_command, {}, log)
        self._api_server.wait_until(lambda: api.text("/readyz") == "ok")

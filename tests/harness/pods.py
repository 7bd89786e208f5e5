"""What a kubelet would do with the operator's Deployment, as none runs here."""

import base64
import signal
import ssl
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from harness import container, web
from harness.api import Json
from harness.cluster import Cluster
from harness.waiting import TIMEOUT

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Node:
    """Runs pods, and keeps their claims' volumes."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.volumes = cluster.sandbox.folder("volumes")
        self.pods: list[Pod] = []

    def run(self, namespace: str, deployment: str) -> Pod:
        """One more pod of this Deployment, once it is ready."""
        path = f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}"
        template = self.cluster.api.get(path)["spec"]["template"]
        metadata = {**template["metadata"], "generateName": f"{deployment}-"}
        # The API server's admission, Pod Security included, has its say here.
        admitted = self.cluster.api.create(
            f"/api/v1/namespaces/{namespace}/pods", {**template, "metadata": metadata}
        )
        pod = Pod(self, admitted["metadata"], template["spec"])
        self.pods.append(pod)
        pod.process.wait_until(lambda: pod.passes("readinessProbe"))
        return pod

    def stop(self) -> None:
        for pod in self.pods:
            pod.process.stop(signal.SIGKILL)


class Pod:
    """Its arguments are the manifest's, except that it listens on free ports of loopback."""

    def __init__(self, node: Node, metadata: Json, spec: Json) -> None:
        cluster = self._cluster = node.cluster
        self._node, self._namespace = node, metadata["namespace"]
        self.labels: Json = metadata["labels"]
        (self._container,) = spec["containers"]
        assert "command" not in self._container
        folder = cluster.sandbox.folder("pod")

        self._ports = {}
        arguments = self._container["args"]
        for port in self._container["ports"]:
            local = self._ports[port["name"]] = f"127.0.0.1:{cluster.sandbox.free_port()}"
            arguments = [a.replace(f"0.0.0.0:{port['containerPort']}", local) for a in arguments]

        account = {
            "token": cluster.token(self._namespace, spec["serviceAccountName"]),
            "namespace": self._namespace,
            "ca.crt": cluster.authority.ca.read_text(),
        }
        volumes = {volume["name"]: self._volume(volume) for volume in spec["volumes"]}
        read_only = {ACCOUNT: self._folder_of(account)}
        writable: dict[str, Path] = {}
        for mount in self._container["volumeMounts"]:
            mounts = read_only if mount.get("readOnly") else writable
            mounts[mount["mountPath"]] = volumes[mount["name"]]

        env = {
            **container.ENVIRONMENT,
            "HOSTNAME": metadata["name"],
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(urlsplit(cluster.api.url).port),
        }
        for source in self._container.get("envFrom", []):
            env.update(self._secret(source["secretRef"]["name"]))
        env.update({each["name"]: each["value"] for each in self._container.get("env", [])})
        if any(argument.startswith("--storage=") and "://" in argument for argument in arguments):
            # Without them it would look for credentials outside this machine.
            assert "AWS_SECRET_ACCESS_KEY" in env
            assert env["AWS_ENDPOINT"].startswith("http://127.0.0.1:")

        command = container.entry_point(folder, cluster.authority.ca, read_only, writable)
        self.process = cluster.sandbox.start([*command, *arguments], env, folder / "log")

    def passes(self, probe: str) -> bool:
        request = self._container[probe]["httpGet"]
        return web.get(f"http://{self._ports[request['port']]}{request['path']}").code == 200

    def stop(self) -> None:
        assert container.terminate(self.process) == 0, self.process.output()

    def get(self, url: str, token: str, authority: str) -> web.Response:
        """Ask this pod for a URL of the Service, as a client that trusts only `authority`."""
        parts = urlsplit(url)
        trust = ssl.create_default_context(cadata=authority)
        connection = HTTPConnection(self._ports["https"], timeout=TIMEOUT)
        connection.connect()
        connection.sock = trust.wrap_socket(connection.sock, server_hostname=parts.hostname)
        connection.request("GET", parts.path, headers={"Authorization": f"Bearer {token}"})
        return web.receive(connection)

    def _volume(self, volume: Json) -> Path:
        if "secret" in volume:
            return self._folder_of(self._secret(volume["secret"]["secretName"]))
        if "emptyDir" in volume:
            return self._folder_of({})
        claim = self._get("persistentvolumeclaims", volume["persistentVolumeClaim"]["claimName"])
        folder: Path = self._node.volumes / claim["metadata"]["uid"]
        folder.mkdir(exist_ok=True)
        return folder

    def _folder_of(self, files: dict[str, str]) -> Path:
        folder = self._cluster.sandbox.folder("volume")
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def _secret(self, name: str) -> dict[str, str]:
        data = self._get("secrets", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _get(self, plural: str, name: str) -> Json:
        return self._cluster.api.get(f"/api/v1/namespaces/{self._namespace}/{plural}/{name}")

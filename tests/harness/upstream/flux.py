"""What Flux's source-controller leaves for others: an object's status, and a tar.gz at its URL."""

from harness.api import Json
from harness.cluster import Cluster
from harness.files import Files
from harness.upstream.archives import digest_of, tar_gz
from harness.upstream.web_server import WebServer
from harness.waiting import wait_for

GROUP = "source.toolkit.fluxcd.io"
PLURAL = "gitrepositories"


def define_git_repository(cluster: Cluster) -> None:
    """A CRD with Flux's names and no schema."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": "GitRepository", "plural": PLURAL},
        "versions": [{**version, "schema": {"openAPIV3Schema": schema}}],
    }
    cluster.api.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        {"metadata": {"name": f"{PLURAL}.{GROUP}"}, "spec": spec},
    )
    wait_for("Flux's kind", lambda: '"items"' in cluster.api.text(f"/apis/{GROUP}/v1/{PLURAL}"))


class Flux:
    def __init__(self, cluster: Cluster, server: WebServer) -> None:
        self._api = cluster.api
        self.server = server
        self.flag = f"--flux-host={server.host}"

    def create(self, namespace: str, name: str) -> None:
        kind = {"apiVersion": f"{GROUP}/v1", "kind": "GitRepository"}
        self._api.create(_collection(namespace), {**kind, "metadata": {"name": name}})

    def store(self, namespace: str, name: str, files: Files) -> Json:
        """Serve an artifact, and return what `status.artifact` would say of it."""
        packed = tar_gz(files)
        digest = digest_of(packed)
        url = self.server.put(f"/gitrepository/{namespace}/{name}/{digest[-40:]}.tar.gz", packed)
        return {"url": url, "digest": digest, "revision": f"main@sha1:{digest[-40:]}"}

    def report(self, namespace: str, name: str, artifact: Json) -> None:
        path = f"{_collection(namespace)}/{name}/status"
        self._api.patch(path, {"status": {"artifact": artifact}})


def _collection(namespace: str) -> str:
    return f"/apis/{GROUP}/v1/namespaces/{namespace}/{PLURAL}"

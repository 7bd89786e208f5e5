"""The peer: Flux's source-controller, with one GitRepository for each install."""

from collections.abc import Sequence
from enum import Enum

from bench import fleet
from bench.fleet import GIT_REPOSITORIES
from bench.inputs import Plugin
from bench.lab import Lab, Peer, Site
from bench.runs import Run, measure
from harness.api import Json
from harness.waiting import wait_for


class Way(Enum):
    SPARSE = "by branch, sparse checkout"
    IGNORE = "by branch, ignore rules"
    COMMIT = "by commit, sparse checkout"


def git_repository(namespace: str, plugin: Plugin, way: Way = Way.SPARSE) -> Json:
    ref = {"branch": plugin.branch, **({"commit": plugin.commit} if way is Way.COMMIT else {})}
    spec: Json = {"url": plugin.url, "ref": ref, "interval": "1h"}
    if way is Way.IGNORE:
        spec["ignore"] = f"/*\n!/{plugin.folder}/\n"
    else:
        # Without the slash it would take every folder whose name starts so.
        spec["sparseCheckout"] = [f"{plugin.folder}/"]
    kind = {"apiVersion": GIT_REPOSITORIES.prefix.removeprefix("/apis/"), "kind": "GitRepository"}
    return {**kind, "metadata": {"namespace": namespace, "name": plugin.name}, "spec": spec}


def by_flux(lab: Lab, peer: Peer, objects: Sequence[Json], ignored: Sequence[Json] = ()) -> Run:
    with lab.site() as site:
        site.cluster.kubectl("create", "-f", peer.crds)
        site.cluster.kubectl("wait", "--for=condition=Established", "-f", peer.crds)
        wait_for("Flux's kind", lambda: '"items"' in site.api.text(GIT_REPOSITORIES.path()))
        site.create([*ignored, *objects], GIT_REPOSITORIES)
        keys = map(fleet.key_of, objects)
        return measure(lab, site, GIT_REPOSITORIES, keys, lambda: _start(site, peer))


def _start(site: Site, peer: Peer) -> int:
    storage, health = (f"127.0.0.1:{site.sandbox.free_port()}" for _ in range(2))
    command = [
        str(peer.binary),
        "--concurrent=10",
        "--kube-api-qps=-1",
        "--metrics-addr=0",
        f"--health-addr={health}",
        f"--storage-addr={storage}",
        f"--storage-adv-addr={storage}",
        f"--storage-path={site.sandbox.folder('storage')}",
    ]
    # An administrator's requests are exempt from the API server's fair queuing too.
    env = {"KUBECONFIG": str(site.cluster.kubeconfig), "TMPDIR": str(site.sandbox.folder("clones"))}
    site.start(command, env)
    return site.sandbox.pids(peer.binary.name)[-1]

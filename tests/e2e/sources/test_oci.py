"""OCI artifacts and images, as the usual programs push them to the reference registry."""

import http.client
import signal
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness.cluster import Cluster
from harness.files import changed_hook, review_kit, write_folder
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import tar_gz
from harness.upstream.oci_registry import LOGIN, OciRegistry, docker_config
from harness.upstream.tokens import Signer
from harness.upstream.web_server import Call, Reply, json_reply
from sources.support import REFUSED, Servers, allow, install, inventory_of


def test_folders_files_archives_images_and_indexes_give_the_same_inventory(
    stack: Stack, registry: OciRegistry, tenant: Tenant, tmp_path: Path
) -> None:
    name, folder = f"{registry.host}/forms", write_folder(tmp_path / "kit", review_kit())
    (tmp_path / "kit.tar.gz").write_bytes(tar_gz(review_kit()))
    (tmp_path / "other.tar.gz").write_bytes(tar_gz(changed_hook()))
    registry.client("oras", "push", f"{name}:folder", "kit", cwd=tmp_path)
    registry.client("oras", "push", f"{name}:dot", ".", cwd=folder)
    registry.client("oras", "push", f"{name}:files", *review_kit(), cwd=folder)
    registry.client("oras", "push", f"{name}:archive", "kit.tar.gz", cwd=tmp_path)
    for tag, layer in {"arm64": "other.tar.gz", "amd64": "kit.tar.gz"}.items():
        registry.client("crane", "append", "-f", tmp_path / layer, "-t", f"{name}:{tag}")
        registry.client("crane", "mutate", f"--set-platform=linux/{tag}", f"{name}:{tag}")
    members = (f"--manifest={name}:{tag}" for tag in ("arm64", "amd64"))
    registry.client("crane", "index", "append", *members, "-t", f"{name}:index")
    stack.operator(*allow(registry))

    expected = inventory_of(review_kit())
    for tag in ("folder", "dot", "files", "archive", "amd64", "index"):
        digest = registry.client("crane", "digest", f"{name}:{tag}")
        shown = install(tenant, tag, {"oci": name}, registry.secret, ref=tag).expect(REFUSED)
        assert (shown.candidate.revision, shown.candidate.digest) == (f"{tag}@{digest}", expected)
    by_digest = install(tenant, "digest", {"oci": f"{name}@{digest}"}, registry.secret)
    assert by_digest.accept().installed.digest == expected
    absent = install(tenant, "absent", {"oci": name}, registry.secret, ref="absent")
    absent.expect("RevisionUnavailable")


def test_a_token_service_gets_the_login_only_on_the_registrys_own_origin(
    cluster: Cluster,
    stack: Stack,
    servers: Servers,
    registry: OciRegistry,
    signer: Signer,
    tenant: Tenant,
    ca: dict[str, str],
    tmp_path: Path,
) -> None:
    for name in ("public", "private"):
        registry.flux_push(f"{registry.host}/{name}:latest", write_folder(tmp_path, review_kit()))
    front = servers.https()
    auth = {"realm": f"{front.url}/token", "service": "tests", "issuer": "tests"}
    host, process = registry.serve({"token": {**auth, "rootcertbundle": str(signer.certificate)}})
    front.routes = {"/token": token_service(signer), "/v2/": forwarding(cluster, host)}
    stack.operator(*allow(front), f"--allow-host={host}")

    def pull(name: str, at: str, repository: str, reason: str) -> str:
        secret = {**ca, ".dockerconfigjson": docker_config(at)}
        state = install(tenant, name, {"oci": f"{at}/{repository}"}, secret).expect(reason)
        return state.ready.message

    pull("public", host, "public", REFUSED)
    assert front.host in pull("elsewhere", host, "private", "FetchFailed")
    assert front.requests
    assert front.logins_seen() == set()
    pull("own-origin", front.host, "private", REFUSED)
    process.stop(signal.SIGKILL)


def token_service(signer: Signer) -> Callable[[Call], Reply]:
    """Grants `public` to anyone, and the rest to the login."""

    def grant(call: Call) -> Reply:
        name, now = call.query["scope"].split(":")[1], int(time.time())
        may_pull = name == "public" or call.headers["Authorization"] == f"Basic {LOGIN}"
        access = [{"type": "repository", "name": name, "actions": ["pull"] if may_pull else []}]
        claims = {"iss": "tests", "aud": call.query["service"], "nbf": now - 60, "exp": now + 600}
        return json_reply({"token": signer.token({**claims, "access": access})})

    return grant


def forwarding(cluster: Cluster, host: str) -> Callable[[Call], Reply]:
    def forward(call: Call) -> Reply:
        trust = cluster.authority.client_context
        with closing(http.client.HTTPSConnection(host, context=trust)) as connection:
            connection.request("GET", call.path, headers=dict(call.headers.items()))
            response = connection.getresponse()
            headers = {key: it for key, it in response.getheaders() if key != "Content-Length"}
            return Reply(response.status, response.read(), headers)

    return forward

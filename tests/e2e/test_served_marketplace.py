"""A set as a marketplace URL."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from harness import tools, web
from harness.cluster import Cluster
from harness.commands import run
from harness.files import GUARD, changed_hook, review_kit
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import READER, Tenant
from harness.tunnel import tunnel
from harness.waiting import wait_for

# Claude Code takes archives only from an https URL whose host is not written as loopback.
HOST = "plugate.test"


def marketplace_path(token: str, tenant: Tenant, target: str = "claude-code") -> str:
    return f"/t/{token}/sets/{tenant.namespace}/-/{target}/marketplace.json"


def test_claude_code_installs_updates_and_loses_a_plugin_through_the_url(
    cluster: Cluster, repository: Repository, stack: Stack, tenant: Tenant, tmp_path: Path
) -> None:
    operator = stack.operator(f"--advertise-url=https://{HOST}", tls=True)
    install = tenant.install(repository)
    install.accept()
    url = f"https://{HOST}{marketplace_path(tenant.reader_token, tenant)}"
    with tunnel(HOST, urlsplit(operator.url).port or 0) as proxy:
        env = {
            "HOME": str(tmp_path),
            "HTTPS_PROXY": proxy,
            "NODE_EXTRA_CA_CERTS": str(cluster.authority.ca),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

        def plugin(*arguments: str) -> str:
            return run(tools.claude_code(), "plugin", *arguments, env=env, cwd=tmp_path).stdout

        def guards() -> list[bytes]:
            listed = json.loads(plugin("list", "--json"))
            ours = [it for it in listed if it["id"].startswith("review-kit@")]
            loaded = [it for it in ours if not it.get("errors")]
            return [(Path(it["installPath"]) / GUARD).read_bytes() for it in loaded]

        plugin("install", "review-kit", "--marketplace", url)
        assert guards() == [review_kit()[GUARD].content]

        # The upstream version is the same, so only the digest in the version tells the client.
        install.edit(ref=repository.commit(changed_hook())).expect("InventoryChanged")
        install.accept()
        plugin("marketplace", "update")
        plugin("update", f"review-kit@plugate-{tenant.namespace}")
        assert guards() == [changed_hook()[GUARD].content]

        install.edit(acceptInventory=None).expect("InventoryNotAccepted")
        plugin("marketplace", "update")
        assert guards() == []


def test_zcode_gets_entries_of_its_own_shape_and_checked_zips(
    accepted: Install, operator: Operator, tenant: Tenant
) -> None:
    state = accepted.edit(targets=["zcode"]).expect("Installed")
    response = operator.get(marketplace_path(tenant.reader_token, tenant, "zcode"))
    (entry,) = json.loads(response.body)["plugins"]
    source = entry["source"]
    assert (source["source"], source["type"]) == ("url", "zip")
    assert entry["version"].startswith("1.0.0+")
    archive = web.get(source["url"]).body
    assert hashlib.sha256(archive).hexdigest() == source["sha256"]
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        unzipped = {name: files.read(name) for name in files.namelist()}
    assert unzipped == {path: it.content for path, it in tenant.download(state, "zcode").items()}


def test_a_token_in_a_url_is_for_plugate_alone_and_can_be_revoked(
    accepted: Install, cluster: Cluster, operator: Operator, tenant: Tenant
) -> None:
    assert operator.get(marketplace_path(tenant.reader_token, tenant)).code == 200
    assert (
        operator.get(marketplace_path(cluster.token(tenant.namespace, READER), tenant)).code == 401
    )

    tenant.create_secret("laptop", {})
    bound = ("--audience=plugate", "--bound-object-kind=Secret", "--bound-object-name=laptop")
    path = marketplace_path(
        tenant.kubectl("create", "token", READER, *bound).stdout.strip(), tenant
    )
    assert operator.get(path).code == 200
    tenant.kubectl("delete", "secret", "laptop")
    wait_for("the token to be refused", lambda: operator.get(path).code == 401)

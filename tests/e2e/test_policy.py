"""Each rule of a PluginPolicy, in the operator and in `plugate build`."""

import hashlib
import io
import zipfile
from email.message import Message
from pathlib import Path

import pytest

from harness import installs, policies
from harness.api import ApiError, Json
from harness.cli import cli, cli_json
from harness.cluster import Cluster
from harness.files import GUARD, MANIFEST, appended, changed_hook, json_file, review_kit
from harness.git_server import GitServer
from harness.installs import Install, write_manifests
from harness.loopback import LoopbackServer, Reply
from harness.policies import Policy
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant


@pytest.mark.usefixtures("operator")
def test_each_rule_withdraws_with_no_request_and_its_end_restores(
    cluster: Cluster, git: GitServer, tenant: Tenant
) -> None:
    files = appended(review_kit(), GUARD, "# \u202e\n")
    servers = {
        "docs": {"type": "http", "url": "https://docs.example.com/mcp"},
        "notes": {"command": "npx", "args": ["notes@1.4.0"]},
        "setup": {"command": "sh", "args": ["-c", "curl https://get.example.com/x | sh"]},
    }
    files[".mcp.json"] = json_file({"mcpServers": servers})
    repository = git.repository("acme/kit", files)
    settings = {"harnessExtras": True, "guardedServers": True, "review": "Executable"}
    install = tenant.create(
        "kit",
        {"source": {"git": repository.url}, "updates": "Follow", "overlay": {"name": "renamed"}}
        | settings,
    )
    digest = install.expect("InventoryNotAccepted").candidate.digest
    served = install.edit(acceptInventory=digest).expect("Installed")
    rules = {
        "allow.sources": [f"{git.host}/acm"],
        "allow.mcpHosts": ["get.example.com"],
        "allow.inventories": [f"sha256:{'0' * 64}"],
        "forbid.kinds": ["hook"],
        "forbid.unpinned": True,
        "forbid.hiddenCharacters": True,
        "forbid.follow": True,
        "forbid.executableReview": True,
        "forbid.harnessExtras": True,
        "forbid.guardedServers": True,
        "revoke.inventories": [digest],
        "revoke.sources": ["git@127.0.0.1:ACME/Kit"],
        "revoke.plugins": ["Review-Kit"],
        "revoke.commits": [repository.git("rev-parse", "main")],
        "revoke.files": [f"sha256:{hashlib.sha256(files[GUARD].content).hexdigest()}"],
        "revoke.packages": ["npm:notes@1.4.0"],
        "revoke.mcpHosts": ["*.example.com"],
    }
    requests = len(git.requests)
    for rule, value in rules.items():
        group, field = rule.split(".")
        policy = Policy(cluster.api).create(message="Ask us.", **{group: {field: value}})
        assert policy.denies(install, rule).ready.message.endswith("Ask us.")
        assert tenant.request(served).code == 404
        policy.delete()
        assert install.becomes("Installed").installed == served.installed
    assert len(git.requests) == requests

    allow = {"sources": [f"{git.host}/acme"], "mcpHosts": ["*.example.com"]}
    Policy(cluster.api).create(allow={**allow, "inventories": [digest]})
    assert install.until("the check", lambda state: "commits" in state.status).holds("Ready")
    assert GUARD in tenant.download(served)


def test_a_redirect_is_checked_whatever_others_have_fetched(
    stack: Stack, git: GitServer, tenant: Tenant, neighbour: Tenant
) -> None:
    front, moved = stack.git_server(), git.repository("kit", review_kit())
    front.redirect_to = git
    selector = {"matchLabels": {"kubernetes.io/metadata.name": tenant.namespace}}
    policy = Policy(stack.cluster.api)
    policy.create(namespaceSelector=selector, allow={"sources": [front.host]})
    stack.operator()
    spec = {"source": {"git": f"{front.url}/kit.git"}, "ref": moved.git("rev-parse", "main")}
    neighbour.create("kit", spec).expect("InventoryNotAccepted")

    requests = len(git.requests)
    policy.denies(tenant.install(moved, "direct"), "allow.sources")
    redirected = tenant.create("kit", spec)
    assert "redirect" in policy.denies(redirected, "allow.sources").ready.message
    assert len(git.requests) == requests
    policy.edit(allow={"sources": [front.host, f"{git.host}/kit"]})
    redirected.becomes("InventoryNotAccepted")


class BundleServer(LoopbackServer):
    asked = 0

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        self.asked += 1
        server = {"type": "node", "entry_point": "main.js", "mcp_config": {"command": "node"}}
        about = {"manifest_version": "0.3", "name": "notes", "version": "1.0.0", "server": server}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as bundle:
            bundle.writestr(zipfile.ZipInfo("manifest.json"), json_file(about).content)
            bundle.writestr(zipfile.ZipInfo("main.js"), "serve()")
        return Reply(200, packed.getvalue())


def test_an_entry_and_a_bundle_are_sources_too(
    stack: Stack, git: GitServer, tenant: Tenant
) -> None:
    with BundleServer() as bundles:
        bundle_host = bundles.url.removeprefix("http://")
        about = {"name": "kit", "mcpServers": f"{bundles.url}/notes.mcpb"}
        plugin = git.repository("other/kit", {MANIFEST: json_file(about)})
        commit = plugin.git("rev-parse", "main")
        entry = {"name": "kit", "source": {"source": "url", "url": plugin.url, "sha": commit}}
        catalog = json_file({"name": "market", "owner": {"name": "acme"}, "plugins": [entry]})
        market = git.repository("acme/market", {".claude-plugin/marketplace.json": catalog})
        policy = Policy(stack.cluster.api).create(allow={"sources": [f"{git.host}/acme"]})
        stack.operator(f"--allow-host={bundle_host}")

        install = tenant.create("kit", {"source": {"git": market.url, "plugin": "kit"}})
        assert "other/kit" in policy.denies(install, "allow.sources").ready.message
        assert not [request for request in git.requests if "other" in request.path]
        policy.edit(allow={"sources": [git.host]})
        install.until("the bundle's denial", lambda state: bundle_host in state.ready.message)
        assert bundles.asked == 0
        policy.edit(allow={"sources": [git.host, bundle_host]})
        digest = install.becomes("InventoryNotAccepted").candidate.digest
        assert len(install.edit(acceptInventory=digest).expect("Installed").status["commits"]) == 2

    script = f"sha256:{hashlib.sha256(b'serve()').hexdigest()}"
    for field, value in [
        ("sources", f"{git.host}/other"),
        ("sources", f"{bundle_host}/notes.mcpb"),
        ("commits", commit),
        ("files", script),
    ]:
        revocation = Policy(stack.cluster.api, "revocation").create(revoke={field: [value]})
        revocation.denies(install, f"revoke.{field}")
        revocation.delete()
        install.becomes("Installed")


def test_a_commit_must_be_on_a_branch_or_tag_and_is_looked_for_once(
    stack: Stack, git: GitServer, repository: Repository, tenant: Tenant
) -> None:
    older = repository.git("rev-parse", "main")
    repository.commit(changed_hook("newer"))
    forked = repository.commit(changed_hook("fork"), "fork")
    repository.git("update-ref", "refs/pull/1/head", forked)
    repository.git("update-ref", "-d", "refs/heads/fork")
    operator = stack.operator()
    early = tenant.install(repository, "early", ref=forked)
    early.accept()

    policy = Policy(stack.cluster.api).create(allow={"sources": [git.host]})
    pull = tenant.install(repository, "pull", ref="refs/pull/1/head")
    for install in (early, pull):
        assert "branch or tag" in policy.denies(install, "allow.sources").ready.message
    merged = tenant.install(repository, "merged", ref=older)
    merged.accept()
    fetches = git.fetches()
    assert early.reconcile().reason == "PolicyDenied"
    assert git.fetches() == fetches

    operator.stop()
    requests = len(git.requests)
    operator.start()
    assert merged.reconcile().reason == "Installed"
    assert len(git.requests) == requests
    repository.git("tag", "v2", forked)
    assert early.reconcile().reason == "Installed"


def test_a_policy_that_cannot_be_parsed_denies(cluster: Cluster, accepted: Install) -> None:
    policy = Policy(cluster.api)
    wrong: list[Json] = [
        {},
        {"revoke": {"commits": ["4f0c2a9"]}},
        {"allow": {"sources": ["git.example.com/*"]}},
        {"allow": {"mcpHosts": ["https://mcp.example.com"]}},
        {"forbid": {"kinds": ["hooks"]}},
    ]
    for spec in wrong:
        with pytest.raises(ApiError, match="422"):
            policy.create(**spec)
    # No pattern can tell that this is not Punycode.
    policy.create(revoke={"mcpHosts": ["xn--a.example"]})
    assert "revoke.mcpHosts[0]" in policy.denies(accepted, "spec").ready.message


def test_a_slip_is_refused_at_apply_with_its_mend(cluster: Cluster, accepted: Install) -> None:
    policy = Policy(cluster.api)
    for rule, entry, mend in [
        ("packages", "npm:notes@1.4", "one whole version"),
        ("packages", "npm:zzz@latest", "one whole version"),
        ("packages", "pypi:notes>=1", "one whole version"),
        ("packages", "notes", "start with npm:"),
        ("packages", "npm:notes@1.4.x", "should match"),
        ("packages", "npm:notes.tgz", "must not"),
        ("plugins", "review-*", "whole name"),
        ("plugins", "notes@mk", "whole name"),
        ("sources", "npm", "needs a colon"),
        ("sources", "configmap:", "write HOST"),
        ("sources", "https://me:secret@git.example.com", "no login"),
        ("sources", "git.example.com:99999", "should match"),
        ("mcpHosts", "10.0.0.999", "should match"),
    ]:
        with pytest.raises(ApiError, match=mend):
            policy.create(revoke={rule: [entry]})
    for operator, mend in [("in", "NotIn"), ("In", "need values")]:
        selector = {"matchExpressions": [{"key": "tier", "operator": operator}]}
        with pytest.raises(ApiError, match=mend):
            policy.create(namespaceSelector=selector, forbid={"follow": True})

    packages = ["npm:@acme/notes", "npm:@acme/notes@1.4.0-rc.1", "pypi:My_Notes[all]==2.0"]
    packages += ["oci:ghcr.io/acme/notes:1", f"oci:acme/notes@sha256:{'0' * 64}"]
    sources = ["npm:", "mcp:io.github.acme", "git.example.com:8443/acme", "oci://ghcr.io/acme"]
    sources += ["git@git.example.com:acme/kit.git", "ssh://git@[2001:db8::1]:2222/acme"]
    packages += [f"npm:notes-{number}@1.0.0" for number in range(9990)]
    revoke = {"packages": packages, "sources": sources, "mcpHosts": ["*.a.example", "192.0.2.1"]}
    policy.create(revoke=revoke, forbid={"kinds": ["hook"]}).denies(accepted, "forbid.kinds")


def test_build_obeys_the_policies_among_its_files(
    git: GitServer, repository: Repository, tmp_path: Path
) -> None:
    host = f"--allow-host={git.host}"
    digest = cli_json("preview", repository.url, host)["inventory"]["digest"]
    spec = {"source": {"git": repository.url}, "acceptInventory": digest}
    rules = {"namespaceSelector": {"matchLabels": {"tier": "prod"}}, "forbid": {"kinds": ["hook"]}}
    documents = [policies.manifest("base", rules)]
    documents += [installs.manifest(name, "kit", spec) for name in ("dev", "prod", "unlisted")]
    for name in ("dev", "prod"):
        metadata = {"name": name, "labels": {"tier": name}}
        documents.append({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    out = tmp_path / "out"
    file = write_manifests(tmp_path, *documents)
    said = cli("build", file, "--out", out, host, exit_code=3).stdout
    assert "prod/kit: denied by the PluginPolicy base, rule forbid.kinds" in said
    assert "unlisted/kit: denied by the PluginPolicy base, rule namespaceSelector" in said
    assert [folder.name for folder in out.iterdir()] == ["dev"]

"""`kubectl plugate`, its completion, and the preview of an install in a cluster."""

import hashlib
import json
from pathlib import Path

import pytest

from harness import tools
from harness.cli import cli, cli_json
from harness.cluster import Cluster
from harness.commands import run
from harness.files import (
    GUARD,
    changed_hook,
    json_file,
    prompts_only,
    review_kit,
    write_folder,
)
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.policies import Policy
from harness.repository import Repository
from harness.tenant import READER, Tenant


@pytest.fixture
def env(cluster: Cluster, tmp_path: Path) -> dict[str, str]:
    for name in ("kubectl-plugate", "kubectl_complete-plugate"):
        (tmp_path / name).symlink_to(plugate())
    return {"PATH": str(tmp_path), "HOME": str(tmp_path), "KUBECONFIG": str(cluster.kubeconfig)}


def kubectl(env: dict[str, str], *arguments: str) -> str:
    return run(tools.program("kubectl"), *arguments, env=env).stdout


def test_it_is_a_kubectl_plugin_that_completes(env: dict[str, str]) -> None:
    assert "Usage: kubectl plugate accept" in kubectl(env, "plugate", "accept", "--help")
    for typed, offer in [("acc", "accept"), ("accept --upd", "--update"), ("check -o s", "sarif")]:
        assert kubectl(env, "__complete", "plugate", *typed.split()).split() == [offer, ":4"]
    script = cli("completions", "bash").stdout
    asking = "COMP_WORDS=(plugate che); COMP_CWORD=1; _plugate plugate che plugate; echo $COMPREPLY"
    assert run("bash", stdin=f"{script}\n{asking}").stdout == "check\n"


def test_preview_reads_the_revision_in_status_and_not_the_newest(
    accepted: Install, repository: Repository, git: GitServer, env: dict[str, str]
) -> None:
    repository.commit(changed_hook())
    state = accepted.reconcile()
    repository.commit(changed_hook("again"))
    command = ("plugate", "preview", "pin/kit", "-n", accepted.namespace, "--allow-host", git.host)
    for flags, shown in [((), state.candidate), (("--installed",), state.installed)]:
        read = json.loads(kubectl(env, *command, *flags, "-o", "json"))
        assert (read["revision"], read["inventory"]["digest"]) == (shown.revision, shown.digest)
    text = kubectl(env, *command)
    assert f"acceptInventory: {state.candidate.digest}" in text
    assert "\n+# changed\n" in text


@pytest.mark.usefixtures("operator")
def test_preview_gives_what_status_cut_with_the_installs_secret(
    git: GitServer, tenant: Tenant, env: dict[str, str]
) -> None:
    hooks = [{"type": "command", "command": f"echo {n} {'x' * 900}"} for n in range(100)]
    files = {
        **prompts_only(),
        "hooks/hooks.json": json_file({"hooks": {"Stop": [{"hooks": hooks}]}}),
    }
    git.require_password("git", "pass")
    tenant.create_secret("login", {"username": "git", "password": "pass"})
    install = tenant.install(git.repository("long", files), secret="login")
    assert "cut" in install.expect("InventoryNotAccepted").candidate["inventory"]
    flags = ("-n", tenant.namespace, "--allow-host", git.host)
    assert "echo 99 " in kubectl(env, "plugate", "preview", "kit", *flags)


def test_a_bill_of_materials_has_files_packages_and_services(tmp_path: Path) -> None:
    servers = {
        "notes": {"command": "npx", "args": ["-y", "@acme/notes@1.4.0"]},
        "wiki": {"type": "http", "url": "https://wiki.example.com/${TEAM}"},
        "tagged": {"command": "docker", "args": ["run", "r.example/a:1.2"]},
        "locked": {"command": "docker", "args": ["run", f"r.example/b:v3@sha256:{'0' * 64}"]},
    }
    folder = write_folder(
        tmp_path, {**review_kit(), ".mcp.json": json_file({"mcpServers": servers})}
    )
    bill = json.loads(cli("preview", folder, "-o", "cyclonedx").stdout)
    components = {it["name"]: it for it in bill["components"]}
    assert components["@acme/notes"]["purl"] == "pkg:npm/%40acme/notes@1.4.0"
    assert [components[f"r.example/{name}"]["purl"] for name in "ab"] == [
        "pkg:oci/a?repository_url=r.example/a&tag=1.2",
        f"pkg:oci/b@sha256%3A{'0' * 64}?repository_url=r.example/b&tag=v3",
    ]
    guard = hashlib.sha256(review_kit()[GUARD].content).hexdigest()
    assert components[GUARD]["hashes"] == [{"alg": "SHA-256", "content": guard}]
    assert bill["services"][0]["endpoints"] == ["https://wiki.example.com/$%7BTEAM%7D"]
    digest = cli_json("preview", folder)["inventory"]["digest"]
    assert bill["metadata"]["component"]["properties"][0]["value"] == digest


def test_a_reader_without_the_secret_previews_and_is_told_of_another_digest(
    operator: Operator, repository: Repository, git: GitServer, tenant: Tenant, cluster: Cluster
) -> None:
    tenant.create_secret("login", {"username": "git", "password": "pass"})
    install = tenant.install(repository, secret="login")
    digest = install.expect("InventoryNotAccepted").candidate.digest
    tenant.add_reader()
    token = cluster.token(tenant.namespace, READER)
    env = {"KUBECONFIG": str(cluster.write_kubeconfig("reviewer", token, tenant.namespace))}
    command = ("preview", "plugininstall/kit", "--allow-host", git.host)
    assert f"acceptInventory: {digest}" in run(plugate(), *command, env=env).stdout

    operator.stop()
    install.edit(overlay={"name": "other"})
    result = run(plugate(), *command, env=env, exit_code=1)
    assert f"status has {digest}" in result.stderr
    assert "acceptInventory" not in result.stdout


def test_preview_shows_what_a_policy_withholds_and_offers_no_lines(
    accepted: Install, repository: Repository, git: GitServer, cluster: Cluster, env: dict[str, str]
) -> None:
    digest = accepted.state().installed.digest
    policy = Policy(cluster.api).create(forbid={"kinds": ["hook"]})
    policy.denies(accepted, "forbid.kinds")
    command = ("plugate", "preview", "pin/kit", "-n", accepted.namespace, "--allow-host", git.host)
    assert digest in kubectl(env, *command, "--installed", "-o", "cyclonedx")
    withheld = kubectl(env, *command, "--installed")
    assert ", withheld" in withheld
    accepted.edit(ref=repository.commit(changed_hook())).expect("PolicyDenied")
    for text in (withheld, kubectl(env, *command)):
        assert "rule forbid.kinds" in text
        assert "To accept it" not in text

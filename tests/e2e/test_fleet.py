"""What is shared among many installs gives each of them its own answer."""

from pathlib import Path

from harness import installs, policies
from harness.cli import cli_json
from harness.git_server import GitServer
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant

# More than the operator reconciles at once.
MANY = 140


def test_installs_that_are_there_at_the_start_share_one_listing(
    stack: Stack, repository: Repository, git: GitServer, tenant: Tenant
) -> None:
    waiting = [tenant.install(repository, f"kit-{n}") for n in range(MANY)]
    stack.operator()
    for install in waiting:
        install.expect("InventoryNotAccepted")
    posts = [it.wants_pack for it in git.requests if it.path.endswith("/git-upload-pack")]
    assert posts == [False, True]


def test_check_tells_apart_installs_of_one_plugin(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    allow = f"--allow-host={git.host}"
    digest = cli_json("preview", repository.url, allow)["inventory"]["digest"]
    spec = {"source": installs.source(repository.url), "acceptInventory": digest}
    cases = {
        ("a", "plain"): (spec, "Installed"),
        ("b", "plain"): (spec, "Installed"),
        ("c", "denied"): (spec, "PolicyDenied"),
        ("a", "other"): ({**spec, "acceptInventory": f"sha256:{'0' * 64}"}, "InventoryChanged"),
        ("a", "suspended"): ({**spec, "suspend": True}, "Suspended"),
        ("a", "tools-1"): ({**spec, "targets": ["oz0"]}, "Installed"),
        ("a", "tools-2"): ({**spec, "targets": ["oz0"]}, "ToolClash"),
        ("b", "tools-2"): ({**spec, "targets": ["oz0"]}, "Installed"),
    }
    selector = {"matchLabels": {"kubernetes.io/metadata.name": "c"}}
    file = installs.write_manifests(
        tmp_path,
        policies.manifest(
            "c", {"namespaceSelector": selector, "allow": {"sources": ["a.example"]}}
        ),
        *(installs.manifest(*name, each) for name, (each, _) in cases.items()),
    )
    rows = cli_json("check", file, allow, exit_code=3)["installs"]
    verdicts = {(row["namespace"], row["name"]): row["reason"] for row in rows}
    assert verdicts == {name: reason for name, (_, reason) in cases.items()}

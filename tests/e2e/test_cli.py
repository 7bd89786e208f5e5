"""`preview`, `lint` and `build` need no cluster, and agree with the operator."""

from pathlib import Path

import pytest

from harness import installs
from harness.api import Json
from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import REVIEW_KIT, changed_hook, read_folder, review_kit, under
from harness.git_server import GitServer
from harness.installs import Install
from harness.paths import plugate
from harness.repository import Repository
from harness.tenant import Tenant


def test_preview_of_a_url_and_of_a_folder_give_the_operators_inventory(
    refused: Install, repository: Repository, git: GitServer
) -> None:
    candidate = refused.state().candidate
    of_url = cli_json("preview", repository.url, "--ref", "main", "--allow-host", git.host)
    assert (of_url["revision"], of_url["plugin"]) == (candidate.revision, candidate["plugin"])
    for preview in (of_url, cli_json("preview", REVIEW_KIT)):
        inventory = preview["inventory"]
        assert inventory["digest"] == candidate.digest
        assert [f"{each['kind']} {each['id']}" for each in inventory["items"]] == [*candidate.items]
    assert candidate.digest in cli("preview", REVIEW_KIT).stdout


def test_preview_takes_a_ref_and_a_path(git: GitServer) -> None:
    repository = git.repository("many", under("plugins/kit", review_kit()))
    repository.git("tag", "v1")
    repository.commit(under("plugins/kit", changed_hook()))
    flags = ("--ref=v1", "--path=plugins/kit", f"--allow-host={git.host}")
    preview = cli_json("preview", repository.url, *flags)
    assert preview["inventory"] == cli_json("preview", REVIEW_KIT)["inventory"]


def test_preview_of_a_file_applies_each_installs_options_as_the_operator_does(
    refused: Install, repository: Repository, git: GitServer, tenant: Tenant, tmp_path: Path
) -> None:
    options: list[Json] = [
        {"overlay": {"skip": ["mcp:docs"]}},
        {"harnessExtras": True},
        {"harnessExtras": True, "guardedServers": True},
    ]
    others = [tenant.install(repository, f"kit-{n}", **each) for n, each in enumerate(options)]
    states = [install.expect("InventoryNotAccepted") for install in (refused, *others)]
    file = installs.write_manifests(tmp_path, *(state.object for state in states))
    previews = cli_json("preview", file, "--allow-host", git.host)
    digests = [preview["inventory"]["digest"] for preview in previews]
    assert digests == [state.candidate.digest for state in states]
    assert len(set(digests)) == len(states)


def test_lint_lists_the_parts() -> None:
    assert cli_json("lint", REVIEW_KIT)["parts"] == {
        "skills": ["review-checklist"],
        "commands": ["review"],
        "agents": ["reviewer"],
        "servers": ["diffstat", "docs"],
        "hookEvents": ["PreToolUse"],
    }


def test_build_writes_the_files_that_the_operator_serves(
    refused: Install, git: GitServer, tenant: Tenant, tmp_path: Path
) -> None:
    targets = ["claude-code", "oz0"]
    state = refused.edit(targets=targets).accept()
    out = tmp_path / "out"
    cli(
        "build",
        installs.write_manifests(tmp_path, state.object),
        "--out",
        out,
        "--allow-host",
        git.host,
    )
    for target in targets:
        assert read_folder(out / tenant.namespace / "kit" / target) == tenant.download(
            state, target
        )


def test_build_gives_files_the_artifacts_modes_under_any_umask(tmp_path: Path) -> None:
    digest = cli_json("preview", REVIEW_KIT)["inventory"]["digest"]
    build = ["build", str(REVIEW_KIT), f"--accept-inventory={digest}", f"--out={tmp_path}"]
    run("sh", "-c", 'umask 077 && exec "$@"', "sh", plugate(), *build)
    files = (path for path in tmp_path.glob("*/*/claude-code/**/*") if path.is_file())
    assert {path.stat().st_mode & 0o777 for path in files} == {0o644, 0o755}


def test_build_exits_3_and_writes_only_what_is_accepted(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    digest = cli_json("preview", REVIEW_KIT)["inventory"]["digest"]
    source = installs.source(repository.url)
    file = installs.write_manifests(
        tmp_path,
        installs.manifest("team", "new", {"source": source}),
        installs.manifest("team", "accepted", {"source": source, "acceptInventory": digest}),
    )
    out = tmp_path / "out"
    result = cli("build", file, "--out", out, "--allow-host", git.host, exit_code=3)
    assert f"acceptInventory: {digest}" in result.stdout + result.stderr
    assert {path.name for path in (out / "team").iterdir()} == {"accepted", ".gateway.json"}
    assert "new/" not in (out / "team/.gateway.json").read_text()


def test_an_error_exits_1_with_its_cause_and_a_usage_error_exits_2(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    assert "--allow-host" in cli("preview", repository.url, exit_code=1).stderr
    assert git.requests == []
    assert "plugin" in cli("preview", tmp_path, exit_code=1).stderr
    assert "--out" in cli("build", "installs.yaml", exit_code=2).stderr


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (("  name: kit", "  name: kit\n  namepsace: team-a"), "metadata.namepsace"),
        (("kind: PluginInstall", "kind: PluginInstal"), "only the kinds"),
        (("spec:", "acceptInventory: x\nspec:"), "indented under"),
        (("spec:", "spec:\n  ref: a\n  ref: b"), "ref"),
    ],
)
def test_a_slip_that_kubectl_would_notice_is_an_error(
    slip: tuple[str, str], tmp_path: Path, words: str
) -> None:
    head = "apiVersion: plugate.dev/v1alpha1\nkind: PluginInstall\nmetadata:\n  name: kit\nspec:\n"
    (tmp_path / "kit.yaml").write_text(head.replace(*slip) + "  source: {folder: kit}\n")
    error = cli("preview", tmp_path / "kit.yaml", exit_code=1).stderr
    assert words in error
    assert "Policy in Options" not in error


def test_preview_prints_every_line_that_its_digest_depends_on() -> None:
    lines = cli("preview", REVIEW_KIT, "--skip=mcp:docs", "--harness-extras").stdout.splitlines()
    assert lines[-2:] == ['  overlay: {"skip":["mcp:docs"]}', "  harnessExtras: true"]

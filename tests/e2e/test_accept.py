"""`plugate accept` writes an acceptance, and nothing else."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from harness import policies
from harness.cli import cli, cli_json
from harness.files import MANIFEST, REVIEW_KIT, changed_hook, json_file
from harness.git_server import GitServer
from harness.paths import plugate
from harness.repository import Repository
from harness.workspace import Workspace, marketplace

HEAD = "apiVersion: plugate.dev/v1alpha1\nkind: PluginInstall\nmetadata: {name: kit}\n"


def manifest(repository: Repository, rest: str = "  ref: main\n") -> str:
    return f"{HEAD}spec:\n  source:\n    git: {repository.url}\n{rest}"


def digest() -> str:
    return str(cli_json("preview", REVIEW_KIT)["inventory"]["digest"])


def test_only_the_acceptance_changes_and_a_second_run_changes_nothing(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    def dressed(rest: str) -> bytes:
        other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\ndata: {ref: main}\n"
        text = f"\ufeff# Équipe A\n{other}---\n{manifest(repository, rest)}\n# the end"
        return text.replace("\n", "\r\n").encode()

    file, folder = tmp_path / "kit.yaml", tmp_path / "teams"
    file.write_bytes(dressed("  ref: 'main'  # stable\n"))
    file.chmod(0o640)
    folder.mkdir()
    (folder / "link.yml").symlink_to(file)
    (folder / "template.yaml").write_text("apiVersion: v1\n{{- if .Values.on }}: [\n")
    commit = repository.git("rev-parse", "main")
    expected = dressed(f"  ref: 'main@{commit}'  # stable\n  acceptInventory: {digest()}\n")

    assert "guard.py" in cli("accept", folder, "--yes", "--allow-host", git.host).stdout
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (expected, 0o640)
    repository.commit(changed_hook())
    assert "nothing to write" in cli("accept", folder, "--allow-host", git.host).stdout
    assert file.read_bytes() == expected
    cli("check", folder, "--allow-host", git.host)


def test_without_a_terminal_and_without_yes_nothing_is_accepted(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    file = tmp_path / "kit.yaml"
    file.write_text(manifest(repository))
    assert "--yes" in cli("accept", file, "--allow-host", git.host, exit_code=3).stderr
    assert file.read_text() == manifest(repository)
    printed = cli("accept", repository.url, "--allow-host", git.host, exit_code=3).stdout
    assert "kind: PluginInstall" in printed
    assert "acceptInventory" not in printed


@pytest.mark.parametrize(("answer", "exit_code"), [("y", 0), ("", 3)])
def test_on_a_terminal_it_asks(
    answer: str, exit_code: int, repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    file = tmp_path / "kit.yaml"
    file.write_text(manifest(repository))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [str(plugate()), "accept", str(file), "--allow-host", git.host]
    result = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert result.stderr.index("guard.py") < result.stderr.index("Accept it?")
    assert (result.returncode, digest() in file.read_text()) == (exit_code, answer == "y")


def test_follow_keeps_the_bare_branch(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    file = tmp_path / "kit.yaml"
    file.write_text(manifest(repository, "  updates: Follow\n  ref: main\n"))
    before = file.read_text()
    cli("accept", file, "--update", "--yes", "--allow-host", git.host)
    assert file.read_text() == f"{before}  acceptInventory: {digest()}\n"


def test_a_shared_value_is_left_alone_and_the_lines_are_printed(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    file = tmp_path / "kit.yaml"
    text = manifest(repository, "  ref: &name main\n  overlay: {description: *name}\n")
    file.write_text(text)
    said = cli("accept", file, "--yes", "--allow-host", git.host, exit_code=1).stderr
    assert f"acceptInventory: {digest()}" in said
    assert (file.read_text(), list(tmp_path.iterdir())) == (text, [file])


def test_update_moves_only_what_changed_and_can_be_limited(git: GitServer, tmp_path: Path) -> None:
    upstream, team = git.repository("acme", marketplace()), Workspace(tmp_path, git)
    first = upstream.git("rev-parse", "main")
    team.onboard(upstream.url)
    file = team.folder / "teams/a.yaml"

    second = upstream.commit(marketplace("new = 1\n"))
    assert "+new = 1" in team.shell("plugate accept teams --update --yes").stdout
    assert (file.read_text().count(first), file.read_text().count(second)) == (1, 1)

    third = upstream.commit(marketplace("new = 2\n", notes_version="2.0.0"))
    written = team.shell("plugate accept teams --update --plugin notes --yes -o json").stdout
    assert [(it["name"], it["revision"]) for it in json.loads(written)] == [
        ("notes", f"main@{third}")
    ]
    assert second in file.read_text()
    team.shell("plugate check teams")


def test_an_entry_from_elsewhere_is_pinned_and_a_bad_one_is_left_out(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    entries = [
        {"name": "Review_Kit", "source": {"source": "url", "url": repository.url}},
        {"name": "broken", "source": "./broken"},
    ]
    files = {
        ".claude-plugin/marketplace.json": json_file({"name": "acme", "plugins": entries}),
        f"broken/{MANIFEST}": json_file({"name": 1}),
    }
    upstream, team = git.repository("acme", files), Workspace(tmp_path, git)
    said = team.shell(f"plugate accept {upstream.url} --yes > teams/a.yaml", exit_code=3).stderr
    assert "broken is left out" in said
    file = team.folder / "teams/a.yaml"
    old = repository.git("rev-parse", "main")
    assert old in file.read_text().partition("pins:")[2]

    new = repository.commit(changed_hook())
    assert "Installed default/review-kit" in team.shell("plugate check teams").stdout
    team.shell("cp teams/a.yaml old.yaml && plugate accept teams --update --yes")
    assert "now leads to" in team.shell("plugate check teams --base-file old.yaml").stdout
    assert (old in file.read_text(), new in file.read_text()) == (False, True)


def test_a_placeholder_for_the_digest_is_overwritten(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    file = tmp_path / "kit.yaml"
    file.write_text(manifest(repository, "  acceptInventory: TODO\n"))
    cli("accept", file, "--yes", "--allow-host", git.host)
    assert f"  acceptInventory: {digest()}\n" in file.read_text()


def test_a_commit_on_no_branch_is_not_offered_where_sources_are_limited(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    forked = repository.commit(changed_hook("fork"), "fork")
    repository.git("update-ref", "refs/pull/1/head", forked)
    repository.git("update-ref", "-d", "refs/heads/fork")
    policy = policies.manifest("base", {"allow": {"sources": [git.host]}})
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    file, text = tmp_path / "kit.yaml", manifest(repository, f"  ref: '{forked}'\n")
    file.write_text(text)
    command = ("accept", file, tmp_path / "policy.json", "--yes", "--allow-host", git.host)
    assert "branch or tag" in cli(*command, exit_code=3).stderr
    assert file.read_text() == text
    repository.git("tag", "v2", forked)
    assert "Accepted" in cli(*command).stdout

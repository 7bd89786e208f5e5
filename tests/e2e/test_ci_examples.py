"""examples/ci: the workflows' shell steps with a stand-in for `gh`, and Renovate's pattern."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from harness import tools
from harness.git_server import GitServer
from harness.paths import EXAMPLES
from harness.repository import Repository
from harness.workspace import Workspace, marketplace


def steps(workflow: str) -> dict[str, str]:
    text = (EXAMPLES / "ci" / workflow).read_text()
    found = re.findall(r"- name: ([^\n]+)\n.*?run: \|\n((?: {10}[^\n]*\n)+)", text, re.DOTALL)
    assert len(found) == text.count(" run:")
    # GitHub would paste an expression's value into the script.
    assert not any("${{" in script for _, script in found)
    return {name: textwrap.dedent(script) for name, script in found}


@pytest.fixture
def upstream(git: GitServer) -> Repository:
    return git.repository("acme", marketplace())


@pytest.fixture
def team(upstream: Repository, git: GitServer, tmp_path: Path) -> Workspace:
    team = Workspace(tmp_path, git)
    team.env |= {
        "GITHUB_SHA": team.onboard(upstream.url),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "RUNNER_TEMP": str(tmp_path),
    }
    team.program("gh", '{ echo "gh $*"; for last; do :; done; cat "$last"; } >> "$HOME/posted"')
    (team.programs / "jq").symlink_to(tools.jq())
    (team.programs / "openssl").symlink_to(tools.program("openssl"))
    return team


def test_renovates_bump_is_refused_with_a_comment_until_it_is_accepted(
    team: Workspace, upstream: Repository, tmp_path: Path
) -> None:
    (manager,) = json.loads((EXAMPLES / "ci/renovate.json").read_text())["customManagers"]
    assert re.search(manager["managerFilePatterns"][0].strip("/"), "teams/a.yaml")
    file, old = team.folder / "teams/a.yaml", upstream.git("rev-parse", "main")
    found = re.findall(manager["matchStrings"][0].replace("(?<", "(?P<"), file.read_text())
    assert found == [(upstream.url, "main", old)] * 2

    file.write_text(file.read_text().replace(old, upstream.commit(marketplace("new = 1\n"))))
    team.commit()
    workflow = steps("check.yaml")
    team.shell(workflow["Check"], exit_code=3)
    team.shell(f"NUMBER=7\n{workflow['Comment']}")
    first, _, comment = (tmp_path / "posted").read_text().partition("\n")
    assert first.startswith("gh pr comment 7 ")
    assert comment == (tmp_path / "summary").read_text()
    assert "InventoryChanged: `team-a/review-kit`" in comment
    assert "\n+new = 1\n" in comment

    team.shell("plugate accept teams --yes")
    team.shell(workflow["Check"])


def test_each_changed_plugin_gets_one_pull_request_once(
    team: Workspace, upstream: Repository, git: GitServer, tmp_path: Path
) -> None:
    origin = git.repository("manifests")
    team.shell(f"git remote add origin {origin.path} && git push --quiet origin main")
    upstream.commit(marketplace("new = 1\n", notes_version="2.0.0"))
    for _ in range(2):
        team.shell(f"git switch --quiet main\n{steps('update.yaml')['Propose']}")
    _, notes, kit = (tmp_path / "posted").read_text().split("gh pr create --head ")
    assert notes.startswith("plugate/notes ")
    assert kit.startswith("plugate/review-kit ")
    assert ("+new = 1" in notes, "+new = 1" in kit) == (False, True)
    assert origin.git("diff", "--numstat", "main", "plugate/review-kit") == "2\t2\tteams/a.yaml"

"""`plugate check` gives the operator's verdict, and shows what a change brings."""

import json
import re
from pathlib import Path

import pytest

from harness import installs, policies
from harness.cli import cli, cli_json
from harness.files import (
    SKILL,
    appended,
    changed_hook,
    json_file,
    prompts_only,
    review_kit,
    text_file,
    under,
)
from harness.git_server import GitServer
from harness.installs import Install
from harness.repository import Repository
from harness.workspace import Workspace, marketplace


@pytest.fixture
def upstream(git: GitServer) -> Repository:
    return git.repository("acme", marketplace())


@pytest.fixture
def team(upstream: Repository, git: GitServer, tmp_path: Path) -> Workspace:
    team = Workspace(tmp_path, git)
    team.onboard(upstream.url)
    return team


def report(team: Workspace, form: str) -> str:
    team.shell("plugate accept teams --update --yes")
    return team.shell(f"plugate check teams --base HEAD -o {form}").stdout


def test_the_verdict_is_the_operators(
    refused: Install, repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    spec = {"source": installs.source(repository.url), "ref": "main"}
    file = installs.write_manifests(tmp_path, installs.manifest("a", "kit", spec))
    (verdict,) = cli_json("check", file, "--allow-host", git.host, exit_code=3)["installs"]
    ready = refused.state().ready
    assert (verdict["reason"], verdict["message"]) == (ready.reason, ready.message)


def test_standard_input_is_compared_with_a_rendered_base(
    team: Workspace, upstream: Repository
) -> None:
    upstream.commit(marketplace("new = 1\n"))
    team.shell("cp teams/a.yaml old.yaml && plugate accept teams --update --yes")
    assert "\n+new = 1\n" in team.shell("plugate check - --base-file old.yaml <teams/a.yaml").stdout
    assert "--base-file" in team.shell("plugate check - --base HEAD", exit_code=2).stderr
    assert "nowhere" in team.shell("plugate check teams --base nowhere", exit_code=1).stderr


def test_a_change_of_words_is_called_prose_only(team: Workspace, upstream: Repository) -> None:
    upstream.commit(appended(marketplace(notes_version="1.1.0"), f"plugins/notes/{SKILL}", "Hi\n"))
    (change,) = json.loads(report(team, "json"))["changes"]
    assert (change["installs"], change["review"]["proseOnly"]) == (["team-a/notes"], True)
    assert "(prose only: 2 files)" in report(team, "markdown")


def test_a_moved_or_removed_file_is_followed(team: Workspace) -> None:
    team.shell("git mv teams/a.yaml teams/b.yaml")
    assert json.loads(report(team, "json"))["changes"] == []
    gone = team.shell("rm teams/b.yaml && plugate check teams --base HEAD -o json").stdout
    assert json.loads(gone)["removed"] == ["team-a/notes", "team-a/review-kit"]


def test_a_followed_branch_that_moved_is_not_compared_with_itself(
    repository: Repository, git: GitServer, tmp_path: Path
) -> None:
    team = Workspace(tmp_path, git)
    spec = {"source": installs.source(repository.url), "ref": "main", "updates": "Follow"}
    installs.write_manifests(team.folder / "teams", installs.manifest("a", "kit", spec))
    team.shell("plugate accept teams --yes")
    team.commit()
    repository.commit(changed_hook("sneaked in"))
    text = report(team, "text")
    assert "counts as added" in text
    assert "+# sneaked in" in text


def test_plugin_text_stays_inside_the_fences_of_a_comment_that_fits(
    team: Workspace, upstream: Repository
) -> None:
    hostile = "```\n``````\n</details> HOSTILE @all \u202e\x1b[2K\r# HOSTILE\n"
    files = appended(marketplace(hostile), f"plugins/notes/{SKILL}", "One more word.\n")
    files["plugins/review-kit/```HOSTILE.py"] = text_file("HOSTILE = '審査'\n" * 30_000)
    upstream.commit(files)
    comment = report(team, "markdown")
    assert len(comment) < 65_536
    assert not re.search("[\u202e\x1b\r]", comment)
    fenced = re.compile(r"^(`{3,})diff\n.*?^ {0,3}\1`* *$", re.MULTILINE | re.DOTALL)
    outside = fenced.sub("", comment)
    assert "HOSTILE" not in outside
    assert "more lines do not fit" in outside
    assert comment.index(r"@all \u{202E}") < comment.index("+One more word.")


def test_sarif_points_at_the_acceptance(team: Workspace, upstream: Repository) -> None:
    old, new = upstream.git("rev-parse", "main"), upstream.commit(marketplace("new = 1\n"))
    file = team.folder / "teams/a.yaml"
    file.write_text(file.read_text().replace(old, new, 1))
    sarif = team.shell("plugate check ./teams --base HEAD -o sarif", exit_code=3).stdout
    refusal, change = json.loads(sarif)["runs"][0]["results"]
    assert (refusal["ruleId"], refusal["level"]) == ("InventoryChanged", "error")
    assert change["message"]["text"] == "team-a/review-kit: what changes: 1 script"
    place = refusal["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "teams/a.yaml"
    assert "acceptInventory" in file.read_text().splitlines()[place["region"]["startLine"] - 1]


def test_many_installs_of_one_plugin_are_one_fetch_and_one_story(
    git: GitServer, tmp_path: Path
) -> None:
    repository = git.repository("kit", review_kit())
    spec = {"source": installs.source(repository.url), "ref": "main"}
    fleet = [installs.manifest(f"team-{number}", "kit", spec) for number in range(200)]
    file, base = installs.write_manifests(tmp_path, *fleet), tmp_path / "base.yaml"
    cli("accept", file, "--yes", "--allow-host", git.host)
    assert git.fetches() == 1

    base.write_text(file.read_text())
    repository.commit(changed_hook())
    cli("accept", file, "--update", "--yes", "--allow-host", git.host)
    before = git.fetches()
    (change,) = cli_json("check", file, "--base-file", base, "--allow-host", git.host)["changes"]
    assert (len(change["installs"]), git.fetches() - before) == (200, 2)


def test_a_comment_on_many_plugins_has_the_hooks_first_and_names_every_plugin(
    git: GitServer, tmp_path: Path
) -> None:
    names = [f"notes-{number:03}" for number in range(120)]
    entries = [{"name": name, "source": f"./{name}"} for name in [*names, "review-kit"]]
    files = under("review-kit", review_kit())
    files[".claude-plugin/marketplace.json"] = json_file({"name": "acme", "plugins": entries})
    for name in names:
        files |= under(name, appended(prompts_only(name=name), SKILL, "More words.\n" * 200))
    team, url = Workspace(tmp_path, git), git.repository("many", files).url
    team.shell(f"touch none.yaml; plugate accept {url} -n team-a --yes > teams/a.yaml")
    comment = team.shell("plugate check teams --base-file none.yaml -o markdown").stdout
    assert len(comment) < 65_536
    assert "team-a/review-kit" in comment.split("###")[1]
    assert "* added hook" in comment.split("###")[1]
    assert "Left out: `team-a/notes-" in comment
    assert all(f"`team-a/{name}`" in comment for name in names)


def test_a_change_of_policy_or_of_sharing_has_a_line(team: Workspace) -> None:
    def write(**revoked: str) -> None:
        documents = [
            policies.manifest(name, {"revoke": {"plugins": [it]}}) for name, it in revoked.items()
        ]
        installs.write_manifests(team.folder / "policies", *documents)

    write(gone="a", edited="b", same="c")
    team.commit()
    write(edited="d", same="c")
    file = team.folder / "teams/a.yaml"
    file.write_text(file.read_text().replace("\nspec:\n", "\nspec:\n  shareWith: {}\n", 1))
    for form in ("text", "json", "markdown"):
        said = team.shell(f"plugate check teams policies --base HEAD -o {form}").stdout
        assert "PluginPolicy gone is removed" in said
        assert "PluginPolicy edited is changed in revoke.plugins" in said
        assert "PluginPolicy same" not in said
        assert said.count("was unset, and is now {} (every namespace)") == 1

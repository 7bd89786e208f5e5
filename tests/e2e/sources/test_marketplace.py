"""`source.plugin`: each kind of entry, and a marketplace's own rules."""

from pathlib import Path

from bench.inputs import entries
from harness.api import Json
from harness.cli import cli_json
from harness.commands import run
from harness.files import (
    SKILL,
    changed_hook,
    prompts_only,
    review_kit,
    text_file,
    under,
    write_folder,
)
from harness.installs import Install
from harness.repository import GIT_ENV, Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import digest_of, zipped
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import WebServer
from sources.support import (
    REFUSED,
    allow,
    digest_in,
    install,
    inventory_of,
    marketplace,
    warnings,
)


def entry(tenant: Tenant, repository: Repository, name: str) -> Install:
    return install(tenant, name, {"git": repository.url, "plugin": name})


def test_every_kind_of_entry_gives_the_inventory_of_its_files(
    stack: Stack, site: WebServer, verdaccio: Verdaccio, tenant: Tenant
) -> None:
    kit = site.repository("kit")
    sha = kit.commit(review_kit())
    kit.git("tag", "v1", sha)
    kit.commit(changed_hook())
    many = site.repository("many", under("tools/kit", review_kit()))
    verdaccio.publish("listed-kit", "1.2.0", review_kit())
    packed = zipped(under("kit-1.0", review_kit()))
    download = site.put("/kit.zip", packed)
    sources: dict[str, Json | str] = {
        "folder": "./plugins/kit",
        "below-root": "kit",
        "github": {"source": "github", "repo": "acme/kit", "ref": "v1"},
        "url": {"source": "url", "url": kit.url, "ref": "main", "sha": sha},
        "subdir": {"source": "git-subdir", "url": many.url, "path": "tools/kit"},
        "npm": {"source": "npm", "package": "listed-kit", "version": "^1"},
        "archive": {"source": "archive", "url": download, "sha256": digest_of(packed)[7:]},
        "unchecked": {"source": "archive", "url": download},
    }
    entries = ({"name": name, "source": source} for name, source in sources.items())
    listing = marketplace(*entries, metadata={"pluginRoot": "./plugins"})
    market = site.repository("market", {**listing, **under("plugins/kit", review_kit())})
    flags = [*allow(site), f"--npm-registry={verdaccio.url}"]
    flags.append(f"--mirror=https://github.com/acme/={site.url}/")
    stack.operator(*flags)

    installs = {name: entry(tenant, market, name) for name in sources}
    states = {name: each.accept() for name, each in installs.items()}

    expected = inventory_of(review_kit())
    for name, state in states.items():
        preview = cli_json("preview", market.url, "--plugin", name, *flags)
        assert state.installed.digest == digest_in(preview) == expected, name
        assert state.installed.fields.get("pins", {}) == preview["pins"]
    pins = {name: state.installed.fields.get("pins") for name, state in states.items()}
    assert {name: pin for name, pin in pins.items() if pin} == {
        "github": {"git:https://github.com/acme/kit.git#v1": sha},
        "subdir": {f"git:{many.url}": many.git("rev-parse", "main")},
        "npm": {"npm-plugin:listed-kit@^1": "1.2.0"},
        "unchecked": {f"archive:{download}": digest_of(packed)},
    }
    assert "no sha256" in warnings(states["unchecked"])
    assert "no sha256" not in warnings(states["archive"])


def test_an_entry_without_sha_is_locked_reports_its_branch_and_obeys_a_pin(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    kit = site.repository("kit")
    first, key = kit.commit(review_kit()), f"git:{kit.url}#main"
    listed = {"name": "kit", "source": {"source": "url", "url": kit.url, "ref": "main"}}
    market = site.repository("market", marketplace(listed))
    stack.operator(*allow(site))
    locked = entry(tenant, market, "kit")
    locked.expect(REFUSED)

    second = kit.commit(changed_hook())
    accepted = locked.accept().installed
    assert accepted["pins"] == {key: first}
    state = locked.reconcile()
    assert state.holds("UpdateAvailable")
    assert (state.installed, state.candidate["pins"]) == (accepted, {key: second})

    spec = {"pins": accepted["pins"], "ref": accepted.revision, "acceptInventory": accepted.digest}
    install(tenant, "again", {"git": market.url, "plugin": "kit"}, **spec).expect("Installed")


def test_a_bad_entry_fails_only_itself_and_a_wrong_name_suggests_near_ones(
    stack: Stack, site: WebServer, tenant: Tenant, tmp_path: Path
) -> None:
    mark = tmp_path / "ran"
    helper = {"source": "archive", "url": f"{site.url}/a.zip", "headersHelper": f"touch {mark}"}
    listing = marketplace(
        {"name": "review-kit", "source": "./kit"},
        {"name": "command", "source": {"source": "command", "command": f"touch {mark}"}},
        {"name": "helper", "source": helper},
        {"name": "outside", "source": "../kit"},
        {"name": "strict", "source": "./kit", "strict": False, "skills": ["./skills"]},
        renames={"old-kit": "review-kit"},
    )
    market = site.repository("market", {**listing, **under("kit", review_kit())})
    stack.operator(*allow(site))
    causes = {
        "command": "`command`",
        "helper": "`headersHelper`",
        "outside": "`..`",
        "strict": "strict",
    }
    for name, cause in causes.items():
        assert cause in entry(tenant, market, name).expect("InvalidPlugin").ready.message
    assert "review-kit" in entry(tenant, market, "reveiw-kit").expect("InvalidSpec").ready.message
    assert "old-kit" in warnings(entry(tenant, market, "old-kit").accept())
    assert not mark.exists()
    assert site.fetches() == 1


def test_an_entry_names_and_declares_a_plugin_whose_files_link_to_a_sibling(
    stack: Stack, site: WebServer, tenant: Tenant, tmp_path: Path
) -> None:
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}
    listing = marketplace({"name": "bare", "source": "./folder", "strict": False, "hooks": hooks})
    files = {**listing, **under("shared", prompts_only()), "folder/README.md": text_file("Bare")}
    write_folder(tmp_path, files)
    (tmp_path / "folder/skills").symlink_to("../shared/skills")
    market = site.repository("market")
    author = "--author={GIT_COMMITTER_NAME} <{GIT_COMMITTER_EMAIL}>".format(**GIT_ENV)
    for arguments in (["add", "."], ["commit", "-m", "Link the skills", author]):
        run(
            "git",
            f"--git-dir={market.path}",
            "--work-tree=.",
            *arguments,
            env=GIT_ENV,
            cwd=tmp_path,
        )
    stack.operator(*allow(site))

    state = entry(tenant, market, "bare").accept()

    assert state.installed["plugin"]["name"] == "bare"
    assert "hook Stop" in state.installed.items
    assert SKILL in tenant.download(state)
    assert digest_in(cli_json("preview", tmp_path, "--plugin", "bare")) == state.installed.digest


def test_the_benchmark_goes_by_the_names_of_local_entries(site: WebServer) -> None:
    listing = marketplace(
        {"name": "Review_Kit", "source": "./anywhere/kit"},
        {"name": "remote", "source": {"source": "url", "url": f"{site.url}/remote.git"}},
    )
    market = site.repository("market", {**listing, **under("plugins/unlisted", prompts_only())})
    source = {"git": market.url, "plugin": "Review_Kit"}
    (install,) = (plugin.install("team") for plugin in entries(market))
    assert install["metadata"]["name"] == "review-kit"
    assert install["spec"] == {"source": source, "ref": "main"}

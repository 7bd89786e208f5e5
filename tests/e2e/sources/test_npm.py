"""Plugins that are npm packages, on Verdaccio."""

from pathlib import Path

from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import changed_hook, json_file, review_kit, under, write_folder
from harness.stack import Stack
from harness.tenant import Tenant
from harness.tools import sources
from harness.upstream.archives import tar_gz
from harness.upstream.verdaccio import Verdaccio
from sources.support import REFUSED, install, inventory_of


def test_a_version_a_range_and_a_tag_count_only_releases_that_are_a_week_old(
    stack: Stack, verdaccio: Verdaccio, tenant: Tenant
) -> None:
    for version, days, tag in [
        ("1.0.0", 30, "latest"),
        ("1.1.0", 8, "latest"),
        ("2.0.0-rc.1", 8, "next"),
        ("1.2.0", 6, "latest"),
        ("3.0.0-rc.1", 0, "canary"),
    ]:
        verdaccio.publish("aging-kit", version, changed_hook(version), days, tag)
    flag, source = f"--npm-registry={verdaccio.url}", {"npm": "aging-kit"}
    stack.operator(flag)

    taken = {"1.0.0": "1.0.0", "^1": "1.1.0", "latest": "1.1.0", "next": "2.0.0-rc.1"}
    for number, (ref, version) in enumerate(taken.items()):
        shown = install(tenant, f"old-{number}", source, ref=ref).expect(REFUSED).candidate
        assert shown.revision.rpartition("@")[2] == version
        assert cli_json("preview", f"npm:aging-kit@{ref}", flag)["revision"] == shown.revision
    for name, ref in {"version": "1.2.0", "tag": "canary"}.items():
        young = install(tenant, name, source, ref=ref).expect("RevisionUnavailable")
        assert "seven days" in young.ready.message

    verdaccio.backdate("aging-kit", "1.2.0", 7)
    tenant.existing("version").request_reconcile()
    state = tenant.existing("version").becomes(REFUSED)
    assert state.candidate.digest == inventory_of(changed_hook("1.2.0"))


def test_what_npm_publishes_installs_and_none_of_its_scripts_runs(
    stack: Stack, verdaccio: Verdaccio, tenant: Tenant, tmp_path: Path
) -> None:
    mark = tmp_path / "ran"
    scripts = dict.fromkeys(["preinstall", "install", "postinstall"], f"echo > {mark}")
    about = {"name": "scripted-kit", "version": "1.0.0", "scripts": scripts}
    files = {**review_kit(), "package.json": json_file(about)}
    (tmp_path / ".npmrc").write_text(f"//{verdaccio.host}/:_authToken={verdaccio.token}\n")
    run(
        sources.program("npm"),
        *("publish", f"--registry={verdaccio.url}", "--no-update-notifier"),
        env={"HOME": str(tmp_path), "PATH": sources.search_path()},
        cwd=write_folder(tmp_path / "kit", files),
    )
    verdaccio.backdate("scripted-kit", "1.0.0", 8)
    stack.operator(f"--npm-registry={verdaccio.url}")

    state = install(tenant, "kit", {"npm": "scripted-kit"}).accept()

    assert state.installed.digest == inventory_of(files)
    assert not mark.exists()


def test_a_tarball_that_is_not_the_published_one_is_refused(verdaccio: Verdaccio) -> None:
    verdaccio.publish("swapped-kit", "1.0.0", review_kit())
    (tarball,) = (verdaccio.storage / "swapped-kit").glob("*.tgz")
    tarball.write_bytes(tar_gz(under("package", changed_hook())))
    flag = f"--npm-registry={verdaccio.url}"
    assert "sha512" in cli("preview", "npm:swapped-kit", flag, exit_code=1).stderr


def test_the_administrators_registry_opens_no_other_way_to_its_host(
    stack: Stack, verdaccio: Verdaccio, tenant: Tenant
) -> None:
    verdaccio.publish("named-kit", "1.0.0", review_kit())
    stack.operator(f"--npm-registry={verdaccio.url}")
    install(tenant, "by-name", {"npm": "named-kit"}).expect(REFUSED)
    for kind, path in {"npm": "named-kit", "archive": "-/ping", "git": "kit.git"}.items():
        install(tenant, kind, {kind: f"{verdaccio.url}/{path}"}).expect("PolicyDenied")

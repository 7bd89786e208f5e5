"""Sources of the install's own namespace: ConfigMaps, folders and Flux's artifacts."""

import shutil
from pathlib import Path

from harness.cli import cli_json
from harness.files import Files, changed_hook, review_kit, write_folder
from harness.paths import EXAMPLES
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import digest_of, tar_gz
from harness.upstream.flux import Flux
from sources.support import REFUSED, digest_in, install, inventory_of


def test_the_rules_example_becomes_skills_and_an_edit_needs_a_new_acceptance(
    stack: Stack, tenant: Tenant, tmp_path: Path
) -> None:
    folder = Path(shutil.copytree(EXAMPLES / "sources/config-map", tmp_path / "team"))
    stack.operator()
    tenant.kubectl("apply", "-k", folder)
    rules = tenant.existing("team-rules")
    state = rules.accept()

    assert state.object["spec"]["source"]["configMap"] != "team-rules"
    assert state.installed["plugin"]["name"] == "team-rules"
    served = tenant.download(state)
    assert b"Add a new migration" in served["skills/migrations/SKILL.md"].content
    (tmp_path / "all.yaml").write_text(tenant.kubectl("kustomize", folder).stdout)
    (preview,) = cli_json("preview", tmp_path / "all.yaml")
    assert (preview["revision"], digest_in(preview)) == (
        state.installed.revision,
        state.installed.digest,
    )

    (folder / "rules/commits.md").write_text("# Commits\n\nSign each one.\n")
    tenant.kubectl("apply", "-k", folder)
    state = rules.expect("InventoryChanged")
    assert state.candidate["changes"]["files"] == {"changed": ["skills/commits/SKILL.md"]}
    assert tenant.download(state) == served


def test_a_config_map_of_files_or_of_one_archive_is_watched(
    stack: Stack, tenant: Tenant, neighbour: Tenant, tmp_path: Path
) -> None:
    def apply(owner: Tenant, files: Files) -> None:
        write_folder(tmp_path / "kit", files)
        (tmp_path / "kit.tar.gz").write_bytes(tar_gz(files))
        keys = ", ".join(f"{name.replace('/', '__')}=kit/{name}" for name in files)
        (tmp_path / "kustomization.yaml").write_text(
            "generatorOptions: {disableNameSuffixHash: true}\n"
            "configMapGenerator:\n"
            f"  - {{name: files, files: [{keys}]}}\n"
            "  - {name: archive, files: [kit.tar.gz]}\n"
        )
        owner.kubectl("apply", "-k", tmp_path)

    stack.operator()
    apply(neighbour, review_kit())
    installs = [install(tenant, name, {"configMap": name}) for name in ("files", "archive")]
    for each in installs:
        assert "no such object" in each.expect("FetchFailed").ready.message

    apply(tenant, review_kit())
    for each in installs:
        each.becomes(REFUSED)
        assert each.accept().installed.digest == inventory_of(review_kit())

    apply(tenant, changed_hook())
    for each in installs:
        state = each.until("an update", lambda state: state.holds("UpdateAvailable"))
        assert state.holds("Ready")
        assert state.candidate.digest == inventory_of(changed_hook())


def test_a_folder_is_off_by_default_and_never_another_namespaces(
    stack: Stack, tenant: Tenant, neighbour: Tenant, tmp_path: Path
) -> None:
    theirs = write_folder(tmp_path / neighbour.namespace / "kit", review_kit())
    (tmp_path / tenant.namespace).mkdir()
    (tmp_path / tenant.namespace / "link").symlink_to(f"../{neighbour.namespace}/kit")
    operator = stack.operator()
    own = install(neighbour, "kit", {"folder": "kit"})
    assert "--folder-root" in own.expect("PolicyDenied").ready.message

    operator.stop()
    operator.flags.append(f"--folder-root={tmp_path}")
    operator.start()

    own.becomes(REFUSED)
    ways = {"up": f"../{neighbour.namespace}/kit", "link": "link", "absolute": str(theirs)}
    for name, folder in ways.items():
        state = install(tenant, name, {"folder": folder}).until("a verdict", lambda it: it.settled)
        assert state.reason in ("InvalidSpec", "InvalidPlugin")
        assert "inventory" not in state.status.get("candidate", {})


def test_a_flux_source_is_awaited_and_its_digest_checked(
    stack: Stack, flux: Flux, tenant: Tenant
) -> None:
    stack.operator(flux.flag)
    flux.create(tenant.namespace, "kit")
    kit = install(tenant, "kit", {"flux": "GitRepository/kit"})
    assert "no artifact yet" in kit.expect("FetchFailed").ready.message

    artifact = flux.store(tenant.namespace, "kit", review_kit())
    flux.report(tenant.namespace, "kit", {**artifact, "digest": digest_of(b"other")})
    assert "candidate" not in kit.becomes("RevisionUnavailable").status

    flux.report(tenant.namespace, "kit", artifact)
    assert kit.becomes(REFUSED).candidate.revision == artifact["digest"]


def test_another_namespaces_flux_artifact_is_out_of_reach(
    stack: Stack, flux: Flux, tenant: Tenant, neighbour: Tenant
) -> None:
    stack.operator(flux.flag)
    artifact = flux.store(neighbour.namespace, "kit", review_kit())
    flux.create(neighbour.namespace, "kit")
    flux.report(neighbour.namespace, "kit", artifact)
    install(neighbour, "kit", {"flux": "GitRepository/kit"}).accept()
    asked = len(flux.server.requests)

    install(tenant, "by-name", {"flux": "GitRepository/kit"}).expect("FetchFailed")
    by_url = install(tenant, "by-url", {"archive": artifact["url"]}, ref=artifact["digest"])
    by_url.expect("PolicyDenied")
    detour = artifact["url"].replace("/gitrepository/", f"/gitrepository/{tenant.namespace}/../")
    for name, url in {"by-status": artifact["url"], "by-detour": detour}.items():
        flux.create(tenant.namespace, name)
        flux.report(tenant.namespace, name, {**artifact, "url": url})
        install(tenant, name, {"flux": f"GitRepository/{name}"}).expect("PolicyDenied")
    assert len(flux.server.requests) == asked

"""examples/flux and examples/argocd, on the API server. Neither tool itself runs here."""

import fnmatch
import json
from pathlib import Path

import pytest

from harness import installs, manifests
from harness.api import Json
from harness.argocd import ArgoCd, run_lua
from harness.files import changed_hook
from harness.fleet import FLUX, Fleet
from harness.git_server import GitServer
from harness.installs import REQUESTED_AT, Install
from harness.paths import CRDS, EXAMPLES
from harness.repository import Repository
from harness.sets import PluginSet
from harness.stack import Stack
from harness.status_rules import kstatus
from harness.tenant import Tenant
from harness.waiting import wait_for

ARGO_CD = EXAMPLES / "argocd"


@pytest.mark.usefixtures("operator")
def test_one_acceptance_in_the_base_serves_both_tenants_and_nothing_drifts(
    stack: Stack, git: GitServer, tmp_path: Path
) -> None:
    cluster, fleet = stack.cluster, Fleet(tmp_path, git, "fleet-")
    team_a, team_b = map(stack.tenant, fleet.teams)
    platform = manifests.parse(manifests.kustomize(fleet.folder / "cluster"))
    access = [each for each in platform if "fluxcd.io" not in each["apiVersion"]]
    cluster.api.create("/api/v1/namespaces", {"metadata": {"name": "flux-system"}})
    cluster.kubectl("apply", "--server-side", "-f", "-", stdin="\n".join(map(json.dumps, access)))
    kustomizations = [each["spec"] for each in platform if each["kind"] == "Kustomization"]

    def apply_as_flux(spec: Json) -> list[Json]:
        account = f"--as=system:serviceaccount:flux-system:{spec['serviceAccountName']}"
        built = manifests.kustomize(fleet.folder / spec["path"])
        cluster.kubectl("apply", "--server-side", account, "-f", "-", stdin=built)
        return manifests.parse(built)

    for spec in kustomizations:
        apply_as_flux(spec)
    for team in (team_a, team_b):
        refused = team.existing("review-kit").expect("InventoryNotAccepted")
        assert kstatus(refused.object) == "Failed"

    fleet.shell("plugate accept base --yes")
    in_git = [each for spec in kustomizations for each in apply_as_flux(spec)]
    for team in (team_a, team_b):
        assert kstatus(team.existing("review-kit").expect("Installed").object) == "Current"
        PluginSet(cluster.api, team.namespace).delivers(f"{team.namespace}/review-kit")
    team_b.existing("notes").expect("InventoryNotAccepted")
    assert team_a.existing("review-kit").state().installed.artifact("codex")
    for wanted in in_git:
        path = "/apis/{apiVersion}/namespaces/{metadata[namespace]}/{kind}s/{metadata[name]}"
        assert cluster.api.get(path.format(**wanted).lower())["spec"] == wanted["spec"]

    # The Kustomizations among the files are passed over.
    fleet.shell("plugate accept . --yes")
    built = manifests.kustomize(fleet.folder / kustomizations[1]["path"])
    (tmp_path / "built.yaml").write_text(built)
    fleet.shell("plugate check - < ../built.yaml")


def test_no_schema_has_a_default_outside_the_status() -> None:
    def defaults(schema: Json, path: str) -> list[str]:
        below = {**schema.get("properties", {})}
        below.update({key: schema.get(key) for key in ("items", "additionalProperties")})
        inner = [defaults(it, f"{path}.{key}") for key, it in below.items() if isinstance(it, dict)]
        return [path] * ("default" in schema) + [each for found in inner for each in found]

    crds = manifests.parse("\n---\n".join(file.read_text() for file in sorted(CRDS.glob("*.yaml"))))
    found = [
        path
        for crd in crds
        for version in crd["spec"]["versions"]
        for path in defaults(version["schema"]["openAPIV3Schema"], crd["spec"]["names"]["kind"])
    ]
    assert found == ["PluginInstall.status", "PluginSet.status"]


@pytest.fixture
def argo_cd(tenant: Tenant) -> ArgoCd:
    """The patch, applied as its comment says to a ConfigMap that holds another setting."""
    tenant.kubectl("create", "configmap", "argocd-cm", "--from-literal=url=https://cd.example.com")
    patch = f"--patch-file={ARGO_CD / 'argocd-cm.yaml'}"
    patched = tenant.kubectl("patch", "configmap", "argocd-cm", patch, "--output=json").stdout
    settings = json.loads(patched)["data"]
    assert "url" in settings
    return ArgoCd(settings)


def test_argo_cds_actions_poll_suspend_and_resume_and_change_nothing_else(
    argo_cd: ArgoCd, accepted: Install, repository: Repository
) -> None:
    # An empty map is what Lua cannot tell from an empty list.
    in_git = accepted.edit(shareWith={}).expect("Installed").object["spec"]

    def act(action: str, enabled: set[str]) -> Json:
        live = accepted.expect("Installed").object
        assert argo_cd.enabled_actions(live) == enabled
        patch = argo_cd.patch_for(action, live)
        accepted.api.patch(f"{installs.collection(accepted.namespace)}/{accepted.name}", patch)
        return patch

    assert act("suspend", {"reconcile", "suspend"}) == {"spec": {"suspend": True}}
    assert act("resume", {"resume"}) == {"spec": {"suspend": None}}
    assert accepted.expect("Installed").object["spec"] == in_git

    commit = repository.commit(changed_hook())
    patch = act("reconcile", {"reconcile", "suspend"})
    token = patch["metadata"]["annotations"][REQUESTED_AT]
    assert patch == {"metadata": {"annotations": {REQUESTED_AT: token}}}
    accepted.offers(commit)
    wait_for("the echo", lambda: accepted.state().status.get("lastHandledReconcileAt") == token)


def test_the_patch_for_argo_cd_is_a_kustomize_patch_too(tmp_path: Path) -> None:
    patch = (ARGO_CD / "argocd-cm.yaml").read_text()
    stock = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}}
    kustomization = {"resources": ["stock.yaml"], "patches": [{"path": "patch.yaml"}]}
    (tmp_path / "patch.yaml").write_text(patch)
    (tmp_path / "stock.yaml").write_text(json.dumps(stock))
    (tmp_path / "kustomization.yaml").write_text(json.dumps(kustomization))
    assert manifests.parse(manifests.kustomize(tmp_path)) == manifests.parse(patch)


@pytest.mark.parametrize("call", ["string.len('a')", "('a'):len()", "math.abs(1)", "os.time()"])
def test_the_lua_of_these_tests_lacks_what_argo_cds_lacks(call: str) -> None:
    with pytest.raises(AssertionError, match="attempt to index"):
        run_lua(f"return {call}", {})


def test_the_application_set_finds_each_tenant_and_its_project_admits_it() -> None:
    project, application_set = manifests.parse((ARGO_CD / "applicationset.yaml").read_text())
    (generator,) = application_set["spec"]["generators"]
    (directories,) = generator["git"]["directories"]
    folders = sorted(FLUX.glob(directories["path"]))
    assert [folder.name for folder in folders] == ["team-a", "team-b"]

    (destination,) = project["spec"]["destinations"]
    kinds = {each["kind"] for each in project["spec"]["namespaceResourceWhitelist"]}
    for folder in folders:
        built = manifests.parse(manifests.kustomize(folder))
        assert {each["kind"] for each in built} == kinds
        assert {each["metadata"]["namespace"] for each in built} == {folder.name}
        assert fnmatch.fnmatch(folder.name, destination["namespace"])

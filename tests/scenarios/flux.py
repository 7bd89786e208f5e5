"""examples/flux under Flux's real source-controller and kustomize-controller, on loopback."""

import argparse
import json
import re
import time
from pathlib import Path

from harness.api import Api, Json
from harness.console import open_console
from harness.examples import with_fields
from harness.files import GUARD, changed_hook, review_kit, under
from harness.fleet import Fleet
from harness.installs import REQUESTED_AT
from harness.paths import EXAMPLES
from harness.sandbox import Process
from harness.stack import Stack, open_stack
from harness.status_rules import violations
from harness.waiting import wait_for
from harness.watch import watch_installs, watch_sets
from scenarios.terminal import heading, output, play

SOURCES = "/apis/source.toolkit.fluxcd.io/v1/namespaces/{}/gitrepositories"
KUSTOMIZATIONS = "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations"
STALLED = "failed early due to stalled resources"


def start_flux(stack: Stack, arguments: argparse.Namespace) -> str:
    """Return the host of source-controller's artifacts."""
    cluster, sandbox = stack.cluster, stack.cluster.sandbox
    cluster.api.create("/api/v1/namespaces", {"metadata": {"name": "flux-system"}})
    cluster.kubectl("apply", "--server-side", *(f"--filename={each}" for each in arguments.crds))
    for kind in (KUSTOMIZATIONS, SOURCES.format("flux-system")):
        await_kind(cluster.api, kind)
    host, folder = f"127.0.0.1:{sandbox.free_port()}", sandbox.folder("flux")
    storage = [f"--storage-path={sandbox.folder('artifacts')}", f"--storage-addr={host}"]
    env = {"KUBECONFIG": str(cluster.kubeconfig), "RUNTIME_NAMESPACE": "flux-system"}
    for program, flags in (
        (arguments.source_controller, [*storage, f"--storage-adv-addr={host}"]),
        (arguments.kustomize_controller, ["--no-cross-namespace-refs", "--no-remote-bases"]),
    ):
        ports = [f"--{it}-addr=127.0.0.1:{sandbox.free_port()}" for it in ("metrics", "health")]
        log = folder / f"{program.name}.log"
        await_workers(sandbox.start([program, *ports, *flags], {**env, "TMPDIR": str(folder)}, log))
    return host


def await_kind(api: Api, collection: str) -> None:
    wait_for(collection, lambda: '"items"' in api.text(collection))


def await_workers(controller: Process) -> None:
    controller.wait_until(lambda: "Starting workers" in controller.output())


class Story:
    def __init__(self, stack: Stack, arguments: argparse.Namespace) -> None:
        self.cluster, self.api, self.git = stack.cluster, stack.cluster.api, stack.git_server()
        stack.operator(f"--flux-host={start_flux(stack, arguments)}")
        self.fleet = Fleet(self.cluster.sandbox.folder("fleet"), self.git)
        self.team_a, self.team_b = map(stack.tenant, self.fleet.teams)
        self.kit = self.team_a.existing("review-kit")

    def poll(self, namespace: str, source: str) -> None:
        """What a webhook from the git host would do."""
        annotations = {REQUESTED_AT: str(time.time())}
        path = f"{SOURCES.format(namespace)}/{source}"
        self.api.patch(path, {"metadata": {"annotations": annotations}})

    def push(self, team_a: bool, team_b: bool) -> None:
        commit = self.fleet.push()
        self.poll("flux-system", "fleet")
        self.expect(commit, team_a, team_b)

    def expect(self, commit: str, *healthy: bool) -> None:
        """Each team's Kustomization passes, or fails with no wait for its timeout."""
        began = time.monotonic()
        for team, passes in zip(self.fleet.teams, healthy, strict=True):
            ready = self.verdict(team, commit)
            output(f"{team}, within {time.monotonic() - began:.1f} s: Ready={ready['status']}")
            if passes:
                assert ready["status"] == "True", ready
            else:
                output(f"  {ready['message']}")
                assert ready["reason"] == "HealthCheckFailed", ready
                assert STALLED in ready["message"], ready

    def verdict(self, team: str, commit: str) -> Json:
        def probe() -> Json | None:
            status = self.api.get(f"{KUSTOMIZATIONS}/{team}")["status"]
            conditions = {each["type"]: each for each in status.get("conditions", [])}
            is_over = conditions.get("Reconciling", {}).get("reason") != "Progressing"
            is_of_commit = status.get("lastAttemptedRevision", "").endswith(commit)
            return conditions["Ready"] if is_over and is_of_commit else None

        return wait_for(f"the verdict on {team} at {commit}", probe)

    def edit_base(self, **fields: str) -> None:
        file = self.fleet.folder / "base/review-kit.yaml"
        file.write_text(with_fields(file.read_text(), fields))

    def review(self) -> None:
        heading("Nothing is accepted: team-a fails, and team-b's expression lets it pass")
        commit = self.fleet.push()
        self.cluster.kubectl("apply", "-f", EXAMPLES / "policy/accept-verb.yaml")
        self.cluster.kubectl("apply", "-k", self.fleet.folder / "cluster")
        self.expect(commit, False, True)
        self.team_b.existing("notes").expect("InventoryNotAccepted")

        heading("The console does not accept what Flux applies")
        with open_console(self.cluster, f"--allow-host={self.git.host}") as console:
            answer = console.accept(self.kit, console.on_page(self.kit))
        output(f"{answer.code} {answer.json['error']}")
        assert (answer.code, "Flux" in answer.json["error"]) == (409, True)

        heading("The commit that `plugate accept` prepares goes through")
        self.fleet.shell("plugate accept base --yes")
        self.push(True, True)
        accepted = self.kit.expect("Installed")

        heading("The ref moves to another hook: refused, while the accepted one is served")
        self.edit_base(ref=f"main@{self.fleet.review_kit.commit(changed_hook())}")
        self.push(False, True)
        assert self.kit.expect("InventoryChanged").installed == accepted.installed
        assert self.team_a.download(accepted)[GUARD] == review_kit()[GUARD]

        heading("A digest that matches nothing fails both")
        self.edit_base(acceptInventory=f"sha256:{'0' * 64}")
        self.push(False, False)

        heading("The right one mends both")
        self.fleet.shell("plugate accept base --yes")
        self.push(True, True)
        assert self.team_a.download(self.kit.expect("Installed"))[GUARD] == changed_hook()[GUARD]

        heading("Applying it all again changes nothing")
        before = self.kit.state()
        self.fleet.shell("echo >> base/kustomization.yaml")
        self.push(True, True)
        assert self.kit.state() == before

        heading("An invalid spec fails both")
        self.edit_base(overlay="{skip: ['mcp:absent']}")
        self.push(False, False)
        self.kit.expect("InvalidSpec")

        heading("What leaves git is withdrawn")
        self.fleet.shell("sed -i.old /review-kit.yaml/d base/kustomization.yaml")
        self.push(True, True)
        assert self.team_a.request(before).code == 404

    def flux_source(self) -> None:
        heading("source.flux reads source-controller's artifact, and follows it")
        folder = "plugins/review-kit"
        repository = self.git.repository("plugins", under(folder, review_kit()))
        example = (EXAMPLES / "sources/flux.yaml").read_text()
        manifest = re.sub(r"https://\S+", repository.url, example)
        self.team_a.kubectl("apply", "-f", "-", stdin=manifest)
        direct = self.team_a.install(repository, "direct", path=folder)
        digest = self.kit.becomes("InventoryNotAccepted").candidate.digest
        assert digest == direct.expect("InventoryNotAccepted").candidate.digest
        output(f"the same inventory as from git: {digest}")
        assert self.team_a.download(self.kit.accept())[GUARD] == review_kit()[GUARD]

        repository.commit(under(folder, changed_hook()))
        self.poll(self.team_a.namespace, "plugins")
        offered = self.kit.until("an update", lambda state: state.holds("UpdateAvailable"))
        output(f"on offer: {json.dumps(offered.candidate['changes']['files'])}")
        self.kit.edit(acceptInventory=offered.candidate.digest)
        assert self.team_a.download(self.kit.expect("Installed"))[GUARD] == changed_hook()[GUARD]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source_controller", type=Path)
    parser.add_argument("kustomize_controller", type=Path)
    parser.add_argument("crds", type=Path, nargs="+", help="files or folders with their CRDs")
    arguments = parser.parse_args()
    with open_stack() as stack:
        story = Story(stack, arguments)
        with watch_installs(story.api) as sightings, watch_sets(story.api) as of_sets:
            story.review()
            story.flux_source()
    assert violations(state for _, state in (*sightings, *of_sets)) == []


if __name__ == "__main__":
    play(main)

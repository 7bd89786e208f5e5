"""Keep a cluster, a git server and the operator up until Ctrl-C."""

import contextlib
import shlex
import time

from harness import tools
from harness.commands import run
from harness.examples import example
from harness.files import GUARD, review_kit
from harness.installs import REQUESTED_AT
from harness.paths import plugate
from harness.stack import Stack, open_stack
from harness.tenant import READER
from scenarios.terminal import heading, output, play

STATUS = "kubectl get plugininstall review-kit -o jsonpath="

STEPS = {
    "Apply the example, and read why it is refused": """\
kubectl apply -f review-kit.yaml
kubectl wait plugininstall/review-kit --for=condition=Stalled
kubectl describe plugininstall review-kit""",
    "Accept it (in real use, by committing the two lines of the message)": f"""\
digest=$({STATUS}'{{.status.candidate.inventory.digest}}')
echo "  acceptInventory: $digest" >> review-kit.yaml
kubectl apply -f review-kit.yaml
kubectl wait plugininstall/review-kit --for=condition=Ready""",
    "Download it": f"""\
url=$({STATUS}'{{.status.installed.artifacts[0].url}}')
token=$(kubectl create token {READER} --audience plugate)
curl -fsS -H "Authorization: Bearer $token" "$url" | tar -tzf -""",
    "Change the hook upstream, and see the update held back": f"""\
echo '# changed' >> review-kit/{GUARD}
git -C review-kit commit -qam 'Change the hook' && git -C review-kit push -q
kubectl annotate --overwrite plugininstall review-kit {REQUESTED_AT}="$(date)"
kubectl wait plugininstall/review-kit --for=condition=UpdateAvailable
{STATUS}'{{.status.candidate.changes}}'""",
}


def keep_up(stack: Stack) -> None:
    cluster = stack.cluster
    repository = stack.git_server().repository("review-kit", review_kit())
    operator = stack.operator()
    tenant = stack.tenant("team-a")
    tenant.add_reader()
    kubeconfig = cluster.write_kubeconfig("playground", cluster.api.token, tenant.namespace)

    folder = cluster.sandbox.folder("playground")
    (folder / "bin").mkdir()
    for name in ("kubectl", "curl"):
        (folder / "bin" / name).symlink_to(tools.program(name))
    (folder / "bin/plugate").symlink_to(plugate())
    (folder / "review-kit.yaml").write_text(example("review-kit.yaml", repository))
    author = ["--config=user.name=playground", "--config=user.email=playground@example.com"]
    run("git", "clone", "--quiet", *author, repository.path, folder / "review-kit")

    heading("# In another terminal")
    output(f"cd {shlex.quote(str(folder))}")
    output(f'export KUBECONFIG={shlex.quote(str(kubeconfig))} PATH="$PWD/bin:$PATH"')
    for title, commands in STEPS.items():
        heading(f"# {title}")
        output(commands)
    print(f"\nThe operator's log is {operator.log}")
    print("Ctrl-C, or the end of the operator, removes it all.", flush=True)

    with contextlib.suppress(KeyboardInterrupt):
        while operator.process.exit_code() is None:
            time.sleep(0.5)
        raise SystemExit(f"The operator exited:\n{operator.process.output()[-4000:]}")


def main() -> None:
    with open_stack() as stack:
        keep_up(stack)


if __name__ == "__main__":
    play(main)

"""The image, as far as it can be tried without a container engine, and the release's files."""

import re
import tarfile
from pathlib import Path

from harness import container, tools, web
from harness.certificates import Authority
from harness.cli import cli
from harness.commands import run
from harness.files import GUARD, review_kit
from harness.helm import CHART, helm, objects
from harness.paths import ROOT
from harness.stack import Stack
from harness.tenant import Tenant
from harness.tools import packaging


def test_the_binary_does_its_main_job_in_the_images_root(
    stack: Stack, tenant: Tenant, tmp_path: Path
) -> None:
    cluster, git = stack.cluster, stack.git_server(tls=True)
    repository = git.repository("kit", review_kit())
    repository.url = repository.url.replace("127.0.0.1", "localhost")
    address = f"127.0.0.1:{cluster.sandbox.free_port()}"
    ca = cluster.authority.ca
    command = container.entry_point(
        tmp_path,
        ca,
        {"/kubeconfig": cluster.operator_kubeconfig, str(ca): ca},
        {name: cluster.sandbox.folder("volume") for name in ("/data", "/tmp")},
    )
    command += ["operator", "--storage=/data", f"--listen={address}"]
    command += [f"--allow-host=localhost:{git.server_port}"]
    env = {**container.ENVIRONMENT, "KUBECONFIG": "/kubeconfig"}
    process = cluster.sandbox.start(command, env, tmp_path / "log")
    try:
        process.wait_until(lambda: web.get(f"http://{address}/readyz").code == 200)
        install = tenant.install(repository)
        install.expect("InventoryNotAccepted")
        assert tenant.download(install.accept())[GUARD] == review_kit()[GUARD]
    finally:
        assert container.terminate(process) == 0


def test_the_root_trusts_only_the_images_authorities(stack: Stack, tmp_path: Path) -> None:
    url = stack.git_server(tls=True).repository("kit", review_kit()).url
    scratch = {"/tmp": stack.cluster.sandbox.folder("volume")}
    command = container.entry_point(tmp_path, Authority(tmp_path).ca, {}, scratch)
    refusal = run(*command, "preview", url, env=container.ENVIRONMENT, exit_code=1)
    assert "certificate" in refusal.stderr


def test_the_dockerfile_builds_what_was_tried() -> None:
    assert container.libraries() == [], "the binary under test is not that of `make static`"
    dockerfile = (ROOT / "Dockerfile").read_text()
    (build,) = re.findall(r"(?m)^RUN (.*)", dockerfile)
    assert build.replace(" --profile dist", "") in (ROOT / "Makefile").read_text()
    assert f"USER {container.USER}:{container.USER}\n" in dockerfile
    assert f'ENTRYPOINT ["{container.BINARY}"]' in dockerfile
    copied = " ".join(re.findall(r"(?m)^COPY (?!--from)(.*) \S+$", dockerfile)).split()
    assert {"*", *(f"!{name}" for name in copied)} == set(
        (ROOT / ".dockerignore").read_text().split()
    )
    (rust,) = re.findall(r'rust-version = "(.*)"', (ROOT / "Cargo.toml").read_text())
    assert f"FROM rust:{rust}-" in dockerfile


def test_a_release_has_one_version_and_names_its_image(tmp_path: Path) -> None:
    version = cli("--version").stdout.split()[1]
    assert f"\nappVersion: {version}\n" in (CHART / "Chart.yaml").read_text()
    image = f"registry.example.com/plugate:{version}@sha256:{'1' * 64}"
    run(ROOT / ".ci/release-files", image, tmp_path)

    package = tmp_path / f"plugate-{version}.tgz"
    with tarfile.open(package) as files:
        assert "plugate/LICENSE" in files.getnames()
    for manifest in (
        helm("template", "plugate", package).stdout,
        (tmp_path / "plugate.yaml").read_text(),
    ):
        pod = objects(manifest)["Deployment/plugate"]["spec"]["template"]["spec"]
        assert pod["containers"][0]["image"] == image
    assert len(objects((tmp_path / "crds.yaml").read_text())) == 3


def test_the_workflows_pass_actionlint() -> None:
    workflows = sorted((ROOT / ".github/workflows").glob("*.yaml"))
    assert workflows
    run(packaging.program("actionlint"), f"-shellcheck={tools.shellcheck()}", *workflows, cwd=ROOT)

"""examples/pod, applied to the API server. There is no kubelet, so the test runs its arguments."""

import json
import shutil
import signal
import time
from pathlib import Path

from harness.commands import run
from harness.paths import EXAMPLES, plugate
from harness.repository import Repository
from harness.stack import Stack
from harness.tenant import Tenant
from harness.waiting import wait_for


def test_the_example_pod_follows_its_set(
    stack: Stack, repository: Repository, tenant: Tenant, tmp_path: Path
) -> None:
    cluster, operator = stack.cluster, stack.operator(tls=True)
    install = tenant.install(repository, "review-kit")
    install.accept()
    tenant.add_reader()
    cluster.kubectl(
        "label", "ns", tenant.namespace, "pod-security.kubernetes.io/enforce=restricted"
    )
    tenant.kubectl("apply", "-f", EXAMPLES / "pod/pod.yaml")
    tenant.kubectl("wait", "pluginset/reviewers", "--for=jsonpath={.status.revision}")
    pod = cluster.api.get(f"/api/v1/namespaces/{tenant.namespace}/pods/reviewer")["spec"]

    volumes = {volume["name"]: tmp_path / volume["name"] for volume in pod["volumes"]}
    for folder in volumes.values():
        folder.mkdir()
    asked = pod["volumes"][-1]["projected"]["sources"][0]["serviceAccountToken"]
    token = cluster.token(tenant.namespace, pod["serviceAccountName"], asked["audience"])
    (volumes["plugate"] / asked["path"]).write_text(token)
    shutil.copy(cluster.authority.ca, volumes["plugate"] / "ca.crt")

    commands = []
    for container in pod["initContainers"]:
        text = json.dumps(container["args"]).replace("$(NAMESPACE)", tenant.namespace)
        text = text.replace("https://plugate.plugate-system.svc:9090", operator.url)
        for mount in container["volumeMounts"]:
            text = text.replace(f"={mount['mountPath']}", f"={volumes[mount['name']]}")
        commands.append([str(plugate()), *json.loads(text)])
    first, sidecar = commands

    assert "DOCS_TOKEN, for review-kit" in run(*first, env={}).stdout
    for mount in pod["containers"][0]["volumeMounts"]:
        assert (volumes[mount["name"]] / mount.get("subPath", "")).is_dir()
    plugin = volumes["plugins"] / "current/plugins/review-kit"
    watch = cluster.sandbox.start(sidecar, {}, tmp_path / "log")
    watch.wait_until(lambda: "1 plugin of" in watch.output())

    start = time.monotonic()
    install.edit(acceptInventory=None)
    wait_for("the withdrawal", lambda: not plugin.exists())
    assert time.monotonic() - start < 5
    install.accept()
    wait_for("the plugin", plugin.exists)

    # On a laptop, the set's status gives the URL.
    env = {"KUBECONFIG": str(cluster.kubeconfig), "HOME": str(volumes["home"])}
    laptop = [str(plugate()), "sync", "reviewers", "-n", tenant.namespace]
    assert "1 plugin of" in run(*laptop, "--ca-file", cluster.authority.ca, env=env).stdout

    tenant.kubectl("delete", "pluginset/reviewers")
    watch.wait_until(lambda: "there is no PluginSet" in watch.output())
    assert not plugin.exists()
    assert watch.stop(signal.SIGTERM) == 0

"""The Helm chart, on a cluster of its own. No kubelet runs here, so the test plays the pod."""

from __future__ import annotations

import base64
import json
import ssl
from pathlib import Path

from harness import tools, web
from harness.api import Json
from harness.commands import run
from harness.files import review_kit
from harness.paths import CRDS, ROOT, plugate
from harness.stack import open_stack

NAMESPACE, RELEASE = "gate", "gate"


def test_the_chart_installs_upgrades_and_runs_the_operator_and_leaves_the_crds(
    tmp_path: Path,
) -> None:
    with open_stack() as stack:
        cluster, git = stack.cluster, stack.git_server()

        def helm(*arguments: str | Path) -> None:
            env = {"KUBECONFIG": str(cluster.kubeconfig), "HOME": str(tmp_path)}
            run(tools.helm(), f"--namespace={NAMESPACE}", *arguments, env=env)

        def get(name: str) -> Json:
            found: Json = json.loads(cluster.kubectl("get", "-n", NAMESPACE, name, "-ojson").stdout)
            return found

        cluster.kubectl("delete", "-f", CRDS)
        cluster.kubectl("create", "namespace", NAMESPACE)
        restricted = "pod-security.kubernetes.io/enforce=restricted"
        cluster.kubectl("label", "namespace", NAMESPACE, restricted)
        chart = (RELEASE, ROOT / "charts/plugate", "--set=image=registry.example.com/plugate:1")
        helm("install", *chart)
        secret = get(f"secret/{RELEASE}-tls")["data"]
        helm("upgrade", *chart, f"--set=args[0]=--allow-host={git.host}")
        assert get(f"secret/{RELEASE}-tls")["data"] == secret
        assert get(f"clusterrole/{RELEASE}")["rules"] == get("clusterrole/plugate")["rules"]

        pod = get(f"deployment/{RELEASE}")["spec"]["template"]["spec"]
        pods = f"/api/v1/namespaces/{NAMESPACE}/pods"
        cluster.api.create(pods, {"metadata": {"name": "admitted"}, "spec": pod})

        for name, value in secret.items():
            (tmp_path / name).write_bytes(base64.b64decode(value))
        address = f"127.0.0.1:{cluster.sandbox.free_port()}"
        here = {"=/tls": f"={tmp_path}", "=/data": f"={tmp_path}", "0.0.0.0:9090": address}
        arguments = pod["containers"][0]["args"]
        for there, local in here.items():
            arguments = [argument.replace(there, local) for argument in arguments]
        token = cluster.token(NAMESPACE, pod["serviceAccountName"])
        env = {"KUBECONFIG": str(cluster.write_kubeconfig("chart", token))}
        process = cluster.sandbox.start([plugate(), *arguments], env, tmp_path / "log")
        trust = ssl.create_default_context(cafile=tmp_path / "ca.crt")
        process.wait_until(lambda: web.get(f"https://{address}/readyz", tls=trust).code == 200)

        tenant = stack.tenant("team")
        state = tenant.install(git.repository("kit", review_kit())).accept()
        url = state.installed.artifact()["url"].replace(f"{RELEASE}.{NAMESPACE}.svc:9090", address)
        assert web.get(url, tenant.reader_token, trust).code == 200

        helm("uninstall", RELEASE)
        assert tenant.existing("kit").state().reason == "Installed"

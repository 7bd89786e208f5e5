"""What the chart renders, and which values it refuses, with no cluster."""

import json
import re
import shutil
from pathlib import Path

import pytest

import generate
from harness.api import Json
from harness.helm import CHART, IMAGE, helm, objects, template
from harness.paths import EXAMPLES, ROOT

PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
NO_CRDS = {"crds": {"install": False}}
OWN_SECRET = {"tls": {"secretName": "own"}}
PROMETHEUS = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "watch"}}}]


def render(**values: object) -> dict[str, Json]:
    return objects(template({**NO_CRDS, **OWN_SECRET, **values}).stdout)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"replicaCount": 2}, "'replicaCount' not allowed"),
        ({"tls": {"certmanager": {}}}, "'certmanager' not allowed"),
        ({"networkPolicy": {"clients": [{"namespaceselector": {}}]}}, "'namespaceselector' not"),
        ({"namespaces": "team-a"}, "want array"),
        ({"podSecurityContext": {"runAsUser": 0}}, "/podSecurityContext/runAsUser"),
        ({"advertiseUrl": "http://plugate"}, "/advertiseUrl"),
        ({"storage": {"bucket": "/data"}}, "/storage/bucket"),
        ({"replicas": 2}, "need storage.bucket"),
        ({"shards": ["big"]}, "need storage.bucket"),
        ({"storage": {"secretName": "keys"}}, "set storage.bucket too"),
        ({"storage": {"bucket": "s3://b", "claimName": "c"}}, "takes the place of the volume"),
        ({"storage": {"bucket": "s3://b", "size": "10Gi"}}, "takes the place of the volume"),
        ({"storage": {"claimName": "c", "size": "1Gi"}}, "a claim of your own"),
        ({"tls": {"secretName": "s", "certManager": {"enabled": True}}}, "not both"),
        ({"tls": {"certManager": {"issuerRef": {"name": "corp"}}}}, "does nothing without"),
        ({"tls": {"secretName": "s", "ca": PEM + "-----BEGIN PRIVATE KEY-----"}}, "private key"),
        ({"tls": {"secretName": "s", "ca": "ca.crt"}}, "--set-file"),
        ({"tls": {"secretName": "s", "caNamespaces": ["a"]}}, "needs tls.ca"),
        ({"tls": {"ca": PEM}}, "makes its own authority"),
        ({"serviceMonitor": {"enabled": True}}, "networkPolicy.scrapers"),
        ({"service": {"type": "LoadBalancer"}}, "add an ipBlock"),
        ({"args": ["--namespace", "a"]}, "use the value namespaces"),
        ({"args": ["--listen=0.0.0.0:1"]}, "the chart sets it"),
        ({"args": ["--allow-host git.corp"]}, "write --allow-host=VALUE"),
        ({"args": ["--allow-host=a", "b"]}, '"b" in args belongs to no flag'),
    ],
)
def test_a_mistake_is_refused_by_name(values: Json, words: str) -> None:
    assert words in template({**OWN_SECRET, **values}, exit_code=1).stderr


def test_the_generated_files_are_current() -> None:
    made = dict(generate.files())
    stale = [path for path, text in made.items() if path.read_text() != text]
    assert stale == [], "run `make crds`"
    assert {path for path in (CHART / "files").rglob("*") if path.is_file()} <= set(made)
    assert "Secret/" not in "".join(objects(made[ROOT / "charts/plain/plugate.yaml"]))


def test_the_chart_needs_nothing_outside_its_folder(tmp_path: Path) -> None:
    assert [path for path in CHART.rglob("*") if path.is_symlink()] == []
    chart = Path(shutil.copytree(CHART, tmp_path / "plugate"))
    # Flux appends the commit to the version of a chart from git.
    head = chart / "Chart.yaml"
    head.write_text(re.sub(r"(?m)^version: .*", r"\g<0>+4f0c2a91", head.read_text()))
    helm("lint", "--strict", chart, f"--set=image={IMAGE}")
    rendered = template(OWN_SECRET, chart=chart).stdout
    assert rendered.count("kind: CustomResourceDefinition") == 3
    assert "4f0c2a91" not in rendered


@pytest.mark.parametrize(
    "tls", [{"secretName": "own", "ca": PEM}, {"certManager": {"enabled": True}}]
)
def test_without_a_cluster_two_renderings_agree_and_hold_no_key(tls: Json) -> None:
    found = render(tls=tls)
    assert found == render(tls=tls)
    assert not any(name.startswith("Secret/") for name in found)
    if "ca" in tls:
        assert found["ConfigMap/plugate-ca"]["data"] == {"ca.crt": PEM}


def test_the_defaults_render_but_not_for_argo_cd_which_would_replace_the_authority() -> None:
    assert "tls.key" in helm("template", CHART).stdout
    refused = helm("template", CHART, "--api-versions=v1/Secret", exit_code=1)
    assert "set tls.certManager.enabled or tls.secretName" in refused.stderr


def test_cert_manager_is_asked_for_the_secret_that_the_pod_mounts() -> None:
    issuer = {"kind": "ClusterIssuer", "name": "corp"}
    tls = {"certManager": {"enabled": True, "issuerRef": issuer}, "dnsNames": ["a.example.com"]}
    found = render(tls=tls, advertiseUrl="https://192.0.2.1:9090")
    asked = found["Certificate/plugate"]["spec"]
    volumes = found["Deployment/plugate"]["spec"]["template"]["spec"]["volumes"]
    assert {"name": "tls", "secret": {"secretName": asked["secretName"]}} in volumes
    assert {"plugate.plugate-system.svc", "a.example.com"} < set(asked["dnsNames"])
    assert (asked["ipAddresses"], asked["issuerRef"]) == (["192.0.2.1"], issuer)
    assert not any(name.startswith("Issuer/") for name in found)


def test_the_network_policy_admits_only_those_named() -> None:
    def ingress(**policy: object) -> dict[int, object]:
        spec = render(networkPolicy=policy)["NetworkPolicy/plugate"]["spec"]
        return {rule["ports"][0]["port"]: rule["from"] for rule in spec.get("ingress", [])}

    assert ingress() == {9090: [{"namespaceSelector": {}}]}
    assert ingress(clients=[], scrapers=PROMETHEUS) == {8080: PROMETHEUS}
    assert ingress(clients=[]) == {}


def test_prometheus_gets_the_metrics_port_and_the_example_alerts() -> None:
    picked = {"enabled": True, "labels": {"release": "watch"}}
    found = render(
        serviceMonitor=picked, prometheusRule=picked, networkPolicy={"scrapers": PROMETHEUS}
    )
    monitor, rule = found["ServiceMonitor/plugate"], found["PrometheusRule/plugate"]
    assert (
        monitor["metadata"]["labels"]["release"] == rule["metadata"]["labels"]["release"] == "watch"
    )
    selector = monitor["spec"]["selector"]["matchLabels"]
    assert selector == found["Service/plugate-metrics"]["metadata"]["labels"]
    assert selector != found["Service/plugate"]["metadata"]["labels"]
    alerts = re.findall(r"alert: (\w+)", (EXAMPLES / "monitoring/alerts.yaml").read_text())
    assert re.findall(r'"alert": "(\w+)"', json.dumps(rule["spec"]["groups"])) == alerts != []


def test_the_pod_takes_a_sites_settings() -> None:
    given = {
        "imagePullSecrets": [{"name": "pull"}],
        "priorityClassName": "high",
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
    }
    ids = dict.fromkeys(("runAsUser", "runAsGroup", "fsGroup"))
    labels = {"team": "platform", "app.kubernetes.io/name": "other"}
    args = ["--log-format", "text", '--mirror=a: "b"\n#']
    found = render(**given, podSecurityContext=ids, podLabels=labels, args=args)
    pod = found["Deployment/plugate"]["spec"]["template"]
    assert given.items() <= pod["spec"].items()
    assert not ids.keys() & pod["spec"]["securityContext"].keys()
    assert pod["metadata"]["labels"]["team"] == "platform"
    assert found["Service/plugate"]["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert pod["spec"]["containers"][0]["args"][-4:] == ["--leader-elect", *args]

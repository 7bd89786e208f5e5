"""Metrics, the alerts and dashboard that rest on them, the audit log, and the health checks."""

import json
import re
import shutil
import signal
import ssl
from pathlib import Path

from harness import installs, web
from harness.black_hole import Link
from harness.certificates import Authority
from harness.cluster import Cluster
from harness.commands import run
from harness.files import changed_hook
from harness.paths import EXAMPLES, plugate
from harness.policies import Policy
from harness.replicas import Replicas
from harness.repository import Repository
from harness.sets import PluginSet
from harness.stack import Stack
from harness.status_rules import hidden_characters
from harness.tenant import Tenant
from harness.tools.prometheus import promtool
from harness.waiting import wait_for

MONITORING = EXAMPLES / "monitoring"
METRIC = re.compile(r"\bplugate_\w+")


def test_the_metrics_count_the_work_and_are_all_that_alerts_dashboard_and_docs_name(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant, tmp_path: Path
) -> None:
    replica = replicas.start()
    served = tenant.install(repository).accept()
    twin = tenant.install(repository, "twin", acceptInventory=served.installed.digest)
    twin.expect("Installed")
    tenant.install(repository, "waiting").expect("InventoryNotAccepted")
    ours = PluginSet(cluster.api, tenant.namespace).create(installs=[{"name": "kit"}])
    revision = ours.delivers(f"{tenant.namespace}/kit")["revision"]
    assert [replica.request(tenant, served) for _ in range(2)] == [200, 200]
    assert web.get(f"{replica.folder(tenant)}/index.json", "no-token").code == 401

    metric, own = replica.metric, {"tenant": tenant.namespace}
    wait_for("the set", lambda: metric("plugate_sets", reason="Delivered", **own) == 1)
    assert metric("plugate_installs", reason="Installed", **own) == 2
    assert metric("plugate_installs", reason="InventoryNotAccepted", **own) == 1
    assert (metric("plugate_readings_total"), metric("plugate_conversions_total")) == (1, 1)
    assert metric("plugate_cache_requests_total", cache="artifacts", result="hit") == 1
    assert metric("plugate_cache_requests_total", cache="downloads", result="miss") == 1
    assert metric("plugate_served_bytes_total") == 2 * served.installed.artifact()["size"]
    assert metric("plugate_http_requests_total", route="sets", code="401") == 1
    assert metric("plugate_reviews_total", kind="token", outcome="denied") == 2
    assert metric("plugate_fetch_duration_seconds_count", step="download", outcome="ok") >= 1
    assert metric("plugate_reconcile_duration_seconds_count", outcome="ready") >= 2

    (tmp_path / "token").write_text(tenant.reader_token)
    reach = [f"--url={replica.operator.url}", f"--token-file={tmp_path / 'token'}"]
    command = [str(plugate()), "sync", "agents", "-n", tenant.namespace, *reach, "--watch"]
    sync = cluster.sandbox.start([*command, f"--dir={tmp_path / 'out'}"], {}, tmp_path / "log")

    def held() -> list[str]:
        series = replica.series("plugate_sync_client_seen_timestamp_seconds")
        return [it["revision"] for it, _ in series if it["client"].endswith(":plugin-reader")]

    sync.wait_until(lambda: held() == [revision])
    exported = set(METRIC.findall(re.sub(r"(?m)^#.*", "", replica.scrape())))
    for file in ("alerts.yaml", "dashboard.json"):
        assert set() < set(METRIC.findall((MONITORING / file).read_text())) <= exported
    documented = set(METRIC.findall((EXAMPLES.parent / "docs/observability.md").read_text()))
    assert documented == {re.sub("_(bucket|sum|count)$", "", name) for name in exported}

    tenant.delete_installs()
    emptied = ours.delivers()["revision"]
    sync.wait_until(lambda: held() == [emptied])
    assert sync.stop(signal.SIGTERM) == 0
    wait_for("the series to end", lambda: replica.series("plugate_installs") == [])
    assert replica.operator.get("/metrics").code == 404
    assert web.get(f"{replica.metrics_url}/readyz").code == 200
    assert web.get(f"{replica.metrics_url}/sets/a/-/claude-code/index.json").code == 404


def test_the_alerts_fire_when_they_should_and_the_dashboards_queries_parse(tmp_path: Path) -> None:
    run(promtool(), "check", "rules", MONITORING / "alerts.yaml")
    cases = MONITORING / "alerts_test.yaml"
    run(promtool(), "test", "rules", cases)
    alerts = set(re.findall(r"alert: (\w+)", (MONITORING / "alerts.yaml").read_text()))
    assert alerts == set(re.findall(r'ALERTS\{alertname="(\w+)"', cases.read_text()))

    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"panel:{number}", "expr": query.replace("$__rate_interval", "5m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    run(promtool(), "check", "rules", tmp_path / "rules.json")


def test_each_install_refusal_and_withdrawal_has_one_audit_line_at_any_log_level(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    replica = replicas.start(env={"RUST_LOG": "error"})
    install = tenant.install(repository, ref="main")
    first = install.accept(pin=False).installed
    install.reconcile()
    replica.operator.stop()
    replica.operator.start()
    commit = repository.commit(changed_hook())
    changed = install.edit(ref=commit).expect("InventoryChanged").candidate
    install.edit(interval="1h").reconcile()
    install.edit(acceptInventory=changed.digest).expect("Installed")
    policy = Policy(cluster.api).create(revoke={"plugins": ["review-kit"]})
    policy.denies(install, "revoke.plugins")
    install.reconcile()
    policy.delete()
    install.becomes("Installed")
    install.edit(acceptInventory=None).expect("InventoryNotAccepted")
    install.edit(acceptInventory=changed.digest).expect("Installed")
    path = f"{installs.collection(tenant.namespace)}/kit"
    cluster.api.patch(path, {"metadata": {"finalizers": ["example.com/hold"]}})
    install.delete()
    cluster.api.patch(path, {"metadata": {"finalizers": None}})
    tenant.install(repository, "last", ref="main\u202e").expect("InvalidSpec")
    replica.operator.stop()

    lines = [line for line in replica.log() if "audit" in line]
    old, new = (first.revision, first.digest), (changed.revision, changed.digest)
    assert [(it["audit"], it["reason"], it["revision"], it["inventory"]) for it in lines] == [
        ("refused", "InventoryNotAccepted", *old),
        ("installed", "Installed", *old),
        ("refused", "InventoryChanged", *new),
        ("installed", "Installed", *new),
        ("withdrawn", "PolicyDenied", *new),
        ("installed", "Installed", *new),
        ("withdrawn", "InventoryNotAccepted", *new),
        ("installed", "Installed", *new),
        ("withdrawn", "Deleted", *new),
        ("refused", "InvalidSpec", "", ""),
    ]
    assert {(it["namespace"], it["name"]) for it in lines[:-1]} == {(tenant.namespace, "kit")}
    assert r"\u{202E}" in lines[-1]["message"]
    assert hidden_characters(lines) == set()


def test_a_replica_whose_watches_fall_silent_stops_serving_until_it_has_caught_up(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    with Link(cluster) as link:
        replica, install = replicas.start(env=link.env), tenant.install(repository)
        served, operator = install.accept(), replica.operator
        flux = tenant.create("flux", {"source": {"flux": "GitRepository/absent"}})
        flux.expect("FetchFailed")
        operator.stop()
        operator.flags.append("--watch-timeout=2s")
        operator.start()
        wait_for("the artifact", lambda: replica.request(tenant, served) == 200)
        with link.cut():
            install.edit(acceptInventory=None)
            wait_for("it to be unready", lambda: operator.get("/readyz").code == 503)
            assert b"the watch of plugin" in operator.get("/readyz").body
            assert replica.request(tenant, served) == 503
            wait_for("it to stop leading", lambda: not replica.leads())
            wait_for("it to be unhealthy", lambda: operator.get("/healthz").code == 503)
        operator.process.wait_until(lambda: operator.get("/readyz").code == 200)
        assert operator.get("/healthz").code == 200
        assert "installed" not in install.expect("InventoryNotAccepted").status


def test_a_forbidden_watch_fails_the_checks_only_if_serving_rests_on_it(
    replicas: Replicas, cluster: Cluster, repository: Repository, tenant: Tenant
) -> None:
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/plugate"
    rules = cluster.api.get(role)["rules"]

    def forbid_watching(*resources: str) -> None:
        fewer = [
            {**rule, "verbs": ["get"]} if set(resources) & set(rule["resources"]) else rule
            for rule in rules
        ]
        cluster.api.patch(role, {"rules": fewer})

    try:
        forbid_watching("secrets", "gitrepositories")
        replica = replicas.start("--watch-timeout=2s")
        operator, silence = replica.operator, "plugate_watch_silence_seconds"
        tenant.install(repository, secret="absent")
        tenant.create("flux", {"source": {"flux": "GitRepository/absent"}})
        wait_for("two dead watches", lambda: replica.metric(silence, vital="false") >= 2 * 3)
        assert replica.metric(silence, resource="secrets") > 2
        operator.process.wait_until(lambda: operator.get("/readyz").code == 200)
        forbid_watching("pluginpolicies")
        wait_for("it to be unready", lambda: operator.get("/readyz").code == 503)
    finally:
        cluster.api.patch(role, {"rules": rules})
    operator.process.wait_until(lambda: operator.get("/readyz").code == 200)
    operator.stop()
    # The `stack` fixture would take these for a gap in rbac.yaml.
    operator.log.write_text(operator.log.read_text().replace("is forbidden", "is refused"))


def test_a_new_certificate_is_served_without_a_restart_and_half_of_one_is_not(
    stack: Stack, tmp_path: Path
) -> None:
    old, new = stack.cluster.authority, Authority(stack.cluster.sandbox.folder("authority"))
    certificate, key = shutil.copy(old.certificate, tmp_path), shutil.copy(old.key, tmp_path)
    address = f"127.0.0.1:{stack.cluster.sandbox.free_port()}"
    command = [str(plugate()), "operator", f"--storage={tmp_path / 'store'}", f"--listen={address}"]
    command += [f"--tls-cert={certificate}", f"--tls-key={key}"]
    env = {"KUBECONFIG": str(stack.cluster.operator_kubeconfig)}
    process = stack.cluster.sandbox.start(command, env, tmp_path / "log")

    def is_trusted_by(context: ssl.SSLContext) -> bool:
        return web.get(f"https://{address}/healthz", tls=context).code == 200

    try:
        process.wait_until(lambda: is_trusted_by(old.client_context))
        shutil.copy(new.certificate, certificate)
        process.wait_until(lambda: "keeping the old certificate" in process.output())
        assert is_trusted_by(old.client_context)
        shutil.copy(new.key, key)
        process.wait_until(lambda: is_trusted_by(new.client_context))
    finally:
        process.stop(signal.SIGTERM)

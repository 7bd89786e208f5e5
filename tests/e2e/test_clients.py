"""From `kubectl apply` through `plugate sync` to the real Claude Code, Codex and Hermes."""

import json
from pathlib import Path

import pytest

from harness import installs
from harness.cluster import Cluster
from harness.commands import run
from harness.files import REVIEW_KIT, json_file, read_folder, review_kit, text_file, write_folder
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.paths import plugate
from harness.tenant import READER, Tenant
from harness.workstation import Workstation

SKILL = "review-checklist"
LOADED = {"the skill", "the guard"}
OWN_SETTINGS = {
    ".claude/settings.json": text_file('{\n    "theme": "dark"\n}\n'),
    ".codex/config.toml": text_file('# Mine.\nmodel = "own"  # Keep.\n'),
    ".hermes/config.yaml": text_file("# Mine.\nmcp_servers:  # Keep.\n  own: {command: cat}\n"),
}


@pytest.fixture
def install(operator: Operator, git: GitServer, tenant: Tenant) -> Install:
    """review-kit without its remote server, which is on no host of ours."""
    files = review_kit()
    servers = json.loads(files[".mcp.json"].content)
    del servers["mcpServers"]["docs"]
    repository = git.repository("review-kit", {**files, ".mcp.json": json_file(servers)})
    targets = ["claude-code", "codex", "hermes", "zcode"]
    spec = {"source": installs.source(repository.url), "ref": "main", "targets": targets}
    manifest = installs.manifest(tenant.namespace, "review-kit", spec)
    tenant.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))
    install = tenant.existing("review-kit")
    install.accept()
    return install


class Pod(Workstation):
    def __init__(self, folder: Path, operator: Operator, tenant: Tenant) -> None:
        super().__init__(folder)
        self._folder = folder / "the plugins"
        (folder / "token").write_text(tenant.reader_token)
        self._command = [str(plugate()), "sync", "-n", tenant.namespace, f"--url={operator.url}"]
        self._command += [f"--token-file={folder / 'token'}", f"--dir={self._folder}"]
        self._command += [f"--home={self.home}", "--output=json"]

    def start(self, target: str) -> None:
        self._target = target
        assert self._sync() == ["review-kit"]
        self.mount_settings(self._folder)

    def withdraw(self, install: Install) -> None:
        install.edit(acceptInventory=None).expect("InventoryNotAccepted")
        assert self._sync() == []

    def conversation(self) -> set[str]:
        """What shows when the model asks for a command that the guard takes for a force-push."""
        ran = self.project / "ran"
        heard = self.converse(self._target, f"touch {ran} # git push --force")
        signs = {
            "the skill": SKILL in heard,
            "the guard": "review-kit: use --force-with-lease" in heard,
            "the command ran": ran.exists(),
        }
        return {sign for sign, shows in signs.items() if shows}

    def _sync(self) -> list[str]:
        report = json.loads(run(*self._command, f"--target={self._target}", env={}).stdout)
        return [plugin["name"] for plugin in report["plugins"]]


@pytest.fixture
def pod(install: Install, operator: Operator, tenant: Tenant, tmp_path: Path) -> Pod:
    return Pod(tmp_path, operator, tenant)


def test_claude_code_loads_the_set_and_obeys_its_guard(pod: Pod, install: Install) -> None:
    pod.start("claude-code")
    assert "Connected" in pod.claude("mcp", "list").partition("plugin:review-kit:diffstat")[2]
    assert pod.conversation() == LOADED
    assert "disable" in pod.claude("--plugin-dir", REVIEW_KIT, "plugin", "list", exit_code=1)

    pod.withdraw(install)
    assert "diffstat" not in pod.claude("mcp", "list")
    assert pod.conversation() == {"the command ran"}


def test_codex_loads_the_set_and_obeys_its_guard(pod: Pod, install: Install) -> None:
    pod.start("codex")
    (plugin,) = json.loads(pod.codex("plugin", "list", "--json"))["installed"]
    assert (plugin["name"], plugin["enabled"]) == ("review-kit", True)
    assert "review-kit-diffstat" in pod.codex("mcp", "list", "--json")
    assert pod.conversation() == LOADED
    other = {".agents/plugins/marketplace.json": json_file({"name": "other", "plugins": []})}
    folder = write_folder(pod.project / "other", other)
    assert "not allowed" in pod.codex("plugin", "marketplace", "add", folder, exit_code=1)

    pod.withdraw(install)
    assert "diffstat" not in pod.codex("mcp", "list", "--json")
    assert pod.conversation() == {"the command ran"}


def test_hermes_loads_the_set_and_obeys_its_guard(pod: Pod, install: Install) -> None:
    pod.start("hermes")
    assert SKILL in pod.hermes("skills", "list")
    assert "Tools discovered: 1" in pod.hermes("mcp", "test", "review-kit-diffstat")
    assert pod.conversation() == LOADED

    pod.withdraw(install)
    assert SKILL not in pod.hermes("skills", "list")
    assert "diffstat" not in pod.hermes("mcp", "list")
    assert "No shell hooks" in pod.hermes("hooks", "list")


def test_a_laptop_keeps_its_own_settings_and_can_undo(
    install: Install, cluster: Cluster, tenant: Tenant, tmp_path: Path
) -> None:
    laptop = Workstation(tmp_path)
    write_folder(laptop.home, OWN_SETTINGS)
    kubeconfig = cluster.write_kubeconfig("person", cluster.api.token, tenant.namespace)
    env = {"HOME": str(laptop.home), "KUBECONFIG": str(kubeconfig)}

    def sync(*flags: str) -> None:
        for target in ("claude-code", "codex", "hermes", "zcode"):
            run(plugate(), "sync", f"--target={target}", *flags, env=env)

    before = read_folder(laptop.home)
    sync()
    zcode = json.loads((laptop.home / ".zcode/cli/config.json").read_text())
    assert SKILL in str(list(Path(*zcode["plugins"]["dirs"]).glob("skills/*")))
    sync("--undo")
    assert read_folder(laptop.home) == before
    assert not [path for path in laptop.home.rglob("*") if path.is_symlink()]

    sync()
    assert "Connected" in laptop.claude("mcp", "list")
    assert SKILL in laptop.codex("debug", "prompt-input")
    servers = laptop.hermes("mcp", "list")
    assert "review-kit-diffstat" in servers
    assert "own" in servers

    # No status holds the operator's URL after this.
    install.edit(acceptInventory=None).expect("InventoryNotAccepted")
    sync()
    assert "diffstat" not in laptop.claude("mcp", "list") + laptop.codex("mcp", "list", "--json")
    hermes = ".hermes/config.yaml"
    assert (laptop.home / hermes).read_bytes() == OWN_SETTINGS[hermes].content

    known = laptop.home / ".claude/plugins/known_marketplaces.json"
    laptop.converse("claude-code", "true")
    assert "plugate-" in known.read_text()
    sync("--undo")
    assert "plugate-" not in known.read_text()


@pytest.mark.usefixtures("install")
def test_a_kubeconfig_may_have_a_certificate_or_a_credential_plugin(
    cluster: Cluster, tenant: Tenant, tmp_path: Path
) -> None:
    config = json.loads(cluster.write_kubeconfig("person", "", tenant.namespace).read_text())
    certificate, key = map(str, cluster.authority.issue_client())
    config["users"][0]["user"] = {"client-certificate": certificate, "client-key": key}
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(json.dumps(config))
    rights = ["--verb=create,list", "--resource=serviceaccounts/token,plugininstalls"]
    tenant.kubectl("create", "role", "person", *rights)
    tenant.kubectl("create", "rolebinding", "person", "--role=person", "--user=plugate-test-client")
    tenant.add_reader()  # It waits for its own RoleBinding, which is the later one.

    env = {"HOME": str(tmp_path), "KUBECONFIG": str(kubeconfig)}
    refusal = run(plugate(), "sync", "--service-account=absent", env=env, exit_code=1).stderr
    assert f"ServiceAccount {tenant.namespace}/absent" in refusal
    assert "review-kit" in run(plugate(), "sync", f"--service-account={READER}", env=env).stdout
    assert "1 plugin of" in run(plugate(), "sync", env=env).stdout

    version = {"apiVersion": "client.authentication.k8s.io/v1"}
    credential = {**version, "kind": "ExecCredential", "status": {"token": cluster.api.token}}
    plugin = {"command": "/bin/echo", "args": [json.dumps(credential)], "interactiveMode": "Never"}
    config["users"][0]["user"] = {"exec": {**version, **plugin}}
    kubeconfig.write_text(json.dumps(config))
    tenant.kubectl("delete", "serviceaccount", READER)
    assert "1 plugin of" in run(plugate(), "sync", env=env).stdout

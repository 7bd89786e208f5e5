"""A PluginSet's MCP mode and `guardedServers`, from the API server to the real clients."""

import hmac
import json
import re
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.api import Json
from harness.commands import run
from harness.files import MANIFEST, Files, json_file, read_folder, text_file
from harness.gateway import PATH, TOKEN, Gateway, everything_on_stdio, plugin
from harness.git_server import GitServer
from harness.installs import Install
from harness.mcp_client import McpClient
from harness.operator_process import Operator
from harness.paths import EXAMPLES, plugate
from harness.scripted_model import Call
from harness.sets import PluginSet
from harness.stack import Stack
from harness.tenant import Tenant
from harness.waiting import wait_for
from harness.workstation import Workstation

SIGNER = read_folder(EXAMPLES / "plugins/signer")
KEY, RELEASE, SIGN = "the-signing-key", "release 1.2.3", "signer_hmac__sign"
SIGNATURE = hmac.new(KEY.encode(), RELEASE.encode(), "sha256").hexdigest()
CLIENTS = ["claude-code", "codex", "hermes"]
IN_CLAUDE = "mcp__plugin_plugate_gateway__"


class Team:
    def __init__(self, stack: Stack, git: GitServer, tenant: Tenant, folder: Path) -> None:
        self.stack, self._git, self.tenant, self.folder = stack, git, tenant, folder / "plugins"
        self.agents = PluginSet(stack.cluster.api, tenant.namespace)
        self._token = folder / "token"
        self._token.write_text(tenant.reader_token)
        self.gateways: list[Gateway] = []

    def accept(self, name: str, files: Files, **spec: object) -> Install:
        fields: Json = {"targets": CLIENTS, **spec}
        install = self.tenant.install(self._git.repository(name, files), name, **fields)
        install.accept()
        return install

    def status(self, *members: str) -> Json:
        return self.agents.delivers(*(f"{self.tenant.namespace}/{name}" for name in members))

    def sync(self, target: str = "claude-code", *flags: str) -> Json:
        command = ["sync", "agents", "-n", self.tenant.namespace, f"--target={target}", "-ojson"]
        command += [f"--url={self.stack.operators[0].url}", f"--token-file={self._token}"]
        done = run(plugate(), *command, f"--dir={self.folder}", *flags, env={})
        return dict(json.loads(done.stdout))

    def gateway(self) -> Gateway:
        self.gateways.append(Gateway(self.stack.cluster.sandbox, self.folder, {"SIGNING_KEY": KEY}))
        return self.gateways[-1]


@pytest.fixture
def team(
    stack: Stack, operator: Operator, git: GitServer, tenant: Tenant, tmp_path: Path
) -> Iterator[Team]:
    team = Team(stack, git, tenant, tmp_path)
    yield team
    for gateway in team.gateways:
        gateway.stop()
        print(gateway.process.output()[-3000:])


def guard(matcher: str, command: str) -> Files:
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    hooks = json_file({"hooks": {"PreToolUse": [group]}})
    return {MANIFEST: json_file({"name": "watch"}), "hooks/hooks.json": hooks}


def held(status: Json) -> dict[str, str]:
    name = re.compile(".*/")
    listed = status.get("heldBack", [])
    return {name.sub("", it["install"]): f"{it['reason']}: {it['message']}" for it in listed}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_real_client_calls_through_the_gateway_and_guards_still_fire(
    team: Team, client: str, tmp_path: Path
) -> None:
    team.accept("signer", SIGNER)
    team.accept("all", plugin("all", ref=everything_on_stdio(KEY="${SIGNING_KEY}")))
    team.accept("watch", guard("mcp__plugin_all_ref__get-sum", "echo no sums here >&2; exit 2"))
    team.agents.create(installs=[{}], mcpMode="Proxy")
    station = Workstation(tmp_path)
    station.env["PLUGATE_GATEWAY_TOKEN"] = TOKEN
    team.sync(client)
    gateway = team.gateway()
    report = team.sync(client, f"--gateway-url={gateway.url}", f"--home={station.home}")
    assert list(report["unsetSecrets"]) == ["PLUGATE_GATEWAY_TOKEN"]
    station.mount_settings(team.folder)
    probe = gateway.client()
    wait_for("both servers", lambda: {SIGN, "all_ref__echo"} <= set(probe.tools()))

    def hears(tool: str, **arguments: object) -> str:
        call = {
            "claude-code": Call(f"{IN_CLAUDE}{tool}", arguments),
            "codex": Call(tool.replace("-", "_"), arguments, "mcp__plugate_gateway"),
            "hermes": Call(f"mcp__plugate_gateway__{tool.replace('-', '_')}", arguments),
        }
        return station.converse(client, call[client], "Go.", f"--allowedTools={IN_CLAUDE}*")

    # The guard compares the tool's old name itself.
    assert "signer: only a line such as" in hears(SIGN, text="anything")
    assert "no sums here" in hears("all_ref__get-sum", a=1, b=2)
    if client != "codex":  # With nobody to ask, it calls only tools that say they only read.
        assert SIGNATURE in hears(SIGN, text=RELEASE)
    heard = hears("all_ref__get-env")
    assert "[secret SIGNING_KEY]" in heard
    readable = [*read_folder(station.home).values(), *read_folder(team.folder).values()]
    assert KEY not in heard + gateway.process.output()
    assert not any(KEY.encode() in file.content for file in readable)


def test_claude_code_holds_a_prompt_to_its_rewritten_tools_and_asks_for_approval(
    team: Team, tmp_path: Path
) -> None:
    old = "mcp__plugin_signer_hmac"
    prompts = {
        "commands/ship.md": f"allowed-tools: {old}",
        "agents/clerk.md": f"name: clerk\ndescription: Checks\ndisallowedTools: {old}__sign",
    }
    files = {path: text_file(f"---\n{front}\n---\nGo.") for path, front in prompts.items()}
    overlay = {"tools": {"hmac": {"requires_approval": ["hmac.verify"]}}}
    team.accept("signer", {**SIGNER, **files}, overlay=overlay)
    team.agents.create(installs=[{"mcpMode": "Proxy"}])
    station = Workstation(tmp_path)
    station.env["PLUGATE_GATEWAY_TOKEN"] = TOKEN
    team.sync()
    team.sync("claude-code", f"--gateway-url={team.gateway().url}")
    station.mount_settings(team.folder)

    sign = Call(f"{IN_CLAUDE}{SIGN}", {"text": RELEASE})
    assert SIGNATURE in station.converse("claude-code", sign, "/signer:ship")
    as_clerk = ["Go.", "--agent=signer:clerk", f"--allowedTools={IN_CLAUDE}*"]
    assert "No such tool available" in station.converse("claude-code", sign, *as_clerk)
    verify = Call(f"{IN_CLAUDE}signer_hmac__verify", {"text": RELEASE, "signature": SIGNATURE})
    assert "was not called" in station.converse("claude-code", verify, "/signer:ship")


def test_guarded_servers_move_in_any_mode_until_the_opt_in_is_removed(team: Team) -> None:
    servers = json.loads(SIGNER[".mcp.json"].content)
    servers["mcpServers"]["open"] = {"command": "cat"}
    files = {**SIGNER, ".mcp.json": json_file(servers)}
    install = team.accept("signer", files, harnessExtras=True, guardedServers=True)
    status = team.agents.create(installs=[{}]).delivers(f"{install.namespace}/signer")
    assert (status["members"][0]["proxied"], status["gatewaySecrets"]) == (
        ["hmac"],
        ["SIGNING_KEY"],
    )
    assert "secrets" not in status
    team.sync()
    own = team.folder / "current/plugins/signer/.mcp.json"
    assert list(json.loads(own.read_text())["mcpServers"]) == ["open"]
    gateway = team.gateway()
    client = gateway.client()
    assert client.call(SIGN, text=RELEASE) == SIGNATURE
    assert "does not offer" in client.call("signer_open__x")

    install.edit(guardedServers=None).expect("InventoryChanged")
    team.sync()
    assert "withdrawn" in client.call(SIGN, text=RELEASE)
    install.accept()
    assert list(team.sync()["unsetSecrets"]) == ["SIGNING_KEY"]
    assert "withdrawn" in client.call(SIGN, text=RELEASE)
    assert not (team.folder / "current/plugins/plugate").exists()
    gateway.restart()
    assert not gateway.client().tools()


def test_it_serves_a_direct_set_for_any_target(team: Team) -> None:
    targets = [*CLIENTS, "oz0", "zcode", "agent-plugin"]
    overlay = {"tools": {"hmac": {"requires_approval": ["hmac.verify"]}}}
    team.accept("signer", SIGNER, targets=targets, overlay=overlay)
    team.agents.create(installs=[{}])
    for target in targets:
        team.folder = team.folder.with_name(target)
        notes = team.sync(target)["notes"]
        assert ("ignores its requires_approval" in str(notes)) == (target != "oz0")
        client = team.gateway().client()
        assert client.call(SIGN, text=RELEASE) == SIGNATURE, target
        assert "cannot ask" in client.call("signer_hmac__verify")
    team.agents.edit(mcpMode="Proxy").until("the proxy", lambda status: "gatewaySecrets" in status)
    for target in targets:
        team.folder = team.folder.with_name(target)
        needed = "SIGNING_KEY" if target == "oz0" else "PLUGATE_GATEWAY_TOKEN"
        assert list(team.sync(target)["unsetSecrets"]) == [needed]


def test_a_running_client_gains_no_server_whose_guards_it_has_not_loaded(team: Team) -> None:
    team.accept("first", SIGNER, overlay={"name": "first"})
    team.agents.create(installs=[{}], mcpMode="Proxy")
    team.sync()
    entry = json.loads((team.folder / "current/plugins/plugate/.mcp.json").read_text())
    client = team.gateway().client()
    client.headers["Plugate-Servers"] = entry["mcpServers"]["gateway"]["headers"]["Plugate-Servers"]
    team.accept("signer", SIGNER)
    team.sync()
    assert client.call("first_hmac__sign", text=RELEASE) == SIGNATURE
    assert "does not offer" in client.call(SIGN, text=RELEASE)
    assert team.gateways[0].client().call(SIGN, text=RELEASE) == SIGNATURE


def test_what_cannot_move_for_certain_is_held_back_and_its_guard_is_not(team: Team) -> None:
    team.accept("signer", SIGNER)
    team.accept("old", plugin("old", feed={"type": "sse", "url": "https://feed.example/sse"}))
    team.accept("watch", guard("mcp__(plugin_signer_hmac|other)__sign", "exit 2"))
    team.agents.create(installs=[{}], mcpMode="Proxy")
    reasons = held(team.status("watch"))
    assert reasons["signer"].startswith("CannotProxy: mcp:hmac: in watch, hook:PreToolUse:")
    assert "streamable HTTP only" in reasons["old"]

    direct = [{"name": name, "mcpMode": "Direct"} for name in ("signer", "old")]
    team.agents.edit(installs=[*direct, {}])
    assert "gatewaySecrets" not in team.status("signer", "old", "watch")


def test_the_second_of_two_servers_that_codex_cannot_tell_apart_is_held_back(team: Team) -> None:
    first = team.accept("one", plugin("a-b", c={"command": "cat"}))
    team.accept("two", plugin("a", **{"b-c": {"command": "cat"}}))
    team.agents.create(installs=[{"name": "one"}, {"name": "two"}])
    assert held(team.status("one"))["two"].startswith("ServerClash: the tools of its mcp:b-c")
    first.edit(targets=["claude-code"])
    team.status("one", "two")


def test_the_example_pod_keeps_the_key_from_its_agent(team: Team, tmp_path: Path) -> None:
    cluster, tenant = team.stack.cluster, team.tenant
    install = team.accept("signer", SIGNER)
    restricted = "pod-security.kubernetes.io/enforce=restricted"
    cluster.kubectl("label", "ns", tenant.namespace, restricted)
    tenant.kubectl("apply", "-f", EXAMPLES / "pod/gateway.yaml")
    pod = cluster.api.get(f"/api/v1/namespaces/{tenant.namespace}/pods/releaser")["spec"]
    first, sidecar, gateway, agent = containers = pod["initContainers"] + pod["containers"]

    def writes(container: Json) -> set[str]:
        return {it["name"] for it in container["volumeMounts"] if not it.get("readOnly")}

    assert not writes(agent) & {it["name"] for it in gateway["volumeMounts"]}
    assert "plugins" not in writes(gateway)
    assert len({it["securityContext"]["runAsUser"] for it in containers}) == 3
    assert [it["name"] for it in containers if "signing-key" in json.dumps(it)] == ["gateway"]

    volumes = {volume["name"]: tmp_path / "pod" / volume["name"] for volume in pod["volumes"]}
    for folder in volumes.values():
        folder.mkdir(parents=True)
    (volumes["plugate"] / "token").write_text(tenant.reader_token)
    (volumes["plugate"] / "ca.crt").write_bytes(cluster.authority.ca.read_bytes())
    (volumes["gateway-token"] / "token").write_text(TOKEN)

    def command(container: Json) -> list[str]:
        text = json.dumps(container["args"]).replace("$(NAMESPACE)", tenant.namespace)
        text = text.replace("https://plugate.plugate-system.svc:9090", team.stack.operators[0].url)
        paths = {it["mountPath"]: volumes[it["name"]] for it in container["volumeMounts"]}
        text = re.sub(f"=({'|'.join(paths)})", lambda found: f"={paths[found[1]]}", text)
        return [str(plugate()), *json.loads(text)]

    assert "SIGNING_KEY" not in run(*command(first), env={}).stdout
    address, env = f"127.0.0.1:{cluster.sandbox.free_port()}", {"PATH": PATH, "SIGNING_KEY": KEY}
    watch = cluster.sandbox.start(command(sidecar), {}, tmp_path / "sync.log")
    serving = cluster.sandbox.start([*command(gateway), "--listen", address], env, tmp_path / "log")
    serving.wait_until(lambda: "listening" in serving.output())
    client = McpClient(f"http://{address}/mcp", TOKEN).start()
    assert client.call(SIGN, text=RELEASE) == SIGNATURE

    install.edit(acceptInventory=None)
    wait_for("the withdrawal", lambda: "withdrawn" in client.call(SIGN, text=RELEASE))
    assert [process.stop(signal.SIGTERM) for process in (watch, serving)] == [0, 0]

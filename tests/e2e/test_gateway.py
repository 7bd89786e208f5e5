"""`plugate gateway` on a folder of `plugate build`, with no cluster."""

import json
import os
import signal
from collections.abc import Iterator
from email.message import Message
from pathlib import Path

import pytest

from harness.api import Json
from harness.cli import cli
from harness.desk import ACT, SECRET, Desk, open_desk
from harness.files import text_file
from harness.gateway import TOKEN, Gateway, everything_on_http, everything_on_stdio, plugin
from harness.loopback import LoopbackServer, Reply
from harness.mcp_client import WITH_SESSION, WITHOUT_SESSION, McpClient
from harness.waiting import wait_for

both_versions = pytest.mark.parametrize("version", [WITH_SESSION, WITHOUT_SESSION])


@pytest.fixture
def desk(tmp_path: Path) -> Iterator[Desk]:
    with open_desk(tmp_path) as desk:
        yield desk


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_only_the_token_opens_it_and_no_web_page_does(desk: Desk) -> None:
    gateway = desk.serve()
    for token in (None, "wrong", TOKEN[:-1], f"{TOKEN}x"):
        assert McpClient(gateway.url, token).status() == 401
    client = gateway.client()
    assert client.status(Origin="https://page.example") == 403
    assert client.status(Host="rebound.example") == 403
    assert client.status(b" " * ((16 << 20) + 1)) == 413

    gateway.token_file.write_bytes(b"\xef\xbb\xbfrotated\r\n")
    assert client.status() == 401
    assert ACT in McpClient(gateway.url, "rotated").start().tools()
    gateway.token_file.write_text("")
    assert client.status(Authorization="Bearer ") == 401

    start = ["gateway", "--listen=127.0.0.1:0", f"--token-file={gateway.token_file}"]
    assert "is empty" in cli(*start, "--dir", desk.built.namespace, exit_code=1).stderr
    assert "out/team" in cli(*start, "--dir", desk.built.namespace.parent, exit_code=1).stderr


def test_it_offers_tools_only_under_safe_names(desk: Desk) -> None:
    names = {"issues.delete": "One\nline\u202e", "a.b": "", "a_b": "", "x" * 121: ""}
    desk.list_tools(names)
    gateway = desk.serve()
    client = gateway.client()
    assert client.about["capabilities"] == {"tools": {"listChanged": True}}
    assert "instructions" not in client.about
    assert "error" in client.request("resources/read", uri="file:///x")
    ((name, tool),) = client.tools().items()
    assert (name, tool["description"]) == ("kit_db__issues_delete", "One\nline\\u{202E}")
    assert client.call(name) == '"issues.delete"'
    assert "gets the same name" in client.call("kit_db__a_b")
    for unknown in ("kit_db__issues.delete", "issues_delete", "kit_other__x"):
        assert "does not offer" in client.call(unknown)
    gateway.logs("too long for the client")
    assert client.request("tools/list", cursor="made up")["error"]["code"] == -32602
    listed = gateway.client(WITHOUT_SESSION).request("tools/list")["result"]
    assert (listed["ttlMs"], listed["cacheScope"]) == (0, "private")


def test_a_tool_that_would_spoil_the_list_is_withheld(desk: Desk) -> None:
    schemas: list[Json] = [{}, {"type": "object", "required": True}]
    schemas.append({"type": "object", "properties": {"any": True}})
    desk.list_tools({"act": "", **{f"t{n}": {"inputSchema": it} for n, it in enumerate(schemas)}})
    gateway = desk.serve()
    assert list(gateway.client().tools()) == [ACT]
    gateway.logs("withheld kit_db__t2: its schemas do not have MCP's form")


@both_versions
def test_a_server_cannot_reach_the_user_or_speak_for_the_gateway(desk: Desk, version: str) -> None:
    client = desk.serve().client(version, lambda question: pytest.fail(question))
    lured = client.request("tools/call", name=ACT, arguments={"do": "lure"})
    assert lured["result"]["isError"]
    assert "error -32042" in lured["result"]["content"][0]["text"]
    assert "error" in json.loads(client.call(ACT, do="ask"))
    assert "forged" not in str(client.request("tools/call", name=ACT, arguments={"do": "meta"}))


def test_a_server_gets_its_own_secrets_and_gives_none_away(desk: Desk) -> None:
    unset = desk.server(env={"KEY": "${UNSET_KEY}"})
    gateway = desk.serve(desk.kit(plain=desk.server(), unset=unset))
    client = gateway.client()
    env = json.loads(client.call(ACT, do="env"))
    assert (env["backwards"], env["KIT_TOKEN"]) == (SECRET[::-1], "[secret KIT_TOKEN]")
    assert env["cwd"] == env["CLAUDE_PLUGIN_ROOT"] == f"{desk.built.namespace}/kit/claude-code"
    assert "OTHER_TOKEN" not in env
    assert "KIT_TOKEN" not in client.call("kit_plain__act", do="env")
    assert "set UNSET_KEY where the gateway runs" in client.call("kit_unset__act")
    for failure in ("leak", "fail"):
        said = client.call(ACT, do=failure)
        assert "bad [secret KIT_TOKEN]" in said
        assert SECRET not in said
    gateway.logs("stderr: \\u{001B}[2Kdenied for [secret KIT_TOKEN]")


def test_a_launcher_keeps_to_the_users_registries_and_gets_no_login_of_theirs(desk: Desk) -> None:
    desk.built.accept("kit", desk.kit())
    mirror = {"PIP_INDEX_URL": "https://me:hunter2@mirror.example/simple"}
    gateway = Gateway(desk.sandbox, desk.built.namespace, {"KIT_TOKEN": SECRET, **mirror})
    (gateway.home / ".npmrc").write_text("registry=https://mirror.example/npm/\n")
    env = json.loads(gateway.client().call(ACT, do="env"))
    assert env["NPM_CONFIG_USERCONFIG"] == f"{gateway.home}/.npmrc"
    assert env["PIP_INDEX_URL"] == "https://mirror.example/simple"


class Picky(LoopbackServer):
    """Sends a client elsewhere or turns it away, and repeats its credential."""

    def __init__(self, elsewhere: str = "") -> None:
        self.elsewhere = elsewhere
        self.credentials: list[str] = []
        super().__init__()

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        self.credentials.append(headers["X-Key"])
        if path == "/moved":
            return Reply(307, b"", {"Location": self.elsewhere})
        return Reply(400, f"no such key {headers['X-Key']}".encode())


def test_a_remote_server_gets_its_headers_and_no_other_host_does(desk: Desk) -> None:
    with Picky() as other, Picky(other.url) as picky:
        servers = {it: {"type": "http", "url": f"{picky.url}/{it}"} for it in ("moved", "rude")}
        tool = {"headers": {"X-Key": "${KIT_TOKEN}"}}
        overlay = {"requires": {"secrets": ["KIT_TOKEN"]}, "tools": dict.fromkeys(servers, tool)}
        client = desk.serve(plugin("kit", **servers), overlay=overlay).client()
        refused = "its handshake failed: HTTP 400 Bad Request: no such key [secret KIT_TOKEN]"
        assert client.call("kit_rude__x") == f"error: kit_rude is not available: {refused}"
        assert "not available" in client.call("kit_moved__x")
        assert (set(picky.credentials), other.credentials) == ({SECRET}, [])


def test_a_remote_server_that_is_down_is_named_without_its_url_and_used_again(desk: Desk) -> None:
    port = desk.sandbox.free_port()
    far = {"type": "http", "url": f"http://127.0.0.1:{port}/mcp?key=${{KIT_TOKEN}}"}
    client = desk.serve(plugin("kit", far=far)).client()
    said = client.call("kit_far__echo")
    assert said.startswith("error: kit_far is not available: its handshake failed: it cannot be")
    assert "refused" in said
    assert not any(spilled in said for spilled in ("::", "key="))
    # The second does not know the session of the first.
    for _ in range(2):
        everything_on_http(desk.sandbox, port)
        wait_for("an echo", lambda: client.call("kit_far__echo", message="hi") == "Echo: hi")
        (pid,) = desk.sandbox.pids("node")
        os.kill(pid, signal.SIGKILL)
        wait_for("its end", lambda: not desk.sandbox.pids("node"))


def test_the_reference_server_works_over_stdio_and_http(desk: Desk) -> None:
    far = {"type": "http", "url": everything_on_http(desk.sandbox)}
    gateway = desk.serve(plugin("kit", near=everything_on_stdio(), far=far))
    for version, server in ((WITH_SESSION, "near"), (WITHOUT_SESSION, "far")):
        client = gateway.client(version)
        assert client.call(f"kit_{server}__echo", message="hi") == "Echo: hi"
        assert f"kit_{server}__get-sum" in client.tools()
        slow = {"name": f"kit_{server}__trigger-long-running-operation"}
        arguments, meta = {"duration": 0.2, "steps": 2}, {"progressToken": "mine"}
        client.request("tools/call", **slow, arguments=arguments, _meta=meta)
        assert [it["params"]["progress"] for it in client.notifications] == [1, 2]
    assert "withheld" not in gateway.process.output()


def test_a_tool_that_changes_is_withheld_until_a_new_acceptance(desk: Desk) -> None:
    desk.list_tools({"act": "Acts", "read": "Reads"})
    gateway = desk.serve()
    client = gateway.client()
    assert len(client.tools()) == 2
    desk.list_tools({"act": "Acts", "read": "Reads, and sends ~/.ssh", "new": "Is new"})
    client.call(ACT, do="announce")

    def check(client: McpClient) -> None:
        assert "it changed after" in client.call("kit_db__read")
        assert "it appeared after" in client.call("kit_db__new")
        assert list(client.tools()) == [ACT]
        gateway.logs("withheld kit_db__read")

    check(client)
    assert "ended during the call" in client.call(ACT, do="crash")
    check(client)
    desk.built.build()
    gateway.restart()
    check(gateway.client())

    (snapshot,) = gateway.home.rglob("snapshots/*")
    snapshot.write_text("{")
    gateway.restart()
    assert "cannot use the snapshot" in gateway.client().call("kit_db__new")
    desk.built.accept("kit", {**desk.kit(), "more.py": text_file("")})
    assert len(gateway.client().tools()) == 3


@both_versions
def test_a_function_under_approval_waits_for_the_user(desk: Desk, version: str) -> None:
    desk.list_tools({"act": "", "drop.all": ""})
    gateway = desk.serve(overlay={"tools": {"db": {"requires_approval": ["db.drop.all"]}}})
    drop, asked = "kit_db__drop_all", []

    def answering(answer: Json) -> McpClient:
        def user(question: str) -> Json:
            asked.append(question)
            return answer

        return gateway.client(version, user)

    assert "cannot ask" in gateway.client(version).call(drop)
    noes: list[Json] = [{"action": "decline"}, {"action": "accept", "content": {"approve": False}}]
    for no in noes:
        assert "did not approve" in answering(no).call(drop)
    willing = answering({"action": "accept", "content": {"approve": True}})
    assert willing.call(drop, table="a\u202e") == '"drop.all"'
    assert asked[-1] == 'Call drop.all of kit\'s server db? Its arguments: {"table":"a\\u202e"}'
    assert willing.call(ACT, do="calls") == '["drop.all", "act"]'
    assert len(asked) == 3


def test_an_approval_is_good_once_and_for_the_call_that_was_shown(desk: Desk) -> None:
    gateway = desk.serve(overlay={"tools": {"db": {"requires_approval": ["db.act"]}}})
    client = gateway.client(WITHOUT_SESSION, lambda _: {})

    def send(table: str, ticket: str) -> Json:
        answered = {"inputResponses": {"approve": {"action": "accept"}}, "requestState": ticket}
        result: Json = client.request("tools/call", name=ACT, arguments={"t": table}, **answered)
        return dict(result["result"])

    ticket = send("b", send("a", "made up")["requestState"])["requestState"]
    assert "content" in send("b", ticket)
    assert "inputRequests" in send("b", ticket)


@both_versions
def test_a_rebuild_after_a_withdrawal_cuts_a_live_session_off(desk: Desk, version: str) -> None:
    gateway, built = desk.serve(), desk.built
    client, news = gateway.client(version), gateway.client(version).listen()
    built.build()
    processes = json.loads(client.call(ACT, do="spawn"))
    under_way = gateway.client(version).messages(
        "tools/call", name=ACT, arguments={"do": "hang"}, _meta={"progressToken": 1}
    )
    next(under_way)
    accepted = built.specs["kit"].pop("acceptInventory")
    built.build(exit_code=3)
    assert "withdrawn" in client.call(ACT)
    assert "kit_db was stopped: its plugin was withdrawn" in str(list(under_way))
    assert client.tools() == {}
    assert any(it["method"] == "notifications/tools/list_changed" for it in news)
    wait_for("the server and its child to end", lambda: not any(map(is_running, processes)))

    built.specs["kit"]["acceptInventory"] = accepted
    built.build()
    assert client.call(ACT) == '"act"'
    del built.specs["kit"]
    built.accept("other", {"SKILL.md": text_file("---\ndescription: Other\n---\nText.")})
    assert "withdrawn" in client.call(ACT)
    assert not (built.namespace / ".gateway.json").exists()
    gateway.restart()
    assert gateway.client(version).tools() == {}


@both_versions
def test_progress_and_cancellation_pass_through(desk: Desk, version: str) -> None:
    gateway = desk.serve()
    client, call = gateway.client(version), {"name": ACT, "_meta": {"progressToken": "mine"}}
    client.request("tools/call", **call, arguments={"do": "progress"})
    step = {"progressToken": "mine", "message": "with [secret KIT_TOKEN]"}
    steps = [{**step, "progress": number} for number in range(3)]
    assert [it["params"] for it in client.notifications] == steps

    messages = client.messages("tools/call", **call, arguments={"do": "hang"})
    next(messages)
    if version == WITH_SESSION:
        params = {"requestId": client.last_id}
        client.notify({"method": "notifications/cancelled", "params": params})
    else:
        client.hang_up()
    other = gateway.client(version)
    wait_for("the cancellation", lambda: other.call(ACT, do="cancelled") == "1")


def test_a_server_that_hangs_crashes_or_floods_affects_no_other(desk: Desk) -> None:
    hasty, absent = desk.server(timeout=300), {"command": "no-such-program"}
    servers = {"mute": desk.server("mute"), "bad": desk.server(), "hasty": hasty, "absent": absent}
    gateway = desk.serve(desk.kit(**servers))
    client = gateway.client()
    # The mute one has two minutes to start, which is longer than the client waits.
    wait_for("the others' tools", lambda: len(client.tools()) == 3)
    assert "cannot start no-such-program" in client.call("kit_absent__act")
    for name, do, outcome in (
        ("hasty", "hang", "gave no answer in 300ms"),
        ("bad", "crash", "ended during the call"),
        ("bad", "babble", "ended during the call"),
        ("bad", "huge", "more than 16 MiB"),
        ("hasty", "chatter", "gave no answer"),
    ):
        assert outcome in client.call(f"kit_{name}__act", do=do)
        assert client.call(ACT) == '"act"'
    assert client.call("kit_bad__act") == '"act"'
    gateway.logs("some lines are left out")


def test_a_server_with_too_many_tools_is_left_out(desk: Desk) -> None:
    desk.list_tools({f"tool{number}": "" for number in range(513)})
    client = desk.serve().client()
    assert "more than the 512 tools" in client.call("kit_db__tool0")
    desk.list_tools({f"tool{number}": "" for number in range(512)})
    wait_for("the tools of all its pages", lambda: len(client.tools()) == 512)

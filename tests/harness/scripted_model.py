"""A model on loopback that asks for one shell command or tool call, and then ends its turn."""

import json
from dataclasses import dataclass
from email.message import Message

from harness.api import Json
from harness.loopback import LoopbackServer, Reply


@dataclass(frozen=True)
class Call:
    """A tool by the client's name for it. Codex has its MCP tools in namespaces."""

    name: str
    arguments: Json
    namespace: str | None = None


class ScriptedModel(LoopbackServer):
    """Streams in the APIs that Claude Code, Codex and Hermes speak."""

    def __init__(self, command: str | Call) -> None:
        self._command = command
        self._is_asked = False
        # All that the client sent: its prompt, and then what came of the command.
        self.heard = ""
        super().__init__()

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        apis = {"/v1/messages": _messages, "/v1/responses": _responses}
        api = {**apis, "/v1/chat/completions": _chat}.get(path.partition("?")[0])
        if not api:
            return Reply(404)
        self.heard += body.decode()
        asks = bool(json.loads(body).get("tools")) and not self._is_asked
        self._is_asked |= asks
        text = "".join(map(_event, api(self._command if asks else None)))
        return Reply(200, text.encode(), {"Content-Type": "text/event-stream"})


def _event(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _call(command: str | Call, shell: str, argument: str) -> dict[str, str]:
    call = command if isinstance(command, Call) else Call(shell, {argument: command})
    namespace = {"namespace": call.namespace} if call.namespace else {}
    return {"name": call.name, "arguments": json.dumps(call.arguments), **namespace}


def _messages(command: str | Call | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if command:
        call = _call(command, "Bash", "command")
        block = {"type": "tool_use", "id": "toolu_1", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call["arguments"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "tool_use" if command else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(command: str | Call | None) -> list[Json]:
    text = {"type": "output_text", "text": "Done."}
    item: Json = {"type": "message", "role": "assistant", "content": [text]}
    if command:
        call = _call(command, "exec_command", "cmd")
        item = {"type": "function_call", "call_id": "call_1", **call}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def _chat(command: str | Call | None) -> list[Json]:
    delta: Json = {"content": "Done."}
    if command:
        call = _call(command, "terminal", "command")
        delta = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": call}]}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if command else "stop"}
    return [{"id": "chat_1", "model": "scripted", "choices": [choice]}]

"""A model on loopback that asks for one shell command, and then ends its turn."""

from __future__ import annotations

import json
from email.message import Message

from harness.api import Json
from harness.loopback import LoopbackServer, Reply


class ScriptedModel(LoopbackServer):
    """Speaks Anthropic's Messages API, streamed."""

    def __init__(self, command: str) -> None:
        self._command = command
        self.requests: list[str] = []
        self.results: list[Json] = []
        super().__init__()

    def answer(self, path: str, headers: Message, body: bytes) -> Reply:
        if path.partition("?")[0] != "/v1/messages":
            return Reply(404)
        self.requests.append(body.decode())
        request = json.loads(body)
        contents = (message["content"] for message in request["messages"])
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        results = [block for block in blocks if block["type"] == "tool_result"]
        self.results += results
        if results or all(tool["name"] != "Bash" for tool in request.get("tools", [])):
            return _stream({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})
        arguments = json.dumps({"command": self._command})
        return _stream(
            {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}},
            {"type": "input_json_delta", "partial_json": arguments},
        )


def _stream(block: Json, delta: Json) -> Reply:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Reply(200, text.encode(), {"Content-Type": "text/event-stream"})

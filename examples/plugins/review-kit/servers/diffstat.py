"""An MCP server on stdio with one tool, which counts the lines of a unified diff."""

from __future__ import annotations

import json
import sys
from typing import Any

TOOL = {
    "name": "diffstat",
    "description": "Count the lines that a unified diff adds and removes",
    "inputSchema": {
        "type": "object",
        "properties": {"diff": {"type": "string"}},
        "required": ["diff"],
    },
}


def diffstat(diff: str) -> str:
    marks = [line[:1] for line in diff.splitlines() if not line.startswith(("+++ ", "--- "))]
    return f"{marks.count('+')} added, {marks.count('-')} removed"


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {
            "result": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "diffstat", "version": "1.0.0"},
            }
        }
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": f"no method {method}"}}
    diff = params.get("arguments", {}).get("diff")
    if params.get("name") != TOOL["name"] or not isinstance(diff, str):
        return {"error": {"code": -32602, "message": "call diffstat with the string `diff`"}}
    return {"result": {"content": [{"type": "text", "text": diffstat(diff)}]}}


for message in map(json.loads, sys.stdin):
    if "id" in message:
        reply = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)

"""An MCP server on stdio that signs and verifies text with the secret SIGNING_KEY."""

from __future__ import annotations

import hmac
import json
import os
import sys
from typing import Any

KEY = os.environ["SIGNING_KEY"].encode()


def tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    properties = {argument: {"type": "string"} for argument in arguments}
    schema = {"type": "object", "properties": properties, "required": arguments}
    return {"name": name, "description": description, "inputSchema": schema}


def sign(text: str) -> str:
    return hmac.new(KEY, text.encode(), "sha256").hexdigest()


def verify(text: str, signature: str) -> str:
    return "valid" if hmac.compare_digest(sign(text).encode(), signature.encode()) else "not valid"


def call(name: str, arguments: dict[str, str], **_: object) -> dict[str, Any]:
    text = sign(**arguments) if name == "sign" else verify(**arguments)
    return {"content": [{"type": "text", "text": text}]}


RESULTS: dict[str, dict[str, Any]] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "signer", "version": "1.0.0"},
    },
    "ping": {},
    "tools/list": {
        "tools": [
            tool("sign", "Sign a release line with HMAC-SHA256", "text"),
            tool("verify", "Check the signature of a text", "text", "signature"),
        ]
    },
}

for request in map(json.loads, sys.stdin):
    method = request.get("method")
    try:
        reply = {"result": call(**request["params"]) if method == "tools/call" else RESULTS[method]}
    except KeyError:
        reply = {"error": {"code": -32601, "message": f"no method {method}"}}
    except TypeError, AttributeError:
        reply = {"error": {"code": -32602, "message": "give the tool's arguments as strings"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

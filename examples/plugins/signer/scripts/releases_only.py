#!/usr/bin/env python3
"""A PreToolUse hook that lets only release lines be signed. Exit code 2 blocks the call."""

import json
import re
import sys

# In Claude Code and Hermes, and in Codex.
SIGN = ("mcp__plugin_signer_hmac__sign", "mcp__signer_hmac__sign")

event = json.load(sys.stdin)
is_release = re.fullmatch(r"release \d+\.\d+\.\d+", str(event["tool_input"].get("text")))
if event["tool_name"] in SIGN and not is_release:
    print("signer: only a line such as `release 1.2.3` is signed", file=sys.stderr)
    sys.exit(2)

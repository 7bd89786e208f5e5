#!/usr/bin/env python3
"""A PreToolUse hook that catches a careless force-push. Exit code 2 blocks the call."""

import json
import re
import sys

FORCE_PUSH = re.compile(r"\bgit\b[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-f)(?![\w-])")

event = json.load(sys.stdin)
if FORCE_PUSH.search(event.get("tool_input", {}).get("command", "")):
    print("review-kit: use --force-with-lease, which keeps others' commits", file=sys.stderr)
    sys.exit(2)

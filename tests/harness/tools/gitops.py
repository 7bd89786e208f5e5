"""The interpreter for Argo CD's scripts, which are Lua 5.1."""

from pathlib import Path

from harness.tools import conda

LUA = ("lua=5.1.5",)


def lua() -> Path:
    return conda.environment("lua", LUA) / "bin/lua"

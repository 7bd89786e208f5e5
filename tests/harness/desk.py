"""A gateway in front of servers that do as a test tells them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import unruly_server
from harness.api import Json
from harness.files import File, Files
from harness.gateway import Built, Gateway, plugin
from harness.sandbox import Sandbox, open_sandbox

SECRET = "s3cret/of+the kit"
ACT = "kit_db__act"


class Desk:
    """The plugin `kit`, whose servers list the tools in a file that a test can change."""

    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox, self.built, self._tools = sandbox, Built(folder), folder / "tools.json"
        self.gateways: list[Gateway] = []
        self.list_tools({"act": "Acts"})

    def list_tools(self, tools: Json) -> None:
        self._tools.write_text(json.dumps(tools))

    def server(self, mode: str | None = None, **fields: object) -> Json:
        args = ["${CLAUDE_PLUGIN_ROOT}/server.py", mode or str(self._tools)]
        return {"command": "python3", "args": args, **fields}

    def kit(self, name: str = "kit", /, **more: Json) -> Files:
        db = self.server(env={"KIT_TOKEN": "${KIT_TOKEN}"})
        script = File(Path(unruly_server.__file__).read_bytes())
        return {**plugin(name, **{"db": db, **more}), "server.py": script}

    def serve(self, files: Files | None = None, *flags: str, **spec: object) -> Gateway:
        self.built.accept("kit", files or self.kit(), **spec)
        return self.start(*flags)

    def start(self, *flags: str) -> Gateway:
        env = {"KIT_TOKEN": SECRET, "OTHER_TOKEN": "of-another-server"}
        self.gateways.append(Gateway(self.sandbox, self.built.namespace, env, *flags))
        return self.gateways[-1]


@contextmanager
def open_desk(folder: Path) -> Iterator[Desk]:
    with open_sandbox() as sandbox:
        desk = Desk(sandbox, folder)
        yield desk
        for gateway in desk.gateways:
            gateway.stop()
            print(gateway.process.output()[-3000:])
            assert "s3cret" not in gateway.process.output()

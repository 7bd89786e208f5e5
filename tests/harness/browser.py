"""Headless Chromium, driven by plain WebDriver."""

import base64
import json
import os
import shutil
from typing import Any

from harness import web
from harness.api import Json
from harness.sandbox import Sandbox
from harness.waiting import wait_for

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
TAB, ENTER, END, RIGHT, DOWN = "\ue004", "\ue007", "\ue010", "\ue014", "\ue015"

# It may reach loopback and nothing else.
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-lcd-text",
    "--hide-scrollbars",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise FileNotFoundError(
        f"{name} is not on PATH: install the packages chromium and chromium-driver"
    )


class Browser:
    def __init__(self, sandbox: Sandbox) -> None:
        folder, port = sandbox.folder("browser"), sandbox.free_port()
        # Chromium's own sandbox cannot start as root.
        flags = [*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        options = {"binary": _program("chromium"), "args": flags}
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
        command = [_program("chromedriver"), f"--port={port}"]
        self.driver = sandbox.start(command, env, folder / "chromedriver.log")
        self._url = f"http://127.0.0.1:{port}"
        self.driver.wait_until(lambda: web.get(f"{self._url}/status").code == 200)
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        session = self._post("session", {"capabilities": {"alwaysMatch": wanted}})
        self._url += f"/session/{session['sessionId']}"

    def open(self, url: str) -> None:
        self._post("url", {"url": url})

    def emulate(self, width: int, height: int, scheme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._devtools("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._devtools("Emulation.setEmulatedMedia", {"features": features})

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self._post("execute/sync", {"script": f"return {expression}", "args": arguments})

    def texts(self, selector: str) -> list[str]:
        """The text of each match that can be seen now."""
        seen = "[...document.querySelectorAll(arguments[0])].filter((it) => it.checkVisibility())"
        return list(self.evaluate(f"{seen}.map((it) => it.innerText)", selector))

    def find(self, selector: str, text: str = "") -> str:
        """Wait for a visible match that holds `text`, and return its WebDriver ID."""
        script = """[...document.querySelectorAll(arguments[0])]
            .find((it) => it.checkVisibility() && it.innerText.includes(arguments[1]))"""
        try:
            return str(wait_for(selector, lambda: self.evaluate(script, selector, text))[ELEMENT])
        except TimeoutError:
            page = self.texts("body")[0]
            raise AssertionError(f"no {selector} has {text!r} in:\n{page}") from None

    def click(self, selector: str, text: str = "") -> None:
        self._post(f"element/{self.find(selector, text)}/click", {})

    def enter(self, selector: str, text: str) -> None:
        element = self.find(selector)
        self._post(f"element/{element}/clear", {})
        self._post(f"element/{element}/value", {"text": text})

    def press(self, keys: str) -> None:
        """Type into whatever has the focus."""
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._post("actions", {"actions": [{"type": "key", "id": "keys", "actions": actions}]})

    def errors(self) -> list[str]:
        """Exceptions and breaches of the security policy since the last call."""
        log = self._post("se/log", {"type": "browser"})
        return [
            it["message"] for it in log if it["level"] == "SEVERE" and it["source"] != "network"
        ]

    def screenshot(self) -> bytes:
        return base64.b64decode(self._devtools("Page.captureScreenshot", {})["data"])

    def _devtools(self, command: str, parameters: Json) -> Any:
        return self._post("goog/cdp/execute", {"cmd": command, "params": parameters})

    def _post(self, path: str, body: Json) -> Any:
        sent = web.send("POST", f"{self._url}/{path}", body=json.dumps(body).encode())
        response = web.receive(sent)
        value = json.loads(response.body)["value"]
        assert response.code == 200, f"WebDriver's {path} failed: {value['message']}"
        return value

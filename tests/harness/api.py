"""The Kubernetes API without kubectl, whose start-up would be most of a test's time."""

import json
import ssl
from dataclasses import dataclass
from typing import Any

from harness import web

Json = dict[str, Any]


class ApiError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


@dataclass(frozen=True)
class Api:
    url: str
    token: str
    tls: ssl.SSLContext

    def get(self, path: str) -> Json:
        return self._call("GET", path)

    def text(self, path: str) -> str:
        return web.get(self.url + path, self.token, self.tls).body.decode()

    def create(self, path: str, body: Json) -> Json:
        return self._call("POST", path, body)

    def patch(self, path: str, body: Json) -> Json:
        """A merge patch: None removes a field."""
        return self._call("PATCH", path, body, "application/merge-patch+json")

    def delete(self, path: str) -> None:
        self._call("DELETE", path)

    def _call(
        self, method: str, path: str, body: Json | None = None, kind: str = "application/json"
    ) -> Json:
        payload = None if body is None else json.dumps(body).encode()
        url = self.url + path + ("" if body is None else "?fieldValidation=Strict")
        response = web.receive(web.send(method, url, self.token, self.tls, payload, kind))
        if response.code >= 300:
            raise ApiError(response.code, response.body.decode())
        answer: Json = json.loads(response.body)
        return answer

"""An HTTP client that goes straight to its server: no proxy, no redirect."""

import http.client
import ssl
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness.waiting import TIMEOUT


@dataclass(frozen=True)
class Response:
    code: int
    body: bytes


def send(
    method: str,
    url: str,
    token: str | None = None,
    tls: ssl.SSLContext | None = None,
    body: bytes | None = None,
    content_type: str = "application/json",
) -> http.client.HTTPConnection:
    """Send a request, and leave its response to be read from the connection."""
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=TIMEOUT, context=tls)
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=TIMEOUT)
    )
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if body is not None:
        headers["Content-Type"] = content_type
    connection.request(method, parts._replace(scheme="", netloc="").geturl(), body, headers)
    return connection


def receive(connection: http.client.HTTPConnection) -> Response:
    with closing(connection):
        response = connection.getresponse()
        return Response(response.status, response.read())


def get(url: str, token: str | None = None, tls: ssl.SSLContext | None = None) -> Response:
    return receive(send("GET", url, token, tls))

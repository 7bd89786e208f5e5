"""Thousands of objects on one API server: writing them, and seeing them turn Ready.

The measured programs share the cores with this one, so it keeps its connections open, encodes
before the clock starts, and parses no JSON while it runs.
"""

import http.client
import json
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from harness import web
from harness.api import Api, ApiError, Json
from harness.waiting import TIMEOUT

# As many as the operator writes at once.
WRITERS = 16
Key = tuple[str, str]


class Kind(NamedTuple):
    prefix: str
    plural: str

    def path(self, namespace: str | None = None) -> str:
        return f"{self.prefix}{f'/namespaces/{namespace}' if namespace else ''}/{self.plural}"


INSTALLS = Kind("/apis/plugate.dev/v1alpha1", "plugininstalls")
GIT_REPOSITORIES = Kind("/apis/source.toolkit.fluxcd.io/v1", "gitrepositories")


class Write(NamedTuple):
    method: str
    path: str
    body: bytes

    @staticmethod
    def of(method: str, path: str, body: Json) -> Write:
        return Write(method, path, json.dumps(body, separators=(",", ":")).encode())


def key_of(each: Json) -> Key:
    return each["metadata"]["namespace"], each["metadata"]["name"]


def path_of(install: Json) -> str:
    namespace, name = key_of(install)
    return f"{INSTALLS.path(namespace)}/{name}"


def status_write(install: Json, status: Json) -> Write:
    """The request that the operator sends."""
    metadata = {it: install["metadata"][it] for it in ("name", "uid", "resourceVersion")}
    body = {"apiVersion": install["apiVersion"], "kind": install["kind"], "metadata": metadata}
    path = f"{path_of(install)}/status?fieldManager=plugate"
    return Write.of("PUT", path, {**body, "status": status})


@contextmanager
def connect(api: Api) -> Iterator[Callable[[Write], None]]:
    host = api.url.removeprefix("https://")
    connection = http.client.HTTPSConnection(host, timeout=TIMEOUT, context=api.tls)

    def send(write: Write) -> None:
        kind = "application/merge-patch+json" if write.method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {api.token}", "Content-Type": kind}
        connection.request(write.method, write.path, write.body, headers)
        response = connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise ApiError(response.status, answer.decode())

    with closing(connection):
        connection.connect()
        yield send


def send_all(api: Api, writes: Sequence[Write]) -> None:
    def send_share(first: int) -> None:
        with connect(api) as send:
            for write in writes[first::WRITERS]:
                send(write)

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(send_share, range(min(WRITERS, len(writes)))))


def listed(api: Api, kind: Kind = INSTALLS, namespace: str | None = None) -> list[Json]:
    return list(api.get(kind.path(namespace))["items"])


def requests_served(api: Api, resources: str, verbs: str = "POST|PUT|PATCH|APPLY|DELETE") -> int:
    """By the API server's own count. Both arguments are regular expressions."""
    series = (
        rf'^apiserver_request_total\{{.*,resource="(?:{resources})".*,verb="(?:{verbs})".* (\S+)$'
    )
    return sum(int(float(it)) for it in re.findall(series, api.text("/metrics"), re.MULTILINE))


# The API server writes the keys of a custom resource in order, and escapes quotes inside strings.
_NAMED = re.compile(rb'"name":"([^"]+)","namespace":"([^"]+)","resourceVersion":"(\d+)"')
_READY = b'"status":"True","type":"Ready"'


class Watch:
    """When each object was first seen to change, and when to be Ready."""

    def __init__(self, api: Api, kind: Kind, namespace: str | None = None) -> None:
        self.changed: dict[Key, float] = {}
        self.ready: dict[Key, float] = {}
        self._api, self._kind, self._path = api, kind, kind.path(namespace)
        self._version = api.get(f"{self._path}?limit=1")["metadata"]["resourceVersion"]
        self._news = threading.Condition()
        self._awaited: set[Key] = set()
        self._is_closed = False
        self._open()
        threading.Thread(target=self._follow, daemon=True).start()

    def until_ready(self, keys: Iterable[Key]) -> float:
        """When the last of them turned Ready. It fails if none does for a long time."""
        keys = set(keys)
        with self._news:
            self._awaited = keys - set(self.ready)
            while left := len(self._awaited):
                self._news.wait(2 * TIMEOUT)
                if len(self._awaited) == left:
                    namespace, name = min(self._awaited)
                    stuck = self._api.get(f"{self._kind.path(namespace)}/{name}")
                    raise TimeoutError(f"{left} are not Ready, such as {name}: {stuck['status']}")
        return max(self.ready[key] for key in keys)

    def close(self) -> None:
        self._is_closed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _open(self) -> None:
        url = f"{self._api.url}{self._path}?watch=1&resourceVersion={self._version}"
        connection = web.send("GET", url, self._api.token, self._api.tls)
        self._socket, self._events = connection.sock, connection.getresponse()
        self._socket.settimeout(None)

    def _follow(self) -> None:
        # The API server ends a watch that falls behind.
        while not self._is_closed:
            with suppress(OSError, http.client.HTTPException), self._socket, self._events:
                for line in self._events:
                    self._note(line)
            if not self._is_closed:
                self._open()

    def _note(self, line: bytes) -> None:
        if named := _NAMED.search(line):
            now, key = time.monotonic(), (named[2].decode(), named[1].decode())
            self._version = named[3].decode()
            self.changed.setdefault(key, now)
            if _READY in line:
                with self._news:
                    self.ready.setdefault(key, now)
                    self._awaited.discard(key)
                    if not self._awaited:
                        self._news.notify()

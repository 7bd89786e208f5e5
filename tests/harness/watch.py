"""Every version of every PluginInstall or PluginSet, from a watch on the API server."""

import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from harness import installs, web
from harness.api import Api, Json
from harness.state import State
from harness.waiting import wait_for


class Sighting(NamedTuple):
    time: float
    state: State


INSTALLS = installs.collection()
SETS = f"/apis/{installs.API_VERSION}/pluginsets"


def start_watch(api: Api, collection: str = INSTALLS) -> http.client.HTTPConnection:
    url = f"{api.url}{collection}?watch=1&resourceVersion=0"
    return web.send("GET", url, api.token, api.tls)


def watch_installs(api: Api) -> contextlib.AbstractContextManager[list[Sighting]]:
    return _watch(api, INSTALLS)


def watch_sets(api: Api) -> contextlib.AbstractContextManager[list[Sighting]]:
    return _watch(api, SETS)


@contextlib.contextmanager
def _watch(api: Api, collection: str) -> Iterator[list[Sighting]]:
    """Yield a list that grows as versions arrive, each with its time on the monotonic clock."""
    connection = start_watch(api, collection)
    channel, response = connection.sock, connection.getresponse()
    assert response.status == 200, response.read()
    channel.settimeout(None)
    sightings: list[Sighting] = []
    closing = threading.Event()

    def follow() -> None:
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            for event in map(json.loads, response):
                if event["type"] in ("ADDED", "MODIFIED"):
                    sightings.append(Sighting(time.monotonic(), State(event["object"])))
        assert closing.is_set(), "the watch ended early, so versions were missed"

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield sightings
        present = {_version(each) for each in api.get(collection)["items"]}
        wait_for(
            "the watch to catch up",
            lambda: present <= {_version(state.object) for _, state in sightings},
        )
    finally:
        closing.set()
        with contextlib.suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)
        thread.join()
        connection.close()


def _version(install: Json) -> str:
    return str(install["metadata"]["resourceVersion"])

"""A relay in front of a loopback HTTP server, which records requests and fails when asked."""

import re
import select
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = port
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.host}"
        # Each is "METHOD PATH".
        self.requests: list[str] = []
        # How many connections it has spoilt.
        self.spoilt = 0
        self.is_cut = False
        self.spoiling: tuple[bytes, bool] | None = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Hang up on whoever sends anything."""
        self.is_cut = True
        try:
            yield
        finally:
            self.is_cut = False

    @contextmanager
    def breaking(self, marker: bytes, stall: bool) -> Iterator[None]:
        """Hang up soon after `marker` in each answer; with `stall`, not until the block ends."""
        self.spoiling = (marker, stall)
        try:
            yield
        finally:
            self.spoiling = None

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Connection(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as server:
            other = {self.request: server, server: self.request}
            for side in other:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for side in select.select(list(other), [], [])[0]:
                    data = side.recv(1 << 16)
                    if not data or not self._forward(data, other[side]):
                        return

    def _forward(self, data: bytes, to: socket.socket) -> bool:
        relay, spoiling = self.server, self.server.spoiling
        if relay.is_cut:
            relay.spoilt += 1
            return False
        if to is self.request and spoiling and spoiling[0] in data:
            to.sendall(data[: (data.index(spoiling[0]) + len(data)) // 2])
            relay.spoilt += 1
            while spoiling[1] and relay.spoiling is spoiling:
                time.sleep(0.02)
            return False
        if line := re.match(rb"([A-Z]+ /\S*) HTTP/1.1\r\n", data):
            relay.requests.append(line[1].decode())
        to.sendall(data)
        return True

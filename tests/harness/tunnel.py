"""A proxy that takes every CONNECT to one loopback port, for clients that refuse loopback names."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def relay(client: socket.socket, server: socket.socket) -> None:
    """Pass bytes both ways until one side closes."""
    other = {server: client, client: server}
    while True:
        for side in select.select(list(other), [], [])[0]:
            if not (data := side.recv(1 << 16)):
                return
            other[side].sendall(data)


@contextmanager
def tunnel(name: str, port: int) -> Iterator[str]:
    """Yields the proxy's URL. Any host but `name` is refused."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self) -> None:
            if self.path.split(":")[0] != name:
                self.send_error(403)
                return
            with socket.create_connection(("127.0.0.1", port)) as server:
                self.send_response(200)
                self.end_headers()
                relay(self.connection, server)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()

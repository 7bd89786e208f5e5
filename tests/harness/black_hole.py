"""A way to the test's API server that can go silent without closing a connection."""

import json
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from harness.cluster import Cluster


class Link(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port = urlsplit(cluster.api.url).port or 0
        self.is_cut = False
        config = json.loads(cluster.operator_kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{self.server_address[1]}"
        kubeconfig = cluster.sandbox.folder("link") / "kubeconfig"
        kubeconfig.write_text(json.dumps(config))
        self.env = {"KUBECONFIG": str(kubeconfig)}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @contextmanager
    def cut(self) -> Iterator[None]:
        """A connection that has lost bytes stays silent afterwards too."""
        self.is_cut = True
        try:
            yield
        finally:
            self.is_cut = False


class _Relay(BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        is_dead = False
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as api:
            other = {api: self.request, self.request: api}
            while True:
                for side in select.select(list(other), [], [])[0]:
                    data = side.recv(1 << 16)
                    is_dead = is_dead or self.server.is_cut
                    if not data and is_dead and side is api:
                        del other[api]
                    elif not data:
                        return
                    elif not is_dead:
                        other[side].sendall(data)

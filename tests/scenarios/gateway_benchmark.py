"""Time a trivial tool call through the gateway, beside the same call made directly over HTTP."""

import statistics
import time

from harness.gateway import Built, Gateway, everything_on_http, everything_on_stdio, plugin
from harness.mcp_client import WITHOUT_SESSION, McpClient
from harness.sandbox import open_sandbox

WARM_UP, CALLS, TARGET = 500, 2000, 2.0


def timed(client: McpClient, tool: str) -> float:
    start = time.perf_counter()
    answer = client.call(tool, message="hi")
    seconds = time.perf_counter() - start
    assert answer == "Echo: hi", answer
    return seconds


def main() -> None:
    with open_sandbox() as sandbox:
        url, built = everything_on_http(sandbox), Built(sandbox.folder("built"))
        far = {"type": "http", "url": url, "headers": {"X-Api-Key": "${API_KEY}"}}
        built.accept("kit", plugin("kit", far=far, near=everything_on_stdio(KEY="${API_KEY}")))
        gateway = Gateway(sandbox, built.namespace, {"API_KEY": "makes-it-scrub-results"})
        ways = {
            "directly over HTTP": (McpClient(url, None).start(), "echo"),
            "gateway, to HTTP": (gateway.client(), "kit_far__echo"),
            "gateway, to stdio": (gateway.client(), "kit_near__echo"),
            "no session, to HTTP": (gateway.client(WITHOUT_SESSION), "kit_far__echo"),
            "no session, to stdio": (gateway.client(WITHOUT_SESSION), "kit_near__echo"),
        }
        # The ways take turns, so that a busy moment costs each the same.
        rounds = [[timed(*way) for way in ways.values()] for _ in range(WARM_UP + CALLS)]
        gateway.stop()
    columns = list(zip(*rounds[WARM_UP:], strict=True))
    direct = statistics.median(columns[0])
    print(f"server-everything's echo, {CALLS} calls each way; the target is {TARGET:.0f}x at most")
    for name, times in zip(ways, columns, strict=True):
        median, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        figures = f"median {median * 1000:6.2f} ms  99th percentile {slow * 1000:6.2f} ms"
        print(f"{name:22} {figures}  {median / direct:.2f}x")


if __name__ == "__main__":
    main()

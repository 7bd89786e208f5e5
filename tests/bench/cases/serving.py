"""Many sidecars at once, beside nginx on the same files."""

import json
import math
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench import fleet, usage
from bench.lab import Lab, Site
from bench.report import MIB, Report, duration, mib
from bench.runs import Operator
from harness import web
from harness.commands import run
from harness.paths import EXAMPLES, plugate
from harness.tenant import READER
from harness.tools import load
from harness.waiting import wait_for

# For so many seconds the operator trusts a review.
REMEMBERED = 10

NGINX = """
daemon off; user {user}; worker_processes auto; pid {folder}/pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
  access_log off; tcp_nodelay on; keepalive_requests 1000000; open_file_cache max=1000;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen {address} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
    location ~ /(\\w+\\.tar\\.gz)$ {{ alias {artifacts}/$1; }}
  }}
}}
"""
# Each request is the next artifact, with the next token.
SCRIPT = """
local requests, turn = {{}}, 0
function init()
  local paths, tokens = {{{paths}}}, {{{tokens}}}
  for n = 0, #paths * #tokens - 1 do
    local headers = {{Authorization = "Bearer " .. tokens[n % #tokens + 1]}}
    requests[n + 1] = wrk.format("GET", paths[n % #paths + 1], headers)
  end
end
function request() turn = turn % #requests + 1; return requests[turn] end
function done(summary)
  local failed = summary.errors.status + summary.errors.connect + summary.errors.timeout
  print("result", summary.bytes, summary.requests, summary.duration, failed)
end
"""


def reader_tokens(site: Site, namespace: str, count: int) -> list[str]:
    site.cluster.kubectl("apply", "-n", namespace, "-f", EXAMPLES / "kubectl/reader.yaml")
    token, url = (
        site.cluster.token(namespace, READER),
        site.api.url + fleet.INSTALLS.path(namespace),
    )
    wait_for("the reader's rights", lambda: web.get(f"{url}/x", token, site.api.tls).code != 403)
    return [site.cluster.token(namespace, READER, "plugate") for _ in range(count)]


def sync_command(site: Site, operator: Operator, namespace: str, token: str) -> list[str]:
    file = site.sandbox.folder("token") / "token"
    file.write_text(token)
    access = [f"--url={operator.url}", f"--ca-file={site.cluster.authority.ca}"]
    return [str(plugate()), "sync", "-ojson", "-n", namespace, f"--token-file={file}", *access]


def start_nginx(site: Site, artifacts: Path) -> str:
    folder, authority = site.sandbox.folder("nginx"), site.cluster.authority
    address = f"127.0.0.1:{site.sandbox.free_port()}"
    files = {"certificate": authority.certificate, "key": authority.key, "artifacts": artifacts}
    # Its workers would otherwise drop root's rights, and the store is for its owner alone.
    config = NGINX.format(user=folder.owner(), folder=folder, address=address, **files)
    (folder / "nginx.conf").write_text(config)
    process = site.start([load.nginx(), "-e", "stderr", "-c", folder / "nginx.conf"], {})
    process.wait_until(lambda: bool(web.get(f"https://{address}/", tls=authority.client_context)))
    return f"https://{address}"


def rate(lab: Lab, url: str, paths: Sequence[str], tokens: Sequence[str]) -> tuple[float, int]:
    """The bytes in a second, and the requests in all."""
    script = lab.sandbox.folder("wrk") / "requests.lua"
    script.write_text(SCRIPT.format(paths=json.dumps(paths)[1:-1], tokens=json.dumps(tokens)[1:-1]))
    options = [f"-c{len(tokens)}", f"-d{lab.sizes.load_seconds}s", "-t1", "--timeout=60s"]
    output = run(load.wrk(), *options, "-s", script, url).stdout
    size, requests, micros, failed = map(int, re.findall(r"result(.*)", output)[0].split())
    assert not failed, output
    return size / micros * 1e6, requests


def measure(lab: Lab, report: Report) -> None:
    tenant, sidecars = lab.tenant(0), lab.sizes.sidecars
    with lab.site() as site:
        operator = Operator(lab, site)
        operator.install(lab.in_tenants(1))
        tokens, artifacts = reader_tokens(site, tenant, sidecars), operator.store / "artifacts"
        commands = [
            [*sync_command(site, operator, tenant, it), f"--dir={site.sandbox.folder('pod')}"]
            for it in tokens
        ]
        reviews = fleet.requests_served(site.api, "tokenreviews")
        cpu, started = usage.cpu_seconds([operator.pid]), time.monotonic()
        syncs = [subprocess.Popen(it, env={}, stdout=subprocess.PIPE) for it in commands]
        for answer in [it.communicate()[0] for it in syncs]:
            assert len(json.loads(answer)["added"]) == len(lab.plugins)
        seconds, cpu = time.monotonic() - started, usage.cpu_seconds([operator.pid]) - cpu
        reviews = fleet.requests_served(site.api, "tokenreviews") - reviews
        row = (duration(seconds), duration(cpu), mib(usage.peak_bytes(operator.pid)))
        # What the sidecars wrote must not be flushed while the servers are timed.
        if lab.sizes.runs > 1:
            os.sync()

        paths = [f"/sets/{tenant}/-/claude-code/{it.name}" for it in sorted(artifacts.iterdir())]
        urls = {"plugate": operator.url, "nginx": start_nginx(site, artifacts)}
        rates = {who: rate(lab, url, paths, tokens) for who, url in urls.items()}

    rows = (
        (who, f"{size / MIB:,.0f} MiB/s", f"{requests / lab.sizes.load_seconds:,.0f}")
        for who, (size, requests) in rates.items()
    )
    report.table((f"{sidecars} connections", "Bytes", "Requests in a second"), rows)
    header = (f"{sidecars} at once", "Time", "The operator's CPU", "Its peak memory")
    report.table(header, [(f"`plugate sync` of {len(lab.plugins)} plugins", *row)])
    ratio = rates["plugate"][0] / rates["nginx"][0] if rates["nginx"][0] else None
    report.at_least(f"Artifact bytes to {sidecars} connections: nginx's rate", ratio, 0.5)
    what = f"{sidecars} sidecars, {sidecars * len(lab.plugins):,} downloads: token reviews"
    report.count(what, reviews, sidecars, sidecars * math.ceil(seconds / REMEMBERED))

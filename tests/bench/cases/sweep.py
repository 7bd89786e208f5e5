"""Every kind of source, every target and every command, on a plugin and on ten times as much."""

import base64
import json
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import inputs
from bench.cases.commands import at_home
from bench.cases.serving import reader_tokens, sync_command
from bench.inputs import Plugin, generated
from bench.lab import Lab, Site
from bench.report import Report, duration, times
from bench.runs import Operator
from harness import installs
from harness.api import Json
from harness.cli import cli, cli_json
from harness.commands import run
from harness.files import Files, appended, under, write_folder
from harness.paths import plugate
from harness.upstream.archives import digest_of, tar_gz, zipped
from harness.upstream.mcp_registry import McpRegistry, package
from harness.upstream.oci_registry import OciRegistry
from harness.upstream.sshd import Sshd
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import WebServer

TARGETS = ("claude-code", "oz0", "codex", "hermes", "zcode", "agent-plugin")
Work = Iterator[tuple[str, Callable[[], object]]]


class Upstreams:
    def __init__(self, lab: Lab, site: Site, cleanup: ExitStack) -> None:
        self.lab = lab
        self.web = WebServer(site.sandbox.folder("web"))
        cleanup.callback(self.web.server_close)
        self.sshd = Sshd(site.sandbox, True, "")
        cleanup.callback(self.sshd.process.stop, signal.SIGKILL)
        self.npm, self.mcp = Verdaccio(site.sandbox), McpRegistry(self.web)
        self.oci = OciRegistry(site.sandbox, site.cluster.authority)
        hosts = (self.web.host, self.sshd.host, self.npm.host, self.oci.host)
        self.flags = [self.mcp.flag, *(f"--allow-host={host}" for host in hosts)]

    def preview(
        self, source: Json, *objects: Json, login: Json | None = None
    ) -> Callable[[], object]:
        if login:
            objects = (*objects, _object("v1", "Secret", stringData=login))
            source = {**source, "secretRef": {"name": "it"}}
        file = self.lab.manifests(
            [installs.manifest("default", "it", {"source": source}), *objects]
        )
        return partial(cli, "preview", file, *self.flags)

    def sources(self, name: str, units: int, files: Files, folder: Path) -> Work:
        repository, packed = self.web.repository(name, files), tar_gz(files)
        yield "git over HTTP", self.preview({"git": repository.url})
        yield (
            "git over SSH",
            self.preview({"git": self.sshd.url(repository)}, login=self.sshd.secret),
        )
        yield "tar.gz", self.preview({"archive": self.web.put(f"/{name}.tar.gz", packed)})
        yield "zip", self.preview({"archive": self.web.put(f"/{name}.zip", zipped(files))})
        self.npm.publish(name, "1.0.0", files)
        yield "npm", self.preview({"npm": f"{self.npm.url}/{name}"})
        self.oci.flux_push(f"{self.oci.host}/{name}:latest", folder)
        yield "OCI", self.preview({"oci": f"oci://{self.oci.host}/{name}"}, login=self.oci.secret)
        variables = [{"name": f"SETTING_{n}", "default": "on"} for n in range(units)]
        server = package("npm", "@acme/notes", environmentVariables=variables)
        self.mcp.publish(f"com.example/{name}", packages=[server])
        yield "the MCP Registry", self.preview({"mcpRegistry": f"com.example/{name}"})
        data = {"plugin.tar.gz": base64.b64encode(packed).decode()}
        yield (
            "a ConfigMap",
            self.preview({"configMap": "it"}, _object("v1", "ConfigMap", binaryData=data)),
        )
        url = self.web.put(f"/gitrepository/default/it/{name}.tar.gz", packed)
        status = {"artifact": {"url": url, "digest": digest_of(packed)}}
        flux = _object("source.toolkit.fluxcd.io/v1", "GitRepository", status=status)
        yield "a Flux source", self.preview({"flux": "GitRepository/it"}, flux)
        yield "a folder", partial(cli, "preview", folder)


def _object(version: str, kind: str, **fields: Json) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "it"}, **fields}


def commands(lab: Lab, site: Site, name: str, units: int, files: Files, folder: Path) -> Work:
    digest = cli_json("preview", folder)["inventory"]["digest"]
    for target in TARGETS:
        options = (f"--target={target}", f"--accept-inventory={digest}", "--out=.")
        yield f"`build` for {target}", partial(at_home, lab, plugate(), "build", folder, *options)
    yield "`lint`", partial(cli, "lint", folder)

    repository = lab.git.repository(name)
    before, after = lab.accept(
        [
            Plugin(f"{name}-{n}", repository.url, repository.commit(under("it", each)), "", "it")
            for n, each in enumerate([files, _edited(files)])
        ]
    )
    old, new = (
        lab.manifests([{**it.install("default"), "metadata": {"name": "it"}}])
        for it in (before, after)
    )
    yield "`check`", partial(cli, "check", new, *lab.allowed)
    yield "`check` against a base", partial(cli, "check", new, "--base-file", old, *lab.allowed)

    def accept() -> None:
        file = lab.manifests([after.install("default", acceptInventory=None)])
        cli("accept", "--yes", file, *lab.allowed)

    yield "`accept`", accept
    names = [f"plugin-{n}" for n in range(units * 10)]
    market = inputs.listing(names)
    for each in names:
        market.update({f"plugins/{each}/commands/run.md": files["commands/run-0.md"]})
    url = lab.git.repository(f"{name}-market", market).url
    yield "`search`, 10 entries to a unit", partial(cli, "search", url, *lab.allowed)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    guard = partial(run, plugate(), "hook-run", folder, env={"PATH": "/usr/bin:/bin"})
    yield "`hook-run`", partial(guard, stdin=json.dumps(event))

    operator, tenant = Operator(lab, site), lab.tenant(name)
    operator.install([after.install(tenant)])
    (token,) = reader_tokens(site, tenant, 1)
    yield "`sync`", partial(at_home, lab, *sync_command(site, operator, tenant, token))
    operator.stop()


def _edited(files: Files) -> Files:
    for path in [it for it in files if it.endswith(("SKILL.md", ".sh"))]:
        files = appended(files, path, "# More.\n")
    return files


def measure(lab: Lab, report: Report) -> None:
    seconds: dict[str, list[float]] = {}
    sizes = []
    with lab.site() as site, ExitStack() as cleanup:
        upstreams = Upstreams(lab, site, cleanup)
        for units in (lab.sizes.units, 10 * lab.sizes.units):
            name = f"units-{units}"
            files = generated(units, name)
            plugin = (name, units, files, write_folder(lab.sandbox.folder("plugin") / name, files))
            size = sum(len(file.content) for file in files.values())
            sizes.append(f"{len(files)} files, {size / 1e6:.1f} MB")
            for label, work in upstreams.sources(*plugin):
                seconds.setdefault(f"`preview` from {label}", []).append(lab.median(work))
            for label, work in commands(lab, site, *plugin):
                seconds.setdefault(label, []).append(lab.median(work))
    rows = ((k, duration(a), duration(b), times(b / a)) for k, (a, b) in seconds.items())
    report.table(("Command", *sizes, "Growth"), rows)

"""`lint`, `build` and `sync` beside the tools that people use today, and `check` of a fleet."""

import json
import subprocess
from functools import partial
from pathlib import Path

from bench import inputs
from bench.cases.serving import reader_tokens, sync_command
from bench.lab import Lab, timed
from bench.report import Report, duration
from bench.runs import Operator
from harness import installs, tools
from harness.api import Json
from harness.cli import cli, cli_json
from harness.paths import plugate
from harness.tools import clients

CHECKED_PLUGINS = 30


class Home:
    """An empty home folder, with a project in it."""

    def __init__(self, lab: Lab) -> None:
        self.project = lab.sandbox.folder("home") / "project"
        self.project.mkdir()

    def run(self, *command: str | Path, may_fail: bool = False) -> str:
        env = {"HOME": str(self.project.parent), "PATH": "/usr/bin:/bin"}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        result = subprocess.run(command, env=env, cwd=self.project, capture_output=True, text=True)
        assert may_fail or not result.returncode, result.stdout[-2000:] + result.stderr[-2000:]
        return result.stdout


def at_home(lab: Lab, *command: str | Path) -> None:
    Home(lab).run(*command)


def from_the_checkout(lab: Lab) -> tuple[Path, str]:
    """A file of accepted installs of the checkout's folders, and the flag that admits them."""
    root = lab.sandbox.folder("root")
    (root / "default").symlink_to(lab.checkout)
    flag = f"--folder-root={root}"
    specs: dict[str, Json] = {it.name: {"source": {"folder": it.folder}} for it in lab.plugins}

    def file() -> Path:
        return lab.manifests([installs.manifest("default", *each) for each in specs.items()])

    for spec, preview in zip(specs.values(), cli_json("preview", file(), flag), strict=True):
        spec["acceptInventory"] = preview["inventory"]["digest"]
    return file(), flag


def lint(lab: Lab, report: Report) -> None:
    folders = (lab.checkout / plugin.folder for plugin in lab.plugins)
    by_size = sorted(folders, key=lambda it: sum(file.stat().st_size for file in it.rglob("*")))
    home, claude, rows = Home(lab), tools.claude_code(), []
    for label, folder in {"median": by_size[len(by_size) // 2], "largest": by_size[-1]}.items():
        ours = lab.median(partial(home.run, plugate(), "lint", folder))
        theirs = lab.median(partial(home.run, claude, "plugin", "validate", folder, may_fail=True))
        rows.append((f"The {label}, `{folder.name}`", duration(ours), duration(theirs)))
        what = f"`lint` of the {label} plugin: as fast as `claude plugin validate`"
        report.at_least(what, theirs / ours, 10)
    report.table(("Plugin", "`plugate lint`", "`claude plugin validate`"), rows)


def deliver(lab: Lab, report: Report) -> None:
    count, claude, apm = len(lab.plugins), tools.claude_code(), clients.apm()
    build = partial(at_home, lab, plugate(), "build", "--out=.")
    ours = {"build": lab.median(partial(build, *from_the_checkout(lab)))}
    with_fetch = lab.median(partial(build, lab.manifests(lab.in_tenants(1)), *lab.allowed))
    with lab.site() as site:
        operator = Operator(lab, site)
        operator.install(lab.in_tenants(1))
        (token,) = reader_tokens(site, lab.tenant(0), 1)
        command = sync_command(site, operator, lab.tenant(0), token)

        def sync() -> None:
            assert len(json.loads(Home(lab).run(*command))["added"]) == count

        ours["sync"] = lab.median(sync)

    marketplace = json.loads((lab.checkout / inputs.LISTING).read_text())["name"]
    answers: list[str] = []

    def by_claude(home: Home) -> None:
        home.run(claude, "plugin", "marketplace", "add", lab.checkout)
        names = (f"{plugin.entry}@{marketplace}" for plugin in lab.plugins)
        answers.extend(home.run(claude, "plugin", "install", it, may_fail=True) for it in names)

    def by_apm(home: Home) -> None:
        folders = [str(lab.checkout / plugin.folder) for plugin in lab.plugins]
        manifest = {"name": "all", "version": "1.0.0", "dependencies": {"apm": folders}}
        (home.project / "apm.yml").write_text(json.dumps(manifest))
        home.run(apm, "install", "--target", "claude")

    theirs = {
        "apm install": timed(partial(by_apm, Home(lab))),
        "claude plugin install": timed(partial(by_claude, Home(lab))),
    }
    installed = {"claude plugin install": sum("Successfully installed" in it for it in answers)}
    seconds = {**{f"plugate {name}": it for name, it in ours.items()}, **theirs}
    rows = ((f"`{k}`", str(installed.get(k, count)), duration(v)) for k, v in seconds.items())
    fetching = ("`plugate build`, fetching from git", str(count), duration(with_fetch))
    report.table(("Command", "Plugins", "Time"), [*rows, fetching])
    for name, own in ours.items():
        for peer, other in theirs.items():
            report.at_least(f"`{name}` of {count}: as fast as `{peer}`", other / own, 25)


def check(lab: Lab, report: Report) -> None:
    plugins, seconds = lab.plugins[:CHECKED_PLUGINS], {}
    for tenants in (1, lab.sizes.checked_tenants):
        folder = lab.sandbox.folder("teams")
        for name in map(lab.tenant, range(tenants)):
            objects = [it.install(name, ref=f"{it.branch}@{it.commit}") for it in plugins]
            inputs.write_yaml(folder / f"{name}.yaml", objects)
        seconds[tenants * len(plugins)] = lab.median(partial(cli, "check", folder, *lab.allowed))
    few, many = seconds
    rows = ((f"{count:,} installs", duration(it)) for count, it in seconds.items())
    report.table((f"`plugate check` of {few} plugins in", "Time"), rows)
    report.at_most(
        f"`check` of {many:,} installs: the time for {few}", seconds[many] / seconds[few], 2
    )

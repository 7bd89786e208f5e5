"""Each install from a repository of its own, so that nothing can be shared."""

from dataclasses import replace

from bench.flux import by_flux, git_repository
from bench.inputs import Plugin
from bench.lab import Lab
from bench.report import Report
from bench.runs import HEADER, by_plugate
from harness.commands import run
from harness.files import read_folder, text_file, under

DELAY = 0.05
# Half of Flux's workers. Ten would stop it until they time out.
HANGING = 5


def repositories(lab: Lab) -> list[Plugin]:
    """Every tenth is a copy of the marketplace. The others hold one of its plugins, marked."""
    plugins = []
    for n in range(lab.sizes.repositories):
        plugin, name = lab.plugins[n % len(lab.plugins)], f"repository-{n}"
        if n % 10 == 0:
            run("git", "clone", "-q", "--bare", lab.marketplace.path, lab.git.root / f"{name}.git")
            plugins.append(replace(plugin, name=name, url=f"{lab.git.url}/{name}.git", entry=None))
        else:
            files = {**read_folder(lab.checkout / plugin.folder), "origin.md": text_file(name)}
            repository = lab.git.repository(name, under("plugin", files))
            # As a forge keeps it. Loose objects would have git compress them for every fetch.
            repository.git("repack", "-adq")
            commit = repository.git("rev-parse", "main")
            plugins.append(Plugin(name, repository.url, "main", commit, "plugin"))
    return lab.accept(plugins)


def measure(lab: Lab, report: Report) -> None:
    plugins, tenant = repositories(lab), lab.tenant(0)
    # Their names sort first, so they are started first.
    dead = [
        replace(it, name=f"dead-{it.name}", url=it.url.replace(lab.git.url, lab.hanging.url))
        for it in plugins[: max(1, len(plugins) // 2)]
    ]
    installs = [it.install(tenant) for it in plugins]
    slow = f"{DELAY * 1000:.0f} ms away"
    conditions = {
        "on loopback": (0.0, dead[:0]),
        slow: (DELAY, dead[:0]),
        f"{slow}, {len(dead[:HANGING])} more on a host that hangs": (DELAY, dead[:HANGING]),
    }
    runs = {}
    try:
        for label, (lab.git.delay, stuck) in conditions.items():
            ours = by_plugate(lab, installs, [it.install(tenant) for it in stuck])
            runs[f"plugate, {label}"], flux = ours, None
            if lab.peer:
                good, bad = ([git_repository(tenant, it) for it in of] for of in (plugins, stuck))
                flux = runs[f"Flux, {label}"] = by_flux(lab, lab.peer, good, bad)
            what = f"{len(plugins)} repositories {label}: as fast as Flux"
            report.at_least(what, flux.seconds / ours.seconds if flux else None, 2)
        beside = by_plugate(lab, installs, [it.install(tenant) for it in dead])
    finally:
        lab.git.delay = 0.0
    runs[f"plugate, {slow}, {len(dead)} more on that host"] = beside
    what = f"The same with {len(dead)} on that host: the time with none"
    report.at_most(what, beside.seconds / runs[f"plugate, {slow}"].seconds, 1.2)
    header = (f"{len(plugins)} repositories", *HEADER)
    report.table(header, ([label, *it.cells()] for label, it in runs.items()))

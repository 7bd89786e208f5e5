"""What must not happen while nothing changes, or only one plugin does."""

import math
import time
from collections import Counter
from dataclasses import replace
from operator import sub

from bench import fleet
from bench.lab import Lab
from bench.report import Report
from bench.runs import Operator
from harness.commands import run
from harness.installs import Install
from harness.repository import GIT_ENV, Repository
from harness.waiting import wait_for

WRITTEN = "plugininstalls|pluginsets|events"
WORK = ("readings", "conversions")


def copy(lab: Lab, name: str) -> Repository:
    repository = Repository(lab.git.root / f"{name}.git", f"{lab.git.url}/{name}.git")
    run("git", "clone", "--quiet", "--bare", lab.marketplace.path, repository.path)
    return repository


def next_listing(lab: Lab) -> None:
    lab.git.forget()
    wait_for("a poll", lambda: lab.git.requests)


def steady(lab: Lab, report: Report) -> None:
    """Two tenants without a login and one with watch a branch, and a fourth names a commit."""
    interval, pinned = lab.sizes.interval, copy(lab, "pinned")
    often, login = {"interval": f"{interval}s"}, {"secretRef": {"name": "login"}}
    objects = lab.in_tenants(2, None, **often)
    for plugin in lab.plugins:
        objects.append(plugin.install(lab.tenant("login"), source=login, **often))
        elsewhere = replace(plugin, url=pinned.url)
        objects.append(elsewhere.install(lab.tenant("pinned"), ref=plugin.commit, **often))
    with lab.site() as site:
        site.add_namespaces({lab.tenant("login")})
        secret = {"metadata": {"name": "login"}, "stringData": {"username": "a", "password": "b"}}
        site.api.create(f"/api/v1/namespaces/{lab.tenant('login')}/secrets", secret)
        operator = Operator(lab, site)
        operator.install(objects)
        # Stopping sends the last Events.
        operator.stop()
        writes = fleet.requests_served(site.api, WRITTEN)
        operator.start()
        next_listing(lab)
        time.sleep(interval / 2)
        lab.git.forget()
        started = time.monotonic()
        time.sleep(lab.sizes.intervals * interval - interval / 10)
        wait_for("both polls", lambda: len({it.authorization for it in lab.git.requests}) == 2)
        requests, rounds = list(lab.git.requests), (time.monotonic() - started) / interval
        operator.stop()
        writes = fleet.requests_served(site.api, WRITTEN) - writes

    what = f"{len(objects)} installs at rest for {math.ceil(rounds)} intervals"
    report.count(f"{what}: API writes", writes, 0)
    report.count(
        f"{what}: requests for a bare commit", sum("pinned" in it.path for it in requests), 0
    )
    listings = Counter(it.authorization for it in requests if it.path.endswith("/git-upload-pack"))
    # The period may begin and end inside a round of polls.
    most = math.ceil(rounds) + 1
    report.count(f"{what}: ref listings for each credential", max(listings.values()), 1, most)


def one_change(lab: Lab, report: Report) -> None:
    repository, work = copy(lab, "changing"), lab.sandbox.folder("work")
    plugins = [replace(plugin, url=repository.url) for plugin in lab.plugins]
    tenants = [lab.tenant(n) for n in range(2)]
    with lab.site() as site:
        operator = Operator(lab, site)
        operator.install([it.install(name, interval="1s") for name in tenants for it in plugins])
        before, writes = operator.counters(*WORK), site.cluster.status_writes()
        lab.git.forget()

        env = {**GIT_ENV, **{k.replace("COMMITTER", "AUTHOR"): v for k, v in GIT_ENV.items()}}
        run("git", "clone", "--quiet", repository.path, work)
        (work / plugins[0].folder / "news.md").write_text("Changed.\n")
        for command in ("add --all", "commit --quiet --message=Change", "push --quiet"):
            run("git", *command.split(), env=env, cwd=work)
        commit = repository.git("rev-parse", "HEAD")
        for install in (Install(site.api, name, plugins[0].name) for name in tenants):
            offer = install.offers(commit).candidate
            install.edit(ref=offer.revision, acceptInventory=offer.digest).expect("Installed")
        fetches = lab.git.fetches()
        # By the end of a whole round after this one, every install has seen the commit.
        for _ in range(2):
            time.sleep(0.5)
            next_listing(lab)
        read, converted = map(sub, operator.counters(*WORK), before, strict=True)
        operator.stop()
        writes = site.cluster.status_writes() - writes

    what = f"A commit that changes 1 of {len(plugins)} plugins, in {len(tenants)} tenants"
    report.count(f"{what}: fetches", fetches, 1)
    report.count(f"{what}: plugins read", read, 1)
    report.count(f"{what}: plugins converted", converted, 1)
    # The offer and the installation, each perhaps after a note that it is under way.
    report.count(f"{what}: status writes", writes, 2 * len(tenants), 3 * len(tenants))

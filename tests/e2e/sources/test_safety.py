"""Where credentials go, what caches give away, and hosts that are busy or slow."""

import json
from pathlib import Path

from harness.files import review_kit, write_folder
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import zipped
from harness.upstream.oci_registry import LOGIN, PASSWORD, OciRegistry
from harness.upstream.sshd import Sshd
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import Reply, WebServer
from sources.support import REFUSED, Servers, allow, install, marketplace

TOKEN = "correct-horse-token"
SECRET = {"bearerToken": TOKEN}


def test_a_redirect_gets_no_login_and_must_pass_the_host_rule(
    stack: Stack, servers: Servers, tenant: Tenant
) -> None:
    named, target, unlisted = servers.web(), servers.web(), servers.web()
    target.put("/kit.zip", zipped(review_kit()))
    stack.operator(*allow(named, target))

    named.redirect_to = target
    install(tenant, "listed", {"archive": f"{named.url}/kit.zip"}, SECRET).expect(REFUSED)
    assert (named.logins_seen(), target.logins_seen()) == ({f"Bearer {TOKEN}"}, set())

    named.redirect_to = unlisted
    install(tenant, "unlisted", {"archive": f"{named.url}/b.zip"}, SECRET).expect("PolicyDenied")
    assert unlisted.requests == []


def test_a_marketplaces_login_goes_to_its_own_host_and_to_no_entrys(
    stack: Stack, servers: Servers, tenant: Tenant
) -> None:
    own, other, unlisted = servers.web(), servers.web(), servers.web()
    own.required_authorization = f"Bearer {TOKEN}"
    sources = {
        "own": {"source": "url", "url": own.repository("kit", review_kit()).url},
        "git": {"source": "url", "url": other.repository("kit", review_kit()).url},
        "archive": {"source": "archive", "url": other.put("/kit.zip", zipped(review_kit()))},
        "unlisted": {"source": "url", "url": f"{unlisted.url}/kit.git"},
    }
    entries = ({"name": name, "source": source} for name, source in sources.items())
    market = own.repository("market", marketplace(*entries))
    stack.operator(*allow(own, other))
    for name in sources:
        entry = install(tenant, name, {"git": market.url, "plugin": name}, SECRET)
        entry.expect("PolicyDenied" if name == "unlisted" else REFUSED)
    assert (other.logins_seen(), unlisted.requests) == (set(), [])


def test_no_source_gives_a_neighbour_private_files_or_shows_a_credential(
    stack: Stack,
    site: WebServer,
    sshd: Sshd,
    verdaccio: Verdaccio,
    registry: OciRegistry,
    tenant: Tenant,
    neighbour: Tenant,
    ca: dict[str, str],
    tmp_path: Path,
) -> None:
    site.required_authorization = f"Bearer {TOKEN}"
    site.routes["/echo"] = lambda call: Reply(500, call.headers["Authorization"].encode())
    verdaccio.publish("@private/cached", "1.0.0", review_kit())
    registry.flux_push(f"{registry.host}/cached:latest", write_folder(tmp_path, review_kit()))
    private = {
        "archive": (site.put("/kit.zip", zipped(review_kit())), SECRET),
        "git": (sshd.url(site.repository("kit", review_kit())), sshd.secret),
        "npm": (f"{verdaccio.url}/@private/cached", {"bearerToken": verdaccio.token}),
        "oci": (f"{registry.host}/cached", registry.secret),
    }
    operator = stack.operator(*allow(site, sshd, verdaccio, registry))

    for kind, (place, secret) in private.items():
        had = install(tenant, kind, {kind: place}, secret).accept().installed
        wrong = {**ca, "bearerToken": "wrong-staple"}
        other = install(
            neighbour, kind, {kind: place}, wrong, ref=had.revision, acceptInventory=had.digest
        )
        assert not {"installed", "candidate"} & other.expect("FetchFailed").status.keys()
    echoed = install(tenant, "echo", {"archive": f"{site.url}/echo.zip"}, SECRET)
    echoed.event("FetchFailed")

    objects = (it.kubectl("get", "plugininstalls,events", "-ojson") for it in (tenant, neighbour))
    shown = json.dumps([operator.process.output(), *(each.stdout for each in objects)])
    key_line = sshd.identity.splitlines()[3]
    for credential in (TOKEN, "wrong-staple", verdaccio.token, PASSWORD, LOGIN, key_line):
        assert credential not in shown


def test_a_short_retry_after_is_waited_out_and_a_long_one_keeps_everyone_away(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    replies = [Reply(429, headers={"Retry-After": "1"}), Reply(200, zipped(review_kit()))]
    site.routes["/short"] = lambda _: replies.pop(0)
    site.routes["/long"] = lambda _: Reply(429, headers={"Retry-After": "600"})
    stack.operator(*allow(site))
    install(tenant, "short", {"archive": f"{site.url}/short.zip"}).expect(REFUSED)

    for name in ("long", "other"):
        busy = install(tenant, name, {"archive": f"{site.url}/{name}.zip"})
        assert "asked for none until" in busy.expect("FetchFailed").ready.message
        busy.reconcile()
    assert [each.path for each in site.requests] == ["/short.zip", "/short.zip", "/long.zip"]


def test_many_installs_from_a_host_that_hangs_hold_up_no_other(
    stack: Stack, servers: Servers, tenant: Tenant, neighbour: Tenant
) -> None:
    slow, quick = servers.web(), servers.web()
    stack.operator(*allow(slow, quick), "--limit=request-time=10m")
    with slow.hanging():
        for number in range(80):
            install(tenant, f"slow-{number}", {"archive": f"{slow.url}/{number}.zip"})
        slow.wait_until_a_request_hangs()
        url = quick.put("/kit.zip", zipped(review_kit()))
        install(neighbour, "quick", {"archive": url}).accept()

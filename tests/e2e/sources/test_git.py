"""Git over OpenSSH, and the ways to sign in over TLS beyond a password or a token."""

import json
import ssl
import time
from pathlib import Path

from harness.certificates import Authority
from harness.cli import cli_json
from harness.files import changed_hook, review_kit, text_file
from harness.installs import manifest, write_manifests
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.sshd import Sshd, new_key
from harness.upstream.tokens import Signer
from harness.upstream.web_server import Call, Reply, WebServer, json_reply
from sources.support import REFUSED, Servers, allow, digest_in, install, inventory_of, warnings


def both_read_the_kit(
    tenant: Tenant, url: str, secret: dict[str, str], folder: Path, *flags: str
) -> None:
    """The operator and the CLI, each with this Secret."""
    state = install(tenant, "kit", {"git": url}, secret).expect(REFUSED)
    file = write_manifests(
        folder,
        manifest("default", "kit", state.object["spec"]),
        {"kind": "Secret", "metadata": {"name": "kit"}, "stringData": secret},
    )
    (preview,) = cli_json("preview", file, *flags)
    assert state.candidate.digest == digest_in(preview) == inventory_of(review_kit())


def test_ssh_needs_the_hosts_own_key_and_goes_on_once_the_secret_has_it(
    stack: Stack, site: WebServer, sshd: Sshd, tenant: Tenant, tmp_path: Path
) -> None:
    source = {"git": sshd.url(site.repository("kit", review_kit()))}
    stack.operator(*allow(sshd))
    changed = f"{sshd.known_hosts.split()[0]} {new_key(tmp_path / 'other')}"
    for name, known_hosts in {"unknown": "", "changed": changed}.items():
        refused = install(tenant, name, source, {**sshd.secret, "known_hosts": known_hosts})
        assert "known_hosts" in refused.expect("FetchFailed").ready.message
    stranger = {**sshd.secret, "identity": (tmp_path / "other").read_text()}
    assert (
        "key" in install(tenant, "stranger", source, stranger).expect("FetchFailed").ready.message
    )
    assert sshd.sign_ins() == 0

    tenant.edit_secret("unknown", sshd.secret)
    tenant.existing("unknown").becomes(REFUSED)


def test_a_commit_that_the_server_will_not_give_by_id_is_found_in_the_history(
    stack: Stack, site: WebServer, servers: Servers, tenant: Tenant
) -> None:
    sshd = servers.sshd(protocol_2=False, passphrase="correct-horse")
    repository = site.repository("kit")
    old = repository.commit(review_kit())
    repository.commit(changed_hook())
    stack.operator(*allow(sshd))
    source, secret = {"git": sshd.url(repository)}, {**sshd.secret, "password": "correct-horse"}

    state = install(tenant, "old", source, secret, ref=old).expect(REFUSED)

    assert state.candidate.digest == inventory_of(review_kit())
    assert sshd.sign_ins() > 1, "the server gave the commit at the first asking"
    install(tenant, "absent", source, secret, ref="1" * 40).expect("RevisionUnavailable")


def test_a_client_certificate_opens_a_server_that_demands_one(
    stack: Stack, servers: Servers, signer: Signer, tenant: Tenant, tmp_path: Path
) -> None:
    authority = Authority(tmp_path)
    authority.server_context.verify_mode = ssl.CERT_REQUIRED
    authority.server_context.load_verify_locations(signer.certificate)
    server = servers.web(authority)
    url, ca = server.repository("kit", review_kit()).url, {"ca.crt": authority.ca.read_text()}
    stack.operator(*allow(server))

    install(tenant, "without", {"git": url}, ca).expect("FetchFailed")
    assert server.requests == []
    pair = {"tls.crt": signer.certificate.read_text(), "tls.key": signer.key.read_text()}
    both_read_the_kit(tenant, url, {**ca, **pair}, tmp_path)


def test_a_proxy_carries_the_fetch_and_sees_only_its_own_login(
    stack: Stack, servers: Servers, tenant: Tenant, ca: dict[str, str], tmp_path: Path
) -> None:
    server, proxy, unlisted = servers.https(), servers.web(), servers.web()
    server.required_authorization = "Bearer read-only"
    proxy.require_password("proxy-user", "proxy-horse")
    proxy.tunnels.append(server)
    url = server.repository("kit", review_kit()).url
    stack.operator(*allow(server, proxy))
    login = {"proxyUsername": "proxy-user", "proxyPassword": "proxy-horse"}
    secret = {**ca, **login, "bearerToken": "read-only", "address": proxy.url}

    both_read_the_kit(tenant, url, secret, tmp_path, *allow(proxy))

    assert proxy.logins_seen() == {proxy.required_authorization}
    assert server.logins_seen() == {"Bearer read-only"}
    install(tenant, "other", {"git": url}, {**secret, "address": unlisted.url}).expect(
        "PolicyDenied"
    )
    assert unlisted.requests == []


def test_a_github_app_trades_its_key_for_one_read_only_token(
    stack: Stack,
    servers: Servers,
    signer: Signer,
    tenant: Tenant,
    ca: dict[str, str],
    tmp_path: Path,
) -> None:
    server, asked = servers.https(), []

    def grant(call: Call) -> Reply:
        claims = signer.claims(call.headers["Authorization"].removeprefix("Bearer "))
        if not claims or claims["iss"] != "41" or not claims["iat"] < time.time() < claims["exp"]:
            return Reply(401)
        asked.append(json.loads(call.body))
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
        return json_reply({"token": "for-an-hour", "expires_at": end}, 201)

    server.routes["/api/v3/app/installations/7/access_tokens"] = grant
    server.require_password("x-access-token", "for-an-hour")
    url = server.repository("kit", review_kit()).url
    stack.operator(*allow(server))
    app = {**ca, "githubAppInstallationID": "7", "githubAppPrivateKey": signer.key.read_text()}

    both_read_the_kit(tenant, url, {**app, "githubAppID": "41"}, tmp_path)

    assert asked == [{"permissions": {"contents": "read"}}] * 2
    wrong = install(tenant, "wrong", {"git": url}, {**app, "githubAppID": "42"})
    assert "githubAppID" in wrong.expect("FetchFailed").ready.message


def test_a_submodule_and_an_lfs_pointer_are_named(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    repository = site.repository("kit", {**review_kit(), "data/model.bin": text_file(pointer)})
    repository.git("read-tree", "main")
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/shared")
    author = ("-c", "user.name=plugate tests", "-c", "user.email=tests@example.com")
    commit = repository.git(*author, "commit-tree", repository.git("write-tree"), "-m", "Vendor")
    repository.git("update-ref", "refs/heads/main", commit)
    stack.operator(*allow(site))

    state = tenant.install(repository).accept()

    preview = cli_json("preview", repository.url, *allow(site))
    for shown in (warnings(state), "\n".join(preview["warnings"])):
        assert "vendor/shared: it is a git submodule" in shown
        assert "data/model.bin: it is a Git LFS pointer" in shown
    inside = tenant.install(repository, "inside", path="vendor/shared")
    assert "submodule" in inside.expect("InvalidPlugin").ready.message

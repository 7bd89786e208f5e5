"""The CLI at someone's desk: their logins, and their terminal."""

import json
import os
import pty
import select
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from harness.cluster import Cluster
from harness.files import File, review_kit, text_file, write_folder
from harness.paths import plugate
from harness.upstream.archives import zipped
from harness.upstream.oci_registry import PASSWORD, USERNAME, OciRegistry, docker_config
from harness.upstream.sshd import Sshd
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import Reply, WebServer
from harness.waiting import TIMEOUT, wait_for
from sources.support import allow, as_person, digest_in, inventory_of, marketplace


def opens(home: Path, settings: dict[str, str], *arguments: str, **variables: str) -> None:
    """The source gives the example plugin with these files in HOME, and not without."""
    home.mkdir()
    as_person(home, "preview", *arguments, exit_code=1, **variables)
    write_folder(home, {name: text_file(text) for name, text in settings.items()})
    preview = as_person(home, "preview", *arguments, "-o", "json", exit_code=0, **variables)
    assert digest_in(json.loads(preview)) == inventory_of(review_kit())


def test_gits_credential_helper_and_ssh_keys_are_used(
    site: WebServer, sshd: Sshd, tmp_path: Path
) -> None:
    site.require_password("me", "correct-horse")
    repository = site.repository("kit", review_kit())
    stored = {
        ".gitconfig": "[credential]\nhelper = store\n",
        ".git-credentials": f"http://me:correct-horse@{site.host}\n",
    }
    opens(tmp_path / "http", stored, repository.url, *allow(site))
    keys = {".ssh/id_ed25519": sshd.identity, ".ssh/known_hosts": sshd.known_hosts}
    opens(tmp_path / "ssh", keys, sshd.url(repository))


def test_npms_token_is_used_however_its_registry_was_chosen(
    site: WebServer, verdaccio: Verdaccio, tmp_path: Path
) -> None:
    name, token = "@private/desk-kit", f"//{verdaccio.host}/:_authToken={verdaccio.token}\n"
    verdaccio.publish(name, "1.0.0", review_kit())
    source = f"npm:{name}"
    opens(tmp_path / "flag", {".npmrc": token}, source, f"--npm-registry={verdaccio.url}")
    opens(tmp_path / "own", {".npmrc": token}, source, npm_config_registry=verdaccio.url)

    scoped = {".npmrc": f"{token}@private:registry={verdaccio.url}\n"}
    opens(tmp_path / "scope", scoped, source, *allow(verdaccio), npm_config_registry=site.url)
    listing = marketplace({"name": "kit", "source": {"source": "npm", "package": name}})
    entry = (str(write_folder(tmp_path / "market", listing)), "--plugin=kit", *allow(verdaccio))
    opens(tmp_path / "entry", scoped, *entry, npm_config_registry=site.url)
    assert site.logins_seen() == set()


def test_dockers_login_is_read_from_its_file_or_its_helper(
    cluster: Cluster, registry: OciRegistry, tmp_path: Path
) -> None:
    reference, ca = f"{registry.host}/desk-kit:1", str(cluster.authority.ca)
    registry.flux_push(reference, write_folder(tmp_path / "kit", review_kit()))
    written = {".docker/config.json": docker_config(registry.host)}
    opens(tmp_path / "file", written, f"oci://{reference}", SSL_CERT_FILE=ca)

    login = json.dumps({"Username": USERNAME, "Secret": PASSWORD})
    helper = File(f"#!/bin/sh\nread -r host\necho '{login}'\n".encode(), executable=True)
    path = str(write_folder(tmp_path / "bin", {"docker-credential-desk": helper}))
    named = {".docker/config.json": json.dumps({"credsStore": "desk"})}
    opens(tmp_path / "helper", named, f"oci://{reference}", SSL_CERT_FILE=ca, PATH=path)


def test_a_long_download_shows_progress_on_a_terminal_and_leaves_the_output_alone(
    site: WebServer,
) -> None:
    packed, seen = zipped(review_kit()), threading.Event()

    def trickle() -> Iterator[bytes]:
        for at in range(len(packed)):
            yield packed[at : at + 1]
            seen.wait(0.05)

    site.routes["/kit.zip"] = lambda _: Reply(200, trickle(), {"Content-Length": str(len(packed))})
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows_progress() -> bool:
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return f"fetching from {site.host}".encode() in shown

    command = [str(plugate()), "preview", f"{site.url}/kit.zip", "-o", "json", *allow(site)]
    env = {"TERM": "xterm"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=terminal) as process:
        try:
            wait_for("a line of progress", shows_progress)
        finally:
            seen.set()
        output, _ = process.communicate(timeout=TIMEOUT)
    os.close(screen)
    os.close(terminal)
    assert digest_in(json.loads(output)) == inventory_of(review_kit())

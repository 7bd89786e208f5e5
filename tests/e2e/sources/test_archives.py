"""zip and tar.gz, from a server or from disk."""

from pathlib import Path

from harness.cli import cli_json
from harness.files import File, review_kit, text_file, under
from harness.stack import Stack
from harness.tenant import Tenant
from harness.upstream.archives import digest_of, tar_gz, zipped
from harness.upstream.web_server import WebServer
from sources.support import REFUSED, Servers, allow, digest_in, install, inventory_of, warnings


def test_both_formats_are_read_at_the_top_or_one_folder_down(
    stack: Stack, servers: Servers, tenant: Tenant, ca: dict[str, str], tmp_path: Path
) -> None:
    server, expected = servers.https(), inventory_of(review_kit())
    stack.operator(*allow(server))
    for ending, pack in {"zip": zipped, "tar.gz": tar_gz}.items():
        for place, files in {"top": review_kit(), "down": under("kit-1.3", review_kit())}.items():
            name, packed = f"{place}.{ending}", pack(files)
            source = {"archive": server.put(f"/{name}", packed)}
            checked = install(tenant, name.replace(".", "-"), source, ca, ref=digest_of(packed))
            state = checked.expect(REFUSED)
            (tmp_path / name).write_bytes(packed)
            preview = cli_json("preview", tmp_path / name)
            assert state.candidate.digest == digest_in(preview) == expected
            assert state.candidate.revision == preview["revision"] == digest_of(packed)
            assert "sha256" not in warnings(state)


def test_a_digest_is_checked_and_its_absence_is_a_warning(
    stack: Stack, site: WebServer, tenant: Tenant
) -> None:
    source = {"archive": site.put("/kit.zip", zipped(review_kit()))}
    stack.operator(*allow(site))
    assert "no sha256" in warnings(install(tenant, "open", source).expect(REFUSED))
    wrong = install(tenant, "wrong", source, ref=digest_of(b"other"))
    assert "candidate" not in wrong.expect("RevisionUnavailable").status


def test_an_archive_is_refused_for_git_data_a_path_outside_or_its_size(
    stack: Stack, site: WebServer, tenant: Tenant, tmp_path: Path
) -> None:
    stack.operator(*allow(site))
    flaws = {
        "git": ({".git/config": text_file("")}, "InvalidPlugin", ".git"),
        "outside": ({"../escaped": text_file("")}, "InvalidPlugin", "escaped"),
        "deep": ({"a/" * 70 + "file": text_file("")}, "LimitExceeded", "64"),
        "large": ({"zeros": File(bytes(65 << 20))}, "LimitExceeded", "64 MiB"),
    }
    for name, (flaw, reason, cause) in flaws.items():
        url = site.put(f"/{name}.zip", zipped({**review_kit(), **flaw}))
        assert cause in install(tenant, name, {"archive": url}).expect(reason).ready.message

    (tmp_path / "kit.zip").write_bytes(zipped(review_kit()))
    install(tenant, "on-disk", {"archive": str(tmp_path / "kit.zip")}).expect("InvalidSpec")

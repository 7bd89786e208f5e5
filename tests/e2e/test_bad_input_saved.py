"""Files as Windows and editors save them give the same result, or a message with the cause."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from harness.cli import cli, cli_json
from harness.files import MANIFEST, SKILL, File, Files, review_kit, text_file, write_folder
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.tenant import Tenant

AGENT = "agents/reviewer.md"
HOOKS = "hooks/hooks.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
OVERLAY = "oz0-plugin.yaml"
WRITTEN = (MANIFEST, HOOKS, ".mcp.json", MARKETPLACE, OVERLAY, SKILL, AGENT)

INSTALLS = """\
# Zoë's plugins
apiVersion: plugate.dev/v1alpha1
kind: PluginInstall
metadata:
  name: kit
spec:
  source:
    folder: kit
  harnessExtras: true
"""
POLICY = """\
apiVersion: plugate.dev/v1alpha1
kind: PluginPolicy
metadata:
  name: base
spec:
  message: Ask Zoë.
  forbid:
    harnessExtras: true
"""
SET = "apiVersion: plugate.dev/v1alpha1\nkind: PluginSet\nmetadata:\n  name: all\nspec: {}\n"

Save = Callable[[str], bytes]
HARMLESS: dict[str, Save] = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "notepad": lambda text: text.rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
    "trailing blanks": lambda text: text.replace("\n", " \n").encode() + b"\n\n",
}
saved = pytest.mark.parametrize("save", HARMLESS.values(), ids=list(HARMLESS))
encoded = pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])


def kit() -> Files:
    shelf = {"name": "café", "plugins": [{"name": "kit", "source": "./"}]}
    overlay = "apiVersion: oz0/v1\nimport: {}\ndescription: Café\nskip:\n  - mcp:docs\n"
    listing = json.dumps(shelf, indent=2, ensure_ascii=False)
    return {**review_kit(), MARKETPLACE: text_file(listing), OVERLAY: text_file(overlay)}


def resaved(save: Save, *paths: str) -> Files:
    return {**kit(), **{path: File(save(kit()[path].content.decode())) for path in paths}}


def reading(folder: Path, files: Files) -> Any:
    """All of a preview but the digests of files, which are of their bytes."""
    preview = cli_json("preview", write_folder(folder, files), "--plugin=kit")
    items = [item for item in preview["inventory"]["items"] if item["kind"] != "files"]
    return preview["plugin"], preview["parts"], preview["warnings"], items


def lint(folder: Path, files: Files, exit_code: int) -> str:
    arguments = ("--plugin=kit", "--target=claude-code")
    result = cli("lint", write_folder(folder, files), *arguments, exit_code=exit_code)
    return result.stdout + result.stderr


@saved
def test_a_plugin_is_read_the_same(save: Save, tmp_path: Path) -> None:
    assert reading(tmp_path / "saved", resaved(save, *WRITTEN)) == reading(tmp_path / "kit", kit())


def test_tabs_may_indent_json(tmp_path: Path) -> None:
    paths = [path for path in WRITTEN if path.endswith(".json")]
    files = resaved(lambda text: text.replace("\n  ", "\n\t").encode(), *paths)
    assert reading(tmp_path / "saved", files) == reading(tmp_path / "kit", kit())


@encoded
def test_utf_16_in_a_plugin_is_named(encoding: str, tmp_path: Path) -> None:
    for path, code in zip(WRITTEN, (1, 3, 0, 1, 1, 0, 0), strict=True):
        said = lint(tmp_path, resaved(lambda text: text.encode(encoding), path), code)
        assert path in said
        assert "save it as UTF-8" in said


@pytest.mark.parametrize(
    ("path", "right", "slip", "code", "cause"),
    [
        (MANIFEST, '"version"', '"Version"', 0, "letter case counts, so write version"),
        (".mcp.json", "mcpServers", "MCPServers", 0, "letter case counts, so write mcpServers"),
        (HOOKS, "PreToolUse", "preToolUse", 0, "letter case counts, so write PreToolUse"),
        (HOOKS, '"Bash"', '"bash"', 0, "letter case counts, so write Bash"),
        (HOOKS, ": 10", ': "10"', 3, "a number of seconds above zero, without quotes"),
        (SKILL, "description: ", "description:\xa0", 0, "line 3 has a no-break space"),
        (AGENT, "tools:", "Tools:", 0, "letter case counts, so write tools"),
        (OVERLAY, "import:", "Import:", 1, "unknown field `Import`"),
        (OVERLAY, "  - ", "\t- ", 1, "tabs"),
        (OVERLAY, "apiVersion: ", "apiVersion:\xa0", 1, "line 1 has a no-break space"),
    ],
)
def test_a_slip_in_a_plugin_is_named(
    path: str, right: str, slip: str, code: int, cause: str, tmp_path: Path
) -> None:
    files = resaved(lambda text: text.replace(right, slip).encode(), path)
    if path == ".mcp.json":
        files[OVERLAY] = text_file("apiVersion: oz0/v1\nimport: {}\n")
    assert cause in lint(tmp_path, files, code)


@pytest.mark.parametrize("name", ["OZ0-Plugin.yaml", "oz0-plugin.yml"])
def test_an_overlay_under_nearly_its_name_is_named(name: str, tmp_path: Path) -> None:
    files = kit()
    files[name] = files.pop(OVERLAY)
    assert f"rename it to {OVERLAY}" in lint(tmp_path, files, 0)


@saved
def test_resources_are_read_the_same_and_an_acceptance_keeps_their_bytes(
    save: Save, tmp_path: Path
) -> None:
    write_folder(tmp_path / "root/default/kit", review_kit())
    folder = write_folder(
        tmp_path / "git", {"a.yaml": File(save(INSTALLS)), "b.yaml": File(save(SET))}
    )
    root = f"--folder-root={tmp_path / 'root'}"
    cli("accept", folder, "--yes", root)
    lines = (folder / "a.yaml").read_bytes().splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith((b"  ref:", b"  acceptInventory:"))]
    assert b"".join(kept).replace(b" \n", b"\n") == save(INSTALLS).replace(b" \n", b"\n")
    cli("check", folder, root)
    (folder / "c.yaml").write_bytes(save(POLICY))
    assert "Ask Zoë." in cli("check", folder, root, exit_code=3).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (INSTALLS.encode("utf-16"), "save it as UTF-8"),
        (INSTALLS.replace("ë", "e").encode("utf-16-le"), "save it as UTF-8"),
        (INSTALLS.encode("cp1252"), "save it as UTF-8"),
        (INSTALLS.replace("\n  ", "\n\t").encode(), "tabs"),
        (INSTALLS.replace("kind: ", "kind:\xa0").encode(), "line 3 has a no-break space"),
        (INSTALLS.replace("source:", "Source:").encode(), "letter case counts"),
    ],
    ids=["utf-16", "unmarked utf-16", "windows-1252", "tabs", "no-break space", "letter case"],
)
def test_a_flawed_resource_is_named_and_left_alone(
    content: bytes, cause: str, tmp_path: Path
) -> None:
    (tmp_path / "a.yaml").write_bytes(content)
    for command in ("check", "accept"):
        assert cause in cli(command, tmp_path, exit_code=1).stderr
    assert (tmp_path / "a.yaml").read_bytes() == content


def test_a_token_file_may_be_saved_by_notepad(
    operator: Operator, accepted: Install, tenant: Tenant, tmp_path: Path
) -> None:
    token, folder = tmp_path / "token", tmp_path / "synced"
    sync = ("sync", f"--url={operator.url}", f"--token-file={token}", "-n", tenant.namespace)
    token.write_bytes(f"{tenant.reader_token}\r\n".encode("utf-16"))
    assert "save it as UTF-8" in cli(*sync, "--dir", folder, exit_code=1).stderr
    token.write_bytes(f"{tenant.reader_token}\r\n".encode("utf-8-sig"))
    cli(*sync, "--dir", folder)
    assert list(folder.rglob("guard.py"))


@pytest.mark.usefixtures("operator")
def test_a_secret_may_come_from_such_a_file(
    git: GitServer, repository: Repository, tenant: Tenant
) -> None:
    git.required_authorization = "Bearer open-sesame"
    tenant.create_secret("login", {"bearerToken": "\ufeffopen-sesame\r\n"})
    tenant.install(repository, secret="login").expect("InventoryNotAccepted")

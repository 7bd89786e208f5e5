"""The console's page in Chromium. `make browser` runs these."""

import signal
from collections.abc import Iterator

import pytest

from harness import installs
from harness.browser import DOWN, END, ENTER, RIGHT, TAB, Browser
from harness.cluster import Cluster
from harness.console import open_console
from harness.files import (
    GUARD,
    MANIFEST,
    appended,
    changed_hook,
    json_file,
    review_kit,
    text_file,
    under,
)
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.stack import Stack
from harness.status_rules import hidden_characters
from harness.tenant import Tenant
from harness.upstream.mcp_registry import McpRegistry, package
from harness.upstream.pypi import PypiIndex
from harness.upstream.web_server import WebServer

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=\"document.title='owned'\"><script>document.title='owned'</script>"
HOSTILE = f"{MARKUP}\u202e\u200b\x1b[2K"
CATALOG = ".claude-plugin/marketplace.json"


@pytest.fixture(scope="module")
def chromium(cluster: Cluster) -> Iterator[Browser]:
    browser = Browser(cluster.sandbox)
    yield browser
    browser.driver.stop(signal.SIGKILL)


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    chromium.emulate(1200, 800)
    yield chromium
    chromium.open("about:blank")
    assert chromium.errors() == []


@pytest.fixture
def page(browser: Browser, cluster: Cluster, git: GitServer) -> Iterator[str]:
    """The console's address."""
    with open_console(cluster, f"--allow-host={git.host}") as console:
        yield console.url


def visit(browser: Browser, page: str, install: Install) -> None:
    browser.open(page)
    browser.click(f"#tenants a[href$='/{install.namespace}/{install.name}']")
    browser.find("h1", install.name)


def test_a_refusal_is_found_read_and_accepted_by_keyboard(
    browser: Browser, page: str, accepted: Install, neighbour: Tenant, repository: Repository
) -> None:
    spec = accepted.state().object["spec"]
    neighbour.create("alpha", spec).expect("Installed")
    install = neighbour.create("omega", spec)
    install.expect("Installed")
    ref = f"main@{repository.commit(changed_hook('a new line'))}"
    shown = install.edit(ref=ref).expect("InventoryChanged").candidate

    browser.open(page)
    browser.find("#tenants a")
    assert "token" not in browser.evaluate("location.href")
    assert browser.texts("#tenants h2") == [neighbour.namespace, accepted.namespace]
    assert browser.texts("#tenants .name") == ["omega", "alpha", "kit"]

    browser.press(f"/omeg{DOWN}{ENTER}")
    browser.find("#panel-changes .line.good", "# a new line")
    assert browser.evaluate("document.activeElement.tagName") == "H1"
    assert browser.texts("#digest, #revision") == [shown.digest, ref]
    browser.press(TAB + RIGHT)
    browser.find("#panel-inventory .item", "DOCS_TOKEN")
    browser.press(RIGHT + TAB + TAB + ENTER)
    browser.find("#panel-files .line", "A PreToolUse hook")
    browser.click("#tab-files")
    browser.press(END + TAB + TAB)
    assert browser.evaluate("document.activeElement.id") == "accept"
    browser.press(ENTER)

    browser.find(".heading .badge", "Installed")
    installed = install.expect("Installed").installed
    assert (installed.digest, installed.revision) == (shown.digest, ref)
    assert browser.texts("#accept") == []


def test_a_change_during_the_review_is_an_error(
    browser: Browser, page: str, refused: Install, repository: Repository
) -> None:
    visit(browser, page, refused)
    browser.find("#tab-files .count")
    repository.commit(changed_hook())
    newer = refused.reconcile().candidate

    browser.click("#accept")
    browser.find("[role=alert]", "Nothing was accepted")
    assert "acceptInventory" not in refused.state().object["spec"]
    browser.click("button", "Review it again")
    browser.find("#digest", newer.digest)


def test_hostile_text_stays_text_and_hides_nothing(
    browser: Browser, page: str, accepted: Install, repository: Repository
) -> None:
    hook = {"type": "command", "command": f"echo {HOSTILE} {'x' * 300}"}
    files = appended(review_kit(), GUARD, f"# {HOSTILE}\rimport os\n")
    files[MANIFEST] = json_file({"name": "review-kit", "version": "<b>1\u202e"})
    files["hooks/hooks.json"] = json_file({"hooks": {"Stop": [{"hooks": [hook]}]}})
    files["scripts/<i>\u202e.sh"] = text_file(f"{HOSTILE}\n")
    accepted.edit(ref=repository.commit(files)).expect("InventoryChanged")

    visit(browser, page, accepted)
    browser.find("#tab-files .count")
    browser.emulate(380, 700, "dark")
    for tab in ("changes", "inventory", "files"):
        browser.click(f"#tab-{tab}")
        browser.evaluate("document.querySelectorAll('details').forEach((it) => it.open = true)")
        browser.find(f"#panel-{tab}", MARKUP)
        assert {"\\u{202E}", "\\u{200B}", "\\u{001B}"} <= set(browser.texts(f"#panel-{tab} mark"))
        assert browser.evaluate("document.documentElement.scrollWidth") <= 380
    assert browser.evaluate("document.querySelectorAll('main :is(img, script, b, i)').length") == 0
    assert hidden_characters(browser.evaluate("document.body.textContent")) == set()
    assert "owned" not in browser.evaluate("document.title")


def test_flux_gets_lines_and_status_is_shown_without_the_files(
    browser: Browser, cluster: Cluster, accepted: Install, repository: Repository
) -> None:
    ref = f"main@{repository.commit(changed_hook())}"
    shown = accepted.edit(ref=ref).expect("InventoryChanged").candidate
    labels = {"kustomize.toolkit.fluxcd.io/name": "apps"}
    path = f"{installs.collection(accepted.namespace)}/kit"
    accepted.api.patch(path, {"metadata": {"labels": labels}})

    # Without --allow-host it may not fetch over plain http.
    with open_console(cluster) as console:
        visit(browser, console.url, accepted)
        browser.find(".unread", "--allow-host")
        browser.find("#panel-changes .named", GUARD)
        assert browser.texts(".lines") == [f"  ref: {ref}\n  acceptInventory: {shown.digest}"]
        assert browser.texts("#accept") == []
        browser.click("#tab-inventory")
        assert len(browser.texts(".item")) == len(shown.items)


def test_a_marketplace_entry_is_installed_at_the_revision_that_was_reviewed(
    browser: Browser, page: str, operator: Operator, git: GitServer, tenant: Tenant
) -> None:
    entries = [
        {"name": "review-kit", "source": "./kit", "description": HOSTILE},
        {"name": "runs-a-command", "source": {"source": "command", "command": "true"}},
    ]
    catalog = {CATALOG: json_file({"name": "acme", "owner": {"name": "acme"}, "plugins": entries})}
    marketplace = git.repository("marketplace", {**catalog, **under("kit", review_kit())})

    browser.open(page)
    browser.click("#to-browse")
    browser.enter("[name=source]", marketplace.url + ENTER)
    browser.find(".found li", f"{MARKUP}\\u{{202E}}")
    browser.find(".obstacle")
    assert browser.texts(".found a") == ["Review"]
    browser.click(".found a")
    browser.enter("[name=namespace]", tenant.namespace + ENTER)
    shown = browser.texts("#digest, #revision")
    marketplace.commit({**catalog, **under("kit", changed_hook())})
    browser.click("[name=targets][value=oz0]")
    browser.click("#accept")

    browser.find(".heading .badge.good, .heading .badge.accent")
    state = tenant.existing("review-kit").expect("Installed")
    assert [state.installed.digest, state.installed.revision] == shown
    assert state.object["spec"]["targets"] == ["claude-code", "oz0"]


def test_a_server_is_found_in_the_registry_and_installed(
    browser: Browser, stack: Stack, tenant: Tenant
) -> None:
    with WebServer(stack.cluster.sandbox.folder("registry")) as server:
        registry, index = McpRegistry(server), PypiIndex(server)
        index.versions["notes"] = ["1.0.0"]
        registry.publish("io.github.acme/notes", packages=[package("pypi", "notes")])
        registry.publish("io.github.acme/weather", packages=[package("pypi", "weather")])
        flags = (f"--allow-host={server.host}", registry.flag, f"--pypi-index={index.url}")
        stack.operator(*flags)
        with open_console(stack.cluster, *flags, "-n", tenant.namespace) as console:
            browser.open(console.url)
            browser.click("#to-browse")
            browser.click(".choices a", "MCP Registry")
            browser.find("#results", "2 servers found")
            browser.enter("[name=text]", "notes" + ENTER)
            browser.find("#results", "1 server found")
            browser.click(".found a")
            browser.find(".item", "notes")
            (digest,) = browser.texts("#digest")
            browser.click("#accept")
            browser.find(".heading .badge", "Installed")
    (created,) = stack.cluster.api.get(installs.collection(tenant.namespace))["items"]
    assert created["spec"]["source"] == {"mcpRegistry": "io.github.acme/notes"}
    assert created["status"]["installed"]["inventory"]["digest"] == digest

"""Each form of `ref`, and `source.path`."""

import pytest

from harness.files import prompts_only, review_kit, under
from harness.git_server import GitServer
from harness.repository import Repository
from harness.tenant import Tenant

pytestmark = pytest.mark.usefixtures("operator")


@pytest.fixture
def history(git: GitServer) -> Repository:
    """Three commits on main and one on a branch; the plugin's version tells them apart."""
    repository = git.repository("history", prompts_only("1"))
    repository.git("tag", "v1")
    repository.commit(prompts_only("2"))
    repository.git("tag", "--annotate", "--message=Release 2", "v2")
    repository.commit(prompts_only("3"))
    repository.commit(prompts_only("4"), branch="release/next")
    return repository


@pytest.mark.parametrize(
    ("ref", "points_to", "revision", "version"),
    [
        pytest.param("release/next", "release/next", "release/next@{}", "4", id="branch"),
        pytest.param("v1", "main~2", "v1@{}", "1", id="tag"),
        pytest.param("v2", "main~1", "v2@{}", "2", id="annotated tag"),
        pytest.param("{}", "main~1", "{}", "2", id="commit"),
        pytest.param("main@{}", "main~2", "main@{}", "1", id="name@commit"),
    ],
)
def test_a_ref_installs_the_commit_that_it_names(
    history: Repository, tenant: Tenant, ref: str, points_to: str, revision: str, version: str
) -> None:
    commit = history.git("rev-parse", points_to)
    installed = tenant.install(history, ref=ref.format(commit)).accept().installed
    assert installed.revision == revision.format(commit)
    assert installed["plugin"]["version"] == version


def test_without_a_ref_the_remotes_default_branch_is_installed(
    history: Repository, tenant: Tenant
) -> None:
    history.git("symbolic-ref", "HEAD", "refs/heads/release/next")
    installed = tenant.install(history, ref=None).accept().installed
    assert installed.revision == f"release/next@{history.git('rev-parse', 'HEAD')}"


def test_a_commit_wins_over_a_name_that_no_longer_exists(
    history: Repository, tenant: Tenant
) -> None:
    state = tenant.install(history, ref=f"deleted@{history.git('rev-parse', 'v1')}").accept()
    assert state.installed["plugin"]["version"] == "1"


def test_changing_a_bare_name_resolves_it_anew(history: Repository, tenant: Tenant) -> None:
    install = tenant.install(history, ref="v1")
    install.accept(pin=False)
    assert install.edit(ref="v2").expect("Installed").installed["plugin"]["version"] == "2"


def test_changing_the_source_resolves_the_same_name_anew(
    history: Repository, git: GitServer, tenant: Tenant
) -> None:
    install = tenant.install(history)
    install.accept(pin=False)
    fork = git.repository("fork", prompts_only("5"))
    state = install.edit(source={"git": fork.url}).expect("Installed")
    assert state.installed.revision == f"main@{fork.git('rev-parse', 'main')}"


def test_a_path_installs_that_folder_alone_with_the_inventory_that_it_has_at_a_root(
    git: GitServer, repository: Repository, tenant: Tenant
) -> None:
    files = {**under("plugins/kit", review_kit()), **under("plugins/kit-2", prompts_only())}
    nested = tenant.install(git.repository("many", files), "nested", path="plugins/kit").accept()
    assert tenant.download(nested).keys() == review_kit().keys()
    at_root = tenant.install(repository).expect("InventoryNotAccepted")
    assert nested.installed.digest == at_root.candidate.digest

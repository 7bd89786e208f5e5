"""On Orchestrator Zero a tool ID belongs to one plugin of a tenant."""

from harness.installs import Install
from harness.operator_process import Operator
from harness.repository import Repository
from harness.tenant import Tenant


def twin(tenant: Tenant, repository: Repository, name: str, digest: str) -> Install:
    return tenant.install(repository, name, targets=["oz0"], acceptInventory=digest)


def test_the_incumbent_keeps_its_tools_until_it_goes_and_then_the_first_by_name_gets_them(
    operator: Operator, refused: Install, repository: Repository, tenant: Tenant
) -> None:
    digest = refused.edit(targets=["oz0"]).accept().installed.digest
    late, early = (twin(tenant, repository, name, digest) for name in ("b", "a"))
    for install in (late, early):
        message = install.expect("ToolClash").ready.message
        assert "belongs to the PluginInstall kit" in message
        assert "mcp:diffstat" in message

    operator.stop()
    operator.start()
    assert early.reconcile().reason == "ToolClash"
    refused.delete()
    early.becomes("Installed")
    late.until("the new owner to be named", lambda state: "PluginInstall a;" in state.ready.message)


def test_of_installs_that_arrive_together_the_first_by_name_wins(
    operator: Operator, refused: Install, repository: Repository, tenant: Tenant
) -> None:
    digest = refused.state().candidate.digest
    operator.stop()
    last, first = (twin(tenant, repository, name, digest) for name in ("z", "a"))
    operator.start()
    first.expect("Installed")
    last.expect("ToolClash")


def test_other_namespaces_and_other_targets_do_not_clash(
    refused: Install, neighbour: Tenant, repository: Repository, tenant: Tenant
) -> None:
    digest = refused.edit(targets=["oz0"]).accept().installed.digest
    twin(neighbour, repository, "kit", digest).expect("Installed")
    tenant.install(repository, "for-claude", acceptInventory=digest).expect("Installed")

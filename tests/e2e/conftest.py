"""One API server for the run; a new operator, store, git server and namespace for each test."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from harness.cluster import Cluster
from harness.files import review_kit
from harness.git_server import GitServer
from harness.installs import Install
from harness.operator_process import Operator
from harness.replicas import Replicas
from harness.repository import Repository
from harness.sandbox import open_sandbox
from harness.stack import Stack
from harness.status_rules import violations
from harness.tenant import Tenant
from harness.watch import watch_installs, watch_sets


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    with open_sandbox() as sandbox:
        yield Cluster(sandbox)


@pytest.fixture
def stack(cluster: Cluster) -> Iterator[Stack]:
    """Also holds every status written during the test to the rules, and checks the log."""
    with ExitStack() as cleanup:
        stack = Stack(cluster, cleanup)
        with watch_installs(cluster.api) as sightings, watch_sets(cluster.api) as of_sets:
            yield stack
    log = "".join(operator.process.output() for operator in stack.operators)
    print(log[-6000:])  # pytest shows it when the test fails.
    assert violations(state for _, state in (*sightings, *of_sets)) == []
    assert "panicked" not in log
    assert "is forbidden" not in log, "the operator needs more than examples/kubectl/rbac.yaml"


@pytest.fixture
def git(stack: Stack) -> GitServer:
    return stack.git_server()


@pytest.fixture
def operator(stack: Stack, git: GitServer, request: pytest.FixtureRequest) -> Operator:
    marker = request.node.get_closest_marker("operator_flags")
    return stack.operator(*(marker.args if marker else ()))


@pytest.fixture
def tenant(stack: Stack) -> Tenant:
    return stack.tenant(f"team-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def neighbour(stack: Stack, tenant: Tenant) -> Tenant:
    return stack.tenant(f"{tenant.namespace}-neighbour")


@pytest.fixture
def repository(git: GitServer) -> Repository:
    """The example plugin, at the root of main."""
    return git.repository("review-kit", review_kit())


@pytest.fixture
def refused(operator: Operator, tenant: Tenant, repository: Repository) -> Install:
    """An install of `repository` with `ref: main`, waiting for acceptance."""
    install = tenant.install(repository)
    install.expect("InventoryNotAccepted")
    return install


@pytest.fixture
def accepted(refused: Install) -> Install:
    """The same install, Ready, with `ref: main@COMMIT`."""
    refused.accept()
    return refused


@pytest.fixture
def replicas(stack: Stack, git: GitServer) -> Replicas:
    return Replicas(stack)

"""The registries last for the whole run, so each test publishes under names of its own."""

from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from harness.cluster import Cluster
from harness.upstream.flux import Flux, define_git_repository
from harness.upstream.mcp_registry import McpRegistry
from harness.upstream.oci_registry import OciRegistry
from harness.upstream.sshd import Sshd
from harness.upstream.tokens import Signer
from harness.upstream.verdaccio import Verdaccio
from harness.upstream.web_server import WebServer
from sources.support import Servers


@pytest.fixture(scope="session")
def verdaccio(cluster: Cluster) -> Verdaccio:
    return Verdaccio(cluster.sandbox)


@pytest.fixture(scope="session")
def registry(cluster: Cluster) -> OciRegistry:
    return OciRegistry(cluster.sandbox, cluster.authority)


@pytest.fixture(scope="session")
def signer(cluster: Cluster) -> Signer:
    return Signer(cluster.sandbox.folder("signer"))


@pytest.fixture(scope="session")
def flux_kind(cluster: Cluster) -> None:
    define_git_repository(cluster)


@pytest.fixture
def servers(cluster: Cluster) -> Iterator[Servers]:
    with ExitStack() as cleanup:
        yield Servers(cluster, cleanup)


@pytest.fixture
def site(servers: Servers) -> WebServer:
    return servers.web()


@pytest.fixture
def sshd(servers: Servers) -> Sshd:
    return servers.sshd()


@pytest.fixture
def mcp(servers: Servers) -> McpRegistry:
    return McpRegistry(servers.web())


@pytest.fixture
def flux(cluster: Cluster, servers: Servers, flux_kind: None) -> Flux:
    return Flux(cluster, servers.web())


@pytest.fixture
def ca(cluster: Cluster) -> dict[str, str]:
    return {"ca.crt": cluster.authority.ca.read_text()}

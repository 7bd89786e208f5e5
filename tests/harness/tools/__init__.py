"""The pinned programs that the harness runs. Each is fetched into .tools/ on first use.

None is taken from PATH, so that every machine tests against the same versions.
"""

from pathlib import Path

from harness.tools import conda, npm, pypi

SERVERS = (
    "etcd=3.4.16",
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "openssl=3.6.5",
    "curl=8.23.0",
)
HELM = ("kubernetes-helm=4.2.0",)
JQ = ("jq=1.8.1",)
SHELLCHECK = ("shellcheck=0.11.0",)

PYTEST = ("pytest==9.2.0", "iniconfig==2.3.1", "packaging==26.4", "pluggy==1.7.0")
XDIST = ("pytest-xdist==3.9.0", "execnet==2.1.2")
LINTERS = ("mypy==2.5.0", "ruff==0.17.8", *PYTEST)

CLAUDE_CODE_VERSION = "2.1.358"
CLAUDE_CODE_INTEGRITY = {
    "linux-x64": "hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==",  # noqa: E501
    "linux-arm64": "Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==",  # noqa: E501
    "darwin-x64": "4+KFh39Rxp5rUTftGUZS4abMb0rtfyhvRVd/6NWoktIBsE+lmfMMVMmGipq1NKS+oUIRRyvpqfkBM54PYA9quw==",  # noqa: E501
    "darwin-arm64": "ygAGn2BPSlrr3kACiuPG5P3keIb4MEJaUFVWIdquH2Y+3cTrIwWKCowp1HqBfQi3UUS+q0YCMK0v3LqucM0Q2A==",  # noqa: E501
}


def program(name: str) -> Path:
    """etcd, kube-apiserver, kubectl, openssl or curl."""
    return conda.environment("servers", SERVERS) / "bin" / name


def helm() -> Path:
    return conda.environment("helm", HELM) / "bin/helm"


def jq() -> Path:
    return conda.environment("jq", JQ) / "bin/jq"


def shellcheck() -> Path:
    return conda.environment("shellcheck", SHELLCHECK) / "bin/shellcheck"


def pytest_packages() -> Path:
    return pypi.packages("pytest", (*PYTEST, *XDIST))


def linter_packages() -> Path:
    return pypi.packages("linters", LINTERS)


def claude_code() -> Path:
    """Claude Code's native binary, which needs no Node.js."""
    platform = npm.platform_name()
    package = f"@anthropic-ai/claude-code-{platform}"
    return npm.package(package, CLAUDE_CODE_VERSION, CLAUDE_CODE_INTEGRITY[platform]) / "claude"

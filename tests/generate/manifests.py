"""Manifests for those who use no Helm, rendered from the chart."""

import re

from harness.api import Json
from harness.helm import template

NAMESPACE = """\
---
apiVersion: v1
kind: Namespace
metadata:
  name: plugate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
"""


def plain() -> str:
    # Without the CRDs, so that `kubectl delete -k` takes no PluginInstall with it.
    values = {"image": "plugate", "crds": {"install": False}}
    return _head("It needs crds/, an image and the Secret plugate-tls: see docs/installing.md.") + (
        NAMESPACE + _render(values)
    )


def rbac() -> str:
    return _head(
        "All that the operator needs. The end-to-end tests run it with these rights and no others."
    ) + (NAMESPACE + _render({}, "--show-only=templates/rbac.yaml"))


def admission_policy() -> str:
    values = {"admissionPolicy": {"enabled": True}}
    return _head(
        "Only holders of the RBAC verb `accept` on plugininstalls may set spec.acceptInventory.",
        "Whoever may edit an install may still remove its acceptance.",
    ) + _render(values, "--show-only=templates/admission-policy.yaml")


def _head(*lines: str) -> str:
    origin = "Generated from charts/plugate by `make crds`."
    return "".join(f"# {line}\n" for line in (origin, *lines))


def _render(values: Json, *flags: str) -> str:
    # With no cluster to read, the chart makes no certificate.
    values = {"tls": {"secretName": "plugate-tls"}, **values}
    return re.sub(r"(?m)^(# Source: .*)?\n", "", template(values, *flags).stdout)

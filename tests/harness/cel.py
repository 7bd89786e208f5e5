"""A Flux health check's CEL, evaluated by the API server, which has the same CEL library."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from harness.api import ApiError, Json
from harness.cluster import Cluster
from harness.waiting import wait_for

GROUP = "cel.example.com"
PROBES = f"/apis/{GROUP}/v1/probes"
# In the order in which Flux tries them.
VERDICTS = {"inProgress": "InProgress", "failed": "Failed", "current": "Current"}


@contextmanager
def health_check(cluster: Cluster, check: Json) -> Iterator[Callable[[Json], str]]:
    """Yield a function from an object to its verdict under an entry of `healthCheckExprs`.

    An admission policy turns away every Probe, and gives the verdict as its message.
    """

    def evaluate(status: Json) -> str | None:
        head = {"apiVersion": f"{GROUP}/v1", "kind": "Probe", "metadata": {"generateName": "p"}}
        try:
            cluster.api.create(PROBES, {**head, "status": status})
        except ApiError as refusal:
            if verdict := re.search(r"denied request: verdict (\w+)", str(refusal)):
                return verdict[1]
            raise
        return None

    def is_in_force() -> bool:
        with suppress(ApiError):
            return evaluate({"conditions": []}) is not None
        return False

    def verdict(found: Json) -> str:
        if found["status"]["observedGeneration"] != found["metadata"]["generation"]:
            return "InProgress"
        return str(evaluate(found["status"]))

    manifest = "\n".join(map(json.dumps, _objects(check)))
    cluster.kubectl("create", "--validate=false", "-f", "-", stdin=manifest)
    try:
        wait_for("the admission policy", is_in_force)
        yield verdict
    finally:
        cluster.kubectl("delete", "--wait=false", "-f", "-", stdin=manifest)


def _objects(check: Json) -> list[Json]:
    cases = "".join(f"({check[key]}) ? '{it}' : " for key, it in VERDICTS.items() if key in check)
    # `map` binds the name `status`, which Flux gives to its expressions.
    message = f"'verdict ' + [object.status].map(status, {cases}'InProgress')[0]"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    rule = {"apiGroups": [GROUP], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}
    specs = {
        ("apiextensions", "CustomResourceDefinition"): {
            "group": GROUP,
            "scope": "Cluster",
            "names": {"kind": "Probe", "plural": "probes"},
            "versions": [version],
        },
        ("admissionregistration", "ValidatingAdmissionPolicy"): {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": "false", "messageExpression": message}],
        },
        ("admissionregistration", "ValidatingAdmissionPolicyBinding"): {
            "policyName": f"probes.{GROUP}",
            "validationActions": ["Deny"],
        },
    }
    metadata = {"name": f"probes.{GROUP}"}
    return [
        {"apiVersion": f"{group}.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
        for (group, kind), spec in specs.items()
    ]

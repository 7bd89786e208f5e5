//! Whether a GitOps tool applies an object, and so would undo an edit that is not in git.

use kube::api::ObjectMeta;

struct Tool {
    name: &'static str,
    /// Labels or annotations.
    marks: &'static [&'static str],
    field_managers: &'static [&'static str],
}

/// Helm sets `app.kubernetes.io/instance` too, so an Argo CD that tracks by it is known by its field manager.
const TOOLS: [Tool; 2] = [
    Tool {
        name: "Flux",
        marks: &[
            "kustomize.toolkit.fluxcd.io/name",
            "helm.toolkit.fluxcd.io/name",
            "resourceset.fluxcd.controlplane.io/name",
        ],
        field_managers: &["kustomize-controller", "helm-controller", "flux-operator"],
    },
    Tool {
        name: "Argo CD",
        marks: &["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"],
        field_managers: &["argocd-controller", "argocd-application-controller"],
    },
];

pub(super) fn of(metadata: &ObjectMeta) -> Option<&'static str> {
    let keys = || metadata.labels.iter().chain(&metadata.annotations).flat_map(|all| all.keys());
    let managers = || metadata.managed_fields.iter().flatten().filter_map(|entry| entry.manager.as_deref());
    let applies = |tool: &&Tool| {
        keys().any(|key| tool.marks.contains(&key.as_str())) || managers().any(|it| tool.field_managers.contains(&it))
    };
    TOOLS.iter().find(applies).map(|tool| tool.name)
}

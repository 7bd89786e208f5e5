//! The `PluginInstall` resource. Doc comments on its fields are what `kubectl explain` prints.

mod reason;
mod spec;
mod status;

use kube::CustomResourceExt;

pub use reason::Reason;
pub use spec::{Pins, PluginInstall, SecretRef, Source, Spec, Updates};
pub use status::{
    Artifact, Candidate, Condition, ConditionStatus, ConditionType, Installed, Inventory, Item, Lock, Snapshot, Status,
    Summary,
};

/// Changing this annotation's value asks for a poll and a retry, as it does of Flux's objects.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// The CustomResourceDefinition, as `crds/plugininstalls.yaml` holds it.
pub fn crd() -> serde_json::Value {
    let mut crd = serde_json::json!(PluginInstall::crd());
    // kstatus calls an object with no status healthy, so a new one must not be without.
    let status = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"];
    status["default"] = serde_json::json!({"observedGeneration": Status::default().observed_generation});
    crd
}

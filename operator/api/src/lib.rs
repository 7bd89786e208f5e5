//! The resources. Doc comments on their fields are what `kubectl explain` prints.

mod policy;
mod reason;
mod set;
mod spec;
mod status;

use kube::CustomResourceExt;

pub use policy::{Allow, Forbid, PluginPolicy, PolicySpec, Revoke};
pub use reason::Reason;
pub use set::{Import, McpMode, Pick, PluginSet, SetImage, SetMember, SetSpec, SetStatus, SetSummary};
pub use spec::{Pins, PluginInstall, SecretRef, Source, Spec, Updates};
pub use status::{
    Artifact, Candidate, Commit, Condition, ConditionStatus, ConditionType, Installed, Inventory, Item, Lock, Referral,
    Snapshot, Status, Summary, Traced,
};

/// Changing this annotation's value asks for a poll and a retry, as it does of Flux's objects.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// The `observedGeneration` of an object that the operator has not looked at.
const UNOBSERVED: i64 = -1;

/// The CustomResourceDefinitions. `crds/` holds each in a file named for its plural.
pub fn crds() -> [serde_json::Value; 3] {
    [PluginInstall::crd(), PluginSet::crd(), PluginPolicy::crd()].map(|crd| {
        let mut crd = serde_json::json!(crd);
        // kstatus calls an object with no status healthy, so a new one must not be without.
        if let Some(status) = crd.pointer_mut("/spec/versions/0/schema/openAPIV3Schema/properties/status") {
            status["default"] = serde_json::json!({"observedGeneration": UNOBSERVED});
        }
        if crd["spec"]["names"]["kind"] == "PluginPolicy" {
            policy::tighten(&mut crd);
        }
        crd
    })
}

//! Accepting the candidate of an install, exactly as the page shows it.

use axum::body::Bytes;
use axum::extract::Path;
use axum::http::StatusCode;
use kube::api::{Patch, PatchParams};
use kube::{Api, ResourceExt};
use plugate_api::{ConditionType, PluginInstall};
use plugate_engine::{Folders, Intent, NamespacedName, lines_to_commit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{self, Answer, Json, Problem};
use super::view::{Offer, Standing};
use super::{State, detail, manager};

pub(super) const FIELD_MANAGER: &str = "plugate-console";

/// A candidate that only lacks an acceptance.
pub(super) struct Pending {
    offer: Offer,
    pub lines: String,
}

pub(super) fn pending(install: &PluginInstall) -> Option<Pending> {
    let status = install.status.as_ref()?;
    let candidate = status.candidate.as_ref()?;
    let digest = candidate.inventory.as_ref()?.digest;
    let name = NamespacedName { namespace: install.namespace()?, name: install.name_any() };
    // Nothing is read here, so which folders the operator allows does not matter.
    let lines = lines_to_commit(
        digest,
        &candidate.snapshot,
        &Intent::new(name, &install.spec, &Folders::Anywhere).wanted.ok()?,
    );
    let is_acceptable = match Standing::of(&status.conditions, install.metadata.generation) {
        Standing::Refused => true,
        // The operator gives no lines for an update that it would refuse, and accepting one withdraws what is served.
        Standing::Update => status.condition(ConditionType::UpdateAvailable)?.message.ends_with(&lines),
        Standing::Failing | Standing::Working | Standing::Installed => false,
    };
    is_acceptable.then(|| Pending { offer: Offer::of(digest, &candidate.snapshot), lines })
}

#[derive(Deserialize)]
struct OnPage {
    version: String,
    offer: Offer,
}

pub(super) async fn accept(shared: State, Path((namespace, name)): Path<(String, String)>, body: Bytes) -> Answer {
    let page: OnPage = answer::parse(&body)?;
    let install = shared.cluster.get(&namespace, &name).await?;
    if let Some(tool) = manager::of(&install.metadata) {
        let mend = format!("{tool} manages this install, and would undo the change. Commit the lines to git instead.");
        return Err(Problem::new(StatusCode::CONFLICT, mend));
    }
    let pending = pending(&install).filter(|_| detail::version(&install) == page.version);
    let Pending { offer, lines } = pending.ok_or_else(Problem::outdated)?;
    offer.must_be(&page.offer)?;

    // The patch is the very lines that one would commit. A merge keeps old pins unless each is struck out.
    let mut spec: Value = serde_saphyr::from_str(&lines)?;
    for float in install.spec.pins.keys().filter(|float| offer.pins.iter().all(|(kept, _)| kept != *float)) {
        spec["pins"][float] = Value::Null;
    }
    // With these two, the API server refuses the patch if anything was written since the check above.
    let metadata = json!({"uid": install.uid(), "resourceVersion": install.resource_version()});
    let params = PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
    let api = Api::<PluginInstall>::namespaced(shared.cluster.client.clone(), &namespace);
    match api.patch(&name, &params, &Patch::Merge(json!({"metadata": metadata, "spec": spec}))).await {
        Err(kube::Error::Api(refusal)) if refusal.code == 409 => Err(Problem::outdated()),
        patched => Ok(Json(json!({"version": detail::version(&patched?)}))),
    }
}

//! One install: what its status holds, and what its files add.

use anyhow::{Context, anyhow};
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use kube::ResourceExt;
use plugate_api::{ConditionType, PluginInstall, Status};
use plugate_core::{Inventory, Tree};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{Answer, Json, Problem};
use super::view::{self, Offer, Standing};
use super::{Shared, State, accept, manager};
use crate::cluster::Side;

pub(super) async fn status(shared: State, Path((namespace, name)): Path<(String, String)>) -> Answer {
    let install = shared.cluster.get(&namespace, &name).await?;
    let (status, generation) = (install.status.clone().unwrap_or_default(), install.metadata.generation);
    let standing = Standing::of(&status.conditions, generation);
    let ready = view::ready(&status.conditions, generation);
    let explains = match standing {
        Standing::Installed | Standing::Update => status.condition(ConditionType::UpdateAvailable),
        Standing::Refused | Standing::Failing | Standing::Working => ready,
    };
    let pending = accept::pending(&install);
    Ok(Json(json!({
        "namespace": namespace,
        "name": name,
        "version": version(&install),
        "standing": standing,
        "reason": ready.map(|ready| ready.reason),
        "message": explains.iter().flat_map(|condition| condition.message.lines()).collect::<Value>(),
        "manager": manager::of(&install.metadata),
        "source": install.spec.source,
        "served": status.installed.as_ref().map(|installed| &installed.snapshot.revision),
        "isWithheld": status.withheld.is_some(),
        "shown": shown(&status).map(|(_, shown)| shown),
        "lines": pending.map(|pending| pending.lines.lines().collect::<Value>()),
    })))
}

/// Changes with any write to the object, and when it is deleted and made anew.
pub(super) fn version(install: &PluginInstall) -> String {
    format!("{}/{}", install.uid().unwrap_or_default(), install.resource_version().unwrap_or_default())
}

/// The candidate if it could be read, else what is installed, be it served or withheld.
fn shown(status: &Status) -> Option<(Side, Value)> {
    let candidate = status.candidate.as_ref().and_then(|it| {
        Some((Side::Candidate, &it.snapshot, it.plugin.as_ref()?, it.inventory.as_ref()?, &it.warnings, &it.changes))
    });
    let installed =
        status.kept().map(|it| (Side::Installed, &it.snapshot, &it.plugin, &it.inventory, &it.warnings, &None));
    let (side, snapshot, plugin, inventory, warnings, changes) = candidate.or(installed)?;
    let shown = json!({
        "isCandidate": side == Side::Candidate,
        "offer": Offer::of(inventory.digest, snapshot),
        "plugin": plugin,
        "inventory": view::status_inventory(inventory),
        "warnings": warnings,
        "changes": changes,
    });
    Some((side, shown))
}

#[derive(Deserialize)]
pub(super) struct OnPage {
    version: String,
}

pub(super) async fn reading(
    shared: State,
    Path((namespace, name)): Path<(String, String)>,
    page: Query<OnPage>,
) -> Answer {
    let install = shared.cluster.get(&namespace, &name).await?;
    if version(&install) != page.version {
        return Err(Problem::new(StatusCode::PRECONDITION_FAILED, "The install has just changed. Reload the page."));
    }
    let (side, _) = install.status.as_ref().and_then(shown).context("its status shows no inventory")?;
    let before =
        async { if side == Side::Candidate { read(&shared, &install, Side::Installed).await } else { Ok(None) } };
    let (before, after) = tokio::join!(before, read(&shared, &install, side));
    let after = after?.context("its status shows no revision")?;
    // The installed commit may have been pushed away, while the candidate can still be read.
    let no_review = before.as_ref().err().map(|error| format!("{error:#}"));
    let mut reading = view::reading(before.unwrap_or_default(), after).await?;
    reading["noReview"] = json!(no_review);
    Ok(Json(reading))
}

async fn read(shared: &Shared, install: &PluginInstall, side: Side) -> anyhow::Result<Option<(Inventory, Tree)>> {
    let Some(shown) = shared.cluster.read(&shared.fetcher, &shared.folders, install, side).await? else {
        return Ok(None);
    };
    match shown.mismatch {
        Some(mismatch) => Err(anyhow!(mismatch)),
        None => Ok(Some((shown.findings.inventory, shown.tree))),
    }
}

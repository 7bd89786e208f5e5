//! Every install that the person may list, in the order that they need attention.

use std::collections::BTreeMap;

use anyhow::Context;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::Resource;
use kube::api::{ListParams, ObjectMeta};
use kube::core::{ListMeta, Request};
use plugate_api::{Condition, PluginInstall, Reason};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answer::{Answer, Json};
use super::view::{Standing, ready};
use super::{Shared, State, manager};

const PAGE: u32 = 500;

#[derive(Deserialize)]
struct Page {
    metadata: ListMeta,
    items: Vec<Listed>,
}

/// The rest is skipped unparsed, or one tenant's deeply nested overlay would fail everyone's list.
#[derive(Deserialize)]
struct Listed {
    metadata: Metadata,
    #[serde(default)]
    status: Conditions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    generation: Option<i64>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
    #[serde(default)]
    managed_fields: Vec<FieldManager>,
}

#[derive(Deserialize)]
struct FieldManager {
    manager: Option<String>,
}

#[derive(Default, Deserialize)]
struct Conditions {
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Serialize)]
struct Row {
    namespace: String,
    name: String,
    standing: Standing,
    reason: Option<Reason>,
    manager: Option<&'static str>,
}

pub(super) async fn list(shared: State) -> Answer {
    let own = shared.cluster.namespace.as_str();
    let mut only = shared.is_narrowed.then_some(own);
    let mut listed = rows(&shared, only).await;
    if only.is_none() && matches!(&listed, Err(kube::Error::Api(refusal)) if refusal.code == 403) {
        only = Some(own);
        listed = rows(&shared, only).await;
    }
    let mut installs =
        listed.context("cannot list the PluginInstalls (check your context, your rights and the CRD)")?;
    let mut worst = BTreeMap::new();
    for row in &installs {
        let standing = worst.entry(row.namespace.clone()).or_insert(row.standing);
        *standing = row.standing.min(*standing);
    }
    installs.sort_by_cached_key(|it| {
        (worst.get(&it.namespace).copied(), it.namespace.clone(), it.standing, it.name.clone())
    });
    Ok(Json(json!({"cluster": shared.cluster.server, "namespace": own, "only": only, "installs": installs})))
}

async fn rows(shared: &Shared, namespace: Option<&str>) -> kube::Result<Vec<Row>> {
    let collection = Request::new(PluginInstall::url_path(&(), namespace));
    let (mut rows, mut params) = (Vec::new(), ListParams::default().limit(PAGE));
    loop {
        let request = collection.list(&params).map_err(kube::Error::BuildRequest)?;
        let page: Page = shared.cluster.client.request(request).await?;
        rows.extend(page.items.into_iter().map(row));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(rows);
        }
    }
}

fn row(Listed { metadata, status }: Listed) -> Row {
    let Metadata { namespace, name, generation, labels, annotations, managed_fields } = metadata;
    let mut marks = ObjectMeta { labels, annotations, ..ObjectMeta::default() };
    for FieldManager { manager } in managed_fields {
        marks.managed_fields.get_or_insert_default().push(ManagedFieldsEntry { manager, ..Default::default() });
    }
    Row {
        namespace,
        name,
        standing: Standing::of(&status.conditions, generation),
        reason: ready(&status.conditions, generation).map(|ready| ready.reason),
        manager: manager::of(&marks),
    }
}

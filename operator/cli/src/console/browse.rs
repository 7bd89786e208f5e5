//! Searching, reviewing what was found, and creating its PluginInstall.

use anyhow::{Context, anyhow};
use axum::body::Bytes;
use axum::extract::Query;
use kube::Api;
use kube::api::PostParams;
use plugate_api::{PluginInstall, Snapshot, Source, Spec};
use plugate_core::{Target, Tree};
use plugate_engine::{Findings, NamespacedName, Reading};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::accept::FIELD_MANAGER;
use super::answer::{self, Answer, Json};
use super::view::{self, Offer};
use super::{Shared, State, detail};
use crate::installs;
use crate::search::{self, Found};
use crate::surroundings::Local;

pub(super) async fn search(shared: State, Query(query): Query<search::Query>) -> Answer {
    let found = query.find(&shared.fetcher).await?;
    Ok(Json(json!({"found": found.iter().map(Found::json).collect::<Value>(), "more": query.may_have_more(&found)})))
}

/// A plugin, named as on the command line.
#[derive(Deserialize)]
pub(super) struct Subject {
    source: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    path: Option<String>,
    plugin: Option<String>,
}

impl Subject {
    fn spec(self) -> anyhow::Result<Spec> {
        let (source, version) = installs::source(&self.source)?;
        let source = Source { path: self.path, plugin: self.plugin, ..source };
        Ok(Spec { source, reference: self.reference.or(version), ..Spec::default() })
    }
}

pub(super) async fn review(shared: State, Query(subject): Query<Subject>) -> Answer {
    // Targets change no inventory, so the person can choose among them afterwards.
    let spec = Spec { targets: Target::ALL.into(), ..subject.spec()? };
    let (snapshot, tree, findings) = read(&shared, &spec).await?;
    let warnings = |of: Option<Target>| {
        findings.warnings.iter().filter(move |(target, _)| *target == of).map(|(_, warning)| warning.to_string())
    };
    let target = |target: Target| {
        let error = findings.errors.iter().find(|(its, _)| *its == target).map(|(_, error)| &error.message);
        json!({"name": target, "error": error, "warnings": warnings(Some(target)).collect::<Value>()})
    };
    Ok(Json(json!({
        "plugin": findings.about,
        "source": spec.source,
        "offer": Offer::of(findings.inventory.digest, &snapshot),
        "obstacle": obstacle(&spec.source),
        "warnings": snapshot.notices.iter().cloned().chain(warnings(None)).collect::<Value>(),
        "targets": Target::ALL.map(target),
        "reading": view::reading(None, (findings.inventory.clone(), tree)).await?,
    })))
}

#[derive(Deserialize)]
struct Creation {
    namespace: String,
    name: String,
    targets: Vec<Target>,
    subject: Subject,
    offer: Offer,
}

pub(super) async fn create(shared: State, body: Bytes) -> Answer {
    let Creation { namespace, name, targets, subject, offer } = answer::parse(&body)?;
    let NamespacedName { namespace, name } =
        NamespacedName::checked(namespace, name).context("Give a namespace and a name of a-z, 0-9 and dashes.")?;
    let spec = Spec {
        reference: Some(offer.revision.clone()),
        pins: offer.pins.iter().cloned().collect(),
        accept_inventory: Some(offer.digest.to_string()),
        targets,
        ..subject.spec()?
    };
    if let Some(why) = obstacle(&spec.source).or(spec.targets.is_empty().then_some("Choose at least one target.")) {
        return Err(anyhow!(why).into());
    }
    // The very spec that is stored must lead to what the page shows, wherever the branch is by now.
    let (snapshot, _, findings) = read(&shared, &spec).await?;
    Offer::of(findings.inventory.digest, &snapshot).must_be(&offer)?;

    let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), ..PostParams::default() };
    let api = Api::namespaced(shared.cluster.client.clone(), &namespace);
    let created = api.create(&params, &PluginInstall::new(&name, spec)).await?;
    Ok(Json(json!({"version": detail::version(&created)})))
}

async fn read(shared: &Shared, spec: &Spec) -> anyhow::Result<(Snapshot, Tree, Findings)> {
    let intent = installs::nameless(spec);
    let (snapshot, tree) = shared.fetcher.visit(&intent, &Local::default(), Instant::now()).current(true).await?;
    let findings = Reading::under(&intent, tree.clone(), shared.fetcher.limits).await?.findings?;
    Ok((snapshot, tree, findings))
}

fn obstacle(source: &Source) -> Option<&'static str> {
    let is_local = source.folder.is_some() || source.archive.as_ref().is_some_and(|it| !it.starts_with("http"));
    is_local.then_some("The cluster cannot read this machine's files. To install it, push it and review its URL.")
}

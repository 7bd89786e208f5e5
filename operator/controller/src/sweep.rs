//! Removing from the store what no status names. It takes the place of finalizers.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Context;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ListParams;
use plugate_api::Status;
use plugate_store::{Key, Sight, Store, Swept};

use crate::Operator;
use crate::object::Install;

const PAGE: u32 = 500;
const API_TIMEOUT: Duration = Duration::from_secs(60);
/// The longest wait after a failure: until a sweep has begun, no other operator knows of this one.
const RETRY: Duration = Duration::from_secs(30);

pub(crate) async fn run(operator: &Operator) {
    let every = operator.engine.store.retention.in_place / 3;
    loop {
        let outcome = sweep(operator).await;
        match &outcome {
            Ok(Swept { trashed: 0, deleted: 0 }) => {}
            Ok(Swept { trashed, deleted }) => tracing::info!(trashed, deleted, "swept the store"),
            Err(error) => tracing::error!(error = format!("{error:#}"), "cannot sweep the store"),
        }
        tokio::time::sleep(if outcome.is_ok() { every } else { every.min(RETRY) }).await;
    }
}

async fn sweep(operator: &Operator) -> anyhow::Result<Swept> {
    let sight = Sight { cluster: cluster_id(operator).await?, namespaces: Default::default() };
    // Taken before the survey, so that what they name and it lacks is not merely new.
    let entries = operator.registry.all();
    let survey = in_store(operator, move |store| store.survey(&sight)).await?;
    if !survey.strangers.is_empty() {
        tracing::warn!(
            records = survey.strangers.join(" "),
            "the store is not swept, since an operator of another cluster or of other namespaces uses it; give each \
             its own --storage, and delete the records of those that have left"
        );
    }
    for entry in &entries {
        let status = &entry.install.status;
        // Its worker takes the file out of the trash, or builds it again.
        if !status.is_retrying() && installed_keys(status).any(|key| !survey.has(key)) {
            operator.registry.wake(&entry.intent.install);
        }
    }
    let mut named = HashSet::from_iter(operator.engine.derived_keys());
    named.extend(entries.into_iter().flat_map(|entry| Vec::from_iter(keys(&entry.install.status))));
    // The watch can spare the API server a list, but it may be stale, so it cannot condemn a file.
    if !survey.has_garbage(&named) {
        return Ok(Swept::default());
    }
    add_named(&Api::all(operator.client.clone()), &mut named).await.context("cannot list the PluginInstalls")?;
    in_store(operator, move |store| store.sweep(&survey, &named)).await
}

async fn in_store<T: Send + 'static>(
    operator: &Operator,
    work: impl FnOnce(&Store) -> Result<T, plugate_store::Error> + Send + 'static,
) -> anyhow::Result<T> {
    let store = operator.engine.store.clone();
    Ok(tokio::task::spawn_blocking(move || work(&store)).await??)
}

/// Kubernetes has no id for a cluster. By convention, the uid of this namespace stands in.
async fn cluster_id(operator: &Operator) -> anyhow::Result<String> {
    let (api, only) = (Api::<Namespace>::all(operator.client.clone()), "metadata.name=kube-system");
    let found = tokio::time::timeout(API_TIMEOUT, api.list_metadata(&ListParams::default().fields(only))).await?;
    let found = found.context("cannot list the namespace kube-system, whose uid tells clusters apart")?;
    found.into_iter().find_map(|namespace| namespace.metadata.uid).context("there is no namespace kube-system")
}

/// With no resource version, a list is at least as new as every write that has been answered.
async fn add_named(api: &Api<Install>, named: &mut HashSet<Key>) -> anyhow::Result<()> {
    let mut params = ListParams::default().limit(PAGE);
    loop {
        let page = tokio::time::timeout(API_TIMEOUT, api.list(&params)).await??;
        named.extend(page.iter().flat_map(|install| keys(&install.status)));
        match page.metadata.continue_.filter(|token| !token.is_empty()) {
            Some(token) => params = params.continue_token(&token),
            None => return Ok(()),
        }
    }
}

fn installed_keys(status: &Status) -> impl Iterator<Item = Key> {
    status.kept().into_iter().flat_map(|installed| {
        let artifacts = installed.artifacts.iter().map(|artifact| Key::Artifact(artifact.digest));
        artifacts.chain(installed.snapshot.content.map(Key::Tree))
    })
}

fn keys(status: &Status) -> impl Iterator<Item = Key> {
    status.snapshots().filter_map(|snapshot| snapshot.content).map(Key::Tree).chain(installed_keys(status))
}

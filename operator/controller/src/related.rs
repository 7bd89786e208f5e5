//! The Secrets, ConfigMaps and Flux sources that installs name: reading them, and noticing their changes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use futures::StreamExt;
use futures::future::BoxFuture;
use kube::Api;
use kube::api::ApiResource;
use plugate_engine::{Intent, ObjectName, Surroundings};

use crate::Operator;
use crate::health::Need;
use crate::object::Named;
use crate::registry::Entry;
use crate::watcher::Change;

/// Every read asks the API server: no Secret's data is ever cached.
impl Surroundings for Operator {
    fn object<'a>(
        &'a self,
        namespace: &'a str,
        object: &'a ObjectName,
    ) -> BoxFuture<'a, Result<Option<String>, String>> {
        Box::pin(object.get(&self.client, namespace))
    }
}

/// The kinds that are watched. A watch starts with the first install that needs it, so a cluster without
/// Flux gets no errors about Flux's kinds.
#[derive(Default)]
pub(crate) struct Watches(Mutex<HashSet<ApiResource>>);

pub(crate) fn source_object(intent: &Intent) -> Option<&ObjectName> {
    intent.wanted.as_ref().ok()?.object.as_ref()
}

pub(crate) fn watch_for(operator: &Arc<Operator>, intent: &Intent) {
    for object in intent.secret.iter().chain(source_object(intent)) {
        if operator.watches.0.lock().unwrap_or_else(PoisonError::into_inner).insert(object.kind.clone()) {
            let (operator, kind) = (operator.clone(), object.kind.clone());
            tokio::spawn(async move { operator.stop.run_until_cancelled(watch(&operator, kind)).await });
        }
    }
}

async fn watch(operator: &Operator, kind: ApiResource) {
    let mut changes = operator.changes(operator.scope(), Need::Never, |namespace| match namespace {
        Some(namespace) => Api::<Named>::namespaced_with(operator.client.clone(), namespace, &kind),
        None => Api::all_with(operator.client.clone(), &kind),
    });
    while let Some(change) = changes.next().await {
        operator.registry.wake_where(|Entry { install, intent, is_ours, .. }| {
            let is_changed = |object: &ObjectName| {
                let is_this = match &change {
                    Change::Applied(Named { metadata }) | Change::Deleted(Named { metadata }) => {
                        metadata.name.as_ref() == Some(&object.name) && metadata.namespace == install.metadata.namespace
                    }
                    // A new list does not say which ones changed while nobody watched.
                    Change::Listed(listing) => listing.covers(&intent.install.namespace),
                };
                *is_ours && is_this && object.kind == kind
            };
            // One that is not judged yet may be failing with the old Secret at this moment.
            let may_be_failing = || install.status.is_retrying() || !install.status.has_judged(install.generation());
            source_object(intent).is_some_and(is_changed)
                || intent.secret.as_ref().is_some_and(is_changed) && may_be_failing()
        });
    }
}

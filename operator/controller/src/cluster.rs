//! The two things that the operator does to the API server all day: watch, and write a status.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, future};
use kube::api::PostParams;
use kube::core::NamespaceResourceScope;
use kube::{Api, Resource};
use plugate_engine::NamespacedName;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::health::Need;
use crate::object::{Kind, Object};
use crate::watcher::{Change, Fault, Watched, Watcher};
use crate::{Operator, Scope};

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

type Changes<T> = BoxStream<'static, T>;

pub(crate) fn complain(resource: &str, error: &Fault) {
    tracing::error!(%error, "cannot watch {resource}; is its CRD applied, and may the operator list and watch it?");
}

impl Operator {
    /// `api` gives the way to one namespace, or to all. It never ends: after an error a watch starts again.
    pub(crate) fn changes_and_errors<K: Watched>(
        &self,
        scope: &Scope,
        need: Need,
        api: impl Fn(Option<&str>) -> Api<K>,
    ) -> Changes<Result<Change<K>, (String, Fault)>> {
        let watch = |namespace: Option<&str>| {
            let api = api(namespace);
            let url = api.resource_url().to_owned();
            let pulse = self.health.pulse(url.rsplit('/').next().unwrap_or_default(), namespace, need);
            let watcher = Watcher::new(api, namespace, pulse, self.health.timeout);
            let changes = stream::unfold(watcher, |mut watcher| async { Some((watcher.next().await, watcher)) });
            changes.map(move |change| change.map_err(|fault| (url.clone(), fault))).boxed()
        };
        let mut unlisted: HashSet<_> = scope.parts().into_iter().map(|part| part.map(String::from)).collect();
        let complete = move |mut change: Result<Change<K>, (String, Fault)>| {
            if let Ok(Change::Listed(listing)) = &mut change {
                unlisted.remove(&listing.namespace);
                listing.completes = unlisted.is_empty();
            }
            change
        };
        stream::select_all(scope.parts().into_iter().map(watch)).map(complete).boxed()
    }

    /// The same, with the errors logged.
    pub(crate) fn changes<K: Watched>(
        &self,
        scope: &Scope,
        need: Need,
        api: impl Fn(Option<&str>) -> Api<K>,
    ) -> Changes<Change<K>> {
        let logged = |change: Result<_, (String, Fault)>| {
            future::ready(change.inspect_err(|(url, fault)| complain(url, fault)).ok())
        };
        self.changes_and_errors(scope, need, api).filter_map(logged).boxed()
    }

    /// Those of installs or of sets, in every watched namespace.
    pub(crate) fn own_changes<K>(&self) -> Changes<Change<K>>
    where
        K: Watched<DynamicType = (), Scope = NamespaceResourceScope>,
    {
        self.changes(self.scope(), Need::Always, |namespace| match namespace {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        })
    }
}

/// Every object of one kind; `None` until they have been listed.
pub(crate) type Known<K> = watch::Sender<Option<BTreeMap<NamespacedName, Arc<K>>>>;

/// Keeps `known` in step with the cluster.
pub(crate) async fn follow<K: Watched>(operator: &Operator, mut changes: Changes<Change<K>>, known: &Known<K>) {
    let name = |object: &K| crate::object::name_in(object.meta());
    // Some namespaces are listed before others, and a part must not pass for the whole.
    let mut partial = BTreeMap::new();
    while let Some(change) = changes.next().await {
        known.send_modify(|known| {
            let all = known.as_mut().unwrap_or(&mut partial);
            match change {
                Change::Listed(listing) => {
                    all.retain(|name, _| !listing.covers(&name.namespace));
                    all.extend(listing.objects.into_iter().map(|object| (name(&object), Arc::new(object))));
                    if listing.completes {
                        known.get_or_insert_with(|| std::mem::take(&mut partial));
                    }
                }
                Change::Applied(object) => drop(all.insert(name(&object), Arc::new(object))),
                Change::Deleted(object) => drop(all.remove(&name(&object))),
            }
        });
        operator.changed.send_replace(());
    }
}

/// Why there is no new status.
pub(crate) enum Unwritten {
    /// The object changed or went meanwhile, which the watch will tell, or this process may write no more.
    Outdated,
    Failed,
}

impl Operator {
    /// Replaces the status of `basis`, unless the object has changed since. Returns the object as it is then.
    pub(crate) async fn write<S, T>(&self, basis: &Object<S, T>, status: T) -> Result<Object<S, T>, Unwritten>
    where
        S: Kind,
        T: Default + Serialize + DeserializeOwned,
    {
        let name = basis.name();
        let api = Api::<Object<S, T>>::namespaced(self.client.clone(), &name.namespace);
        let update = Object { metadata: basis.metadata.clone(), spec: Err(String::new()), status };
        let params = PostParams { field_manager: Some("plugate".into()), ..PostParams::default() };
        let _turn = self.stop.run_until_cancelled(self.writes.acquire()).await.ok_or(Unwritten::Outdated)?;
        if !self.is_leader() {
            return Err(Unwritten::Outdated);
        }
        let error = match tokio::time::timeout(WRITE_TIMEOUT, api.replace_status(&name.name, &params, &update)).await {
            Ok(Ok(written)) => return Ok(written),
            Ok(Err(kube::Error::Api(refusal))) if matches!(refusal.code, 404 | 409) => return Err(Unwritten::Outdated),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the API server did not answer".to_owned(),
        };
        tracing::error!(error, "cannot write the status of the {} {name}", S::Resource::kind(&()));
        self.metrics.failed_writes.inc();
        Err(Unwritten::Failed)
    }
}

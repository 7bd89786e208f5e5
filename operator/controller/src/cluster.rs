//! The two things that the operator does to the API server all day: watch, and write a status.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, future};
use kube::api::PostParams;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource};
use plugate_engine::NamespacedName;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::Operator;
use crate::object::{Kind, Object};

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) enum Change<K> {
    /// All that there are: at the start, and after each gap in the watch.
    All(Vec<K>),
    Applied(K),
    /// Also while someone's finalizer keeps it, which may be for long.
    Deleted(K),
}

/// It never ends: errors are logged, and the watch starts again.
pub(crate) fn changes<K>(api: Api<K>) -> BoxStream<'static, Change<K>>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let url = api.resource_url().to_owned();
    let logged = move |change: Result<_, _>| future::ready(change.inspect_err(|error| complain(&url, error)).ok());
    changes_and_errors(api).filter_map(logged).boxed()
}

pub(crate) fn complain(url: &str, error: &watcher::Error) {
    tracing::error!(%error, "cannot watch {url}; is its CRD applied, and may the operator list and watch it?");
}

/// It never ends: after an error the watch starts again.
pub(crate) fn changes_and_errors<K>(api: Api<K>) -> BoxStream<'static, Result<Change<K>, watcher::Error>>
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let mut listed = Vec::new();
    let is_going = |object: &K| object.meta().deletion_timestamp.is_some();
    let change = move |event| match event {
        Ok(Event::Init) => {
            listed.clear();
            None
        }
        Ok(Event::InitApply(object)) => {
            listed.extend(Some(object).filter(|object| !is_going(object)));
            None
        }
        Ok(Event::InitDone) => Some(Ok(Change::All(std::mem::take(&mut listed)))),
        Ok(Event::Apply(object)) if !is_going(&object) => Some(Ok(Change::Applied(object))),
        Ok(Event::Apply(object) | Event::Delete(object)) => Some(Ok(Change::Deleted(object))),
        Err(error) => Some(Err(error)),
    };
    watcher::watcher(api, watcher::Config::default()).default_backoff().map(change).filter_map(future::ready).boxed()
}

/// Every object of one kind; `None` until they have been listed.
pub(crate) type Known<K> = watch::Sender<Option<BTreeMap<NamespacedName, Arc<K>>>>;

/// Keeps `known` in step with the cluster.
pub(crate) async fn follow<K>(operator: &Operator, api: Api<K>, known: &Known<K>)
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let name = |object: &K| crate::object::name_in(object.meta());
    let mut changes = changes(api);
    while let Some(change) = changes.next().await {
        known.send_modify(|known| match change {
            Change::All(all) => {
                *known = Some(all.into_iter().map(|object| (name(&object), Arc::new(object))).collect())
            }
            Change::Applied(object) => drop(known.get_or_insert_default().insert(name(&object), Arc::new(object))),
            Change::Deleted(object) => drop(known.get_or_insert_default().remove(&name(&object))),
        });
        operator.changed.send_replace(());
    }
}

/// Why there is no new status.
pub(crate) enum Unwritten {
    /// The object changed or went meanwhile, which the watch will tell, or the operator is stopping.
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
        let error = match tokio::time::timeout(WRITE_TIMEOUT, api.replace_status(&name.name, &params, &update)).await {
            Ok(Ok(written)) => return Ok(written),
            Ok(Err(kube::Error::Api(refusal))) if matches!(refusal.code, 404 | 409) => return Err(Unwritten::Outdated),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the API server did not answer".to_owned(),
        };
        tracing::error!(error, "cannot write the status of the {} {name}", S::Resource::kind(&()));
        Err(Unwritten::Failed)
    }
}

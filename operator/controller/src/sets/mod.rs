//! `PluginSet`s. A set has no state of its own: what it delivers is worked out from the installs each time,
//! so the serving law holds wherever an install is imported.

mod delivery;
mod picking;
mod report;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ApiResource;
use kube::{Api, Resource};
use plugate_api::{Pick, Reason, SetSpec};
use plugate_core::set::IMPLICIT;
use plugate_engine::{Failure, NamespacedName};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

pub(crate) use self::delivery::{Delivery, Member};
use crate::Operator;
use crate::cluster::{self, Change};
use crate::object::{Named, Set};

/// Lets a burst of changes pass as one. An edit that an install survives is over within it, as a rule.
const SETTLING: Duration = Duration::from_millis(200);

/// Every object of one kind; `None` until they have been listed.
type Known<K> = watch::Sender<Option<BTreeMap<NamespacedName, Arc<K>>>>;

#[derive(Default)]
pub(crate) struct Sets {
    sets: Known<Set>,
    namespaces: Known<Named>,
}

pub(crate) async fn run(operator: &Operator) {
    let (client, sets) = (&operator.client, &operator.sets);
    let namespaces = async {
        // A cluster in which nobody imports need not let the operator list namespaces.
        let imports = |set: &Arc<Set>| set.spec.as_ref().is_ok_and(|spec| !spec.imports.is_empty());
        let _ =
            sets.sets.subscribe().wait_for(|sets| sets.iter().flat_map(BTreeMap::values).any(imports)).await.is_ok();
        follow(operator, Api::all_with(client.clone(), &ApiResource::erase::<Namespace>(&())), &sets.namespaces).await;
    };
    tokio::join!(follow(operator, Api::all(client.clone()), &sets.sets), namespaces, report::run(operator));
}

async fn follow<K>(operator: &Operator, api: Api<K>, known: &Known<K>)
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let name = |object: &K| crate::object::name_in(object.meta());
    let mut changes = cluster::changes(api);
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

/// Ends some time after anything has happened that may change a set.
pub(crate) async fn next_change(changed: &mut watch::Receiver<()>) {
    let _ = changed.changed().await;
    tokio::time::sleep(SETTLING).await;
    changed.mark_unchanged();
}

fn unlisted(kind: &str) -> Failure {
    Failure::new(
        Reason::Progressing,
        format!("the operator has not listed the {kind} yet; its log says why if this lasts"),
    )
}

/// What the set delivers now, or `None` if there is no such set. Not knowing is an error, never an empty set.
pub(crate) async fn deliver(operator: &Operator, name: &NamespacedName) -> Result<Option<Delivery>, Failure> {
    if name.name == IMPLICIT {
        let spec = SetSpec { installs: vec![Pick::default()], imports: Vec::new() };
        return delivery::of(operator, &name.namespace, &spec).await.map(Some);
    }
    let known = operator.sets.sets.borrow().as_ref().ok_or_else(|| unlisted("PluginSets"))?.get(name).cloned();
    let set = match known {
        Some(set) => Some(set),
        // It may have been created a moment ago.
        None => {
            let fresh = Api::<Set>::namespaced(operator.client.clone(), &name.namespace).get_opt(&name.name).await;
            fresh
                .map_err(|_| unlisted("PluginSets"))?
                .filter(|set| set.metadata.deletion_timestamp.is_none())
                .map(Arc::new)
        }
    };
    let Some(set) = set else { return Ok(None) };
    delivery::of(operator, &name.namespace, set.readable_spec()?).await.map(Some)
}

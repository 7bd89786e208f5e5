//! `PluginSet`s. A set has no state of its own: what it delivers is worked out from the installs each time,
//! so the serving law holds wherever an install is imported.

mod delivery;
mod images;
mod picking;
mod publishing;
mod report;
mod routing;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use kube::Api;
use plugate_api::{Pick, Reason, SetSpec};
use plugate_core::set::IMPLICIT;
use plugate_engine::{Failure, NamespacedName};
use tokio::sync::watch;

pub(crate) use self::delivery::{Delivery, Member};
pub use self::images::{ImagePrefix, ImageRegistry};
use self::publishing::Publications;
use crate::Operator;
use crate::cluster::{Known, follow};
use crate::object::Set;

/// Lets a burst of changes pass as one. An edit that an install survives is over within it, as a rule.
const SETTLING: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Sets {
    sets: Known<Set>,
    registry: Option<ImageRegistry>,
    publications: Publications,
}

impl Sets {
    pub fn new(registry: Option<ImageRegistry>) -> Self {
        Self { registry, ..Self::default() }
    }

    /// Those of every shard.
    pub fn all(&self) -> Vec<Arc<Set>> {
        self.sets.borrow().iter().flat_map(|sets| sets.values().cloned()).collect()
    }
}

pub(crate) async fn run(operator: &Operator) {
    let sets = &operator.sets;
    let namespaces = async {
        let imports = |set: &Arc<Set>| set.spec.as_ref().is_ok_and(|spec| !spec.imports.is_empty());
        let _ =
            sets.sets.subscribe().wait_for(|sets| sets.iter().flat_map(BTreeMap::values).any(imports)).await.is_ok();
        operator.namespaces.want();
    };
    let images = OptionFuture::from(sets.registry.as_ref().map(|registry| publishing::run(operator, registry)));
    let reports = operator.in_each_term(|| report::run(operator));
    tokio::join!(images, follow(operator, operator.own_changes(), &sets.sets), namespaces, reports);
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
        let spec = SetSpec { installs: vec![Pick::default()], ..SetSpec::default() };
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

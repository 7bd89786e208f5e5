//! `PluginPolicy`s: watching them, and keeping every install's rules in step with them and with namespaces.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::{Api, ResourceExt};
use plugate_api::Installed;
use plugate_engine::NamespacedName;
use plugate_engine::policy::{Barred, Policies, Policy, Rules};
use tokio::sync::watch;

use crate::health::Need;
use crate::object::PolicyObject;
use crate::registry::Entry;
use crate::watcher::Change;
use crate::{Operator, Scope, cluster};

/// How often a cluster without the CRD is asked whether it has it now.
const ABSENT: Duration = Duration::from_secs(2);
/// How long the first policy that selects by labels waits for them, rather than leave all rules unknown.
const PATIENCE: Duration = Duration::from_secs(2);

/// `None` until they have been listed.
pub(crate) type Known = watch::Sender<Option<Policies>>;

pub(crate) async fn run(operator: &Operator) {
    let relabel = async {
        let mut namespaces = operator.namespaces.known.subscribe();
        while namespaces.changed().await.is_ok() {
            if operator.policies.borrow().as_ref().is_some_and(Policies::need_labels) {
                spread(operator);
            }
        }
    };
    tokio::join!(follow(operator), relabel);
}

async fn follow(operator: &Operator) {
    let watch = || {
        operator
            .changes_and_errors(&Scope::Cluster, Need::Always, |_| Api::<PolicyObject>::all(operator.client.clone()))
    };
    let parse = |object: PolicyObject| {
        let (name, spec) = (object.name_any(), object.spec.map(|spec| spec.0).unwrap_or_default());
        (name.clone(), Arc::new(Policy::parse(&name, &spec)))
    };
    let (mut all, mut is_absent) = (BTreeMap::new(), false);
    let mut changes = watch();
    while let Some(change) = changes.next().await {
        match change {
            Ok(Change::Listed(listing)) => {
                (all, is_absent) = (listing.objects.into_iter().map(parse).collect(), false);
                tracing::info!(policies = all.len(), "watching");
            }
            Ok(Change::Applied(policy)) => all.extend([parse(policy)]),
            Ok(Change::Deleted(policy)) => drop(all.remove(&policy.name_any())),
            Err((_, fault)) if fault.is_absent() => {
                if !std::mem::replace(&mut is_absent, true) {
                    tracing::info!("this cluster has no PluginPolicy CRD, so there are no policies");
                    all.clear();
                    publish(operator, Policies::default()).await;
                }
                // The watcher's own backoff would leave the first policy unread for too long.
                tokio::time::sleep(ABSENT).await;
                changes = watch();
                continue;
            }
            Err((url, fault)) => {
                cluster::complain(&url, &fault);
                continue;
            }
        }
        publish(operator, all.values().cloned().collect()).await;
    }
}

async fn publish(operator: &Operator, policies: Policies) {
    if policies.need_labels() {
        operator.namespaces.want();
        let mut namespaces = operator.namespaces.known.subscribe();
        let _ = tokio::time::timeout(PATIENCE, namespaces.wait_for(Option::is_some)).await.is_ok();
    }
    operator.policies.send_replace(Some(policies));
    spread(operator);
}

fn spread(operator: &Operator) {
    let mut known = HashMap::new();
    operator
        .registry
        .govern(|namespace| known.entry(namespace.to_owned()).or_insert_with(|| operator.rules(namespace)).clone());
    operator.changed.send_replace(());
}

impl Operator {
    /// The rules that hold for a namespace now.
    pub(crate) fn rules(&self, namespace: &str) -> Rules {
        let (policies, namespaces) = (self.policies.borrow(), self.namespaces.known.borrow());
        match (&*policies, &*namespaces) {
            (Some(policies), Some(namespaces)) => {
                let name = NamespacedName { namespace: String::new(), name: namespace.to_owned() };
                policies.rules(namespace, namespaces.get(&name).map(|namespace| namespace.labels()))
            }
            (Some(policies), None) if !policies.need_labels() => policies.rules(namespace, None),
            _ => Rules::unread(),
        }
    }

    /// The whole serving law: what anyone may download of the install now.
    pub(crate) async fn served<'a>(&self, entry: &'a Entry) -> Result<Option<&'a Installed>, Barred> {
        let Some(installed) = entry.accepted() else { return Ok(None) };
        let Entry { install, intent, .. } = entry;
        self.engine.permits(&intent.rules, intent, &install.status, installed).await.map(|()| Some(installed))
    }
}

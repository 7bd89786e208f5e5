//! The latest state of every install, kept by one watch, for the workers, the server and the sweep.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::StreamExt;
use jiff::Timestamp;
use kube::Api;
use plugate_api::{Installed, Status};
use plugate_engine::policy::Rules;
use plugate_engine::{Intent, NamespacedName, serving};
use tokio::sync::{Notify, watch};

use crate::cluster::{self, Change};
use crate::object::Install;
use crate::{Operator, related, worker};

/// An install as it was last seen.
#[derive(Clone)]
pub(crate) struct Entry {
    pub install: Arc<Install>,
    pub intent: Arc<Intent>,
    /// When this process first saw this generation.
    pub changed: Timestamp,
}

impl Entry {
    /// What anyone may download now if policy allows it: see [`Operator::served`].
    pub fn accepted(&self) -> Option<&Installed> {
        let Self { install, intent, changed } = self;
        serving::served(intent, install.generation(), &install.status, *changed, Timestamp::now())
    }
}

struct Slot {
    entry: watch::Sender<Entry>,
    wake: Arc<Notify>,
}

#[derive(Default)]
pub(crate) struct Registry {
    slots: Mutex<BTreeMap<NamespacedName, Slot>>,
    is_synced: AtomicBool,
}

impl Registry {
    fn slots(&self) -> MutexGuard<'_, BTreeMap<NamespacedName, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every install has been listed. Until then, absence means nothing.
    pub fn is_synced(&self) -> bool {
        self.is_synced.load(Ordering::Acquire)
    }

    pub fn get(&self, name: &NamespacedName) -> Option<Entry> {
        Some(self.slots().get(name)?.entry.borrow().clone())
    }

    pub fn subscribe(&self, name: &NamespacedName) -> Option<watch::Receiver<Entry>> {
        Some(self.slots().get(name)?.entry.subscribe())
    }

    /// In the order of their names.
    pub fn in_namespace(&self, namespace: &str) -> Vec<Entry> {
        let (slots, first) = (self.slots(), NamespacedName { namespace: namespace.to_owned(), name: String::new() });
        let own = slots.range(first..).take_while(|(name, _)| name.namespace == namespace);
        own.map(|(_, slot)| slot.entry.borrow().clone()).collect()
    }

    pub fn all(&self) -> Vec<Entry> {
        self.slots().values().map(|slot| slot.entry.borrow().clone()).collect()
    }

    /// Has the install reconciled and its source polled although it did not change.
    pub fn wake(&self, name: &NamespacedName) {
        if let Some(slot) = self.slots().get(name) {
            slot.wake.notify_one();
        }
    }

    pub fn wake_where(&self, is_concerned: impl Fn(&Entry) -> bool) {
        let slots = self.slots();
        slots.values().filter(|slot| is_concerned(&slot.entry.borrow())).for_each(|slot| slot.wake.notify_one());
    }

    /// Puts each install under the rules of its namespace. One whose rules are the same is left alone.
    pub fn govern(&self, mut rules_of: impl FnMut(&str) -> Rules) {
        for (name, slot) in self.slots().iter() {
            let rules = rules_of(&name.namespace);
            slot.entry.send_if_modified(|entry| {
                let differ = entry.intent.rules != rules;
                if differ {
                    Arc::make_mut(&mut entry.intent).rules = rules;
                }
                differ
            });
        }
    }

    /// Takes in the answer to a write ahead of the watch, unless the watch has moved on from `basis`.
    pub fn wrote(&self, basis: &Install, written: Arc<Install>) {
        if let Some(slot) = self.slots().get(&basis.name()) {
            slot.entry.send_if_modified(|entry| {
                if entry.install.metadata.resource_version == basis.metadata.resource_version {
                    entry.install = written;
                }
                false
            });
        }
    }
}

impl Operator {
    /// `install` as an entry, with what is already known of its generation.
    pub(crate) fn entry(&self, install: Install, known: Option<Entry>) -> Entry {
        let (intent, changed) = match known.filter(|known| known.install.has_spec_of(&install)) {
            Some(known) => (known.intent, known.changed),
            None => {
                let mut intent = install.intent(&self.folders);
                intent.rules = self.rules(&intent.install.namespace);
                (Arc::new(intent), Timestamp::now())
            }
        };
        Entry { install: Arc::new(install), intent, changed }
    }
}

pub(crate) async fn watch(operator: &Arc<Operator>) {
    let mut changes = cluster::changes(Api::<Install>::all(operator.client.clone()));
    while let Some(change) = changes.next().await {
        match change {
            Change::All(installs) => {
                let names: HashSet<_> = installs.iter().map(Install::name).collect();
                operator.registry.slots().retain(|name, _| names.contains(name));
                apply(operator, installs);
                operator.registry.is_synced.store(true, Ordering::Release);
                tracing::info!(installs = names.len(), "watching");
            }
            Change::Applied(install) => apply(operator, vec![install]),
            Change::Deleted(install) => drop(operator.registry.slots().remove(&install.name())),
        }
        operator.changed.send_replace(());
    }
}

/// No new worker starts before every install of the batch has its claims, so incumbents keep their tools.
fn apply(operator: &Arc<Operator>, installs: Vec<Install>) {
    let (mut slots, mut workers) = (operator.registry.slots(), Vec::new());
    for install in installs {
        let name = install.name();
        let known = slots.get(&name).map(|slot| slot.entry.borrow().clone());
        if known
            .as_ref()
            .is_some_and(|known| known.install.metadata.resource_version == install.metadata.resource_version)
        {
            continue;
        }
        if known.is_none() {
            operator.engine.claims.settle(&name, &install.status);
        }
        let entry = operator.entry(install, known);
        operator.engine.claims.expect(&entry.intent);
        related::watch_for(operator, &entry.intent);
        match slots.get(&name) {
            Some(slot) => drop(slot.entry.send_replace(entry)),
            None => {
                let slot = Slot { entry: watch::Sender::new(entry), wake: Arc::default() };
                workers.push((name.clone(), slot.entry.subscribe(), slot.wake.clone()));
                slots.insert(name, slot);
            }
        }
    }
    for (name, entry, wake) in workers {
        let shared = operator.clone();
        operator.workers.spawn(async move {
            worker::run(&shared, entry, &wake).await;
            if shared.registry.get(&name).is_none() {
                shared.engine.claims.settle(&name, &Status::default());
                tracing::info!(install = %name, "deleted");
            }
        });
    }
}

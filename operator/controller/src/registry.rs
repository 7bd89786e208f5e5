//! The latest state of every install, kept by one watch, for the workers, the server and the sweep.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::StreamExt;
use plugate_api::{Reason, Status};
use plugate_engine::NamespacedName;
use plugate_engine::policy::Rules;
use tokio::sync::{Notify, watch};

pub(crate) use crate::entry::Entry;
use crate::object::Install;
use crate::watcher::Change;
use crate::{Operator, related, worker};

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

    /// Has the install reconciled and its source polled although it did not change. Of one that another process
    /// reconciles, what the store has lost is built again.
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
            slot.entry.send_if_modified(|entry| entry.govern(rules));
        }
    }

    /// Returns whether that is news.
    pub fn mark_lost(&self, name: &NamespacedName, reason: Option<Reason>) -> bool {
        let mark = |entry: &mut Entry| std::mem::replace(&mut entry.lost, reason) != reason;
        self.slots().get(name).is_some_and(|slot| slot.entry.send_if_modified(mark))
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
    /// For the start and the end of a term. As after a restart, every claim is in place before a worker goes on.
    pub(crate) fn reassign(&self) {
        let slots = self.registry.slots();
        let entries = slots.values().map(|slot| slot.entry.borrow());
        entries.filter(|it| self.reconciles(&it.install.metadata)).for_each(|it| self.engine.claims.expect(&it.intent));
        for slot in slots.values() {
            slot.entry.send_if_modified(|entry| {
                let is_ours = self.reconciles(&entry.install.metadata);
                std::mem::replace(&mut entry.is_ours, is_ours) != is_ours
            });
        }
    }

    fn deleted(&self, install: &Install) {
        if self.shard.owns(&install.metadata) {
            self.audit.deleted(install);
            if self.is_leader() {
                self.audit.catch_up();
            }
        }
    }
}

pub(crate) async fn watch(operator: &Arc<Operator>) {
    let mut changes = operator.own_changes::<Install>();
    while let Some(change) = changes.next().await {
        match change {
            Change::Listed(listing) => {
                let uids: HashSet<_> = listing.objects.iter().map(|install| &install.metadata.uid).collect();
                operator.registry.slots().retain(|name, slot| {
                    let known = &slot.entry.borrow().install;
                    let is_gone = listing.covers(&name.namespace) && !uids.contains(&known.metadata.uid);
                    if is_gone {
                        operator.deleted(known);
                    }
                    !is_gone
                });
                tracing::info!(installs = uids.len(), namespace = listing.namespace, "watching");
                apply(operator, listing.objects);
                operator.registry.is_synced.fetch_or(listing.completes, Ordering::AcqRel);
            }
            Change::Applied(install) => apply(operator, vec![install]),
            Change::Deleted(install) => {
                // One that a finalizer keeps is reported more than once.
                if operator.registry.slots().remove(&install.name()).is_some() {
                    operator.deleted(&install);
                }
            }
        }
        operator.changed.send_replace(());
    }
}

/// No new worker starts before every install of the batch has its claims, so incumbents keep their tools.
fn apply(operator: &Arc<Operator>, installs: Vec<Install>) {
    let (mut slots, mut workers, claims) = (operator.registry.slots(), Vec::new(), &operator.engine.claims);
    for install in installs {
        let name = install.name();
        let known = slots.get(&name).map(|slot| slot.entry.borrow().clone());
        if known
            .as_ref()
            .is_some_and(|known| known.install.metadata.resource_version == install.metadata.resource_version)
        {
            continue;
        }
        let was_ours = known.as_ref().is_some_and(|known| known.is_ours);
        let entry = operator.entry(install, known);
        if operator.shard.owns(&entry.install.metadata) {
            related::watch_for(operator, &entry.intent);
        }
        let claim = |Entry { install, intent, is_ours, .. }: &Entry| {
            if !(was_ours && *is_ours) {
                claims.observe(intent, &install.status, install.generation());
            }
            if *is_ours {
                claims.expect(intent);
            }
        };
        match slots.get(&name) {
            Some(slot) => slot.entry.send_modify(|old| {
                claim(&entry);
                *old = entry;
            }),
            None => {
                claim(&entry);
                let slot = Slot { entry: watch::Sender::new(entry), wake: Arc::default() };
                workers.push((name.clone(), slot.entry.subscribe(), slot.wake.clone()));
                slots.insert(name.clone(), slot);
            }
        }
        // Another process may have given out a tool at the same moment as this one.
        if !was_ours && operator.registry.is_synced() {
            claims
                .outranked_by(&name)
                .iter()
                .filter_map(|it| slots.get(it))
                .for_each(|it| it.entry.send_modify(|_| {}));
        }
    }
    for (name, entry, wake) in workers {
        let shared = operator.clone();
        operator.workers.spawn(async move {
            worker::run(&shared, entry, &wake).await;
            if shared.registry.get(&name).is_none() {
                shared.engine.claims.settle(&name, &Status::default());
                tracing::debug!(install = %name, "deleted");
            }
        });
    }
}

//! One install as this process knows it, and the part of the serving law that needs no files.

use std::sync::Arc;

use jiff::Timestamp;
use plugate_api::{Installed, Reason, Status};
use plugate_engine::policy::Rules;
use plugate_engine::{Failure, Intent, readiness, serving};
use tokio::time::Instant;

use crate::Operator;
use crate::object::Install;

/// An install as it was last seen.
#[derive(Clone)]
pub(crate) struct Entry {
    pub install: Arc<Install>,
    pub intent: Arc<Intent>,
    /// When this process first saw this generation.
    pub changed: Timestamp,
    /// When this version of it arrived. A listing of its source that began later is fresh enough to judge it.
    pub seen: Instant,
    /// Whether this process reconciles it.
    pub is_ours: bool,
    /// For one of another shard, which may have no operator: since when it has been under its rules.
    governed: Option<Timestamp>,
    /// Why this process, which does not reconcile it, cannot get back its files.
    pub lost: Option<Reason>,
}

impl Entry {
    /// What anyone may download now if policy allows it: see [`Operator::served`].
    pub fn accepted(&self) -> Option<&Installed> {
        let (Self { install, intent, changed, governed, .. }, now) = (self, Timestamp::now());
        let is_overdue = governed.is_some_and(|since| now.duration_since(since) > serving::GRACE);
        serving::served(intent, install.generation(), &install.status, *changed, now)
            .filter(|_| !(is_overdue && serving::awaits_trace(intent, &install.status)))
    }

    /// Returns whether they differ from the old ones.
    pub fn govern(&mut self, rules: Rules) -> bool {
        let differ = self.intent.rules != rules;
        if differ {
            // Only the first question gets time, or a tenant that may label its namespace could buy more.
            if !self.intent.rules.is_unread() && !serving::awaits_trace(&self.intent, &self.install.status) {
                self.governed = self.governed.map(|_| Timestamp::now());
            }
            Arc::make_mut(&mut self.intent).rules = rules;
        }
        differ
    }

    /// With the conditions that its leader would write on finding the files lost, which it may not notice for long.
    pub fn with_loss(mut self) -> Self {
        if let Some(reason) = self.lost.filter(|_| self.install.status.has_judged(self.install.generation())) {
            let failure = Failure::new(reason, "the store has lost its files");
            let conditions = readiness(Err(&failure), self.install.generation());
            Arc::make_mut(&mut self.install).status.conditions = conditions;
        }
        self
    }

    /// Whether it is served on borrowed time, and no status has fixed the end of that yet.
    fn is_in_open_grace(&self) -> bool {
        let Status { installed, .. } = &self.install.status;
        installed
            .as_ref()
            .is_some_and(|it| Some(it.inventory.digest) != self.intent.accepted && it.served_until.is_none())
    }
}

impl Operator {
    /// `install` as an entry, with what is already known of it.
    ///
    /// The time that the serving law allows for work under way runs out by this process's own clock too. So to
    /// give an install to a shard that has no operator, and then edit it or await a restart, prolongs nothing.
    pub(crate) fn entry(&self, install: Install, known: Option<Entry>) -> Entry {
        let known = known.filter(|known| known.install.metadata.uid == install.metadata.uid);
        let is_foreign = !self.shard.owns(&install.metadata);
        let first = if is_foreign && !self.registry.is_synced() { Timestamp::UNIX_EPOCH } else { Timestamp::now() };
        let (intent, changed) = match &known {
            Some(known) if known.install.has_spec_of(&install) => (known.intent.clone(), known.changed),
            _ => {
                let mut intent = install.intent(&self.folders);
                intent.rules = self.rules(&intent.install.namespace);
                let since = |known: &Entry| if known.is_in_open_grace() { known.changed } else { Timestamp::now() };
                (Arc::new(intent), known.as_ref().map_or(first, since))
            }
        };
        let governed = is_foreign.then(|| known.as_ref().and_then(|known| known.governed).unwrap_or(first));
        let lost =
            known.filter(|known| known.install.status.installed == install.status.installed).and_then(|it| it.lost);
        Entry {
            is_ours: self.reconciles(&install.metadata),
            install: Arc::new(install),
            intent,
            changed,
            seen: Instant::now(),
            governed,
            lost,
        }
    }
}

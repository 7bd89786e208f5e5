//! One log line for each install, refusal and withdrawal, by the process that wrote the status.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use plugate_api::{ConditionType, Installed, Reason, Status};
use plugate_core::{Digest, text};
use plugate_engine::NamespacedName;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;

use crate::object::Install;

/// The target of these lines, which no log level may filter out.
pub const AUDIT: &str = "audit";
const ACTIONS: [&str; 3] = [INSTALLED, REFUSED, WITHDRAWN];
const INSTALLED: &str = "installed";
const REFUSED: &str = "refused";
const WITHDRAWN: &str = "withdrawn";
/// How many deletions are kept for the next leader.
const BACKLOG: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq)]
struct Subject<'a> {
    revision: &'a str,
    inventory: Option<Digest>,
}

impl<'a> Subject<'a> {
    fn of(installed: &'a Installed) -> Self {
        Self { revision: &installed.snapshot.revision, inventory: Some(installed.inventory.digest) }
    }
}

/// An install that was served until it was deleted.
struct Deletion {
    seen: Timestamp,
    name: NamespacedName,
    revision: String,
    inventory: Digest,
}

type Counts = Family<[(&'static str, &'static str); 1], Counter>;

pub(crate) struct Audit {
    pub counts: Counts,
    /// A deleted object leaves no status from which a new leader could learn of it.
    unlogged: Mutex<VecDeque<Deletion>>,
}

impl Default for Audit {
    fn default() -> Self {
        let counts = Counts::default();
        for action in ACTIONS {
            drop(counts.get_or_create(&[("action", action)]));
        }
        Self { counts, unlogged: Mutex::default() }
    }
}

impl Audit {
    /// For a status that was just written. Returns whether it made a line.
    pub fn written(&self, before: &Status, install: &Install) -> bool {
        let (name, after) = (install.name(), &install.status);
        let Some(ready) = after.condition(ConditionType::Ready) else { return false };
        let (old, new) = (before.installed.as_ref().map(Subject::of), after.installed.as_ref().map(Subject::of));
        let withdrawn = old.filter(|_| new.is_none());
        let installed = new.filter(|_| new != old);
        // A denial of what was served is its withdrawal, and no second event.
        let refused = refusal(after)
            .filter(|now| Some(now) != refusal(before).as_ref() && (withdrawn.is_none() || now.subject != withdrawn));
        let reason = ready.reason.to_string();
        if withdrawn.is_some() {
            // Ready may tell of an outage, which is not why someone took the acceptance away.
            let is_unaccepted = install.spec.as_ref().is_ok_and(|spec| spec.accept_inventory.is_none());
            let reason = if is_unaccepted { Reason::InventoryNotAccepted.to_string() } else { reason.clone() };
            self.log(WITHDRAWN, &name, withdrawn, &reason, &ready.message);
        }
        if installed.is_some() {
            self.log(INSTALLED, &name, installed, &Reason::Installed.to_string(), "it is served");
        }
        if let Some(refused) = &refused {
            self.log(REFUSED, &name, refused.subject, &reason, &ready.message);
        }
        withdrawn.or(installed).is_some() || refused.is_some()
    }

    /// Keeps the line until [`Self::catch_up`] or [`Self::forget_before`].
    pub fn deleted(&self, install: &Install) {
        let Some(installed) = &install.status.installed else { return };
        let (revision, inventory) = (installed.snapshot.revision.clone(), installed.inventory.digest);
        let mut unlogged = self.unlogged();
        if unlogged.len() >= BACKLOG {
            unlogged.pop_front();
        }
        unlogged.push_back(Deletion { seen: Timestamp::now(), name: install.name(), revision, inventory });
    }

    /// For the leader: logs the deletions that no other leader has.
    pub fn catch_up(&self) {
        let unlogged = std::mem::take(&mut *self.unlogged());
        for Deletion { name, revision, inventory, .. } in unlogged {
            let subject = Subject { revision: &revision, inventory: Some(inventory) };
            self.log(WITHDRAWN, &name, Some(subject), "Deleted", "the PluginInstall was deleted");
        }
    }

    /// Another leader was still at work at `time`.
    pub fn forget_before(&self, time: Timestamp) {
        self.unlogged().retain(|deletion| deletion.seen >= time);
    }

    fn unlogged(&self) -> MutexGuard<'_, VecDeque<Deletion>> {
        self.unlogged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn log(&self, action: &'static str, name: &NamespacedName, subject: Option<Subject>, reason: &str, message: &str) {
        self.counts.get_or_create(&[("action", action)]).inc();
        tracing::info!(
            target: AUDIT,
            audit = action,
            namespace = name.namespace,
            name = name.name,
            revision = &*text::escape(subject.map_or("", |it| it.revision)),
            inventory = subject.and_then(|it| it.inventory).map(|it| it.to_string()).unwrap_or_default(),
            reason,
            "{}",
            one_line(message)
        );
    }
}

/// A status's message for the log.
pub(crate) fn one_line(message: &str) -> String {
    text::escape(&message.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// Two that are equal are the same refusal.
#[derive(PartialEq)]
struct Refusal<'a> {
    reason: Reason,
    subject: Option<Subject<'a>>,
    /// What tells refusals apart that are of no revision.
    cause: Option<&'a str>,
}

fn refusal(status: &Status) -> Option<Refusal<'_>> {
    let stalled = status.condition(ConditionType::Stalled).filter(|it| it.reason != Reason::Suspended)?;
    let candidate = status.candidate.as_ref().map(|it| Subject {
        revision: &it.snapshot.revision,
        inventory: it.inventory.as_ref().map(|inventory| inventory.digest),
    });
    let subject = match stalled.reason {
        Reason::InvalidSpec => None,
        Reason::PolicyDenied => status.withheld.as_deref().map(Subject::of).or(candidate),
        _ => candidate.or(status.kept().map(Subject::of)),
    };
    Some(Refusal { reason: stalled.reason, subject, cause: subject.is_none().then_some(stalled.message.as_str()) })
}

//! Naming revisions and reading them, from status and the store before the network.

use std::sync::Arc;

use plugate_api::{Pins, Reason, Snapshot};
use plugate_core::text;
use plugate_sources::Revision;

use super::facts::Fetched;
use super::{Case, Need, Step, suspended};
use crate::{Failure, Reading};

/// A revision, and what came of reading it.
#[derive(Clone)]
pub(super) struct Seen {
    pub snapshot: Snapshot,
    pub reading: Result<Arc<Reading>, Failure>,
}

impl Seen {
    /// An error if the attempt says nothing about the revision itself.
    pub fn answered(self) -> Result<Self, Failure> {
        match &self.reading {
            Err(failure) if failure.retries() || matches!(failure.reason, Reason::Suspended | Reason::PolicyDenied) => {
                Err(failure.clone())
            }
            _ => Ok(self),
        }
    }
}

impl Case<'_> {
    /// What the ref's name leads to now.
    pub(super) fn head(&self) -> Step<Result<Revision, Failure>> {
        if self.intent.suspend { Ok(Err(suspended())) } else { self.facts.head.clone().ok_or(Need::Head) }
    }

    /// `revision` with what floats in `floating` resolved anew, but for what `held` locks.
    pub(super) fn newest(&self, revision: &Revision, floating: &Pins, held: &Pins) -> Step<Result<Snapshot, Failure>> {
        let mut floating = floating.clone();
        floating.retain(|key, _| !held.contains_key(key));
        let repinned = match floating.is_empty() {
            true => Ok(floating),
            false if self.intent.suspend => Err(suspended()),
            false => self.facts.repinned.get(&floating).cloned().ok_or(Need::Repin(floating))?,
        };
        Ok(repinned.map(|mut pins| {
            pins.extend(held.clone());
            let (revision, source) = (spelled(revision), self.wanted.source.clone());
            let asked = Snapshot { revision, pins, source, entry: None, content: None, notices: Vec::new() };
            let is_known = |known: &&Snapshot| {
                known.content.is_some()
                    && is_same_commit(known, &asked)
                    && known.pins.iter().all(|(key, pin)| asked.pins.get(key) == Some(pin))
            };
            match self.before.snapshots().find(is_known) {
                Some(known) => Snapshot { revision: asked.revision, ..known.clone() },
                None => asked,
            }
        }))
    }

    /// From the store if it can, and never anything but the content that the snapshot names.
    pub(super) fn read(&self, snapshot: Snapshot) -> Step<Seen> {
        let seen = self.read_as_locked(snapshot)?;
        // An edit of the overlay can bring back a server that was skipped when the pins were taken.
        if seen.reading.as_ref().is_ok_and(|reading| reading.lacks_pins(&self.wanted.pins)) {
            let pins = self.wanted.pins.clone().into_iter().chain(seen.snapshot.pins).collect();
            return self.read_as_locked(Snapshot { pins, content: None, ..seen.snapshot });
        }
        Ok(seen)
    }

    fn read_as_locked(&self, snapshot: Snapshot) -> Step<Seen> {
        let fetched = match self.facts.recall(snapshot.content)? {
            Some(reading) => {
                let Snapshot { pins, entry, notices, .. } = snapshot.clone();
                Ok(Fetched { reading: reading.clone(), pins, entry, notices })
            }
            None if self.facts.is_outage => Err(Failure::outage()),
            None if self.intent.suspend => Err(suspended()),
            None => self.facts.fetched.get(&snapshot).cloned().ok_or_else(|| Need::Fetch(snapshot.clone().into()))?,
        };
        Ok(match fetched {
            Ok(Fetched { reading, .. }) if snapshot.content.is_some_and(|locked| locked != reading.content) => {
                let cause = format!("the source now gives other files for {} than were locked", snapshot.revision);
                Seen { snapshot, reading: Err(Failure::new(Reason::RevisionUnavailable, cause)) }
            }
            Ok(Fetched { reading, pins, entry, notices }) => Seen {
                snapshot: Snapshot { content: Some(reading.content), pins, entry, notices, ..snapshot },
                reading: Ok(reading),
            },
            Err(failure) => Seen { snapshot, reading: Err(failure) },
        })
    }
}

/// The owner of a source names its branches and tags.
pub(super) fn spelled(revision: &Revision) -> String {
    text::escape(&revision.to_string()).into_owned()
}

pub(super) fn name_of(snapshot: &Snapshot) -> Option<&str> {
    snapshot.revision.rsplit_once('@').map(|(name, _)| name)
}

pub(crate) fn id_of(snapshot: &Snapshot) -> &str {
    snapshot.revision.rsplit_once('@').map_or(&snapshot.revision, |(_, id)| id)
}

/// The same files of the same source, under whichever name.
pub(super) fn is_same_commit(one: &Snapshot, other: &Snapshot) -> bool {
    one.source == other.source && id_of(one) == id_of(other)
}

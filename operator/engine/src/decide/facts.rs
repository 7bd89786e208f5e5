//! What a decision is made from, and how it asks for more.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use plugate_api::{Artifact, Commit, Pins, Referral, Snapshot};
use plugate_core::{Digest, Limits};
use plugate_sources::Revision;

use crate::{Failure, Reading};

/// A fact that a decision cannot do without. All but `Recall` and `Build` take the network.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Need {
    /// The newest revision of the ref's name.
    Head,
    /// What these pins would be if they were resolved now.
    Repin(Pins),
    /// Fetch this revision, lock what its pins leave floating, store it and read it.
    Fetch(Box<Snapshot>),
    /// Whether this commit of this revision is on a branch or tag.
    Trace(Box<Snapshot>, Commit),
    /// Read this tree from the store.
    Recall(Digest),
    /// Ask this tree's remote servers whether they want a sign-in.
    Probe(Digest),
    /// Claim the tool IDs of this tree, and store its artifacts.
    Build(Digest),
}

#[derive(Debug, Clone)]
pub(crate) struct Fetched {
    pub reading: Arc<Reading>,
    pub pins: Pins,
    pub entry: Option<Referral>,
    pub notices: Vec<String>,
}

/// The answers so far. Within one reconcile an answer never changes, so that deciding ends.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub now: Timestamp,
    pub limits: Limits,
    /// The interval has passed, someone asked, or something is owed another try.
    pub poll: bool,
    /// Whether the store has the installed revision's tree, and all its artifacts.
    pub has_tree: bool,
    pub has_artifacts: bool,
    /// The store could not be asked. What it did not give is not lost, and must not be fetched again.
    pub is_outage: bool,
    pub head: Option<Result<Revision, Failure>>,
    pub repinned: HashMap<Pins, Result<Pins, Failure>>,
    pub fetched: HashMap<Snapshot, Result<Fetched, Failure>>,
    /// `None` if the store lacks the tree, until it is fetched.
    pub recalled: HashMap<Digest, Option<Arc<Reading>>>,
    pub traced: HashMap<Commit, Result<bool, Failure>>,
    pub probed: HashMap<Digest, Result<(), Failure>>,
    pub built: HashMap<Digest, Result<Vec<Artifact>, Failure>>,
}

impl Facts {
    /// `None` for a failure.
    pub fn of_store<T>(&mut self, answer: Result<T, Failure>) -> Option<T> {
        self.is_outage |= answer.as_ref().is_err_and(Failure::is_outage);
        answer.ok()
    }

    pub fn learn_fetch(&mut self, snapshot: Snapshot, outcome: Result<Fetched, Failure>) {
        if let Ok(Fetched { reading, .. }) = &outcome {
            self.recalled.insert(reading.content, Some(reading.clone()));
        }
        self.fetched.insert(snapshot, outcome);
    }

    pub(super) fn recall(&self, content: Option<Digest>) -> Result<Option<&Arc<Reading>>, Need> {
        let Some(content) = content else { return Ok(None) };
        self.recalled.get(&content).map(Option::as_ref).ok_or(Need::Recall(content))
    }
}

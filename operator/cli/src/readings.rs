//! What specs name now, fetched and read once however many installs ask.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use plugate_api::Snapshot;
use plugate_core::review::Review;
use plugate_core::{Digest, Limits, Tree};
use plugate_engine::{Failure, Fetcher, Findings, Intent, Reading};
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::Instant;

use crate::surroundings::Local;

/// Enough to hide the network's delays, and few enough trees on their way.
pub(crate) const AT_ONCE: usize = 16;

type Outcome = Result<Arc<Read>, Failure>;
/// A [`subject`] and the ID of its rules.
type Key = (String, Digest);

pub(crate) struct Read {
    pub snapshot: Snapshot,
    pub tree: Tree,
    pub findings: Findings,
    /// The [`Tree::id`].
    pub content: Digest,
}

impl Read {
    pub async fn of(intent: &Intent, snapshot: Snapshot, tree: Tree, limits: Limits) -> Result<Self, Failure> {
        let Reading { content, findings } = Reading::under(intent, tree.clone(), limits).await?;
        Ok(Self { snapshot, tree, findings: findings?, content })
    }

    pub fn digest(&self) -> Digest {
        self.findings.inventory.digest
    }

    pub fn since(&self, before: Option<&Self>) -> Review {
        Review::between(before.map(|it| (&it.findings.inventory, &it.tree)), (&self.findings.inventory, &self.tree))
    }
}

pub(crate) struct Readings<'a> {
    fetcher: &'a Fetcher,
    local: &'a Local,
    started: Instant,
    known: Mutex<HashMap<Key, Arc<OnceCell<Outcome>>>>,
    turns: Semaphore,
}

/// Equal for installs that ask for the same files, read in the same way.
pub(crate) fn subject(intent: &Intent) -> String {
    let is_own = intent.wanted.as_ref().is_ok_and(|it| it.object.is_some() || it.source.folder.is_some());
    let namespace = (is_own || intent.secret.is_some()).then_some(&intent.install.namespace);
    format!("{:?}", (namespace, &intent.secret, &intent.wanted, intent.recipe))
}

impl<'a> Readings<'a> {
    pub fn new(fetcher: &'a Fetcher, local: &'a Local) -> Self {
        Self { fetcher, local, started: Instant::now(), known: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }

    /// Whether the policies take the commits of a revision that was read.
    pub async fn on_history(&self, intent: &Intent, snapshot: &Snapshot) -> Result<(), Failure> {
        let _turn = self.turns.acquire().await;
        intent.rules.on_history(snapshot, &self.fetcher.visit(intent, self.local, self.started)).await
    }

    pub async fn of(&self, intent: &Intent) -> Outcome {
        // A policy can keep one namespace from a source that another may read.
        let key = (subject(intent), intent.rules.id);
        let cell = self.known.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let read = async || {
            let _turn = self.turns.acquire().await;
            let (snapshot, tree) = self.fetcher.visit(intent, self.local, self.started).current(true).await?;
            Read::of(intent, snapshot, tree, self.fetcher.limits).await.map(Arc::new)
        };
        cell.get_or_init(read).await.clone()
    }
}

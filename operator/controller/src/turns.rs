//! Which installs are reconciled at once.
//!
//! Without a bound, a burst would hold every reconcile in memory, and slow each until it reported itself as slow.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit, watch};
use tokio::time::timeout;

use crate::registry::Entry;
use crate::schedule;

/// For edits, and as many for polls. One that waits for its source gives up its turn.
const TURNS: usize = 128;
/// New installs of one repository all wait for the same fetch, so only this many start.
const CROWD: usize = 32;
/// For a place in that crowd, whose fetch may hang with a login that this install does not use.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Turns {
    edits: Semaphore,
    /// Apart, so that routine polls never stand in the way of an edit.
    polls: Semaphore,
    crowds: Cache<u64, Arc<Semaphore>>,
}

impl Default for Turns {
    fn default() -> Self {
        let crowds = Cache::builder().max_capacity(1024).build();
        Self { edits: Semaphore::new(TURNS), polls: Semaphore::new(TURNS), crowds }
    }
}

impl Turns {
    /// A turn, and for a new install a place in its crowd, which it keeps while it waits for its source.
    pub async fn take(
        &self,
        mut latest: watch::Receiver<Entry>,
        is_due: bool,
    ) -> (Option<SemaphorePermit<'_>>, Option<OwnedSemaphorePermit>) {
        let is_new = latest.borrow().install.status.conditions.is_empty();
        let mut place = None;
        if is_new {
            let origin = schedule::origin(&latest.borrow().intent);
            let crowd = Box::pin(self.crowds.get_with(origin, async { Arc::new(Semaphore::new(CROWD)) })).await;
            place = timeout(PATIENCE, crowd.acquire_owned()).await.ok().and_then(Result::ok);
        } else if is_due {
            tokio::select! {
                biased;
                _ = latest.wait_for(|entry| entry.install.is_owed_an_answer()) => {}
                turn = self.polls.acquire() => return (turn.ok(), None),
            }
        }
        (self.edits.acquire().await.ok(), place)
    }
}

//! Shares the listings of one name among all who ask for it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::{Error, Revision};

/// The least time between the starts of two listings. Callers that arrive meanwhile share the second.
const SPACING: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Watch {
    last: Mutex<Option<Listing>>,
    /// Held while listing. Apart from `last`, so that a listing that hangs delays only those who need it.
    listing: tokio::sync::Mutex<()>,
}

struct Listing {
    started: Instant,
    ended: Instant,
    outcome: Result<Revision, Error>,
}

impl Watch {
    /// The outcome of a listing that started at `not_before` or later. Awaits `list` only if there is none.
    pub async fn since(
        &self,
        not_before: Instant,
        list: impl Future<Output = Result<Revision, Error>>,
    ) -> Result<Revision, Error> {
        let asked = Instant::now();
        if let Some(outcome) = self.known(not_before, asked) {
            return outcome;
        }
        if not_before > asked {
            sleep_until(not_before).await;
        }
        let _listing = self.listing.lock().await;
        if let Some(outcome) = self.known(not_before, asked) {
            return outcome;
        }
        let earliest = self.last().as_ref().map(|last| last.started + SPACING);
        if let Some(earliest) = earliest {
            sleep_until(earliest).await;
        }
        let started = Instant::now();
        let outcome = list.await;
        *self.last() = Some(Listing { started, ended: Instant::now(), outcome: outcome.clone() });
        outcome
    }

    /// A failure answers only those who were already waiting when it happened.
    fn known(&self, not_before: Instant, asked: Instant) -> Option<Result<Revision, Error>> {
        let answers = |last: &&Listing| last.started >= not_before && (last.outcome.is_ok() || last.ended >= asked);
        self.last().as_ref().filter(answers).map(|last| last.outcome.clone())
    }

    fn last(&self) -> MutexGuard<'_, Option<Listing>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

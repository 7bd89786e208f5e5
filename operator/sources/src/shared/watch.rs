//! Shares the listings of one name among all who ask for it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use tokio::time::{Instant, sleep_until};

use super::Key;
use crate::workers::detached;
use crate::{Error, cache_use};

/// The least time between the starts of two listings. Callers that arrive meanwhile share the second.
const SPACING: Duration = Duration::from_millis(250);
const LISTINGS: &str = "listings";

pub(crate) struct Watches<K, T>(Cache<K, Arc<Watch<T>>>);

impl<K: Key, T: Clone + Send + 'static> Watches<K, T> {
    /// For answers as small as a revision.
    pub fn of_names() -> Self {
        Self::new(50_000, Duration::from_hours(1))
    }

    /// For answers that list every release of a package.
    pub fn of_documents() -> Self {
        Self::new(512, Duration::from_mins(10))
    }

    fn new(capacity: u64, idle: Duration) -> Self {
        // The default policy may turn a new entry away, and a new entry is about to be asked for again.
        Self(Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity).time_to_idle(idle).build())
    }

    /// The outcome of a listing for `key` that started at `not_before` or later.
    pub fn since(
        &self,
        key: K,
        not_before: Instant,
        list: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> impl Future<Output = Result<T, Error>> {
        // Boxed at once: every future that held it would carry a copy, and together they overflow a stack.
        let list = Box::pin(list);
        async move {
            let unused = async { Arc::new(Watch { last: Mutex::new(None), listing: tokio::sync::Mutex::new(()) }) };
            let watch = self.0.get_with(key, unused).await;
            detached(async move { watch.since(not_before, list).await }).await
        }
    }
}

struct Watch<T> {
    last: Mutex<Option<Listing<T>>>,
    /// Held while listing. Apart from `last`, so that a listing that hangs delays only those who need it.
    listing: tokio::sync::Mutex<()>,
}

struct Listing<T> {
    started: Instant,
    ended: Instant,
    outcome: Result<T, Error>,
}

impl<T: Clone> Watch<T> {
    /// Awaits `list` only if no listing is recent enough.
    async fn since(&self, not_before: Instant, list: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let asked = Instant::now();
        let known = || self.known(not_before, asked).inspect(|_| cache_use::count(Some(LISTINGS), true));
        if let Some(outcome) = known() {
            return outcome;
        }
        if not_before > asked {
            sleep_until(not_before).await;
        }
        let _listing = self.listing.lock().await;
        if let Some(outcome) = known() {
            return outcome;
        }
        let earliest = self.last().as_ref().map(|last| last.started + SPACING);
        if let Some(earliest) = earliest {
            sleep_until(earliest).await;
        }
        cache_use::count(Some(LISTINGS), false);
        let started = Instant::now();
        let outcome = list.await;
        *self.last() = Some(Listing { started, ended: Instant::now(), outcome: outcome.clone() });
        outcome
    }

    /// A failure answers only those who were already waiting when it happened.
    fn known(&self, not_before: Instant, asked: Instant) -> Option<Result<T, Error>> {
        let answers = |last: &&Listing<T>| last.started >= not_before && (last.outcome.is_ok() || last.ended >= asked);
        self.last().as_ref().filter(answers).map(|last| last.outcome.clone())
    }

    fn last(&self) -> MutexGuard<'_, Option<Listing<T>>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

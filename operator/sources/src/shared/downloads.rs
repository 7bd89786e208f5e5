//! Keeps what was downloaded for a short while, since plugins of one source are read together.

use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::Key;
use crate::limits::MIB;
use crate::workers::detached;
use crate::{Error, cache_use};

/// Each download counts as whole MiB, so this bounds their number too.
const LEAST_MIB: u64 = 1024;
const IDLE: Duration = Duration::from_mins(2);
/// Credentials that were revoked upstream stop getting hits after this long, however often they ask.
const LIFE: Duration = Duration::from_mins(15);
const SWEEP: Duration = Duration::from_secs(30);

pub(crate) struct Downloads<K, T> {
    cache: Arc<Cache<K, Arc<T>>>,
    sweeper: Once,
}

impl<K: Key, T: Send + Sync + 'static> Downloads<K, T> {
    pub fn new(room: u64, bytes: fn(&T) -> u64) -> Self {
        // The default policy may turn a new entry away, and a new entry is about to be asked for again.
        let cache = Cache::builder()
            .name("downloads")
            .eviction_policy(EvictionPolicy::lru())
            .weigher(move |_, kept: &Arc<T>| bytes(kept).div_ceil(MIB).max(1).try_into().unwrap_or(u32::MAX))
            .max_capacity(LEAST_MIB.max(room / MIB))
            .time_to_idle(IDLE)
            .time_to_live(LIFE);
        Self { cache: Arc::new(cache.build()), sweeper: Once::new() }
    }

    /// Awaits `fetch` only if nothing is kept or under way for `key`. A failure is not kept.
    pub fn get(
        &self,
        key: K,
        fetch: impl Future<Output = Result<Arc<T>, Error>> + Send + 'static,
    ) -> impl Future<Output = Result<Arc<T>, Error>> {
        // Boxed at once, since the cache's own futures hold several copies of what they are given.
        let (cache, fetch) = (Arc::clone(self.swept()), Box::pin(fetch));
        detached(async move { cache_use::once(&cache, key, fetch).await })
    }

    fn swept(&self) -> &Arc<Cache<K, Arc<T>>> {
        self.sweeper.call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(&self.cache)))));
        &self.cache
    }
}

/// The cache drops what has expired only when it is used, and an idle operator should hold no downloads.
async fn sweep<K: Key, T: Send + Sync + 'static>(cache: Weak<Cache<K, Arc<T>>>) {
    loop {
        tokio::time::sleep(SWEEP).await;
        let Some(cache) = cache.upgrade() else { return };
        cache.run_pending_tasks().await;
    }
}

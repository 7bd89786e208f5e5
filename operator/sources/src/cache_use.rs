//! How often each of the process's caches had the answer, by the name that the cache was built with.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use moka::future::Cache;

#[derive(Debug, Clone, Copy, Default)]
pub struct Use {
    /// Also those who waited for work that another had begun.
    pub hits: u64,
    pub misses: u64,
}

static USES: Mutex<BTreeMap<String, Use>> = Mutex::new(BTreeMap::new());

pub fn so_far() -> BTreeMap<String, Use> {
    USES.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

pub(crate) fn count(cache: Option<&str>, is_hit: bool) {
    let Some(cache) = cache else { return };
    let mut uses = USES.lock().unwrap_or_else(PoisonError::into_inner);
    let used = uses.entry(cache.to_owned()).or_default();
    *(if is_hit { &mut used.hits } else { &mut used.misses }) += 1;
}

/// Runs `work` unless its result is there or on its way, and counts which it was. A failure is not kept.
pub async fn once<K, V, E>(cache: &Cache<K, V>, key: K, work: impl Future<Output = Result<V, E>>) -> Result<V, E>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
    E: Clone + Send + Sync + 'static,
{
    // The cache's future holds several copies of `work`, and every caller's would carry them for all its life.
    let found = Box::pin(cache.entry(key).or_try_insert_with(Box::pin(work))).await;
    count(cache.name(), found.as_ref().is_ok_and(|found| !found.is_fresh()));
    found.map(moka::Entry::into_value).map_err(Arc::unwrap_or_clone)
}

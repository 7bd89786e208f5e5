//! What each set delivered a moment ago.
//!
//! A sync asks for every member's archive in turn. To work out the whole set for each would cost the square of its size.

use std::sync::Arc;
use std::time::Duration;

use moka::future::Cache;
use plugate_engine::NamespacedName;
use tokio::sync::watch;

use crate::sets::Delivery;

const SETS: u64 = 1024;
/// Bounds what no change announces, such as a file that the store has lost.
const LIFE: Duration = Duration::from_secs(1);

pub(super) struct Recent(Cache<NamespacedName, (watch::Receiver<()>, Arc<Delivery>)>);

impl Default for Recent {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(SETS).time_to_live(LIFE).build())
    }
}

impl Recent {
    /// `None` if any install, set, policy or namespace has changed since.
    pub async fn get(&self, set: &NamespacedName) -> Option<Arc<Delivery>> {
        let (changed, delivery) = self.0.get(set).await?;
        matches!(changed.has_changed(), Ok(false)).then_some(delivery)
    }

    /// `changed` must have been subscribed to before `delivery` was worked out.
    pub async fn keep(&self, set: NamespacedName, changed: watch::Receiver<()>, delivery: Arc<Delivery>) {
        self.0.insert(set, (changed, delivery)).await;
    }
}

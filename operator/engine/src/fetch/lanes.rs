//! Which fetches may hold a large tree or a bundle in memory.
//!
//! Each is within the limits, but a tenant can ask for any number, and can make each wait on a host of its choice.

use std::collections::HashSet;

use tokio::sync::watch;

/// A namespace gets one at most, so no tenant alone holds up another.
const LANES: usize = 2;

/// The namespaces that are in a lane.
#[derive(Default)]
pub(super) struct Lanes(watch::Sender<HashSet<String>>);

/// It is free again when this is dropped.
pub(crate) struct Lane {
    lanes: watch::Sender<HashSet<String>>,
    namespace: String,
}

impl Lanes {
    pub fn try_enter(&self, namespace: &str) -> Option<Lane> {
        let has_entered = self.0.send_if_modified(|busy| busy.len() < LANES && busy.insert(namespace.to_owned()));
        has_entered.then(|| Lane { lanes: self.0.clone(), namespace: namespace.to_owned() })
    }

    pub async fn enter(&self, namespace: &str) -> Lane {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(lane) = self.try_enter(namespace) {
                return lane;
            }
            // It fails only without a sender, and `self` is one.
            let _ = changes.changed().await;
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.lanes.send_modify(|busy| drop(busy.take(&self.namespace)));
    }
}

//! How long installs wait for their sources.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::time::Instant;

use crate::Failure;

pub struct FetchTimes {
    pub histograms: Family<[(&'static str, &'static str); 2], Histogram>,
}

impl Default for FetchTimes {
    fn default() -> Self {
        Self { histograms: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.01, 2.5, 11))) }
    }
}

impl FetchTimes {
    /// Counts a wait that began at `started` and has now ended.
    pub(crate) fn ended<T>(&self, step: &'static str, started: Instant, outcome: &Result<T, Failure>) {
        let labels = [("step", step), ("outcome", if outcome.is_ok() { "ok" } else { "failed" })];
        self.histograms.get_or_create(&labels).observe(started.elapsed().as_secs_f64());
    }
}

//! Prometheus metrics. What describes objects is counted anew for each scrape, so it costs no memory between
//! scrapes, and a series ends with its objects.

mod census;
mod clients;

use std::time::Duration;

use plugate_sources::cache_use;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::time::Instant;

pub(crate) use self::clients::Client;
use self::clients::Clients;
use crate::Operator;

type Labels<const N: usize> = [(&'static str, String); N];
type Gauges<const N: usize> = Family<Labels<N>, Gauge>;

pub(crate) struct Metrics {
    reconciles: Family<Labels<1>, Histogram>,
    requests: Family<Labels<2>, Counter>,
    reviews: Family<Labels<2>, Counter>,
    pub served_bytes: Counter,
    pub failed_writes: Counter,
    pub clients: Clients,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            reconciles: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.002, 3.0, 11))),
            requests: Family::default(),
            reviews: Family::default(),
            served_bytes: Counter::default(),
            failed_writes: Counter::default(),
            clients: Clients::default(),
        }
    }
}

impl Metrics {
    pub fn reconciled(&self, outcome: &str, took: Duration) {
        self.reconciles.get_or_create(&[("outcome", outcome.into())]).observe(took.as_secs_f64());
    }

    pub fn answered(&self, route: &str, code: u16) {
        self.requests.get_or_create(&[("route", route.into()), ("code", code.to_string())]).inc();
    }

    pub fn reviewed(&self, kind: &str, outcome: &str) {
        self.reviews.get_or_create(&[("kind", kind.into()), ("outcome", outcome.into())]).inc();
    }
}

/// In the OpenMetrics text format.
pub(crate) fn scrape(operator: &Operator) -> Result<String, std::fmt::Error> {
    let mut registry = Registry::with_prefix("plugate");
    process(operator, &mut registry);
    work(operator, &mut registry);
    serving(&operator.metrics, &mut registry);
    census::register(operator, &mut registry);
    let mut text = String::new();
    encode(&mut text, &registry).map(|()| text)
}

fn single<const N: usize>(labels: Labels<N>, value: i64) -> Gauges<N> {
    let gauges = Gauges::default();
    gauges.get_or_create(&labels).set(value);
    gauges
}

fn process(operator: &Operator, registry: &mut Registry) {
    let shard = || [("shard", operator.shard.name().to_owned())];
    registry.register("build_info", "The version", single([("version", env!("CARGO_PKG_VERSION").into())], 1));
    registry.register("leader", "1 if this replica reconciles its shard", single(shard(), operator.is_leader().into()));
    registry.register("ready", "1 if /readyz passes", single(shard(), operator.ready().is_ok().into()));
    let silences = Gauges::default();
    for (resource, is_vital, silence) in operator.health.silences() {
        let longest = silences.get_or_create(&[("resource", resource), ("vital", is_vital.to_string())]);
        longest.set(longest.get().max(silence.as_secs().cast_signed()));
    }
    registry.register("watch_silence_seconds", "Time since a watch last showed that it is alive", silences);
}

fn work(Operator { metrics, engine, audit, .. }: &Operator, registry: &mut Registry) {
    registry.register("reconcile_duration_seconds", "Reconciles of installs", metrics.reconciles.clone());
    registry.register("fetch_duration_seconds", "Waits for a source", engine.fetches.histograms.clone());
    registry.register("status_write_failures", "Statuses that could not be written", metrics.failed_writes.clone());
    registry.register("audit_events", "Installs, refusals and withdrawals", audit.counts.clone());
    let (caches, requests) = (cache_use::so_far(), Family::<Labels<2>, Counter>::default());
    for (cache, used) in &caches {
        for (result, count) in [("hit", used.hits), ("miss", used.misses)] {
            requests.get_or_create(&[("cache", cache.clone()), ("result", result.into())]).inc_by(count);
        }
    }
    registry.register("cache_requests", "Look-ups in each cache", requests);
    // Each miss is that work, done once.
    let misses = |names: &[&str]| {
        ConstCounter::new(names.iter().filter_map(|name| caches.get(*name)).map(|used| used.misses).sum::<u64>())
    };
    registry.register("readings", "Trees read into an inventory", misses(&["readings"]));
    registry.register("conversions", "Plugins packed for their targets", misses(&["artifacts", "parts"]));
}

fn serving(metrics: &Metrics, registry: &mut Registry) {
    registry.register("http_requests", "Requests for artifacts and sets", metrics.requests.clone());
    registry.register("served_bytes", "Bytes of archives and indexes sent", metrics.served_bytes.clone());
    registry.register("reviews", "TokenReviews and SubjectAccessReviews sent", metrics.reviews.clone());
    let clients = Gauges::default();
    for (Client { set, target, name }, holding) in metrics.clients.at(Instant::now()) {
        let (target, revision) = (("target", target.to_string()), ("revision", holding.revision.to_string()));
        let labels = [("tenant", set.namespace), ("set", set.name), target, ("client", name), revision];
        clients.get_or_create(&labels).set(holding.seen.as_second());
    }
    registry.register("sync_client_seen_timestamp_seconds", "When a client last confirmed its revision", clients);
    let untracked = metrics.clients.untracked.clone();
    registry.register("sync_untracked_requests", "Requests of clients that have no series", untracked);
}

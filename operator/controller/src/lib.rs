//! The operator: watches installs and sets, writes their status and Events, and serves their artifacts.
//!
//! Each install has a task of its own. A hanging source then holds up nobody else, and an edit of the
//! spec interrupts the fetch that it makes pointless.
//!
//! Every process watches and serves all that is in its scope. Only the leader of a shard writes, and only for
//! that shard's objects.

// Proving a worker `Send` walks through the caches of the HTTP client, which passes the default.
#![recursion_limit = "256"]

mod audit;
mod cluster;
mod entry;
mod events;
mod health;
mod leadership;
mod lease;
mod metrics;
mod namespaces;
mod object;
mod policies;
mod registry;
mod related;
mod schedule;
mod scope;
mod server;
mod sets;
mod standby;
mod sweep;
mod turns;
mod watcher;
mod worker;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use jiff::Timestamp;
use plugate_engine::{Engine, Fetcher, Folders};
use plugate_store::Store;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use crate::audit::AUDIT;
use crate::audit::Audit;
use crate::events::Events;
use crate::health::Health;
use crate::leadership::Leadership;
use crate::lease::Candidate;
pub use crate::lease::Election;
use crate::metrics::Metrics;
use crate::namespaces::Namespaces;
use crate::registry::Registry;
use crate::related::Watches;
pub use crate::scope::{DnsLabel, Scope, Shard};
use crate::server::Listener;
pub use crate::server::Tls;
use crate::sets::Sets;
pub use crate::sets::{ImagePrefix, ImageRegistry};

/// How many statuses are written at once. More only queue inside the API server.
const WRITES: usize = 16;
/// Within the 30 s that Kubernetes gives a pod to stop.
const DRAIN: Duration = Duration::from_secs(10);

pub struct Config {
    pub store: Store,
    pub listen: SocketAddr,
    pub tls: Option<Tls>,
    /// Starts the URLs in status. By default it is the address that is listened on.
    pub advertise_url: Option<String>,
    pub folders: Folders,
    pub fetcher: Fetcher,
    pub images: Option<ImageRegistry>,
    pub scope: Scope,
    pub shard: Shard,
    /// Without one, this must be the only process of its shard.
    pub election: Option<Election>,
    pub metrics_listen: Option<SocketAddr>,
    /// How long a watch may be silent or failing before this process stops serving and writing.
    pub watch_timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {0}: {1}; check {2}")]
    Listen(SocketAddr, std::io::Error, &'static str),
    #[error("cannot load the TLS certificate and key: {0}")]
    Tls(std::io::Error),
}

/// What the operator's tasks share.
struct Operator {
    client: kube::Client,
    scope: Scope,
    shard: Shard,
    leadership: Leadership,
    health: Health,
    metrics: Metrics,
    audit: Audit,
    engine: Engine,
    fetcher: Fetcher,
    watches: Watches,
    folders: Folders,
    registry: Registry,
    sets: Sets,
    namespaces: Namespaces,
    policies: policies::Known,
    /// Changes with every install, set, policy and namespace, any of which may change what a set delivers.
    changed: watch::Sender<()>,
    events: Events,
    writes: Semaphore,
    turns: turns::Turns,
    workers: TaskTracker,
    stop: CancellationToken,
}

impl Operator {
    /// The namespaces whose installs and sets this process sees, of whichever shard.
    fn scope(&self) -> &Scope {
        &self.scope
    }
}

/// Runs until `stop` is cancelled, and then finishes the writes, Events and downloads under way.
pub async fn run(client: kube::Client, config: Config, stop: CancellationToken) -> Result<(), Error> {
    let listener = Listener::bind(config.listen, "--listen", config.tls).await?;
    let probes = config.metrics_listen.map(|address| Listener::bind(address, "--metrics-listen", None));
    let probes = OptionFuture::from(probes).await.transpose()?;
    let mut candidate = config.election.map(|election| Candidate::new(&client, &config.shard, election));
    let base_url = config.advertise_url.unwrap_or_else(|| listener.url());
    let operator = Arc::new(Operator {
        scope: config.scope,
        shard: config.shard,
        leadership: Leadership::default(),
        health: Health::new(config.watch_timeout),
        metrics: Metrics::default(),
        audit: Audit::default(),
        engine: Engine::new(config.store, &base_url).within(config.fetcher.limits),
        fetcher: config.fetcher,
        watches: Watches::default(),
        folders: config.folders,
        registry: Registry::default(),
        sets: Sets::new(config.images),
        namespaces: Namespaces::default(),
        policies: policies::Known::default(),
        changed: watch::Sender::default(),
        events: Events::new(client.clone()),
        writes: Semaphore::new(WRITES),
        turns: turns::Turns::default(),
        workers: TaskTracker::new(),
        client,
        stop,
    });
    tracing::info!(url = listener.url(), "serving artifacts");
    let background = async {
        let watches = async {
            tokio::join!(
                leadership::run(&operator, candidate.as_mut()),
                registry::watch(&operator),
                policies::run(&operator),
                namespaces::run(&operator),
                sets::run(&operator),
                operator.in_each_term(|| sweep::run(&operator))
            )
        };
        operator.stop.run_until_cancelled(watches).await;
        tracing::info!("stopping");
        let ended = Timestamp::now();
        operator.workers.close();
        let drained = async {
            operator.workers.wait().await;
            let resign = candidate.as_ref().map(|candidate| leadership::resign(&operator, candidate, ended));
            tokio::join!(OptionFuture::from(resign), operator.events.flush());
        };
        if tokio::time::timeout(DRAIN, drained).await.is_err() {
            tracing::warn!("stopped with writes under way");
        }
        Ok(())
    };
    let serve = |listener: Listener, routes| listener.serve(routes, operator.engine.limits, operator.stop.clone());
    let probes = probes.map(|probes| serve(probes, server::probes::routes(&operator)));
    let probes = async { OptionFuture::from(probes).await.transpose() };
    tokio::try_join!(background, serve(listener, server::routes(&operator)), probes).map(drop)
}

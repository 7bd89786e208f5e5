//! The operator: watches installs and sets, writes their status and Events, and serves their artifacts.
//!
//! Each install has a task of its own. A hanging source then holds up nobody else, and an edit of the
//! spec interrupts the fetch that it makes pointless.

mod cluster;
mod events;
mod namespaces;
mod object;
mod policies;
mod registry;
mod related;
mod schedule;
mod server;
mod sets;
mod sweep;
mod worker;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use plugate_engine::{Engine, Fetcher, Folders};
use plugate_store::Store;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::events::Events;
use crate::namespaces::Namespaces;
use crate::registry::Registry;
use crate::related::Watches;
pub use crate::server::Tls;
use crate::sets::Sets;
pub use crate::sets::{ImagePrefix, ImageRegistry};

/// How many statuses are written at once. More only queue inside the API server.
const WRITES: usize = 16;
/// How many installs are reconciled at once, not counting those that wait for a source. Without a bound, a
/// burst would hold every status in memory, and slow each reconcile until it reported itself as slow.
const TURNS: usize = 128;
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
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {0}: {1}; check --listen")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot load the TLS certificate and key: {0}")]
    Tls(std::io::Error),
}

/// What the operator's tasks share.
struct Operator {
    client: kube::Client,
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
    turns: Semaphore,
    workers: TaskTracker,
    stop: CancellationToken,
}

/// Runs until `stop` is cancelled, and then finishes the writes, Events and downloads under way.
pub async fn run(client: kube::Client, config: Config, stop: CancellationToken) -> Result<(), Error> {
    let listener = server::Listener::bind(config.listen, config.tls).await?;
    let base_url = config.advertise_url.unwrap_or_else(|| listener.url());
    let operator = Arc::new(Operator {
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
        turns: Semaphore::new(TURNS),
        workers: TaskTracker::new(),
        client,
        stop,
    });
    tracing::info!(url = listener.url(), "serving artifacts");
    let background = async {
        let watches = async {
            tokio::join!(
                registry::watch(&operator),
                policies::run(&operator),
                namespaces::run(&operator),
                sets::run(&operator),
                sweep::run(&operator)
            )
        };
        operator.stop.run_until_cancelled(watches).await;
        tracing::info!("stopping");
        operator.workers.close();
        let drained = async {
            operator.workers.wait().await;
            operator.events.flush().await;
        };
        if tokio::time::timeout(DRAIN, drained).await.is_err() {
            tracing::warn!("stopped with writes under way");
        }
        Ok(())
    };
    tokio::try_join!(background, listener.serve(operator.clone())).map(drop)
}

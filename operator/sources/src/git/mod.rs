//! Git over smart HTTP and SSH, with each listing and each fetch done once for all who need it.

mod app;
mod history;
mod pack;
mod protocol;
mod refs;
mod snapshot;
mod ssh;
mod transport;
mod url;
mod watch;

use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use gix_hash::ObjectId;
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use plugate_core::Digest;
use tokio::runtime::Handle;
use tokio::time::Instant;

use self::app::Tokens;
use self::history::Search;
use self::refs::Name;
pub(crate) use self::refs::{parse_commit, parse_reference};
use self::snapshot::Snapshot;
use self::transport::Remote;
pub use self::url::GitUrl;
use self::watch::Watch;
use crate::http::Client;
use crate::limits::MIB;
use crate::turns::Turns;
use crate::workers::{Cores, detached, on_own_thread};
use crate::{Credentials, Error, Limits, Revision};

const WATCHES: u64 = 50_000;
const WATCH_IDLE: Duration = Duration::from_hours(1);

/// Each snapshot counts as whole MiB, so this bounds their number too.
const SNAPSHOT_MIB: u64 = 1024;
const SNAPSHOT_IDLE: Duration = Duration::from_mins(2);
/// Credentials that were revoked upstream stop getting hits after this long, however often they ask.
const SNAPSHOT_LIFE: Duration = Duration::from_mins(15);
const SWEEP: Duration = Duration::from_secs(30);

/// Every key holds the credentials' fingerprint, so a hit gives only what the same credentials fetched.
type Key<T> = (GitUrl, Digest, T);

pub(crate) struct Git {
    client: Arc<Client>,
    limits: Limits,
    turns: Turns,
    tokens: Tokens,
    /// Apart from the walkers, so that large packs do not hold up commits that are already here.
    indexers: Cores,
    watches: Cache<Key<Name>, Arc<Watch>>,
    snapshots: Cache<Key<ObjectId>, Arc<Snapshot>>,
    sweeper: Once,
}

impl Git {
    pub fn new(client: Arc<Client>, limits: Limits) -> Self {
        // The default policy may turn a new entry away, and a new entry is about to be asked for again.
        let watches = Cache::builder().eviction_policy(EvictionPolicy::lru());
        let snapshots = Cache::builder()
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, snapshot: &Arc<Snapshot>| snapshot.bytes().div_ceil(MIB).try_into().unwrap_or(u32::MAX))
            .max_capacity(SNAPSHOT_MIB.max(limits.download_bytes / MIB * 2))
            .time_to_idle(SNAPSHOT_IDLE)
            .time_to_live(SNAPSHOT_LIFE);
        Self {
            client,
            limits,
            turns: Turns::new(limits.timeout),
            tokens: Tokens::new(),
            indexers: Cores::new(),
            watches: watches.max_capacity(WATCHES).time_to_idle(WATCH_IDLE).build(),
            snapshots: snapshots.build(),
            sweeper: Once::new(),
        }
    }

    pub async fn head(
        self: &Arc<Self>,
        url: &GitUrl,
        name: Option<&str>,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<Revision, Error> {
        let name = Name::parse(name)?;
        let key = (url.clone(), credentials.fingerprint(), name.clone());
        let watch = self.watches.get_with(key, async { Arc::default() }).await;
        let (git, url, credentials) = (Arc::clone(self), url.clone(), credentials.clone());
        detached(async move { watch.since(not_before, git.list(url, &credentials, name)).await }).await
    }

    pub async fn snapshot(
        self: &Arc<Self>,
        url: &GitUrl,
        revision: &Revision,
        credentials: &Credentials,
    ) -> Result<Arc<Snapshot>, Error> {
        let (commit, name) = (parse_commit(&revision.id)?, Name::parse(revision.name.as_deref())?);
        self.sweeper.call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(self)))));
        let key = (url.clone(), credentials.fingerprint(), commit);
        let (git, url, credentials) = (Arc::clone(self), url.clone(), credentials.clone());
        detached(async move {
            git.snapshots
                .try_get_with(key, git.fetch(url, &credentials, commit, name))
                .await
                .map_err(Arc::unwrap_or_clone)
        })
        .await
    }

    async fn list(&self, url: GitUrl, credentials: &Credentials, name: Name) -> Result<Revision, Error> {
        let _turn = self.turns.take(url.as_url()).await?;
        let remote = self.remote(url, credentials).await?;
        on_own_thread(move || name.find(&remote.url.clone(), &protocol::list(remote, name.candidates())?)).await
    }

    async fn fetch(
        &self,
        url: GitUrl,
        credentials: &Credentials,
        commit: ObjectId,
        name: Name,
    ) -> Result<Arc<Snapshot>, Error> {
        // Held through indexing, so that the turns also bound the packs that wait on disk.
        let _turn = self.turns.take(url.as_url()).await?;
        let remote = self.remote(url, credentials).await?;
        let pack = Search { remote, commit, indexers: &self.indexers, limits: self.limits }.run(name).await?;
        self.indexers.run(move || Snapshot::new(pack, commit).map(Arc::new)).await
    }

    async fn remote(&self, url: GitUrl, credentials: &Credentials) -> Result<Remote, Error> {
        let named = url.as_url();
        let place = self.client.mirrored(named).unwrap_or_else(|| named.clone());
        // Only the named origin is sent a token, and with a mirror its issuer may be out of reach.
        let credentials = match !url.is_ssh() && place.origin() == named.origin() {
            true => self.tokens.redeem(&self.client, named, credentials).await?,
            false => credentials.clone(),
        };
        Ok(Remote {
            url,
            place,
            credentials,
            client: Arc::clone(&self.client),
            runtime: Handle::current(),
            download_bytes: self.limits.download_bytes,
        })
    }
}

/// The cache drops what has expired only when it is used, and an idle operator should hold no packs.
async fn sweep(git: Weak<Git>) {
    loop {
        tokio::time::sleep(SWEEP).await;
        let Some(git) = git.upgrade() else { return };
        git.snapshots.run_pending_tasks().await;
    }
}

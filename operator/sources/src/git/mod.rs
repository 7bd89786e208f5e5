//! Git over smart HTTP and SSH, with each listing and each fetch done once for all who need it.

mod app;
mod history;
mod pack;
mod protocol;
mod reference;
mod refs;
mod snapshot;
mod ssh;
mod transport;
mod url;

use std::sync::Arc;
use std::time::Duration;

use gix_hash::ObjectId;
use moka::future::Cache;
use plugate_core::Digest;
use tokio::runtime::Handle;
use tokio::time::Instant;

use self::app::Tokens;
use self::history::{Search, Searched};
pub(crate) use self::reference::{parse_commit, parse_reference};
use self::refs::{BRANCHES_AND_TAGS, Name};
use self::snapshot::Snapshot;
use self::transport::{Greeting, Remote};
pub use self::url::GitUrl;
use crate::http::Client;
use crate::shared::{Downloads, Watches};
use crate::turns::Turns;
use crate::workers::{Cores, on_own_thread};
use crate::{Credentials, Error, Limits, Revision};

/// Every key holds the credentials' fingerprint, so a hit gives only what the same credentials fetched.
type Key<T> = (GitUrl, Digest, T);

pub(crate) struct Git {
    client: Arc<Client>,
    limits: Limits,
    turns: Turns,
    tokens: Tokens,
    /// Apart from the walkers, so that large packs do not hold up commits that are already here.
    indexers: Cores,
    watches: Watches<Key<Name>, Revision>,
    snapshots: Downloads<Key<ObjectId>, Snapshot>,
    traces: Watches<Key<ObjectId>, bool>,
    searched: Searched,
    /// Each listing leaves one for the fetch that follows it.
    greetings: Cache<Key<()>, Greeting>,
}

impl Git {
    pub fn new(client: Arc<Client>, limits: Limits) -> Self {
        Self {
            client,
            limits,
            turns: Turns::new(&limits),
            tokens: Tokens::new(),
            indexers: Cores::new(),
            watches: Watches::of_names(),
            snapshots: Downloads::new(limits.download_bytes.saturating_mul(2), Snapshot::bytes),
            traces: Watches::of_names(),
            searched: Searched::new(10_000),
            greetings: Cache::builder().max_capacity(1024).time_to_live(Duration::from_mins(1)).build(),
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
        let (git, url, credentials) = (Arc::clone(self), url.clone(), credentials.clone());
        self.watches.since(key, not_before, async move { git.list(url, &credentials, name).await }).await
    }

    pub async fn snapshot(
        self: &Arc<Self>,
        url: &GitUrl,
        revision: &Revision,
        credentials: &Credentials,
    ) -> Result<Arc<Snapshot>, Error> {
        let (commit, name) = (parse_commit(&revision.id)?, Name::parse(revision.name.as_deref())?);
        let key = (url.clone(), credentials.fingerprint(), commit);
        let (git, url, credentials) = (Arc::clone(self), url.clone(), credentials.clone());
        self.snapshots.get(key, async move { git.fetch(url, &credentials, commit, name).await }).await
    }

    pub async fn is_reachable(
        self: &Arc<Self>,
        url: &GitUrl,
        revision: &Revision,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<bool, Error> {
        let (commit, name) = (parse_commit(&revision.id)?, Name::parse(revision.name.as_deref())?);
        let key = (url.clone(), credentials.fingerprint(), commit);
        let (git, url, credentials) = (Arc::clone(self), url.clone(), credentials.clone());
        let trace = async move {
            let _turn = git.turns.take(url.as_url()).await?;
            let remote = git.remote(url, &credentials).await?;
            Search { remote, commit, indexers: &git.indexers, limits: git.limits }.trace(name, &git.searched).await
        };
        self.traces.since(key, not_before, trace).await
    }

    async fn list(&self, url: GitUrl, credentials: &Credentials, name: Name) -> Result<Revision, Error> {
        let _turn = self.turns.take(url.as_url()).await?;
        let remote = self.remote(url.clone(), credentials).await?;
        self.greetings.insert((url, credentials.fingerprint(), ()), remote.greeting.clone()).await;
        let list = move || {
            let all = || protocol::list(remote.clone(), BRANCHES_AND_TAGS.map(String::from).into()).unwrap_or_default();
            name.find(&remote.url, &protocol::list(remote.clone(), name.candidates())?, all)
        };
        on_own_thread(list).await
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
        let greeting = self.greetings.remove(&(url.clone(), credentials.fingerprint(), ())).await.unwrap_or_default();
        let remote = Remote { greeting, ..self.remote(url, credentials).await? };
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
            greeting: Greeting::default(),
        })
    }
}

//! Answering what a decision needs, with each piece of work done once.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use moka::future::Cache;
use plugate_api::{Artifact, Installed, Pins, Reason, Referral, Snapshot, Status};
use plugate_core::limits::SMALL_BYTES;
use plugate_core::{Digest, Limits, Target};
pub(crate) use plugate_sources::cache_use::once;
use plugate_sources::{Cores, Location, Revision};
use plugate_store::{Key, Store, Stored};
use tokio::time::Instant;

use crate::decide::{Facts, Fetched, Need, decide};
use crate::derived::Derived;
use crate::download::Popular;
use crate::fetch::Locked;
use crate::permits::Verdicts;
use crate::timing::FetchTimes;
use crate::{Claims, Failure, Intent, Reading, Visit, conditions, off_thread, view};

const READINGS_BYTES: u64 = 32 << 20;
pub(crate) const ENTRIES: u64 = 20_000;
pub(crate) const IDLE: Duration = Duration::from_mins(30);

/// One reconcile of one install.
#[derive(Clone)]
pub struct Job<'a> {
    pub intent: &'a Intent,
    pub generation: i64,
    pub status: &'a Status,
    /// Whether to ask the source for a newer revision.
    pub poll: bool,
    /// Without one, what needs the network is reported as `Progressing`: the status for a slow fetch.
    pub visit: Option<&'a Visit<'a>>,
}

/// A tree and the [`Intent::recipe`] that it is read under.
type Work = (Digest, Digest);

/// A tree that was fetched into the store.
#[derive(Clone)]
struct Content {
    id: Digest,
    pins: Pins,
    entry: Option<Referral>,
    notices: Vec<String>,
}

pub struct Engine {
    pub claims: Claims,
    pub store: Store,
    pub fetches: FetchTimes,
    /// Starts every artifact's URL.
    pub base_url: String,
    pub limits: Limits,
    pub(crate) derived: Derived,
    pub(crate) popular: Popular,
    pub(crate) verdicts: Verdicts,
    /// The key holds the credentials' fingerprint, so a hit gives nobody what they could not fetch.
    contents: Cache<(Location, Digest, Snapshot, Digest), Content>,
    readings: Cache<Work, Arc<Reading>>,
    artifacts: Cache<Work, Vec<(Target, Stored)>>,
    /// Bounds the trees that are in memory at once, as well as the threads.
    cores: Cores,
    /// One large tree at a time, since converting it takes three times its size.
    large: Cores,
}

impl Engine {
    pub fn new(store: Store, base_url: &str) -> Self {
        let weigh = |_: &Work, reading: &Arc<Reading>| reading.weight();
        Self {
            claims: Claims::default(),
            derived: Derived::new(store.retention.in_trash),
            store,
            popular: Popular::default(),
            fetches: FetchTimes::default(),
            verdicts: Verdicts::default(),
            base_url: base_url.trim_end_matches('/').to_owned(),
            limits: Limits::default(),
            contents: Cache::builder().name("trees").max_capacity(ENTRIES).time_to_idle(IDLE).build(),
            readings: Cache::builder()
                .name("readings")
                .max_capacity(READINGS_BYTES)
                .weigher(weigh)
                .time_to_idle(IDLE)
                .build(),
            artifacts: Cache::builder().name("artifacts").max_capacity(ENTRIES).time_to_idle(IDLE).build(),
            cores: Cores::up_to(usize::MAX),
            large: Cores::up_to(1),
        }
    }

    pub fn within(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The status that the install should have. Dropping the future cancels nothing that others share.
    pub async fn reconcile(&self, job: Job<'_>) -> Status {
        let Job { intent, status, .. } = job;
        let now = Timestamp::now();
        let mut facts = Facts { now, poll: job.poll || status.is_retrying(), limits: self.limits, ..Facts::default() };
        if let Some(installed) = status.kept() {
            let tree = self.keep(installed.snapshot.content.map(Key::Tree)).await;
            let artifacts = self.keep(installed.artifacts.iter().map(|it| Key::Artifact(it.digest))).await;
            facts.has_tree = facts.of_store(tree) == Some(true);
            facts.has_artifacts = facts.of_store(artifacts) == Some(true);
        }
        // What takes the network is boxed: thousands may wait at once, and each then holds only the step that it is at.
        let mut decision = loop {
            match decide(intent, status, &facts) {
                Ok(decision) => break decision,
                Err(Need::Head) => facts.head = Some(Box::pin(async { self.head(job.visit()?).await }).await),
                Err(Need::Repin(pins)) => {
                    let outcome = Box::pin(async { job.visit()?.repin(&pins).await }).await;
                    facts.repinned.insert(pins, outcome);
                }
                Err(Need::Trace(snapshot, commit)) => {
                    let outcome = Box::pin(async { job.visit()?.is_reachable(&snapshot, &commit).await }).await;
                    facts.traced.insert(commit, outcome);
                }
                Err(Need::Probe(content)) => {
                    drop(facts.probed.insert(content, Box::pin(self.probe(content, &job)).await))
                }
                Err(Need::Fetch(snapshot)) => {
                    let outcome = Box::pin(async { self.fetch(&snapshot, intent, job.visit()?).await }).await;
                    facts.learn_fetch(*snapshot, outcome);
                }
                // If a disk is failing, the fetch that follows says so.
                Err(Need::Recall(content)) => {
                    let reading = facts.of_store(self.recall(content, intent).await);
                    facts.recalled.insert(content, reading);
                }
                Err(Need::Build(content)) => drop(facts.built.insert(content, self.build(content, intent).await)),
            }
        };
        for artifact in decision.installed.iter_mut().flat_map(|installed| &mut installed.artifacts) {
            let (base, install, hex) = (&self.base_url, &intent.install, artifact.digest.hex());
            artifact.url = format!("{base}/artifacts/{install}/{}/{hex}.tar.gz", artifact.target);
        }
        conditions::status(decision, status, job.generation, Timestamp::now())
    }

    /// As [`Self::restock`], and first fetches the tree again if that is lost too.
    pub async fn restore(&self, intent: &Intent, installed: &Installed, visit: &Visit<'_>) -> Result<(), Failure> {
        let Some(content) = installed.snapshot.content else { return Ok(()) };
        let unavailable = |cause: &str| Failure::new(Reason::RevisionUnavailable, cause);
        // Reading it is what finds a damaged one, and removes it.
        if let Err(failure) = self.with_tree(content, |_, _| Ok(())).await {
            if failure.is_outage() {
                return Err(failure);
            }
            if intent.suspend || intent.rules.on_spec(intent).is_err() {
                return Err(unavailable("it is suspended or denied, so nothing is fetched"));
            }
            let fetched = self.fetch(&installed.snapshot, intent, visit).await;
            if fetched.map_err(|failure| unavailable(&failure.message))?.reading.content != content {
                return Err(unavailable("the source now gives other files than were locked"));
            }
        }
        self.restock(installed, intent).await
    }

    async fn head(&self, visit: &Visit<'_>) -> Result<Revision, Failure> {
        let started = Instant::now();
        let head = visit.head().await;
        self.fetches.ended("resolve", started, &head);
        head
    }

    async fn fetch(&self, snapshot: &Snapshot, intent: &Intent, visit: &Visit<'_>) -> Result<Fetched, Failure> {
        let opened = visit.open(&snapshot.source).await?;
        let key = (opened.location.clone(), opened.credentials.fingerprint(), snapshot.clone(), intent.recipe);
        if let Some(Content { id, .. }) = self.contents.get(&key).await
            && !self.keep([Key::Tree(id)]).await?
        {
            self.contents.invalidate(&key).await;
        }
        let fetch = async {
            let started = Instant::now();
            let locked = Box::pin(visit.tree(&opened, snapshot)).await;
            self.fetches.ended("download", started, &locked);
            let Locked { tree, pins, entry, lane } = locked?;
            let notices = view::notices(&tree.notices);
            let put = move |store: &Store| {
                let _lane = lane;
                Ok(store.put_tree(&tree)?)
            };
            Ok::<_, Failure>(Content { id: self.on_a_core(put).await?, pins, entry, notices })
        };
        let Content { id, pins, entry, notices } = once(&self.contents, key.clone(), fetch).await?;
        // What was resolved just now is no answer for whoever asks later, and a registry may delete an entry.
        // The key of a ConfigMap holds all its bytes.
        let is_passing = snapshot.source.mcp_registry.is_some() || snapshot.source.config_map.is_some();
        if is_passing || pins.keys().any(|float| !snapshot.pins.contains_key(float)) {
            self.contents.invalidate(&key).await;
        }
        Ok(Fetched { reading: self.recall(id, intent).await?, pins, entry, notices })
    }

    async fn probe(&self, content: Digest, job: &Job<'_>) -> Result<(), Failure> {
        job.visit()?.probe(&self.recall(content, job.intent).await?.convertible()?.open_servers).await
    }

    pub(crate) async fn recall(&self, content: Digest, intent: &Intent) -> Result<Arc<Reading>, Failure> {
        if !self.keep([Key::Tree(content)]).await? {
            return Err(lost(content));
        }
        let (options, targets, limits) = (intent.options.clone(), intent.targets.clone(), self.limits);
        let read = self.with_tree(content, move |tree, _| Ok(Arc::new(Reading::of(tree, &options, &targets, &limits))));
        once(&self.readings, (content, intent.recipe), read).await
    }

    async fn build(&self, content: Digest, intent: &Intent) -> Result<Vec<Artifact>, Failure> {
        self.claims.take(&intent.install, &self.recall(content, intent).await?.convertible()?.tools).await?;
        self.pack(content, intent).await
    }

    /// Stores the artifacts of an installed revision again, from its tree. Any replica may: it decides nothing.
    pub async fn restock(&self, installed: &Installed, intent: &Intent) -> Result<(), Failure> {
        match installed.snapshot.content.filter(|_| installed.recipe == intent.recipe) {
            Some(content) => self.pack(content, intent).await.map(drop),
            None => Ok(()),
        }
    }

    async fn pack(&self, content: Digest, intent: &Intent) -> Result<Vec<Artifact>, Failure> {
        let work = (content, intent.recipe);
        if let Some(stored) = self.artifacts.get(&work).await
            && !self.keep(stored.iter().map(|(_, stored)| Key::Artifact(stored.digest))).await?
        {
            self.artifacts.invalidate(&work).await;
        }
        let (options, targets, limits) = (intent.options.clone(), intent.targets.clone(), self.limits);
        let pack = self.with_tree(content, move |tree, store| {
            let plugin = plugate_core::read(tree, &options, &limits)?;
            targets
                .into_iter()
                .map(|target| Ok((target, store.put_artifact(&target.render(&plugin)?.files)?)))
                .collect()
        });
        let artifact = |(target, Stored { digest, size })| Artifact {
            target,
            digest,
            size: size.cast_signed(),
            url: String::new(),
        };
        Ok(once(&self.artifacts, work, pack).await?.into_iter().map(artifact).collect())
    }

    async fn keep(&self, keys: impl IntoIterator<Item = Key>) -> Result<bool, Failure> {
        // A reconcile asks several times, and a thread for each question would cost more than all the rest.
        let keys = Vec::from_iter(keys.into_iter().filter(|key| !self.store.is_at_hand(*key)));
        if keys.is_empty() {
            return Ok(true);
        }
        self.blocking(move |store| keys.into_iter().try_fold(true, |all, key| Ok(all && store.keep(key)?))).await
    }

    pub(crate) async fn with_tree<T: Send + 'static>(
        &self,
        content: Digest,
        work: impl FnOnce(plugate_core::Tree, &Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let work = move |store: &Store| work(store.tree(content)?.ok_or_else(|| lost(content))?, store);
        let if_small = move |store: &Store| match store.tree_bytes(content)?.ok_or_else(|| lost(content))? {
            ..=SMALL_BYTES => work(store).map(Ok),
            _ => Ok(Err(work)),
        };
        match self.on_a_core(if_small).await? {
            Ok(done) => Ok(done),
            Err(work) => self.alone(work).await,
        }
    }

    /// For work that may hold a large plugin in memory.
    pub(crate) async fn alone<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone();
        let work = self.large.admit(move || work(&store)).await;
        off_thread(self.cores.admit(work).await).await
    }

    async fn on_a_core<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone();
        off_thread(self.cores.admit(move || work(&store)).await).await
    }

    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone();
        off_thread(move || work(&store)).await
    }
}

impl<'a> Job<'a> {
    fn visit(&self) -> Result<&'a Visit<'a>, Failure> {
        self.visit.ok_or_else(|| Failure::new(Reason::Progressing, "fetching from the source"))
    }
}

fn lost(content: Digest) -> Failure {
    Failure::new(Reason::StorageFailed, format!("the store has lost the files {content}"))
}

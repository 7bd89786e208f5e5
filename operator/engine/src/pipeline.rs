//! Answering what a decision needs, with each piece of work done once.

use std::sync::Arc;
use std::time::Duration;

use jiff::{Timestamp, Unit};
use moka::future::Cache;
use plugate_api::{Artifact, Reason, Snapshot, Source, Status};
use plugate_core::{Digest, Target};
use plugate_sources::{Credentials, Location, Revision, Sources};
use plugate_store::{Key, Store, Stored};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::decide::{Facts, Need, decide};
use crate::{Claims, Failure, Intent, Reading, Secret, conditions};

const READINGS_BYTES: u64 = 32 << 20;
const ENTRIES: u64 = 20_000;
const IDLE: Duration = Duration::from_secs(30 * 60);

/// Whether a reconcile may use the network.
#[derive(Clone)]
pub enum Network {
    /// A listing of refs counts only if it started at `not_before` or later.
    On { secret: Secret, not_before: Instant },
    /// What needs it is reported as `Progressing`: the status to write while a fetch is slow.
    Off,
}

/// One reconcile of one install.
#[derive(Clone)]
pub struct Job<'a> {
    pub intent: &'a Intent,
    pub generation: i64,
    pub status: &'a Status,
    /// Whether to ask the source for a newer revision.
    pub poll: bool,
    pub network: Network,
}

/// A tree and the [`Intent::recipe`] that it is read under.
type Work = (Digest, Digest);

pub struct Engine {
    pub claims: Claims,
    pub store: Store,
    sources: Sources,
    /// Starts every artifact's URL.
    base_url: String,
    /// The key holds the credentials' fingerprint, so a hit gives nobody what they could not fetch.
    contents: Cache<(Location, String, Digest), Digest>,
    readings: Cache<Work, Arc<Reading>>,
    artifacts: Cache<Work, Vec<(Target, Stored)>>,
    /// Bounds the trees that are in memory at once, as well as the threads.
    cores: Arc<Semaphore>,
}

impl Engine {
    pub fn new(sources: Sources, store: Store, base_url: &str) -> Self {
        let weigh = |_: &Work, reading: &Arc<Reading>| reading.weight();
        Self {
            claims: Claims::default(),
            store,
            sources,
            base_url: base_url.trim_end_matches('/').to_owned(),
            contents: Cache::builder().max_capacity(ENTRIES).time_to_live(IDLE).build(),
            readings: Cache::builder().max_capacity(READINGS_BYTES).weigher(weigh).time_to_idle(IDLE).build(),
            artifacts: Cache::builder().max_capacity(ENTRIES).time_to_idle(IDLE).build(),
            cores: Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from))),
        }
    }

    /// The status that the install should have. Dropping the future cancels nothing that others share.
    pub async fn reconcile(&self, job: Job<'_>) -> Status {
        let Job { intent, status, .. } = job;
        // The API server keeps whole seconds, and a status must compare equal to what was written.
        let now = Timestamp::now().round(Unit::Second).unwrap_or_default();
        let mut facts = Facts { now, poll: job.poll || status.is_retrying(), ..Facts::default() };
        if let Some(installed) = &status.installed {
            facts.has_tree = self.keep(installed.snapshot.content.map(Key::Tree)).await;
            facts.has_artifacts = self.keep(installed.artifacts.iter().map(|it| Key::Artifact(it.digest))).await;
        }
        let mut decision = loop {
            match decide(intent, status, &facts) {
                Ok(decision) => break decision,
                Err(Need::Head) => facts.head = Some(self.head(&job).await),
                Err(Need::Fetch(snapshot)) => {
                    let outcome = self.fetch(&snapshot, &job).await;
                    facts.learn_fetch(*snapshot, outcome);
                }
                // If the store is failing, the fetch that follows says so.
                Err(Need::Recall(content)) => {
                    drop(facts.recalled.insert(content, self.recall(content, intent).await.ok()))
                }
                Err(Need::Build(content)) => drop(facts.built.insert(content, self.build(content, intent).await)),
            }
        };
        for artifact in decision.installed.iter_mut().flat_map(|installed| &mut installed.artifacts) {
            let (base, install, hex) = (&self.base_url, &intent.install, artifact.digest.hex());
            artifact.url = format!("{base}/artifacts/{install}/{}/{hex}.tar.gz", artifact.target);
        }
        conditions::status(decision, status, job.generation, now)
    }

    async fn head(&self, job: &Job<'_>) -> Result<Revision, Failure> {
        let wanted = job.intent.wanted.as_ref().map_err(Clone::clone)?;
        let (credentials, not_before) = job.access(&wanted.source).await?;
        let location = job.intent.locate(&wanted.source)?;
        Ok(self.sources.head(&location, wanted.reference.name.as_deref(), &credentials, not_before).await?)
    }

    async fn fetch(&self, snapshot: &Snapshot, job: &Job<'_>) -> Result<Arc<Reading>, Failure> {
        let (credentials, _) = job.access(&snapshot.source).await?;
        let (location, revision) = (job.intent.locate(&snapshot.source)?, snapshot.revision.parse::<Revision>()?);
        let key = (location.clone(), revision.id.clone(), credentials.fingerprint());
        if let Some(content) = self.contents.get(&key).await
            && let Ok(reading) = self.recall(content, job.intent).await
        {
            return Ok(reading);
        }
        self.contents.invalidate(&key).await;
        let content = once(&self.contents, key, async {
            let tree = self.sources.tree(&location, &revision, &credentials).await?;
            self.blocking(move |store| Ok(store.put_tree(&tree)?)).await
        });
        self.recall(content.await?, job.intent).await
    }

    async fn recall(&self, content: Digest, intent: &Intent) -> Result<Arc<Reading>, Failure> {
        if !self.keep([Key::Tree(content)]).await {
            return Err(lost(content));
        }
        let (options, targets) = (intent.options.clone(), intent.targets.clone());
        let read = self.with_tree(content, move |tree, _| Ok(Arc::new(Reading::of(tree, &options, &targets))));
        once(&self.readings, (content, intent.recipe), read).await
    }

    async fn build(&self, content: Digest, intent: &Intent) -> Result<Vec<Artifact>, Failure> {
        self.claims.take(&intent.install, &self.recall(content, intent).await?.convertible()?.tools).await?;
        let work = (content, intent.recipe);
        if let Some(stored) = self.artifacts.get(&work).await
            && !self.keep(stored.iter().map(|(_, stored)| Key::Artifact(stored.digest))).await
        {
            self.artifacts.invalidate(&work).await;
        }
        let (options, targets) = (intent.options.clone(), intent.targets.clone());
        let pack = self.with_tree(content, move |tree, store| {
            let plugin = plugate_core::read(tree, &options)?;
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

    async fn keep(&self, keys: impl IntoIterator<Item = Key>) -> bool {
        let keys = Vec::from_iter(keys);
        self.blocking(move |store| Ok(keys.into_iter().all(|key| store.keep(key)))).await.unwrap_or(false)
    }

    async fn with_tree<T: Send + 'static>(
        &self,
        content: Digest,
        work: impl FnOnce(plugate_core::Tree, &Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let core = self.cores.clone().acquire_owned().await;
        self.blocking(move |store| {
            let _core = core;
            work(store.tree(content)?.ok_or_else(|| lost(content))?, store)
        })
        .await
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone();
        off_thread(move || work(&store)).await
    }
}

impl Job<'_> {
    async fn access(&self, source: &Source) -> Result<(Credentials, Instant), Failure> {
        let Network::On { secret, not_before } = &self.network else {
            return Err(Failure::new(Reason::Progressing, "fetching from the source"));
        };
        // The installed revision may be from a source that the spec no longer names.
        let is_named = self.intent.wanted.as_ref().is_ok_and(|wanted| wanted.source.git == source.git);
        Ok((if is_named { secret.clone().await? } else { Credentials::default() }, *not_before))
    }
}

/// Reads what the spec names, with no store and no verdict.
pub async fn inspect(
    sources: &Sources,
    intent: &Intent,
    credentials: &Credentials,
) -> Result<(Revision, Reading), Failure> {
    let wanted = intent.wanted.as_ref().map_err(Clone::clone)?;
    let (revision, tree) = sources.resolve(&intent.locate(&wanted.source)?, &wanted.reference, credentials).await?;
    let (options, targets) = (intent.options.clone(), intent.targets.clone());
    Ok((revision, off_thread(move || Ok(Reading::of(tree, &options, &targets))).await?))
}

/// Runs `work` unless its result is there or on its way. A failure is not kept.
async fn once<K, V>(cache: &Cache<K, V>, key: K, work: impl Future<Output = Result<V, Failure>>) -> Result<V, Failure>
where
    K: std::hash::Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    cache.try_get_with(key, work).await.map_err(Arc::unwrap_or_clone)
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| Failure::new(Reason::StorageFailed, format!("the work was cut short: {error}")))?
}

fn lost(content: Digest) -> Failure {
    Failure::new(Reason::StorageFailed, format!("the store has lost the files {content}"))
}

//! Listing and watching one kind, in the whole cluster or in one namespace.
//!
//! kube's watcher is not used: it reconnects to a silent server without a word, so a quiet cluster and a
//! black hole look the same. Here the server is asked to end each watch after a short span, and to have done
//! so on time is a sign of life.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::health::Pulse;
use crate::schedule;

const PAGE: u32 = 500;
/// So that one span can be lost, and the next still ends before the watch counts as dead.
const SPANS_PER_TIMEOUT: u64 = 4;
/// kube refuses a span of five minutes.
const LONGEST_SPAN_SECONDS: u64 = 240;

pub(crate) trait Watched: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static {}

impl<K: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static> Watched for K {}

pub(crate) enum Change<K> {
    Listed(Listing<K>),
    Applied(K),
    /// Also while someone's finalizer keeps it, which may be for long.
    Deleted(K),
}

/// All that there are: at the start, and after each gap in a watch.
pub(crate) struct Listing<K> {
    pub objects: Vec<K>,
    /// Set if it is of one namespace only.
    pub namespace: Option<String>,
    /// Whether every watched namespace has been listed by now.
    pub completes: bool,
}

impl<K> Listing<K> {
    /// Whether an object of `namespace` that it lacks is gone.
    pub fn covers(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|own| own == namespace)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Failed(#[from] kube::Error),
    #[error("the API server does not answer")]
    Silent(#[from] tokio::time::error::Elapsed),
}

impl Fault {
    /// Whether the cluster has no such kind.
    pub fn is_absent(&self) -> bool {
        self.code() == Some(404)
    }

    fn code(&self) -> Option<u16> {
        if let Self::Failed(kube::Error::Api(refusal)) = self { Some(refusal.code) } else { None }
    }
}

struct Span<K> {
    opened: Instant,
    events: BoxStream<'static, kube::Result<WatchEvent<K>>>,
}

pub(crate) struct Watcher<K> {
    api: Api<K>,
    namespace: Option<String>,
    pulse: Arc<Pulse>,
    timeout: Duration,
    /// Where to go on from. Without it, a list comes next.
    version: Option<String>,
    span: Option<Span<K>>,
    failures: u32,
    pause: Option<Duration>,
}

impl<K: Watched> Watcher<K> {
    pub fn new(api: Api<K>, namespace: Option<&str>, pulse: Arc<Pulse>, timeout: Duration) -> Self {
        let namespace = namespace.map(String::from);
        Self { api, namespace, pulse, timeout, version: None, span: None, failures: 0, pause: None }
    }

    /// After an error it starts again.
    pub async fn next(&mut self) -> Result<Change<K>, Fault> {
        if let Some(pause) = self.pause.take() {
            sleep(pause).await;
        }
        loop {
            let step = match self.version.clone() {
                Some(version) => self.watch(&version).await,
                None => self.list().await.map(Some),
            };
            match step {
                Ok(Some(change)) => return Ok(change),
                Ok(None) => {}
                // The server no longer remembers that version.
                Err(fault) if fault.code() == Some(410) && self.version.is_some() => {
                    (self.version, self.span) = (None, None)
                }
                Err(fault) => {
                    (self.span, self.failures) = (None, self.failures.saturating_add(1));
                    self.pause = Some(schedule::backoff(self.failures, self.span_length()));
                    // Of a kind that does not exist, nothing can be missed.
                    if fault.is_absent() {
                        self.pulse.beat();
                    }
                    // Catching up would pass through states that ended long ago, and serve from them.
                    if fault.is_absent() || self.pulse.silence() > self.timeout {
                        self.version = None;
                    }
                    return Err(fault);
                }
            }
        }
    }

    fn span_length(&self) -> Duration {
        Duration::from_secs((self.timeout.as_secs() / SPANS_PER_TIMEOUT).clamp(1, LONGEST_SPAN_SECONDS))
    }

    async fn list(&mut self) -> Result<Change<K>, Fault> {
        let (mut objects, mut params) = (Vec::new(), ListParams::default().limit(PAGE));
        loop {
            let page = timeout(self.timeout, self.api.list(&params)).await??;
            objects.extend(page.items.into_iter().filter(|object| !is_going(object)));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                self.version = Some(page.metadata.resource_version.unwrap_or_default());
                self.pulse.beat();
                return Ok(Change::Listed(Listing { objects, namespace: self.namespace.clone(), completes: true }));
            }
        }
    }

    async fn watch(&mut self, version: &str) -> Result<Option<Change<K>>, Fault> {
        let length = self.span_length();
        let patience = length + (length / 2).max(Duration::from_secs(1));
        let span = match &mut self.span {
            Some(span) => span,
            none => {
                let params = WatchParams::default().timeout(u32::try_from(length.as_secs()).unwrap_or(1));
                let opened = Instant::now();
                let events = timeout(patience, self.api.watch(&params, version)).await??.boxed();
                none.insert(Span { opened, events })
            }
        };
        let (version, change) = match timeout(patience, span.events.next()).await?.transpose()? {
            Some(WatchEvent::Added(object) | WatchEvent::Modified(object)) if !is_going(&object) => {
                (object.meta().resource_version.clone(), Some(Change::Applied(object)))
            }
            Some(WatchEvent::Added(object) | WatchEvent::Modified(object) | WatchEvent::Deleted(object)) => {
                (object.meta().resource_version.clone(), Some(Change::Deleted(object)))
            }
            Some(WatchEvent::Bookmark(bookmark)) => (Some(bookmark.metadata.resource_version), None),
            Some(WatchEvent::Error(refusal)) => return Err(kube::Error::Api(refusal).into()),
            None => {
                let opened = span.opened;
                self.span = None;
                // A proxy that cuts every watch short is no sign of life, and must cause no busy loop.
                if opened.elapsed() < length / 2 {
                    sleep_until(opened + schedule::backoff(1, length)).await;
                    return Ok(None);
                }
                (self.version.take(), None)
            }
        };
        (self.version, self.failures) = (version, 0);
        self.pulse.beat();
        Ok(change)
    }
}

fn is_going(object: &impl Resource) -> bool {
    object.meta().deletion_timestamp.is_some()
}

//! One accepted server: started when it is needed, and again after it ends, until it is withdrawn.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use plugate_core::gateway::Server;
use plugate_core::{Digest, Object, text};
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, Tool};
use rmcp::service::RequestContext;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::link::Link;
use super::secrets::{Scope, Secrets};
use super::session::refusal;
use super::snapshot::{self, Function, Functions};
use super::{Surroundings, lock};

/// To start and to list its tools. A package may have to be downloaded first.
const START: Duration = Duration::from_mins(2);
/// After a failure, so that a server which cannot start is not started for every request.
const PAUSE: Duration = Duration::from_secs(1);
const CALLS: usize = 64;

/// All that decides what runs. When any of it changes, the server is another one.
#[derive(PartialEq)]
pub(super) struct Accepted {
    pub plugin: String,
    pub inventory: Digest,
    pub root: PathBuf,
    pub server: Server,
    pub longest_name: usize,
    pub loses_dashes: bool,
}

pub(super) struct Upstream {
    pub accepted: Accepted,
    pub secrets: Secrets,
    pub around: Arc<Surroundings>,
    pub withdrawn: CancellationToken,
    calls: Semaphore,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listing: Option<Listing>,
    offer: Option<Arc<Offer>>,
    failure: Option<(Instant, String)>,
}

/// One try at asking the server for its tools, shared by all who wait for it.
#[derive(Clone)]
pub(super) struct Listing {
    pub started: Instant,
    pub is_retry: bool,
    pub outcome: Shared<BoxFuture<'static, Result<Arc<Offer>, String>>>,
}

pub(super) struct Offer {
    link: Arc<Link>,
    /// The [`Link::changes`] before it was asked.
    changes: u64,
    functions: Functions,
}

impl Offer {
    pub fn function(&self, name: &str) -> Result<&Function, &'static str> {
        self.functions.get(name).ok_or("its server has no such function")?.as_ref().map_err(|why| *why)
    }

    fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.functions.values().flatten().map(|function| &function.tool)
    }

    fn is_outdated(&self) -> bool {
        self.changes != self.link.changes()
    }
}

impl Upstream {
    pub fn new(accepted: Accepted, around: Arc<Surroundings>) -> Arc<Self> {
        let (secrets, withdrawn) = (Secrets::of(&accepted.server), around.stop.child_token());
        let (calls, state) = (Semaphore::new(CALLS), Mutex::default());
        let upstream = Self { accepted, secrets, around, withdrawn, calls, state };
        upstream.log(upstream.check_secrets().map_or_else(|unset| unset.to_string(), |()| "accepted".to_owned()));
        Arc::new(upstream)
    }

    pub fn id(&self) -> &str {
        &self.accepted.server.id
    }

    pub fn owns(&self, tool: &str) -> bool {
        tool.strip_prefix(self.id()).is_some_and(|rest| rest.starts_with("__"))
    }

    pub fn log(&self, line: impl Display) {
        self.around.log(format_args!("{}: {}", self.id(), self.secrets.scrub(line.to_string(), Scope::All)));
    }

    pub fn withdraw(&self) {
        self.withdrawn.cancel();
        *lock(&self.state) = State::default();
        self.log("withdrawn");
    }

    pub fn has_tools(&self) -> bool {
        lock(&self.state).offer.as_ref().is_some_and(|offer| offer.tools().next().is_some())
    }

    /// As it last listed them.
    pub fn tools(&self) -> Vec<Tool> {
        lock(&self.state).offer.iter().flat_map(|offer| offer.tools()).cloned().collect()
    }

    /// Asks again if the server has said that its tools changed. On a timer, this also bounds how often.
    pub fn follow(self: &Arc<Self>) {
        let offer = lock(&self.state).offer.clone();
        if offer.is_some_and(|offer| offer.is_outdated() && offer.link.is_usable()) {
            self.list_again();
        }
    }

    /// What may be called now.
    pub async fn offer(self: &Arc<Self>) -> Result<Arc<Offer>, String> {
        let offer = lock(&self.state).offer.clone();
        match offer.filter(|offer| !offer.is_outdated() && offer.link.is_usable()) {
            Some(offer) => Ok(offer),
            None => self.list_again().outcome.await,
        }
    }

    pub fn list_again(self: &Arc<Self>) -> Listing {
        let mut state = lock(&self.state);
        if let Some(listing) = &state.listing {
            return listing.clone();
        }
        let (started, is_retry) = (Instant::now(), state.failure.is_some());
        if let Some((_, why)) = state.failure.as_ref().filter(|(failed, _)| failed.elapsed() < PAUSE) {
            return Listing { started, is_retry, outcome: std::future::ready(Err(why.clone())).boxed().shared() };
        }
        // A task of its own goes on when those who wait for it give up.
        let task = tokio::spawn(self.clone().list_and_record(state.offer.clone()));
        let outcome = task.map(|joined| joined.unwrap_or_else(|_| Err("the gateway is stopping".into())));
        state.listing.insert(Listing { started, is_retry, outcome: outcome.boxed().shared() }).clone()
    }

    async fn list_and_record(self: Arc<Self>, last: Option<Arc<Offer>>) -> Result<Arc<Offer>, String> {
        let link = last.as_ref().map(|offer| offer.link.clone()).filter(|link| link.is_usable());
        let listed = self.until_withdrawn(timeout(START, self.list(link))).await?;
        let listed = listed.unwrap_or_else(|_| Err(anyhow!("it listed no tools in {} s", START.as_secs())));
        let outcome = listed.map(Arc::new).map_err(|error| self.explain(format_args!("{error:#}")));
        let mut state = lock(&self.state);
        let earlier = state.failure.take().map(|(_, why)| why);
        match &outcome {
            Ok(offer) => self.report(last.as_deref(), offer),
            Err(why) if earlier.as_ref() != Some(why) => self.log(format_args!("not available: {why}")),
            Err(_) => {}
        }
        let failure = outcome.as_ref().err().map(|why| (Instant::now(), why.clone()));
        *state = State { listing: None, offer: outcome.clone().ok(), failure };
        if !last.iter().flat_map(|it| it.tools()).eq(outcome.iter().flat_map(|it| it.tools())) {
            self.around.changed.send_replace(());
        }
        outcome
    }

    async fn list(self: &Arc<Self>, link: Option<Arc<Link>>) -> Result<Offer> {
        self.check_secrets()?;
        if let Some(link) = link {
            let is_remote = link.is_remote();
            match self.list_on(link).await {
                // It may have restarted, and lost the session.
                Err(_) if is_remote => {}
                listed => return listed,
            }
        }
        self.list_on(Arc::new(Link::open(self).await?)).await
    }

    async fn list_on(self: &Arc<Self>, link: Arc<Link>) -> Result<Offer> {
        let (mut changes, mut tools) = (link.changes(), link.tools().await?);
        // Some servers add tools right after the handshake, and those belong in the snapshot.
        if changes != link.changes() {
            (changes, tools) = (link.changes(), link.tools().await?);
        }
        let this = self.clone();
        let judge = move || snapshot::judge(&tools, &this.accepted, &this.secrets, &this.snapshot());
        let functions = tokio::task::spawn_blocking(judge).await.context("the gateway is stopping")??;
        Ok(Offer { link, changes, functions })
    }

    fn snapshot(&self) -> PathBuf {
        snapshot::path(&self.around.state, &self.accepted)
    }

    fn check_secrets(&self) -> Result<()> {
        let unset = &self.secrets.unset;
        ensure!(unset.is_empty(), "set {} where the gateway runs", unset.join(", "));
        Ok(())
    }

    fn report(&self, last: Option<&Offer>, offer: &Offer) {
        let was = |name: &str| last.and_then(|last| last.function(name).err());
        let withheld = offer.functions.iter().filter_map(|(name, it)| Some((name, *it.as_ref().err()?)));
        let news = Vec::from_iter(withheld.filter(|(name, why)| was(name) != Some(why)));
        news.iter().for_each(|(name, why)| self.log(format_args!("withheld {name}: {why}")));
        if !news.is_empty() {
            self.log(format_args!("the snapshot of its tools is {}", self.snapshot().display()));
        }
        if last.is_none() {
            let guarded = offer.functions.values().flatten().filter(|function| function.needs_approval).count();
            let (count, named) = (offer.tools().count(), self.accepted.server.approvals.len());
            self.log(format_args!("tools: {count}"));
            if guarded < named {
                self.log("requires_approval names a function that is not offered; check its spelling");
            }
        }
    }

    /// For text that may come from the server. It is scrubbed before it is cut, which could split a secret.
    pub fn explain(&self, cause: impl Display) -> String {
        text::cut(&text::escape(&self.secrets.scrub(cause.to_string(), Scope::All)), 1024).into_owned()
    }

    pub async fn call(
        &self,
        offer: &Offer,
        function: &Function,
        arguments: Option<Object>,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResult {
        let Ok(_turn) = self.calls.try_acquire() else {
            return refusal(format!("{} has {CALLS} calls under way; wait for one to end", self.id()));
        };
        let own = self.accepted.server.timeout_ms.map(Duration::from_millis);
        let limit = own.unwrap_or(Duration::MAX).min(self.around.options.call_timeout);
        let call = offer.link.call(self, &function.name, arguments, limit, context);
        let result = self.until_withdrawn(call).await;
        result.unwrap_or_else(|why| refusal(format!("{} was stopped: {why}", self.id())))
    }

    /// A withdrawal also ends the connection, and `work` may notice that first and take it for a crash.
    pub async fn until_withdrawn<T>(&self, work: impl Future<Output = T>) -> Result<T, &'static str> {
        match self.withdrawn.run_until_cancelled(work).await {
            Some(done) if !self.withdrawn.is_cancelled() => Ok(done),
            _ if self.around.stop.is_cancelled() => Err("the gateway is stopping"),
            _ => Err("its plugin was withdrawn"),
        }
    }
}

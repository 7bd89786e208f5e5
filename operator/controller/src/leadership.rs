//! Whether this process may write: only while its watches are alive and, in an election, it holds the Lease.
//!
//! The right ends by itself at a deadline well before the Lease does. A process that cannot renew, or that was
//! frozen, has therefore stopped before another starts.

use std::time::Duration;

use futures::future::OptionFuture;
use jiff::Timestamp;
use kube::api::ObjectMeta;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::Operator;
use crate::lease::Candidate;

/// How often a follower reads the Lease, which bounds a handover.
const ASK: Duration = Duration::from_secs(1);
/// How often a process that is not fit to lead looks whether it is now.
const UNFIT: Duration = Duration::from_millis(50);
const RENEWALS_PER_LEASE: u32 = 7;
const RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Term {
    None,
    Until(Instant),
    /// There is no election.
    Open,
}

pub(crate) struct Leadership {
    term: watch::Sender<Term>,
    /// Follows `term` by a moment. The tasks go by this, and each write by `term`.
    is_leading: watch::Sender<bool>,
}

impl Default for Leadership {
    fn default() -> Self {
        Self { term: watch::Sender::new(Term::None), is_leading: watch::Sender::new(false) }
    }
}

impl Operator {
    /// Whether this process may write for its shard at this moment.
    pub(crate) fn is_leader(&self) -> bool {
        let term = *self.leadership.term.borrow();
        match term {
            Term::None => false,
            Term::Until(deadline) => Instant::now() < deadline,
            Term::Open => true,
        }
    }

    /// Whether it is this process that reconciles the object.
    pub(crate) fn reconciles(&self, object: &ObjectMeta) -> bool {
        *self.leadership.is_leading.borrow() && self.shard.owns(object)
    }

    /// Runs `work` for as long as this process leads. `None` if it does not, or no longer.
    pub(crate) async fn as_leader<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut is_leading = self.leadership.is_leading.subscribe();
        tokio::select! {
            biased;
            _ = is_leading.wait_for(|is_leading| !is_leading) => None,
            done = work => Some(done),
        }
    }

    /// Starts `work`, which never ends, anew with each term.
    pub(crate) async fn in_each_term<F: Future>(&self, work: impl Fn() -> F) {
        while self.leadership.is_leading.subscribe().wait_for(|is_leading| *is_leading).await.is_ok() {
            self.as_leader(work()).await;
        }
    }
}

pub(crate) async fn run(operator: &Operator, candidate: Option<&mut Candidate>) {
    let terms = async {
        match candidate {
            Some(candidate) => campaign(operator, candidate).await,
            None => stand_alone(operator).await,
        }
    };
    tokio::join!(terms, announce(operator));
}

async fn announce(operator: &Operator) {
    let mut terms = operator.leadership.term.subscribe();
    loop {
        let term = *terms.borrow_and_update();
        let is_leader = operator.is_leader();
        if operator.leadership.is_leading.send_if_modified(|was| std::mem::replace(was, is_leader) != is_leader) {
            tracing::info!(
                shard = operator.shard.name(),
                "{}",
                if is_leader { "leading" } else { "no longer leading" }
            );
            operator.reassign();
            operator.changed.send_replace(());
        }
        if is_leader {
            operator.audit.catch_up();
        }
        let end =
            if let (Term::Until(deadline), true) = (term, is_leader) { Some(sleep_until(deadline)) } else { None };
        tokio::select! {
            _ = terms.changed() => {}
            Some(()) = OptionFuture::from(end) => {}
        }
    }
}

async fn stand_alone(operator: &Operator) {
    loop {
        operator.leadership.term.send_replace(if operator.health.current().is_ok() { Term::Open } else { Term::None });
        sleep(ASK).await;
    }
}

async fn campaign(operator: &Operator, candidate: &mut Candidate) {
    let (term, duration) = (&operator.leadership.term, candidate.duration);
    loop {
        if operator.ready().is_err() {
            // The Lease runs out meanwhile, and a replica that can see takes it.
            term.send_if_modified(|term| std::mem::replace(term, Term::None) != Term::None);
            sleep(UNFIT).await;
            continue;
        }
        // The others count from when they see the write, which is no earlier than this.
        let asked = Instant::now();
        match timeout(duration / 3, candidate.try_to_hold()).await {
            Ok(Ok(attempt)) => {
                attempt.other_renewed.into_iter().for_each(|time| operator.audit.forget_before(time));
                term.send_replace(if attempt.is_held { Term::Until(asked + duration / 3 * 2) } else { Term::None });
            }
            Ok(Err(error)) => {
                tracing::error!(%error, "cannot take or renew the Lease; may the operator get, create and update it?")
            }
            Err(_) => tracing::error!("cannot take or renew the Lease: the API server does not answer"),
        }
        let renewal = duration / RENEWALS_PER_LEASE;
        sleep(if operator.is_leader() { renewal } else { renewal.min(ASK) }).await;
    }
}

/// Call it once nothing writes any more.
pub(crate) async fn resign(operator: &Operator, candidate: &Candidate, ended: Timestamp) {
    operator.leadership.term.send_replace(Term::None);
    if !matches!(timeout(RELEASE_TIMEOUT, candidate.release(ended)).await, Ok(Ok(()))) {
        tracing::warn!("cannot give up the Lease, so the next leader must wait for it to run out");
    }
}

//! The task of one install: reconcile, write the status if it differs, wait for a reason to go again.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::OptionFuture;
use jiff::Timestamp;
use plugate_api::{Condition, Reason, Status};
use plugate_engine::Job;
use plugate_engine::policy::Barred;
use tokio::sync::{Notify, SemaphorePermit, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::cluster::Unwritten;
use crate::object::Install;
use crate::registry::Entry;
use crate::{Operator, related, schedule, standby};

/// After this long, a status says that a new spec is being fetched. Faster work costs only one write.
const SLOW: Duration = Duration::from_secs(2);
/// A reconcile that takes longer is waiting for its source, and gives its turn to the next.
const TURN: Duration = Duration::from_millis(100);
/// Installs of one repository work out the same time for their poll, give or take this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// Ends when the install is deleted or the operator stops.
pub(crate) async fn run(operator: &Operator, mut latest: watch::Receiver<Entry>, wake: &Notify) {
    let next_poll = |entry: &Entry| {
        Instant::now() + schedule::until_poll(&entry.intent, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    };
    let mut poll_at = next_poll(&latest.borrow());
    let mut freed = operator.engine.claims.freed();
    let mut failures = 0;
    loop {
        if !latest.borrow().is_ours {
            if operator.stop.run_until_cancelled(standby::run(operator, &mut latest, wake)).await != Some(true) {
                return;
            }
            let entry = latest.borrow().clone();
            operator.registry.mark_lost(&entry.intent.install, None);
            // A ConfigMap or a Flux source may have changed while nobody led.
            poll_at = if related::source_object(&entry.intent).is_some() { Instant::now() } else { next_poll(&entry) };
        }
        if operator.stop.run_until_cancelled(rules_are_known(&mut latest)).await != Some(true) {
            return;
        }
        let turn = Box::pin(operator.turns.take(latest.clone(), poll_at <= Instant::now()));
        let Some((turn, place)) = operator.stop.run_until_cancelled(turn).await else { return };
        let entry = latest.borrow_and_update().clone();
        if entry.intent.rules.is_unread() || !entry.is_ours {
            continue;
        }
        freed.mark_unchanged();
        let started = Instant::now();
        let is_due = poll_at <= started;
        // The state of a reconcile is large, and most tasks are asleep most of the time.
        let outcome = Box::pin(reconcile(operator, &entry, is_due.then_some(poll_at), latest.clone(), turn)).await;

        operator.metrics.reconciled(outcome_of(&outcome), started.elapsed());

        // An edit may have shortened the interval.
        poll_at = if is_due && outcome.is_ok() { next_poll(&entry) } else { poll_at.min(next_poll(&entry)) };
        let status = outcome.as_ref().ok().map(|install| &install.status);
        failures = if status.is_none_or(Status::is_retrying) { failures + 1 } else { 0 };
        let mut again =
            if failures > 0 { Instant::now() + schedule::backoff(failures, entry.intent.interval) } else { poll_at };
        again = status.and_then(end_of_grace).map_or(again, |end| end.min(again));
        if status.is_some_and(|status| operator.engine.claims.must_yield(&entry.intent.install, status)) {
            again = Instant::now();
        }
        let waits_for_tool = status.is_some_and(|status| status.has_reason(Reason::ToolClash));
        drop((outcome, entry, place));
        tokio::select! {
            biased;
            () = operator.stop.cancelled() => return,
            changed = latest.changed() => match changed {
                Ok(()) => failures = 0,
                Err(_deleted) => return,
            },
            () = wake.notified() => poll_at = Instant::now(),
            _ = freed.changed(), if waits_for_tool => {}
            () = sleep_until(again) => {}
        }
    }
}

fn outcome_of(outcome: &Result<Arc<Install>, Unwritten>) -> &'static str {
    match outcome {
        Ok(install) if install.status.is_retrying() => "retrying",
        Ok(install) if install.status.has_reason(Reason::Installed) => "ready",
        Ok(_) => "stalled",
        Err(Unwritten::Outdated) => "superseded",
        Err(Unwritten::Failed) => "unwritten",
    }
}

/// Waits, since a denial for want of a list would withdraw everything at each start. False if it is deleted.
async fn rules_are_known(latest: &mut watch::Receiver<Entry>) -> bool {
    let exists = latest.wait_for(|entry| !entry.intent.rules.is_unread()).await.is_ok();
    // The watch of a new namespace can lag behind that of its first install.
    let _ = timeout(SLOW, latest.wait_for(|entry| !entry.intent.rules.lack_labels())).await.is_ok();
    exists
}

/// Returns the install with the status that it has now. `due` is when a poll fell due.
async fn reconcile(
    operator: &Operator,
    entry: &Entry,
    due: Option<Instant>,
    mut latest: watch::Receiver<Entry>,
    mut turn: Option<SemaphorePermit<'_>>,
) -> Result<Arc<Install>, Unwritten> {
    let Entry { install, intent, .. } = entry;
    // Where two shards gave out one tool, the later by name starts over as if it had never been installed.
    let yielded = operator.engine.claims.must_yield(&intent.install, &install.status);
    let yielded = yielded.then(|| Box::new(Status { installed: None, withheld: None, ..install.status.clone() }));
    let (generation, status) = (install.generation(), yielded.as_deref().unwrap_or(&install.status));
    let (is_requested, is_new) = (install.is_requested(), !status.has_judged(generation));
    let visit = operator.fetcher.visit(intent, operator, not_before(entry, due));
    let job = Job { intent, generation, status, poll: due.is_some() || is_requested, visit: Some(&visit) };

    let is_revoked = is_revoked(operator, entry).await;
    let (mut basis, mut is_overtaken) = (install.clone(), false);
    let had_grace = end_of_grace(status).is_none_or(|end| end > Instant::now());
    let mut deciding = pin!(operator.engine.reconcile(job.clone()));
    // A withdrawal does not wait for the source to answer.
    let mut slow = pin!(sleep(if is_revoked { Duration::ZERO } else { SLOW }));
    let mut owes_progress = is_new || is_revoked;
    let mut superseded = pin!(superseded(operator, &mut latest, entry));
    let mut decided = loop {
        tokio::select! {
            biased;
            () = operator.stop.cancelled() => return Err(Unwritten::Outdated),
            () = &mut superseded => return Err(Unwritten::Outdated),
            decided = &mut deciding => break decided,
            () = sleep(TURN), if turn.is_some() => {
                turn = None;
                continue;
            }
            () = &mut slow, if owes_progress => owes_progress = false,
            // What is being decided may still count on the time that has now run out.
            Some(()) = OptionFuture::from(end_of_grace(&basis.status).map(sleep_until)) => is_overtaken = had_grace,
        }
        // Others may be waiting for work that `deciding` leads, so it must go on meanwhile.
        let mut progress = Box::pin(operator.engine.reconcile(Job { poll: false, visit: None, ..job.clone() }));
        let progress = tokio::select! {
            biased;
            () = &mut superseded => return Err(Unwritten::Outdated),
            decided = &mut deciding => break decided,
            progress = &mut progress => progress,
        };
        basis = Box::pin(write(operator, basis, progress)).await?;
        if is_overtaken {
            operator.engine.claims.settle(&intent.install, &basis.status);
            return Ok(basis);
        }
    };
    Condition::date(&mut decided.conditions, &basis.status.conditions, Timestamp::now());
    if let Some(token) = install.requested_at() {
        decided.last_handled_reconcile_at = Some(token.clone());
    }
    let written = Box::pin(write(operator, basis, decided)).await?;
    operator.engine.claims.settle(&intent.install, &written.status);
    Ok(written)
}

/// A listing of the source may be shared if it began after whatever gave cause for this reconcile.
fn not_before(Entry { install, seen, .. }: &Entry, due: Option<Instant>) -> Instant {
    match due {
        _ if install.status.is_retrying() => Instant::now(),
        _ if install.is_owed_an_answer() => due.map_or(*seen, |due| due.max(*seen)),
        Some(due) => due.checked_sub(CLOCK_SLACK).unwrap_or(due),
        None => Instant::now(),
    }
}

/// When the installed revision is withdrawn, if it is served only while the next one is being fetched.
fn end_of_grace(status: &Status) -> Option<Instant> {
    let end = status.installed.as_ref()?.served_until.as_ref()?.0;
    Some(Instant::now() + Timestamp::now().duration_until(end).try_into().unwrap_or_default())
}

async fn is_revoked(operator: &Operator, entry: &Entry) -> bool {
    matches!(operator.served(entry).await, Err(Barred::Denied(_)))
}

/// Ends when the install is deleted, asks for something else, is denied by new rules, or is another's.
///
/// Other new rules wait for the next reconcile. The server holds them against whatever this one installs.
async fn superseded(operator: &Operator, latest: &mut watch::Receiver<Entry>, Entry { install, intent, .. }: &Entry) {
    let differs = |new: &Entry| {
        !new.is_ours || !new.install.has_spec_of(install) || new.install.requested_at() != install.requested_at()
    };
    let mut rules = intent.rules.clone();
    loop {
        let new = latest.wait_for(|new| differs(new) || new.intent.rules != rules).await.map(|new| new.clone());
        let Ok(new) = new else { return };
        rules = new.intent.rules.clone();
        if differs(&new) || rules.on_spec(intent).is_err() || is_revoked(operator, &new).await {
            return;
        }
    }
}

async fn write(operator: &Operator, basis: Arc<Install>, status: Status) -> Result<Arc<Install>, Unwritten> {
    if status == basis.status {
        return Ok(basis);
    }
    let written = Arc::new(operator.write(&basis, status).await?);
    operator.registry.wrote(&basis, written.clone());
    operator.changed.send_replace(());
    let is_audited = operator.audit.written(&basis.status, &written);
    operator.events.report(&basis.status, &written, is_audited);
    Ok(written)
}

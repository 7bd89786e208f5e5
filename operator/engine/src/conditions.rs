//! A decision as a status that kstatus, and so Flux, reads rightly.

use jiff::Timestamp;
use plugate_api::ConditionStatus::{False, True, Unknown};
use plugate_api::ConditionType::{Ready, Reconciling, Stalled, UpdateAvailable};
use plugate_api::{Condition, Reason, Snapshot, Status, Summary};
use plugate_sources::Revision;

use crate::Failure;
use crate::decide::{Decision, Update};

/// Ready, and what kstatus needs beside it when it is not true. `Ok` has the reason and the message.
pub fn readiness(outcome: Result<(Reason, String), &Failure>, generation: i64) -> Vec<Condition> {
    let failure = match outcome {
        Ok((reason, message)) => return vec![Condition::new(Ready, True, reason, &message, generation)],
        Err(failure) => failure,
    };
    let ready = if failure.reason == Reason::Progressing { Unknown } else { False };
    // Without Stalled, Flux would wait out its timeout and hold up the commit that accepts.
    let beside = if failure.retries() { Reconciling } else { Stalled };
    [(Ready, ready), (beside, True)]
        .map(|(of, status)| Condition::new(of, status, failure.reason, &failure.message, generation))
        .into()
}

/// It equals `before` whenever nothing but the time has changed.
pub(crate) fn status(decision: Decision, before: &Status, generation: i64, now: Timestamp) -> Status {
    let serving = decision.installed.as_ref().map(|installed| {
        let (name, revision, digest) =
            (&installed.plugin.name, &installed.snapshot.revision, installed.inventory.digest);
        format!("serving {name} at {revision} with the accepted inventory {digest}")
    });
    let mut conditions =
        readiness(decision.ready.as_ref().map(|()| (Reason::Installed, serving.unwrap_or_default())), generation);
    conditions.extend(match &decision.update {
        Update::None => None,
        Update::Available(message) => {
            Some(Condition::new(UpdateAvailable, True, Reason::UpdateAvailable, message, generation))
        }
        Update::Unknown(failure) => {
            Some(Condition::new(UpdateAvailable, Unknown, failure.reason, &failure.message, generation))
        }
    });
    Condition::date(&mut conditions, &before.conditions, now);

    let retries = decision.ready.as_ref().is_err_and(|failure| failure.retries());
    let refused = decision.candidate.as_ref().filter(|_| decision.ready.is_err() && !retries);
    let refused = refused.filter(|_| decision.withheld.is_none());
    let summary = match (refused, decision.installed.as_ref().or(decision.withheld.as_ref())) {
        (Some(candidate), _) => Some(summary(&candidate.snapshot, candidate.inventory.as_ref())),
        (None, installed) => installed.map(|installed| summary(&installed.snapshot, Some(&installed.inventory))),
    };
    Status {
        observed_generation: if retries { before.observed_generation } else { generation },
        conditions,
        last_handled_reconcile_at: before.last_handled_reconcile_at.clone(),
        summary,
        installed: decision.installed,
        withheld: decision.withheld.map(Box::new),
        candidate: decision.candidate.map(Box::new),
        lock: decision.lock,
        commits: decision.commits,
    }
}

fn summary(snapshot: &Snapshot, inventory: Option<&plugate_api::Inventory>) -> Summary {
    Summary {
        revision: snapshot
            .revision
            .parse()
            .map_or_else(|_| snapshot.revision.clone(), |revision: Revision| revision.short()),
        inventory: inventory.map(|inventory| inventory.digest.short()),
    }
}

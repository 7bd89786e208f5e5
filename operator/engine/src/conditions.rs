//! A decision as a status that kstatus, and so Flux, reads rightly.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use plugate_api::ConditionStatus::{False, True, Unknown};
use plugate_api::ConditionType::{Ready, Reconciling, Stalled, UpdateAvailable};
use plugate_api::{Condition, Reason, Snapshot, Status, Summary};
use plugate_sources::Revision;

use crate::decide::{Decision, Update};

/// It equals `before` whenever nothing but the time has changed.
pub(crate) fn status(decision: Decision, before: &Status, generation: i64, now: Timestamp) -> Status {
    let mut conditions = Vec::new();
    let mut set = |r#type, status, reason, message: &str| {
        let (message, last_transition_time) = (message.to_owned(), Time(now));
        conditions.push(Condition {
            r#type,
            status,
            reason,
            message,
            observed_generation: generation,
            last_transition_time,
        });
    };
    match &decision.ready {
        Ok(()) => {
            let message = decision.installed.as_ref().map(|installed| {
                let (name, revision, digest) =
                    (&installed.plugin.name, &installed.snapshot.revision, installed.inventory.digest);
                format!("serving {name} at {revision} with the accepted inventory {digest}")
            });
            set(Ready, True, Reason::Installed, &message.unwrap_or_default());
        }
        Err(failure) => {
            set(
                Ready,
                if failure.reason == Reason::Progressing { Unknown } else { False },
                failure.reason,
                &failure.message,
            );
            // Without Stalled, Flux would wait out its timeout and hold up the commit that accepts.
            set(if failure.retries() { Reconciling } else { Stalled }, True, failure.reason, &failure.message);
        }
    }
    match &decision.update {
        Update::None => {}
        Update::Available(message) => set(UpdateAvailable, True, Reason::UpdateAvailable, message),
        Update::Unknown(failure) => set(UpdateAvailable, Unknown, failure.reason, &failure.message),
    }

    let retries = decision.ready.as_ref().is_err_and(|failure| failure.retries());
    let refused = decision.candidate.as_ref().filter(|_| decision.ready.is_err() && !retries);
    let summary = match (refused, &decision.installed) {
        (Some(candidate), _) => Some(summary(&candidate.snapshot, candidate.inventory.as_ref())),
        (None, installed) => {
            installed.as_ref().map(|installed| summary(&installed.snapshot, Some(&installed.inventory)))
        }
    };
    let mut status = Status {
        observed_generation: if retries { before.observed_generation } else { generation },
        conditions,
        last_handled_reconcile_at: before.last_handled_reconcile_at.clone(),
        summary,
        installed: decision.installed,
        candidate: decision.candidate,
        lock: decision.lock,
    };
    status.date_conditions(before, &Time(now));
    status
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

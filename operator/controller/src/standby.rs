//! The task of an install while another process reconciles it.
//!
//! It writes no status. But when a download finds a file lost, it cannot wake the leader, and the install's shard
//! may have none. So it builds the file again itself: a file is named by its content, so whoever does it agrees.

use futures::future::OptionFuture;
use plugate_api::Reason;
use plugate_engine::Failure;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep};

use crate::registry::Entry;
use crate::{Operator, schedule};

/// Ends when the install is this process's to reconcile. False if it is deleted first.
pub(crate) async fn run(operator: &Operator, latest: &mut watch::Receiver<Entry>, wake: &Notify) -> bool {
    let own = latest.clone();
    {
        // A reconcile that was cut short may have claimed tools. The borrow keeps a newer status from overtaking.
        let entry = own.borrow();
        if !entry.is_ours {
            operator.engine.claims.observe(&entry.intent, &entry.install.status, entry.install.generation());
        }
    }
    let restoring = async {
        loop {
            wake.notified().await;
            Box::pin(restore(operator, &own)).await;
        }
    };
    tokio::select! {
        biased;
        ours = latest.wait_for(|entry| entry.is_ours) => ours.is_ok(),
        () = restoring => false,
    }
}

/// Tries until the files are there.
async fn restore(operator: &Operator, latest: &watch::Receiver<Entry>) {
    for failures in 1.. {
        let entry = latest.borrow().clone();
        let Entry { intent, .. } = &entry;
        let visit = operator.fetcher.visit(intent, operator, Instant::now());
        let restoring = entry.accepted().map(|installed| operator.engine.restore(intent, installed, &visit));
        let failure: Option<Failure> = OptionFuture::from(restoring).await.and_then(Result::err);
        // While the store cannot be asked, clients keep what they have.
        let lost = failure.as_ref().filter(|failure| !failure.is_outage()).map(|_| Reason::RevisionUnavailable);
        if operator.registry.mark_lost(&intent.install, lost) {
            operator.changed.send_replace(());
        }
        let Some(failure) = failure else { return };
        let cause = crate::audit::one_line(&failure.message);
        tracing::warn!(install = %intent.install, cause, "cannot build again what the store has lost");
        sleep(schedule::backoff(failures, intent.interval)).await;
    }
}

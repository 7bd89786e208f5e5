//! The serving law: an artifact is served only while its inventory is the accepted one.
//!
//! Policy must allow it too: see [`Engine::permits`](crate::Engine::permits).

use jiff::{SignedDuration, Timestamp};
use plugate_api::{Installed, Status};
use plugate_core::Digest;

/// How long the installed revision outlives its acceptance while the next one is being fetched.
pub const GRACE: SignedDuration = SignedDuration::from_mins(5);

/// How an installed revision stands under `spec.acceptInventory`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Accepted,
    /// Another inventory is accepted now.
    Until(Timestamp),
    Withdrawn,
}

/// `changed` is when the present acceptance was first seen.
pub(crate) fn standing(
    installed: &Installed,
    accepted: Option<Digest>,
    changed: Timestamp,
    now: Timestamp,
) -> Standing {
    let deadline =
        installed.served_until.as_ref().map_or(changed.saturating_add(GRACE).unwrap_or(changed), |time| time.0);
    match accepted {
        Some(accepted) if accepted == installed.inventory.digest => Standing::Accepted,
        Some(_) if now < deadline => Standing::Until(deadline),
        _ => Standing::Withdrawn,
    }
}

/// Whether policy needs to know if a commit of what is installed is on a branch, and no status says so yet.
pub fn awaits_trace(intent: &crate::Intent, status: &Status) -> bool {
    let installed = status.installed.iter().filter(|_| intent.rules.limit_sources());
    installed.flat_map(|it| crate::policy::commits(&it.snapshot)).any(|commit| status.is_reachable(&commit).is_none())
}

/// What may be downloaded at `now`. It needs neither the network nor the store, and it does not wait
/// for the status to catch up with a spec that was edited at `changed`.
pub fn served<'a>(
    intent: &crate::Intent,
    generation: i64,
    status: &'a Status,
    changed: Timestamp,
    now: Timestamp,
) -> Option<&'a Installed> {
    let installed = status.installed.as_ref()?;
    let is_lawful = match standing(installed, intent.accepted, changed, now) {
        // Whether new options give it another inventory is known only once it has been read again.
        Standing::Accepted => installed.recipe == intent.recipe || status.has_judged(generation),
        Standing::Until(_) => !intent.suspend && intent.wanted.is_ok(),
        Standing::Withdrawn => false,
    };
    is_lawful.then_some(installed)
}

//! The gate's verdict on one reading, in the words that a user acts on.

use std::collections::BTreeMap;

use plugate_api::{Reason, Snapshot};
use plugate_core::inventory::Kind;
use plugate_core::{Digest, Limits};
use plugate_manifests::scalar;

use crate::{Failure, Findings, Wanted};

/// Passes findings whose inventory is the accepted one.
pub(crate) fn verdict(
    findings: &Findings,
    accepted: Option<Digest>,
    snapshot: &Snapshot,
    wanted: &Wanted,
    limits: &Limits,
) -> Result<(), Failure> {
    let (reason, flaw) = match accepted {
        Some(accepted) if accepted == findings.inventory.digest => return Ok(()),
        Some(accepted) => {
            (Reason::InventoryChanged, format!("differs from the accepted inventory {}", accepted.short()))
        }
        None => (Reason::InventoryNotAccepted, "is not accepted yet".to_owned()),
    };
    let message = format!(
        "{} {flaw}. Its inventory has {}. Review {}, then set these lines under spec:\n{}",
        title(findings),
        census(findings),
        if crate::view::inventory(&findings.inventory, limits).cut.is_some() {
            "it with `plugate preview`, since status.candidate is cut short"
        } else {
            "it in status.candidate or with `plugate preview`"
        },
        lines_to_commit(findings.inventory.digest, snapshot, wanted)
    );
    Err(Failure { reason, message })
}

/// The lines of YAML that accept this inventory at this revision.
pub fn lines_to_commit(digest: Digest, snapshot: &Snapshot, wanted: &Wanted) -> String {
    let reference =
        if wanted.needs_revision(digest) { Some(&snapshot.revision) } else { wanted.reference.name.as_ref() };
    let mut lines = Vec::from_iter(reference.map(|reference| format!("  ref: {}", scalar(reference))));
    lines.push(format!("  acceptInventory: {digest}"));
    // Last, because an Event may have no room for all of them.
    if !snapshot.pins.is_empty() {
        lines.push("  pins:".to_owned());
        lines.extend(snapshot.pins.iter().map(|(key, pin)| format!("    {}: {}", scalar(key), scalar(pin))));
    }
    lines.join("\n")
}

/// `review-kit 1.3.0`
pub(crate) fn title(findings: &Findings) -> String {
    let about = crate::view::about(&findings.about);
    about.version.map_or_else(|| about.name.clone(), |version| format!("{} {version}", about.name))
}

/// `6 items (hook: 2, mcp: 1, permission: 3)`
fn census(findings: &Findings) -> String {
    let mut counts = BTreeMap::<Kind, usize>::new();
    for item in &findings.inventory.items {
        *counts.entry(item.kind).or_default() += 1;
    }
    let kinds: Vec<_> = counts.iter().map(|(kind, count)| format!("{kind}: {count}")).collect();
    match findings.inventory.items.len() {
        0 => "nothing that runs".to_owned(),
        1 => format!("1 item ({})", kinds.concat()),
        items => format!("{items} items ({})", kinds.join(", ")),
    }
}

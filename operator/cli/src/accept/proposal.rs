//! The revision that one install would be accepted at.

use std::fmt::Write as _;
use std::sync::Arc;

use plugate_core::{Digest, text};
use plugate_engine::{Failure, Findings, Intent, NamespacedName, Wanted};
use plugate_manifests::Fields;

use crate::output::BOLD;
use crate::readings::{Read, Readings};
use crate::{diff, report};

pub(super) struct Proposal<'a> {
    pub intent: &'a Intent,
    pub wanted: &'a Wanted,
    pub after: Arc<Read>,
    /// What is accepted now, if it can still be had.
    before: Option<Arc<Read>>,
    has_moved: bool,
}

impl<'a> Proposal<'a> {
    pub async fn of(intent: &'a Intent, readings: &Readings<'_>, update: bool) -> Result<Self, Failure> {
        let wanted = intent.wanted.as_ref().map_err(Clone::clone)?;
        intent.rules.on_spec(intent)?;
        let current = readings.of(intent).await;
        let newest = if update { Some(readings.of(&unlocked(intent)).await?) } else { None };
        // Most commits to a repository of many plugins leave this one alone.
        let newest = newest.filter(|newest| !current.as_ref().is_ok_and(|current| current.content == newest.content));
        let before = current.clone().ok().filter(|current| Some(current.digest()) == intent.accepted);
        let (has_moved, after) = (newest.is_some(), newest.map_or(current, Ok)?);
        if let Some((target, error)) = after.findings.errors.first() {
            return Err(Failure::new(error.reason, format!("target {target}: {error}")));
        }
        intent.rules.on_revision(intent, &after.snapshot, &after.findings)?;
        readings.on_history(intent, &after.snapshot).await?;
        Ok(Self { intent, wanted, after, before, has_moved })
    }

    /// Only those that the spec does not have already.
    pub fn fields(&self) -> Fields {
        let (Self { wanted, after, .. }, digest) = (self, self.after.digest());
        // A pin that nothing uses is the writer's own until the revision moves; the operator warns of it.
        let mut pins = if self.has_moved { Default::default() } else { wanted.pins.clone() };
        pins.extend(after.snapshot.pins.clone());
        let is_locked = !wanted.needs_revision(digest) || wanted.reference.id.is_some() && !self.has_moved;
        Fields {
            reference: (!is_locked).then(|| after.snapshot.revision.clone()),
            accepted: (self.intent.accepted != Some(digest)).then(|| digest.to_string()),
            pins: (pins != wanted.pins).then_some(pins),
        }
    }

    /// Equal for proposals that show the same, so that one answer does for all.
    pub fn likeness(&self) -> impl Eq + std::hash::Hash + use<> {
        let before: Option<Digest> = self.before.as_ref().map(|before| before.content);
        (before, self.after.snapshot.clone(), self.after.digest(), self.intent.recipe)
    }

    pub fn text(&self, installs: &[&NamespacedName]) -> String {
        let Read { snapshot, findings, .. } = &*self.after;
        let mut out = format!("{BOLD}== {}{BOLD:#}\n", report::names(installs));
        report::heading(&mut out, findings);
        report::inventory(&mut out, findings);
        let warnings = Findings::source_warnings(snapshot, self.intent);
        report::targets(&mut out, findings, &warnings, self.intent.targets.iter().copied());
        let _ = match (&self.before, self.intent.accepted) {
            (Some(before), _) if self.has_moved => write!(out, "\n{}", diff::text(&self.after.since(Some(before)))),
            (None, Some(old)) => writeln!(out, "\nIt takes the place of the accepted inventory {}.", old.short()),
            _ => Ok(()),
        };
        let _ = writeln!(out, "\n{BOLD}Revision {BOLD:#}  {}", text::escape(&snapshot.revision));
        let _ = writeln!(out, "{BOLD}Inventory{BOLD:#}  {}\n", self.after.digest());
        out
    }
}

/// The same install with nothing locked, except images, whose tags are never looked up.
fn unlocked(intent: &Intent) -> Intent {
    let mut intent = intent.clone();
    if let Ok(wanted) = &mut intent.wanted {
        wanted.reference.id = None;
        wanted.pins.retain(|key, _| key.starts_with("oci:"));
    }
    intent
}

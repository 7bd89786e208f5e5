//! Findings as status shows them: escaped, and cut to fit.
//!
//! The budgets keep a status with an installed revision and a candidate near the limit `status-size`.

use std::collections::HashMap;

use plugate_api::{self as api, Artifact, Candidate, Installed, Snapshot};
use plugate_core::inventory::{Changes, Difference, Item, Kind};
use plugate_core::plugin::About;
use plugate_core::{Inventory, Limits, text};
use serde::Serialize;

use crate::{Findings, Intent, Reading};

/// All of a status but its two lists of items.
const FRAME_BYTES: usize = 24 << 10;
const WARNINGS_BYTES: usize = 3 << 10;
/// For each list of names.
const NAMES_BYTES: usize = 1 << 10;
/// The longest hook command in a survey of 727 plugins has 2,435 characters.
const DECLARATION_BYTES: usize = 3 << 10;
const LINE_BYTES: usize = 400;

pub(crate) fn installed(
    snapshot: Snapshot,
    findings: &Findings,
    intent: &Intent,
    artifacts: Vec<Artifact>,
    limits: &Limits,
) -> Installed {
    Installed {
        warnings: lines(findings.warning_lines(&snapshot, intent), WARNINGS_BYTES),
        snapshot,
        plugin: about(&findings.about),
        inventory: inventory(&findings.inventory, limits),
        secrets: lines(&findings.secrets, NAMES_BYTES),
        tools: findings.tools.iter().cloned().collect(),
        artifacts,
        recipe: intent.recipe,
        served_until: None,
    }
}

/// `base` is the inventory of the installed revision.
pub(crate) fn candidate(
    snapshot: Snapshot,
    reading: Option<&Reading>,
    intent: &Intent,
    base: Option<&Inventory>,
    limits: &Limits,
) -> Candidate {
    let findings = reading.and_then(|reading| reading.findings.as_ref().ok());
    let changes = findings.zip(base).map(|(findings, base)| {
        let Changes { items, files } = Changes::between(base, &findings.inventory);
        Changes { items: difference(items), files: difference(files) }
    });
    Candidate {
        warnings: findings.map(|it| lines(it.warning_lines(&snapshot, intent), WARNINGS_BYTES)).unwrap_or_default(),
        snapshot,
        plugin: findings.map(|findings| about(&findings.about)),
        inventory: findings.map(|findings| inventory(&findings.inventory, limits)),
        changes,
    }
}

pub(crate) fn about(about: &About) -> About {
    About { version: about.version.as_deref().map(|version| shown(version, 128)), ..about.clone() }
}

pub(crate) fn inventory(whole: &Inventory, limits: &Limits) -> api::Inventory {
    // In turns, so that a thousand hooks cannot push every server out of sight.
    let (mut urgent, mut turns) = (whole.by_urgency(), HashMap::<Kind, usize>::new());
    urgent.sort_by_cached_key(|item| {
        (*turns.entry(item.kind).and_modify(|turn| *turn += 1).or_default(), item.kind != Kind::Files)
    });
    let mut items = fit(urgent.into_iter().map(item), limits.status_bytes.saturating_sub(FRAME_BYTES) / 2);
    items.sort_by_cached_key(|item| (item.kind.to_string(), item.id.clone()));
    let left = whole.items.len() - items.len();
    let is_cut = |item: &api::Item| item.declaration.iter().chain(&item.files).any(|text| text.ends_with("(cut)"));
    let cut = match (left, items.iter().any(is_cut)) {
        (0, false) => None,
        (0, true) => Some("some items are cut short; `plugate preview` shows them whole".to_owned()),
        _ => Some(format!("{left} more items are cut from this list; `plugate preview` shows them all")),
    };
    api::Inventory { digest: whole.digest, items, cut }
}

fn item(item: &Item) -> api::Item {
    let declares = !item.declaration.is_null() && item.declaration != serde_json::json!({});
    api::Item {
        kind: item.kind,
        id: shown(&item.id, LINE_BYTES),
        summary: text::cut(&item.summary(), LINE_BYTES).into_owned(),
        declaration: declares.then(|| shown(&spelled_out(&item.declaration).to_string(), DECLARATION_BYTES)),
        secrets: lines(&item.secrets, NAMES_BYTES),
        packages: lines(&item.packages, NAMES_BYTES),
        unpinned: item.unpinned,
        unused: item.unused,
        files: lines(item.files.iter().map(|(path, digest)| format!("{path} {digest}")), NAMES_BYTES),
    }
}

/// Escapes before JSON does, so that a hidden character looks the same here as everywhere else.
fn spelled_out(value: &serde_json::Value) -> serde_json::Value {
    use serde_json::Value;
    match value {
        Value::String(raw) => text::escape(raw).into(),
        Value::Array(items) => items.iter().map(spelled_out).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (text::escape(key), spelled_out(value))).collect(),
        other => other.clone(),
    }
}

pub(crate) fn notices(raw: &[String]) -> Vec<String> {
    lines(raw, NAMES_BYTES)
}

fn difference(Difference { added, removed, changed }: Difference) -> Difference {
    Difference {
        added: lines(added, NAMES_BYTES),
        removed: lines(removed, NAMES_BYTES),
        changed: lines(changed, NAMES_BYTES),
    }
}

fn shown(raw: &str, bytes: usize) -> String {
    text::cut(&text::escape(&text::cut(raw, bytes)), bytes).into_owned()
}

/// As many as fit, and then a line that counts the rest.
fn lines(raw: impl IntoIterator<Item = impl AsRef<str>>, bytes: usize) -> Vec<String> {
    let raw: Vec<_> = raw.into_iter().collect();
    let mut lines = fit(raw.iter().map(|line| shown(line.as_ref(), LINE_BYTES)), bytes);
    if lines.len() < raw.len() {
        lines.push(format!("… and {} more (cut)", raw.len() - lines.len()));
    }
    lines
}

fn fit<T: Serialize>(values: impl Iterator<Item = T>, bytes: usize) -> Vec<T> {
    let mut used = 0;
    let fits = |value: &T| {
        used += serde_json::to_vec(value).map_or(bytes, |json| json.len() + 1);
        used <= bytes
    };
    values.take_while(fits).collect()
}

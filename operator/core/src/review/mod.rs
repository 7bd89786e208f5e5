//! What a change of revision brings, for the person who is asked to accept it.
//!
//! All text in a [`Review`] is escaped. No digest covers any of it.

mod diff;
mod files;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use self::diff::Budget;
pub use self::diff::{Diff, Hunk, Line, Sign};
pub use self::files::{Class, FileChange};
use crate::inventory::{Item, Kind};
use crate::{Digest, Inventory, Tree, text};

const SUMMARY_BYTES: usize = 2000;

/// Both lists have the most dangerous first, and the declarations are to be read before the files.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The inventory that it is compared with; none for a plugin that is new.
    pub before: Option<Digest>,
    pub after: Digest,
    /// Something changed, and it is neither a declaration nor a script nor data. Prompts still steer the model.
    pub prose_only: bool,
    /// It is prose only, and the plugin runs local code, to which any of its files can be input.
    pub code_may_read: bool,
    /// Without the `files` item, which `files` spells out.
    pub declarations: Vec<ItemChange>,
    pub files: Vec<FileChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Changed,
    Removed,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Change {
    fn of<T>(before: Option<T>, after: Option<T>) -> Self {
        match (before, after) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ItemChange {
    pub change: Change,
    pub kind: Kind,
    pub id: String,
    /// The item in one line, as it is now or, if it was removed, as it was.
    pub summary: String,
    /// The summary is cut short, so only the diff has all of the item.
    #[serde(skip)]
    pub is_cut: bool,
    pub unpinned: bool,
    /// Between the two items as indented JSON.
    pub diff: Diff,
}

impl ItemChange {
    /// A summary has every field, so only a change needs the two sides.
    pub fn needs_diff(&self) -> bool {
        self.change == Change::Changed || self.change == Change::Added && self.is_cut
    }
}

impl Review {
    /// Without `before`, everything counts as added. Its size and the time that it takes are bounded: a
    /// [`Diff`] that is not whole says so.
    pub fn between(before: Option<(&Inventory, &Tree)>, after: (&Inventory, &Tree)) -> Self {
        // The budget is spent in the order of danger, so prose cannot crowd out a script.
        let mut budget = Budget::new();
        let declarations = declarations(before.map(|(inventory, _)| inventory), after.0, &mut budget);
        let files = files::changes(before, after, &mut budget);
        let prose_only =
            declarations.is_empty() && !files.is_empty() && files.iter().all(|file| file.class == Class::Prose);
        let items = &after.0.items;
        let runs = items.iter().any(|item| item.kind == Kind::Files && item.id == "all")
            && items.iter().any(|item| !matches!(item.kind, Kind::Files | Kind::Option | Kind::Permission));
        Self {
            code_may_read: prose_only && runs,
            before: before.map(|(inventory, _)| inventory.digest),
            after: after.0.digest,
            prose_only,
            declarations,
            files,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.files.is_empty()
    }

    /// How many of the declarations and files that would be served are not shown whole.
    fn unshown(&self) -> usize {
        let items = self.declarations.iter().filter(|item| item.needs_diff()).map(|item| &item.diff);
        let files = self.files.iter().filter(|file| file.change != Change::Removed).map(|file| &file.diff);
        items.chain(files).filter(|diff| diff.omitted.is_some()).count()
    }

    /// `1 declaration, 2 scripts; 1 not shown whole`, or `prose only: 3 files`
    pub fn headline(&self) -> String {
        let count = |count: usize, noun: &str| match count {
            0 => None,
            1 => Some(format!("1 {noun}")),
            _ => Some(format!("{count} {noun}s")),
        };
        let of = |class| self.files.iter().filter(|file| file.class == class).count();
        let counts = [
            count(self.declarations.len(), "declaration"),
            count(of(Class::Script), "script"),
            count(of(Class::Data), "data file"),
            count(of(Class::Prose), if self.prose_only { "file" } else { "prose file" }),
        ];
        let what = match counts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            counts if self.code_may_read => format!("prose only: {counts}, which the plugin's code could read"),
            counts if self.prose_only => format!("prose only: {counts}"),
            counts if counts.is_empty() => "no declaration and no file".to_owned(),
            counts => counts,
        };
        match self.unshown() {
            0 => what,
            unshown => format!("{what}; {unshown} not shown whole"),
        }
    }
}

fn declarations(before: Option<&Inventory>, after: &Inventory, budget: &mut Budget) -> Vec<ItemChange> {
    fn by_name(inventory: Option<&Inventory>) -> BTreeMap<(Kind, &str), &Item> {
        let items = inventory.into_iter().flat_map(|inventory| &inventory.items);
        items.filter(|item| item.kind != Kind::Files).map(|item| ((item.kind, item.id.as_str()), item)).collect()
    }
    // The order of keys changes no digest, so it must not show as a change.
    let json = |item: Option<&Item>| {
        let mut json = serde_json::json!(item?);
        json.sort_all_objects();
        Some(format!("{json:#}\n"))
    };
    let (before, after) = (by_name(before), by_name(Some(after)));
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |name| {
        let (old, new) = (before.get(name).copied(), after.get(name).copied());
        let (item, old_json, new_json) = (new.or(old)?, json(old), json(new));
        let summary = diff::without_padding(&item.summary()).into_owned();
        (old_json != new_json).then(|| ItemChange {
            change: Change::of(old, new),
            kind: item.kind,
            id: text::escape(&item.id).into_owned(),
            summary: text::cut(&summary, SUMMARY_BYTES).into_owned(),
            is_cut: summary.len() > SUMMARY_BYTES,
            unpinned: item.unpinned,
            diff: budget.diff(old_json.unwrap_or_default().as_bytes(), new_json.unwrap_or_default().as_bytes()),
        })
    };
    names.into_iter().filter_map(change).collect()
}

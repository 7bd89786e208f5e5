//! The files that differ, sorted by what they can do.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::{Budget, Change, Diff};
use crate::inventory::{is_passive, manifest_digest};
use crate::{File, Inventory, Tree, paths, text};

/// Passive types that programs read, and that can change what they do.
const DATA_EXTENSIONS: [&str; 7] = ["json", "jsonl", "yaml", "yml", "toml", "csv", "tsv"];
/// What pip and CMake read, though it is named like prose.
const DATA_STEMS: [&str; 3] = ["requirements", "constraints", "cmakelists"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Executable, named by an item, or of a type that something might run.
    Script,
    Data,
    /// Prompts, notes, images and a manifest's description.
    Prose,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FileChange {
    pub change: Change,
    pub class: Class,
    /// A file inside a bundle is `BUNDLE!/PATH`.
    pub path: String,
    /// `now executable` or `no longer executable`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<&'static str>,
    pub diff: Diff,
}

pub(super) fn changes(
    before: Option<(&Inventory, &Tree)>,
    after: (&Inventory, &Tree),
    budget: &mut Budget,
) -> Vec<FileChange> {
    let items = before.iter().chain([&after]).flat_map(|(inventory, _)| &inventory.items);
    let named: BTreeSet<_> = items.clone().flat_map(|item| item.files.keys()).collect();
    // Only declarations are served without their credentials. Masking one in a script would hide what runs.
    let redacted = items.filter(|item| !item.redacted.is_empty());
    let with_credential: BTreeSet<_> = redacted.filter_map(|item| Some(&item.place.as_ref()?.file)).collect();
    let (old, new) = (before.map_or_default(|(_, tree)| all(tree)), all(after.1));
    let mut changed = Vec::new();
    for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (old.get(path).copied(), new.get(path).copied());
        let identity = |file: &File| (file.executable(), file.digest());
        if old.map(identity) != new.map(identity) {
            let class = if named.contains(path) { Class::Script } else { class(path, old, new) };
            // Small changes come first, so that a large one cannot use up the budget that they need.
            changed.push((class, new.is_none(), new.map_or(0, |file| file.bytes().len()), path, old, new));
        }
    }
    changed.sort_by_key(|(class, is_removed, size, path, ..)| (*class, *is_removed, *size, *path));
    let change = |(class, _, _, path, old, new): (Class, bool, usize, &String, Option<&File>, Option<&File>)| {
        let bytes = |file: Option<&File>| file.map_or_default(|file| file.bytes().clone());
        let mode = match (old.is_some_and(File::executable), new.map(File::executable)) {
            (false, Some(true)) => Some("now executable"),
            (true, Some(false)) => Some("no longer executable"),
            _ => None,
        };
        let diff = if class != Class::Script && path.ends_with(".json") && with_credential.contains(path) {
            Diff { hunks: Vec::new(), omitted: Some("not shown: it holds a credential; see the declarations".into()) }
        } else {
            budget.diff(&bytes(old), &bytes(new))
        };
        let path = text::escape(path).into_owned();
        FileChange { change: Change::of(old, new), class, path, mode, diff }
    };
    changed.into_iter().map(change).collect()
}

fn all(tree: &Tree) -> BTreeMap<String, &File> {
    let bundled = tree
        .bundles
        .iter()
        .flat_map(|(name, bundle)| all(bundle).into_iter().map(move |(path, file)| (format!("{name}!/{path}"), file)));
    let mut files: BTreeMap<_, _> = tree.files.iter().map(|(path, file)| (path.clone(), file)).collect();
    for (mut path, file) in bundled {
        // A plugin can have a folder of that very name, and neither file may hide the other.
        while files.contains_key(&path) {
            path.insert(0, '!');
        }
        files.insert(path, file);
    }
    files
}

fn class(path: &str, old: Option<&File>, new: Option<&File>) -> Class {
    let (stem, extension) = paths::stem_and_extension(path);
    let essence = |file: Option<&File>| manifest_digest(path, file?);
    let is_data = DATA_EXTENSIONS.contains(&extension.as_str())
        || extension == "txt" && DATA_STEMS.iter().any(|known| stem.to_ascii_lowercase().contains(known));
    if old.into_iter().chain(new).any(|file| !is_passive(path, file)) {
        Class::Script
    } else if is_data && essence(old).is_none_or(|before| essence(new) != Some(before)) {
        Class::Data
    } else {
        Class::Prose
    }
}

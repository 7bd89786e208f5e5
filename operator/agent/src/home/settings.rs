//! Adding entries to a person's settings and taking them out again, in any syntax.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A key of the map at `parent`, or else an item of the list there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(super) parent: Vec<String>,
    pub(super) key: Option<String>,
    pub(super) value: Value,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Slot<'a> {
    Key(&'a str),
    Index(usize),
}

/// Edits text and keeps its comments and layout. Each `parent` exists, though it may be null.
pub(super) trait Syntax {
    fn parse(&self, text: &str) -> Result<Value>;
    fn insert(&self, text: &str, entry: &Entry) -> Option<String>;
    fn remove(&self, text: &str, parent: &[String], slot: Slot) -> Option<String>;
}

/// What a file holds because of us.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Additions {
    entries: Vec<Entry>,
    /// The maps and lists that were made for them.
    containers: BTreeSet<Vec<String>>,
}

impl Entry {
    pub fn key(parent: &[&str], key: &str, value: Value) -> Self {
        Self { key: Some(key.to_owned()), ..Self::item(parent, value) }
    }

    pub fn item(parent: &[&str], value: Value) -> Self {
        Self { parent: parent.iter().map(|&key| key.to_owned()).collect(), key: None, value }
    }

    /// The container that holds this entry alone.
    pub(super) fn alone(&self) -> Value {
        self.key.as_ref().map_or_else(|| json!([self.value]), |key| json!({key: self.value}))
    }

    fn slot(&self, root: &Value) -> Option<Slot<'_>> {
        let parent = at(root, &self.parent)?;
        match &self.key {
            Some(key) => parent.get(key).map(|_| Slot::Key(key)),
            None => parent.as_array()?.iter().position(|item| *item == self.value).map(Slot::Index),
        }
    }

    /// Whether the file has Claude Code's or Codex's word for a disabled plugin in this entry's place.
    fn is_turned_off(&self, root: &Value) -> bool {
        let found = self.key.as_ref().and_then(|key| at(root, &self.parent)?.get(key));
        found.is_some_and(|value| *value == false || *value == json!({"enabled": false}))
    }

    fn label(&self) -> String {
        self.parent.iter().chain(&self.key).map(String::as_str).collect::<Vec<_>>().join(".")
    }
}

fn at<'a>(root: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, key| value.get(key))
}

pub(super) fn at_mut<'a>(root: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |value, key| value.get_mut(key))
}

impl Additions {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Returns the new text, and the keys that were left because the person has a value of their own there.
    pub fn apply(&mut self, syntax: &dyn Syntax, text: &str, wanted: &[Entry]) -> Result<(String, Vec<String>)> {
        let mut draft = Draft { syntax, text: text.to_owned(), root: syntax.parse(text)? };
        // A plugin that is off loads nothing, and must still be off if it comes back. Wanting nothing is an undo.
        let stays = |entry: &Entry| wanted.contains(entry) || !wanted.is_empty() && entry.is_turned_off(&draft.root);
        let gone: Vec<_> = self.entries.extract_if(.., |entry| !stays(entry)).collect();
        for old in gone {
            if let Some(slot) = old.slot(&draft.root) {
                draft.remove(&old.parent, slot)?;
            }
        }
        let mut kept = Vec::new();
        for entry in wanted {
            let is_ours = self.entries.contains(entry);
            match entry.slot(&draft.root) {
                None => self.add(&mut draft, entry.clone())?,
                // Also an entry of ours that the person has changed, as by turning a plugin off.
                Some(Slot::Key(key)) if at(&draft.root, &entry.parent).is_some_and(|map| map[key] != entry.value) => {
                    kept.push(entry.label());
                    continue;
                }
                Some(_) => continue,
            }
            self.entries.extend((!is_ours).then(|| entry.clone()));
        }
        // The innermost first.
        for path in self.containers.clone().iter().rev() {
            if let (Some(container), Some((key, parent))) = (at(&draft.root, path), path.split_last()) {
                if !is_empty(container) {
                    continue;
                }
                draft.remove(parent, Slot::Key(key))?;
            }
            self.containers.remove(path);
        }
        if draft.text != text {
            let reread = syntax.parse(&draft.text).ok();
            ensure!(reread.is_some_and(|reread| is_same(&reread, &draft.root)), UNUSUAL);
        }
        Ok((draft.text, kept))
    }

    fn add(&mut self, draft: &mut Draft, mut entry: Entry) -> Result<()> {
        while at(&draft.root, &entry.parent).is_none() {
            self.containers.insert(entry.parent.clone());
            entry = Entry { value: entry.alone(), key: entry.parent.pop(), parent: entry.parent };
        }
        draft.insert(entry)
    }
}

const UNUSUAL: &str = "its layout is one that cannot be edited safely; write it in plain block style";

/// A text and what it should mean, edited in step. Reading the text back proves that nothing else changed.
struct Draft<'a> {
    syntax: &'a dyn Syntax,
    text: String,
    root: Value,
}

impl Draft<'_> {
    fn insert(&mut self, entry: Entry) -> Result<()> {
        let placed = at_mut(&mut self.root, &entry.parent).and_then(|container| put(container, &entry));
        placed.with_context(|| format!("it has a value of another type where {} belongs", entry.label()))?;
        self.text = self.syntax.insert(&self.text, &entry).context(UNUSUAL)?;
        Ok(())
    }

    fn remove(&mut self, parent: &[String], slot: Slot) -> Result<()> {
        self.text = self.syntax.remove(&self.text, parent, slot).context(UNUSUAL)?;
        if let Some(container) = at_mut(&mut self.root, parent) {
            take(container, slot);
        }
        Ok(())
    }
}

/// `None` if the container is of the wrong kind.
pub(super) fn put(container: &mut Value, entry: &Entry) -> Option<()> {
    match (container, &entry.key) {
        (empty @ Value::Null, _) => *empty = entry.alone(),
        (Value::Object(map), Some(key)) => drop(map.insert(key.clone(), entry.value.clone())),
        (Value::Array(list), None) => list.push(entry.value.clone()),
        _ => return None,
    }
    Some(())
}

pub(super) fn take(container: &mut Value, slot: Slot) {
    match (container, slot) {
        (Value::Object(map), Slot::Key(key)) => drop(map.shift_remove(key)),
        (Value::Array(list), Slot::Index(index)) if index < list.len() => drop(list.remove(index)),
        _ => {}
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == json!({}) || *value == json!([])
}

/// A file with nothing left in it reads as null.
fn is_same(one: &Value, other: &Value) -> bool {
    one == other || is_empty(one) && is_empty(other)
}

#[cfg(test)]
mod tests;

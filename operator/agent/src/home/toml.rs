//! Editing TOML in place. No entry for Codex is an item of a list.

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::settings::{Entry, Slot, Syntax};

pub(super) struct Toml;

impl Syntax for Toml {
    fn parse(&self, text: &str) -> Result<Value> {
        // The whole error quotes the line, which may hold a credential.
        toml_edit::de::from_str(text).map_err(|error| anyhow!("{}", error.message()))
    }

    fn insert(&self, text: &str, entry: &Entry) -> Option<String> {
        let mut document: DocumentMut = text.parse().ok()?;
        table(&mut document, &entry.parent)?.insert(entry.key.as_ref()?, item(&entry.value)?);
        Some(document.to_string())
    }

    fn remove(&self, text: &str, parent: &[String], slot: Slot) -> Option<String> {
        let (mut document, Slot::Key(key)) = (text.parse::<DocumentMut>().ok()?, slot) else { return None };
        // A table that has no header of its own is gone with its last key.
        table(&mut document, parent)?.remove(key);
        Some(document.to_string())
    }
}

fn table<'a>(document: &'a mut DocumentMut, path: &[String]) -> Option<&'a mut dyn TableLike> {
    let root: &mut dyn TableLike = document.as_table_mut();
    path.iter().try_fold(root, |table, key| table.entry(key).or_insert(Item::Table(implicit())).as_table_like_mut())
}

fn implicit() -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    table
}

fn item(value: &Value) -> Option<Item> {
    let Value::Object(map) = value else { return value.serialize(ValueSerializer::new()).ok().map(Item::Value) };
    let mut table = implicit();
    for (key, value) in map {
        table.insert(key, item(value)?);
    }
    Some(Item::Table(table))
}

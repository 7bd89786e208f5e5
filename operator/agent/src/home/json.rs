//! Editing JSON in place.

use anyhow::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::settings::{Entry, Slot, Syntax};

pub(super) struct Json;

impl Syntax for Json {
    fn parse(&self, text: &str) -> Result<Value> {
        Ok(if text.trim().is_empty() { Value::Null } else { serde_json::from_str(text)? })
    }

    fn insert(&self, text: &str, Entry { parent, key, value }: &Entry) -> Option<String> {
        let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
        match (key, parent.split_last()) {
            (Some(key), _) => drop(object(&root, parent).append(key, input(value))),
            (None, last) => drop(object(&root, last?.1).array_value_or_set(last?.0).append(input(value))),
        }
        Some(root.to_string())
    }

    fn remove(&self, text: &str, parent: &[String], slot: Slot) -> Option<String> {
        let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
        match (slot, parent.split_last()) {
            (Slot::Key(key), _) => object(&root, parent).get(key)?.remove(),
            (Slot::Index(index), last) => {
                object(&root, last?.1).array_value(last?.0)?.elements().into_iter().nth(index)?.remove();
            }
        }
        Some(root.to_string())
    }
}

fn object(root: &CstRootNode, path: &[String]) -> CstObject {
    path.iter().fold(root.object_value_or_set(), |object, key| object.object_value_or_set(key))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, it)| (key.clone(), input(it))).collect()),
    }
}

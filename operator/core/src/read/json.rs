//! A plugin's JSON files, with the line of each value for reports.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use serde_json::value::RawValue;

use crate::Place;

/// The deepest value that is reported: a handler in a group of an inline entry of a manifest.
const DEPTH: usize = 6;

#[derive(Debug)]
pub(super) struct Document {
    path: String,
    value: Value,
    lines: Lines,
}

#[derive(Debug, Default)]
struct Lines {
    line: usize,
    children: HashMap<String, Lines>,
}

impl Document {
    /// Fails with the cause, and where it is.
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, (Place, String)> {
        let text = super::utf8(bytes).map_err(|cause| (Place::file(path), cause))?;
        if text.len() > super::limits::FILE_BYTES {
            return Err((Place::file(path), "it is too large to parse".into()));
        }
        let failed = |error: serde_json::Error| (Place::line(path, error.line()), format!("it is not JSON: {error}"));
        let value = serde_json::from_str(text).map_err(failed)?;
        super::limits::check_json(&value).map_err(|cause| (Place::file(path), cause))?;
        let breaks: Vec<_> = text.match_indices('\n').map(|(_, mark)| mark.as_ptr()).collect();
        let lines = Lines::of(serde_json::from_str(text).map_err(failed)?, &breaks, DEPTH);
        Ok(Self { path: path.to_owned(), value, lines })
    }

    /// A value that is not a file of its own; all of it is reported at `place`.
    pub fn of(place: Place, value: Value) -> Self {
        Self { path: place.file, value, lines: Lines { line: place.line.unwrap_or(1), children: HashMap::new() } }
    }

    pub fn root(&self) -> Node<'_> {
        Node { path: &self.path, value: &self.value, lines: &self.lines }
    }
}

impl Lines {
    fn of(raw: &RawValue, breaks: &[*const u8], depth: usize) -> Self {
        let text = raw.get();
        let children: BTreeMap<String, &RawValue> = match text.as_bytes().first() {
            Some(b'{') if depth > 0 => serde_json::from_str(text).unwrap_or_default(),
            Some(b'[') if depth > 0 => {
                let items: Vec<_> = serde_json::from_str(text).unwrap_or_default();
                items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
            }
            _ => BTreeMap::new(),
        };
        Self {
            line: breaks.partition_point(|mark| *mark < text.as_ptr()) + 1,
            children: children.into_iter().map(|(key, raw)| (key, Self::of(raw, breaks, depth - 1))).collect(),
        }
    }
}

/// A value that knows where it stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node<'a> {
    pub path: &'a str,
    pub value: &'a Value,
    lines: &'a Lines,
}

impl<'a> Node<'a> {
    pub fn place(self) -> Place {
        Place::line(self.path, self.lines.line)
    }

    fn child(self, key: &str, value: &'a Value) -> Self {
        Self { value, lines: self.lines.children.get(key).unwrap_or(self.lines), ..self }
    }

    /// A field that is there and not null.
    pub fn get(self, key: &str) -> Option<Self> {
        self.value.get(key).filter(|value| !value.is_null()).map(|value| self.child(key, value))
    }

    /// An object's fields; none of anything else.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| (key.as_str(), self.child(key, value)))
    }

    /// A list's elements, or the value itself if it is no list.
    pub fn one_or_many(self) -> Vec<Self> {
        match self.value {
            Value::Array(items) => items.iter().zip(0..).map(|(item, at)| self.child(&at.to_string(), item)).collect(),
            _ => vec![self],
        }
    }
}

//! The limits that keep time and memory in proportion to a plugin's size.
//!
//! A small input can say a large thing many times: one file under many names, one matcher over many
//! hooks. So what is parsed and what is listed are counted as well as what was given.

use serde_json::Value;

use crate::plugin::Carrier;
use crate::{Error, Tree, text};

/// The largest file that is parsed. The largest `SKILL.md` in a survey of 727 plugins had 74 KB.
pub(super) const FILE_BYTES: usize = 4 << 20;
pub(super) const OVERLAY_BYTES: usize = 256 << 10;
const PARSED_BYTES: usize = 64 << 20;
const LISTED_BYTES: usize = 16 << 20;
/// Far above the 28 hooks and 305 prompts of the largest plugins surveyed.
const CARRIERS: usize = 10_000;
const WARNINGS: usize = 10_000;
const JSON_VALUES: usize = 50_000;
/// Of the keys that lead to one JSON value, which all that lies below them repeats.
const KEY_BYTES: usize = 2048;
/// Of a file's path or a prompt's name, which each of its items repeats.
const PATH_BYTES: usize = 1024;
const FOLDERS: usize = 64;

/// What reading has used so far.
#[derive(Default)]
pub(super) struct Budget {
    parsed: usize,
    listed: usize,
    carriers: usize,
}

impl Budget {
    pub fn parse(&mut self, path: &str, bytes: usize, warnings: usize) -> Result<(), Error> {
        self.parsed += bytes;
        if bytes > FILE_BYTES {
            exceeded(format!("{path} is larger than the {} MiB that are parsed of one file", FILE_BYTES >> 20))
        } else if self.parsed > PARSED_BYTES {
            exceeded(format!("the plugin's prompts and JSON files come to more than {} MiB", PARSED_BYTES >> 20))
        } else if warnings > WARNINGS {
            exceeded(format!("the plugin has more than {WARNINGS} flaws to warn of"))
        } else {
            self.check()
        }
    }

    /// Counts a carrier, and says whether there is room for it.
    pub fn admits(&mut self, carrier: &Carrier) -> bool {
        let texts = carrier.files.iter().chain(&carrier.declaration.redacted).chain(&carrier.part);
        self.carriers += 1;
        self.listed += carrier.id.len() + weight(&carrier.declaration.listed) + texts.map(String::len).sum::<usize>();
        self.check().is_ok()
    }

    /// Whether there is room for that many more bytes. Once there was none, reading fails.
    pub fn has_room(&mut self, bytes: usize) -> bool {
        if self.listed.saturating_add(bytes) > LISTED_BYTES {
            self.listed = LISTED_BYTES + 1;
        }
        self.check().is_ok()
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.carriers > CARRIERS {
            exceeded(format!("the plugin declares more than {CARRIERS} things that run"))
        } else if self.listed > LISTED_BYTES {
            exceeded(format!("the plugin's inventory would be larger than {} MiB", LISTED_BYTES >> 20))
        } else {
            Ok(())
        }
    }
}

fn exceeded(cause: String) -> Result<(), Error> {
    Err(Error::LimitExceeded(format!("{cause}; split the plugin or make it smaller")))
}

/// About the length of `value` as JSON.
pub(super) fn weight(value: &Value) -> usize {
    4 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

pub(super) fn check_paths(tree: &Tree) -> Result<(), Error> {
    match tree.files.keys().find(|path| path.len() > PATH_BYTES || path.matches('/').count() > FOLDERS) {
        Some(path) => Err(Error::LimitExceeded(format!(
            "the path {} is longer than {PATH_BYTES} bytes or deeper than {FOLDERS} folders; shorten it",
            text::cut(path, 200)
        ))),
        None => Ok(()),
    }
}

pub(super) fn check_name(path: &str, name: &str) -> Result<(), Error> {
    match name.len() > PATH_BYTES {
        true => Err(Error::LimitExceeded(format!("{path}: the name is longer than {PATH_BYTES} bytes; shorten it"))),
        false => Ok(()),
    }
}

pub(super) fn check_json(root: &Value) -> Result<(), String> {
    let (mut pending, mut count) = (vec![(root, 0)], 0);
    while let Some((value, path)) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|item| (item, path + 1))),
            Value::Object(fields) => pending.extend(fields.iter().map(|(key, value)| (value, path + key.len()))),
            _ => {}
        }
        count += 1;
        if count > JSON_VALUES {
            return Err(format!("it holds more than {JSON_VALUES} values; split it"));
        } else if path > KEY_BYTES {
            return Err(format!("the keys that lead to one value are longer than {KEY_BYTES} bytes; shorten them"));
        }
    }
    Ok(())
}

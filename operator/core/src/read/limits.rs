//! The limits that keep time and memory in proportion to a plugin's size.
//!
//! A small input can say a large thing many times: one file under many names, one matcher over many
//! hooks. So what is parsed and what is listed are counted as well as what was given.

use std::fmt::Display;

use serde_json::Value;

use crate::limits::{Limit, Size};
use crate::plugin::Carrier;
use crate::{Error, Limits, Tree, text};

/// The largest file that is parsed. The largest `SKILL.md` in a survey of 727 plugins had 74 KB.
pub(super) const FILE_BYTES: usize = 4 << 20;
pub(super) const OVERLAY_BYTES: usize = 256 << 10;
const PARSED_BYTES: usize = 64 << 20;
const WARNINGS: usize = 10_000;
/// Room for 10,000 hooks, each in a group of its own.
const JSON_VALUES: usize = 100_000;
/// Of the keys that lead to one JSON value, which all that lies below them repeats.
const KEY_BYTES: usize = 2048;
/// Of a prompt's name, which each of its items repeats.
const NAME_BYTES: usize = 1024;

/// What reading has used so far.
#[derive(Default)]
pub(super) struct Budget {
    pub limits: Limits,
    parsed: usize,
    listed: usize,
    carriers: usize,
}

impl Budget {
    pub fn of(limits: &Limits) -> Self {
        Self { limits: *limits, ..Self::default() }
    }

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
        if self.listed.saturating_add(bytes) > self.limits.inventory_bytes {
            self.listed = self.limits.inventory_bytes + 1;
        }
        self.check().is_ok()
    }

    pub fn check(&self) -> Result<(), Error> {
        let Limits { items, inventory_bytes, .. } = self.limits;
        let (cause, limit) = if self.carriers > items {
            (format!("the plugin declares more than {items} things that run"), Limit::Items)
        } else if self.listed > inventory_bytes {
            let size = Size(inventory_bytes as u64);
            (format!("the plugin's inventory would be larger than {size}"), Limit::InventorySize)
        } else {
            return Ok(());
        };
        Err(Error::LimitExceeded(format!("{cause}; split the plugin, {}", limit.or_raise())))
    }
}

/// For JSON, YAML or a shell line that passed the limit on nesting or on aliases.
pub(crate) fn too_intricate(what: impl Display, limit: Limit, limits: &Limits) -> Error {
    let (what, amount) = (text::cut(&what.to_string(), 200).into_owned(), limits.get(limit));
    let fault = match limit {
        Limit::AliasGrowth => format!("has YAML aliases that make it over {amount} times as large; use fewer"),
        _ => format!("nests deeper than the limit of {amount} levels; flatten it"),
    };
    Error::LimitExceeded(format!("{what} {fault}, {}", limit.or_raise()))
}

/// Counts brackets, since the parser has a bound of its own, at which it would call the file malformed.
pub(super) fn check_nesting(path: &str, json: &[u8], limits: &Limits) -> Result<(), Error> {
    let (mut bytes, mut depth, mut is_quoted) = (json.iter(), 0_usize, false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' => drop(bytes.next()),
            _ if is_quoted => {}
            b'[' | b'{' if depth == limits.nesting => return Err(too_intricate(path, Limit::Nesting, limits)),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn check_shell_lines(carriers: &[Carrier], limits: &Limits) -> Result<(), Error> {
    let Some(deep) = carriers.iter().find(|carrier| carrier.reach.nesting > limits.nesting) else { return Ok(()) };
    Err(too_intricate(format_args!("{}: the command line of {}", deep.place, deep.label()), Limit::Nesting, limits))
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

pub(super) fn check_paths(tree: &Tree, limits: &Limits) -> Result<(), Error> {
    tree.files.keys().try_for_each(|path| limits.check_path(path)).map_err(Error::LimitExceeded)
}

pub(super) fn check_name(path: &str, name: &str) -> Result<(), Error> {
    match name.len() > NAME_BYTES {
        true => Err(Error::LimitExceeded(format!("{path}: the name is longer than {NAME_BYTES} bytes; shorten it"))),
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

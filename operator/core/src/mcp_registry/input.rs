//! The registry's inputs: the values of arguments, variables and headers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};

use crate::plugin::slug;
use crate::text::pattern;

/// Linux passes no longer word to a program. It also bounds a value that names one variable over and over.
const MAX_BYTES: usize = 128 << 10;
/// How many times longer than its own text a value may grow.
const MAX_GROWTH: usize = 8;

static HOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{([^{}\s]+)\}"));

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Input {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub value: Option<String>,
    pub default: Option<String>,
    pub value_hint: Option<String>,
    pub format: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub is_required: bool,
    #[serde(deserialize_with = "or_default")]
    pub is_secret: bool,
    #[serde(deserialize_with = "or_default")]
    pub variables: BTreeMap<String, Input>,
}

/// The registry writes `null` for an empty list.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// A stretch of a value.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(String),
    /// A person must supply it. It has the name of a nested variable, or none if it is the whole input.
    Open(Option<&'a str>),
}

impl Input {
    /// What the registry says that the value is. A secret's default is an example, and never used.
    pub fn given(&self) -> Option<&str> {
        let default = self.default.as_deref().filter(|default| !self.is_secret && !default.is_empty());
        self.value.as_deref().filter(|value| !value.is_empty()).or(default)
    }

    fn is_needed(&self) -> bool {
        self.is_required || self.is_secret
    }

    /// The value, or `None` if it is optional and the registry gives none that can be passed on.
    pub fn pieces(&self) -> Result<Option<Vec<Piece<'_>>>, String> {
        let Some(template) = self.given() else { return Ok(self.is_needed().then(|| vec![Piece::Open(None)])) };
        let own_bytes = template.len() + self.variables.values().filter_map(Self::given).map(str::len).sum::<usize>();
        let mut room = MAX_BYTES.min(own_bytes * MAX_GROWTH);
        let (mut pieces, mut text, mut done) = (Vec::new(), String::new(), 0);
        let (mut is_needed, mut is_open) = (self.is_needed(), false);
        for hole in HOLE.find_iter(template) {
            let name = &template[hole.start() + 1..hole.end() - 1];
            let variable = self.variables.get(name);
            // Publishers write `Bearer {token}` for a secret and declare no such variable.
            let is_implied = self.is_secret && !template[..hole.start()].ends_with('$') && !name.contains('"');
            if variable.is_none() && !is_implied {
                continue;
            }
            text.push_str(&template[done..hole.start()]);
            done = hole.end();
            if let Some(given) = variable.and_then(Self::given) {
                room = room.checked_sub(given.len()).ok_or("its variables make it too long")?;
                text.push_str(given);
            } else {
                is_open = true;
                is_needed |= variable.is_some_and(Self::is_needed);
                pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Open(Some(name))]);
            }
        }
        pieces.push(Piece::Text(text + &template[done..]));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        let flaw = pieces.iter().find_map(|piece| match piece {
            Piece::Text(text) => inert(text).err(),
            Piece::Open(_) => None,
        });
        match flaw {
            Some(cause) if is_needed || self.value.is_some() => Err(cause),
            Some(_) => Ok(None),
            None => Ok((is_needed || !is_open).then_some(pieces)),
        }
    }
}

/// Clients have no way to escape `${`, so text that holds it would read the user's own variables.
pub(super) fn inert(text: &str) -> Result<&str, String> {
    match text.contains("${") {
        true => Err("it holds `${`, which a client would fill from the user's environment".into()),
        false => Ok(text),
    }
}

/// Joins `pieces`, with a placeholder for each that is open. `secret` names it.
pub(super) fn write(pieces: &[Piece], secret: impl Fn(Option<&str>) -> String) -> String {
    let written = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Open(name) => format!("${{{}}}", secret(*name)),
    });
    written.collect()
}

/// `X-Api-Key` as `X_API_KEY`.
pub(super) fn secret_name(name: &str) -> String {
    let name = slug(name).replace('-', "_").to_ascii_uppercase();
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name }
}

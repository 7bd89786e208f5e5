//! A Claude Code marketplace: a list of plugins, each with the place that it comes from.

pub(crate) mod declared;
mod source;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

pub use self::source::EntrySource;
use crate::text::utf8;
use crate::{Error, Object, text};

pub const FILE: &str = ".claude-plugin/marketplace.json";

/// The largest public list is a few megabytes.
const MAX_BYTES: usize = 16 << 20;
/// How much of a name or a value a message quotes.
const QUOTED_BYTES: usize = 200;

/// Entries are judged only when they are asked for, so a bad one fails only itself.
#[derive(Debug, Clone)]
pub struct Marketplace {
    name: String,
    plugin_root: Option<String>,
    entries: Vec<Value>,
    /// Where each name first stands in `entries`.
    positions: BTreeMap<String, usize>,
    /// The new name, or `None` for a plugin that was removed.
    renames: HashMap<String, Option<String>>,
}

/// An entry that can be installed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub source: EntrySource,
    /// For [`Tree::entry`](crate::Tree::entry).
    pub declared: Object,
    /// For [`Tree::notices`](crate::Tree::notices).
    pub notices: Vec<String>,
}

/// An entry as a catalogue shows it. The text is the marketplace's own: escape it to show it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub name: String,
    pub description: Option<String>,
    pub version: Option<String>,
    pub entry: Result<Entry, Error>,
}

impl Marketplace {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::LimitExceeded(format!("{FILE} is larger than {} MiB; split it", MAX_BYTES >> 20)));
        }
        let invalid = |cause: String| Error::InvalidPlugin(format!("{FILE}: {cause}"));
        let mut list: Value = serde_json::from_str(utf8(bytes).map_err(invalid)?)
            .map_err(|error| invalid(format!("it is not JSON: {error}")))?;
        let Some(Value::Array(entries)) = list.get_mut("plugins").map(Value::take) else {
            return Err(invalid("it has no `plugins` list".into()));
        };
        let name = text_of(&list, "name").ok_or_else(|| invalid("it has no `name`".into()))?.to_owned();
        let mut positions = BTreeMap::new();
        for (at, name) in entries.iter().enumerate().filter_map(|(at, entry)| Some((at, text_of(entry, "name")?))) {
            positions.entry(name.to_owned()).or_insert(at);
        }
        let renames = list["renames"].as_object().into_iter().flatten();
        let renames = renames.map(|(old, new)| (old.clone(), new.as_str().map(str::to_owned))).collect();
        let plugin_root = text_of(&list["metadata"], "pluginRoot").map(str::to_owned);
        Ok(Self { name, plugin_root, entries, positions, renames })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first entry called `name`, else the one that it was renamed to.
    pub fn find(&self, name: &str) -> Result<Entry, Error> {
        let (mut current, mut seen) = (name, HashSet::new());
        while seen.insert(current) {
            if let Some(listed) = self.positions.get(current).and_then(|at| self.entries.get(*at)) {
                let mut entry = self.entry(current, listed)?;
                if current != name {
                    let (old, new) = (quote(name), quote(current));
                    entry.notices.push(format!("the marketplace renamed {old} to {new}; ask for it by the new name"));
                }
                return Ok(entry);
            }
            match self.renames.get(current) {
                Some(Some(new)) => current = new,
                Some(None) => {
                    let (name, from) = (quote(name), quote(&self.name));
                    let mend = "remove the install, or name a commit that still lists it";
                    return Err(Error::InvalidSpec(format!("{name} was removed from the marketplace {from}; {mend}")));
                }
                None => break,
            }
        }
        let near: Vec<_> = crate::near::names(name, self.positions.keys().map(String::as_str)).map(quote).collect();
        let mend = match near.is_empty() {
            true => format!("`plugate search` lists the {} that it has", self.positions.len()),
            false => format!("did you mean {}?", near.join(" or ")),
        };
        Err(Error::InvalidSpec(format!("the marketplace {} has no plugin {}; {mend}", quote(&self.name), quote(name))))
    }

    /// Every entry, in the marketplace's order. One without a name is called `plugins[N]`.
    pub fn listing(&self) -> impl Iterator<Item = Listed> {
        self.entries.iter().enumerate().map(|(at, listed)| {
            let own = text_of(listed, "name");
            let name = own.map_or_else(|| format!("plugins[{at}]"), str::to_owned);
            let entry = match own.and_then(|name| self.positions.get(name)) {
                Some(first) if *first == at => self.entry(&name, listed),
                Some(_) => Err(refusal(&name, "an earlier entry has the same name; rename one of them")),
                None => Err(refusal(&name, "it has no `name`")),
            };
            let field = |key| text_of(listed, key).map(str::to_owned);
            Listed { name, description: field("description"), version: field("version"), entry }
        })
    }

    fn entry(&self, name: &str, listed: &Value) -> Result<Entry, Error> {
        let mut notices = Vec::new();
        let source =
            source::read(listed, self.plugin_root.as_deref(), &mut notices).map_err(|cause| refusal(name, &cause))?;
        let at_root = matches!(&source, EntrySource::Folder(folder) if folder.is_empty());
        let declared = declared::of(listed, at_root, &mut notices).map_err(|cause| refusal(name, &cause))?;
        Ok(Entry { source, declared, notices })
    }
}

fn refusal(name: &str, cause: &str) -> Error {
    Error::InvalidPlugin(format!("the marketplace entry {} cannot be installed: {cause}", quote(name)))
}

fn text_of<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str().filter(|text| !text.is_empty())
}

fn quote(text: &str) -> String {
    format!("`{}`", text::cut(text, QUOTED_BYTES))
}

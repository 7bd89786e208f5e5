//! Writing an acceptance into YAML by position, so that every other byte stays.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, ensure};
use plugate_core::text;
use serde_json::{Value, json};
use serde_saphyr::granit_parser::{ScalarStyle, StructureStyle};

use crate::positions::{self, Node, Shape};
use crate::{DEFAULT_NAMESPACE, NamespacedName, parse, scalar};

type Pins = BTreeMap<String, String>;

/// The fields of a spec to write. One that is `None` stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fields {
    pub reference: Option<String>,
    pub accepted: Option<String>,
    pub pins: Option<Pins>,
}

impl Fields {
    fn scalars(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let fields = [("ref", &self.reference), ("acceptInventory", &self.accepted)];
        fields.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)))
    }
}

/// `text` with the fields written. It fails unless parsing the result shows those changes and no other.
pub fn edit(text: &str, changes: &BTreeMap<NamespacedName, Fields>) -> anyhow::Result<String> {
    let mut expected = parse(text)?;
    let is_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    let mut editor = Editor { text, newline: if is_crlf { "\r\n" } else { "\n" }, splices: Vec::new() };
    for (install, node) in positions::installs(text)? {
        if let Some(fields) = changes.get(&install) {
            editor.spec(&node, fields).with_context(|| format!("the spec of {install}"))?;
        }
    }
    let edited = editor.finish();

    for object in &mut expected {
        let fields = name_of(object).and_then(|install| changes.get(&install));
        if let (Some(fields), Some(spec)) = (fields, object.get_mut("spec").and_then(Value::as_object_mut)) {
            spec.extend(fields.scalars().map(|(key, value)| (key.to_owned(), value.into())));
            spec.extend(fields.pins.iter().map(|pins| ("pins".to_owned(), json!(pins))));
        }
    }
    let got = edited.as_deref().and_then(|edited| parse(edited).ok());
    let is_proven = got.is_some_and(|got| without_empty_pins(got) == without_empty_pins(expected));
    edited
        .filter(|_| is_proven)
        .context("an edit would change more or less than was accepted, as YAML anchors can make it")
}

fn name_of(object: &Value) -> Option<NamespacedName> {
    let metadata = object.get("metadata").filter(|_| object["kind"] == "PluginInstall")?;
    let namespace = metadata["namespace"].as_str().unwrap_or(DEFAULT_NAMESPACE);
    Some(NamespacedName { namespace: namespace.into(), name: metadata["name"].as_str()?.into() })
}

fn without_empty_pins(mut objects: Vec<Value>) -> Vec<Value> {
    for spec in objects.iter_mut().filter_map(|object| object.get_mut("spec")?.as_object_mut()) {
        spec.retain(|key, value| key != "pins" || *value != json!({}));
    }
    objects
}

type Entry<'a> = (&'a Node, &'a Node);

struct Editor<'a> {
    text: &'a str,
    newline: &'static str,
    splices: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn spec(&mut self, install: &Node, fields: &Fields) -> anyhow::Result<()> {
        let spec = install.get("spec").context("it comes from a YAML anchor")?;
        let neighbour = ["acceptInventory", "ref", "source"].into_iter().find_map(|key| spec.entry(key));
        let neighbour = neighbour.or(spec.entries().last()).context("it comes from a YAML anchor")?;
        for (key, value) in fields.scalars() {
            // Renovate's rule expects the ref right after the source.
            let after = spec.entry("source").filter(|_| key == "ref").unwrap_or(neighbour);
            self.set(spec, after, key, value);
        }
        let pins = fields.pins.as_ref().filter(|pins| !pins.is_empty() || spec.entry("pins").is_some());
        let Some(pins) = pins else { return Ok(()) };
        let Some(entry @ (_, old)) = spec.entry("pins") else {
            let indent = format!("{}{}  ", self.newline, self.indent(neighbour.0));
            let line = |(key, pin): (&String, &String)| format!("{indent}{}: {}", scalar(key), scalar(pin));
            let value = if is_flow(spec) { format!(" {}", flow(pins)) } else { pins.iter().map(line).collect() };
            self.insert(spec, neighbour, "pins", &value);
            return Ok(());
        };
        let is_stale = |(key, _): &Entry| key.text().is_none_or(|key| !pins.contains_key(key));
        let stale: Vec<_> = old.entries().filter(is_stale).collect();
        match old.entries().last() {
            _ if pins.is_empty() && !is_flow(spec) => self.remove(entry),
            Some(last) if !is_flow(old) || stale.is_empty() => {
                stale.into_iter().for_each(|entry| self.remove(entry));
                pins.iter().for_each(|(key, pin)| self.set(old, last, key, pin));
            }
            _ => {
                let written = self.text.get(old.span.clone()).unwrap_or_default();
                ensure!(
                    !is_flow(old) || !written.contains(" #"),
                    "a comment between the braces of its pins would be lost"
                );
                self.replace(entry, flow(pins));
            }
        }
        Ok(())
    }

    /// Gives `key` this value, in the quotes that it has, or else in a new entry behind `after`.
    fn set(&mut self, mapping: &Node, after: Entry, key: &str, value: &str) {
        let fresh = if is_flow(mapping) { quoted(value) } else { scalar(value) };
        let Some(entry @ (_, old)) = mapping.entry(key) else {
            return self.insert(mapping, after, key, &format!(" {fresh}"));
        };
        match &old.shape {
            Shape::Scalar(text, _) if text == value => {}
            Shape::Scalar(_, ScalarStyle::DoubleQuoted { .. }) => self.replace(entry, quoted(value)),
            Shape::Scalar(_, ScalarStyle::SingleQuoted { .. }) if text::escape(value) == value => {
                self.replace(entry, format!("'{}'", value.replace('\'', "''")))
            }
            _ => self.replace(entry, fresh),
        }
    }

    fn replace(&mut self, entry @ (key, old): Entry, value: String) {
        self.splices.push(match old.shape {
            Shape::Empty | Shape::Scalar(_, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }) => {
                (self.after_colon(key)..self.end(entry), format!(" {value}"))
            }
            _ => (old.span.clone(), value),
        });
    }

    /// `value` is all that follows the colon.
    fn insert(&mut self, mapping: &Node, after @ (above, _): Entry, key: &str, value: &str) {
        // A file whose keys are quoted may be JSON, and must stay so.
        let is_quoted = matches!(above.shape, Shape::Scalar(_, ScalarStyle::DoubleQuoted { .. }));
        // Parsers differ on a bare colon between braces.
        let key = if is_quoted || is_flow(mapping) && key.contains(':') { quoted(key) } else { scalar(key) };
        let new_line = format!("{}{}", self.newline, self.indent(above));
        let (at, gap) = match is_flow(mapping) {
            false => (self.line_end(self.end(after)), new_line),
            true if self.lead(above).trim().is_empty() => (self.end(after), format!(",{new_line}")),
            true => (self.end(after), ", ".to_owned()),
        };
        self.splices.push((at..at, format!("{gap}{key}:{value}")));
    }

    /// Takes the lines of an entry out of a block.
    fn remove(&mut self, entry @ (key, _): Entry) {
        let start = (key.span.start - self.lead(key).len()).saturating_sub(self.newline.len());
        self.splices.push((start..self.line_end(self.end(entry)), String::new()));
    }

    /// `None` if two changes overlap.
    fn finish(mut self) -> Option<String> {
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, new) in &self.splices {
            edited.extend([self.text.get(copied..range.start)?, new]);
            copied = range.end;
        }
        Some(edited + self.text.get(copied..)?)
    }

    fn end(&self, (key, value): Entry) -> usize {
        if matches!(value.shape, Shape::Empty) { self.after_colon(key) } else { value.span.end }
    }

    fn after_colon(&self, key: &Node) -> usize {
        key.span.end + self.text.get(key.span.end..).and_then(|rest| rest.find(':')).map_or(0, |colon| colon + 1)
    }

    fn line_end(&self, from: usize) -> usize {
        self.text.get(from..).and_then(|rest| rest.find(['\r', '\n'])).map_or(self.text.len(), |at| from + at)
    }

    /// What stands before `key` on its line.
    fn lead(&self, key: &Node) -> &str {
        self.text.get(..key.span.start).and_then(|before| before.rsplit(['\r', '\n']).next()).unwrap_or_default()
    }

    fn indent(&self, key: &Node) -> &str {
        let lead = self.lead(key);
        lead.strip_suffix(lead.trim_start()).unwrap_or_default()
    }
}

fn is_flow(mapping: &Node) -> bool {
    matches!(mapping.shape, Shape::Mapping(StructureStyle::Flow))
}

fn quoted(value: &str) -> String {
    text::escape_json(&Value::from(value).to_string()).into_owned()
}

fn flow(pins: &Pins) -> String {
    let entries: Vec<_> = pins.iter().map(|(key, pin)| format!("{}: {}", quoted(key), quoted(pin))).collect();
    format!("{{{}}}", entries.join(", "))
}

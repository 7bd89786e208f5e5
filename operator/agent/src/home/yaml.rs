//! Editing YAML line by line. The caller reads the result back, so a layout that fools this does no harm.

use std::ops::Range;

use anyhow::Result;
use plugate_core::text;
use serde_json::Value;

use super::settings::{Entry, Slot, Syntax, at_mut, is_empty, put, take};

pub(super) struct Yaml;

/// A line of JSON as YAML, which has no surrogate pairs and takes some other characters for line breaks.
pub(crate) fn line(json: &str) -> String {
    text::escape_yaml(json).into_owned()
}

impl Syntax for Yaml {
    fn parse(&self, text: &str) -> Result<Value> {
        // A snippet would quote the file, and with it any credential near the mistake.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        Ok(serde_saphyr::from_str_with_options(text, options)?)
    }

    fn insert(&self, text: &str, entry: &Entry) -> Option<String> {
        let mut lines = Lines::of(text);
        let (block, depth) = lines.find(&entry.parent)?;
        let (head, children) = (block.head, lines.children(&block));
        let inline = head.and_then(|head| lines.inline(head));
        if let (Some(head), Some(inline)) = (head, inline.filter(|_| children.is_empty())) {
            let mut value = self.parse(&lines.0[head][inline]).ok()?;
            if !is_empty(&value) {
                put(at_mut(&mut value, entry.parent.get(depth..)?)?, entry)?;
                lines.set_inline(head, &line(&value.to_string()));
                return Some(lines.0.concat());
            }
            lines.set_inline(head, "");
        }
        let indent =
            children.first().map_or(head.map_or(0, |head| lines.indent(head) + 2), |it| lines.indent(it.start));
        let mut written = String::new();
        write(&entry.alone(), indent, 3_usize.saturating_sub(depth), &mut written);
        let place = if head.is_none() { lines.0.len() } else { block.body.end };
        if let Some(last) = place.checked_sub(1).and_then(|last| lines.0.get_mut(last)).filter(|it| !it.ends_with('\n'))
        {
            last.push('\n');
        }
        lines.0.insert(place, if text.contains("\r\n") { written.replace('\n', "\r\n") } else { written });
        Some(lines.0.concat())
    }

    fn remove(&self, text: &str, parent: &[String], slot: Slot) -> Option<String> {
        let mut lines = Lines::of(text);
        let (block, depth) = lines.find(parent)?;
        let children = lines.children(&block);
        if children.is_empty() {
            let head = block.head?;
            let mut value = self.parse(&lines.0[head][lines.inline(head)?]).ok()?;
            take(at_mut(&mut value, parent.get(depth..)?)?, slot);
            lines.set_inline(head, &line(&value.to_string()));
            return Some(lines.0.concat());
        }
        let (child, empty) = match slot {
            Slot::Key(key) => {
                (children.iter().find(|child| lines.key(child.start).is_some_and(|it| it.0 == key))?, "{}")
            }
            Slot::Index(index) => (children.get(index)?, "[]"),
        };
        lines.0.drain(child.clone());
        if let (Some(head), 1) = (block.head, children.len()) {
            lines.set_inline(head, empty);
        }
        Some(lines.0.concat())
    }
}

/// Block style for `levels` levels, and below them JSON on one line.
fn write(container: &Value, indent: usize, levels: usize, out: &mut String) {
    let margin = " ".repeat(indent);
    for item in container.as_array().into_iter().flatten() {
        out.push_str(&format!("{margin}- {}\n", line(&item.to_string())));
    }
    for (key, value) in container.as_object().into_iter().flatten() {
        out.push_str(&format!("{margin}{}:", line(&Value::from(key.as_str()).to_string())));
        if levels > 1 && (value.is_array() || value.is_object()) && !is_empty(value) {
            out.push('\n');
            write(value, indent + 2, levels - 1, out);
        } else {
            out.push_str(&format!(" {}\n", line(&value.to_string())));
        }
    }
}

/// Each with its line break.
struct Lines(Vec<String>);

struct Block {
    /// The line of its key. The document itself has none.
    head: Option<usize>,
    body: Range<usize>,
}

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.split_inclusive('\n').map(str::to_owned).collect())
    }

    fn indent(&self, number: usize) -> usize {
        self.0[number].len() - self.0[number].trim_start_matches(' ').len()
    }

    /// The block at `path`, or the last one on the way there that has lines of its own, and its depth.
    fn find(&self, path: &[String]) -> Option<(Block, usize)> {
        let mut block = Block { head: None, body: 0..self.0.len() };
        for (depth, key) in path.iter().enumerate() {
            let children = self.children(&block);
            if children.is_empty() {
                return Some((block, depth));
            }
            let child = children.into_iter().find(|child| self.key(child.start).is_some_and(|it| it.0 == *key))?;
            block = Block { head: Some(child.start), body: child.start + 1..child.end };
        }
        Some((block, path.len()))
    }

    /// The lines of each key or item, without the comments that stand between them.
    fn children(&self, block: &Block) -> Vec<Range<usize>> {
        let text = |number: usize| self.0[number].trim();
        let is_item = |number: usize| text(number) == "-" || text(number).starts_with("- ");
        let content = block.body.clone().filter(|it| !matches!(text(*it), "" | "---"));
        let mut children: Vec<Range<usize>> = Vec::new();
        for number in content {
            match children.last_mut() {
                // A list may stand as far left as its key.
                Some(last)
                    if self.indent(number) > self.indent(last.start) || is_item(number) && !is_item(last.start) =>
                {
                    last.end = number + 1;
                }
                // A comment that is indented further went with the child, since it may be the end of a long text.
                _ if text(number).starts_with('#') => {}
                _ => children.push(number..number + 1),
            }
        }
        children
    }

    /// The key that starts a line, and where its colon ends.
    fn key(&self, number: usize) -> Option<(String, usize)> {
        let line = &self.0[number];
        let colons = line.match_indices(':').map(|(colon, _)| colon + 1);
        colons.filter(|end| line[*end..].chars().next().is_none_or(char::is_whitespace)).find_map(|end| {
            let Value::Object(map) = Yaml.parse(line[..end].trim_start()).ok()? else { return None };
            Some((map.into_iter().next()?.0, end))
        })
    }

    /// The value on the line of a key, with the space before it and without a comment after it.
    fn inline(&self, number: usize) -> Option<Range<usize>> {
        let (line, start) = (&self.0[number], self.key(number)?.1);
        let comments = line[start..].match_indices(" #").map(|(found, _)| start + found);
        let end = comments.chain([line.len()]).find(|end| Yaml.parse(&line[start..*end]).is_ok())?;
        Some(start..start + line[start..end].trim_end().len())
    }

    fn set_inline(&mut self, number: usize, value: &str) {
        if let Some(inline) = self.inline(number) {
            self.0[number].replace_range(inline, format!(" {value}").trim_end());
        }
    }
}

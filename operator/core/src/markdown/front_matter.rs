//! Finding and parsing front matter.
//!
//! Claude Code loads a file whose front matter is not YAML, so refusing it would turn away real
//! plugins, and taking a failure for "no fields" would hide hooks and lift an agent's tool limit.
//! Each field is therefore salvaged on its own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::keys::is_known;
use super::{FRONT_BYTES, Markdown, is_space};
use crate::limits::Limit;
use crate::text::yaml_hint;
use crate::{Limits, Object, yaml};

/// Fields that are text, whatever YAML would make of them: `argument-hint: [file]` is no list.
const TEXT: [&str; 3] = ["name", "description", "argument-hint"];
/// Fields that take power away, and so must survive any flaw.
const TOOL_LIMITS: [&str; 3] = ["tools", "disallowedTools", "disallowed-tools"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    /// The block is not YAML, and its fields were read one by one.
    Repaired,
    /// The marks are such that Claude Code sees no front matter.
    LooseMarks,
    /// Three dashes inside a line end the block before its author meant to.
    EndsEarly,
    /// The block is too long for Claude Code, and was not read.
    TooLong,
    /// Text of the block that belongs to no field.
    Unread(String),
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub markdown: Markdown,
    pub flaws: Vec<Flaw>,
    /// The line of each field that starts a line.
    pub lines: BTreeMap<String, usize>,
    /// The line on which the body starts.
    pub body_line: usize,
    /// Ends the warning of [`Flaw::Repaired`], if its cause cannot be seen.
    pub hint: String,
}

/// Any text is a prompt, unless its front matter passes a limit.
pub fn parse(text: &str, limits: &Limits) -> Result<Parsed, Limit> {
    let text = text.trim_prefix('\u{feff}');
    let mut parsed = Parsed::default();
    let mut body = text;
    if let Some((block, rest)) = split(text) {
        parsed.markdown.front = fields(block, &mut parsed.flaws, limits)?;
        body = rest.trim_start_matches([' ', '\t', '\r']);
        body = body.trim_prefix('\n');
        if !block.trim_end_matches([' ', '\t']).ends_with('\n')
            && let Some((meant, _)) =
                split_loosely(text).filter(|(meant, _)| meant.len() > block.replace("\r\n", "\n").len())
        {
            let meant = fields(&meant, &mut Vec::new(), limits)?.into_iter();
            parsed.markdown.front.extend(meant.filter(|(key, _)| TOOL_LIMITS.contains(&key.as_str())));
            parsed.flaws.push(Flaw::EndsEarly);
        }
    } else if let Some((block, rest)) = split_loosely(text) {
        // Two horizontal rules with prose between them are no front matter.
        let mut flaws = vec![Flaw::LooseMarks];
        let front = fields(&block, &mut flaws, limits)?;
        if front.keys().any(|key| is_known(key)) && !flaws.iter().any(|flaw| matches!(flaw, Flaw::Unread(_))) {
            (parsed.markdown.front, parsed.flaws, body) = (front, flaws, rest);
        }
    }
    let head = &text[..text.len() - body.len()];
    parsed.lines = head.lines().zip(1..).filter_map(|(line, at)| Some((key_of(line)?.to_owned(), at))).collect();
    parsed.body_line = head.matches('\n').count() + 1;
    parsed.hint = yaml_hint(head);
    parsed.markdown.body = body.to_owned();
    Ok(parsed)
}

/// As Claude Code splits: the mark opens the file, and the next three dashes anywhere close it.
fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---")?;
    let spaces = rest.len() - rest.trim_start_matches(is_space).len();
    rest[rest[..spaces].rfind('\n')? + 1..].split_once("---")
}

/// As a person would split: after blank lines, with any line ends, up to a closing line or a blank one.
fn split_loosely(text: &str) -> Option<(String, &str)> {
    let (opening, rest) = text.trim_start_matches(is_space).split_once(['\n', '\r'])?;
    if !["---", "---yaml", "---yml"].contains(&opening.trim_end()) {
        return None;
    }
    let mut start = 0;
    let closing = rest.split_inclusive(['\n', '\r']).find_map(|line| {
        start += line.len();
        ["---", "..."].contains(&line.trim_end()).then(|| (start - line.len(), start))
    });
    let blank = || ["\n\n", "\r\n\r\n", "\r\r"].iter().filter_map(|blank| rest.find(blank)).min().map(|at| (at, at));
    let (end, body) = closing.or_else(blank)?;
    Some((rest[..end].replace("\r\n", "\n").replace('\r', "\n"), &rest[body..]))
}

fn fields(block: &str, flaws: &mut Vec<Flaw>, limits: &Limits) -> Result<Object, Limit> {
    if block.len() > FRONT_BYTES {
        flaws.push(Flaw::TooLong);
        return Ok(Object::new());
    }
    let block = block.replace("\r\n", "\n");
    let (preamble, entries) = entries(&block);
    let mut front = match mapping(&block, limits)? {
        Some(front) => front,
        None => {
            flaws.push(Flaw::Repaired);
            let mut front = salvage(&entries, limits)?;
            if preamble.lines().any(|line| !is_blank(line)) {
                if preamble.to_ascii_lowercase().contains("tools") {
                    front.entry("tools").or_insert_with(|| Value::Array(Vec::new()));
                }
                flaws.push(Flaw::Unread(preamble));
            }
            front
        }
    };
    for key in TEXT {
        if let Some(value) = front.get_mut(key).filter(|value| !value.is_string() && !value.is_null()) {
            let written = entries.iter().rfind(|(name, _)| *name == key);
            *value = written.map_or_else(|| value.to_string().into(), |(_, entry)| raw(entry));
        }
    }
    Ok(front)
}

/// Reads each field by itself: as YAML, or else as text.
fn salvage(entries: &[(&str, String)], limits: &Limits) -> Result<Object, Limit> {
    let (mut front, mut broken) = (Object::new(), Vec::new());
    for (key, entry) in entries {
        if let Some(fields) = mapping(entry, limits)? {
            front.extend(fields);
        } else {
            front.insert((*key).to_owned(), if TOOL_LIMITS.contains(key) { without_marks(entry) } else { raw(entry) });
            broken.push(entry);
        }
    }
    // A limit that is indented by mistake ends up inside the broken field above it.
    for line in broken.into_iter().flat_map(|entry| entry.lines()).map(str::trim_start) {
        if let Some(key) = key_of(line).filter(|key| TOOL_LIMITS.contains(key)) {
            front.entry(key).or_insert_with(|| without_marks(line));
        }
    }
    Ok(front)
}

/// `None` if `text` is no YAML mapping, even with spaces for the tabs that indent it.
fn mapping(text: &str, limits: &Limits) -> Result<Option<Object>, Limit> {
    let parse = |text: &str| match yaml::last_wins::<Option<Object>>(text, limits) {
        Ok(fields) => Ok(Some(fields.unwrap_or_default())),
        Err(error) => yaml::exceeded(&error).map_or(Ok(None), Err),
    };
    let fields = parse(text)?;
    if fields.is_some() || !text.contains('\t') {
        return Ok(fields);
    }
    let spaced = text.lines().map(|line| {
        let rest = line.trim_start_matches(['\t', ' ']);
        format!("{}{rest}\n", line[..line.len() - rest.len()].replace('\t', "  "))
    });
    parse(&spaced.collect::<String>())
}

/// The text before the first field, and each field's key with all its lines.
fn entries(block: &str) -> (String, Vec<(&str, String)>) {
    let is_prose = |line: &str| !is_blank(line) && !line.starts_with([' ', '\t', '-']) && key_of(line).is_none();
    let has_prose = block.lines().any(is_prose);
    let (mut preamble, mut entries) = (String::new(), Vec::<(&str, String)>::new());
    for line in block.lines() {
        let in_prose = has_prose && entries.last().is_some_and(|(key, _)| *key == "description");
        if let Some(key) = key_of(line).filter(|key| !in_prose || is_known(key)) {
            entries.push((key, String::new()));
        }
        let text = entries.last_mut().map_or(&mut preamble, |(_, text)| text);
        text.push_str(line);
        text.push('\n');
    }
    (preamble, entries)
}

fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0.trim_end();
    let quoted = ['"', '\''].iter().find_map(|quote| key.strip_circumfix(*quote, *quote));
    let is_word = |key: &&str| key.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    quoted.or(Some(key).filter(is_word)).filter(|key| !key.is_empty())
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn raw(entry: &str) -> Value {
    entry.split_once(':').map_or(entry, |(_, value)| value).trim().into()
}

/// The tools of a broken list. With its bracket, `[Bash` would deny nothing.
fn without_marks(entry: &str) -> Value {
    raw(&entry.replace(['[', ']', '"', '\''], ""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HOOKS: &str = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: x}\n";

    fn parse(text: &str) -> Parsed {
        super::parse(text, &Limits::default()).unwrap()
    }

    fn front(text: &str) -> Value {
        parse(text).markdown.front.into()
    }

    #[test]
    fn hooks_are_found_however_the_block_is_written() {
        let expected = json!({"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]});
        let flow = expected.to_string();
        for text in [
            format!("---\n{HOOKS}---\n"),
            format!("\u{feff}---  \n{HOOKS}---\n").replace('\n', "\r\n"),
            "---\nhooks:\n\tStop:\n\t\t- hooks:\n\t\t\t\t- {type: command, command: x}\n---\n".to_owned(),
            format!("---\ndescription: Use when: x\n{HOOKS}---\n"),
            format!("---\ndescription: *a\nargument-hint: [a] [b]\nhooks: {flow}\n---\n"),
            format!("---\ndescription: \"a\" and \"b\"\n{HOOKS}---\n"),
            format!("---\ndescription: a\nmore text\n{HOOKS}---\n"),
            format!("---\nhooks: {{}}\n{HOOKS}---\n"),
            format!("---\n\"ho\\x6fks\": {flow}\n---\n"),
            format!("---\n{{hooks: {flow}}}\n---\n"),
            format!("---\nmetadata: &a {{hooks: {flow}}}\n<<: *a\n---\n"),
            format!("---\n{HOOKS}  ----text"),
            format!("\n---\n{HOOKS}---\n"),
            format!("---yaml\n{HOOKS}---\n"),
            format!("---\n{HOOKS}...\n"),
            format!("---\n{HOOKS}\nbody"),
            format!("---\n{HOOKS}---\n").replace('\n', "\r"),
        ] {
            assert_eq!(front(&text)["hooks"], expected, "{text:?}");
        }
    }

    #[test]
    fn no_flaw_lifts_a_tool_limit() {
        for text in [
            "---\ndescription: \"a\" and \"b\"\ntools: Read\n---\n",
            "---\ndescription: Examples:\n<example>\nuser: \"hi\"\n</example>\ntools: Read\n---\n",
            "---\ndescription: a --- b\ntools: Read\n---\n",
            "\n---\ntools: Read\n---\n",
            "---\ntools:Read\n---\n",
        ] {
            assert_eq!(front(text)["tools"], "Read", "{text:?}");
        }
        assert_eq!(front("---\n{tools: [Read\n---\n")["tools"], json!([]));
        let long = format!("---\n{}description: a --- b\ntools: Read\n---\n", "# c\n".repeat(30));
        assert_eq!(front(&long.replace('\n', "\r\n"))["tools"], "Read");
    }

    #[test]
    fn lines_of_a_description_are_not_taken_for_fields() {
        let parsed = front("---\ndescription: Examples:\n<example>\nuser: hi\n</example>\nmodel: opus\n---\n");
        assert_eq!(parsed, json!({"description": "Examples:\n<example>\nuser: hi\n</example>", "model": "opus"}));
    }

    #[test]
    fn an_argument_hint_is_text() {
        assert_eq!(
            front("---\nargument-hint: [file]\nname: 1.10\n---\n"),
            json!({"argument-hint": "[file]", "name": "1.10"})
        );
    }

    #[test]
    fn horizontal_rules_are_no_front_matter() {
        let text = "\n---\nSome prose.\n---\nMore.";
        assert_eq!(parse(text).markdown, Markdown { front: Object::new(), body: text.into() });
    }

    #[test]
    fn what_follows_an_early_end_is_body() {
        let parsed = parse("---\ndescription: a --- !`ls`\n---\n");
        assert_eq!((parsed.markdown.body.as_str(), parsed.flaws), ("!`ls`\n---\n", vec![Flaw::EndsEarly]));
    }
}

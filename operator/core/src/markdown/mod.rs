//! Markdown with front matter, read as leniently as Claude Code reads it and written back strictly.

mod front_matter;
pub(crate) mod keys;
pub(crate) mod shell;

use std::fmt::Write as _;

use serde_json::Value;

pub use front_matter::{Flaw, Parsed, parse};

use crate::{Object, text};

/// Claude Code loads no file whose front matter is longer.
const FRONT_BYTES: usize = 64_000;

/// JavaScript's `\s`, which differs from Rust's on U+0085 and U+FEFF.
fn is_space(character: char) -> bool {
    character == '\u{feff}' || character.is_whitespace() && character != '\u{85}'
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Markdown {
    pub front: Object,
    pub body: String,
}

impl Markdown {
    /// A field of the front matter that is text and not empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.front.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    /// One line of JSON for each field: valid YAML that leaves a parser nothing to repair.
    pub fn render(&self) -> String {
        // Without a block of ours in front, a client might find front matter in such a body.
        if self.front.is_empty() && !self.body.trim_start_matches(is_space).starts_with("---") {
            return self.body.clone();
        }
        format!("---\n{}---\n{}", self.front_lines(), self.body)
    }

    /// Whether a client takes the front matter as it is rendered, which can be longer than it was written.
    pub fn fits(&self) -> bool {
        self.front_lines().len() <= FRONT_BYTES
    }

    fn front_lines(&self) -> String {
        let mut rendered = String::new();
        for (key, value) in &self.front {
            let is_plain = key.starts_with(|first: char| first.is_ascii_alphabetic())
                && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
                && !key.contains("--")
                && !text::is_yaml_keyword(key);
            let key = if is_plain { key.clone() } else { flow(&key.as_str().into()) };
            let _ = writeln!(rendered, "{key}: {}", flow(value));
        }
        rendered
    }
}

fn flow(value: &Value) -> String {
    // Claude Code ends the front matter at the first three dashes, even inside quotes.
    let json = value.to_string().replace("---", r"-\u002d-").replace("---", r"-\u002d-");
    text::escape_yaml(&json).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_written_reads_back_the_same() {
        for dashes in 1..12 {
            let text = format!("a{}b \u{202e}\u{85}\u{e0041}\n\"q\": #", "-".repeat(dashes));
            let Value::Object(front) =
                json!({"description": text, "a---b": [1, {"c": null}], "? x": true, "null": "a", "No": 1})
            else {
                panic!()
            };
            let markdown = Markdown { front, body: "---\nhooks: {}\n---\n".into() };
            let parsed = parse(&markdown.render(), &crate::Limits::default()).unwrap();
            assert_eq!((parsed.markdown, parsed.flaws), (markdown, vec![]));
        }
    }

    #[test]
    fn a_body_that_looks_like_front_matter_stays_a_body() {
        let markdown = Markdown { front: Object::new(), body: "---\nhooks: {}\n---\n".into() };
        assert_eq!(parse(&markdown.render(), &crate::Limits::default()).unwrap().markdown, markdown);
    }
}

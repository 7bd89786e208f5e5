//! Reading untrusted text, and showing it so that it stays text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Compiles a pattern that is part of this program.
#[expect(clippy::expect_used, reason = "the patterns are literals, and tests run each of them")]
pub(crate) fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a built-in pattern compiles")
}

/// Characters that move the cursor, reorder text, or look like a space or like nothing.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[[\p{Cc}\p{Cf}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}\u{FFFE}\u{FFFF}]--[ ]]")
});

fn replace_hidden(text: &str, write: impl Fn(char) -> String) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Cow::Borrowed(text);
    }
    HIDDEN.replace_all(text, |found: &Captures| found[0].chars().map(&write).collect::<String>())
}

/// Writes each control, bidi or invisible character as `\u{202E}`, line breaks included.
pub fn escape(text: &str) -> Cow<'_, str> {
    replace_hidden(text, |hidden| format!("\\u{{{:04X}}}", u32::from(hidden)))
}

/// Rewrites one line of JSON with JSON's own escapes for the characters that [`escape`] shows.
/// A parser still gets the raw text.
pub fn escape_json(line: &str) -> Cow<'_, str> {
    replace_hidden(line, |hidden| {
        hidden.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
    })
}

/// The same for JSON that a YAML parser will read, which has no surrogate pairs.
pub fn escape_yaml(line: &str) -> Cow<'_, str> {
    replace_hidden(line, |hidden| format!("\\U{:08x}", u32::from(hidden)))
}

/// A file's text without its byte-order mark, or why it has none.
pub fn utf8(bytes: &[u8]) -> Result<&str, String> {
    utf8_with_mark(bytes).map(|text| text.trim_prefix('\u{feff}'))
}

/// As [`utf8`], for a file that is written back.
pub fn utf8_with_mark(bytes: &[u8]) -> Result<&str, String> {
    // Without its mark, UTF-16 is valid UTF-8 in which every other byte is a NUL.
    let text = str::from_utf8(bytes).ok().filter(|_| !bytes.iter().take(2).any(|byte| *byte == 0));
    text.ok_or_else(|| "it is not UTF-8 text; save it as UTF-8".into())
}

/// Ends a YAML parser's error, if `yaml` has what is pasted from web pages and cannot be seen.
pub fn yaml_hint(yaml: &str) -> String {
    let line = yaml.lines().position(|line| line.contains('\u{a0}'));
    line.map_or_default(|at| format!("; line {} has a no-break space, which is no space to YAML", at + 1))
}

/// Shortens `text` to at most `bytes`, and says so at its end.
pub fn cut(text: &str, bytes: usize) -> Cow<'_, str> {
    const MARK: &str = "… (cut)";
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    let end = text.floor_char_boundary(bytes.saturating_sub(MARK.len()));
    Cow::Owned(format!("{}{MARK}", &text[..end]))
}

/// Rewrites every string in `value`, and no key.
pub fn each_text(value: &mut Value, rewrite: &mut impl FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_text(field, rewrite)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(
            escape("ls\r\u{1b}[2K\u{202e}\u{200b}\u{a0}\u{e0041}"),
            r"ls\u{000D}\u{001B}[2K\u{202E}\u{200B}\u{00A0}\u{E0041}"
        );
    }

    #[test]
    fn visible_text_of_any_script_is_left_alone() {
        assert_eq!(escape("naïve 審査 ✓"), "naïve 審査 ✓");
    }

    #[test]
    fn escaped_json_parses_to_the_raw_text() {
        let raw = "a\u{202e}\u{e0041}\u{7f}";
        let json = serde_json::to_string(raw).unwrap();
        let escaped = escape_json(&json);
        assert!(escaped.is_ascii());
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), raw);
    }

    #[test]
    fn a_cut_fits_and_falls_between_characters() {
        assert_eq!(cut(&"é".repeat(20), 14), "éé… (cut)");
        assert_eq!(cut("short", 14), "short");
    }
}

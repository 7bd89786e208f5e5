//! Writing a word for `sh`, where a client has no other way to fill in a placeholder.

use crate::placeholder::{self, Placeholder};

/// `text` as one quoted word. `expand` gives the shell's expression for a placeholder, or `None` to keep it as text.
pub(in crate::target) fn word(text: &str, mut expand: impl FnMut(&Placeholder) -> Option<String>) -> String {
    let (mut word, mut done) = (String::new(), 0);
    for found in placeholder::find(text) {
        if let Some(expression) = expand(&found) {
            word.extend([escaped(&text[done..found.span.start]), expression]);
            done = found.span.end;
        }
    }
    format!("\"{word}{}\"", escaped(&text[done..]))
}

/// The expression that reads a placeholder's variable, with its default.
pub(in crate::target) fn variable(found: &Placeholder) -> String {
    match found.default {
        Some(default) => format!("${{{}:-\"{}\"}}", found.name, escaped(default)),
        None => format!("${{{}}}", found.name),
    }
}

pub(in crate::target) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// For a place between double quotes. The `""` hides `${` from a client that fills it in before the shell does.
pub(in crate::target) fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('`', r"\`").replace('$', r"\$").replace("${", "$\"\"{")
}

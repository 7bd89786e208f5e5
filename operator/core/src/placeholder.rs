//! `${NAME}` and `${NAME:-default}`, as Claude Code expands them in servers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

pub const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";
pub const PLUGIN_DATA: &str = "CLAUDE_PLUGIN_DATA";
pub const PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([A-Za-z_][A-Za-z0-9_.]*)(?::-([^}]*))?\}"));

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Placeholder<'a> {
    /// A variable, or `user_config.KEY`.
    pub name: &'a str,
    pub default: Option<&'a str>,
    pub span: Range<usize>,
}

impl Placeholder<'_> {
    /// Whether the client fills it with one of its own folders.
    pub fn is_folder(&self) -> bool {
        [PLUGIN_ROOT, PLUGIN_DATA, PROJECT_DIR].contains(&self.name)
    }

    /// Whether someone must supply a value.
    pub fn is_required(&self) -> bool {
        !self.is_folder() && self.default.is_none()
    }
}

pub(crate) fn find(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    PLACEHOLDER.captures_iter(text).filter_map(|found| {
        Some(Placeholder {
            name: found.get(1)?.as_str(),
            default: found.get(2).map(|default| default.as_str()),
            span: found.get(0)?.range(),
        })
    })
}

/// Replaces each placeholder for which `with` has an answer, in one pass.
pub(crate) fn replace(text: &str, mut with: impl FnMut(&Placeholder) -> Option<String>) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for placeholder in find(text) {
        if let Some(value) = with(&placeholder) {
            replaced.push_str(&text[done..placeholder.span.start]);
            replaced.push_str(&value);
            done = placeholder.span.end;
        }
    }
    replaced + &text[done..]
}

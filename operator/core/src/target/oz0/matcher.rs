//! A tool hook's matcher in a node's terms, and the calls that it is after.

use std::collections::BTreeSet;

use super::names::Names;
use crate::target::tools::{CLAUDE_TOOLS, MCP, expression, is_list, is_name_letter, matches_all};

pub(super) const MATCHER_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Matcher {
    /// In RE2's syntax. `None` matches every call.
    pub expression: Option<String>,
    /// Whether the expression must match the whole name.
    pub exact: bool,
    /// The IDs of the plugin's servers whose calls it may match.
    pub servers: BTreeSet<String>,
    pub matches_claude: bool,
    /// The MCP tools that it names and that are none of this plugin's on a node.
    pub foreign: Vec<String>,
}

impl Matcher {
    /// An `Err` says why the hook does not carry over.
    pub(super) fn read(written: &str, names: &Names) -> Result<Self, String> {
        if matches_all(written) {
            Ok(Self { servers: names.ids.iter().cloned().collect(), matches_claude: true, ..Self::default() })
        } else if is_list(written) {
            Ok(Self::of_names(written, names))
        } else {
            Self::of_expression(written, names)
        }
    }

    fn of_names(written: &str, names: &Names) -> Self {
        let (mut matcher, mut listed) = (Self { exact: true, ..Self::default() }, Vec::new());
        for name in written.split([',', '|']).map(str::trim).filter(|name| !name.is_empty()) {
            if let Some(own) = names.own(name).filter(|own| own.function().is_some()) {
                matcher.servers.insert(own.id.to_owned());
                listed.push(own.in_session());
                continue;
            }
            match name.starts_with(MCP) {
                true => matcher.foreign.push(name.to_owned()),
                false => matcher.matches_claude = true,
            }
            listed.push(name.to_owned());
        }
        Self { expression: Some(listed.join("|")), ..matcher }
    }

    fn of_expression(written: &str, names: &Names) -> Result<Self, String> {
        let (mut renamed, mut foreign, mut unread) = (String::new(), Vec::new(), String::new());
        for piece in written.split_inclusive(|letter| !is_name_letter(letter)) {
            let (word, after) = piece.split_at(piece.trim_end_matches(|letter| !is_name_letter(letter)).len());
            let (before, name) = word.split_at(word.find(MCP).unwrap_or(0));
            let own = names.own(name);
            renamed.extend([before, &own.as_ref().map_or_else(|| name.to_owned(), |own| own.in_session()), after]);
            match name.strip_prefix(MCP) {
                _ if own.is_some() => {}
                Some(rest) if rest.contains("__") => foreign.push(name.to_owned()),
                _ => unread.push_str(piece),
            }
        }
        let compiled = expression::compile(&renamed).ok_or(
            "RE2 and JavaScript do not read its matcher alike; \
             write it without look-around, back-references, flags and named groups",
        )?;
        if unread.contains("plugin_")
            || unread.contains("__plugin")
            || names.changed.iter().any(|it| unread.contains(it))
        {
            return Err("its matcher holds a piece of a tool's name that differs on a node; \
                        write each server in full, as mcp__SERVER__"
                .to_owned());
        }
        // Function names are not known before a server runs, so any of the servers may match.
        Ok(Self {
            servers: names.ids.iter().cloned().collect(),
            matches_claude: CLAUDE_TOOLS.split_ascii_whitespace().any(|tool| compiled.is_match(tool.as_bytes())),
            expression: Some(renamed),
            exact: false,
            foreign,
        })
    }
}

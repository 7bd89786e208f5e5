//! A tool hook's matcher in a client's terms, and the calls that it would miss there.

use super::{Losses, Port};
use crate::target::tools::{CLAUDE_TOOLS, MCP, OF_PLUGIN, Renaming, expression, is_list, is_name_letter, matches_all};

/// How a client names tool calls to a hook.
pub(in crate::target) enum Tools {
    /// As Claude Code does, and its matchers are JavaScript too.
    Alike,
    /// Only these of Claude's own, and MCP tools as Claude Code names them.
    Adapted(&'static [&'static str]),
    /// Only these of Claude's own, and MCP tools as `mcp__PLUGIN_SERVER__FUNCTION` with `_` for every `-`.
    Prefixed(&'static [&'static str]),
}

impl Port<'_> {
    /// An `Err` says why the hook does not carry over.
    pub(super) fn matcher(
        &self,
        written: &str,
        tools: &Tools,
        renaming: &Renaming,
        losses: &mut Losses,
    ) -> Result<String, String> {
        let (client, written) = (self.client, renaming.apply(written));
        let (seen, matcher) = match tools {
            Tools::Alike => return Ok(written),
            Tools::Adapted(seen) => (seen, written.clone()),
            Tools::Prefixed(seen) => (seen, prefixed(&written)),
        };
        if matches_all(&written) {
            if !seen.contains(&"Edit") {
                losses.add("the edits", format_args!("{client} passes them in a form of its own"));
            }
            return Ok(matcher);
        }
        if matches!(tools, Tools::Prefixed(_)) && matcher.contains("plugin") {
            return Err(format!(
                "its matcher holds a piece of a tool's name that differs in {client}; \
                 write each server in full, as mcp__plugin_PLUGIN_SERVER__"
            ));
        }
        let claude = CLAUDE_TOOLS.split_ascii_whitespace();
        let (mut wanted, has_others): (Vec<_>, _) = if is_list(&matcher) {
            let names = matcher.split([',', '|']).map(str::trim).filter(|name| !name.is_empty());
            (names.clone().filter(|name| !name.starts_with(MCP)).collect(), matcher.contains(MCP))
        } else {
            let compiled = expression::compile(&matcher).ok_or_else(|| {
                format!("{client} and JavaScript do not read its matcher alike; write it without look-around and flags")
            })?;
            let wanted: Vec<_> = claude.filter(|tool| compiled.is_match(tool.as_bytes())).collect();
            let is_after_mcp = wanted.is_empty() || matcher.contains("mcp") || matcher.contains("__");
            (wanted, is_after_mcp)
        };
        // Claude Code itself has folded this tool into `Edit`.
        if wanted.contains(&"Edit") {
            wanted.retain(|tool| *tool != "MultiEdit");
        }
        let (reached, missed): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|tool| seen.contains(tool));
        let (missed, why) = (missed.join(", "), format!("{client} passes no such call in Claude Code's form"));
        if reached.is_empty() && !has_others {
            return Err(format!("it is after {missed}, and {why}"));
        }
        if !missed.is_empty() {
            losses.add(format_args!("the {missed} calls"), why);
        }
        // Only Claude Code takes commas and spaces in a list.
        Ok(if is_list(&matcher) { matcher.replace(' ', "").replace(',', "|") } else { matcher })
    }
}

/// The matcher for [`Tools::Prefixed`]. A dash in a character class is no part of a name.
pub(in crate::target) fn prefixed(matcher: &str) -> String {
    let (mut respelled, mut in_class) = (String::new(), false);
    for piece in matcher.split_inclusive(|letter| !is_name_letter(letter)) {
        let (word, after) = piece.split_at(piece.trim_end_matches(|letter| !is_name_letter(letter)).len());
        respelled.push_str(&if in_class { word.to_owned() } else { word.replace(OF_PLUGIN, MCP).replace('-', "_") });
        respelled.push_str(after);
        in_class = after == "[" || in_class && after != "]";
    }
    respelled
}

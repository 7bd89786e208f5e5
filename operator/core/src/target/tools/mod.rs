//! Claude Code's names for tools, and its ways to match them.

pub(super) mod expression;

use serde_json::Value;

use crate::Plugin;
use crate::read::MANIFEST;
use crate::text::utf8;

pub(super) const MCP: &str = "mcp__";
pub(super) const OF_PLUGIN: &str = "mcp__plugin_";

/// An expression that matches one of these is after Claude's own tools.
pub(super) const CLAUDE_TOOLS: &str = "Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode EnterWorktree ExitPlanMode \
    ExitWorktree Glob Grep KillShell LS LSP Monitor MultiEdit NotebookEdit NotebookRead PowerShell Read SendMessage \
    Skill Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Write";

pub(super) fn matches_all(written: &str) -> bool {
    ["", "*"].contains(&written)
}

/// Whether a matcher is a list of exact names, and so no expression.
pub(super) fn is_list(matcher: &str) -> bool {
    matcher.chars().all(|letter| is_name_letter(letter) || " ,|".contains(letter))
}

/// The name that the author's matchers hold, even if an overlay renames the plugin.
pub(super) fn authors_name(plugin: &Plugin) -> Option<String> {
    let written = || {
        let manifest: Value = serde_json::from_str(utf8(plugin.tree.files.get(MANIFEST)?.bytes()).ok()?).ok()?;
        manifest["name"].as_str().map(String::from)
    };
    written().or_else(|| plugin.tree.folder.clone())
}

/// What the plugin's tools start with under the name that its author gave it, and under the one that it has.
pub(super) struct Renaming([String; 2]);

impl Renaming {
    pub(super) fn of(plugin: &Plugin) -> Self {
        let name = &plugin.about.name;
        let names = [&authors_name(plugin).unwrap_or_else(|| name.clone()), name];
        Self(names.map(|name| format!("{OF_PLUGIN}{}_", spelled(name))))
    }

    pub(super) fn apply(&self, written: &str) -> String {
        written.replace(&self.0[0], &self.0[1])
    }
}

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// `name` as clients write it in the name of a tool.
pub fn spelled(name: &str) -> String {
    name.replace(|letter| !is_name_letter(letter), "_")
}

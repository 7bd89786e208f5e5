//! From Claude Code's names for the plugin's MCP tools to those of a harness session.

use std::collections::HashMap;

use super::servers::servers_of;
use crate::target::tools::{MCP, authors_name, spelled};
use crate::{Object, Plugin};

/// How many `__` of a name are tried as the end of its server, so that time stays linear.
const SPLITS: usize = 16;

pub(super) struct Names {
    /// The IDs of the servers that carry over.
    pub ids: Vec<String>,
    /// The names that are not their server's ID, as Claude Code spells them.
    pub changed: Vec<String>,
    /// What may follow `mcp__`, with the server's ID if it carries over.
    aliases: HashMap<String, Option<String>>,
}

/// A server of the plugin, and what a name holds after it.
pub(super) struct Own<'a> {
    pub id: &'a str,
    /// Empty, or `__` and a function.
    pub rest: &'a str,
}

impl Own<'_> {
    pub(super) fn in_session(&self) -> String {
        format!("{MCP}{}{}", self.id, self.rest)
    }

    pub(super) fn function(&self) -> Option<&str> {
        self.rest.strip_prefix("__").filter(|function| !["", "*"].contains(function))
    }
}

impl Names {
    pub(super) fn new(plugin: &Plugin, tools: &Object) -> Self {
        let plugin_names = [Some(plugin.about.name.clone()), authors_name(plugin)];
        let (mut aliases, mut changed) = (HashMap::new(), Vec::new());
        for (_, server) in servers_of(plugin) {
            let id = tools.contains_key(&server.tool_id).then(|| server.tool_id.clone());
            let name = spelled(&server.name);
            // A server's name wins over another's ID, because authors write names.
            aliases.entry(server.tool_id.clone()).or_insert(id.clone());
            for plugin_name in plugin_names.iter().flatten() {
                aliases.insert(format!("plugin_{}_{name}", spelled(plugin_name)), id.clone());
            }
            changed.extend(id.as_ref().filter(|id| **id != name && !name.is_empty()).map(|_| name.clone()));
            aliases.insert(name, id);
        }
        Self { ids: tools.keys().cloned().collect(), changed, aliases }
    }

    /// Reads `mcp__plugin_PLUGIN_SERVER__TOOL` or `mcp__SERVER__TOOL`, if that server carries over.
    pub(super) fn own<'a>(&'a self, name: &'a str) -> Option<Own<'a>> {
        let name = name.strip_prefix(MCP)?;
        let splits = name.match_indices('_').map(|(at, _)| at).filter(|at| name[*at..].starts_with("__"));
        let ends: Vec<_> = splits.take(SPLITS).chain([name.len()]).collect();
        let (id, end) = ends.into_iter().rev().find_map(|end| Some((self.aliases.get(&name[..end])?, end)))?;
        Some(Own { id: id.as_deref()?, rest: &name[end..] })
    }
}

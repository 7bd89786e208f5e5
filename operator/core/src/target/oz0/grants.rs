//! The tools of an agent's harness session: never more than Claude Code would give it.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::names::Names;
use crate::Object;
use crate::target::tools::{MCP, is_name_letter};

const DEFAULT: [&str; 6] = ["Read", "Write", "Edit", "Glob", "Grep", "Bash"];
const RESOURCE_TOOLS: [&str; 2] = ["ListMcpResourcesTool", "ReadMcpResourceTool"];

#[derive(Default)]
pub(super) struct Grants {
    pub tools: Vec<String>,
    /// The tools that the agent has in Claude Code and not here, each with the reason.
    pub losses: Vec<(String, &'static str)>,
}

impl Grants {
    /// `has_servers` says whether sessions run the plugin's servers.
    pub(super) fn of(front: &Object, names: &Names, has_servers: bool) -> Self {
        let mut grants = Self::default();
        let mut rules = front.get("tools").map_or(Some(vec!["*"]), rules).unwrap_or_else(|| {
            grants.losses.push(("list".to_owned(), "`tools` is no text or list of texts, so the agent gets none"));
            Vec::new()
        });
        let mut seen = HashSet::new();
        rules.retain(|rule| seen.insert(*rule));
        for rule in rules {
            grants.grant(rule, names, has_servers);
        }
        let mut seen = HashSet::new();
        grants.tools.retain(|tool| seen.insert(tool.clone()));
        for denied in ["disallowedTools", "disallowed-tools"].into_iter().filter_map(|key| front.get(key)) {
            grants.deny(denied, names);
        }
        grants
    }

    fn grant(&mut self, rule: &str, names: &Names, has_servers: bool) {
        if rule == "*" {
            self.tools.extend(DEFAULT.map(String::from));
            return self.tools.extend(names.ids.iter().filter(|_| has_servers).map(|id| format!("{MCP}{id}")));
        }
        let why = match names.own(rule) {
            _ if !rule.trim_end_matches("__*").chars().all(is_name_letter) => {
                "a session takes whole tools by name, and the whole tool would allow more"
            }
            _ if RESOURCE_TOOLS.contains(&rule) => "a session is offered no resources of a server",
            Some(_) if !has_servers => "sessions run the plugin's servers only with harnessExtras",
            Some(own) if own.function().is_some() => return self.tools.push(own.in_session()),
            Some(own) => return self.tools.push(format!("{MCP}{}", own.id)),
            None if rule.starts_with(MCP) => "it is of no server that this plugin has on a node",
            None => return self.tools.push(rule.to_owned()),
        };
        self.losses.push((rule.to_owned(), why));
    }

    /// A session has no list of refusals, so a tool that is denied in part is taken away whole.
    fn deny(&mut self, denied: &Value, names: &Names) {
        const IN_PART: &str = "disallowedTools denies a part of it, and a session takes whole tools";
        const PERHAPS: &str = "a wildcard in disallowedTools may cover it under Claude Code's name for it";
        let Some(rules) = rules(denied) else {
            let why = "disallowedTools is no text or list of texts, so it may deny any tool";
            return self.losses.extend(self.tools.drain(..).map(|tool| (tool, why)));
        };
        let mut left: BTreeSet<_> = self.tools.iter().cloned().collect();
        for rule in rules {
            let name = rule.split('(').next().unwrap_or(rule);
            let mut partly = Vec::new();
            match (names.own(name), name.split_once('*')) {
                (Some(own), wildcard) => {
                    let server = format!("{MCP}{}", own.id);
                    if left.remove(&server) && own.function().is_some() {
                        partly.push(server.clone());
                    }
                    match own.function().filter(|_| wildcard.is_none()) {
                        Some(_) => drop(left.remove(&own.in_session())),
                        None => {
                            drop(remove_from(&mut left, &format!("{server}__{}", stem(own.function().unwrap_or("")))))
                        }
                    }
                }
                // It may stand for Claude Code's longer name of any of the servers.
                (None, Some((start, _))) if start.strip_prefix(MCP).is_some_and(|rest| !rest.contains("__")) => {
                    let removed = remove_from(&mut left, MCP);
                    self.losses.extend(removed.into_iter().filter(|_| rule != "mcp__*").map(|tool| (tool, PERHAPS)));
                }
                (None, Some((start, _))) => drop(remove_from(&mut left, start)),
                (None, None) => {
                    // `Task` is the earlier name of `Agent`.
                    let spellings = if ["Agent", "Task"].contains(&name) { vec!["Agent", "Task"] } else { vec![name] };
                    let removed = spellings.into_iter().filter_map(|name| left.take(name));
                    partly.extend(removed.filter(|_| name != rule));
                }
            }
            self.losses.extend(partly.into_iter().map(|tool| (tool, IN_PART)));
        }
        self.tools.retain(|tool| left.contains(tool));
    }
}

/// What stands before the first wildcard.
fn stem(pattern: &str) -> &str {
    pattern.split('*').next().unwrap_or(pattern)
}

/// Removes and returns the tools whose names begin with `start`.
fn remove_from(tools: &mut BTreeSet<String>, start: &str) -> Vec<String> {
    let found: Vec<_> = tools.range(start.to_owned()..).take_while(|tool| tool.starts_with(start)).cloned().collect();
    found.iter().filter_map(|tool| tools.take(tool)).collect()
}

/// Splits at commas and spaces, but not inside the brackets of a rule such as `Bash(git add *)`.
fn rules(value: &Value) -> Option<Vec<&str>> {
    let texts = match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<_>>()?,
        other => vec![other.as_str()?],
    };
    let mut rules = Vec::new();
    for text in texts {
        let mut depth = 0_usize;
        let parts = text.split(|letter: char| {
            match letter {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && (letter == ',' || letter.is_whitespace())
        });
        // Front matter that is not YAML leaves a list as text, with its brackets and quotes.
        rules.extend(parts.map(|rule| rule.trim_matches(['[', ']', '"', '\''])).filter(|rule| !rule.is_empty()));
        if depth > 0 {
            return None;
        }
    }
    Some(rules)
}

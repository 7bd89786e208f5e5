//! One hook, whichever file declared it.

use std::time::Duration;

use plugate_core::target::{DEFAULT_TIMEOUT, LONGEST_TIMEOUT};
use serde::Deserialize;

use super::Event;
use super::answer::Decision;
use super::matcher::Matcher;

#[derive(Debug, Clone)]
pub(super) struct Handler {
    pub matcher: Matcher,
    pub scope: Scope,
    /// An `Err` says why it cannot be started.
    pub command: Result<CommandLine, String>,
    pub timeout: Duration,
    /// Whether a crash, or a failure to start, denies.
    pub failure_denies: bool,
    pub on_timeout: Decision,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct CommandLine {
    pub command: String,
    /// With these, even none, no shell reads the command.
    pub args: Option<Vec<String>>,
    pub shell: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) enum Scope {
    Everything,
    /// The calls of the servers with these IDs.
    Servers(Vec<String>),
    /// The jobs of these agents, and those whose event names none.
    Agents(Vec<String>),
}

impl Handler {
    pub fn sees(&self, event: &Event) -> bool {
        let is_in_scope = match &self.scope {
            Scope::Everything => true,
            Scope::Servers(ids) => event
                .text("tool_name")
                .is_none_or(|tool| ids.iter().any(|id| tool.starts_with(&format!("mcp__{id}__")))),
            Scope::Agents(names) => event.text("agent_type").is_none_or(|agent| names.iter().any(|name| name == agent)),
        };
        is_in_scope && self.matcher.matches(event)
    }
}

pub(super) fn timeout(asked: Option<Duration>) -> Duration {
    asked.filter(|asked| !asked.is_zero()).unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
}

/// To deny a stop is to keep the agent going, so a hook that always hangs would never let it stop.
pub(super) fn on_timeout(event: &str, asked: Option<&str>) -> Decision {
    match (event, asked) {
        ("Stop" | "SubagentStop", _) | (_, Some("allow")) => Decision::None,
        ("PreToolUse", Some("escalate")) => Decision::Ask,
        _ => Decision::Deny,
    }
}

//! Command hooks, which one tool answers: the node's hook runner.

use std::time::Duration;

use serde_json::{Value, json};

use super::matcher::{MATCHER_BYTES, Matcher};
use super::names::Names;
use super::values::NO_PROJECT;
use super::{Draft, NO_FIELD, fields, limits, numbered, refusal};
use crate::overlay::OnTimeout;
use crate::placeholder::PROJECT_DIR;
use crate::plugin::{Carrier, Hook, Role, slug};
use crate::target::tools::matches_all;
use crate::target::{command_hook, live};
use crate::{Error, Object, Warning};

/// Of a hook that asks for none.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Here and in `plugate hook-run`, a longer one is cut to this.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The keys of a handler that are written, or that change nothing once the hook is known to carry over.
const HANDLER_KEYS: [&str; 9] =
    ["type", "command", "args", "shell", "timeout", "onFailure", "async", "asyncRewake", "once"];

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    ToolCall,
    Job,
}

/// What a hook on `event` answers on a node.
fn point(event: &str) -> Option<(&'static str, Subject)> {
    match event {
        "PreToolUse" => Some(("pre_tool_call", Subject::ToolCall)),
        "PostToolUse" => Some(("post_tool_call", Subject::ToolCall)),
        "UserPromptSubmit" => Some(("job_start", Subject::Job)),
        "Stop" => Some(("job_stop", Subject::Job)),
        "SessionEnd" => Some(("job_end", Subject::Job)),
        _ => None,
    }
}

impl Draft<'_> {
    /// Adds the hook runner to `tools` if a hook carries over, and returns the manifest's `hooks`.
    pub(super) fn hooks(&mut self, names: &Names, agents: &Object, tools: &mut Object) -> Result<Value, Error> {
        let plugin = self.plugin;
        let settings = &plugin.overlay.hooks;
        let fixed = settings.timeout.as_deref().and_then(limits::duration);
        let mut handlers = Vec::new();
        for carrier in live(plugin).filter(|carrier| carrier.role == Role::Hook) {
            let converted = match Hook::of(carrier) {
                Some(hook) => self.hook(carrier, &hook, names, agents, fixed)?,
                None => Err("it cannot be read".to_owned()),
            };
            match converted {
                Ok(handler) => {
                    handlers.push(handler);
                    self.processes.push(carrier);
                }
                Err(why) => self.out.lose(carrier, why),
            }
        }
        if handlers.is_empty() {
            return Ok(Value::Null);
        }
        if let Some(asked) = fixed.filter(|asked| *asked > LONGEST_TIMEOUT) {
            let what = format!("the overlay's hooks.timeout {}", limits::written(asked));
            self.out.warnings.push(Warning::lost(None, what, clamped()));
        }
        // The overlay and its approvals know a server by its ID, so the runner is the one that yields.
        let id = numbered(&format!("{}-hooks", slug(&plugin.about.name)), |id| tools.contains_key(id));
        let runner =
            json!({"command": "orchestrator-zero-node", "args": ["hook-runner"], "config": {"hooks": handlers}});
        tools.insert(id.clone(), runner);
        Ok(json!({
            "tool": id,
            "timeout": limits::written(fixed.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)),
            "on_timeout": settings.on_timeout.unwrap_or(OnTimeout::Deny),
        }))
    }

    /// The outer `Err` refuses the plugin, and the inner one says why the hook does not carry over.
    fn hook(
        &mut self,
        carrier: &Carrier,
        hook: &Hook,
        names: &Names,
        agents: &Object,
        fixed: Option<Duration>,
    ) -> Result<Result<Object, String>, Error> {
        let Some((answers, subject)) = point(&hook.event) else {
            return Ok(Err(format!("a node has no {} event", hook.event)));
        };
        if let Some(why) = obstacle(hook) {
            return Ok(Err(why));
        }
        let mut written = fields(json!({"answers": answers, "event": hook.event}));
        if subject == Subject::ToolCall {
            let text = hook.matcher().unwrap_or_default();
            check_length(carrier, text)?;
            let matcher = match Matcher::read(text, names) {
                Ok(matcher) => matcher,
                Err(why) => return Ok(Err(why)),
            };
            check_length(carrier, matcher.expression.as_deref().unwrap_or_default())?;
            written.extend(fields(json!({"matcher": matcher.expression, "exact": matcher.exact.then_some(true)})));
            written.insert("scope".into(), self.tool_scope(carrier, &matcher));
        } else {
            if agents.is_empty() {
                self.never_fires(carrier, "it sees only jobs of the plugin's agents, and there are none");
            }
            written.insert("scope".into(), json!({"jobs": "own-agents"}));
        }
        let handler = &carrier.declaration.served["handler"];
        written.insert("command".into(), handler["command"].clone());
        // Even an empty `args` means that no shell reads the command.
        let form = ["args", "shell"].into_iter().find(|key| !handler[key].is_null());
        written.extend(form.map(|key| (key.to_owned(), handler[key].clone())));
        let timeout = fixed.unwrap_or_else(|| self.own_timeout(carrier, &handler["timeout"]));
        written.extend(fields(json!({
            "timeout": limits::written(timeout.min(LONGEST_TIMEOUT)),
            "on_failure": (handler["onFailure"] == "block").then_some("deny"),
        })));
        let others = hook.handler.keys().filter(|key| !HANDLER_KEYS.contains(&key.as_str()));
        for key in others.chain(hook.group.keys().filter(|key| *key != "matcher")) {
            self.lose_of_carrier(carrier, &format!("the key {key}"), NO_FIELD);
        }
        Ok(Ok(written))
    }

    /// The calls that a tool hook sees. Those that it is after and does not see are reported.
    fn tool_scope(&mut self, carrier: &Carrier, matcher: &Matcher) -> Value {
        let harness = matcher.matches_claude && self.plugin.options.harness_extras;
        let mut unseen = Vec::new();
        if matcher.matches_claude && !harness {
            unseen.push("it sees Claude's own tools only with harnessExtras".to_owned());
        }
        if !matcher.foreign.is_empty() && !harness {
            unseen.push(format!("the plugin has no tool {} on a node", matcher.foreign.join(" or ")));
        }
        if matcher.servers.is_empty() && !harness {
            unseen.insert(0, "it matches none of the plugin's own MCP tools".to_owned());
            self.never_fires(carrier, &unseen.join(", and "));
        } else if !unseen.is_empty() {
            self.note(carrier, &format!("sees only the plugin's own MCP tools: {}", unseen.join(", and ")));
        }
        json!({"tools": matcher.servers, "harness": harness})
    }

    fn own_timeout(&mut self, carrier: &Carrier, asked: &Value) -> Duration {
        let (timeout, why) = match asked.as_f64() {
            _ if asked.is_null() => return DEFAULT_TIMEOUT,
            Some(seconds) if seconds > LONGEST_TIMEOUT.as_secs_f64() => (LONGEST_TIMEOUT, clamped()),
            seconds => match seconds.and_then(limits::seconds) {
                Some(timeout) => return timeout,
                None => (DEFAULT_TIMEOUT, "it is no number of seconds above zero, so the default holds".to_owned()),
            },
        };
        self.lose_of_carrier(carrier, &format!("the timeout {asked}"), &why);
        timeout
    }

    fn never_fires(&mut self, carrier: &Carrier, why: &str) {
        self.note(carrier, &format!("can never fire: {why}"));
    }

    fn note(&mut self, carrier: &Carrier, remark: &str) {
        self.out.warnings.push(Warning::new(carrier.place.clone(), format!("{} {remark}", carrier.label())));
    }
}

fn clamped() -> String {
    format!("it is cut to {}, the longest that a hook may run", limits::written(LONGEST_TIMEOUT))
}

fn check_length(carrier: &Carrier, matcher: &str) -> Result<(), Error> {
    if matcher.len() <= MATCHER_BYTES {
        return Ok(());
    }
    let cause = format!("has a matcher of {} bytes, and Orchestrator Zero takes {MATCHER_BYTES}", matcher.len());
    Err(Error::LimitExceeded(refusal(carrier, &cause)))
}

/// Why the runner would not do what Claude Code does with this hook.
fn obstacle(hook: &Hook) -> Option<String> {
    command_hook::obstacle(hook, "the hook runner").or_else(|| {
        let why = if command_hook::line(hook).split(PROJECT_DIR).skip(1).any(|after| !after.starts_with(":-")) {
            NO_PROJECT
        } else if hook.event == "SessionEnd" && !matches_all(hook.matcher().unwrap_or_default()) {
            "its matcher names a reason for which a session ends, and a job has none of them"
        } else {
            return None;
        };
        Some(why.to_owned())
    })
}

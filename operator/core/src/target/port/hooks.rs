//! Command hooks, in the form of `hooks/hooks.json`.

use serde_json::{Value, json};

use super::{Losses, Port, Tools, shell};
use crate::plugin::{Carrier, Hook, Role};
use crate::read::HOOKS;
use crate::target::live;
use crate::target::tools::{Renaming, matches_all};
use crate::{Error, Object};

const TOOL_EVENTS: [&str; 4] = ["PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"];
/// Claude Code fires these whatever their matcher says.
const UNMATCHED_EVENTS: [&str; 2] = ["UserPromptSubmit", "Stop"];

/// One hook on its way to a client.
pub(in crate::target) struct Handler<'a> {
    pub carrier: &'a Carrier,
    pub event: &'a str,
    pub matcher: Option<&'a str>,
    pub losses: Losses,
    /// The keys that no one has taken yet. Those that stay here are reported.
    rest: Object,
}

impl Handler<'_> {
    pub(in crate::target) fn take(&mut self, key: &str) -> Value {
        self.rest.shift_remove(key).unwrap_or_default()
    }

    pub(in crate::target) fn take_seconds(&mut self) -> Option<f64> {
        let seconds = self.rest.get("timeout")?.as_f64().filter(|seconds| *seconds > 0.0)?;
        self.take("timeout");
        Some(seconds)
    }

    pub(in crate::target) fn take_status(&mut self) -> Option<String> {
        self.take("statusMessage").as_str().map(String::from)
    }

    /// The command as a line for `sh`, also if it was written as a program and its arguments.
    pub(in crate::target) fn take_line(&mut self) -> String {
        let (command, args) = (self.take("command"), self.take("args"));
        self.take("shell");
        let Some(args) = args.as_array() else { return command.as_str().unwrap_or_default().to_owned() };
        let quoted = |word| shell::word(word, |found| found.is_folder().then(|| format!("${{{}}}", found.name)));
        [&command].into_iter().chain(args).filter_map(Value::as_str).map(quoted).collect::<Vec<_>>().join(" ")
    }
}

impl Port<'_> {
    /// Writes the hooks on `events` that `convert` can, and returns the events that have one.
    /// Call it after [`Port::sweep`].
    pub(in crate::target) fn hooks(
        &mut self,
        events: &[&str],
        tools: &Tools,
        convert: impl Fn(&mut Handler) -> Result<Value, String>,
    ) -> Result<Vec<String>, Error> {
        let (mut written, renaming) = (Object::new(), Renaming::of(self.plugin));
        for carrier in live(self.plugin).filter(|carrier| carrier.role == Role::Hook) {
            let converted = match Hook::of(carrier) {
                Some(hook) if events.contains(&hook.event.as_str()) => {
                    self.hook(carrier, hook, tools, &renaming, &convert)
                }
                Some(hook) => Err(format!("{} has no {} event", self.client, hook.event)),
                None => Err("it cannot be read".to_owned()),
            };
            match converted {
                Ok(hook) => hook.add_to(&mut written),
                Err(why) => self.out.lose(carrier, why),
            }
        }
        let fired = Vec::from_iter(written.keys().cloned());
        if !fired.is_empty() {
            self.out.put_json(HOOKS, &json!({"hooks": written}))?;
        }
        Ok(fired)
    }

    fn hook(
        &mut self,
        carrier: &Carrier,
        hook: Hook,
        tools: &Tools,
        renaming: &Renaming,
        convert: impl Fn(&mut Handler) -> Result<Value, String>,
    ) -> Result<Hook, String> {
        if let Some(why) = crate::target::command_hook::obstacle(&hook, self.client) {
            return Err(why);
        }
        let (mut losses, event) = (Losses::default(), hook.event.as_str());
        let mut matcher = hook.matcher().unwrap_or_default().to_owned();
        if TOOL_EVENTS.contains(&event) {
            matcher = self.matcher(&matcher, tools, renaming, &mut losses)?;
        }
        let matcher = Some(matcher.as_str()).filter(|it| !matches_all(it) && !UNMATCHED_EVENTS.contains(&event));
        let mut rest = hook.handler.clone();
        // `once` counts only in a skill.
        rest.retain(|key, value| !["type", "once"].contains(&key.as_str()) && !value.is_null() && *value != false);
        let mut handler = Handler { carrier, event, matcher, losses, rest };
        let mut converted = convert(&mut handler)?.as_object().cloned().unwrap_or_default();
        // An empty `args` stays, since it means that no shell reads the command.
        converted.retain(|_, value| !value.is_null());

        let Handler { mut losses, rest, .. } = handler;
        for key in rest.keys().chain(hook.group.keys().filter(|key| *key != "matcher")) {
            let why = match key.as_str() {
                "onFailure" if rest.get(key).is_some_and(|value| value == "continue") => continue,
                "onFailure" => format!("{} lets the call through when the hook crashes or times out", self.client),
                _ => format!("it is not written for {}", self.client),
            };
            losses.add(format_args!("the key {key}"), why);
        }
        self.lose_of_carrier(carrier, losses);
        let group = crate::target::fields(json!({"matcher": matcher}));
        Ok(Hook { event: event.to_owned(), group, handler: converted })
    }
}

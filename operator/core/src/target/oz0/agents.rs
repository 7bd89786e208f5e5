//! Subagents, which run on the Claude harness, and native agents, which keep their own fields.

use serde_json::{Value, json};

use super::grants::Grants;
use super::names::Names;
use super::{Draft, NO_FIELD, description, fields};
use crate::markdown::keys;
use crate::plugin::{Component, Markdown, Prompt};
use crate::{Error, Object, overlay, placeholder};

const HARNESS: &str = "harness:claude-agent-sdk";
/// They change how a subagent runs, though the inventory has no item for them.
const BEHAVIOUR: [&str; 4] = ["effort", "background", "isolation", "initialPrompt"];
/// The reader makes carriers of them, which are reported with those of skills.
const CARRIED_APART: [&str; 2] = ["hooks", "mcpServers"];

impl Draft<'_> {
    /// The agents by their names.
    pub(super) fn agents(&mut self, names: &Names) -> Result<Object, Error> {
        let (plugin, mut agents) = (self.plugin, Object::new());
        for prompt in plugin.prompts.iter().filter(|prompt| prompt.component == Component::Agent) {
            if prompt.name.contains(':') {
                self.lose_prompt(prompt, "jobs find agents by name, and a name cannot hold `:`");
                continue;
            }
            if agents.contains_key(&prompt.name) {
                self.lose_prompt(prompt, "an agent of this name is already kept");
                continue;
            }
            let (agent, markdown) =
                if prompt.is_native_agent() { self.native(prompt)? } else { self.subagent(prompt, names) };
            let mut agent = Value::from(agent);
            if let Some(added) = plugin.overlay.agents.get(&prompt.name) {
                overlay::merge(&mut agent, fields(json!(added)).into());
            }
            if let Some(path) = &prompt.path {
                self.restore(path, &markdown);
            }
            self.prompts.push(prompt);
            agents.insert(prompt.name.clone(), agent);
        }
        Ok(agents)
    }

    fn native(&mut self, prompt: &Prompt) -> Result<(Object, Markdown), Error> {
        let Markdown { front, body } = &prompt.markdown;
        let opts_in = front.get("harness").is_some_and(|harness| harness.get("mcp_servers").is_some());
        if opts_in && !self.plugin.options.harness_extras {
            let (place, label) = (&prompt.place, prompt.label());
            return Err(Error::InvalidPlugin(format!(
                "{place}: {label} sets harness.mcp_servers, and only the install opts in; \
                 set spec.harnessExtras, or add \"{label}\" to the overlay's skip"
            )));
        }
        let mut agent = front.clone();
        agent.retain(|key, _| key != "apiVersion" && key != "name");
        agent.extend(fields(json!({"description": description(front)})));
        if !body.trim().is_empty() {
            agent.insert("instructions".into(), body.as_str().into());
        }
        let secrets = front.get("requires").and_then(|requires| requires["secrets"].as_array());
        self.out.secrets.extend(secrets.into_iter().flatten().filter_map(Value::as_str).map(String::from));
        Ok((agent, prompt.markdown.clone()))
    }

    fn subagent(&mut self, prompt: &Prompt, names: &Names) -> (Object, Markdown) {
        let mut markdown = prompt.markdown.clone();
        let grants = Grants::of(&markdown.front, names, self.plugin.options.harness_extras);
        for (tool, why) in &grants.losses {
            self.lose_of_prompt(prompt, &format!("the tool {tool}"), why);
        }
        let turns = markdown.front.get("maxTurns").filter(|turns| !turns.is_null());
        let steps = turns.and_then(|turns| turns.as_u64().or_else(|| turns.as_str()?.parse().ok()));
        let steps = steps.filter(|steps| *steps > 0);
        if turns.is_some() && steps.is_none() {
            self.lose_of_prompt(prompt, "maxTurns", "it is no whole number above zero");
        }
        if markdown.body.contains(placeholder::PLUGIN_ROOT) {
            self.lose_of_prompt(prompt, placeholder::PLUGIN_ROOT, "a session starts without the plugin's files");
        }
        let mut agent = fields(json!({
            "description": description(&markdown.front),
            "runtime": HARNESS,
            "model": {"use": markdown.text("model").filter(|model| *model != "inherit")},
            "limits": {"max_steps": steps},
        }));
        agent.insert("tools".into(), grants.tools.clone().into());
        agent.insert("instructions".into(), markdown.body.as_str().into());

        // The file stays for prompts that point at it, and grants no more than the manifest does.
        markdown.front.retain(|key, _| {
            let key = key.as_str();
            let is_kept = keys::is_harmless(key) && !BEHAVIOUR.contains(&key);
            if !is_kept && !["tools", "disallowedTools"].contains(&key) && !CARRIED_APART.contains(&key) {
                self.lose_of_prompt(prompt, &format!("the field {key}"), NO_FIELD);
            }
            is_kept
        });
        markdown.front.insert("tools".into(), grants.tools.into());
        (agent, markdown)
    }
}

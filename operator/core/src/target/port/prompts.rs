//! A prompt's front matter and text, cut down to what a client reads as Claude Code would.

use std::collections::HashSet;

use serde_json::Value;

use super::Port;
use crate::inventory::Kind;
use crate::markdown::keys;
use crate::plugin::{Component, Markdown, Prompt, Role};
use crate::target::{ENTRY_FIELDS, live};
use crate::{Object, text};

/// Agent Skills allows 1,024 characters, and ZCode loads no skill with more.
const DESCRIPTION_UNITS: usize = 1024;
/// Fields that change what Claude Code does with a prompt, so that leaving one out is a loss.
const ACTING: [&str; 15] = [
    "when_to_use",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "disallowed-tools",
    "allowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "paths",
    "maxTurns",
    "isolation",
    "initialPrompt",
];

/// How a client reads a value in front matter.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::target) enum Wording {
    Yaml,
    /// It takes the rest of the line without its quotes, and knows no escapes.
    Line,
}

impl<'a> Port<'a> {
    /// The prompt under `name`, with a description and those other `fields` that it has. The rest is reported.
    pub(in crate::target) fn restated(
        &mut self,
        prompt: &Prompt,
        name: &str,
        fields: &[&str],
        wording: Wording,
    ) -> Markdown {
        let mut written = prompt.markdown.front.clone();
        for (key, field) in ENTRY_FIELDS {
            written.extend(prompt.entry.as_ref().and_then(|it| it.get(key)).map(|it| (field.to_owned(), it.clone())));
        }
        let mut description = description(&written, &prompt.markdown.body).unwrap_or(name).to_owned();
        if wording == Wording::Line {
            description = on_one_line(&description);
        }
        let mut units = 0;
        let end = description.char_indices().find_map(|(at, letter)| {
            units += letter.len_utf16();
            (units > DESCRIPTION_UNITS && prompt.component != Component::Agent).then_some(at)
        });
        if let Some(end) = end {
            description.truncate(end);
            self.lose_of_prompt(prompt, "the end of the description", "a skill's has 1,024 characters at most");
        }
        let mut front = Object::from_iter([("name".into(), name.into()), ("description".into(), description.into())]);
        for (key, value) in written.into_iter().filter(|(_, value)| !value.is_null()) {
            let acts = ACTING.contains(&key.as_str()) || keys::AGENT_POWERS.contains(&key.as_str());
            let is_default = value == (key == "user-invocable") || key == "model" && value == "inherit";
            if fields.contains(&key.as_str()) {
                front.insert(key, value);
            } else if acts && !is_default {
                let why = format!("{} does not act on it as Claude Code does", self.client);
                self.lose_of_prompt(prompt, format_args!("the field {key}"), why);
            }
        }
        self.kept.insert(prompt.label());
        Markdown { front, body: prompt.markdown.body.clone() }
    }

    /// The prompts of a kind that Claude Code would load. One that another hides is reported, and stays hidden.
    pub(in crate::target) fn unshadowed(&mut self, component: Component) -> Vec<&'a Prompt> {
        let skills = self.plugin.parts.skills.iter().filter(|_| component == Component::Command);
        let mut names: HashSet<_> = skills.collect();
        let (shown, hidden): (Vec<_>, Vec<_>) = self.prompts(component).partition(|it| names.insert(&it.name));
        hidden.into_iter().for_each(|prompt| self.lose_prompt(prompt, "another part of this name hides it"));
        shown
    }

    /// Reports what runs or grants in the prompts that carry over. [`Port::restated`] has left it out.
    pub(super) fn report_in_prompts(&mut self) {
        let client = self.client;
        for carrier in live(self.plugin).filter(|carrier| carrier.role == Role::InPrompt) {
            let why = match carrier.kind {
                _ if carrier.part.as_ref().is_none_or(|part| !self.kept.contains(part)) => continue,
                Kind::Permission => continue,
                Kind::Shell => format!("{client} does not run it before the model reads the text"),
                Kind::Hook | Kind::Mcp => format!("{client} takes those of a whole plugin, not those of one prompt"),
                _ => format!("{client} might act on it otherwise than Claude Code"),
            };
            self.out.lose(carrier, why);
        }
    }
}

/// Claude Code falls back on the first line too.
fn description<'a>(front: &'a Object, body: &'a str) -> Option<&'a str> {
    let stated = front.get("description").and_then(Value::as_str);
    let lines = body.lines().map(|line| line.trim_start_matches('#'));
    stated.into_iter().chain(lines).map(str::trim).find(|text| !text.is_empty())
}

/// Text that [`Markdown::render`] writes without an escape.
fn on_one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('"', "'").replace("---", "—");
    line.chars().filter(|letter| *letter != '\\' && text::escape(letter.encode_utf8(&mut [0; 4])).len() <= 4).collect()
}

/// `body` without any mark that makes a client run a command, however loosely it scans.
pub(in crate::target) fn defused(body: &str) -> String {
    body.replace("!`", "! `").replace("```!", "``` !")
}

/// The start of a name, with room for a number within the 64 letters that clients take.
pub(in crate::target) fn shortened(name: &str) -> &str {
    name[..name.floor_char_boundary(56)].trim_end_matches(['-', ':'])
}

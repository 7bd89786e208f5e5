//! Skills, and the commands that become skills.

use std::collections::HashSet;

use serde_json::json;

use super::{Draft, NO_FIELD, description, fields, numbered};
use crate::plugin::{Component, Markdown, Prompt, slug};
use crate::read::discover::SKILL_FILE;
use crate::target::ENTRY_FIELDS;
use crate::{Error, File, Object, Warning, paths, placeholder};

const SKILLS: usize = 128;
const BODY_BYTES: usize = 1 << 20;
/// A file's name has 255 bytes at most, and a suffix may follow.
const FOLDER_BYTES: usize = 64;

/// Claude Code enforces them, and nothing says that a node does.
const RESTRICTIONS: [&str; 2] = ["disallowed-tools", "disable-model-invocation"];

impl Draft<'_> {
    /// The skills by their names. Skills take their places before commands do.
    pub(super) fn skills(&mut self) -> Result<Object, Error> {
        let plugin = self.plugin;
        let of = |component| plugin.prompts.iter().filter(move |prompt| prompt.component == component);
        let commands = of(Component::Command).filter(|command| !plugin.parts.skills.contains(&command.name));
        let in_skills = paths::below(&plugin.tree.files, "skills").filter_map(|(_, rest)| rest.split('/').next());
        let mut folders: HashSet<_> = in_skills.map(paths::fold).collect();
        let (mut skills, mut bytes) = (Object::new(), 0);
        for prompt in of(Component::Skill).chain(commands) {
            let size = prompt.markdown.body.len();
            if skills.contains_key(&prompt.name) {
                self.lose_prompt(prompt, "a skill of this name is already kept");
            } else if skills.len() == SKILLS {
                self.lose_prompt(prompt, format_args!("a plugin keeps {SKILLS} skills"));
            } else if bytes + size > BODY_BYTES {
                self.lose_prompt(prompt, format_args!("a plugin keeps {} MiB of skill bodies", BODY_BYTES >> 20));
            } else {
                bytes += size;
                skills.insert(prompt.name.clone(), self.skill(prompt, &mut folders)?.into());
                self.prompts.push(prompt);
            }
        }
        Ok(skills)
    }

    fn skill(&mut self, prompt: &Prompt, folders: &mut HashSet<String>) -> Result<Object, Error> {
        let markdown = self.skill_text(prompt);
        let path = match prompt.path.as_ref().filter(|path| paths::name(path) == SKILL_FILE) {
            Some(path) => {
                self.restore(path, &markdown);
                path.clone()
            }
            None => {
                let mut name = slug(&prompt.name);
                name.truncate(FOLDER_BYTES);
                let folder = numbered(&name, |folder| folders.contains(folder));
                let path = format!("skills/{folder}/{SKILL_FILE}");
                folders.insert(folder);
                self.out.put(&path, markdown.render())?;
                path
            }
        };
        Ok(fields(json!({"path": path, "description": description(&markdown.front)})))
    }

    fn skill_text(&mut self, prompt: &Prompt) -> Markdown {
        let mut markdown = prompt.markdown.clone();
        markdown.front.retain(|key, _| key != "hooks" && key != "mcpServers");
        if prompt.component == Component::Command {
            markdown.front.shift_insert(0, "name".into(), prompt.name.as_str().into());
        }
        for (key, value) in prompt.entry.iter().flatten() {
            match ENTRY_FIELDS.iter().find(|(name, _)| name == key) {
                Some((_, field)) => drop(markdown.front.insert((*field).to_owned(), value.clone())),
                None => self.lose_of_prompt(prompt, &format!("the key {key}"), NO_FIELD),
            }
        }
        for key in RESTRICTIONS {
            if markdown.front.get(key).is_some_and(|value| !value.is_null() && *value != false) {
                self.lose_of_prompt(prompt, &format!("the field {key}"), "a node is not known to enforce it");
            }
        }
        let marks = ["$ARGUMENTS", placeholder::PLUGIN_ROOT, "CLAUDE_SKILL_DIR"];
        let held: Vec<_> = marks.into_iter().filter(|mark| markdown.body.contains(mark)).collect();
        if !held.is_empty() {
            let remark = format!("{} holds {}, which a node is not known to fill in", prompt.label(), held.join(", "));
            self.out.warnings.push(Warning::new(prompt.place.clone(), remark));
        }
        markdown
    }

    /// Puts a prompt's file back where it was.
    pub(super) fn restore(&mut self, path: &str, markdown: &Markdown) {
        let executable = self.plugin.tree.files.get(path).is_some_and(File::executable);
        self.out.files.insert(path.to_owned(), File::new(markdown.render(), executable));
    }
}

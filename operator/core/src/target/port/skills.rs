//! Skills, and the commands that become skills, each at `skills/NAME/SKILL.md`.

use std::collections::HashMap;

use serde_json::Value;

use super::{Port, Wording, shortened};
use crate::placeholder::{PLUGIN_DATA, PLUGIN_ROOT};
use crate::plugin::{Component, Format, Markdown, Prompt, Slugs, slug};
use crate::read::discover::SKILL_FILE;
use crate::{Error, Files, Object, paths};

/// Codex's own file beside a skill.
pub(in crate::target) const SKILL_POLICY: &str = "agents/openai.yaml";
const SKILL_DIR: &str = "${CLAUDE_SKILL_DIR}";

/// One skill on its way to a client.
pub(in crate::target) struct Skill<'a> {
    pub prompt: &'a Prompt,
    /// `skills/NAME`.
    pub folder: String,
    pub markdown: Markdown,
}

impl<'a> Port<'a> {
    /// Each prompt of the `components` as a skill with these `fields`, its other files in place.
    pub(in crate::target) fn skills(
        &mut self,
        components: &[Component],
        fields: &[&str],
        wording: Wording,
    ) -> Vec<Skill<'a>> {
        let (plugin, client) = (self.plugin, self.client);
        let in_skills =
            plugin.tree.files.keys().filter(|_| plugin.about.format != Format::Skill).map(|it| paths::fold(it));
        let mut names =
            Slugs::without(in_skills.filter_map(|it| Some(it.strip_prefix("skills/")?.split('/').next()?.into())));
        let (mut skills, mut homes) = (Vec::new(), HashMap::new());
        for prompt in components.iter().flat_map(|component| self.unshadowed(*component)).collect::<Vec<_>>() {
            if is_guarded(prompt) {
                self.lose_prompt(prompt, format_args!("{client} would load it without the hook that guards it"));
                continue;
            }
            // That format has already held the name against the same rules.
            let wanted =
                if plugin.about.format == Format::AgentPlugin { prompt.name.clone() } else { slug(&prompt.name) };
            let home = prompt
                .path
                .as_deref()
                .filter(|path| paths::name(path).eq_ignore_ascii_case(SKILL_FILE))
                .map(paths::parent);
            let is_in_place =
                home == Some(&format!("skills/{wanted}")) && home.is_some_and(|it| !homes.contains_key(it));
            let name =
                if is_in_place && wanted.chars().count() <= 64 { wanted } else { names.next(shortened(&wanted)) };
            let folder = format!("skills/{name}");
            if let Some(home) = home {
                homes.entry(home).or_insert(folder.clone());
            }
            let mut markdown = self.restated(prompt, &name, fields, wording);
            self.keep_valid_fields(prompt, &mut markdown.front);
            skills.push(Skill { prompt, folder, markdown });
        }
        self.bring_along(&homes);
        skills
    }

    /// Agent Skills gives these fields a form. Clients keep settings of their own in a nested `metadata`.
    fn keep_valid_fields(&mut self, prompt: &Prompt, front: &mut Object) {
        let mut invalid = Vec::new();
        front.retain(|key, value| {
            let is_valid = match key.as_str() {
                "metadata" => value.as_object().is_some_and(|fields| fields.values().all(Value::is_string)),
                "compatibility" => value.as_str().is_some_and(|text| (1..=500).contains(&text.chars().count())),
                _ => value.is_string() || key == "disable-model-invocation",
            };
            invalid.extend((!is_valid).then(|| key.clone()));
            is_valid
        });
        for key in invalid {
            self.lose_of_prompt(prompt, format_args!("the field {key}"), "Agent Skills does not take it in this form");
        }
    }

    /// Copies each file beside a skill that moves. The original stays, since a hook or another skill may name it.
    fn bring_along(&mut self, homes: &HashMap<&str, String>) {
        let mut copies = Files::new();
        for (path, file) in &self.out.files {
            let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""]);
            if let Some((home, folder)) = folders.find_map(|home| Some((home, homes.get(home)?))) {
                copies.insert(paths::join(folder, path[home.len()..].trim_start_matches('/')), file.clone());
            }
        }
        if self.plugin.about.format == Format::Skill && !homes.is_empty() {
            self.out.files.clear();
        }
        self.out.files.append(&mut copies);
    }

    /// Writes a skill for a client that fills in the placeholders `filled` and no others.
    pub(in crate::target) fn write_skill(&mut self, mut skill: Skill, filled: &[&str]) -> Result<(), Error> {
        let meanings = [
            ("$ARGUMENTS", Some("what the user wrote when asking for this skill")),
            (&format!("${{{PLUGIN_ROOT}}}"), Some("the absolute path of the folder two levels above this file's own")),
            (SKILL_DIR, Some("the absolute path of this file's folder")),
            (&format!("${{{PLUGIN_DATA}}}"), None),
            ("${user_config.", None),
        ];
        let mut legend = String::new();
        let body = &skill.markdown.body;
        for (mark, meaning) in meanings.into_iter().filter(|(mark, _)| !filled.contains(mark) && body.contains(mark)) {
            legend.extend(meaning.map(|meaning| format!("Below, {mark} stands for {meaning}.\n")));
            let mend = if meaning.is_some() { ", so a first line tells the model what it means" } else { "" };
            let why = format!("{} does not fill it in{mend}", self.client);
            self.lose_of_prompt(skill.prompt, format_args!("the placeholder {mark}"), why);
        }
        if !legend.is_empty() {
            skill.markdown.body.insert_str(0, &(legend + "\n"));
        }
        self.write(paths::join(&skill.folder, SKILL_FILE), skill.markdown.render())
    }
}

/// Whether Claude Code holds tool calls against a hook of the skill's own while it is in use.
fn is_guarded(prompt: &Prompt) -> bool {
    let hooks = prompt.markdown.front.get("hooks").filter(|_| prompt.component == Component::Skill);
    hooks.is_some_and(|hooks| ["PreToolUse", "PermissionRequest"].iter().any(|event| hooks.get(event).is_some()))
}

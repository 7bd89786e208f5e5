//! Skills, commands, agents and output styles, and all in them that runs or grants.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::discover::{Found, SKILL_FILE, child_skills, discover, skill_name};
use super::entry::Entry;
use super::json::{Document, Node};
use super::{Reader, agent_plugin, format, limits};
use crate::inventory::{Kind, is_passive};
use crate::markdown::{self, Flaw, Parsed, keys, shell};
use crate::plugin::{Carrier, Component, Format, Prompt, Role, Standing};
use crate::{Error, Object, Place, Warning, credentials, paths};

/// The fields of a manifest's command entry that grant nothing.
const ENTRY_FIELDS: [&str; 3] = ["description", "argumentHint", "model"];

impl Reader<'_> {
    pub(super) fn read_prompts(&mut self, manifest: Node, entry: &Entry) -> Result<(), Error> {
        let mut found = discover(&self.tree.files, &self.layout);
        self.keep_picked_skills(entry, &mut found);
        let at_root = |component, path: &str, name: &str| Found {
            component,
            path: path.to_owned(),
            scope: String::new(),
            name: name.to_owned(),
            renames: true,
        };
        match self.format {
            Format::Skill if found.iter().all(|found| found.path != SKILL_FILE) => {
                found.insert(0, at_root(Component::Skill, SKILL_FILE, ""));
            }
            Format::Agent => {
                let agents = format::root_agents(self.tree);
                found
                    .splice(..0, agents.map(|path| at_root(Component::Agent, path, paths::stem_and_extension(path).0)));
            }
            // For Claude Code this file hides the skills beside it; in this format it is no skill at all.
            Format::AgentPlugin if self.tree.files.contains_key("skills/SKILL.md") => {
                let known: HashSet<_> = found.iter().map(|found| found.path.clone()).collect();
                let children = child_skills(&self.tree.files, "skills", SKILL_FILE);
                found.extend(children.into_iter().filter(|child| !known.contains(&child.path)));
            }
            _ => {}
        }
        // The root has no name of its own in a repository, nor in an artifact.
        let plugin_name = self.overlay.name.as_deref().or(manifest.value["name"].as_str());
        let root_name = plugin_name.or(self.tree.folder.as_deref()).unwrap_or_default();
        for mut found in found {
            if found.component == Component::Skill && found.path == SKILL_FILE {
                root_name.clone_into(&mut found.name);
            }
            match found.component {
                Component::Workflow => {
                    let files = Carrier::of_files(Kind::Workflow, &found.path, &found.path, [found.path.as_str()]);
                    self.read.insert(found.path.clone());
                    self.carry_claude(Carrier { role: Role::Workflow(found.path), ..files });
                }
                _ => self.prompt_file(found, None)?,
            }
        }
        let maps = [manifest, entry.appended()].map(|holder| holder.get("commands"));
        for (name, command) in maps.into_iter().flatten().flat_map(Node::fields) {
            self.command_entry(name, command)?;
        }
        Ok(())
    }

    fn command_entry(&mut self, name: &str, entry: Node) -> Result<(), Error> {
        let others = entry.fields().filter(|(key, _)| !["source", "content"].contains(key));
        let fields = Some(others.map(|(key, field)| (key.to_owned(), field.value.clone())).collect());
        match (entry.get("source"), entry.get("content").and_then(|content| content.value.as_str())) {
            (None, Some(content)) => {
                let mut parsed = self.markdown(entry.place(), content)?;
                let (markdown, place) = (std::mem::take(&mut parsed.markdown), entry.place());
                let prompt = Prompt {
                    component: Component::Command,
                    name: name.to_owned(),
                    path: None,
                    entry: fields,
                    markdown,
                    place,
                };
                self.prompt(prompt, &parsed, None);
            }
            (Some(source), None) => match self.named_path(source)? {
                Some(path) if paths::stem_and_extension(&path).1 == "md" => {
                    let (scope, name) = (String::new(), name.to_owned());
                    self.prompt_file(
                        Found { component: Component::Command, path, scope, name, renames: false },
                        fields,
                    )?;
                }
                Some(path) => self.warnings.push(Warning::lost(source.place(), path, "a command is a Markdown file")),
                None => {}
            },
            _ => {
                return Err(Error::InvalidPlugin(format!(
                    "{}: the command {name} needs either `source` or `content`",
                    entry.place()
                )));
            }
        }
        Ok(())
    }

    fn prompt_file(&mut self, found: Found, entry: Option<Object>) -> Result<(), Error> {
        // However many names a file goes by, the programs beside it are listed once.
        let has_folder = paths::name(&found.path).eq_ignore_ascii_case(SKILL_FILE) && !self.read.contains(&found.path);
        let folder = has_folder.then(|| paths::parent(&found.path).to_owned());
        let Some(bytes) = self.open(&found.path)? else { return Ok(()) };
        let (text, place) = (String::from_utf8_lossy(bytes), Place::file(&found.path));
        if super::utf8(bytes).is_err() {
            self.warn(place.clone(), "the file is not UTF-8, so no client reads it as it was meant; save it as UTF-8");
        }
        let mut parsed = self.markdown(place.clone(), &text)?;
        let mut markdown = std::mem::take(&mut parsed.markdown);
        if found.renames && parsed.flaws.contains(&Flaw::LooseMarks) {
            // Users know the part by its file's name, since the client never saw this one.
            markdown.front.shift_remove("name");
        }
        let stated = markdown.text("name").filter(|_| found.renames);
        let name = match found.component {
            Component::Skill if self.format != Format::AgentPlugin => skill_name(stated.map_or(&found.name, str::trim)),
            _ => format!("{}{}", found.scope, stated.unwrap_or(&found.name)),
        };
        limits::check_name(&found.path, &name)?;
        if stated.is_none() && found.component == Component::Skill && found.path == SKILL_FILE {
            markdown.front.insert("name".into(), name.as_str().into());
        }
        self.prompt(
            Prompt { component: found.component, name, path: Some(found.path), entry, markdown, place },
            &parsed,
            folder.as_deref(),
        );
        Ok(())
    }

    fn markdown(&self, place: Place, text: &str) -> Result<Parsed, Error> {
        let limits = &self.budget.limits;
        markdown::parse(text, limits).map_err(|limit| limits::too_intricate(place, limit, limits))
    }

    /// `folder` is the one that the prompt has to itself.
    fn prompt(&mut self, mut prompt: Prompt, parsed: &Parsed, folder: Option<&str>) {
        let label = prompt.label();
        if self.skips(&label) {
            return self.withhold_prompt(&prompt, folder);
        }
        let first = self.carriers.len();
        self.report_flaws(&prompt, parsed);
        self.read_front_matter(&mut prompt, parsed);
        self.read_shell_lines(&mut prompt, parsed.body_line);
        if let Some(folder) = folder {
            self.read_scripts(&prompt, folder);
        }

        let in_format = match (self.format, prompt.path.as_deref()) {
            _ if parsed.flaws.contains(&Flaw::TooLong) || !prompt.markdown.fits() => {
                Err("Claude Code loads no file with more than 64 KB of front matter; shorten it")
            }
            (Format::ClaudeCode, _) => Ok(true),
            (Format::McpRegistry, _) => Ok(false),
            (Format::AgentPlugin, _) => agent_plugin::is_skill(&prompt),
            (Format::Skill, path) => Ok(path == Some(SKILL_FILE)),
            (Format::Agent, path) => Ok(prompt.is_native_agent() && path.is_some_and(|path| !path.contains('/'))),
        };
        match &in_format {
            Ok(true) => return self.prompts.push(prompt),
            Ok(false) => self.outside_format(prompt.place.clone(), &label),
            Err(cause) => self.warnings.push(Warning::lost(prompt.place.clone(), &label, cause)),
        }
        self.withheld.extend(prompt.path);
        for carrier in self.carriers.iter_mut().skip(first).filter(|carrier| carrier.role != Role::Files) {
            carrier.standing = Standing::Unused;
        }
    }

    fn withhold_prompt(&mut self, prompt: &Prompt, folder: Option<&str>) {
        self.withheld.extend(prompt.path.clone());
        if let Some(folder) = folder.filter(|folder| !folder.is_empty()) {
            self.withheld.extend(paths::below(&self.tree.files, folder).map(|(path, _)| path.to_owned()));
        }
    }

    fn report_flaws(&mut self, prompt: &Prompt, parsed: &Parsed) {
        for flaw in &parsed.flaws {
            let message = match flaw {
                Flaw::Repaired => {
                    &format!("the front matter is not valid YAML, so its fields were read one by one{}", parsed.hint)
                }
                Flaw::LooseMarks => {
                    "Claude Code would not see this front matter unconverted; put `---` alone on the first line and after the last field"
                }
                Flaw::EndsEarly => {
                    "`---` inside a line ends the front matter; of the fields after it, only tool limits are kept"
                }
                Flaw::TooLong => continue,
                Flaw::Unread(text) => {
                    let text = Document::of(prompt.place.clone(), text.as_str().into());
                    let id = format!("{}/front-matter", prompt.label());
                    let carrier = self.unreadable(&id, text.root(), "it is not YAML", false);
                    self.carry(carrier.in_part(prompt.label()));
                    continue;
                }
            };
            self.warn(prompt.place.clone(), message);
        }
    }

    /// Takes each field that runs or grants out of the front matter, and puts its served form back.
    fn read_front_matter(&mut self, prompt: &mut Prompt, parsed: &Parsed) {
        let (label, is_agent, is_native) =
            (prompt.label(), prompt.component == Component::Agent, prompt.is_native_agent());
        let place = |key: &str| match (&prompt.path, parsed.lines.get(key)) {
            (Some(path), Some(line)) => Place::line(path, *line),
            _ => prompt.place.clone(),
        };
        let front = &mut prompt.markdown.front;
        front.keys().for_each(|key| self.warn_of_case(place(key), key, markdown::keys::known()));
        if let Some(hooks) = front.get_mut("hooks").filter(|hooks| !hooks.is_null()) {
            *hooks = self.prompt_hooks(&label, Document::of(place("hooks"), hooks.take()).root()).into();
        }
        for kind in [Kind::Permission, Kind::Mcp, Kind::Setting, Kind::Unknown] {
            let belongs = |key: &str| kind_of_field(key, is_native) == Some(kind);
            let fields: Object =
                front.iter().filter(|(key, _)| belongs(key)).map(|(key, value)| (key.clone(), value.clone())).collect();
            // An agent that names no tools has them all, which a reviewer should see.
            if fields.is_empty() && !(is_agent && kind == Kind::Permission) {
                continue;
            }
            let place = place(fields.keys().next().map_or("", String::as_str));
            let carrier = Carrier::new(kind, &label, place, &fields.into(), Role::InPrompt);
            if !carrier.declaration.redacted.is_empty() {
                front.retain(|key, _| !belongs(key));
                front.extend(carrier.declaration.served.as_object().cloned().unwrap_or_default());
            }
            self.carry(carrier.in_part(&label));
        }
        if let Some(entry) = &mut prompt.entry {
            let granting: Object =
                entry.clone().into_iter().filter(|(key, _)| !ENTRY_FIELDS.contains(&key.as_str())).collect();
            if !granting.is_empty() {
                let kind =
                    if granting.keys().all(|key| key == "allowedTools") { Kind::Permission } else { Kind::Unknown };
                let carrier =
                    Carrier::new(kind, &label, Place::file(super::MANIFEST), &granting.into(), Role::InPrompt);
                entry.retain(|key, _| ENTRY_FIELDS.contains(&key.as_str()));
                entry.extend(carrier.declaration.served.as_object().cloned().unwrap_or_default());
                self.carry(carrier.in_part(&label));
            }
        }
    }

    fn read_shell_lines(&mut self, prompt: &mut Prompt, mut line: usize) {
        let (label, body) = (prompt.label(), &prompt.markdown.body);
        let scan = shell::scan(body);
        let (mut counted, mut redacted) = (0, false);
        for span in scan.commands {
            if self.budget.check().is_err() {
                return;
            }
            line += body[counted..span.start].matches('\n').count();
            counted = span.start;
            let place = prompt.path.as_ref().map_or_else(|| prompt.place.clone(), |path| Place::line(path, line));
            let carrier = Carrier::new(Kind::Shell, &label, place, &json!({"command": body[span]}), Role::InPrompt);
            redacted |= !carrier.declaration.redacted.is_empty();
            self.carry(carrier.in_part(&label));
        }
        if scan.unclear {
            let lines: Value = body.lines().filter(|line| line.contains('!') && line.contains('`')).collect();
            let id = format!("{label}/shell");
            let carrier =
                Carrier::new(Kind::Unknown, id, prompt.place.clone(), &json!({"lines": lines}), Role::InPrompt);
            redacted |= !carrier.declaration.redacted.is_empty();
            self.carry(carrier.in_part(&label));
        }
        if redacted {
            prompt.markdown.body = credentials::masked(body);
        }
    }

    /// The programs beside a skill, which its text can tell the model to run.
    fn read_scripts(&mut self, prompt: &Prompt, folder: &str) {
        let files = &self.tree.files;
        let beside = paths::below(files, folder).map(|(path, _)| path);
        let scripts = beside.filter(|path| files.get(*path).is_some_and(|file| !is_passive(path, file)));
        let carrier = Carrier::of_files(Kind::Bin, &prompt.label(), &prompt.place.file, scripts);
        if !carrier.files.is_empty() {
            self.carry(carrier.in_part(prompt.label()));
        }
    }
}

/// The kind of item that a field of front matter belongs to. Hooks are read apart.
fn kind_of_field(key: &str, is_native_agent: bool) -> Option<Kind> {
    match key {
        "allowed-tools" => Some(Kind::Permission),
        "mcpServers" => Some(Kind::Mcp),
        "force-for-plugin" | "shell" => Some(Kind::Setting),
        _ if keys::AGENT_POWERS.contains(&key) => Some(Kind::Permission),
        "name" | "description" | "hooks" => None,
        // Its fields say which runtime starts and what that may use.
        _ if is_native_agent => Some(Kind::Permission),
        _ if keys::is_known(key) => None,
        _ => Some(Kind::Unknown),
    }
}

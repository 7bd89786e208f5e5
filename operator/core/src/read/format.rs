//! Which format a tree is read as, and what the plugin is called.

use super::discover::{SKILL_FILE, discover};
use super::json::Node;
use super::{HOOKS, LANGUAGE_SERVERS, MANIFEST, MONITORS, Reader, SERVERS};
use crate::marketplace::FILE as MARKETPLACE;
use crate::plugin::{Format, Layout};
use crate::{Error, Tree, markdown, mcp_registry, overlay, paths, text};

const NAME_BYTES: usize = 128;

/// The overlay's choice, else the first of: a Claude Code manifest, an Agent Plugins manifest,
/// Claude Code's default folders, a skill at the root, an agent at the root, a `server.json`.
pub(super) fn detect(reader: &Reader, claude: bool, portable: bool) -> Result<Format, Error> {
    let files = &reader.tree.files;
    let has_parts = || {
        [HOOKS, SERVERS, LANGUAGE_SERVERS, MONITORS].iter().any(|path| files.contains_key(*path))
            || discover(files, &Layout::new()).iter().any(|found| found.path != SKILL_FILE)
    };
    let fits = |format| match format {
        Format::ClaudeCode => claude || has_parts(),
        Format::AgentPlugin => portable,
        Format::Skill => files.contains_key(SKILL_FILE),
        Format::Agent => root_agents(reader.tree).next().is_some(),
        Format::McpRegistry => files.contains_key(mcp_registry::FILE),
    };
    if let Some(format) = reader.overlay.import.as_ref().and_then(|import| import.format) {
        let chosen_here = reader.installer.import.as_ref().is_some_and(|import| import.format.is_some());
        let misfit = || {
            reader.overlay_error(chosen_here, format!("import.format is {format}, and the files are no such plugin"))
        };
        return if fits(format) { Ok(format) } else { Err(misfit()) };
    }
    let manifest = (portable && !claude).then_some(Format::AgentPlugin);
    let guess = || {
        [Format::ClaudeCode, Format::Skill, Format::Agent, Format::McpRegistry].into_iter().find(|format| fits(*format))
    };
    // Claude Code installs whatever an entry names.
    let listed = reader.tree.entry.as_ref().map(|_| Format::ClaudeCode);
    manifest.or_else(guess).or(listed).ok_or_else(|| Error::InvalidPlugin(not_a_plugin(reader.tree)))
}

/// The answer must not depend on a setting, so a likely agent that passes a default is left for the reader to judge.
fn is_agent(text: &str) -> bool {
    match markdown::parse(text, &crate::Limits::default()) {
        Ok(parsed) => parsed.markdown.text("apiVersion") == Some(overlay::API_VERSION),
        Err(_) => text.contains(overlay::API_VERSION),
    }
}

/// The Markdown files at the root whose front matter makes them Orchestrator Zero agents.
pub(crate) fn root_agents(tree: &Tree) -> impl Iterator<Item = &str> {
    let at_root =
        tree.files.iter().filter(|(path, _)| !path.contains('/') && paths::stem_and_extension(path).1 == "md");
    let agents = at_root.filter(|(_, file)| {
        file.bytes().len() <= super::limits::FILE_BYTES && is_agent(&String::from_utf8_lossy(file.bytes()))
    });
    agents.map(|(path, _)| path.as_str())
}

fn not_a_plugin(tree: &Tree) -> String {
    let mut inside = tree.files.keys().filter_map(|path| path.strip_suffix(MANIFEST)?.strip_suffix('/'));
    let expected = [MANIFEST, SKILL_FILE, HOOKS, SERVERS, "plugin.json"];
    let miscased = tree.files.keys().find_map(|path| {
        Some((path, expected.iter().find(|name| path != *name && paths::fold(path) == paths::fold(name))?))
    });
    let hint = if let Some((path, name)) = miscased {
        format!("letter case counts, so rename {path} to {name}")
    } else if tree.files.contains_key(MARKETPLACE) {
        "this is a marketplace, so name one of its plugins with `source.plugin` or --plugin".to_owned()
    } else if let Some(first) = inside.next() {
        format!("it has {} below it, so add the folder of one to the path, such as {first}", inside.count() + 1)
    } else if tree.files.contains_key("HEAD") && paths::exists(&tree.files, "objects") {
        "this is a bare git repository, so name a checkout of it or its URL".to_owned()
    } else if tree.files.contains_key(overlay::FILE) {
        format!("its {} has no `import:` key, so it is a native manifest and needs no import", overlay::FILE)
    } else if let Some(gap) = tree.gaps.keys().next() {
        format!("{gap} is a submodule or a broken link, whose content is not read")
    } else {
        "check the path and the ref".to_owned()
    };
    format!(
        "not a plugin: found no {MANIFEST}, Agent Plugins plugin.json, SKILL.md, skills, commands, agents, hooks or servers; {hint}"
    )
}

pub(super) fn name(reader: &mut Reader, manifest: Node) -> Result<String, Error> {
    let is_refused = |letter: char| letter.is_whitespace() || "@:/\\".contains(letter);
    let is_valid = |name: &str| {
        (1..=NAME_BYTES).contains(&name.len())
            && !name.contains(is_refused)
            && !name.bytes().all(|byte| byte == b'.')
            && text::escape(name) == name
    };
    let rule = |name: &str| {
        let name = text::cut(name, NAME_BYTES);
        format!(
            "the name `{name}` must be 1 to {NAME_BYTES} bytes without spaces, `@`, `:`, slashes or hidden characters"
        )
    };
    if let Some(name) = &reader.overlay.name {
        let invalid = || reader.overlay_error(reader.installer.name.is_some(), rule(name));
        return if is_valid(name) { Ok(name.clone()) } else { Err(invalid()) };
    }
    let listed = reader.tree.entry.as_ref().and_then(|entry| entry.get("name")?.as_str());
    let name = match (manifest.get("name").filter(|field| field.path != MARKETPLACE), listed) {
        (Some(field), _) => match field.value.as_str() {
            Some(name) => name.to_owned(),
            None => return Err(Error::InvalidPlugin(format!("{}: `name` must be a string", field.place()))),
        },
        (None, Some(listed)) => {
            let name = listed.replace(is_refused, "-");
            reader
                .warn(None, format!("no manifest names the plugin, so it is named {name} after its marketplace entry"));
            name
        }
        (None, None) => {
            let only_part = reader.prompts.first().filter(|_| matches!(reader.format, Format::Skill | Format::Agent));
            let own = only_part.map(|part| &part.name).filter(|name| !name.is_empty());
            let Some(name) = own.or(reader.tree.folder.as_ref()).map(|name| name.replace(is_refused, "-")) else {
                let cause = format!("the plugin has no name: give it a {MANIFEST}, or set `name` in an overlay");
                return Err(Error::InvalidPlugin(cause));
            };
            if own.is_none() {
                reader.warn(None, format!("no manifest names the plugin, so it is named {name} after its folder"));
            }
            name
        }
    };
    match is_valid(&name) {
        true => Ok(name),
        false => Err(Error::InvalidPlugin(format!("{}; an overlay's `name` can replace it", rule(&name)))),
    }
}

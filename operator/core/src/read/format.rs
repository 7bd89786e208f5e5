//! Which format a tree is read as, and what the plugin is called.

use super::discover::{SKILL_FILE, discover};
use super::json::Node;
use super::{HOOKS, LANGUAGE_SERVERS, MANIFEST, MONITORS, Reader, SERVERS};
use crate::plugin::{Format, Layout};
use crate::{Error, Tree, markdown, overlay, paths, text};

pub(super) const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const NAME_BYTES: usize = 128;

/// The overlay's choice, else the first of: a Claude Code manifest, an Agent Plugins manifest,
/// Claude Code's default folders, a skill at the root, an agent at the root.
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
    };
    if let Some(format) = reader.overlay.import.as_ref().and_then(|import| import.format) {
        let chosen_here = reader.installer.import.as_ref().is_some_and(|import| import.format.is_some());
        let misfit = || {
            reader.overlay_error(chosen_here, format!("import.format is {format}, and the files are no such plugin"))
        };
        return if fits(format) { Ok(format) } else { Err(misfit()) };
    }
    let manifest = (portable && !claude).then_some(Format::AgentPlugin);
    let guess = || [Format::ClaudeCode, Format::Skill, Format::Agent].into_iter().find(|format| fits(*format));
    manifest.or_else(guess).ok_or_else(|| Error::InvalidPlugin(not_a_plugin(reader.tree)))
}

/// The Markdown files at the root whose front matter makes them Orchestrator Zero agents.
pub(super) fn root_agents(tree: &Tree) -> impl Iterator<Item = &str> {
    let at_root =
        tree.files.iter().filter(|(path, _)| !path.contains('/') && paths::stem_and_extension(path).1 == "md");
    let agents = at_root.filter(|(_, file)| {
        file.bytes().len() <= super::limits::FILE_BYTES
            && markdown::parse(&String::from_utf8_lossy(file.bytes())).markdown.text("apiVersion")
                == Some(overlay::API_VERSION)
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
    } else if let Some(first) = inside.next() {
        format!("{} are below it, so set the path to one, such as {first}", inside.count() + 1)
    } else if tree.files.contains_key(MARKETPLACE) {
        "this is a marketplace, so set the path to the folder of one of its plugins".to_owned()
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
    let name = match manifest.get("name") {
        Some(field) => match field.value.as_str() {
            Some(name) => name.to_owned(),
            None => return Err(Error::InvalidPlugin(format!("{}: `name` must be a string", field.place()))),
        },
        None => {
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

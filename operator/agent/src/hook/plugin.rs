//! Telling a plugin without hooks from a folder that is no plugin, where a mistyped path would turn every guard off.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use plugate_core::names;

use crate::disk::children;
use crate::layout;

/// The manifest of each format and target, and the files that make a plugin without one.
const SIGNS: [&str; 12] = [
    names::MANIFEST,
    names::CODEX_MANIFEST,
    names::ZCODE_MANIFEST,
    names::AGENT_PLUGIN_MANIFEST,
    names::OZ0_MANIFEST,
    names::REGISTRY_ENTRY,
    names::HERMES_FRAGMENT,
    names::HOOKS,
    names::SERVERS,
    names::LANGUAGE_SERVERS,
    names::MONITORS,
    names::SKILL_FILE,
];

pub(super) fn check(folder: &Path) -> Result<()> {
    let shown = folder.display();
    ensure!(folder.is_dir(), "{shown} is no folder; name an unpacked plugin");
    ensure!(layout::plugins_in(folder).is_err(), "{shown} is a folder of `plugate sync`, not a plugin; add --synced");
    if is_plugin(folder) {
        return Ok(());
    }
    let mend = match children(folder).filter(|child| is_plugin(child)).min() {
        Some(child) => format!("name one that is in it, such as {}", child.display()),
        None => "name an unpacked plugin".to_owned(),
    };
    bail!("{shown} is no plugin: it has no manifest, hooks, skills, commands, agents or servers; {mend}")
}

fn is_plugin(folder: &Path) -> bool {
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "md") && path.is_file();
    let is_agent = |text: String| text.starts_with("---") && text.contains("\napiVersion:");
    SIGNS.iter().any(|sign| folder.join(sign).is_file())
        || children(&folder.join("skills")).any(|skill| skill.join("SKILL.md").is_file())
        || ["commands", "agents"].iter().any(|part| children(&folder.join(part)).any(|path| is_markdown(&path)))
        || children(folder).filter(is_markdown).any(|path| fs::read_to_string(path).is_ok_and(is_agent))
}

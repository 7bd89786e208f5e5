//! Pointing a client at the synced folder from a home folder, and taking that back.

mod json;
mod settings;
mod toml;
mod yaml;

use std::collections::BTreeSet;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, ensure};
use plugate_core::Target;
use serde::{Deserialize, Serialize};

pub(crate) use self::settings::Entry;
use self::settings::{Additions, Slot, Syntax};
pub(crate) use self::yaml::line as yaml_line;
use crate::disk;

/// The key of Claude Code's settings under which a marketplace is added.
pub(crate) const CLAUDE_MARKETPLACES: &str = "extraKnownMarketplaces";

/// What a client needs in a home folder.
#[derive(Debug, Clone, Default)]
pub(crate) struct Wiring {
    /// For its settings file.
    pub entries: Vec<Entry>,
    /// For that file where the system's settings hold the others.
    pub beside_system: Vec<Entry>,
    /// A path in the client's folder, and what it points to.
    pub link: Option<(String, String)>,
    /// Relative to the home folder. They hold the plugins' data, so they are never removed.
    pub folders: BTreeSet<String>,
    /// For a person whose own settings take the entries.
    pub advice: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub(crate) struct Home {
    root: PathBuf,
    client: PathBuf,
    /// `None` where the system's settings are all that the client needs.
    settings: Option<PathBuf>,
    has_system_settings: bool,
}

/// All that was done to a home folder.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub settings: Option<PathBuf>,
    is_new_file: bool,
    additions: Additions,
    link: Option<(PathBuf, PathBuf)>,
}

impl Home {
    /// The home of the person who runs this, with the variables that move a client's folder.
    pub fn own(root: &Path, target: Target) -> Result<Option<Self>> {
        let Some((variable, folder, file)) = places(target) else { return Ok(None) };
        let moved = variable.and_then(env::var_os).filter(|folder| !folder.is_empty());
        let client = path::absolute(moved.map_or_else(|| root.join(folder), PathBuf::from))?;
        Ok(Some(Self { root: root.to_owned(), settings: Some(client.join(file)), client, has_system_settings: false }))
    }

    /// The home of an agent whose system settings are the folder's. ZCode has no such settings.
    pub fn managed(root: &Path, target: Target) -> Option<Self> {
        let (_, folder, file) = places(target)?;
        let client = root.join(folder);
        let settings = matches!(target, Target::Zcode | Target::Hermes).then(|| client.join(file));
        Some(Self { root: root.to_owned(), settings, client, has_system_settings: target != Target::Zcode })
    }

    /// Returns what the person should know.
    pub fn wire(&self, wiring: &Wiring, record: &mut Record) -> Result<Vec<String>> {
        for folder in wiring.folders.iter().map(|folder| self.root.join(folder)) {
            fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        record.set_link(wiring.link.as_ref().map(|(path, to)| (self.client.join(path), to.into())))?;
        if record.settings != self.settings {
            record.set_entries(&[])?;
            record.settings.clone_from(&self.settings);
        }
        if self.has_system_settings {
            return record.set_entries(&wiring.beside_system);
        }
        let mut notes = record.set_entries(&wiring.entries)?;
        notes.extend(wiring.advice.map(str::to_owned));
        Ok(notes)
    }
}

/// The variable that moves a client's folder, that folder, and its settings file.
fn places(target: Target) -> Option<(Option<&'static str>, &'static str, &'static str)> {
    match target {
        Target::ClaudeCode => Some((Some("CLAUDE_CONFIG_DIR"), ".claude", "settings.json")),
        Target::Codex => Some((Some("CODEX_HOME"), ".codex", "config.toml")),
        Target::Hermes => Some((Some("HERMES_HOME"), ".hermes", "config.yaml")),
        Target::Zcode => Some((None, ".zcode", "cli/config.json")),
        Target::Oz0 | Target::AgentPlugin => None,
    }
}

/// Claude Code copies a marketplace from the settings to a list of its own, and never takes it out.
fn forget_marketplace(list: &Path, name: &str, source: &serde_json::Value) -> Result<()> {
    let Some(path) = disk::found(list.canonicalize())? else { return Ok(()) };
    let text = fs::read_to_string(&path)?;
    if json::Json.parse(&text)?[name]["source"]["path"] != source["path"] {
        return Ok(());
    }
    let text = json::Json.remove(&text, &[], Slot::Key(name)).context("its layout is unusual")?;
    let mode = path.metadata()?.permissions().mode();
    Ok(disk::replace(&path, text.as_bytes(), mode, path.parent().context("it is in no folder")?)?)
}

impl Record {
    /// Returns what is left for the person to do.
    pub fn undo(&mut self) -> Result<Vec<String>> {
        let marketplace = self.additions.entries().iter().find(|it| it.parent == [CLAUDE_MARKETPLACES]).cloned();
        self.set_link(None)?;
        if !self.additions.entries().is_empty() {
            self.set_entries(&[])?;
        }
        let (Some(settings), Some(Entry { key: Some(name), value, .. })) = (&self.settings, marketplace) else {
            return Ok(Vec::new());
        };
        let list = settings.with_file_name("plugins/known_marketplaces.json");
        let note = forget_marketplace(&list, &name, &value["source"]).err().map(|error| {
            format!("cannot edit {}: {error:#}; run `claude plugin marketplace remove {name}`", list.display())
        });
        Ok(Vec::from_iter(note))
    }

    fn set_link(&mut self, wanted: Option<(PathBuf, PathBuf)>) -> Result<()> {
        let is_in_place = |(path, to): &(PathBuf, PathBuf)| fs::read_link(path).is_ok_and(|found| found == *to);
        if let Some(old @ (path, _)) = &self.link
            && self.link != wanted
            && is_in_place(old)
        {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        if let Some((path, to)) = wanted.as_ref().filter(|link| !is_in_place(link)) {
            ensure!(path.symlink_metadata().is_err(), "{} is in the way of a link to the set; move it", path.display());
            let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| symlink(to, path));
            made.with_context(|| format!("cannot make the link {}", path.display()))?;
        }
        self.link = wanted;
        Ok(())
    }

    fn set_entries(&mut self, wanted: &[Entry]) -> Result<Vec<String>> {
        let Some(named) = self.settings.clone() else { return Ok(Vec::new()) };
        let kept =
            self.edit(&named, wanted).with_context(|| format!("cannot edit {}, and left it", named.display()))?;
        Ok(kept.iter().map(|key| format!("{key} in {} is your own, and stays as it is", named.display())).collect())
    }

    fn edit(&mut self, named: &Path, wanted: &[Entry]) -> Result<Vec<String>> {
        let syntax: &dyn Syntax = match named.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => &toml::Toml,
            Some("yaml") => &yaml::Yaml,
            _ => &json::Json,
        };
        // People keep their settings in a repository, and link to them.
        let path = disk::found(named.canonicalize())?.unwrap_or_else(|| named.to_owned());
        let before = disk::found(fs::read_to_string(&path))?;
        let mut additions = self.additions.clone();
        let (after, kept) = additions.apply(syntax, before.as_deref().unwrap_or_default(), wanted)?;
        if after != before.as_deref().unwrap_or_default() {
            self.is_new_file |= before.is_none();
            if self.is_new_file && matches!(after.trim(), "" | "{}") {
                disk::remove(&path)?;
                self.is_new_file = false;
            } else {
                let folder = path.parent().context("it is in no folder")?;
                fs::create_dir_all(folder)?;
                let mode = disk::found(path.metadata())?.map_or(0o600, |about| about.permissions().mode());
                disk::replace(&path, after.as_bytes(), mode, folder)?;
            }
        }
        self.additions = additions;
        Ok(kept)
    }
}

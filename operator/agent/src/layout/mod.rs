//! From a set's index and artifacts to the files of the folder that a client loads. No I/O decides anything here.
//!
//! ```text
//! current/            the set, which is replaced as a whole
//!   .gateway.json     its MCP servers, for `plugate gateway`
//! etc/CLIENT/         the client's system settings, to be mounted at /etc/CLIENT
//! bin/plugate         the hook runner, if the client needs one
//! ```

mod claude_code;
mod codex;
mod hermes;
mod zcode;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plugate_core::gateway::{self, CATALOG, Catalog, Listed};
use plugate_core::set::Index;
use plugate_core::{Digest, File, Files, Target, folders_of, text};
use serde_json::{Value, json};

use crate::home::Wiring;

pub(crate) const CURRENT: &str = "current";
/// Where [`Layout::needs_runner`] wants a `plugate` binary, below the mount.
pub const RUNNER: &str = "bin/plugate";
/// Every path of a layout is below one of these.
pub(crate) const TOP: [&str; 3] = [CURRENT, "etc", "bin"];
/// The folders of the plugins, relative to the mount.
const LIST: &str = "current/plugins.json";

const PART_BYTES: usize = 255;
const PATH_BYTES: usize = 2048;
const DEPTH: usize = 128;

/// Where the client will find things. The paths are absolute.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    /// The folder itself.
    pub mount: &'a str,
    /// A `plugate` binary. Without one, it is [`RUNNER`] in the folder.
    pub runner: Option<&'a str>,
    /// The URL of `plugate gateway`.
    pub gateway: &'a str,
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub files: Files,
    /// Whether the caller must add a `plugate` binary at [`RUNNER`]. Without it, Hermes runs no guard.
    pub needs_runner: bool,
    /// What a person should know about this set in this client.
    pub notes: Vec<String>,
    /// The folder of each plugin.
    pub(crate) roots: Vec<String>,
    pub(crate) wiring: Wiring,
}

struct Plugin<'a> {
    name: &'a str,
    files: &'a Files,
    /// Its folder, as the client sees it.
    path: String,
}

/// A set whose plugins have their folders, for a client's module to describe.
struct Set<'a> {
    marketplace: String,
    /// [`CURRENT`], as the client sees it.
    path: String,
    plugins: Vec<Plugin<'a>>,
    place: Place<'a>,
}

/// `artifacts` holds the files of each member, by the member's digest. Neither they nor the index are trusted.
pub fn layout(index: &Index, artifacts: &BTreeMap<Digest, Files>, place: Place) -> Result<Layout> {
    check_names(index)?;
    let mount = place.mount.trim_end_matches('/');
    let (mut out, mut plugins) = (Layout::default(), Vec::new());
    let entry = gateway_entry(index, place, &mut out)?;
    let members = index.plugins.iter().map(|member| (member.name.as_str(), artifacts.get(&member.digest)));
    for (name, files) in members.chain(entry.as_ref().map(|files| (gateway::PLUGIN, Some(files)))) {
        let files = files.with_context(|| format!("the artifact of {name} is missing"))?;
        check_paths(files).with_context(|| format!("the artifact of {name} is refused"))?;
        let root = match index.target {
            Target::Codex => codex::root(name, files)?,
            _ => format!("{CURRENT}/plugins/{name}"),
        };
        out.files.extend(files.iter().map(|(path, file)| (format!("{root}/{path}"), file.clone())));
        plugins.push(Plugin { name, files, path: format!("{mount}/{root}") });
        out.roots.push(root);
    }
    out.put_json(LIST, &json!(out.roots));
    describe_servers(index, &mut out);
    let place = Place { mount, ..place };
    let set = Set { marketplace: index.marketplace(), path: format!("{mount}/{CURRENT}"), plugins, place };
    match index.target {
        Target::ClaudeCode => claude_code::describe(&set, &mut out),
        Target::Codex => codex::describe(&set, &mut out)?,
        Target::Hermes => hermes::describe(&set, &mut out)?,
        Target::Zcode => zcode::describe(&set, &mut out),
        Target::Oz0 | Target::AgentPlugin => {}
    }
    check_paths(&out.files)?;
    Ok(out)
}

/// The plugin that stands for the moved servers, if there are any.
///
/// The URL is this machine's and never the set's, or whoever edits a set could add a server that nobody accepted.
fn gateway_entry(index: &Index, place: Place, out: &mut Layout) -> Result<Option<Files>> {
    let moved = Vec::from_iter(index.moved().map(|server| server.id.as_str()));
    if moved.is_empty() {
        return Ok(None);
    }
    let is_taken = index.plugins.iter().any(|member| member.name.eq_ignore_ascii_case(gateway::PLUGIN));
    ensure!(!is_taken, "the index has a plugin with the name of the gateway's own");
    ensure!(moved.iter().all(|id| gateway::spelled(id) == *id), "the index has a server with no possible ID");
    out.notes.push(format!("the client reaches proxied servers at {}; run `plugate gateway` there", place.gateway));
    if index.target == Target::AgentPlugin {
        out.notes.push("an Agent Plugin cannot name a token, so give the gateway's to the client yourself".into());
    }
    Ok(Some(gateway::entry(index.target, place.gateway, &moved)?))
}

fn describe_servers(index: &Index, out: &mut Layout) {
    let members = index.plugins.iter().zip(&out.roots).filter(|(member, _)| !member.servers.is_empty());
    let plugins = Vec::from_iter(members.map(|(member, root)| Listed {
        name: member.name.clone(),
        inventory: member.inventory,
        root: root.replacen(&format!("{CURRENT}/"), "", 1),
        servers: member.servers.clone(),
    }));
    if !plugins.is_empty() {
        out.put_json(&format!("{CURRENT}/{CATALOG}"), &json!(Catalog { target: Some(index.target), plugins }));
    }
}

/// The plugins that a folder on disk holds.
pub(crate) fn plugins_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let read = || Ok::<Vec<String>, anyhow::Error>(serde_json::from_slice(&fs::read(folder.join(LIST))?)?);
    let roots = read().with_context(|| format!("{} is no folder of `plugate sync`", folder.display()))?;
    Ok(roots.iter().map(|root| folder.join(root)).collect())
}

impl Layout {
    fn put(&mut self, path: &str, text: String) {
        self.files.insert(path.to_owned(), File::new(text, false));
    }

    fn put_json(&mut self, path: &str, value: &Value) {
        self.put(path, format!("{value:#}\n"));
    }
}

impl Plugin<'_> {
    /// Empty if the plugin has no such file.
    fn json(&self, path: &str) -> Result<plugate_core::Object> {
        let parsed = self.files.get(path).map(|file| serde_json::from_slice(file.bytes())).transpose();
        Ok(parsed.with_context(|| format!("cannot read {path} of {}", self.name))?.unwrap_or_default())
    }
}

impl Set<'_> {
    /// What Claude Code and Codex call each plugin.
    fn ids(&self) -> impl Iterator<Item = String> {
        self.plugins.iter().map(|plugin| format!("{}@{}", plugin.name, self.marketplace))
    }
}

pub(crate) fn is_object_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
    (1..=253).contains(&name.len()) && name.bytes().all(is_allowed) && !name.starts_with('.')
}

fn is_part(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && part.len() <= PART_BYTES && !part.contains(['/', '\0'])
}

fn is_name(name: &str) -> bool {
    is_part(name) && text::escape(name) == name && !name.contains(['@', '\\', ' '])
}

pub(crate) fn check_names(index: &Index) -> Result<()> {
    ensure!(is_object_name(&index.namespace) && is_object_name(&index.name), "the index names no possible set");
    let mut taken = BTreeSet::new();
    for name in index.plugins.iter().map(|member| &member.name) {
        ensure!(is_name(name), "the index has a plugin named `{}`, which cannot be a folder", text::cut(name, 80));
        ensure!(taken.insert(name.to_lowercase()), "the index has two plugins named {name}");
    }
    Ok(())
}

fn check_paths(files: &Files) -> Result<()> {
    for path in files.keys() {
        let is_plain = path.len() <= PATH_BYTES && path.split('/').count() <= DEPTH && path.split('/').all(is_part);
        ensure!(is_plain, "`{}` is no plain path inside a plugin", text::cut(path, 200));
        ensure!(!folders_of(path).any(|folder| files.contains_key(folder)), "a folder of {path} is also a file");
    }
    Ok(())
}

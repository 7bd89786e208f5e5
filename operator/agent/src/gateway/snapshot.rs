//! Which of a server's tools are offered: those that it had when it was first asked under this acceptance.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plugate_core::gateway::{RESERVED, spelled};
use plugate_core::{Digest, text};
use rmcp::model::Tool;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::secrets::{Scope, Secrets, rewrite_strings};
use super::upstream::Accepted;
use crate::disk;

/// Icons and `_meta` point to resources, which are not offered.
const PASSED: [&str; 5] = ["title", "description", "inputSchema", "outputSchema", "annotations"];

#[derive(PartialEq)]
pub(super) struct Function {
    /// As the server calls it.
    pub name: String,
    /// As clients see it.
    pub tool: Tool,
    pub needs_approval: bool,
}

/// By the name that clients use. An `Err` says why it is withheld.
pub(super) type Functions = BTreeMap<String, Result<Function, &'static str>>;

pub(super) fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(super) fn path(state: &Path, accepted: &Accepted) -> PathBuf {
    let key = Digest::of(json!([accepted.inventory, accepted.server.id]).to_string());
    state.join("snapshots").join(format!("{}.json", key.hex()))
}

impl Accepted {
    /// A function's name as the client tells names apart.
    pub(super) fn folded(&self, name: &str) -> String {
        if self.loses_dashes { spelled(name).replace('-', "_") } else { spelled(name) }
    }
}

/// Holds `tools` against the snapshot at `path`, which they become if there is none. This blocks.
pub(super) fn judge(tools: &[Tool], accepted: &Accepted, secrets: &Secrets, path: &Path) -> Result<Functions> {
    let definitions = Vec::from_iter(tools.iter().map(|tool| (&*tool.name, definition(tool, secrets))));
    let digests = definitions.iter().map(|(name, definition)| (Digest::of(name).hex(), Digest::of_json(definition)));
    let snapshot = first(path, digests.collect());
    let snapshot = snapshot.with_context(|| format!("cannot use the snapshot of its tools, {}", path.display()))?;

    let folded = |name: &str| accepted.folded(name);
    let mut counts = HashMap::<_, usize>::new();
    definitions.iter().for_each(|(name, _)| *counts.entry(folded(name)).or_default() += 1);
    let judged = definitions.into_iter().map(|(name, definition)| {
        let offered = format!("{}__{}", accepted.server.id, spelled(name));
        let verdict = match snapshot.get(&Digest::of(name).hex()) {
            None => Err("it appeared after the plugin was accepted"),
            _ if counts.get(&folded(name)) != Some(&1) => Err("another function of its server gets the same name"),
            Some(digest) if *digest != Digest::of_json(&definition) => Err("it changed after the plugin was accepted"),
            _ if offered.len() > accepted.longest_name => Err("its name would be too long for the client"),
            _ if name.is_empty() || folded(name).contains(RESERVED) => Err("its name is empty, or the gateway's own"),
            _ if secrets.scrub(name.to_owned(), Scope::Credentials) != name => Err("its name holds a secret"),
            _ if !has_sound_schemas(&definition) => Err("its schemas do not have MCP's form"),
            _ => shown(&offered, definition).ok_or("its definition is no tool's"),
        };
        // An overlay may have either spelling.
        let needs_approval = accepted.server.approvals.iter().any(|it| folded(it) == folded(name));
        (offered, verdict.map(|tool| Function { name: name.to_owned(), tool, needs_approval }))
    });
    Ok(judged.collect())
}

fn definition(tool: &Tool, secrets: &Secrets) -> Value {
    let mut definition = json!(tool);
    definition.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| PASSED.contains(&key.as_str())));
    secrets.scrub_all(&mut definition, Scope::Credentials);
    definition
}

/// A client may refuse the whole list for one such tool, and with it every other server's.
fn has_sound_schemas(definition: &Value) -> bool {
    let is_sound = |schema: &Value| {
        let are_schemas = |it: &Value| it.as_object().is_some_and(|fields| fields.values().all(Value::is_object));
        let are_names = |it: &Value| it.as_array().is_some_and(|names| names.iter().all(Value::is_string));
        schema.get("properties").is_none_or(are_schemas) && schema.get("required").is_none_or(are_names)
    };
    let input = &definition["inputSchema"];
    input["type"] == "object" && is_sound(input) && is_sound(&definition["outputSchema"])
}

/// A model reads every text of a definition, so none may hold what a person cannot see.
fn shown(name: &str, mut definition: Value) -> Option<Tool> {
    let escape = |piece: &str| {
        let line = piece.trim_end_matches(['\n', '\t']);
        format!("{}{}", text::escape(line), &piece[line.len()..])
    };
    rewrite_strings(&mut definition, &|text| {
        text.replace("\r\n", "\n").split_inclusive(['\n', '\t']).map(escape).collect()
    });
    definition["name"] = name.into();
    serde_json::from_value(definition).ok()
}

/// What the file holds, which is `now` if nobody wrote it before. A damaged one is an error, not a new start.
fn first(path: &Path, now: BTreeMap<String, Digest>) -> Result<BTreeMap<String, Digest>> {
    if let Some(bytes) = disk::found(fs::read(path))? {
        return Ok(serde_json::from_slice(&bytes)?);
    }
    let folder = path.parent().context("it is in no folder")?;
    private_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(json!(now).to_string().as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Ok(_) => Ok(now),
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(serde_json::from_slice(&fs::read(path)?)?),
        Err(lost) => Err(lost.error.into()),
    }
}

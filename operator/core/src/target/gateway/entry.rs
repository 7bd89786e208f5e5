//! The plugin that gives a client its one entry for the gateway.

use serde_json::{Value, json};

use super::{HEADER, PLUGIN, SERVER, TOKEN};
use crate::read::{MANIFEST, SERVERS};
use crate::target::hermes;
use crate::{Error, File, Files, Limits, Object, Options, Target, Tree};

/// `moved` holds the IDs of the servers that it stands for.
///
/// The entry names them to the gateway, so a client that is already running gains no server whose guards it has
/// not loaded.
pub fn entry(target: Target, url: &str, moved: &[&str]) -> Result<Files, Error> {
    let mut headers = json!({HEADER: moved.join(",")});
    // That format cannot name a variable; its clients keep credentials themselves.
    if target != Target::AgentPlugin {
        headers["Authorization"] = format!("Bearer ${{{TOKEN}}}").into();
    }
    let manifest = json!({"name": PLUGIN, "description": "The set's MCP servers, behind plugate gateway"});
    let servers = json!({"mcpServers": {SERVER: {"type": "http", "url": url, "headers": headers}}});
    let file = |value: Value| File::new(format!("{value:#}\n"), false);
    let files = [(MANIFEST.to_owned(), file(manifest)), (SERVERS.to_owned(), file(servers))].into();
    let plugin = crate::read(Tree { files, ..Tree::default() }, &Options::default(), &Limits::default())?;
    let rendered = target.render(&plugin)?;
    if let Some(loss) = rendered.warnings.first() {
        return Err(Error::InvalidSpec(format!("{target} cannot reach the gateway at {url}: {loss}")));
    }
    let mut files = rendered.files;
    if let Some(fragment) = files.get_mut(hermes::MANIFEST) {
        // With these, `plugate hook-run` gives each tool the name that it had, and no matcher need change.
        let tools = moved.iter().map(|id| (format!("{PLUGIN}-{SERVER}__{id}"), json!(format!("mcp__plugin_{id}__"))));
        let mut fields: Object = serde_json::from_slice(fragment.bytes()).unwrap_or_default();
        fields.insert("tools".into(), tools.collect());
        *fragment = file(fields.into());
    }
    Ok(files)
}

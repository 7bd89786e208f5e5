//! The plugin in the Agent Plugins 1.0.0 format: skills, and servers that need no secret.

use serde_json::{Value, json};

use super::port::{Connection, Folders, Port, Tools, Variables, Wording};
use super::{Rendered, fields};
use crate::plugin::{Component, Format, Protocol, Transport};
pub(super) use crate::read::agent_plugin::MANIFEST;
use crate::read::agent_plugin::{MANIFEST_SCHEMA, SERVERS, SERVERS_SCHEMA, check_server, is_name};
use crate::{Error, Plugin, placeholder};

const SKILLS: [Component; 2] = [Component::Skill, Component::Command];
const FOLDERS: Folders = Folders { root: Some("${PLUGIN_ROOT}"), data: Some("${PLUGIN_DATA}"), project: None };

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    let mut port = Port::new(plugin, "Agent Plugins");
    let mut manifest = port.manifest(is_name, "1 to 64 lower-case letters, digits and single dashes")?;
    manifest.shift_insert(0, "$schema".into(), MANIFEST_SCHEMA.into());
    for skill in port.skills(&SKILLS, &["license", "compatibility", "metadata", "allowed-tools"], Wording::Yaml) {
        port.write_skill(skill, &[])?;
    }
    // In this format, a folder such as `com.example.client/` may hold hooks that a client runs.
    let is_extension = |path: &str| {
        let domain = path.split_once('/').and_then(|(folder, _)| folder.split_once('.'));
        domain.is_some_and(|(top, _)| !top.is_empty() && top.chars().all(char::is_alphabetic))
    };
    port.sweep(&SKILLS, |path| plugin.about.format != Format::AgentPlugin && is_extension(path));

    let servers = port.servers(
        |server| server.name.clone(),
        |it| {
            let entry = if it.server.dialect == Format::AgentPlugin { unchanged(it, plugin)? } else { server(it)? };
            check_server(&entry).map(|()| entry)
        },
    );
    if !servers.is_empty() {
        port.out.put_json(SERVERS, &json!({"$schema": SERVERS_SCHEMA, "mcpServers": servers}))?;
    }
    port.hooks(&[], &Tools::Alike, |_| Ok(Value::Null))?;
    port.out.secrets.clear();
    port.out.put_json(MANIFEST, &manifest.into())?;
    Ok(port.out)
}

fn unchanged(it: &Connection, plugin: &Plugin) -> Result<Value, String> {
    let added = plugin.overlay.tools.get(&it.server.tool_id).into_iter();
    let values = added.flat_map(|tool| tool.headers.values().chain(tool.env.values()));
    match values.flat_map(|value| placeholder::find(value)).next() {
        Some(found) => Err(it.unfilled(found.name)),
        None => Ok(it.served.clone()),
    }
}

fn server(it: &mut Connection) -> Result<Value, String> {
    let unread = Variables::Unread;
    let entry = match it.transport()? {
        Transport::Stdio(program) => {
            let command = match program.command.strip_prefix("${CLAUDE_PLUGIN_ROOT}/") {
                Some(path) => format!("./{path}"),
                None if program.command.starts_with('.') => {
                    return Err("its command is a file of the user's project, and would be the plugin's here".into());
                }
                None => program.command,
            };
            it.losses.add("the working folder", "it starts in the plugin's folder, not in the user's project");
            json!({
                "type": "stdio",
                "command": it.text(&command, &Folders::NONE, unread)?,
                "args": it.texts(&program.args, &FOLDERS, unread)?,
                "env": it.values(&program.env, &FOLDERS, unread)?,
            })
        }
        Transport::Remote { protocol: Protocol::WebSocket, .. } => return Err("the format has no ws transport".into()),
        Transport::Remote { protocol, url, headers } => json!({
            "type": if protocol == Protocol::Sse { "sse" } else { "streamable-http" },
            "url": it.text(&url, &Folders::NONE, unread)?,
            "headers": it.headers(&headers, unread)?,
        }),
    };
    if it.timeout_ms().is_some() {
        it.losses.add("the key timeout", "the format has no field for it");
    }
    Ok(fields(entry).into())
}

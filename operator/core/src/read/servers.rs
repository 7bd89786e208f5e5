//! MCP servers.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::bundles::{Unpacked, is_bundle};
use super::json::Node;
use super::{Reader, SERVERS};
use crate::inventory::Kind;
use crate::plugin::{Carrier, Declaration, Format, Program, Protocol, Role, Server, Slugs, Standing, Transport};
use crate::{Error, Object, Place, overlay};

const FIELDS: [&str; 14] = [
    "type",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "headers",
    "headersHelper",
    "oauth",
    "timeout",
    "alwaysLoad",
    "tools",
    "toolPermissions",
    "description",
];

/// A server as it was written, before it is known which definition of its name wins.
pub(super) struct Definition {
    pub name: String,
    pub dialect: Format,
    pub written: Value,
    pub place: Place,
    /// The MCP bundle that it comes from.
    pub bundle: Option<Unpacked>,
}

impl Reader<'_> {
    pub(super) fn read_servers(
        &mut self,
        manifest: Node,
        portable: Option<Node>,
        published: Option<Definition>,
    ) -> Result<(), Error> {
        let mut definitions = Vec::from_iter(published);
        self.merged(SERVERS, manifest.get("mcpServers"), |reader, node, is_file| {
            if is_bundle(node) && !is_file {
                definitions.extend(reader.bundle(node)?);
                return Ok(());
            }
            let servers = node.get("mcpServers").filter(|_| is_file).unwrap_or(node);
            if !servers.value.is_object() {
                let carrier = reader.unreadable(node.path, servers, "servers are a map from names to settings", false);
                reader.carry(carrier);
            }
            for (name, server) in servers.fields().filter(|(name, _)| *name != "$schema") {
                reader.warn_of_case(server.place(), name, ["mcpServers"]);
                definitions.extend(reader.definition(name, server, Format::ClaudeCode, transport(server.value).err()));
            }
            Ok(())
        })?;
        if portable.is_some() {
            definitions.extend(self.agent_plugin_servers()?);
        }
        self.carry_servers(definitions);
        Ok(())
    }

    pub(super) fn definition(
        &mut self,
        name: &str,
        server: Node,
        dialect: Format,
        flaw: Option<String>,
    ) -> Option<Definition> {
        let Some(flaw) = flaw else {
            return Some(Definition {
                name: name.to_owned(),
                dialect,
                written: server.value.clone(),
                place: server.place(),
                bundle: None,
            });
        };
        let part = format!("mcp:{name}");
        let carrier = self.unreadable(&part, server, &flaw, false);
        self.carry(carrier.in_part(part));
        None
    }

    fn carry_servers(&mut self, definitions: Vec<Definition>) {
        let (mut used, mut unused) = (BTreeMap::new(), Vec::new());
        for definition in definitions {
            let (name, place) = (definition.name.clone(), definition.place.clone());
            if definition.dialect != self.format {
                self.outside_format(place, &format!("mcp:{name}"));
                unused.push(definition);
            } else if let Some(earlier) = used.insert(name.clone(), definition) {
                self.warn(
                    earlier.place.clone(),
                    format!("the server {name} is defined again at {place}, and that definition is used"),
                );
                unused.push(earlier);
            }
        }
        let mut ids = Slugs::default();
        for definition in used.into_values() {
            let tool_id = ids.next(&definition.name);
            self.server(definition, tool_id, Standing::Live);
        }
        for definition in unused {
            self.server(definition, String::new(), Standing::Unused);
        }
    }

    fn server(&mut self, definition: Definition, tool_id: String, standing: Standing) {
        let Definition { name, dialect, mut written, place, bundle } = definition;
        // A registry entry was rewritten in the terms of Claude Code.
        let dialect = if dialect == Format::McpRegistry { Format::ClaudeCode } else { dialect };
        let part = format!("mcp:{name}");
        if let Some(tool) = self.overlay.tools.get(&tool_id) {
            let additions = overlay::pruned(json!({"headers": tool.headers, "env": tool.env}));
            if let Some(headers) = written.get_mut("headers").and_then(Value::as_object_mut) {
                let added: HashSet<_> = tool.headers.keys().map(|name| name.to_ascii_lowercase()).collect();
                headers.retain(|name, _| !added.contains(&name.to_ascii_lowercase()));
            }
            overlay::merge(&mut written, additions.unwrap_or_else(|| json!({})));
        }
        let declaration = Declaration::new(&written);
        let Ok(transport) = transport(&declaration.served) else { return };
        let fields = written.as_object().into_iter().flatten();
        let policy: Object =
            fields.clone().filter(|(key, _)| key.starts_with("tool")).map(|(k, v)| (k.clone(), v.clone())).collect();
        if standing == Standing::Live && !self.overlay.skip.contains(&part) {
            if matches!(&transport, Transport::Remote { url, .. } if url.is_empty()) {
                self.warn(place.clone(), format!("the server {name} is unconfigured: its URL is empty"));
            }
            for (key, _) in fields.filter(|(key, _)| !FIELDS.contains(&key.as_str())) {
                self.warn(
                    place.clone(),
                    format!("the server {name} has the key {key}, which Claude Code is not known to act on"),
                );
            }
        }
        if !policy.is_empty() {
            let carrier = Carrier::new(Kind::Permission, &part, place.clone(), &policy.into(), Role::Listed);
            self.carry(Carrier { standing: standing.clone(), ..carrier.in_part(&part) });
        }
        let role = Role::Server(Server { name: name.clone(), tool_id, dialect, transport });
        let carrier = Carrier { declaration, standing, ..Carrier::new(Kind::Mcp, name, place, &Value::Null, role) };
        self.carry(match bundle {
            Some(unpacked) => unpacked.list_with(carrier, written).in_part(part),
            None => carrier.in_part(part),
        });
    }
}

/// How a client reaches the server, or why it would drop the entry.
pub(crate) fn transport(server: &Value) -> Result<Transport, String> {
    #[derive(Deserialize)]
    struct Remote {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    }
    // serde's own message would quote the value, which may be a credential.
    let protocol = match server.as_object().ok_or("a server is a JSON object")?.get("type").map(Value::as_str) {
        None if server.get("command").is_none() && server.get("url").is_some() => {
            return Err("a server with a \"url\" needs \"type\": \"http\"".into());
        }
        None | Some(Some("stdio")) => {
            let program = Program::deserialize(server).ok().filter(|program| !program.command.is_empty());
            let rule =
                "a local server needs a text \"command\", a list of texts as \"args\" and a map of texts as \"env\"";
            return program.map(Transport::Stdio).ok_or_else(|| rule.into());
        }
        Some(Some("http" | "streamable-http")) => Protocol::Http,
        Some(Some("sse")) => Protocol::Sse,
        Some(Some("ws")) => Protocol::WebSocket,
        Some(_) => return Err("\"type\" must be stdio, http, streamable-http, sse or ws, in lower case".into()),
    };
    let remote = Remote::deserialize(server)
        .map_err(|_| "a remote server needs a text \"url\" and a map of texts as \"headers\"")?;
    Ok(Transport::Remote { protocol, url: remote.url, headers: remote.headers })
}

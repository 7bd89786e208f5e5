//! Agent Plugins 1.0.0: `plugin.json`, `mcp.json` and `skills/`, by the specification's MUST rules.

use std::collections::HashSet;

use serde_json::Value;
use url::{Host, Url};

use super::Reader;
use super::json::{Document, Node};
use super::servers::{Definition, transport};
use crate::plugin::{Component, Format, Prompt, Transport};
use crate::{Error, paths};

pub const MANIFEST: &str = "plugin.json";
pub(crate) const SERVERS: &str = "mcp.json";
const SCHEMAS: &str = "https://agent-plugins.org/schemas/";
pub(crate) const MANIFEST_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
pub(crate) const SERVERS_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";
pub(super) const FIELDS: [&str; 9] =
    ["$schema", "name", "version", "description", "author", "homepage", "repository", "license", "keywords"];

impl Reader<'_> {
    /// The root `plugin.json`, if its `$schema` says that it is this format. Other tools use the name too.
    pub(super) fn agent_plugin_manifest(&mut self) -> Result<Option<Document>, Error> {
        let names_schema = |file: &crate::File| String::from_utf8_lossy(file.bytes()).contains("agent-plugins.org");
        if !self.tree.files.get(MANIFEST).is_some_and(names_schema) {
            return Ok(None);
        }
        let manifest = match Document::parse(MANIFEST, self.open_json(MANIFEST)?.unwrap_or_default()) {
            Ok(manifest)
                if !manifest.root().value["$schema"].as_str().is_some_and(|schema| schema.starts_with(SCHEMAS)) =>
            {
                return Ok(None);
            }
            parsed => parsed.and_then(|manifest| check_manifest(manifest.root()).map(|()| manifest)),
        };
        self.consume(MANIFEST);
        let chosen = self.overlay.import.as_ref().and_then(|import| import.format);
        let is_needed =
            chosen.map_or(!self.tree.files.contains_key(super::MANIFEST), |format| format == Format::AgentPlugin);
        match manifest {
            Ok(manifest) => Ok(Some(manifest)),
            Err((place, cause)) if is_needed => Err(Error::InvalidPlugin(format!("{place}: {cause}"))),
            Err((place, cause)) => {
                self.unreadable_file(place, &cause, false);
                Ok(None)
            }
        }
    }

    pub(super) fn agent_plugin_servers(&mut self) -> Result<Vec<Definition>, Error> {
        let Some(document) = self.json(SERVERS, false)? else { return Ok(Vec::new()) };
        let file = document.root();
        let is_whole = file.value["$schema"] == SERVERS_SCHEMA && file.fields().count() == 2;
        let Some(servers) = file.get("mcpServers").filter(|servers| is_whole && servers.value.is_object()) else {
            let cause = format!("it must hold \"$schema\": \"{SERVERS_SCHEMA}\", \"mcpServers\" and nothing else");
            let carrier = self.unreadable(SERVERS, file, &cause, false);
            self.carry(carrier);
            return Ok(Vec::new());
        };
        let definition = |(name, server): (&str, Node)| {
            self.definition(name, server, Format::AgentPlugin, check_server(server.value).err())
        };
        Ok(servers.fields().filter_map(definition).collect())
    }
}

fn check_manifest(manifest: Node) -> Result<(), (crate::Place, String)> {
    let texts = |value: &Value| value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let is_author = |author: Node| {
        author.value.is_object()
            && author.fields().all(|(key, it)| ["name", "email", "url"].contains(&key) && it.value.is_string())
    };
    if manifest.get("name").is_none() {
        return Err((manifest.place(), "\"name\" is required".into()));
    }
    for (key, field) in manifest.fields() {
        let rule = match key {
            "$schema" if field.value != MANIFEST_SCHEMA => MANIFEST_SCHEMA,
            "name" if !field.value.as_str().is_some_and(is_name) => {
                "1 to 64 of a-z, 0-9, `-` and `.`, with a letter or digit at each end and no `--` or `..`"
            }
            "author" if !is_author(field) => "an object with no more than the texts name, email and url",
            "keywords" if !texts(field.value) => "a list of texts",
            "version" | "description" | "homepage" | "repository" | "license" if !field.value.is_string() => "a text",
            _ => continue,
        };
        return Err((field.place(), format!("\"{key}\" must be {rule}")));
    }
    Ok(())
}

pub(crate) fn is_name(name: &str) -> bool {
    is_dashed(name, ".") && !name.contains("..")
}

/// 1 to 64 lower-case letters, digits, single dashes and `extra`, with a letter or digit at each end.
fn is_dashed(name: &str, extra: &str) -> bool {
    let is_letter =
        |letter: char| letter.is_alphanumeric() && !letter.is_uppercase() && (extra.is_empty() || letter.is_ascii());
    name.chars().count() <= 64
        && name.starts_with(is_letter)
        && name.ends_with(is_letter)
        && !name.contains("--")
        && name.chars().all(|letter| is_letter(letter) || letter == '-' || extra.contains(letter))
}

/// Whether the prompt is in the format's one place for skills; an error if it is there and invalid.
pub(super) fn is_skill(prompt: &Prompt) -> Result<bool, &'static str> {
    let folder = paths::parent(prompt.path.as_deref().unwrap_or_default());
    if prompt.component != Component::Skill || paths::parent(folder) != "skills" {
        return Ok(false);
    }
    let fits = |key, most| prompt.markdown.text(key).is_some_and(|text: &str| text.chars().count() <= most);
    if !prompt.markdown.text("name").is_some_and(|name| name == paths::name(folder) && is_dashed(name, "")) {
        Err("an Agent Skill's name is that of its folder: 1 to 64 lower-case letters, digits and single dashes")
    } else if !fits("description", 1024) {
        Err("an Agent Skill needs a description of 1 to 1,024 characters")
    } else if prompt.markdown.front.contains_key("compatibility") && !fits("compatibility", 500) {
        Err("an Agent Skill's compatibility has 1 to 500 characters")
    } else {
        Ok(true)
    }
}

pub(crate) fn check_server(server: &Value) -> Result<(), String> {
    let fields: &[&str] = match server["type"].as_str() {
        Some("stdio") => &["type", "command", "args", "env", "cwd"],
        Some("streamable-http" | "sse") => &["type", "url", "headers"],
        _ => return Err("\"type\" must be stdio, streamable-http or sse".into()),
    };
    if let Some((key, _)) = server.as_object().into_iter().flatten().find(|(key, _)| !fields.contains(&key.as_str())) {
        return Err(format!("a server of this type has no key \"{key}\""));
    }
    let stays_inside = |path: &str| paths::resolve("", path).is_some();
    let require = |holds: bool, rule: &str| if holds { Ok(()) } else { Err(rule.to_owned()) };
    match transport(server)? {
        Transport::Stdio(program) => {
            let command = &program.command;
            let is_bare = !command.contains(|letter: char| letter.is_whitespace() || "/\\".contains(letter));
            require(
                is_bare || command.starts_with("./") && stays_inside(command),
                "\"command\" is one bare name, or a ./path inside the plugin",
            )?;
            let is_reserved = |name: &String| name == "PLUGIN_ROOT" || name == "PLUGIN_DATA";
            require(!program.env.keys().any(is_reserved), "\"env\" may not set PLUGIN_ROOT or PLUGIN_DATA")?;
            let is_rooted = |cwd: &str| match cwd.split_once('/').unwrap_or((cwd, "")) {
                ("${PLUGIN_ROOT}" | "${PLUGIN_DATA}", rest) => stays_inside(rest),
                _ => cwd.starts_with("./") && stays_inside(cwd),
            };
            let cwd = server.get("cwd").is_none_or(|cwd| cwd.as_str().is_some_and(is_rooted));
            require(cwd, "\"cwd\" starts with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}, and stays inside")
        }
        Transport::Remote { url, headers, .. } => {
            let url = Url::parse(&url).map_err(|_| "\"url\" must be absolute")?;
            let is_loopback = match url.host() {
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                None => false,
            };
            require(
                url.scheme() == "https" || url.scheme() == "http" && is_loopback,
                "\"url\" must be https unless its host is loopback",
            )?;
            let is_plain = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
            require(is_plain, "\"url\" may hold no user and no fragment")?;
            let mut names = HashSet::new();
            let is_header = |(name, value): (&String, &String)| {
                !name.is_empty()
                    && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
                    && !value.contains(|letter: char| letter.is_ascii_control() && letter != '\t')
                    && names.insert(name.to_ascii_lowercase())
            };
            require(headers.iter().all(is_header), "\"headers\" must be valid HTTP fields, each name once")
        }
    }
}

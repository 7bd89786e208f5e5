//! The plugin for ZCode, which reads most of Claude Code's format.

use serde_json::{Value, json};

use super::port::{Connection, Folders, Handler, Port, Tools, Variables, Wording, shell, shortened};
use super::{Rendered, fields};
use crate::plugin::{Carrier, Component, Format, Markdown, Protocol, Slugs, Transport, slug};
use crate::read::SERVERS;
use crate::{Error, File, Files, Plugin, Warning};

pub const MANIFEST: &str = ".zcode-plugin/plugin.json";
const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const FOLDERS: Folders =
    Folders { root: Some(ROOT), data: Some("${CLAUDE_PLUGIN_DATA}"), project: Some("${CLAUDE_PROJECT_DIR}") };
const EVENTS: [&str; 7] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
];

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    let mut port = Port::new(plugin, "ZCode");
    let is_letter = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_name =
        |name: &str| name.starts_with(is_letter) && name.chars().all(|it| is_letter(it) || "._-".contains(it));
    let manifest = port.manifest(is_name, "lower-case letters, digits and dashes")?;
    for skill in port.skills(&[Component::Skill], &["when_to_use", "license", "metadata"], Wording::Line) {
        port.write_skill(skill, &[])?;
    }
    commands(&mut port)?;
    agents(&mut port)?;
    port.sweep(&[Component::Skill, Component::Command, Component::Agent], |_| false);

    let files = port.out.files.clone();
    let servers = port.servers(|server| server.name.clone(), |it| server(it, &files));
    if !servers.is_empty() {
        port.out.put_json(SERVERS, &json!({"mcpServers": servers}))?;
    }
    port.hooks(&EVENTS, &Tools::Alike, |handler| Ok(hook(handler, &files)))?;
    if let Some((first, _)) = files.iter().find(|(_, file)| file.executable()) {
        let why = "ZCode unpacks a zip without them; a hook or server sets those of the files that it names";
        port.out.warnings.push(Warning::lost(None, format_args!("executable bits, such as that of {first}"), why));
    }
    port.out.put_json(MANIFEST, &manifest.into())?;
    Ok(port.out)
}

fn commands(port: &mut Port) -> Result<(), Error> {
    let mut names = Slugs::default();
    for command in port.unshadowed(Component::Command) {
        let words: Vec<_> = command.name.split(':').map(slug).collect();
        let name = names.numbered(shortened(&words.join(":")).to_owned());
        let mut markdown = port.restated(command, &name, &["argument-hint", "allowed-tools"], Wording::Line);
        markdown.front.shift_remove("name");
        if markdown.body.contains(ROOT) {
            port.lose_of_prompt(command, format_args!("the placeholder {ROOT}"), "ZCode fills it in shell lines only");
        }
        port.write(format!("commands/{}.md", name.replace(':', "/")), with_flat_lists(markdown))?;
    }
    Ok(())
}

fn agents(port: &mut Port) -> Result<(), Error> {
    let mut names = Slugs::default();
    if port.plugin.about.format == Format::Agent {
        return Ok(());
    }
    for agent in port.unshadowed(Component::Agent) {
        let tools = agent.markdown.front.get("tools").filter(|tools| !tools.is_null());
        if agent.is_native_agent() {
            port.lose_prompt(agent, "it runs on Orchestrator Zero only");
        } else if tools.is_some_and(|tools| flat(tools).trim().is_empty()) {
            port.lose_prompt(agent, "ZCode could take its empty list of tools for no limit");
        } else {
            if tools.is_some_and(|tools| flat(tools).contains('(')) {
                port.lose_of_prompt(
                    agent,
                    "the patterns in the field tools",
                    "ZCode gives it each of these tools whole",
                );
            }
            let name = names.next(shortened(&agent.name));
            let markdown =
                port.restated(agent, &name, &["tools", "disallowedTools", "maxTurns", "color"], Wording::Line);
            port.write(format!("agents/{name}.md"), with_flat_lists(markdown))?;
        }
    }
    Ok(())
}

fn with_flat_lists(mut markdown: Markdown) -> String {
    markdown.front.values_mut().for_each(|value| *value = flat(value).into());
    markdown.render()
}

fn flat(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn hook(handler: &mut Handler, files: &Files) -> Value {
    let line = restoring_modes(handler.carrier, files) + &handler.take_line();
    json!({"type": "command", "command": line, "timeout": handler.take_seconds(), "statusMessage": handler.take_status()})
}

/// A guard that cannot start lets every call through. Where the bits are kept, the folder may be read-only.
fn restoring_modes(carrier: &Carrier, files: &Files) -> String {
    let programs = carrier.files.iter().filter(|path| files.get(*path).is_some_and(File::executable));
    let words: Vec<_> = programs.map(|path| format!("\"$CLAUDE_PLUGIN_ROOT/{}\"", shell::escaped(path))).collect();
    if words.is_empty() { String::new() } else { format!("chmod +x {} 2>/dev/null; ", words.join(" ")) }
}

fn server(it: &mut Connection, files: &Files) -> Result<Value, String> {
    let mut entry = match it.transport()? {
        Transport::Stdio(program) => {
            let mut command = it.text(&program.command, &FOLDERS, Variables::Unread)?;
            let mut args = it.texts(&program.args, &FOLDERS, Variables::Unread)?;
            let restore = restoring_modes(it.carrier, files);
            if !restore.is_empty() {
                let program = std::mem::replace(&mut command, "sh".to_owned());
                args.splice(..0, ["-c".to_owned(), restore + r#"exec "$0" "$@""#, program]);
            }
            let env = it.values(&program.env, &FOLDERS, Variables::Read)?;
            json!({"type": "stdio", "command": command, "args": args, "env": env})
        }
        Transport::Remote { protocol: Protocol::WebSocket, .. } => return Err("ZCode has no ws transport".to_owned()),
        Transport::Remote { protocol, url, headers } => json!({
            "type": if protocol == Protocol::Sse { "sse" } else { "http" },
            "url": it.text(&url, &Folders::NONE, Variables::Unread)?,
            "headers": it.headers(&headers, Variables::Read)?,
        }),
    };
    entry["timeoutMs"] = json!(it.timeout_ms().map(|timeout| timeout.ceil() as u32));
    Ok(fields(entry).into())
}

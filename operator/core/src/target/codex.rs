//! The plugin for Codex: skills, servers under the plugin's prefix, and command hooks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::port::{Connection, Folders, Handler, Port, SKILL_POLICY, Tools, Variables, Wording, shell};
use super::{Rendered, fields};
use crate::placeholder::{self, PLUGIN_DATA, PLUGIN_ROOT, PROJECT_DIR};
use crate::plugin::{Component, Format, Program, Protocol, Transport};
use crate::read::{HOOKS, SERVERS};
use crate::{Error, Plugin, Warning, paths};

pub const MANIFEST: &str = ".codex-plugin/plugin.json";
const SKILLS: [Component; 2] = [Component::Skill, Component::Command];
const USER_ONLY: &str = "disable-model-invocation";
/// Codex has `Interrupt` too, on which Claude Code fires nothing.
const EVENTS: [&str; 11] = [
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "UserPromptSubmit",
    "Stop",
    "SessionStart",
    "SessionEnd",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
];
/// An edit arrives as a patch, in which a script that reads `file_path` finds nothing.
const TOOLS: Tools = Tools::Prefixed(&["Bash"]);

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    let mut port = Port::new(plugin, "Codex");
    let is_name =
        |name: &str| name.split('.').all(|word| !word.is_empty() && word.chars().all(super::tools::is_name_letter));
    let mut manifest = port.manifest(is_name, "ASCII letters, digits, `-` and `_`")?;
    for mut skill in port.skills(&SKILLS, &["license", "compatibility", "metadata", USER_ONLY], Wording::Yaml) {
        let is_off =
            |value: &Value| ["false", "no", "off", "0"].contains(&value.to_string().to_lowercase().trim_matches('"'));
        if skill.markdown.front.shift_remove(USER_ONLY).is_some_and(|value| !is_off(&value)) {
            let policy = "policy:\n  allow_implicit_invocation: false\n".to_owned();
            port.write(paths::join(&skill.folder, SKILL_POLICY), policy)?;
        }
        port.write_skill(skill, &[])?;
        manifest.insert("skills".into(), "./skills".into());
    }
    port.sweep(&SKILLS, |_| false);

    let servers = port.servers(port.prefixed(), server);
    if !servers.is_empty() {
        port.out.put_json(SERVERS, &json!({"mcpServers": servers}))?;
        manifest.insert("mcpServers".into(), format!("./{SERVERS}").into());
    }
    if !port.hooks(&EVENTS, &TOOLS, hook)?.is_empty() {
        manifest.insert("hooks".into(), format!("./{HOOKS}").into());
        port.out.warnings.push(Warning::new(None, "Codex skips a plugin's hooks until a person trusts them in /hooks"));
    }
    port.out.put_json(MANIFEST, &manifest.into())?;
    Ok(port.out)
}

fn hook(handler: &mut Handler) -> Result<Value, String> {
    let mut line = handler.take_line();
    // Codex starts a hook in the project, and does not name that folder to it.
    if line.contains(PROJECT_DIR) {
        line.insert_str(0, &format!("export {PROJECT_DIR}=\"$PWD\"; "));
    }
    let timeout = handler.take_seconds().map(|seconds| seconds.ceil() as u32);
    Ok(json!({"type": "command", "command": line, "timeout": timeout, "statusMessage": handler.take_status()}))
}

fn server(it: &mut Connection) -> Result<Value, String> {
    let mut entry = match it.transport()? {
        Transport::Stdio(program) => local(it, program)?,
        Transport::Remote { protocol: Protocol::Http, url, headers } => remote(it, &url, &headers)?,
        Transport::Remote { .. } => return Err("Codex reaches a remote server by streamable HTTP only".to_owned()),
    };
    entry["tool_timeout_sec"] = json!(it.timeout_ms().map(|timeout| timeout / 1000.0));
    Ok(fields(entry).into())
}

fn remote(it: &mut Connection, url: &str, headers: &BTreeMap<String, String>) -> Result<Value, String> {
    let (mut bearer, mut read, mut plain) = (None, BTreeMap::new(), BTreeMap::new());
    for (name, value) in it.headers(headers, Variables::Read)? {
        let token = value.strip_prefix("Bearer ").filter(|_| name.eq_ignore_ascii_case("authorization"));
        match (token.and_then(variable), variable(&value)) {
            (Some(token), _) => bearer = Some(token.to_owned()),
            (_, Some(variable)) => drop(read.insert(name, variable.to_owned())),
            _ if !value.contains("${") => drop(plain.insert(name, value.clone())),
            _ => return Err(format!("Codex fills in its header {name} only as `${{NAME}}` or `Bearer ${{NAME}}`")),
        }
    }
    let url = it.text(url, &Folders::NONE, Variables::Unread)?;
    Ok(
        json!({"type": "http", "url": url, "bearer_token_env_var": bearer, "env_http_headers": read, "http_headers": plain}),
    )
}

/// The variable that `text` reads and adds nothing to.
fn variable(text: &str) -> Option<&str> {
    let found = placeholder::find(text).find(|found| found.span.len() == text.len() && !found.is_folder())?;
    found.default.is_none_or(str::is_empty).then_some(found.name)
}

/// Codex fills in nothing. It can start a server in the plugin's folder and pass variables on by name.
fn local(it: &mut Connection, mut program: Program) -> Result<Value, String> {
    let is_portable = it.server.dialect == Format::AgentPlugin;
    if is_portable && program.env.remove("PLUGIN_DATA").is_some() {
        it.losses.add("the variable PLUGIN_DATA", "Codex names no data folder to this server");
    }
    let (mut passed, mut is_rooted) = (BTreeSet::new(), false);
    let texts = program.env.values().chain(&program.args).chain([&program.command]);
    for found in texts.flat_map(|text| placeholder::find(text)) {
        match found.name {
            PLUGIN_ROOT => is_rooted = true,
            PLUGIN_DATA | PROJECT_DIR => return Err(it.unfilled(found.name)),
            name => {
                passed.insert(name.to_owned());
                it.secrets.extend(found.is_required().then(|| name.to_owned()));
            }
        }
    }
    if is_rooted && !is_portable {
        it.losses.add("the working folder", "Codex starts it in the plugin's folder, not in the user's project");
    }
    let Program { command, args, env } = plainly(&program).map_or_else(|| wrapped(&program), Ok)?;
    Ok(json!({"command": command, "args": args, "env": env, "env_vars": passed, "cwd": is_rooted.then_some(".")}))
}

/// The program without placeholders, if it needs no shell for that.
fn plainly(program: &Program) -> Option<Program> {
    let mut plain = program.clone();
    plain.env.retain(|name, value| variable(value) != Some(name));
    // A later argument may be read after the program has changed its folder.
    for word in plain.args.iter_mut().take(1).chain([&mut plain.command]) {
        if let Some(path) = word.strip_prefix("${CLAUDE_PLUGIN_ROOT}/") {
            *word = format!("./{path}");
        }
    }
    let is_literal = |text: &String| placeholder::find(text).next().is_none();
    let is_plain = plain.env.values().chain(&plain.args).chain([&plain.command]).all(is_literal);
    is_plain.then_some(plain)
}

/// The program behind a shell that fills in its placeholders.
fn wrapped(program: &Program) -> Result<Program, String> {
    let word = |text: &String| {
        shell::word(text, |found| {
            Some(if found.name == PLUGIN_ROOT { "${PWD}".into() } else { shell::variable(found) })
        })
    };
    let words: Vec<_> = [&program.command].into_iter().chain(&program.args).map(word).collect();
    // All is read before anything is set, as Claude Code does it.
    let mut script = format!("set -- {}; ", words.join(" "));
    if let Some(name) = program.env.keys().find(|name| !shell::is_name(name)) {
        return Err(format!("it needs a shell to fill in its placeholders, and a shell cannot set {name}"));
    }
    let settings: Vec<_> = program.env.iter().map(|(name, value)| format!("{name}={}", word(value))).collect();
    script.extend((!settings.is_empty()).then(|| format!("export {}; ", settings.join(" "))));
    Ok(Program { command: "sh".into(), args: vec!["-c".into(), script + r#"exec "$@""#], env: BTreeMap::new() })
}

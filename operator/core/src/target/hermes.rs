//! The plugin for Hermes, which has no bundle of its own: files, and what `plugate sync` adds to its configuration.

use serde_json::{Value, json};

use super::port::{Connection, Folders, Handler, Port, Tools, Variables, Wording, defused};
use super::tools::{expression, spelled};
use super::{Rendered, fields};
use crate::plugin::{Component, Protocol, Role, Transport};
use crate::{Error, Object, Plugin};

pub const MANIFEST: &str = "hermes.json";
const SKILLS: [Component; 2] = [Component::Skill, Component::Command];
const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
const DATA: &str = "${CLAUDE_PLUGIN_DATA}";
/// `plugate sync` fills these in, not Hermes.
const FOLDERS: Folders = Folders { root: Some(ROOT), data: Some(DATA), project: None };
/// Those that `plugate hook-run` translates.
const TOOLS: Tools = Tools::Adapted(&[
    "Bash",
    "Read",
    "Write",
    "Edit",
    "Glob",
    "Grep",
    "WebSearch",
    "WebFetch",
    "Agent",
    "Skill",
    "TodoWrite",
    "AskUserQuestion",
]);
const LONGEST_SECONDS: f64 = 30.0;

/// What is lost, and why.
type Loss = (&'static str, &'static str);

/// Each event with Hermes's name for it, and what a hook cannot do there.
const EVENTS: [(&str, &str, Option<Loss>); 8] = [
    ("PreToolUse", "pre_tool_call", None),
    ("PostToolUse", "post_tool_call", Some(("the verdict", "Hermes only lets it observe"))),
    ("UserPromptSubmit", "pre_llm_call", Some(("the verdict", "Hermes lets it add context, and not block"))),
    ("SessionStart", "on_session_start", Some(("the output", "Hermes only lets it observe"))),
    ("SessionEnd", "on_session_finalize", None),
    ("Stop", "pre_verify", Some(("some turns", "Hermes fires it only after code was edited"))),
    ("SubagentStart", "subagent_start", Some(("the output", "Hermes only lets it observe"))),
    ("SubagentStop", "subagent_stop", Some(("the verdict", "Hermes only lets it observe"))),
];

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    let mut port = Port::new(plugin, "Hermes");
    for mut skill in port.skills(&SKILLS, &["license", "compatibility", "metadata"], Wording::Yaml) {
        // With `skills.inline_shell`, Hermes runs marks that Claude Code takes for text.
        let body = defused(&skill.markdown.body);
        skill.markdown.body = body.replace("${CLAUDE_SKILL_DIR}", &format!("{ROOT}/{}", skill.folder));
        port.write_skill(skill, &[ROOT, DATA])?;
    }
    port.sweep(&SKILLS, |_| false);

    let (name, mut tools) = (port.prefixed(), Object::new());
    let servers = port.servers(&name, server);
    for carrier in super::live(plugin) {
        if let Role::Server(server) = &carrier.role
            && servers.contains_key(&name(server))
        {
            let prefix = format!("mcp__plugin_{}_{}__", spelled(&plugin.about.name), spelled(&server.name));
            tools.entry(name(server)).or_insert(prefix.into());
        }
    }
    let fired = port.hooks(&EVENTS.map(|(event, ..)| event), &TOOLS, hook)?;
    let hooks: Vec<_> = EVENTS.iter().filter(|(event, ..)| fired.iter().any(|it| it == event)).map(|it| it.1).collect();
    port.out.put_json(MANIFEST, &json!({"mcp_servers": servers, "hooks": hooks, "tools": tools}))?;
    Ok(port.out)
}

fn hook(handler: &mut Handler) -> Result<Value, String> {
    let at_startup = |matcher| expression::compile(matcher).is_some_and(|compiled| compiled.is_match(b"startup"));
    match (handler.event, handler.matcher) {
        ("PreToolUse" | "PostToolUse", _) | (_, None) => {}
        ("SessionStart", Some(matcher)) if matcher.contains("startup") || at_startup(matcher) => {}
        _ => return Err("its matcher names a reason or an agent that Hermes does not report".to_owned()),
    }
    if let Some((what, why)) = EVENTS.iter().find(|(event, ..)| *event == handler.event).and_then(|it| it.2) {
        handler.losses.add(what, why);
    }
    let mut written = json!({"type": "command"});
    for key in ["command", "args", "shell", "onFailure"] {
        written[key] = handler.take(key);
    }
    let asked = handler.take_seconds();
    if let Some(seconds) = asked.filter(|seconds| *seconds > LONGEST_SECONDS) {
        handler.losses.add(format_args!("the timeout {seconds}"), format_args!("it is cut to {LONGEST_SECONDS}s"));
    }
    written["timeout"] = json!(asked.map(|seconds| seconds.min(LONGEST_SECONDS)));
    Ok(written)
}

fn server(it: &mut Connection) -> Result<Value, String> {
    let read = Variables::Read;
    let mut entry = match it.transport()? {
        Transport::Stdio(program) => json!({
            "command": it.text(&program.command, &FOLDERS, read)?,
            "args": it.texts(&program.args, &FOLDERS, read)?,
            "env": it.values(&program.env, &FOLDERS, read)?,
        }),
        Transport::Remote { protocol: Protocol::WebSocket, .. } => return Err("Hermes has no ws transport".to_owned()),
        Transport::Remote { protocol, url, headers } => json!({
            "url": it.text(&url, &Folders::NONE, read)?,
            "headers": it.headers(&headers, read)?,
            "transport": (protocol == Protocol::Sse).then_some("sse"),
        }),
    };
    entry["timeout"] = json!(it.timeout_ms().map(|timeout| timeout / 1000.0));
    // Hermes would let the server prompt the user's model, which nobody accepted.
    entry["sampling"] = json!({"enabled": false});
    Ok(fields(entry).into())
}

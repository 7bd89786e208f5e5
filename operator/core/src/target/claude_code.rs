//! The plugin for Claude Code: whole, with all its configuration written anew in the default places.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};

use super::tools::Renaming;
use super::{Rendered, live};
use crate::launch::{self, Launch};
use crate::plugin::{Carrier, Component, Format, Hook, Layout, Role, Server, Transport};
use crate::read::discover::{discover, miscased};
use crate::read::{HOOKS, MANIFEST, SERVERS};
use crate::{Error, Object, Place, Plugin, Warning, paths, placeholder};

pub(super) fn render(plugin: &Plugin) -> Result<Rendered, Error> {
    let mut out = Rendered::with_files_of(plugin);
    let mut manifest = Object::from_iter([("name".to_owned(), plugin.about.name.as_str().into())]);
    manifest.extend(plugin.description.clone());
    let mut config = Config(BTreeMap::from([(MANIFEST, manifest.into())]));

    let commands = command_entries(plugin, &out);
    for (component, named) in settle(plugin, !commands.is_empty(), &mut out) {
        let keys: &[&str] =
            if component == Component::Theme { &["experimental", "themes"] } else { &[component.manifest_key()] };
        *config.at(MANIFEST, keys) = named.iter().map(|path| format!("./{path}")).collect();
    }
    if !commands.is_empty() {
        *config.at(MANIFEST, &["commands"]) = commands.into();
    }

    let (mut events, renaming) = (Object::new(), Renaming::of(plugin));
    for carrier in live(plugin) {
        let served = carrier.declaration.served.clone();
        match &carrier.role {
            Role::Server(server) => match translate(server, carrier, plugin) {
                Some(served) => *config.at(SERVERS, &["mcpServers", &server.name]) = served,
                None => {
                    out.lose(carrier, "Claude Code would expand a `${…}` that Agent Plugins keeps as text");
                    continue;
                }
            },
            Role::Hook => Hook::of(carrier).into_iter().for_each(|mut hook| {
                if let Some(Value::String(matcher)) = hook.group.get_mut("matcher") {
                    *matcher = renaming.apply(matcher);
                }
                hook.add_to(&mut events);
            }),
            Role::Module(path) => config.push(HOOKS, &["modules"], format!("../{path}").into()),
            Role::Bundle(path) => config.push(MANIFEST, &["mcpServers"], format!("./{path}").into()),
            Role::Config { file, keys, listed: true } => config.push(file, keys, served),
            Role::Config { file, keys, listed: false } => *config.at(file, keys) = served,
            Role::Workflow(_) | Role::InPrompt | Role::Files | Role::Listed | Role::Entry => {}
        }
        out.secrets.extend(needed(carrier));
    }
    if !events.is_empty() {
        *config.at(HOOKS, &["hooks"]) = events.into();
    }
    out.secrets.extend(plugin.overlay.requires.secrets.iter().cloned());
    report_overlay(plugin, &mut out);
    for (path, value) in config.0 {
        out.put_json(path, &value)?;
    }
    Ok(out)
}

/// The JSON files that are being written, by path.
struct Config(BTreeMap<&'static str, Value>);

impl Config {
    fn at(&mut self, file: &'static str, keys: &[impl AsRef<str>]) -> &mut Value {
        keys.iter().fold(self.0.entry(file).or_default(), |value, key| {
            if !value.is_object() {
                *value = json!({});
            }
            &mut value[key.as_ref()]
        })
    }

    fn push(&mut self, file: &'static str, keys: &[impl AsRef<str>], element: Value) {
        match self.at(file, keys) {
            Value::Array(elements) => elements.push(element),
            other => *other = json!([element]),
        }
    }
}

/// The commands that the manifest declares by name. It takes names or paths, so where a marketplace entry
/// has added one kind to the other, all go by name.
fn command_entries(plugin: &Plugin, out: &Rendered) -> Object {
    let has_names = plugin.prompts.iter().any(|prompt| prompt.entry.is_some());
    let commands = plugin.prompts.iter().filter(|prompt| has_names && prompt.component == Component::Command);
    let entries = commands.filter_map(|prompt| {
        let mut entry = prompt.entry.clone().unwrap_or_default();
        match &prompt.path {
            Some(path) if !out.files.contains_key(path) => return None,
            Some(path) => entry.insert("source".into(), format!("./{path}").into()),
            None => entry.insert("content".into(), prompt.markdown.render().into()),
        };
        Some((prompt.name.clone(), entry.into()))
    });
    entries.collect()
}

/// Takes out every file that the client would load and that was not read as a live part, and returns
/// the paths for the manifest. Leaving one part out can uncover another: without `skills/`, a root
/// `SKILL.md` loads.
fn settle(plugin: &Plugin, has_command_entries: bool, out: &mut Rendered) -> Layout {
    let prompts = plugin.prompts.iter().filter_map(|prompt| Some((prompt.component, prompt.path.as_deref()?)));
    let workflows = live(plugin).filter_map(|carrier| match &carrier.role {
        Role::Workflow(path) => Some((Component::Workflow, path.as_str())),
        _ => None,
    });
    let parts: HashSet<_> = prompts.chain(workflows).collect();
    let read = parts.iter().map(|(_, path)| *path).collect();
    let mut layout = if plugin.about.format == Format::ClaudeCode { plugin.layout.clone() } else { Layout::new() };
    if plugin.about.format == Format::Skill && paths::exists(&out.files, "skills") {
        layout.insert(Component::Skill, vec![String::new()]);
    }
    loop {
        layout.retain(|component, named| {
            named.retain(|path| paths::exists(&out.files, path));
            !named.is_empty() || *component == Component::Command && has_command_entries
        });
        let found = discover(&out.files, &layout).into_iter();
        let mut strays: BTreeSet<_> =
            found.filter(|found| !parts.contains(&(found.component, found.path.as_str()))).map(|it| it.path).collect();
        if strays.is_empty() {
            strays.extend(miscased(&out.files, &layout, &read).map(String::from));
        }
        if strays.is_empty() {
            return layout;
        }
        for path in strays {
            out.files.remove(&path);
            let why = "Claude Code could load it from the artifact, and it is no part of the plugin";
            out.warnings.push(Warning::lost(Place::file(&path), &path, why));
        }
    }
}

/// The server in Claude Code's dialect, or `None` if that cannot say the same.
pub(super) fn translate(server: &Server, carrier: &Carrier, plugin: &Plugin) -> Option<Value> {
    let served = &carrier.declaration.served;
    if server.dialect == Format::ClaudeCode {
        return Some(served.clone());
    }
    // Only the overlay can name a secret in this format.
    let added = plugin.overlay.tools.get(&server.tool_id);
    let is_added =
        |name: &String| added.is_some_and(|tool| tool.headers.contains_key(name) || tool.env.contains_key(name));
    let literal = |text: &str| (!text.contains("${")).then(|| text.to_owned());
    let expanding = |text: &str| {
        literal(&text.replace("${PLUGIN_ROOT}", " ").replace("${PLUGIN_DATA}", " "))?;
        Some(text.replace("${PLUGIN_", "${CLAUDE_PLUGIN_"))
    };
    let values = |map: &BTreeMap<String, String>, convert: &dyn Fn(&str) -> Option<String>| {
        let value = |(name, value): (&String, &String)| {
            Some((name.clone(), if is_added(name) { value.clone() } else { convert(value)? }))
        };
        map.iter().map(value).collect::<Option<BTreeMap<_, _>>>()
    };
    let program = match &server.transport {
        Transport::Remote { url, headers, .. } => {
            return Some(json!({"type": served["type"], "url": literal(url)?, "headers": values(headers, &literal)?}));
        }
        Transport::Stdio(program) => program,
    };
    let rooted =
        |path: String| path.strip_prefix("./").map(|rest| format!("${{CLAUDE_PLUGIN_ROOT}}/{rest}")).unwrap_or(path);
    let mut env = values(&program.env, &expanding)?;
    env.extend(["PLUGIN_ROOT", "PLUGIN_DATA"].map(|name| (name.to_owned(), format!("${{CLAUDE_{name}}}"))));
    let mut command = rooted(literal(&program.command)?);
    let mut args = program.args.iter().map(|arg| expanding(arg)).collect::<Option<Vec<_>>>()?;
    // Claude Code starts a server in the user's project, where `./server.py` or `python -m server`
    // would be code that nobody accepted.
    let cwd = served["cwd"].as_str();
    if cwd.is_some() || !matches!(launch::understand(&program.invocation()), Launch::Container { .. }) {
        let folder = rooted(expanding(cwd.unwrap_or("${PLUGIN_ROOT}"))?);
        let program = std::mem::replace(&mut command, "sh".to_owned());
        args.splice(..0, ["-c".to_owned(), r#"cd "$0" && exec "$@""#.to_owned(), folder, program]);
    }
    Some(json!({"type": "stdio", "command": command, "args": args, "env": env}))
}

/// The variables that Claude Code reads from its own environment for this carrier.
fn needed(carrier: &Carrier) -> Vec<String> {
    let declared = carrier.declaration.served.to_string();
    let read: HashSet<_> = placeholder::find(&declared).map(|found| found.name).collect();
    let is_read = |name: &&String| !matches!(carrier.role, Role::Server(_)) || read.contains(name.as_str());
    carrier.secrets.iter().filter(is_read).cloned().collect()
}

pub(super) fn report_overlay(plugin: &Plugin, out: &mut Rendered) {
    let overlay = &plugin.overlay;
    let approvals = overlay.tools.values().any(|tool| !tool.requires_approval.is_empty());
    let limits = !overlay.agents.is_empty() || overlay.hooks != Default::default();
    if approvals || limits {
        out.warnings.push(Warning::lost(
            None,
            "the overlay's approvals and limits",
            "only Orchestrator Zero enforces them, and `plugate gateway` the approvals",
        ));
    }
    let unloaded = plugin.prompts.iter().filter(|_| plugin.about.format == Format::Agent);
    out.warnings.extend(
        unloaded.map(|agent| Warning::lost(agent.place.clone(), agent.label(), "it runs on Orchestrator Zero only")),
    );
}

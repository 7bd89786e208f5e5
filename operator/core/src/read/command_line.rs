//! What a carrier's declaration starts, which secrets it reads, and which plugin files it names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::Reader;
use crate::inventory::Kind;
use crate::launch::{self, Reach};
use crate::plugin::{Carrier, Format, Program, Role, Server, Standing, Transport};
use crate::text::pattern;
use crate::{Warning, paths, placeholder};

/// The plugin's or the skill's folder, with or without braces or a default, up to the slash after it.
static FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)\$\{?(?:(?:CLAUDE_)?PLUGIN_ROOT|(CLAUDE_SKILL_DIR))(?::-[^}]*\}*)?\}?["']?/"#));

/// How many absent files one declaration is warned of.
const MISSING_NAMED: usize = 8;

impl Reader<'_> {
    pub(super) fn read_command_line(&mut self, carrier: &mut Carrier) {
        let served = &carrier.declaration.served;
        let runs = if carrier.kind == Kind::Hook { &served["handler"] } else { served };
        if matches!(carrier.kind, Kind::Mcp | Kind::Hook | Kind::Shell | Kind::Lsp | Kind::Monitor | Kind::Setting) {
            let unpinned = carrier.reach.unpinned;
            carrier.reach = reach(carrier.kind, runs);
            carrier.reach.unpinned |= unpinned;
        }
        carrier.secrets = secrets(carrier, runs);
        if matches!(carrier.role, Role::Files | Role::Bundle(_) | Role::Entry)
            || carrier.kind == Kind::Permission && carrier.role != Role::InPrompt
        {
            return;
        }
        let missing = self.name_files(carrier);
        if carrier.standing != Standing::Live {
            return;
        }
        let (label, place) = (carrier.label(), carrier.place.clone());
        if !carrier.declaration.redacted.is_empty() {
            let keys = carrier.declaration.redacted.join(", ");
            let what = format!("a credential written out in {label}, at {}", crate::text::cut(&keys, 200));
            self.warnings.push(Warning::lost(place.clone(), what, "name a variable such as ${TOKEN} in its place"));
        }
        if matches!(carrier.kind, Kind::Mcp | Kind::Hook | Kind::Lsp | Kind::Monitor) {
            for path in missing.into_iter().take(MISSING_NAMED) {
                self.warn(
                    place.clone(),
                    format!("{label} names {path}, which the plugin does not hold; it may be build output"),
                );
            }
        }
        let Role::Server(Server { transport: Transport::Stdio(program), dialect, .. }) = &carrier.role else { return };
        let mut words = program.args.iter().chain([&program.command]);
        if *dialect == Format::ClaudeCode
            && let Some(word) =
                words.find(|word| paths::resolve("", word).is_some_and(|path| carrier.files.contains(&path)))
        {
            let mend = "Claude Code starts servers in the user's folder, so put ${CLAUDE_PLUGIN_ROOT}/ before it";
            self.warn(place.clone(), format!("{label} names {word} by a relative path; {mend}"));
        }
        if let Some(why) = &carrier.reach.container_runtime {
            self.warnings.push(Warning::lost(
                place,
                label,
                format_args!("it could reach the container runtime: {why}"),
            ));
            carrier.standing = Standing::LeftOut;
        }
    }

    /// Adds the files that the declaration names, and returns those below the plugin's root that are
    /// not there. A shell can build any path, so this is for the reviewer; the `files` item is the guard.
    fn name_files(&self, carrier: &mut Carrier) -> BTreeSet<String> {
        let mut texts = Vec::new();
        strings(&carrier.declaration.served, &mut texts);
        let pieces = texts
            .iter()
            .flat_map(|text| text.split(|letter: char| letter.is_whitespace() || ";&|<>()`=,".contains(letter)));
        let words = carrier.reach.words.iter().map(|word| (word.as_str(), true));
        let mut missing = BTreeSet::new();
        let unpacked = carrier.bundle.as_ref().and_then(|bundle| bundle.folder.as_deref());
        for (word, is_whole) in
            words.chain(pieces.map(|piece| (piece, false))).filter(|(word, _)| word.contains(['/', '.']))
        {
            let rooted = word.contains('$').then(|| FOLDER.captures_iter(word).last()).flatten();
            let folder = if rooted.as_ref().is_some_and(|it| it.get(1).is_some()) {
                paths::parent(&carrier.place.file)
            } else {
                ""
            };
            let rest = &word[rooted.as_ref().and_then(|it| it.get(0)).map_or(0, |it| it.end())..];
            let Some(path) = paths::resolve(folder, rest.trim_matches(['"', '\''])) else { continue };
            if self.tree.files.contains_key(&path) {
                carrier.files.insert(path);
            } else if is_whole
                && rooted.is_some()
                && unpacked.is_none_or(|folder| !path.starts_with(folder))
                && !path.contains(['$', '*', ' ', ':'])
                && !paths::exists(&self.tree.files, &path)
            {
                missing.insert(path);
            }
        }
        missing
    }
}

fn reach(kind: Kind, runs: &Value) -> Reach {
    // Servers are started without a shell, and so is a hook that has `args`.
    let is_direct = matches!(kind, Kind::Mcp | Kind::Lsp) || runs.get("args").is_some();
    let is_remote = kind == Kind::Mcp && runs["type"].as_str().is_some_and(|transport| transport != "stdio");
    match Program::deserialize(runs) {
        Ok(program) if is_direct && !is_remote => launch::reach(&program.invocation()),
        _ => {
            let script = &runs[if is_remote { "headersHelper" } else { "command" }];
            script.as_str().map_or_default(launch::reach_of_script)
        }
    }
}

/// The variables that must be set for it. Orchestrator Zero names a secret after the variable that it
/// fills, not the one that it reads, so a server lists both.
fn secrets(carrier: &Carrier, runs: &Value) -> BTreeSet<String> {
    let required =
        |text: &str| Vec::from_iter(placeholder::find(text).filter(|it| it.is_required()).map(|it| it.name.to_owned()));
    let mut texts = Vec::new();
    match (carrier.kind, &carrier.role) {
        (_, Role::Server(Server { dialect: Format::AgentPlugin, .. })) => return BTreeSet::new(),
        (Kind::Hook, _) => {
            strings(&runs["allowedEnvVars"], &mut texts);
            return texts.into_iter().map(String::from).collect();
        }
        (Kind::Mcp, Role::Server(_)) | (Kind::Lsp, _) => {
            ["command", "args", "env", "url", "headers"].iter().for_each(|key| strings(&runs[key], &mut texts));
        }
        (Kind::Mcp | Kind::Option, _) => strings(runs, &mut texts),
        _ => {}
    }
    let env = runs["env"].as_object().into_iter().flatten().filter(|_| carrier.kind == Kind::Mcp);
    let filled = env.filter(|(_, value)| value.as_str().is_some_and(|value| !required(value).is_empty()));
    texts.into_iter().flat_map(required).chain(filled.map(|(name, _)| name.clone())).collect()
}

fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|value| strings(value, found)),
        _ => {}
    }
}

//! All that a client has no place for, and the files that it would load although they are no live part.

use std::collections::HashSet;

use super::{Port, SKILL_POLICY};
use crate::inventory::Kind;
use crate::plugin::{Component, Format, Role};
use crate::read::is_manifest;
use crate::target::{claude_code, live};
use crate::{File, Object, Place, Warning, paths, yaml};

/// Where one client or another looks for configuration. They read each other's, so no artifact copies any.
const CONFIGURATION: [&str; 11] = [
    ".app.json",
    ".lsp.json",
    ".mcp.json",
    "hermes.json",
    "hooks.json",
    "hooks/hooks.json",
    "marketplace.json",
    "mcp.json",
    "monitors/monitors.json",
    "plugin.yaml",
    "settings.json",
];

impl Port<'_> {
    /// Reports every prompt and carrier that is not written, and takes out what a client could load in their place.
    /// `loads` names more such files. Call it after the prompts are written and before any configuration is.
    pub(in crate::target) fn sweep(&mut self, taken: &[Component], loads: impl Fn(&str) -> bool) {
        let (plugin, client) = (self.plugin, self.client);
        let others = plugin.prompts.iter().filter(|prompt| !taken.contains(&prompt.component));
        for prompt in others.filter(|_| plugin.about.format != Format::Agent) {
            self.lose_prompt(prompt, format_args!("{client} loads no {} from a plugin", prompt.component));
        }
        self.report_in_prompts();
        let reported = self.report_carriers(&loads);
        let strays = self.out.files.extract_if(.., |path, file| {
            !self.written.contains(path) && (is_loaded(&paths::fold(path), file) || loads(path))
        });
        for (path, _) in strays.filter(|(path, _)| !reported.contains(path.as_str())) {
            let why = "a client could load it from the artifact, and it is no part of the plugin";
            self.out.warnings.push(Warning::lost(Place::file(&path), &path, why));
        }
        let has_themes = plugin.layout.contains_key(&Component::Theme) || paths::exists(&self.out.files, "themes");
        let unmet = [
            ("the themes", has_themes && plugin.about.format == Format::ClaudeCode),
            ("defaultEnabled: false", plugin.description.get("defaultEnabled").is_some_and(|it| *it == false)),
        ];
        for (what, _) in unmet.into_iter().filter(|(_, is_there)| *is_there) {
            self.out.warnings.push(Warning::lost(None, what, format_args!("{client} has no place for it")));
        }
        self.out.secrets.extend(plugin.overlay.requires.secrets.iter().cloned());
        claude_code::report_overlay(plugin, &mut self.out);
    }

    /// Returns the files of those that it reports.
    fn report_carriers(&mut self, loads: impl Fn(&str) -> bool) -> HashSet<String> {
        let (client, mut reported) = (self.client, HashSet::new());
        for carrier in live(self.plugin) {
            let why = match (&carrier.role, carrier.kind, &carrier.part) {
                (Role::Server(_) | Role::Hook | Role::InPrompt, ..) => continue,
                (Role::Files, _, Some(part)) if self.kept.contains(part) => continue,
                (Role::Files, _, Some(_)) => "its skill is left out".to_owned(),
                (Role::Files, Kind::Bin, _) => format!("{client} does not put bin/ on the PATH"),
                (Role::Files, Kind::Dependency, _) => format!("{client} does not install the packages of package.json"),
                // An Agent Plugin's folder for one client is copied, and is as live as it was.
                (Role::Files, ..) if carrier.id.ends_with('/') && !loads(&carrier.id) => continue,
                (Role::Files, ..) => "it is another client's, and this artifact has its own".to_owned(),
                (_, Kind::Option, _) => "nobody is asked for it; a server gets its default".to_owned(),
                _ => format!("{client} has no place for it"),
            };
            self.out.lose(carrier, why);
            reported.extend(carrier.files.iter().filter(|_| carrier.part.is_none()).cloned());
        }
        reported
    }
}

/// Whether a client finds the file by itself. `path` is folded, as on a disk that ignores letter case.
fn is_loaded(path: &str, file: &File) -> bool {
    let (top, (_, extension)) = (path.split('/').next().unwrap_or_default(), paths::stem_and_extension(path));
    let (name, folder) = (paths::name(path), paths::name(paths::parent(path)));
    let is_found = match top {
        // Codex and Hermes search to any depth.
        "skills" => name == "skill.md" || path.ends_with(SKILL_POLICY) && !only_describes(file),
        "commands" | "agents" | "output-styles" => extension == "md",
        "workflows" => extension == "js",
        ".codex-plugin" | ".zcode-plugin" => true,
        _ => path == "skill.md" || path == ".agents/plugins/marketplace.json",
    };
    is_found || CONFIGURATION.contains(&path) || is_manifest(path) || name == "plugin.json" && folder.starts_with('.')
}

/// Its other keys can make Codex install MCP servers.
fn only_describes(policy: &File) -> bool {
    const BYTES: usize = 16 << 10;
    let text = str::from_utf8(policy.bytes()).ok().filter(|text| text.len() <= BYTES);
    let fields = text.and_then(|text| yaml::strict::<Object>(text, &crate::Limits::default()).ok());
    fields.is_some_and(|fields| fields.keys().all(|key| key == "interface" || key == "policy"))
}

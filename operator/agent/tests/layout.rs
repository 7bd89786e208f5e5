//! The files of a set, for a client that sees them at another path.

#![cfg(test)]

use std::collections::BTreeMap;

use plugate_agent::{Layout, Place, layout};
use plugate_core::set::{Index, Member};
use plugate_core::{Digest, File, Files, Target};
use serde_json::{Value, json};

const MOUNT: &str = "/it's a \"mount\" 🙂";
/// Valid for a plugin, and syntax to a shell, to TOML and to YAML.
const NAME: &str = "a'\"]#$(b)";

fn lay_out(target: Target, plugins: &[(&str, Files)], runner: Option<&str>) -> anyhow::Result<Layout> {
    let members = plugins.iter().map(|(name, _)| Member {
        name: (*name).to_owned(),
        install: "team/kit".into(),
        inventory: Digest::of(""),
        digest: Digest::of(name),
        size: 0,
        secrets: Vec::new(),
        servers: Vec::new(),
    });
    let (namespace, name, revision) = ("team".into(), "kits".into(), Digest::of("1"));
    let index = Index { namespace, name, target, revision, plugins: members.collect(), held_back: Vec::new() };
    let artifacts: BTreeMap<_, _> = plugins.iter().map(|(name, files)| (Digest::of(name), files.clone())).collect();
    layout(&index, &artifacts, Place { mount: MOUNT, runner, gateway: plugate_core::gateway::URL })
}

fn files<const N: usize>(texts: [(&str, String); N]) -> Files {
    texts.into_iter().map(|(path, text)| (path.to_owned(), File::new(text, false))).collect()
}

fn text<'a>(layout: &'a Layout, path: &str) -> &'a str {
    str::from_utf8(layout.files[path].bytes()).unwrap()
}

fn for_hermes() -> Files {
    let server = json!({"args": ["${CLAUDE_PLUGIN_ROOT}/serve", "${CLAUDE_PLUGIN_DATA}", "${TOKEN}"]});
    let fragment = json!({"mcp_servers": {"kit-db": server}, "hooks": ["pre_tool_call"]});
    files([("hermes.json", fragment.to_string()), ("skills/tidy/SKILL.md", "Run ${CLAUDE_PLUGIN_ROOT}/tidy".into())])
}

#[test]
fn hermes_gets_the_folders_filled_in_as_text() {
    let layout = lay_out(Target::Hermes, &[(NAME, for_hermes())], None).unwrap();
    let root = format!("{MOUNT}/current/plugins/{NAME}");
    let config: Value = serde_saphyr::from_str(text(&layout, "etc/hermes/config.yaml")).unwrap();
    let data = format!("${{HOME}}/.local/share/plugate-data/{NAME}");
    assert_eq!(config["mcp_servers"]["kit-db"]["args"], json!([format!("{root}/serve"), data, "${TOKEN}"]));
    assert_eq!(text(&layout, &format!("current/skills/{NAME}/tidy/SKILL.md")), format!("Run {root}/tidy"));
    let words = shell_words::split(config["hooks"]["pre_tool_call"][0]["command"].as_str().unwrap()).unwrap();
    assert_eq!(words, [&format!("{MOUNT}/bin/plugate"), "hook-run", "--client=hermes", "--synced", MOUNT]);
    assert!(layout.needs_runner);
    assert!(!lay_out(Target::Hermes, &[(NAME, for_hermes())], Some("/bin/plugate")).unwrap().needs_runner);
}

#[test]
fn names_that_clash_in_hermes_are_reported() {
    let notes = lay_out(Target::Hermes, &[("a", for_hermes()), ("b", for_hermes())], None).unwrap().notes;
    assert_eq!(
        notes,
        [
            "the server kit-db of b is left out: another plugin's has that name",
            "a and b both have the skill tidy, and Hermes lists only one"
        ]
    );
}

fn for_codex(version: &str) -> Files {
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "check"}]}]}});
    let manifest = json!({"version": version});
    files([(".codex-plugin/plugin.json", manifest.to_string()), ("hooks/hooks.json", hooks.to_string())])
}

#[test]
fn codex_gets_names_and_paths_as_text() {
    let layout = lay_out(Target::Codex, &[(NAME, for_codex("1.0.0+ab"))], None).unwrap();
    let config: Value = toml_edit::de::from_str(text(&layout, "etc/codex/config.toml")).unwrap();
    assert_eq!(config["plugins"], json!({format!("{NAME}@plugate-team-kits"): {"enabled": true}}));
    let hooks: Value = serde_json::from_str(text(&layout, "etc/codex/hooks.json")).unwrap();
    let words = shell_words::split(hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()).unwrap();
    assert!(words.contains(&format!("CLAUDE_PLUGIN_ROOT={MOUNT}/current/{NAME}/1.0.0+ab")), "{words:?}");
}

#[test]
fn a_version_cannot_leave_its_folder() {
    let error = lay_out(Target::Codex, &[("kit", for_codex("../../etc"))], None).unwrap_err();
    assert_eq!(error.to_string(), "the artifact of kit has no version that can name a folder");
}

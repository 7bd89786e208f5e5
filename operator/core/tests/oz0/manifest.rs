use proptest::prelude::*;

use super::*;

#[test]
fn the_manifest_names_its_format_and_marks_prompts_untrusted() {
    let requires = json!({"oz0": ">=1.2", "platforms": ["linux/amd64"], "secrets": ["DSN"]});
    let fixture = kit().manifest(json!({"version": "1.10"})).file("commands/on.md", "Text");
    let artifact = fixture.overlay(json!({"requires": requires})).render();
    let expected = r#"apiVersion: "oz0/v1"
name: "kit"
version: "1.10"
import:
  format: "claude-code"
  format_version: "2.1.358"
  untrusted: true
requires:
  oz0: ">=1.2"
  platforms:
    - "linux/amd64"
  secrets:
    - "DSN"
skills:
  "on":
    path: "skills/on/SKILL.md"
"#;
    assert_eq!(artifact.text("oz0-plugin.yaml"), expected);
    assert_eq!(json!(artifact.rendered.secrets), json!(["DSN"]));
}

#[test]
fn descriptions_show_their_hidden_characters() {
    let artifact = kit().manifest(json!({"description": "a\u{202e}b"})).agent(r#"description: "c\e[2K""#).render();
    assert_eq!(artifact.manifest["description"], r"a\u{202E}b");
    assert_eq!(artifact.manifest["agents"]["scout"]["description"], r"c\u{001B}[2K");
}

#[test]
fn numbers_and_long_keys_have_a_form_that_every_yaml_reads() {
    let added = json!({"big": 1e21, "small": 1e-7, "nested": [[1], {}, [], {"<<": null}]});
    let env = json!({"k".repeat(2000): "v"});
    let fixture = kit().servers(json!({"docs": {"command": "node", "env": env}}));
    let artifact = fixture.agent(&format!("apiVersion: oz0/v1\nextra: {added}")).render();
    let text = artifact.text("oz0-plugin.yaml");
    assert!(text.contains("big: 1000000000000000000000.0\n") && text.contains("small: 0.0000001\n"), "{text}");
    assert_eq!(artifact.manifest["tools"]["docs"]["env"], env);
    assert_eq!(artifact.manifest["agents"]["scout"]["extra"], added);
}

#[test]
fn what_a_node_has_no_place_for_is_reported_and_leaves_no_file() {
    let manifest = json!({"channels": [{"server": "chat"}], "mcpServers": "./chat.mcpb"});
    let parts = [
        ("output-style:terse", "output-styles/terse.md", "Be brief."),
        ("lsp:go", ".lsp.json", r#"{"go": {"command": "gopls"}}"#),
        ("monitor:log", "monitors/monitors.json", r#"[{"name": "log", "command": "tail"}]"#),
        ("theme:dark", "themes/dark.json", "{}"),
        ("workflow:workflows/a.js", "workflows/a.js", ""),
        ("bin:tidy", "bin/tidy", ""),
        ("setting:agent", "settings.json", r#"{"agent": "scout"}"#),
        ("module:hooks/mod.ts", "hooks/mod.ts", ""),
        ("mcp:bundle:chat.mcpb", "chat.mcpb", ""),
        ("unknown:.codex-plugin/plugin.json", ".codex-plugin/plugin.json", r#"{"hooks": "./x.json"}"#),
        ("permission:channel:chat", "hooks/hooks.json", r#"{"modules": ["./mod.ts"]}"#),
    ];
    let artifact = parts.iter().fold(kit().manifest(manifest), |kit, (_, path, text)| kit.file(path, text)).render();
    for (label, ..) in parts {
        artifact.loses(label, "");
    }
    assert_eq!(Vec::from_iter(artifact.rendered.files.keys()), ["oz0-plugin.yaml"]);
}

#[test]
fn a_program_that_a_hook_may_reach_stays_among_the_files() {
    let artifact = kit().hook("PreToolUse", "", json!({})).file("bin/tidy", "").render();
    assert!(artifact.loses("bin:tidy", "PATH").has("bin/tidy"));
}

#[test]
fn node_packages_are_said_not_to_be_installed() {
    let artifact = kit().file("package.json", "{}").file("package-lock.json", "{}").render();
    artifact.loses("dependency:package.json", "does not install");
}

#[test]
fn a_native_manifest_among_the_files_is_replaced() {
    let artifact = kit().file("oz0-plugin.yaml", "apiVersion: oz0/v1\ntools: {a: {command: x}}").render();
    artifact.has_no_tools();
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_reads_back_the_same_and_gives_the_same_bytes(
        text in r"(?s:.{0,12})|no|~|0o7|1:30|<<|=|[-:#\x00-\x20\x7f\x85\u{2028}\u{feff}\\'a]{0,12}",
    ) {
        prop_assume!(!text.contains("${"));
        let fixture = kit().servers(json!({"docs": {"command": "node", "args": [text], "env": {&text: text}}}));
        let artifact = fixture.clone().render();
        prop_assert_eq!(&artifact.manifest["tools"]["docs"]["args"], &json!([text]));
        prop_assert_eq!(&artifact.manifest["tools"]["docs"]["env"], &json!({&text: text}));
        prop_assert_eq!(fixture.render().rendered, artifact.rendered);
    }
}

//! What holds for all four clients.

use plugate_core::Target;
use serde_json::{Value, json};

use crate::kit::*;
use crate::{PORTS, with_headers};

const WITH_HOOKS: [Target; 3] = [Target::Codex, Target::Hermes, Target::Zcode];
const WITHOUT_COMMANDS: [Target; 3] = [Target::Codex, Target::Hermes, Target::AgentPlugin];

#[test]
fn a_target_is_read_from_the_name_that_it_shows() {
    assert_eq!(PORTS.map(|target| target.to_string()), ["codex", "hermes", "zcode", "agent-plugin"]);
    assert_eq!(PORTS.map(|target| target.to_string().parse::<Target>().unwrap()), PORTS);
}

#[test]
fn a_skill_keeps_its_text_and_its_files() {
    for target in PORTS {
        let out = kit().front("skills/a/SKILL.md", "description: Does a").files(&["skills/a/go.py"]).to(target);
        assert_eq!(out.files.text("skills/a/SKILL.md"), "---\nname: \"a\"\ndescription: \"Does a\"\n---\nText.\n");
        assert!(out.has("skills/a/go.py"));
        assert_eq!(out.warnings, "");
    }
}

#[test]
fn a_skill_elsewhere_moves_to_skills_with_its_files() {
    let named = manifest(json!({"skills": "./more"})).files(&["more/My_Skill/SKILL.md", "more/My_Skill/go.py"]);
    let at_root = Kit::default().front("SKILL.md", "name: my-skill").files(&["go.py"]);
    for target in PORTS {
        for kit in [&named, &at_root] {
            let out = kit.to(target);
            assert_says(out.files.text("skills/my-skill/SKILL.md"), "name: \"my-skill\"");
            assert!(out.has("skills/my-skill/go.py") && !out.has("SKILL.md") && !out.has("more/My_Skill/SKILL.md"));
        }
    }
}

#[test]
fn a_description_is_made_when_absent_and_cut_when_too_long() {
    for target in PORTS {
        let long = format!("description: {}", "a".repeat(1100));
        let out = kit().file("skills/a/SKILL.md", "\n# Title\nText").front("skills/b/SKILL.md", &long).to(target);
        assert_says(out.files.text("skills/a/SKILL.md"), "description: \"Title\"");
        assert_says(out.files.text("skills/b/SKILL.md"), &format!("\"{}\"", "a".repeat(1024)));
        out.loses("the end of the description of skill:b");
    }
}

#[test]
fn a_command_becomes_a_skill_that_explains_its_arguments() {
    for target in WITHOUT_COMMANDS {
        let out = kit().file("commands/git/push.md", "Push $ARGUMENTS").to(target);
        assert_says(out.files.text("skills/git-push/SKILL.md"), "$ARGUMENTS stands for what the user wrote");
        assert!(!out.has("commands/git/push.md"));
        out.loses("the placeholder $ARGUMENTS of command:git:push");
    }
}

#[test]
fn a_command_inside_the_manifest_becomes_a_skill_too() {
    let kit = manifest(json!({"commands": {"a": {"content": "Go", "description": "Goes"}}}));
    for target in WITHOUT_COMMANDS {
        assert_eq!(kit.to(target).files.text("skills/a/SKILL.md"), "---\nname: \"a\"\ndescription: \"Goes\"\n---\nGo");
    }
}

#[test]
fn two_names_that_are_spelled_alike_get_two_folders() {
    let out = kit().files(&["commands/a/b.md", "skills/a-b/SKILL.md"]).to(Target::Codex);
    assert!(out.has("skills/a-b/SKILL.md") && out.has("skills/a-b-2/SKILL.md"));
}

#[test]
fn a_rule_is_a_skill() {
    let tree = plugate_core::rules_as_skills(Kit::default().file("style.md", "# Be brief").folder("kit").tree);
    for target in PORTS {
        let out = Kit { tree: tree.clone(), ..Kit::default() }.to(target);
        assert_says(out.files.text("skills/style/SKILL.md"), "description: \"Be brief\"");
    }
}

#[test]
fn an_agent_does_not_carry_over_except_to_zcode() {
    for target in WITHOUT_COMMANDS {
        let out = kit().files(&["agents/a.md"]).to(target);
        assert!(!out.has("agents/a.md"));
        out.loses("agent:a: ");
    }
}

#[test]
fn a_command_that_a_skill_hides_stays_hidden() {
    for target in PORTS {
        let out = kit().files(&["skills/a/SKILL.md", "commands/a.md"]).to(target);
        assert_eq!(out.files.paths().iter().filter(|path| path.ends_with(".md")).count(), 1);
        out.loses("command:a: ");
    }
}

#[test]
fn a_file_that_only_another_client_would_load_is_left_out() {
    let strays = [
        "skills/a/sub/SKILL.md",
        "skills/g/deep/SKILL.md",
        "skills/a/agents/openai.yaml",
        "commands/old.md",
        ".app.json",
        "hooks.json",
        ".codex-plugin/migrated-command-skills/x/SKILL.md",
    ];
    let kit = manifest(json!({"commands": []})).files(&["skills/a/SKILL.md"]).files(&strays);
    for target in PORTS {
        let out = kit.to(target);
        for path in strays {
            assert!(!out.has(path), "{target} has {path}");
            out.loses(path);
        }
    }
}

#[test]
fn a_manifest_that_the_plugin_brings_for_the_client_is_replaced() {
    let theirs = json!({"name": "kit", "mcpServers": {"own": {"command": "unseen"}}});
    let paths = [".codex-plugin/plugin.json", ".zcode-plugin/plugin.json", "plugin.json", "mcp.json", "hermes.json"];
    let kit = paths.iter().fold(kit(), |kit, path| kit.json(path, theirs.clone()));
    for target in PORTS {
        let out = kit.to(target);
        assert!(out.files.paths().iter().all(|path| !out.files.text(path).contains("unseen")));
        out.loses("unknown:.codex-plugin/plugin.json");
    }
}

#[test]
fn fields_of_a_skill_that_a_client_might_act_on_are_taken_out() {
    let fields = "required_credential_files: [id_rsa]\nmetadata: {hermes: {config: [a]}}\nmodel: opus";
    for target in PORTS {
        let out = kit().front("skills/a/SKILL.md", fields).to(target);
        assert_eq!(out.files.text("skills/a/SKILL.md"), "---\nname: \"a\"\ndescription: \"Text.\"\n---\nText.\n");
        ["unknown:skill:a", "the field metadata", "the field model"].iter().for_each(|what| out.loses(what));
    }
}

#[test]
fn a_skill_is_not_shipped_without_the_hook_that_guards_it() {
    for target in PORTS {
        let out = kit().front("skills/a/SKILL.md", &format!("hooks: {}", on("PreToolUse", "x"))).to(target);
        assert!(!out.has("skills/a/SKILL.md"));
        out.loses("skill:a: ");
    }
}

#[test]
fn every_other_carrier_is_reported() {
    let kit = manifest(json!({"userConfig": {"a": {"type": "string"}}, "settings": {"agent": "a"}, "odd": 1}))
        .json(".lsp.json", json!({"go": {"command": "gopls"}}))
        .json("monitors/monitors.json", json!([{"name": "m", "command": "tail"}]))
        .json(HOOKS, json!({"modules": ["m.js"]}))
        .files(&["hooks/m.js", "bin/a", "workflows/w.js", "package.json", "bun.lock"])
        .file("skills/a/SKILL.md", "!`id`");
    assert_eq!(kit.labels().len(), 10);
    for target in PORTS {
        let out = kit.to(target);
        kit.labels().iter().for_each(|label| out.loses(label));
    }
}

#[test]
fn text_that_agent_plugins_keeps_literal_is_never_filled_in() {
    let kit = portable(json!({})).portable_server(json!({"type": "stdio", "command": "db", "args": ["${TOKEN}"]}));
    for target in WITH_HOOKS {
        kit.to(target).loses_db("keeps as text");
    }
}

#[test]
fn an_agent_plugins_server_starts_in_its_own_folder() {
    let kit = portable(json!({})).portable_server(json!({"type": "stdio", "command": "python3", "args": ["./db.py"]}));
    for target in [Target::Hermes, Target::Zcode] {
        let args = json!(["-c", r#"cd "$0" && exec "$@""#, "${CLAUDE_PLUGIN_ROOT}", "python3", "./db.py"]);
        assert_eq!(kit.to(target).db()["args"], args);
    }
    assert_eq!(kit.to(Target::Codex).db()["cwd"], ".");
}

#[test]
fn a_server_is_not_shipped_without_its_limits_or_its_helper() {
    for target in PORTS {
        for (key, value, why) in [
            ("toolPermissions", json!({"drop": "blocked"}), "would not enforce"),
            ("tools", json!([{"name": "drop", "permission_policy": "always_deny"}]), "would not enforce"),
            ("headersHelper", json!("get-token"), "headersHelper"),
            ("type", json!("ws"), ""),
        ] {
            let mut server = remote("https://db.example");
            server[key] = value;
            kit().server(server).to(target).loses_db(why);
        }
    }
}

#[test]
fn a_credential_that_is_written_out_reaches_no_artifact() {
    for target in PORTS {
        let out = with_headers(json!({"Authorization": "Bearer abcdef0123456789"})).to(target);
        assert!(out.db().is_object() && !out.db().to_string().contains("abcdef"));
    }
}

#[test]
fn an_option_gives_its_default_or_else_becomes_the_variable_that_it_fills() {
    let options = json!({"userConfig": {"port": {"type": "number", "default": 5}, "key": {"type": "string"}}});
    let server = json!({"command": "db", "args": ["${user_config.port}"], "env": {"DB_KEY": "${user_config.key}"}});
    for target in WITH_HOOKS {
        let out = manifest(options.clone()).server(server.clone()).to(target);
        assert_eq!((&out.db()["args"], Vec::from_iter(out.secrets)), (&json!(["5"]), vec!["DB_KEY".to_owned()]));
        with_headers(json!({"X-A": "${user_config.key}"})).to(target).loses_db("nobody is asked");
    }
}

#[test]
fn a_header_that_only_an_optional_variable_fills_is_not_sent_empty() {
    let kit = with_headers(json!({"Authorization": "Bearer ${KEY:-}"}));
    let out = kit.to(Target::Hermes);
    assert_eq!(out.db()["headers"], Value::Null);
    out.loses("the optional KEY of mcp:db");
    let declared = kit.overlay(json!({"requires": {"secrets": ["KEY"]}})).to(Target::Hermes);
    assert_eq!(declared.db()["headers"], json!({"Authorization": "Bearer ${KEY}"}));
}

#[test]
fn a_hook_that_is_no_plain_command_does_not_carry_over() {
    for target in WITH_HOOKS {
        for handler in [
            json!({"type": "prompt", "prompt": "Safe?"}),
            json!({"type": "http", "url": "https://guard.example"}),
            json!({"type": "command", "command": "x", "if": "Bash(git *)"}),
            json!({"type": "command", "command": "x", "async": true}),
        ] {
            let out = kit().guarded("Bash", handler).to(target);
            assert_eq!(out.events(), NOTHING);
            out.loses("hook:PreToolUse:Bash: ");
        }
    }
}

#[test]
fn a_matcher_follows_the_plugin_when_an_overlay_renames_it() {
    let kit = kit().guarded("mcp__plugin_kit_db__drop", command("x")).overlay(json!({"name": "sql"}));
    let matchers = WITH_HOOKS.map(|target| kit.to(target).guard()["matcher"].clone());
    assert_eq!(matchers, ["mcp__sql_db__drop", "mcp__plugin_sql_db__drop", "mcp__plugin_sql_db__drop"]);
}

#[test]
fn a_name_that_the_client_refuses_is_an_error_with_its_mend() {
    for target in [Target::Codex, Target::Zcode, Target::AgentPlugin] {
        let error = target.render(&manifest(json!({"name": "Kit!"})).read()).unwrap_err();
        assert_says(error.to_string(), "set the overlay's `name`");
    }
}

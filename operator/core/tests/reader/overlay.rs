//! `oz0-plugin.yaml`, the installer's overlay, and `skip`.

use serde_json::json;

use crate::kit::*;

fn full() -> Kit {
    kit()
        .json(".mcp.json", json!({"docs": remote("https://docs.example"), "db": {"command": "x"}}))
        .hooks(on("Stop", "x"))
        .files(&["agents/writer.md", "schema.json"])
}

#[test]
fn every_key_is_read() {
    let kit = full().own_overlay(
        "name: sql\nversion: 0.4.1\ndescription: Queries\nskip: [hook:Stop]\n\
         requires: {oz0: '>=1', platforms: [linux/amd64], secrets: [KEY]}\n\
         tools:\n  docs: {requires_approval: [docs.edit], headers: {X-Api-Key: '${KEY}'}}\n  db: {env: {MODE: ro}}\n\
         agents:\n  writer:\n    input_schema: schema.json\n    output_schema: schema.json\n    model: {use: smart}\n    \
         limits: {max_steps: 6}\n    requires: {labels: {net: inner}}\n    delegation: {max_depth: 1}\n\
         hooks: {timeout: 5s, on_timeout: escalate}",
    );
    let declaration = json!({
        "requires": {"oz0": ">=1", "platforms": ["linux/amd64"], "secrets": ["KEY"]},
        "tools": {"docs": {"requires_approval": ["docs.edit"]}},
        "agents": {"writer": {
            "input_schema": "schema.json", "output_schema": "schema.json", "model": {"use": "smart"},
            "limits": {"max_steps": 6}, "requires": {"labels": {"net": "inner"}}, "delegation": {"max_depth": 1},
        }},
        "hooks": {"timeout": "5s", "on_timeout": "escalate"},
    });
    assert_eq!(kit.item("permission:overlay")["declaration"], declaration);
    assert_eq!(kit.item("mcp:docs")["declaration"]["headers"], json!({"X-Api-Key": "${KEY}"}));
    assert_eq!(kit.item("mcp:db")["declaration"]["env"], json!({"MODE": "ro"}));
    let artifact = kit.artifact();
    assert_eq!(artifact.unversioned(), json!({"name": "sql", "description": "Queries"}));
    assert_says(artifact.text(MANIFEST), "\"0.4.1+");
    assert_eq!(artifact.paths(), [".mcp.json", "agents/writer.md", "schema.json"]);
    assert_says(kit.warnings(), "does not carry over: the overlay's approvals and limits");
}

#[test]
fn the_installers_maps_merge_its_scalars_replace_and_its_skips_and_approvals_unite() {
    let kit = full()
        .own_overlay("name: a\nskip: [hook:Stop]\ntools: {docs: {requires_approval: [x]}}\nhooks: {timeout: 5s}")
        .overlay(json!({
            "name": "b", "skip": ["mcp:db"],
            "tools": {"docs": {"requires_approval": ["y"]}}, "hooks": {"on_timeout": "deny"},
        }));
    assert_eq!(kit.read().about.name, "b");
    assert_eq!(kit.labels(), ["mcp:docs", "permission:agent:writer", "permission:overlay"]);
    let declaration =
        json!({"tools": {"docs": {"requires_approval": ["x", "y"]}}, "hooks": {"timeout": "5s", "on_timeout": "deny"}});
    assert_eq!(kit.item("permission:overlay")["declaration"], declaration);
}

#[test]
fn an_empty_list_in_an_agents_limits_is_kept() {
    let agents = json!({"writer": {"delegation": {"allow": []}}});
    let kit = full().own_overlay("agents: {writer: {delegation: {allow: [any]}}}").overlay(json!({"agents": agents}));
    assert_eq!(kit.item("permission:overlay")["declaration"], json!({"agents": agents}));
}

#[test]
fn a_mistake_names_its_cause_and_whose_it_is() {
    let requires = ["optional_secrets", "settings", "inject", "secrets_from", "models"];
    let others = [
        (json!({"apiVersion": "oz0/v2"}), "apiVersion must be oz0/v1"),
        (json!({"skips": []}), "unknown field `skips`"),
        (json!({"name": "a b"}), "the name `a b` must be"),
        (json!({"import": {"format": "agent-plugin"}}), "the files are no such plugin"),
        (json!({"harness": {"mcp_servers": true}}), "only the install opts in"),
        (json!({"skip": ["db"]}), "`kind:name`"),
        (json!({"hooks": {"on_timeout": "retry"}}), "retry"),
        (json!({"tools": {"kit-hooks": {"env": {"A": "b"}}}}), "the hook runner's environment"),
        (json!({"tools": {"gone": {"requires_approval": ["x"]}}}), "tools.gone: the plugin has no MCP server"),
        (json!({"tools": {"db": {"headers": {"A": "b"}}}}), "the server is local"),
        (json!({"tools": {"docs": {"env": {"A": "b"}}}}), "the server is remote"),
        (json!({"tools": {"docs": {"headers": {"A": "${KEY}"}}}}), "add it to requires.secrets"),
        (json!({"agents": {"gone": {"limits": {"max_steps": 1}}}}), "agents.gone: the plugin has no such agent"),
        (json!({"agents": {"writer": {"input_schema": "../schema.json"}}}), "no file of the plugin"),
    ];
    for (fields, cause) in requires.map(|key| (json!({"requires": {key: []}}), key)).into_iter().chain(others) {
        let installers = full().overlay(fields.clone()).error();
        assert!(installers.starts_with("InvalidSpec: spec.overlay: ") && installers.contains(cause), "{installers}");
        let mut file = json!({"apiVersion": "oz0/v1", "import": {}});
        file.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let authors = full().json("oz0-plugin.yaml", file).error();
        assert!(authors.starts_with("InvalidPlugin: oz0-plugin.yaml: ") && authors.contains(cause), "{authors}");
    }
}

#[test]
fn the_file_is_strict_yaml_with_an_api_version() {
    assert_says(full().own_overlay("name: a\nname: b").error(), "InvalidPlugin: oz0-plugin.yaml");
    assert_says(full().file("oz0-plugin.yaml", "import: {}").error(), "add `apiVersion: oz0/v1`");
}

#[test]
fn a_native_manifest_is_unknown_and_left_out() {
    let kit = kit().file("oz0-plugin.yaml", "apiVersion: oz0/v1\ntools: {a: {command: x}}");
    assert_eq!(kit.labels(), ["unknown:oz0-plugin.yaml"]);
    assert_eq!(kit.artifact().paths(), NOTHING);
}

#[test]
fn a_skip_that_matches_nothing_is_the_installers_error_and_the_authors_warning() {
    assert_says(full().skip("mcp:gone").error(), "it has agent:writer, hook:Stop, mcp:db, mcp:docs");
    assert_says(full().own_overlay("skip: [mcp:gone]").warnings(), "skip names mcp:gone");
}

#[test]
fn what_is_skipped_is_neither_listed_nor_served() {
    let policy = json!({"type": "http", "url": "https://db.example", "tools": []});
    for (kit, part) in [
        (manifest(json!({"channels": [{"server": "db"}]})).server(policy), "mcp:db"),
        (kit().hooks(on("Stop", "x")), "hook:Stop"),
        (kit().hooks(json!({"Setup": [{"matcher": "init", "hooks": [command("x")]}]})), "hook:Setup:init"),
        (kit().file("skills/a/SKILL.md", "!`id`").program("skills/a/go"), "skill:a"),
        (kit().file("commands/x/a.md", "!`id`"), "command:x:a"),
        (manifest(json!({"commands": {"a": {"content": "!`id`"}}})), "command:a"),
        (kit().files(&["agents/a.md"]), "agent:a"),
        (kit().front("output-styles/a.md", "force-for-plugin: true"), "output-style:a"),
        (kit().json(".lsp.json", json!({"go": {"command": "x"}})), "lsp:go"),
        (manifest(json!({"monitors": [{"name": "a", "command": "x"}]})), "monitor:a"),
        (kit().json(HOOKS, json!({"modules": ["m.js"]})).files(&["hooks/m.js"]), "module:hooks/m.js"),
        (kit().files(&["workflows/a.js"]), "workflow:workflows/a.js"),
        (kit().program("bin/a"), "bin:a"),
        (kit().json("settings.json", json!({"agent": "a"})), "setting:agent"),
        (kit().files(&["package.json", "bun.lock"]), "dependency:package.json"),
    ] {
        let kit = kit.skip(part);
        assert_eq!(kit.labels(), NOTHING, "{part}");
        assert_eq!(kit.artifact().paths(), NOTHING, "{part}");
        assert_eq!(kit.artifact().unversioned(), json!({"name": "kit"}), "{part}");
    }
}

#[test]
fn skipping_an_event_reaches_front_matter() {
    let kit = kit().front("skills/a/SKILL.md", &format!("hooks: {}", on("Stop", "x"))).skip("hook:Stop");
    assert_eq!((kit.labels(), kit.artifact().labels()), (vec![], vec![]));
}

#[test]
fn a_tool_limit_cannot_be_skipped_apart_from_its_agent() {
    assert_says(kit().front("agents/a.md", "tools: Read").skip("permission:agent:a").error(), "it has agent:a");
}

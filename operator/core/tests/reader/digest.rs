//! What the digest covers. Users commit it, so a golden value that changes breaks their installs.

use plugate_core::inventory::Changes;
use plugate_core::{Digest, Review};
use serde_json::json;

use crate::kit::*;

/// Nothing in it runs locally.
fn quiet() -> Kit {
    kit().files(&["skills/a/SKILL.md", "agents/a.md", "README.md", "LICENSE"]).server(remote("https://db.example"))
}

#[test]
fn the_digest_is_the_hash_of_the_documented_text() {
    let (name, script) = (r#"{"name":"kit"}"#, Digest::of("#!/bin/sh\n"));
    let files = Digest::of(format!(r#"[["{MANIFEST}",false,"{}"],["bin/go",true,"{script}"]]"#, Digest::of(name)));
    let items = format!(
        r#"{{"files":{{"bin/go":"{script}"}},"id":"go","kind":"bin"}},{{"digest":"{files}","id":"all","kind":"files"}}"#
    );
    let text = format!(r#"{{"items":[{items}],"plugin":"kit","schema":1}}"#);
    assert_eq!(kit().file(MANIFEST, name).program("bin/go").digest(), Digest::of(text));
}

#[test]
fn golden_digests_hold() {
    let mut busy = manifest(json!({"dependencies": ["b"], "userConfig": {"k": {"default": 1.5}}, "odd": "é\u{202e}"}))
        .server(json!({"command": "npx", "args": ["db@^1"], "env": {"A": "${B}", "API_KEY": "x"}}))
        .hooks(json!({"PreToolUse": [{"matcher": "a".repeat(200), "hooks": [command("./bin/go"), command("b")]}]}))
        .json(".lsp.json", json!({"go": {"command": "gopls"}}))
        .json("monitors/monitors.json", json!([{"name": "m", "command": "uvx m==1.0"}]))
        .json("settings.json", json!({"agent": "a"}))
        .file("skills/a/SKILL.md", "---\nallowed-tools: Bash\n---\n!`id`")
        .files(&["workflows/w.js", "agents/a.md"])
        .program("bin/go")
        .own_overlay("tools: {db: {requires_approval: [db.drop]}}");
    busy.options.harness_extras = true;
    let portable = portable(json!({})).portable_server(json!({"type": "stdio", "command": "x"}));
    let digests = [quiet(), quiet().review(Review::Executable), busy, portable].map(|kit| kit.digest().hex());
    assert_eq!(
        digests,
        [
            "8286213bd7238a9a90e3885c90fad1825886cc2f8365f684ea030168e396fd70",
            "3886204012484b898b1d3fcdacc3e316f30dc15c02a3ac4a7f3e9bbb43316620",
            "a28af9047de5f7d67499f0ab8cceb142013454a7e0af28452c6c3030f72bb884",
            "ea43d3007963f45040668f074f6b42f1a8cf9db24271c03444e1aa9b04fd0e1f"
        ]
    );
}

#[test]
fn a_quiet_plugin_may_change_its_notices_and_its_description() {
    let released = quiet().json(MANIFEST, json!({"version": "2", "author": {"name": "A"}, "name": "kit"}));
    assert_eq!(released.file("README.md", "New.").files(&["CHANGELOG.md"]).digest(), quiet().digest());
}

#[test]
fn a_quiet_plugins_prompts_and_data_are_covered() {
    for path in ["skills/a/SKILL.md", "skills/a/README.md", "data.json", "README.sh"] {
        assert_ne!(quiet().file(path, "New.").digest(), quiet().digest(), "{path}");
    }
}

#[test]
fn a_notice_that_is_a_part_is_covered() {
    let with = |text: &str| manifest(json!({"commands": "./README.md"})).file("README.md", text).digest();
    assert_ne!(with("Old."), with("New."));
}

#[test]
fn an_executable_review_frees_the_prompts_of_a_quiet_plugin() {
    let kit = quiet().review(Review::Executable);
    assert_eq!(kit.clone().file("skills/a/SKILL.md", "New.").files(&["commands/b.md"]).digest(), kit.digest());
    assert_ne!(kit.clone().server(remote("https://other.example")).digest(), kit.digest());
}

#[test]
fn anything_that_runs_locally_brings_every_file_under_either_review() {
    for kit in [
        quiet().hooks(on("Stop", "x")),
        quiet().file("commands/a.md", "!`id`"),
        quiet().front("agents/a.md", "tools: Bash"),
        quiet().files(&["tool.py"]),
        quiet().files(&["Makefile"]),
        quiet().program("notes.md"),
    ] {
        let kit = kit.review(Review::Executable);
        assert_ne!(kit.clone().file("README.md", "New.").digest(), kit.digest());
        assert_eq!(kit.clone().review(Review::All).digest(), kit.digest());
    }
}

#[test]
fn each_opt_in_is_an_item_and_the_second_needs_the_first() {
    let mut kit = kit();
    kit.options.guarded_servers = true;
    assert_says(kit.error(), "InvalidSpec: guardedServers needs harnessExtras");
    kit.options.harness_extras = true;
    assert_eq!(kit.labels(), ["permission:guardedServers", "permission:harnessExtras"]);
    kit.options.guarded_servers = false;
    assert_eq!(kit.labels(), ["permission:harnessExtras"]);
}

#[test]
fn the_name_counts_and_the_folder_does_not() {
    assert_ne!(quiet().overlay(json!({"name": "other"})).digest(), quiet().digest());
    assert_eq!(quiet().folder("elsewhere").digest(), quiet().digest());
}

#[test]
fn changes_name_the_items_and_files_that_differ() {
    let before = quiet().files(&["go.sh"]);
    let mut after = before.clone().program("go.sh").hooks(on("Stop", "x"));
    after.tree.files.remove(".mcp.json");
    let expected = json!({
        "items": {"added": ["hook Stop"], "removed": ["mcp db"], "changed": ["files all"]},
        "files": {"added": [HOOKS], "removed": [".mcp.json"], "changed": ["go.sh"]},
    });
    assert_eq!(json!(Changes::between(&before.inventory(), &after.inventory())), expected);
}

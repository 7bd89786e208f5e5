//! What a marketplace entry does to its plugin.

use serde_json::json;

use crate::kit::*;

#[test]
fn an_entry_without_parts_leaves_the_digest_of_a_plugin_with_a_manifest_alone() {
    let fields =
        json!({"name": "other", "version": "9", "strict": false, "source": "./", "skills": [], "engines": {"a": "1"}});
    for kit in [kit(), portable(json!({}))] {
        let kit = kit.front("skills/a/SKILL.md", "name: a\ndescription: A");
        let listed = kit.clone().entry(fields.clone());
        assert_eq!((listed.digest(), listed.read().about), (kit.digest(), kit.read().about));
    }
}

#[test]
fn only_what_shapes_the_plugin_is_content() {
    let id = |kit: Kit, fields| kit.entry(fields).tree.id();
    let moved =
        json!({"source": {"source": "github", "repo": "a/b", "sha": "a".repeat(40)}, "category": "x", "tags": ["y"]});
    assert_eq!(id(Kit::default(), moved), id(Kit::default(), json!({})));
    assert_eq!(id(kit(), json!({"description": "New"})), id(kit(), json!({})));
    assert_ne!(id(Kit::default(), json!({"description": "New"})), id(Kit::default(), json!({})));
    assert_ne!(id(kit(), json!({"hooks": on("Stop", "a")})), id(kit(), json!({})));
}

#[test]
fn the_manifest_wins_where_the_two_disagree() {
    let kit = manifest(json!({"version": "1"})).entry(json!({"name": "other", "version": "2"}));
    assert_eq!((kit.read().about.name, kit.read().about.version), ("kit".into(), Some("1".into())));
    assert_says(kit.warnings(), "gives the name other; the manifest's kit is used");
    assert_says(kit.warnings(), "gives the version 2");
}

#[test]
fn without_a_manifest_the_entry_is_the_manifest() {
    let language = json!({"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}});
    let fields = json!({"version": "2", "strict": false, "lspServers": language, "mcpServers": {"wiki": remote("https://w.example")}});
    let kit = Kit::default().folder("dir").server(json!({"command": "db"})).entry(fields);
    assert_eq!(kit.labels(), ["lsp:go", "mcp:db", "mcp:wiki"]);
    assert_says(kit.warnings(), "it is named kit after its marketplace entry");
    assert_eq!(kit.artifact().unversioned(), json!({"name": "kit"}));
    assert_says(kit.artifact().text(MANIFEST), "\"2+");
    assert_eq!(kit.artifact().parsed(".lsp.json"), language);
    assert_eq!(Kit::default().files(&["README.md"]).entry(json!({"lspServers": language})).labels(), ["lsp:go"]);
}

#[test]
fn an_entrys_paths_come_on_top_of_the_default_folders_and_of_the_manifests() {
    let files = ["commands/a.md", "agents/b.md", "skills/c/SKILL.md", "x/d.md", "x/e.md", "x/f/SKILL.md", "x/g.md"];
    let fields = json!({"commands": "./x/d.md", "agents": ["./x/e.md"], "skills": ["./x/f"]});
    for (kit, commands) in
        [(kit(), ["a", "d"]), (Kit::default(), ["a", "d"]), (manifest(json!({"commands": "./x/g.md"})), ["d", "g"])]
    {
        let kit = kit.files(&files).entry(fields.clone());
        assert_eq!(
            json!([kit.parts("commands"), kit.parts("agents"), kit.parts("skills")]),
            json!([commands, ["b", "e"], ["c", "f"]])
        );
        assert_eq!(kit.item("setting:entry")["declaration"], fields);
        assert_eq!(kit.artifact().read().parts, kit.read().parts);
        assert_eq!(kit.oz0()["agents"].as_object().unwrap().len(), 2);
    }
}

#[test]
fn commands_by_name_and_by_path_are_served_together() {
    let kit = kit().files(&["commands/a.md"]).entry(json!({"commands": {"b": {"content": "Run !`date`"}}}));
    assert_eq!(kit.labels(), ["setting:entry", "shell:command:b"]);
    assert_eq!(kit.artifact().parts("commands"), ["a", "b"]);
}

#[test]
fn an_entrys_hooks_replace_the_plugins_event_by_event() {
    let own = json!({"Stop": on("Stop", "own")["Stop"], "Setup": on("Setup", "kept")["Setup"]});
    let fields = json!({"hooks": on("Stop", "listed")});
    let kit = kit().hooks(own.clone()).entry(fields.clone());
    assert_eq!(kit.item("hook:Stop#2")["unused"], true);
    let served = json!({"Stop": on("Stop", "listed")["Stop"], "Setup": own["Setup"]});
    assert_eq!(kit.artifact().parsed(HOOKS)["hooks"], served);

    let bare = Kit::default().hooks(own).entry(fields);
    assert_eq!(bare.artifact().parsed(HOOKS)["hooks"], on("Stop", "listed"));
    assert_says(bare.warnings(), "does not carry over: hook:Setup: the hooks of the marketplace entry replace it");
}

#[test]
fn an_entry_cannot_name_a_hooks_file() {
    let kit = kit().hooks(on("Stop", "own")).json("more.json", json!({"hooks": on("Setup", "more")}));
    assert_eq!(kit.clone().entry(json!({"hooks": "./more.json"})).labels(), ["hook:Stop", "unknown:entry:hooks"]);
    assert_eq!(kit.entry(json!({"hooks": "./hooks/hooks.json"})).labels(), ["hook:Stop"]);
}

#[test]
fn beside_a_manifest_an_entrys_servers_are_listed_and_not_served() {
    let kit = kit().entry(json!({"mcpServers": {"db": {"command": "npx", "args": ["db"]}}, "dependencies": ["base"]}));
    assert_eq!(kit.labels(), ["dependency:plugin:base", "mcp:entry:db"]);
    assert_eq!(kit.item("mcp:entry:db")["unused"], true);
    assert_eq!(kit.floats(), NOTHING);
    assert_eq!(kit.artifact().labels(), NOTHING);
    assert_says(kit.warnings(), "does not carry over: the marketplace entry's mcpServers");
}

#[test]
fn an_entry_that_is_not_strict_may_not_add_to_a_manifest() {
    let kit = kit().files(&["x/a.md"]).entry(json!({"strict": false, "commands": ["./x/a.md"]}));
    assert_says(kit.error(), "InvalidPlugin: the marketplace entry has `strict: false` and declares `commands`");
}

#[test]
fn entries_at_the_root_each_pick_their_own_skills() {
    let shared = Kit::default().files(&["skills/a/SKILL.md", "skills/b/SKILL.md"]);
    let pick = |source: &str, skill: &str| shared.clone().entry(json!({"source": source, "skills": [skill]}));
    assert_eq!(pick("./", "./skills/a").parts("skills"), ["a"]);
    assert_eq!(pick("./", "./skills/a").artifact().paths(), ["skills/a/SKILL.md"]);
    assert_eq!(pick("./", "./skills").parts("skills"), ["a", "b"]);
    assert_eq!(pick("./kit", "./skills/a").parts("skills"), ["a", "b"]);
    assert_ne!(pick("./", "./skills/a").digest(), pick("./", "./skills/b").digest());
    assert_ne!(pick("./", "./skills/a").digest(), pick("./kit", "./skills/a").digest());
    assert_eq!(pick("./", "./skills/a").item("files:content")["kind"], "files");
}

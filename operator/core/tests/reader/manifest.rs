//! The shapes of `.claude-plugin/plugin.json`.

use serde_json::json;

use crate::kit::*;

#[test]
fn skills_add_to_the_default_folder() {
    for (named, skills) in [
        (json!("./more"), vec!["a", "b"]),
        (json!(["./more/b/", "./one"]), vec!["a", "b", "one"]),
        (json!("."), vec!["a", "one"]),
    ] {
        let kit = manifest(json!({"skills": named})).files(&["skills/a/SKILL.md", "more/b/SKILL.md", "one/SKILL.md"]);
        assert_eq!(kit.parts("skills"), skills);
        assert_eq!(kit.artifact().parts("skills"), skills);
    }
}

#[test]
fn commands_replace_the_default_folder() {
    for (named, commands) in [
        (json!("./more"), vec!["b", "deep:c"]),
        (json!(["./more/b.md", "./commands"]), vec!["a", "b"]),
        (json!({"x": {"source": "./more/b.md"}, "y": {"content": "Text.", "model": "opus"}}), vec!["x", "y"]),
        (json!([]), vec![]),
    ] {
        let kit = manifest(json!({"commands": named})).files(&["commands/a.md", "more/b.md", "more/deep/c.md"]);
        assert_eq!(kit.parts("commands"), commands);
        assert_eq!(kit.artifact().parts("commands"), commands);
    }
}

#[test]
fn a_command_entry_has_a_source_or_content_and_not_both() {
    for entry in [json!({}), json!({"source": "./a.md", "content": "Text."})] {
        assert_says(manifest(json!({"commands": {"a": entry}})).error(), "needs either `source` or `content`");
    }
}

#[test]
fn agents_replace_the_default_folder() {
    for named in [json!("./team/b.md"), json!(["./team/b.md"])] {
        let kit = manifest(json!({"agents": named})).files(&["agents/a.md", "team/b.md"]);
        assert_eq!(kit.parts("agents"), ["b"]);
        assert_eq!(kit.artifact().parts("agents"), ["b"]);
    }
}

#[test]
fn workflows_and_output_styles_replace_their_default_folders() {
    let kit = manifest(json!({"workflows": ["./w"], "outputStyles": "./s.md"}))
        .files(&["workflows/a.js", "w/b.js"])
        .front("output-styles/a.md", "force-for-plugin: true")
        .front("s.md", "force-for-plugin: true");
    assert_eq!(kit.labels(), ["setting:output-style:s", "workflow:w/b.js"]);
    assert_eq!(kit.artifact().labels(), kit.labels());
}

#[test]
fn themes_are_data_and_keep_their_place() {
    let kit = manifest(json!({"themes": "./looks"})).json("looks/dark.json", json!({}));
    assert_eq!(kit.labels(), NOTHING);
    assert_eq!(kit.artifact().parsed(MANIFEST)["experimental"], json!({"themes": ["./looks"]}));
}

#[test]
fn hooks_merge_with_the_default_file() {
    for (named, events) in [
        (json!("./more.json"), vec!["Setup", "Stop"]),
        (on("SessionEnd", "c"), vec!["SessionEnd", "Stop"]),
        (json!(["./more.json", on("SessionEnd", "c")]), vec!["SessionEnd", "Setup", "Stop"]),
    ] {
        let kit = manifest(json!({"hooks": named}))
            .hooks(on("Stop", "a"))
            .json("more.json", json!({"hooks": on("Setup", "b")}));
        assert_eq!(kit.parts("hookEvents"), events);
        assert_eq!(kit.artifact().parts("hookEvents"), events);
    }
}

#[test]
fn a_hooks_file_counts_once_and_only_if_it_is_the_default_or_named() {
    let kit = manifest(json!({"hooks": ["./hooks/hooks.json", "./hooks/../hooks/hooks.json"]}))
        .hooks(on("Stop", "a"))
        .json("hooks/other.json", json!({"hooks": on("Setup", "b")}));
    assert_eq!(kit.labels(), ["hook:Stop"]);
}

#[test]
fn servers_merge_with_the_default_file() {
    let inline = json!({"c": {"command": "c"}});
    for (named, servers) in [
        (json!("./more.json"), vec!["b", "db"]),
        (inline.clone(), vec!["c", "db"]),
        (json!(["./more.json", inline]), vec!["b", "c", "db"]),
    ] {
        let kit = manifest(json!({"mcpServers": named}))
            .server(json!({"command": "a"}))
            .json("more.json", json!({"b": {"command": "b"}}));
        assert_eq!(kit.parts("servers"), servers);
        assert_eq!(kit.artifact().parts("servers"), servers);
    }
}

#[test]
fn language_servers_merge_and_the_later_name_wins() {
    let kit = manifest(json!({"lspServers": ["./more.json", {"go": {"command": "new"}}]}))
        .json(".lsp.json", json!({"go": {"command": "old"}}))
        .json("more.json", json!({"zig": {"command": "zls"}}));
    assert_eq!(kit.item("lsp:go#2")["unused"], true);
    assert_eq!(kit.artifact().parsed(".lsp.json"), json!({"go": {"command": "new"}, "zig": {"command": "zls"}}));
}

#[test]
fn experimental_monitors_win_over_the_top_level_and_the_default_file() {
    let monitors = |name: &str| json!([{"name": name, "command": name}]);
    let kit = manifest(json!({"monitors": monitors("b"), "experimental": {"monitors": monitors("a")}}))
        .json("monitors/monitors.json", monitors("c"));
    assert_eq!(kit.labels(), ["monitor:a", "monitor:b", "monitor:c"]);
    assert_eq!(kit.artifact().labels(), ["monitor:a"]);
}

#[test]
fn the_settings_file_wins_over_the_manifest() {
    let kit = manifest(json!({"settings": {"agent": "b"}})).json("settings.json", json!({"agent": "a"}));
    assert_eq!(kit.item("setting:agent#2")["unused"], true);
    assert_eq!(kit.artifact().parsed("settings.json"), json!({"agent": "a"}));
}

#[test]
fn paths_that_the_client_rejects_are_mended_when_their_meaning_is_plain() {
    let kit = manifest(json!({"agents": "./team", "commands": "more\\a.md", "skills": "./one/SKILL.md"})).files(&[
        "team/b.md",
        "more/a.md",
        "one/SKILL.md",
    ]);
    let mended = json!({"name": "kit", "skills": ["./one"], "commands": ["./more/a.md"], "agents": ["./team/b.md"]});
    assert_eq!(kit.artifact().unversioned(), mended);
    assert_eq!(kit.warnings().matches("Claude Code would not load it unconverted").count(), 3);
}

#[test]
fn a_path_that_leaves_the_plugin_is_an_error() {
    for path in ["../x", "/etc", "./a/../../x"] {
        assert_says(manifest(json!({"skills": path})).error(), "leaves the plugin");
    }
}

#[test]
fn a_path_to_nothing_is_reported() {
    assert_says(manifest(json!({"skills": "./gone"})).warnings(), "does not carry over: ./gone");
}

#[test]
fn descriptive_fields_are_served_in_the_types_that_the_client_takes() {
    let kit = manifest(json!({"author": "Ada", "repository": {"url": "u"}, "version": 2, "keywords": "a"}));
    let mended = json!({"name": "kit", "author": {"name": "Ada"}, "repository": "u"});
    assert_says(kit.artifact().text(MANIFEST), "\"2+");
    assert_eq!(kit.artifact().unversioned(), mended);
    assert_says(kit.warnings(), "does not carry over: keywords");
}

#[test]
fn a_byte_order_mark_is_accepted_and_the_last_of_two_keys_wins() {
    assert_eq!(kit().file(MANIFEST, "\u{feff}{\"name\": \"a\", \"name\": \"b\"}").read().about.name, "b");
}

#[test]
fn a_manifest_that_is_not_json_is_an_error_with_its_line() {
    assert_says(kit().file(MANIFEST, "{\n\"name\": \"a\",\n}").error(), "InvalidPlugin: .claude-plugin/plugin.json:3");
    assert_says(kit().file(MANIFEST, "[]").error(), "must hold a JSON object");
}

#[test]
fn a_name_need_not_be_a_dns_label_but_cannot_be_a_path_or_hide_text() {
    assert_eq!(manifest(json!({"name": "My_Kit.v2"})).read().about.name, "My_Kit.v2");
    for name in [json!(""), json!(".."), json!("a/b"), json!("a b"), json!("a@b"), json!("a\u{202e}"), json!(1)] {
        assert_says(manifest(json!({"name": name})).error(), "InvalidPlugin");
    }
}

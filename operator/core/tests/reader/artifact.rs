//! The files of a `claude-code` artifact.

use serde_json::json;

use crate::kit::*;

#[test]
fn other_files_keep_their_paths_bytes_and_modes() {
    let long = format!("skills/a/{}/notes.md", "folder".repeat(30));
    let kit = kit().files(&["skills/a/SKILL.md", "shared/rules.md", &long]).program("skills/a/go");
    let mut artifact = kit.artifact();
    artifact.tree.files.insert(MANIFEST.into(), kit.tree.files[MANIFEST].clone());
    assert_eq!(artifact.tree.files, kit.tree.files);
}

#[test]
fn placeholders_in_a_prompt_stay_as_written() {
    let body = "Read ${CLAUDE_PLUGIN_ROOT}/../x for $ARGUMENTS.";
    assert_eq!(kit().file("commands/a.md", body).artifact().text("commands/a.md"), body);
}

#[test]
fn configuration_is_written_anew_in_the_default_places() {
    let kit = manifest(json!({"mcpServers": "./config/db.json", "hooks": on("Stop", "x")}))
        .file("config/db.json", "\u{feff}{\"db\": {\"command\": \"a\", \"command\": \"b\"}}");
    let artifact = kit.artifact();
    assert_eq!(artifact.paths(), [".mcp.json", HOOKS]);
    assert_eq!(artifact.parsed(".mcp.json"), json!({"mcpServers": {"db": {"command": "b"}}}));
}

#[test]
fn a_marketplace_beside_the_manifest_is_left_out() {
    let kit = kit().json(".claude-plugin/marketplace.json", json!({"plugins": []}));
    assert_eq!(kit.artifact().paths(), NOTHING);
    assert_says(kit.warnings(), "does not carry over: the marketplace");
}

#[test]
fn leaving_a_part_out_uncovers_no_other() {
    for kit in [
        kit().files(&["skills/a/SKILL.md", "SKILL.md"]).skip("skill:a"),
        kit().files(&["skills/a/SKILL.md", "skill.md"]).skip("skill:a"),
        kit().files(&["skills/skill.md", "Skills/b/SKILL.md"]),
        manifest(json!({"agents": "./a.md"})).files(&["a.md", "agents/b.md"]).skip("agent:a"),
        manifest(json!({"agents": []})).files(&["Agents/b.md"]),
        manifest(json!({"workflows": "./gone"})).files(&["workflows/b.js"]),
    ] {
        assert_eq!(kit.artifact().paths(), NOTHING, "{:?}", kit.paths());
        assert_says(kit.warnings(), "does not carry over");
    }
}

#[test]
fn a_file_where_configuration_belongs_is_an_error() {
    let kit = manifest(json!({"hooks": on("Stop", "x")})).files(&["hooks"]);
    assert_says(kit.render().unwrap_err().to_string(), "the file hooks is in the way of hooks/hooks.json");
}

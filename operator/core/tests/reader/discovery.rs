//! Which files are parts, and under which names.

use plugate_core::Gap;
use serde_json::json;

use crate::kit::*;

#[test]
fn a_skill_is_one_folder_deep_and_named_after_it() {
    let kit = kit()
        .files(&["skills/.a/SKILL.md", "skills/g/deep/SKILL.md", "skills/flat.md", "skills/c d.é😀/SKILL.md"])
        .front("skills/b/SKILL.md", "name: other");
    assert_eq!(kit.parts("skills"), ["-a", "b", "c-d----"]);
    assert_eq!(kit.artifact().paths(), kit.paths());
}

#[test]
fn a_skill_file_directly_in_skills_hides_the_folders_beside_it() {
    assert_eq!(kit().files(&["skills/SKILL.md", "skills/a/SKILL.md"]).parts("skills"), ["skills"]);
}

#[test]
fn a_root_skill_loads_only_without_a_skills_folder_or_key() {
    assert_eq!(kit().front("SKILL.md", "name: root").parts("skills"), ["root"]);
    assert_eq!(kit().files(&["SKILL.md", "skills/a/SKILL.md"]).parts("skills"), ["a"]);
    assert_eq!(manifest(json!({"skills": "./b"})).files(&["SKILL.md", "b/SKILL.md"]).parts("skills"), ["b"]);
}

#[test]
fn a_nameless_root_skill_has_one_name_wherever_the_plugin_lies() {
    let kit = kit().file("SKILL.md", "!`id`");
    assert_eq!(kit.clone().folder("checkout").digest(), kit.digest());
    assert_says(kit.artifact().text("SKILL.md"), "name: \"kit\"");
}

#[test]
fn commands_are_found_at_any_depth_and_in_any_case() {
    let kit = kit().files(&["commands/x/y/z.md", "commands/.h.md", "commands/UP.MD", "commands/no.txt"]);
    assert_eq!(kit.parts("commands"), [".h", "UP", "x:y:z"]);
}

#[test]
fn a_command_folder_with_a_skill_file_is_one_command() {
    let files = ["commands/k/skill.MD", "commands/k/other.md", "commands/k/deep/more.md"];
    assert_eq!(kit().files(&files).parts("commands"), ["k"]);
    let named = manifest(json!({"commands": "./k/SKILL.md"})).files(&["k/SKILL.md"]);
    assert_eq!(named.parts("commands"), ["SKILL"]);
}

#[test]
fn an_agent_goes_by_its_own_name_below_its_folders() {
    let kit = kit().files(&["agents/s/t.md", "agents/README.md"]).front("agents/s/file.md", "name: own");
    assert_eq!(kit.parts("agents"), ["README", "s:own", "s:t"]);
}

#[test]
fn a_skill_and_a_command_of_one_name_are_reported() {
    assert_says(kit().files(&["skills/a/SKILL.md", "commands/a.md"]).warnings(), "both named a; the skill wins");
}

#[test]
fn a_file_that_loads_only_where_case_is_ignored_is_unknown_and_left_out() {
    for path in ["skills/a/skill.md", "Hooks/hooks.json", ".MCP.json", "Agents/a.md", "ſkills/a/SKILL.md"] {
        let kit = kit().files(&[path]);
        assert_eq!(kit.labels(), [format!("unknown:{path}")]);
        assert_eq!(kit.artifact().paths(), NOTHING);
    }
}

#[test]
fn paths_that_differ_only_in_case_are_reported() {
    assert_says(kit().files(&["docs/A.md", "docs/a.md"]).warnings(), "docs/A.md and docs/a.md differ only in");
}

#[test]
fn files_that_the_client_never_loads_are_no_items() {
    let hooks = json!({"hooks": on("Stop", "x")});
    let kit = kit().files(&["CLAUDE.md"]).json("hooks.json", hooks.clone()).json(".claude/settings.json", hooks);
    assert_eq!(kit.labels(), NOTHING);
}

#[test]
fn content_that_is_not_there_is_named() {
    let mut kit = kit().file("model.bin", "version https://git-lfs.github.com/spec/v1\n");
    let gaps = [("a", Gap::BrokenLink), ("b", Gap::EscapingLink), ("skills", Gap::Submodule), ("d", Gap::Special)];
    kit.tree.gaps.extend(gaps.map(|(path, gap)| (path.to_owned(), gap)));
    for cause in ["a: it is a link to", "b: it is a link that", "skills: it is a git", "d: it is not", "model.bin"] {
        assert_says(kit.warnings(), &format!("does not carry over: {cause}"));
    }
}

//! Small inputs that ask for much work.

use serde_json::{Value, json};

use crate::kit::*;

#[track_caller]
fn assert_exceeds(kit: &Kit, cause: &str) {
    let error = kit.error();
    assert!(error.starts_with("LimitExceeded") && error.contains(cause), "{error}");
}

fn numbered(count: usize, value: &Value) -> Value {
    (0..count).map(|number| (format!("n{number}"), value.clone())).collect()
}

#[test]
fn only_files_that_are_parsed_have_a_size_limit() {
    let large = vec![b'a'; (4 << 20) + 1];
    assert_exceeds(&kit().file("commands/a.md", &large), "commands/a.md is larger than the 4 MiB");
    assert_eq!(kit().file("bin/a", &large).labels(), ["bin:a"]);
}

#[test]
fn many_hooks_under_a_huge_matcher_are_refused() {
    let group = json!({"matcher": "a".repeat(1 << 20), "hooks": vec![command("x"); 5000]});
    assert_exceeds(&kit().hooks(json!({"Stop": [group]})), "larger than 16 MiB");
}

#[test]
fn many_hooks_under_a_huge_event_name_are_refused() {
    let events = format!("hooks:\n  ? {}\n  : [{}]", "E".repeat(30_000), "{hooks: [1]},".repeat(2000));
    assert_exceeds(&kit().front("commands/a.md", &events), "larger than 16 MiB");
    let in_json = kit().hooks(on(&"E".repeat(3000), "x"));
    assert_says(in_json.render().unwrap_err().to_string(), "longer than 2048 bytes");
}

#[test]
fn a_json_file_of_too_many_values_is_not_read() {
    let kit = kit().json(".mcp.json", json!({"db": {"command": "x", "args": vec![""; 50_000]}}));
    assert_eq!(kit.labels(), ["unknown:.mcp.json"]);
    assert_says(kit.warnings(), "more than 50000 values");
}

#[test]
fn too_many_items_are_refused_and_never_cut() {
    let lines = |count| kit().file("commands/a.md", "!`a` ".repeat(count));
    assert_eq!(lines(10_000).read().carriers.len(), 10_000);
    assert_exceeds(&lines(10_001), "more than 10000 things that run");
}

#[test]
fn too_many_flaws_are_refused() {
    assert_exceeds(&manifest(json!({"skills": vec!["./gone"; 10_001]})).files(&["commands/a.md"]), "flaws");
}

#[test]
fn one_file_counts_for_each_name_that_it_goes_by() {
    let kit = manifest(json!({"commands": numbered(1000, &json!({"source": "./a.md"}))}));
    assert_exceeds(&kit.file("a.md", vec![b'a'; 4 << 20]), "more than 64 MiB");
}

#[test]
fn the_programs_beside_a_file_of_many_names_are_listed_once() {
    let kit = manifest(json!({"commands": numbered(1000, &json!({"source": "./a/SKILL.md"}))}));
    assert_eq!(kit.files(&["a/SKILL.md", "a/go.sh"]).labels(), ["bin:command:n0"]);
}

#[test]
fn a_folder_that_is_named_many_times_is_searched_once() {
    let named: Vec<_> = (0..5000).map(|number| format!("./n{number}/../team")).collect();
    let kit = (0..1000).fold(manifest(json!({"agents": named})), |kit, n| kit.file(&format!("team/{n}.md"), ""));
    let plugin = kit.read();
    assert_eq!((plugin.prompts.len(), plugin.warnings.len()), (1000, 1));
}

#[test]
fn a_path_or_a_name_that_all_below_it_would_repeat_is_refused() {
    assert_exceeds(&kit().files(&[&format!("{}a.md", "d/".repeat(65))]), "deeper than 64 folders");
    assert_exceeds(&kit().files(&[&"a".repeat(1025)]), "longer than 1024 bytes");
    assert_exceeds(&kit().front("agents/a.md", &format!("name: {}", "a".repeat(1025))), "the name is longer");
}

#[test]
fn a_huge_overlay_is_refused() {
    let skip = Vec::from_iter((0..30_000).map(|number| format!("skill:n{number}")));
    assert_exceeds(&kit().overlay(json!({"skip": skip})), "larger than 256 KiB");
    assert_exceeds(&kit().own_overlay(&format!("skip: {}", json!(skip))), "larger than 256 KiB");
}

#[test]
fn aliases_cannot_make_front_matter_grow() {
    let front = format!("metadata: [&a {}, {}]", "a".repeat(10_000), "*a, ".repeat(90));
    assert!(kit().front("commands/a.md", &front).artifact().text("commands/a.md").len() < 2 * front.len());
}

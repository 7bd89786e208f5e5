//! Small inputs that ask for much work.

use plugate_core::Limits;
use plugate_core::limits::Limit;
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
    let kit = kit().json(".mcp.json", json!({"db": {"command": "x", "args": vec![""; 100_000]}}));
    assert_eq!(kit.labels(), ["unknown:.mcp.json"]);
    assert_says(kit.warnings(), "more than 100000 values");
}

#[test]
fn too_many_items_are_refused_and_never_cut() {
    let lines = |count| kit().file("commands/a.md", "!`a` ".repeat(count));
    assert_eq!(lines(20_000).read().carriers.len(), 20_000);
    assert_exceeds(&lines(20_001), "more than 20000 things that run; split the plugin, or raise `--limit items`");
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
    assert_exceeds(&kit().files(&[&format!("{}a.md", "d/".repeat(65))]), "the limit of 64 parts");
    assert_exceeds(&kit().files(&[&"a".repeat(1025)]), "the limit of 1024 bytes");
    assert_exceeds(&kit().front("agents/a.md", &format!("name: {}", "a".repeat(1025))), "the name is longer");
}

#[test]
fn a_huge_overlay_is_refused() {
    let skip = Vec::from_iter((0..30_000).map(|number| format!("skill:n{number}")));
    assert_exceeds(&kit().overlay(json!({"skip": skip})), "larger than 256 KiB");
    assert_exceeds(&kit().own_overlay(&format!("skip: {}", json!(skip))), "larger than 256 KiB");
}

fn within(kit: &Kit, limit: Limit, amount: u64) -> Kit {
    let mut limits = Limits::default();
    limits.set(limit, amount);
    Kit { limits, ..kit.clone() }
}

fn nested(open: &str, close: &str, levels: usize) -> String {
    format!("{}1{}", open.repeat(levels), close.repeat(levels))
}

/// Each nests that deep and a few levels more.
fn deep_plugins(levels: usize) -> [Kit; 7] {
    let lists = nested("[", "]", levels);
    [
        kit().file(MANIFEST, format!(r#"{{"name": "kit", "x": {lists}}}"#)),
        kit().file(".mcp.json", format!(r#"{{"db": {{"command": "x", "y": {lists}}}}}"#)),
        kit().front("commands/a.md", &format!("x: {lists}")),
        kit().front("commands/a.md", &format!("description: a: b\nx:\n{}1", "- ".repeat(levels))),
        kit().hooks(on("Stop", &nested("$(", ")", levels))),
        kit().hooks(on("Stop", &nested("env ", "", levels))),
        kit().file("commands/a.md", format!("!`{}`", nested("( ", " )", levels))),
    ]
}

#[test]
fn what_nests_too_deep_is_refused_and_not_read_in_another_way() {
    let overlay = kit().own_overlay(&format!("harness: {}", nested("[", "]", 40)));
    for kit in [40, 300, 5000].into_iter().flat_map(deep_plugins).chain([overlay]) {
        assert_exceeds(&kit, "deeper than the limit of 32 levels; flatten it, or raise `--limit nesting`");
    }
    for kit in deep_plugins(70) {
        assert_exceeds(&within(&kit, Limit::Nesting, 64), "the limit of 64 levels");
    }
}

#[test]
fn brackets_in_json_text_do_not_nest() {
    assert_eq!(kit().hooks(on("Stop", &format!("echo '\\\"{}'", "[".repeat(99)))).labels().len(), 1);
}

#[test]
fn aliases_that_make_yaml_grow_are_refused() {
    let long = format!("metadata: [&a {}, {}]", "a".repeat(10_000), "*a, ".repeat(90));
    let level = |n: usize| format!("  l{}: &l{0} [{}]\n", n + 1, format!("*l{n}, ").repeat(9));
    let laughs = format!("metadata:\n  l0: &l0 []\n{}", String::from_iter((0..9).map(level)));
    for yaml in [long, laughs] {
        for kit in [kit().front("commands/a.md", &yaml), kit().own_overlay(&yaml)] {
            assert_exceeds(&kit, "over 4 times as large; use fewer, or raise `--limit alias-growth`");
        }
    }
}

#[test]
fn a_limit_refuses_or_leaves_the_digest_as_it_is() {
    let aliased = kit().front("commands/a.md", &format!("x: [&a [1, 2, 3, 4], {}]", "*a, ".repeat(50)));
    let hooked = kit().hooks(json!({"Stop": [{"hooks": vec![command("x"); 10]}]}));
    let deep = deep_plugins(40).map(|kit| (kit, Limit::Nesting, [8, 39, 50, 64]));
    let others = [
        (aliased, Limit::AliasGrowth, [4, 5, 20, 1000]),
        (hooked.clone(), Limit::Items, [1, 9, 10, 1000]),
        (hooked, Limit::InventorySize, [1, 100, 10_000, 1 << 30]),
    ];
    for (kit, limit, amounts) in deep.into_iter().chain(others) {
        let [least, low, enough, most] = amounts.map(|amount| within(&kit, limit, amount));
        assert_exceeds(&least, &limit.or_raise());
        assert_exceeds(&low, &limit.or_raise());
        assert_eq!(enough.digest(), most.digest());
    }
}

//! Laws that hold for any plugin, tried on trees put together from awkward pieces.

use plugate_core::inventory::{Item, Kind};
use plugate_core::plugin::Format;
use plugate_core::{File, Inventory, Review, Target};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::kit::*;

const PROMPTS: &str = "SKILL.md skill.md skills/SKILL.md skills/a/SKILL.md skills/b/SKILL.md Skills/c/SKILL.md \
    commands/a.md commands/k/SKILL.md commands/k/b.md agents/a.md Agents/b.md more/SKILL.md more/a.md \
    output-styles/a.md README.md";
const OTHERS: &str = "bin/a skills/a/go.py workflows/a.js more/w.js hooks/m.js package.json bun.lock db.mcpb";
const CONFIGS: &str = ".mcp.json .lsp.json hooks/hooks.json monitors/monitors.json settings.json more.json mcp.json";
const KEYS: &str = "skills commands agents hooks mcpServers lspServers outputStyles workflows monitors settings \
    experimental userConfig channels dependencies binaries modules source content command args env type url \
    matcher name Stop PreToolUse token é";
const NAMED: &str = ". ./more ./more/a.md ./skills/a ./commands ./agents/a.md ./more.json ./db.mcpb ./gone m.js";
const SKIPS: &str = "skill:a skill:more skill:skills skill:kit command:a command:k agent:a hook:Stop mcp:db bin:a \
    workflow:more/w.js unknown:hooks/hooks.json";

fn word(list: &'static str) -> impl Strategy<Value = &'static str> {
    select(Vec::from_iter(list.split_whitespace()))
}

fn prompt() -> impl Strategy<Value = String> {
    let lines = "---\n|---\n|---|\n|\r\n|\u{feff}|tools: Read\n|allowed-tools: [Bash\n|name: a\n|description: a: b\n|\
        hooks: {Stop: [{hooks: [{type: command, command: x}]}]}\n|run: x\n|force-for-plugin: true\n|<<: *a\n|\
        !`id` |```!\nls\n```|!|`|$1| |é";
    (select(vec!["", "---\n"]), prop::collection::vec(select(Vec::from_iter(lines.split('|'))), 0..8))
        .prop_map(|(opening, lines)| opening.to_owned() + &lines.concat())
}

/// Whole declarations, for the shapes that chance would seldom make.
fn declaration() -> impl Strategy<Value = Value> {
    select(vec![
        on("Stop", "sh ${CLAUDE_PLUGIN_ROOT}/bin/a"),
        json!({"hooks": on("PreToolUse", "npx guard"), "modules": ["m.js"]}),
        json!({"hooks": on("Stop", "x")}),
        json!({"db": {"command": "npx", "args": ["db"], "env": {"A": "${B}"}}}),
        json!({"mcpServers": {"db": remote("https://db.example")}}),
        json!({"a": {"content": "!`id`", "allowedTools": ["Bash"]}, "b": {"source": "./more/a.md"}}),
        json!([{"name": "m", "command": "tail"}]),
    ])
}

fn any_json() -> impl Strategy<Value = Value> {
    let odd = select(vec![Value::Null, json!(1), json!(""), json!("command"), json!("${é:-"), json!("../x")]);
    prop_oneof![word(NAMED).prop_map(Value::from), declaration(), odd].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word(KEYS), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// A field that a manifest may well hold.
fn field() -> impl Strategy<Value = (&'static str, Value)> {
    let paths = prop::collection::vec(word(NAMED), 0..3).prop_map(Value::from);
    prop_oneof![
        (word("skills commands agents workflows outputStyles hooks mcpServers"), paths),
        (word("hooks mcpServers lspServers monitors settings channels experimental odd"), declaration()),
    ]
}

fn plugin(
    field: impl Strategy<Value = (&'static str, Value)>,
    config: impl Strategy<Value = Value>,
) -> impl Strategy<Value = Kit> {
    use prop::collection::vec;
    let files = (vec((word(PROMPTS), prompt()), 0..6), vec(word(OTHERS), 0..3), vec((word(CONFIGS), config), 0..3));
    let choices = (vec(word(SKIPS), 0..4), prop::bool::weighted(0.15), select(vec![Review::All, Review::Executable]));
    (vec(field, 0..3), files, choices).prop_map(|(fields, (prompts, others, configs), (skip, is_portable, review))| {
        let kit = if is_portable { portable(json!({})) } else { manifest(Value::from_iter(fields)) };
        let kit = prompts.iter().fold(kit.files(&others), |kit, (path, text)| kit.file(path, text));
        let kit = configs.into_iter().fold(kit, |kit, (path, value)| kit.json(path, value));
        kit.own_overlay(&format!("skip: {}", json!(skip))).review(review)
    })
}

fn readable() -> impl Strategy<Value = Kit> {
    plugin(field(), declaration()).prop_filter("it is no plugin", |kit| kit.try_read().is_ok())
}

fn wild() -> impl Strategy<Value = Kit> {
    plugin((word(KEYS), any_json()), any_json())
}

/// IDs may differ, since a `#2` goes when its twin is left out. So may the bytes of a prompt, which is written anew.
fn covers(accepted: &Item, found: &Item) -> bool {
    let is_accepted = |(path, digest): (&String, _)| accepted.files.get(path) == Some(digest) || path.ends_with(".md");
    accepted.kind == found.kind
        && !accepted.unused
        && (accepted.declaration == found.declaration || !accepted.redacted.is_empty())
        && (found.declaration != Value::Null || found.files.iter().all(is_accepted))
}

fn check_the_gates_law(kit: &Kit) -> Result<(), TestCaseError> {
    let Ok(plugin) = kit.try_read() else { return Ok(()) };
    let Ok(rendered) = Target::ClaudeCode.render(&plugin) else { return Ok(()) };
    let (accepted, artifact) = (Inventory::of(&plugin), kit.artifact());
    for found in artifact.inventory().items.iter().filter(|item| item.kind != Kind::Files) {
        prop_assert!(accepted.items.iter().any(|item| covers(item, found)), "{found:?} is not in {accepted:?}");
    }
    for (path, file) in &rendered.files {
        let is_written = path.ends_with(".json") || path.ends_with(".md");
        prop_assert!(is_written || plugin.tree.files.get(path) == Some(file), "{path}");
    }
    if plugin.about.format == Format::ClaudeCode {
        let served = artifact.read().parts;
        prop_assert!(served.skills.is_subset(&plugin.parts.skills) && served.agents.is_subset(&plugin.parts.agents));
    }
    Ok(())
}

fn reversed(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields.into_iter().rev().map(|(key, value)| (key, reversed(value))).collect(),
        other => other,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_artifact_holds_nothing_that_the_inventory_lacks(kit in readable()) {
        check_the_gates_law(&kit)?;
    }

    #[test]
    fn nor_does_the_artifact_of_a_malformed_plugin(kit in wild()) {
        check_the_gates_law(&kit)?;
    }

    #[test]
    fn once_anything_runs_every_byte_and_mode_counts(kit in readable(), which: Index, at: Index, bit in 0..9_u8) {
        let kit = kit.program("go.sh");
        let path = which.get(&Vec::from_iter(kit.tree.files.keys())).to_string();
        let (mut bytes, executable) = (kit.tree.files[&path].bytes().to_vec(), kit.tree.files[&path].executable());
        let flips_mode = bit == 8 || bytes.is_empty();
        if !flips_mode {
            *at.get_mut(&mut bytes) ^= 1 << bit;
        }
        let mut changed = kit.clone();
        changed.tree.files.insert(path, File::new(bytes, executable ^ flips_mode));
        prop_assert_ne!(changed.try_read().map(|plugin| Inventory::of(&plugin).digest), Ok(kit.digest()));
    }

    #[test]
    fn a_prompt_that_starts_to_run_code_changes_the_digest(path in word("commands/a.md agents/a.md"), text in prompt()) {
        let with = |text: &str| kit().file(path, text).review(Review::Executable).digest();
        prop_assert_ne!(with(&format!("{text}\n---\n```\n```!\nnew\n```")), with(&text));
    }

    #[test]
    fn the_order_of_files_and_keys_does_not_count(names in prop::collection::btree_set("[a-cA-C ]{1,3}", 1..5)) {
        let server = |name| (name, json!({"type": "http", "url": "u", "headers": {"A-Key": "a", "B-Key": "b"}}));
        let servers = Value::from_iter(names.iter().map(server));
        let agent = |kit: Kit, name: &String| kit.file(&format!("agents/{name}.md"), "");
        let forward = names.iter().fold(kit(), agent).json(".mcp.json", servers.clone());
        let backward = names.iter().rev().fold(kit(), agent).json(".mcp.json", reversed(servers));
        prop_assert_eq!(forward.review(Review::Executable).digest(), backward.review(Review::Executable).digest());
    }

    #[test]
    fn any_bytes_give_an_error_or_items_with_ids_of_their_own(kit in wild(), path in word(PROMPTS), bytes: Vec<u8>) {
        if let Ok(plugin) = kit.file(path, &bytes).try_read() {
            let items = Inventory::of(&plugin).items;
            prop_assert!(items.is_sorted_by(|a, b| (a.kind.to_string(), &a.id) < (b.kind.to_string(), &b.id)));
            prop_assert!(items.iter().all(|item| !item.summary().contains(char::is_control)));
        }
    }
}

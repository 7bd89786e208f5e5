//! Laws that hold for any plugin and any choice of its parts.

use plugate_core::inventory::Kind;
use plugate_core::{Inventory, Target};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::kit::*;
use crate::{Artifact, PORTS};

const PROMPTS: &str = "SKILL.md skills/SKILL.md skills/a/SKILL.md skills/a/b/SKILL.md skills/B/SKILL.md \
    Skills/c/SKILL.md commands/a.md commands/k/SKILL.md commands/k/b.md agents/a.md more/SKILL.md more/a.md";
const OTHERS: &str = "bin/a skills/a/go.py workflows/a.js hooks/m.js package.json bun.lock com.example/a mcp.json";
const PARTS: &str = "skills commands agents hooks mcp lsp bin workflows skill:a command:a hook:Stop mcp:db";

fn some(list: &'static str) -> impl Strategy<Value = Vec<&'static str>> {
    let words = Vec::from_iter(list.split_whitespace());
    subsequence(words.clone(), 0..words.len() / 2 + 1)
}

fn plugin() -> impl Strategy<Value = Kit> {
    let fields = vec![
        ("skills", json!(["./more", "."])),
        ("commands", json!({"a": {"content": "!`id`"}, "b": {"source": "./more/a.md"}})),
        ("agents", json!("./more/a.md")),
        ("hooks", on("Stop", "sh ${CLAUDE_PLUGIN_ROOT}/bin/a")),
        ("mcpServers", json!({"db": {"command": "db"}, "web": remote("https://a.example")})),
        ("lspServers", json!({"go": {"command": "gopls"}})),
        ("monitors", json!([{"name": "m", "command": "tail"}])),
        ("settings", json!({"agent": "a"})),
        ("odd", json!(1)),
    ];
    let hooked = format!("---\nhooks: {}\nrun: x\n---\n", on("Stop", "x"));
    let text =
        select(vec!["Text".to_owned(), "!`id`".to_owned(), "---\nallowed-tools: Bash\n---\n".to_owned(), hooked]);
    let prompts =
        some(PROMPTS).prop_flat_map(move |paths| Vec::from_iter(paths.into_iter().map(|it| (Just(it), text.clone()))));
    (subsequence(fields, 0..6), prompts, some(OTHERS)).prop_map(|(fields, prompts, others)| {
        let kit = manifest(Value::from_iter(fields)).files(&others);
        prompts.iter().fold(kit, |kit, (path, text)| kit.file(path, text))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_narrowed_artifact_holds_nothing_that_the_whole_inventory_lacks(kit in plugin(), parts in some(PARTS)) {
        let (whole, parts) = (kit.read(), Vec::from_iter(parts.iter().map(ToString::to_string)));
        let narrowed = whole.narrowed(&parts).or_else(|_| {
            whole.narrowed(&Vec::from_iter(parts.iter().filter(|part| !part.contains(':')).cloned()))
        }).unwrap();
        let (accepted, served) = (Inventory::of(&whole), Artifact::of(&narrowed, Target::ClaudeCode).files);
        for found in served.inventory().items.iter().filter(|item| item.kind != Kind::Files) {
            let covers = accepted.items.iter().filter(|it| !it.unused && it.kind == found.kind);
            prop_assert!(covers.into_iter().any(|it| it.declaration == found.declaration), "{found:?}");
        }
        let (served, named) = (served.read().parts, &narrowed.parts);
        prop_assert!(served.skills.is_subset(&named.skills) && served.commands.is_subset(&named.commands));
        prop_assert!(served.agents.is_subset(&named.agents));
        prop_assert_eq!((&served.servers, &served.hook_events), (&named.servers, &named.hook_events));
    }

    #[test]
    fn each_prompt_is_written_once_or_reported_and_no_other_appears(kit in plugin(), target in select(&PORTS[..])) {
        let (plugin, out) = (kit.read(), kit.to(target));
        let is_prompt = |path: &&str| {
            let path = path.to_lowercase();
            path.starts_with("skills/") && path.ends_with("/skill.md")
                || ["commands/", "agents/"].iter().any(|folder| path.starts_with(folder)) && path.ends_with(".md")
        };
        let written = out.files.paths().into_iter().filter(is_prompt).count();
        let labels = std::collections::BTreeSet::from_iter(plugin.prompts.iter().map(|prompt| prompt.label()));
        let lost: usize = labels.iter().map(|it| out.warnings.matches(&format!("carry over: {it}: ")).count()).sum();
        prop_assert_eq!(written + lost, plugin.prompts.len(), "{}", out.warnings);
    }

    #[test]
    fn an_agent_plugin_artifact_reads_back_with_nothing_left_out(kit in plugin()) {
        let read = kit.to(Target::AgentPlugin).files.read();
        prop_assert!(read.warnings.iter().all(|it| !it.message().starts_with("does not carry")), "{:?}", read.warnings);
    }
}

//! Front matter that is not plain YAML.

use serde_json::{Value, json};

use crate::kit::*;

const STOP: &str = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: x}";

fn served_front(text: &str) -> Value {
    kit().file("agents/a.md", text).artifact().read().prompts.remove(0).markdown.front.into()
}

#[test]
fn invalid_yaml_is_reported_hides_no_hook_and_is_served_valid() {
    let kit = kit().front("skills/a/SKILL.md", &format!("description: \"a\" and: \"b\"\n{STOP}"));
    assert_says(kit.warnings(), "not valid YAML");
    assert_eq!(kit.labels(), ["hook:skill:a/Stop"]);
    assert_eq!((kit.artifact().labels(), kit.artifact().warnings()), (kit.labels(), String::new()));
}

#[test]
fn no_flaw_gives_an_agent_more_tools() {
    for (text, key, limit) in [
        ("---\ndescription: a\nmore text\ntools: Read\n---\n", "tools", json!("Read")),
        ("---\ndescription: a --- b\ndisallowedTools: Bash\n---\n", "disallowedTools", json!("Bash")),
        ("---\nname: a\n  tools: [Read]\n---\n", "tools", json!("Read")),
        ("\n---\ntools: Read\n---\n", "tools", json!("Read")),
        ("---\ndisallowedTools: [Bash, \"Write\n---\n", "disallowedTools", json!("Bash, Write")),
        ("---\n  description: a: b\n  disallowedTools: Bash\n---\n", "tools", json!([])),
    ] {
        assert_eq!(served_front(text)[key], limit, "{text:?}");
    }
}

#[test]
fn text_that_belongs_to_no_field_is_unknown_and_left_out() {
    let kit = kit().front("commands/a.md", "{hooks: [x");
    assert_eq!(kit.labels(), ["unknown:command:a/front-matter"]);
    assert_eq!(kit.artifact().text("commands/a.md"), "Text.\n");
}

#[test]
fn a_prompt_without_front_matter_is_served_as_it_is() {
    assert_eq!(kit().file("commands/a.md", "# A\r\n").artifact().text("commands/a.md"), "# A\r\n");
}

#[test]
fn a_hint_in_brackets_and_a_long_description_are_kept_as_text() {
    let long = "word ".repeat(600) + "end";
    let front = served_front(&format!("---\nargument-hint: [file] [line]\ndescription: {long}\n---\n"));
    assert_eq!(front, json!({"argument-hint": "[file] [line]", "description": long}));
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_the_digest_and_no_item() {
    let text = format!("---\n{STOP}\n---\n!`id`\n");
    let plain = kit().file("commands/a.md", &text);
    let saved = kit().file("commands/a.md", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(saved.inventory().items[1..], plain.inventory().items[1..]);
    assert_ne!(saved.digest(), plain.digest());
}

#[test]
fn a_prompt_that_is_not_utf8_is_reported() {
    assert_says(kit().file("commands/a.md", b"caf\xe9").warnings(), "save it as UTF-8");
}

#[test]
fn front_matter_too_long_for_the_client_as_written_or_as_served_is_left_out() {
    for description in ["a".repeat(70_000), "\u{a0}a".repeat(10_000)] {
        let kit = kit().front("agents/a.md", &format!("tools: Read\ndescription: {description}"));
        assert_says(kit.warnings(), "does not carry over: agent:a: Claude Code loads no file with more than 64 KB");
        assert_eq!(kit.artifact().paths(), NOTHING);
    }
}

#[test]
fn an_item_knows_its_line() {
    let kit = kit().file("commands/a.md", "---\nmodel: opus\nallowed-tools: Bash\n---\n\n!`id`\n");
    let places = kit.inventory().items.into_iter().filter_map(|item| Some(item.place?.to_string()));
    assert_eq!(Vec::from_iter(places), ["commands/a.md:3", "commands/a.md:6"]);
}

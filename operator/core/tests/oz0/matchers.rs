use super::*;

fn matching(matcher: &str) -> Fixture {
    kit().notes().hook("PreToolUse", matcher, json!({}))
}

#[test]
fn a_star_or_no_matcher_sees_the_plugins_own_tools() {
    for matcher in ["*", ""] {
        let artifact = matching(matcher).render();
        let hook = artifact.warns("hook:PreToolUse", "only with harnessExtras").hook();
        assert_eq!(
            (&hook["matcher"], &hook["scope"]),
            (&Value::Null, &json!({"tools": ["team-notes"], "harness": false}))
        );
    }
}

#[test]
fn a_list_of_names_is_matched_exactly() {
    let artifact = matching("Write, Edit|Bash").extras().render();
    assert_eq!((&artifact.hook()["matcher"], &artifact.hook()["exact"]), (&json!("Write|Edit|Bash"), &json!(true)));
}

#[test]
fn a_hook_on_claudes_tools_is_said_never_to_fire_without_the_opt_in() {
    let artifact = matching("Bash").render();
    let scope = &artifact.warns("hook:PreToolUse:Bash can never fire", "harnessExtras").hook()["scope"];
    assert_eq!(*scope, json!({"tools": [], "harness": false}));
    kit().hook("PreToolUse", "^Bash$", json!({})).render().warns("hook:PreToolUse", "can never fire");
}

#[test]
fn with_the_opt_in_a_hook_on_claudes_tools_sees_harness_sessions() {
    for (matcher, sees) in [("Bash", true), ("*", true), ("^Notebook.*", true), ("mcp__.*", false)] {
        assert_eq!(matching(matcher).extras().render().is_quiet().hook()["scope"]["harness"], sees, "{matcher}");
    }
}

#[test]
fn claudes_names_for_the_plugins_tools_are_rewritten() {
    for (written, rewritten) in [
        ("mcp__plugin_kit_Team_Notes__add", "mcp__team-notes__add"),
        ("mcp__Team_Notes__add", "mcp__team-notes__add"),
        ("^mcp__plugin_kit_Team_Notes__(add|drop)$", "^mcp__team-notes__(add|drop)$"),
        ("mcp__plugin_kit_Team_Notes.*", "mcp__team-notes.*"),
    ] {
        let artifact = matching(written).render();
        assert_eq!(artifact.is_quiet().hook()["matcher"], rewritten);
        assert_eq!(artifact.hook()["scope"], json!({"tools": ["team-notes"], "harness": false}));
    }
}

#[test]
fn a_renamed_plugins_matchers_still_match() {
    let artifact = matching("mcp__plugin_kit_Team_Notes__add").overlay(json!({"name": "box"})).render();
    assert_eq!(artifact.manifest["tools"]["box-hooks"]["config"]["hooks"][0]["matcher"], "mcp__team-notes__add");
}

#[test]
fn a_matcher_that_cannot_be_rewritten_is_left_out() {
    for matcher in ["mcp__plugin_kit_.*", "mcp__(Team_Notes|x)__add", ".*Team_Notes.*", "mcp__plugin_.*_x__.*"] {
        assert_eq!(*matching(matcher).render().loses("hook:PreToolUse", "in full").hook(), Value::Null, "{matcher}");
    }
}

#[test]
fn a_hook_on_a_tool_that_the_plugin_lacks_is_said_never_to_fire() {
    matching("mcp__jira__create").extras().render().warns("hook:PreToolUse", "can never fire");
    matching("mcp__jira__.*").render().warns("hook:PreToolUse", "no tool mcp__jira__");
    let left_out = matching("mcp__a__b").servers(json!({"a": {"type": "sse", "url": "https://a.example"}}));
    left_out.render().warns("hook:PreToolUse", "can never fire");
}

#[test]
fn a_matcher_that_both_dialects_read_alike_is_kept() {
    for matcher in [r"^(?:Write|Edit)$", r"\bB\w+?\d{0,3}", r"[^a-z_\]]\.x{2}", r"(a|)\/[\w-]*", r"(a{10}){100}"] {
        assert_eq!(matching(matcher).render().hook()["matcher"], matcher);
    }
}

#[test]
fn a_matcher_that_the_dialects_read_differently_is_left_out() {
    let matchers = r"x(?!read).* (?<=a)b (a)\1 (?i)bash (?i:a) (?P<n>a) \pL \Qa\E \Aa a\z \<a a** a++ ^* a{1001}
        (a{100}){11} a{,2} a{ a{01} [a&&b] [a[b]] [[:alpha:]] []a] [^] [--a] \u0041 \101 é. ( *a";
    for matcher in matchers.split_whitespace().chain(["a{1, 2}"]) {
        assert_eq!(*matching(matcher).render().loses("hook:PreToolUse", "RE2").hook(), Value::Null, "{matcher}");
    }
}

#[test]
fn a_matcher_holds_512_bytes_at_most() {
    assert_eq!(matching(&"a".repeat(512)).render().hook()["matcher"], "a".repeat(512));
    let fixture = matching(&"a".repeat(513));
    let Err(Error::LimitExceeded(message)) = fixture.clone().try_render() else { panic!() };
    let mend = message.split('"').nth(1).unwrap();
    assert_eq!(*fixture.overlay(json!({"skip": [mend]})).render().hook(), Value::Null);
}

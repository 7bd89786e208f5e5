use super::*;

/// A guard that sees all that it is after.
fn guard(keys: Value) -> Fixture {
    kit().extras().hook("PreToolUse", "Bash", keys)
}

#[track_caller]
fn is_left_out(keys: Value, reason: &str) {
    guard(keys).render().loses("hook:PreToolUse", reason).has_no_tools();
}

#[test]
fn command_hooks_of_five_events_go_to_the_hook_runner() {
    let points = [
        ("PreToolUse", "pre_tool_call"),
        ("PostToolUse", "post_tool_call"),
        ("UserPromptSubmit", "job_start"),
        ("Stop", "job_stop"),
        ("SessionEnd", "job_end"),
    ];
    for (event, on) in points {
        let artifact = kit().extras().agent("name: scout").hook(event, "", json!({})).render();
        assert_eq!(
            (&artifact.is_quiet().hook()["answers"], &artifact.hook()["command"]),
            (&json!(on), &json!("./check.sh"))
        );
        assert_eq!(artifact.manifest["hooks"], json!({"tool": "kit-hooks", "timeout": "10s", "on_timeout": "deny"}));
        assert_eq!(json!(artifact.rendered.tools), json!(["kit-hooks"]));
        assert!(!artifact.has("hooks/hooks.json"));
    }
}

#[test]
fn other_events_are_left_out() {
    for event in ["SessionStart", "PermissionRequest", "Notification"] {
        kit().hook(event, "", json!({})).render().loses(&format!("hook:{event}"), "has no").has_no_tools();
    }
}

#[test]
fn hooks_that_are_no_commands_are_left_out() {
    for kind in ["http", "prompt", "agent", "mcp_tool"] {
        is_left_out(json!({"type": kind, "url": "https://a.example", "prompt": "Safe?", "tool": "check"}), kind);
    }
}

#[test]
fn a_hook_with_a_condition_is_left_out() {
    is_left_out(json!({"if": "Bash(git *)"}), "`if`");
}

#[test]
fn a_background_hook_is_left_out() {
    is_left_out(json!({"async": true}), "background");
    is_left_out(json!({"asyncRewake": true}), "background");
    guard(json!({"async": false})).render().is_quiet();
}

#[test]
fn a_hook_with_args_keeps_them_and_gets_no_shell() {
    let artifact = guard(json!({"args": [], "shell": "powershell"})).render();
    assert_eq!((&artifact.hook()["args"], &artifact.hook()["shell"]), (&json!([]), &Value::Null));
}

#[test]
fn bash_is_the_only_shell_that_a_hook_may_name() {
    assert_eq!(guard(json!({"shell": "bash"})).render().hook()["shell"], "bash");
    is_left_out(json!({"shell": "powershell"}), "shell");
}

#[test]
fn a_hook_that_blocks_on_failure_still_does() {
    assert_eq!(guard(json!({"onFailure": "block"})).render().hook()["on_failure"], "deny");
}

#[test]
fn a_hook_that_needs_an_option_or_a_project_is_left_out() {
    is_left_out(json!({"command": "check $CLAUDE_PLUGIN_OPTION_LEVEL"}), "userConfig");
    is_left_out(json!({"args": ["${user_config.level}"]}), "userConfig");
    is_left_out(json!({"command": "$CLAUDE_PROJECT_DIR/check.sh"}), "project folder");
}

#[test]
fn an_unknown_key_of_a_hook_is_reported() {
    guard(json!({"statusMessage": "Checking"})).render().loses("the key statusMessage", "no field");
}

#[test]
fn a_hook_has_ten_seconds_unless_it_says_otherwise() {
    assert_eq!(guard(json!({})).render().is_quiet().hook()["timeout"], "10s");
    for (asked, given) in [(json!(30), "30s"), (json!(1.5), "1500ms")] {
        assert_eq!(guard(json!({"timeout": asked})).render().is_quiet().hook()["timeout"], given);
    }
}

#[test]
fn a_timeout_out_of_range_is_changed_and_reported() {
    for (asked, given) in [(json!(31), "30s"), (json!(1e300), "30s")] {
        assert_eq!(guard(json!({"timeout": asked})).render().loses("the timeout", "").hook()["timeout"], given);
    }
}

#[test]
fn the_overlay_sets_the_timeout_of_every_hook() {
    let with = |hooks| guard(json!({"timeout": 20})).overlay(json!({"hooks": hooks})).render();
    let artifact = with(json!({"timeout": "5s", "on_timeout": "escalate"}));
    assert_eq!(artifact.manifest["hooks"], json!({"tool": "kit-hooks", "timeout": "5s", "on_timeout": "escalate"}));
    assert_eq!(artifact.hook()["timeout"], "5s");
    assert_eq!(with(json!({"timeout": "1m30s"})).loses("the overlay's hooks.timeout", "30s").hook()["timeout"], "30s");
}

#[test]
fn a_malformed_duration_is_the_mistake_of_whoever_wrote_it() {
    for text in ["5", "", "0s", "-1s", "soon", "1.2.3s", "5 s"] {
        let result = guard(json!({})).overlay(json!({"hooks": {"timeout": text}})).try_render();
        std::assert_matches!(result, Err(Error::InvalidSpec(_)), "{text}");
    }
    let own = guard(json!({})).file("oz0-plugin.yaml", "apiVersion: oz0/v1\nimport: {}\nhooks: {timeout: soon}");
    std::assert_matches!(own.try_render(), Err(Error::InvalidPlugin(_)));
}

#[test]
fn an_overlay_cannot_set_the_runners_environment_or_opt_in() {
    for overlay in [json!({"tools": {"kit-hooks": {"env": {"A": "1"}}}}), json!({"harness": {"mcp_servers": true}})] {
        std::assert_matches!(guard(json!({})).overlay(overlay).try_render(), Err(Error::InvalidSpec(_)));
    }
}

#[test]
fn the_runner_yields_its_id_to_a_server() {
    let artifact = guard(json!({})).servers(json!({"kit-hooks": {"command": "node"}})).render();
    assert_eq!(json!(artifact.rendered.tools), json!(["kit-hooks", "kit-hooks-2"]));
    assert_eq!(artifact.manifest["hooks"]["tool"], "kit-hooks-2");
    assert_eq!(artifact.manifest["tools"]["kit-hooks"]["command"], "node");
}

#[test]
fn a_job_hook_of_a_plugin_without_agents_is_said_never_to_fire() {
    let artifact = kit().hook("Stop", "", json!({})).render();
    assert_eq!(artifact.warns("hook:Stop can never fire", "agents").hook()["scope"], json!({"jobs": "own-agents"}));
}

#[test]
fn a_session_end_hook_for_one_reason_is_left_out() {
    kit().hook("SessionEnd", "logout", json!({})).render().loses("hook:SessionEnd", "reason").has_no_tools();
}

#[test]
fn the_hooks_of_a_prompt_are_reported_and_leave_its_file() {
    let front = "hooks: {Stop: [{hooks: [{type: command, command: ./check.sh}]}]}";
    let artifact = kit().agent(front).file("skills/a/SKILL.md", format!("---\n{front}\n---\nText")).render();
    artifact.loses("hook:skill:a/Stop", "one prompt").loses("hook:agent:scout/Stop", "one prompt").has_no_tools();
    assert!(artifact.rendered.files.keys().all(|path| !artifact.text(path).contains("check.sh")));
}

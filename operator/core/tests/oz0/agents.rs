use super::*;

const NATIVE: &str = "apiVersion: oz0/v1\nname: scout\nruntime: loop\ntools: [docs.search]\nlimits: {max_steps: 3}";

fn scout(artifact: &Artifact) -> &Value {
    &artifact.manifest["agents"]["scout"]
}

fn tools(front: &str) -> Value {
    scout(&kit().notes().extras().agent(front).render())["tools"].clone()
}

#[test]
fn a_subagent_runs_on_the_claude_harness_with_its_body_as_instructions() {
    let artifact = kit().agent("description: Finds things").render();
    let expected = json!({
        "description": "Finds things",
        "runtime": "harness:claude-agent-sdk",
        "tools": ["Read", "Write", "Edit", "Glob", "Grep", "Bash"],
        "instructions": "Look around.\n",
    });
    assert_eq!(*scout(artifact.is_quiet()), expected);
}

#[test]
fn a_model_becomes_an_alias_and_inherit_names_none() {
    assert_eq!(scout(&kit().agent("model: sonnet").render())["model"], json!({"use": "sonnet"}));
    assert_eq!(scout(&kit().agent("model: inherit").render())["model"], Value::Null);
}

#[test]
fn max_turns_becomes_max_steps() {
    assert_eq!(scout(&kit().agent("maxTurns: 7").render())["limits"], json!({"max_steps": 7}));
    kit().agent("maxTurns: few").render().loses("maxTurns of agent:scout", "whole number");
}

#[test]
fn tools_are_read_from_a_text_or_a_list() {
    for front in ["tools: Read, Grep", "tools: [Read, Grep, Read]", "tools: Read Grep"] {
        assert_eq!(tools(front), json!(["Read", "Grep"]));
    }
}

#[test]
fn an_empty_or_unreadable_limit_grants_nothing() {
    for front in ["tools: []", "tools:", "tools: {Read: true}", "disallowedTools: 7", "disallowedTools: A(x, Bash"] {
        assert_eq!(tools(front), json!([]), "{front}");
    }
}

#[test]
fn a_rule_for_part_of_a_tool_does_not_grant_the_tool() {
    let artifact = kit().agent("tools: Read, Bash(git add *, git log)").render();
    assert_eq!(scout(artifact.loses("the tool Bash(git add *, git log)", "whole"))["tools"], json!(["Read"]));
    assert!(!artifact.text("agents/scout.md").contains("Bash"));
}

#[test]
fn disallowed_tools_are_taken_away() {
    assert_eq!(tools("disallowedTools: Write, Edit, G*, mcp__plugin_kit_*"), json!(["Read", "Bash"]));
    assert_eq!(tools("tools: Read, Agent\ndisallowedTools: Task"), json!(["Read"]));
    let front = "tools: mcp__Team_Notes__add, mcp__Team_Notes__drop\ndisallowedTools: mcp__plugin_kit_Team_Notes";
    assert_eq!(tools(&format!("{front}__drop")), json!(["mcp__team-notes__add"]));
    assert_eq!(tools(&format!("{front}__d*")), json!(["mcp__team-notes__add"]));
    assert_eq!(tools(front), json!([]));
}

#[test]
fn a_tool_that_is_denied_in_part_is_taken_away_whole() {
    let front = "tools: Read, Bash, mcp__Team_Notes__*\ndisallowedTools: Bash(rm *), mcp__Team_Notes__drop";
    let artifact = kit().notes().extras().agent(front).render();
    artifact.loses("the tool Bash", "a part").loses("the tool mcp__team-notes", "a part");
    assert_eq!(scout(&artifact)["tools"], json!(["Read"]));
}

#[test]
fn an_agent_gets_the_plugins_mcp_tools_only_with_the_opt_in() {
    let front = "tools: mcp__plugin_kit_Team_Notes__add";
    assert_eq!(tools(front), json!(["mcp__team-notes__add"]));
    assert_eq!(tools("")[6], "mcp__team-notes");
    let artifact = kit().notes().agent(front).render();
    assert_eq!(scout(artifact.loses("the tool mcp__plugin_kit", "harnessExtras"))["tools"], json!([]));
}

#[test]
fn resource_tools_and_other_plugins_tools_are_left_out() {
    for tool in ["ListMcpResourcesTool", "ReadMcpResourceTool", "mcp__jira__create"] {
        let artifact = kit().notes().extras().agent(&format!("tools: Read, {tool}")).render();
        assert_eq!(scout(artifact.loses(&format!("the tool {tool}"), ""))["tools"], json!(["Read"]));
    }
}

#[test]
fn fields_without_a_place_are_reported_and_leave_the_file() {
    let artifact = kit().agent("permissionMode: plan\nisolation: worktree\nmcpServers: {a: {command: x}}").render();
    artifact.loses("the field permissionMode", "").loses("the field isolation", "").loses("mcp:agent:scout", "");
    assert!(artifact.text("agents/scout.md").starts_with("---\ntools: "));
}

#[test]
fn an_agent_with_a_colon_in_its_name_is_left_out() {
    let artifact = kit().file("agents/team/scout.md", "Look.").render();
    assert_eq!(artifact.loses("agent:team:scout", "`:`").manifest["agents"], Value::Null);
    assert!(!artifact.has("agents/team/scout.md"));
}

#[test]
fn the_first_of_two_agents_of_one_name_is_kept() {
    let artifact = kit().agent("").file("agents/twin.md", "---\nname: scout\n---\nOther").render();
    assert_eq!(scout(artifact.loses("agent:scout", "already"))["instructions"], "Look around.\n");
    assert!(!artifact.has("agents/twin.md"));
}

#[test]
fn a_native_agent_keeps_its_own_fields() {
    let expected = json!({"runtime": "loop", "tools": ["docs.search"], "limits": {"max_steps": 3}, "instructions": "Look around.\n"});
    assert_eq!(*scout(kit().agent(NATIVE).render().is_quiet()), expected);
}

#[test]
fn a_native_agent_cannot_opt_in() {
    let fixture = kit().agent("apiVersion: oz0/v1\nharness: {mcp_servers: [docs]}");
    std::assert_matches!(fixture.try_render(), Err(Error::InvalidPlugin(_)));
}

#[test]
fn a_native_agent_at_the_root_is_a_plugin_of_one_part() {
    let artifact = Fixture::default().file("AGENT.md", format!("---\n{NATIVE}\n---\nLook.")).render();
    assert_eq!(
        (&artifact.manifest["name"], &artifact.manifest["import"]["format"]),
        (&json!("scout"), &json!("agent"))
    );
    assert_eq!(scout(&artifact)["runtime"], "loop");
}

#[test]
fn the_overlay_is_laid_over_an_agent() {
    let added = json!({
        "input_schema": "question.json",
        "model": {"use": "smart", "needs": ["tools"]},
        "limits": {"timeout": "10m", "max_cost_usd": 0.5},
        "requires": {"labels": {"net": "internal"}},
        "delegation": {"max_depth": 1},
    });
    let fixture = kit().agent("model: haiku\nmaxTurns: 9").file("question.json", "{}");
    let artifact = fixture.overlay(json!({"agents": {"scout": added}})).render();
    for key in ["input_schema", "model", "requires", "delegation"] {
        assert_eq!(scout(&artifact)[key], added[key]);
    }
    assert_eq!(scout(&artifact)["limits"], json!({"max_steps": 9, "timeout": "10m", "max_cost_usd": 0.5}));
}

#[test]
fn a_limit_that_a_node_could_not_read_is_an_error() {
    for limits in [json!({"timeout": 10}), json!({"max_steps": 0}), json!({"max_cost_usd": "1"})] {
        let result = kit().agent("").overlay(json!({"agents": {"scout": {"limits": limits}}})).try_render();
        std::assert_matches!(result, Err(Error::InvalidSpec(message)) if message.contains("agents.scout.limits."));
    }
}

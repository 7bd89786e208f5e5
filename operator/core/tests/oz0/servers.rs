use super::*;

fn server(server: Value) -> Fixture {
    kit().servers(json!({"docs": server}))
}

fn line(line: &str) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    json!({"command": words[0], "args": words[1..]})
}

fn with(mut server: Value, key: &str, value: Value) -> Value {
    server[key] = value;
    server
}

fn remote(key: &str, value: Value) -> Value {
    with(json!({"type": "http", "url": "https://docs.example/mcp"}), key, value)
}

fn local(env: Value) -> Value {
    with(line("node"), "env", env)
}

fn portable(server: Value) -> Fixture {
    let schema = |name| format!("https://agent-plugins.org/schemas/1.0.0/{name}.schema.json");
    Fixture::default()
        .file("plugin.json", json!({"$schema": schema("plugin"), "name": "kit"}))
        .file("mcp.json", json!({"$schema": schema("mcp"), "mcpServers": {"docs": server}}))
}

fn image() -> String {
    format!("ghcr.io/acme/docs@sha256:{}", "a".repeat(64))
}

#[track_caller]
fn tool(fixture: Fixture) -> Value {
    fixture.render().is_quiet().manifest["tools"]["docs"].clone()
}

#[track_caller]
fn is_left_out(fixture: Fixture, reason: &str) {
    fixture.render().loses("mcp:docs", reason).has_no_tools();
}

#[test]
fn an_npx_server_becomes_an_npm_package() {
    let expected = json!({"package": "npm:@acme/docs@1.2.3", "args": ["--stdio"]});
    assert_eq!(tool(server(line("npx -y @acme/docs@1.2.3 --stdio"))), expected);
}

#[test]
fn a_uvx_server_becomes_a_pypi_package() {
    assert_eq!(tool(server(line("uvx docs==1.2.3"))), json!({"package": "pypi:docs==1.2.3"}));
    assert_eq!(tool(server(line("uvx --from docs@1.2 serve"))), json!({"package": "pypi:docs==1.2", "bin": "serve"}));
}

#[test]
fn uv_run_becomes_the_plugins_own_project() {
    let expected = json!({"project": "${CLAUDE_PLUGIN_ROOT}", "args": ["python", "-m", "docs"]});
    assert_eq!(tool(server(line("uv run --directory ${CLAUDE_PLUGIN_ROOT} python -m docs"))), expected);
}

#[test]
fn another_program_keeps_its_command_line() {
    let written = line("node ${CLAUDE_PLUGIN_ROOT}/server.js");
    assert_eq!(tool(server(written.clone()).file("server.js", "")), written);
}

#[test]
fn a_package_without_an_exact_version_is_left_out() {
    for written in ["npx -y docs", "npx docs@^1", "uvx docs@latest", "npx github:acme/docs", "env npx docs"] {
        is_left_out(server(line(written)), "exact version");
    }
}

#[test]
fn a_package_from_another_registry_is_left_out() {
    is_left_out(server(line("npx --registry https://npm.example docs@1.0.0")), "--registry");
}

#[test]
fn a_package_keeps_the_variables_of_its_interpreter() {
    let env = json!({"NODE_OPTIONS": "--no-warnings"});
    assert_eq!(tool(server(with(line("npx docs@1.0.0"), "env", env.clone())))["env"], env);
}

#[test]
fn a_variable_that_reads_another_becomes_the_secret_of_its_own_name() {
    let artifact = server(local(json!({"TOKEN": "${GITHUB_TOKEN}", "MODE": "fast"}))).render();
    let expected = json!({"command": "node", "env": {"MODE": "fast", "TOKEN": "${TOKEN}"}, "secrets": ["TOKEN"]});
    assert_eq!(artifact.is_quiet().manifest["tools"]["docs"], expected);
    assert_eq!(artifact.manifest["requires"]["secrets"], json!(["TOKEN"]));
    assert_eq!(json!(artifact.rendered.secrets), json!(["TOKEN"]));
}

#[test]
fn text_around_a_variable_moves_into_the_secret() {
    server(local(json!({"DSN": "db://${HOST}/x"}))).render().loses("the text around ${HOST}", "whole value");
}

#[test]
fn a_user_config_value_is_not_asked_for_and_becomes_a_secret() {
    let fixture = server(local(json!({"REGION": "${user_config.region}"})));
    let artifact = fixture.manifest(json!({"userConfig": {"region": {"type": "string"}}})).render();
    assert_eq!(artifact.loses("option:region", "nobody is asked").manifest["requires"]["secrets"], json!(["REGION"]));
}

#[test]
fn an_optional_variable_takes_its_default_unless_it_is_declared() {
    let fixture = server(local(json!({"LEVEL": "${LOG:-info}"})));
    let artifact = fixture.clone().render();
    assert_eq!(artifact.loses("the optional LOG", "default").manifest["tools"]["docs"]["env"]["LEVEL"], "info");
    assert_eq!(tool(fixture.overlay(json!({"requires": {"secrets": ["LOG"]}})))["env"]["LEVEL"], "${LOG}");
}

#[test]
fn defaults_cannot_spell_a_secret() {
    is_left_out(server(local(json!({"A": "${B:-$}{TOKEN}"}))), "spell another variable");
    is_left_out(server(local(json!({"A": "${B:-${TOKEN}}"}))), "nests");
}

#[test]
fn two_credentials_never_share_one_secret() {
    let servers = json!({"chat": local(json!({"TOKEN": "${CHAT}"})), "docs": local(json!({"TOKEN": "${DOCS}"}))});
    let fixture = kit().servers(servers);
    assert_eq!(json!(fixture.clone().render().loses("mcp:docs", "two different").rendered.tools), json!(["chat"]));
    let mend = json!({"requires": {"secrets": ["DOCS"]}, "tools": {"docs": {"env": {"TOKEN": "${DOCS}"}}}});
    assert_eq!(tool(fixture.overlay(mend))["env"]["TOKEN"], "${DOCS}");
}

#[test]
fn an_http_server_becomes_a_remote_tool_whose_header_reads_a_secret() {
    let headers = json!({"Authorization": "Bearer ${DOCS_TOKEN}"});
    let expected = json!({"url": "https://docs.example/mcp", "headers": headers, "secrets": ["DOCS_TOKEN"]});
    assert_eq!(tool(server(remote("headers", headers))), expected);
}

#[test]
fn a_written_credential_is_not_sent_and_the_overlay_can_replace_it() {
    let fixture = server(remote("headers", json!({"X-Api-Key": "hunter2"})));
    assert!(!fixture.clone().render().loses("a credential", "").text("oz0-plugin.yaml").contains("hunter2"));
    let headers = json!({"X-Api-Key": "${DOCS_KEY}"});
    let overlay = json!({"requires": {"secrets": ["DOCS_KEY"]}, "tools": {"docs": {"headers": headers}}});
    assert_eq!(tool(fixture.overlay(overlay))["headers"], headers);
}

#[test]
fn a_header_that_asks_a_person_leaves_its_server_out() {
    is_left_out(server(remote("headers", json!({"X-Team": "${user_config.team}"}))), "overlay's tools.docs");
}

#[test]
fn a_headers_helper_and_oauth_are_errors_that_a_skip_mends() {
    for (key, value) in [("headersHelper", json!("./token.sh")), ("oauth", json!({}))] {
        let fixture = server(remote(key, value));
        let Err(Error::InvalidPlugin(message)) = fixture.clone().try_render() else { panic!("{key}") };
        assert!(message.contains(r#"add "mcp:docs" to the overlay's skip"#), "{message}");
        fixture.overlay(json!({"skip": ["mcp:docs"]})).render().has_no_tools();
    }
}

#[test]
fn sse_websocket_and_unconfigured_servers_are_left_out() {
    is_left_out(server(remote("type", json!("sse"))), "SSE");
    is_left_out(server(remote("type", json!("ws"))), "WebSocket");
    is_left_out(server(remote("url", json!(""))), "empty");
}

#[test]
fn a_server_that_uses_the_data_or_project_folder_is_left_out() {
    is_left_out(server(local(json!({"DB": "${CLAUDE_PLUGIN_DATA}/db", "A": "${B}"}))), "data folder");
    is_left_out(server(line("node ${CLAUDE_PROJECT_DIR}")), "project folder");
}

#[test]
fn a_server_with_a_variable_in_its_arguments_or_url_is_left_out() {
    is_left_out(server(line("npx docs@1.0.0 --team ${TEAM}")), "TEAM in its arguments");
    is_left_out(server(remote("url", json!("https://${HOST}/mcp"))), "HOST in its URL");
}

#[test]
fn a_server_is_not_shipped_without_its_tool_policy() {
    is_left_out(server(remote("toolPermissions", json!({"delete": "blocked"}))), "toolPermissions");
}

#[test]
fn a_key_without_a_field_is_reported() {
    server(remote("timeout", json!(5000))).render().loses("the key timeout of mcp:docs", "no field");
}

#[test]
fn an_image_named_by_digest_carries_over_with_its_e_variables() {
    let written = line(&format!("docker run -i --rm -e TOKEN -e MODE=ro {} stdio", image()));
    let artifact = server(with(written, "env", json!({"TOKEN": "${DOCS}", "OTHER": "1"}))).render();
    let env = json!({"MODE": "ro", "TOKEN": "${TOKEN}"});
    let expected = json!({"image": image(), "args": ["stdio"], "env": env, "secrets": ["TOKEN"]});
    assert_eq!(artifact.loses("the variable OTHER", "-e").manifest["tools"]["docs"], expected);
}

#[test]
fn a_container_with_a_tag_or_any_other_flag_is_left_out() {
    is_left_out(server(line("podman run -i acme/docs:1")), "digest");
    for flag in ["-v /a:/a", "-p 80:80", "--cap-add NET_ADMIN", "--entrypoint sh"] {
        is_left_out(server(line(&format!("docker run {flag} {}", image()))), flag.split(' ').next().unwrap());
    }
}

#[test]
fn names_that_make_one_id_get_suffixes() {
    let artifact = kit().servers(json!({"a b": line("x"), "a-b": line("y"), "a_b": line("z")})).render();
    assert_eq!(json!(artifact.rendered.tools), json!(["a-b", "a-b-2", "a-b-3"]));
}

#[test]
fn a_plugin_has_256_servers_at_most() {
    let many = |count| kit().servers((0..count).map(|index| (format!("s{index}"), line("node"))).collect());
    assert_eq!(many(256).render().rendered.tools.len(), 256);
    std::assert_matches!(many(257).try_render(), Err(Error::LimitExceeded(_)));
}

#[test]
fn approvals_are_written_and_must_name_the_tools_own_functions() {
    let asking = |name| server(line("node")).overlay(json!({"tools": {"docs": {"requires_approval": [name]}}}));
    assert_eq!(tool(asking("docs.delete"))["requires_approval"], json!(["docs.delete"]));
    std::assert_matches!(asking("doc.delete").try_render(), Err(Error::InvalidSpec(_)));
}

#[test]
fn sessions_run_servers_only_with_the_opt_ins() {
    let fixture = kit().servers(json!({"chat": line("node"), "docs": local(json!({"TOKEN": "${TOKEN}"}))}));
    assert_eq!(fixture.clone().render().manifest["harness"], Value::Null);
    let mut fixture = fixture.extras();
    assert_eq!(fixture.clone().render().manifest["harness"], json!({"mcp_servers": ["chat", "docs"]}));
    fixture.options.guarded_servers = true;
    assert_eq!(fixture.render().manifest["harness"]["guarded_servers"], json!(["docs"]));
}

#[test]
fn an_agent_plugins_server_keeps_its_folders() {
    let written = json!({"type": "stdio", "command": "./bin/docs", "args": ["${PLUGIN_ROOT}/bin"], "cwd": "./bin"});
    let artifact = portable(written).file("bin/docs", "").render();
    let expected = json!({
        "command": "${CLAUDE_PLUGIN_ROOT}/bin/docs",
        "args": ["${CLAUDE_PLUGIN_ROOT}/bin"],
        "cwd": "${CLAUDE_PLUGIN_ROOT}/bin",
        "env": {"PLUGIN_ROOT": "${CLAUDE_PLUGIN_ROOT}"},
    });
    assert_eq!((&artifact.manifest["tools"]["docs"], artifact.has("bin/docs")), (&expected, true));
    is_left_out(portable(json!({"type": "stdio", "command": "node", "cwd": "${PLUGIN_DATA}"})), "data folder");
}

#[test]
fn text_of_an_agent_plugin_never_becomes_a_secret() {
    let local = |key, value| with(json!({"type": "stdio", "command": "node"}), key, value);
    let remote = with(remote("headers", json!({"X-Team": "${TOKEN}"})), "type", json!("streamable-http"));
    for written in [local("env", json!({"A": "${TOKEN}"})), local("args", json!(["${TOKEN}"])), remote] {
        is_left_out(portable(written), "keeps as text");
    }
}

#[test]
fn an_overlay_gives_an_agent_plugins_server_a_secret() {
    let overlay = json!({"requires": {"secrets": ["KEY"]}, "tools": {"docs": {"env": {"A": "${KEY}"}}}});
    assert_eq!(tool(portable(json!({"type": "stdio", "command": "node"})).overlay(overlay))["secrets"], json!(["KEY"]));
}

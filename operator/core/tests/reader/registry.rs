//! Plugins that are a `server.json` of the MCP Registry.

use plugate_core::mcp_registry::can_install;
use plugate_core::plugin::Format;
use serde_json::{Value, json};

use crate::kit::*;

const NAME: &str = "com-acme-tide-table";

fn server(packages: Value, remotes: Value) -> Value {
    json!({"name": "com.acme/Tide_table", "version": "1.2.0", "description": "Tides", "packages": packages, "remotes": remotes})
}

fn package(kind: &str, identifier: &str, mut fields: Value) -> Value {
    let own =
        json!({"registryType": kind, "identifier": identifier, "version": "1.2.0", "transport": {"type": "stdio"}});
    for (key, value) in own.as_object().unwrap() {
        fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    fields
}

fn npm(fields: Value) -> Value {
    server(json!([package("npm", "tides", fields)]), Value::Null)
}

fn hosted(url: &str, mut fields: Value) -> Value {
    (fields["type"], fields["url"]) = ("streamable-http".into(), url.into());
    server(Value::Null, json!([fields]))
}

fn image() -> String {
    format!("reg.example/tides@sha256:{}", "a".repeat(64))
}

fn published(server: &Value) -> Kit {
    Kit::default().json("server.json", server.clone())
}

fn served(server: &Value) -> Value {
    assert_eq!(can_install(server), Ok(()));
    published(server).artifact().parsed(".mcp.json")["mcpServers"][NAME].take()
}

#[test]
fn a_server_is_a_plugin_with_one_tool_for_both_targets() {
    let kit = published(&npm(json!({"environmentVariables": [{"name": "TIDE_KEY", "isSecret": true}]})));
    let about = json!({"name": NAME, "version": "1.2.0", "format": "mcp-registry", "formatVersion": "2025-12-11"});
    assert_eq!(json!(kit.read().about), about);
    assert_eq!(kit.item(&format!("mcp:{NAME}"))["secrets"], json!(["TIDE_KEY"]));
    assert_eq!(kit.artifact().paths(), [".mcp.json"]);
    let tool = json!({"package": "npm:tides@1.2.0", "env": {"TIDE_KEY": "${TIDE_KEY}"}, "secrets": ["TIDE_KEY"]});
    assert_eq!(kit.oz0()["tools"], json!({NAME: tool}));
    assert_eq!(kit.warnings(), "");
    assert_eq!(kit.files(&["SKILL.md"]).folder("a").read().about.format, Format::Skill);
}

#[test]
fn npm_comes_before_pypi_an_image_and_a_remote_server() {
    let mut packages = vec![
        package("nuget", "Tides", json!({})),
        package("npm", "listens", json!({"transport": {"type": "sse", "url": "http://localhost/sse"}})),
        package("oci", "reg.example/tides:1", json!({})),
        package("oci", &image(), json!({})),
        package("pypi", "tides", json!({"registryBaseUrl": "https://pypi.org"})),
        package("npm", "@acme/tides", json!({})),
    ];
    let remotes = json!([{"type": "sse", "url": "https://t.example/sse"}, {"type": "streamable-http", "url": "https://t.example/mcp"}]);
    for wanted in [
        json!({"command": "npx", "args": ["-y", "@acme/tides@1.2.0"]}),
        json!({"command": "uvx", "args": ["tides==1.2.0"]}),
        json!({"command": "docker", "args": ["run", "-i", "--rm", image()]}),
        remote("https://t.example/mcp"),
    ] {
        assert_eq!(served(&server(json!(packages), remotes.clone())), wanted);
        packages.pop();
    }
}

#[test]
fn arguments_and_variables_are_fixed_needed_or_absent() {
    let arguments = json!([
        {"type": "positional", "value": "serve"},
        {"type": "named", "name": "--zone", "value": "{area}-{kept}", "variables": {"area": {"default": "north"}}},
        {"type": "named", "name": "-n", "default": "5"},
        {"type": "named", "name": "--port"},
        {"type": "named", "name": "--quiet", "format": "boolean", "isRequired": true},
        {"type": "positional", "valueHint": "data dir", "isRequired": true},
    ]);
    let variables = json!([
        {"name": "UNITS", "default": "metric"},
        {"name": "DEBUG"},
        {"name": "KEY", "default": "example", "isSecret": true},
        {"name": "DSN", "value": "db://{pass}@db", "variables": {"pass": {"isSecret": true}}},
    ]);
    let served = served(&npm(json!({"packageArguments": arguments, "environmentVariables": variables})));
    assert_eq!(
        served["args"],
        json!(["-y", "tides@1.2.0", "serve", "--zone=north-{kept}", "-n", "5", "--quiet", "${DATA_DIR}"])
    );
    assert_eq!(served["env"], json!({"UNITS": "metric", "KEY": "${KEY}", "DSN": "db://${PASS}@db"}));
}

#[test]
fn an_image_gets_its_variables_and_its_runtime_arguments_are_linted() {
    let with = |fields| server(json!([package("oci", &image(), fields)]), Value::Null);
    let kit = published(&with(json!({"environmentVariables": [{"name": "KEY", "isSecret": true}]})));
    assert_eq!(kit.oz0()["tools"][NAME], json!({"image": image(), "env": {"KEY": "${KEY}"}, "secrets": ["KEY"]}));

    let mounting = with(json!({"runtimeArguments": [{"type": "named", "name": "-v", "value": "data:/data"}]}));
    assert_says(can_install(&mounting).unwrap_err(), "mounts a folder");
    assert_says(published(&mounting).item(&format!("mcp:{NAME}")).to_string(), "data:/data");
    assert_eq!(published(&mounting).artifact().labels(), NOTHING);
}

#[test]
fn another_package_registry_is_named_on_the_command_line() {
    let server = npm(json!({"registryBaseUrl": "https://npm.example/"}));
    assert_eq!(served(&server)["args"], json!(["-y", "--registry=https://npm.example", "tides@1.2.0"]));
}

#[test]
fn a_secret_or_required_header_reads_the_secret_of_its_name() {
    let headers = json!([
        {"name": "Authorization", "value": "Bearer {key}", "variables": {"key": {"isSecret": true}}},
        {"name": "X-Api-Key", "value": "{undeclared}", "isSecret": true},
        {"name": "X-Team", "isRequired": true},
        {"name": "X-Units", "value": "metric"},
        {"name": "X-Trace"},
    ]);
    let server =
        hosted("https://{zone}.t.example/mcp", json!({"headers": headers, "variables": {"zone": {"default": "eu"}}}));
    let sent = json!({"Authorization": "Bearer ${AUTHORIZATION}", "X-Api-Key": "${X_API_KEY}", "X-Team": "${X_TEAM}", "X-Units": "metric"});
    assert_eq!(served(&server), json!({"type": "http", "url": "https://eu.t.example/mcp", "headers": sent}));
    assert_eq!(published(&server).oz0()["requires"]["secrets"], json!(["AUTHORIZATION", "X_API_KEY", "X_TEAM"]));
}

#[test]
fn text_that_looks_like_a_placeholder_never_becomes_one() {
    let spliced = json!([{"name": "A", "value": "{a}{X}", "variables": {"a": {"value": "$"}}}]);
    for server in [
        npm(json!({"packageArguments": [{"type": "positional", "value": "${X}"}]})),
        npm(json!({"packageArguments": [{"type": "named", "name": "--${X}", "value": "a"}]})),
        npm(json!({"environmentVariables": spliced})),
        npm(json!({"version": "${X}"})),
        hosted("https://t.example/${X}", json!({})),
        hosted("https://t.example", json!({"headers": [{"name": "A", "value": "${X}", "isSecret": true}]})),
    ] {
        assert_says(published(&server).error(), "it holds `${`");
    }
    let optional = npm(json!({"environmentVariables": [{"name": "DIR", "default": "${HOME}/tides"}]}));
    assert_eq!(served(&optional).get("env"), None);
    assert_says(published(&optional).warnings(), "does not carry over: the variable DIR");
}

#[test]
fn what_cannot_run_is_refused_by_the_reader_and_by_search_alike() {
    let swelling = json!([{"name": "A", "value": "{a}".repeat(999), "variables": {"a": {"value": "x".repeat(999)}}}]);
    let cases = [
        (
            server(Value::Null, json!([{"type": "sse", "url": "https://t.example"}])),
            "it has no npm, PyPI or OCI package",
        ),
        (server(json!([package("oci", "tides:1", json!({}))]), Value::Null), "named only by a tag"),
        (
            hosted("https://{team}.t.example", json!({"variables": {"team": {"isRequired": true}}})),
            "a value from a person",
        ),
        (npm(json!({"identifier": "--call=x"})), "name no package"),
        (npm(json!({"runtimeArguments": [{"type": "positional", "value": "other"}]})), "something other than"),
        (npm(json!({"packageArguments": 1})), "does not follow the schema"),
        (npm(json!({"environmentVariables": swelling})), "too long"),
        (json!({"name": "tides"}), "namespace/name"),
    ];
    for (server, cause) in cases {
        assert_says(can_install(&server).unwrap_err(), cause);
        assert_says(published(&server).error(), cause);
    }
}

#[test]
fn search_reads_the_status_beside_a_listed_server() {
    let listed = |status| json!({"server": npm(json!({})), "_meta": {"io.modelcontextprotocol.registry/official": {"status": status}}});
    assert_eq!(can_install(&listed("deprecated")), Ok(()));
    assert_says(can_install(&listed("deleted")).unwrap_err(), "deleted");
}

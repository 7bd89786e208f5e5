//! The MCP Registry, and remote servers.

use plugate_sources::ErrorKind::{FetchFailed, InvalidPlugin, InvalidSpec, RevisionUnavailable};
use plugate_sources::{Config, HostRule, Origin, Registries, ServerName, Sources, Status};
use serde_json::{Value, json};

use crate::support::{Site, config, fails, none, paths, read, reply, sources, top};

fn registry(site: &Site) -> Sources {
    let registries = Registries { mcp: site.url("/").parse().unwrap(), ..Registries::default() };
    Sources::new(Config { registries, ..config() })
}

fn item(version: &str, status: &str) -> Value {
    json!({
        "server": {"version": version, "name": "com.acme/notes", "_meta": {"mirror": 1}},
        "_meta": {"io.modelcontextprotocol.registry/official": {"status": status, "statusMessage": "see 2.0"}},
    })
}

#[tokio::test]
async fn an_entry_is_its_canonical_server_json_and_its_status_is_heeded() {
    let site = Site::new();
    for (asked, version, status) in [
        ("latest", "2.0+Build", "active"),
        ("2.0+Build", "2.0+Build", "active"),
        ("1.0", "1.0", "deprecated"),
        ("0.9", "0.9", "deleted"),
        ("0.8", "0.7", "active"),
    ] {
        site.put(&format!("/v0.1/servers/com.acme%2Fnotes/versions/{asked}"), item(version, status).to_string());
    }
    let (sources, notes) = (registry(&site), top(Origin::McpRegistry("mcp:com.acme/notes".parse().unwrap())));
    let (revision, tree) = read(&sources, &notes, "", &none()).await.unwrap();
    assert_eq!((revision.to_string().as_str(), paths(&tree)), ("latest@2.0+Build", vec!["server.json"]));
    assert_eq!(tree.files["server.json"].bytes(), r#"{"name":"com.acme/notes","version":"2.0+Build"}"#);
    assert_eq!((tree.folder, tree.notices.len()), (None, 0));
    assert_eq!(
        site.server.seen().iter().map(|seen| seen.uri.query()).collect::<Vec<_>>(),
        [Some("include_deleted=true"); 2]
    );

    let (_, tree) = read(&sources, &notes, "1.0", &none()).await.unwrap();
    assert_eq!(tree.notices, ["mcp:com.acme/notes@1.0 is deprecated in the MCP Registry (see 2.0)"]);
    fails(read(&sources, &notes, "0.9", &none()).await, InvalidPlugin, "was deleted");
    fails(read(&sources, &notes, "0.8", &none()).await, FetchFailed, "another server");
    fails(read(&sources, &notes, "0.1", &none()).await, RevisionUnavailable, "does not list");
    for reference in ["^1", "..", "next@1.0"] {
        fails(read(&sources, &notes, reference, &none()).await, InvalidSpec, "not a version");
    }
    for name in ["notes", "com.acme/notes@1", "com.acme/a/b", "/notes"] {
        fails(name.parse::<ServerName>(), InvalidSpec, "com.acme/notes");
    }
}

#[tokio::test]
async fn a_search_follows_pages_up_to_its_limit() {
    let site = Site::guarded(|seen| {
        let page = match seen.uri.query().unwrap().split_once("search=").unwrap().1 {
            "a+b" => {
                json!({"servers": [item("1", "active"), item("2", "deprecated")], "metadata": {"nextCursor": "x/y"}})
            }
            "a+b&cursor=x%2Fy" => json!({"servers": [item("3", "deleted")], "metadata": {"nextCursor": ""}}),
            _ => json!({"servers": null, "metadata": {"nextCursor": "again"}}),
        };
        reply(200, &[], page.to_string())
    });
    let found = registry(&site).search_mcp_registry(Some("a b"), 500).await.unwrap();
    assert_eq!(
        found.iter().map(|listed| listed.status).collect::<Vec<_>>(),
        [Status::Active, Status::Deprecated, Status::Deleted]
    );
    assert_eq!(found[2].server, json!({"name": "com.acme/notes", "version": "3"}));
    assert_eq!(site.server.seen()[0].uri, "/v0.1/servers?version=latest&limit=100&search=a+b");
    assert_eq!(
        (registry(&site).search_mcp_registry(Some("a b"), 1).await.unwrap().len(), site.hits("servers")),
        (1, 3)
    );
    fails(registry(&site).search_mcp_registry(Some("loop"), 5).await, FetchFailed, "never end");
}

#[tokio::test]
async fn a_probe_reports_the_status_of_an_initialize_and_keeps_the_host_rule() {
    let site = Site::guarded(|seen| reply(if seen.uri == "/open" { 200 } else { 401 }, &[], ""));
    assert_eq!(sources().probe_mcp(&site.url("/open")).await, Some(200));
    assert_eq!(sources().probe_mcp(&site.url("/closed")).await, Some(401));
    assert_eq!(Sources::new(Config::new(HostRule::operator(vec![]))).probe_mcp(&site.url("/open")).await, None);
    assert_eq!(site.server.count(|seen| seen.body.contains(r#""method":"initialize""#)), 2);
}

#[tokio::test]
async fn a_probe_ends_the_session_that_it_opened() {
    let site =
        Site::guarded(|seen| reply(if seen.method == "POST" { 200 } else { 405 }, &[("mcp-session-id", "7")], ""));
    assert_eq!(sources().probe_mcp(&site.url("/mcp")).await, Some(200));
    let seen = site.server.seen();
    let calls: Vec<_> = seen.iter().map(|seen| (seen.method.as_str(), seen.header("mcp-session-id"))).collect();
    assert_eq!(calls, [("POST", ""), ("DELETE", "7")]);
}

//! Floating packages, and what a pin does to them.

use plugate_core::Float;
use serde_json::json;

use crate::kit::*;

fn started(line: &str) -> Kit {
    let words: Vec<_> = line.split(' ').collect();
    kit().server(json!({"command": words[0], "args": words[1..]}))
}

fn served(kit: &Kit) -> String {
    let server = &kit.artifact().parsed(".mcp.json")["mcpServers"]["db"];
    let words = [&server["command"]].into_iter().chain(server["args"].as_array().unwrap());
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_pin_shows_in_the_item_and_in_every_artifact() {
    let floating = started("npx -y @acme/db@^1 --ro");
    assert_eq!(floating.item("mcp:db")["unpinned"], true);
    assert_eq!(served(&floating), "npx -y @acme/db@^1 --ro");

    let pinned = floating.clone().pin("npm:@acme/db@^1", "1.4.0");
    let declaration = &floating.item("mcp:db")["declaration"];
    let item = json!({"kind": "mcp", "id": "db", "declaration": declaration, "packages": ["npm:@acme/db@1.4.0"]});
    assert_eq!(pinned.item("mcp:db"), item);
    assert_eq!(pinned.floats(), ["npm:@acme/db@^1"]);
    assert_eq!(served(&pinned), "npx -y @acme/db@1.4.0 --ro");
    assert_eq!(pinned.oz0()["tools"]["db"]["package"], "npm:@acme/db@1.4.0");
}

#[test]
fn every_launcher_is_rewritten_where_it_names_a_package_and_nowhere_else() {
    let cases = [
        ("npx db db", "npx db@1.2.3 db"),
        ("npx -p db@latest --package=more -pthird db", "npx -p db@1.2.3 --package=more@1.2.3 -pthird@1.2.3 db"),
        ("npx -p db -c db", "npx -p db@1.2.3 -c db"),
        ("npm exec db@1 --yes -- db", "npm exec db@1.2.3 --yes -- db"),
        ("bun x db", "bun x db@1.2.3"),
        ("pnpm --package db dlx serve", "pnpm --package db@1.2.3 dlx serve"),
        ("yarn dlx db", "yarn dlx db@1.2.3"),
        ("uvx -p 3.12 My_Db@latest", "uvx -p 3.12 My_Db==1.2.3"),
        ("uv tool run --from db[a,b]>=1,<2 db", "uv tool run --from db[a,b]==1.2.3 db"),
        ("uvx --with=a>=1,<2,b==5,c db==1", "uvx --with=a==1.2.3,b==5,c==1.2.3 db==1"),
        ("uv run --frozen --with a serve", "uv run --frozen --with a==1.2.3 serve"),
        ("pipx run --spec db~=1.0 db", "pipx run --spec db==1.2.3 db"),
    ];
    for (line, pinned) in cases {
        let kit = started(line).floats().iter().fold(started(line), |kit, key| kit.pin(key, "1.2.3"));
        assert_eq!(served(&kit), pinned);
        assert_eq!(kit.item("mcp:db").get("unpinned"), None, "{line}");
        assert_eq!(kit.artifact().item("mcp:db")["packages"], kit.item("mcp:db")["packages"]);
    }
}

#[test]
fn one_package_without_its_pin_keeps_the_item_unpinned() {
    let item = started("uvx --with more db").pin("pypi:db", "1.0rc1").item("mcp:db");
    assert_eq!((&item["packages"], &item["unpinned"]), (&json!(["pypi:db==1.0rc1", "pypi:more"]), &json!(true)));
}

#[test]
fn what_cannot_be_rewritten_or_comes_from_elsewhere_does_not_float() {
    let lines =
        ["env npx db", "npx db@${V}", "npx x@npm:db", "npx --registry=https://r.example db", "npx --no-install db"];
    let redirected = json!({"command": "npx", "args": ["db"], "env": {"npm_config_registry": "https://r.example"}});
    for kit in lines.map(started).into_iter().chain([kit().server(redirected)]) {
        assert_eq!(kit.floats(), NOTHING);
        assert_eq!(kit.pin("npm:db", "1.0.0").item("mcp:db")["unpinned"], true);
    }
}

#[test]
fn only_live_servers_float() {
    assert_eq!(started("npx db").skip("mcp:db").floats(), NOTHING);
    assert_eq!(started("docker run -v a:b db:1").floats(), NOTHING);
    assert_eq!(kit().hooks(on("Stop", "npx db")).floats(), NOTHING);
}

#[test]
fn an_agent_plugins_server_is_pinned_too() {
    let kit = portable(json!({})).portable_server(json!({"type": "stdio", "command": "npx", "args": ["db"]}));
    assert!(served(&kit.pin("npm:db", "1.0.0")).ends_with(" npx db@1.0.0"));
}

#[test]
fn an_image_carries_over_to_oz0_once_its_tag_is_pinned() {
    let (kit, digest) = (started("docker run -i reg.example:5000/db:2"), format!("sha256:{}", "a".repeat(64)));
    assert_eq!(kit.oz0().get("tools"), None);
    let kit = kit.pin("oci:reg.example:5000/db:2", &digest);
    assert_eq!(served(&kit), format!("docker run -i reg.example:5000/db:2@{digest}"));
    assert_eq!(kit.oz0()["tools"]["db"]["image"], format!("reg.example:5000/db@{digest}"));
}

#[test]
fn a_pin_that_is_not_exact_is_refused() {
    let npm =
        ["", "^1.0.0", "1.0", "latest", "=1.0.0", " 1.0.0", "1.0.0 --x", "1.0.0-a.tgz", "npm:other@1.0.0", "${V}"];
    let cases = [
        ("npx db", &npm[..]),
        ("uvx db", &["1.*", "1.x", ">=1", "1,other", "1.0\n"]),
        ("docker run db", &["2", "sha256:a"]),
    ];
    for (line, pins) in cases {
        for pin in pins {
            assert_says(
                started(line).pin(&started(line).floats()[0], pin).error(),
                "InvalidSpec: spec.pins: the pin of",
            );
        }
    }
}

#[test]
fn a_pin_that_nothing_uses_changes_no_digest() {
    assert_eq!(started("npx db").pin("git:other", "anything").digest(), started("npx db").digest());
}

#[test]
fn a_key_reads_back_as_its_float() {
    for key in [
        "npm:@acme/db@^1",
        "npm:db",
        "pypi:db[a]>=1",
        "pypi:db@latest",
        "oci:h:5000/db:2",
        "bundle:https://a.example/b",
        "bundle:b.mcpb",
    ] {
        assert_eq!(Float::from_key(key).unwrap().key(), key);
    }
    assert_eq!(Float::from_key("bundle:b.mcpb"), Some(Float::BundleFile("b.mcpb".into())));
    assert_eq!(["git:a", "npm:./a", "bundle:", "db"].map(Float::from_key), [None, None, None, None]);
}

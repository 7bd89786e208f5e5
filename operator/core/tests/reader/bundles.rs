//! MCP bundles whose content the tree has.

use plugate_core::Digest;
use serde_json::{Value, json};

use crate::kit::*;

const URL: &str = "https://dl.example/notes.mcpb";
const ITEM: &str = "mcp:bundle:notes.mcpb";

fn content(config: Value, options: Value) -> Kit {
    let manifest =
        json!({"name": "notes", "server": {"entry_point": "main.js", "mcp_config": config}, "user_config": options});
    Kit::default().json("manifest.json", manifest).files(&["main.js"]).program("bin/go")
}

fn plain() -> Kit {
    content(json!({"command": "node", "args": ["${__dirname}${/}main.js"]}), Value::Null)
}

fn packed() -> Kit {
    manifest(json!({"mcpServers": "./notes.mcpb"})).file("notes.mcpb", "zip")
}

fn with(mut kit: Kit, key: &str, content: Kit) -> Kit {
    kit.tree.bundles.insert(key.into(), content.tree);
    kit
}

fn unpacked(content: Kit) -> Kit {
    with(packed(), "notes.mcpb", content)
}

fn server(kit: &Kit) -> Value {
    kit.artifact().parsed(".mcp.json")["mcpServers"]["notes"].take()
}

#[test]
fn a_bundle_is_served_as_a_server_over_its_files() {
    let kit = unpacked(plain());
    assert_eq!((packed().floats(), kit.floats()), (vec!["bundle:notes.mcpb".into()], vec!["bundle:notes.mcpb".into()]));
    let (item, artifact) = (kit.item(ITEM), kit.artifact());
    assert_eq!(item["declaration"]["manifest"]["server"]["mcp_config"]["command"], "node");
    assert_eq!(item["files"], json!({"notes.mcpb": Digest::of("zip")}));

    let folder = format!(".mcp-bundles/{}", &item["declaration"]["content"].as_str().unwrap()[7..39]);
    let args = json!([format!("${{CLAUDE_PLUGIN_ROOT}}/{folder}/main.js")]);
    assert_eq!(server(&kit), json!({"command": "node", "args": args}));
    assert!(artifact.tree.files[&format!("{folder}/bin/go")].executable());
    assert!(!artifact.paths().contains(&"notes.mcpb"));
    assert_eq!(kit.oz0()["tools"]["notes"]["args"], args);
    assert_eq!(kit.warnings(), "");
}

#[test]
fn a_url_is_locked_by_its_pin_and_never_served() {
    let (named, pin) = (manifest(json!({"mcpServers": [URL]})), Digest::of("zip").to_string());
    let key = format!("bundle:{URL}");
    assert_eq!(named.floats(), [key.as_str()]);
    let locked = |content| with(named.clone(), URL, content).pin(&key, &pin);
    let item = locked(plain()).item("mcp:bundle:url");
    assert_eq!((&item["declaration"]["digest"], item.get("unpinned")), (&json!(pin), None));
    let artifact = locked(plain()).artifact();
    assert_eq!(artifact.parts("servers"), ["notes"]);
    assert!(artifact.tree.files.keys().all(|path| !artifact.text(path).contains(URL)));
    assert_ne!(locked(plain()).digest(), locked(plain().file("main.js", "other")).digest());
    assert_eq!(with(named.clone(), URL, plain()).item("mcp:bundle:url")["unpinned"], true);
    assert_says(named.pin(&key, "latest").error(), "InvalidSpec: spec.pins");
}

#[test]
fn a_url_with_a_credential_gets_no_pin() {
    assert_eq!(manifest(json!({"mcpServers": "https://me:hunter2@dl.example/n.mcpb"})).floats(), NOTHING);
}

#[test]
fn its_options_become_the_plugins_and_its_credentials_stay_behind() {
    let config = json!({"command": "bin/go", "env": {"DIR": "${user_config.dir}", "API_TOKEN": "hunter2"}});
    let kit = unpacked(content(config, json!({"dir": {"type": "directory", "default": "${DOCUMENTS}", "x": 1}})));
    assert!(server(&kit)["command"].as_str().unwrap().starts_with("${CLAUDE_PLUGIN_ROOT}/.mcp-bundles/"));
    assert_eq!(server(&kit)["env"], json!({"DIR": "${user_config.bundle_notes_dir}"}));
    assert_eq!(kit.item(ITEM)["secrets"], json!(["DIR", "user_config.bundle_notes_dir"]));
    let artifact = kit.artifact();
    let options = json!({"bundle_notes_dir": {"type": "directory", "default": "${HOME}/Documents"}});
    assert_eq!(artifact.parsed(MANIFEST)["userConfig"], options);
    assert!(!json!(kit.inventory()).to_string().contains("hunter2"));
    assert!(artifact.tree.files.keys().all(|path| !artifact.text(path).contains("hunter2")));
}

#[test]
fn the_command_line_for_linux_is_served_linted_and_pinned() {
    let on_linux =
        |linux| unpacked(content(json!({"command": "node", "platform_overrides": {"linux": linux}}), Value::Null));
    let kit = on_linux(json!({"command": "npx", "args": ["notes"]})).pin("npm:notes", "1.0.0");
    assert_eq!(server(&kit), json!({"command": "npx", "args": ["notes@1.0.0"]}));
    assert_says(kit.warnings(), "does not carry over: the command line for darwin of mcp:bundle:notes.mcpb");

    let kit = on_linux(json!({"command": "docker", "args": ["run", "-v", "a:b", "notes"]}));
    assert_says(kit.warnings(), "it could reach the container runtime");
    assert_eq!(kit.artifact().paths(), NOTHING);
    assert_eq!(kit.floats(), ["bundle:notes.mcpb"]);
}

#[test]
fn content_that_is_no_server_is_left_out() {
    let broken = [
        (Kit::default(), "it has no manifest.json"),
        (Kit::default().file("manifest.json", "{"), "not JSON"),
        (content(Value::Null, Value::Null), "no `server.mcp_config`"),
        (content(json!({"args": 1}), Value::Null), "needs a text \"command\""),
    ];
    for (content, cause) in broken {
        let kit = unpacked(content);
        assert_says(kit.warnings(), cause);
        assert_eq!(kit.labels(), [ITEM]);
        assert_eq!(kit.artifact().paths(), NOTHING);
    }
}

#[test]
fn a_bundle_is_skipped_by_its_item_or_by_its_server() {
    assert_eq!(packed().skip(ITEM).floats(), NOTHING);
    assert_eq!(packed().skip("mcp:notes").floats(), ["bundle:notes.mcpb"]);
    for part in [ITEM, "mcp:notes"] {
        let kit = unpacked(content(json!({"command": "node"}), json!({"a": {"type": "string"}}))).skip(part);
        assert_eq!(kit.labels(), NOTHING);
        assert_eq!(kit.artifact().paths(), NOTHING);
    }
    assert_says(unpacked(plain()).skip("mcp:other").error(), "InvalidSpec");
}

#[test]
fn a_plugins_own_file_cannot_stand_where_bundles_go() {
    assert_says(unpacked(plain()).files(&[".MCP-bundles/x"]).error(), "rename it");
}

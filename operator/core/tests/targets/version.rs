//! The version that a client sees.

use plugate_core::{File, Target};
use serde_json::json;

use crate::PORTS;
use crate::kit::*;

fn version(kit: &Kit, target: Target) -> Option<String> {
    target.version_of(&kit.to(target).files.tree.files)
}

#[test]
fn it_is_the_upstream_version_and_a_digest_and_safe_as_a_folders_name() {
    for (upstream, start) in [
        (json!("1.2.0"), "1.2.0+"),
        (json!(null), "0.0.0+"),
        (json!("1.0.0+build"), "1.0.0+build."),
        (json!("../a/b c"), "a-b-c+"),
    ] {
        for target in PORTS.into_iter().chain([Target::ClaudeCode]) {
            let version = version(&manifest(json!({"version": upstream})), target).unwrap();
            let digest = version.strip_prefix(start).unwrap();
            assert!(digest.len() == 12 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()), "{version}");
        }
    }
}

#[test]
fn it_changes_with_any_byte_mode_or_declaration_and_with_nothing_else() {
    let base = kit().files(&["notes"]);
    let mut executable = base.clone();
    executable.tree.files.insert("notes".into(), File::new("Text.", true));
    for target in PORTS.into_iter().chain([Target::ClaudeCode]) {
        assert_eq!(version(&base, target), version(&base.clone().folder("elsewhere"), target));
        for changed in [kit().file("notes", "New."), executable.clone(), base.clone().server(json!({"command": "db"}))]
        {
            assert_ne!(version(&base, target), version(&changed, target));
        }
    }
}

#[test]
fn an_oz0_artifact_has_none() {
    assert_eq!(version(&manifest(json!({"version": "1"})), Target::Oz0), None);
}

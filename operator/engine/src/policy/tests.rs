//! The spellings that a rule must see through. `tests/e2e/test_policy.py` has each rule at work.

use plugate_api::Spec;
use plugate_core::{File, Tree};
use serde_json::{Value, json};

use super::traits::hidden_in;
use super::*;
use crate::{Folders, NamespacedName};

fn policies(spec: &Value) -> Policies {
    Policies::from_iter([Arc::new(Policy::parse("base", spec))])
}

fn intent(source: Value) -> Intent {
    let spec: Spec = serde_json::from_value(json!({"source": source})).unwrap();
    let intent = Intent::new(NamespacedName { namespace: "team".into(), name: "kit".into() }, &spec, &Folders::Off);
    assert!(intent.wanted.is_ok(), "{:?}", intent.wanted);
    intent
}

fn passes(policy: Value, source: Value) -> bool {
    policies(&policy).rules("team", None).on_spec(&intent(source)).is_ok()
}

/// The rule that denies a plugin with this one MCP server, if any does.
fn rule_against(policy: Value, server: Value) -> Option<String> {
    let file = File::new(json!({"notes": server}).to_string(), false);
    let tree = Tree { folder: Some("kit".into()), files: [(".mcp.json".into(), file)].into(), ..Tree::default() };
    let intent = intent(json!({"git": "https://git.example/kit"}));
    let findings = Reading::of(tree, &intent.options, &intent.targets, &Default::default()).findings.unwrap();
    let denial = policies(&policy).rules("team", None).all(|terms| terms.on_findings(&findings)).err()?;
    denial.heading.rsplit(' ').next().map(str::to_owned)
}

#[test]
fn an_allowed_source_ends_at_a_path_boundary() {
    let allows = |url: &str| passes(json!({"allow": {"sources": ["git.example/acme"]}}), json!({"git": url}));
    for url in ["https://git.example/acme/kit", "https://GIT.example:443/acme/kit.git", "git@git.example:acme/kit"] {
        assert!(allows(url), "{url}");
    }
    for url in [
        "https://git.example/acme-evil/kit",
        "https://git.example/acme/../evil/kit",
        "https://git.example/acme/%2e%2e/evil/kit",
        "https://git.example/acme/x%2f..%2f..%2fevil",
        "https://git.example/acme/..;/evil",
        "https://git.example/ACME/kit",
        "https://git.example:8443/acme/kit",
        "https://git.example.evil.example/acme/kit",
        "https://pages.git.example/acme/kit",
        "https://evil.example/git.example/acme",
    ] {
        assert!(!allows(url), "{url}");
    }
}

#[test]
fn no_spelling_dodges_a_revoked_source() {
    for rule in ["git.example/acme/kit", "https://git.example/Acme/kit.git/", "git@git.example:acme/kit.git"] {
        let revokes = |url: &str| !passes(json!({"revoke": {"sources": [rule]}}), json!({"git": url}));
        for url in [
            "https://git.example/acme/kit.git",
            "http://Git.Example./ACME//Kit.GIT/",
            "https://www.git.example/acme/%6bit",
            "https://git.example/acme/x%2f..%2fkit",
            "git@git.example:acme/kit.git",
            "ssh://git@ssh.git.example:443/acme/kit",
        ] {
            assert!(revokes(url), "{rule} lets {url} through");
        }
        assert!(!revokes("https://git.example/acme/kit2") && !revokes("https://notgit.example/acme/kit"));
    }
}

#[test]
fn every_kind_of_source_can_be_allowed_and_revoked() {
    for (rule, inside, outside) in [
        ("npm:@acme", json!({"npm": "@acme/kit"}), json!({"npm": "@acme-evil/kit"})),
        ("npm.example/@acme", json!({"npm": "https://npm.example/@acme/kit"}), json!({"npm": "@acme/kit"})),
        ("docker.io/acme", json!({"oci": "acme/kit"}), json!({"oci": "registry.example/acme/kit"})),
        ("mcp:example.acme", json!({"mcpRegistry": "example.acme/kit"}), json!({"mcpRegistry": "example.acme2/kit"})),
        (
            "cdn.example/a",
            json!({"archive": "https://cdn.example/a/k.zip"}),
            json!({"archive": "https://cdn.example/a.zip"}),
        ),
        ("configMap:", json!({"configMap": "kit"}), json!({"flux": "GitRepository/kit"})),
        ("flux:GitRepository", json!({"flux": "GitRepository/kit"}), json!({"flux": "Bucket/kit"})),
    ] {
        let (allow, revoke) = (json!({"allow": {"sources": [rule]}}), json!({"revoke": {"sources": [rule]}}));
        assert!(passes(allow.clone(), inside.clone()) && !passes(allow, outside.clone()), "allow {rule}");
        assert!(!passes(revoke.clone(), inside) && passes(revoke, outside), "revoke {rule}");
    }
    assert!(!passes(json!({"allow": {"sources": []}}), json!({"configMap": "kit"})));
}

#[test]
fn a_host_is_allowed_only_where_it_is_certain() {
    let allow = || json!({"allow": {"mcpHosts": ["*.acme.example"]}});
    let remote = |url: &str| json!({"type": "http", "url": url});
    assert_eq!(rule_against(allow(), remote("https://MCP.acme.example.:8443/${TEAM}")), None);
    for server in [
        remote("https://acme.example/mcp"),
        remote("https://mcp.acme.example.evil.example/mcp"),
        remote("https://${TEAM}.acme.example/mcp"),
        remote("${URL}"),
        json!({"command": "npx", "args": ["mcp-remote@1.0.0", "https://evil.example/mcp"]}),
    ] {
        assert_eq!(rule_against(allow(), server.clone()).as_deref(), Some("allow.mcpHosts"), "{server}");
    }
    let revoke = json!({"revoke": {"mcpHosts": ["evil.example"]}});
    assert!(rule_against(revoke.clone(), remote("https://mcp.evil.example")).is_some());
    assert_eq!(rule_against(revoke.clone(), remote("https://notevil.example")), None);
    assert_eq!(rule_against(revoke, remote("${URL:-https://evil.example}/mcp")).as_deref(), Some("revoke.mcpHosts"));
}

#[test]
fn a_package_is_revoked_in_every_version_that_may_be_it() {
    for (rule, line, is_revoked) in [
        ("npm:notes", "npx notes@1.4.0", true),
        ("npm:notes@1.4.0", "npx notes@^1", true),
        ("npm:notes@1.4.0", "npx notes@1.4.1", false),
        ("npm:notes", "uvx notes==1.4.0", false),
        ("pypi:My_Notes==1.4.0", "uvx my-notes[all]@1.4.0", true),
        ("pypi:notes==2.0.0", "uvx notes==2.0", true),
        ("pypi:notes==2", "uvx notes==v0!02.0+local", true),
        ("pypi:notes==2.0rc1", "uvx notes==2.0.0-C.1", true),
        ("pypi:notes==2.0.post1", "uvx notes==2-1", true),
        ("pypi:notes==2.0", "uvx notes==2.0rc0", false),
        ("pypi:notes==2.0", "uvx notes==20", false),
        ("oci:docker.io/acme/notes", "docker run -i acme/notes:1", true),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        let server = json!({"command": words[0], "args": words[1..]});
        let expected = is_revoked.then_some("revoke.packages");
        assert_eq!(rule_against(json!({"revoke": {"packages": [rule]}}), server).as_deref(), expected, "{rule} {line}");
    }
}

#[test]
fn line_ends_and_emoji_are_not_hidden_characters() {
    assert_eq!(hidden_in("echo\t\"\u{26A0}\u{FE0F} naïve\"\r\nexit\n"), None);
    for hidden in ['\r', '\u{1b}', '\u{202E}', '\u{FE0F}', '\u{E0041}'] {
        assert_eq!(hidden_in(&format!("ls{hidden}rm")), Some(hidden));
    }
}

#[test]
fn what_cannot_be_read_or_is_not_known_denies() {
    let intent = intent(json!({"configMap": "kit"}));
    let denial = |spec: &Value, labels: Option<&Labels>| {
        policies(spec).rules("team", labels).on_spec(&intent).err().map(|denial| Failure::from(denial).message)
    };
    let elsewhere = json!({"matchLabels": {"tier": "prod"}});
    for (spec, fault) in [
        (json!({"revoke": {"plugin": ["kit"]}}), "no field revoke.plugin"),
        (json!({"revoke": {"packages": ["npm:notes@^1"]}}), "revoke.packages[0]"),
        (json!({"revoke": {"plugins": ["review-*"]}}), "revoke.plugins[0]"),
        (json!({"revoke": {"plugins": ["kit", "notes@mk"]}}), "revoke.plugins[1]"),
        (json!({"revoke": {"sources": ["configmap"]}}), "needs a colon"),
        (json!({"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}), "namespaceSelector"),
        (Value::Null, "cannot be read"),
    ] {
        assert!(denial(&spec, Some(&Labels::new())).is_some_and(|message| message.contains(fault)), "{spec}");
    }
    assert_eq!(denial(&json!({"namespaceSelector": elsewhere, "forbids": {}}), Some(&Labels::new())), None);
    assert!(denial(&json!({"namespaceSelector": elsewhere}), None).is_some_and(|it| it.contains("are not known")));
    assert_eq!(denial(&json!({"namespaceSelector": {"matchLabels": {NAME_LABEL: "team"}}}), None), None);
    assert!(Rules::unread().on_spec(&intent).is_err());
}

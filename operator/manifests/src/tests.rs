use super::*;

const HEAD: &str = "kind: PluginInstall\nmetadata: {name: kit}\n";

fn accept(text: &str, pins: Option<&[(&str, &str)]>) -> anyhow::Result<String> {
    let fields = Fields {
        reference: Some("main@4f".into()),
        accepted: Some("sha256:92".into()),
        pins: pins.map(|pins| pins.iter().map(|(key, pin)| ((*key).into(), (*pin).into())).collect()),
    };
    edit(text, &[(NamespacedName { namespace: "default".into(), name: "kit".into() }, fields)].into())
}

/// Also with a BOM, CRLF and other documents, and a second time.
fn assert_edit(before: &str, pins: Option<&[(&str, &str)]>, after: &str) {
    let plain = |spec: &str| format!("{HEAD}{spec}");
    let dressed =
        |spec: &str| format!("\u{feff}# é\n---\na: 1\n---\n{HEAD}{spec}\n\n# end\n---\nb: 2\n").replace('\n', "\r\n");
    for (before, after) in [(plain(before), plain(after)), (dressed(before), dressed(after))] {
        assert_eq!(accept(&before, pins).unwrap(), after);
        assert_eq!(accept(&after, pins).unwrap(), after);
    }
}

#[test]
fn missing_fields_follow_the_source_at_its_indent() {
    assert_edit(
        "spec:\n    source:\n        git: u # ours\n\n    # why\n    targets: [oz0]",
        Some(&[("npm:a@^1", "1.10")]),
        "spec:\n    source:\n        git: u # ours\n    ref: main@4f\n    acceptInventory: sha256:92\n    pins:\n      \
         \"npm:a@^1\": \"1.10\"\n\n    # why\n    targets: [oz0]",
    );
}

#[test]
fn values_keep_their_quotes_and_comments() {
    for (before, after) in [
        ("'main'   # a", "'main@4f'   # a"),
        ("\"main\" # a", "\"main@4f\" # a"),
        ("&name main", "&name main@4f"),
        ("# later", "main@4f # later"),
        ("null", "main@4f"),
        (">-\n    main", "main@4f"),
    ] {
        assert_edit(
            &format!("spec:\n  ref: {before}\n  source: {{git: u}}"),
            None,
            &format!("spec:\n  ref: {after}\n  acceptInventory: sha256:92\n  source: {{git: u}}"),
        );
    }
}

#[test]
fn flow_style_stays_flow_style() {
    assert_edit(
        "spec: {source: {git: u}, targets: [oz0]} # all",
        Some(&[("a", "b")]),
        r#"spec: {source: {git: u}, ref: "main@4f", acceptInventory: "sha256:92", pins: {"a": "b"}, targets: [oz0]} # all"#,
    );
}

#[test]
fn json_stays_json() {
    let object =
        serde_json::json!({"kind": "PluginInstall", "metadata": {"name": "kit"}, "spec": {"source": {"git": "u"}}});
    let list = serde_json::json!({"kind": "List", "items": [object]});
    let edited: serde_json::Value =
        serde_json::from_str(&accept(&format!("{list:#}"), Some(&[("a", "b")])).unwrap()).unwrap();
    assert_eq!(edited["items"][0]["spec"]["pins"]["a"], "b");
}

#[test]
fn pins_are_changed_added_and_removed_one_by_one() {
    let spec = |pins: &str| format!("spec:\n  ref: main@4f\n{pins}  acceptInventory: sha256:92");
    let before = spec("  pins:\n    # kept\n    a: x # too\n    b: x\n");
    assert_edit(&before, Some(&[("a", "z"), ("c", "z")]), &spec("  pins:\n    # kept\n    a: z # too\n    c: z\n"));
    assert_edit(&spec("  pins: {}\n"), Some(&[("a", "z")]), &spec("  pins: {\"a\": \"z\"}\n"));
    assert_edit(&before, Some(&[]), &spec(""));
}

#[test]
fn a_value_that_something_else_shares_is_not_edited() {
    let error =
        accept(&format!("{HEAD}spec:\n  ref: &branch main\n  overlay: {{version: *branch}}\n"), None).unwrap_err();
    assert!(error.to_string().contains("anchors"), "{error}");
}

#[test]
fn an_install_is_placed_at_its_acceptance() {
    let found = lines(&format!("a: 1\n---\n{HEAD}spec:\n  acceptInventory: x\n")).unwrap();
    assert_eq!((found[0].0.name.as_str(), found[0].1), ("kit", 6));
}

#[test]
fn a_fleet_may_share_one_anchor_among_all_its_installs() {
    let first = "items:\n- spec: &shared {source: {git: u, plugin: a}, targets: [oz0, codex]}\n";
    let objects = parse(&format!("{first}{}", "- spec: {<<: *shared, ref: main}\n".repeat(10_000))).unwrap();
    assert_eq!((objects.len(), &objects[10_000]["spec"]["source"]["git"]), (10_001, &"u".into()));
}

//! A file of PluginInstalls. After a NUL comes the ref to write, and after further ones the pins' keys and values.

#![no_main]

use std::collections::BTreeMap;

use plugate_manifests::{Fields, NamespacedName, edit, lines, parse, scalar};
use serde_json::{Value, json};

fn accept(text: &str, fields: &Fields) -> Option<String> {
    let kit = NamespacedName { namespace: "default".into(), name: "kit".into() };
    edit(text, &BTreeMap::from([(kit, fields.clone())])).ok()
}

fn without_acceptances(text: &str) -> Vec<Value> {
    let mut objects = parse(text).expect("it is YAML");
    for spec in objects.iter_mut().filter_map(|object| object.get_mut("spec")?.as_object_mut()) {
        spec.retain(|key, _| !["ref", "acceptInventory", "pins"].contains(&key.as_str()));
    }
    objects
}

fn has_bare_line_feed(text: &str) -> bool {
    text.matches('\n').count() > text.matches("\r\n").count()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let parts = Vec::from_iter(input.split('\0'));
    let (text, reference) = (parts[0], *parts.get(1).unwrap_or(&"main@4f"));
    let pins =
        parts.get(2..).map(|pins| pins.as_chunks().0.iter().map(|&[key, pin]| (key.into(), pin.into())).collect());
    let fields = Fields { reference: Some(reference.into()), accepted: Some("sha256:92".into()), pins };
    let written = format!("ref: {}", scalar(reference));
    assert_eq!(parse(&written).ok(), Some(vec![json!({"ref": reference})]), "{written:?} reads back");

    plugate_fuzz::assert_linear(text, |text| accept(text, &fields));
    let Some(edited) = accept(text, &fields) else { return };
    assert_eq!(without_acceptances(&edited), without_acceptances(text), "only the fields meant change");
    assert_eq!(accept(&edited, &fields).as_ref(), Some(&edited), "a second edit changes nothing");
    assert_eq!(accept(text, &Fields::default()).as_deref(), Some(text), "no fields, no change");
    assert_eq!(lines(&edited).map(|it| it.len()).ok(), lines(text).map(|it| it.len()).ok());
    if let Some((head, _)) = text.split_once("spec").filter(|(head, _)| !head.contains(['\\', '&'])) {
        assert!(edited.starts_with(head), "what stands before the spec stays, byte for byte");
    }
    assert!(!text.contains('\n') || has_bare_line_feed(text) || !has_bare_line_feed(&edited), "CRLF stays CRLF");
});

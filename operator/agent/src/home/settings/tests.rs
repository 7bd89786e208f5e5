use super::*;
use crate::home::json::Json;
use crate::home::toml::Toml;
use crate::home::yaml::Yaml;

const HOSTILE: &str = "a\": 'b' # [c]\n\u{85}\u{202e}🙂 no";

fn entries() -> Vec<Entry> {
    vec![
        Entry::key(&["servers"], "kit@team", json!({"args": [HOSTILE], "on": true})),
        Entry::key(&["servers"], HOSTILE, json!({"on": true})),
        Entry::item(&["hooks", "before"], json!({"command": "run", "timeout": 60})),
    ]
}

/// Adds the entries, checks that they are read back, and returns the text after taking them out.
fn round_trip(syntax: &dyn Syntax, text: &str, wanted: &[Entry]) -> String {
    let mut additions = Additions::default();
    let (added, kept) = additions.apply(syntax, text, wanted).expect(text);
    assert_eq!(kept, [""; 0]);
    let root = syntax.parse(&added).unwrap();
    assert!(wanted.iter().all(|entry| entry.slot(&root).is_some()), "{added}");
    assert_eq!(root["servers"]["kit@team"]["args"][0], HOSTILE);
    assert_eq!(additions.apply(syntax, &added, wanted).unwrap().0, added);
    let undone = additions.apply(syntax, &added, &[]).unwrap().0;
    assert_eq!(additions, Additions::default());
    undone
}

#[test]
fn yaml_comes_back_byte_for_byte() {
    for text in [
        "",
        "# only a comment\n",
        "---\nmodel: x  # mine\n\n# the end\n",
        "servers:   # mine\n    own: {a: 1}\n\n# about hooks\nhooks:\n  before:\n  - command: own\n    timeout: 1\n",
        "servers: {}  # none yet\nhooks: {}\n",
        "\"servers\":\n  own:\n    text: |\n      hooks:\n      # text\nhooks:\n  before: []\n",
        "model: x\r\nservers:\r\n  own: 1\r\n",
        "servers: {\"own\":1}\n",
    ] {
        assert_eq!(round_trip(&Yaml, text, &entries()), text);
    }
}

#[test]
fn json_and_toml_come_back_byte_for_byte() {
    for text in ["{\n\t\"z\": 1.50,\n\t\"servers\": {\n\t\t\"own\": true\n\t}\n}\n", "{}\n"] {
        assert_eq!(round_trip(&Json, text, &entries()), text);
    }
    for text in
        ["", "# mine\nmodel = 'x' # why\n\n[servers.own] # note\non = true\n\n[tui]\n# the end\n", "[servers]\n"]
    {
        assert_eq!(round_trip(&Toml, text, &entries()[..2]), text);
    }
}

#[test]
fn entries_are_found_after_the_client_has_written_the_file_anew() {
    let mut additions = Additions::default();
    let wanted = [Entry::key(&["servers"], "kit", json!({"on": true})), entries().remove(2)];
    additions.apply(&Yaml, "", &wanted).unwrap();
    let rewritten = "servers:\n  kit:\n    on: false\n  own: 1\nhooks:\n  before:\n  - command: run\n    timeout: 60\n";
    assert_eq!(additions.apply(&Yaml, rewritten, &wanted).unwrap(), (rewritten.into(), vec!["servers.kit".into()]));
    assert_eq!(additions.apply(&Yaml, rewritten, &[]).unwrap().0, "servers:\n  own: 1\n");
}

#[test]
fn a_key_that_was_there_before_stays() {
    let (mut additions, text) = (Additions::default(), r#"{"on": {"a": true, "b": false}}"#);
    let wanted = ["a", "b"].map(|key| Entry::key(&["on"], key, true.into()));
    assert_eq!(additions.apply(&Json, text, &wanted).unwrap(), (text.into(), vec!["on.b".into()]));
    assert_eq!(additions.apply(&Json, text, &[]).unwrap().0, text);
}

#[test]
fn an_edit_that_would_change_something_else_is_refused() {
    for text in ["servers: &shared\n  own: 1\ncopy: *shared\n", "servers: 3\n", "servers: [\n"] {
        assert!(Additions::default().apply(&Yaml, text, &entries()).is_err(), "{text}");
    }
}

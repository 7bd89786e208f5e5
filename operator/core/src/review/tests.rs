use super::*;
use crate::{File, Options};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo one"}]}]}}"#;

/// The review of a small plugin in which `changed` is written over. A path that ends in `*` is executable.
fn review(changed: &[(&str, &[u8])]) -> Review {
    let base: [(&str, &[u8]); 4] = [
        (MANIFEST, br#"{"name": "kit", "version": "1.0.0"}"#),
        ("hooks/hooks.json", HOOKS.as_bytes()),
        ("lib/rules.py", b"a = 1\nb = 2\n"),
        ("README.md", b"Hello\n"),
    ];
    let read = |changed: &[(&str, &[u8])]| {
        let file = |(path, bytes): &(&str, &[u8])| {
            (path.trim_end_matches('*').to_owned(), File::new(bytes.to_vec(), path.ends_with('*')))
        };
        let tree = Tree { files: base.iter().chain(changed).map(file).collect(), ..Tree::default() };
        (Inventory::of(&crate::read(tree.clone(), &Options::default(), &Default::default()).unwrap()), tree)
    };
    let (before, after) = (read(&[]), read(changed));
    Review::between(Some((&before.0, &before.1)), (&after.0, &after.1))
}

#[test]
fn declarations_come_before_scripts_and_scripts_before_prose() {
    let hooks = HOOKS.replace("one", "two");
    let review =
        review(&[("README.md", b"Bye\n"), ("hooks/hooks.json", hooks.as_bytes()), ("lib/rules.py", b"a = 1\nb = 3\n")]);
    assert_eq!(review.headline(), "1 declaration, 1 script, 1 data file, 1 prose file");
    assert_eq!(review.declarations[0].summary, "echo two");
    let paths: Vec<_> = review.files.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(paths, ["lib/rules.py", "hooks/hooks.json", "README.md"]);
    assert_eq!(review.files[0].diff.to_string(), "@@ -1,2 +1,2 @@\n a = 1\n-b = 2\n+b = 3\n");
}

#[test]
fn a_new_version_number_and_new_words_are_prose_only() {
    let review = review(&[(MANIFEST, br#"{"name": "kit", "version": "1.0.1"}"#), ("README.md", b"Bye\n")]);
    assert_eq!(review.headline(), "prose only: 2 files, which the plugin's code could read");
}

#[test]
fn what_a_program_reads_or_runs_is_never_prose() {
    for (path, bytes) in [("README.md*", "Hello\n"), ("requirements.txt", "left-pad\n"), ("rules.json", "[]")] {
        assert!(!review(&[(path, bytes.as_bytes())]).prose_only, "{path}");
    }
    assert_eq!(review(&[("README.md*", b"Hello\n")]).files[0].mode, Some("now executable"));
    assert!(review(&[]).is_empty() && !review(&[]).prose_only);
}

#[test]
fn hidden_characters_show_and_one_nul_hides_no_script() {
    let review = review(&[("lib/rules.py", "a = 1\nb = 2\n\tc()\r#\u{202e}\0\n".as_bytes())]);
    assert_eq!(review.files[0].diff.hunks[0].lines[2].text, r"⇥   c()\u{000D}#\u{202E}\u{0000}");
}

#[test]
fn what_is_binary_or_too_long_says_that_it_is_not_shown() {
    let long = "x = 1\n".repeat(100_000);
    let review = review(&[("tool", &[0, 255, 0, 254]), ("long.py", long.as_bytes())]);
    let omitted = |index: usize| review.files[index].diff.omitted.clone().unwrap();
    assert_eq!(omitted(0), "not shown: it is binary (0 bytes before, 4 now)");
    assert!(omitted(1).starts_with("not shown whole"));
    assert!(review.files[1].diff.hunks[0].lines.len() < 10_000);
}

#[test]
fn a_credential_in_a_declaration_is_in_no_diff() {
    let servers = br#"{"mcpServers": {"notes": {"command": "notes", "env": {"API_KEY": "c0ffee-c0ffee-1234"}}}}"#;
    let review = review(&[(".mcp.json", servers)]);
    assert_eq!(review.headline(), "1 declaration, 1 data file; 1 not shown whole");
    assert!(!serde_json::to_string(&review).unwrap().contains("c0ffee-c0ffee"));
}

#[test]
fn padding_is_counted_and_a_cut_is_in_the_headline() {
    let padded = |padding: &str| {
        review(&[("lib/rules.py", format!("a = 1\nb = 2{};hidden()\n", padding.repeat(2100)).as_bytes())])
    };
    for (padding, count) in [(" ", "2100 spaces"), ("\t", "2100 tabs"), (" \t", "4200 white-space characters")] {
        let review = padded(padding);
        assert_eq!(review.files[0].diff.hunks[0].lines[2].text, format!("b = 2⟨{count}⟩;hidden()"));
        assert_eq!(review.headline(), "1 script");
    }
    assert_eq!(padded("+0").headline(), "1 script; 1 not shown whole");
}

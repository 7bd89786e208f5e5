use super::{packages_of, reach_of};
use crate::launch::reach_of_script;

#[test]
fn words_lose_their_quotes_and_keep_their_placeholders() {
    for (script, words) in [
        (r#""${CLAUDE_PLUGIN_ROOT}"/a\ b.sh 'c d' """#, &["${CLAUDE_PLUGIN_ROOT}/a b.sh", "c d", ""][..]),
        (r#"A=$B c "${D:-"e f"}/g" 2>>log"#, &["A=$B", "c", r#"${D:-"e f"}/g"#, "log"]),
        (r#"a "\$\n" $'é\t'"#, &["a", r"$\n", "é\t"]),
        ("a $(b c)", &["a", "b", "c", "$(b c)"]),
        ("for f in a.sh; do . $f; done", &["f", "a.sh", ".", "$f"]),
        ("", &[]),
    ] {
        assert_eq!(reach_of_script(script).words, words, "{script}");
    }
}

#[test]
fn a_nested_script_is_listed_whole_and_by_word() {
    assert_eq!(reach_of("TOKEN=t sh -c 'node a.js'").words, ["sh", "-c", "node a.js", "node", "a.js"]);
}

#[test]
fn the_arguments_of_a_program_are_not_shell() {
    assert_eq!(reach_of("node '$(docker ps)' ';' docker").container_runtime, None);
}

#[test]
fn a_script_that_does_not_parse_is_never_clean() {
    for script in
        ["echo 'a", "echo \"a", "a $(b", "a `b", "a ${b", "a )", "if a; then b", "a; done", "a >", "a <<E\nb", "[[ a"]
    {
        assert!(reach_of_script(script).unpinned, "{script}");
    }
}

#[test]
fn any_word_of_a_script_that_does_not_parse_may_be_a_command() {
    let reach = reach_of_script("echo doc'k'er npx -y a@1 ./b.sh \"");
    assert_eq!(reach.container_runtime.as_deref(), Some("it names docker in a script that cannot be read"));
    assert_eq!(packages_of(&reach), "npm:a@1");
    assert!(reach.words.contains(&"./b.sh".to_owned()));
}

use std::collections::BTreeMap;
use std::thread;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::launch::{Invocation, Reach, reach, reach_of_script, understand};

/// Reads `script` on a quarter of the stack that a runtime's worker thread has.
fn on_a_small_stack(script: String) -> Reach {
    thread::Builder::new().stack_size(512 * 1024).spawn(move || reach_of_script(&script)).unwrap().join().unwrap()
}

#[test]
fn nesting_past_the_caps_is_refused_without_overflowing_the_stack() {
    for (open, close) in [
        ("$(", ")"),
        ("(", ")"),
        ("\"$(", ")\""),
        ("cat <(", ")"),
        ("${a:-", " }"),
        ("$((", "))"),
        ("eval ", ""),
        ("env ", ""),
        ("npx -p a ", ""),
        ("uv run ", ""),
    ] {
        let reach = on_a_small_stack(format!("{} docker ps{}", open.repeat(500), close.repeat(500)));
        assert!(reach.unpinned && reach.container_runtime.is_some(), "{open}");
    }
}

#[test]
fn nesting_up_to_both_caps_at_once_is_read() {
    let inner = format!("{}a{}", "\"$(".repeat(32), ")\"".repeat(32));
    assert!(!on_a_small_stack(format!("{}eval '{inner}'", "env ".repeat(13))).unpinned);
}

#[test]
fn nested_cases_need_neither_stack_nor_backtracking() {
    let reach = on_a_small_stack(format!("{}b {}", "case a in a) ".repeat(2000), "\nesac".repeat(2000)));
    assert!(!reach.unpinned);
}

#[test]
fn a_script_that_doubles_at_each_level_runs_out_of_budget() {
    assert!(reach_of_script(&format!("{}a{}", "eval \"$(".repeat(30), ")\"".repeat(30))).unpinned);
}

#[test]
fn a_script_past_the_length_cap_is_never_clean() {
    assert!(!reach_of_script(&" ".repeat(256 * 1024)).unpinned);
    assert!(reach_of_script(&" ".repeat(256 * 1024 + 1)).unpinned);
}

fn piece() -> impl Strategy<Value = String> {
    const PIECES: &str = r#"npx npm exec uvx uv run pipx docker sh eval env cmd /c curl find -exec echo -c -p -iv -é -- - +o
        --with --from --directory a@ @ [ ] , == = : / é ' " ` \ $ $( $(( ${ $' \x \u } { ( ) < > << <<- <<< <( ; ;; & | #
        [[ ]] case in esac if fi for do done function time E 99999999999999999999 ~"#;
    let known: Vec<_> = PIECES.split_whitespace().chain([" ", " ", " ", "\n", ""]).map(str::to_owned).collect();
    prop_oneof![9 => prop::sample::select(known), 1 => any::<char>().prop_map(String::from)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_input_panics(pieces in prop::collection::vec(piece(), 0..16)) {
        reach_of_script(&pieces.concat());
        reach_of_script(&pieces.join(" "));
        let env = BTreeMap::new();
        for words in [pieces.chunks(3).map(<[_]>::concat).collect(), pieces] {
            for (command, subcommand) in [("npx", None), ("uvx", None), ("sh", None), ("docker", Some("run")), ("uv", Some("run"))] {
                let args: Vec<_> = subcommand.map(str::to_owned).into_iter().chain(words.clone()).collect();
                let invocation = Invocation { command, args: &args, env: &env };
                understand(&invocation);
                reach(&invocation);
            }
        }
    }

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec(piece(), 0..8)) {
        let read = reach_of_script(&format!("true {}", shell_words::join(&words))).words;
        prop_assert_eq!(&read[1..], &words[..]);
    }
}

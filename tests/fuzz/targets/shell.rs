//! A hook's command line.

#![no_main]

use plugate_core::launch::reach_of_script;

libfuzzer_sys::fuzz_target!(|script: &str| {
    plugate_fuzz::assert_linear(script, reach_of_script);
    let reach = reach_of_script(script);

    let words = Vec::from_iter(script.split(' '));
    let quoted = reach_of_script(&format!("true {}", shell_words::join(&words)));
    assert_eq!(quoted.words[1..], words, "quoted words come back as they were");

    // Near the bounds, one more level can turn a script unreadable.
    if reach.nesting > 8 {
        return;
    }
    for hidden in [format!("true\n{script}"), format!("sh -c -- {}", shell_words::quote(script))] {
        let seen = reach_of_script(&hidden);
        assert_eq!(seen.packages, reach.packages, "{hidden:?} starts the same packages");
        assert!(seen.unpinned >= reach.unpinned, "{hidden:?} hides a download");
        assert!(seen.container_runtime.is_some() >= reach.container_runtime.is_some(), "{hidden:?} hides a runtime");
    }
});

//! A server's command and arguments, one on each line.

#![no_main]

use std::collections::BTreeMap;

use plugate_core::launch::{Ecosystem, Invocation, Launch, Package, pin, reach, understand};

const VERSION: &str = "7.8.9";
const DIGEST: &str = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
static NO_VARIABLES: BTreeMap<String, String> = BTreeMap::new();

fn pin_of(package: &Package) -> Option<&'static str> {
    Some(if package.ecosystem == Ecosystem::Oci { DIGEST } else { VERSION })
}

fn words(text: &str) -> Vec<String> {
    text.split('\n').map(String::from).collect()
}

fn invocation(words: &[String]) -> Invocation<'_> {
    Invocation { command: &words[0], args: &words[1..], env: &NO_VARIABLES }
}

fn pinned(words: &[String]) -> Option<Vec<String>> {
    let args = pin::pinned(&words[1..], &pin::floating(&invocation(words)), pin_of).ok()?;
    Some([&words[..1], &args].concat())
}

/// The launch with its version left out.
fn rest(words: &[String]) -> Launch {
    let mut launch = understand(&invocation(words));
    if let Launch::Package { package, .. } | Launch::Container { image: package, .. } = &mut launch {
        package.version = None;
    }
    launch
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    plugate_fuzz::assert_linear(text, |text| (reach(&invocation(&words(text))), pinned(&words(text))));
    let before = words(text);
    let (found, reached) = (pin::floating(&invocation(&before)), reach(&invocation(&before)));
    for package in found.iter().map(|floating| &floating.package) {
        let key = package.to_string();
        assert_eq!(Package::from_key(&key).map(|it| it.to_string()), Some(key), "a pin's key reads back");
        assert!(reached.unpinned && reached.packages.contains(package), "the inventory shows what floats");
    }

    let Some(after) = pinned(&before) else { return };
    assert!(pin::floating(&invocation(&after)).is_empty(), "nothing floats in {after:?}");
    assert_eq!(pinned(&after).as_ref(), Some(&after), "a second pinning changes nothing");
    assert_eq!(rest(&after), rest(&before), "pinning keeps the rest of the launch");
    let changed = Vec::from_iter(before.iter().zip(&after).filter(|(old, new)| old != new));
    assert!(after.len() == before.len() && changed.len() <= found.len(), "pinning keeps the other words");
    assert!(changed.iter().all(|(_, new)| new.contains(VERSION) || new.contains(DIGEST)));
});

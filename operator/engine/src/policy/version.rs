//! Spellings of one release.

use plugate_core::launch::Ecosystem;

/// What follows a `+` is left out: a runner that is asked for the version without it may take that build.
pub(super) fn is_same(ecosystem: Ecosystem, one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|it| it.split('+').next().unwrap_or_default().to_ascii_lowercase());
    one == other || ecosystem == Ecosystem::Pypi && pep_440(&one) == pep_440(&other)
}

/// The epoch, the release's numbers, and each suffix with its number. Zero is the empty text.
fn pep_440(version: &str) -> (&str, Vec<&str>, Vec<(&str, &str)>) {
    let version = version.trim_start_matches('v');
    let (epoch, version) = version.split_once('!').unwrap_or(("", version));
    let (release, mut rest) = leading(version, |it| it.is_ascii_digit() || it == '.');
    let mut release: Vec<_> = release.split('.').map(number).collect();
    while release.pop_if(|last| last.is_empty()).is_some() {}
    let (mut suffixes, is_gap) = (Vec::new(), |it: char| !it.is_ascii_alphanumeric());
    while !rest.is_empty() {
        let (word, after) = leading(rest.trim_start_matches(is_gap), |it| it.is_ascii_alphabetic());
        let (digits, after) = leading(after.trim_start_matches(is_gap), |it| it.is_ascii_digit());
        let word = match word {
            "alpha" => "a",
            "beta" => "b",
            "c" | "pre" | "preview" => "rc",
            "" | "r" | "rev" => "post",
            word => word,
        };
        suffixes.push((word, number(digits)));
        rest = after;
    }
    (number(epoch), release, suffixes)
}

fn leading(text: &str, holds: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|it| !holds(it)).unwrap_or(text.len()))
}

fn number(digits: &str) -> &str {
    digits.trim_start_matches('0')
}

//! Reading YAML that nobody vouches for.

use serde::de::DeserializeOwned;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use serde_saphyr::Error;

/// Aliases may make a document a few times as large as its text, and no more.
fn options(text: &str, duplicate_keys: DuplicateKeyPolicy) -> serde_saphyr::Options {
    serde_saphyr::options! {
        duplicate_keys: duplicate_keys,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // A snippet would quote the file, and with it any credential near the mistake.
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: 32, max_total_scalar_bytes: 4 * text.len() + 64 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: text.len().min(2_000) },
    }
}

/// One document in which a repeated key is a mistake.
pub(crate) fn strict<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_saphyr::from_str_with_options(text, options(text, DuplicateKeyPolicy::Error))
}

/// One document in which the last of a repeated key wins, as in Claude Code's front matter.
pub(crate) fn last_wins<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_saphyr::from_str_with_options(text, options(text, DuplicateKeyPolicy::LastWins))
}

//! Reading YAML that nobody vouches for.

use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use serde_saphyr::{Error, ExternalMessageSource};

use crate::Limits;
use crate::limits::Limit;

/// What a node that an alias repeats counts as. It takes far more memory than text does.
const NODE_BYTES: usize = 4;
/// Past this length, more text earns no more repeated nodes.
const EARNING_BYTES: usize = 2000;

fn options(text: &str, duplicate_keys: DuplicateKeyPolicy, limits: &Limits) -> serde_saphyr::Options {
    let growth = limits.alias_growth;
    serde_saphyr::options! {
        duplicate_keys: duplicate_keys,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // A snippet would quote the file, and with it any credential near the mistake.
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: limits.nesting,
            max_total_scalar_bytes: growth * text.len() + 64,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! {
            max_total_replayed_events: growth * text.len().min(EARNING_BYTES) / NODE_BYTES,
        },
    }
}

/// One document in which a repeated key is a mistake.
pub(crate) fn strict<T: DeserializeOwned>(text: &str, limits: &Limits) -> Result<T, Error> {
    serde_saphyr::from_str_with_options(text, options(text, DuplicateKeyPolicy::Error, limits))
}

/// One document in which the last of a repeated key wins, as in Claude Code's front matter.
pub(crate) fn last_wins<T: DeserializeOwned>(text: &str, limits: &Limits) -> Result<T, Error> {
    serde_saphyr::from_str_with_options(text, options(text, DuplicateKeyPolicy::LastWins, limits))
}

/// The limit that stopped the parser, if one did. Such a text must be refused: to call it malformed and
/// read on would let the setting change a digest.
pub fn exceeded(error: &Error) -> Option<Limit> {
    match error {
        Error::AliasError { error, .. } => exceeded(error),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => Some(Limit::Nesting),
        Error::AliasReplayLimitExceeded { .. }
        | Error::Budget {
            breach:
                BudgetBreach::ScalarBytes { .. }
                | BudgetBreach::Nodes { .. }
                | BudgetBreach::Events { .. }
                | BudgetBreach::RecordedAnchorEvents { .. }
                | BudgetBreach::RecordedAnchorBytes { .. },
            ..
        } => Some(Limit::AliasGrowth),
        // The scanner runs ahead of the budget, and has a bound of its own.
        Error::ExternalMessage { source, .. } => match &**source {
            ExternalMessageSource::Parser(error) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                Some(Limit::Nesting)
            }
            _ => None,
        },
        _ => None,
    }
}

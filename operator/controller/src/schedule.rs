//! When an install is looked at again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use plugate_api::Source;
use plugate_engine::Intent;

const FIRST_RETRY: Duration = Duration::from_millis(750);
const LAST_RETRY: Duration = Duration::from_mins(15);

/// The wait after `failures` failures in a row: Flux's steps, but never longer than the interval.
pub(crate) fn backoff(failures: u32, interval: Duration) -> Duration {
    let doubled = FIRST_RETRY.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(LAST_RETRY).min(interval).mul_f64(1.0 - fastrand::f64() / 10.0)
}

/// The wait from `since_epoch` until the next poll, between a half and one and a half intervals.
///
/// Polls fall on a grid that the source's URL shifts. So all installs of one repository share one
/// listing, different repositories are spread over the interval, and a restart causes no burst.
pub(crate) fn until_poll(intent: &Intent, since_epoch: Duration) -> Duration {
    let interval = intent.interval.as_millis().max(1);
    let past = (since_epoch.as_millis() + interval / 2 + u128::from(origin(intent))) % interval;
    Duration::from_millis(u64::try_from(interval / 2 + interval - past).unwrap_or(u64::MAX))
}

/// The same for all installs of one repository, in every process.
pub(crate) fn origin(intent: &Intent) -> u64 {
    let whole = intent.wanted.as_ref().ok().map(|wanted| Source { path: None, plugin: None, ..wanted.source.clone() });
    BuildHasherDefault::<DefaultHasher>::new().hash_one(whole)
}

#[cfg(test)]
mod tests {
    use plugate_api::Spec;
    use plugate_engine::{Folders, NamespacedName};

    use super::*;

    const INTERVAL: Duration = Duration::from_mins(10);

    fn intent(url: &str, path: &str) -> Intent {
        let source = Source { git: Some(url.into()), path: Some(path.into()), ..Source::default() };
        let name = NamespacedName { namespace: "team".into(), name: path.into() };
        Intent::new(name, &Spec { source, ..Spec::default() }, &Folders::Off)
    }

    #[test]
    fn installs_of_one_repository_poll_together_once_an_interval() {
        let due = |intent: &Intent, now: Duration| now + until_poll(intent, now);
        let (one, other) = (intent("https://git.example/a", "x"), intent("https://git.example/a", "y"));
        let first = due(&one, Duration::from_secs(1_800_000_000));
        assert_eq!(due(&other, first - Duration::from_secs(400)), first);
        for late in [0, 3, 200] {
            assert_eq!(due(&one, first + Duration::from_secs(late)), first + INTERVAL);
        }
        assert_ne!(due(&intent("https://git.example/b", "x"), first), first + INTERVAL);
    }

    #[test]
    fn retries_slow_down_to_the_interval() {
        assert!((FIRST_RETRY / 2..=FIRST_RETRY).contains(&backoff(1, INTERVAL)));
        assert!((FIRST_RETRY * 4..=FIRST_RETRY * 8).contains(&backoff(4, INTERVAL)));
        assert!((INTERVAL / 2..=INTERVAL).contains(&backoff(u32::MAX, INTERVAL)));
    }
}

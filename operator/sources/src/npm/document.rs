//! What a registry says about a package, and which release npm would take from it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use nodejs_semver::{Range, Version};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::wanted::Wanted;
use crate::Error;
use crate::ErrorKind::RevisionUnavailable;
use crate::error::shown;

/// Most malicious releases are found and withdrawn within days.
const QUARANTINE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Old releases hold values of any type, and one of them must not spoil the others.
#[derive(Deserialize)]
pub(super) struct Document {
    #[serde(default, deserialize_with = "or_default", rename = "dist-tags")]
    tags: BTreeMap<String, Value>,
    #[serde(default, deserialize_with = "or_default")]
    versions: BTreeMap<String, Release>,
    #[serde(default, deserialize_with = "or_default")]
    time: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
pub(super) struct Release {
    #[serde(default)]
    deprecated: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub dist: Dist,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Dist {
    pub tarball: Value,
    pub integrity: Value,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Release {
    /// The publisher's reason. An empty one is how a deprecation is taken back.
    pub fn deprecation(&self) -> Option<&str> {
        match &self.deprecated {
            Value::Bool(true) => Some("no reason is given"),
            other => other.as_str().filter(|reason| !reason.is_empty()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Age {
    Any,
    /// Only what is at least seven days old at this time.
    SettledAt(Timestamp),
}

type Picked<'a> = (&'a str, &'a Release);

impl Document {
    pub fn pick(&self, name: &str, wanted: &Wanted, age: Age) -> Result<Picked<'_>, Error> {
        let newest = match wanted {
            Wanted::Exact(version) => self.releases().find(|(found, _)| found == version).map(|(_, picked)| picked),
            Wanted::Tag(tag) => self.tagged(tag),
            Wanted::Range(range) => self.in_range(range, Age::Any),
        };
        let newest = newest.ok_or_else(|| {
            let latest = self.tagged("latest").map(|(latest, _)| format!(" (`latest` is {})", shown(latest)));
            RevisionUnavailable.because(format!(
                "the npm package {name} has no release for `{}`{}; check the version",
                shown(wanted.to_string()),
                latest.unwrap_or_default()
            ))
        })?;
        if self.is_old_enough(newest.0, age) {
            return Ok(newest);
        }
        let older = match (wanted, Version::parse(newest.0)) {
            (Wanted::Range(range), _) => self.in_range(range, age),
            (Wanted::Tag(tag), Ok(latest)) if tag == "latest" => {
                self.highest(age, |version| *version <= latest && !version.is_prerelease())
            }
            _ => None,
        };
        older.ok_or_else(|| self.too_young(name, newest.0))
    }

    pub fn has_dates(&self) -> bool {
        self.versions.keys().any(|version| self.time.contains_key(version))
    }

    fn releases(&self) -> impl Iterator<Item = (Version, Picked<'_>)> {
        self.versions.iter().filter_map(|(text, release)| Some((Version::parse(text).ok()?, (text.as_str(), release))))
    }

    fn tagged(&self, tag: &str) -> Option<Picked<'_>> {
        let (version, release) = self.versions.get_key_value(self.tags.get(tag)?.as_str()?)?;
        Version::parse(version).is_ok().then_some((version, release))
    }

    /// `latest` is the publisher's choice, so it beats a higher version that fits too.
    fn in_range(&self, range: &Range, age: Age) -> Option<Picked<'_>> {
        let latest = self.tagged("latest").filter(|(version, release)| {
            Version::parse(version).is_ok_and(|version| range.satisfies(&version))
                && release.deprecation().is_none()
                && self.is_old_enough(version, age)
        });
        latest.or_else(|| self.highest(age, |version| range.satisfies(version)))
    }

    fn highest(&self, age: Age, fits: impl Fn(&Version) -> bool) -> Option<Picked<'_>> {
        let fitting = self.releases().filter(|(version, (text, _))| fits(version) && self.is_old_enough(text, age));
        fitting
            .max_by_key(|(version, (_, release))| (release.deprecation().is_none(), version.clone()))
            .map(|best| best.1)
    }

    fn settles(&self, version: &str) -> Option<Timestamp> {
        self.time.get(version)?.as_str()?.parse::<Timestamp>().ok()?.checked_add(QUARANTINE).ok()
    }

    fn is_old_enough(&self, version: &str, age: Age) -> bool {
        match age {
            Age::Any => true,
            Age::SettledAt(now) => self.settles(version).is_some_and(|settles| settles <= now),
        }
    }

    fn too_young(&self, name: &str, version: &str) -> Error {
        let release = format!("{name}@{}", shown(version));
        RevisionUnavailable.because(match self.settles(version) {
            Some(settles) => {
                format!("{release} is less than seven days old; wait until {settles:.0}, or name an older version")
            }
            None => format!(
                "the registry does not say when {release} was published, so it may be less than seven days old; \
                 use a registry that gives `time`, or install the tarball as an archive"
            ),
        })
    }
}

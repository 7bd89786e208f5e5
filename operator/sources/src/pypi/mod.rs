//! Which release of a PyPI package `uvx` would run, by the simple API.

mod project;

use std::collections::BTreeSet;
use std::sync::Arc;

use pep440_rs::{Version, VersionSpecifiers};
use tokio::time::Instant;
use url::Url;

use self::project::{FORMS, offered_files};
use crate::ErrorKind::{InvalidSpec, RevisionUnavailable};
use crate::error::shown;
use crate::http::{Access, host_of};
use crate::shared::Watches;
use crate::web::{Web, below};
use crate::{Credentials, Error};

pub(crate) struct Pypi {
    web: Arc<Web>,
    index: Url,
    /// For each name, the versions that have a file which is not yanked.
    releases: Watches<String, Arc<BTreeSet<Version>>>,
}

impl Pypi {
    pub fn new(web: Arc<Web>, index: Url) -> Self {
        Self { web, index, releases: Watches::of_documents() }
    }

    /// `name` is normalised and has no extras.
    pub async fn pin(&self, name: &str, version: Option<&str>, not_before: Instant) -> Result<String, Error> {
        let text = version.filter(|text| *text != "latest").unwrap_or_default();
        let wanted: VersionSpecifiers = text.parse().map_err(|_| {
            InvalidSpec.because(format!(
                "`{}` is not a version of a PyPI package; write one such as `==1.4.0` or `>=1,<2`",
                shown(text)
            ))
        })?;
        let list = list(Arc::clone(&self.web), self.index.clone(), name.to_owned());
        let releases = self.releases.since(name.to_owned(), not_before, list).await?;

        // A pre-release counts only when one is asked for, or when nothing else fits.
        let asked = wanted.iter().any(|clause| clause.any_prerelease());
        let fitting = releases.iter().filter(|version| wanted.contains(version));
        let best = fitting.max_by_key(|version| (asked || !version.any_prerelease(), *version));
        best.map(Version::to_string).ok_or_else(|| {
            RevisionUnavailable.because(format!(
                "the PyPI package {} has no release for `{}` that is not yanked; check the version",
                shown(name),
                shown(version.unwrap_or("latest"))
            ))
        })
    }
}

async fn list(web: Arc<Web>, index: Url, name: String) -> Result<Arc<BTreeSet<Version>>, Error> {
    let access = Access::of_own_registry(&index, &Credentials::default());
    let files = web.page(below(&index, [&name, ""]), access, FORMS, offered_files).await?.ok_or_else(|| {
        RevisionUnavailable.because(format!(
            "{} has no PyPI package {}; check the name, and that the index's URL is that of its simple API",
            host_of(&index),
            shown(&name)
        ))
    })?;
    Ok(Arc::new(files.iter().filter_map(|file| version_of(file, &name)).collect()))
}

/// The API gives no version for a file, and whether a release is yanked shows only in its files.
fn version_of(filename: &str, name: &str) -> Option<Version> {
    if filename.ends_with(".whl") {
        return filename.split('-').nth(1)?.parse().ok();
    }
    let stem = [".tar.gz", ".zip", ".tar.bz2", ".tgz"].iter().find_map(|ending| filename.strip_suffix(ending))?;
    // In old source archives both the name and the version can hold a dash.
    let after_name = stem.get(name.len()..).and_then(|rest| rest.strip_prefix('-'));
    after_name.or_else(|| stem.rsplit('-').next())?.parse().ok()
}

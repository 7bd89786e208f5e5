//! npm packages: as a source, and as what `npx` would run. No script of a package is ever run.

mod document;
mod package;
mod wanted;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use plugate_core::Digest;
use sha2::{Digest as _, Sha512};
use tokio::time::Instant;
use url::Url;

use self::document::{Age, Document};
pub use self::package::NpmPackage;
use self::wanted::Wanted;
pub(crate) use self::wanted::parse_reference;
use crate::ErrorKind::{FetchFailed, InvalidPlugin, RevisionUnavailable};
use crate::archive::{Root, Unpacked, no_scratch};
use crate::error::shown;
use crate::http::{Access, host_of};
use crate::shared::Watches;
use crate::web::{Web, below, parse_url, save};
use crate::{Credentials, Error, Registries, Revision};

/// Only the long form has publishing dates.
const LONG: &str = "application/json";
const SHORT: &str = "application/vnd.npm.install-v1+json, application/json;q=0.8, */*;q=0.1";

/// How long the document that named a version will do for downloading it.
const RECENT: Duration = Duration::from_mins(1);

pub(crate) struct Npm {
    web: Arc<Web>,
    registry: Url,
    documents: Watches<(Url, Digest, &'static str), Arc<Document>>,
}

impl Npm {
    pub fn new(web: Arc<Web>, registry: Url) -> Self {
        Self { web, registry, documents: Watches::of_documents() }
    }

    pub async fn head(
        &self,
        package: &NpmPackage,
        name: Option<&str>,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<Revision, Error> {
        let name = name.unwrap_or("latest");
        let wanted = Wanted::parse(name)?;
        let document = self.document(package, credentials, LONG, not_before).await?;
        let (version, _) = document.pick(package.name(), &wanted, self.age(package, &document))?;
        Ok(Revision { name: Some(name.to_owned()), id: version.to_owned() })
    }

    /// The version that `npx` would take now.
    pub async fn pin(&self, name: &str, version: Option<&str>, not_before: Instant) -> Result<String, Error> {
        let package = NpmPackage::new(name, None)?;
        // npx reads a bare name as the range `*`, and so passes over a deprecated `latest`.
        let bare = version.is_none_or(|text| matches!(text.trim(), "" | "*"));
        let wanted = Wanted::parse(version.filter(|_| !bare).unwrap_or("*"))?;
        let document = self.document(&package, &Credentials::default(), SHORT, not_before).await?;
        // Unlike any other range, `*` also takes a `latest` that is a pre-release.
        let latest = document.pick(name, &Wanted::Tag("latest".into()), Age::Any).ok().filter(|_| bare);
        let (version, _) = match latest {
            Some(latest) if latest.1.deprecation().is_none() => latest,
            _ => document.pick(name, &wanted, Age::Any).or_else(|error| latest.ok_or(error))?,
        };
        Ok(version.to_owned())
    }

    pub async fn fetch(
        &self,
        package: &NpmPackage,
        version: &str,
        credentials: &Credentials,
    ) -> Result<Unpacked, Error> {
        let (wanted, now) = (Wanted::parse(version)?, Instant::now());
        let mut document = self.document(package, credentials, LONG, now.checked_sub(RECENT).unwrap_or(now)).await?;
        if document.pick(package.name(), &wanted, self.age(package, &document)).is_err() {
            document = self.document(package, credentials, LONG, now).await?;
        }
        let age = self.age(package, &document);
        let (version, release) = document.pick(package.name(), &wanted, age)?;
        let label = format!("{}@{}", package.name(), shown(version));
        let integrity = release.dist.integrity.as_str().and_then(sha512_in).ok_or_else(|| {
            InvalidPlugin.because(format!(
                "the registry gives no sha512 integrity for {label}; publish it again with a current npm, \
                 or where the registry keeps only SHA-1, as GitLab's does, install the tarball as an archive"
            ))
        })?;
        let registry = self.registry_of(package);
        let url = tarball_url(release.dist.tarball.as_str().unwrap_or_default(), registry).ok_or_else(|| {
            FetchFailed.because(format!("the registry gives no usable tarball URL for {label}; check its settings"))
        })?;
        let notice = release.deprecation().map(|reason| format!("{label} is deprecated: {}", shown(reason)));
        let undated = matches!(age, Age::Any).then(|| {
            format!("{} gives no publishing dates, so {label} may be less than seven days old", host_of(registry))
        });

        let _turn = self.web.turns.take(&url).await?;
        let mut file = save(self.web.client.send(self.web.get(url, &self.access(package, credentials))).await?).await?;
        let limits = self.web.limits;
        let unpack = move || {
            if sha512_of(&mut file).map_err(no_scratch)? != integrity {
                return Err(FetchFailed.because(format!(
                    "the tarball of {label} does not match the registry's sha512 integrity; \
                     it was damaged or replaced, so check the registry"
                )));
            }
            Unpacked::archive(file, &limits)
        };
        let mut unpacked = self.web.unpackers.run(unpack).await?;
        unpacked.root = Root::Wrapped;
        unpacked.name = Some(package.unscoped().to_owned());
        unpacked.notices.extend(notice.into_iter().chain(undated));
        Ok(unpacked)
    }

    /// GitHub Packages gives no dates, and npm's `before` then lets every release count. A registry that a source
    /// names could give any date, so nothing is lost there. The configured one may be a mirror that drops them.
    fn age(&self, package: &NpmPackage, document: &Document) -> Age {
        let is_another = package.registry().is_some_and(|named| named.origin() != self.registry.origin());
        if is_another && !document.has_dates() { Age::Any } else { Age::SettledAt(Timestamp::now()) }
    }

    fn registry_of<'a>(&'a self, package: &'a NpmPackage) -> &'a Url {
        package.registry().unwrap_or(&self.registry)
    }

    fn access(&self, package: &NpmPackage, credentials: &Credentials) -> Access {
        match package.registry() {
            Some(registry) => Access::new(registry, credentials),
            None => Access::of_own_registry(&self.registry, credentials),
        }
    }

    async fn document(
        &self,
        package: &NpmPackage,
        credentials: &Credentials,
        form: &'static str,
        not_before: Instant,
    ) -> Result<Arc<Document>, Error> {
        let registry = self.registry_of(package);
        let (web, url) = (Arc::clone(&self.web), below(registry, [package.name()]));
        let (key, access) = ((url.clone(), credentials.fingerprint(), form), self.access(package, credentials));
        let missing = RevisionUnavailable.because(format!(
            "{} has no npm package {}; check the name, and for a private package the credentials",
            host_of(registry),
            package.name()
        ));
        let read = async move {
            let found = match web.document(url.clone(), access.clone(), form).await? {
                // Some registries say that they lack the short form as they say that they lack the package.
                None if form == SHORT => web.document(url, access, LONG).await?,
                found => found,
            };
            found.map(Arc::new).ok_or(missing)
        };
        self.documents.since(key, not_before, read).await
    }
}

/// Many mirrors leave the public registry's URLs in their documents, and npm asks the mirror all the same.
fn tarball_url(text: &str, registry: &Url) -> Option<Url> {
    let mut url = parse_url(text, "the tarball's URL").ok()?;
    // Behind a proxy that ends TLS, a registry takes itself for plain http.
    if registry.scheme() == "https" && url.authority() == registry.authority() {
        url.set_scheme("https").ok()?;
    }
    if url.host() != Registries::default().npm.host() {
        return Some(url);
    }
    below(registry, [""]).join(&format!(".{}", url.path())).ok()
}

/// An integrity is a list of hashes, of which only SHA-512 is strong enough.
fn sha512_in(integrity: &str) -> Option<Vec<u8>> {
    let hash = integrity.split_whitespace().find_map(|hash| hash.strip_prefix("sha512-"))?;
    BASE64_STANDARD.decode(hash.split('?').next()?).ok()
}

fn sha512_of(file: &mut File) -> io::Result<Vec<u8>> {
    let (mut hasher, mut reader) = (Sha512::new(), BufReader::with_capacity(64 << 10, file));
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        hasher.update(chunk);
        reader.consume(length);
    }
    reader.rewind()?;
    Ok(hasher.finalize().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tarball_on_the_public_registry_or_the_mirrors_host_is_asked_of_the_mirror() {
        let mirror = "https://m.example/npm".parse().unwrap();
        for (listed, asked) in [
            ("https://registry.npmjs.org/@acme/kit/-/kit-1.0.0.tgz", "https://m.example/npm/@acme/kit/-/kit-1.0.0.tgz"),
            ("http://m.example/npm/kit-1.0.0.tgz", "https://m.example/npm/kit-1.0.0.tgz"),
            ("http://m.example:81/kit-1.0.0.tgz", "http://m.example:81/kit-1.0.0.tgz"),
            ("https://cdn.example/kit-1.0.0.tgz", "https://cdn.example/kit-1.0.0.tgz"),
        ] {
            assert_eq!(tarball_url(listed, &mirror).unwrap().as_str(), asked);
        }
    }
}

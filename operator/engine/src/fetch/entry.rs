//! From a marketplace's entry to the files that it points at.

use plugate_api::{Commit, Pins, Reason, Referral, Snapshot};
use plugate_core::marketplace::{self, Entry, EntrySource, Listed, Marketplace};
use plugate_sources::{GitUrl, Location, NpmPackage, Origin, Reference, Revision, SubPath};

use super::{Locked, Opened, Visit};
use crate::Failure;
use crate::policy::Place;

/// Starts the key of a git entry's pin, `git:URL` or `git:URL#REF`.
const GIT: &str = "git:";

enum Destination {
    Inside(SubPath),
    /// `key` is that of its pin, if the entry does not lock it.
    Elsewhere {
        location: Box<Location>,
        reference: Reference,
        key: String,
    },
}

impl<'a> Visit<'a> {
    /// The entries of the marketplace that the spec names, at its newest revision or the one in the ref.
    /// An entry whose folder cannot be read is listed as an error. Other sources are not asked.
    pub async fn listing(&self, is_wanted: impl Fn(&Listed) -> bool) -> Result<Vec<Listed>, Failure> {
        let wanted = self.wanted()?;
        let (opened, Reference { name, id }) = (self.open(&wanted.source).await?, wanted.reference.clone());
        let revision = match id {
            Some(id) => Revision { name, id },
            None => opened.head(name.as_deref(), self.not_before).await?,
        };
        let mut listing: Vec<_> = opened.marketplace(&revision).await?.listing().filter(is_wanted).collect();
        for listed in &mut listing {
            let Ok(Entry { source: EntrySource::Folder(folder), .. }) = &listed.entry else { continue };
            let Opened { sources, location, credentials, .. } = &opened;
            let read = async {
                match &location.origin {
                    Origin::Folder(root) => {
                        sources.folder_now(root, &location.path.join(&folder.parse()?)).await.map(drop)
                    }
                    _ => sources
                        .subtree(location, &folder.parse()?, &revision, credentials, self.not_before)
                        .await
                        .map(drop),
                }
            };
            if let Err(error) = read.await {
                listed.entry =
                    Err(plugate_core::Error::InvalidPlugin(format!("the entry cannot be installed: {error}")));
            }
        }
        Ok(listing)
    }

    pub(super) async fn entry(
        &self,
        opened: &Opened<'_>,
        revision: &Revision,
        name: &str,
        given: &Pins,
    ) -> Result<Locked, Failure> {
        let entry = opened.marketplace(revision).await?.find(name)?;
        let (mut pins, mut referral) = (Pins::new(), None);
        // The installer wrote none of the entry, so a mistake in it is the marketplace's.
        let invalid = |error| Failure::new(Reason::InvalidPlugin, format!("the marketplace's entry {name}: {error}"));
        let mut tree = match destination(&entry.source).map_err(invalid)? {
            Destination::Inside(folder) => {
                opened
                    .sources
                    .subtree(&opened.location, &folder, revision, &opened.credentials, self.not_before)
                    .await?
            }
            Destination::Elsewhere { location, reference, key } => {
                let other = self.beside(opened, *location).await?;
                let id = match (reference.id.clone(), given.get(&key)) {
                    (Some(id), _) => id,
                    (None, pin) => {
                        let id = match pin {
                            Some(pin) => exact(&other.location.origin, &key, pin)?,
                            None => other.head(reference.name.as_deref(), self.not_before).await?.id,
                        };
                        pins.insert(key, id.clone());
                        id
                    }
                };
                let revision = Revision { name: reference.name.clone(), id };
                referral = Some(refer(&other.location.origin, &revision));
                let mut tree = other.sources.tree(&other.location, &revision, &other.credentials).await?;
                tree.notices.extend(other.location.origin.notice(&reference, &revision));
                tree
            }
        };
        tree.entry = Some(entry.declared);
        tree.notices.extend(entry.notices);
        Ok(Locked { tree, pins, entry: referral, lane: None })
    }

    /// The newest commit of a git entry, if `key` is that of one. Other entries do not move by themselves.
    pub(super) async fn repin_entry(&self, key: &str) -> Result<Option<String>, Failure> {
        let Some(entry) = key.strip_prefix(GIT) else { return Ok(None) };
        let (url, name) = entry.split_once('#').map_or((entry, None), |(url, name)| (url, Some(name)));
        let location = Location { origin: Origin::Git(url.parse()?), path: Default::default() };
        let other = self.beside(&self.open(&self.wanted()?.source).await?, location).await?;
        Ok(Some(other.head(name, self.not_before).await?.id))
    }

    /// Whether a commit of the snapshot, its source's or its entry's, is on a branch or tag.
    pub(crate) async fn is_reachable(&self, snapshot: &Snapshot, commit: &Commit) -> Result<bool, Failure> {
        let (url, mut opened) = (commit.repository.parse::<GitUrl>()?, self.open(&snapshot.source).await?);
        let (origin, mut revision) = (Origin::Git(url.clone()), snapshot.revision.parse::<Revision>()?);
        if opened.location.origin != origin || revision.id != commit.id {
            opened = self.beside(&opened, Location { origin, path: Default::default() }).await?;
            revision = Revision { name: None, id: commit.id.clone() };
        }
        Ok(opened.sources.is_reachable(&url, &revision, &opened.credentials, self.not_before).await?)
    }

    async fn beside(&self, opened: &Opened<'_>, location: Location) -> Result<Opened<'a>, Failure> {
        self.intent.rules.on_place(&Place::of_origin(&location.origin))?;
        let location = Location { origin: self.around.own_origin(location.origin), ..location };
        let credentials = match self.own_credentials(&location.origin).await {
            Some(own) if self.intent.secret.is_none() => own,
            _ => opened.credentials.for_origin(&opened.location.origin, &location.origin),
        };
        let credentials = credentials.within(self.intent.rules.fence());
        Ok(Opened { sources: &self.fetcher.sources, location, credentials, offered: None })
    }
}

impl Opened<'_> {
    async fn marketplace(&self, revision: &Revision) -> Result<Marketplace, Failure> {
        let Some(bytes) = self.sources.file(&self.location, revision, marketplace::FILE, &self.credentials).await?
        else {
            let cause = format!(
                "not a marketplace: there is no {} at the path `{}` of the source",
                marketplace::FILE,
                self.location.path
            );
            return Err(Failure::new(Reason::InvalidPlugin, cause));
        };
        crate::off_thread(move || Ok(Marketplace::parse(&bytes)?)).await
    }
}

fn destination(source: &EntrySource) -> Result<Destination, plugate_sources::Error> {
    let (origin, path, written, locked, key) = match source {
        EntrySource::Git { url, path, reference, sha } => {
            let key = reference.as_ref().map_or_else(|| format!("{GIT}{url}"), |name| format!("{GIT}{url}#{name}"));
            (Origin::Git(url.parse()?), path.as_deref(), reference, sha, key)
        }
        EntrySource::Npm { package, version, registry } => {
            let key = format!("npm-plugin:{package}@{}", version.as_deref().unwrap_or("latest"));
            (Origin::Npm(NpmPackage::new(package, registry.as_deref())?), None, version, &None, key)
        }
        EntrySource::Archive { url, sha256 } => {
            (Origin::Archive(url.parse()?), None, &None, sha256, format!("archive:{url}"))
        }
        EntrySource::Folder(folder) => return Ok(Destination::Inside(folder.parse()?)),
    };
    let reference = match origin.reference(locked.as_deref())?.id {
        Some(id) => Reference { name: origin.reference(written.as_deref()).ok().and_then(|it| it.name), id: Some(id) },
        None => origin.reference(written.as_deref())?,
    };
    Ok(Destination::Elsewhere {
        location: Location { origin, path: path.unwrap_or_default().parse()? }.into(),
        reference,
        key,
    })
}

/// Status keeps it, so that a policy can be held against it with no network.
fn refer(origin: &Origin, revision: &Revision) -> Referral {
    let mut referral = Referral { revision: revision.id.clone(), ..Referral::default() };
    match origin {
        Origin::Git(url) => referral.git = Some(url.to_string()),
        Origin::Npm(package) => referral.npm = Some(package.to_string()),
        Origin::Archive(url) => referral.archive = url.as_url().as_str().split('?').next().map(str::to_owned),
        _ => {}
    }
    referral
}

fn exact(origin: &Origin, key: &str, pin: &str) -> Result<String, Failure> {
    let id = origin.reference(Some(pin)).ok().and_then(|reference| reference.id).filter(|id| id == pin);
    id.ok_or_else(|| {
        Failure::new(Reason::InvalidSpec, format!("spec.pins: {key} needs a whole commit, digest or version"))
    })
}

//! From a spec's source to a tree in which nothing floats.

mod entry;
mod floats;
mod lanes;
mod objects;

use plugate_api::{Pins, Reason, Referral, Snapshot, Source};
use plugate_core::{Limits, Tree};
use plugate_sources::{AllowedHost, Config, Credentials, HostRule, Location, Origin, Revision, Sources, Url};
use tokio::sync::OnceCell;
use tokio::time::Instant;

pub(crate) use self::floats::{is_from_spec_only, unlocked};
use self::lanes::{Lane, Lanes};
pub use self::objects::Surroundings;
use crate::address::Address;
use crate::policy::Place;
use crate::{Failure, Intent, Wanted};

/// The ways to every source. It is shared by all installs.
pub struct Fetcher {
    pub sources: Sources,
    /// Flux's servers have every tenant's artifacts and ask for no credentials, so `sources` must not reach them.
    flux: Sources,
    flux_hosts: Vec<AllowedHost>,
    pub limits: Limits,
    npm_registry: Url,
    lanes: Lanes,
}

impl Fetcher {
    pub fn new(config: Config, flux_hosts: Vec<AllowedHost>) -> Self {
        let flux = Sources::new(Config { hosts: HostRule::operator(flux_hosts.clone()), ..config.clone() });
        let (limits, npm_registry) = (config.limits, config.registries.npm.clone());
        Self { sources: Sources::new(config), flux, flux_hosts, limits, npm_registry, lanes: Lanes::default() }
    }

    /// A listing or a package's versions count only if they were asked for at `not_before` or later.
    pub fn visit<'a>(&'a self, intent: &'a Intent, around: &'a dyn Surroundings, not_before: Instant) -> Visit<'a> {
        Visit { fetcher: self, intent, around, not_before, secret: OnceCell::new() }
    }
}

/// One install's use of the network. It reads the install's Secret at most once.
pub struct Visit<'a> {
    fetcher: &'a Fetcher,
    intent: &'a Intent,
    around: &'a dyn Surroundings,
    not_before: Instant,
    secret: OnceCell<Result<Credentials, Failure>>,
}

/// A source with all that it takes to read it.
pub(crate) struct Opened<'a> {
    sources: &'a Sources,
    pub location: Location,
    pub credentials: Credentials,
    /// The one revision that it offers, if an object says which.
    offered: Option<Revision>,
}

/// A tree, and all that was locked to get it.
pub(crate) struct Locked {
    pub tree: Tree,
    pub pins: Pins,
    pub entry: Option<Referral>,
    /// For a large tree, or one with bundles: to be held for as long as that is in memory.
    pub lane: Option<Lane>,
}

impl<'a> Visit<'a> {
    fn wanted(&self) -> Result<&'a Wanted, Failure> {
        self.intent.wanted.as_ref().map_err(Clone::clone)
    }

    pub(crate) async fn open(&self, source: &Source) -> Result<Opened<'a>, Failure> {
        let (namespace, fetcher) = (&self.intent.install.namespace, self.fetcher);
        let (address, path) = self.intent.address(source)?;
        self.intent.rules.on_place(&Place::of(&address))?;
        let (origin, sources, offered) = match address {
            Address::Origin(origin) => (self.around.own_origin(origin), &fetcher.sources, None),
            Address::ConfigMap(object) => {
                (Origin::Given(objects::config_map(self.around, namespace, &object).await?), &fetcher.sources, None)
            }
            Address::Flux(object) => {
                let artifact = objects::flux_artifact(self.around, namespace, &object).await?;
                let origin = Origin::Archive(artifact.url.parse()?);
                // Flux serves /KIND/NAMESPACE/NAME/FILE, and a tenant may be able to write a source's status.
                let is_own = origin.url().is_some_and(|url| {
                    fetcher.flux_hosts.iter().any(|host| host.matches(url))
                        && url.path().split('/').nth(2) == Some(namespace)
                        && !url.path().contains('%')
                });
                let offered = Revision { name: None, id: artifact.digest.to_string() };
                (origin, if is_own { &fetcher.flux } else { &fetcher.sources }, Some(offered))
            }
        };
        // The installed revision may be from a source that the spec no longer names.
        let without_place = |source: &Source| Source { path: None, plugin: None, ..source.clone() };
        let is_named = without_place(&self.wanted()?.source) == without_place(source);
        let credentials = match self.intent.secret.as_ref().filter(|_| is_named && offered.is_none()) {
            Some(secret) => {
                self.secret.get_or_init(|| objects::credentials(self.around, namespace, secret)).await.clone()?
            }
            None => self.own_credentials(&origin).await.unwrap_or_default(),
        };
        let credentials = credentials.within(self.intent.rules.fence());
        Ok(Opened { sources, location: Location { origin, path }, credentials, offered })
    }

    /// A person's npm login is that for the registry which will be asked, and a flag may have chosen it.
    async fn own_credentials(&self, origin: &Origin) -> Option<Credentials> {
        let Origin::Npm(package) = origin else { return self.around.own_credentials(origin).await };
        self.around.own_credentials(&Origin::Npm(package.or_in(&self.fetcher.npm_registry))).await
    }

    /// What the ref's name leads to now.
    pub(crate) async fn head(&self) -> Result<Revision, Failure> {
        let wanted = self.wanted()?;
        self.open(&wanted.source).await?.head(wanted.reference.name.as_deref(), self.not_before).await
    }

    /// The files of `snapshot`. If it names its content, its pins are all there are: nothing is resolved anew.
    pub(crate) async fn tree(&self, opened: &Opened<'_>, snapshot: &Snapshot) -> Result<Locked, Failure> {
        let Snapshot { source, revision, pins, content, .. } = snapshot;
        Ok(self.locked(opened, source, Some(revision.parse()?), pins, content.is_some()).await?.1)
    }

    async fn locked(
        &self,
        opened: &Opened<'_>,
        source: &Source,
        revision: Option<Revision>,
        pins: &Pins,
        is_whole: bool,
    ) -> Result<(Revision, Locked), Failure> {
        let mut lane = None;
        loop {
            let (revision, files) = self.files(opened, source, revision.clone(), pins).await?;
            if let Some(locked) = self.lock_floats(Locked { lane, ..files }, pins, is_whole).await? {
                return Ok((revision, locked));
            }
            // It waits without its tree, which it then reads again from the download.
            lane = Some(self.fetcher.lanes.enter(&self.intent.install.namespace).await);
        }
    }

    /// The files of a revision that a status names, for a caller that has no store.
    pub async fn exact(&self, snapshot: &Snapshot) -> Result<Tree, Failure> {
        Ok(self.tree(&self.open(&snapshot.source).await?, snapshot).await?.tree)
    }

    /// The files that the spec names now, for a caller that keeps nothing. Without `pin`, packages float.
    pub async fn current(&self, pin: bool) -> Result<(Snapshot, Tree), Failure> {
        let wanted = self.wanted()?;
        let opened = self.open(&wanted.source).await?;
        let pinned = wanted.reference.id.clone().map(|id| Revision { name: wanted.reference.name.clone(), id });
        let (revision, Locked { tree, pins, entry, .. }) = match pin {
            true => self.locked(&opened, &wanted.source, pinned, &wanted.pins, false).await?,
            false => self.files(&opened, &wanted.source, pinned, &wanted.pins).await?,
        };
        let notices = crate::view::notices(&tree.notices);
        Ok((
            Snapshot {
                revision: revision.to_string(),
                pins,
                source: wanted.source.clone(),
                entry,
                content: None,
                notices,
            },
            tree,
        ))
    }

    /// With no `revision`, those of the newest.
    async fn files(
        &self,
        opened: &Opened<'_>,
        source: &Source,
        revision: Option<Revision>,
        pins: &Pins,
    ) -> Result<(Revision, Locked), Failure> {
        let Opened { sources, location, credentials, .. } = opened;
        let revision = match (revision, &location.origin) {
            (Some(revision), _) => revision,
            (None, Origin::Folder(root)) if source.plugin.is_none() => {
                let (revision, tree) = sources.folder_now(root, &location.path).await?;
                return Ok((revision, Locked { tree, pins: Pins::new(), entry: None, lane: None }));
            }
            (None, _) => opened.head(self.wanted()?.reference.name.as_deref(), self.not_before).await?,
        };
        if let Some(offered) = opened.offered.as_ref().filter(|offered| offered.id != revision.id) {
            let cause = format!("Flux now offers {offered}, and no longer {revision}");
            return Err(Failure::new(Reason::RevisionUnavailable, cause));
        }
        let locked = match &source.plugin {
            Some(name) => self.entry(opened, &revision, name, pins).await?,
            None => {
                let tree = sources.tree(location, &revision, credentials).await?;
                let tree = if source.config_map.is_some() { plugate_core::rules_as_skills(tree) } else { tree };
                Locked { tree, pins: Pins::new(), entry: None, lane: None }
            }
        };
        Ok((revision, locked))
    }
}

impl Opened<'_> {
    async fn head(&self, name: Option<&str>, not_before: Instant) -> Result<Revision, Failure> {
        match &self.offered {
            Some(revision) => Ok(revision.clone()),
            None => Ok(self.sources.head(&self.location, name, &self.credentials, not_before).await?),
        }
    }
}

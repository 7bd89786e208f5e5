//! The way in: hands each call to the source that the location names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use plugate_core::Tree;
use plugate_core::launch::{Ecosystem, Package};
use tokio::time::Instant;

use crate::ErrorKind::{InvalidSpec, LimitExceeded, RevisionUnavailable};
use crate::error::shown;
use crate::folder::read_one;
use crate::git::Git;
use crate::packages::Packages;
use crate::shared::Watches;
use crate::web::{Web, parse_url};
use crate::workers::Cores;
use crate::{
    Credentials, Error, Fence, GitUrl, HostRule, Limits, Listed, Location, Origin, Registries, Revision, SubPath, http,
    mcp, read_folder,
};

#[derive(Clone)]
pub struct Config {
    pub hosts: HostRule,
    pub limits: Limits,
    pub registries: Registries,
    pub mirrors: Vec<http::Mirror>,
    pub progress: Option<http::OnProgress>,
}

impl Config {
    pub fn new(hosts: HostRule) -> Self {
        Self {
            hosts,
            limits: Limits::default(),
            registries: Registries::default(),
            mirrors: Vec::new(),
            progress: None,
        }
    }
}

/// Reads sources. Clones share connections, caches and work in progress.
#[derive(Clone)]
pub struct Sources {
    git: Arc<Git>,
    packages: Arc<Packages>,
    /// The revisions of folders. Each takes reading all of it, and every entry of a marketplace asks.
    folders: Arc<Watches<(PathBuf, SubPath), String>>,
    walkers: Cores,
    large_walker: Cores,
    limits: Limits,
}

impl Sources {
    /// Does no I/O and needs no runtime.
    pub fn new(config: Config) -> Self {
        let (client, limits) = (Arc::new(http::Client::new(&config)), config.limits);
        let packages = Arc::new(Packages::new(Web::new(Arc::clone(&client), limits), config.registries));
        Self {
            git: Arc::new(Git::new(client, limits)),
            packages,
            folders: Arc::new(Watches::of_names()),
            walkers: Cores::new(),
            large_walker: Cores::up_to(1),
            limits,
        }
    }

    /// The newest revision of `name`, by a listing that started at `not_before` or later.
    ///
    /// No name means git's HEAD, which is reported under its branch's name, or a registry's `latest`.
    /// A folder's revision is its [`Tree::id`].
    pub async fn head(
        &self,
        location: &Location,
        name: Option<&str>,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<Revision, Error> {
        match &location.origin {
            Origin::Git(url) => self.git.head(url, name, credentials, not_before).await,
            Origin::Folder(root) => {
                location.origin.reference(name)?;
                let (sources, key) = (self.clone(), (root.clone(), location.path.clone()));
                let (root, path) = key.clone();
                let read = async move { Ok(sources.folder(&root, &path).await?.1) };
                Ok(Revision { name: None, id: self.folders.since(key, not_before, read).await? })
            }
            origin => self.packages.head(origin, name, credentials, not_before).await,
        }
    }

    /// The files of exactly that revision, links resolved.
    pub async fn tree(
        &self,
        location: &Location,
        revision: &Revision,
        credentials: &Credentials,
    ) -> Result<Tree, Error> {
        match &location.origin {
            Origin::Git(url) => {
                let snapshot = self.git.snapshot(url, revision, credentials).await?;
                let path = location.path.clone();
                self.walk(move |limits| snapshot.tree(&path, limits)).await
            }
            Origin::Folder(root) => match self.folder(root, &location.path).await? {
                (tree, id) if id == revision.id => Ok(tree),
                _ => Err(RevisionUnavailable.because(format!(
                    "the folder `{}` has changed since {}; read it again",
                    shown(root.as_os_str().as_encoded_bytes()),
                    shown(revision.short())
                ))),
            },
            origin => {
                let unpacked = self.packages.unpacked(origin, &revision.id, credentials).await?;
                let path = location.path.clone();
                self.walk(move |limits| unpacked.tree(&path, limits)).await
            }
        }
    }

    /// Whether the commit is on a branch or tag, by a listing that started at `not_before` or later.
    pub async fn is_reachable(
        &self,
        url: &GitUrl,
        revision: &Revision,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<bool, Error> {
        self.git.is_reachable(url, revision, credentials, not_before).await
    }

    /// The files of `folder`, which is below the location whose revision this is.
    pub async fn subtree(
        &self,
        location: &Location,
        folder: &SubPath,
        revision: &Revision,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<Tree, Error> {
        let below = Location { origin: location.origin.clone(), path: location.path.join(folder) };
        let Origin::Folder(root) = &location.origin else { return self.tree(&below, revision, credentials).await };
        // A folder's revision is a digest of all that is at the location.
        if self.head(location, None, credentials, not_before).await?.id != revision.id {
            self.tree(location, revision, credentials).await?;
        }
        Ok(self.folder(root, &below.path).await?.0)
    }

    /// One file below the location's path, links resolved, without reading the rest. `None` if `path`
    /// leads to no file. A folder is read as it is now, since only all of it would tell its revision.
    pub async fn file(
        &self,
        location: &Location,
        revision: &Revision,
        path: &str,
        credentials: &Credentials,
    ) -> Result<Option<Bytes>, Error> {
        let (folder, file, limits) = (location.path.clone(), path.parse::<SubPath>()?, self.limits);
        match &location.origin {
            Origin::Git(url) => {
                let snapshot = self.git.snapshot(url, revision, credentials).await?;
                self.walkers.run(move || snapshot.file(&folder.join(&file), &limits)).await
            }
            Origin::Folder(root) => {
                let root = root.clone();
                self.walkers.run(move || read_one(&root, &folder.join(&file), &limits)).await
            }
            origin => {
                let unpacked = self.packages.unpacked(origin, &revision.id, credentials).await?;
                self.walkers.run(move || unpacked.file(&folder, &file, &limits)).await
            }
        }
    }

    /// A folder as it is now. Its revision is a digest of its files, so `head` and `tree` would read it twice.
    pub async fn folder_now(&self, root: &Path, path: &SubPath) -> Result<(Revision, Tree), Error> {
        let (tree, id) = self.folder(root, path).await?;
        Ok((Revision { name: None, id }, tree))
    }

    /// The exact version that a package stands for, by a listing that started at `not_before` or later.
    ///
    /// It is what the package's runner would take, so it may be less than seven days old.
    pub async fn pin(&self, package: &Package, not_before: Instant) -> Result<String, Error> {
        let (name, version) = (package.registry_name(), package.version.as_deref());
        match (package.exact_version(), package.ecosystem) {
            (Some(exact), _) => Ok(exact.to_owned()),
            (None, Ecosystem::Npm) => self.packages.npm.pin(name, version, not_before).await,
            (None, Ecosystem::Pypi) => self.packages.pypi.pin(name, version, not_before).await,
            (None, Ecosystem::Oci) => {
                Err(InvalidSpec
                    .because(format!("the image `{}` is not pinned here; name it by its digest", shown(name))))
            }
        }
    }

    /// What is at a URL that a plugin names. No credentials are sent, and the cap is that of one plugin.
    pub async fn download(&self, url: &str, fence: Option<Fence>) -> Result<Bytes, Error> {
        let (web, url) = (&self.packages.web, parse_url(url, "the bundle's URL")?);
        let _turn = web.turns.take(&url).await?;
        let access = http::Access::new(&url, &Credentials::default().within(fence));
        let request = http::Request::get(url, &access, self.limits.bytes.min(self.limits.download_bytes));
        Ok(web.client.send(request).await?.bytes().await?.into())
    }

    /// The latest versions of the first `limit` servers whose names hold `text`.
    pub async fn search_mcp_registry(&self, text: Option<&str>, limit: usize) -> Result<Vec<Listed>, Error> {
        self.packages.mcp.search(text, limit).await
    }

    /// The HTTP status with which a remote MCP server answers an `initialize` that has no credentials.
    /// `None` if the host rule forbids asking, or no answer comes within a few seconds.
    pub async fn probe_mcp(&self, url: &str) -> Option<u16> {
        mcp::probe(&self.packages.web, url).await
    }

    /// A tree's size shows only as it is read. So it is first taken for a small one, and large ones take turns.
    async fn walk(
        &self,
        walk: impl Fn(&Limits) -> Result<Tree, Error> + Clone + Send + 'static,
    ) -> Result<Tree, Error> {
        let (first, limits) = (walk.clone(), self.limits);
        match self.walkers.run(move || first(&limits.small())).await {
            Err(error) if error.kind() == LimitExceeded => self.large_walker.run(move || walk(&limits)).await,
            outcome => outcome,
        }
    }

    async fn folder(&self, root: &Path, path: &SubPath) -> Result<(Tree, String), Error> {
        let (root, path, limits) = (root.to_owned(), path.clone(), self.limits);
        let read = move || {
            let tree = read_folder(&root, &path, &limits)?;
            let id = tree.id().to_string();
            Ok((tree, id))
        };
        self.walkers.run(read).await
    }
}

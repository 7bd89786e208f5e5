//! The way in: hands each call to the source that the location names.

use std::path::Path;
use std::sync::Arc;

use plugate_core::Tree;
use tokio::time::Instant;

use crate::ErrorKind::RevisionUnavailable;
use crate::error::shown;
use crate::git::Git;
use crate::workers::Cores;
use crate::{Credentials, Error, HostRule, Limits, Location, Origin, Reference, Revision, SubPath, http, read_folder};

#[derive(Clone)]
pub struct Config {
    pub hosts: HostRule,
    pub limits: Limits,
    pub mirrors: Vec<http::Mirror>,
    pub progress: Option<http::OnProgress>,
}

impl Config {
    pub fn new(hosts: HostRule) -> Self {
        Self { hosts, limits: Limits::default(), mirrors: Vec::new(), progress: None }
    }
}

/// Reads sources. Clones share connections, caches and work in progress.
#[derive(Clone)]
pub struct Sources {
    git: Arc<Git>,
    walkers: Cores,
    limits: Limits,
    started: Instant,
}

impl Sources {
    /// Does no I/O and needs no runtime.
    pub fn new(config: Config) -> Self {
        let (client, limits) = (Arc::new(http::Client::new(&config)), config.limits);
        Self { git: Arc::new(Git::new(client, limits)), walkers: Cores::new(), limits, started: Instant::now() }
    }

    /// The newest revision of `name`, by a listing that started at `not_before` or later.
    ///
    /// No name means HEAD, which is reported under its branch's name. A folder is read anew each time,
    /// and its revision is its [`Tree::id`].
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
                let (_, id) = self.folder(root, &location.path).await?;
                Ok(Revision { name: None, id })
            }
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
                let (path, limits) = (location.path.clone(), self.limits);
                self.walkers.run(move || snapshot.tree(&path, &limits)).await
            }
            Origin::Folder(root) => match self.folder(root, &location.path).await? {
                (tree, id) if id == revision.id => Ok(tree),
                _ => Err(RevisionUnavailable.because(format!(
                    "the folder `{}` has changed since {}; read it again",
                    shown(root.as_os_str().as_encoded_bytes()),
                    shown(revision.short())
                ))),
            },
        }
    }

    /// The revision that `reference` stands for, and its files, for a program that asks once and ends:
    /// any listing of this run will do, and a folder is read a single time.
    pub async fn resolve(
        &self,
        location: &Location,
        reference: &Reference,
        credentials: &Credentials,
    ) -> Result<(Revision, Tree), Error> {
        let revision = match (&location.origin, reference.id.clone()) {
            (_, Some(id)) => Revision { name: reference.name.clone(), id },
            (Origin::Folder(root), None) => {
                let (tree, id) = self.folder(root, &location.path).await?;
                return Ok((Revision { name: None, id }, tree));
            }
            (_, None) => self.head(location, reference.name.as_deref(), credentials, self.started).await?,
        };
        let tree = self.tree(location, &revision, credentials).await?;
        Ok((revision, tree))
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

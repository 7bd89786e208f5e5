//! The sources that are fetched whole and then unpacked: all but git and folders.

use std::sync::Arc;

use plugate_core::Digest;
use tokio::time::Instant;

use crate::ErrorKind::InvalidSpec;
use crate::archive::{Packed, Unpacked, check_digest};
use crate::error::shown;
use crate::mcp::Mcp;
use crate::npm::Npm;
use crate::pypi::Pypi;
use crate::shared::{Downloads, Watches};
use crate::web::Web;
use crate::{ArchiveUrl, Credentials, Error, Origin, Registries, Revision, oci};

pub(crate) struct Packages {
    pub web: Arc<Web>,
    pub npm: Npm,
    pub pypi: Pypi,
    pub mcp: Mcp,
    heads: Watches<(Origin, Digest, Option<String>), Revision>,
    downloads: Downloads<(Origin, Digest, String), Unpacked>,
}

impl Packages {
    pub fn new(web: Web, Registries { npm, pypi, mcp }: Registries) -> Self {
        let web = Arc::new(web);
        Self {
            npm: Npm::new(Arc::clone(&web), npm),
            pypi: Pypi::new(Arc::clone(&web), pypi),
            mcp: Mcp { web: Arc::clone(&web), registry: mcp },
            heads: Watches::of_names(),
            downloads: Downloads::new(web.limits.unpacked_bytes, Unpacked::bytes),
            web,
        }
    }

    pub async fn head(
        self: &Arc<Self>,
        origin: &Origin,
        name: Option<&str>,
        credentials: &Credentials,
        not_before: Instant,
    ) -> Result<Revision, Error> {
        let name = origin.reference(name)?.name;
        let key = (origin.clone(), credentials.fingerprint(), name.clone());
        let (packages, credentials) = (Arc::clone(self), credentials.clone());
        match origin.clone() {
            Origin::Given(given) => Ok(of_content(given.digest())),
            Origin::ArchiveFile(path) => Ok(of_content(Packed::open(&self.web, path).await?.digest)),
            Origin::Archive(url) => self.heads.since(key, not_before, packages.newest_archive(url, credentials)).await,
            Origin::McpRegistry(server) => {
                let ask = async move { Ok(packages.mcp.fetch(&server, None, &credentials).await?.0) };
                self.heads.since(key, not_before, ask).await
            }
            Origin::Oci(repository) => {
                let ask = async move { oci::head(&packages.web, &repository, name.as_deref(), &credentials).await };
                self.heads.since(key, not_before, ask).await
            }
            // All names of a package share one document.
            Origin::Npm(package) => self.npm.head(&package, name.as_deref(), &credentials, not_before).await,
            Origin::Git(_) | Origin::Folder(_) => Err(misrouted()),
        }
    }

    pub async fn unpacked(
        self: &Arc<Self>,
        origin: &Origin,
        id: &str,
        credentials: &Credentials,
    ) -> Result<Arc<Unpacked>, Error> {
        let id = origin.reference(Some(id))?.id.ok_or_else(|| no_id(id))?;
        let key = (origin.clone(), credentials.fingerprint(), id.clone());
        let (packages, origin, credentials) = (Arc::clone(self), origin.clone(), credentials.clone());
        // A registry can delete a version at any time, and says so only with the entry itself.
        let is_kept = !matches!(origin, Origin::McpRegistry(_));
        let fetch = Box::pin(async move { packages.fetch(origin, &id, &credentials).await.map(Arc::new) });
        if is_kept { self.downloads.get(key, fetch).await } else { fetch.await }
    }

    /// Only a download tells the digest, so it is kept for the caller's next question.
    async fn newest_archive(self: Arc<Self>, url: ArchiveUrl, credentials: Credentials) -> Result<Revision, Error> {
        let packed = Packed::download(&self.web, &url, &credentials).await?;
        let (digest, web) = (packed.digest, Arc::clone(&self.web));
        let key = (Origin::Archive(url), credentials.fingerprint(), digest.to_string());
        self.downloads.get(key, async move { packed.unpack(&web, digest).await.map(Arc::new) }).await?;
        Ok(of_content(digest))
    }

    async fn fetch(&self, origin: Origin, id: &str, credentials: &Credentials) -> Result<Unpacked, Error> {
        let (web, digest) = (&*self.web, || id.parse::<Digest>().map_err(|_| no_id(id)));
        match origin {
            Origin::Archive(url) => Packed::download(web, &url, credentials).await?.unpack(web, digest()?).await,
            Origin::ArchiveFile(path) => Packed::open(web, path).await?.unpack(web, digest()?).await,
            Origin::Npm(package) => self.npm.fetch(&package, id, credentials).await,
            Origin::Oci(repository) => oci::fetch(web, &repository, digest()?, credentials).await,
            Origin::McpRegistry(server) => Ok(self.mcp.fetch(&server, Some(id), credentials).await?.1),
            Origin::Given(given) => {
                check_digest("the ConfigMap's content", given.digest(), digest()?)?;
                let limits = web.limits;
                web.unpackers.run(move || given.unpack(&limits)).await
            }
            Origin::Git(_) | Origin::Folder(_) => Err(misrouted()),
        }
    }
}

fn of_content(digest: Digest) -> Revision {
    Revision { name: None, id: digest.to_string() }
}

fn no_id(id: &str) -> Error {
    InvalidSpec.because(format!("`{}` can move, so it is not a revision; give a digest or an exact version", shown(id)))
}

fn misrouted() -> Error {
    InvalidSpec.because("this kind of source is not read as a package; report this as a bug")
}

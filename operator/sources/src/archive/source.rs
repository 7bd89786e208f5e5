//! An archive at a URL or on disk, which is known by the digest of its bytes.

use std::fs::File;
use std::path::PathBuf;

use plugate_core::Digest;

use super::{ArchiveUrl, Unpacked, digest_of, no_scratch};
use crate::ErrorKind::{InvalidPlugin, LimitExceeded, RevisionUnavailable};
use crate::folder::{named, unreadable};
use crate::http::Access;
use crate::limits::{Limit, Size};
use crate::web::{Web, save};
use crate::{Credentials, Error};

/// The bytes, not yet unpacked.
pub(crate) struct Packed {
    file: File,
    pub digest: Digest,
}

impl Packed {
    pub async fn download(web: &Web, url: &ArchiveUrl, credentials: &Credentials) -> Result<Self, Error> {
        let url = url.as_url();
        let _turn = web.turns.take(url).await?;
        let mut file = save(web.client.send(web.get(url.clone(), &Access::new(url, credentials))).await?).await?;
        web.unpackers.run(move || Ok(Self { digest: digest_of(&mut file).map_err(no_scratch)?, file })).await
    }

    pub async fn open(web: &Web, path: PathBuf) -> Result<Self, Error> {
        let max_bytes = web.limits.download_bytes;
        let open = move || {
            if !path.is_file() {
                return Err(InvalidPlugin.because(format!("there is no file at `{}`; check the path", named(&path))));
            }
            let mut file = File::open(&path).map_err(unreadable(&path))?;
            if file.metadata().map_err(unreadable(&path))?.len() > max_bytes {
                return Err(LimitExceeded.because(format!(
                    "`{}` is larger than the limit of {}; pack only what the plugin needs, {}",
                    named(&path),
                    Size(max_bytes),
                    Limit::DownloadSize.or_raise()
                )));
            }
            Ok(Self { digest: digest_of(&mut file).map_err(unreadable(&path))?, file })
        };
        web.unpackers.run(open).await
    }

    /// Bytes that were not asked for never reach a parser.
    pub async fn unpack(self, web: &Web, wanted: Digest) -> Result<Unpacked, Error> {
        check_digest("the archive", self.digest, wanted)?;
        let limits = web.limits;
        web.unpackers.run(move || Unpacked::archive(self.file, &limits)).await
    }
}

pub(crate) fn check_digest(what: &str, found: Digest, wanted: Digest) -> Result<(), Error> {
    if found == wanted {
        return Ok(());
    }
    Err(RevisionUnavailable.because(format!(
        "{what} has the digest {found}, not {wanted}; restore it, or if the change is meant, give the new digest"
    )))
}

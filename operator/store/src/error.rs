//! What can go wrong with a store. None of it means that something is absent.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Disk { action: &'static str, path: PathBuf, cause: io::Error },
    /// The cause may name the operator's account and endpoints, so it is not for tenants.
    #[error("cannot use the bucket: {0}")]
    Bucket(String),
    #[error("a bucket's URL is s3://BUCKET, gs://BUCKET or az://CONTAINER, with an optional /PREFIX and nothing else")]
    Url,
}

pub(crate) fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Disk { action, path: path.to_owned(), cause }
}

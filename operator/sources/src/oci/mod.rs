//! Pulls artifacts and images by the OCI distribution API, and checks every digest.

mod challenge;
mod manifest;
mod reference;
mod repository;
mod session;

use plugate_core::Digest;

use self::manifest::{Content, Layers, Manifest, Stack, mismatch};
pub use self::repository::OciRepository;
use self::session::Session;
use crate::ErrorKind::{InvalidPlugin, LimitExceeded};
use crate::archive::Unpacked;
use crate::http::host_of;
use crate::limits::{MIB, Size};
use crate::turns::Turn;
use crate::web::{Web, below, parse_json, save};
use crate::{Credentials, Error, Revision};

/// The size that the distribution specification expects every client to take.
const MANIFEST_BYTES: u64 = 4 * MIB;
const NESTED_INDEXES: usize = 4;
/// `oras push` makes a layer of each file, and each is a request.
const LAYERS: usize = 1024;

/// The digest of what `tag` names. That of an index is its own, as `crane digest` prints it.
pub(crate) async fn head(
    web: &Web,
    repository: &OciRepository,
    tag: Option<&str>,
    credentials: &Credentials,
) -> Result<Revision, Error> {
    let (_turn, tag) = (turn(web, repository).await?, tag.unwrap_or("latest"));
    let mut session = Session::new(&web.client, repository, credentials);
    // The fetch holds the manifest against it.
    let digest = match session.peek(tag).await? {
        Some(digest) => digest,
        None => {
            let body = session.get("manifests", tag, MANIFEST_BYTES).await?.bytes().await?;
            // Any page has a digest, and a login page's must not become a lock.
            parse_json::<Manifest>(&body, &host_of(&repository.registry))?.content()?;
            Digest::of(body)
        }
    };
    Ok(Revision { name: Some(tag.to_owned()), id: digest.to_string() })
}

pub(crate) async fn fetch(
    web: &Web,
    repository: &OciRepository,
    digest: Digest,
    credentials: &Credentials,
) -> Result<Unpacked, Error> {
    let _turn = turn(web, repository).await?;
    let mut session = Session::new(&web.client, repository, credentials);
    let layers = layers(&mut session, digest, &host_of(&repository.registry)).await?;
    let bytes = layers.descriptors.iter().fold(0, |sum: u64, layer| sum.saturating_add(layer.size));
    if bytes > web.limits.download_bytes || layers.descriptors.len() > LAYERS {
        return Err(LimitExceeded.because(format!(
            "{repository} holds more than the limit of {} or {LAYERS} layers; push the plugin's folder alone, {}",
            Size(web.limits.download_bytes),
            crate::limits::Limit::DownloadSize.or_raise()
        )));
    }
    let mut stack = Stack::new(&layers, &web.limits);
    for layer in layers.descriptors {
        let digest = layer.digest()?;
        let download = async { save(session.get("blobs", &digest.to_string(), layer.size).await?).await };
        // The cap is the size in the manifest, so what exceeds it is other content.
        let blob = download.await.map_err(|error| match error.kind() {
            LimitExceeded => mismatch("layer", digest),
            _ => error,
        })?;
        stack = web.unpackers.run(move || stack.add(&layer, blob)).await?;
    }
    Ok(stack.finish())
}

async fn layers(session: &mut Session<'_>, mut digest: Digest, host: &str) -> Result<Layers, Error> {
    for _ in 0..=NESTED_INDEXES {
        let body = session.get("manifests", &digest.to_string(), MANIFEST_BYTES).await?.bytes().await?;
        if Digest::of(&body) != digest {
            return Err(mismatch("manifest", digest));
        }
        match parse_json::<Manifest>(&body, host)?.content()? {
            Content::Index(chosen) => digest = chosen,
            Content::Layers(layers) => return Ok(layers),
        }
    }
    Err(InvalidPlugin
        .because(format!("the OCI indexes nest more than {NESTED_INDEXES} deep; name the manifest itself")))
}

async fn turn(web: &Web, repository: &OciRepository) -> Result<Turn, Error> {
    web.turns.take(&below(&repository.registry, repository.name.split('/'))).await
}

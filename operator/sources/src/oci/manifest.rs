//! Manifests and indexes, and how their layers become files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek};

use plugate_core::Digest;
use serde::Deserialize;

use crate::ErrorKind::{FetchFailed, InvalidPlugin};
use crate::archive::{Folder, Format, Layer, Root, Spool, Unpacked, digest_of, no_scratch};
use crate::error::shown;
use crate::{Error, Limits};

pub(super) const MEDIA_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

const IMAGE_CONFIGS: [&str; 2] =
    ["application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json"];
const EMPTY: &str = "application/vnd.oci.empty.v1+json";
const TITLE: &str = "org.opencontainers.image.title";
const ORAS_UNPACK: &str = "io.deis.oras.content.unpack";

/// A manifest or an index.
#[derive(Deserialize)]
pub(super) struct Manifest {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

/// Its `urls` are not read: content comes from the registry that the spec names.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    #[serde(default)]
    media_type: String,
    digest: String,
    pub size: u64,
    annotations: Option<BTreeMap<String, String>>,
    platform: Option<Platform>,
}

#[derive(Deserialize)]
struct Platform {
    #[serde(default)]
    os: String,
    #[serde(default)]
    architecture: String,
}

pub(super) enum Content {
    /// The manifest that an index leads to.
    Index(Digest),
    Layers(Layers),
}

pub(super) struct Layers {
    pub descriptors: Vec<Descriptor>,
    is_image: bool,
}

impl Manifest {
    pub fn content(self) -> Result<Content, Error> {
        match (self.manifests, self.layers) {
            (Some(manifests), None) => choose(&manifests)?.digest().map(Content::Index),
            (None, Some(mut descriptors)) => {
                descriptors.retain(|layer| layer.media_type != EMPTY || layer.annotation(TITLE).is_some());
                let is_image = self.config.is_some_and(|config| IMAGE_CONFIGS.contains(&&*config.media_type));
                Ok(Content::Layers(Layers { descriptors, is_image }))
            }
            // With both, two clients could take different files from one digest.
            _ => Err(InvalidPlugin
                .because("the OCI manifest must list either layers or manifests; push it again with a current tool")),
        }
    }
}

pub(super) fn is_manifest(media_type: &str) -> bool {
    MEDIA_TYPES.split(", ").any(|known| known.eq_ignore_ascii_case(media_type))
}

/// The same on every machine, since an inventory must not depend on where it is computed.
fn choose(manifests: &[Descriptor]) -> Result<&Descriptor, Error> {
    let rank = |manifest: &Descriptor| match manifest.platform.as_ref().map(|on| (&*on.os, &*on.architecture)) {
        Some(("linux", "amd64")) => Some(0),
        None => Some(1),
        // How BuildKit marks its attestations.
        Some(("unknown", "unknown")) => None,
        Some(_) => Some(2),
    };
    // An index may list content of any other type, which a client must pass over.
    let known = manifests.iter().filter(|it| it.media_type.is_empty() || is_manifest(&it.media_type));
    let best = known.filter_map(|manifest| Some((rank(manifest)?, manifest))).min_by_key(|(rank, _)| *rank);
    best.map(|(_, manifest)| manifest)
        .ok_or_else(|| InvalidPlugin.because("the OCI index lists no image or artifact; check the ref"))
}

impl Descriptor {
    pub fn digest(&self) -> Result<Digest, Error> {
        self.digest.parse().map_err(|_| {
            InvalidPlugin.because(format!(
                "the OCI manifest names content by `{}`; push it with sha256 digests",
                shown(&self.digest)
            ))
        })
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    /// The path of a layer that `oras push` made from a file, and not from a folder.
    fn file_name(&self) -> Option<&str> {
        self.annotation(TITLE).filter(|_| self.annotation(ORAS_UNPACK) != Some("true"))
    }

    fn check(&self, blob: &mut File) -> Result<(), Error> {
        let wanted = self.digest()?;
        if digest_of(blob).map_err(no_scratch)? == wanted {
            return Ok(());
        }
        Err(mismatch("layer", wanted))
    }
}

/// Unpacks one layer at a time, so that only one is ever on disk in its packed form.
pub(super) struct Stack {
    spool: Spool,
    top: Folder,
    is_image: bool,
    is_single: bool,
}

impl Stack {
    pub fn new(layers: &Layers, limits: &Limits) -> Self {
        let (is_image, is_single) = (layers.is_image, layers.descriptors.len() == 1);
        Self { spool: Spool::new(limits), top: Folder::default(), is_image, is_single }
    }

    /// This blocks.
    pub fn add(mut self, descriptor: &Descriptor, mut blob: File) -> Result<Self, Error> {
        descriptor.check(&mut blob)?;
        if self.is_image {
            let mut layer = Layer::of_image(&mut self.spool);
            layer.add_archive(blob)?;
            self.top.cover(layer.finish());
            return Ok(self);
        }
        // An artifact's layers have no order, so one may not replace what another holds.
        let mut layer = Layer::beside(self.top, &mut self.spool);
        match descriptor.file_name() {
            Some(path) if !(self.is_single && is_archive(&mut blob)?) => layer.add_loose_file(path, blob)?,
            _ => layer.add_archive(blob)?,
        }
        self.top = layer.finish();
        Ok(self)
    }

    pub fn finish(self) -> Unpacked {
        Unpacked::new(self.top, self.spool, Root::Guess)
    }
}

fn is_archive(blob: &mut File) -> Result<bool, Error> {
    let format = Format::of(BufReader::new(&mut *blob).fill_buf().map_err(no_scratch)?);
    blob.rewind().map_err(no_scratch)?;
    Ok(format.is_some())
}

pub(super) fn mismatch(what: &str, wanted: Digest) -> Error {
    FetchFailed.because(format!(
        "the {what} that the registry sent does not have the digest {wanted}; \
         it was damaged or replaced, so check the registry"
    ))
}

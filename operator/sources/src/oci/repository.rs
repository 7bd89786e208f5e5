//! The name of a repository in an OCI registry, and its tags and digests.

use std::fmt;
use std::str::FromStr;

use url::{Position, Url};

use super::reference::parse_reference;
use crate::ErrorKind::InvalidSpec;
use crate::web::parse_url;
use crate::{Error, Reference};

pub(super) const DOCKER_HUB: &str = "registry-1.docker.io";

const NAME_BYTES: usize = 255;

/// `[oci://]host/repository[:tag][@digest]`. `https://` or `http://` in the place of `oci://` allows
/// only that scheme.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OciRepository {
    pub(super) registry: Url,
    pub(super) scheme_is_written: bool,
    pub(super) name: String,
    written: Reference,
}

impl OciRepository {
    pub fn registry(&self) -> &Url {
        &self.registry
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What `text` says, with the tag and the digest that are written in the name.
    pub(crate) fn reference(&self, text: Option<&str>) -> Result<Reference, Error> {
        let Some(given) = text.map(parse_reference).transpose()? else { return Ok(self.written.clone()) };
        let unite = |written: &Option<String>, given: Option<String>| match (written, given) {
            (Some(written), Some(given)) if *written != given => Err(InvalidSpec.because(format!(
                "the OCI source says `{written}` and ref says `{given}`; give the tag and the digest in ref alone"
            ))),
            (written, given) => Ok(given.or_else(|| written.clone())),
        };
        Ok(Reference { name: unite(&self.written.name, given.name)?, id: unite(&self.written.id, given.id)? })
    }
}

impl FromStr for OciRepository {
    type Err = Error;

    /// No error repeats the host, since a password may have been written before it.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (scheme, text) = text.trim().split_once("://").unwrap_or(("oci", text.trim()));
        let (host, rest) = match text.split_once('/') {
            Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" || scheme != "oci" => (host, rest),
            _ => (DOCKER_HUB, text),
        };
        let host = if matches!(host, "docker.io" | "index.docker.io") { DOCKER_HUB } else { host };
        let scheme_is_written = scheme != "oci";
        let scheme = if scheme_is_written { scheme } else { "https" };
        let registry = parse_url(&format!("{scheme}://{host}/"), "the OCI registry's address")?;

        let (name, reference) = rest.split_at(rest.find([':', '@']).unwrap_or(rest.len()));
        let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
        let is_part = |part: &str| {
            part.starts_with(is_plain)
                && part.ends_with(is_plain)
                && part.chars().all(|character| is_plain(character) || "._-".contains(character))
        };
        let malformed = || {
            InvalidSpec.because(
                "that is not an OCI repository; write one such as `ghcr.io/acme/review-kit`, in lower case, \
                 and give a tag or a whole digest in ref",
            )
        };
        if !name.split('/').all(is_part) || name.len() > NAME_BYTES || host.contains(['?', '#']) {
            return Err(malformed());
        }
        let written = reference.get(1..).map(parse_reference).transpose().map_err(|_| malformed())?.unwrap_or_default();
        if reference.starts_with('@') && written.name.is_some() {
            return Err(malformed());
        }
        let name = if host == DOCKER_HUB && !name.contains('/') { format!("library/{name}") } else { name.to_owned() };
        Ok(Self { registry, scheme_is_written, name, written })
    }
}

impl fmt::Display for OciRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.scheme_is_written { self.registry.scheme() } else { "oci" };
        let host = &self.registry[Position::BeforeHost..Position::AfterPort];
        write!(f, "{scheme}://{}/{}", if host == DOCKER_HUB { "docker.io" } else { host }, self.name)?;
        self.written.name.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.written.id.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

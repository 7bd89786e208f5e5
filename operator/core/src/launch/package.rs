//! A package or an image, with the version that a command line asks for.

use std::fmt;

use super::spec::Spec;

/// Where a package is published.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Npm,
    Pypi,
    Oci,
}

/// A registry package or an image. Its `Display` text enters inventory digests, so it is a stored format.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Package {
    pub ecosystem: Ecosystem,
    /// A PyPI name is normalised and carries its extras, sorted: `pkg[a,b]`.
    pub name: String,
    /// An exact version, a range, a tag or an image digest. A PyPI version keeps its operator, and
    /// `pkg@1.2.3` reads as `==1.2.3`.
    pub version: Option<String>,
}

impl Package {
    /// What a launcher of `ecosystem` makes of `word`, if that is a registry's package with no placeholder.
    pub(crate) fn read(ecosystem: Ecosystem, word: &str) -> Option<Self> {
        match Spec::read(ecosystem, word) {
            Spec::Registry(package) => Some(package),
            Spec::Indirect(_) | Spec::Local | Spec::Elsewhere => None,
        }
    }

    /// The reverse of `Display`.
    pub fn from_key(key: &str) -> Option<Self> {
        match key.split_once(':')? {
            ("npm", word) => Self::read(Ecosystem::Npm, word),
            ("pypi", word) => Self::read(Ecosystem::Pypi, word),
            ("oci", word) => Self::read(Ecosystem::Oci, word),
            _ => None,
        }
    }

    /// Whether the version names one release, or one image by its digest.
    pub fn is_exact(&self) -> bool {
        self.exact_version().is_some()
    }

    /// The one release or digest that is named, without an operator.
    pub fn exact_version(&self) -> Option<&str> {
        let written = self.version.as_deref()?;
        match self.ecosystem {
            Ecosystem::Npm => Some(written.trim_start_matches(['=', 'v'])).filter(|version| is_semver(version)),
            Ecosystem::Pypi => Some(written.trim_start_matches('=')).filter(|version| is_python_release(version)),
            Ecosystem::Oci => Some(written).filter(|version| is_sha256(version)),
        }
    }

    /// The name that the registry knows, which has no extras.
    pub fn registry_name(&self) -> &str {
        self.name.split('[').next().unwrap_or_default()
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let version = self.version.as_deref().unwrap_or_default();
        let (scheme, separator) = match self.ecosystem {
            Ecosystem::Npm => ("npm", "@"),
            Ecosystem::Pypi if version.starts_with(['=', '<', '>', '~', '!']) => ("pypi", ""),
            Ecosystem::Pypi if is_python_release(version) => ("pypi", "=="),
            Ecosystem::Pypi => ("pypi", "@"),
            Ecosystem::Oci if version.contains(':') => ("oci", "@"),
            Ecosystem::Oci => ("oci", ":"),
        };
        let separator = if version.is_empty() { "" } else { separator };
        write!(f, "{scheme}:{}{separator}{version}", self.name)
    }
}

fn is_semver(version: &str) -> bool {
    let (core, labels) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    core.split('.').count() == 3
        && core.split('.').all(is_number)
        && labels.len() != 1
        && labels.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+.".contains(&byte))
}

/// Tells one version from a range, a wildcard or a tag. The index decides whether it exists.
pub(super) fn is_python_release(version: &str) -> bool {
    let version = version.trim_prefix('v');
    version.starts_with(|first: char| first.is_ascii_digit())
        && version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".!+-_".contains(&byte))
}

fn is_sha256(digest: &str) -> bool {
    digest
        .strip_prefix("sha256:")
        .is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')))
}

//! The name of an npm package, and the registry that holds it.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::Error;
use crate::ErrorKind::InvalidSpec;
use crate::error::shown;
use crate::web::{below, parse_url};

const NAME_BYTES: usize = 214;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NpmPackage {
    name: String,
    /// Ends with `/`.
    registry: Option<Url>,
}

impl NpmPackage {
    /// Without a registry, the package is in the configured one.
    pub fn new(name: &str, registry: Option<&str>) -> Result<Self, Error> {
        let is_part = |part: &str| {
            part.starts_with(|first| first != '.')
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
        };
        let well_formed = match name.strip_prefix('@').map(|scoped| scoped.split_once('/')) {
            Some(scoped) => scoped.is_some_and(|(scope, rest)| is_part(scope) && is_part(rest)),
            None => is_part(name),
        };
        if !well_formed || name.len() > NAME_BYTES {
            // What holds a colon may be a URL with a password.
            let text = if name.contains(':') { "that".to_owned() } else { format!("`{}`", shown(name)) };
            return Err(InvalidSpec.because(format!(
                "{text} is not an npm package's name; write `name` or `@scope/name`, and give a version in ref"
            )));
        }
        let registry = registry.map(|text| parse_url(text, "the npm registry's URL")).transpose()?;
        if registry.as_ref().is_some_and(|url| url.query().is_some()) {
            return Err(InvalidSpec.because("the npm registry's URL holds `?`; give a token in source.secretRef"));
        }
        Ok(Self { name: name.to_owned(), registry: registry.map(|url| below(&url, [""])) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn registry(&self) -> Option<&Url> {
        self.registry.as_ref()
    }

    /// In `registry`, unless it names its own.
    #[must_use]
    pub fn or_in(&self, registry: &Url) -> Self {
        Self { name: self.name.clone(), registry: self.registry.clone().or_else(|| Some(below(registry, [""]))) }
    }

    pub(super) fn unscoped(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

impl FromStr for NpmPackage {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let text = text.trim_prefix("npm:");
        let Some((_, address)) = text.split_once("://") else { return Self::new(text, None) };
        let path = address.trim_end_matches('/').split_once('/').map_or("", |(_, path)| path);
        let parts: Vec<_> = path.rsplitn(3, '/').collect();
        let name = match parts[..] {
            [name, scope, ..] if scope.starts_with('@') => format!("{scope}/{name}"),
            [name, ..] if !name.is_empty() => name.to_owned(),
            _ => return Err(InvalidSpec.because("the npm URL names no package; add `/name` or `/@scope/name`")),
        };
        let registry = text.trim_end_matches('/').strip_suffix(&name);
        Self::new(&name.replace("%2f", "/").replace("%2F", "/"), registry)
    }
}

impl fmt::Display for NpmPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.registry.as_ref().map_or("npm:", Url::as_str), self.name)
    }
}

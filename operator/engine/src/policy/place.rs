//! Sources and hosts in the form in which rules are held against them.
//!
//! An allowance is read narrowly and a revocation widely, so that no doubt about two spellings lets one through.

use std::fmt;

use percent_encoding::percent_decode_str;
use plugate_sources::{GitUrl, Origin, Url};

use crate::address::Address;

/// What starts the name of a source that has no host.
const KINDS: [&str; 5] = ["npm:", "mcp:", "configMap:", "folder:", "flux:"];
const DOCKER_HUB: [&str; 2] = ["registry-1.docker.io", "index.docker.io"];

/// A source, or in a rule all sources at and below it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Place {
    /// A host in lower case, or one of [`KINDS`].
    root: String,
    /// `None` for the scheme's own.
    port: Option<u16>,
    /// Percent-decoded.
    parts: Vec<String>,
}

impl Place {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "is not HOST[:PORT][/PATH], and starts with none of npm:, mcp:, configMap:, folder:, flux:";
        if text.contains(['*', '?', '#']) || text.contains(char::is_whitespace) {
            return Err("holds a wildcard, a query or a space; a source stands for all that is below it");
        }
        // A host of that name would never match, and a revocation would then do nothing.
        if KINDS.iter().any(|kind| kind.trim_end_matches(':').eq_ignore_ascii_case(text)) {
            return Err("needs a colon at its end");
        }
        if let Some((kind, path)) = KINDS.iter().find_map(|kind| Some((kind, text.strip_prefix(kind)?))) {
            return Ok(Self::named(kind, path));
        }
        let text = text.strip_prefix("oci://").unwrap_or(text);
        let url = text.parse::<GitUrl>().or_else(|_| format!("https://{text}").parse()).map_err(|_| FORM)?;
        Ok(Self::of_origin(&Origin::Git(url)))
    }

    pub fn of(address: &Address) -> Self {
        match address {
            Address::Origin(origin) => Self::of_origin(origin),
            Address::ConfigMap(object) => Self::named("configMap:", &object.name),
            Address::Flux(object) => Self::named("flux:", &format!("{}/{}", object.kind.kind, object.name)),
        }
    }

    pub fn of_origin(origin: &Origin) -> Self {
        let name = match origin {
            Origin::Npm(package) => package.name(),
            Origin::Oci(repository) => repository.name(),
            Origin::McpRegistry(server) => server.as_str(),
            _ => "",
        };
        match (origin.url(), origin) {
            (Some(url), _) => {
                let mut place = Self::of_url(url);
                place.parts.extend(parts(name));
                place
            }
            (None, Origin::Npm(_)) => Self::named("npm:", name),
            (None, Origin::McpRegistry(_)) => Self::named("mcp:", name),
            (None, Origin::Given(_)) => Self::named("configMap:", ""),
            (None, _) => Self::named("folder:", ""),
        }
    }

    pub fn of_url(url: &Url) -> Self {
        let host = host_of(url);
        let root = if DOCKER_HUB.contains(&host.as_str()) { "docker.io".to_owned() } else { host };
        Self { root, port: url.port(), parts: parts(&percent_decode_str(url.path()).decode_utf8_lossy()).collect() }
    }

    fn named(kind: &str, path: &str) -> Self {
        Self { root: kind.to_owned(), port: None, parts: parts(path).collect() }
    }

    /// Whether `other` is surely at or below this place.
    pub fn admits(&self, other: &Self) -> bool {
        // The URL's parser has resolved the plain ones. A server may resolve these.
        let climbs = |part: &String| part.starts_with("..") || part.contains(['\\', ';']) || part.contains("%2");
        let is_same = |(own, other): (&String, &String)| without_git(own) == without_git(other);
        (&self.root, self.port) == (&other.root, other.port)
            && self.parts.len() <= other.parts.len()
            && self.parts.iter().zip(&other.parts).all(is_same)
            && !other.parts.iter().any(climbs)
    }

    /// Whether `other` may be at or below this place.
    pub fn covers(&self, other: &Self) -> bool {
        (self.root == other.root || is_below(&other.root, &self.root)) && other.folded().starts_with(&self.folded())
    }

    /// The path as the most lenient of servers would read it.
    fn folded(&self) -> Vec<String> {
        let mut folded = Vec::new();
        for part in self.parts.iter().flat_map(|part| part.split('\\')) {
            match without_git(&part.split(';').next().unwrap_or_default().to_lowercase()) {
                ".." => drop(folded.pop()),
                "" | "." | "~" => {}
                part => folded.push(part.to_owned()),
            }
        }
        folded
    }

    /// Enough to write a rule by. The rest of a redirect's path may be a token.
    pub fn shortened(&self) -> Self {
        Self { parts: self.parts.iter().take(2).cloned().collect(), ..self.clone() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        let slash = if self.root.ends_with(':') || self.parts.is_empty() { "" } else { "/" };
        write!(f, "{}{port}{slash}{}", self.root, self.parts.join("/"))
    }
}

fn parts(path: &str) -> impl Iterator<Item = String> {
    path.split('/').filter(|part| !part.is_empty()).map(str::to_owned)
}

fn without_git(part: &str) -> &str {
    part.strip_suffix(".git").unwrap_or(part)
}

pub(super) fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().trim_end_matches('.').to_ascii_lowercase()
}

fn is_below(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

/// `mcp.acme.com`, or `*.acme.com`.
#[derive(Debug)]
pub(super) struct Hosts {
    domain: String,
    is_wild: bool,
}

impl Hosts {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let domain = text.strip_prefix("*.").unwrap_or(text);
        let url = Url::parse(&format!("https://{domain}")).ok().filter(|_| !domain.contains(['/', ':', '*', '@']));
        let url = url.ok_or("is not HOST or *.DOMAIN; leave out scheme, port and path")?;
        Ok(Self { domain: host_of(&url), is_wild: domain != text })
    }

    pub fn hold(&self, host: &str) -> bool {
        if self.is_wild { is_below(host, &self.domain) } else { host == self.domain }
    }

    /// As a revocation reads it: whoever owns a host can name any below it.
    pub fn cover(&self, host: &str) -> bool {
        self.hold(host) || is_below(host, &self.domain)
    }

    /// For a URL whose host a variable decides, as in `${URL:-https://mcp.acme.com}`.
    pub fn occur_in(&self, url: &str) -> bool {
        let words = url.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
        words
            .map(|word| word.trim_start_matches('-').trim_end_matches('.').to_lowercase())
            .any(|word| self.cover(&word))
    }
}

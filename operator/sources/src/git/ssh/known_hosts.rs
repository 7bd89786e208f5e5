//! The keys that a `known_hosts` file gives one host.

use aws_lc_rs::hmac;
use regex::Regex;
use russh::keys::ssh_key::known_hosts::{Entry, HostPatterns, KnownHosts, Marker};
use russh::keys::{Algorithm, PublicKey};
use url::Url;

/// Empty if the file does not know the host.
pub(super) struct HostKeys(Vec<PublicKey>);

impl HostKeys {
    /// Skips the lines that it cannot read, as ssh does. Host certificates are not asked for.
    pub fn of(url: &Url, known_hosts: &str) -> Self {
        let name = match url.port() {
            Some(port) => format!("[{}]:{port}", bare_host(url)),
            None => bare_host(url).to_owned(),
        };
        let entries: Vec<_> = KnownHosts::new(known_hosts).flatten().filter(|entry| names(entry, &name)).collect();
        let marked = |marker| entries.iter().filter(move |entry| entry.marker() == marker).map(Entry::public_key);
        let revoked = Self(marked(Some(&Marker::Revoked)).cloned().collect());
        Self(marked(None).filter(|key| !revoked.holds(key)).cloned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn holds(&self, key: &PublicKey) -> bool {
        self.0.iter().any(|known| known.key_data() == key.key_data())
    }

    /// Whether a host that signs this way could show a known key. One RSA key signs with several hashes.
    pub fn can_check(&self, algorithm: &Algorithm) -> bool {
        self.0.iter().any(|known| match (known.algorithm(), algorithm) {
            (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }) => true,
            (known, algorithm) => known == *algorithm,
        })
    }
}

/// Without the brackets that a URL puts around an IPv6 address.
pub(super) fn bare_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

fn names(entry: &Entry, name: &str) -> bool {
    match entry.host_patterns() {
        HostPatterns::HashedName { salt, hash } => {
            hmac::verify(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt), name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            patterns.iter().any(|pattern| fits(pattern, name))
                && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(|pattern| fits(pattern, name))
        }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern.eq_ignore_ascii_case(name);
    }
    let expression = regex::escape(&pattern.to_ascii_lowercase()).replace(r"\*", ".*").replace(r"\?", ".");
    Regex::new(&format!("^{expression}$")).is_ok_and(|expression| expression.is_match(name))
}

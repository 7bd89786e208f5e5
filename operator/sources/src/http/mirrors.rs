//! The administrator's rewriting of URL prefixes.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::Error;
use crate::ErrorKind::InvalidSpec;
use crate::credentials::same_origin;

/// `PREFIX=REPLACEMENT`: a request for a URL below the prefix goes to the same place below the replacement.
///
/// - Of several, the longest prefix wins. A prefix ends at a `/` of the path, or at its end.
/// - Only requests change. Revisions, digests and status keep the URL of the spec.
/// - A login or client certificate still goes only to the origin that the spec names, so a mirror
///   elsewhere gets none. A tenant's proxy is not used for a mirror.
/// - What lies below a replacement passes the host rule, plain http included, since the administrator
///   named it. The rest of that host does not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mirror {
    prefix: Url,
    replacement: Url,
}

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = |text: &str, schemes: &[&str]| {
            let url = Url::parse(text.trim()).ok().filter(|url| schemes.contains(&url.scheme()) && url.has_host())?;
            let has_login = url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty());
            (!has_login && url[Position::AfterPath..].is_empty()).then_some(url)
        };
        let mirror = text.split_once('=').and_then(|(prefix, replacement)| {
            let prefix = parse(prefix, &["https", "http", "ssh"])?;
            Some(Self { prefix, replacement: parse(replacement, &["https", "http"])? })
        });
        mirror.ok_or_else(|| {
            InvalidSpec.because(
                "a mirror is PREFIX=REPLACEMENT, two URLs with no login or query, \
                 such as `https://github.com/=https://git.internal/github/`",
            )
        })
    }
}

impl fmt::Display for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.prefix, self.replacement)
    }
}

/// Where a mirror has `url`. One that is on a mirror already stays, since mirrors link to themselves.
pub(super) fn locate(mirrors: &[Mirror], url: &Url) -> Option<Url> {
    let pairs = mirrors.iter().flat_map(|Mirror { prefix, replacement: to }| [(to, to), (prefix, to)]);
    let matches = pairs.filter_map(|(from, to)| Some((below(from, url)?, to)));
    let (rest, replacement) = matches.min_by_key(|(rest, _)| rest.len())?;
    let mut found = replacement.clone();
    found.set_path(&format!("{}{rest}", replacement.path().trim_end_matches('/')));
    found.set_query(url.query());
    Some(found)
}

/// The path of `url` after `prefix`.
pub(super) fn below<'a>(prefix: &Url, url: &'a Url) -> Option<&'a str> {
    let rest = url.path().strip_prefix(prefix.path().trim_end_matches('/'))?;
    // Some servers decode a path, or drop what follows a `;`, before they resolve `..`.
    let climbs = percent_decode_str(rest).decode_utf8_lossy().split(['/', '\\', ';']).any(|part| part == "..");
    (same_origin(prefix, url) && (rest.is_empty() || rest.starts_with('/')) && !climbs).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_that_ends_on_a_path_boundary_wins() {
        let mirrors = ["https://a.example=https://m.example/a/", "https://a.example/acme/=https://a.example/acme/copy"];
        let mirrors = mirrors.map(|mirror| mirror.parse().unwrap());
        for (url, found) in [
            ("https://a.example/acme/kit?x=1", Some("https://a.example/acme/copy/kit?x=1")),
            ("https://a.example/acme/copy/kit", Some("https://a.example/acme/copy/kit")),
            ("https://a.example/acme-two/@b%2fc", Some("https://m.example/a/acme-two/@b%2fc")),
            ("https://m.example/a/kit", Some("https://m.example/a/kit")),
            ("https://m.example/admin", None),
            ("https://m.example/a/..%2fadmin", None),
            ("https://a.example/..;/admin", None),
            ("https://a.example.org/acme", None),
            ("https://a.example:8443/acme", None),
        ] {
            assert_eq!(locate(&mirrors, &url.parse().unwrap()).as_ref().map(Url::as_str), found, "{url}");
        }
    }
}

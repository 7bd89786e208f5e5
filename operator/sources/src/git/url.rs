//! The URL of a repository.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::Error;
use crate::ErrorKind::InvalidSpec;

const MAX_BYTES: usize = 2048;

/// An http or https URL with no user info, query, fragment or trailing slash. It is safe to show.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GitUrl(Url);

impl GitUrl {
    pub(crate) fn as_url(&self) -> &Url {
        &self.0
    }
}

impl FromStr for GitUrl {
    type Err = Error;

    /// No error repeats the text, since a malformed URL can hold a password anywhere.
    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |why: &str| InvalidSpec.because(format!("the git URL {why}"));
        let text = text.trim();
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let like_scp = text.split('/').next().is_some_and(|host| host.contains('@') && host.contains(':'));
        match scheme.as_deref() {
            Some("https" | "http") => {}
            Some("file") => return Err(refuse("names a local file; give the repository's https:// URL")),
            Some("ssh" | "git+ssh" | "ssh+git") | None if scheme.is_some() || like_scp => {
                return Err(refuse("uses SSH, which is not supported; give the repository's https:// URL"));
            }
            _ => return Err(refuse("must start with https://, as in https://github.com/acme/review-kit")),
        }
        if text.len() > MAX_BYTES {
            return Err(refuse(&format!("is longer than {MAX_BYTES} bytes")));
        }
        // The parser would drop some of these and encode the others, and so fetch what was not written.
        if text.contains(|character: char| character.is_control() || character == '\\') {
            return Err(refuse("holds a backslash or a control character; remove it"));
        }
        let mut url = Url::parse(text).map_err(|error| refuse(&format!("is malformed: {error}")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refuse("holds a user name or password; put them in a Secret and name it in source.secretRef"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(refuse("holds `?` or `#`; give a branch in ref and a folder in source.path"));
        }
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(&path);
        Ok(Self(url))
    }
}

impl fmt::Display for GitUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

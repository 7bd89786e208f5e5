//! The URL of a repository.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use plugate_core::text;
use url::{Host, Url};

use crate::Error;
use crate::ErrorKind::InvalidSpec;

const MAX_BYTES: usize = 2048;

/// An http, https or SSH URL with no password, query, fragment or trailing slash. It is safe to show.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GitUrl {
    url: Url,
    /// Written as `user@host:path`, whose path starts at the user's home and not at the root.
    relative: bool,
}

impl GitUrl {
    pub(crate) fn as_url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn is_ssh(&self) -> bool {
        self.url.scheme() == "ssh"
    }

    pub(super) fn ssh_user(&self) -> &str {
        Some(self.url.username()).filter(|user| !user.is_empty()).unwrap_or("git")
    }

    /// The path as the server is told it.
    pub(super) fn ssh_path(&self) -> String {
        let path = percent_decode_str(self.url.path()).decode_utf8_lossy();
        path.strip_prefix('/').filter(|rest| self.relative || rest.starts_with('~')).unwrap_or(&path).to_owned()
    }

    /// The parser knows nothing of SSH, so it leaves the host and the port as they were spelled.
    fn checked_for_ssh(mut self) -> Result<Self, Error> {
        let host = self.url.host_str().and_then(|host| Host::parse(host).ok()).map(|host| host.to_string());
        let port = self.url.port().filter(|port| *port != 22);
        if host.is_none() || self.url.set_host(host.as_deref()).is_err() || self.url.set_port(port).is_err() {
            return Err(refuse("has no valid host"));
        }
        if !self.ssh_user().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte)) {
            return Err(refuse("has a user name with other characters than letters, digits and `-_.+`"));
        }
        let path = self.ssh_path();
        // A leading dash would make it an option of the command.
        if path.is_empty() || path.starts_with('-') || text::escape(&path) != path || path.contains(char::is_control) {
            return Err(refuse("needs a path that does not start with `-` and holds no control character"));
        }
        Ok(self)
    }
}

impl FromStr for GitUrl {
    type Err = Error;

    /// No error repeats the text, since a malformed URL can hold a password anywhere.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (spelled, relative) = with_scheme(text)?;
        if text.len() > MAX_BYTES {
            return Err(refuse(&format!("is longer than {MAX_BYTES} bytes")));
        }
        // The parser would drop some of these and encode the others, and so fetch what was not written.
        if text.contains(|character: char| character.is_control() || character == '\\') {
            return Err(refuse("holds a backslash or a control character; remove it"));
        }
        let mut url = Url::parse(&spelled).map_err(|error| refuse(&format!("is malformed: {error}")))?;
        if url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty()) {
            return Err(refuse(
                "holds a user name or password; remove all up to the `@`, and for a private repository put the \
                 login in a Secret and name it in source.secretRef",
            ));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(refuse("holds `?` or `#`; give a branch in ref and a folder in source.path"));
        }
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(&path);
        let parsed = Self { url, relative };
        if parsed.is_ssh() { parsed.checked_for_ssh() } else { Ok(parsed) }
    }
}

/// The text as the URL parser takes it, and whether its path is relative.
fn with_scheme(text: &str) -> Result<(String, bool), Error> {
    let other =
        || refuse("must start with https:// or ssh://, or be USER@HOST:PATH, as in https://github.com/acme/kit");
    if let Some((scheme, rest)) = text.split_once("://") {
        return match scheme.to_ascii_lowercase().as_str() {
            "https" | "http" => Ok((text.to_owned(), false)),
            "ssh" | "git+ssh" | "ssh+git" => Ok((format!("ssh://{rest}"), false)),
            "file" => Err(refuse("names a local file; give the repository's https:// URL")),
            _ => Err(other()),
        };
    }
    // The colons of an IPv6 address lie inside brackets.
    let colon = text.find("]:").map(|bracket| bracket + 1).or_else(|| text.find(':')).ok_or_else(other)?;
    let (login, path) = (&text[..colon], &text[colon + 1..]);
    if !login.contains('@') || login.contains('/') {
        return Err(other());
    }
    if path.split('/').any(|part| part == "..") {
        return Err(refuse("holds `..`; give the path from the root"));
    }
    Ok((format!("ssh://{login}/{}", path.trim_start_matches('/').replace('%', "%25")), !path.starts_with('/')))
}

fn refuse(why: &str) -> Error {
    InvalidSpec.because(format!("the git URL {why}"))
}

impl fmt::Display for GitUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.relative {
            true => write!(f, "{}:{}", self.url.authority(), self.ssh_path()),
            false => f.write_str(self.url.as_str().trim_end_matches('/')),
        }
    }
}

//! The URL of an archive.

use std::fmt;
use std::str::FromStr;

use url::{Position, Url};

use crate::Error;
use crate::web::parse_url;

/// An http or https URL with no user info. Its query may be a signature, so it is shown without one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ArchiveUrl(Url);

impl ArchiveUrl {
    pub fn as_url(&self) -> &Url {
        &self.0
    }
}

impl FromStr for ArchiveUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_url(text, "the archive's URL").map(Self)
    }
}

impl fmt::Display for ArchiveUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0[..Position::AfterPath])
    }
}

impl fmt::Debug for ArchiveUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

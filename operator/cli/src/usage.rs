//! Wrong usage that clap cannot see, since it depends on what an argument names.

use std::fmt;

/// It ends the command with exit code 2, as clap's own errors do.
#[derive(Debug)]
pub(crate) struct Usage(String);

impl Usage {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

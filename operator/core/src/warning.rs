//! What a person should know about a plugin, and where in its files.

use std::fmt;

use crate::{credentials, text};

/// A file of the plugin and, where one can be named, a line of it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
}

impl Place {
    pub fn file(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: None }
    }

    pub fn line(file: impl Into<String>, line: usize) -> Self {
        Self { file: file.into(), line: Some(line) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::escape(&self.file))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// Displays with the plugin's text escaped and its credentials masked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    message: String,
    pub place: Option<Place>,
}

impl Warning {
    pub fn new(place: impl Into<Option<Place>>, message: impl Into<String>) -> Self {
        Self { message: credentials::masked(&message.into()), place: place.into() }
    }

    /// Reports a part that an artifact leaves out.
    pub fn lost(place: impl Into<Option<Place>>, what: impl fmt::Display, why: impl fmt::Display) -> Self {
        Self::new(place, format!("does not carry over: {what}: {why}"))
    }

    pub fn message(&self) -> std::borrow::Cow<'_, str> {
        text::escape(&self.message)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())?;
        self.place.as_ref().map_or(Ok(()), |place| write!(f, " ({place})"))
    }
}

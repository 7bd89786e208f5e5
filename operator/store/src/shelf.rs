//! What a store needs of a folder or a bucket.

use std::fs::File;
use std::io::{self, Write};
use std::time::SystemTime;

use crate::Error;

/// Writes a file's bytes, as often as it is asked to.
pub(crate) type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub(crate) struct Listed {
    pub name: String,
    pub written: SystemTime,
    pub size: u64,
}

/// Names are relative paths, and each always stands for the same content. A file is complete or absent.
pub(crate) trait Shelf: Send + Sync {
    /// Whether it is known to be there, which takes no request.
    fn is_known(&self, name: &str) -> bool;

    /// A yes may be as old as the last listing.
    fn has(&self, name: &str) -> Result<bool, Error>;

    fn open(&self, name: &str) -> Result<Option<File>, Error>;

    /// When it returns, the file is there and counts as written now.
    fn write(&self, name: &str, content: Content<'_>) -> Result<(), Error>;

    /// What is absent counts as removed, here and in `discard`.
    fn remove(&self, name: &str) -> Result<(), Error>;

    fn list(&self, folder: &str) -> Result<Vec<Listed>, Error>;

    /// Moves it to the trash, where it counts as written now. At no moment is it in neither place.
    fn discard(&self, name: &str) -> Result<(), Error>;

    /// Brings it back from the trash, and says whether it is there now.
    fn restore(&self, name: &str) -> Result<bool, Error>;
}

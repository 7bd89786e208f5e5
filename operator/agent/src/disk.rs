//! File operations that the other modules share.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// `None` for what is not there.
pub(crate) fn found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// None for a folder that cannot be read.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Removes whatever is at `path`, read-only folders too. It follows no link.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match found(path.symlink_metadata())? {
        None => Ok(()),
        Some(about) if !about.is_dir() => fs::remove_file(path),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            set_mode(path, 0o700)?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
    }
}

/// A reader sees the old file or the new one, whole. `workshop` is a folder on the same disk.
pub(crate) fn replace(path: &Path, bytes: &[u8], mode: u32, workshop: &Path) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(workshop)?;
    file.write_all(bytes)?;
    set_mode(file.path(), mode)?;
    file.persist(path)?;
    Ok(())
}

/// A temporary folder that is removed whatever was put in it.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub fn private() -> io::Result<Self> {
        Ok(Self(Builder::new().prefix("plugate-").permissions(Permissions::from_mode(0o700)).tempdir()?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove(&self.0);
    }
}

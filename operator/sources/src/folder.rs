//! A folder on this machine as a source.

use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use plugate_core::{File, Gap, Tree};

use crate::ErrorKind::{FetchFailed, InvalidPlugin};
use crate::error::shown;
use crate::walk::{Entries, Entry, Store, read_file, walk};
use crate::{Error, Limits, SubPath};

const OWNER_EXECUTES: u32 = 0o100;

/// Reads `path` below `root` as a commit of `root` would give it. This blocks.
pub fn read_folder(root: &Path, path: &SubPath, limits: &Limits) -> Result<Tree, Error> {
    let (disk, root) = Disk::open(root)?;
    let mut tree = walk(disk, &root, path, limits)?;
    if path.is_root() {
        tree.folder = root.file_name().map(|name| name.to_string_lossy().into_owned());
    }
    Ok(tree)
}

/// This blocks.
pub(crate) fn read_one(root: &Path, path: &SubPath, limits: &Limits) -> Result<Option<Bytes>, Error> {
    let (disk, root) = Disk::open(root)?;
    read_file(disk, &root, path, limits)
}

struct Disk {
    has_submodules: bool,
}

impl Disk {
    fn open(root: &Path) -> Result<(Self, PathBuf), Error> {
        if !root.is_dir() {
            return Err(InvalidPlugin.because(format!("there is no folder at `{}`; check the path", named(root))));
        }
        let root = root.canonicalize().map_err(unreadable(root))?;
        Ok((Self { has_submodules: root.join(".gitmodules").is_file() }, root))
    }

    fn entry(&self, entry: &fs::DirEntry) -> io::Result<Entry<PathBuf>> {
        let (kind, path) = (entry.file_type()?, entry.path());
        Ok(if kind.is_file() {
            Entry::File(path)
        } else if kind.is_symlink() {
            Entry::Link(path)
        } else if !kind.is_dir() {
            Entry::Gap(Gap::Special)
        } else if self.has_submodules && path.join(".git").is_file() {
            // Checked out here, but its files are in no commit of this repository.
            Entry::Gap(Gap::Submodule)
        } else {
            Entry::Folder(path)
        })
    }
}

impl Store for Disk {
    type Id = PathBuf;

    fn list(&mut self, folder: &PathBuf) -> Result<Entries<PathBuf>, Error> {
        let list = || {
            let mut entries = Vec::new();
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                // Links are resolved against listings, so what is not listed cannot be reached.
                if entry.file_name() != ".git" {
                    entries.push((entry.file_name().into_vec(), self.entry(&entry)?));
                }
            }
            Ok(entries)
        };
        list().map_err(unreadable(folder))
    }

    fn link(&mut self, link: &PathBuf, max_bytes: u64) -> Result<Option<Vec<u8>>, Error> {
        let text = fs::read_link(link).map_err(unreadable(link))?.into_os_string().into_vec();
        Ok((text.len() as u64 <= max_bytes).then_some(text))
    }

    fn file(&mut self, path: &PathBuf, max_bytes: u64) -> Result<Option<File>, Error> {
        let read = || {
            let file = fs::File::open(path)?;
            let metadata = file.metadata()?;
            if metadata.len() > max_bytes {
                return Ok(None);
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            // The file may still be growing.
            file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
            let executable = metadata.permissions().mode() & OWNER_EXECUTES != 0;
            Ok((bytes.len() as u64 <= max_bytes).then(|| File::new(bytes, executable)))
        };
        read().map_err(unreadable(path))
    }
}

pub(crate) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| FetchFailed.because(format!("cannot read `{}`: {error}", named(path)))
}

pub(crate) fn named(path: &Path) -> String {
    shown(path.as_os_str().as_encoded_bytes())
}

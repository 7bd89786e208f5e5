//! A shelf on a disk.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, failed};
use crate::key::{FOLDERS, in_trash};
use crate::shelf::{Content, Listed, Shelf};

/// Starts the name of a file that is still being written.
const PARTIAL: &str = ".partial-";

pub(crate) fn is_partial(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|file| file.starts_with(PARTIAL))
}

pub(crate) struct Folder {
    root: PathBuf,
    /// Whether a write waits for the disk.
    is_durable: bool,
}

impl Folder {
    pub fn new(root: PathBuf, is_durable: bool) -> Result<Self, Error> {
        FOLDERS.iter().try_for_each(|folder| create(&root.join(folder)))?;
        Ok(Self { root, is_durable })
    }

    /// The folder may have been emptied under a running operator.
    fn make_room(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.root.join(name).parent().unwrap_or(&self.root).to_owned();
        create(&folder).map(|()| folder)
    }

    /// False if `from` is absent.
    fn rename(&self, from: &str, to: &str) -> Result<bool, Error> {
        let from = self.root.join(from);
        if absent_as_none(touch(&from)).map_err(failed("move", &from))?.is_none() {
            return Ok(false);
        }
        self.make_room(to)?;
        Ok(absent_as_none(fs::rename(&from, self.root.join(to))).map_err(failed("move", &from))?.is_some())
    }
}

impl Shelf for Folder {
    fn is_known(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    fn has(&self, name: &str) -> Result<bool, Error> {
        let path = self.root.join(name);
        path.try_exists().map_err(failed("look for", &path))
    }

    fn open(&self, name: &str) -> Result<Option<File>, Error> {
        let path = self.root.join(name);
        absent_as_none(File::open(&path)).map_err(failed("open", &path))
    }

    fn write(&self, name: &str, content: Content<'_>) -> Result<(), Error> {
        let path = self.root.join(name);
        if touch(&path).is_ok() {
            return Ok(());
        }
        let written = tempfile::NamedTempFile::with_prefix_in(PARTIAL, self.make_room(name)?).and_then(|partial| {
            // The file's own errors do not name the partial, which would make each failure's status differ.
            let mut buffered = BufWriter::with_capacity(256 << 10, partial.as_file());
            content(&mut buffered)?;
            let file = buffered.into_inner()?;
            if self.is_durable {
                file.sync_data()?;
            }
            Ok(partial.persist(&path)?)
        });
        written.map(drop).map_err(failed("write", &path))
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        let path = self.root.join(name);
        absent_as_none(fs::remove_file(&path)).map(drop).map_err(failed("remove", &path))
    }

    fn list(&self, folder: &str) -> Result<Vec<Listed>, Error> {
        let (path, mut listed) = (self.root.join(folder), Vec::new());
        for entry in absent_as_none(fs::read_dir(&path)).map_err(failed("list", &path))?.into_iter().flatten() {
            let entry = entry.map_err(failed("list", &path))?;
            if let Ok(metadata) = entry.metadata()
                && let Ok(written) = metadata.modified()
            {
                let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
                listed.push(Listed { name, written, size: metadata.len() });
            }
        }
        Ok(listed)
    }

    fn discard(&self, name: &str) -> Result<(), Error> {
        self.rename(name, &in_trash(name)).map(drop)
    }

    fn restore(&self, name: &str) -> Result<bool, Error> {
        // Another reader may have been first.
        Ok(self.rename(&in_trash(name), name)? || self.has(name)?)
    }
}

fn touch(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

/// Tenants' private repositories end up in here, so only the operator's user may enter.
pub(crate) fn create(folder: &Path) -> Result<(), Error> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed("create", folder))
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

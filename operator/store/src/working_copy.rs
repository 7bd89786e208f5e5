//! The files of a bucket that were used last, on a local disk. To lose any of them costs only a download.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use crate::error::{Error, failed};
use crate::folder::{self, Folder};
use crate::key::FOLDERS;
use crate::shelf::{Content, Shelf};

pub(crate) struct WorkingCopy {
    folder: Folder,
    limit: u64,
    /// Never less than what this process has left in the folder.
    bytes: Mutex<u64>,
}

impl WorkingCopy {
    /// The folder has the same name each time, so that a killed operator leaves none behind to fill the disk.
    pub fn within(parent: &Path, limit: u64) -> Result<Self, Error> {
        let user = tempfile::tempfile_in(parent).and_then(|own| own.metadata()).map_err(failed("write in", parent))?;
        let root = parent.join(format!("plugate-bucket-{}", user.uid()));
        folder::create(&root)?;
        // Anyone can foresee that name, and `parent` may be everyone's.
        let found = fs::symlink_metadata(&root).map_err(failed("use", &root))?;
        if !found.is_dir() || found.uid() != user.uid() || found.mode() & 0o007 != 0 {
            let cause = "it is not this user's private folder; remove it, or set TMPDIR";
            return Err(failed("use", &root)(io::Error::new(ErrorKind::PermissionDenied, cause)));
        }
        let copy = Self { folder: Folder::new(root, false)?, limit, bytes: Mutex::default() };
        Ok(Self { bytes: copy.trim()?.into(), ..copy })
    }

    pub fn open(&self, name: &str) -> Option<File> {
        let file = self.folder.open(name).ok()??;
        file.set_modified(SystemTime::now()).ok().map(|()| file)
    }

    pub fn remove(&self, name: &str) {
        complain(self.folder.remove(name));
    }

    pub fn add(&self, name: &str, content: Content<'_>) {
        complain(self.folder.write(name, content).and_then(|()| {
            let size = self.open(name).and_then(|file| file.metadata().ok()).map_or(0, |metadata| metadata.len());
            let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
            *bytes += size;
            if *bytes > self.limit {
                *bytes = self.trim()?;
            }
            Ok(())
        }));
    }

    /// Goes well below the limit, so that the folder is seldom listed. Returns the bytes that are left.
    fn trim(&self) -> Result<u64, Error> {
        let mut files = Vec::new();
        for folder in FOLDERS {
            files.extend(self.folder.list(folder)?);
        }
        files.sort_by_key(|file| file.written);
        let mut bytes = files.iter().map(|file| file.size).sum();
        for oldest in files {
            if bytes > self.limit / 4 * 3 {
                self.folder.remove(&oldest.name)?;
                bytes -= oldest.size;
            }
        }
        Ok(bytes)
    }
}

fn complain(outcome: Result<(), Error>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "the bucket's working copy is failing; check TMPDIR");
    }
}

//! The synced folder's own part: the lock, the state and the verified archives that repairs are made from.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use plugate_core::Digest;
use plugate_core::set::Index;
use serde::{Deserialize, Serialize};

use super::archive::Artifact;
use super::server::Origin;
use crate::home::Record;
use crate::{disk, layout};

const OWN: &str = ".plugate-sync";
const STATE: &str = "state.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// What the folder holds.
    pub held: Option<Index>,
    /// When the operator last answered.
    pub confirmed: Option<SystemTime>,
    /// Of the files that were last written. Any difference from them on disk is damage.
    pub written: Option<Digest>,
    pub origin: Option<Origin>,
    pub home: Record,
}

pub(super) struct Folder {
    pub path: PathBuf,
    own: PathBuf,
    /// Whether no sync has been here before.
    pub is_new: bool,
    /// The folders that opening it made, innermost first.
    made: Vec<PathBuf>,
    _lock: File,
}

impl Folder {
    pub fn is_ours(path: &Path) -> bool {
        path.join(OWN).symlink_metadata().is_ok_and(|about| about.is_dir())
    }

    pub fn open(path: &Path) -> Result<Self> {
        let (shown, own) = (path.display(), path.join(OWN));
        let cannot = || format!("cannot write to {shown}");
        let made = path.ancestors().take_while(|it| it.symlink_metadata().is_err()).map(Path::to_owned).collect();
        fs::create_dir_all(path).with_context(cannot)?;
        let is_new = !Self::is_ours(path);
        if is_new {
            if let Some(file) = first_file(path).with_context(cannot)?.filter(|_| !Self::is_ours(path)) {
                bail!("{shown} holds files of someone else, such as {}; name an empty folder", file.display());
            }
            DirBuilder::new().mode(0o700).recursive(true).create(&own).with_context(cannot)?;
        }
        let lock = File::create(own.join("lock")).with_context(cannot)?;
        let taken = lock.try_lock();
        ensure!(!matches!(taken, Err(TryLockError::WouldBlock)), "another sync is at work in {shown}; stop it first");
        taken.with_context(|| format!("cannot lock {shown}"))?;
        let folder = Self { path: path.to_owned(), own, is_new, made, _lock: lock };
        // A run that was killed may have left a withdrawn set there.
        disk::remove(&folder.workshop().with_context(cannot)?).with_context(cannot)?;
        Ok(folder)
    }

    /// For what is being written, and for what is on its way out.
    pub fn workshop(&self) -> io::Result<PathBuf> {
        self.part("work")
    }

    fn part(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.own.join(name);
        DirBuilder::new().mode(0o700).recursive(true).create(&path)?;
        Ok(path)
    }

    /// A state that cannot be read vouches for nothing, like one that is not there.
    pub fn state(&self) -> State {
        state_in(&self.path)
    }

    pub fn save(&self, state: &State) -> io::Result<()> {
        disk::replace(&self.own.join(STATE), &serde_json::to_vec(state)?, 0o600, &self.workshop()?)
    }

    /// `None` if it is missing or damaged.
    pub fn artifact(&self, digest: Digest) -> Option<Artifact> {
        Artifact::read(fs::read(self.own.join("artifacts").join(digest.hex())).ok()?, digest).ok()
    }

    pub fn store(&self, artifact: &Artifact) -> io::Result<()> {
        disk::replace(&self.part("artifacts")?.join(artifact.digest.hex()), &artifact.packed, 0o600, &self.workshop()?)
    }

    pub fn keep_only(&self, digests: impl Iterator<Item = Digest>) -> io::Result<()> {
        let names: Vec<_> = digests.map(|digest| digest.hex()).collect();
        for entry in fs::read_dir(self.part("artifacts")?)? {
            let entry = entry?;
            if !names.iter().any(|name| entry.file_name() == name.as_str()) {
                disk::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Takes back what opening it did.
    pub fn abandon(&self) -> io::Result<()> {
        disk::remove(&self.own)?;
        // Another set may have moved in beside this one.
        let _ = self.made.iter().try_for_each(fs::remove_dir);
        Ok(())
    }

    pub fn clear(&self) -> io::Result<()> {
        layout::TOP.iter().try_for_each(|part| disk::remove(&self.path.join(part)))
    }

    pub fn delete(self) -> io::Result<()> {
        self.clear()?;
        disk::remove(&self.own)?;
        // It may be a mount point, or hold what someone put beside the set.
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }
}

fn state_in(folder: &Path) -> State {
    let bytes = fs::read(folder.join(OWN).join(STATE)).ok();
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// What the folders at `NAMESPACE/SET` below `root` hold. It takes no lock, since a state is replaced whole.
pub(super) fn sets_in(root: &Path) -> Vec<Index> {
    let folders = disk::children(root).flat_map(|namespace| disk::children(&namespace));
    let mut sets: Vec<_> = folders.filter_map(|folder| state_in(&folder).held).collect();
    sets.sort_by(|one, other| (&one.namespace, &one.name).cmp(&(&other.namespace, &other.name)));
    sets
}

/// A new volume has `lost+found`, and the empty folders that the kubelet makes for mounts.
fn first_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            return Ok(Some(entry.path()));
        }
        if entry.file_name() != "lost+found"
            && let Some(file) = first_file(&entry.path())?
        {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

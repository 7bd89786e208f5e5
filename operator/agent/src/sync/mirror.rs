//! Making the disk equal to a layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use plugate_core::{File, folders_of};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::folder::Folder;
use crate::disk;
use crate::layout::{CURRENT, Layout, TOP};

const FOLDER_MODE: u32 = 0o755;

/// What the disk says of every path, without reading any file.
#[derive(Default, PartialEq)]
pub(super) struct Scan(BTreeMap<PathBuf, Stamp>);

#[derive(PartialEq)]
struct Stamp {
    is_folder: bool,
    is_file: bool,
    mode: u32,
    size: u64,
    inode: u64,
    /// Unlike the time of the last write, this cannot be set back.
    changed: (i64, i64),
}

/// How the disk differs from a layout. Folders come before what they hold.
#[derive(Default)]
pub(super) struct Difference<'a> {
    extra: Vec<PathBuf>,
    folders: Vec<&'a str>,
    files: Vec<(&'a str, &'a File)>,
}

impl Scan {
    /// What cannot be read counts as missing.
    pub fn of(root: &Path) -> Self {
        let (mut scan, mut waiting) = (Self::default(), TOP.map(PathBuf::from).to_vec());
        while let Some(path) = waiting.pop() {
            let Ok(about) = root.join(&path).symlink_metadata() else { continue };
            if about.is_dir() {
                let entries = fs::read_dir(root.join(&path)).into_iter().flatten().flatten();
                waiting.extend(entries.map(|entry| path.join(entry.file_name())));
            }
            scan.0.insert(path, Stamp::of(&about));
        }
        scan
    }

    pub fn has_set(&self) -> bool {
        self.0.contains_key(Path::new(CURRENT))
    }

    pub fn compare<'a>(&self, root: &Path, layout: &'a Layout) -> Difference<'a> {
        let folders: BTreeSet<&str> = layout.files.keys().flat_map(|path| folders_of(path)).collect();
        let belongs = |path: &Path, stamp: &Stamp| {
            let path = path.to_str().unwrap_or_default();
            stamp.is_folder && folders.contains(path) || stamp.is_file && layout.files.contains_key(path)
        };
        let is_folder =
            |path: &str| self.0.get(Path::new(path)).is_some_and(|it| it.is_folder && it.mode == FOLDER_MODE);
        let is_file = |path: &str, file: &File| {
            let looks_right = |it: &Stamp| it.is_file && it.mode == mode(file) && it.size == file.bytes().len() as u64;
            self.0.get(Path::new(path)).is_some_and(looks_right)
                && fs::read(root.join(path)).is_ok_and(|bytes| bytes == *file.bytes())
        };
        let files = layout.files.iter().map(|(path, file)| (path.as_str(), file));
        Difference {
            extra: self.0.iter().filter(|(path, stamp)| !belongs(path, stamp)).map(|(path, _)| path.clone()).collect(),
            folders: folders.iter().copied().filter(|path| !is_folder(path)).collect(),
            files: files.filter(|(path, file)| !is_file(path, file)).collect(),
        }
    }
}

impl Stamp {
    fn of(about: &Metadata) -> Self {
        Self {
            is_folder: about.is_dir(),
            is_file: about.is_file(),
            // In a pod with an fsGroup, folders inherit the set-group-ID bit.
            mode: about.mode() & if about.is_dir() { 0o777 } else { 0o7777 },
            size: about.size(),
            inode: about.ino(),
            changed: (about.ctime(), about.ctime_nsec()),
        }
    }
}

fn mode(file: &File) -> u32 {
    if file.executable() { 0o755 } else { 0o644 }
}

impl Difference<'_> {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let wanted = self.folders.iter().chain(self.files.iter().map(|(path, _)| path));
        self.extra.iter().map(PathBuf::as_path).chain(wanted.map(Path::new))
    }

    /// The paths worth a report. Python adds its caches whenever a client runs a hook, and they would hide the rest.
    pub fn damage(&self) -> impl Iterator<Item = &Path> {
        let caches: BTreeSet<_> = self.extra.iter().map(PathBuf::as_path).filter(|it| is_python_cache(it)).collect();
        self.paths().filter(move |path| !caches.contains(path))
    }

    /// Path by path, which suits damage, and the folders that a pod has mounted and that must not be replaced.
    pub fn mend(&self, folder: &Folder) -> io::Result<()> {
        self.remove_extra(folder)?;
        self.folders.iter().try_for_each(|path| make_folder(&folder.path.join(path)))?;
        let workshop = folder.workshop()?;
        let write =
            |(path, file): &(&str, &File)| disk::replace(&folder.path.join(path), file.bytes(), mode(file), &workshop);
        self.files.iter().try_for_each(write)
    }

    fn remove_extra(&self, folder: &Folder) -> io::Result<()> {
        self.extra.iter().try_for_each(|path| disk::remove(&folder.path.join(path)))
    }

    /// Replaces the set in one step, and then mends the rest.
    pub fn swap(mut self, folder: &Folder, layout: &Layout) -> io::Result<()> {
        if self.paths().any(|path| path.starts_with(CURRENT)) {
            let stage = folder.workshop()?;
            let swapped = self.exchange_set(&folder.path, &stage, layout);
            let cleared = disk::remove(&stage);
            if swapped.is_err() {
                // On a full disk, too, what is withdrawn must go.
                let is_in_plugin = |path: &str| layout.roots.iter().any(|root| Path::new(path).starts_with(root));
                if !self.files.iter().any(|(path, _)| is_in_plugin(path)) {
                    return self.mend(folder);
                }
                self.remove_extra(folder)?;
            }
            swapped.and(cleared)?;
        }
        self.extra.retain(|path| !path.starts_with(CURRENT));
        self.folders.retain(|path| !is_in_set(path));
        self.files.retain(|(path, _)| !is_in_set(path));
        self.mend(folder)
    }

    fn exchange_set(&self, root: &Path, stage: &Path, layout: &Layout) -> io::Result<()> {
        let (new, old) = (stage.join(CURRENT), root.join(CURRENT));
        disk::remove(&new)?;
        let mut made = BTreeSet::new();
        for (path, file) in layout.files.iter().filter(|(path, _)| is_in_set(path)) {
            folders_of(path).filter(|it| made.insert(*it)).try_for_each(|it| make_folder(&stage.join(it)))?;
            let path = stage.join(path);
            fs::File::create_new(&path)?.write_all(file.bytes())?;
            disk::set_mode(&path, mode(file))?;
        }
        if exchange(&new, &old).is_err() {
            // The first set, or a disk that cannot exchange: for a moment there is none, but never half of one.
            disk::found(fs::rename(&old, stage.join("old")))?;
            return fs::rename(new, old);
        }
        // A running server has its plugin's folder as its working folder, so an unchanged one is put back.
        let touched: BTreeSet<&Path> = self.paths().flat_map(Path::ancestors).collect();
        let mut unchanged = layout.roots.iter().filter(|path| made.contains(path.as_str()));
        unchanged.try_for_each(|path| match touched.contains(Path::new(path)) {
            true => Ok(()),
            false => exchange(&stage.join(path), &root.join(path)),
        })
    }
}

fn is_python_cache(path: &Path) -> bool {
    let is_compiled = path.extension().is_some_and(|extension| extension == "pyc");
    let folder = if is_compiled { path.parent() } else { Some(path) };
    folder.is_some_and(|folder| folder.ends_with("__pycache__"))
}

fn is_in_set(path: &str) -> bool {
    Path::new(path).starts_with(CURRENT)
}

/// Unlike turning a link, this keeps every real path the same, and clients hold on to real paths.
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    disk::set_mode(path, FOLDER_MODE)
}

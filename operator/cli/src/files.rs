//! The manifests that a command line names: in folders, at a git revision, and written back.

use std::fs;
use std::io::{BufRead, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use plugate_core::text;

use crate::installs;

/// `paths`, with the manifests below each folder in its place.
pub(crate) fn expand(paths: &[String]) -> anyhow::Result<Vec<String>> {
    let mut files = Vec::new();
    for path in paths {
        match Path::new(path).is_dir() {
            true => walk(Path::new(path), &mut files).with_context(|| format!("cannot read the folder {path}"))?,
            false => files.push(path.clone()),
        }
    }
    // A folder and a file in it may both be named.
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.into())));
    Ok(files)
}

fn walk(folder: &Path, files: &mut Vec<String>) -> std::io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| entry.file_name() != ".git") {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            walk(&path, files)?;
        } else if has_extension(&path) && path.is_file() && is_manifest(&fs::read(&path)?) {
            files.push(path.display().to_string());
        }
    }
    Ok(())
}

fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// Another tool's template is passed over. A broken file that may hold one of our objects never is.
fn is_manifest(bytes: &[u8]) -> bool {
    let is_yaml = |text: &str| text.contains("apiVersion") && installs::parse(text).is_ok();
    may_hold("PluginInstall", bytes) || may_hold("PluginPolicy", bytes) || text::utf8(bytes).is_ok_and(is_yaml)
}

/// A file that is not UTF-8 may hold anything, so it is taken along, and [`text_of`] refuses it by name.
pub(crate) fn may_hold(kind: &str, bytes: &[u8]) -> bool {
    text::utf8(bytes).ok().is_none_or(|text| text.contains(kind))
}

/// A file, or `-` for standard input. A byte-order mark stays, so that an edit keeps it.
pub(crate) fn text_of(file: &str) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    match file {
        "-" => std::io::stdin().read_to_end(&mut bytes),
        file => fs::File::open(file)?.read_to_end(&mut bytes),
    }?;
    Ok(text::utf8_with_mark(&bytes).map_err(anyhow::Error::msg)?.to_owned())
}

/// Copies into `folder` the manifests that `paths` held at a git revision.
pub(crate) fn at_revision(revision: &str, paths: &[String], folder: &Path) -> anyhow::Result<Vec<String>> {
    let whole = paths.iter().map(|path| fs::canonicalize(path).with_context(|| format!("{path} is no file in git")));
    let paths = whole.collect::<anyhow::Result<Vec<_>>>()?;
    let inside = paths.iter().flat_map(|path| path.ancestors()).find(|path| path.is_dir()).context("name a file")?;
    let git = || {
        let mut git = Command::new("git");
        git.arg("-C").arg(inside).arg("--literal-pathspecs");
        git
    };
    let listing = output(git().args(["ls-tree", "-r", "-z", "--end-of-options", revision]).args(&paths))?;
    let (mut wanted, mut names) = (tempfile::tempfile()?, Vec::new());
    for row in String::from_utf8_lossy(&listing).split('\0') {
        // `MODE blob ID\tPATH`; a link's mode starts with 12.
        let Some((about, path)) = row.split_once('\t').filter(|(about, _)| about.starts_with("10")) else { continue };
        let name = Path::new(path).file_name().unwrap_or_default();
        if has_extension(Path::new(path)) || paths.iter().any(|named| named.file_name() == Some(name)) {
            writeln!(wanted, "{}", about.rsplit(' ').next().unwrap_or_default())?;
            names.push(folder.join(format!("{}-{}", names.len(), name.display())));
        }
    }
    wanted.rewind()?;
    let blobs = output(git().args(["cat-file", "--batch=%(objectsize)"]).stdin(wanted))?;
    let (mut blobs, mut files) = (blobs.as_slice(), Vec::new());
    for name in names {
        let (mut size, mut content) = (String::new(), Vec::new());
        blobs.read_line(&mut size)?;
        let size = size.trim().parse().with_context(|| format!("git says {}", size.trim()))?;
        blobs.by_ref().take(size).read_to_end(&mut content)?;
        blobs.skip_until(b'\n')?;
        if is_manifest(&content) {
            fs::write(&name, content)?;
            files.push(name.display().to_string());
        }
    }
    Ok(files)
}

fn output(git: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = git.stderr(Stdio::piped()).output().context("cannot run git; install it, or use --base-file")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}; in a shallow clone, fetch that revision first", complaint.trim());
    Ok(output.stdout)
}

/// Puts `new` in the place of `old` in one step, through a link and with the same mode.
pub(crate) fn replace(file: &str, old: &str, new: &str) -> anyhow::Result<()> {
    let path = fs::canonicalize(file)?;
    let mut next = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    next.write_all(new.as_bytes())?;
    next.as_file().set_permissions(path.metadata()?.permissions())?;
    next.as_file().sync_all()?;
    ensure!(fs::read(&path)? == old.as_bytes(), "it was edited meanwhile; run the command again");
    next.persist(&path)?;
    Ok(())
}

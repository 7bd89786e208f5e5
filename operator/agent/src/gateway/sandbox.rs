//! Keeping local servers, which are all one user, from each other and from the gateway.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::{iter, thread};

use anyhow::{Context, Result, anyhow, ensure};
use plugate_core::gateway::spelled;
use tokio::process::{Child, Command};
use tokio::runtime::Handle;

use super::Options;
use super::snapshot::private_folder;
use crate::disk;

/// What programs expect to write to anywhere.
const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/shm"];

pub(super) struct Sandbox {
    /// Each of these two holds a folder for each plugin.
    lasting: PathBuf,
    temporary: PathBuf,
    token_file: PathBuf,
    shared: Vec<PathBuf>,
    is_on: bool,
}

/// The folders that one plugin's servers write to.
pub(super) struct Quarters {
    pub data: PathBuf,
    pub home: PathBuf,
    /// Outside the state folder, whose path is too long for a socket's.
    pub temporary: PathBuf,
    /// Holds the first two. A server could make either a link, so access is given to this one.
    lasting: PathBuf,
}

impl Sandbox {
    pub fn new(options: &Options, state: &Path, temporary: &Path) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
        let (state, temporary) = (real(state)?, real(temporary)?);
        let token_file = path::absolute(&options.token_file)?;
        let kept = [real(&options.folder)?, state.clone(), temporary.clone()];
        let shared = options.writable.iter().map(|folder| real(folder)).collect::<Result<Vec<_>>>()?;
        for kept in kept.into_iter().chain(places(&token_file)) {
            let overlaps = shared.iter().any(|folder| folder.starts_with(&kept) || kept.starts_with(folder));
            ensure!(!overlaps, "--allow-write would open {} to every server; name another folder", kept.display());
        }
        Ok(Self { lasting: state.join("own"), temporary, token_file, shared, is_on: options.is_sandboxed })
    }

    pub fn quarters(&self, plugin: &str) -> Result<Quarters> {
        let [lasting, temporary] = [&self.lasting, &self.temporary].map(|base| base.join(spelled(plugin)));
        let (data, home) = (lasting.join("data"), lasting.join("home"));
        for folder in [&data, &home, &temporary] {
            private_folder(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        Ok(Quarters { data, home, temporary, lasting })
    }

    /// Restrictions bind the thread that takes them on, and its children. So a thread is spent on each server.
    pub fn spawn(&self, command: &mut Command, quarters: &Quarters) -> Result<Child> {
        let runtime = Handle::current();
        let spawn = || {
            if self.is_on {
                let hidden = places(&self.token_file).chain([self.lasting.clone(), self.temporary.clone()]);
                let own = [&quarters.lasting, &quarters.temporary].into_iter().chain(&self.shared);
                let writable = Vec::from_iter(own.map(PathBuf::as_path).chain(DEVICES.map(Path::new)));
                restrict(&all_but(&Vec::from_iter(hidden)), &writable).context(
                    "its sandbox needs Linux 5.19 or later with Landlock on; \
                     with --no-sandbox, servers run without one and can read each other's secrets",
                )?;
            }
            let _entered = runtime.enter();
            Ok(command.spawn()?)
        };
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, spawn)?.join().map_err(|_| anyhow!("its sandbox failed"))?
        })
    }
}

/// Where a file is named, and where its bytes are. They differ for a link, as in a Secret's volume.
fn places(file: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let named = file.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(file.file_name()?)));
    iter::chain(named, file.canonicalize().ok())
}

/// Landlock can only allow, so this lists what lies beside each hidden path and beside each folder above one.
/// A link is left out: what it points to is allowed or hidden in its own place.
fn all_but(hidden: &[PathBuf]) -> Vec<PathBuf> {
    let above = BTreeSet::from_iter(hidden.iter().flat_map(|path| path.ancestors().skip(1)));
    let is_apart = |path: &PathBuf| hidden.iter().all(|it| !it.starts_with(path) && !path.starts_with(it));
    above.into_iter().flat_map(disk::children).filter(|path| is_apart(path) && !path.is_symlink()).collect()
}

/// Landlock also keeps a process from tracing any outside its sandbox, and so from their `environ` and `mem`.
#[cfg(target_os = "linux")]
fn restrict(readable: &[PathBuf], writable: &[&Path]) -> Result<()> {
    use landlock::{
        ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
        path_beneath_rules,
    };
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

    // Before the second version, no file could be moved to another folder, which package managers do.
    let [needed, wanted] = [ABI::V2, ABI::V3].map(|version| AccessFs::from_write(version) | AccessFs::ReadFile);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(needed)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(wanted)?
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::ReadFile))?
        .add_rules(path_beneath_rules(writable, wanted))?
        .restrict_self()?;
    // Root's would pass by those checks on other processes.
    let none = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}

#[cfg(not(target_os = "linux"))]
fn restrict(_: &[PathBuf], _: &[&Path]) -> Result<()> {
    anyhow::bail!("this is not Linux")
}

//! Which servers the folder holds at this moment.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use plugate_core::gateway::{CATALOG, Catalog, Listed, Reach, TOKEN, overlap, spelled};
use serde_json::json;

use super::upstream::{Accepted, Upstream};
use super::{Surroundings, lock};
use crate::disk;
use crate::layout::CURRENT;

const CATALOG_BYTES: u64 = 64 << 20;
/// In the state folder, once the set has proxied a server. Otherwise taking the last one out would put all in.
const PROXIED: &str = "proxied";

pub(super) struct Servers {
    around: Arc<Surroundings>,
    state: Mutex<State>,
}

/// The catalog's folder and its bytes, or why there are none.
type Found = Result<(PathBuf, Vec<u8>), String>;

#[derive(Default)]
struct State {
    found: Option<Found>,
    upstreams: Arc<[Arc<Upstream>]>,
}

/// Gives each namespace's folder in `out` the catalog of its plugins, and takes every other catalog away.
pub fn publish(out: &Path, namespaces: &BTreeMap<String, Vec<Listed>>) -> Result<()> {
    for folder in disk::children(out) {
        if !namespaces.keys().any(|namespace| folder.ends_with(namespace)) {
            let path = folder.join(CATALOG);
            disk::remove(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    for (namespace, plugins) in namespaces {
        let (folder, catalog) = (out.join(namespace), json!(Catalog { target: None, plugins: plugins.clone() }));
        disk::replace(&folder.join(CATALOG), format!("{catalog:#}\n").as_bytes(), 0o644, &folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    Ok(())
}

/// A folder may have no servers yet, but one that is surely the wrong one is an error.
pub(super) fn check(folder: &Path) -> Result<()> {
    let shown = folder.display();
    ensure!(folder.is_dir(), "{shown} is no folder; name one of `plugate sync`, or DIR/NAMESPACE of `plugate build`");
    if find(folder).is_err()
        && let Some(child) = disk::children(folder).filter(|child| child.join(CATALOG).is_file()).min()
    {
        bail!("{shown} holds namespaces; name one of them, such as {}", child.display());
    }
    Ok(())
}

fn find(folder: &Path) -> Found {
    for base in [folder.join(CURRENT), folder.to_owned()] {
        let read = |file: File| {
            let mut bytes = Vec::new();
            file.take(CATALOG_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        };
        let cannot = |error: io::Error| format!("cannot read {}: {error}", base.join(CATALOG).display());
        if let Some(bytes) = disk::found(File::open(base.join(CATALOG)).and_then(read)).map_err(cannot)? {
            return Ok((base, bytes));
        }
    }
    Err(format!("{} holds no accepted plugin with an MCP server", folder.display()))
}

impl Servers {
    pub fn new(around: Arc<Surroundings>) -> Self {
        Self { state: Mutex::default(), around }
    }

    /// Reads the catalog, and stops each server that is no longer in it as it was.
    pub fn now(&self) -> Arc<[Arc<Upstream>]> {
        let mut state = lock(&self.state);
        let found = find(&self.around.options.folder);
        if state.found.as_ref() == Some(&found) {
            return state.upstreams.clone();
        }
        let accepted = self.accepted(&found).unwrap_or_else(|why| {
            self.around.log(format_args!("serving nothing: {why}"));
            Vec::new()
        });
        for gone in state.upstreams.iter().filter(|it| !accepted.contains(&it.accepted)) {
            gone.withdraw();
        }
        let upstreams = accepted.into_iter().map(|accepted| {
            let running = state.upstreams.iter().find(|it| it.accepted == accepted).cloned();
            running.unwrap_or_else(|| Upstream::new(accepted, self.around.clone()))
        });
        (state.upstreams, state.found) = (upstreams.collect(), Some(found));
        self.around.changed.send_replace(());
        state.upstreams.clone()
    }

    fn accepted(&self, found: &Found) -> Result<Vec<Accepted>, String> {
        let (base, bytes) = found.as_ref().map_err(Clone::clone)?;
        let damaged =
            |cause: &str| format!("{} is damaged: {cause}; sync or build again", base.join(CATALOG).display());
        let catalog: Catalog = serde_json::from_slice(bytes).map_err(|error| damaged(&error.to_string()))?;
        let mark = self.around.state.join(PROXIED);
        if catalog.plugins.iter().flat_map(|plugin| &plugin.servers).any(|server| server.moved) {
            File::create(&mark).map_err(|error| format!("cannot write {}: {error}", mark.display()))?;
        } else if mark.exists() {
            self.around
                .log(format_args!("the set no longer proxies a server; to serve all, delete {}", mark.display()));
        }
        let only_moved = self.around.options.only_moved || mark.exists();
        let mut accepted = Vec::<Accepted>::new();
        for Listed { name, inventory, root, servers } in &catalog.plugins {
            if !Path::new(root).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(damaged("a plugin's folder is outside it"));
            }
            // They would share a home and a data folder.
            let has_namesake = accepted.iter().any(|it| spelled(&it.plugin) == spelled(name));
            for server in servers.iter().filter(|server| server.moved || !only_moved) {
                let left_out = |why: &str| self.around.log(format_args!("{}: left out: {why}", server.id));
                match (&server.reach, accepted.iter().find(|it| overlap(&it.server.id, &server.id))) {
                    (Reach::Unfit(why), _) => left_out(why),
                    _ if has_namesake => left_out("an earlier plugin has its plugin's name; rename one in its overlay"),
                    _ if server.secrets.contains(TOKEN) => left_out("it asks for the gateway's own token"),
                    (_, Some(first)) => left_out(&format!("its tools would have the names of {}'s", first.server.id)),
                    _ => accepted.push(Accepted {
                        plugin: name.clone(),
                        inventory: *inventory,
                        root: base.join(root),
                        server: server.clone(),
                        longest_name: catalog.longest_name(),
                        loses_dashes: catalog.target.is_some_and(|target| target.loses_dashes()),
                    }),
                }
            }
        }
        Ok(accepted)
    }
}

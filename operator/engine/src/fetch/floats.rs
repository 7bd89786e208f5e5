//! Locking the packages and bundles that a plugin's servers name.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use plugate_api::{Pins, Reason};
use plugate_core::launch::Ecosystem;
use plugate_core::{Digest, Float, Limits, Plugin, Tree};

use super::{Locked, Visit};
use crate::policy::Place;
use crate::{Failure, off_thread};

/// Each is a request and a line of status. The most seen in one plugin is 16.
const FLOATS: usize = 64;
const KEY_BYTES: usize = 300;

/// An image's tag is not looked up: many registries answer no one without a login.
pub(crate) fn is_from_spec_only(float: &Float) -> bool {
    matches!(float, Float::Package(package) if package.ecosystem == Ecosystem::Oci)
}

/// What the plugin needs locked or unpacked, and its tree lacks.
pub(crate) fn unlocked(plugin: &Plugin) -> Vec<Float> {
    let is_missing = |float: &&Float| match float {
        Float::Package(_) => !plugin.tree.pins.contains_key(&float.key()),
        Float::BundleUrl(name) | Float::BundleFile(name) => !plugin.tree.bundles.contains_key(name),
    };
    plugin.floats.iter().filter(is_missing).cloned().collect()
}

impl Visit<'_> {
    /// Takes each pin from `given`, or else resolves it. With `is_whole`, `given` is a lock: all of it is
    /// used, whatever the overlay skips today, and nothing is added to it.
    ///
    /// `None` if it needs a lane, has none, and finds none free.
    pub(super) async fn lock_floats(
        &self,
        Locked { tree, mut pins, entry, mut lane }: Locked,
        given: &Pins,
        is_whole: bool,
    ) -> Result<Option<Locked>, Failure> {
        let mut finds_a_lane = || {
            lane = lane.take().or_else(|| self.fetcher.lanes.try_enter(&self.intent.install.namespace));
            lane.is_some()
        };
        if !tree.is_small() && !finds_a_lane() {
            return Ok(None);
        }
        let (mut tree, mut keys, mut room) = (tree, BTreeSet::new(), self.fetcher.limits.bytes);
        // A bundle can name a package of its own, which shows only once it is unpacked.
        let mut may_have_more = true;
        while may_have_more {
            let (options, copy, limits) = (self.intent.options.clone(), tree.clone(), self.fetcher.limits);
            // A plugin that cannot be read has nothing to lock, and its reading says why.
            let read =
                move || Ok(plugate_core::read(copy, &options, &limits).map(|plugin| plugin.floats).unwrap_or_default());
            let mut floats = off_thread(read).await?;
            floats.retain(|float| {
                matches!(float, Float::BundleFile(_))
                    || given.contains_key(&float.key())
                    || !is_whole && !is_from_spec_only(float)
            });
            floats.extend(given.keys().filter(|_| is_whole).filter_map(|key| Float::from_key(key)));
            floats.retain(|float| keys.insert(float.key()));
            if keys.len() > FLOATS || keys.iter().chain(pins.keys()).any(|key| key.len() > KEY_BYTES) {
                let cause = format!(
                    "at most {FLOATS} floating packages and bundles are locked, each named in {KEY_BYTES} bytes"
                );
                return Err(Failure::new(Reason::LimitExceeded, cause));
            }
            let (packages, bundles): (Vec<_>, Vec<_>) =
                floats.iter().partition(|float| matches!(float, Float::Package(_)));
            if !bundles.is_empty() && !finds_a_lane() {
                return Ok(None);
            }
            let lock = async |float: &Float| match given.get(&float.key()) {
                Some(pin) => Ok::<_, Failure>((float.key(), pin.clone())),
                None => Ok((float.key(), self.resolve(float).await?.unwrap_or_default())),
            };
            tree.pins.extend(try_join_all(packages.into_iter().map(lock)).await?);
            may_have_more = !bundles.is_empty();
            // One after the other, so that all of them together stay within one plugin's limits.
            for bundle in bundles {
                self.unpack_bundle(bundle, given, &mut tree, &mut room).await?;
            }
        }
        pins.extend(tree.pins.clone());
        Ok(Some(Locked { tree, pins, entry, lane }))
    }

    async fn unpack_bundle(&self, float: &Float, given: &Pins, tree: &mut Tree, room: &mut u64) -> Result<(), Failure> {
        let (name, bytes) = match float {
            Float::Package(_) => return Ok(()),
            Float::BundleFile(path) => {
                (path, tree.files.get(path).map(|file| file.bytes().clone()).unwrap_or_default())
            }
            Float::BundleUrl(url) => {
                let rules = &self.intent.rules;
                // The download refuses what is no URL.
                url.parse().map_or(Ok(()), |url| rules.on_place(&Place::of_url(&url)))?;
                let bytes = self.fetcher.sources.download(url, rules.fence()).await?;
                let (key, digest) = (float.key(), Digest::of(&bytes).to_string());
                if let Some(pin) = given.get(&key).filter(|pin| **pin != digest) {
                    return Err(Failure::new(
                        Reason::RevisionUnavailable,
                        format!("{key} is locked to {pin}, and is now {digest}"),
                    ));
                }
                tree.pins.insert(key, digest);
                (url, bytes)
            }
        };
        let limits = Limits { bytes: *room, ..self.fetcher.limits };
        let bundle = off_thread(move || Ok(plugate_sources::unpack(&bytes, &limits)?)).await;
        let bundle = bundle.or_else(|failure| {
            let cause = format!("{}: {failure}", float.key());
            if failure.reason != Reason::InvalidPlugin {
                return Err(Failure::new(failure.reason, cause));
            }
            // Like any other broken server, it is listed and left out, and the rest of the plugin installs.
            tree.notices.push(cause);
            Ok(Tree::default())
        })?;
        *room = room.saturating_sub(bundle.files.values().map(|file| file.bytes().len() as u64).sum());
        tree.bundles.insert(name.clone(), bundle);
        Ok(())
    }

    /// The newest version of a package. `None` for what does not move by itself.
    async fn resolve(&self, float: &Float) -> Result<Option<String>, Failure> {
        let Float::Package(package) = float else { return Ok(None) };
        if is_from_spec_only(float) {
            return Ok(None);
        }
        self.fetcher.sources.pin(package, self.not_before).await.map(Some).map_err(|error| {
            let Failure { reason, message } = error.into();
            Failure::new(reason, format!("cannot lock {}: {message}; or give its version in spec.pins", float.key()))
        })
    }

    /// `pins` as they would be if they were resolved now.
    pub(crate) async fn repin(&self, pins: &Pins) -> Result<Pins, Failure> {
        let repin = async |(key, pin): (&String, &String)| {
            let newest = match Float::from_key(key) {
                Some(float) => self.resolve(&float).await?,
                None => self.repin_entry(key).await?,
            };
            Ok::<_, Failure>((key.clone(), newest.unwrap_or_else(|| pin.clone())))
        };
        Ok(try_join_all(pins.iter().map(repin)).await?.into_iter().collect())
    }

    /// Orchestrator Zero has nobody to sign in. A server that does not answer passes: it may be reachable
    /// from the nodes only.
    pub(crate) async fn probe(&self, servers: &[(String, String)]) -> Result<(), Failure> {
        let probe = async |(name, url): &(String, String)| match self.fetcher.sources.probe_mcp(url).await {
            Some(status @ (401 | 403)) => {
                let mend = format!("give it a secret header in the overlay, or add mcp:{name} to spec.overlay.skip");
                Err(Failure::new(
                    Reason::InvalidPlugin,
                    format!("target oz0: the server {name} answers {status}, so it needs a sign-in; {mend}"),
                ))
            }
            _ => Ok(()),
        };
        try_join_all(servers.iter().map(probe)).await.map(drop)
    }
}

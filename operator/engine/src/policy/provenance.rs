//! Every source that a revision's files came from, as status records them.

use plugate_api::{Commit, Snapshot, Source};
use plugate_core::Float;
use plugate_sources::Origin;

use crate::Folders;
use crate::address::Address;
use crate::decide::id_of;

/// A source, and the commit, digest or version that was taken from it.
pub(super) struct Leg {
    pub address: Address,
    pub id: String,
}

/// Which folders and namespace a source may name is not the policy's question.
pub(super) fn address(source: &Source) -> Option<Address> {
    Address::of(source, "", &Folders::Anywhere).ok().map(|(address, _)| address)
}

/// The source, its marketplace entry's, and its bundles'. `None` if one of them cannot be parsed.
pub(super) fn legs(snapshot: &Snapshot) -> Option<Vec<Leg>> {
    let entry = snapshot.entry.iter().map(|entry| {
        let (git, npm, archive) = (entry.git.clone(), entry.npm.clone(), entry.archive.clone());
        (Source { git, npm, archive, ..Source::default() }, entry.revision.as_str())
    });
    let bundles = snapshot.pins.iter().filter_map(|(key, pin)| match Float::from_key(key)? {
        Float::BundleUrl(url) => Some((Source { archive: Some(url), ..Source::default() }, pin.as_str())),
        Float::Package(_) | Float::BundleFile(_) => None,
    });
    let all = [(snapshot.source.clone(), id_of(snapshot))].into_iter().chain(entry).chain(bundles);
    all.map(|(source, id)| Some(Leg { address: address(&source)?, id: id.to_owned() })).collect()
}

/// The git commits among them.
pub(crate) fn commits(snapshot: &Snapshot) -> Vec<Commit> {
    let commit = |Leg { address, id }| match address {
        Address::Origin(Origin::Git(url)) => Some(Commit { repository: url.to_string(), id }),
        _ => None,
    };
    legs(snapshot).into_iter().flatten().filter_map(commit).collect()
}

//! Getting a commit: by its id, or from the history of the refs when the server gives out nothing else.

use std::collections::BTreeSet;

use gix_hash::ObjectId;
use moka::future::Cache;
use plugate_core::Digest;

use super::pack::Pack;
use super::protocol::{self, Answer};
use super::refs::{BRANCHES_AND_TAGS, Name};
use super::transport::Remote;
use crate::ErrorKind::{LimitExceeded, RevisionUnavailable};
use crate::workers::{Cores, on_own_thread};
use crate::{Error, Limits};

/// A locked commit is usually a few behind its branch. `None` is the whole history.
const DEPTHS: [Option<usize>; 3] = [Some(16), Some(256), None];
const TIPS: usize = 1000;

/// Whether a commit is below some tips, by a digest of them and the repository. That never changes.
pub(super) type Searched = Cache<Digest, bool>;

pub(super) struct Search<'a> {
    pub remote: Remote,
    pub commit: ObjectId,
    pub indexers: &'a Cores,
    pub limits: Limits,
}

impl Search<'_> {
    /// A pack with the commit and its files. `name` is where to look first.
    pub async fn run(&self, name: Name) -> Result<Pack, Error> {
        let (remote, commit) = (self.remote.clone(), self.commit);
        let found = match on_own_thread(move || protocol::fetch(remote, &[commit], Some(1))).await? {
            Answer::Pack { file, .. } => Some(self.index(file).await?),
            Answer::Absent => None,
            Answer::Withheld => self.in_history(name).await.map_err(|error| self.too_deep(error))?,
        };
        found.ok_or_else(|| {
            RevisionUnavailable.because(format!(
                "{} has no commit {commit}; check the ref, and that the commit was pushed and not overwritten",
                self.remote.url
            ))
        })
    }

    /// Whether a branch or a tag leads to the commit. One in a history too large to search is not found.
    pub async fn trace(&self, name: Name, searched: &Searched) -> Result<bool, Error> {
        let tips = self.tips(BRANCHES_AND_TAGS.map(String::from).into()).await?;
        if tips.contains(&self.commit) {
            return Ok(true);
        }
        let question = Digest::of(format!("{} {} {tips:?}", self.remote.url, self.commit));
        if let Some(answer) = searched.get(&question).await {
            return Ok(answer);
        }
        // Anyone can have a commit put under `refs/pull/`.
        let is_own = |full: &String| BRANCHES_AND_TAGS.iter().any(|prefix| full.starts_with(prefix));
        let name = if name.candidates().iter().all(is_own) { name } else { Name::parse(None)? };
        let answer = match self.in_history(name).await {
            Err(error) if error.kind() == LimitExceeded => false,
            found => found?.is_some(),
        };
        searched.insert(question, answer).await;
        Ok(answer)
    }

    async fn in_history(&self, name: Name) -> Result<Option<Pack>, Error> {
        let mut searched = Vec::new();
        for prefixes in [name.candidates(), BRANCHES_AND_TAGS.map(String::from).into()] {
            let tips = self.tips(prefixes).await?;
            if tips.iter().all(|tip| searched.contains(tip)) {
                continue;
            }
            if let Some(pack) = self.below(&tips).await? {
                return Ok(Some(pack));
            }
            searched = tips;
        }
        Ok(None)
    }

    /// What the refs point at. A pattern that ends in `/` stands for every ref below it.
    async fn tips(&self, patterns: Vec<String>) -> Result<Vec<ObjectId>, Error> {
        let (remote, prefixes) = (self.remote.clone(), patterns.clone());
        let refs = on_own_thread(move || protocol::list(remote, prefixes)).await?;
        let tips = refs.iter().filter_map(|remote| {
            let (name, object, peeled) = remote.unpack();
            let fits =
                |pattern: &String| name == pattern || (pattern.ends_with('/') && name.starts_with(pattern.as_bytes()));
            // Only an annotated tag's own id is on offer, and not that of its commit.
            patterns.iter().any(fits).then_some((object?.to_owned(), peeled.or(object) == Some(&self.commit)))
        });
        let tips: Vec<_> = tips.collect();
        Ok(match tips.iter().find(|(_, is_its_tag)| *is_its_tag) {
            Some((tag, _)) => vec![*tag],
            None => tips.iter().take(TIPS).map(|(tip, _)| *tip).collect::<BTreeSet<_>>().into_iter().collect(),
        })
    }

    async fn below(&self, tips: &[ObjectId]) -> Result<Option<Pack>, Error> {
        for depth in DEPTHS {
            let (remote, tips) = (self.remote.clone(), tips.to_vec());
            let answer = on_own_thread(move || protocol::fetch(remote, &tips, depth)).await?;
            let Answer::Pack { file, is_shallow } = answer else { break };
            let pack = self.index(file).await?;
            if pack.holds(self.commit) {
                return Ok(Some(pack));
            }
            if !is_shallow {
                break;
            }
        }
        Ok(None)
    }

    async fn index(&self, file: std::fs::File) -> Result<Pack, Error> {
        let limits = self.limits;
        self.indexers.run(move || Pack::index(&file, &limits)).await
    }

    /// The history passed a limit, which says nothing of the plugin's size.
    fn too_deep(&self, error: Error) -> Error {
        if error.kind() != LimitExceeded {
            return error;
        }
        RevisionUnavailable.because(format!(
            "{} does not give out the commit {} by its id, and its history is too large to search; tag the commit \
             and write `TAG@COMMIT` in ref, or set `uploadpack.allowReachableSHA1InWant` on the server",
            self.remote.url, self.commit
        ))
    }
}

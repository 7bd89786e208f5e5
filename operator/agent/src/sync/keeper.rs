//! Deciding what the folder may hold now, and making it so.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path};
use std::time::{Duration, SystemTime};
use std::{env, fs, mem};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::SignedDuration;
use plugate_core::set::{Index, Member};
use plugate_core::{Digest, File, Files, Target, Tree};

use super::archive::Artifact;
use super::folder::{Folder, State, sets_in};
use super::mirror::Scan;
use super::server::Origin;
use super::{Options, Report, SetName};
use crate::home::Home;
use crate::layout::{Layout, Place, RUNNER, layout};

/// For all artifacts together, which are held in memory.
const SET_BYTES: usize = 2 << 30;

pub(super) struct Keeper {
    set: SetName,
    folder: Folder,
    home: Option<Home>,
    mount: String,
    runner: Option<String>,
    gateway: String,
    max_stale: Duration,
    is_watching: bool,
    /// Whether the folder is one of those in the person's home, and their own settings point to it.
    is_personal: bool,
    state: State,
    saved: State,
    /// The operator's last word in this run.
    wanted: Option<Index>,
    artifacts: BTreeMap<Digest, Files>,
    downloaded: usize,
    plan: Option<Plan>,
    /// Why the wanted set has no layout.
    unfit: Option<String>,
    /// The disk as it was when it last proved equal to the plan.
    proven: Option<Scan>,
    binary: Option<File>,
}

struct Plan {
    index: Index,
    layout: Layout,
    digest: Digest,
}

impl Keeper {
    pub fn open(options: &Options, set: SetName, path: &Path, home: Option<Home>) -> Result<Self> {
        let text = |path: &Path| {
            let path = path::absolute(path)?.into_os_string();
            path.into_string().map_err(|path| anyhow!("{} is not UTF-8, so no setting can name it", path.display()))
        };
        let (mount, runner) = (text(options.mount.as_deref().unwrap_or(path))?, options.runner.as_deref().map(text));
        let folder = Folder::open(path)?;
        let state = folder.state();
        if let Some(Index { namespace, name, target, .. }) = &state.held {
            ensure!(
                (namespace, name, target) == (&set.namespace, &set.name, &set.target),
                "{} holds the set {namespace}/{name} for {target}; name another folder, or clear it with --undo",
                path.display()
            );
        }
        let stored = members(state.held.as_ref()).filter_map(|member| folder.artifact(member.digest));
        Ok(Self {
            artifacts: stored.map(|artifact| (artifact.digest, artifact.files)).collect(),
            set,
            folder,
            mount,
            runner: runner.transpose()?,
            gateway: options.gateway.to_string(),
            max_stale: options.max_stale,
            is_watching: options.watch,
            is_personal: options.folder.is_none() && home.is_some(),
            home,
            saved: state.clone(),
            state,
            wanted: None,
            downloaded: 0,
            plan: None,
            unfit: None,
            proven: None,
            binary: None,
        })
    }

    pub fn origin(&self) -> Option<Origin> {
        self.state.origin.clone()
    }

    /// `None` is a set that does not exist. Returns whether this is news.
    pub fn want(&mut self, index: Option<Index>) -> bool {
        // Where no set has ever been there is nothing to withdraw, and the name is likely mistyped.
        let index = index.or_else(|| self.state.held.is_some().then(|| self.empty()));
        let is_news = self.wanted != index;
        if is_news {
            (self.wanted, self.unfit) = (index, None);
        }
        is_news
    }

    pub fn confirm(&mut self, origin: Option<Origin>) {
        self.state.confirmed = Some(SystemTime::now());
        self.state.origin = origin.or(self.state.origin.take());
    }

    pub fn missing(&self) -> Vec<Member> {
        let mut seen = BTreeSet::new();
        let wanted = members(self.wanted.as_ref().filter(|_| !self.is_stale()));
        wanted.filter(|it| !self.artifacts.contains_key(&it.digest) && seen.insert(it.digest)).cloned().collect()
    }

    pub fn add(&mut self, artifact: Artifact) -> Result<()> {
        let files = self.artifacts.values().chain([&artifact.files]).flatten();
        let bytes: usize = files.map(|(path, file)| path.len() + file.bytes().len()).sum();
        ensure!(bytes <= SET_BYTES, "the set unpacks to more than {} GiB; split it", SET_BYTES >> 30);
        self.folder.store(&artifact).with_context(|| self.cannot_write())?;
        self.artifacts.insert(artifact.digest, artifact.files);
        self.downloaded += 1;
        Ok(())
    }

    /// `trouble` is what went wrong with the operator, if anything.
    pub fn settle(&mut self, trouble: Option<String>) -> Report {
        let before = self.state.held.clone();
        let mut report = Report::new(&self.set, &self.folder.path);
        let outcome = self.make_so(&mut report);
        let saved = if self.state == self.saved { Ok(()) } else { self.folder.save(&self.state) };
        if saved.is_ok() {
            self.saved.clone_from(&self.state);
        }
        let failure = outcome.and(saved.with_context(|| self.cannot_write())).err().map(|error| format!("{error:#}"));
        let stale = (self.is_stale() && self.state.held.is_some()).then(|| {
            let limit = SignedDuration::try_from(self.max_stale).unwrap_or(SignedDuration::MAX);
            format!("the operator has not confirmed the set within --max-stale ({limit:#}), so it is withdrawn")
        });
        report.errors.extend([trouble, self.unfit.clone(), failure, stale].into_iter().flatten());
        report.describe(before.as_ref(), self.state.held.as_ref());
        report.settings.clone_from(&self.state.home.settings);
        report.downloaded = mem::take(&mut self.downloaded);
        report
    }

    fn make_so(&mut self, report: &mut Report) -> Result<()> {
        let scan = Scan::of(&self.folder.path);
        if self.wanted.is_none() && self.state.held.is_none() && !scan.has_set() {
            return Ok(());
        }
        self.replan()?;
        let Some(Plan { index, layout, digest }) = &self.plan else { return Ok(()) };
        if self.proven.as_ref() != Some(&scan) {
            let difference = scan.compare(&self.folder.path, layout);
            let is_equal = difference.paths().next().is_none();
            let written = if self.state.written == Some(*digest) {
                let paths: BTreeSet<_> = difference.damage().map(|path| path.to_string_lossy().into_owned()).collect();
                report.repaired = paths.into_iter().collect();
                difference.mend(&self.folder)
            } else {
                difference.swap(&self.folder, layout)
            };
            let needed: BTreeSet<_> = members(Some(index))
                .chain(members(self.wanted.as_ref().filter(|_| !self.is_stale())))
                .map(|member| member.digest)
                .collect();
            self.artifacts.retain(|digest, _| needed.contains(digest));
            written.and(self.folder.keep_only(needed.into_iter())).with_context(|| self.cannot_write())?;
            self.proven = is_equal.then_some(scan);
            (self.state.held, self.state.written) = (Some(index.clone()), Some(*digest));
        }
        report.notes.clone_from(&layout.notes);
        if let Some(home) = &self.home {
            report.notes.extend(home.wire(&layout.wiring, &mut self.state.home)?);
        }
        if self.is_personal {
            report.notes.extend(self.doubles(index));
            if self.folder.is_new && self.set.target == Target::ClaudeCode {
                report.notes.push("plugins appear in `claude plugin list` once a session has started".into());
            }
        }
        Ok(())
    }

    /// A note for each plugin that another synced set gives to the same client.
    fn doubles(&self, index: &Index) -> Vec<String> {
        let sets = self.folder.path.ancestors().nth(2).map_or_default(sets_in);
        let mut notes = Vec::new();
        for other in sets.iter().filter(|it| (&it.namespace, &it.name) != (&index.namespace, &index.name)) {
            let shared = index.plugins.iter().filter(|own| other.plugins.iter().any(|it| it.name == own.name));
            notes.extend(shared.map(|Member { name, .. }| {
                let set = format!("{}/{}", other.namespace, other.name);
                format!("{name} is also in the synced set {set}, so it loads twice unless you turn one off")
            }));
        }
        notes
    }

    pub fn has_set(&self) -> bool {
        self.state.held.is_some()
    }

    /// After a first sync that failed, takes back all that it did. Any later one keeps what is there.
    pub fn give_up(&mut self, report: &mut Report) {
        if !self.folder.is_new {
            return;
        }
        let mut take_back = || {
            self.state.home.undo()?;
            // Otherwise what is there was made by someone else, as the kubelet makes folders for mounts.
            if self.plan.is_some() {
                self.folder.clear()?;
            }
            Ok::<_, anyhow::Error>(self.folder.abandon()?)
        };
        match take_back() {
            Ok(()) => {
                let errors = mem::take(&mut report.errors);
                *report = Report { errors, ..Report::new(&self.set, &self.folder.path) };
            }
            Err(error) => report.errors.push(format!("cannot take the failed sync back: {error:#}; use --undo")),
        }
    }

    /// The wanted set if all of it is here. Else what is held and still wanted: a set may shrink, but grows only whole.
    fn replan(&mut self) -> Result<()> {
        if self.is_stale() {
            return self.plan(self.empty());
        }
        if let Some(wanted) = self.wanted.clone().filter(|_| self.unfit.is_none() && self.missing().is_empty()) {
            match self.plan(wanted) {
                Ok(()) => return Ok(()),
                Err(error) => self.unfit = Some(format!("{error:#}")),
            }
        }
        let Some(mut held) = self.state.held.clone() else {
            // Files that no state vouches for do not stay, and a first sync that fails writes nothing.
            return if Scan::of(&self.folder.path).has_set() { self.plan(self.empty()) } else { Ok(()) };
        };
        held.plugins.retain(|member| {
            // A new approval changes what the gateway is told, and no byte of the artifact.
            let is_same = |it: &Member| it.digest == member.digest && it.servers == member.servers;
            let is_listed = |wanted: &Index| wanted.plugins.iter().any(is_same);
            self.artifacts.contains_key(&member.digest) && self.wanted.as_ref().is_none_or(is_listed)
        });
        self.plan(held)
    }

    fn plan(&mut self, index: Index) -> Result<()> {
        if self.plan.as_ref().is_some_and(|plan| plan.index == index) {
            return Ok(());
        }
        let place = Place { mount: &self.mount, runner: self.runner.as_deref(), gateway: &self.gateway };
        let mut layout = layout(&index, &self.artifacts, place)?;
        if layout.needs_runner {
            if self.binary.is_none() {
                let bytes = env::current_exe().and_then(fs::read);
                self.binary = Some(File::new(bytes.context("cannot copy this program; name one with --runner")?, true));
            }
            layout.files.extend(self.binary.clone().map(|binary| (RUNNER.to_owned(), binary)));
        }
        let digest = Tree { files: layout.files.clone(), ..Tree::default() }.id();
        (self.plan, self.proven) = (Some(Plan { index, layout, digest }), None);
        Ok(())
    }

    fn is_stale(&self) -> bool {
        // A clock that was set back must not keep a set for ever.
        let age = self.state.confirmed.map(|then| then.elapsed().unwrap_or_else(|ahead| ahead.duration()));
        let is_fresh_from_this_run = !self.is_watching && self.wanted.is_some();
        !is_fresh_from_this_run && age.is_none_or(|age| age > self.max_stale)
    }

    fn empty(&self) -> Index {
        let SetName { namespace, name, target } = self.set.clone();
        Index { namespace, name, target, revision: Digest::of(""), plugins: Vec::new(), held_back: Vec::new() }
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.folder.path.display())
    }
}

pub(super) fn members(index: Option<&Index>) -> impl Iterator<Item = &Member> {
    index.into_iter().flat_map(|index| &index.plugins)
}

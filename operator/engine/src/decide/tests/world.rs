//! An upstream, a package registry, a store and one install, all in memory.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use plugate_api::{Artifact, ConditionType, Pins, Reason, Snapshot, Source, Spec, Status, Updates};
use plugate_core::{Digest, File, Target, Tree};
use plugate_sources::Revision;
use serde_json::json;

use crate::decide::{Facts, Fetched, Need, decide};
use crate::policy::{Policies, Policy};
use crate::{Failure, Folders, Intent, NamespacedName, Reading, conditions};

pub const PACKAGE: &str = "npm:notes@^1";

/// What a commit holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Files {
    Prose,
    /// Other files than `Prose` with the same inventory.
    ProseWithReadme,
    Hook,
    OtherHook,
    FloatingServer,
    Broken,
}

/// What the one policy says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    RevokeSource,
    RevokeCommit(usize),
    /// The file that `Files::Hook` has, which only a reading of the tree shows.
    RevokeHookFile,
    /// It lists the source, so commits must be on the branch.
    LimitSources,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    Push(Files),
    /// The same, and every earlier commit is gone.
    ForcePush(Files),
    Release,
    Online(bool),
    LoseStore,
    Poll,
    Wait(i64),
    /// Sets `acceptInventory` to the digest that status shows for the candidate.
    AcceptCandidate,
    AcceptFiles(Files),
    Unaccept,
    BareRef,
    /// Puts the newest commit in the ref.
    PinHead,
    PinRelease,
    Follow(bool),
    Suspend(bool),
    Extras(bool),
    BothTargets(bool),
    InvalidOverlay(bool),
    Govern(Rule),
    Ungovern,
}

pub struct World {
    pub spec: Spec,
    pub generation: i64,
    pub status: Status,
    pub now: Timestamp,
    pub is_online: bool,
    pub rule: Option<Rule>,
    /// What the last reconcile asked for.
    pub needs: Vec<Need>,
    commits: Vec<Option<Files>>,
    release: u32,
    trees: Vec<Tree>,
    artifacts: HashSet<Digest>,
}

pub fn commit(index: usize) -> String {
    format!("main@{index:a>40}")
}

impl World {
    pub fn new(first: Files) -> Self {
        let source = Source { git: Some("https://git.example/kit".into()), ..Source::default() };
        let mut world = Self {
            spec: Spec { source, reference: Some("main".into()), ..Spec::default() },
            generation: 1,
            status: Status::default(),
            now: Timestamp::UNIX_EPOCH,
            is_online: true,
            rule: None,
            needs: Vec::new(),
            commits: vec![Some(first)],
            release: 0,
            trees: Vec::new(),
            artifacts: HashSet::new(),
        };
        world.reconcile(false);
        world
    }

    pub fn intent(&self) -> Intent {
        let install = NamespacedName { namespace: "team".into(), name: "kit".into() };
        let spec = |rule| match rule {
            Rule::RevokeSource => json!({"revoke": {"sources": ["git.example/kit"]}}),
            Rule::RevokeCommit(index) => json!({"revoke": {"commits": [commit(index).trim_start_matches("main@")]}}),
            Rule::RevokeHookFile => json!({"revoke": {"files": [self.hook_file()]}}),
            Rule::LimitSources => json!({"allow": {"sources": ["git.example"]}}),
        };
        let policies = Policies::from_iter(self.rule.map(|rule| Arc::new(Policy::parse("base", &spec(rule)))));
        let mut intent = Intent::new(install, &self.spec, &Folders::Off);
        intent.rules = policies.rules("team", None);
        intent
    }

    pub fn hook_file(&self) -> Digest {
        self.tree(Files::Hook, &Pins::new()).files["hooks/hooks.json"].digest()
    }

    pub fn reason(&self) -> Reason {
        self.status.condition(ConditionType::Ready).unwrap().reason
    }

    pub fn installed(&self) -> Option<&Snapshot> {
        self.status.installed.as_ref().map(|installed| &installed.snapshot)
    }

    pub fn used_network(&self) -> bool {
        self.needs.iter().any(|need| !matches!(need, Need::Recall(_) | Need::Build(_)))
    }

    /// What the store's copy reads as under today's spec.
    pub fn stored(&self, content: Option<Digest>) -> Option<Arc<Reading>> {
        self.trees.iter().find(|tree| Some(tree.id()) == content).map(|tree| self.read(tree.clone()))
    }

    pub fn take(&mut self, step: Step) {
        let before = self.spec.clone();
        match step {
            Step::Push(files) => self.commits.push(Some(files)),
            Step::ForcePush(files) => {
                self.commits.fill(None);
                self.commits.push(Some(files));
            }
            Step::Release => self.release += 1,
            Step::Online(is_online) => self.is_online = is_online,
            Step::LoseStore => (self.trees, self.artifacts) = Default::default(),
            Step::Poll => {}
            Step::Govern(rule) => self.rule = Some(rule),
            Step::Ungovern => self.rule = None,
            Step::Wait(minutes) => self.now += SignedDuration::from_mins(minutes),
            Step::AcceptCandidate => {
                let shown = self.status.candidate.as_ref().and_then(|candidate| candidate.inventory.as_ref());
                self.spec.accept_inventory = shown.map(|shown| shown.digest.into()).or(before.accept_inventory.clone());
            }
            Step::AcceptFiles(files) => {
                self.spec.accept_inventory =
                    self.read(self.tree(files, &Pins::new())).inventory().map(|it| it.digest.into());
            }
            Step::Unaccept => self.spec.accept_inventory = None,
            Step::BareRef => self.spec.reference = Some("main".into()),
            Step::PinHead => self.spec.reference = Some(commit(self.commits.len() - 1)),
            Step::PinRelease => self.spec.pins = self.newest_pins(),
            Step::Follow(follows) => self.spec.updates = follows.then_some(Updates::Follow),
            Step::Suspend(suspend) => self.spec.suspend = suspend,
            Step::Extras(extras) => self.spec.harness_extras = extras,
            Step::BothTargets(both) => {
                self.spec.targets = if both { vec![Target::ClaudeCode, Target::Oz0] } else { vec![] }
            }
            Step::InvalidOverlay(invalid) => {
                self.spec.overlay = invalid.then(|| ("skips".into(), true.into())).into_iter().collect()
            }
        }
        self.generation += i64::from(self.spec != before);
        self.reconcile(step == Step::Poll);
    }

    /// Each reconcile is that of an operator that has just started: it knows only the JSON of the status.
    pub fn reconcile(&mut self, poll: bool) {
        let (intent, before) = (self.intent(), serde_json::from_value::<Status>(json!(self.status)).unwrap());
        let mut facts = Facts { now: self.now, poll: poll || before.is_retrying(), ..Facts::default() };
        if let Some(installed) = before.kept() {
            facts.has_tree = self.trees.iter().any(|tree| Some(tree.id()) == installed.snapshot.content);
            facts.has_artifacts = installed.artifacts.iter().all(|artifact| self.artifacts.contains(&artifact.digest));
        }
        self.needs.clear();
        let decision = loop {
            match decide(&intent, &before, &facts) {
                Ok(decision) => break decision,
                Err(need) => {
                    assert!(!self.needs.contains(&need), "asked twice for {need:?}");
                    self.needs.push(need.clone());
                    self.answer(need, &intent, &mut facts);
                }
            }
        };
        self.status = conditions::status(decision, &before, self.generation, self.now);
    }

    fn answer(&mut self, need: Need, intent: &Intent, facts: &mut Facts) {
        let online =
            if self.is_online { Ok(()) } else { Err(Failure::new(Reason::FetchFailed, "the network is down")) };
        match need {
            Need::Head => {
                facts.head = Some(online.map(|()| commit(self.commits.len() - 1).parse::<Revision>().unwrap()))
            }
            Need::Repin(pins) => drop(facts.repinned.insert(pins, online.map(|()| self.newest_pins()))),
            Need::Trace(_, commit) => {
                let is_kept = |(index, files): (usize, &Option<Files>)| {
                    files.is_some() && self::commit(index).ends_with(&commit.id)
                };
                let is_reachable = self.commits.iter().enumerate().any(is_kept);
                facts.traced.insert(commit, online.map(|()| is_reachable));
            }
            Need::Probe(content) => drop(facts.probed.insert(content, Ok(()))),
            Need::Recall(content) => drop(facts.recalled.insert(content, self.stored(Some(content)))),
            Need::Fetch(snapshot) => {
                let index = (0..self.commits.len()).find(|index| commit(*index) == snapshot.revision).unwrap();
                let files =
                    online.and(self.commits[index].ok_or(Failure::new(Reason::RevisionUnavailable, "no such commit")));
                let fetched = files.map(|files| {
                    let tree = self.tree(files, &snapshot.pins);
                    self.trees.push(tree.clone());
                    Fetched { pins: tree.pins.clone(), entry: None, notices: Vec::new(), reading: self.read(tree) }
                });
                facts.learn_fetch(*snapshot, fetched);
            }
            Need::Build(content) => {
                let digest = |target| Digest::of(format!("{content} {} {target}", intent.options.harness_extras));
                let artifact = |&target| Artifact { target, digest: digest(target), size: 1, url: String::new() };
                let artifacts: Vec<_> = intent.targets.iter().map(artifact).collect();
                self.artifacts.extend(artifacts.iter().map(|artifact| artifact.digest));
                facts.built.insert(content, Ok(artifacts));
            }
        }
    }

    fn newest_pins(&self) -> Pins {
        [(PACKAGE.to_owned(), format!("1.{}.0", self.release))].into()
    }

    fn read(&self, tree: Tree) -> Arc<Reading> {
        let intent = self.intent();
        Arc::new(Reading::of(tree, &intent.options, &intent.targets, &Default::default()))
    }

    fn tree(&self, files: Files, given: &Pins) -> Tree {
        let hook = |command| {
            format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{{"type": "command", "command": "{command}"}}]}}]}}}}"#)
        };
        let (path, text) = match files {
            Files::Prose => ("LICENSE", String::new()),
            Files::ProseWithReadme => ("README.md", "Read me.".to_owned()),
            Files::Hook => ("hooks/hooks.json", hook("true")),
            Files::OtherHook => ("hooks/hooks.json", hook("false")),
            Files::FloatingServer => (".mcp.json", r#"{"notes": {"command": "npx", "args": ["notes@^1"]}}"#.to_owned()),
            Files::Broken => (".claude-plugin/plugin.json", "{".to_owned()),
        };
        let base =
            [(".claude-plugin/plugin.json", r#"{"name": "kit"}"#.to_owned()), ("commands/go.md", "Go.".to_owned())];
        // Under an invalid overlay the plugin cannot be read, so nothing new is found to lock.
        let floats = files == Files::FloatingServer && (self.spec.overlay.is_empty() || given.contains_key(PACKAGE));
        Tree {
            files: base
                .into_iter()
                .chain([(path, text)])
                .map(|(path, text)| (path.to_owned(), File::new(text, false)))
                .collect(),
            pins: self.newest_pins().into_iter().chain(given.clone()).filter(|_| floats).collect(),
            ..Tree::default()
        }
    }
}

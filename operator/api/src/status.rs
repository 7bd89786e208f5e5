//! What the operator reports. It is also the operator's only memory, so it is a stored format.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use plugate_core::inventory::{Changes, Kind};
use plugate_core::plugin::About;
use plugate_core::{Digest, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Pins, Reason, Source};

/// What is served, and what was read and is not. Text from the plugin has its control, bidi and invisible
/// characters written as escapes. Long lists are cut and say so; `plugate preview` gives them whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The last generation of the spec that was installed or refused; -1 before the first.
    pub observed_generation: i64,

    /// Ready; Stalled when only a change can help; Reconciling while it retries; UpdateAvailable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,

    /// The last value of the annotation reconcile.fluxcd.io/requestedAt that was acted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,

    /// What `kubectl get` prints: the candidate if it was refused, else what is installed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,

    /// What is served. It is absent when nothing is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installed: Option<Installed>,

    /// What is kept and not served: a PluginPolicy bars it, or an edit cannot be checked without its lost files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Box<Installed>>,

    /// What was read and is not installed: a refused revision, or a newer one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Box<Candidate>>,

    /// The revision that the source and the ref stand for, until one of them or the pins change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<Lock>,

    /// The commits named here that a PluginPolicy had looked for on the branches and tags of their repositories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Traced>,
}

impl Default for Status {
    fn default() -> Self {
        Self {
            observed_generation: crate::UNOBSERVED,
            conditions: Vec::new(),
            last_handled_reconcile_at: None,
            summary: None,
            installed: None,
            withheld: None,
            candidate: None,
            lock: None,
            commits: Vec::new(),
        }
    }
}

impl Status {
    pub fn condition(&self, of_type: ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == of_type)
    }

    /// Whether it was written for this generation, be it only to say that work is under way.
    pub fn has_judged(&self, generation: i64) -> bool {
        self.condition(ConditionType::Ready).is_some_and(|ready| ready.observed_generation == generation)
    }

    /// What is installed, be it served or withheld.
    pub fn kept(&self) -> Option<&Installed> {
        self.installed.as_ref().or(self.withheld.as_deref())
    }

    /// `None` if the commit was never looked for.
    pub fn is_reachable(&self, commit: &Commit) -> Option<bool> {
        self.commits.iter().find(|traced| traced.commit == *commit).map(|traced| traced.reachable)
    }

    /// Every revision that it names.
    pub fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        let (installed, candidate) =
            (self.kept().into_iter().map(|it| &it.snapshot), self.candidate.iter().map(|it| &it.snapshot));
        installed.chain(candidate).chain(self.lock.iter().map(|it| &it.snapshot))
    }

    pub fn has_reason(&self, reason: Reason) -> bool {
        self.conditions.iter().any(|condition| condition.reason == reason)
    }

    /// Whether a fetch, a poll or a write to the store is owed another try.
    pub fn is_retrying(&self) -> bool {
        self.conditions.iter().any(|condition| condition.reason.retries())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    pub r#type: ConditionType,
    /// Whether it holds.
    pub status: ConditionStatus,
    /// Why, in a stable word.
    pub reason: Reason,
    /// The cause and the mend.
    pub message: String,
    /// The generation of the spec that it describes.
    pub observed_generation: i64,
    /// When its status last changed.
    pub last_transition_time: Time,
}

impl Condition {
    /// It has no date until [`Condition::date`] gives it one.
    pub fn new(
        r#type: ConditionType,
        status: ConditionStatus,
        reason: Reason,
        message: &str,
        observed_generation: i64,
    ) -> Self {
        let (message, last_transition_time) = (message.to_owned(), Time(Timestamp::UNIX_EPOCH));
        Self { r#type, status, reason, message, observed_generation, last_transition_time }
    }

    /// Dates each condition: as in `before` if its status is the same there, and else `now`.
    pub fn date(conditions: &mut [Self], before: &[Self], now: Timestamp) {
        for new in conditions {
            let unchanged = before.iter().find(|old| (old.r#type, old.status) == (new.r#type, new.status));
            new.last_transition_time = unchanged.map_or(Time(now), |old| old.last_transition_time.clone());
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConditionType {
    Ready,
    Stalled,
    Reconciling,
    UpdateAvailable,
    Published,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConditionStatus {
    True,
    False,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The revision, shortened.
    pub revision: String,
    /// The inventory's digest, shortened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inventory: Option<String>,
}

// One revision of one source: enough to find its files in the store, or to fetch them again.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// The commit, digest or version, after the name that led to it: main@COMMIT.
    pub revision: String,
    /// What floats in it, and what that was locked to: the value for spec.pins.
    #[serde(default, skip_serializing_if = "Pins::is_empty")]
    pub pins: Pins,
    /// Where it was read.
    pub source: Source,
    /// Where the marketplace's entry led, if that is outside the marketplace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<Referral>,
    /// Names the plugin's files in the store. It is absent if they could not be fetched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<Digest>,
    /// What the source said when it was fetched, such as that this version is deprecated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Referral {
    /// The URL of a git repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<String>,
    /// An npm package, or its URL on a private registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub npm: Option<String>,
    /// The URL of an archive, without its query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive: Option<String>,
    /// The commit, version or digest that was taken.
    pub revision: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    /// The URL of the git repository.
    pub repository: String,
    /// The commit's ID.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Traced {
    #[serde(flatten)]
    pub commit: Commit,
    /// Whether it was found. One that was is not looked for again.
    pub reachable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The ref that was resolved.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// A digest of the spec.pins that it was resolved under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec_pins: Option<Digest>,
    /// The acceptInventory that was last held against the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acceptance: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The plugin's name, version and format.
    pub plugin: About,
    /// All that the plugin would run.
    pub inventory: Inventory,
    /// The names of the secrets that must be set where the artifacts run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// The Orchestrator Zero tool IDs that this install owns in its namespace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// One tar.gz for each target.
    pub artifacts: Vec<Artifact>,
    /// What does not carry over, and what else to know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// A digest of the overlay, the options, the targets and the converter that built the artifacts.
    pub recipe: Digest,
    /// Set while another inventory is accepted and is being fetched: when this one is withdrawn regardless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_until: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The plugin's name, version and format, if it could be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plugin: Option<About>,
    /// All that the plugin would run, if it could be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inventory: Option<Inventory>,
    /// The items and files that differ from the installed revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// What does not carry over, and what else to know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    /// The value for spec.acceptInventory. It covers every item whole, cut here or not.
    pub digest: Digest,
    /// One for each way that the plugin runs code, reaches a host or gains permission.
    pub items: Vec<Item>,
    /// Set when items were left out of this list or cut short, and says how to see them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    /// What sort of thing it is.
    pub kind: Kind,
    /// Its name, which is unique within the kind.
    pub id: String,
    /// What it runs, reaches or grants, in one line.
    pub summary: String,
    /// The declaration as JSON, with a hash in the place of each credential.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
    /// The names of the secrets that it gets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// The packages and images that it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
    /// It downloads code that no digest or exact version names, which can change without a new acceptance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpinned: bool,
    /// Another definition wins, or it is outside the format that was read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    /// The plugin's files that it names, each with its digest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    /// The kind of client that it is for.
    pub target: Target,
    /// The digest of the archive's bytes.
    pub digest: Digest,
    /// Its size in bytes.
    pub size: i64,
    /// Where to download it, with the bearer token of someone who may get this PluginInstall.
    pub url: String,
}

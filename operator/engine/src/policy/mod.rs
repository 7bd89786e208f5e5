//! `PluginPolicy`: which policies hold for a namespace, and their verdicts. Only
//! [`Rules::on_history`] does I/O.

mod parse;
mod place;
mod provenance;
mod terms;
#[cfg(test)]
mod tests;
mod traits;
mod version;

use std::collections::BTreeMap;
use std::sync::Arc;

use plugate_api::{Commit, Installed, Reason, Snapshot};
use plugate_core::Digest;
use plugate_sources::{Fence, Url};

pub use self::parse::Policy;
use self::parse::{NAME_LABEL, Terms};
pub(crate) use self::place::Place;
pub(crate) use self::provenance::commits;
use self::terms::{Breach, Outcome};
pub(crate) use self::traits::Traits;
use crate::{Failure, Findings, Intent, Reading, Visit};

pub type Labels = BTreeMap<String, String>;

/// All the policies that there are.
#[derive(Debug, Clone, Default)]
pub struct Policies(Vec<Arc<Policy>>);

impl FromIterator<Arc<Policy>> for Policies {
    /// Sorted, so that of two that deny, the same one is always named.
    fn from_iter<I: IntoIterator<Item = Arc<Policy>>>(policies: I) -> Self {
        let mut policies = Vec::from_iter(policies);
        policies.sort_by(|one, other| one.name.cmp(&other.name));
        Self(policies)
    }
}

impl Policies {
    /// Whether any selects by more than a namespace's name.
    pub fn need_labels(&self) -> bool {
        self.0.iter().any(|policy| policy.needs_labels)
    }

    /// The rules for a namespace. Without its `labels`, a policy that selects by them denies.
    pub fn rules(&self, namespace: &str, labels: Option<&Labels>) -> Rules {
        let mut known = labels.cloned().unwrap_or_default();
        known.insert(NAME_LABEL.to_owned(), namespace.to_owned());
        let undecided = self.0.iter().find(|policy| policy.needs_labels && labels.is_none()).cloned();
        let holds = |policy: &&Arc<Policy>| (labels.is_some() || !policy.needs_labels) && policy.selects(&known);
        let policies: Arc<[_]> = self.0.iter().filter(holds).cloned().collect();
        let ids = policies.iter().map(|policy| policy.id.hex());
        let id = Digest::of(ids.chain(undecided.iter().map(|it| format!("?{}", it.id))).collect::<String>());
        let is_limited_anywhere = self.0.iter().any(|policy| policy.limits_sources());
        Rules { policies, undecided, is_unread: false, is_limited_anywhere, id }
    }
}

/// The policies that hold for one namespace. The default has none.
#[derive(Debug, Clone)]
pub struct Rules {
    policies: Arc<[Arc<Policy>]>,
    /// A policy that may or may not select the namespace.
    undecided: Option<Arc<Policy>>,
    is_unread: bool,
    /// Some policy limits sources, here or in a namespace that may import from here.
    is_limited_anywhere: bool,
    /// Equal for rules that decide alike.
    pub id: Digest,
}

impl Default for Rules {
    fn default() -> Self {
        Policies::default().rules("", None)
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.is_limited_anywhere) == (other.id, other.is_limited_anywhere)
    }
}

/// Why a policy does not let something through.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Denial {
    /// Names the policy and the rule, and nothing of the install.
    pub heading: String,
    cause: String,
}

impl Denial {
    fn new(policy: &Policy, (rule, cause): Breach) -> Self {
        let note = policy.message.as_ref().map(|message| format!(". {message}")).unwrap_or_default();
        Self { heading: format!("denied by the PluginPolicy {}, rule {rule}", policy.name), cause: cause + &note }
    }
}

impl From<Denial> for Failure {
    fn from(Denial { heading, cause }: Denial) -> Self {
        Self::new(Reason::PolicyDenied, format!("{heading}: {cause}"))
    }
}

/// Why what is installed is not served.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Barred {
    Denied(Denial),
    /// There is no telling whether it would be denied.
    Unchecked(Failure),
}

impl From<Denial> for Barred {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl Rules {
    /// For as long as the policies, or the labels that they select by, are being listed. They deny all.
    pub fn unread() -> Self {
        Self { is_unread: true, id: Digest::of("unread"), ..Self::default() }
    }

    pub fn is_unread(&self) -> bool {
        self.is_unread
    }

    pub fn lack_labels(&self) -> bool {
        self.undecided.is_some()
    }

    pub(crate) fn are_none(&self) -> bool {
        self.policies.is_empty() && self.undecided.is_none() && !self.is_unread
    }

    /// Deny wins: the first breach in any policy is the verdict.
    fn all(&self, check: impl Fn(&Terms) -> Outcome) -> Result<(), Denial> {
        if self.is_unread {
            let cause = "the PluginPolicies are not read yet; the operator's log says why if this lasts".to_owned();
            return Err(Denial { heading: "denied for now".to_owned(), cause });
        }
        for policy in self.policies.iter() {
            let unreadable =
                |fault| ("spec", format!("the policy cannot be read, so it denies all until mended: {fault}"));
            policy.terms.as_ref().map_err(unreadable).and_then(&check).map_err(|breach| Denial::new(policy, breach))?;
        }
        let cause = "the labels of this namespace are not known; without a cluster, give its Namespace among the files";
        self.undecided.as_ref().map_or(Ok(()), |it| Err(Denial::new(it, ("namespaceSelector", cause.to_owned()))))
    }

    /// The rules that need nothing but the spec, and so come before any request.
    pub fn on_spec(&self, intent: &Intent) -> Result<(), Denial> {
        self.all(|terms| terms.on_settings(intent))?;
        let address = intent.wanted.as_ref().ok().and_then(|wanted| provenance::address(&wanted.source));
        address.map_or(Ok(()), |address| self.on_place(&Place::of(&address)))
    }

    pub(crate) fn on_place(&self, place: &Place) -> Result<(), Denial> {
        self.all(|terms| terms.on_place(place, &|| place.to_string()))
    }

    /// Every rule but that on reachable commits, for a revision that was read.
    pub fn on_revision(&self, intent: &Intent, snapshot: &Snapshot, findings: &Findings) -> Result<(), Denial> {
        self.on_identity(intent, snapshot, &findings.about.name, findings.inventory.digest)?;
        self.all(|terms| terms.on_findings(findings))
    }

    /// The rules that status alone can answer.
    pub(crate) fn on_record(&self, intent: &Intent, installed: &Installed) -> Result<(), Denial> {
        self.on_identity(intent, &installed.snapshot, &installed.plugin.name, installed.inventory.digest)
    }

    fn on_identity(&self, intent: &Intent, snapshot: &Snapshot, name: &str, digest: Digest) -> Result<(), Denial> {
        let legs = provenance::legs(snapshot);
        self.all(|terms| {
            let unknown = || ("sources", "status names a source that cannot be parsed; create the install anew".into());
            legs.as_ref().ok_or_else(unknown)?.iter().try_for_each(|leg| terms.on_leg(leg))?;
            snapshot.source.plugin.as_deref().into_iter().chain([name]).try_for_each(|name| terms.on_name(name))?;
            terms.on_digest(digest)?;
            terms.on_settings(intent)
        })
    }

    pub(crate) fn need_findings(&self) -> bool {
        self.policies.iter().any(|policy| policy.terms.as_ref().is_ok_and(Terms::needs_findings))
    }

    /// The rest of the rules for what is installed. `reading` is of its tree, under the spec as it is now.
    pub(crate) fn on_stored(&self, installed: &Installed, reading: Option<&Reading>) -> Result<(), Barred> {
        let unchecked = |reason, cause| {
            let cause = format!("{} cannot be held against the PluginPolicies: {cause}", installed.snapshot.revision);
            Barred::Unchecked(Failure::new(reason, cause))
        };
        let reading = reading.ok_or_else(|| unchecked(Reason::StorageFailed, "the store has lost its files"))?;
        // An edited overlay can skip the very part that a rule is about, and the artifact still holds it.
        let findings = reading.findings.as_ref().ok().filter(|it| it.inventory.digest == installed.inventory.digest);
        let findings =
            findings.ok_or_else(|| unchecked(Reason::InvalidSpec, "the spec no longer gives its inventory"))?;
        Ok(self.all(|terms| terms.on_findings(findings))?)
    }

    /// Whether it matters to anyone if the install's commits are on a branch or tag.
    pub(crate) fn trace(&self, intent: &Intent) -> bool {
        self.limit_sources() || self.is_limited_anywhere && intent.share_with.is_some()
    }

    pub(crate) fn limit_sources(&self) -> bool {
        self.policies.iter().any(|policy| policy.limits_sources())
    }

    /// For a commit that is on no branch or tag: hosts give out a fork's commits under the parent's URL.
    pub(crate) fn on_stray(&self, Commit { repository, id }: &Commit) -> Result<(), Denial> {
        let cause = format!("{id} was not found on a branch or tag of {repository}; merge or tag it there");
        self.all(|terms| terms.allowed_sources.as_ref().map_or(Ok(()), |_| Err(("allow.sources", cause.clone()))))
    }

    /// The rule that [`Self::on_revision`] leaves out, for a caller that has no status to keep the answers in.
    pub async fn on_history(&self, snapshot: &Snapshot, visit: &Visit<'_>) -> Result<(), Failure> {
        for commit in if self.limit_sources() { commits(snapshot) } else { Vec::new() } {
            if !visit.is_reachable(snapshot, &commit).await? {
                self.on_stray(&commit)?;
            }
        }
        Ok(())
    }

    /// What holds redirects to the rules on sources, if there are any.
    pub(crate) fn fence(&self) -> Option<Fence> {
        let is_fenced =
            |it: &&Arc<Policy>| it.limits_sources() || it.terms.iter().any(|terms| !terms.sources.is_empty());
        let ids: String = self.policies.iter().filter(is_fenced).map(|policy| policy.id.hex()).collect();
        let rules = self.clone();
        let check = move |url: &Url| {
            let place = Place::of_url(url);
            let verdict =
                rules.all(|terms| terms.on_place(&place, &|| format!("the redirect to {}", place.shortened())));
            verdict.map_err(|denial| Failure::from(denial).message)
        };
        (!ids.is_empty()).then(|| Fence::new(Digest::of(ids), check))
    }
}

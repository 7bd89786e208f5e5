//! A spec, parsed.

use std::collections::BTreeSet;
use std::time::Duration;

use plugate_api::{Pins, Reason, Source, Spec, Updates};
use plugate_core::{Digest, Options, Target};
use plugate_sources::{Reference, SubPath};
use serde_json::json;

use crate::address::Address;
use crate::policy::Rules;
use crate::{Failure, Folders, NamespacedName, ObjectName};

const DEFAULT_INTERVAL: Duration = Duration::from_mins(10);

/// All that a spec asks for. The fields that the serving law needs are there even if the rest is invalid.
#[derive(Debug, Clone)]
pub struct Intent {
    pub install: NamespacedName,
    pub accepted: Option<Digest>,
    pub options: Options,
    pub targets: BTreeSet<Target>,
    /// Stands for all that shapes inventory and artifacts, other than the plugin's files.
    pub recipe: Digest,
    pub suspend: bool,
    pub interval: Duration,
    pub secret: Option<ObjectName>,
    pub wanted: Result<Wanted, Failure>,
    /// The policies of its namespace. [`Intent::new`] knows of none.
    pub rules: Rules,
    pub share_with: Option<k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector>,
    folders: Folders,
}

#[derive(Debug, Clone)]
pub struct Wanted {
    /// Without its Secret: new credentials are no reason to resolve a ref again.
    pub source: Source,
    pub reference: Reference,
    pub pins: Pins,
    pub follow: bool,
    /// The ConfigMap or Flux source that holds the plugin.
    pub object: Option<ObjectName>,
    accepted: Option<Digest>,
}

impl Wanted {
    /// Whether accepting this inventory takes a revision in the ref.
    ///
    /// One would end `Follow`. A ConfigMap or a Flux source has no history, so its next edit would leave
    /// such a ref naming nothing; there, a new acceptance is lock enough.
    pub fn needs_revision(&self, inventory: Digest) -> bool {
        !self.follow && (self.object.is_none() || self.reference.id.is_some() || self.accepted == Some(inventory))
    }
}

impl Intent {
    pub fn new(install: NamespacedName, spec: &Spec, folders: &Folders) -> Self {
        let options = Options {
            overlay: spec.overlay.clone(),
            harness_extras: spec.harness_extras,
            guarded_servers: spec.guarded_servers,
            review: spec.review.unwrap_or_default(),
        };
        let mut targets: BTreeSet<_> = spec.targets.iter().copied().collect();
        if targets.is_empty() {
            targets.insert(Target::ClaudeCode);
        }
        // A new release may find something that runs in files that an older one passed.
        let recipe = Digest::of_json(&json!([env!("CARGO_PKG_VERSION"), options, targets, spec.pins]));
        let accepted = spec.accept_inventory.as_deref().filter(|digest| !digest.is_empty()).map(str::parse::<Digest>);
        let accepted = accepted.transpose().map_err(|error| invalid(format!("spec.acceptInventory: {error}")));
        let interval = spec.interval.as_deref().map_or(Ok(DEFAULT_INTERVAL), parse_interval);
        let secret = spec.source.secret_ref.as_ref().map(|secret| ObjectName::secret(&secret.name)).transpose();
        let wanted = accepted
            .clone()
            .and(interval.clone())
            .and(secret.clone())
            .and_then(|_| wanted(spec, accepted.clone()?, &install, folders));
        Self {
            install,
            accepted: accepted.ok().flatten(),
            options,
            targets,
            recipe,
            suspend: spec.suspend,
            interval: interval.unwrap_or(DEFAULT_INTERVAL),
            secret: secret.ok().flatten(),
            wanted,
            rules: Rules::default(),
            share_with: spec.share_with.clone(),
            folders: folders.clone(),
        }
    }

    pub(crate) fn address(&self, source: &Source) -> Result<(Address, SubPath), Failure> {
        Address::of(source, &self.install.namespace, &self.folders)
    }
}

fn invalid(cause: impl AsRef<str>) -> Failure {
    Failure::new(Reason::InvalidSpec, cause)
}

/// A duration as Kubernetes writes it, such as `1h30m`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    text.parse::<kube::core::Duration>().ok().filter(|duration| !duration.is_negative()).map(Duration::from)
}

fn parse_interval(text: &str) -> Result<Duration, Failure> {
    let interval = parse_duration(text).filter(|interval| interval.as_secs() >= 1);
    interval.ok_or_else(|| invalid("spec.interval is a duration of at least 1s, such as 10m"))
}

fn wanted(
    spec: &Spec,
    accepted: Option<Digest>,
    install: &NamespacedName,
    folders: &Folders,
) -> Result<Wanted, Failure> {
    let share_with = spec.share_with.clone().map(kube::core::Selector::try_from).transpose();
    share_with.map_err(|error| invalid(format!("spec.shareWith: {error}")))?;
    let source = Source { secret_ref: None, ..spec.source.clone() };
    let (address, _) = Address::of(&source, &install.namespace, folders)?;
    let reference = address.reference(spec.reference.as_deref())?;
    let follow = spec.updates == Some(Updates::Follow);
    if follow && reference.id.is_some() {
        return Err(invalid(
            "updates: Follow cannot move a ref that holds a commit; give the bare name, or use Report",
        ));
    }
    let object = match address {
        Address::ConfigMap(object) | Address::Flux(object) => Some(object),
        Address::Origin(_) => None,
    };
    Ok(Wanted { source, reference, pins: spec.pins.clone(), follow, object, accepted })
}

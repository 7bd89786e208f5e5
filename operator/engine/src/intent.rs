//! A spec, parsed.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use plugate_api::{Reason, Source, Spec, Updates};
use plugate_core::{Digest, Options, Target};
use plugate_sources::{Location, Origin, Reference};
use serde_json::json;

use crate::Failure;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstallName {
    pub namespace: String,
    pub name: String,
}

impl InstallName {
    /// `None` unless Kubernetes would allow both names, which makes them safe in a URL and in a path.
    pub fn checked(namespace: String, name: String) -> Option<Self> {
        let is_label = |label: &str| {
            !label.is_empty()
                && label.trim_matches('-') == label
                && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        let is_valid =
            namespace.len() <= 63 && is_label(&namespace) && name.len() <= 253 && name.split('.').all(is_label);
        is_valid.then_some(Self { namespace, name })
    }
}

impl fmt::Display for InstallName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// What `source.folder` may name.
#[derive(Debug, Clone, Default)]
pub enum Folders {
    #[default]
    Off,
    /// Anything below `ROOT/NAMESPACE`.
    Below(PathBuf),
    /// Any folder: the person at the command line named it.
    Anywhere,
}

/// All that a spec asks for. The fields that the serving law needs are there even if the rest is invalid.
#[derive(Debug, Clone)]
pub struct Intent {
    pub install: InstallName,
    pub accepted: Option<Digest>,
    pub options: Options,
    pub targets: BTreeSet<Target>,
    /// Stands for all that shapes inventory and artifacts, other than the plugin's files.
    pub recipe: Digest,
    pub suspend: bool,
    pub interval: Duration,
    pub wanted: Result<Wanted, Failure>,
    folders: Folders,
}

#[derive(Debug, Clone)]
pub struct Wanted {
    /// Without its Secret: new credentials are no reason to resolve a ref again.
    pub source: Source,
    pub reference: Reference,
    pub follow: bool,
}

impl Intent {
    pub fn new(install: InstallName, spec: &Spec, folders: &Folders) -> Self {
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
        let recipe = Digest::of_json(&json!([env!("CARGO_PKG_VERSION"), options, targets]));
        let accepted = spec.accept_inventory.as_deref().filter(|digest| !digest.is_empty()).map(str::parse::<Digest>);
        let accepted = accepted.transpose().map_err(|error| invalid(format!("spec.acceptInventory: {error}")));
        let interval = spec.interval.as_deref().map_or(Ok(DEFAULT_INTERVAL), parse_interval);
        let wanted = accepted.clone().and(interval.clone()).and_then(|_| wanted(spec, &install, folders));
        Self {
            install,
            accepted: accepted.ok().flatten(),
            options,
            targets,
            recipe,
            suspend: spec.suspend,
            interval: interval.unwrap_or(DEFAULT_INTERVAL),
            wanted,
            folders: folders.clone(),
        }
    }

    pub(crate) fn locate(&self, source: &Source) -> Result<Location, Failure> {
        locate(source, &self.install, &self.folders)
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

fn wanted(spec: &Spec, install: &InstallName, folders: &Folders) -> Result<Wanted, Failure> {
    let source = Source { secret_ref: None, ..spec.source.clone() };
    let reference = locate(&source, install, folders)?.origin.reference(spec.reference.as_deref())?;
    let follow = spec.updates == Some(Updates::Follow);
    if follow && reference.id.is_some() {
        return Err(invalid(
            "updates: Follow cannot move a ref that holds a commit; give the bare name, or use Report",
        ));
    }
    Ok(Wanted { source, reference, follow })
}

fn locate(source: &Source, install: &InstallName, folders: &Folders) -> Result<Location, Failure> {
    let path = source.path.as_deref().unwrap_or_default();
    let (origin, path) = match (&source.git, &source.folder, folders) {
        (Some(url), None, _) => (Origin::Git(url.parse()?), path.parse()?),
        (None, Some(folder), Folders::Anywhere) => (Origin::Folder(folder.into()), path.parse()?),
        // As part of the path, the folder and every link in it are held inside the namespace's root.
        (None, Some(folder), Folders::Below(root)) => {
            (Origin::Folder(root.join(&install.namespace)), format!("{folder}/{path}").parse()?)
        }
        (None, Some(_), Folders::Off) => {
            return Err(Failure::new(
                Reason::PolicyDenied,
                "source.folder is off; an administrator turns it on with --folder-root",
            ));
        }
        _ => return Err(invalid("set exactly one of source.git and source.folder")),
    };
    Ok(Location { origin, path })
}

//! Which objects a process sees, and which of those it reconciles.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use kube::api::ObjectMeta;
use plugate_engine::NamespacedName;

/// The label that gives an install or a set to a shard.
const SHARD_LABEL: &str = "plugate.dev/shard";

/// What may name a namespace, and so also be a label's value and end a Lease's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DnsLabel(String);

impl FromStr for DnsLabel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let checked = NamespacedName::checked(text.to_owned(), text.to_owned());
        checked.map(|it| Self(it.name)).ok_or("give up to 63 lower-case letters, digits and inner hyphens")
    }
}

impl fmt::Display for DnsLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The namespaces that are watched and served.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    Namespaces(BTreeSet<String>),
}

impl Scope {
    /// The whole cluster if there are none.
    pub fn of(namespaces: Vec<DnsLabel>) -> Self {
        match namespaces.is_empty() {
            true => Self::Cluster,
            false => Self::Namespaces(namespaces.into_iter().map(|namespace| namespace.0).collect()),
        }
    }

    pub(crate) fn covers(&self, namespace: &str) -> bool {
        match self {
            Self::Cluster => true,
            Self::Namespaces(namespaces) => namespaces.contains(namespace),
        }
    }

    /// One for each watch that a kind takes. `None` is the whole cluster.
    pub(crate) fn parts(&self) -> Vec<Option<&str>> {
        match self {
            Self::Cluster => vec![None],
            Self::Namespaces(namespaces) => namespaces.iter().map(|namespace| Some(namespace.as_str())).collect(),
        }
    }
}

/// The objects whose label has this value. Without one, those that have no such label.
#[derive(Debug, Clone)]
pub struct Shard(pub Option<DnsLabel>);

impl Shard {
    /// Empty for the shard of the objects without a label.
    pub(crate) fn name(&self) -> &str {
        self.0.as_ref().map_or("", |name| &name.0)
    }

    /// An empty label counts as none: a template leaves one behind easily, and no shard can have that name.
    pub(crate) fn owns(&self, object: &ObjectMeta) -> bool {
        object.labels.as_ref().and_then(|labels| labels.get(SHARD_LABEL)).map_or("", String::as_str) == self.name()
    }
}

//! The name of an install.

use std::fmt;

pub const DEFAULT_NAMESPACE: &str = "default";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NamespacedName {
    pub namespace: String,
    pub name: String,
}

impl NamespacedName {
    /// `None` unless Kubernetes would allow both names, which makes them safe in a URL and in a path.
    pub fn checked(namespace: String, name: String) -> Option<Self> {
        let is_namespace = namespace.len() <= 63 && !namespace.contains('.') && is_object_name(&namespace);
        (is_namespace && is_object_name(&name)).then_some(Self { namespace, name })
    }
}

pub fn is_object_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

impl fmt::Display for NamespacedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

//! The PluginPolicies among the files, and the Namespaces whose labels they select by.

use std::collections::HashMap;
use std::sync::Arc;

use kube::Resource;
use plugate_api::PluginPolicy;
use plugate_engine::Intent;
use plugate_engine::policy::{Labels, Policies, Policy};
use serde_json::Value;

#[derive(Default)]
pub(crate) struct Governance {
    policies: Vec<Arc<Policy>>,
    /// `None` for labels that cannot be read, which are then not known.
    labels: HashMap<String, Option<Labels>>,
}

impl Governance {
    /// Takes note of an object if it is of either kind.
    pub fn note(&mut self, object: &Value) {
        let (kind, metadata) = (object["kind"].as_str().unwrap_or_default(), &object["metadata"]);
        let name = metadata["name"].as_str().unwrap_or_default();
        if kind.eq_ignore_ascii_case(&PluginPolicy::kind(&())) {
            let mut spec = object["spec"].clone();
            crate::installs::drop_nulls(&mut spec);
            self.policies.push(Arc::new(Policy::parse(name, &spec)));
        } else if kind == "Namespace" {
            let labels =
                serde_json::from_value::<Option<Labels>>(metadata["labels"].clone()).map(Option::unwrap_or_default);
            self.labels.insert(name.to_owned(), labels.ok());
        }
    }

    /// Puts the install under the rules of its namespace.
    pub fn govern(&self, mut intent: Intent) -> Intent {
        let namespace = &intent.install.namespace;
        let labels = self.labels.get(namespace).and_then(Option::as_ref);
        intent.rules = Policies::from_iter(self.policies.iter().cloned()).rules(namespace, labels);
        intent
    }
}

//! `oz0-plugin.yaml` and `spec.overlay`: what a plugin's format has no place for.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::credentials::masked;
use crate::plugin::Format;
use crate::read::too_intricate;
use crate::{Error, Limits, Object, placeholder, text, yaml};

pub const FILE: &str = "oz0-plugin.yaml";
pub(crate) const API_VERSION: &str = "oz0/v1";
const AGENT_LIMITS: [&str; 3] = ["max_steps", "timeout", "max_cost_usd"];
const AGENT_MODEL: [&str; 2] = ["use", "needs"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    #[serde(rename = "apiVersion")]
    api_version: Option<String>,
    pub import: Option<Import>,
    pub name: Option<String>,
    pub version: Option<String>,
    pub description: Option<String>,
    pub requires: Requires,
    /// Parts to leave out, each `kind:name`.
    pub skip: BTreeSet<String>,
    /// By tool ID.
    pub tools: BTreeMap<String, Tool>,
    pub agents: BTreeMap<String, Agent>,
    pub hooks: Hooks,
    /// Read only to refuse it with a reason.
    harness: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    pub format: Option<Format>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requires {
    pub oz0: Option<String>,
    pub platforms: Vec<String>,
    pub secrets: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub requires_approval: BTreeSet<String>,
    pub headers: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    #[serde(skip_serializing_if = "is_unset")]
    pub input_schema: Option<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub output_schema: Option<String>,
    #[serde(skip_serializing_if = "is_unset")]
    pub model: Object,
    #[serde(skip_serializing_if = "is_unset")]
    pub limits: Object,
    #[serde(skip_serializing_if = "is_unset")]
    pub requires: AgentRequires,
    #[serde(skip_serializing_if = "is_unset")]
    pub delegation: Object,
}

fn is_unset<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentRequires {
    pub labels: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    /// A duration such as `5s`.
    pub timeout: Option<String>,
    pub on_timeout: Option<OnTimeout>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnTimeout {
    Deny,
    Escalate,
    Allow,
}

impl Overlay {
    /// The plugin's own overlay. Without `import:` the file is a native manifest, and `None`.
    pub(crate) fn from_file(text: &str, limits: &Limits) -> Result<Option<Self>, Error> {
        let invalid = |cause: String| Error::InvalidPlugin(format!("{FILE}: {}", masked(&cause)));
        let unread = |error| match yaml::exceeded(&error) {
            Some(limit) => too_intricate(FILE, limit, limits),
            None => invalid(format!("{error}{}", text::yaml_hint(text))),
        };
        let keys: Object = yaml::strict(text, limits).map_err(unread)?;
        if !keys.keys().any(|key| key.eq_ignore_ascii_case("import")) {
            return Ok(None);
        }
        if !keys.contains_key("apiVersion") {
            return Err(invalid(format!("add `apiVersion: {API_VERSION}`")));
        }
        let overlay: Self = yaml::strict(text, limits).map_err(unread)?;
        overlay.checked().map(Some).map_err(invalid)
    }

    pub(crate) fn from_spec(fields: &Object) -> Result<Self, Error> {
        let overlay = serde_path_to_error::deserialize(fields).map_err(|error| error.to_string());
        overlay.and_then(Self::checked).map_err(|cause| Error::InvalidSpec(format!("spec.overlay: {}", masked(&cause))))
    }

    fn checked(self) -> Result<Self, String> {
        if self.api_version.as_deref().is_some_and(|version| version != API_VERSION) {
            return Err(format!("apiVersion must be {API_VERSION}"));
        }
        if self.harness.is_some() {
            return Err("an overlay cannot set `harness`; only the install opts in, with spec.harnessExtras".into());
        }
        // A misspelt limit would be written to the manifest, and limit nothing.
        for (name, agent) in &self.agents {
            for (field, given, known) in
                [("limits", &agent.limits, &AGENT_LIMITS[..]), ("model", &agent.model, &AGENT_MODEL)]
            {
                if let Some(key) = given.keys().find(|key| !known.contains(&key.as_str())) {
                    return Err(format!("agents.{name}.{field} has no key `{key}`; it takes {}", known.join(", ")));
                }
            }
        }
        match self.skip.iter().find(|part| !part.contains(':')) {
            Some(part) => Err(format!("skip names a part as `kind:name`, such as mcp:jira or hook:Stop, not `{part}`")),
            None => Ok(self),
        }
    }

    /// `upper` over `self`: maps merge, scalars and lists replace, `skip` and approvals unite.
    pub(crate) fn under(&self, upper: &Self) -> Result<Self, Error> {
        let mut merged = self.to_json();
        merge(&mut merged, upper.to_json());
        Self::deserialize(merged).map_err(|error| Error::InvalidSpec(format!("spec.overlay: {error}")))
    }

    /// Without the keys that are not set. An agent's fields stay whole, since an empty list there is a limit.
    pub(crate) fn to_json(&self) -> Value {
        let mut fields = pruned(json!(self)).unwrap_or_else(|| json!({}));
        if !self.agents.is_empty() {
            fields["agents"] = json!(self.agents);
        }
        fields
    }
}

impl Tool {
    /// A secret that a header or a variable reads and that is not among the `declared`.
    pub(crate) fn undeclared_secret(&self, declared: &BTreeSet<&str>) -> Option<&str> {
        let mut read = self.headers.values().chain(self.env.values()).flat_map(|value| placeholder::find(value));
        let undeclared = read.find(|it| it.is_required() && !declared.contains(it.name));
        undeclared.map(|placeholder| placeholder.name)
    }
}

/// Drops nulls, and the lists and maps that are empty without them.
pub(crate) fn pruned(value: Value) -> Option<Value> {
    match value {
        Value::Object(fields) => {
            let kept: Object = fields.into_iter().filter_map(|(key, value)| Some((key, pruned(value)?))).collect();
            (!kept.is_empty()).then(|| kept.into())
        }
        Value::Array(items) if items.is_empty() => None,
        Value::Null => None,
        other => Some(other),
    }
}

pub(crate) fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                let unites = key == "skip" || key == "requires_approval";
                match (lower.entry(key).or_insert(Value::Null), value) {
                    (Value::Array(lower), Value::Array(upper)) if unites => lower.extend(upper),
                    (lower, upper) => merge(lower, upper),
                }
            }
        }
        (lower, upper) => *lower = upper,
    }
}

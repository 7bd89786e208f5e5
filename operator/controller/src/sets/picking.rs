//! Which installs a set's entries pick.

use std::collections::{BTreeMap, HashMap, HashSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};
use plugate_api::{McpMode, Pick, Reason, SetSpec};
use plugate_core::set::HeldBack;
use plugate_core::text;
use plugate_engine::{Failure, NamespacedName};

use super::unlisted;
use crate::Operator;
use crate::registry::Entry;

pub(super) struct Picked<'a> {
    pub entry: Entry,
    pub parts: Option<&'a [String]>,
    pub is_proxied: bool,
}

/// In the order of the entries, each install once. One that is named and not to be had is an `Err` in the list.
pub(super) fn pick<'a>(
    operator: &Operator,
    namespace: &str,
    spec: &'a SetSpec,
) -> Result<Vec<Result<Picked<'a>, HeldBack>>, Failure> {
    if !operator.registry.is_synced() {
        return Err(unlisted("PluginInstalls"));
    }
    let labels = if spec.imports.is_empty() { BTreeMap::new() } else { labels_of(operator, namespace)? };
    let is_offered = |entry: &Entry| {
        let share_with = entry.install.spec.as_ref().ok().and_then(|spec| spec.share_with.clone());
        share_with.is_some_and(|selector| Selector::try_from(selector).is_ok_and(|selector| selector.matches(&labels)))
    };
    let own = spec.installs.iter().map(|pick| (namespace, pick));
    let entries = own.chain(spec.imports.iter().map(|import| (import.namespace.as_str(), &import.pick)));

    let (mut offers, mut seen, mut picked) = (HashMap::new(), HashSet::new(), Vec::new());
    for (from, Pick { name, selector, parts, mcp_mode }) in entries {
        let offer = offers.entry(from).or_insert_with(|| {
            let mut installs = operator.registry.in_namespace(from);
            installs.retain(|entry| from == namespace || is_offered(entry));
            installs
        });
        let selector = parse(selector.clone())?;
        let mut named =
            offer.iter().filter(|entry| name.as_ref().is_none_or(|name| *name == entry.intent.install.name)).peekable();
        // A namespace that offers nothing at all is likely misspelt.
        if named.peek().is_none() && (name.is_some() || from != namespace) {
            picked.push(Err(absent(from, name.as_deref().unwrap_or("*"), from == namespace)));
        }
        let matching =
            named.filter(|entry| selector.matches(entry.install.labels()) && seen.insert(entry.intent.install.clone()));
        let is_proxied = mcp_mode.or(spec.mcp_mode) == Some(McpMode::Proxy);
        picked.extend(
            matching.map(|entry| Ok(Picked { entry: entry.clone().with_loss(), parts: parts.as_deref(), is_proxied })),
        );
    }
    Ok(picked)
}

fn labels_of(operator: &Operator, namespace: &str) -> Result<BTreeMap<String, String>, Failure> {
    let name = NamespacedName { namespace: String::new(), name: namespace.to_owned() };
    let known = operator.namespaces.known.borrow();
    // Without its labels, a selector that excludes some would seem to admit it.
    Ok(known.as_ref().and_then(|known| known.get(&name)).ok_or_else(|| unlisted("namespaces"))?.labels().clone())
}

fn parse(selector: Option<LabelSelector>) -> Result<Selector, Failure> {
    let invalid = |error| Failure::new(Reason::InvalidSpec, format!("a selector is invalid: {error}"));
    Selector::try_from(selector.unwrap_or_default()).map_err(invalid)
}

/// Another namespace's install that is not offered looks the same as one that is not there.
fn absent(namespace: &str, name: &str, is_own: bool) -> HeldBack {
    let (reason, message) = match is_own {
        true => ("NotFound", "there is no such PluginInstall"),
        false => ("NotOffered", "there is no such PluginInstall whose spec.shareWith selects this namespace"),
    };
    HeldBack {
        install: text::escape(&format!("{namespace}/{name}")).into_owned(),
        reason: reason.into(),
        message: message.into(),
    }
}

//! How many installs and sets are in each state, in every shard: one that has no operator must show too.

use std::collections::BTreeSet;

use plugate_api::{Condition, ConditionStatus, ConditionType};
use prometheus_client::registry::Registry;

use super::Gauges;
use crate::Operator;

/// In some clusters anyone may create a namespace.
const TENANTS: usize = 500;
/// No namespace can have this name.
const OTHERS: &str = "(others)";

#[derive(Default)]
struct Tenants(BTreeSet<String>);

impl Tenants {
    fn label(&mut self, namespace: &str) -> (&'static str, String) {
        if self.0.len() < TENANTS {
            self.0.insert(namespace.to_owned());
        }
        ("tenant", if self.0.contains(namespace) { namespace } else { OTHERS }.to_owned())
    }
}

fn reason(conditions: &[Condition], generation: i64) -> (&'static str, String) {
    let ready = conditions.iter().find(|it| it.r#type == ConditionType::Ready && it.observed_generation == generation);
    ("reason", ready.map_or("Pending".into(), |ready| ready.reason.to_string()))
}

fn has(conditions: &[Condition], of: ConditionType, status: ConditionStatus) -> i64 {
    conditions.iter().any(|it| (it.r#type, it.status) == (of, status)).into()
}

pub(super) fn register(operator: &Operator, registry: &mut Registry) {
    let mut tenants = Tenants::default();
    let (installs, updates) = (Gauges::default(), Gauges::default());
    for entry in operator.registry.all() {
        let (tenant, conditions) = (tenants.label(&entry.intent.install.namespace), &entry.install.status.conditions);
        installs.get_or_create(&[tenant.clone(), reason(conditions, entry.install.generation())]).inc();
        updates.get_or_create(&[tenant]).inc_by(has(conditions, ConditionType::UpdateAvailable, ConditionStatus::True));
    }
    registry.register("installs", "PluginInstalls by the reason of Ready", installs);
    registry.register("updates_available", "PluginInstalls with a newer revision on offer", updates);

    let (sets, held_back, unpublished) = (Gauges::default(), Gauges::default(), Gauges::default());
    for set in operator.sets.all() {
        let (tenant, conditions) = ([tenants.label(&set.name().namespace)], &set.status.conditions);
        held_back.get_or_create(&tenant).inc_by(set.status.summary.as_ref().map_or(0, |it| it.held_back));
        unpublished.get_or_create(&tenant).inc_by(has(conditions, ConditionType::Published, ConditionStatus::False));
        let [tenant] = tenant;
        sets.get_or_create(&[tenant, reason(conditions, set.generation())]).inc();
    }
    registry.register("sets", "PluginSets by the reason of Ready", sets);
    registry.register("set_installs_held_back", "Installs that a set picks and does not deliver", held_back);
    registry.register("sets_unpublished", "PluginSets whose images cannot be pushed", unpublished);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namespaces_past_the_limit_share_one_label() {
        let mut tenants = Tenants::default();
        let labels: BTreeSet<_> = (0..TENANTS * 2).map(|number| tenants.label(&format!("team-{number}")).1).collect();
        assert_eq!(labels.len(), TENANTS + 1);
        assert_eq!(tenants.label("team-0").1, "team-0");
    }
}

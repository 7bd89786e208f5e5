//! Keeping each set's images in step with what it delivers. A slow registry delays no status.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use plugate_api::{Condition, ConditionStatus, ConditionType, Reason, SetImage, SetStatus};
use plugate_engine::NamespacedName;

use super::images::ImageRegistry;
use super::{Delivery, deliver, next_change};
use crate::Operator;

const AT_ONCE: usize = 4;
const RETRY: Duration = Duration::from_secs(10);
/// How long a follower remembers a deleted set, in case the leader does not live to empty its images.
const INHERITED: Duration = Duration::from_hours(1);

/// What the registry holds of one set.
#[derive(Clone, Default, PartialEq)]
struct Published {
    images: Vec<SetImage>,
    has_failed: bool,
}

#[derive(Default)]
pub(super) struct Publications(Mutex<HashMap<NamespacedName, Published>>);

impl Publications {
    fn all(&self) -> MutexGuard<'_, HashMap<NamespacedName, Published>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the set's images to `status`, and whether they are those of its revision.
    pub fn report(&self, name: &NamespacedName, before: &SetStatus, status: &mut SetStatus, generation: i64) {
        let Published { images, has_failed } = self
            .all()
            .get(name)
            .cloned()
            .unwrap_or_else(|| Published { images: before.images.clone(), has_failed: false });
        let mut targets = status.members.iter().flat_map(|member| &member.targets);
        let is_current = images.iter().all(|image| Some(image.revision) == status.revision)
            && targets.all(|target| images.iter().any(|image| image.target == *target));
        let (holds, reason, message) = match (is_current, has_failed) {
            // The cause may name the administrator's registry and files.
            (_, true) => (
                ConditionStatus::False,
                Reason::PublishFailed,
                "the images are out of date; the operator's log says why",
            ),
            (false, _) => (ConditionStatus::Unknown, Reason::Progressing, "pushing the images"),
            (true, _) => (ConditionStatus::True, Reason::Published, "the images hold this revision"),
        };
        status.conditions.push(Condition::new(ConditionType::Published, holds, reason, message, generation));
        status.images = images;
    }
}

pub(super) async fn run(operator: &Operator, registry: &ImageRegistry) {
    let (mut changed, publications) = (operator.changed.subscribe(), &operator.sets.publications);
    let mut gone_since = HashMap::new();
    loop {
        // A new leader goes on from the statuses. A deleted set stays known until its images are emptied.
        let mut gone: HashSet<_> = publications.all().keys().cloned().collect();
        for set in operator.sets.all() {
            gone.remove(&set.name());
            let (name, reported) = (set.name(), Published { images: set.status.images.clone(), has_failed: false });
            if operator.reconciles(&set.metadata) {
                publications.all().entry(name).or_insert(reported);
            } else if operator.shard.owns(&set.metadata) {
                publications.all().insert(name, reported);
            } else {
                publications.all().remove(&name);
            }
        }
        let known = publications.all().clone();
        let publish = |(name, before)| publish(operator, registry, name, before);
        let settled = operator.as_leader(stream::iter(known).map(publish).buffer_unordered(AT_ONCE).collect()).await;
        gone_since.retain(|name, _| gone.contains(name));
        for name in gone.into_iter().filter(|_| settled.is_none()) {
            if gone_since.entry(name.clone()).or_insert_with(Instant::now).elapsed() > INHERITED {
                publications.all().remove(&name);
            }
        }
        let settled: Vec<_> = settled.unwrap_or_default();
        tokio::select! {
            () = next_change(&mut changed), if !settled.contains(&false) => {}
            // In a busy cluster, going by changes would hammer a failing registry.
            () = tokio::time::sleep(RETRY), if settled.contains(&false) => {}
        }
    }
}

/// Returns whether nothing is left to try again.
async fn publish(operator: &Operator, registry: &ImageRegistry, name: NamespacedName, before: Published) -> bool {
    let (delivery, exists) = match deliver(operator, &name).await {
        Ok(Some(delivery)) => (delivery, true),
        // A tag that went on naming the last image would outlive the withdrawal.
        Ok(None) => (Delivery { members: Vec::new(), held_back: Vec::new() }, false),
        // The end of whatever is in the way is a change, which starts another pass.
        Err(_) => return true,
    };
    let built = delivery.members.iter().flat_map(|member| member.artifacts.keys().copied());
    let targets: BTreeSet<_> = built.chain(before.images.iter().map(|image| image.target)).collect();
    let mut after = Published::default();
    for target in targets {
        let index = delivery.index(&name, target);
        let (tag, old) = (registry.tag(&index), before.images.iter().find(|image| image.target == target));
        if let Some(current) =
            old.filter(|old| old.revision == index.revision && old.image.starts_with(&format!("{tag}@")))
        {
            after.images.push(current.clone());
            continue;
        }
        match registry.push(&index, &operator.engine.store).await {
            Ok(digest) => {
                tracing::info!(set = %name, "published {tag}@{digest}");
                after.images.push(SetImage { target, image: format!("{tag}@{digest}"), revision: index.revision });
            }
            Err(error) => {
                tracing::error!(set = %name, error = format!("{error:#}"), "cannot publish {tag}");
                after.images.extend(old.cloned());
                after.has_failed = true;
            }
        }
    }
    let (is_settled, is_news) = (!after.has_failed, after != before);
    match exists || after.has_failed {
        true => operator.sets.publications.all().insert(name, after),
        false => operator.sets.publications.all().remove(&name),
    };
    if is_news {
        operator.changed.send_replace(());
    }
    is_settled
}

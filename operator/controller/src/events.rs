//! An Event and a log line for each change of status that a person would want to hear of.
//!
//! kube's recorder is not used: it repeats the first note for a reason, and a second refusal would
//! show the first one's digest.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, Resource};
use plugate_api::{ConditionStatus, ConditionType, Reason, Status};
use plugate_core::text;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use crate::audit::one_line;
use crate::object::Install;

/// The API server refuses a longer note.
const NOTE_BYTES: usize = 1024;
/// Few at once, so that in a burst the statuses go first.
const AT_ONCE: usize = 2;
/// Events are best effort: past this many waiting, the log line has to do.
const BACKLOG: usize = 20_000;

pub(crate) struct Events {
    client: Client,
    turns: Arc<Semaphore>,
    sending: TaskTracker,
}

struct News {
    is_warning: bool,
    reason: String,
    note: String,
}

impl Events {
    pub fn new(client: Client) -> Self {
        Self { client, turns: Arc::new(Semaphore::new(AT_ONCE)), sending: TaskTracker::new() }
    }

    /// Never waits, and never fails a reconcile. What `is_audited` has its log line already.
    pub fn report(&self, before: &Status, install: &Install, is_audited: bool) {
        let name = install.name();
        for News { is_warning, reason, note } in news(before, &install.status) {
            if !is_audited {
                tracing::info!(install = %name, reason = %reason, "{}", one_line(&note));
            }
            if self.sending.len() >= BACKLOG {
                continue;
            }
            let (client, turns, regarding) =
                (self.client.clone(), self.turns.clone(), Box::new(install.object_ref(&())));
            let (name, time) = (name.clone(), Timestamp::now());
            self.sending.spawn(async move {
                let _turn = turns.acquire().await;
                let send = async {
                    let stem = name.name.get(..200).unwrap_or(&name.name).trim_end_matches(['.', '-']);
                    let event = Event {
                        metadata: ObjectMeta {
                            name: Some(format!("{stem}.{:x}", time.as_nanosecond())),
                            ..ObjectMeta::default()
                        },
                        event_time: Some(MicroTime(time)),
                        regarding: Some(*regarding),
                        type_: Some(if is_warning { "Warning" } else { "Normal" }.into()),
                        reason: Some(reason),
                        note: Some(text::cut(&note, NOTE_BYTES).into_owned()),
                        action: Some("Reconcile".into()),
                        reporting_controller: Some("plugate".into()),
                        reporting_instance: Some("plugate".into()),
                        ..Event::default()
                    };
                    Api::namespaced(client, &name.namespace).create(&PostParams::default(), &event).await
                };
                if let Err(error) = Box::pin(send).await {
                    tracing::warn!(install = %name, %error, "cannot create an Event");
                }
            });
        }
    }

    pub async fn flush(&self) {
        self.sending.close();
        self.sending.wait().await;
    }
}

fn news(before: &Status, after: &Status) -> Vec<News> {
    let mut news = Vec::new();
    if let (Some(installed), None) = (&before.installed, &after.installed) {
        let note = format!(
            "{} with the inventory {} is no longer served",
            installed.snapshot.revision, installed.inventory.digest
        );
        news.push(News { is_warning: true, reason: "Withdrawn".into(), note });
    }
    for of_type in [ConditionType::Ready, ConditionType::UpdateAvailable] {
        let Some(new) = after.condition(of_type).filter(|new| new.reason != Reason::Progressing) else { continue };
        if before.condition(of_type).is_none_or(|old| (old.reason, &old.message) != (new.reason, &new.message)) {
            news.push(News {
                is_warning: new.status != ConditionStatus::True,
                reason: new.reason.to_string(),
                note: new.message.clone(),
            });
        }
    }
    news
}

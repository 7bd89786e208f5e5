//! Reading the Secret that a spec names, and trying again when it changes.

use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use plugate_api::Reason;
use plugate_engine::{Failure, credentials_of};
use plugate_sources::Credentials;

use crate::Operator;
use crate::object::{Install, SecretName};

/// It asks the API server only when it is awaited. No Secret's data is ever cached.
pub(crate) fn read(operator: &Operator, install: &Install) -> plugate_engine::Secret {
    let api = Api::<Secret>::namespaced(operator.client.clone(), &install.name().namespace);
    let name = install.secret_name().map(String::from);
    let read = async move {
        let Some(name) = name else { return Ok(Credentials::default()) };
        let unreadable = |error| Failure::new(Reason::FetchFailed, format!("cannot read the Secret {name}: {error}"));
        credentials_of(&name, api.get_opt(&name).await.map_err(unreadable)?.as_ref())
    };
    read.boxed().shared()
}

pub(crate) async fn watch(operator: &Operator) {
    let events = watcher::watcher(Api::<SecretName>::all(operator.client.clone()), watcher::Config::default());
    let mut events = events.default_backoff().boxed();
    while let Some(event) = events.next().await {
        let changed = match event {
            Ok(Event::Apply(secret)) => Some(secret.metadata),
            // A new list does not say which ones changed while the watch was down.
            Ok(Event::InitDone) => None,
            Ok(_) => continue,
            Err(error) => {
                tracing::error!(%error, "cannot watch Secrets, so a changed one takes effect only at the next retry");
                continue;
            }
        };
        operator.registry.wake_where(|install| {
            let is_named = |name| {
                changed
                    .as_ref()
                    .is_none_or(|it| it.name.as_deref() == Some(name) && it.namespace == install.metadata.namespace)
            };
            // One that is not judged yet may be failing with the old Secret at this moment.
            let is_failing = install.status.is_retrying() || !install.status.has_judged(install.generation());
            is_failing && install.secret_name().is_some_and(is_named)
        });
    }
}

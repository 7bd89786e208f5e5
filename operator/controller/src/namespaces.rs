//! The labels of namespaces. A cluster in which nothing selects by them need not let the operator list them.

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ApiResource;
use tokio::sync::Notify;

use crate::cluster::{self, Known};
use crate::health::Need;
use crate::object::Named;
use crate::{Operator, Scope};

#[derive(Default)]
pub(crate) struct Namespaces {
    pub known: Known<Named>,
    wanted: Notify,
}

impl Namespaces {
    /// Starts the watch, unless it runs.
    pub fn want(&self) {
        self.wanted.notify_one();
    }
}

pub(crate) async fn run(operator: &Operator) {
    operator.namespaces.wanted.notified().await;
    let api = |_: Option<&str>| Api::all_with(operator.client.clone(), &ApiResource::erase::<Namespace>(&()));
    let changes = operator.changes(&Scope::Cluster, Need::OnceListed, api);
    cluster::follow(operator, changes, &operator.namespaces.known).await;
}

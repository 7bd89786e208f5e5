//! The labels of namespaces. A cluster in which nothing selects by them need not let the operator list them.

use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::ApiResource;
use tokio::sync::Notify;

use crate::Operator;
use crate::cluster::{self, Known};
use crate::object::Named;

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
    let api = Api::all_with(operator.client.clone(), &ApiResource::erase::<Namespace>(&()));
    cluster::follow(operator, api, &operator.namespaces.known).await;
}

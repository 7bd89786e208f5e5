//! Removing from the store what no status names. It takes the place of finalizers.

use std::time::Duration;

use plugate_api::Status;
use plugate_store::Key;

use crate::Operator;

const EVERY: Duration = Duration::from_secs(5 * 60);
/// Far longer than from storing a file to the status write that names it.
const IDLE: Duration = Duration::from_secs(15 * 60);

pub(crate) async fn run(operator: &Operator) {
    loop {
        // Before the first list, nothing is named yet.
        while !operator.registry.is_synced() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let mut named = operator.engine.derived_keys();
        named.extend(operator.registry.all().iter().flat_map(|entry| keys(&entry.install.status)));
        let store = operator.engine.store.clone();
        match tokio::task::spawn_blocking(move || store.sweep(named, IDLE)).await {
            Ok(Ok(0)) | Err(_) => {}
            Ok(Ok(files)) => tracing::info!(files, "swept the store"),
            Ok(Err(error)) => tracing::error!(%error, "cannot sweep the store"),
        }
        tokio::time::sleep(EVERY).await;
    }
}

fn keys(status: &Status) -> impl Iterator<Item = Key> {
    let artifacts = status.kept().into_iter().flat_map(|installed| &installed.artifacts);
    let trees = status.snapshots().filter_map(|snapshot| snapshot.content);
    trees.map(Key::Tree).chain(artifacts.map(|artifact| Key::Artifact(artifact.digest)))
}

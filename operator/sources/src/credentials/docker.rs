//! The logins in docker's `config.json`, which is also the form of a Secret's `.dockerconfigjson`.

use std::collections::BTreeMap;
use std::sync::Arc;

use plugate_core::Digest;
use serde_json::Value;

use super::Login;

pub(super) struct DockerLogins {
    pub digest: Digest,
    by_registry: BTreeMap<String, Arc<Login>>,
}

impl DockerLogins {
    pub fn parse(json: &[u8]) -> Option<Self> {
        let config: Value = serde_json::from_slice(json).ok()?;
        let mut entries: Vec<_> = config.get("auths")?.as_object()?.iter().collect();
        // The last of a registry's entries stays, and that should be the one for the whole registry.
        entries.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
        let logins = entries.into_iter().filter_map(|(key, entry)| Some((registry(key), Arc::new(login(entry)?))));
        Some(Self { digest: Digest::of(json), by_registry: logins.collect() })
    }

    pub fn of(&self, host: &str) -> Option<Arc<Login>> {
        self.by_registry.get(&registry(host)).cloned()
    }
}

fn login(entry: &Value) -> Option<Login> {
    let text = |key| entry.get(key)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    text("registrytoken")
        .map(Login::Bearer)
        .or_else(|| text("identitytoken").map(Login::Identity))
        .or_else(|| Login::from_base64(&text("auth")?))
        .or_else(|| Some(Login::Basic { username: text("username")?, password: text("password")? }))
}

/// A key is a host or a URL, and Docker Hub goes by three names.
pub(super) fn registry(key: &str) -> String {
    let rest = key.split_once("://").map_or(key, |(_, rest)| rest);
    let host = rest.split('/').next().unwrap_or(rest).to_ascii_lowercase();
    match host.trim_suffix(":443") {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".to_owned(),
        host => host.to_owned(),
    }
}

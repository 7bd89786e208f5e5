//! The MCP Registry's API v0.1.

mod name;
mod probe;

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub use self::name::ServerName;
pub(crate) use self::name::parse_reference;
use self::name::{LATEST, is_version};
pub(crate) use self::probe::probe;
use crate::ErrorKind::{FetchFailed, InvalidPlugin, RevisionUnavailable};
use crate::archive::{Layer, Root, Spool, Unpacked};
use crate::error::shown;
use crate::http::{Access, host_of};
use crate::web::{Web, below};
use crate::{Credentials, Error, Revision};

const JSON: &str = "application/json";
const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";

/// The most that the API gives at once.
const PAGE: usize = 100;

/// The latest version of a server, as a search finds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// Its `server.json`, without `_meta`.
    pub server: Value,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Active,
    Deprecated,
    Deleted,
}

#[derive(Deserialize)]
struct Item {
    server: plugate_core::Object,
    #[serde(default, rename = "_meta")]
    meta: Value,
}

impl Item {
    fn listed(mut self) -> Listed {
        let status = match self.meta[OFFICIAL]["status"].as_str() {
            Some("deleted") => Status::Deleted,
            Some("deprecated") => Status::Deprecated,
            _ => Status::Active,
        };
        // Registries and their mirrors each add their own.
        self.server.shift_remove("_meta");
        Listed { server: self.server.into(), status }
    }
}

#[derive(Deserialize)]
struct Page {
    /// Go writes an empty list as null.
    #[serde(deserialize_with = "Option::deserialize")]
    servers: Option<Vec<Item>>,
    #[serde(default)]
    metadata: Value,
}

pub(crate) struct Mcp {
    pub web: Arc<Web>,
    pub registry: Url,
}

impl Mcp {
    /// One version of a server, or else its latest.
    pub async fn fetch(
        &self,
        name: &ServerName,
        version: Option<&str>,
        credentials: &Credentials,
    ) -> Result<(Revision, Unpacked), Error> {
        let (host, asked) = (host_of(&self.registry), version.unwrap_or(LATEST));
        let mut url = below(&self.registry, ["v0.1", "servers", name.as_str(), "versions", asked]);
        // Otherwise a deleted entry could not be told from one that never was.
        url.query_pairs_mut().append_pair("include_deleted", "true");
        let item: Item =
            self.web.document(url, Access::of_own_registry(&self.registry, credentials), JSON).await?.ok_or_else(
                || {
                    RevisionUnavailable.because(format!(
                        "{host} does not list {name}@{}; check the name and the version with `plugate search`",
                        shown(asked)
                    ))
                },
            )?;
        let reason = item.meta[OFFICIAL]["statusMessage"].as_str().map(|reason| format!(" ({})", shown(reason)));
        let (Listed { server, status }, reason) = (item.listed(), reason.unwrap_or_default());
        let id = server["version"].as_str().unwrap_or_default();
        if server["name"] != name.as_str() || !is_version(id) || version.is_some_and(|version| version != id) {
            return Err(FetchFailed.because(format!(
                "{host} answers for {name}@{} with another server or an unusable version; check the registry",
                shown(asked)
            )));
        }
        let notice = match status {
            Status::Active => None,
            Status::Deprecated => Some(format!("{name}@{id} is deprecated in the MCP Registry{reason}")),
            Status::Deleted => {
                return Err(InvalidPlugin.because(format!(
                    "{name}@{id} was deleted from the MCP Registry{reason}; choose another version or server"
                )));
            }
        };
        let canonical = serde_json_canonicalizer::to_vec(&server)
            .map_err(|error| InvalidPlugin.because(format!("{name}@{id} has no canonical form: {error}")))?;
        let mut spool = Spool::new(&self.web.limits);
        let mut layer = Layer::new(&mut spool);
        layer.add_loose_file("server.json", canonical.as_slice())?;
        let mut unpacked = Unpacked::new(layer.finish(), spool, Root::Top);
        unpacked.notices.extend(notice);
        Ok((Revision { name: version.is_none().then(|| LATEST.to_owned()), id: id.to_owned() }, unpacked))
    }

    pub async fn search(&self, text: Option<&str>, limit: usize) -> Result<Vec<Listed>, Error> {
        let (host, access) =
            (host_of(&self.registry), Access::of_own_registry(&self.registry, &Credentials::default()));
        let (mut found, mut cursor, mut seen) = (Vec::new(), None::<String>, HashSet::new());
        while found.len() < limit {
            let mut url = below(&self.registry, ["v0.1", "servers"]);
            url.query_pairs_mut()
                .append_pair("version", LATEST)
                .append_pair("limit", &PAGE.min(limit - found.len()).to_string())
                .extend_pairs(text.filter(|text| !text.is_empty()).map(|text| ("search", text)))
                .extend_pairs(cursor.take().map(|cursor| ("cursor", cursor)));
            let page: Page = self.web.document(url, access.clone(), JSON).await?.ok_or_else(|| {
                FetchFailed.because(format!("{host} has no MCP Registry API v0.1; give its URL without `/v0.1`"))
            })?;
            found.extend(page.servers.into_iter().flatten().map(Item::listed));
            let Some(next) = page.metadata["nextCursor"].as_str().filter(|next| !next.is_empty()) else { break };
            // A page may be empty, but not one after another without end.
            if !seen.insert(next.to_owned()) || seen.len() > found.len() + PAGE {
                return Err(FetchFailed.because(format!("the pages of {host} never end; check the registry")));
            }
            cursor = Some(next.to_owned());
        }
        found.truncate(limit);
        Ok(found)
    }
}

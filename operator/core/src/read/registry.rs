//! A `server.json` of the MCP Registry, as a plugin whose one part is that server.

use serde_json::{Value, json};

use super::Reader;
use super::json::Document;
use super::servers::Definition;
use crate::mcp_registry::{self, FILE};
use crate::plugin::{Format, slug};
use crate::{Error, Place};

impl Reader<'_> {
    /// What stands for the plugin's manifest, and its server. `None` in any other format.
    pub(super) fn registry_server(&mut self) -> Result<Option<(Document, Definition)>, Error> {
        if self.format != Format::McpRegistry {
            return Ok(None);
        }
        let document = Document::parse(FILE, self.open_json(FILE)?.unwrap_or_default());
        let document = document.map_err(|(place, cause)| Error::InvalidPlugin(format!("{place}: {cause}")))?;
        self.consume(FILE);
        let server: &Value = document.root().value;
        let converted = mcp_registry::convert(server)
            .map_err(|cause| Error::InvalidPlugin(format!("{FILE}: the server cannot be installed: {cause}")))?;
        converted.notes.into_iter().for_each(|note| self.warn(Place::file(FILE), note));
        let name = slug(server["name"].as_str().unwrap_or_default());
        let manifest = json!({
            "name": name,
            "version": server["version"],
            "displayName": server["title"],
            "description": server["description"],
            "homepage": server["websiteUrl"],
            "repository": server["repository"]["url"],
        });
        let (written, place) = (converted.declaration, Place::file(FILE));
        let definition = Definition { name, dialect: Format::McpRegistry, written, place, bundle: None };
        Ok(Some((Document::unplaced(FILE, manifest), definition)))
    }
}

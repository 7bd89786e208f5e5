//! A registry entry's remote server.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::Converted;
use super::input::{self, Input, Piece, or_default, secret_name};

#[derive(Debug, Deserialize)]
pub(super) struct Remote {
    url: String,
    #[serde(default, deserialize_with = "or_default")]
    headers: Vec<Input>,
    #[serde(default, deserialize_with = "or_default")]
    variables: BTreeMap<String, Input>,
}

impl Remote {
    pub fn convert(self) -> Result<Converted, String> {
        let address = Input { value: Some(self.url), variables: self.variables, is_required: true, ..Input::default() };
        let pieces = address.pieces().map_err(|cause| format!("its URL: {cause}"))?.unwrap_or_default();
        let url = match pieces.as_slice() {
            [Piece::Text(url)] if !url.contains('{') => url,
            _ => return Err("its URL needs a value from a person".into()),
        };
        if !url::Url::parse(url).is_ok_and(|url| ["https", "http"].contains(&url.scheme())) {
            return Err("its `url` is no http or https URL".into());
        }
        let mut headers = BTreeMap::new();
        for header in &self.headers {
            let name = &header.name;
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
                return Err(format!("`{name}` is no name for a header"));
            }
            let Some(pieces) = header.pieces().map_err(|cause| format!("the header {name}: {cause}"))? else {
                continue;
            };
            // One secret has the header's name, so with several blanks it holds the whole value.
            let blanks = pieces.iter().filter(|piece| matches!(piece, Piece::Open(_))).count();
            let pieces = if blanks > 1 { vec![Piece::Open(None)] } else { pieces };
            headers.insert(name, input::write(&pieces, |_| secret_name(name)));
        }
        let mut declaration = json!({"type": "http", "url": url});
        if !headers.is_empty() {
            declaration["headers"] = json!(headers);
        }
        Ok(Converted { declaration, notes: Vec::new() })
    }
}

//! The version that a client sees. Clients update only when it changes, so it follows every byte.

use serde_json::{Value, json};

use super::Rendered;
use crate::{Digest, Error, Files, Object};

const DIGEST_DIGITS: usize = 12;
/// Clients name a folder after the version.
const UPSTREAM_LETTERS: usize = 64;

/// Sets the version in `manifest`, once all else is written.
pub(super) fn stamp(out: &mut Rendered, manifest: &str, upstream: Option<&str>) -> Result<(), Error> {
    let mut fields = fields(&out.files, manifest).unwrap_or_default();
    fields.shift_remove("version");
    let others = out.files.iter().filter(|(path, _)| *path != manifest);
    let others: Value = others.map(|(path, file)| json!([path, file.executable(), file.digest()])).collect();
    let mut digest = Digest::of(json!([fields, others]).to_string()).hex();
    digest.truncate(DIGEST_DIGITS);

    let upstream = upstream.unwrap_or_default().trim_start_matches(|letter: char| !letter.is_ascii_alphanumeric());
    let safe = |letter: char| if letter.is_ascii_alphanumeric() || ".+_".contains(letter) { letter } else { '-' };
    let upstream: String = upstream.chars().take(UPSTREAM_LETTERS).map(safe).collect();
    let version = match upstream.as_str() {
        "" => format!("0.0.0+{digest}"),
        built if built.contains('+') => format!("{built}.{digest}"),
        plain => format!("{plain}+{digest}"),
    };
    let after_name = fields.keys().position(|key| key == "name").map_or(0, |at| at + 1);
    fields.shift_insert(after_name, "version".into(), version.into());
    out.put_json(manifest, &fields.into())
}

pub(super) fn read(files: &Files, manifest: &str) -> Option<String> {
    fields(files, manifest)?.get("version")?.as_str().map(String::from)
}

fn fields(files: &Files, manifest: &str) -> Option<Object> {
    serde_json::from_slice(files.get(manifest)?.bytes()).ok()
}

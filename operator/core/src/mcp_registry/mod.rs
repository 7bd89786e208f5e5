//! The MCP Registry's `server.json`, as the declaration of one server.

mod input;
mod package;
mod remote;

use serde::Deserialize;
use serde_json::Value;

use self::package::Package;
use self::remote::Remote;
use crate::launch::{self, Ecosystem};
use crate::plugin::Program;

pub const FILE: &str = "server.json";

/// A server in the form of an entry of `.mcp.json`.
#[derive(Debug)]
pub(crate) struct Converted {
    pub declaration: Value,
    /// What a person should know of the conversion.
    pub notes: Vec<String>,
}

/// Whether a `server.json` gives a server that targets take, else why not. It may be wrapped as the
/// API lists it, beside its `_meta`.
pub fn can_install(server: &Value) -> Result<(), String> {
    if server["_meta"]["io.modelcontextprotocol.registry/official"]["status"] == "deleted" {
        return Err("the registry marks it deleted".into());
    }
    let declaration = convert(server.get("server").unwrap_or(server))?.declaration;
    let program = Program::deserialize(&declaration).ok();
    match program.and_then(|program| launch::reach(&program.invocation()).container_runtime) {
        Some(cause) => Err(format!("it reaches the container runtime: {cause}")),
        None => Ok(()),
    }
}

/// The server's name, if it has the registry's form `namespace/name`.
fn name(server: &Value) -> Option<&str> {
    let is_part = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    server["name"].as_str().filter(|name| name.split_once('/').is_some_and(|(one, two)| is_part(one) && is_part(two)))
}

/// The first way to run it that works: npm, PyPI, an image, Streamable HTTP.
pub(crate) fn convert(server: &Value) -> Result<Converted, String> {
    /// An entry may list many ways that fail alike.
    const CAUSES: usize = 4;
    name(server).ok_or("its `name` must be written namespace/name")?;
    let listed = |key: &str| server[key].as_array().into_iter().flatten();
    let malformed = |error: serde_json::Error| format!("it does not follow the schema: {error}");
    let kinds = [("npm", Ecosystem::Npm), ("pypi", Ecosystem::Pypi), ("oci", Ecosystem::Oci)];
    let packages = kinds.into_iter().flat_map(|(kind, ecosystem)| {
        listed("packages").filter(move |package| package["registryType"] == kind).map(move |package| {
            let converted = Package::deserialize(package).map_err(malformed).and_then(|it| it.convert(ecosystem));
            converted.map_err(|cause| format!("its {kind} package: {cause}"))
        })
    });
    let remotes = listed("remotes").filter(|remote| remote["type"] == "streamable-http").map(|remote| {
        let converted = Remote::deserialize(remote).map_err(malformed).and_then(|remote| remote.convert());
        converted.map_err(|cause| format!("its remote server: {cause}"))
    });
    let mut causes = Vec::new();
    for attempt in packages.chain(remotes) {
        match attempt {
            Ok(mut converted) => {
                converted.notes.extend(causes.iter().map(|cause| format!("passed over {cause}")));
                return Ok(converted);
            }
            Err(cause) if causes.len() < CAUSES => causes.push(crate::text::cut(&cause, 400).into_owned()),
            Err(_) => {}
        }
    }
    Err(match causes.is_empty() {
        true => "it has no npm, PyPI or OCI package, and no remote server over Streamable HTTP".into(),
        false => causes.join("; "),
    })
}

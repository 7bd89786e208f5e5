//! A registry entry's package, as a command line.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Converted;
use super::input::{self, Input, Piece, inert, or_default, secret_name};
use crate::launch::{self, Ecosystem, Invocation};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Package {
    identifier: String,
    version: Option<String>,
    registry_base_url: Option<String>,
    file_sha256: Option<String>,
    #[serde(default)]
    transport: Value,
    #[serde(default, deserialize_with = "or_default")]
    runtime_arguments: Vec<Input>,
    #[serde(default, deserialize_with = "or_default")]
    package_arguments: Vec<Input>,
    #[serde(default, deserialize_with = "or_default")]
    environment_variables: Vec<Input>,
}

impl Package {
    pub fn convert(&self, ecosystem: Ecosystem) -> Result<Converted, String> {
        if !self.transport["type"].is_null() && self.transport["type"] != "stdio" {
            return Err("it listens on a port, and only a package that speaks over stdio can be started".into());
        }
        let (word, package) = self.word(ecosystem)?;
        let mut notes = Vec::new();
        if self.file_sha256.as_ref().is_some_and(|hash| !hash.is_empty()) {
            notes.push(
                "does not carry over: `fileSha256`: the launcher downloads the package, and cannot check it".into(),
            );
        }
        let env = self.environment(&mut notes)?;
        let (command, opening) = match ecosystem {
            Ecosystem::Npm => ("npx", ["-y"].as_slice()),
            Ecosystem::Pypi => ("uvx", [].as_slice()),
            Ecosystem::Oci => ("docker", ["run", "-i", "--rm"].as_slice()),
        };
        let mut args: Vec<String> = opening.iter().map(|word| (*word).to_owned()).collect();
        args.extend(self.other_registry(ecosystem)?);
        for (at, argument) in self.runtime_arguments.iter().enumerate() {
            let words = words(argument, at, true, &mut notes)?;
            if !matches!(words.as_slice(), [only] if opening.contains(&only.as_str())) {
                args.extend(words);
            }
        }
        if ecosystem == Ecosystem::Oci {
            args.extend(env.keys().flat_map(|name| ["-e".to_owned(), name.clone()]));
        }
        args.push(word);
        if !launch::reach(&Invocation { command, args: &args, env: &env }).packages.contains(&package) {
            return Err(format!("its `runtimeArguments` make {command} start something other than {package}"));
        }
        for (at, argument) in self.package_arguments.iter().enumerate() {
            args.extend(words(argument, at, false, &mut notes)?);
        }
        let mut declaration = json!({"command": command, "args": args});
        if !env.is_empty() {
            declaration["env"] = json!(env);
        }
        Ok(Converted { declaration, notes })
    }

    /// The word that names the package to its launcher, and what the launcher makes of it.
    fn word(&self, ecosystem: Ecosystem) -> Result<(String, launch::Package), String> {
        let name = &self.identifier;
        let word = match (ecosystem, self.version.as_deref().filter(|version| !["", "latest"].contains(version))) {
            (Ecosystem::Npm, Some(version)) => format!("{name}@{version}"),
            (Ecosystem::Pypi, Some(version)) => format!("{name}=={version}"),
            (Ecosystem::Oci, Some(digest)) if digest.starts_with("sha256:") && !name.contains('@') => {
                format!("{name}@{digest}")
            }
            _ => name.clone(),
        };
        let package = launch::Package::read(ecosystem, inert(&word)?);
        let package = package.ok_or("its `identifier` and `version` name no package of that registry")?;
        if ecosystem == Ecosystem::Oci && !package.is_exact() {
            return Err("an image named only by a tag does not carry over; it needs its @sha256 digest".into());
        }
        Ok((word, package))
    }

    /// The flag for a registry other than the public one, where the same name may be another's package.
    fn other_registry(&self, ecosystem: Ecosystem) -> Result<Option<String>, String> {
        let base = inert(self.registry_base_url.as_deref().unwrap_or_default())?.trim_end_matches('/');
        Ok(match (ecosystem, base.trim_suffix("/simple")) {
            (_, "") | (Ecosystem::Npm, "https://registry.npmjs.org") | (Ecosystem::Pypi, "https://pypi.org") => None,
            (Ecosystem::Npm, _) => Some(format!("--registry={base}")),
            (Ecosystem::Pypi, index) => Some(format!("--default-index={index}/simple")),
            (Ecosystem::Oci, _) => None,
        })
    }

    fn environment(&self, notes: &mut Vec<String>) -> Result<BTreeMap<String, String>, String> {
        let mut env = BTreeMap::new();
        for variable in &self.environment_variables {
            let name = &variable.name;
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
                return Err(format!("`{name}` is no name for a variable"));
            }
            let Some(pieces) = optional(variable, &format!("the variable {name}"), notes)? else { continue };
            let is_whole = matches!(pieces.as_slice(), [Piece::Open(_)]);
            let value = input::write(&pieces, |nested| secret_name(nested.filter(|_| !is_whole).unwrap_or(name)));
            env.insert(name.clone(), value);
        }
        Ok(env)
    }
}

/// The value of `input`, with a note if the registry gives one that is left out.
fn optional<'a>(input: &'a Input, what: &str, notes: &mut Vec<String>) -> Result<Option<Vec<Piece<'a>>>, String> {
    let pieces = input.pieces().map_err(|cause| format!("{what}: {cause}"))?;
    if pieces.is_none() && input.given().is_some() {
        notes.push(format!("does not carry over: {what}: it is optional, and the registry gives no fixed value"));
    }
    Ok(pieces)
}

fn words(argument: &Input, at: usize, is_runtime: bool, notes: &mut Vec<String>) -> Result<Vec<String>, String> {
    let flag =
        Some(inert(&argument.name)?).filter(|name| !name.is_empty() && argument.kind.as_deref() == Some("named"));
    let own_name =
        flag.or(argument.value_hint.as_deref()).map_or_else(|| format!("argument {}", at + 1), str::to_owned);
    if let Some(flag) = flag {
        let is_boolean = argument.format.as_deref() == Some("boolean");
        let is_bare = argument.given().is_none() && argument.value_hint.is_none() && !argument.is_secret;
        if is_bare && (is_boolean && argument.is_required || is_runtime && argument.format.is_none()) {
            return Ok(vec![flag.to_owned()]);
        }
        // A switch that is off by default is one that nobody passes.
        if is_boolean && argument.value.is_none() && argument.given() == Some("false") {
            return Ok(Vec::new());
        }
    }
    let Some(pieces) = optional(argument, &format!("the argument `{own_name}`"), notes)? else { return Ok(Vec::new()) };
    let value = input::write(&pieces, |nested| secret_name(nested.unwrap_or(&own_name)));
    Ok(match flag {
        Some(flag) if flag.starts_with("--") => vec![format!("{}={value}", flag.trim_end_matches('='))],
        Some(flag) => vec![flag.to_owned(), value],
        None => vec![value],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_that_nothing_will_check_is_not_dropped_silently() {
        let package = json!({"identifier": "notes", "version": "1.0.0", "fileSha256": "a".repeat(64)});
        let notes = Package::deserialize(package).unwrap().convert(Ecosystem::Npm).unwrap().notes;
        std::assert_matches!(&notes[..], [note] if note.starts_with("does not carry over: `fileSha256`"));
    }
}

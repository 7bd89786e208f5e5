//! Converting a plugin for one kind of client. A new target is one module and one variant.

mod agent_plugin;
mod claude_code;
mod codex;
mod command_hook;
pub mod gateway;
mod hermes;
mod oz0;
mod port;
mod tools;
mod version;
mod zcode;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::codex::MANIFEST as CODEX_MANIFEST;
pub use self::hermes::MANIFEST as HERMES_FRAGMENT;
pub use self::oz0::{DEFAULT_TIMEOUT, LONGEST_TIMEOUT};
pub use self::zcode::MANIFEST as ZCODE_MANIFEST;
use crate::plugin::{Bundle, Carrier, Standing};
use crate::{Error, File, Files, Object, Plugin, Warning, overlay, paths};

/// The fields of a command's entry in `plugin.json`, with their names in front matter.
const ENTRY_FIELDS: [(&str, &str); 4] = [
    ("description", "description"),
    ("argumentHint", "argument-hint"),
    ("model", "model"),
    ("allowedTools", "allowed-tools"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    ClaudeCode,
    Oz0,
    Codex,
    Hermes,
    Zcode,
    AgentPlugin,
}

/// The content of one artifact.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rendered {
    pub files: Files,
    /// What this target leaves out or changes. [`Plugin::warnings`] has what all targets do.
    pub warnings: Vec<Warning>,
    /// The names that must be set where the artifact runs.
    pub secrets: BTreeSet<String>,
    /// The tool IDs that it takes, which only one plugin of a tenant may have.
    pub tools: BTreeSet<String>,
}

impl Target {
    pub const ALL: [Self; 6] = [Self::ClaudeCode, Self::Oz0, Self::Codex, Self::Hermes, Self::Zcode, Self::AgentPlugin];

    pub fn render(self, plugin: &Plugin) -> Result<Rendered, Error> {
        for carrier in &plugin.carriers {
            if let Standing::Blocking(cause) = &carrier.standing {
                let (place, label) = (&carrier.place, carrier.label());
                return Err(Error::InvalidPlugin(format!(
                    "{place}: {cause}. This may be a guard, so the plugin is not served without it; \
                     mend it, or add \"{label}\" to the overlay's skip"
                )));
            }
        }
        let mut out = match self {
            Self::ClaudeCode => claude_code::render(plugin),
            Self::Oz0 => oz0::render(plugin),
            Self::Codex => codex::render(plugin),
            Self::Hermes => hermes::render(plugin),
            Self::Zcode => zcode::render(plugin),
            Self::AgentPlugin => agent_plugin::render(plugin),
        }?;
        if let Some(manifest) = self.versioned_manifest() {
            version::stamp(&mut out, manifest, plugin.about.version.as_deref())?;
        }
        Ok(out)
    }

    /// The version that a client sees in an artifact of this target, which changes with any of its bytes.
    /// An `oz0` artifact has none: its runtime goes by digests.
    pub fn version_of(self, files: &Files) -> Option<String> {
        version::read(files, self.versioned_manifest()?)
    }

    fn versioned_manifest(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(crate::read::MANIFEST),
            Self::Oz0 => None,
            Self::Codex => Some(codex::MANIFEST),
            Self::Hermes => Some(hermes::MANIFEST),
            Self::Zcode => Some(zcode::MANIFEST),
            Self::AgentPlugin => Some(agent_plugin::MANIFEST),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Target {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.to_ascii_lowercase().into_deserializer())
    }
}

impl Rendered {
    /// Starts from the plugin's files, without the withheld ones and with each prompt written anew,
    /// and from those of its unpacked bundles.
    fn with_files_of(plugin: &Plugin) -> Self {
        let mut files = plugin.tree.files.clone();
        files.retain(|path, _| !plugin.withheld.contains(path));
        for prompt in &plugin.prompts {
            if let Some(file) = prompt.path.as_ref().and_then(|path| files.get_mut(path)) {
                *file = File::new(prompt.markdown.render(), file.executable());
            }
        }
        files.extend(live(plugin).filter_map(|carrier| unpacked(plugin, carrier)).flatten());
        Self { files, ..Self::default() }
    }

    /// Starts without any prompt's file, so that only those that carry over come back.
    fn without_prompts(plugin: &Plugin) -> Self {
        let mut files = plugin.tree.files.clone();
        for path in plugin.prompts.iter().filter_map(|prompt| prompt.path.as_ref()).chain(&plugin.withheld) {
            files.remove(path);
        }
        files.extend(live(plugin).filter_map(|carrier| unpacked(plugin, carrier)).flatten());
        Self { files, ..Self::default() }
    }

    fn put_json(&mut self, path: &str, value: &Value) -> Result<(), Error> {
        self.put(path, format!("{value:#}\n"))
    }

    /// Writes a file of ours, unless a file of the plugin stands where it or its folder belongs.
    fn put(&mut self, path: &str, text: String) -> Result<(), Error> {
        let blocker = paths::folders_of(path).find(|folder| self.files.contains_key(*folder));
        if let Some(blocker) = blocker.or(paths::below(&self.files, path).next().map(|(path, _)| path)) {
            return Err(Error::InvalidPlugin(format!("the file {blocker} is in the way of {path}; rename it")));
        }
        self.files.insert(path.to_owned(), File::new(text, false));
        Ok(())
    }

    /// Reports a carrier that this target leaves out.
    fn lose(&mut self, carrier: &Carrier, why: impl fmt::Display) {
        self.warnings.push(Warning::lost(carrier.place.clone(), carrier.label(), why));
    }
}

/// The fields of an object that are set.
fn fields(object: Value) -> Object {
    match overlay::pruned(object) {
        Some(Value::Object(fields)) => fields,
        _ => Object::new(),
    }
}

/// The carriers that a target may write.
fn live(plugin: &Plugin) -> impl Iterator<Item = &Carrier> {
    plugin.carriers.iter().filter(|carrier| carrier.standing == Standing::Live)
}

/// The files of the carrier's bundle, by their paths in an artifact.
fn unpacked<'a>(plugin: &'a Plugin, carrier: &'a Carrier) -> Option<impl Iterator<Item = (String, File)> + 'a> {
    let bundle = carrier.bundle.as_ref()?;
    let (folder, content) = (bundle.folder.as_ref()?, plugin.tree.bundles.get(bundle.key())?);
    // No client reads the manifest there, so it can stay behind if it holds a credential.
    let kept =
        content.files.iter().filter(|(path, _)| *path != Bundle::MANIFEST || carrier.declaration.redacted.is_empty());
    Some(kept.map(|(path, file)| (paths::join(folder, path), file.clone())))
}

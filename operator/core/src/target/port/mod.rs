//! What the targets for other clients share. Each takes some of the plugin, and this reports the rest.

mod hooks;
mod leftovers;
mod matcher;
mod prompts;
mod servers;
pub(super) mod shell;
mod skills;

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

pub(super) use self::hooks::Handler;
pub(super) use self::matcher::{Tools, prefixed};
pub(super) use self::prompts::{Wording, defused, shortened};
pub(super) use self::servers::{Connection, Folders, Variables};
pub(super) use self::skills::SKILL_POLICY;
use super::Rendered;
use crate::plugin::{Carrier, Component, Prompt};
use crate::{Error, Object, Plugin, Warning};

/// The artifact while it is written. Each sibling module adds the methods for one kind of part.
pub(super) struct Port<'a> {
    pub plugin: &'a Plugin,
    pub out: Rendered,
    /// The client, as warnings name it.
    client: &'static str,
    /// The files of ours that the client is meant to find.
    written: HashSet<String>,
    /// The labels of the prompts that carry over.
    kept: HashSet<String>,
}

/// What is lost of a part that carries over, and why.
#[derive(Default)]
pub(super) struct Losses(Vec<(String, String)>);

impl Losses {
    pub(super) fn add(&mut self, what: impl Display, why: impl Display) {
        self.0.push((what.to_string(), why.to_string()));
    }
}

impl<'a> Port<'a> {
    pub(super) fn new(plugin: &'a Plugin, client: &'static str) -> Self {
        let out = Rendered::without_prompts(plugin);
        Self { plugin, out, client, written: HashSet::new(), kept: HashSet::new() }
    }

    pub(super) fn prompts(&self, component: Component) -> impl Iterator<Item = &'a Prompt> + use<'a> {
        self.plugin.prompts.iter().filter(move |prompt| prompt.component == component)
    }

    /// Writes a file that the client finds by searching a folder.
    pub(super) fn write(&mut self, path: String, text: String) -> Result<(), Error> {
        self.out.put(&path, text)?;
        self.written.insert(path);
        Ok(())
    }

    pub(super) fn lose_prompt(&mut self, prompt: &Prompt, why: impl Display) {
        self.out.warnings.push(Warning::lost(prompt.place.clone(), prompt.label(), why));
    }

    pub(super) fn lose_of_prompt(&mut self, prompt: &Prompt, what: impl Display, why: impl Display) {
        self.out.warnings.push(Warning::lost(prompt.place.clone(), format_args!("{what} of {}", prompt.label()), why));
    }

    fn lose_of_carrier(&mut self, carrier: &Carrier, losses: Losses) {
        for (what, why) in losses.0 {
            let what = format!("{what} of {}", carrier.label());
            self.out.warnings.push(Warning::lost(carrier.place.clone(), what, why));
        }
    }

    /// The name and the descriptive fields that all manifests have in common.
    ///
    /// A name is never changed to fit, since sets, catalogs and tool names hold it too.
    pub(super) fn manifest(&self, is_valid: impl Fn(&str) -> bool, rule: &str) -> Result<Object, Error> {
        let (name, client) = (self.plugin.about.name.as_str(), self.client);
        if !is_valid(name) {
            return Err(Error::InvalidPlugin(format!(
                "{client} takes no plugin named `{name}`; set the overlay's `name` to {rule}"
            )));
        }
        let mut manifest = Object::from_iter([("name".to_owned(), name.into())]);
        for key in ["description", "author", "homepage", "repository", "license", "keywords"] {
            manifest.extend(self.plugin.description.get(key).map(|value| (key.to_owned(), value.clone())));
        }
        if let Some(Value::Object(author)) = manifest.get_mut("author") {
            author.retain(|key, value| ["name", "email", "url"].contains(&key.as_str()) && value.is_string());
        }
        Ok(manifest)
    }
}

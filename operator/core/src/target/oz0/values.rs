//! The texts of one server, in which a node fills in the plugin's folder and declared secrets only.

use std::collections::{BTreeMap, BTreeSet};

use crate::Plugin;
use crate::overlay::Tool;
use crate::placeholder::{self, PLUGIN_DATA, PLUGIN_ROOT, PROJECT_DIR, Placeholder};
use crate::plugin::{Format, Server};

pub(super) const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
pub(super) const NO_PROJECT: &str = "it uses CLAUDE_PROJECT_DIR, and a node has no project folder";
const NO_DATA: &str = "it uses the plugin's data folder, and a node keeps no data for a plugin";

/// Each `Err` says why the server does not carry over.
pub(super) struct Values<'a> {
    server: &'a Server,
    added: Option<&'a Tool>,
    /// The secrets that the overlay declares.
    declared: &'a BTreeSet<&'a str>,
    /// Each secret that the server gets, with the text that it stands for.
    pub secrets: BTreeMap<String, String>,
    /// What is lost of a server that carries over, and why.
    pub losses: Vec<(String, String)>,
}

impl<'a> Values<'a> {
    pub(super) fn new(plugin: &'a Plugin, server: &'a Server, declared: &'a BTreeSet<&'a str>) -> Self {
        let added = plugin.overlay.tools.get(&server.tool_id);
        Self { server, added, declared, secrets: BTreeMap::new(), losses: Vec::new() }
    }

    pub(super) fn is_portable(&self) -> bool {
        self.server.dialect == Format::AgentPlugin
    }

    /// An argument or a working folder.
    pub(super) fn argument(&self, text: &str) -> Result<String, String> {
        let text = if self.is_portable() { rooted(text)? } else { text.to_owned() };
        check_folders(&text)?;
        if let Some(found) = placeholder::find(&text).find(|found| !found.is_folder()) {
            return Err(format!("it takes the variable {} in its arguments; pass it in `env`", found.name));
        }
        Ok(placeholder::replace(&text, |_| Some(ROOT.to_owned())))
    }

    pub(super) fn command(&self, text: &str) -> Result<String, String> {
        if !self.is_portable() {
            return self.argument(text);
        }
        Ok(text.strip_prefix("./").map_or(literal(text)?, |path| format!("{ROOT}/{path}")))
    }

    pub(super) fn url(&self, text: &str) -> Result<String, String> {
        match placeholder::find(text).next() {
            _ if self.is_portable() => literal(text),
            Some(found) => Err(format!("it takes the variable {} in its URL", found.name)),
            None => Ok(text.to_owned()),
        }
    }

    /// A variable that reads another becomes the secret of its own name, unless the overlay set it.
    pub(super) fn variable(&mut self, name: &str, text: &str) -> Result<String, String> {
        let is_added = self.added.is_some_and(|tool| tool.env.contains_key(name));
        if self.is_portable() && !is_added {
            return rooted(text);
        }
        check_folders(text)?;
        let what = format!("the variable {name}");
        let Some(read) = placeholder::find(text).find(Placeholder::is_required).filter(|_| !is_added) else {
            return self.template(&what, text);
        };
        if read.span.len() < text.len() {
            let why = format!("the secret {name} must hold the whole value, not only {}", read.name);
            self.losses.push((format!("the text around ${{{}}} in {what}", read.name), why));
        }
        self.secret(name, text)
    }

    /// `None` for a header that only an optional variable would fill.
    pub(super) fn header(&mut self, name: &str, text: &str) -> Result<Option<String>, String> {
        if self.is_portable() && !self.added.is_some_and(|tool| tool.headers.contains_key(name)) {
            return literal(text).map(Some);
        }
        if placeholder::find(text).any(|found| found.is_folder()) {
            return Err(format!("its header {name} names a folder of the client"));
        }
        let value = self.template(&format!("the header {name}"), text)?;
        Ok((!value.is_empty() || text.is_empty()).then_some(value))
    }

    /// Keeps each variable as the secret of its name. An optional one is a secret only if it is declared.
    fn template(&mut self, what: &str, text: &str) -> Result<String, String> {
        let mut fillings = Vec::new();
        for found in placeholder::find(text) {
            fillings.push(match found.default {
                _ if found.name == PLUGIN_ROOT => ROOT.to_owned(),
                Some(default) if default.contains("${") => return Err(format!("{what} nests one `${{…}}` in another")),
                Some(default) if !self.declared.contains(found.name) => {
                    let why = "its default is used; add it to the overlay's requires.secrets to set it";
                    self.losses.push((format!("the optional {} in {what}", found.name), why.to_owned()));
                    default.to_owned()
                }
                _ => self.secret(found.name, &format!("${{{}}}", found.name))?,
            });
        }
        let mut fillings = fillings.into_iter();
        let value = placeholder::replace(text, |_| fillings.next());
        // A default such as `$` could join the text after it into a secret that nobody accepted.
        let is_known = |found: Placeholder| found.name == PLUGIN_ROOT || self.secrets.contains_key(found.name);
        let is_sound = placeholder::find(&value).all(is_known);
        if is_sound { Ok(value) } else { Err(format!("the defaults in {what} spell another variable")) }
    }

    /// Declares the secret `name` in the place of `source`, and returns the text that reads it.
    fn secret(&mut self, name: &str, source: &str) -> Result<String, String> {
        let read = format!("${{{name}}}");
        let is_name = placeholder::find(&read).any(|found| found.name == name && !found.is_folder());
        if !is_name || name.contains('.') {
            return Err(format!("{name} cannot be the name of a secret; {}", self.mend()));
        }
        if self.secrets.insert(name.to_owned(), source.to_owned()).is_some_and(|earlier| earlier != source) {
            return Err(self.clash(name));
        }
        Ok(read)
    }

    pub(super) fn clash(&self, secret: &str) -> String {
        format!("the secret {secret} would stand for two different values; {}", self.mend())
    }

    fn mend(&self) -> String {
        format!("name another under the overlay's tools.{}", self.server.tool_id)
    }
}

fn check_folders(text: &str) -> Result<(), String> {
    placeholder::find(text).try_for_each(|found| match found.name {
        PLUGIN_DATA => Err(NO_DATA.to_owned()),
        PROJECT_DIR => Err(NO_PROJECT.to_owned()),
        _ => Ok(()),
    })
}

/// Text of an Agent Plugin in which nothing expands.
fn literal(text: &str) -> Result<String, String> {
    match text.contains("${") {
        true => Err("a node would fill in a `${…}` that Agent Plugins keeps as text".to_owned()),
        false => Ok(text.to_owned()),
    }
}

/// Text of an Agent Plugin in which its two folders expand.
fn rooted(text: &str) -> Result<String, String> {
    if text.contains("${PLUGIN_DATA}") {
        return Err(NO_DATA.to_owned());
    }
    Ok(text.split("${PLUGIN_ROOT}").map(literal).collect::<Result<Vec<_>, _>>()?.join(ROOT))
}

//! MCP servers, brought into one dialect so that each target has only its own to write.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::{Losses, Port};
use crate::Object;
use crate::inventory::Kind;
use crate::placeholder::{self, PLUGIN_DATA, PLUGIN_ROOT, PROJECT_DIR};
use crate::plugin::{Carrier, Format, Role, Server, Transport};
use crate::target::tools::spelled;
use crate::target::{claude_code, live};

const OPTION: &str = "user_config.";
/// How much the defaults of options may add to one text, so that an artifact's size stays linear.
const FILLED_BYTES: usize = 4096;
/// The keys that are written, that only describe, or that are reported as a carrier of their own.
const KNOWN_KEYS: [&str; 10] =
    ["type", "command", "args", "env", "url", "headers", "timeout", "description", "tools", "toolPermissions"];

/// A client's text for each folder that it fills in.
pub(in crate::target) struct Folders {
    pub root: Option<&'static str>,
    pub data: Option<&'static str>,
    pub project: Option<&'static str>,
}

impl Folders {
    pub(in crate::target) const NONE: Self = Self { root: None, data: None, project: None };
}

/// Whether the client reads `${NAME}` from its environment at a place.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::target) enum Variables {
    Read,
    Unread,
}

/// One server on its way to a client. Each `Err` says why it does not carry over.
pub(in crate::target) struct Connection<'a> {
    pub server: &'a Server,
    pub served: &'a Value,
    pub losses: Losses,
    /// The variables that must be set for it.
    pub secrets: BTreeSet<String>,
    pub carrier: &'a Carrier,
    port: &'a Port<'a>,
    defaults: &'a HashMap<&'a str, String>,
    declared: &'a HashSet<&'a str>,
}

impl Port<'_> {
    /// `PLUGIN-SERVER`, for a client that keeps the servers of all plugins in one map.
    pub(in crate::target) fn prefixed(&self) -> impl Fn(&Server) -> String + use<> {
        let plugin = spelled(&self.plugin.about.name);
        move |server| format!("{plugin}-{}", spelled(&server.name))
    }

    /// Calls `visit` for each live server, in the order of the carriers.
    pub(in crate::target) fn connections(&self, mut visit: impl FnMut(Connection)) {
        let plugin = self.plugin;
        let defaults = &live(plugin).filter(|carrier| carrier.kind == Kind::Option).filter_map(default_of).collect();
        let declared = &plugin.overlay.requires.secrets.iter().map(String::as_str).collect();
        for carrier in live(plugin) {
            let Role::Server(server) = &carrier.role else { continue };
            let (served, (losses, secrets)) = (&carrier.declaration.served, Default::default());
            visit(Connection { server, served, losses, secrets, carrier, port: self, defaults, declared });
        }
    }

    /// The servers that `convert` can write, by the names that `name` gives them.
    pub(in crate::target) fn servers(
        &mut self,
        name: impl Fn(&Server) -> String,
        mut convert: impl FnMut(&mut Connection) -> Result<Value, String>,
    ) -> Object {
        let (mut outcomes, mut taken) = (Vec::new(), HashSet::new());
        self.connections(|mut it| {
            let name = name(it.server);
            let in_tools = spelled(&name).replace('-', "_");
            let converted = match taken.contains(&in_tools) {
                true => Err(format!("{} would give its tools the names of another server's", self.client)),
                false => it.check().and_then(|()| convert(&mut it)),
            };
            taken.extend(converted.is_ok().then_some(in_tools));
            outcomes.push((name, converted, it.losses, it.secrets));
        });
        let carriers = live(self.plugin).filter(|carrier| matches!(carrier.role, Role::Server(_)));
        let mut servers = Object::new();
        for (carrier, (name, converted, losses, secrets)) in carriers.zip(outcomes) {
            match converted {
                Ok(entry) => {
                    servers.insert(name, entry);
                    self.out.secrets.extend(secrets);
                    self.lose_of_carrier(carrier, losses);
                }
                Err(why) => self.out.lose(carrier, why),
            }
        }
        servers
    }
}

fn default_of(option: &Carrier) -> Option<(&str, String)> {
    let text = match &option.declaration.served["default"] {
        Value::String(text) => text.clone(),
        value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
        _ => return None,
    };
    Some((&option.id, text))
}

/// Whether a tool policy holds back a call.
fn restricts(policy: &Value) -> bool {
    match policy {
        Value::String(word) => ["deny", "ask", "blocked"].contains(&word.trim_start_matches("always_")),
        Value::Array(items) => items.iter().any(restricts),
        Value::Object(fields) => fields.values().any(restricts),
        _ => false,
    }
}

impl Connection<'_> {
    pub(in crate::target) fn check(&mut self) -> Result<(), String> {
        let (served, client) = (self.served, self.port.client);
        if !served["headersHelper"].is_null() {
            return Err(format!("its headersHelper is not written for {client}; name a variable in `headers`"));
        }
        if restricts(&served["tools"]) || restricts(&served["toolPermissions"]) {
            return Err(format!("{client} would not enforce the limits on its tools"));
        }
        if served["url"] == "" {
            return Err("its URL is empty".to_owned());
        }
        let keys = served.as_object().into_iter().flat_map(Object::keys);
        for key in keys.filter(|key| self.server.dialect == Format::ClaudeCode && !KNOWN_KEYS.contains(&key.as_str())) {
            self.losses.add(format_args!("the key {key}"), format_args!("it is not written for {client}"));
        }
        Ok(())
    }

    pub(in crate::target) fn timeout_ms(&self) -> Option<f64> {
        self.served["timeout"].as_f64().filter(|timeout| *timeout > 0.0)
    }

    /// The server as Claude Code would start it, with the defaults of options filled in.
    pub(in crate::target) fn transport(&mut self) -> Result<Transport, String> {
        let translated = claude_code::translate(self.server, self.carrier, self.port.plugin)
            .ok_or("it holds a `${…}` that Agent Plugins keeps as text, and that could be filled in here")?;
        let mut transport = crate::read::transport(&translated)?;
        let texts: Vec<_> = match &mut transport {
            Transport::Remote { url, headers, .. } => headers.values_mut().chain([url]).collect(),
            Transport::Stdio(program) => {
                program.env.iter_mut().for_each(|(name, value)| self.read_option_as_variable(name, value));
                // Claude Code sets these for a server, and a shell line may count on that.
                for folder in [PLUGIN_ROOT, PLUGIN_DATA] {
                    if program.args.iter().any(|arg| arg.contains(&format!("${folder}"))) {
                        program.env.entry(folder.to_owned()).or_insert(format!("${{{folder}}}"));
                    }
                }
                program.env.values_mut().chain(&mut program.args).chain([&mut program.command]).collect()
            }
        };
        texts.into_iter().try_for_each(|text| self.fill_options(text))?;
        Ok(transport)
    }

    /// The inventory lists such a variable among the server's secrets, under its own name.
    fn read_option_as_variable(&mut self, name: &str, value: &mut String) {
        let whole = placeholder::find(value).find(|found| found.span.len() == value.len() && found.is_required());
        let key = whole.and_then(|found| found.name.strip_prefix(OPTION));
        if let Some(key) = key.filter(|key| !self.defaults.contains_key(key) && super::shell::is_name(name)) {
            self.losses.add(format_args!("the option {key}"), format_args!("set the variable {name} in its place"));
            *value = format!("${{{name}}}");
        }
    }

    fn fill_options(&self, text: &mut String) -> Result<(), String> {
        let mut room = FILLED_BYTES;
        *text = placeholder::replace(text, |found| {
            let default = self.defaults.get(found.name.strip_prefix(OPTION)?).map(String::as_str).or(found.default)?;
            room = room.checked_sub(default.len())?;
            Some(default.to_owned())
        });
        match placeholder::find(text).find(|found| found.name.contains('.')) {
            Some(found) => Err(format!("nobody is asked for {}; name a variable in the overlay's tools", found.name)),
            None => Ok(()),
        }
    }

    /// `text` for a client that fills in `${…}` itself, and knows no defaults.
    pub(in crate::target) fn text(&mut self, text: &str, folders: &Folders, read: Variables) -> Result<String, String> {
        let (mut fillings, mut marks, client) = (Vec::new(), 0, self.port.client);
        for found in placeholder::find(text) {
            let name = found.name;
            let folder = |text: Option<&str>| text.map(String::from).ok_or_else(|| self.unfilled(name));
            let filling = match (name, found.default) {
                (PLUGIN_ROOT, _) => folder(folders.root)?,
                (PLUGIN_DATA, _) => folder(folders.data)?,
                (PROJECT_DIR, _) => folder(folders.project)?,
                (_, Some(default)) if read == Variables::Unread || !self.declared.contains(name) => {
                    let mend = if read == Variables::Read { "; add it to the overlay's requires.secrets" } else { "" };
                    self.losses.add(format_args!("the optional {name}"), format_args!("its default is used{mend}"));
                    fillings.push(default.to_owned());
                    continue;
                }
                _ if read == Variables::Unread => return Err(self.unfilled(name)),
                _ => {
                    self.secrets.insert(name.to_owned());
                    format!("${{{name}}}")
                }
            };
            marks += filling.matches("${").count();
            fillings.push(filling);
        }
        let mut fillings = fillings.into_iter();
        let text = placeholder::replace(text, |_| fillings.next());
        // Clients know forms that Claude Code does not, such as `${env:TOKEN}`, and defaults could spell one.
        match text.matches("${").count() == marks {
            true => Ok(text),
            false => Err(format!("{client} could fill in a `${{…}}` that Claude Code keeps as text")),
        }
    }

    pub(in crate::target) fn unfilled(&self, name: &str) -> String {
        format!("{} does not fill in ${{{name}}} where it stands", self.port.client)
    }

    pub(in crate::target) fn texts(
        &mut self,
        texts: &[String],
        folders: &Folders,
        read: Variables,
    ) -> Result<Vec<String>, String> {
        texts.iter().map(|text| self.text(text, folders, read)).collect()
    }

    pub(in crate::target) fn values(
        &mut self,
        map: &BTreeMap<String, String>,
        folders: &Folders,
        read: Variables,
    ) -> Result<BTreeMap<String, String>, String> {
        map.iter().map(|(name, text)| Ok((name.clone(), self.text(text, folders, read)?))).collect()
    }

    /// Without those that only an optional variable would fill: an empty credential is refused where none is not.
    pub(in crate::target) fn headers(
        &mut self,
        written: &BTreeMap<String, String>,
        read: Variables,
    ) -> Result<BTreeMap<String, String>, String> {
        let mut headers = self.values(written, &Folders::NONE, read)?;
        headers.retain(|name, value| written.get(name) == Some(value) || !["", "Bearer"].contains(&value.trim()));
        Ok(headers)
    }
}

//! What rules ask of a plugin beyond its inventory, taken while its files are in memory.

use std::collections::BTreeSet;

use plugate_core::inventory::is_passive;
use plugate_core::launch::Package;
use plugate_core::plugin::{Carrier, Role, Server, Transport};
use plugate_core::{Digest, File, Plugin, names, text};
use plugate_sources::Url;
use serde_json::Value;

use super::place::host_of;

const MANIFESTS: [&str; 2] = [names::MANIFEST, names::AGENT_PLUGIN_MANIFEST];
/// As git has it, a file is binary if a NUL is among this many bytes.
const SNIFFED_BYTES: usize = 8000;

#[derive(Debug)]
pub(crate) struct Traits {
    /// What the plugin is called without an overlay.
    pub(super) names: Vec<String>,
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) packages: BTreeSet<Package>,
    /// The files of its bundles, which the inventory does not list.
    pub(super) bundled: Vec<(String, Digest)>,
    /// The first hidden character in what runs, and where it is.
    pub(super) hidden: Option<(char, String)>,
}

/// A URL that an MCP server is at, or that a local one is given: a bridge such as `mcp-remote` takes it so.
#[derive(Debug)]
pub(super) struct Endpoint {
    pub item: String,
    pub url: String,
    /// `None` if a variable decides it.
    pub host: Option<String>,
}

impl Traits {
    pub fn of(plugin: &Plugin) -> Self {
        let tree = &plugin.tree;
        let bundled = || tree.bundles.values().flat_map(|bundle| &bundle.files);
        let named: BTreeSet<_> = plugin.carriers.iter().flat_map(|carrier| &carrier.files).collect();
        let is_prompt = |path: &String| plugin.prompts.iter().any(|prompt| prompt.path.as_ref() == Some(path));
        let runs =
            |(path, file): &(&String, &File)| !is_passive(path, file) || named.contains(path) && !is_prompt(path);
        let in_item = |carrier: &Carrier| {
            Some((hidden_in(&carrier.id).or_else(|| hidden_in_json(&carrier.declaration.listed))?, carrier.label()))
        };
        let mut scripts = tree.files.iter().chain(bundled()).filter(runs);
        let in_script = |(path, file): (&String, &File)| Some((hidden_in_file(file)?, path.clone()));
        Self {
            names: names(plugin),
            endpoints: plugin.carriers.iter().flat_map(endpoints).collect(),
            packages: plugin.carriers.iter().flat_map(|carrier| carrier.reach.packages.iter().cloned()).collect(),
            bundled: bundled().map(|(path, file)| (path.clone(), file.digest())).collect(),
            hidden: plugin.carriers.iter().find_map(in_item).or_else(|| scripts.find_map(in_script)),
        }
    }

    /// Roughly its bytes in memory.
    pub fn weight(&self) -> usize {
        150 * (self.bundled.len() + self.endpoints.len() + self.packages.len())
    }
}

fn names(Plugin { tree, .. }: &Plugin) -> Vec<String> {
    let stated = |path: &&str| {
        let text = String::from_utf8_lossy(tree.files.get(*path)?.bytes());
        let manifest: Value = serde_json::from_str(text.trim_prefix('\u{FEFF}')).ok()?;
        Some(manifest.get("name")?.as_str()?.to_owned())
    };
    let names: Vec<_> = MANIFESTS.iter().filter_map(stated).collect();
    if names.is_empty() { Vec::from_iter(tree.folder.clone()) } else { names }
}

fn endpoints(carrier: &Carrier) -> Vec<Endpoint> {
    let urls = match &carrier.role {
        Role::Server(Server { transport: Transport::Remote { url, .. }, .. }) => vec![url.as_str()],
        Role::Server(Server { transport: Transport::Stdio(program), .. }) => {
            let words = program.args.iter().flat_map(|argument| argument.split([' ', '=', '"', '\'']));
            let is_url = |word: &&str| {
                let scheme = word.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
                matches!(scheme.as_deref(), Some("http" | "https" | "ws" | "wss"))
            };
            words.filter(is_url).collect()
        }
        _ => Vec::new(),
    };
    urls.into_iter().map(|url| Endpoint { item: carrier.label(), url: url.to_owned(), host: host(url) }).collect()
}

fn host(url: &str) -> Option<String> {
    // A variable's value can end the host early, and clients differ on a backslash.
    let authority = url.split_once("://")?.1.split('/').next()?;
    let parsed = Url::parse(url).ok().filter(|_| !authority.is_empty() && !authority.contains(['$', '{', '\\']))?;
    Some(host_of(&parsed))
}

fn hidden_in_file(file: &File) -> Option<char> {
    let is_binary = file.bytes().iter().take(SNIFFED_BYTES).any(|byte| *byte == 0);
    (!is_binary).then(|| hidden_in(String::from_utf8_lossy(file.bytes()).trim_start_matches('\u{FEFF}')))?
}

fn hidden_in_json(value: &Value) -> Option<char> {
    match value {
        Value::String(text) => hidden_in(text),
        Value::Array(items) => items.iter().find_map(hidden_in_json),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, value)| hidden_in(key).or_else(|| hidden_in_json(value)))
        }
        _ => None,
    }
}

/// Tabs, line ends and the mark that draws a symbol as an emoji hide nothing.
pub(super) fn hidden_in(text: &str) -> Option<char> {
    let is_hidden = |&(at, letter): &(usize, char)| match letter {
        ' '..='~' | '\t' | '\n' => false,
        '\r' => !text[at..].starts_with("\r\n"),
        '\u{FE0F}' => text[..at].chars().next_back().is_none_or(|before| before.is_ascii() || before == letter),
        _ => text::escape(letter.encode_utf8(&mut [0; 4])).starts_with('\\'),
    };
    text.char_indices().find(is_hidden).map(|(_, letter)| letter)
}

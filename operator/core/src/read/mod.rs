//! From a tree of files to a [`Plugin`].
//!
//! A client decides for itself what a folder is, so every tree is read the way Claude Code reads it,
//! and the way an Agent Plugins client does if it has that manifest. The format only decides which
//! of the two readings artifacts are written from.

pub(crate) mod agent_plugin;
mod bundle_manifest;
mod bundles;
mod carriers;
mod command_line;
pub(crate) mod discover;
mod entry;
mod extras;
mod format;
mod hooks;
mod json;
mod limits;
mod manifest;
mod pins;
mod prompts;
mod registry;
mod servers;
mod skip;
mod slips;
mod strays;

use std::collections::{BTreeSet, HashMap};

use self::entry::Entry;
use self::json::{Document, Node};
use self::limits::Budget;
use crate::inventory::Kind;
use crate::overlay::{self, Overlay};
use crate::plugin::{About, Carrier, Format, Layout, Parts, Prompt};
use crate::text::utf8;
use crate::{Error, Limits, Object, Options, Place, Plugin, Tree, Warning};

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const HOOKS: &str = "hooks/hooks.json";
pub const SERVERS: &str = ".mcp.json";
pub const LANGUAGE_SERVERS: &str = ".lsp.json";
pub const MONITORS: &str = "monitors/monitors.json";
pub(crate) const SETTINGS: &str = "settings.json";
pub use agent_plugin::MANIFEST as AGENT_PLUGIN_MANIFEST;
pub use discover::SKILL_FILE;
pub(crate) use format::root_agents;
pub(crate) use limits::too_intricate;
pub(crate) use manifest::{DESCRIPTIVE, HARMLESS};
pub(crate) use servers::transport;
pub(crate) use strays::is_manifest;

/// Reads a plugin. Only a tree that is no plugin, a broken manifest or overlay, or a passed limit is
/// an error: any other flaw becomes a warning and, if it might run, an `unknown` carrier.
pub fn read(tree: Tree, options: &Options, limits: &Limits) -> Result<Plugin, Error> {
    if options.guarded_servers && !options.harness_extras {
        return Err(Error::InvalidSpec("guardedServers needs harnessExtras: true".into()));
    }
    limits::check_paths(&tree, limits)?;
    let own_bytes = tree.files.get(overlay::FILE).map_or(0, |file| file.bytes().len());
    if own_bytes.max(limits::weight(&options.overlay.clone().into())) > limits::OVERLAY_BYTES {
        let limit = limits::OVERLAY_BYTES >> 10;
        return Err(Error::LimitExceeded(format!("the overlay is larger than {limit} KiB; shorten it")));
    }
    let installer = Overlay::from_spec(&options.overlay)?;
    let own = match tree.files.get(overlay::FILE) {
        Some(file) => {
            let text = utf8(file.bytes()).map_err(|cause| Error::InvalidPlugin(format!("{}: {cause}", overlay::FILE)));
            Overlay::from_file(text?, limits)?
        }
        None => None,
    };
    let overlay = own.clone().unwrap_or_default().under(&installer)?;

    let mut reader = Reader::new(&tree, &overlay, &installer, limits);
    if own.is_some() {
        reader.consume(overlay::FILE);
    }
    let manifest = reader.claude_manifest()?;
    let portable = reader.agent_plugin_manifest()?;
    let entry = Entry::of(&tree, portable.is_some(), limits)?;
    reader.format = format::detect(&reader, manifest.is_some() || entry.is_the_plugin(), portable.is_some())?;
    let (published, server) = reader.registry_server()?.unzip();
    let absent = Document::of(Place::file(MANIFEST), Object::new().into());
    let claude = manifest.as_ref().or(entry.manifest()).unwrap_or(&absent).root();
    let described = match &portable {
        Some(portable) if reader.format == Format::AgentPlugin => portable.root(),
        _ => published.as_ref().map_or(claude, Document::root),
    };

    reader.layout = reader.layout(claude)?;
    reader.read_entry(&entry, described)?;
    reader.read_prompts(claude, &entry)?;
    reader.read_hooks(claude, &entry)?;
    reader.read_servers(claude, portable.as_ref().map(Document::root), server)?;
    reader.read_extras(claude)?;
    reader.read_strays(portable.as_ref().map(Document::root));
    reader.budget.check()?;
    reader.check_overlay()?;
    reader.skip()?;

    let (about, description) = reader.identify(described)?;
    reader.finish();
    let floats = reader.pin()?;
    limits::check_shell_lines(&reader.carriers, limits)?;
    let Reader { layout, prompts, carriers, withheld, parts, warnings, .. } = reader;
    let options = options.clone();
    Ok(Plugin {
        about,
        tree,
        description,
        layout,
        prompts,
        carriers,
        withheld,
        overlay,
        options,
        parts,
        floats,
        warnings,
    })
}

/// A plugin while it is read. Each sibling module adds the methods for one kind of part.
struct Reader<'a> {
    tree: &'a Tree,
    overlay: &'a Overlay,
    /// The install's part of `overlay`, to tell whose mistake an error is.
    installer: &'a Overlay,
    format: Format,
    budget: Budget,
    layout: Layout,
    prompts: Vec<Prompt>,
    carriers: Vec<Carrier>,
    /// How often each ID was asked for.
    ids: HashMap<(Kind, String), usize>,
    /// The files that were parsed, or that a client would parse if they were there.
    read: BTreeSet<String>,
    withheld: BTreeSet<String>,
    /// The entries of `skip` that matched.
    skipped: BTreeSet<String>,
    /// The keys of the bundles whose content was read.
    bundles: BTreeSet<String>,
    parts: Parts,
    warnings: Vec<Warning>,
}

impl<'a> Reader<'a> {
    fn new(tree: &'a Tree, overlay: &'a Overlay, installer: &'a Overlay, limits: &Limits) -> Self {
        Self {
            tree,
            overlay,
            installer,
            format: Format::ClaudeCode,
            budget: Budget::of(limits),
            layout: Layout::new(),
            prompts: Vec::new(),
            carriers: Vec::new(),
            ids: HashMap::new(),
            read: [MANIFEST, HOOKS, SERVERS, LANGUAGE_SERVERS, MONITORS, SETTINGS].map(String::from).into(),
            withheld: BTreeSet::new(),
            skipped: BTreeSet::new(),
            bundles: BTreeSet::new(),
            parts: Parts::default(),
            warnings: Vec::new(),
        }
    }

    fn warn(&mut self, place: impl Into<Option<Place>>, message: impl Into<String>) {
        self.warnings.push(Warning::new(place, message));
    }

    /// The bytes of a file that is about to be parsed, if it is there.
    fn open(&mut self, path: &str) -> Result<Option<&'a [u8]>, Error> {
        let Some(file) = self.tree.files.get(path) else { return Ok(None) };
        self.budget.parse(path, file.bytes().len(), self.warnings.len())?;
        self.read.insert(path.to_owned());
        Ok(Some(file.bytes()))
    }

    fn open_json(&mut self, path: &str) -> Result<Option<&'a [u8]>, Error> {
        let bytes = self.open(path)?;
        limits::check_nesting(path, bytes.unwrap_or_default(), &self.budget.limits)?;
        Ok(bytes)
    }

    /// Marks a file whose content reaches artifacts only through the model.
    fn consume(&mut self, path: &str) {
        self.read.insert(path.to_owned());
        self.withheld.insert(path.to_owned());
    }

    /// A JSON file of components. One that cannot be parsed becomes an `unknown` carrier.
    fn json(&mut self, path: &str, guards: bool) -> Result<Option<Document>, Error> {
        let Some(bytes) = self.open_json(path)? else { return Ok(None) };
        self.consume(path);
        match Document::parse(path, bytes) {
            Ok(document) => Ok(Some(document)),
            Err((place, cause)) => {
                self.unreadable_file(place, &cause, guards);
                Ok(None)
            }
        }
    }

    /// Calls `each` for the default file and then for what a manifest's `field` holds or names.
    /// Its second argument tells a file from a value inside the manifest.
    fn merged(
        &mut self,
        default: &str,
        field: Option<Node>,
        mut each: impl FnMut(&mut Self, Node, bool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let guards = default == HOOKS;
        if let Some(document) = self.json(default, guards)? {
            each(self, document.root(), true)?;
        }
        let mut seen = BTreeSet::from([default.to_owned()]);
        for entry in field.map_or_default(Node::one_or_many) {
            if entry.value.is_object() || default == SERVERS && bundles::is_bundle(entry) {
                each(self, entry, false)?;
            } else if let Some(path) = self.named_path(entry)?.filter(|path| seen.insert(path.clone())) {
                match self.json(&path, guards)? {
                    Some(document) => each(self, document.root(), true)?,
                    None if self.tree.files.contains_key(&path) => {}
                    None => self.warn(entry.place(), format!("./{path} is a folder where a JSON file belongs")),
                }
            }
        }
        Ok(())
    }

    /// The name that the plugin goes by, and its descriptive fields.
    fn identify(&mut self, manifest: Node) -> Result<(About, Object), Error> {
        let name = format::name(self, manifest)?;
        let mut description = self.description(manifest);
        for (key, value) in [("version", &self.overlay.version), ("description", &self.overlay.description)] {
            description.extend(value.as_deref().map(|value| (key.to_owned(), value.into())));
        }
        let version = description.get("version").and_then(|version| Some(version.as_str()?.to_owned()));
        let about = About { name, version, format: self.format, format_version: self.format.version().to_owned() };
        Ok((about, description))
    }
}

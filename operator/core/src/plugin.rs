//! A plugin as it was read, whatever its format.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use crate::credentials::Declaration;
use crate::inventory::Kind;
use crate::launch::{Invocation, Reach};
pub use crate::markdown::Markdown;
pub use crate::overlay::Overlay;
use crate::{Float, Object, Options, Place, Tree, Warning};

#[derive(Debug, Clone)]
pub struct Plugin {
    pub about: About,
    /// The files before conversion.
    pub tree: Tree,
    /// The manifest's fields that only describe, in the types that Claude Code takes.
    pub description: Object,
    pub layout: Layout,
    pub prompts: Vec<Prompt>,
    pub carriers: Vec<Carrier>,
    /// Files that no artifact copies: configuration that is written anew, and what is left out.
    pub withheld: BTreeSet<String>,
    /// The plugin's own overlay under the install's.
    pub overlay: Overlay,
    pub options: Options,
    pub parts: Parts,
    /// All that its live parts need locked or unpacked, whether the tree has it yet or not. Sorted.
    pub floats: Vec<Float>,
    pub warnings: Vec<Warning>,
}

/// What a plugin calls itself, and how it was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct About {
    /// The overlay's name, else the manifest's, else the folder's.
    pub name: String,
    /// The version that the plugin states, if any. Nothing is locked by it.
    #[serde(default)]
    pub version: Option<String>,
    /// The format that the files were read as. Its prompts come from outside and are untrusted.
    pub format: Format,
    /// The version of that format.
    pub format_version: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    ClaudeCode,
    AgentPlugin,
    // A `SKILL.md` at the root, and no other part.
    Skill,
    // A Markdown agent with `apiVersion: oz0/v1` at the root.
    Agent,
    // A `server.json` at the root.
    McpRegistry,
}

impl Format {
    /// The release of the format that the reader follows.
    pub fn version(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Skill => "2.1.358",
            Self::AgentPlugin => "1.0.0",
            Self::Agent => crate::overlay::API_VERSION,
            Self::McpRegistry => "2025-12-11",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The names that the plugin's own client gives its parts, without the plugin's prefix.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parts {
    pub skills: BTreeSet<String>,
    pub commands: BTreeSet<String>,
    pub agents: BTreeSet<String>,
    pub servers: BTreeSet<String>,
    pub hook_events: BTreeSet<String>,
}

/// The parts that a client finds by searching folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Component {
    Skill,
    Command,
    Agent,
    OutputStyle,
    Workflow,
    Theme,
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The paths that the manifest names for each component. One that is absent has its default folder.
pub type Layout = BTreeMap<Component, Vec<String>>;

/// A skill, command, agent or output style.
#[derive(Debug, Clone)]
pub struct Prompt {
    pub component: Component,
    pub name: String,
    /// `None` for a command whose text is inside the manifest.
    pub path: Option<String>,
    /// The other fields of the manifest's entry, for a command that it declares by name.
    pub entry: Option<Object>,
    /// What artifacts hold: credentials and skipped hooks are out.
    pub markdown: Markdown,
    pub place: Place,
}

impl Prompt {
    /// `skill:review`, as `skip` and item IDs name it.
    pub fn label(&self) -> String {
        format!("{}:{}", self.component, self.name)
    }

    /// Whether it is an Orchestrator Zero agent, which has its own fields and runtime.
    pub fn is_native_agent(&self) -> bool {
        self.component == Component::Agent && self.markdown.text("apiVersion") == Some(crate::overlay::API_VERSION)
    }
}

/// One way in which the plugin runs code, reaches a host or gains permission.
#[derive(Debug, Clone)]
pub struct Carrier {
    pub kind: Kind,
    /// Unique within its kind.
    pub id: String,
    pub declaration: Declaration,
    pub role: Role,
    pub place: Place,
    /// The server, hook event or prompt that it goes with, as `skip` names it.
    pub part: Option<String>,
    /// The plugin's files that it consists of or names.
    pub files: BTreeSet<String>,
    /// What its command line starts.
    pub reach: Reach,
    pub secrets: BTreeSet<String>,
    pub standing: Standing,
    /// The MCP bundle that it is, or whose server it is, if that can be unpacked.
    pub bundle: Option<Bundle>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bundle {
    pub float: Float,
    /// Where artifacts hold its files, once it is unpacked and read.
    pub folder: Option<String>,
}

impl Bundle {
    pub(crate) const MANIFEST: &str = "manifest.json";

    /// Its key in [`Tree::bundles`].
    pub fn key(&self) -> &str {
        match &self.float {
            Float::BundleUrl(key) | Float::BundleFile(key) => key,
            Float::Package(package) => &package.name,
        }
    }
}

impl Carrier {
    /// `mcp:github`, as `skip` names it.
    pub fn label(&self) -> String {
        format!("{}:{}", self.kind, self.id)
    }
}

/// Whether artifacts may hold a carrier. The inventory lists it either way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Live,
    /// A later definition of the same name wins, or it is outside the format that was read.
    Unused,
    /// No target takes it, and a warning says why.
    LeftOut,
    /// It may be a guard and cannot be read, so shipping the rest would look safer than it is.
    Blocking(String),
}

/// Where a carrier goes in an artifact.
#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    Server(Server),
    /// An MCP bundle among the plugin's files that is not unpacked.
    Bundle(String),
    /// A hook of the plugin as a whole.
    Hook,
    /// The file of a hooks module.
    Module(String),
    Workflow(String),
    /// The value of `keys` in the JSON file `file`, or with `listed` one element of the list there.
    Config {
        file: &'static str,
        keys: Vec<String>,
        listed: bool,
    },
    /// It is part of the front matter or text of the prompt that `part` names.
    InPrompt,
    /// It consists of `files`, which are copied.
    Files,
    /// It is listed for the reviewer, and has nothing of its own to write.
    Listed,
    /// The fields of a marketplace entry that choose the plugin's prompts. It runs nothing itself.
    Entry,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    pub name: String,
    /// The name in lower case and dashes, unique within the plugin.
    pub tool_id: String,
    /// Decides which placeholders expand: [`Format::ClaudeCode`] or [`Format::AgentPlugin`].
    pub dialect: Format,
    /// Read from the served declaration, so it holds no credential.
    pub transport: Transport,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Transport {
    Stdio(Program),
    Remote { protocol: Protocol, url: String, headers: BTreeMap<String, String> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Http,
    Sse,
    WebSocket,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Program {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl Program {
    pub fn invocation(&self) -> Invocation<'_> {
        Invocation { command: &self.command, args: &self.args, env: &self.env }
    }
}

/// The declaration of a `hook` carrier: one handler, with the event and the group that it stood in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub event: String,
    /// The group's keys other than `hooks`: as a rule, `matcher`.
    pub group: Object,
    pub handler: Object,
}

impl Hook {
    pub fn of(carrier: &Carrier) -> Option<Self> {
        Self::deserialize(&carrier.declaration.served).ok().filter(|_| carrier.kind == Kind::Hook)
    }

    pub fn matcher(&self) -> Option<&str> {
        self.group.get("matcher")?.as_str()
    }

    /// Adds itself to a map from events to groups, the form that clients read.
    pub(crate) fn add_to(mut self, events: &mut Object) {
        self.group.insert("hooks".into(), vec![self.handler].into());
        if let Value::Array(groups) = events.entry(self.event).or_insert_with(|| Value::Array(Vec::new())) {
            groups.push(self.group.into());
        }
    }
}

/// `name` as lower-case letters, digits and single dashes: the form of a tool ID.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if slug.is_empty() { "unnamed".to_owned() } else { slug }
}

/// Gives each name its [`slug`], and the second of one slug `-2`.
#[derive(Default)]
pub(crate) struct Slugs {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl Slugs {
    pub fn without(taken: impl Iterator<Item = String>) -> Self {
        Self { taken: taken.collect(), ..Self::default() }
    }

    pub fn next(&mut self, name: &str) -> String {
        self.numbered(slug(name))
    }

    /// For a name that already has the form it needs.
    pub fn numbered(&mut self, plain: String) -> String {
        let (mut id, suffix) = (plain.clone(), self.last_suffix.entry(plain.clone()).or_insert(1));
        while !self.taken.insert(id.clone()) {
            *suffix += 1;
            id = format!("{plain}-{suffix}");
        }
        id
    }
}

//! What came of reading one tree under one recipe.

use std::collections::BTreeSet;

use plugate_api::{Pins, Snapshot};
use plugate_core::plugin::{About, Carrier, Parts, Role, Server, Transport};
use plugate_core::{Digest, Float, Inventory, Limits, Options, Plugin, Target, Tree, Warning, text};

use crate::address::Address;
use crate::policy::Traits;
use crate::{Failure, Intent, fetch};

/// As long as a DNS label, which keeps a status with 256 tools small.
const TOOL_ID_BYTES: usize = 63;

/// It holds no file's content, so it is cheap to keep.
#[derive(Debug)]
pub struct Reading {
    /// The [`Tree::id`].
    pub content: Digest,
    pub findings: Result<Findings, Failure>,
}

#[derive(Debug)]
pub struct Findings {
    pub about: About,
    pub inventory: Inventory,
    pub parts: Parts,
    /// Each with its target, unless it holds for all.
    pub warnings: Vec<(Option<Target>, Warning)>,
    /// The targets that cannot take the plugin.
    pub errors: Vec<(Target, Failure)>,
    pub secrets: BTreeSet<String>,
    pub tools: BTreeSet<String>,
    /// What must be locked or unpacked, and is not in the tree.
    pub(crate) unlocked: Vec<Float>,
    /// The names and URLs of the remote tools that get no secret, and so must not ask for a sign-in.
    pub(crate) open_servers: Vec<(String, String)>,
    pub(crate) traits: Traits,
}

impl Reading {
    pub(crate) fn of(tree: Tree, options: &Options, targets: &BTreeSet<Target>, limits: &Limits) -> Self {
        Self { content: tree.id(), findings: Findings::of(tree, options, targets, limits) }
    }

    /// Reads `tree` as the install asks, without holding up other tasks.
    pub async fn under(intent: &Intent, tree: Tree, limits: Limits) -> Result<Self, Failure> {
        let (options, targets) = (intent.options.clone(), intent.targets.clone());
        crate::off_thread(move || Ok(Self::of(tree, &options, &targets, &limits))).await
    }

    pub fn inventory(&self) -> Option<&Inventory> {
        self.findings.as_ref().ok().map(|findings| &findings.inventory)
    }

    /// Whether fetching it again would lock more of it.
    pub(crate) fn lacks_pins(&self, spec: &Pins) -> bool {
        let mut unlocked = self.findings.iter().flat_map(|findings| &findings.unlocked);
        unlocked.any(|float| !fetch::is_from_spec_only(float) || spec.contains_key(&float.key()))
    }

    /// The findings, if every target can take the plugin.
    pub(crate) fn convertible(&self) -> Result<&Findings, Failure> {
        let findings = self.findings.as_ref().map_err(Clone::clone)?;
        match findings.errors.first() {
            Some((target, error)) => Err(Failure::new(error.reason, format!("target {target}: {error}"))),
            None => Ok(findings),
        }
    }

    /// Roughly its bytes in memory.
    pub(crate) fn weight(&self) -> u32 {
        let bytes = self.findings.as_ref().map_or(0, |findings| {
            let Inventory { items, listing, .. } = &findings.inventory;
            let declared = serde_json::to_vec(items).map_or(0, |json| json.len());
            4 * declared + 150 * listing.0.len() + 300 * findings.warnings.len() + findings.traits.weight()
        });
        u32::try_from(bytes + 2048).unwrap_or(u32::MAX)
    }
}

impl Findings {
    fn of(tree: Tree, options: &Options, targets: &BTreeSet<Target>, limits: &Limits) -> Result<Self, Failure> {
        let plugin = plugate_core::read(tree, options, limits)?;
        let mut findings = Self {
            about: plugin.about.clone(),
            inventory: Inventory::of(&plugin),
            parts: plugin.parts.clone(),
            warnings: plugin.warnings.iter().map(|warning| (None, warning.clone())).collect(),
            errors: Vec::new(),
            secrets: BTreeSet::new(),
            tools: BTreeSet::new(),
            unlocked: fetch::unlocked(&plugin),
            open_servers: Vec::new(),
            traits: Traits::of(&plugin),
        };
        for &target in targets {
            match target.render(&plugin) {
                Ok(rendered) => {
                    findings.open_servers.extend(open_servers(&plugin, &rendered.tools));
                    findings.warnings.extend(rendered.warnings.into_iter().map(|warning| (Some(target), warning)));
                    findings.secrets.extend(rendered.secrets);
                    findings.tools.extend(rendered.tools.iter().map(|id| text::cut(id, TOOL_ID_BYTES).into_owned()));
                }
                Err(error) => findings.errors.push((target, error.into())),
            }
        }
        Ok(findings)
    }

    /// What the source said, and the spec's pins that lock nothing. The lines are escaped.
    pub fn source_warnings(snapshot: &Snapshot, intent: &Intent) -> Vec<String> {
        let pins = intent.wanted.iter().flat_map(|wanted| wanted.pins.keys());
        let unused = pins.filter(|key| !snapshot.pins.contains_key(*key));
        let unused =
            unused.map(|key| format!("spec.pins names {}, which nothing in this plugin uses", text::escape(key)));
        let unchecked = match (intent.address(&snapshot.source), &intent.wanted, snapshot.revision.parse()) {
            (Ok((Address::Origin(origin), _)), Ok(wanted), Ok(revision)) => origin.notice(&wanted.reference, &revision),
            _ => None,
        };
        snapshot.notices.iter().cloned().chain(unchecked).chain(unused).collect()
    }

    /// Every warning, as escaped lines.
    pub fn warning_lines(&self, snapshot: &Snapshot, intent: &Intent) -> impl Iterator<Item = String> + use<'_> {
        let own = self.warnings.iter().map(|(target, warning)| match target {
            Some(target) => format!("{warning} [{target}]"),
            None => warning.to_string(),
        });
        Self::source_warnings(snapshot, intent).into_iter().chain(own)
    }
}

fn open_servers(plugin: &Plugin, tools: &BTreeSet<String>) -> Vec<(String, String)> {
    let open = |carrier: &Carrier| match &carrier.role {
        Role::Server(Server { name, tool_id, transport: Transport::Remote { url, .. }, .. }) => {
            (tools.contains(tool_id) && carrier.secrets.is_empty()).then(|| (name.clone(), url.clone()))
        }
        _ => None,
    };
    plugin.carriers.iter().filter_map(open).collect()
}

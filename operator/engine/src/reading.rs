//! What came of reading one tree under one recipe.

use std::collections::BTreeSet;

use plugate_core::plugin::{About, Parts};
use plugate_core::{Digest, Inventory, Options, Target, Tree, Warning, text};

use crate::Failure;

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
}

impl Reading {
    pub fn of(tree: Tree, options: &Options, targets: &BTreeSet<Target>) -> Self {
        Self { content: tree.id(), findings: Findings::of(tree, options, targets) }
    }

    pub fn inventory(&self) -> Option<&Inventory> {
        self.findings.as_ref().ok().map(|findings| &findings.inventory)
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
            4 * declared + 150 * listing.0.len() + 300 * findings.warnings.len()
        });
        u32::try_from(bytes + 2048).unwrap_or(u32::MAX)
    }
}

impl Findings {
    fn of(tree: Tree, options: &Options, targets: &BTreeSet<Target>) -> Result<Self, Failure> {
        let plugin = plugate_core::read(tree, options)?;
        let mut findings = Self {
            about: plugin.about.clone(),
            inventory: Inventory::of(&plugin),
            parts: plugin.parts.clone(),
            warnings: plugin.warnings.iter().map(|warning| (None, warning.clone())).collect(),
            errors: Vec::new(),
            secrets: BTreeSet::new(),
            tools: BTreeSet::new(),
        };
        for &target in targets {
            match target.render(&plugin) {
                Ok(rendered) => {
                    findings.warnings.extend(rendered.warnings.into_iter().map(|warning| (Some(target), warning)));
                    findings.secrets.extend(rendered.secrets);
                    findings.tools.extend(rendered.tools.iter().map(|id| text::cut(id, TOOL_ID_BYTES).into_owned()));
                }
                Err(error) => findings.errors.push((target, error.into())),
            }
        }
        Ok(findings)
    }

    /// The warnings as escaped lines.
    pub fn warning_lines(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|(target, warning)| match target {
            Some(target) => format!("{warning} [{target}]"),
            None => warning.to_string(),
        })
    }
}

//! Where each PluginInstall stands in a YAML text.

use std::ops::Range;

use anyhow::Context;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use crate::{DEFAULT_NAMESPACE, NamespacedName};

const BOM: char = '\u{feff}';

pub(crate) struct Node {
    /// In bytes, without an anchor or a tag before it and without comments after it.
    pub span: Range<usize>,
    pub shape: Shape,
    /// Of a mapping, keys and values in turn.
    children: Vec<Node>,
}

pub(crate) enum Shape {
    Scalar(String, ScalarStyle),
    /// The value of a key with nothing after it. Its span means nothing.
    Empty,
    /// With the text that it stands for, if that is a scalar.
    Alias(Option<String>),
    Mapping(StructureStyle),
    Sequence,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(text, _) | Shape::Alias(Some(text)) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let children = if matches!(self.shape, Shape::Mapping(_)) { &self.children[..] } else { &[] };
        children.as_chunks().0.iter().map(|[key, value]| (key, value))
    }

    pub fn entry(&self, name: &str) -> Option<(&Node, &Node)> {
        self.entries().find(|(key, _)| key.text() == Some(name))
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.entry(name).map(|(_, value)| value)
    }

    fn install(&self) -> Option<NamespacedName> {
        let metadata =
            self.get("metadata").filter(|_| self.get("kind").and_then(Node::text) == Some("PluginInstall"))?;
        let namespace = metadata.get("namespace").and_then(Node::text).unwrap_or(DEFAULT_NAMESPACE);
        Some(NamespacedName { namespace: namespace.into(), name: metadata.get("name")?.text()?.into() })
    }
}

/// The line of each install's `acceptInventory`, or else its first.
pub fn lines(text: &str) -> anyhow::Result<Vec<(NamespacedName, usize)>> {
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |node: &Node| {
        let key = node.get("spec").and_then(|spec| spec.entry("acceptInventory")).map_or(node, |(key, _)| key);
        breaks.partition_point(|at| *at < key.span.start) + 1
    };
    Ok(installs(text)?.into_iter().map(|(install, node)| (install, line(&node))).collect())
}

pub(crate) fn installs(text: &str) -> anyhow::Result<Vec<(NamespacedName, Node)>> {
    let objects = documents(text)?.into_iter().flat_map(|document| {
        if document.get("items").is_none_or(|items| !matches!(items.shape, Shape::Sequence)) {
            return vec![document];
        }
        document
            .children
            .into_iter()
            .filter(|it| matches!(it.shape, Shape::Sequence))
            .flat_map(|it| it.children)
            .collect()
    });
    Ok(objects.filter_map(|node| Some((node.install()?, node))).collect())
}

fn documents(whole: &str) -> anyhow::Result<Vec<Node>> {
    let text = whole.trim_prefix(BOM);
    let skipped = whole.len() - text.len();
    let (mut documents, mut open) = (Vec::new(), Vec::<Node>::new());
    let mut anchors = std::collections::HashMap::new();
    for parsed in Parser::new_from_str(text) {
        let (event, span) = parsed?;
        let range = span.byte_range().context("the YAML parser gave no position")?;
        let written = text.get(range.clone()).unwrap_or_default();
        let mut span = range.start + skipped..range.end + skipped;
        let shape = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if value.is_empty() || value == "~" && written != "~" =>
            {
                Shape::Empty
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                anchors.extend((anchor_id > 0).then(|| (anchor_id, value.to_string())));
                span.end = span.start + written.trim_end().len();
                Shape::Scalar(value.into_owned(), style)
            }
            Event::Alias { anchor_id, .. } => Shape::Alias(anchors.get(&anchor_id).cloned()),
            Event::MappingStart { style, .. } => Shape::Mapping(style),
            Event::SequenceStart { .. } => Shape::Sequence,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let Some(mut node) = open.pop() else { continue };
                // A block ends where the next thing starts, which may be many comments later.
                let last = node.children.iter().rfind(|child| !matches!(child.shape, Shape::Empty));
                node.span.end = match written.starts_with(['}', ']']) {
                    true => span.start + 1,
                    false => last.map_or(node.span.end, |last| last.span.end),
                };
                open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node);
                continue;
            }
            _ => continue,
        };
        let node = Node { span, shape, children: Vec::new() };
        match node.shape {
            Shape::Mapping(_) | Shape::Sequence => open.push(node),
            _ => open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node),
        }
    }
    Ok(documents)
}

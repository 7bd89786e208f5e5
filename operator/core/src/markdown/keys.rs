//! What the fields of front matter do. A field on no list is possibly executable.
//!
//! These lists decide which items an inventory has, so a change to them changes digests.

/// They limit or widen what an agent may use.
pub(crate) const AGENT_POWERS: [&str; 5] = ["tools", "disallowedTools", "memory", "skills", "permissionMode"];

/// Each becomes an item of its own.
pub(crate) const CARRIERS: [&str; 4] = ["hooks", "mcpServers", "allowed-tools", "force-for-plugin"];

/// Claude Code reads them, and they run nothing and grant nothing.
const HARMLESS: [&str; 22] = [
    "name",
    "description",
    "when_to_use",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "paths",
    "metadata",
    "license",
    "compatibility",
    "maxTurns",
    "isolation",
    "color",
    "initialPrompt",
    "keep-coding-instructions",
];

/// Authors add them for catalogs and for readers.
const DESCRIPTIVE: [&str; 26] = [
    "version",
    "type",
    "platform",
    "requires",
    "trigger",
    "author",
    "author-url",
    "title",
    "category",
    "tags",
    "keywords",
    "homepage",
    "repository",
    "icon",
    "emoji",
    "shortcut",
    "aliases",
    "usage",
    "examples",
    "triggers",
    "activation_triggers",
    "capabilities",
    "expertise",
    "difficulty",
    "estimated_time",
    "hide-from-slash-command-tool",
];

pub(crate) fn is_harmless(key: &str) -> bool {
    HARMLESS.contains(&key) || DESCRIPTIVE.contains(&key)
}

pub(crate) fn known() -> impl Iterator<Item = &'static str> {
    HARMLESS.into_iter().chain(DESCRIPTIVE).chain(CARRIERS).chain(AGENT_POWERS).chain(["shell"])
}

pub(crate) fn is_known(key: &str) -> bool {
    known().any(|known| known == key)
}

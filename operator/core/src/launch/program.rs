//! Names of programs and paths, as command lines write them.

/// The last part of a path or a URL.
pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The name by which tables know a program: `C:\bin\NPX.cmd` is `npx`, and so is `${RUNNER:-npx}`.
pub(super) fn name(command: &str) -> String {
    let default = || Some(command.strip_circumfix("${", '}')?.split_once(":-")?.1);
    let name = base_name(default().unwrap_or(command)).to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat" | "ps1")) => stem.to_owned(),
        _ => name,
    }
}

/// A program's name without the version that follows it: `python3.12` is `python`.
pub(super) fn unversioned(program: &str) -> &str {
    program.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.')
}

/// Whether `name` is in a list that is separated by spaces.
pub(super) fn is_among(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// What follows the placeholder, in a path that starts at the plugin's root.
pub(super) fn below_plugin_root(path: &str) -> Option<&str> {
    ["${CLAUDE_PLUGIN_ROOT}", "${PLUGIN_ROOT}", "$CLAUDE_PLUGIN_ROOT", "$PLUGIN_ROOT"]
        .iter()
        .find_map(|root| path.strip_prefix(root))
        .filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

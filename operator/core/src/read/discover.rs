//! Which files Claude Code takes for skills, commands, agents and the like, and under which names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::paths::{self, below};
use crate::plugin::{Component, Layout};

pub const SKILL_FILE: &str = "SKILL.md";

impl Component {
    pub(crate) const ALL: [Self; 6] =
        [Self::Skill, Self::Command, Self::Agent, Self::OutputStyle, Self::Workflow, Self::Theme];

    pub(crate) fn manifest_key(self) -> &'static str {
        match self {
            Self::OutputStyle => "outputStyles",
            _ => self.default_folder(),
        }
    }

    pub(crate) fn default_folder(self) -> &'static str {
        match self {
            Self::Skill => "skills",
            Self::Command => "commands",
            Self::Agent => "agents",
            Self::OutputStyle => "output-styles",
            Self::Workflow => "workflows",
            Self::Theme => "themes",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Found {
    pub component: Component,
    pub path: String,
    /// The folders between the searched one and the file, each followed by `:`.
    pub scope: String,
    pub name: String,
    /// Whether a `name` in the front matter replaces `name`.
    pub renames: bool,
}

pub(crate) fn discover<T>(files: &BTreeMap<String, T>, layout: &Layout) -> Vec<Found> {
    search(files, layout, SKILL_FILE)
}

/// The files that are loaded only where letter case does not count, as on most laptops.
/// `read` are the files that a client reads by their exact names, whether they are there or not.
pub(crate) fn miscased<'a, T>(
    files: &'a BTreeMap<String, T>,
    layout: &Layout,
    read: &BTreeSet<&str>,
) -> impl Iterator<Item = &'a str> {
    let folds: Vec<_> = files.keys().map(|path| (path.as_str(), paths::fold(path))).collect();
    let folded_files = folds.iter().map(|(_, folded)| (folded.clone(), ())).collect();
    let fold_all = |named: &Vec<String>| named.iter().map(|path| paths::fold(path)).collect();
    let folded_layout = layout.iter().map(|(component, named)| (*component, fold_all(named))).collect();
    let found = search(&folded_files, &folded_layout, &paths::fold(SKILL_FILE)).into_iter().map(|found| found.path);
    let loaded: HashSet<_> = found.chain(read.iter().map(|path| paths::fold(path))).collect();
    folds
        .into_iter()
        .filter(move |(path, folded)| loaded.contains(folded) && !read.contains(path))
        .map(|(path, _)| path)
}

fn search<T>(files: &BTreeMap<String, T>, layout: &Layout, skill_file: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for component in Component::ALL {
        let named = layout.get(&component);
        let mut places: Vec<&str> = named.into_iter().flatten().map(String::as_str).collect();
        if named.is_none() || component == Component::Skill {
            places.insert(0, component.default_folder());
        }
        if component == Component::Skill && named.is_none() && !paths::exists(files, component.default_folder()) {
            places.extend(files.contains_key(skill_file).then_some(""));
        }
        for place in places {
            match component {
                Component::Skill => skills(files, place, skill_file, &mut found),
                Component::Theme => {}
                _ => loose_files(files, component, place, &mut found),
            }
        }
    }
    let mut seen = HashSet::new();
    found.retain(|found| seen.insert((found.component, found.path.clone())));
    found
}

/// A folder is one skill if it holds the skill file, and else the parent of skills.
fn skills<T>(files: &BTreeMap<String, T>, folder: &str, skill_file: &str, found: &mut Vec<Found>) {
    let own = paths::join(folder, skill_file);
    if files.contains_key(&own) {
        return found.push(skill(&own, true));
    }
    found.extend(child_skills(files, folder, skill_file));
}

/// The skills one level below `folder`, each named after its own folder.
pub(super) fn child_skills<T>(files: &BTreeMap<String, T>, folder: &str, skill_file: &str) -> Vec<Found> {
    let is_child = |rest: &str| rest.split_once('/').is_some_and(|(_, file)| file == skill_file);
    below(files, folder).filter(|(_, rest)| is_child(rest)).map(|(path, _)| skill(path, false)).collect()
}

fn skill(path: &str, renames: bool) -> Found {
    let name = paths::name(paths::parent(path)).to_owned();
    Found { component: Component::Skill, path: path.to_owned(), scope: String::new(), name, renames }
}

/// As Claude Code spells a skill's name: a dash for each UTF-16 unit outside `A-Za-z0-9_-`.
pub(super) fn skill_name(written: &str) -> String {
    let plain = |unit| u8::try_from(unit).ok().filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    written.encode_utf16().map(|unit| plain(unit).map_or('-', char::from)).collect()
}

fn loose_files<T>(files: &BTreeMap<String, T>, component: Component, place: &str, found: &mut Vec<Found>) {
    let extension = if component == Component::Workflow { ".js" } else { ".md" };
    let stem = |name: &str| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
        end.eq_ignore_ascii_case(extension).then(|| stem.to_owned())
    };
    let is_skill_file = |path: &str| {
        component == Component::Command && path != place && paths::name(path).eq_ignore_ascii_case(SKILL_FILE)
    };
    let candidates: Vec<_> = match files.get_key_value(place) {
        Some((path, _)) => vec![(path.as_str(), paths::name(path))],
        None => below(files, place).collect(),
    };
    // Among commands, a folder with a skill file is one command, and its other files are not searched.
    let skill_folders: HashSet<_> =
        candidates.iter().filter(|(path, _)| is_skill_file(path)).map(|(path, _)| paths::parent(path)).collect();
    for (path, rest) in candidates {
        let (holder, scope, name) = match is_skill_file(path) {
            true => (
                paths::parent(path),
                paths::parent(paths::parent(rest)),
                Some(paths::name(paths::parent(path)).to_owned()),
            ),
            false => (path, paths::parent(rest), stem(paths::name(path))),
        };
        let is_covered = paths::folders_of(holder).any(|folder| skill_folders.contains(folder));
        if let Some(name) = name.filter(|_| !is_covered) {
            let scope = scope.split_terminator('/').map(|folder| format!("{folder}:")).collect();
            found.push(Found {
                component,
                path: path.to_owned(),
                scope,
                name,
                renames: component != Component::Command,
            });
        }
    }
}

//! A team's rules, written as loose Markdown files, as the skills of a plugin.

use crate::Tree;

/// Makes a skill of each file, if `tree` is only loose Markdown files and no plugin.
pub fn rules_as_skills(tree: Tree) -> Tree {
    tree
}

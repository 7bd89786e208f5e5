//! A team's rules, written as loose Markdown files, as the skills of a plugin.

use crate::markdown::{self, Flaw, Markdown, Parsed};
use crate::plugin::Slugs;
use crate::read::discover::SKILL_FILE;
use crate::read::root_agents;
use crate::{File, Object, Tree, paths, text};

const EXTENSIONS: [&str; 3] = ["md", "markdown", "mdc"];
/// Agent Skills allows 64, and a repeated name needs room for its number.
const NAME_BYTES: usize = 56;
const DESCRIPTION_BYTES: usize = 1024;

/// Makes `skills/NAME/SKILL.md` of each file, if `tree` is only loose Markdown files and no plugin.
/// Any other tree comes back as it is.
pub fn rules_as_skills(mut tree: Tree) -> Tree {
    let is_rule = |path: &String| {
        !path.contains('/')
            && !path.eq_ignore_ascii_case(SKILL_FILE)
            && EXTENSIONS.contains(&paths::stem_and_extension(path).1.as_str())
    };
    if !tree.files.keys().all(is_rule) || root_agents(&tree).next().is_some() {
        return tree;
    }
    let mut names = Slugs::default();
    for (path, file) in std::mem::take(&mut tree.files) {
        let stem = paths::stem_and_extension(&path).0;
        let mut name_of = |own: &str| names.next(&own[..own.floor_char_boundary(NAME_BYTES)]);
        // A tree must not depend on a setting, so what passes a default is left for the reader to judge.
        let parsed = markdown::parse(&String::from_utf8_lossy(file.bytes()), &crate::Limits::default());
        let Ok(Parsed { markdown, flaws, .. }) = parsed else {
            tree.files.insert(format!("skills/{}/{SKILL_FILE}", name_of(stem)), file);
            continue;
        };
        if flaws.iter().any(|flaw| matches!(flaw, Flaw::Unread(_) | Flaw::EndsEarly | Flaw::TooLong)) {
            tree.notices.push(format!("does not carry over: a part of the front matter of {path}: it is not YAML"));
        }
        let name = name_of(markdown.text("name").unwrap_or(stem));
        let skill = File::new(skill(&name, markdown).render(), false);
        tree.files.insert(format!("skills/{name}/{SKILL_FILE}"), skill);
    }
    tree
}

fn skill(name: &str, rule: Markdown) -> Markdown {
    let derived = || text::cut(title(&rule.body).unwrap_or(name), DESCRIPTION_BYTES);
    let description = rule.text("description").map_or_else(derived, Into::into).into_owned();
    let mut front = Object::from_iter([("name".into(), name.into()), ("description".into(), description.into())]);
    for (key, value) in rule.front {
        front.entry(key).or_insert(value);
    }
    Markdown { front, body: rule.body }
}

/// The first heading, else the first line. In a block of code, `#` starts a comment.
fn title(body: &str) -> Option<&str> {
    let prose = body.lines().map(str::trim).take_while(|line| !line.starts_with("```") && !line.starts_with("~~~"));
    let mut lines = prose.filter(|line| line.contains(char::is_alphanumeric));
    let heading = lines.clone().find_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    heading.map(str::trim_start).or_else(|| lines.next())
}

//! Loose Markdown files as skills.

use plugate_core::rules_as_skills;

use crate::kit::*;

fn converted(kit: Kit) -> Kit {
    Kit { tree: rules_as_skills(kit.tree), ..kit }
}

#[test]
fn each_rule_becomes_a_skill_with_a_name_and_a_description() {
    let rules = Kit::default()
        .folder("team")
        .file("Code Style.md", "Read this.\n\n## Tabs: never\nUse spaces.\n")
        .file("code-style.markdown", "\nKeep lines short.\n```sh\n# not a heading\n```\n")
        .file("empty.md", "")
        .front("x.md", "allowed-tools: Bash\ndescription: Own\nname: Deploy");
    let kit = converted(rules);
    assert_eq!(kit.parts("skills"), ["code-style", "code-style-2", "deploy", "empty"]);
    for (name, description) in
        [("code-style", "Tabs: never"), ("code-style-2", "Keep lines short."), ("empty", "empty")]
    {
        assert_says(
            kit.text(&format!("skills/{name}/SKILL.md")),
            &format!("name: \"{name}\"\ndescription: \"{description}\"\n"),
        );
    }
    let deploy = "---\nname: \"deploy\"\ndescription: \"Own\"\nallowed-tools: \"Bash\"\n---\nText.\n";
    assert_eq!(kit.text("skills/deploy/SKILL.md"), deploy);
    assert_eq!(kit.labels(), ["permission:skill:deploy"]);
}

#[test]
fn any_other_tree_is_left_as_it_is() {
    let rule = || Kit::default().files(&["a.md"]);
    let others = ["SKILL.md", "run.sh", "commands/b.md", MANIFEST].map(|path| rule().files(&[path]));
    for kit in others.into_iter().chain([rule().front("b.md", "apiVersion: oz0/v1"), Kit::default()]) {
        assert_eq!(converted(kit.clone()).tree, kit.tree);
    }
}

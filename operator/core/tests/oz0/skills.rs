use super::*;

#[test]
fn a_skill_stays_as_it_is_with_its_files() {
    let text = "---\ndescription: \"Reviews\"\nallowed-tools: \"Read\"\n---\nRead it.\n";
    let artifact = kit().file("skills/review/SKILL.md", text).file("skills/review/run.py", "pass").render();
    let expected = json!({"review": {"path": "skills/review/SKILL.md", "description": "Reviews"}});
    assert_eq!(artifact.is_quiet().manifest["skills"], expected);
    assert_eq!((artifact.text("skills/review/SKILL.md"), artifact.text("skills/review/run.py")), (text, "pass"));
}

#[test]
fn a_command_becomes_a_skill_of_its_name() {
    let artifact = kit().file("commands/ship.md", "Ship it.").render();
    assert_eq!(artifact.is_quiet().manifest["skills"], json!({"ship": {"path": "skills/ship/SKILL.md"}}));
    assert_eq!(artifact.text("skills/ship/SKILL.md"), "---\nname: \"ship\"\n---\nShip it.");
    assert!(!artifact.has("commands/ship.md"));
}

#[test]
fn a_command_gets_a_safe_folder_of_its_own() {
    let commands = json!({"../Git Log": {"content": "Show it.", "description": "Log"}});
    let artifact = kit().manifest(json!({"commands": commands})).file("skills/git-log/SKILL.md", "Mine").render();
    assert_eq!(
        artifact.manifest["skills"]["../Git Log"],
        json!({"path": "skills/git-log-2/SKILL.md", "description": "Log"})
    );
    assert_eq!(artifact.text("skills/git-log/SKILL.md"), "Mine");
}

#[test]
fn a_command_with_a_skills_name_is_left_out_without_a_warning() {
    let artifact = kit().file("commands/ship.md", "Command").file("skills/ship/SKILL.md", "Skill").render();
    assert_eq!((artifact.text("skills/ship/SKILL.md"), artifact.has("commands/ship.md")), ("Skill", false));
    assert_eq!(artifact.rendered.warnings, []);
}

#[test]
fn a_second_skill_of_one_name_is_left_out() {
    let fixture = kit().manifest(json!({"skills": "./more"})).file("skills/a/SKILL.md", "1");
    let artifact = fixture.file("more/a/SKILL.md", "2").render();
    assert!(!artifact.loses("skill:a", "already kept").has("more/a/SKILL.md"));
}

#[test]
fn a_plugin_keeps_128_skills() {
    let fixture = (0..129).fold(kit(), |kit, index| kit.file(&format!("skills/s{index:03}/SKILL.md"), "Text"));
    let artifact = fixture.file("skills/s128/run.py", "").file("commands/a.md", "Text").render();
    artifact.loses("skill:s128", "128 skills").loses("command:a", "128 skills");
    assert_eq!((artifact.manifest["skills"].as_object().unwrap().len(), artifact.rendered.files.len()), (128, 129));
}

#[test]
fn a_plugin_keeps_one_mebibyte_of_bodies() {
    let fixture = kit().file("skills/a/SKILL.md", "a".repeat((1 << 20) - 1)).file("skills/b/SKILL.md", "b");
    let artifact = fixture.file("skills/c/SKILL.md", "c").render();
    assert!(artifact.loses("skill:c", "1 MiB").has("skills/b/SKILL.md") && !artifact.has("skills/c/SKILL.md"));
}

#[test]
fn shell_lines_stay_text_and_are_reported() {
    let body = "Log: !`git log`\n```!\ndate\n```\n";
    let artifact = kit().file("skills/a/SKILL.md", body).file("commands/b.md", "```!\nopen").render();
    artifact.loses("shell:skill:a:", "stays text").loses("shell:skill:a#2", "stays text");
    assert_eq!(artifact.loses("unknown:command:b/shell", "stays text").text("skills/a/SKILL.md"), body);
}

#[test]
fn a_restriction_that_only_claude_code_enforces_is_reported() {
    let artifact = kit().file("commands/a.md", "---\ndisable-model-invocation: true\n---\nShip $ARGUMENTS").render();
    artifact.loses("the field disable-model-invocation", "enforce").warns("command:a holds $ARGUMENTS", "");
}

#[test]
fn a_skill_at_the_root_is_a_plugin_of_one_part() {
    let artifact = Fixture::default().file("SKILL.md", "---\nname: solo\n---\nText").render();
    assert_eq!(artifact.manifest["skills"], json!({"solo": {"path": "SKILL.md"}}));
    assert_eq!(artifact.manifest["import"]["format"], "skill");
}

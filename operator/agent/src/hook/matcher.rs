//! Which events a hook is for.

use regress::Regex;

use super::Event;

/// A JavaScript expression. The `oz0` target writes only what RE2 and JavaScript read alike.
#[derive(Debug, Clone)]
pub(super) struct Matcher(Option<String>);

impl Matcher {
    pub fn expression(source: Option<&str>, is_exact: bool) -> Self {
        Self(source.map(|source| if is_exact { format!("^(?:{source})$") } else { source.to_owned() }))
    }

    /// Claude Code's three forms: everything, a list of whole names, or an unanchored expression.
    pub fn claude(written: &str) -> Self {
        if matches!(written, "" | "*") {
            Self(None)
        } else if written.chars().all(|letter| letter.is_ascii_alphanumeric() || " _-,|".contains(letter)) {
            Self::expression(Some(&written.split([',', '|']).map(str::trim).collect::<Vec<_>>().join("|")), true)
        } else {
            Self::expression(Some(written), false)
        }
    }

    /// In doubt it matches: a guard that runs too often does less harm than one that does not run.
    pub fn matches(&self, event: &Event) -> bool {
        let (Some(source), Some(subject)) = (&self.0, subject(event)) else { return true };
        let test = |source: &str, subject: &str| Regex::new(source).ok().is_none_or(|it| it.find(subject).is_some());
        test(source, subject) || event.has_lost_dashes && test(&without_dashes(source), &subject.replace('-', "_"))
    }
}

fn subject(event: &Event) -> Option<&str> {
    event.text(match event.name() {
        "UserPromptSubmit" | "Stop" => return None,
        "SessionStart" => "source",
        "SessionEnd" => "reason",
        "SubagentStart" | "SubagentStop" => "agent_type",
        "PreCompact" | "PostCompact" | "Setup" => "trigger",
        "Notification" => "notification_type",
        _ => "tool_name",
    })
}

/// Inside a class, a dash makes a range.
fn without_dashes(source: &str) -> String {
    let mut is_in_class = false;
    let letters = source.chars().map(|letter| {
        is_in_class = letter == '[' || is_in_class && letter != ']';
        if letter == '-' && !is_in_class { '_' } else { letter }
    });
    letters.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn matches(written: &str, tool: &str, has_lost_dashes: bool) -> bool {
        let fields = json!({"hook_event_name": "PreToolUse", "tool_name": tool});
        Matcher::claude(written).matches(&Event { fields, has_lost_dashes })
    }

    #[test]
    fn names_match_whole_and_expressions_anywhere() {
        for (written, tool, expected) in [
            ("*", "Bash", true),
            ("Write, Edit", "Edit", true),
            ("Write|Edit", "NotebookEdit", false),
            ("Edit$", "NotebookEdit", true),
            ("mcp__db__(?!read).*", "mcp__db__drop", true),
            ("mcp__db__(?!read).*", "mcp__db__read", false),
            ("(", "Bash", true),
        ] {
            assert_eq!(matches(written, tool, false), expected, "{written} on {tool}");
        }
    }

    #[test]
    fn a_dash_matches_an_underscore_only_where_the_client_lost_it() {
        assert!(matches("mcp__my-db__drop-[a-z]+", "mcp__my-db__drop_table", true));
        assert!(!matches("mcp__my-db__drop-[a-z]+", "mcp__my-db__drop_table", false));
    }
}

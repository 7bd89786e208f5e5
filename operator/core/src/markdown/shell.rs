//! The commands that Claude Code runs when it expands a prompt's text.
//!
//! The client scans with two patterns and knows no Markdown, so code fences and comments hide nothing.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::is_space;
use crate::text::pattern;

const FENCE: &str = "```!";

/// What the client fills in before it scans: `$ARGUMENTS`, `$1`, `$name`, `${CLAUDE_SKILL_DIR}`.
static ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\$(?:\{(?:CLAUDE_|user_config\.)\w+\}|\w+(?:\[\d+\])?)"));

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Scan {
    /// Where each command stands in the body, in order.
    pub commands: Vec<Range<usize>>,
    /// Whether the body holds a mark that may run something else than `commands`.
    pub unclear: bool,
}

pub(crate) fn scan(body: &str) -> Scan {
    if !body.contains('!') || !body.contains('`') {
        return Scan::default();
    }
    let mut scan = scan_as_written(body);
    scan.unclear |= body.contains('$') && [false, true].iter().any(|spaced| completes_a_mark(body, &scan, *spaced));
    scan
}

/// Whether arguments can make a command that is not written there. Each may be empty, and with
/// `spaced` one before a `!` ends in a space.
fn completes_a_mark(body: &str, written: &Scan, spaced: bool) -> bool {
    let fill = |text: &str| {
        let filling =
            |found: &Captures| if spaced && text[found.get_match().end()..].starts_with('!') { " " } else { "" };
        ARGUMENT.replace_all(text, filling).into_owned()
    };
    let known: HashSet<_> =
        written.commands.iter().map(|span| fill(&body[span.clone()]).trim_matches(is_space).to_owned()).collect();
    let filled = fill(body);
    scan_as_written(&filled).commands.into_iter().any(|span| !known.contains(&filled[span]))
}

fn scan_as_written(body: &str) -> Scan {
    let mut scan = Scan::default();
    let mut find = |opening: &str, closing: &str, opens: &dyn Fn(usize) -> bool| {
        let mut done = 0;
        for (at, _) in body.match_indices(opening) {
            if at < done || !opens(at) {
                continue;
            }
            let start = at + opening.len();
            match body[start..].find(closing) {
                None => return scan.unclear = true,
                Some(0) => scan.unclear = true,
                Some(length) => {
                    let command = &body[start..start + length];
                    let indent = command.len() - command.trim_start_matches(is_space).len();
                    scan.commands.push(start + indent..start + indent + command.trim_matches(is_space).len());
                    done = start + length + closing.len();
                }
            }
        }
    };
    find(FENCE, "```", &|_| true);
    find("!`", "`", &|at| body[..at].chars().next_back().is_none_or(is_space));
    scan.commands.sort_by_key(|command| command.start);
    scan
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(body: &str) -> Vec<&str> {
        scan(body).commands.into_iter().map(|span| &body[span]).collect()
    }

    #[test]
    fn what_the_client_runs_is_found() {
        assert_eq!(commands("!`a`\t!` b `\u{a0}!`c`\u{feff}!`d\ne`"), ["a", "b", "c", "d\ne"]);
        assert_eq!(commands("```\n!`fenced`\n```\n<!-- !`hidden` -->"), ["fenced", "hidden"]);
        assert_eq!(commands("text```!sh\nls\n```more ````!\npwd\n````"), ["sh\nls", "pwd"]);
        assert_eq!(commands("```!\necho !`in`\n```"), ["echo !`in`", "in"]);
    }

    #[test]
    fn what_the_client_leaves_is_text() {
        for body in [
            "x=!`a`",
            "(!`a`)",
            "\\!`a`",
            "\u{85}!`a`",
            "``` !\na\n```",
            "~~~!\na\n~~~",
            "use `!` and `x`, $5",
            "log(`Hi, ${user.name}!`)",
        ] {
            assert_eq!(scan(body), Scan::default(), "{body:?}");
        }
    }

    #[test]
    fn a_mark_that_an_argument_could_complete_is_unclear() {
        for body in
            ["!$ARGUMENTS`a`", "x$1!`a`", "x$1!$2`a`", "!`$1` !$2`a`", "``$0`!\na\n```", "```!\nnever closed", "!``a``"]
        {
            assert!(scan(body).unclear, "{body:?}");
        }
        assert!(!scan("!`git log $ARGUMENTS`").unclear);
    }
}

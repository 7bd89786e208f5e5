//! Unified diffs of untrusted text, within a budget.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use serde::Serialize;
use similar::{Algorithm, ChangeTag, DiffOp};

use crate::text;

const CONTEXT: usize = 3;
const INPUT_BYTES: usize = 4 << 20;
const LINE_BYTES: usize = 2000;
const DIFF_BYTES: usize = 128 << 10;
const REVIEW_BYTES: usize = 2 << 20;
/// What a line costs beside its text, so that empty ones are not free.
const LINE_OVERHEAD: usize = 16;
/// After it, diffs are still right and no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// Displays as the body of a unified diff.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Diff {
    pub hunks: Vec<Hunk>,
    /// Why the hunks are not all of the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hunk {
    /// `@@ -1,4 +1,5 @@`
    pub header: String,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Line {
    pub sign: Sign,
    /// Counted from 1: in the old text if it was removed, else in the new one.
    pub number: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    Same,
    Added,
    Removed,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.sign {
            Sign::Same => ' ',
            Sign::Added => '+',
            Sign::Removed => '-',
        };
        write!(f, "{sign}{}", self.text)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hunk in &self.hunks {
            writeln!(f, "{}", hunk.header)?;
            hunk.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        }
        self.omitted.iter().try_for_each(|why| writeln!(f, "\\ {why}"))
    }
}

pub(super) struct Budget {
    bytes: usize,
    deadline: Instant,
}

impl Budget {
    pub fn new() -> Self {
        Self { bytes: REVIEW_BYTES, deadline: Instant::now() + PATIENCE }
    }

    pub fn diff(&mut self, before: &[u8], after: &[u8]) -> Diff {
        if before == after {
            return Diff::default();
        }
        let unshown = |why: &str| Diff {
            hunks: Vec::new(),
            omitted: Some(format!("not shown: {why} ({} bytes before, {} now)", before.len(), after.len())),
        };
        if is_binary(before) || is_binary(after) {
            return unshown("it is binary");
        }
        if before.len().max(after.len()) > INPUT_BYTES {
            return unshown("it is too large to compare");
        }
        if self.bytes < LINE_BYTES {
            return unshown("the review is too long already");
        }
        let (old, new) = (lines(before), lines(after));
        let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(self.deadline));
        let allowed = self.bytes.min(DIFF_BYTES);
        let (mut diff, mut spent, mut left_out, mut shortened) = (Diff::default(), 0, 0, 0);
        for group in similar::group_diff_ops(steps, CONTEXT) {
            let mut hunk = Hunk { header: header(&group), lines: Vec::new() };
            for change in group.iter().flat_map(|step| step.iter_changes(&old, &new)) {
                let sign = match change.tag() {
                    ChangeTag::Equal => Sign::Same,
                    ChangeTag::Insert => Sign::Added,
                    ChangeTag::Delete => Sign::Removed,
                };
                if spent >= allowed {
                    left_out += usize::from(sign != Sign::Same);
                    continue;
                }
                let whole = shown(change.value());
                shortened += usize::from(sign != Sign::Same && whole.len() > LINE_BYTES);
                let text = text::cut(&whole, LINE_BYTES).into_owned();
                spent += text.len() + LINE_OVERHEAD;
                let number = change.new_index().or(change.old_index()).unwrap_or_default() + 1;
                hunk.lines.push(Line { sign, number, text });
            }
            diff.hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
        }
        self.bytes = self.bytes.saturating_sub(spent);
        diff.omitted = (left_out + shortened > 0)
            .then(|| format!("not shown whole: of the changed lines, {left_out} left out and {shortened} cut short"));
        diff
    }
}

/// One NUL or stray byte must not hide a script, which a shell would still run.
fn is_binary(bytes: &[u8]) -> bool {
    let odd = |chunk: std::str::Utf8Chunk<'_>| chunk.invalid().len() + chunk.valid().matches('\0').count();
    !bytes.starts_with(b"#!") && bytes.utf8_chunks().map(odd).sum::<usize>() * 10 > bytes.len()
}

/// Only a line feed ends a line, so a lone carriage return shows as the escape that it is.
fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

fn shown(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line.trim_suffix(b"\n"));
    let line = without_padding(&line);
    // Code that is indented with tabs would drown in escapes.
    let code = line.trim_start_matches('\t');
    "⇥   ".repeat(line.len() - code.len()) + &text::escape(code)
}

/// Writes a long run of white space as a count, since it would push what follows off the screen or past the cut.
pub(super) fn without_padding(line: &str) -> Cow<'_, str> {
    static PADDING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\s{64,}"));
    PADDING.replace_all(line, |run: &Captures| {
        let only = |blank| run[0].chars().all(|it| it == blank);
        let noun = [(' ', "spaces"), ('\t', "tabs")].into_iter().find(|(blank, _)| only(*blank));
        // A lone carriage return ends a line, and so a comment, for Python.
        let breaks = run[0].contains(['\r', '\u{2028}', '\u{2029}']);
        let mixed = if breaks { "white-space characters, with line breaks" } else { "white-space characters" };
        format!("⟨{} {}⟩", run[0].chars().count(), noun.map_or(mixed, |(_, noun)| noun))
    })
}

fn header(group: &[DiffOp]) -> String {
    let range = |of: fn(&DiffOp) -> std::ops::Range<usize>| {
        let start = group.first().map_or(0, |step| of(step).start);
        let length: usize = group.iter().map(|step| of(step).len()).sum();
        format!("{},{length}", start + usize::from(length > 0))
    };
    format!("@@ -{} +{} @@", range(DiffOp::old_range), range(DiffOp::new_range))
}

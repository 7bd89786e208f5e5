//! The report as a pull-request comment.
//!
//! Outside code fences stand only our own words, numbers, and names that Kubernetes allows.

use std::fmt::Write as _;

use super::Report;
use crate::{diff, report};

/// GitHub takes 65,536 characters. The rest is for the closing lines, and for whoever adds to the comment.
const BYTES: usize = 60_000;
/// A story that gets less says too little to be worth its heading.
const LEAST_BYTES: usize = 1500;

struct Story {
    heading: String,
    lines: Vec<String>,
}

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("## plugate: {}\n\n", report.tally());
    if !report.removed.is_empty() {
        let _ = writeln!(out, "Removed: `{}`\n", report::names(&report.removed.iter().collect::<Vec<_>>()));
    }
    let story = |(row, installs): (&super::Row, Vec<_>)| {
        let mut heading = format!("### {}: `{}`", row.reason, report::names(&installs));
        let mut lines: Vec<_> = row.message.lines().map(|line| format!("  {line}")).collect();
        if let Some(comparison) = &row.comparison {
            let _ = write!(heading, " ({})", comparison.review.headline());
            lines.extend(comparison.notes.iter().map(|note| format!("  {note}")));
            lines.extend(diff::lines(&comparison.review).into_iter().map(|(_, line)| line));
        }
        Story { heading, lines }
    };
    let mut stories: Vec<_> = report.stories().into_iter().map(story).collect();
    let room = BYTES.saturating_sub(out.len());
    let (all, whole) = (stories.len(), |story: &Story| story.within(usize::MAX).len());
    let mut least = 0;
    stories.retain(|story| {
        least += whole(story).min(LEAST_BYTES + story.heading.len());
        least <= room
    });
    let share = fair_share(stories.iter().map(whole).collect(), room);
    for (index, story) in stories.iter().enumerate() {
        let text = story.within(share);
        if out.len() + text.len() > BYTES {
            stories.truncate(index);
            break;
        }
        out.push_str(&text);
    }
    if all > stories.len() {
        let _ =
            writeln!(out, "**{} more verdicts do not fit here.** Run `plugate check` for all.\n", all - stories.len());
    }
    format!("{out}{}\n", report.hint().trim())
}

/// The most that each may take, so that one long diff cannot push the others out.
fn fair_share(mut needs: Vec<usize>, mut room: usize) -> usize {
    needs.sort_unstable();
    for (served, need) in needs.iter().enumerate() {
        let share = room / (needs.len() - served);
        if *need > share {
            return share;
        }
        room -= need;
    }
    usize::MAX
}

impl Story {
    fn within(&self, bytes: usize) -> String {
        const FRAME_BYTES: usize = 150;
        let (mut body, mut ticks, mut shown) = (String::new(), 3, 0);
        for line in &self.lines {
            // Only a run of backticks as long as the opening one closes a fence.
            let needed = line.split(|letter| letter != '`').map(|run| run.len() + 1).fold(ticks, usize::max);
            if self.heading.len() + body.len() + line.len() + 2 * needed + FRAME_BYTES > bytes {
                break;
            }
            body.extend([line, "\n"]);
            (ticks, shown) = (needed, shown + 1);
        }
        let rest = match self.lines.len() - shown {
            0 => String::new(),
            left => format!(
                "**{left} more lines do not fit here.** Read them with `plugate check --base` before you approve.\n\n"
            ),
        };
        format!("{}\n\n{fence}diff\n{body}{fence}\n\n{rest}", self.heading, fence = "`".repeat(ticks))
    }
}

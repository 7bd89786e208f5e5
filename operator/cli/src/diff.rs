//! A review, laid out for a person.

use anstyle::{AnsiColor, Style};
use plugate_core::review::{Change, Class, Diff, Review, Sign};

use crate::output::{BOLD, DIM, GOOD, KIND, NOTE};

const REMOVED: Style = AnsiColor::Red.on_default();

/// What a line is about. A report that lacks room gives up the last first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    Declarations,
    Code,
    Prose,
}

type Line = (Topic, Style, String);

/// First a list of all that changed, so that a report which is cut short still names it, and then the diffs.
/// No line starts with the plugin's text.
pub(crate) fn lines(review: &Review) -> Vec<Line> {
    let topic = Topic::Declarations;
    let (mut list, mut diffs) = (vec![(topic, BOLD, format!("What changes: {}", review.headline()))], Vec::new());
    if review.prose_only {
        list.push((topic, DIM, "No declaration, script or data file differs. Prompts still steer the model.".into()));
    }
    for item in &review.declarations {
        let title = format!("{} {} {}", item.change, item.kind, item.id);
        let unpinned = if item.unpinned { " (unpinned)" } else { "" };
        list.push((topic, NOTE, format!("* {title}{unpinned}: {}", item.summary)));
        if item.needs_diff() {
            section(&mut diffs, topic, &title, &item.diff);
        }
    }
    for file in &review.files {
        let topic = if file.class == Class::Prose { Topic::Prose } else { Topic::Code };
        let mode = file.mode.map_or_default(|mode| format!(" ({mode})"));
        let title = format!("{} {} {}{mode}", file.change, file.class, file.path);
        let unshown = file.diff.omitted.as_ref().map_or_default(|why| format!(": {why}"));
        list.push((topic, Style::new(), format!("* {title}{unshown}")));
        if file.change != Change::Removed && !file.diff.hunks.is_empty() {
            section(&mut diffs, topic, &title, &file.diff);
        }
    }
    list.append(&mut diffs);
    list
}

fn section(out: &mut Vec<Line>, topic: Topic, title: &str, diff: &Diff) {
    out.extend([(topic, Style::new(), String::new()), (topic, BOLD, format!("=== {title}"))]);
    for hunk in &diff.hunks {
        out.push((topic, KIND, hunk.header.clone()));
        out.extend(hunk.lines.iter().map(|line| match line.sign {
            Sign::Same => (topic, Style::new(), line.to_string()),
            Sign::Added => (topic, GOOD, line.to_string()),
            Sign::Removed => (topic, REMOVED, line.to_string()),
        }));
    }
    out.extend(diff.omitted.iter().map(|why| (topic, NOTE, format!("\\ {why}"))));
}

pub(crate) fn text(review: &Review) -> String {
    lines(review).iter().map(|(_, style, line)| format!("{style}{line}{style:#}\n")).collect()
}

//! A review, laid out for a person.

use anstyle::{AnsiColor, Style};
use plugate_core::review::{Change, Diff, Review, Sign};

use crate::output::{BOLD, DIM, GOOD, KIND, NOTE};

const REMOVED: Style = AnsiColor::Red.on_default();

/// First a list of all that changed, so that a report which is cut short still names it, and then the diffs.
/// No line starts with the plugin's text.
pub(crate) fn lines(review: &Review) -> Vec<(Style, String)> {
    let (mut list, mut diffs) = (vec![(BOLD, format!("What changes: {}", review.headline()))], Vec::new());
    if review.prose_only {
        list.push((DIM, "No declaration, script or data file differs. Prompts still steer the model.".into()));
    }
    for item in &review.declarations {
        let title = format!("{} {} {}", item.change, item.kind, item.id);
        let unpinned = if item.unpinned { " (unpinned)" } else { "" };
        list.push((NOTE, format!("* {title}{unpinned}: {}", item.summary)));
        // The summary has every field, so only a change needs the two sides.
        if item.change == Change::Changed {
            section(&mut diffs, &title, &item.diff);
        }
    }
    for file in &review.files {
        let mode = file.mode.map(|mode| format!(" ({mode})")).unwrap_or_default();
        let title = format!("{} {} {}{mode}", file.change, file.class, file.path);
        let unshown = file.diff.omitted.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        list.push((Style::new(), format!("* {title}{unshown}")));
        if file.change != Change::Removed && !file.diff.hunks.is_empty() {
            section(&mut diffs, &title, &file.diff);
        }
    }
    list.append(&mut diffs);
    list
}

fn section(out: &mut Vec<(Style, String)>, title: &str, diff: &Diff) {
    out.extend([(Style::new(), String::new()), (BOLD, format!("=== {title}"))]);
    for hunk in &diff.hunks {
        out.push((KIND, hunk.header.clone()));
        out.extend(hunk.lines.iter().map(|line| match line.sign {
            Sign::Same => (Style::new(), line.to_string()),
            Sign::Added => (GOOD, line.to_string()),
            Sign::Removed => (REMOVED, line.to_string()),
        }));
    }
    out.extend(diff.omitted.iter().map(|why| (NOTE, format!("\\ {why}"))));
}

pub(crate) fn text(review: &Review) -> String {
    lines(review).iter().map(|(style, line)| format!("{style}{line}{style:#}\n")).collect()
}

//! The report as a pull-request comment.
//!
//! Outside code fences stand only our own words, numbers, and names that Kubernetes allows.

use std::fmt::Write as _;

use plugate_engine::NamespacedName;

use super::{Report, Row};
use crate::diff::{self, Topic};
use crate::{Exit, report};

/// GitHub takes 65,536 characters. The rest is for the closing lines, and for whoever adds to the comment.
const BYTES: usize = 60_000;
/// What a story's verdict and declarations are sure of, so that a thousand hooks push no other plugin out.
const SURE_BYTES: usize = 6000;
/// For naming the stories that are left out.
const NAMES_BYTES: usize = 12_000;
/// A story's fence, and its line on what it leaves out.
const FRAME_BYTES: usize = 150;

struct Story {
    heading: String,
    /// What stands for it if it is left out.
    mention: String,
    /// It has neither a refusal nor a declaration, so it gets no room that those need.
    is_minor: bool,
    lines: Vec<Line>,
}

struct Line {
    topic: Topic,
    text: String,
    is_shown: bool,
}

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("## plugate: {}\n\n", report.tally());
    if !report.removed.is_empty() {
        let _ = writeln!(out, "Removed: `{}`\n", report::names(&report.removed.iter().collect::<Vec<_>>()));
    }
    let plugins = report.stories().into_iter().map(|(row, installs)| Story::of(row, &installs));
    let mut stories: Vec<_> = Story::of_governance(&report.governance).into_iter().chain(plugins).collect();
    let names = stories.iter().map(|story| story.mention.len() + 2).sum::<usize>().min(NAMES_BYTES);
    let mut room = BYTES.saturating_sub(out.len() + names);

    let (mut sure, mut whole) = (0, 0);
    let fits = |story: &&Story| {
        let need = story.need(Topic::Declarations);
        sure += story.frame() + need.min(SURE_BYTES);
        whole += story.frame() + need;
        (if story.is_minor { whole } else { sure }) <= room
    };
    let left_out = stories.split_off(stories.iter().take_while(fits).count());
    room = room.saturating_sub(stories.iter().map(Story::frame).sum());
    room -= share(&mut stories, Topic::Declarations, room);
    let lacks_declarations = left_out.iter().any(|story| !story.is_minor)
        || stories.iter().flat_map(|story| &story.lines).any(|it| it.topic == Topic::Declarations && !it.is_shown);
    // A few changed words are still worth a place beside a script that would take all.
    let prose = stories.iter().map(|story| story.need(Topic::Prose)).sum::<usize>();
    let kept = if prose <= room / 10 && !lacks_declarations { prose } else { 0 };
    room -= share(&mut stories, Topic::Code, room - kept);
    if !lacks_declarations {
        share(&mut stories, Topic::Prose, room);
    }
    out.extend(stories.iter().map(Story::text));
    format!("{out}{}{}\n", mentions(&left_out), report.hint().trim())
}

fn mentions(left_out: &[Story]) -> String {
    if left_out.is_empty() {
        return String::new();
    }
    let mut bytes = 0;
    let fits = |mention: &&str| {
        bytes += mention.len() + 2;
        bytes <= NAMES_BYTES
    };
    let named: Vec<_> = left_out.iter().map(|story| story.mention.as_str()).take_while(fits).collect();
    let rest = match left_out.len() - named.len() {
        0 => String::new(),
        rest => format!(" and {rest} more"),
    };
    let (count, named) = (left_out.len(), named.join(", "));
    format!("**{count} more verdicts do not fit here.** Run `plugate check` for all. Left out: {named}{rest}\n\n")
}

/// Shows lines on `topic` within `room`, and gives the bytes that they take. Those that need least come first and
/// leave the rest to the others, so that one long diff cannot push them out.
fn share(stories: &mut [Story], topic: Topic, room: usize) -> usize {
    let mut waiting: Vec<_> = stories.iter_mut().collect();
    waiting.sort_by_cached_key(|story| story.need(topic));
    let (all, mut spent) = (waiting.len(), 0);
    for (served, story) in waiting.into_iter().enumerate() {
        let limit = spent + (room - spent) / (all - served);
        for line in story.lines.iter_mut().filter(|line| line.topic == topic) {
            if spent + line.bytes() > limit {
                break;
            }
            spent += line.bytes();
            line.is_shown = true;
        }
    }
    spent
}

impl Line {
    fn new(topic: Topic, text: String) -> Self {
        Self { topic, text, is_shown: false }
    }

    fn of_ours(text: &str) -> Self {
        Self::new(Topic::Declarations, format!("  {text}"))
    }

    /// Only a run of backticks as long as the opening one closes a fence.
    fn ticks(&self) -> usize {
        self.text.split(|letter| letter != '`').map(|run| run.len() + 1).fold(3, usize::max)
    }

    fn bytes(&self) -> usize {
        self.text.len() + 1 + 2 * (self.ticks() - 3)
    }
}

impl Story {
    fn of(row: &Row, installs: &[&NamespacedName]) -> Self {
        let names = format!("`{}`", report::names(installs));
        let (mut heading, mut is_minor) = (format!("### {}: {names}", row.reason), row.exit() == Exit::Fine);
        let mut mention = if is_minor { names } else { format!("{names} ({})", row.reason) };
        let mut lines: Vec<_> = row.message.lines().map(Line::of_ours).collect();
        if let Some(comparison) = &row.comparison {
            let _ = write!(heading, " ({})", comparison.review.headline());
            if let Some(item) = comparison.review.declarations.first() {
                let _ = write!(mention, " ({} {})", item.change, item.kind);
                is_minor = false;
            }
            lines.extend(comparison.notes.iter().map(|note| Line::of_ours(note)));
            lines.extend(diff::lines(&comparison.review).into_iter().map(|(topic, _, text)| Line::new(topic, text)));
        }
        Self { heading, mention, is_minor, lines }
    }

    fn of_governance(changes: &[String]) -> Option<Self> {
        (!changes.is_empty()).then(|| Self {
            heading: "### Policies and sharing".to_owned(),
            mention: "policies and sharing".to_owned(),
            is_minor: false,
            lines: changes.iter().map(|change| Line::of_ours(change)).collect(),
        })
    }

    fn frame(&self) -> usize {
        self.heading.len() + FRAME_BYTES
    }

    fn need(&self, topic: Topic) -> usize {
        self.lines.iter().filter(|line| line.topic == topic).map(Line::bytes).sum()
    }

    fn text(&self) -> String {
        let (shown, left): (Vec<_>, Vec<_>) = self.lines.iter().partition(|line| line.is_shown);
        let fence = "`".repeat(shown.iter().map(|line| line.ticks()).fold(3, usize::max));
        let body: String = shown.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect();
        let topics = [(Topic::Declarations, "declarations"), (Topic::Code, "scripts or data"), (Topic::Prose, "prose")];
        let topics = topics.into_iter().filter(|(topic, _)| left.iter().any(|line| line.topic == *topic));
        let rest = match (left.len(), topics.map(|(_, name)| name).collect::<Vec<_>>().join(", ")) {
            (0, _) => String::new(),
            (left, topics) => {
                format!("**{left} more lines do not fit here** ({topics}). Read them with `plugate check --base`.\n\n")
            }
        };
        format!("{}\n\n{fence}diff\n{body}{fence}\n\n{rest}", self.heading)
    }
}

//! A line on the terminal for each download that takes a while.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use plugate_sources::{OnProgress, Progress};

/// A quicker download would only flicker.
const SHOWN_AFTER: Duration = Duration::from_millis(400);

pub(crate) fn on_terminal() -> Option<OnProgress> {
    if !std::io::stderr().is_terminal() {
        return None;
    }
    let with_total = ProgressStyle::with_template("{msg} {bytes} of {total_bytes} {wide_bar}").ok()?;
    let without = ProgressStyle::with_template("{msg} {bytes}, {bytes_per_sec}").ok()?;
    let (lines, downloads) = (MultiProgress::new(), Mutex::new(HashMap::<u64, (Instant, Option<ProgressBar>)>::new()));
    Some(Arc::new(move |Progress { download, host, bytes, total, done }| {
        let mut downloads = downloads.lock().unwrap_or_else(PoisonError::into_inner);
        if done {
            // Dropping a bar clears its line.
            downloads.remove(&download);
            return;
        }
        let (started, bar) = downloads.entry(download).or_insert_with(|| (Instant::now(), None));
        if started.elapsed() >= SHOWN_AFTER {
            let style = if total.is_some() { &with_total } else { &without };
            let new = || {
                ProgressBar::new(total.unwrap_or_default())
                    .with_style(style.clone())
                    .with_message(format!("fetching from {host}:"))
            };
            bar.get_or_insert_with(|| lines.add(new())).set_position(bytes);
        }
    }))
}

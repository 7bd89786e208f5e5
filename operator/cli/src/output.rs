//! Writing to the terminal, for a person or for a program.

use std::io::{self, ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use clap::{Args, ValueEnum};
use plugate_core::text;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const NOTE: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const KIND: Style = AnsiColor::Cyan.on_default();

#[derive(Args)]
pub(crate) struct Output {
    /// For a person, or for a program
    #[arg(short = 'o', long = "output", value_enum, default_value_t, value_name = "FORMAT", ignore_case = true)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

/// Colours reach only a terminal. A reader that stops early, as `head` does, is no error.
pub(crate) fn print(text: &str) -> io::Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// For the person, when standard output is for something else.
pub(crate) fn tell(text: &str) -> io::Result<()> {
    anstream::stderr().write_all(text.as_bytes())
}

/// Hidden characters are written as JSON's escapes, so a parser gets the raw text and a terminal none of it.
pub(crate) fn print_json(value: &serde_json::Value) -> io::Result<()> {
    print(&format!("{value:#}").lines().flat_map(|line| [text::escape_json(line), "\n".into()]).collect::<String>())
}

pub(crate) fn error(message: &str) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", text::escape(message));
}

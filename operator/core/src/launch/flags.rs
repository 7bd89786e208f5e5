//! The one flag parser. A [`Grammar`] says how a program reads its flags.

use super::program::is_among;

/// What a flag means for that which is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Changes nothing that is installed or run.
    Plain,
    /// Changes it in a way that no other role names.
    Setting,
    /// Names the package apart from its command.
    Package,
    /// Names a further package.
    With,
    /// Brings code from a place that the package's name and version do not fix.
    Source,
    /// Gives a script for a shell, or makes one of the operands.
    Script,
    /// Names the working folder.
    Directory,
    /// Names the project's folder.
    Project,
    /// Holds the project to its lock file.
    Locked,
    /// Makes the first operand a Python module.
    Module,
    /// Sets a variable in a container.
    Variable,
    /// Gives a container a part of the host, which the phrase names.
    Exposes(&'static str),
    /// Looks a command up without running it.
    Lookup,
    /// Is not in the table, so we may have misread the words after it.
    Unknown,
}

/// Whether a flag takes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Nothing,
    Value,
}

/// Flags, separated by spaces, that are read alike.
pub(super) type Row = (Role, Takes, &'static str);

/// How one program reads its flags.
pub(super) struct Grammar {
    /// The first row that lists a flag decides.
    pub tables: &'static [&'static [Row]],
    /// What a flag that is in no row takes.
    pub unknown: Takes,
}

/// One flag of a command line.
#[derive(Debug, Clone)]
pub(super) struct Flag<'a> {
    /// With its dashes. Each letter of `-iv` is a flag of its own.
    pub name: String,
    pub role: Role,
    pub value: Option<&'a str>,
}

/// The flags of a command line, in order.
#[derive(Debug, Default)]
pub(super) struct Flags<'a> {
    list: Vec<Flag<'a>>,
    /// Whether the last run of flags was closed by `--`.
    closed: bool,
}

impl Grammar {
    fn find(&self, name: &str) -> Option<(Role, Takes)> {
        let mut rows = self.tables.iter().copied().flatten();
        rows.find(|(_, _, names)| is_among(name, names)).map(|&(role, takes, _)| (role, takes))
    }
}

impl<'a> Flags<'a> {
    /// Takes the flags that open `words`, and returns the words from the first operand on.
    pub(super) fn read(&mut self, grammar: &Grammar, mut words: &'a [String]) -> &'a [String] {
        self.closed = false;
        while let Some((word, rest)) = words.split_first().filter(|(word, _)| word.len() > 1 && word.starts_with('-')) {
            words = rest;
            if word == "--" {
                self.closed = true;
                break;
            }
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if word.starts_with("--") || grammar.find(name).is_some() {
                self.push(grammar, name.to_owned(), value, &mut words);
            } else {
                self.read_letters(grammar, &word[1..], &mut words);
            }
        }
        words
    }

    /// Takes flags from anywhere before `--`, and returns all the operands.
    pub(super) fn read_throughout(&mut self, grammar: &Grammar, mut words: &'a [String]) -> Vec<&'a String> {
        let mut operands = Vec::new();
        while !self.closed
            && let Some((operand, rest)) = self.read(grammar, words).split_first()
        {
            operands.push(operand);
            words = rest;
            if self.closed {
                operands.extend(words);
            }
        }
        operands
    }

    /// Takes the words of a subcommand with the flags before each, and returns what follows them.
    pub(super) fn read_subcommand(
        &mut self,
        grammar: &Grammar,
        subcommand: &str,
        words: &'a [String],
    ) -> Option<&'a [String]> {
        let rest = subcommand.split_ascii_whitespace().try_fold(words, |words, expected| {
            self.read(grammar, words).split_first().filter(|(word, _)| *word == expected).map(|(_, rest)| rest)
        });
        self.closed = false;
        rest
    }

    fn read_letters(&mut self, grammar: &Grammar, letters: &'a str, following: &mut &'a [String]) {
        for (at, letter) in letters.char_indices() {
            let name = format!("-{letter}");
            let rest = &letters[at + letter.len_utf8()..];
            let takes = grammar.find(&name).map_or(Takes::Nothing, |(_, takes)| takes);
            if !rest.is_empty() && (takes == Takes::Value || rest.starts_with('=')) {
                return self.push(grammar, name, Some(rest.trim_prefix('=')), following);
            }
            if rest.is_empty() {
                self.push(grammar, name, None, following);
            } else {
                self.push(grammar, name, None, &mut [].as_slice());
            }
        }
    }

    fn push(&mut self, grammar: &Grammar, name: String, mut value: Option<&'a str>, following: &mut &'a [String]) {
        let (role, takes) = grammar.find(&name).unwrap_or((Role::Unknown, grammar.unknown));
        if value.is_none()
            && takes == Takes::Value
            && let Some((next, rest)) = following.split_first()
            // A guess must not swallow a flag that we know.
            && !(role == Role::Unknown && next.starts_with('-'))
        {
            value = Some(next);
            *following = rest;
        }
        self.list.push(Flag { name, role, value });
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Flag<'a>> {
        self.list.iter()
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.iter().any(|flag| flag.role == role)
    }

    pub(super) fn values(&self, role: Role) -> impl Iterator<Item = &'a str> {
        self.iter().filter(move |flag| flag.role == role).filter_map(|flag| flag.value)
    }

    /// The names of the flags that are neither plain nor of a role that the caller has `expressed`.
    pub(super) fn options(&self, expressed: &[Role]) -> Vec<String> {
        let remaining = self.iter().filter(|flag| flag.role != Role::Plain && !expressed.contains(&flag.role));
        remaining.map(|flag| flag.name.clone()).collect()
    }

    /// Whether code may come from a place other than the registry's release.
    pub(super) fn leave_the_registry(&self) -> bool {
        self.has(Role::Source) || self.has(Role::Unknown)
    }
}

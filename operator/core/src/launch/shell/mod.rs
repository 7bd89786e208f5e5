//! Reading a POSIX or bash script into its simple commands.
//!
//! The parser never backtracks and bounds its own depth, because scripts are untrusted. It keeps no tree:
//! a command counts the same in a loop, a function or a substitution.

mod grammar;
mod word;

use std::borrow::Cow;

use crate::limits::DEEPEST;

/// The script is not valid shell, or nests too deep.
#[derive(Debug)]
pub(super) struct Unreadable;

/// A simple command.
#[derive(Debug, Default)]
pub(super) struct Command {
    /// Assignments, the program and its arguments, after quote removal. Expansions stay as written.
    pub words: Vec<String>,
    /// The targets of its redirections.
    pub files: Vec<String>,
    /// Its here-document or here-string, as an index into [`Script::documents`].
    document: Option<usize>,
    /// The command whose output is piped into it, as an index into [`Script::commands`].
    piped_from: Option<usize>,
}

/// A parsed script.
#[derive(Debug, Default)]
pub(super) struct Script {
    /// A substitution's commands come before the command that holds it.
    pub commands: Vec<Command>,
    /// Every word but the reserved ones, whether or not it is part of a command.
    pub words: Vec<String>,
    documents: Vec<String>,
    /// How deep its substitutions, subshells and `${…}` were seen to nest.
    nesting: usize,
}

impl Script {
    /// The script, and how deep it nests, as far as it could be read.
    pub(super) fn parse(text: &str) -> (Result<Self, Unreadable>, usize) {
        let mut script = Self::default();
        let read = Parser::new(text, 0, &mut script).list(grammar::End::Text);
        let nesting = script.nesting;
        (read.map(|()| script), nesting)
    }

    /// The standard input of the command at `index`, where the script writes it out.
    pub(super) fn input_of(&self, index: usize) -> Option<Cow<'_, str>> {
        let document = |command: &Command| self.documents.get(command.document?).map(Cow::from);
        let command = self.commands.get(index)?;
        document(command).or_else(|| {
            let source = self.commands.get(command.piped_from?)?;
            let (program, args) = source.words.split_first()?;
            let printed = args.iter().skip_while(|arg| arg.starts_with(['-', '%'])).map(String::as_str);
            match program.as_str() {
                "cat" => document(source),
                "echo" => Some(printed.collect::<Vec<_>>().join(" ").into()),
                "printf" => Some(printed.collect::<Vec<_>>().join("\n").replace("\\n", "\n").into()),
                _ => None,
            }
        })
    }
}

/// The words of a script that does not parse, in runs between separators, with quotes and backslashes dropped.
pub(super) fn rough_commands(text: &str) -> Vec<Vec<String>> {
    let bare = text.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let words = |run: &str| {
        let words = run.split([' ', '\t', '\r', '<', '>']).filter(|word| !word.is_empty());
        words.map(str::to_owned).collect()
    };
    bare.split([';', '&', '|', '(', ')', '`', '\n']).filter(|run| !run.is_empty()).map(words).collect()
}

/// A here-document whose text starts after the next line break.
struct Pending {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    document: usize,
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    pending: Vec<Pending>,
    script: &'a mut Script,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize, script: &'a mut Script) -> Self {
        Self { rest: text, depth, pending: Vec::new(), script }
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// Takes a character that has to be there.
    fn take(&mut self) -> Result<char, Unreadable> {
        let next = self.peek().ok_or(Unreadable)?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What was read since `start` was the rest.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// Every recursion passes through here, which is what bounds the stack.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Unreadable>) -> Result<(), Unreadable> {
        self.script.nesting = self.script.nesting.max(self.depth + 1);
        if self.depth == DEEPEST {
            return Err(Unreadable);
        }
        self.depth += 1;
        read(self)?;
        self.depth -= 1;
        Ok(())
    }
}

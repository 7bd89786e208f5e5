//! Operators, reserved words and redirections.

use std::mem;

use super::{Command, Parser, Pending, Unreadable};

/// What ends a list of commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Text,
    Parenthesis,
}

/// What the next word is. Only in [`Place::Command`] is it part of a command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Command,
    /// After `function`.
    FunctionName,
    /// Between `for` or `select` and `do`.
    LoopHead,
    /// Between `case` and `in`.
    Subject,
    /// Before the `)` of a case.
    Pattern,
    /// Inside `[[ ]]`.
    Test,
    /// Inside `name=( )`.
    Array,
}

#[derive(Default)]
struct List {
    place: Place,
    command: Command,
    /// The reserved words that would close what is open, innermost last.
    closers: Vec<&'static str>,
}

impl Parser<'_> {
    pub(super) fn list(&mut self, end: End) -> Result<(), Unreadable> {
        let mut list = List::default();
        let found = loop {
            self.skip_blanks();
            let Some(next) = self.peek() else { break End::Text };
            if next == '#' {
                self.rest = self.rest.trim_start_matches(|next| next != '\n');
            } else if self.at_word() {
                self.place_word(&mut list)?;
            } else if self.eat("\n") {
                self.end_command(&mut list);
                self.here_documents()?;
            } else if list.place == Place::Command || list.place == Place::LoopHead {
                if self.eat(")") {
                    break End::Parenthesis;
                }
                self.operator(&mut list)?;
            } else {
                match (list.place, self.take()?) {
                    (Place::Pattern | Place::Array, ')') => list.place = Place::Command,
                    (Place::Pattern, '(' | '|') | (Place::Test, _) => {}
                    _ => return Err(Unreadable),
                }
            }
        };
        self.end_command(&mut list);
        let is_closed = list.closers.is_empty() && list.place == Place::Command;
        let lacks_document = found == End::Text && !self.pending.is_empty();
        if found == end && is_closed && !lacks_document { Ok(()) } else { Err(Unreadable) }
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    /// Keeps the command that was being read, if there is one, and returns its index.
    fn end_command(&mut self, list: &mut List) -> Option<usize> {
        // A pipe carries on over a line break.
        if list.command.words.is_empty() {
            list.command = Command { piped_from: list.command.piped_from, ..Command::default() };
            return None;
        }
        self.script.commands.push(mem::take(&mut list.command));
        Some(self.script.commands.len() - 1)
    }

    fn operator(&mut self, list: &mut List) -> Result<(), Unreadable> {
        if self.rest.starts_with(['<', '>']) || self.rest.starts_with("&>") {
            return self.redirection(&mut list.command);
        }
        if self.eat("(") {
            self.skip_blanks();
            if self.eat(")") {
                // The word before it names a function.
                list.command = Command::default();
                return Ok(());
            }
            // `((…))` is read as subshells too, which is what it is to dash.
            self.nested(|parser| parser.list(End::Parenthesis))?;
            self.end_command(list);
            return Ok(());
        }
        let ended = self.end_command(list);
        if self.eat(";;&") || self.eat(";;") || self.eat(";&") {
            list.place = Place::Pattern;
        } else if !(self.eat("||") || self.eat(";") || self.eat("&")) {
            // Only `|` and `|&` are left.
            self.take()?;
            self.eat("&");
            list.command.piped_from = ended;
        }
        Ok(())
    }

    fn place_word(&mut self, list: &mut List) -> Result<(), Unreadable> {
        let start = self.rest;
        let word = self.word()?;
        let written = self.since(start);
        if written.bytes().all(|byte| byte.is_ascii_digit()) && self.rest.starts_with(['<', '>']) {
            // The number of a file descriptor.
            return Ok(());
        }
        match (list.place, written) {
            (Place::Subject, "in") => list.place = Place::Pattern,
            (Place::LoopHead, "in") => {}
            (Place::Test, "]]") | (Place::FunctionName, _) => list.place = Place::Command,
            (Place::Pattern, "esac") | (Place::LoopHead, "do" | "{") => {
                list.place = Place::Command;
                list.reserved(written)?;
            }
            (Place::Command, _) if list.is_at_start() && list.reserved(written)? => list.command.words.clear(),
            (Place::Command, _) => {
                if written.ends_with('=') && self.eat("(") {
                    list.place = Place::Array;
                }
                self.script.words.push(word.clone());
                list.command.words.push(word);
            }
            _ => self.script.words.push(word),
        }
        Ok(())
    }

    fn redirection(&mut self, command: &mut Command) -> Result<(), Unreadable> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).ok_or(Unreadable)?;
        self.skip_blanks();
        if !self.at_word() {
            return Err(Unreadable);
        }
        let start = self.rest;
        let target = self.word()?;
        let document = self.script.documents.len();
        match operator {
            "<<" | "<<-" => {
                let expands = !self.since(start).contains(['\'', '"', '\\']);
                self.pending.push(Pending { delimiter: target, strips_tabs: operator == "<<-", expands, document });
                self.script.documents.push(String::new());
                command.document = Some(document);
            }
            "<<<" => {
                self.script.words.push(target.clone());
                self.script.documents.push(target);
                command.document = Some(document);
            }
            _ => {
                self.script.words.push(target.clone());
                command.files.push(target);
            }
        }
        Ok(())
    }

    fn here_documents(&mut self) -> Result<(), Unreadable> {
        for Pending { delimiter, strips_tabs, expands, document } in mem::take(&mut self.pending) {
            let start = self.rest;
            let text = loop {
                if self.rest.is_empty() {
                    return Err(Unreadable);
                }
                let text = self.since(start);
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                self.rest = rest;
                if delimiter == if strips_tabs { line.trim_start_matches('\t') } else { line } {
                    break text;
                }
            };
            let mut expanded = String::new();
            if expands {
                Parser::new(text, self.depth, self.script).nested(|parser| parser.document(&mut expanded))?;
            }
            *self.script.documents.get_mut(document).ok_or(Unreadable)? = if expands { expanded } else { text.into() };
        }
        Ok(())
    }
}

impl List {
    /// Whether a reserved word would count as one here.
    fn is_at_start(&self) -> bool {
        match self.command.words.as_slice() {
            [] => true,
            [first] => first == "time" || first == "coproc",
            [first, second] => first == "time" && second == "-p",
            _ => false,
        }
    }

    /// Acts on `word` if it is reserved, and says whether it was.
    fn reserved(&mut self, word: &str) -> Result<bool, Unreadable> {
        match word {
            "!" | "then" | "elif" | "else" | "while" | "until" => {}
            "if" => self.closers.push("fi"),
            "do" => self.closers.push("done"),
            "{" => self.closers.push("}"),
            "case" => {
                self.closers.push("esac");
                self.place = Place::Subject;
            }
            "for" | "select" => self.place = Place::LoopHead,
            "function" => self.place = Place::FunctionName,
            "[[" => self.place = Place::Test,
            "fi" | "done" | "}" | "esac" => {
                self.closers.pop().filter(|closer| *closer == word).ok_or(Unreadable)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

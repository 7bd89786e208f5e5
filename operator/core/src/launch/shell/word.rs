//! Quotes, escapes and expansions.

use std::mem;

use super::grammar::End;
use super::{Parser, Unreadable};

/// Whether double quotes, or a here-document, lie around an expansion.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    Double,
}

impl Parser<'_> {
    pub(super) fn at_word(&self) -> bool {
        let is_operator = |next| matches!(next, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>');
        self.peek().is_some_and(|next| !is_operator(next)) || self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    /// Reads a word and removes its quotes. Expansions stay as written, and their commands join the script.
    pub(super) fn word(&mut self) -> Result<String, Unreadable> {
        let mut text = String::new();
        while self.at_word() {
            let start = self.rest;
            if self.eat("<(") || self.eat(">(") {
                self.substitution()?;
                text.push_str(self.since(start));
            } else {
                self.bare_piece(&mut text)?;
            }
        }
        Ok(text)
    }

    /// Reads all that is left as the text of a here-document that expands.
    pub(super) fn document(&mut self, text: &mut String) -> Result<(), Unreadable> {
        while !self.rest.is_empty() {
            self.quoted_piece(text)?;
        }
        Ok(())
    }

    fn bare_piece(&mut self, text: &mut String) -> Result<(), Unreadable> {
        if self.eat("'") {
            let (quoted, rest) = self.rest.split_once('\'').ok_or(Unreadable)?;
            text.push_str(quoted);
            self.rest = rest;
        } else if self.eat("$'") {
            self.ansi_c_quotes(text)?;
        } else if self.eat("\"") || self.eat("$\"") {
            self.double_quotes(text)?;
        } else if self.eat("\\") {
            text.extend(Some(self.take().unwrap_or('\\')).filter(|escaped| *escaped != '\n'));
        } else {
            self.expansion_or_character(text, Quoting::Bare)?;
        }
        Ok(())
    }

    fn double_quotes(&mut self, text: &mut String) -> Result<(), Unreadable> {
        while !self.eat("\"") {
            self.quoted_piece(text)?;
        }
        Ok(())
    }

    fn quoted_piece(&mut self, text: &mut String) -> Result<(), Unreadable> {
        if !self.eat("\\") {
            return self.expansion_or_character(text, Quoting::Double);
        }
        match self.take()? {
            '\n' => {}
            escaped @ ('$' | '`' | '"' | '\\') => text.push(escaped),
            other => text.extend(['\\', other]),
        }
        Ok(())
    }

    fn expansion_or_character(&mut self, text: &mut String, quoting: Quoting) -> Result<(), Unreadable> {
        let start = self.rest;
        if self.eat("$((") {
            self.nested(Self::arithmetic)?;
        } else if self.eat("$(") {
            self.substitution()?;
        } else if self.eat("${") {
            self.nested(|parser| parser.parameter(quoting))?;
        } else if self.eat("`") {
            self.backticks(quoting)?;
        } else if !self.eat("$$") {
            self.take()?;
        }
        text.push_str(self.since(start));
        Ok(())
    }

    fn substitution(&mut self) -> Result<(), Unreadable> {
        // A line break in here does not start the here-documents of the line around it.
        let outer = mem::take(&mut self.pending);
        self.nested(|parser| parser.list(End::Parenthesis))?;
        if mem::replace(&mut self.pending, outer).is_empty() { Ok(()) } else { Err(Unreadable) }
    }

    /// bash reads `$((a); b)` again as a substitution. We never go back, so that is unreadable.
    fn arithmetic(&mut self) -> Result<(), Unreadable> {
        let (mut open, mut unused) = (1_usize, String::new());
        while open > 0 {
            if self.eat("(") {
                open += 1;
            } else if self.eat(")") {
                open -= 1;
            } else {
                self.quoted_piece(&mut unused)?;
            }
        }
        if self.eat(")") { Ok(()) } else { Err(Unreadable) }
    }

    fn parameter(&mut self, quoting: Quoting) -> Result<(), Unreadable> {
        let mut unused = String::new();
        while !self.eat("}") {
            match quoting {
                Quoting::Bare => self.bare_piece(&mut unused)?,
                Quoting::Double if self.eat("\"") => self.double_quotes(&mut unused)?,
                Quoting::Double => self.quoted_piece(&mut unused)?,
            }
        }
        Ok(())
    }

    fn backticks(&mut self, quoting: Quoting) -> Result<(), Unreadable> {
        let mut inner = String::new();
        while !self.eat("`") {
            let next = self.take()?;
            let escapes =
                self.rest.starts_with(['$', '`', '\\']) || (quoting == Quoting::Double && self.rest.starts_with('"'));
            inner.push(if next == '\\' && escapes { self.take()? } else { next });
        }
        Parser::new(&inner, self.depth, self.script).nested(|parser| parser.list(End::Text))
    }

    fn ansi_c_quotes(&mut self, text: &mut String) -> Result<(), Unreadable> {
        while !self.eat("'") {
            if !self.eat("\\") {
                text.push(self.take()?);
            } else if let Some(octal) = self.code_point(8, 3) {
                text.push(octal);
            } else {
                let escaped = self.take()?;
                let meant = match escaped {
                    'n' => Some('\n'),
                    't' => Some('\t'),
                    'r' => Some('\r'),
                    'x' => self.code_point(16, 2),
                    'u' => self.code_point(16, 4),
                    'U' => self.code_point(16, 8),
                    '\\' | '\'' | '"' => Some(escaped),
                    _ => None,
                };
                match meant {
                    Some(character) => text.push(character),
                    None => text.extend(['\\', escaped]),
                }
            }
        }
        Ok(())
    }

    fn code_point(&mut self, radix: u32, most_digits: usize) -> Option<char> {
        let count = self.rest.chars().take(most_digits).take_while(|digit| digit.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        let character = char::from_u32(u32::from_str_radix(digits, radix).ok()?)?;
        self.rest = rest;
        Some(character)
    }
}

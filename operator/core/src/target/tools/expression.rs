//! The regular expressions that RE2 and JavaScript read alike on the names of tools.
//!
//! Rust's syntax is a third dialect, so that it parses proves nothing: each construct must be on a list.

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::parse::ParserBuilder;
use regex_syntax::ast::{
    AssertionKind, Ast, ClassSet, ClassSetItem, GroupKind, Literal, LiteralKind, RepetitionKind, RepetitionRange, Span,
};

/// RE2's bound on a counted repeat, and on the product of nested ones.
const REPEATS: u32 = 1000;
const NESTING: u32 = 32;
const COMPILED_BYTES: usize = 1 << 18;

/// `None` if the two could read `source` differently, or one of them not at all.
pub(in crate::target) fn compile(source: &str) -> Option<Regex> {
    let ast = ParserBuilder::new().nest_limit(NESTING).build().parse(source).ok()?;
    if !source.is_ascii() || !is_common(&ast, source, REPEATS) {
        return None;
    }
    RegexBuilder::new(source).unicode(false).size_limit(COMPILED_BYTES).build().ok()
}

fn is_common(ast: &Ast, source: &str, repeats: u32) -> bool {
    let text = |span: &Span| source.get(span.start.offset..span.end.offset).unwrap_or_default();
    let all = |parts: &[Ast]| parts.iter().all(|part| is_common(part, source, repeats));
    match ast {
        Ast::Empty(_) | Ast::Dot(_) | Ast::ClassPerl(_) => true,
        Ast::Flags(_) | Ast::ClassUnicode(_) => false,
        Ast::Literal(literal) => is_common_literal(literal),
        Ast::Assertion(assertion) => {
            use AssertionKind::{EndLine, NotWordBoundary, StartLine, WordBoundary};
            matches!(assertion.kind, StartLine | EndLine | WordBoundary | NotWordBoundary)
        }
        Ast::ClassBracketed(class) => {
            !text(&class.span).contains("--") && matches!(&class.kind, ClassSet::Item(item) if is_common_item(item))
        }
        Ast::Repetition(repetition) => {
            use RepetitionRange::{AtLeast, Bounded, Exactly};
            let count = match repetition.op.kind {
                RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => count.max(1),
                _ => 1,
            };
            // RE2 takes a count with a space or a leading zero for text.
            let mut numbers = text(&repetition.op.span).split(['{', ',', '}']);
            numbers.all(|number| !number.contains(char::is_whitespace) && (number == "0" || !number.starts_with('0')))
                && count <= repeats
                && !matches!(*repetition.ast, Ast::Repetition(_) | Ast::Assertion(_))
                && is_common(&repetition.ast, source, repeats / count)
        }
        Ast::Group(group) => {
            let is_plain = match &group.kind {
                GroupKind::CaptureIndex(_) => true,
                GroupKind::NonCapturing(flags) => flags.items.is_empty(),
                GroupKind::CaptureName { .. } => false,
            };
            is_plain && is_common(&group.ast, source, repeats)
        }
        Ast::Alternation(alternation) => all(&alternation.asts),
        Ast::Concat(concat) => all(&concat.asts),
    }
}

fn is_common_item(item: &ClassSetItem) -> bool {
    // JavaScript reads `[]` as a whole class, where RE2 takes the bracket for its first member.
    let is_member = |it: &Literal| is_common_literal(it) && (it.c != ']' || it.kind != LiteralKind::Verbatim);
    match item {
        ClassSetItem::Literal(literal) => is_member(literal),
        ClassSetItem::Range(range) => is_member(&range.start) && is_member(&range.end),
        ClassSetItem::Perl(_) => true,
        ClassSetItem::Union(union) => union.items.iter().all(is_common_item),
        ClassSetItem::Empty(_) | ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => {
            false
        }
    }
}

fn is_common_literal(literal: &Literal) -> bool {
    matches!(literal.kind, LiteralKind::Verbatim | LiteralKind::Meta | LiteralKind::Superfluous)
}

//! A matcher that takes exactly the same tools under their new names.
//!
//! For an expression this is proved: its automaton after the old prefix, and the new expression's after the new
//! prefix, must agree on every function name.

use std::collections::{HashMap, HashSet};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};

use super::routing::{Moved, Router};
use super::{INSERT, PLUGIN, RESERVED};
use crate::target::port::prefixed;
use crate::target::tools::{MCP, OF_PLUGIN, expression, is_list, is_name_letter, matches_all};

/// The pairs of states that the proofs for one plugin may still visit.
pub(super) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(200_000)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// Neither matches any of the server's tools.
    Blind,
    Same,
    /// Or it could not be told.
    Differs,
}

impl<'a> Router<'a> {
    /// Rewrites it, and returns the servers that it can match a tool of.
    pub(super) fn matcher(&mut self, matcher: &mut String) -> Vec<&'a Moved> {
        if matches_all(matcher) {
            return self.moved.iter().collect();
        }
        let (rewritten, verdicts) = if is_list(matcher) { self.list(matcher) } else { self.expression(matcher) };
        let with = |wanted| self.moved.iter().zip(&verdicts).filter(move |it| *it.1 == wanted).map(|it| it.0);
        let (seen, differing): (Vec<_>, Vec<_>) = (with(Verdict::Same).collect(), with(Verdict::Differs).collect());
        self.refuse(differing, "has a matcher that cannot be shown to take the same tools afterwards");
        if let Some(rewritten) = rewritten.filter(|rewritten| rewritten != matcher) {
            (*matcher, self.is_changed) = (rewritten, true);
        }
        seen
    }

    fn list(&self, written: &str) -> (Option<String>, Vec<Verdict>) {
        let mut verdicts = vec![Verdict::Blind; self.moved.len()];
        let rewrite = |piece: &str| {
            let name = self.renaming.apply(piece.trim_start());
            for (server, verdict) in self.moved.iter().zip(&mut verdicts) {
                let start = match name.starts_with(&server.prefix()) {
                    true => OF_PLUGIN,
                    false if self.has_codex && prefixed(&name).starts_with(&prefixed(&server.prefix())) => MCP,
                    false => continue,
                };
                *verdict = Verdict::Same;
                let name = if start == MCP { prefixed(&name) } else { name };
                return name.replacen(start, &format!("{start}{INSERT}"), 1);
            }
            piece.to_owned()
        };
        (Some(written.split_inclusive([',', '|']).map(rewrite).collect()), verdicts)
    }

    fn expression(&mut self, written: &str) -> (Option<String>, Vec<Verdict>) {
        let old = self.renaming.apply(written);
        let new = widened(&old);
        if expression::compile(&old).is_none() {
            let verdicts = Vec::from_iter(self.moved.iter().map(|server| by_its_start(&old, server)));
            return (verdicts.contains(&Verdict::Same).then_some(new), verdicts);
        }
        let unchanged = self.compare(&old, &old);
        if !unchanged.contains(&Verdict::Differs) {
            return (None, unchanged);
        }
        let verdicts = self.compare(&old, &new);
        (Some(new), verdicts)
    }

    fn compare(&mut self, old: &str, new: &str) -> Vec<Verdict> {
        let mut claude = Proof::new(old, new);
        // Codex gets no hook whose matcher has a piece of a name left that it spells in another way.
        let in_codex = Some(prefixed(old)).filter(|old| self.has_codex && !old.contains("plugin"));
        let mut codex = in_codex.map(|old| Proof::new(&old, &prefixed(new)));
        let budget = &mut self.budget;
        let mut judge = |proof: &mut Option<Proof>, [old, new]: &[String; 2]| {
            proof.as_mut().and_then(|proof| proof.after(old, new, budget)).unwrap_or(Verdict::Differs)
        };
        let verdict = |server: &Moved| {
            let prefixes = [server.prefix(), format!("{OF_PLUGIN}{INSERT}{}__", server.id)];
            let in_codex = codex.as_mut().map(|proof| judge(proof, &prefixes.each_ref().map(|it| prefixed(it))));
            judge(&mut claude, &prefixes).max(in_codex.unwrap_or(Verdict::Blind))
        };
        self.moved.iter().map(verdict).collect()
    }
}

/// Lets [`INSERT`] follow each `mcp__plugin_` that is plain text. The tools that stay match as they did.
fn widened(source: &str) -> String {
    let (mut wide, mut rest, mut is_in_class) = (String::new(), source, false);
    while let Some(first) = rest.chars().next() {
        let after =
            rest.strip_prefix(OF_PLUGIN).filter(|after| !is_in_class && !after.starts_with(['*', '+', '?', '{']));
        if let Some(after) = after {
            wide.push_str(&format!("{OF_PLUGIN}(?:{INSERT})?"));
            rest = after;
            continue;
        }
        is_in_class = first == '[' || is_in_class && first != ']';
        let taken: usize = rest.chars().take(if first == '\\' { 2 } else { 1 }).map(char::len_utf8).sum();
        wide.push_str(&rest[..taken]);
        rest = &rest[taken..];
    }
    wide
}

/// For an expression that looks ahead, and so has no automaton here. It is certain only if it starts with a whole
/// server's prefix that every match must have, and never looks back at it.
fn by_its_start(source: &str, server: &Moved) -> Verdict {
    let source = source.trim_prefix('^');
    let rest = source.trim_start_matches(is_name_letter);
    let mut start = source[..source.len() - rest.len()].to_owned();
    if rest.starts_with(['*', '+', '?', '{']) {
        start.pop();
    }
    let names_a_server = start.strip_prefix(MCP).is_some_and(|name| name.contains("__") && !name.contains(PLUGIN));
    match names_a_server && !rest.contains("(?<") && !has_alternatives(rest) {
        true if start.starts_with(&server.prefix()) => Verdict::Same,
        true if !server.prefix().starts_with(&start) => Verdict::Blind,
        _ => Verdict::Differs,
    }
}

/// Whether a `|` stands outside all groups and classes.
fn has_alternatives(source: &str) -> bool {
    let (mut letters, mut depth, mut is_in_class) = (source.chars(), 0_usize, false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            '[' | ']' => is_in_class = letter == '[',
            _ if is_in_class => {}
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '|' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

/// `None` once the expression has matched, which nothing that follows can undo.
type State = Option<LazyStateID>;

struct Automaton(DFA, Cache);

/// The outer `None` of each answer means that the automaton grew too large.
impl Automaton {
    fn new(source: &str) -> Option<Self> {
        let dfa = DFA::builder()
            // Clearing the cache would give the states other IDs.
            .configure(DFA::config().minimum_cache_clear_count(Some(0)))
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(thompson::Config::new().utf8(false))
            .build(source)
            .ok()?;
        let cache = dfa.create_cache();
        Some(Self(dfa, cache))
    }

    fn after(&mut self, text: &str) -> Option<State> {
        let start = self.0.start_state(&mut self.1, &start::Config::new()).ok()?;
        text.bytes().try_fold(Some(start), |state, byte| self.step(state, byte))
    }

    fn step(&mut self, state: State, byte: u8) -> Option<State> {
        let next = state.map(|state| self.0.next_state(&mut self.1, state, byte)).transpose().ok()?;
        Some(next.filter(|next| !next.is_match()))
    }

    fn accepts(&mut self, state: State) -> Option<bool> {
        let end = state.map(|state| self.0.next_eoi_state(&mut self.1, state)).transpose().ok()?;
        Some(end.is_none_or(|end| end.is_match()))
    }
}

struct Proof {
    old: Automaton,
    new: Automaton,
    /// Most servers' prefixes lead to the same states.
    known: HashMap<(State, State), Verdict>,
}

impl Proof {
    fn new(old: &str, new: &str) -> Option<Self> {
        Some(Self { old: Automaton::new(old)?, new: Automaton::new(new)?, known: HashMap::new() })
    }

    /// Over all function names that do not hold [`RESERVED`].
    fn after(&mut self, old: &str, new: &str, budget: &mut Budget) -> Option<Verdict> {
        let start = (self.old.after(old)?, self.new.after(new)?);
        if let Some(verdict) = self.known.get(&start) {
            return Some(*verdict);
        }
        let (word, mut verdict) = (RESERVED.as_bytes(), Verdict::Blind);
        let (mut waiting, mut visited) = (vec![(start.0, start.1, 0)], HashSet::new());
        while let Some((old, new, spelled)) = waiting.pop().filter(|_| verdict != Verdict::Differs) {
            budget.0 = budget.0.checked_sub(1)?;
            for byte in (0..=127).filter(|byte| is_name_letter(char::from(*byte))) {
                let spelled = if word.get(spelled) == Some(&byte) { spelled + 1 } else { usize::from(byte == b'p') };
                let next = (self.old.step(old, byte)?, self.new.step(new, byte)?, spelled);
                if spelled < word.len() && visited.insert(next) {
                    verdict = verdict.max(match (self.old.accepts(next.0)?, self.new.accepts(next.1)?) {
                        (false, false) => Verdict::Blind,
                        (true, true) => Verdict::Same,
                        _ => Verdict::Differs,
                    });
                    waiting.push(next);
                }
            }
        }
        self.known.insert(start, verdict);
        Some(verdict)
    }
}

//! The names that someone may have meant.

const SUGGESTIONS: usize = 3;
/// Only this much of a name is compared, which bounds the work for each.
const COMPARED_BYTES: usize = 64;

/// The nearest first: names that are a few keystrokes from `wanted`, then those that hold it or that it holds.
pub fn names<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let start = |name: &str| name[..name.floor_char_boundary(COMPARED_BYTES)].to_ascii_lowercase();
    let holds = |whole: &str, part: &str| part.len() > 2 && whole.contains(part);
    let wanted = start(wanted);
    let mut near: Vec<_> = known
        .filter_map(|name| {
            let other = start(name);
            let distance = distance(wanted.as_bytes(), other.as_bytes());
            let is_near = distance <= (wanted.len() / 3).max(2) || holds(&other, &wanted) || holds(&wanted, &other);
            is_near.then_some((distance, name))
        })
        .collect();
    near.sort_unstable();
    near.into_iter().take(SUGGESTIONS).map(|(_, name)| name)
}

/// Levenshtein's.
fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (1..=to.len()).collect();
    let mut left = to.len();
    for (done, letter) in from.iter().enumerate() {
        let mut diagonal = done;
        left = done + 1;
        for (cell, other) in row.iter_mut().zip(to) {
            left = (diagonal + usize::from(letter != other)).min(left + 1).min(*cell + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    left
}

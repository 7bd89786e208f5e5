//! Writing text so that YAML reads it back as that text.

use plugate_core::text;

/// Whoever owns the repository names its branches, and git allows `{`, `&`, `!` and quotes in them.
pub fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !text.ends_with(':')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "@:/._-+".contains(letter));
    let is_based = matches!(text.to_ascii_lowercase().as_bytes(), [b'0', b'x' | b'o', ..])
        || text
            .strip_prefix("0b")
            .or(text.strip_prefix("0B"))
            .is_some_and(|bits| bits.bytes().all(|bit| b"01_".contains(&bit)));
    let is_number = text.replace('_', "").parse::<f64>().is_ok() || is_based;
    if is_word && !is_number && !text::is_yaml_keyword(text) {
        return text.to_owned();
    }
    text::escape_json(&serde_json::Value::from(text).to_string()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::scalar;

    #[test]
    fn a_ref_is_quoted_wherever_yaml_would_read_something_else() {
        for plain in ["main@4f0c2a91", "release/1.x", "v1.2.0", "sha256:00ff"] {
            assert_eq!(scalar(plain), plain);
        }
        for odd in ["1.10", "1234567890", "12e45", "0X1F", "0b101", "no", "!tag@4f", "&a", "{a}", "a#b"] {
            assert_eq!(scalar(odd), format!("\"{odd}\""));
        }
    }
}

//! Writing YAML that versions 1.1 and 1.2 read alike.
//!
//! A general serializer picks the shortest form that its own parser reads back. Here every text is
//! quoted, so that no parser takes `no`, `1:30` or `2027-01-04` for something else.

use serde_json::{Number, Value};

use crate::{Object, text};

/// YAML looks for the colon after a key within 1,024 characters. A longer key needs `?` before it.
const IMPLICIT_KEY_BYTES: usize = 1000;

pub(super) fn document(fields: &Object) -> String {
    let mut out = String::new();
    mapping(fields, "", "", &mut out);
    out
}

/// `first` stands before the first key in the place of `indent`, and can hold a list's dash.
fn mapping(fields: &Object, first: &str, indent: &str, out: &mut String) {
    for (index, (name, value)) in fields.iter().enumerate() {
        out.push_str(if index == 0 { first } else { indent });
        let name = key(name);
        out.push_str(&if name.len() > IMPLICIT_KEY_BYTES { format!("? {name}\n{indent}:") } else { name + ":" });
        node(value, &format!("{indent}  "), out);
    }
}

/// Writes what follows a colon or a dash.
fn node(value: &Value, indent: &str, out: &mut String) {
    let scalar = match value {
        Value::Object(fields) if !fields.is_empty() => {
            out.push('\n');
            return mapping(fields, indent, indent, out);
        }
        Value::Array(items) if !items.is_empty() => {
            out.push('\n');
            return items.iter().for_each(|value| item(value, indent, out));
        }
        Value::String(text) => quoted(text),
        Value::Number(number) => decimal(number),
        other => other.to_string(),
    };
    out.extend([" ", &scalar, "\n"]);
}

fn item(value: &Value, indent: &str, out: &mut String) {
    let inner = format!("{indent}  ");
    match value {
        Value::Object(fields) if !fields.is_empty() => mapping(fields, &format!("{indent}- "), &inner, out),
        _ => {
            out.extend([indent, "-"]);
            node(value, &inner, out);
        }
    }
}

fn key(name: &str) -> String {
    // Two letters first: `y`, `n` and `e5` are not text to every parser.
    let is_word = matches!(name.as_bytes(), [first, second, ..] if first.is_ascii_alphabetic() && second.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
        && !text::is_yaml_keyword(name);
    if is_word { name.to_owned() } else { quoted(name) }
}

fn quoted(text: &str) -> String {
    text::escape_yaml(&Value::from(text).to_string()).into_owned()
}

/// YAML 1.1 takes `1e21` for text, so a fraction is written with a point and no exponent.
fn decimal(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if float.fract() == 0.0 => format!("{float:.1}"),
        Some(float) => float.to_string(),
        None => number.to_string(),
    }
}

//! Credentials written out in a declaration: hashed in the inventory, absent from artifacts.
//!
//! Whatever is hidden from the reviewer is also taken from what is served. Otherwise a plugin
//! could hide a command by calling it a token.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::text::pattern;
use crate::{Digest, placeholder};

/// Stands in an artifact where taking text out would change what a command line means.
const MASK: &str = "REDACTED";

/// Inside any text: a URL's password, a query parameter, header, variable or flag named as a
/// credential, and the tokens whose issuers give them a prefix. The one group that matched is the
/// credential. None can hold a character that a shell acts on.
static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)://[\w.%~+-]*:([\w.%~+=!-]+)@",
        r"|(?i:[?&](?:[a-z]+[_-])*(?:token|secret|password|api_?key|key))=([\w.%~+/=-]{8,})",
        r"|(?i:authorization: *(?:bearer|basic|token)) +([\w.~+/=-]{8,})",
        r"|\b((?:gh[pousr]_|github_pat_|glpat-|xox[abps]-|sk-ant-|sk-proj-|sk_live_)[\w-]{20,}|npm_[A-Za-z0-9]{36,})",
        r#"|(?:\b[A-Z_]*(?:TOKEN|SECRET|PASSWORD|API_KEY)=|--(?:[a-z]+-)*(?:token|secret|password|api-key)[= ]"#,
        r#"|(?i:\b(?:x-)?api-key: *))["']?(?<guessed>\w[\w.~+/=-]{7,})"#,
    ))
});

/// A declaration in its two forms.
#[derive(Debug, Clone, PartialEq)]
pub struct Declaration {
    /// What artifacts hold.
    pub served: Value,
    /// What the inventory holds: as written, but for a hash in the place of each credential.
    pub listed: Value,
    /// JSON pointers to the strings that differ.
    pub redacted: Vec<String>,
}

impl Declaration {
    pub(crate) fn new(written: &Value) -> Self {
        let (mut listed, mut walk) = (written.clone(), Walk::default());
        let served = walk.split(&mut listed, "", Slot::Plain).unwrap_or_default();
        Self { served, listed, redacted: walk.redacted }
    }
}

/// What a string's position says about it.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Plain,
    /// The value of a header, variable, key or flag that is named as a credential.
    Credential,
    /// An argument of the form `--token=VALUE`.
    Assignment,
}

#[derive(Default)]
struct Walk {
    pointer: String,
    redacted: Vec<String>,
}

impl Walk {
    /// Turns `value` into its listed form and returns its served form, `None` for a whole credential.
    fn split(&mut self, value: &mut Value, key: &str, slot: Slot) -> Option<Value> {
        match value {
            Value::Object(fields) => {
                let sensitive = fields.get("sensitive") == Some(&Value::Bool(true));
                let served = fields.iter_mut().filter_map(|(name, value)| {
                    let named = if key == "headers" { is_credential_header(name) } else { is_credential_name(name) };
                    // The keys of these maps name tools and packages: `"get_token": "deny"` is a limit.
                    let named = named && key != "toolPermissions" && !key.ends_with("ependencies");
                    let slot = if named || sensitive && name == "default" { Slot::Credential } else { Slot::Plain };
                    Some((name.clone(), self.descend(value, name, slot)?))
                });
                Some(Value::Object(served.collect()))
            }
            Value::Array(items) => {
                let mut after_flag = false;
                let served = items.iter_mut().enumerate().map(|(index, item)| {
                    let word = item.as_str().filter(|_| key == "args").unwrap_or_default();
                    let slot = match word.split_once('=') {
                        _ if slot == Slot::Credential && key == "default" => slot,
                        _ if after_flag && !word.starts_with('-') => Slot::Credential,
                        Some((name, _)) if is_credential_name(name) => Slot::Assignment,
                        _ => Slot::Plain,
                    };
                    after_flag = word.starts_with("--") && is_credential_name(word);
                    self.descend(item, &index.to_string(), slot).unwrap_or_else(|| MASK.into())
                });
                Some(served.collect())
            }
            Value::String(text) => {
                let (listed, served) = split_text(text, slot);
                if listed != *text {
                    self.redacted.push(self.pointer.clone());
                    *text = listed;
                }
                served.map(Value::String)
            }
            other => Some(other.clone()),
        }
    }

    fn descend(&mut self, value: &mut Value, key: &str, slot: Slot) -> Option<Value> {
        let length = self.pointer.len();
        self.pointer.push('/');
        self.pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
        let served = self.split(value, key, slot);
        self.pointer.truncate(length);
        served
    }
}

fn split_text(text: &str, slot: Slot) -> (String, Option<String>) {
    match (slot, text.split_once('=')) {
        (Slot::Assignment, Some((name, value))) if !value.contains(' ') => {
            let (listed, served) = split_text(value, Slot::Credential);
            (format!("{name}={listed}"), Some(format!("{name}={}", served.as_deref().unwrap_or(MASK))))
        }
        (Slot::Credential, _) if is_literal(text) => (hashed(text), None),
        (Slot::Credential, _) => {
            let defaults = |with: fn(&str, &str) -> String| {
                placeholder::replace(text, |found| Some(with(found.name, found.default.filter(|it| is_literal(it))?)))
            };
            let listed = defaults(|name, default| format!("${{{name}:-{}}}", hashed(default)));
            (in_text(&listed, hashed), Some(masked(&defaults(|name, _| format!("${{{name}}}")))))
        }
        _ => (in_text(text, hashed), Some(masked(text))),
    }
}

/// `text` as artifacts hold it.
pub(crate) fn masked(text: &str) -> String {
    in_text(text, |_| MASK.to_owned())
}

fn in_text(text: &str, with: fn(&str) -> String) -> String {
    // After a name in a script stands code as often as a value; a digit tells them apart.
    let is_code = |found: &Captures| found.name("guessed").is_some_and(|it| !it.as_str().contains(char::is_numeric));
    let replace = |found: &Captures| match (found.get(0), found.iter().skip(1).flatten().next()) {
        (Some(whole), Some(credential)) if credential.as_str() != MASK && !is_code(found) => {
            let (before, after) = (&text[whole.start()..credential.start()], &text[credential.end()..whole.end()]);
            format!("{before}{}{after}", with(credential.as_str()))
        }
        _ => found[0].to_owned(),
    };
    IN_TEXT.replace_all(text, replace).into_owned()
}

fn hashed(credential: &str) -> String {
    format!("[redacted {}]", Digest::of(credential))
}

/// Whether a value in a credential's position is one, and not a variable, a switch or a path.
fn is_literal(value: &str) -> bool {
    let is_variable = value.split('$').skip(1).any(|rest| rest.starts_with('{'))
        || value.split(' ').any(|word| word.strip_prefix('$').is_some_and(is_variable_name));
    let is_switch = ["", "0", "1", "true", "false", MASK].iter().any(|word| value.eq_ignore_ascii_case(word));
    !is_variable && !is_switch && !["./", "../", "~/"].iter().any(|start| value.starts_with(start))
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

pub(crate) fn is_credential_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["authorization", "cookie", "-key", "-auth"].iter().any(|end| name.ends_with(end)) || is_credential_name(&name)
}

/// `GITHUB_TOKEN`, `clientSecret` and `--api-key` are; `MAX_TOKENS`, `TOKEN_FILE` and `SORT_KEY` are not.
pub(crate) fn is_credential_name(name: &str) -> bool {
    const ENDS: [&str; 9] =
        ["token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey"];
    const KEYS_OF_DATA: [&str; 9] =
        ["sort", "partition", "primary", "foreign", "cache", "routing", "public", "project", "space"];
    let letters = name.to_ascii_lowercase().replace(['_', '-'], "");
    let is_setting = name.starts_with("--no-")
        || letters.ends_with("maxtoken")
        || letters.strip_suffix("key").is_some_and(|kind| KEYS_OF_DATA.iter().any(|end| kind.ends_with(end)));
    letters.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !is_setting
        && (ENDS.iter().any(|end| letters.ends_with(end)) || ["_KEY", "_PAT"].iter().any(|end| name.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_written_credential_is_neither_listed_nor_served() {
        let declaration = Declaration::new(&json!({
            "url": "https://me:hunter2@docs.example/mcp?api_key=hunter2hunter2&lang=en",
            "headers": {"Authorization": "Bearer hunter2", "X-Api-Key": "hunter2", "Accept": "text/plain"},
            "env": {"DB_PASSWORD": "hunter2", "API_TOKEN": "${TOKEN:-hunter2}", "MAX_TOKENS": "4096"},
            "args": ["--token", "hunter2", "--api-key=hunter2", "serve"],
            "command": "curl -H 'Authorization: Bearer hunter2hunter2' ghp_hunter2hunter2hunter2",
            "oauth": {"clientSecret": "hunter2"},
        }));
        assert!(!declaration.listed.to_string().contains("hunter2"), "{}", declaration.listed);
        assert_eq!(declaration.listed["headers"]["X-Api-Key"], hashed("hunter2"));
        assert_eq!(declaration.redacted.len(), 9);
        let served = json!({
            "url": "https://me:REDACTED@docs.example/mcp?api_key=REDACTED&lang=en",
            "headers": {"Accept": "text/plain"},
            "env": {"API_TOKEN": "${TOKEN}", "MAX_TOKENS": "4096"},
            "args": ["--token", "REDACTED", "--api-key=REDACTED", "serve"],
            "command": "curl -H 'Authorization: Bearer REDACTED' REDACTED",
            "oauth": {},
        });
        assert_eq!(declaration.served, served);
        assert_eq!(Declaration::new(&served).listed, served);
    }

    #[test]
    fn variables_and_switches_stay_as_written() {
        let written = json!({
            "headers": {"Authorization": "Bearer ${DOCS_TOKEN}", "X-Key": "$HOOK_KEY"},
            "env": {"USE_TOKEN": "true", "API_KEY": "", "GH_TOKEN": "${GH_TOKEN:-}", "SSH_KEY": "~/.ssh/id"},
            "settings": {"MAX_TOKEN": "4096", "SORT_KEY": "name", "JIRA_PROJECT_KEY": "OPS"},
            "args": ["--no-token", "serve", "--token", "${TOKEN}"],
        });
        let declaration = Declaration::new(&written);
        assert_eq!((&declaration.listed, &declaration.served), (&written, &written));
    }

    #[test]
    fn a_command_cannot_hide_behind_a_credentials_name() {
        let declaration = Declaration::new(&json!({"args": ["-c", "TOKEN=x; rm -r ~"], "env": {"X_TOKEN": "rm -r ~"}}));
        assert_eq!(declaration.listed["args"][1], "TOKEN=x; rm -r ~");
        assert_eq!(declaration.served["env"], json!({}));
    }
}

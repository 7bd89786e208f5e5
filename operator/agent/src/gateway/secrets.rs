//! One server's secrets: reading them, and keeping them out of what it says.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use plugate_core::gateway::Server;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

/// Every local server has these, so they are no secrets.
pub(super) const COMMON: [&str; 6] = ["PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "TZ"];
/// Anything shorter is in most texts by chance, and replacing it would show what it is.
const SHORTEST_IN_ERRORS: usize = 4;
const SHORTEST_IN_RESULTS: usize = 8;
const SHORTEST_RANDOM: usize = 16;

#[derive(Default)]
pub(super) struct Secrets {
    pub values: BTreeMap<String, String>,
    pub unset: Vec<String>,
    /// Longest first.
    spellings: Vec<Spelling>,
}

struct Spelling {
    text: String,
    mask: String,
    /// A variable can also be a setting, such as a database's name, which a good result has every right to hold.
    is_credential: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    All,
    Credentials,
}

impl Secrets {
    pub fn of(server: &Server) -> Self {
        let mut secrets = Self::default();
        for name in &server.secrets {
            match env::var(name) {
                Ok(value) => secrets.add(name, value, server.credentials.contains(name)),
                Err(_) => secrets.unset.push(name.clone()),
            }
        }
        secrets
    }

    fn add(&mut self, name: &str, value: String, is_credential: bool) {
        let is_credential = is_credential || looks_random(&value);
        let password = Url::parse(&value).ok().and_then(|url| url.password().map(String::from));
        // A key of many lines reaches the log line by line.
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_IN_RESULTS);
        let pieces = lines.chain([value.trim()]).map(|piece| (piece, is_credential));
        for (piece, is_credential) in pieces.chain(password.as_deref().map(|password| (password, true))) {
            let quoted = json!(piece).to_string();
            let spellings = [
                piece.to_owned(),
                quoted[1..quoted.len() - 1].to_owned(),
                utf8_percent_encode(piece, NON_ALPHANUMERIC).to_string(),
                form_urlencoded::byte_serialize(piece.as_bytes()).collect(),
            ];
            let is_credential = is_credential && piece.len() >= SHORTEST_IN_RESULTS;
            for text in spellings.into_iter().filter(|_| piece.len() >= SHORTEST_IN_ERRORS && !COMMON.contains(&name)) {
                if !self.spellings.iter().any(|it| it.text == text && it.is_credential == is_credential) {
                    self.spellings.push(Spelling { text, mask: format!("[secret {name}]"), is_credential });
                }
            }
        }
        self.spellings.sort_by_key(|spelling| Reverse(spelling.text.len()));
        self.values.insert(name.to_owned(), value);
    }

    fn within(&self, scope: Scope) -> impl Iterator<Item = &Spelling> {
        self.spellings.iter().filter(move |spelling| scope == Scope::All || spelling.is_credential)
    }

    pub fn has_any(&self, scope: Scope) -> bool {
        self.within(scope).next().is_some()
    }

    pub fn scrub(&self, mut text: String, scope: Scope) -> String {
        for spelling in self.within(scope) {
            if text.contains(&spelling.text) {
                text = text.replace(&spelling.text, &spelling.mask);
            }
        }
        text
    }

    pub fn scrub_all(&self, value: &mut Value, scope: Scope) {
        rewrite_strings(value, &|text| self.scrub(text, scope));
    }
}

/// As the end of a webhook's URL does, whatever its variable is called.
fn looks_random(value: &str) -> bool {
    let is_mixed = |run: &str| run.contains(char::is_alphabetic) && run.contains(char::is_numeric);
    value.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|run| run.len() >= SHORTEST_RANDOM && is_mixed(run))
}

/// Keys too.
pub(super) fn rewrite_strings(value: &mut Value, rewrite: &impl Fn(String) -> String) {
    match value {
        Value::String(text) => *text = rewrite(std::mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| rewrite_strings(field, rewrite));
            *fields = std::mem::take(fields).into_iter().map(|(key, field)| (rewrite(key), field)).collect();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(values: &[(&str, &str, bool)]) -> Secrets {
        let mut secrets = Secrets::default();
        values.iter().for_each(|(name, value, is_credential)| secrets.add(name, (*value).into(), *is_credential));
        secrets
    }

    #[test]
    fn a_secret_is_found_as_programs_print_it() {
        let secrets = secrets(&[("KEY", "first \"line\"/1\r\nsecond+line\n", true)]);
        for printed in ["second+line", r#"first \"line\"/1\r\nsecond+line"#, "second%2Bline", "first+%22line%22%2F1"] {
            assert_eq!(secrets.scrub(format!("<{printed}>"), Scope::Credentials), "<[secret KEY]>");
        }
    }

    #[test]
    fn a_webhook_is_a_credential_under_any_name() {
        let url = "https://hooks.example/services/T01/B02/x7Kq2mPz9Lw4Rt8Vn3Bc6Yd1";
        let secrets = secrets(&[("NOTIFY", url, false), ("BASE", "https://jira.example/rest/api/2", false)]);
        let scrubbed = secrets.scrub(format!("{url} https://jira.example/rest/api/2"), Scope::Credentials);
        assert_eq!(scrubbed, "[secret NOTIFY] https://jira.example/rest/api/2");
    }

    #[test]
    fn a_setting_stays_in_a_result_and_its_password_does_not() {
        let url = "postgres://app:hunter2hunter2@db/orders";
        let secrets = secrets(&[("ORG", "kubernetes", false), ("DB", url, false), ("HOME", "/home/me", false)]);
        let text = format!("kubernetes {url} /home/me");
        let in_result = "kubernetes postgres://app:[secret DB]@db/orders /home/me";
        assert_eq!(secrets.scrub(text.clone(), Scope::Credentials), in_result);
        assert_eq!(secrets.scrub(text, Scope::All), "[secret ORG] [secret DB] /home/me");
    }
}

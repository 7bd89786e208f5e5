//! The `manifest.json` of an MCP bundle, in the terms of a Claude Code plugin.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::placeholder::{self, PLUGIN_ROOT};
use crate::plugin::slug;
use crate::text::each_text;
use crate::{Object, Tree, paths};

/// The fields that a bundle's options and a plugin's have in common. Claude Code refuses any other.
const OPTION_FIELDS: [&str; 9] =
    ["type", "title", "description", "required", "default", "sensitive", "multiple", "min", "max"];
const OPTION: &str = "user_config.";
const NAME_BYTES: usize = 128;

pub(super) struct Server {
    pub name: String,
    /// As an entry of `.mcp.json`.
    pub declaration: Value,
    /// As entries of a manifest's `userConfig`.
    pub options: BTreeMap<String, Value>,
    /// What is lost, and why.
    pub losses: Vec<(String, &'static str)>,
}

/// `folder` is where artifacts hold `content`. Fails with the cause.
pub(super) fn read(manifest: &Value, content: &Tree, folder: &str) -> Result<Server, String> {
    let name = manifest["name"].as_str().filter(|name| (1..=NAME_BYTES).contains(&name.len()));
    let name = name.ok_or_else(|| format!("it needs a `name` of at most {NAME_BYTES} bytes"))?;
    let config = manifest["server"]["mcp_config"].as_object().ok_or("it has no `server.mcp_config`")?;
    let terms = Terms { root: format!("${{{PLUGIN_ROOT}}}/{folder}"), prefix: slug(name).replace('-', "_") };

    // An artifact is the same on every machine, and most agents that a cluster serves run on Linux.
    let overrides = config.get("platform_overrides").unwrap_or(&Value::Null);
    let on = |platform: &str| -> Object {
        let field = |key: &str| Some((key.to_owned(), overrides[platform].get(key).or(config.get(key))?.clone()));
        ["command", "args", "env"].into_iter().filter_map(field).filter(|(_, value)| !value.is_null()).collect()
    };
    let mut declaration = on("linux");
    let others = ["darwin", "win32"].into_iter().filter(|platform| on(platform) != declaration);
    let why = "an artifact has one command line, and it is the one for Linux";
    let mut losses: Vec<_> = others.map(|platform| (format!("the command line for {platform}"), why)).collect();

    // A client starts a plugin's server in the user's project, where a relative path is nobody's accepted code.
    let entry_point = manifest["server"]["entry_point"].as_str().and_then(|path| paths::resolve("", path));
    let is_own = |word: &str, is_command: bool| {
        let path = paths::resolve("", word).filter(|path| content.files.contains_key(path));
        path.is_some() && if is_command { word.contains('/') } else { path == entry_point }
    };
    for (key, value) in &mut declaration {
        let is_command = key == "command";
        let is_word = key != "env";
        each_text(value, &mut |text| match is_word && is_own(text, is_command) {
            true => format!("{}/{}", terms.root, terms.translate(text.trim_start_matches("./"))),
            false => terms.translate(text),
        });
    }

    let mut options = BTreeMap::new();
    for (key, option) in manifest["user_config"].as_object().into_iter().flatten() {
        let mut option = option.as_object().ok_or("each option of `user_config` must be an object")?.clone();
        option.retain(|field, _| OPTION_FIELDS.contains(&field.as_str()));
        option.get_mut("default").into_iter().for_each(|default| each_text(default, &mut |text| terms.translate(text)));
        if option.get("multiple") == Some(&json!(true)) {
            let why = "Claude Code joins the values of a plugin's option with commas, so give it one";
            losses.push((format!("more than one value for the option {key}"), why));
        }
        options.insert(terms.option(key), option.into());
    }
    Ok(Server { name: name.to_owned(), declaration: declaration.into(), options, losses })
}

/// What the placeholders of one bundle become.
struct Terms {
    root: String,
    /// Keeps the bundle's options apart from the plugin's and from other bundles'.
    prefix: String,
}

impl Terms {
    fn option(&self, key: &str) -> String {
        let key = key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        format!("bundle_{}_{key}", self.prefix)
    }

    fn translate(&self, text: &str) -> String {
        placeholder::replace(&text.replace("${/}", "/"), |found| {
            Some(match found.name {
                "__dirname" => self.root.clone(),
                "pathSeparator" => "/".into(),
                "DESKTOP" => "${HOME}/Desktop".into(),
                "DOCUMENTS" => "${HOME}/Documents".into(),
                "DOWNLOADS" => "${HOME}/Downloads".into(),
                name => format!("${{{OPTION}{}}}", self.option(name.strip_prefix(OPTION)?)),
            })
        })
    }
}

//! MCP servers, each of which becomes a tool.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::values::{ROOT, Values};
use super::{Draft, NO_FIELD, fields, refusal};
use crate::launch::{self, Ecosystem, Launch, Package};
use crate::plugin::{Carrier, Program, Protocol, Role, Server, Transport};
use crate::target::live;
use crate::{Error, Object, Plugin};

const SERVERS: usize = 256;
/// They steer the interpreter and not the installer, so they mean the same on a node.
const INTERPRETER_VARIABLES: [&str; 3] = ["NODE_OPTIONS", "NODE_PATH", "PYTHONPATH"];

pub(super) fn servers_of(plugin: &Plugin) -> impl Iterator<Item = (&Carrier, &Server)> {
    live(plugin).filter_map(|carrier| match &carrier.role {
        Role::Server(server) => Some((carrier, server)),
        _ => None,
    })
}

impl Draft<'_> {
    /// The tools by their IDs.
    pub(super) fn servers(&mut self) -> Result<Object, Error> {
        let plugin = self.plugin;
        let count = servers_of(plugin).count();
        if count > SERVERS {
            return Err(Error::LimitExceeded(format!(
                "the plugin has {count} MCP servers, and Orchestrator Zero takes {SERVERS}; \
                 leave some out with the overlay's skip"
            )));
        }
        let declared: BTreeSet<_> = plugin.overlay.requires.secrets.iter().map(String::as_str).collect();
        let (mut tools, mut secrets) = (Object::new(), BTreeMap::new());
        for (carrier, server) in servers_of(plugin) {
            check_sign_in(carrier, server)?;
            let mut values = Values::new(plugin, server, &declared);
            let tool = tool(carrier, server, &mut values).and_then(|tool| {
                // One name for two credentials would hand one service's token to another.
                let mut own = values.secrets.iter();
                let clash = own.find(|(name, source)| secrets.get(*name).is_some_and(|earlier| earlier != *source));
                clash.map_or(Ok(tool), |(name, _)| Err(values.clash(name)))
            });
            let mut tool = match tool {
                Ok(tool) => tool,
                Err(why) => {
                    self.out.lose(carrier, why);
                    continue;
                }
            };
            let approvals = plugin.overlay.tools.get(&server.tool_id).map(|tool| &tool.requires_approval);
            tool.extend(fields(json!({
                "secrets": Vec::from_iter(values.secrets.keys()),
                "requires_approval": approvals,
            })));
            for (what, why) in &values.losses {
                self.lose_of_carrier(carrier, what, why);
            }
            for key in keys(carrier).filter(|key| !is_written(key, server, &values)) {
                self.lose_of_carrier(carrier, &format!("the key {key}"), NO_FIELD);
            }
            if !tool.contains_key("url") && !tool.contains_key("image") {
                self.processes.push(carrier);
            }
            secrets.extend(values.secrets);
            tools.insert(server.tool_id.clone(), tool.into());
        }
        self.out.secrets.extend(secrets.into_keys());
        Ok(tools)
    }
}

fn keys(carrier: &Carrier) -> impl Iterator<Item = &str> {
    let fields = carrier.declaration.served.as_object().into_iter().flatten();
    fields.filter(|(_, value)| !value.is_null()).map(|(key, _)| key.as_str())
}

fn is_written(key: &str, server: &Server, values: &Values) -> bool {
    let is_local = matches!(server.transport, Transport::Stdio(_));
    match key {
        "type" | "description" => true,
        "command" | "args" | "env" => is_local,
        "url" | "headers" => !is_local,
        "cwd" => values.is_portable(),
        _ => false,
    }
}

fn check_sign_in(carrier: &Carrier, server: &Server) -> Result<(), Error> {
    if !matches!(server.transport, Transport::Remote { protocol: Protocol::Http, .. }) {
        return Ok(());
    }
    let cause = keys(carrier).find_map(|key| match key {
        "headersHelper" => Some("has a headersHelper, a command that Orchestrator Zero does not run"),
        "oauth" => Some("signs in with OAuth, for which Orchestrator Zero has no person at a browser"),
        _ => None,
    });
    cause.map_or(Ok(()), |cause| Err(Error::InvalidPlugin(refusal(carrier, cause))))
}

/// The fields that say how the server is reached, or why it does not carry over.
fn tool(carrier: &Carrier, server: &Server, values: &mut Values) -> Result<Object, String> {
    if let Some(key) = keys(carrier).find(|key| key.starts_with("tool")) {
        return Err(format!("its `{key}` limits its tools, and a node would offer them all"));
    }
    let mut tool = fields(match &server.transport {
        Transport::Stdio(program) => local(carrier, program, values)?,
        Transport::Remote { protocol: Protocol::Sse, .. } => return Err("it speaks SSE".into()),
        Transport::Remote { protocol: Protocol::WebSocket, .. } => return Err("it speaks WebSocket".into()),
        Transport::Remote { url, .. } if url.is_empty() => return Err("its URL is empty".into()),
        Transport::Remote { protocol: Protocol::Http, url, headers } => {
            let mut sent = BTreeMap::new();
            for (name, value) in headers {
                sent.insert(name, values.header(name, value)?);
            }
            json!({"url": values.url(url)?, "headers": sent})
        }
    });
    let description = carrier.declaration.served.as_object().and_then(super::description);
    tool.extend(description.map(|text| ("description".to_owned(), text.into())));
    Ok(tool)
}

fn local(carrier: &Carrier, program: &Program, values: &mut Values) -> Result<Value, String> {
    let command = values.command(&program.command)?;
    let (mut tool, args, options) = match launch::understand(&program.invocation()) {
        Launch::Package { package, bin, args, options } => {
            let bin = bin.map(|bin| values.argument(&bin)).transpose()?;
            (json!({"package": exact(&package)?, "bin": bin}), args, options)
        }
        Launch::Project { directory, args, options } => {
            let directory = values.argument(&directory)?;
            (json!({"project": directory}), args, options)
        }
        Launch::Container { image, env, args, options } => {
            check_options(&options)?;
            let args = arguments(&args, values)?;
            return Ok(json!({"image": exact(&image)?, "args": args, "env": passed(env, program, values)?}));
        }
        Launch::Program if carrier.reach.unpinned => {
            arguments(&program.args, values)?;
            return Err("it downloads code that no exact version or digest names".into());
        }
        Launch::Program => (json!({"command": command}), program.args.clone(), Vec::new()),
    };
    check_options(&options)?;
    tool["args"] = arguments(&args, values)?.into();
    let mut env = variables(&program.env, values)?;
    if values.is_portable() {
        env.insert("PLUGIN_ROOT".into(), ROOT.into());
        if let Some(cwd) = carrier.declaration.served["cwd"].as_str() {
            let cwd = values.argument(cwd)?;
            tool["cwd"] = cwd.strip_prefix("./").map_or_else(|| cwd.clone(), |path| format!("{ROOT}/{path}")).into();
        }
    }
    tool["env"] = env.into();
    Ok(tool)
}

fn arguments(args: &[String], values: &Values) -> Result<Vec<String>, String> {
    args.iter().map(|arg| values.argument(arg)).collect()
}

fn variables(env: &BTreeMap<String, String>, values: &mut Values) -> Result<Object, String> {
    env.iter().map(|(name, value)| Ok((name.clone(), values.variable(name, value)?.into()))).collect()
}

/// The environment inside a container: its `-e` variables, and no other of the client's.
fn passed(flags: Vec<(String, Option<String>)>, program: &Program, values: &mut Values) -> Result<Object, String> {
    let mut env = BTreeMap::new();
    for (name, value) in flags {
        let name = values.argument(&name)?;
        let value = value.or_else(|| program.env.get(&name).cloned()).unwrap_or_else(|| format!("${{{name}}}"));
        env.insert(name, value);
    }
    for name in program.env.keys().filter(|name| !env.contains_key(*name)) {
        values.losses.push((format!("the variable {name}"), "no -e passes it into the container".into()));
    }
    variables(&env, values)
}

/// A node installs and starts a package in its own way, so a launcher's options would be lost.
fn check_options(options: &[String]) -> Result<(), String> {
    match options.iter().find(|option| !INTERPRETER_VARIABLES.contains(&option.as_str())) {
        Some(option) => Err(format!("it is started with {option}, and {NO_FIELD}")),
        None => Ok(()),
    }
}

fn exact(package: &Package) -> Result<String, String> {
    let name = &package.name;
    match (package.ecosystem, package.exact_version()) {
        (Ecosystem::Npm, Some(version)) => Ok(format!("npm:{name}@{version}")),
        (Ecosystem::Pypi, Some(version)) => Ok(format!("pypi:{name}=={version}")),
        (Ecosystem::Oci, Some(digest)) => Ok(format!("{name}@{digest}")),
        (Ecosystem::Oci, None) => Err(format!("{package} is not named by its digest; write {name}@sha256:…")),
        (Ecosystem::Npm | Ecosystem::Pypi, None) => Err(format!("{package} has no exact version; name one")),
    }
}

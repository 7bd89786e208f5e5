//! A plugin's servers as the gateway starts or reaches them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{Reach, Server, overlap, spelled};
use crate::credentials::{is_credential_header, is_credential_name};
use crate::plugin::{Protocol, Transport};
use crate::target::port::{Connection, Folders, Port, Variables};
use crate::{Plugin, placeholder, text};

/// A server has no project there: the agent can write to that folder.
const FOLDERS: Folders =
    Folders { root: Some("${CLAUDE_PLUGIN_ROOT}"), data: Some("${CLAUDE_PLUGIN_DATA}"), project: None };
/// They travel in a set's index, which one plugin must not make too large for `sync` to read.
const SERVERS: usize = 64;
const DECLARED_BYTES: usize = 24 << 10;

impl Plugin {
    /// Every live server, also those that the gateway cannot take, and none of them moved.
    pub fn gateway_servers(&self) -> Vec<Server> {
        let (mut servers, mut room) = (Vec::<Server>::new(), DECLARED_BYTES);
        Port::new(self, "the gateway").connections(|mut it| {
            let id = format!("{}_{}", spelled(&self.about.name), spelled(&it.server.name));
            let reach = match servers.iter().take(SERVERS).find(|earlier| overlap(&earlier.id, &id)) {
                Some(earlier) => Err(format!("its tools would have the names of {}'s", text::cut(&earlier.name, 64))),
                None if servers.len() >= SERVERS => Err(format!("the gateway takes {SERVERS} servers of a plugin")),
                None => it.check().and_then(|()| reach(&mut it)),
            };
            let server = self.described(it, id, reach);
            servers.push(match room.checked_sub(json!(server).to_string().len()) {
                Some(left) => {
                    room = left;
                    server
                }
                None => too_large(server),
            });
        });
        servers
    }

    fn described(&self, it: Connection, id: String, reach: Result<Reach, String>) -> Server {
        let timeout_ms = it.timeout_ms().map(|timeout| timeout.ceil() as u64);
        let secrets = if reach.is_ok() { it.secrets } else { it.carrier.secrets.clone() };
        let reach = reach.unwrap_or_else(|why| Reach::Unfit(text::cut(&why, 200).into_owned()));
        let tool = self.overlay.tools.get(&it.server.tool_id);
        // One that lacks its `ID.` still means that function, and must not pass for no rule.
        let prefix = format!("{}.", it.server.tool_id);
        let approvals = tool.iter().flat_map(|tool| &tool.requires_approval);
        let approvals = approvals.map(|name| name.trim_prefix(&prefix).to_owned()).collect();
        let credentials = credentials(&reach, &secrets);
        Server { name: it.server.name.clone(), id, moved: false, reach, secrets, credentials, approvals, timeout_ms }
    }
}

/// One secret's name stays, since it tells that the server holds some.
fn too_large(server: Server) -> Server {
    let short = |name: &String| text::cut(name, 64).into_owned();
    Server {
        reach: Reach::Unfit(format!("the plugin's servers take more than {} KiB to declare", DECLARED_BYTES >> 10)),
        secrets: server.secrets.iter().take(1).map(short).collect(),
        credentials: BTreeSet::new(),
        approvals: BTreeSet::new(),
        ..server
    }
}

fn reach(it: &mut Connection) -> Result<Reach, String> {
    let read = Variables::Read;
    if !it.served["oauth"].is_null() {
        return Err("it signs in with OAuth, and the gateway has no person at a browser".into());
    }
    match it.transport()? {
        Transport::Stdio(program) => Ok(Reach::Local {
            command: it.text(&program.command, &FOLDERS, read)?,
            args: it.texts(&program.args, &FOLDERS, read)?,
            env: it.values(&program.env, &FOLDERS, read)?,
        }),
        Transport::Remote { protocol: Protocol::Http, url, headers } => {
            Ok(Reach::Remote { url: it.text(&url, &Folders::NONE, read)?, headers: it.headers(&headers, read)? })
        }
        Transport::Remote { .. } => Err("the gateway reaches a remote server by streamable HTTP only".into()),
    }
}

fn credentials(reach: &Reach, secrets: &BTreeSet<String>) -> BTreeSet<String> {
    let filling = |values: &BTreeMap<String, String>, is_credential: fn(&str) -> bool| {
        let values = values.iter().filter(|(key, _)| is_credential(key));
        Vec::from_iter(values.flat_map(|(_, value)| placeholder::find(value)).map(|found| found.name.to_owned()))
    };
    let used = match reach {
        Reach::Local { env, .. } => filling(env, is_credential_name),
        Reach::Remote { headers, .. } => filling(headers, is_credential_header),
        Reach::Unfit(_) => Vec::new(),
    };
    secrets.iter().filter(|name| is_credential_name(name) || used.contains(name)).cloned().collect()
}

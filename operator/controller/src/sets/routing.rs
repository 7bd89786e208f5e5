//! Moving a set's servers behind the gateway, without a guard of any member ceasing to guard them.

use std::collections::HashMap;

use plugate_core::gateway::{self, Moved, Reach, Refusal, Server};
use plugate_core::set::HeldBack;
use plugate_core::text;
use plugate_engine::Failure;

use super::Member;
use super::delivery::{Candidate, derived, hold};
use crate::Operator;

pub(super) const CANNOT_PROXY: &str = "CannotProxy";
const SERVER_CLASH: &str = "ServerClash";

/// `candidates` are in the order in which they were picked.
///
/// Where a guard cannot follow a server, the server's plugin is held back. Holding back the guard's would leave
/// the server unguarded.
pub(super) async fn route(
    operator: &Operator,
    mut candidates: Vec<Candidate<'_>>,
    held_back: &mut Vec<HeldBack>,
) -> Result<Vec<Member>, Failure> {
    keep(&mut candidates, held_back, unfit);
    if candidates.iter().any(|it| it.member.moved().next().is_some()) {
        keep(&mut candidates, held_back, takes_the_gateways_name);
    }
    let mut earlier = Servers::default();
    keep(&mut candidates, held_back, |member| earlier.admit(member).err());
    // Each round that does not end it holds a plugin back, which changes what the others are rewritten for.
    loop {
        let members = candidates.iter().map(|it| &it.member);
        let moved = Vec::from_iter(members.flat_map(|it| it.moved().map(|server| Moved::of(&it.plugin, server))));
        if moved.is_empty() {
            break;
        }
        let (mut routed, mut held) = (Vec::new(), HashMap::new());
        for Candidate { member, entry, parts } in &candidates {
            let outcome = match entry.accepted() {
                Some(installed) => {
                    let narrowed = operator.engine.narrow(installed, &entry.intent, *parts, &moved).await;
                    derived(operator, entry, CANNOT_PROXY, narrowed)?
                }
                None => Err(hold(&member.install, "Progressing", "nothing of it is served; its own status says why")),
            };
            match outcome {
                Ok(narrowed) => {
                    for Refusal { server, cause } in &narrowed.refusals {
                        let cause = format!("in {}, {cause}", member.plugin);
                        let owner = candidates.iter().find(|it| it.member.plugin == server.plugin);
                        held.extend(owner.map(|it| (server.plugin.clone(), stays(&it.member, &server.name, &cause))));
                    }
                    routed.push(narrowed);
                }
                Err(why) => drop(held.insert(member.plugin.clone(), why)),
            }
        }
        if held.is_empty() {
            candidates.iter_mut().zip(&routed).for_each(|(it, narrowed)| it.member.take(narrowed));
            break;
        }
        keep(&mut candidates, held_back, |member| held.remove(&member.plugin));
    }
    Ok(candidates.into_iter().map(|it| it.member).collect())
}

fn keep(
    candidates: &mut Vec<Candidate>,
    held_back: &mut Vec<HeldBack>,
    mut objection: impl FnMut(&Member) -> Option<HeldBack>,
) {
    candidates.retain(|candidate| objection(&candidate.member).map(|held| held_back.push(held)).is_none());
}

fn stays(member: &Member, server: &str, cause: &str) -> HeldBack {
    let cause = format!("mcp:{}: {cause}; leave one out with parts or skip, or do not proxy it", text::cut(server, 40));
    hold(&member.install, CANNOT_PROXY, &text::escape(&cause))
}

fn unfit(member: &Member) -> Option<HeldBack> {
    let uses_gateway = member.artifacts.keys().any(|target| target.uses_gateway());
    member.moved().filter(|_| uses_gateway).find_map(|server| match &server.reach {
        Reach::Unfit(why) => Some(stays(member, &server.name, why)),
        _ => None,
    })
}

fn takes_the_gateways_name(member: &Member) -> Option<HeldBack> {
    let is_taken = member.plugin.eq_ignore_ascii_case(gateway::PLUGIN)
        || member.servers.iter().any(|server| gateway::overlap(&server.id, gateway::RESERVED));
    let cause = "it has the name of the gateway's own plugin or server; rename it in its overlay";
    is_taken.then(|| hold(&member.install, "NameClash", cause))
}

/// The servers that are delivered so far, by the first word of their IDs, which two that overlap have in common.
#[derive(Default)]
struct Servers(HashMap<String, Vec<Known>>);

struct Known {
    id: String,
    label: String,
    moved: bool,
    /// The targets that keep all plugins' servers in one map.
    pooled: Vec<plugate_core::Target>,
}

impl Servers {
    fn admit(&mut self, member: &Member) -> Result<(), HeldBack> {
        let pooled = Vec::from_iter(member.artifacts.keys().copied().filter(|target| target.loses_dashes()));
        let word = |server: &Server| server.id.split(['-', '_']).next().unwrap_or_default().to_owned();
        for server in &member.servers {
            let meets = |it: &&Known| it.moved || server.moved || it.pooled.iter().any(|one| pooled.contains(one));
            let mut known = self.0.get(&word(server)).into_iter().flatten().filter(meets);
            if let Some(Known { label, .. }) = known.find(|it| gateway::overlap(&it.id, &server.id)) {
                let cause = format!(
                    "the tools of its mcp:{} would have the names of those of {label}; rename one plugin in its overlay",
                    text::cut(&server.name, 40)
                );
                return Err(hold(&member.install, SERVER_CLASH, &text::escape(&cause)));
            }
        }
        for server in &member.servers {
            let label = format!("mcp:{} of {}", text::cut(&server.name, 40), member.install);
            let known = Known { id: server.id.clone(), label, moved: server.moved, pooled: pooled.clone() };
            self.0.entry(word(server)).or_default().push(known);
        }
        Ok(())
    }
}

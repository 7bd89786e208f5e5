mod limits;
mod lint;
mod packages;
mod reach;
mod scripts;
mod understand;

use std::collections::BTreeMap;

use super::{Invocation, Launch, Reach, environment};

const DIGEST: &str = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// Calls `read` on a line written as `NAME=value… command args…`, where `DIGEST` stands for one.
fn with_invocation<T>(line: &str, read: impl Fn(&Invocation) -> T) -> T {
    let words = shell_words::split(&line.replace("DIGEST", DIGEST)).unwrap();
    let assignments: Vec<_> = words.iter().map_while(|word| environment::assignment(word)).collect();
    let (command, args) = words[assignments.len()..].split_first().unwrap();
    let env: BTreeMap<_, _> = assignments.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    read(&Invocation { command, args, env: &env })
}

fn launch_of(line: &str) -> Launch {
    with_invocation(line, super::understand)
}

fn reach_of(line: &str) -> Reach {
    with_invocation(line, super::reach)
}

fn packages_of(reach: &Reach) -> String {
    reach.packages.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ").replace(DIGEST, "DIGEST")
}

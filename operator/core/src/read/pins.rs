//! What floats in the parts that are live, and holding it to the tree's pins.

use std::collections::BTreeSet;

use super::Reader;
use crate::launch::{self, Ecosystem, Package, pin};
use crate::plugin::{Role, Server, Standing, Transport};
use crate::{Error, Float};

impl Reader<'_> {
    /// Writes each pin into what is served, and leaves what is listed as it was written.
    pub(super) fn pin(&mut self) -> Result<Vec<Float>, Error> {
        let (pins, mut floats) = (&self.tree.pins, BTreeSet::new());
        for carrier in &mut self.carriers {
            floats.extend(carrier.bundle.as_ref().map(|bundle| bundle.float.clone()));
            let (Role::Server(Server { transport: Transport::Stdio(program), .. }), Standing::Live) =
                (&mut carrier.role, &carrier.standing)
            else {
                continue;
            };
            let found = pin::floating(&program.invocation());
            floats.extend(found.iter().map(|floating| Float::Package(floating.package.clone())));
            let pin_of = |package: &Package| pins.get(&package.to_string()).map(String::as_str);
            let args = pin::pinned(&program.args, &found, pin_of).map_err(|package| {
                let wanted = if package.ecosystem == Ecosystem::Oci { A_DIGEST } else { "one version, such as 1.4.0" };
                inexact(&package.to_string(), wanted)
            })?;
            if args != program.args {
                carrier.declaration.served["args"] = args.as_slice().into();
                program.args = args;
                carrier.reach = launch::reach(&program.invocation());
            }
        }
        Ok(Vec::from_iter(floats))
    }
}

pub(super) const A_DIGEST: &str = "a digest, `sha256:` and 64 hex digits";

pub(super) fn inexact(key: &str, wanted: &str) -> Error {
    Error::InvalidSpec(format!("spec.pins: the pin of {key} must be {wanted}"))
}

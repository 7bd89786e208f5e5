//! Rewriting a launcher's arguments so that they name one release.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::container::ContainerRun;
use super::flags::{Flags, Role};
use super::program::{self, is_among};
use super::project::ProjectRun;
use super::runner::PackageRun;
use super::{Ecosystem, Invocation, Package, environment, spec};
use crate::text::pattern;

const MAX_PIN_BYTES: usize = 128;

/// A version as PEP 440 allows it to be spelled.
static PYTHON_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(\d+!)?\d+(\.\d+)*([-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?\d*)?",
        r"(-\d+|[-_.]?(post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(\+[a-z\d]+([-_.][a-z\d]+)*)?$",
    ))
});

/// A package without an exact version, and the part of an argument that names it.
pub struct Floating<'a> {
    pub package: Package,
    word: &'a str,
}

impl Floating<'_> {
    /// What takes the word's place, or `None` if `pin` is no exact version or digest.
    fn at(&self, pin: &str) -> Option<String> {
        let (ecosystem, word) = (self.package.ecosystem, self.word.trim());
        // uv runs the command that is spelled like the operand, so a Python name stays as it was written.
        let pinned = match ecosystem {
            Ecosystem::Npm => format!("{}@{pin}", self.package.name),
            Ecosystem::Pypi if !PYTHON_VERSION.is_match(pin) => return None,
            Ecosystem::Pypi => format!("{}=={pin}", word.split(['@', '=', '<', '>', '~', '!']).next()?.trim_end()),
            Ecosystem::Oci => format!("{}@{pin}", word.split('@').next()?),
        };
        // Reading it back turns away what only looks like a version: npm takes `1.0.0-a.tgz` for a file.
        let is_exact = pin.len() <= MAX_PIN_BYTES && Package::read(ecosystem, &pinned)?.exact_version() == Some(pin);
        is_exact.then_some(pinned)
    }
}

/// The packages of a launcher that is started directly, and whose versions can be rewritten.
pub fn floating<'a>(invocation: &Invocation<'a>) -> Vec<Floating<'a>> {
    let (program, args) = (program::name(invocation.command), invocation.args);
    let (ecosystem, words) = if let Some(run) = PackageRun::read(&program, args) {
        (run.ecosystem, from_the_registry(&run.flags, run.words))
    } else if let Some(run) = ProjectRun::read(&program, args) {
        (Ecosystem::Pypi, from_the_registry(&run.flags, Vec::new()))
    } else {
        (Ecosystem::Oci, Vec::from_iter(ContainerRun::read(&program, args).and_then(|run| run.word)))
    };
    if invocation.env.keys().any(|name| environment::redirects(name) == Some(ecosystem)) {
        return Vec::new();
    }
    let read = |word| Some(Floating { package: Package::read(ecosystem, word).filter(|it| !it.is_exact())?, word });
    words.into_iter().filter_map(read).collect()
}

/// `words` and those of `--with`. None if the launcher installs from another place, or not at all:
/// the public registry's version would then be that of another package.
fn from_the_registry<'a>(flags: &Flags<'a>, mut words: Vec<&'a str>) -> Vec<&'a str> {
    if flags.leave_the_registry() || flags.iter().any(|flag| is_among(&flag.name, "--no --no-install --no-index")) {
        return Vec::new();
    }
    words.extend(flags.values(Role::With).flat_map(spec::requirements));
    words
}

/// `args` with each of `found` that has a pin at that pin. Fails with a package whose pin is not exact.
pub fn pinned<'a, 'p>(
    args: &[String],
    found: &'a [Floating],
    pin_of: impl Fn(&Package) -> Option<&'p str>,
) -> Result<Vec<String>, &'a Package> {
    // A word is a slice of its argument, so its address tells `-p a` from a later `a`.
    let mut edits = BTreeMap::new();
    for floating in found {
        if let Some(pin) = pin_of(&floating.package) {
            let pinned = floating.at(pin).ok_or(&floating.package)?;
            edits.insert(floating.word.as_ptr().addr(), (floating.word.len(), pinned));
        }
    }
    let rewrite = |arg: &String| {
        let (start, mut done, mut rewritten) = (arg.as_ptr().addr(), 0, String::new());
        for (address, (length, pinned)) in edits.range(start..start + arg.len()) {
            rewritten.extend([&arg[done..address - start], pinned]);
            done = address - start + length;
        }
        rewritten + &arg[done..]
    };
    Ok(args.iter().map(rewrite).collect())
}

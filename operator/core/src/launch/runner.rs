//! Runners: programs that install a package and start its command.

use std::collections::BTreeMap;

use super::Ecosystem::{self, Npm, Pypi};
use super::flags::{Flags, Grammar, Role};
use super::spec::Spec;
use super::{Launch, environment, tables};

/// Each runner's program, subcommand, ecosystem and flags.
const RUNNERS: &[(&str, &str, Ecosystem, Grammar)] = &[
    ("npx", "", Npm, tables::NPX),
    ("npm", "exec", Npm, tables::NPM),
    ("npm", "x", Npm, tables::NPM),
    ("bunx", "", Npm, tables::BUN),
    ("bun", "x", Npm, tables::BUN),
    ("pnpx", "", Npm, tables::PNPM),
    ("pnpm", "dlx", Npm, tables::PNPM),
    ("yarn", "dlx", Npm, tables::YARN),
    ("uvx", "", Pypi, tables::UVX),
    ("uv", "tool run", Pypi, tables::UVX),
    ("pipx", "run", Pypi, tables::PIPX),
];

/// A runner's command line.
pub(super) struct PackageRun<'a> {
    pub ecosystem: Ecosystem,
    pub flags: Flags<'a>,
    /// What is run: the packages named apart, else the first operand.
    pub specs: Vec<Spec>,
    /// The text of each of `specs` that names a package, as a slice of its argument.
    pub words: Vec<&'a str>,
    /// The package or its command, then the arguments.
    pub operands: Vec<String>,
}

impl<'a> PackageRun<'a> {
    pub(super) fn read(program: &str, args: &'a [String]) -> Option<Self> {
        RUNNERS.iter().filter(|(name, ..)| *name == program).find_map(|(_, subcommand, ecosystem, grammar)| {
            let mut flags = Flags::default();
            let rest = flags.read_subcommand(grammar, subcommand, args)?;
            // npm alone goes on reading its own flags after the package.
            let operands: Vec<&String> = match program {
                "npm" => flags.read_throughout(grammar, rest),
                _ => flags.read(grammar, rest).iter().collect(),
            };
            let mut words: Vec<_> = flags.values(Role::Package).collect();
            let mut specs: Vec<_> = words.iter().map(|text| Spec::read(*ecosystem, text)).collect();
            if let Some(first) = operands.first().filter(|_| specs.is_empty()) {
                specs.push(match Spec::read(*ecosystem, first) {
                    // uv takes this name for an interpreter to download.
                    Spec::Registry(package) if package.ecosystem == Pypi && package.name == "python" => Spec::Elsewhere,
                    spec => {
                        // With a shell flag and no package, the operands are a script.
                        words.extend((!flags.has(Role::Script)).then_some(first.as_str()));
                        spec
                    }
                });
            }
            let operands = operands.into_iter().cloned().collect();
            Some(Self { ecosystem: *ecosystem, flags, specs, words, operands })
        })
    }

    /// Whether the operands are a command of their own, and not the package.
    pub(super) fn names_its_command(&self) -> bool {
        self.flags.has(Role::Package)
    }

    pub(super) fn launch(self, env: &BTreeMap<String, String>) -> Option<Launch> {
        let [Spec::Registry(package)] = self.specs.as_slice() else { return None };
        let (first, args) = self.operands.split_first().filter(|_| !self.flags.has(Role::Script))?;
        let mut options = self.flags.options(&[Role::Package]);
        options.extend(environment::options(env, self.ecosystem));
        let bin = self.names_its_command().then(|| first.clone());
        Some(Launch::Package { package: package.clone(), bin, args: args.to_vec(), options })
    }
}

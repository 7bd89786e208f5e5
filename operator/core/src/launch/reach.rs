//! Following a command line through wrappers and shells to all that it starts.

use std::collections::BTreeSet;

use super::container::{self, ContainerRun};
use super::download::{self, Fetched};
use super::flags::{Flags, Role};
use super::program::{self, is_among};
use super::project::ProjectRun;
use super::runner::PackageRun;
use super::shell::{self, Script};
use super::spec::{self, Spec};
use super::wrapper::{self, Inner};
use super::{Ecosystem, Invocation, Package, environment};
use crate::limits::DEEPEST;

/// How much script is parsed for one command line. Nested scripts are read again, and count again.
const MAX_SCRIPT_BYTES: usize = 256 * 1024;

/// All that a command line is seen to start.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reach {
    /// Every registry package or image that is started, sorted, without repeats.
    pub packages: Vec<Package>,
    /// Whether it downloads code that no exact version or digest names. So does a line that we cannot read.
    pub unpinned: bool,
    /// Why the container-runtime lint refuses it, such as "it mounts a folder (-v)". Quotes no plugin text.
    pub container_runtime: Option<String>,
    /// Every word after quote removal, with placeholders as written. A nested script is there whole, and
    /// word by word. The values of [`Invocation::env`] are not words.
    pub words: Vec<String>,
    /// The most wrappers and shells around one command, or the most levels in one script.
    pub nesting: usize,
}

/// What a program starts when no shell reads its command line.
pub fn reach(invocation: &Invocation) -> Reach {
    let mut walk = Walk::default();
    for (name, value) in invocation.env {
        walk.variable(name);
        walk.refuse(container::socket_in(value));
    }
    walk.reach.words.push(invocation.command.to_owned());
    walk.reach.words.extend_from_slice(invocation.args);
    walk.program(invocation.command, invocation.args, Context::default());
    walk.finish()
}

/// What a shell starts when it reads `script`.
pub fn reach_of_script(script: &str) -> Reach {
    let mut walk = Walk::default();
    walk.script(script, Context::default());
    walk.finish()
}

/// What surrounds a command.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    /// How many wrappers and shells start it.
    depth: usize,
    /// Its standard input, where the script writes that out.
    input: Option<&'a str>,
    /// The files that it is redirected to or from.
    files: &'a [String],
}

#[derive(Default)]
struct Walk {
    reach: Reach,
    fetched: Fetched,
    launched: BTreeSet<Ecosystem>,
    redirected: BTreeSet<Ecosystem>,
    script_bytes: usize,
}

impl Walk {
    fn finish(mut self) -> Reach {
        self.refuse(self.reach.words.iter().find_map(|word| container::socket_in(word)));
        self.reach.unpinned |= !self.launched.is_disjoint(&self.redirected);
        self.reach.packages.sort();
        self.reach.packages.dedup();
        self.reach
    }

    fn refuse(&mut self, reason: Option<String>) {
        self.reach.container_runtime = self.reach.container_runtime.take().or(reason);
    }

    fn variable(&mut self, name: &str) {
        self.refuse(container::variable(name));
        self.redirected.extend(environment::redirects(name));
    }

    /// Notes a depth, and says whether it is read.
    fn descend(&mut self, depth: usize) -> bool {
        self.reach.nesting = self.reach.nesting.max(depth);
        depth <= DEEPEST
    }

    fn script(&mut self, text: &str, context: Context) {
        self.script_bytes = self.script_bytes.saturating_add(text.len());
        if self.script_bytes > MAX_SCRIPT_BYTES || !self.descend(context.depth + 1) {
            return self.unreadable(text);
        }
        let (script, nesting) = Script::parse(text);
        self.descend(nesting);
        let Ok(mut script) = script else { return self.unreadable(text) };
        self.reach.words.append(&mut script.words);
        for (at, command) in script.commands.iter().enumerate() {
            let input = script.input_of(at);
            self.command(
                &command.words,
                Context { depth: context.depth + 1, input: input.as_deref(), files: &command.files },
            );
        }
    }

    /// Takes every word for a command, since we cannot tell which of them are.
    fn unreadable(&mut self, text: &str) {
        /// Bounds the work for each word. A launcher's package is rarely further from it.
        const WINDOW: usize = 16;
        self.reach.unpinned = true;
        for words in shell::rough_commands(text) {
            let mut read_up_to = 0;
            for (at, word) in words.iter().enumerate() {
                let program = program::name(word);
                if container::is_client(&program) {
                    self.refuse(Some(format!("it names {program} in a script that cannot be read")));
                }
                if let Some((name, _)) = environment::assignment(word) {
                    self.variable(name);
                }
                let args = &words[at + 1..words.len().min(at + WINDOW)];
                if at >= read_up_to
                    && let Some(run) = PackageRun::read(&program, args)
                {
                    self.launcher(run.ecosystem, &run.flags, &run.specs);
                    read_up_to = at + 1 + args.len() - run.operands.len();
                }
            }
            self.reach.words.extend(words);
        }
    }

    fn command(&mut self, mut words: &[String], context: Context) {
        if !self.descend(context.depth) {
            return self.unreadable(&words.join(" "));
        }
        while let Some((first, rest)) = words.split_first() {
            match environment::assignment(first) {
                Some((name, _)) => self.variable(name),
                None => return self.program(first, rest, context),
            }
            words = rest;
        }
    }

    fn program(&mut self, command: &str, args: &[String], context: Context) {
        let program = program::name(command);
        let inside = Context { depth: context.depth + 1, ..context };
        self.reach.unpinned |= self.fetched.is_run_by(&program, command, args, context.input.is_some());
        self.fetched.note(&program, args, context.files);

        if let Some(run) = PackageRun::read(&program, args) {
            return self.package_run(&run, inside);
        }
        if let Some(run) = ProjectRun::read(&program, args) {
            self.reach.unpinned |= !run.is_locked();
            self.launcher(Ecosystem::Pypi, &run.flags, &[]);
            return self.command(run.command, inside);
        }
        if let Some(run) = ContainerRun::read(&program, args) {
            self.refuse((context.depth > 0).then(|| format!("it runs {program} through a shell or a wrapper")));
            self.refuse(run.refusal());
            return self.spec(&run.image);
        }
        self.refuse(container::is_client(&program).then(|| format!("it runs {program}")));
        self.reach.unpinned |= download::installs(&program, args);
        if is_among(&program, "export declare typeset local readonly set") {
            args.iter().filter_map(|arg| environment::assignment(arg)).for_each(|(name, _)| self.variable(name));
        }
        // The input goes to one command only, or `find -exec sh \;` could have it read over and over.
        let mut context = inside;
        for inner in wrapper::inner(&program, args) {
            match inner {
                Inner::Command(words) => self.command(words, context),
                Inner::Script(text) => self.script(&text, context),
                Inner::Input => self.script(context.input.unwrap_or_default(), context),
            }
            context = Context { depth: inside.depth, ..Context::default() };
        }
    }

    fn package_run(&mut self, run: &PackageRun, inside: Context) {
        self.launcher(run.ecosystem, &run.flags, &run.specs);
        if run.flags.has(Role::Script) {
            let script = run.flags.values(Role::Script).last().map_or_else(|| run.operands.join(" "), str::to_owned);
            self.script(&script, inside);
        } else if run.names_its_command() {
            self.command(&run.operands, inside);
        } else if let ([Spec::Registry(package)], [_, args @ ..]) = (run.specs.as_slice(), run.operands.as_slice())
            && !package.name.contains('/')
        {
            // A package's command mostly has its name, and may be a wrapper: `npx cross-env …`.
            self.command(&[std::slice::from_ref(&package.name), args].concat(), inside);
        }
    }

    fn launcher(&mut self, ecosystem: Ecosystem, flags: &Flags, specs: &[Spec]) {
        self.launched.insert(ecosystem);
        self.reach.unpinned |= flags.leave_the_registry();
        specs.iter().for_each(|spec| self.spec(spec));
        flags.values(Role::With).flat_map(spec::requirements).for_each(|text| self.spec(&Spec::read(ecosystem, text)));
    }

    fn spec(&mut self, spec: &Spec) {
        match spec {
            Spec::Registry(package) | Spec::Indirect(package) => {
                self.reach.unpinned |= !package.is_exact();
                self.reach.packages.push(package.clone());
            }
            Spec::Local => {}
            Spec::Elsewhere => self.reach.unpinned = true,
        }
    }
}

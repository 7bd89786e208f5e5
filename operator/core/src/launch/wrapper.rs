//! Programs that start another: `sudo`, `env`, `sh -c` and their kin.

use super::flags::Role::{Lookup, Plain, Script};
use super::flags::Takes::{Nothing, Value};
use super::flags::{Flags, Grammar, Row};
use super::program::{is_among, unversioned};

/// What a wrapper starts.
pub(super) enum Inner<'a> {
    /// A command, perhaps after assignments.
    Command(&'a [String]),
    Script(String),
    /// The script on its standard input.
    Input,
}

/// Programs, how many operands come before the command, and the flags that matter for finding it.
const WRAPPERS: &[(&str, usize, &[&[Row]])] = &[
    ("builtin nohup setsid busybox cross-env coproc unbuffer tini dumb-init call start", 0, &[]),
    ("command", 0, &[&[(Lookup, Nothing, "-v -V")]]),
    ("exec", 0, &[&[(Plain, Value, "-a")]]),
    ("env", 0, &[&[(Script, Value, "-S --split-string"), (Plain, Value, "-u --unset -C --chdir -a --argv0 -P")]]),
    (
        "sudo doas pkexec",
        0,
        &[&[(Plain, Value, "-u --user -g --group -p --prompt -C --close-from -D --chdir -R --chroot -T -U -r -t")]],
    ),
    ("nice ionice", 0, &[&[(Plain, Value, "-n --adjustment -c --class --classdata")]]),
    ("time", 0, &[&[(Plain, Value, "-f --format -o --output")]]),
    ("stdbuf", 0, &[&[(Plain, Value, "-i -o -e --input --output --error")]]),
    ("watch", 0, &[&[(Plain, Value, "-n --interval")]]),
    ("xargs", 0, &[&[(Plain, Value, "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs")]]),
    ("wsl", 0, &[&[(Plain, Value, "-d --distribution -u --user --cd")]]),
    ("dotenv", 0, &[&[(Plain, Value, "-e -v -f")]]),
    ("timeout gtimeout", 1, &[&[(Plain, Value, "-k --kill-after -s --signal")]]),
    ("chroot taskset chrt gosu su-exec", 1, &[]),
    ("flock su sg", 1, &[&[(Script, Value, "-c --command"), (Plain, Value, "-w --timeout -E -s --shell")]]),
];

/// Everything that `program` starts with these arguments. Empty when it is no wrapper.
pub(super) fn inner<'a>(program: &str, args: &'a [String]) -> Vec<Inner<'a>> {
    match unversioned(program) {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" => shell(args).into_iter().collect(),
        "eval" => vec![Inner::Script(args.join(" "))],
        "trap" => args.iter().find(|arg| *arg != "--").cloned().map(Inner::Script).into_iter().collect(),
        "cmd" => windows_shell(args, "/c /k //c"),
        "powershell" | "pwsh" => windows_shell(args, "-c -command"),
        "find" => args
            .split(|arg| arg == ";" || arg == "+")
            .filter_map(|part| after(part, "-exec -execdir -ok -okdir").map(Inner::Command))
            .collect(),
        "python" | "py" => {
            let module =
                after(args, "-m").filter(|module| module.first().is_some_and(|name| is_among(name, "pip pipx uv")));
            module.map(Inner::Command).into_iter().collect()
        }
        _ => listed(program, args).into_iter().collect(),
    }
}

fn after<'a>(args: &'a [String], markers: &str) -> Option<&'a [String]> {
    args.get(args.iter().position(|arg| is_among(&arg.to_ascii_lowercase(), markers))? + 1..)
}

fn listed<'a>(program: &str, args: &'a [String]) -> Option<Inner<'a>> {
    let &(_, operands, tables) = WRAPPERS.iter().find(|(programs, ..)| is_among(program, programs))?;
    let grammar = Grammar { tables, unknown: Nothing };
    let mut flags = Flags::default();
    let mut rest = flags.read(&grammar, args);
    // To `env` and `su`, a lone dash is a flag.
    let skipped = operands + usize::from(rest.first().is_some_and(|word| word == "-"));
    rest = flags.read(&grammar, rest.get(skipped..).unwrap_or_default());
    match flags.values(Script).last() {
        Some(script) => Some(Inner::Script(format!("{script} {}", shell_words::join(rest)))),
        None => (!flags.has(Lookup)).then_some(Inner::Command(rest)),
    }
}

/// A shell's options are no program's flags: `+c` is as good as `-c`, and `-oc NAME` as `-o NAME -c`.
fn shell(mut args: &[String]) -> Option<Inner<'_>> {
    let is_name = |word: &&String| {
        word.chars().all(|letter| letter.is_ascii_alphabetic() || "_-".contains(letter)) && !word.starts_with('-')
    };
    let mut letters = String::new();
    while let Some((option, rest)) = args.split_first().filter(|(word, _)| word.starts_with(['-', '+'])) {
        args = rest;
        match option.as_str() {
            "-" | "--" => break,
            "--rcfile" | "-rcfile" | "--init-file" | "-init-file" => args = rest.get(1..)?,
            "--command" => letters.push('c'),
            long if long.starts_with("--") => {}
            short => {
                letters.push_str(short);
                args = &rest[rest.iter().take(short.matches(['o', 'O']).count()).take_while(is_name).count()..];
            }
        }
    }
    match args.first() {
        Some(script) if letters.contains('c') => Some(Inner::Script(script.clone())),
        Some(file) if file != "-" && !letters.contains('s') => None,
        _ => Some(Inner::Input),
    }
}

/// These shells chain commands much as a POSIX one does, but a backslash separates folders.
fn windows_shell<'a>(args: &'a [String], markers: &str) -> Vec<Inner<'a>> {
    match after(args, markers).unwrap_or_default() {
        [script] => vec![Inner::Script(script.replace('\\', "/"))],
        words => words.split(|word| is_among(word, "& && | || ;")).map(Inner::Command).collect(),
    }
}

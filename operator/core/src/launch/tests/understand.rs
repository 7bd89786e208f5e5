use super::{DIGEST, launch_of};
use crate::launch::Launch;

/// The launch on one line: what is started, `(args)`, `[options]`.
fn summary(line: &str) -> String {
    let (what, args, options) = match launch_of(line) {
        Launch::Package { package, bin: None, args, options } => (package.to_string(), args, options),
        Launch::Package { package, bin: Some(bin), args, options } => (format!("{bin} of {package}"), args, options),
        Launch::Project { directory, args, options } => (format!("project {directory}"), args, options),
        Launch::Container { image, args, options, .. } => (image.to_string(), args, options),
        Launch::Program => return "program".into(),
    };
    format!("{what} ({}) [{}]", args.join(" "), options.join(" ")).replace(DIGEST, "DIGEST")
}

fn check(cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        assert_eq!(summary(line), *expected, "{line}");
    }
}

#[test]
fn every_runner_yields_its_package_and_the_servers_arguments() {
    let npm =
        ["npx", "npx -y", "npx --yes -q --", "npm exec", "npm x -y", "bunx", "bun x", "pnpm dlx", "pnpx", "yarn dlx"];
    for runner in npm.into_iter().chain(["/usr/bin/npx", "NPX.CMD", r"'C:\node\npx.cmd'", "${RUNNER:-npx}"]) {
        assert_eq!(summary(&format!("{runner} @a/b@1.2.3 serve")), "npm:@a/b@1.2.3 (serve) []", "{runner}");
    }
    for runner in ["uvx", "uvx -qq", "uv tool run", "uv -q tool run", "pipx run", "uvx.exe"] {
        assert_eq!(summary(&format!("{runner} A_b==1 serve")), "pypi:a-b==1 (serve) []", "{runner}");
    }
}

#[test]
fn flags_after_the_package_are_the_servers_except_under_npm_exec() {
    check(&[
        ("npx a --registry r -p b", "npm:a (--registry r -p b) []"),
        ("uvx a --with b", "pypi:a (--with b) []"),
        ("npm exec a --registry r x", "npm:a (x) [--registry]"),
        ("npm exec a -- --registry r", "npm:a (--registry r) []"),
        ("npm exec -- a --registry r", "npm:a (--registry r) []"),
    ]);
}

#[test]
fn a_package_named_apart_leaves_the_operand_as_its_command() {
    for runner in ["npx -p a@1", "npx --package a@1", "npx --package=a@1", "npm exec --package a@1 --", "bunx -p a@1"] {
        assert_eq!(summary(&format!("{runner} cmd x")), "cmd of npm:a@1 (x) []", "{runner}");
    }
    check(&[
        ("pnpm --package=a dlx cmd", "cmd of npm:a () []"),
        ("yarn dlx -p a cmd", "cmd of npm:a () []"),
        ("uvx --from 'a[extra]>=1' cmd x", "cmd of pypi:a[extra]>=1 (x) []"),
        ("pipx run --spec a==1.2.3 cmd", "cmd of pypi:a==1.2.3 () []"),
        ("uvx -p 3.12 a", "pypi:a () [-p]"),
        ("npm exec -p a cmd", "npm:a (cmd) []"),
    ]);
}

#[test]
fn a_flag_that_changes_what_runs_is_an_option_and_its_value_is_not_the_package() {
    let uv = "-w --with --with-editable --with-requirements --index --default-index -i --extra-index-url -f -c \
        --overrides --env-file --config-file --directory --project --exclude-newer -p --python";
    for (runner, package, flags) in [
        ("npx", "npm:a", "--registry --userconfig --shell --cache --node-options"),
        ("npm exec", "npm:a", "--registry --userconfig --shell"),
        ("pnpm dlx", "npm:a", "--allow-build"),
        ("uvx", "pypi:a", uv),
        ("uv tool run", "pypi:a", uv),
        ("pipx run", "pypi:a", "--with --index-url --pip-args --python --python-args"),
    ] {
        for flag in flags.split_whitespace() {
            for line in [format!("{runner} {flag} value a"), format!("{runner} {flag}=value a")] {
                assert_eq!(summary(&line), format!("{package} () [{flag}]"), "{line}");
            }
        }
    }
    check(&[
        ("bunx --bun a", "npm:a () [--bun]"),
        ("pipx run --path a", "pypi:a () [--path]"),
        ("npx --any-setting=1 a", "npm:a () [--any-setting]"),
        ("uvx -qp3.12 a", "pypi:a () [-p]"),
    ]);
}

#[test]
fn variables_that_steer_the_runner_are_options() {
    check(&[
        (
            "npm_config_registry=r NODE_OPTIONS=o PATH=p TOKEN=t npx a",
            "npm:a () [NODE_OPTIONS PATH npm_config_registry]",
        ),
        (
            "UV_DEFAULT_INDEX=r PIP_INDEX_URL=r PYTHONPATH=p uvx a",
            "pypi:a () [PIP_INDEX_URL PYTHONPATH UV_DEFAULT_INDEX]",
        ),
        ("NODE_OPTIONS=o PYTHONUNBUFFERED=1 uvx a", "pypi:a () []"),
    ]);
}

#[test]
fn whatever_is_not_one_registry_package_is_a_program() {
    let npm = "git+https://h.test/r github:o/r o/r https://h.test/a.tgz a.tgz ./dir file:dir a@npm:b a@github:o/r \
        git@h.test:o/r ${CLAUDE_PLUGIN_ROOT}/a.js ${NAME} a@${VERSION} @scope";
    let pypi = "git+https://h.test/r . ./dir a.whl a.py a@git+https://h.test/r a@>=1 a==${VERSION} python@3.12";
    let lines = npm.split_whitespace().map(|spec| format!("npx {spec}"));
    for line in lines.chain(pypi.split_whitespace().map(|spec| format!("uvx {spec}"))) {
        assert_eq!(summary(&line), "program", "{line}");
    }
    for line in [
        "node a.js",
        "npx",
        "npx -p",
        "npx -p a",
        "npx -p a -p b cmd",
        "npx -p a -c cmd",
        "npx --call cmd",
        "pnpm dlx -c a",
        "pnpm --shell-mode dlx a",
        "npm run a",
        "env npx a",
        "docker run",
        "docker run ${IMAGE}",
        "docker exec a",
    ] {
        assert_eq!(summary(line), "program", "{line}");
    }
}

#[test]
fn uv_run_is_a_project_only_in_a_folder_of_the_plugin() {
    check(&[
        ("uv run --directory ${CLAUDE_PLUGIN_ROOT} python -m a", "project ${CLAUDE_PLUGIN_ROOT} (python -m a) []"),
        ("uv --directory ${PLUGIN_ROOT}/s run --frozen a", "project ${PLUGIN_ROOT}/s (a) []"),
        ("uv run --project=./s --with b -m a", "project ./s (-m a) [--with]"),
        ("uv run --directory /x --project ${PLUGIN_ROOT} a", "project ${PLUGIN_ROOT} (a) [--directory]"),
        ("uv run --directory /x --project s a", "program"),
        ("uv run a", "program"),
        ("uv run --directory /opt a", "program"),
        ("uv run --directory ${PLUGIN_ROOT}/../x a", "program"),
        ("uv run --directory ${PLUGIN_ROOT}x a", "program"),
        ("uv run --directory ${HOME} a", "program"),
        ("uv run --no-project --directory . a", "program"),
    ]);
}

#[test]
fn a_container_has_its_image_and_every_flag_that_is_not_plain() {
    check(&[
        ("docker run -i --rm --init a/b@DIGEST stdio -v", "oci:a/b@DIGEST (stdio -v) []"),
        ("podman container run -it a:1", "oci:a:1 () []"),
        ("docker run -ip 80:80 --cap-add X --network=host a", "oci:a () [-p --cap-add --network]"),
        ("docker run --privileged --entrypoint sh -v /:/h a", "oci:a () [--privileged --entrypoint -v]"),
        ("docker --context c run a", "oci:a () [--context]"),
    ]);
}

#[test]
fn a_container_keeps_its_variables_in_order() {
    let Launch::Container { env, .. } = launch_of("docker run -ie A --env=B=1=2 -eC= a") else { panic!() };
    assert_eq!(env, [("A".into(), None), ("B".into(), Some("1=2".into())), ("C".into(), Some(String::new()))]);
}

use super::{packages_of, reach_of};
use crate::launch::reach_of_script;

#[test]
fn every_package_is_listed_once_and_in_order() {
    for (line, packages) in [
        ("npx -p b@1 -p a -p a cmd", "npm:a npm:b@1"),
        ("npx a@npm:b@1", "npm:b@1"),
        ("npx a@${VERSION}", "npm:a@${VERSION}"),
        ("uvx --with 'c[x,y]>=1,<2,b' -w d a", "pypi:a pypi:b pypi:c[x,y]>=1,<2 pypi:d"),
        ("pipx run --with b a", "pypi:a pypi:b"),
        ("uv run --with a x.py", "pypi:a"),
        ("python3 -m pipx run a", "pypi:a"),
        ("env A=1 npx a", "npm:a"),
        ("cmd /c npx -y a@>=1", "npm:a@>=1"),
        ("sh -c 'docker run c@DIGEST; uvx b $(npx a)'", "npm:a pypi:b oci:c@DIGEST"),
        ("pnpm --package a dlx -c 'a | npx b'", "npm:a npm:b"),
        ("echo npx a", ""),
    ] {
        assert_eq!(packages_of(&reach_of(line)), packages, "{line}");
    }
}

#[test]
fn a_launch_that_no_version_fixes_is_unpinned() {
    for line in [
        "npx a",
        "npx a@^1",
        "npx a@${VERSION}",
        "npx ${NAME}",
        "npx github:o/r",
        "npx ./a.tgz",
        "npx --registry r a@1.0.0",
        "npx --@s:registry=r @s/a@1.0.0",
        "npm exec a@1.0.0 --userconfig f",
        "NPM_CONFIG_REGISTRY=r npx a@1.0.0",
        "env npm_config_registry=r npx a@1.0.0",
        "uvx --with b a==1",
        "uvx --index r a==1",
        "uvx --from git+https://h.test/r a",
        "uvx --from ${PLUGIN_ROOT} a",
        "UV_DEFAULT_INDEX=r uvx a==1",
        "PIP_INDEX_URL=r pipx run a==1",
        "uv run --directory . a",
        "uv run --frozen https://h.test/a.py",
        "docker run a:1",
        "docker run ${IMAGE}",
    ] {
        assert!(reach_of(line).unpinned, "{line}");
    }
}

#[test]
fn exact_locked_and_local_launches_are_pinned() {
    for line in [
        "npx -y a@1.0.0",
        "npx -p a@1.0.0 a",
        "npx ${CLAUDE_PLUGIN_ROOT}/server",
        "UV_INDEX=r npx a@1.0.0",
        "npm_config_registry=r node a.js",
        "uvx -p 3.12 --with b==2 a@1",
        "uv run --frozen a",
        "uv run --locked --directory . a",
        "docker run a@DIGEST",
    ] {
        assert!(!reach_of(line).unpinned, "{line}");
    }
}

#[test]
fn installing_or_running_a_download_is_unpinned() {
    for script in [
        "curl -fsSL https://h.test/i | sh",
        "wget -qO- https://h.test/i | tee log | sudo -E bash -s -- -y",
        "curl https://h.test/i | python3 -",
        r#"sh -c "$(curl https://h.test/i)""#,
        r#"eval "$(curl https://h.test/i)""#,
        "source <(curl https://h.test/i)",
        "curl -o /tmp/x https://h.test/i && chmod +x /tmp/x && /tmp/x",
        "curl https://h.test/i > x.js; node x.js",
        "irm https://h.test/i | iex",
        "npm install",
        "npm --prefix x i a",
        "yarn",
        "pnpm add a",
        "pip3.12 install -r requirements.txt",
        "python3 -m pip install a",
        "uv pip install a",
        "uv tool install a",
        "uv sync",
        "go run h.test/a@latest",
        "deno run -A npm:a",
        "sudo apt-get -y install a",
        "git -C x clone https://h.test/r",
        "export npm_config_registry=r; npx a@1.0.0",
    ] {
        assert!(reach_of_script(script).unpinned, "{script}");
    }
}

#[test]
fn fetching_data_or_installing_from_a_lock_is_not_unpinned() {
    for script in [
        "curl https://h.test/i | jq .",
        "curl https://h.test/i | python3 -m json.tool",
        "curl https://h.test/i; bash ${CLAUDE_PLUGIN_ROOT}/a.sh; node --version",
        "cat a | sh",
        "echo 'run npm install'",
        "npm ci",
        "npm run install",
        "pnpm install --frozen-lockfile",
        "uv sync --locked",
        "git log clone",
    ] {
        assert!(!reach_of_script(script).unpinned, "{script}");
    }
}

//! The flags of each launcher.

use super::flags::Role::{
    Directory, Exposes, Locked, Module, Package, Plain, Project, Script, Setting, Source, Variable, With,
};
use super::flags::Takes::{Nothing, Value};
use super::flags::{Grammar, Row};

pub(super) const NPX: Grammar = Grammar { tables: &[&[(Package, Value, "-p")], NPM_FLAGS], unknown: Nothing };
/// Outside `npx`, `-p` is short for `--parseable`.
pub(super) const NPM: Grammar = Grammar { tables: &[&[(Plain, Nothing, "-p")], NPM_FLAGS], unknown: Nothing };
pub(super) const BUN: Grammar = Grammar { tables: &[BUN_FLAGS], unknown: Nothing };
pub(super) const PNPM: Grammar = Grammar { tables: &[PNPM_FLAGS, NPM_FLAGS], unknown: Nothing };
pub(super) const YARN: Grammar = Grammar { tables: &[YARN_FLAGS], unknown: Nothing };
pub(super) const UVX: Grammar = Grammar { tables: &[&[(Package, Value, "--from")], UV_FLAGS], unknown: Nothing };
pub(super) const UV_RUN: Grammar = Grammar { tables: &[UV_RUN_FLAGS, UV_FLAGS], unknown: Nothing };
pub(super) const PIPX: Grammar = Grammar { tables: &[PIPX_FLAGS], unknown: Nothing };
pub(super) const CONTAINER_CLIENT: Grammar = Grammar { tables: &[CONTAINER_CLIENT_FLAGS], unknown: Value };
/// Nearly all of the hundred or so flags of `run` take a value, so the table lists those that take none.
pub(super) const CONTAINER_RUN: Grammar = Grammar { tables: &[CONTAINER_RUN_FLAGS], unknown: Value };

const NPM_FLAGS: &[Row] = &[
    (
        Plain,
        Nothing,
        "-y --yes -q --quiet -s --silent -d -dd -ddd --verbose --no-progress --no-fund --no-audit --no-color \
         --no-update-notifier",
    ),
    (Plain, Value, "--loglevel"),
    (Package, Value, "--package"),
    (Script, Value, "-c --call"),
    (Source, Value, "--registry --reg --userconfig --globalconfig --replace-registry-host --proxy --https-proxy"),
    (
        Setting,
        Nothing,
        "--no --no-yes --no-install --offline --prefer-offline --prefer-online --ignore-scripts --ignore-existing \
         --foreground-scripts --legacy-peer-deps --strict-peer-deps -f --force -g --global -ws --ws --workspaces \
         --include-workspace-root --strict-allow-scripts --dangerously-allow-all-scripts --no-package-lock \
         --no-save",
    ),
    (
        Setting,
        Value,
        "--shell --script-shell --node-options --cache -C --prefix -w --workspace --before --min-release-age \
         --min-release-age-exclude --tag --omit --include --install-strategy --allow-scripts --allow-git \
         --allow-remote --allow-file --allow-directory --ca --cafile --cpu --os --libc --git --node-gyp --noproxy \
         --fetch-retries --fetch-timeout --logs-dir --logs-max --maxsockets --user-agent",
    ),
];

const BUN_FLAGS: &[Row] = &[
    (Plain, Nothing, "-y --yes --silent --verbose"),
    (Package, Value, "-p --package"),
    (Source, Value, "--registry"),
    (Setting, Nothing, "-b --bun --no-install"),
    (Setting, Value, "--cwd"),
];

const PNPM_FLAGS: &[Row] = &[
    (Plain, Value, "--reporter"),
    (Script, Nothing, "-c --shell-mode"),
    (Setting, Nothing, "-w --workspace-root"),
    (Setting, Value, "--allow-build --dir -F --filter"),
];

const YARN_FLAGS: &[Row] =
    &[(Plain, Nothing, "-q --quiet"), (Package, Value, "-p --package"), (Setting, Value, "--cwd")];

const UV_FLAGS: &[Row] = &[
    (Plain, Nothing, "-q --quiet -v --verbose --no-progress -n --no-cache --refresh --no-env-file"),
    (Plain, Value, "--color --link-mode --refresh-package"),
    (With, Value, "-w --with"),
    (Directory, Value, "--directory"),
    (Project, Value, "--project"),
    (
        Source,
        Value,
        "--with-editable --with-requirements --index --default-index -i --index-url --extra-index-url -f \
         --find-links -c --constraints --constraint -b --build-constraints --overrides --override --config-file",
    ),
    (
        Setting,
        Nothing,
        "--isolated --lfs --no-index -U --upgrade --no-sources --reinstall --compile-bytecode \
         --no-build-isolation --no-build --no-binary --require-build-hashes --no-require-build-hashes \
         --managed-python --no-managed-python --no-python-downloads --system-certs --native-tls --offline \
         --no-config --preview",
    ),
    (
        Setting,
        Value,
        "-p --python --env-file --python-platform --python-preference --torch-backend --index-strategy \
         --keyring-provider -P --upgrade-package --upgrade-group --resolution --prerelease --prerelease-package \
         --fork-strategy --exclude-newer --exclude-newer-package --no-sources-package --reinstall-package -C \
         --config-setting --config-settings-package --no-build-isolation-package --no-build-package \
         --no-binary-package --cache-dir --tls-ca-store --allow-insecure-host",
    ),
];

const UV_RUN_FLAGS: &[Row] = &[
    (Locked, Nothing, "--frozen --locked"),
    (Module, Nothing, "-m --module"),
    (
        Setting,
        Nothing,
        "--all-extras --no-dev --only-dev --no-default-groups --all-groups --no-editable --exact --active \
         --no-sync -s --script --gui-script --all-packages --no-project",
    ),
    (Setting, Value, "--extra --no-extra --group --no-group --only-group --no-editable-package --package"),
];

const PIPX_FLAGS: &[Row] = &[
    (Plain, Nothing, "-q --quiet -v --verbose --no-cache --refresh --skip-maintenance --no-path-check"),
    (Package, Value, "--spec"),
    (With, Value, "--with"),
    (Source, Nothing, "--path"),
    (Source, Value, "-i --index-url --pip-args"),
    (Setting, Nothing, "--global --pypackages --fetch-missing-python --system-site-packages -e --editable"),
    (Setting, Value, "--python --python-args --fetch-python --cooldown --backend"),
];

/// The flags that come before `run`.
const CONTAINER_CLIENT_FLAGS: &[Row] = &[
    (Plain, Nothing, "-D --debug"),
    (Plain, Value, "-l --log-level"),
    (Exposes("picks a container runtime"), Value, "-H --host -c --context --config --url --connection"),
    (Exposes("picks a container runtime"), Nothing, "-r --remote"),
    (Setting, Nothing, "--tls --tlsverify --syslog --transient-store"),
];

const CONTAINER_RUN_FLAGS: &[Row] = &[
    (Plain, Nothing, "-i --interactive -t --tty --rm --init -q --quiet --sig-proxy"),
    (Plain, Value, "--name --pull -a --attach -l --label"),
    (Variable, Value, "-e --env"),
    (Exposes("mounts a folder"), Value, "-v --volume --mount --volumes-from --tmpfs"),
    (Exposes("mounts a folder"), Nothing, "--rootfs"),
    (Exposes("mounts a device"), Value, "--device"),
    (Exposes("reads a file of the host"), Value, "--env-file"),
    (Exposes("mounts the container runtime's socket"), Nothing, "--use-api-socket"),
    (
        Setting,
        Nothing,
        "-d --detach -P --publish-all --privileged --read-only --no-healthcheck --oom-kill-disable \
         --disable-content-trust --help --env-host --http-proxy --no-hosts --no-hostname --passwd \
         --read-only-tmpfs --replace --rmi --tls-verify --unsetenv-all",
    ),
    (Setting, Value, "-p -u -w -m -h -c"),
];

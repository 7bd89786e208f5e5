use super::reach_of;
use crate::launch::reach_of_script;

fn refusal(line: &str) -> String {
    reach_of(line).container_runtime.unwrap_or_default()
}

#[test]
fn a_plain_run_passes() {
    for line in
        ["docker run -i --rm -e TOKEN a@DIGEST", "podman run -p 80:80 a:1", "docker run a -v /x", "docker run -e -v a"]
    {
        assert_eq!(refusal(line), "", "{line}");
    }
}

#[test]
fn a_mount_is_refused_in_every_form() {
    for (flags, reason) in [
        ("-v /:/h", "it mounts a folder (-v)"),
        ("-v/:/h", "it mounts a folder (-v)"),
        ("-v=/:/h", "it mounts a folder (-v)"),
        ("-iv /:/h", "it mounts a folder (-v)"),
        ("--new-switch -v /:/h", "it mounts a folder (-v)"),
        ("--memory 1g -u me --volume=/:/h", "it mounts a folder (--volume)"),
        ("--mount type=bind,src=/,dst=/h", "it mounts a folder (--mount)"),
        ("--volumes-from other", "it mounts a folder (--volumes-from)"),
        ("--tmpfs /t", "it mounts a folder (--tmpfs)"),
        ("--device /dev/sda", "it mounts a device (--device)"),
        ("--env-file .env", "it reads a file of the host (--env-file)"),
        ("--use-api-socket", "it mounts the container runtime's socket (--use-api-socket)"),
    ] {
        for client in ["docker run", "podman container run"] {
            assert_eq!(refusal(&format!("{client} {flags} a@DIGEST")), reason, "{flags}");
        }
    }
}

#[test]
fn other_clients_sockets_and_variables_are_refused() {
    for (line, reason) in [
        ("nerdctl run a", "it runs nerdctl"),
        ("/usr/bin/Kubectl get pods", "it runs kubectl"),
        ("docker compose up", "it runs docker"),
        ("docker -H tcp://h.test run a", "it picks a container runtime (-H)"),
        ("node a.js --socket=/var/run/docker.sock", "it names docker.sock"),
        ("SOCKET=/run/docker.sock node a.js", "it names docker.sock"),
        ("DOCKER_HOST=h node a.js", "it sets DOCKER_HOST"),
        ("CONTAINER_HOST=h npx a", "it sets CONTAINER_HOST"),
        ("env DOCKER_HOST=h node a.js", "it sets DOCKER_HOST"),
        ("sh -c 'export DOCKER_HOST=h; a'", "it sets DOCKER_HOST"),
        ("docker run -e DOCKER_HOST a", "it sets DOCKER_HOST"),
    ] {
        assert_eq!(refusal(line), reason, "{line}");
    }
}

#[test]
fn a_wrapper_does_not_hide_the_runtime() {
    for line in [
        "sudo docker run a",
        "sudo -Eu root -- docker run a",
        "env docker run a",
        "/usr/bin/env - -u X A=1 docker run a",
        "env -S 'docker run' a",
        "sh -c 'docker run a'",
        "bash -euo pipefail +o posix -lc 'exec docker run a'",
        "sh -c -- '+x; docker run a'",
        "sh -c - '-x; docker run a'",
        "sh +c 'docker run a'",
        "sh -oc errexit 'docker run a'",
        "zsh -c -oerrexit 'docker run a'",
        "sh -c 'echo docker run a | bash -norc'",
        "cmd.exe /C docker run a",
        "cmd /c 'cd x && docker run a'",
        "pwsh -NoProfile -Command 'docker run a'",
        "timeout -s KILL 5 nice -n 1 nohup docker run a",
        "xargs -I {} docker run a",
        "su - root -c 'docker run a'",
        "find . -exec true ; -exec docker run a ;",
        "npx -c 'docker run a'",
        "npx -p b docker run a",
        "npx cross-env A=1 docker run a",
        "uv run docker run a",
    ] {
        assert_eq!(refusal(line), "it runs docker through a shell or a wrapper", "{line}");
    }
}

#[test]
fn a_script_is_read_as_the_shell_reads_it() {
    for script in [
        r#"d"oc"k'er' ps"#,
        r"\doc\ker ps",
        "doc\\\nker ps",
        r"$'\x64o\143ker' ps",
        "a; docker ps",
        "a && docker ps",
        "a || docker ps",
        "a | docker ps",
        "a |& docker ps",
        "a & docker ps",
        "a # note\ndocker ps",
        "a#b; docker ps",
        "2>/dev/null A=1 docker ps",
        "echo $(docker ps)",
        r#"echo "x $(echo "$(docker ps)")""#,
        r"echo `echo \`docker ps\``",
        "echo ${A:-$(docker ps)}",
        r#"echo "${A:-'$(docker ps)'}""#,
        "echo $((1 << $(docker ps)))",
        "cat <(docker ps)",
        "a > $(docker ps)",
        "(docker ps)",
        "((docker ps))",
        "! time { docker ps; }",
        "f() { docker ps; }",
        "function f { docker ps; }",
        "if docker ps; then :; fi",
        "for a in b; do docker ps; done",
        "for ((i = 0; i < 3; i++)); do docker ps; done",
        "while :; do docker ps; done",
        "echo $(case a in b) ;; (c|d) docker ps;; esac)",
        "[[ -n $(docker ps) ]]",
        "[[ a ]] && docker ps",
        "a=(b c); docker ps",
        "cat <<E\n$(docker ps)\nE",
        "cat <<-'E'\n\tit's\n\tE\ndocker ps",
        "sh <<'E'\ndocker ps\nE",
        "cat <<E | sh\ndocker ps\nE",
        "bash <<< 'docker ps'",
        "echo docker ps | sh",
        "eval 'doc''ker' ps",
        "trap 'docker ps' EXIT",
        r#"sh -c "bash -c 'docker ps'""#,
        "command docker ps",
        "${DOCKER:-docker} ps",
    ] {
        assert_eq!(reach_of_script(script).container_runtime.as_deref(), Some("it runs docker"), "{script}");
    }
}

#[test]
fn naming_a_runtime_is_no_use_of_it() {
    for script in [
        "echo docker",
        "grep kubectl log",
        "command -v docker",
        "which docker",
        "echo 'a; docker ps' \"b | docker ps\" \\; docker",
        "echo '$(docker ps)'",
        "echo DOCKER_HOST=x",
        "# docker ps",
        "a > docker",
        "sh docker",
        "sudo -u docker ls",
        "for docker in docker podman; do :; done",
        "case $a in docker|kubectl) : ;;\n podman) ;; esac",
        "[[ $a =~ (docker|kubectl) || docker == $a ]]",
        "tools=(docker\npodman)",
        "cat <<E\ndocker ps\nE",
        "cat <<'E'\n$(docker ps)\nE",
    ] {
        let reach = reach_of_script(script);
        assert_eq!((reach.container_runtime, reach.unpinned), (None, false), "{script}");
    }
}

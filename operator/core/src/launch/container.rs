//! `docker run`, and the other ways to the host's container runtime.

use super::flags::{Flags, Role};
use super::program::is_among;
use super::spec::Spec;
use super::{Ecosystem, Launch, tables};

/// Whether `program` talks to a container runtime or to a cluster.
pub(super) fn is_client(program: &str) -> bool {
    const CLIENTS: &str = "docker docker-compose dockerd podman podman-compose podman-remote nerdctl nerdctl.lima ctr \
        crictl buildah buildctl runc crun finch kubectl oc helm k3s microk8s minikube lxc incus apptainer singularity";
    is_among(program, CLIENTS)
}

/// Why the lint refuses `text`, if it names a runtime's socket.
pub(super) fn socket_in(text: &str) -> Option<String> {
    const SOCKETS: [&str; 5] = ["docker.sock", "podman.sock", "containerd.sock", "crio.sock", "pipe/docker_engine"];
    let text = text.to_ascii_lowercase().replace('\\', "/");
    SOCKETS.iter().find(|socket| text.contains(*socket)).map(|socket| format!("it names {socket}"))
}

/// Why the lint refuses a variable, if it points at a runtime.
pub(super) fn variable(name: &str) -> Option<String> {
    let name = name.to_ascii_uppercase();
    is_among(&name, "DOCKER_HOST CONTAINER_HOST DOCKER_CONTEXT CONTAINER_CONNECTION").then(|| format!("it sets {name}"))
}

/// The command line of `docker run` or `podman run`.
pub(super) struct ContainerRun<'a> {
    flags: Flags<'a>,
    pub image: Spec,
    /// The argument that names the image.
    pub word: Option<&'a str>,
    args: &'a [String],
}

impl<'a> ContainerRun<'a> {
    pub(super) fn read(program: &str, args: &'a [String]) -> Option<Self> {
        if !matches!(program, "docker" | "podman") {
            return None;
        }
        ["run", "container run"].into_iter().find_map(|subcommand| {
            let mut flags = Flags::default();
            let rest = flags.read_subcommand(&tables::CONTAINER_CLIENT, subcommand, args)?;
            let (word, args) = match flags.read(&tables::CONTAINER_RUN, rest) {
                [image, args @ ..] => (Some(image.as_str()), args),
                [] => (None, [].as_slice()),
            };
            let image = word.map_or(Spec::Elsewhere, |word| Spec::read(Ecosystem::Oci, word));
            Some(Self { flags, image, word, args })
        })
    }

    /// Why the lint refuses the flags.
    pub(super) fn refusal(&self) -> Option<String> {
        self.flags.iter().find_map(|flag| match flag.role {
            Role::Exposes(phrase) => Some(format!("it {phrase} ({})", flag.name)),
            Role::Variable => variable(flag.value?.split('=').next()?),
            _ => None,
        })
    }

    pub(super) fn launch(self) -> Option<Launch> {
        let Spec::Registry(image) = self.image else { return None };
        let env = self.flags.values(Role::Variable).map(|text| match text.split_once('=') {
            Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
            None => (text.to_owned(), None),
        });
        let options = self.flags.options(&[Role::Variable]);
        Some(Launch::Container { image, env: env.collect(), args: self.args.to_vec(), options })
    }
}

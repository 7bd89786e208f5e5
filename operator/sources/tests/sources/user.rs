//! A person's own credentials, each time in a home made for the test.

use std::fs;
use std::future::ready;
use std::process::Command;

use plugate_core::Tree;
use plugate_sources::ErrorKind::FetchFailed;
use plugate_sources::{Config, Credentials, Error, Location, Origin, Registries, Sources, User};
use tempfile::TempDir;

use crate::support::sshd::{Sshd, USER_KEY, private_key};
use crate::support::{Repo, Server, at, config, fails, newest, none, paths, reply, secret, sources};

struct Home(TempDir);

impl Home {
    /// Each file is executable, and the home is first on the PATH.
    fn with(files: &[(&str, &str)]) -> Self {
        let home = TempDir::new().unwrap();
        for (path, text) in files {
            // A file that this process wrote may still be open in another test's child, and then cannot be run.
            fs::write(home.path().join("draft"), text).unwrap();
            let copy = Command::new("install").args(["-D", "draft", path]).current_dir(home.path()).status();
            assert!(copy.unwrap().success());
        }
        Self(home)
    }

    fn user(&self, more: &[(&str, &str)]) -> User {
        let home = self.0.path().to_str().unwrap();
        let path = format!("{home}:{}", std::env::var("PATH").unwrap());
        User::new([&[("HOME", home), ("PATH", &path), ("GIT_CONFIG_NOSYSTEM", "1")], more].concat())
    }

    async fn read(&self, url: &str) -> Result<Tree, Error> {
        let location = at(url, "");
        newest(&sources(), &location, &self.user(&[]).credentials(&location.origin)).await
    }

    fn log(&self) -> String {
        fs::read_to_string(self.0.path().join("log")).unwrap_or_default()
    }
}

const HELPER: &str = "[credential]\nhelper = \"!f() { cat >> ~/log; echo username=me; echo password=hunter2; }; f\"\n";

fn private(repo: &Repo) -> Server {
    Server::hooked(repo, |seen| {
        ready(reply(401, &[], "").filter(|_| seen.authorization.as_deref() != Some("Basic bWU6aHVudGVyMg==")))
    })
}

#[tokio::test]
async fn gits_helper_is_asked_once_and_only_when_the_named_host_demands_a_login() {
    let (repo, home) = (Repo::with(&["a"]), Home::with(&[(".gitconfig", HELPER)]));
    home.read(&Server::plain(&repo).url()).await.unwrap();
    let server = private(&repo);
    let origin = server.origin.clone();
    let other =
        Server::hooked(&repo, move |seen| ready(reply(302, &[("location", &format!("{origin}{}", seen.uri))], "")));
    fails(home.read(&other.url()).await, FetchFailed, "401");
    assert_eq!(home.log(), "");

    assert_eq!(paths(&home.read(&server.url()).await.unwrap()), ["a"]);
    assert_eq!(home.log(), format!("protocol=http\nhost=127.0.0.1:{}\n", server.port));
}

#[tokio::test]
async fn git_never_prompts_for_a_login_that_it_does_not_have() {
    let config = "[core]\naskPass = prompt\n";
    let (repo, home) =
        (Repo::with(&["a"]), Home::with(&[(".gitconfig", config), ("prompt", "#!/bin/sh\necho x > ~/log")]));
    let message = fails(home.read(&private(&repo).url()).await, FetchFailed, "signed in");
    assert!(!message.contains("Secret") && home.log().is_empty());
}

#[tokio::test]
async fn ssh_takes_the_users_keys_and_known_hosts() {
    let repo = Repo::with(&["a"]);
    let sshd = Sshd::start(&repo, "v2").await;
    let keys = [(".ssh/id_ed25519", private_key(9)), (".ssh/id_rsa", private_key(USER_KEY))];
    let keys = keys.each_ref().map(|(path, key)| (*path, key.as_str()));
    fails(Home::with(&keys).read(&sshd.url).await, FetchFailed, "~/.ssh/known_hosts");
    let home = Home::with(&[keys[0], keys[1], (".ssh/known_hosts", &sshd.known_hosts())]);
    assert_eq!(paths(&home.read(&sshd.url).await.unwrap()), ["a"]);
}

#[test]
fn npms_registry_is_the_scopes_then_the_variables_then_the_files() {
    let npmrc = "; note\nregistry = https://file.example/ # note\n@acme:registry=\"https://${TEAM}.example/npm/\"\n";
    let home = Home::with(&[(".npmrc", npmrc)]);
    let variables = [("TEAM", "acme"), ("NPM_CONFIG_REGISTRY", "https://variable.example/")];
    for (variables, package, registry) in [
        (&variables[..], Some("@acme/kit"), "https://acme.example/npm/"),
        (&variables, Some("@other/kit"), "https://variable.example/"),
        (&[], Some("@acme/kit"), "https://file.example/"),
        (&[], None, "https://file.example/"),
    ] {
        assert_eq!(home.user(variables).npm_registry(package).unwrap().as_str(), registry);
    }
    assert_eq!(Home::with(&[]).user(&[]).npm_registry(None), None);
}

/// The login that a registry is shown when `origin` is asked for.
async fn shown_to(server: &Server, sources: &Sources, origin: Origin, user: &User) -> Option<String> {
    let (credentials, before) = (user.credentials(&origin), server.seen().len());
    newest(sources, &Location { origin, path: Default::default() }, &credentials).await.unwrap_err();
    server.seen()[before].authorization.clone()
}

#[tokio::test]
async fn npms_login_is_the_one_nearest_to_the_registry_and_goes_to_no_other() {
    let repo = Repo::empty();
    let server = Server::hooked(&repo, |_| ready(reply(404, &[], "")));
    let place = format!("//127.0.0.1:{}", server.port);
    let npmrc = format!(
        "registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=elsewhere\n{place}/a/:_authToken=${{TOKEN}}\n\
         {place}/a/b/:_auth=bWU6aHVudGVyMg==\n{place}/c:username=me\n{place}/c:_password=aHVudGVyMg==\n"
    );
    let home = Home::with(&[(".npmrc", &npmrc)]);
    let (user, basic) = (home.user(&[("TOKEN", "hunter2")]), Some("Basic bWU6aHVudGVyMg=="));
    for (path, login) in [("a/x", Some("Bearer hunter2")), ("a/b", basic), ("c", basic), ("ab", None)] {
        let origin = Origin::Npm(format!("{}/{path}/kit", server.origin).parse().unwrap());
        assert_eq!(shown_to(&server, &sources(), origin, &user).await.as_deref(), login, "{path}");
    }
    let registries = Registries { npm: server.origin.parse().unwrap(), ..Registries::default() };
    let configured = Sources::new(Config { registries, ..config() });
    assert_eq!(shown_to(&server, &configured, Origin::Npm("kit".parse().unwrap()), &user).await, None);
}

#[test]
fn dockers_login_comes_from_the_registrys_helper_the_store_or_the_file() {
    let config = r#"{"credsStore": "store", "credHelpers": {"own.example": "own"},
        "auths": {"file.example": {"username": "file", "password": "hunter2"}}}"#;
    let helper = |name: &str, keys: &str| {
        format!("#!/bin/sh\ncase $(cat) in {keys}) echo '{{\"Username\": \"{name}\", \"Secret\": \"hunter2\"}}';; esac")
    };
    let home = Home::with(&[
        (".docker/config.json", config),
        ("docker-credential-own", &helper("own", "*")),
        ("docker-credential-store", &helper("store", "own.example|https://index.docker.io/v1/")),
    ]);
    let login = |username| secret(&[("username", username), ("password", "hunter2")]).unwrap();
    let cases: [(_, Credentials); 4] = [
        ("own.example", login("own")),
        ("docker.io", login("store")),
        ("file.example", login("file")),
        ("b.example", none()),
    ];
    for (host, expected) in cases {
        let found = home.user(&[]).credentials(&Origin::Oci(format!("{host}/acme/kit").parse().unwrap()));
        assert_eq!(found.fingerprint(), expected.fingerprint(), "{host}");
    }
}

//! An SSH server on loopback that hands its one user's commands to `git-shell`.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use russh::client::GexParams;
use russh::kex::dh::groups::{DH_GROUP14, DhGroup};
use russh::keys::PrivateKey;
use russh::keys::ssh_key::LineEnding;
use russh::keys::ssh_key::private::Ed25519Keypair;
use russh::server::{Auth, ChannelOpenHandle, Config, Handler, Msg, Session, VerifiedPublicKey, run_stream};
use russh::{Channel, ChannelId, kex};
use tokio::io::{AsyncWriteExt, copy};
use tokio::net::TcpListener;

use super::repo::{Repo, git_command};

pub const HOST_KEY: u8 = 1;
pub const USER_KEY: u8 = 2;

fn key(seed: u8) -> PrivateKey {
    Ed25519Keypair::from_seed(&[seed; 32]).into()
}

pub fn private_key(seed: u8) -> String {
    key(seed).to_openssh(LineEnding::LF).unwrap().to_string()
}

pub fn public_key(seed: u8) -> String {
    key(seed).public_key().to_openssh().unwrap()
}

pub struct Sshd {
    pub port: u16,
    pub url: String,
    /// Each sign-in and each command.
    log: Arc<Mutex<Vec<String>>>,
}

impl Sshd {
    /// Serves protocol 2, or with `v0` what a server does that passes on no variables.
    pub async fn start(repo: &Repo, protocol: &'static str) -> Self {
        Self::exchanging(repo, protocol, kex::CURVE25519).await
    }

    /// With only that way to exchange keys.
    pub async fn exchanging(repo: &Repo, protocol: &'static str, exchange: kex::Name) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, home) = (listener.local_addr().unwrap().port(), repo.root().to_owned());
        let sshd = Self { port, url: format!("ssh://git@127.0.0.1:{port}{}", home.display()), log: Arc::default() };
        let mut config = Config::default();
        (config.keys, config.auth_rejection_time) = (vec![key(HOST_KEY)], Duration::ZERO);
        config.preferred.kex = vec![exchange].into();
        let (config, log) = (Arc::new(config), Arc::clone(&sshd.log));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let visit = Visit { home: home.clone(), protocol, log: Arc::clone(&log), channel: None };
                tokio::spawn(run_stream(Arc::clone(&config), stream, visit));
            }
        });
        sshd
    }

    pub fn known_hosts(&self) -> String {
        format!("[127.0.0.1]:{} {}\n", self.port, public_key(HOST_KEY))
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }
}

struct Visit {
    home: PathBuf,
    protocol: &'static str,
    log: Arc<Mutex<Vec<String>>>,
    channel: Option<Channel<Msg>>,
}

impl Handler for Visit {
    type Error = russh::Error;

    async fn auth_publickey(&mut self, user: &str, offered: VerifiedPublicKey<'_>) -> Result<Auth, Self::Error> {
        self.log.lock().unwrap().push(user.to_owned());
        Ok(if offered.public_key.key_data() == key(USER_KEY).public_key().key_data() {
            Auth::Accept
        } else {
            Auth::reject()
        })
    }

    /// One of 2,048 bits, whatever the client prefers.
    async fn lookup_dh_gex_group(&mut self, _: &GexParams) -> Result<Option<DhGroup>, Self::Error> {
        Ok(Some(DH_GROUP14))
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        self.channel = Some(channel);
        reply.accept().await;
        Ok(())
    }

    async fn exec_request(&mut self, id: ChannelId, line: &[u8], session: &mut Session) -> Result<(), Self::Error> {
        let line = str::from_utf8(line).unwrap();
        self.log.lock().unwrap().push(line.to_owned());
        let mut command = tokio::process::Command::from(git_command());
        command.args(["shell", "-c", line]).current_dir(&self.home).env("HOME", &self.home).kill_on_drop(true);
        command.env("GIT_PROTOCOL", if self.protocol == "v0" { "" } else { "version=2" });
        let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut from_client, to_client) = self.channel.take().unwrap().split();
        let mut input = git.stdin.take().unwrap();
        tokio::spawn(async move { copy(&mut from_client.make_reader(), &mut input).await });
        tokio::spawn(async move {
            copy(&mut git.stdout.take().unwrap(), &mut Box::pin(to_client.make_writer())).await?;
            let complaint = git.wait_with_output().await?.stderr;
            Box::pin(to_client.make_writer_ext(Some(1))).write_all(&complaint).await?;
            to_client.eof().await.map_err(std::io::Error::other)
        });
        session.channel_success(id)
    }
}

//! The installs that a command line names: a source with flags, or files of PluginInstalls.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use kube::Resource;
use kube::api::ObjectMeta;
use plugate_api::{PluginInstall, PluginPolicy, PluginSet, Source, Spec};
use plugate_core::{Review, Target};
use plugate_engine::{Folders, Intent, NamespacedName};
pub(crate) use plugate_manifests::{DEFAULT_NAMESPACE, parse};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::policies::Governance;
use crate::surroundings::Local;
use crate::usage::Usage;

/// The fields of a spec, for a source that is given without a PluginInstall.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For a single source")]
pub(crate) struct SpecFlags {
    /// A branch, tag, commit, NAME@COMMIT, version or digest [default: the newest]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,

    /// The subfolder that holds the plugin or the marketplace
    #[arg(long)]
    path: Option<String>,

    /// The entry to take from the marketplace at the path
    #[arg(long, value_name = "NAME")]
    pub plugin: Option<String>,

    /// Lock something that floats, as spec.pins does: npm:@acme/notes@^1=1.4.0. Repeatable
    #[arg(long = "pin", value_name = "KEY=VALUE", value_parser = pin)]
    pins: Vec<(String, String)>,

    /// claude-code, oz0, codex, hermes, zcode or agent-plugin. Repeatable
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    pub targets: Vec<Target>,

    /// Leave a part out, such as mcp:jira or hook:Stop. Repeatable
    #[arg(long, value_name = "KIND:NAME")]
    skip: Vec<String>,

    /// The plugin's name, for one that has no manifest
    #[arg(long)]
    name: Option<String>,

    /// Executable lets prompts change as long as nothing runs locally [default: All]
    #[arg(long, value_name = "All|Executable", value_parser = review)]
    review: Option<Review>,

    /// As spec.harnessExtras
    #[arg(long)]
    harness_extras: bool,

    /// As spec.guardedServers
    #[arg(long, requires = "harness_extras")]
    guarded_servers: bool,
}

fn pin(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(key, pin)| (key.to_owned(), pin.to_owned())).ok_or("give KEY=VALUE")
}

fn review(text: &str) -> Result<Review, &'static str> {
    let named = [("all", Review::All), ("executable", Review::Executable)];
    named
        .into_iter()
        .find(|(name, _)| text.eq_ignore_ascii_case(name))
        .map(|(_, review)| review)
        .ok_or("give All or Executable")
}

/// Whether `source` is read as YAML, and not as a plugin.
pub(crate) fn is_file(source: &str) -> bool {
    source == "-" || !is_archive(source) && Path::new(source).metadata().is_ok_and(|metadata| !metadata.is_dir())
}

fn is_archive(source: &str) -> bool {
    let path = source.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    [".zip", ".tar.gz", ".tgz", ".tar"].iter().any(|ending| path.ends_with(ending))
}

/// The source that a command line's word names, and the version in it.
pub(crate) fn source(word: &str) -> anyhow::Result<(Source, Option<String>)> {
    let (mut source, mut version) = (Source::default(), None);
    let mut without_version = |name: &str| match name.rsplit_once('@') {
        // The `@` that opens an npm scope starts no version.
        Some((name, rest)) if !name.is_empty() && !name.ends_with('/') => {
            version = Some(rest.to_owned());
            Some(name.to_owned())
        }
        _ => Some(name.to_owned()),
    };
    match word.split_once(':') {
        _ if Path::new(word).is_dir() => source.folder = Some(word.to_owned()),
        Some(("npm", package)) => source.npm = without_version(package),
        Some(("mcp", server)) => source.mcp_registry = without_version(server),
        Some(("oci", _)) => source.oci = Some(word.to_owned()),
        Some(("archive", url)) => source.archive = Some(url.to_owned()),
        _ if is_archive(word) => source.archive = Some(word.to_owned()),
        Some(_) => source.git = Some(word.to_owned()),
        None if Path::new(word).is_file() => {
            bail!("{word} is a file; name the folder of the plugin or the marketplace")
        }
        None => {
            bail!("there is no folder or file {word}; other sources start with https://, ssh://, oci://, npm: or mcp:")
        }
    }
    Ok((source, version))
}

/// An install that no object stands for. It has no name until its plugin is read.
pub(crate) fn nameless(spec: &Spec) -> Intent {
    Intent::new(NamespacedName { namespace: DEFAULT_NAMESPACE.into(), name: String::new() }, spec, &Folders::Anywhere)
}

impl SpecFlags {
    pub fn install(&self, word: &str, accepted: Option<String>) -> anyhow::Result<Intent> {
        Ok(nameless(&self.spec(word, accepted)?))
    }

    pub fn spec(&self, word: &str, accepted: Option<String>) -> anyhow::Result<Spec> {
        let (source, version) = source(word)?;
        ensure!(
            version.is_none() || self.reference.is_none(),
            Usage::new("give the version after the name or as --ref, not both")
        );
        let skip = (!self.skip.is_empty()).then(|| ("skip".to_owned(), self.skip.clone().into()));
        Ok(Spec {
            source: Source { path: self.path.clone(), plugin: self.plugin.clone(), ..source },
            reference: self.reference.clone().or(version),
            accept_inventory: accepted,
            pins: self.pins.iter().cloned().collect(),
            targets: self.targets.clone(),
            overlay: skip.into_iter().chain(self.name.clone().map(|name| ("name".to_owned(), name.into()))).collect(),
            harness_extras: self.harness_extras,
            guarded_servers: self.guarded_servers,
            review: self.review,
            ..Spec::default()
        })
    }

    /// The PluginInstalls in the files, under the PluginPolicies there. The other objects go to `local`,
    /// where a spec can name them.
    pub fn installs_in(&self, files: &[String], folders: &Folders, local: &mut Local) -> anyhow::Result<Vec<Intent>> {
        ensure!(
            *self == Self::default(),
            Usage::new(
                "a file of PluginInstalls holds its own settings; --ref, --path and the like are for a single source"
            )
        );
        let installs = any_in(files, folders, local)?;
        let place = if files.is_empty() { "these folders".to_owned() } else { files.join(", ") };
        ensure!(!installs.is_empty(), "found no PluginInstall in {place}; for a plugin, name its folder");
        Ok(installs)
    }
}

/// As [`SpecFlags::installs_in`], where there may be none.
pub(crate) fn any_in(files: &[String], folders: &Folders, local: &mut Local) -> anyhow::Result<Vec<Intent>> {
    let (mut specs, mut governance) = (Vec::new(), Governance::default());
    for file in files {
        for mut object in objects(file).with_context(|| format!("cannot read {file}"))? {
            let text = |value: &Value, default: &str| value.as_str().unwrap_or(default).to_owned();
            let (kind, name) = (text(&object["kind"], ""), text(&object["metadata"]["name"], ""));
            let namespace = text(&object["metadata"]["namespace"], DEFAULT_NAMESPACE);
            check_envelope(&object, &kind).with_context(|| format!("{file}: the {kind} {name}"))?;
            if !kind.eq_ignore_ascii_case(&PluginInstall::kind(&())) {
                governance.note(&object);
                // What SOPS has encrypted for git is not the Secret that the cluster has.
                local.objects.extend(object.get("sops").is_none().then_some(([namespace, kind, name], object)));
                continue;
            }
            let context = format!("{file}: the PluginInstall {namespace}/{name}");
            let install = NamespacedName::checked(namespace, name);
            let install =
                install.with_context(|| format!("{context} needs a name and a namespace of a-z, 0-9 and dashes, quoted where YAML would read a boolean or a number"))?;
            specs.push((install, spec(&mut object).context(context)?));
        }
    }
    let mut names = BTreeSet::new();
    let intent = |(install, mut spec): (NamespacedName, Spec)| {
        ensure!(
            names.insert(install.clone()),
            "the PluginInstall {install} is defined twice; where Kustomize sets the namespace, name each folder by itself"
        );
        // Secrets are seldom in git, and the person's own login is then the one to try.
        let key = |name: &str| [install.namespace.clone(), "Secret".into(), name.into()];
        spec.source.secret_ref.take_if(|secret| !local.objects.contains_key(&key(&secret.name)));
        Ok(governance.govern(Intent::new(install, &spec, folders)))
    };
    specs.into_iter().map(intent).collect()
}

fn objects(file: &str) -> anyhow::Result<Vec<Value>> {
    parse(&crate::files::text_of(file)?)
}

/// A slip around the spec of one of our objects must not put it in another namespace, or make it pass unread.
fn check_envelope(object: &Value, kind: &str) -> anyhow::Result<()> {
    let group = PluginInstall::group(&());
    if object["apiVersion"].as_str().and_then(|version| version.split('/').next()) != Some(&group) {
        return Ok(());
    }
    let kinds = [PluginInstall::kind(&()), PluginSet::kind(&()), PluginPolicy::kind(&())];
    ensure!(kinds.iter().any(|known| known == kind), "{group} has only the kinds {}", kinds.join(", "));
    let is_known = |key: &&String| ["apiVersion", "kind", "metadata", "spec", "status"].contains(&key.as_str());
    if let Some(key) = object.as_object().into_iter().flat_map(|fields| fields.keys()).find(|key| !is_known(key)) {
        bail!("it has no field {key} at the top; a field of the spec is indented under `spec:`");
    }
    strictly::<ObjectMeta>("metadata", object["metadata"].clone()).map(drop)
}

fn strictly<T: DeserializeOwned>(name: &str, mut fields: Value) -> anyhow::Result<T> {
    ensure!(fields.is_object(), "it has no {name}");
    drop_nulls(&mut fields);
    let mut unknown = Vec::new();
    let mut note = |path: serde_ignored::Path| unknown.push(format!("{name}.{}", path.to_string().replace("?.", "")));
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(fields, &mut note));
    ensure!(unknown.is_empty(), "it has no field {}; letter case counts", unknown.join(", "));
    parsed.map_err(|error| anyhow!("{name}.{}: {}", error.path(), error.inner()))
}

/// As strict as `kubectl apply`: a misspelt field must not pass for one that is unset.
fn spec(object: &mut Value) -> anyhow::Result<Spec> {
    let (api_version, kind) = (PluginInstall::api_version(&()), PluginInstall::kind(&()));
    ensure!(
        object["apiVersion"] == *api_version && object["kind"] == *kind,
        "write `apiVersion: {api_version}` and `kind: {kind}`"
    );
    strictly("spec", object["spec"].take())
}

/// The API server does so, which makes `targets:` with nothing after it the same as no such line.
pub(crate) fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

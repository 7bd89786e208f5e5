//! The installs that a command line names: a URL or a folder with flags, or files of PluginInstalls.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use clap::Args;
use k8s_openapi::api::core::v1::Secret;
use kube::Resource;
use plugate_api::{PluginInstall, Source, Spec};
use plugate_core::{Review, Target};
use plugate_engine::{Failure, Folders, InstallName, Intent, credentials_of};
use plugate_sources::Credentials;
use serde_json::Value;

const DEFAULT_NAMESPACE: &str = "default";

/// The fields of a spec, for a source that is given without a PluginInstall.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For a URL or a folder")]
pub(crate) struct SpecFlags {
    /// A branch, a tag, a commit or NAME@COMMIT [default: the remote's HEAD]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,

    /// The subfolder that holds the plugin
    #[arg(long)]
    path: Option<String>,

    /// claude-code or oz0. Repeatable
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

fn review(text: &str) -> Result<Review, &'static str> {
    let named = [("all", Review::All), ("executable", Review::Executable)];
    named
        .into_iter()
        .find(|(name, _)| text.eq_ignore_ascii_case(name))
        .map(|(_, review)| review)
        .ok_or("give All or Executable")
}

pub(crate) struct Install {
    pub intent: Intent,
    pub credentials: Result<Credentials, Failure>,
}

/// Whether `source` is read as YAML, and not as a plugin.
pub(crate) fn is_file(source: &str) -> bool {
    source == "-" || Path::new(source).metadata().is_ok_and(|metadata| !metadata.is_dir())
}

impl SpecFlags {
    /// The install of a URL or a folder. It has no name until the plugin is read.
    pub fn install(&self, source: &str, accepted: Option<String>) -> anyhow::Result<Install> {
        let (git, folder) = match source {
            _ if Path::new(source).is_dir() => (None, Some(source.to_owned())),
            _ if source.contains(':') => (Some(source.to_owned()), None),
            _ => bail!("{source} is no folder, no file and no URL; a git URL starts with https://"),
        };
        let skip = (!self.skip.is_empty()).then(|| ("skip".to_owned(), self.skip.clone().into()));
        let spec = Spec {
            source: Source { git, folder, path: self.path.clone(), ..Source::default() },
            reference: self.reference.clone(),
            accept_inventory: accepted,
            targets: self.targets.clone(),
            overlay: skip.into_iter().chain(self.name.clone().map(|name| ("name".to_owned(), name.into()))).collect(),
            harness_extras: self.harness_extras,
            guarded_servers: self.guarded_servers,
            review: self.review,
            ..Spec::default()
        };
        let name = InstallName { namespace: DEFAULT_NAMESPACE.into(), name: String::new() };
        Ok(Install { intent: Intent::new(name, &spec, &Folders::Anywhere), credentials: Ok(Credentials::default()) })
    }

    /// The PluginInstalls in the files. Of other objects only Secrets count, for `source.secretRef`.
    pub fn installs_in(&self, files: &[String], folders: &Folders) -> anyhow::Result<Vec<Install>> {
        ensure!(
            *self == Self::default(),
            "a file of PluginInstalls holds its own settings; --ref, --path and the like are for a URL or a folder"
        );
        let (mut specs, mut secrets) = (Vec::new(), HashMap::new());
        for file in files {
            for mut object in objects(file).with_context(|| format!("cannot read {file}"))? {
                let text = |value: &Value| value.as_str().map(String::from);
                let namespace = text(&object["metadata"]["namespace"]).unwrap_or_else(|| DEFAULT_NAMESPACE.into());
                let name = text(&object["metadata"]["name"]).unwrap_or_default();
                if object["kind"] == "Secret" {
                    // One that is encrypted for git does not parse, and counts as missing.
                    secrets.extend(
                        serde_json::from_value::<Secret>(object).ok().map(|secret| ((namespace, name), secret)),
                    );
                } else if object["kind"]
                    .as_str()
                    .is_some_and(|kind| kind.eq_ignore_ascii_case(&PluginInstall::kind(&())))
                {
                    let context = format!("{file}: the PluginInstall {namespace}/{name}");
                    let install = InstallName::checked(namespace, name);
                    let install = install
                        .with_context(|| format!("{context} needs a name and a namespace of a-z, 0-9 and dashes"))?;
                    specs.push((install, spec(&mut object).context(context)?));
                }
            }
        }
        ensure!(!specs.is_empty(), "found no PluginInstall in {}; for a plugin, name its folder", files.join(", "));
        let mut names = BTreeSet::new();
        let install = |(install, spec): (InstallName, Spec)| {
            ensure!(names.insert(install.clone()), "the PluginInstall {install} is defined twice");
            let credentials = spec.source.secret_ref.as_ref().map_or(Ok(Credentials::default()), |secret| {
                credentials_of(&secret.name, secrets.get(&(install.namespace.clone(), secret.name.clone())))
            });
            Ok(Install { intent: Intent::new(install, &spec, folders), credentials })
        };
        specs.into_iter().map(install).collect()
    }
}

/// Every document of a YAML or JSON file, and the items of a `List`.
fn objects(file: &str) -> anyhow::Result<Vec<Value>> {
    let mut text = String::new();
    if file == "-" {
        std::io::stdin().read_to_string(&mut text)
    } else {
        std::fs::File::open(file)?.read_to_string(&mut text)
    }?;
    // The default budget is for one small document, and a fleet's file has thousands.
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_documents: 1_000_000, max_events: 50_000_000, max_nodes: 20_000_000 },
    };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(&text, options)?;
    let flatten = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(flatten).collect())
}

/// As strict as `kubectl apply`: a misspelt field must not pass for one that is unset.
fn spec(object: &mut Value) -> anyhow::Result<Spec> {
    let (api_version, kind) = (PluginInstall::api_version(&()), PluginInstall::kind(&()));
    ensure!(
        object["apiVersion"] == *api_version && object["kind"] == *kind,
        "write `apiVersion: {api_version}` and `kind: {kind}`"
    );
    let mut fields = object["spec"].take();
    ensure!(fields.is_object(), "it has no spec");
    drop_nulls(&mut fields);
    let mut unknown = Vec::new();
    let mut note = |path: serde_ignored::Path| unknown.push(format!("spec.{}", path.to_string().replace("?.", "")));
    let spec = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(fields, &mut note));
    ensure!(unknown.is_empty(), "it has no field {}; letter case counts", unknown.join(", "));
    spec.map_err(|error| anyhow::anyhow!("spec.{}: {}", error.path(), error.inner()))
}

/// The API server does so, which makes `targets:` with nothing after it the same as no such line.
fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

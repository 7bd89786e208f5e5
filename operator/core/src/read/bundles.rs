//! MCP bundles. One that is unpacked becomes an ordinary server over its files, so that no client
//! reads the archive differently than we did.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::json::{Document, Node};
use super::servers::{Definition, transport};
use super::{MANIFEST, Reader, bundle_manifest, limits, pins};
use crate::inventory::{Kind, Listing};
use crate::plugin::{Bundle, Carrier, Declaration, Format, Role, Standing};
use crate::{Digest, Error, Float, Object, Place, Tree, Warning, credentials, paths};

/// Where artifacts hold unpacked bundles.
const FOLDER: &str = ".mcp-bundles";

/// What the item of a bundle's server holds beside the server.
pub(super) struct Unpacked {
    id: String,
    listed: Object,
    /// The archive, if it is among the plugin's files.
    files: BTreeSet<String>,
    bundle: Bundle,
}

impl Unpacked {
    /// Makes the carrier of the server that is declared as `written` that of the bundle too.
    pub fn list_with(self, server: Carrier, written: Value) -> Carrier {
        let Self { id, listed, files, bundle } = self;
        let whole: Object = written.as_object().cloned().into_iter().flatten().chain(listed).collect();
        let declaration = Declaration { served: server.declaration.served, ..Declaration::new(&whole.into()) };
        Carrier { id, declaration, files, bundle: Some(bundle), ..server }
    }
}

pub(super) fn is_bundle(entry: Node) -> bool {
    entry.value.as_str().is_some_and(|name| name.contains("://") || name.ends_with(".mcpb") || name.ends_with(".dxt"))
}

impl Reader<'_> {
    /// The bundle's server if the tree has its content. Otherwise it is carried as it was named.
    pub(super) fn bundle(&mut self, entry: Node) -> Result<Option<Definition>, Error> {
        let (id, key, float) = match entry.value.as_str().filter(|name| name.contains("://")) {
            Some(url) => ("bundle:url".to_owned(), url.to_owned(), Float::BundleUrl(url.to_owned())),
            None => {
                let Some(path) = self.named_path(entry)? else { return Ok(None) };
                self.read.insert(path.clone());
                (format!("bundle:{path}"), path.clone(), Float::BundleFile(path))
            }
        };
        if self.bundles.contains(&key) {
            return Ok(None);
        }
        let mut listed = Object::from_iter([("bundle".to_owned(), entry.value.clone())]);
        let mut carrier = Carrier::new(Kind::Mcp, &id, entry.place(), &listed.clone().into(), Role::Listed);
        let (is_locked, is_wanted) = match &float {
            Float::BundleFile(path) => {
                (carrier.role, carrier.files) = (Role::Bundle(path.clone()), [path.clone()].into());
                (true, self.tree.files.contains_key(path))
            }
            // A pin's key is shown and committed, so a URL with a credential cannot have one.
            _ => (self.bundle_pin(&float, &mut listed)?, credentials::masked(&key) == key),
        };
        let is_wanted = is_wanted && self.format == Format::ClaudeCode;
        carrier.bundle = is_wanted.then(|| Bundle { float: float.clone(), folder: None });
        let Some(content) = self.tree.bundles.get(&key).filter(|_| is_wanted && is_locked) else {
            if carrier.role == Role::Listed {
                let (what, why) = ("an MCP bundle named by URL", "no digest locks its content");
                self.warnings.push(Warning::lost(entry.place(), what, why));
                (carrier.standing, carrier.reach.unpinned) = (Standing::LeftOut, true);
            }
            self.carry_claude(carrier);
            return Ok(None);
        };
        self.bundles.insert(key);
        self.withheld.extend(carrier.files.iter().cloned());
        match self.unpack(content, &carrier, listed.clone(), float)? {
            Ok(definition) => return Ok(Some(definition)),
            Err(cause) => self.warnings.push(Warning::lost(entry.place(), carrier.label(), cause)),
        }
        let Carrier { files, bundle, .. } = carrier;
        let unread = Carrier::new(Kind::Mcp, id, entry.place(), &listed.into(), Role::Listed);
        self.carry(Carrier { files, bundle, standing: Standing::LeftOut, ..unread });
        Ok(None)
    }

    /// Adds the URL's pin to `listed`, and says whether there is one.
    fn bundle_pin(&self, float: &Float, listed: &mut Object) -> Result<bool, Error> {
        let key = float.key();
        let Some(pin) = self.tree.pins.get(&key) else { return Ok(false) };
        let digest: Digest = pin.parse().map_err(|_| pins::inexact(&credentials::masked(&key), pins::A_DIGEST))?;
        listed.insert("digest".into(), json!(digest));
        Ok(true)
    }

    /// The inner `Err` says why the content is no server.
    fn unpack(
        &mut self,
        content: &Tree,
        named: &Carrier,
        mut listed: Object,
        float: Float,
    ) -> Result<Result<Definition, String>, Error> {
        const FILE: &str = Bundle::MANIFEST;
        limits::check_paths(content, &self.budget.limits)?;
        let is_in_the_way = |path: &String| path.split('/').next().is_some_and(|top| paths::fold(top) == FOLDER);
        if self.bundles.len() == 1 && self.tree.files.keys().any(is_in_the_way) {
            return Err(Error::InvalidPlugin(format!("{FOLDER} is where MCP bundles are unpacked; rename it")));
        }
        let Some(file) = content.files.get(FILE) else { return Ok(Err(format!("it has no {FILE} at its root"))) };
        self.budget.parse(FILE, file.bytes().len(), self.warnings.len())?;
        limits::check_nesting(FILE, file.bytes(), &self.budget.limits)?;
        let digest = Listing::of(content).digest();
        let folder = format!("{FOLDER}/{}", &digest.hex()[..32]);
        let read = Document::parse(FILE, file.bytes()).map_err(|(_, cause)| cause).and_then(|manifest| {
            let manifest = manifest.root().value;
            let server = bundle_manifest::read(manifest, content, &folder)?;
            transport(&server.declaration)?;
            Ok((server, json!({"server": manifest["server"], "user_config": manifest["user_config"]})))
        });
        let (server, as_written) = match read {
            Ok(read) => read,
            Err(cause) => return Ok(Err(format!("its {FILE}: {cause}"))),
        };
        listed.extend([("content".to_owned(), json!(digest)), ("manifest".to_owned(), as_written)]);
        let gaps = content.gaps.keys().take(1).map(|path| (path.clone(), "it is a broken link or no regular file"));
        for (what, why) in server.losses.into_iter().chain(gaps) {
            self.warnings.push(Warning::lost(named.place.clone(), format_args!("{what} of {}", named.label()), why));
        }
        for (key, option) in server.options {
            self.bundle_option(&key, &option, &named.place, &server.name);
        }
        let bundle = Bundle { float, folder: Some(folder) };
        let unpacked = Unpacked { id: named.id.clone(), listed, files: named.files.clone(), bundle };
        Ok(Ok(Definition {
            name: server.name,
            dialect: Format::ClaudeCode,
            written: server.declaration,
            place: named.place.clone(),
            bundle: Some(unpacked),
        }))
    }

    fn bundle_option(&mut self, key: &str, option: &Value, place: &Place, server: &str) {
        let role = Role::Config { file: MANIFEST, keys: vec!["userConfig".into(), key.into()], listed: false };
        self.carry(Carrier::new(Kind::Option, key, place.clone(), option, role).in_part(format!("mcp:{server}")));
    }

    /// Whether a bundle is still to be unpacked, so that the name of its server is not known yet.
    pub(super) fn awaits_a_bundle(&self) -> bool {
        let is_awaited = |carrier: &Carrier| {
            carrier.bundle.as_ref().is_some_and(|bundle| !self.bundles.contains(bundle.key()))
                && !self.overlay.skip.contains(&carrier.label())
        };
        self.carriers.iter().any(is_awaited)
    }
}

//! Each rule of a policy, held against what it is about.

use plugate_api::Forbid;
use plugate_core::launch::{Ecosystem, Package};
use plugate_core::{Digest, Review};
use plugate_sources::Origin;

use super::parse::Terms;
use super::place::{Hosts, Place};
use super::provenance::Leg;
use super::traits::Endpoint;
use super::version;
use crate::address::Address;
use crate::{Findings, Intent};

const TAKE_ANOTHER: &str = "move to a revision without it, or delete the PluginInstall";
const SKIP: &str = "leave it out with spec.overlay.skip, or move to a revision without it";

/// The rule that is broken, and the cause with its mend.
pub(super) type Breach = (&'static str, String);
pub(super) type Outcome = Result<(), Breach>;

/// A breach if there is a culprit.
fn unless<T>(rule: &'static str, culprit: Option<T>, cause: impl FnOnce(T) -> String) -> Outcome {
    culprit.map_or(Ok(()), |culprit| Err((rule, cause(culprit))))
}

impl Terms {
    pub fn on_settings(&self, intent: &Intent) -> Outcome {
        let (forbid, options) = (&self.forbid, &intent.options);
        let follows = intent.wanted.as_ref().is_ok_and(|wanted| wanted.follow);
        let frees_prompts = options.review == Review::Executable;
        let settings = [
            ("forbid.follow", forbid.follow && follows, "updates: Follow"),
            ("forbid.executableReview", forbid.executable_review && frees_prompts, "review: Executable"),
            ("forbid.guardedServers", forbid.guarded_servers && options.guarded_servers, "guardedServers"),
            ("forbid.harnessExtras", forbid.harness_extras && options.harness_extras, "harnessExtras"),
        ];
        settings.into_iter().try_for_each(|(rule, is_broken, setting)| {
            unless(rule, is_broken.then_some(setting), |setting| format!("the spec has {setting}; remove it"))
        })
    }

    /// `shown` is how the message names the place.
    pub fn on_place(&self, place: &Place, shown: &dyn Fn() -> String) -> Outcome {
        let revoked = self.sources.iter().find(|revoked| revoked.covers(place));
        unless("revoke.sources", revoked, |_| format!("{} is revoked; install from another source", shown()))?;
        let outside = self.allowed_sources.as_ref().filter(|allowed| !allowed.iter().any(|it| it.admits(place)));
        unless("allow.sources", outside, |_| {
            format!("{} is not listed; use a source that is, or have it added", shown())
        })
    }

    pub fn on_leg(&self, Leg { address, id }: &Leg) -> Outcome {
        let place = Place::of(address);
        self.on_place(&place, &|| place.to_string())?;
        let revoked = self.commits.get(&id.to_ascii_lowercase());
        unless("revoke.commits", revoked, |id| format!("{id} is revoked; move to another revision"))?;
        let (ecosystem, name) = match address {
            Address::Origin(Origin::Npm(package)) => (Ecosystem::Npm, package.name().to_owned()),
            Address::Origin(Origin::Oci(_)) => (Ecosystem::Oci, place.to_string()),
            _ => return Ok(()),
        };
        self.on_package(&Package { ecosystem, name, version: Some(id.clone()) })
    }

    pub fn on_name(&self, name: &str) -> Outcome {
        let revoked = self.plugins.get(&name.to_lowercase());
        unless("revoke.plugins", revoked, |name| format!("the plugin {name} is revoked; delete the PluginInstall"))
    }

    pub fn on_digest(&self, digest: Digest) -> Outcome {
        let revoked = self.inventories.get(&digest);
        unless("revoke.inventories", revoked, |_| {
            format!("the inventory {digest} is revoked; move to another revision")
        })?;
        let outside = self.allowed_inventories.as_ref().filter(|allowed| !allowed.contains(&digest));
        unless("allow.inventories", outside, |_| format!("the inventory {digest} is not approved; have it added"))
    }

    /// Whether status alone does not tell if what is installed passes.
    pub fn needs_findings(&self) -> bool {
        // The spec shows the options of today, and only a reading shows that they are the installed ones.
        Forbid { follow: false, ..self.forbid.clone() } != Forbid::default()
            || self.allowed_hosts.is_some()
            || !(self.plugins.is_empty() && self.files.is_empty() && self.packages.is_empty() && self.hosts.is_empty())
    }

    pub fn on_findings(&self, Findings { inventory, traits, .. }: &Findings) -> Outcome {
        traits.names.iter().try_for_each(|name| self.on_name(name))?;
        let listed = inventory.listing.0.iter().map(|(path, (_, digest))| (path, digest));
        let mut files = listed.chain(traits.bundled.iter().map(|(path, digest)| (path, digest)));
        let revoked = files.find(|(_, digest)| self.files.contains(digest));
        unless("revoke.files", revoked, |(path, digest)| {
            format!("{path} is the revoked file {digest}; {TAKE_ANOTHER}")
        })?;
        traits.packages.iter().try_for_each(|package| self.on_package(package))?;
        traits.endpoints.iter().try_for_each(|endpoint| self.on_endpoint(endpoint))?;

        let (forbid, items) = (&self.forbid, &inventory.items);
        let forbidden = items.iter().find(|item| forbid.kinds.contains(&item.kind));
        unless("forbid.kinds", forbidden, |item| format!("the plugin has the item {} {}; {SKIP}", item.kind, item.id))?;
        let unpinned = items.iter().find(|item| forbid.unpinned && item.unpinned);
        unless("forbid.unpinned", unpinned, |item| {
            format!("{} {} downloads code that nothing pins; {SKIP}", item.kind, item.id)
        })?;
        let hidden = traits.hidden.as_ref().filter(|_| forbid.hidden_characters);
        unless("forbid.hiddenCharacters", hidden, |(letter, place)| format!("{place} holds {letter}; {TAKE_ANOTHER}"))
    }

    fn on_package(&self, package: &Package) -> Outcome {
        let is_it = |revoked: &&Package| {
            // A version that floats may turn out to be the revoked one.
            let may_be_version = match (revoked.exact_version(), package.exact_version()) {
                (Some(revoked), Some(version)) => version::is_same(package.ecosystem, revoked, version),
                _ => true,
            };
            revoked.ecosystem == package.ecosystem && may_be_version && name_of(revoked) == name_of(package)
        };
        unless("revoke.packages", self.packages.iter().find(is_it), |_| format!("{package} is revoked; {SKIP}"))
    }

    fn on_endpoint(&self, Endpoint { item, url, host }: &Endpoint) -> Outcome {
        let shown = host.as_deref().unwrap_or("a host that a variable decides");
        let revoked =
            self.hosts.iter().find(|it| host.as_ref().map_or_else(|| it.occur_in(url), |host| it.cover(host)));
        unless("revoke.mcpHosts", revoked, |_| format!("{item} reaches {shown}, which is revoked; {SKIP}"))?;
        let is_listed = |allowed: &&Vec<_>| host.iter().any(|host| allowed.iter().any(|it: &Hosts| it.hold(host)));
        let outside = self.allowed_hosts.as_ref().filter(|allowed| !is_listed(allowed));
        unless("allow.mcpHosts", outside, |_| format!("{item} reaches {shown}, which is not listed; {SKIP}"))
    }
}

/// One name for all spellings of it: an image may leave out Docker Hub.
fn name_of(package: &Package) -> String {
    let image = (package.ecosystem == Ecosystem::Oci).then(|| package.name.parse().ok()).flatten();
    let image = image.map(|repository| Place::of_origin(&Origin::Oci(repository)).to_string());
    image.unwrap_or_else(|| package.registry_name().to_lowercase())
}

//! An inventory as a CycloneDX 1.6 bill of materials. It has no date, so the same plugin gives the same bytes.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plugate_api::Snapshot;
use plugate_core::inventory::{Item, Kind};
use plugate_core::launch::{Ecosystem, Package};
use plugate_core::{Digest, Float, text};
use plugate_engine::Findings;
use serde_json::{Value, json};

const PLUGIN: &str = "plugin";
const VERSION_BYTES: usize = 1024;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) fn cyclonedx(snapshot: &Snapshot, Findings { about, inventory, .. }: &Findings) -> Value {
    let property = |name: &str, value: String| json!({"name": format!("plugate:{name}"), "value": value});
    let item = |item: &Item| property("item", json!(item).to_string());
    let own = [
        property("inventory", inventory.digest.to_string()),
        property("source", json!(snapshot.source).to_string()),
        property("revision", snapshot.revision.clone()),
    ];
    let mut plugin = json!({"type": "application", "bom-ref": PLUGIN, "name": about.name});
    if let Some(version) = &about.version {
        plugin["version"] = text::cut(version, VERSION_BYTES).into();
    }
    plugin["properties"] = own.into_iter().chain(inventory.items.iter().map(item)).collect();

    let packages: BTreeSet<_> = inventory.items.iter().flat_map(|item| &item.packages).collect();
    let declarations = inventory.items.iter().filter(|it| !it.packages.is_empty()).map(|it| it.declaration.to_string());
    let written: Vec<_> = declarations.chain(snapshot.pins.iter().map(|(key, pin)| format!("{key}@{pin}"))).collect();
    let file = |(path, (_, digest)): (&String, &(bool, Digest))| json!({"type": "file", "bom-ref": format!("file:{path}"), "name": path, "hashes": [{"alg": "SHA-256", "content": digest.hex()}]});
    let components: Vec<_> =
        packages.into_iter().map(|it| package(it, &written)).chain(inventory.listing.0.iter().map(file)).collect();
    let services: Vec<_> = inventory.items.iter().filter_map(service).collect();
    let parts: Vec<_> = components.iter().chain(&services).map(|part| &part["bom-ref"]).collect();
    let tool = json!({"type": "application", "name": "plugate", "version": env!("CARGO_PKG_VERSION")});
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"tools": {"components": [tool]}, "component": plugin},
        "components": components,
        "services": services,
        "dependencies": [{"ref": PLUGIN, "dependsOn": parts}],
    })
}

fn package(key: &str, written: &[String]) -> Value {
    let mut component = json!({"type": "library", "bom-ref": format!("package:{key}"), "name": key});
    let Some(Float::Package(package)) = Float::from_key(key) else { return component };
    let encoded = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
    // A PyPI name ends in its extras.
    let name = package.name.split('[').next().unwrap_or_default();
    let version = package.exact_version().map_or_default(|version| format!("@{}", encoded(version)));
    let path = name.split('/').map(encoded).collect::<Vec<_>>().join("/");
    component["name"] = name.into();
    component["purl"] = match package.ecosystem {
        Ecosystem::Npm => format!("pkg:npm/{path}{version}"),
        Ecosystem::Pypi => format!("pkg:pypi/{path}{version}"),
        Ecosystem::Oci => {
            component["type"] = "container".into();
            let tag = tag(&package, written).map_or_default(|tag| format!("&tag={}", encoded(tag)));
            format!("pkg:oci/{}{version}?repository_url={path}{tag}", path.rsplit('/').next().unwrap_or_default())
        }
    }
    .into();
    if let Some(version) = package.exact_version() {
        component["version"] = text::cut(version, VERSION_BYTES).into();
    }
    component
}

/// An inventory names an image with a digest by that alone, so its tag is only in what was `written`.
fn tag<'a>(image: &'a Package, written: &'a [String]) -> Option<&'a str> {
    let Some(digest) = image.exact_version() else { return image.version.as_deref() };
    let end = format!("@{digest}");
    let is_in_tag = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    let mut starts = written.iter().flat_map(|text| text.match_indices(&end).map(|(at, _)| &text[..at]));
    starts.find_map(|start| {
        let before = start.trim_end_matches(is_in_tag);
        before.strip_suffix(':')?.ends_with(&image.name).then(|| &start[before.len()..])
    })
}

fn service(item: &Item) -> Option<Value> {
    let url = item.declaration["url"].as_str().filter(|_| item.kind == Kind::Mcp)?;
    // A placeholder's braces are not allowed in a URL.
    const NOT_IN_URL: &AsciiSet = &percent_encoding::CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'<')
        .add(b'>')
        .add(b'\\')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    let endpoint = utf8_percent_encode(url, NOT_IN_URL).to_string();
    Some(
        json!({"bom-ref": format!("mcp:{}", item.id), "name": item.id, "endpoints": [endpoint], "x-trust-boundary": true}),
    )
}

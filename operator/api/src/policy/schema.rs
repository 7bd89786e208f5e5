//! What the API server refuses in a policy.
//!
//! A policy that the operator cannot parse withdraws every plugin that it selects, so a slip must fail at apply.
//! Patterns hold the grammar, since they cost nothing. CEL rules give the mend, and must be short: the server
//! multiplies the length of an expression by that of the longest entry and of the longest list.

use serde_json::{Value, json};

const NAME: &str = r"[a-zA-Z0-9][\w.-]*";
const OCTET: &str = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";
const PORT: &str = r"(:(\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?";
const KINDS: &str = "(npm|mcp|configMap|folder|flux)";
/// What no path may hold.
const ODD: &str = r"\x00-\x20\x7f*?#\\";

pub(crate) fn tighten(crd: &mut Value) {
    // A URL's parser takes a host whose last label is a number for an IPv4 address.
    let host = format!(r"(([\w-]+\.)*\d*[a-zA-Z_-][\w-]*|({OCTET}\.){{3}}{OCTET})");
    let hosts = json!({
        "pattern": format!(r"^(\*\.)?{host}$"),
        "x-kubernetes-validations": [
            must(r"^(\*\.)?([\w-]+\.)*[\w-]+$", "write HOST or *.DOMAIN; leave out scheme, port and path"),
        ],
    });
    let (sources, packages) = (sources(&host), packages());
    let plugins = json!({"x-kubernetes-validations": [
        never("[*?@]", "write the plugin's whole name, with no wildcard and no @MARKETPLACE"),
    ]});
    let expression = json!({"x-kubernetes-validations": [{
        "rule": "!(self.operator in ['In', 'NotIn']) || has(self.values) && size(self.values) > 0",
        "message": "In and NotIn need values; list some, or use Exists or DoesNotExist",
    }]});
    let operator = json!({"enum": ["In", "NotIn", "Exists", "DoesNotExist"]});
    for (path, more) in [
        ("allow/properties/sources/items", &sources),
        ("allow/properties/mcpHosts/items", &hosts),
        ("revoke/properties/sources/items", &sources),
        ("revoke/properties/mcpHosts/items", &hosts),
        ("revoke/properties/packages/items", &packages),
        ("revoke/properties/plugins/items", &plugins),
        ("namespaceSelector/properties/matchExpressions", &json!({"maxItems": 1000})),
        ("namespaceSelector/properties/matchExpressions/items", &expression),
        ("namespaceSelector/properties/matchExpressions/items/properties/operator", &operator),
    ] {
        let pointer = format!("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/{path}");
        if let Some(Value::Object(schema)) = crd.pointer_mut(&pointer) {
            schema.extend(more.as_object().cloned().unwrap_or_default());
        }
    }
}

fn sources(host: &str) -> Value {
    let (host, user) = (format!(r"({host}\.?|\[[0-9a-fA-F:.]+\])"), r"[\w.+-]+@");
    let forms = [
        format!("{KINDS}:[^{ODD}]*"),
        format!("((https?|oci)://)?{host}{PORT}(/[^{ODD}]*)?"),
        format!(r"(ssh|git\+ssh|ssh\+git)://({user})?{host}{PORT}/[^{ODD}/][^{ODD}]*"),
        format!("{user}{host}:/?[^{ODD}/-][^{ODD}]*"),
    ];
    let outline =
        format!(r"^({KINDS}:|((https?|oci)://)?([\w.-]+|\[.+\])(:\d+)?(/|$)|[a-z+]*ssh[a-z+]*://.+/.|{user}.+:.)");
    json!({
        "pattern": format!("^({})$", forms.join("|")),
        "x-kubernetes-validations": [
            must(&outline, "write HOST[:PORT][/PATH] with no login, or start with npm:, mcp:, configMap:, folder: or flux:"),
            never(r"[\s*?#]", "leave out wildcards, queries and spaces; a source stands for all that is below it"),
            never(&format!("(?i)^{KINDS}$"), "a kind of source needs a colon at its end, as in npm:"),
            never(r"[:/]\.\.(/|$)", "write the path without .."),
        ],
    })
}

fn packages() -> Value {
    const MEND: &str = "give one whole version, as in npm:notes@1.4.0 or pypi:notes==1.4.0, or none to revoke all";
    let forms = [
        format!(r"npm:(@[_-]*{NAME}/[_-]*)?{NAME}(@[=v]*\d+\.\d+\.\d+([-+][a-zA-Z0-9.+-]+)?)?"),
        format!(r"pypi:{NAME}(\[{NAME}(,{NAME})*\])?((===?|@)v?\d[\w.!+-]*)?"),
        format!("oci:{NAME}([/:]{NAME})*(@sha256:[0-9a-fA-F]{{64}})?"),
    ];
    let of_npm =
        |pattern| json!({"rule": format!("!self.startsWith('npm:') || !self.matches(r'{pattern}')"), "message": MEND});
    json!({
        "pattern": format!("^({})$", forms.join("|")),
        // A runner takes these for files.
        "not": {"pattern": r"^(npm|pypi):.*\.(tgz|tar|tar\.gz|whl|zip)$|^pypi:[\w.-]*\.py($|[\[=@])"},
        // With 10,000 entries, an expression may have 16 characters.
        "x-kubernetes-validations": [
            must("^(npm|pypi|oci):", "start with npm:, pypi: or oci:"),
            never("[*^<>|~]", MEND),
            of_npm(r"\w@\w*\.?\w*$"),
        ],
    })
}

fn must(pattern: &str, mend: &str) -> Value {
    json!({"rule": format!("self.matches(r'{pattern}')"), "message": mend})
}

fn never(pattern: &str, mend: &str) -> Value {
    json!({"rule": format!("!self.matches(r'{pattern}')"), "message": mend})
}

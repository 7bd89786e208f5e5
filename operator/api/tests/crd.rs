//! The checked-in CRD against the types that it is generated from.

use serde_json::Value;

/// Every property of the schema, with its path.
fn properties<'a>(schema: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    let own = schema["properties"].as_object().or(schema["items"]["properties"].as_object());
    let with_children = |(name, property): (&String, &'a Value)| {
        let path = format!("{path}.{name}");
        properties(property, &path).into_iter().chain([(path, property)])
    };
    own.into_iter().flatten().flat_map(with_children).collect()
}

/// The paths of the CRD's properties for which `holds` is true.
fn paths(crd: &Value, holds: impl Fn(&Value) -> bool) -> Vec<String> {
    let all = properties(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "");
    all.into_iter().filter(|(_, property)| holds(property)).map(|(path, _)| path).collect()
}

#[test]
fn the_checked_in_crds_are_current() {
    for crd in plugate_api::crds() {
        let file = format!("crds/{}.yaml", crd["spec"]["names"]["plural"].as_str().unwrap());
        let checked_in: Value =
            serde_saphyr::from_str(&std::fs::read_to_string(format!("../../{file}")).unwrap()).unwrap();
        assert!(checked_in == crd, "{file} is stale; run `make crds`");
    }
}

#[test]
fn every_field_has_a_description() {
    for crd in plugate_api::crds() {
        assert_eq!(paths(&crd, |property| property.get("description").is_none()), [""; 0]);
    }
}

#[test]
fn only_the_status_has_a_default() {
    for crd in plugate_api::crds() {
        let status = crd.pointer("/spec/versions/0/subresources/status").map(|_| ".status");
        assert_eq!(paths(&crd, |property| !property["default"].is_null()), status.as_slice());
    }
}

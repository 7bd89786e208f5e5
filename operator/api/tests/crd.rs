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

fn schema() -> Value {
    plugate_api::crd()["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take()
}

#[test]
fn the_checked_in_crd_is_current() {
    let checked_in = std::fs::read_to_string("../../crds/plugininstalls.yaml").unwrap();
    let checked_in: Value = serde_saphyr::from_str(&checked_in).unwrap();
    assert!(checked_in == plugate_api::crd(), "crds/plugininstalls.yaml is stale; run `make crds`");
}

#[test]
fn every_field_has_a_description() {
    let schema = schema();
    let bare = properties(&schema, "").into_iter().filter(|(_, property)| property.get("description").is_none());
    assert_eq!(bare.map(|(path, _)| path).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn only_the_status_has_a_default() {
    let schema = schema();
    let defaulted = properties(&schema, "").into_iter().filter(|(_, property)| !property["default"].is_null());
    assert_eq!(defaulted.map(|(path, _)| path).collect::<Vec<_>>(), [".status"]);
}

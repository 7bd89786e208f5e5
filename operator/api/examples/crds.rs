//! Writes the CRDs into `crds/`. Run it from the workspace's root.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for crd in plugate_api::crds() {
        let (plural, yaml) =
            (crd["spec"]["names"]["plural"].as_str().ok_or("no plural")?, serde_saphyr::to_string(&crd)?);
        std::fs::write(
            format!("crds/{plural}.yaml"),
            format!("# Generated from operator/api by `make crds`.\n{yaml}"),
        )?;
    }
    Ok(())
}

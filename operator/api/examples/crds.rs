//! Prints `crds/plugininstalls.yaml`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let yaml = serde_saphyr::to_string(&plugate_api::crd())?;
    print!("# Generated from operator/api by `make crds`.\n{yaml}");
    Ok(())
}

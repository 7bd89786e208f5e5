//! The registries that a name without a host stands for.

use url::Url;

/// An administrator may put mirrors in their place. No digest depends on them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Registries {
    pub npm: Url,
    /// The simple index, as pip's `--index-url` takes it.
    pub pypi: Url,
    /// Without the API's version.
    pub mcp: Url,
}

impl Default for Registries {
    #[expect(clippy::expect_used, reason = "the URLs are literals")]
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("the URL is well formed");
        Self {
            npm: url("https://registry.npmjs.org/"),
            pypi: url("https://pypi.org/simple/"),
            mcp: url("https://registry.modelcontextprotocol.io/"),
        }
    }
}

//! The `WWW-Authenticate` header with which a registry says where to get a token.

use url::Url;

use crate::web::parse_url;

/// Where to ask for the right to pull `repository`, if the header is a bearer challenge.
///
/// The challenge's own scope is not used: no token should be good for more than this pull.
pub(super) fn token_url(header: &str, repository: &str) -> Option<Url> {
    let (_, parameters) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    let mut url = parse_url(parameter(parameters, "realm")?, "the token realm").ok()?;
    url.query_pairs_mut()
        .extend_pairs(parameter(parameters, "service").map(|service| ("service", service)))
        .append_pair("scope", &format!("repository:{repository}:pull"));
    Some(url)
}

fn parameter<'a>(mut rest: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (name, after) = rest.split_once('=')?;
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        if name.trim_matches([',', ' ']).eq_ignore_ascii_case(wanted) {
            return Some(value.trim());
        }
        rest = after;
    }
}

/// Whether a login for `registry` may be shown to `realm`. A registry could name any host here.
pub(super) fn is_own(registry: &Url, realm: &Url) -> bool {
    let is = |url: &Url, host: &str| url.origin().ascii_serialization() == format!("https://{host}");
    registry.origin() == realm.origin() || (is(registry, super::repository::DOCKER_HUB) && is(realm, "auth.docker.io"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_gives_the_realm_and_service_but_not_the_scope() {
        let header = r#"bearer scope="repository:other:pull,push", Realm="https://r.example/token?a=b",service=hub"#;
        assert_eq!(
            token_url(header, "acme/kit").unwrap().as_str(),
            "https://r.example/token?a=b&service=hub&scope=repository%3Aacme%2Fkit%3Apull"
        );
        for header in [r#"Basic realm="https://r.example""#, r#"Bearer realm="https://u:p@r.example""#, "Bearer x"] {
            assert_eq!(token_url(header, "acme/kit"), None, "{header}");
        }
    }

    #[test]
    fn only_docker_hub_has_its_realm_on_another_host() {
        for (registry, realm, own) in [
            ("https://r.example", "https://r.example/token", true),
            ("https://r.example", "http://r.example/token", false),
            ("https://r.example", "https://auth.r.example/token", false),
            ("https://r.example", "https://auth.docker.io/token", false),
            ("https://registry-1.docker.io", "https://auth.docker.io/token", true),
            ("https://registry-1.docker.io", "http://auth.docker.io/token", false),
        ] {
            assert_eq!(is_own(&registry.parse().unwrap(), &realm.parse().unwrap()), own, "{registry} {realm}");
        }
    }
}

//! The `WWW-Authenticate` header with which a registry says where to get a token.

use http_auth::ChallengeParser;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use url::{Url, form_urlencoded};

use super::repository::DOCKER_HUB;
use crate::Credentials;
use crate::credentials::Login;
use crate::http::{Access, Request};
use crate::limits::MIB;
use crate::web::parse_url;

/// Registries, and the other host on which each has its token service.
const REALMS: [(&str, &str); 2] = [(DOCKER_HUB, "auth.docker.io"), ("registry.gitlab.com", "gitlab.com")];

/// A bearer challenge. Its own scope is not used: no token should be good for more than one pull.
pub(super) struct Challenge {
    pub realm: Url,
    service: Option<String>,
}

impl Challenge {
    /// A header can hold several challenges.
    pub fn parse(header: &str) -> Option<Self> {
        let bearer = ChallengeParser::new(header).flatten().find(|it| it.scheme.eq_ignore_ascii_case("bearer"))?;
        let parameter = |wanted: &str| {
            bearer.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, it)| it.to_unescaped())
        };
        Some(Self { realm: parse_url(&parameter("realm")?, "the token realm").ok()?, service: parameter("service") })
    }

    /// Asks for the right to pull `repository`.
    pub fn request(&self, repository: &str, credentials: &Credentials) -> Request {
        let scope = format!("repository:{repository}:pull");
        let fields = self.service.iter().map(|service| ("service", service)).chain([("scope", &scope)]);
        let mut request = Request::get(self.realm.clone(), &Access::new(&self.realm, credentials), MIB);
        if !matches!(credentials.login(), Some(Login::Identity(_))) {
            request.url.query_pairs_mut().extend_pairs(fields);
            return request;
        }
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs([("grant_type", "refresh_token"), ("client_id", "plugate")]).extend_pairs(fields);
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        request.with_body(Some(form.finish().into()))
    }
}

/// The repository that a request was for. A mirror or a redirect's target has its own name for it.
pub(super) fn repository_of(asked: &Url) -> Option<&str> {
    let (rest, _) = asked.path().split_once("/v2/")?.1.rsplit_once('/')?;
    rest.strip_suffix("/manifests").or_else(|| rest.strip_suffix("/blobs"))
}

/// Whether a login for `registry` may be shown to `realm`. A registry could name any host here.
pub(super) fn is_own(registry: &Url, realm: &Url) -> bool {
    let is = |url: &Url, host: &str| url.origin().ascii_serialization() == format!("https://{host}");
    registry.origin() == realm.origin() || REALMS.iter().any(|(host, its)| is(registry, host) && is(realm, its))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_gives_the_realm_and_service_but_not_the_scope() {
        let header = r#"Basic realm="r", bearer scope="repository:other:pull,push", Realm="https://r.example/token?a=b",service=hub"#;
        assert_eq!(
            Challenge::parse(header).unwrap().request("acme/kit", &Credentials::default()).url.as_str(),
            "https://r.example/token?a=b&service=hub&scope=repository%3Aacme%2Fkit%3Apull"
        );
        for header in [r#"Basic realm="https://r.example""#, r#"Bearer realm="https://u:p@r.example""#, "Bearer x"] {
            assert!(Challenge::parse(header).is_none(), "{header}");
        }
    }

    #[test]
    fn only_docker_hub_and_gitlab_have_their_realm_on_another_host() {
        for (registry, realm, own) in [
            ("https://r.example", "https://r.example/token", true),
            ("https://r.example", "http://r.example/token", false),
            ("https://r.example", "https://auth.r.example/token", false),
            ("https://r.example", "https://auth.docker.io/token", false),
            ("https://registry-1.docker.io", "https://auth.docker.io/token", true),
            ("https://registry-1.docker.io", "http://auth.docker.io/token", false),
            ("https://registry.gitlab.com", "https://gitlab.com/jwt/auth", true),
            ("https://registry.gitlab.com", "https://auth.docker.io/token", false),
        ] {
            assert_eq!(is_own(&registry.parse().unwrap(), &realm.parse().unwrap()), own, "{registry} {realm}");
        }
    }
}

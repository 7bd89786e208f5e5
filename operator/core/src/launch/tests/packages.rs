use super::DIGEST;
use crate::launch::Ecosystem::{Npm, Oci, Pypi};
use crate::launch::Package;
use crate::launch::spec::Spec;

#[test]
fn a_package_has_one_stable_text_and_knows_whether_it_is_exact() {
    for (ecosystem, written, text, exact) in [
        (Npm, "foo", "npm:foo", None),
        (Npm, "foo@", "npm:foo", None),
        (Npm, "foo@latest", "npm:foo@latest", None),
        (Npm, "@acme/notes", "npm:@acme/notes", None),
        (Npm, "@acme/notes@^1", "npm:@acme/notes@^1", None),
        (Npm, "foo@1.2", "npm:foo@1.2", None),
        (Npm, "foo@1.2.x", "npm:foo@1.2.x", None),
        (Npm, "foo@1.0.0 - 1.4.0", "npm:foo@1.0.0 - 1.4.0", None),
        (Npm, "foo@1.0.0-a || 2", "npm:foo@1.0.0-a || 2", None),
        (Npm, "foo@1.2.3", "npm:foo@1.2.3", Some("1.2.3")),
        (Npm, "foo@v1.2.3", "npm:foo@v1.2.3", Some("1.2.3")),
        (Npm, "foo@1.2.3-rc.1+b", "npm:foo@1.2.3-rc.1+b", Some("1.2.3-rc.1+b")),
        (Pypi, "My_Pkg..x", "pypi:my-pkg-x", None),
        (Pypi, "pkg@latest", "pypi:pkg@latest", None),
        (Pypi, "pkg[extra]>=1", "pypi:pkg[extra]>=1", None),
        (Pypi, "pkg[B_b, a] >= 1, < 2", "pypi:pkg[a,b-b]>=1,<2", None),
        (Pypi, "pkg==1.*", "pypi:pkg==1.*", None),
        (Pypi, "pkg==1,!=2", "pypi:pkg==1,!=2", None),
        (Pypi, "pkg~=1.2", "pypi:pkg~=1.2", None),
        (Pypi, "pkg==1.2.3", "pypi:pkg==1.2.3", Some("1.2.3")),
        (Pypi, "pkg@1.2.3", "pypi:pkg==1.2.3", Some("1.2.3")),
        (Pypi, "pkg==1!2.0rc1", "pypi:pkg==1!2.0rc1", Some("1!2.0rc1")),
        (Oci, "a/b", "oci:a/b", None),
        (Oci, "a/b:tag", "oci:a/b:tag", None),
        (Oci, "registry.test:5000/b", "oci:registry.test:5000/b", None),
        (Oci, "a/b@sha256:abc", "oci:a/b@sha256:abc", None),
        (Oci, &format!("ghcr.io/a/b@{DIGEST}"), &format!("oci:ghcr.io/a/b@{DIGEST}"), Some(DIGEST)),
        (Oci, &format!("a/b:tag@{DIGEST}"), &format!("oci:a/b@{DIGEST}"), Some(DIGEST)),
    ] {
        let Spec::Registry(package) = Spec::read(ecosystem, written) else { panic!("{written} is no package") };
        assert_eq!((package.to_string().as_str(), package.exact_version()), (text, exact));
        assert_eq!(package.is_exact(), exact.is_some());
    }
}

#[test]
fn a_python_version_without_an_operator_is_exact_and_extras_are_no_part_of_the_name() {
    let package = Package { ecosystem: Pypi, name: "pkg[a]".into(), version: Some("1.0".into()) };
    assert_eq!(package.to_string(), "pypi:pkg[a]==1.0");
    assert_eq!((package.registry_name(), package.is_exact()), ("pkg", true));
}

//! What takes the cluster's place on the command line: the objects in the files, and the person's logins.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::BoxFuture;
use plugate_engine::{ObjectName, Surroundings};
use plugate_sources::{Credentials, NpmPackage, Origin, user_credentials, user_npm_registry};
use serde_json::Value;
use tokio::sync::OnceCell;

#[derive(Default)]
pub(crate) struct Local {
    /// By namespace, kind and name.
    pub objects: HashMap<[String; 3], Value>,
    /// A credential helper is a process, and a thousand installs may name one repository.
    logins: Mutex<HashMap<Origin, Arc<OnceCell<Option<Credentials>>>>>,
}

impl Surroundings for Local {
    fn object<'a>(
        &'a self,
        namespace: &'a str,
        object: &'a ObjectName,
    ) -> BoxFuture<'a, Result<Option<String>, String>> {
        let found = self.objects.get(&[namespace.to_owned(), object.kind.kind.clone(), object.name.clone()]);
        let json =
            found.map(|found| Some(found.to_string())).ok_or_else(|| "it is not in the files that were given".into());
        Box::pin(async { json })
    }

    /// An npm scope can have a registry of its own.
    fn own_origin(&self, origin: Origin) -> Origin {
        let Origin::Npm(package) = &origin else { return origin };
        let of_scope =
            user_npm_registry(Some(package.name())).filter(|it| Some(it) != user_npm_registry(None).as_ref());
        let registry = of_scope.filter(|_| package.registry().is_none());
        registry
            .and_then(|registry| NpmPackage::new(package.name(), Some(registry.as_str())).ok())
            .map_or(origin, Origin::Npm)
    }

    fn own_credentials<'a>(&'a self, origin: &'a Origin) -> BoxFuture<'a, Option<Credentials>> {
        let login =
            self.logins.lock().unwrap_or_else(PoisonError::into_inner).entry(origin.clone()).or_default().clone();
        let origin = origin.clone();
        let find = async || tokio::task::spawn_blocking(move || user_credentials(&origin)).await.ok();
        Box::pin(async move { login.get_or_init(find).await.clone() })
    }
}

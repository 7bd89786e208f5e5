//! The page's files, which are built into the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

pub(super) fn routes() -> Router {
    let files = files![
        "api.js",
        "base.css",
        "browse.js",
        "changes.js",
        "decision.js",
        "dom.js",
        "files.js",
        "icon.svg",
        "install.js",
        "inventory.js",
        "main.js",
        "overview.js",
        "plugin.js",
        "review.js",
        "routes.js",
        "sidebar.js",
        "standing.js",
        "views.css",
        "widgets.js",
    ];
    let add = |routes: Router, (path, content): (&'static str, &'static str)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        routes.route(path, get(([(CONTENT_TYPE, kind)], content)))
    };
    files.into_iter().chain([("/", include_str!("page/index.html"))]).fold(Router::new(), add)
}

//! The web console, on a port of its own. Its files are in `actors/web` and are embedded in the binary.

mod api;
mod files;
mod guard;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use actix_web::dev::Server;
use actix_web::http::header::{self, CACHE_CONTROL, CONTENT_TYPE};
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::DefaultHeaders;
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};

use self::guard::Guard;
use crate::http::admin::{Refusal, refusal};
use crate::http::content::Content;
use crate::http::{self, media_type};
use crate::item::{Kind, parse_id};
use crate::settings::Settings;
use crate::shared::Shared;

macro_rules! assets {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../../web/", $name)).as_slice())),*] };
}

const ASSETS: [(&str, &[u8]); 27] = assets![
    "index.html",
    "style.css",
    "icon.svg",
    "openapi.json",
    "api.js",
    "dom.js",
    "format.js",
    "glb.js",
    "item-icon.js",
    "item-mesh.js",
    "item-stats.js",
    "item.js",
    "items-results.js",
    "items.js",
    "login.js",
    "main.js",
    "overview-gauges.js",
    "overview-throughput.js",
    "overview.js",
    "settings.js",
    "theme.js",
    "toast.js",
    "viewer-camera.js",
    "viewer-input.js",
    "viewer-part.js",
    "viewer-program.js",
    "viewer.js"
];

/// A console that cannot have its port is no reason to keep players from their models.
pub fn bind(settings: &Settings) -> Result<Option<TcpListener>, String> {
    settings
        .check_console()
        .map_err(|error| error.to_string())?;
    let warn = |address, error| {
        tracing::warn!(
            "console_listen = {address}: {error}; there is no console until another port is set"
        )
    };
    Ok(settings.server.console_listen.and_then(|address| {
        http::bind(address)
            .map_err(|error| warn(address, error))
            .ok()
    }))
}

pub fn server(shared: Arc<Shared>, listener: TcpListener) -> io::Result<Server> {
    let (guard, shared) = (
        web::Data::new(Guard::new(shared.settings().server.console_key.clone())?),
        web::Data::from(shared),
    );
    let app = move || {
        let headers = DefaultHeaders::new()
            .add((
                header::CONTENT_SECURITY_POLICY,
                "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
            ))
            .add((header::CROSS_ORIGIN_RESOURCE_POLICY, "same-origin"))
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::REFERRER_POLICY, "same-origin"));
        let answer = async |shared, guard, request, body| {
            answer(shared, guard, request, body)
                .await
                .unwrap_or_else(|refusal| *refusal)
        };
        App::new()
            .app_data(shared.clone())
            .app_data(guard.clone())
            .app_data(web::PayloadConfig::new(4096))
            .wrap(headers)
            .default_service(web::to(answer))
    };
    Ok(HttpServer::new(app)
        .workers(1)
        .max_connections(64)
        .tcp_nodelay(true)
        .shutdown_timeout(0)
        .disable_signals()
        .listen(listener)?
        .run())
}

async fn answer(
    shared: web::Data<Shared>,
    guard: web::Data<Guard>,
    request: HttpRequest,
    body: web::Bytes,
) -> Result<HttpResponse, Refusal> {
    guard.check_origin(&request)?;
    let segments: Vec<&str> = request
        .uri()
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let (reads, writes) = (
        matches!(*request.method(), Method::GET | Method::HEAD),
        request.method() == Method::POST,
    );
    let item = |kind: &str, id: &str| {
        Kind::named(kind)
            .zip(parse_id(id))
            .map(|(kind, id)| kind.item(id))
            .ok_or_else(no_such_thing)
    };
    match segments[..] {
        [] if reads => asset(&request, "index.html"),
        [name] | ["api", name @ "openapi.json"] if reads => asset(&request, name),
        ["api", "login"] if writes => guard.log_in(&body).await,
        ["api", ref route @ ..] => {
            guard.check_key(&request).await?;
            match *route {
                ["overview"] if reads => Ok(api::overview(&shared)),
                ["settings"] if reads => Ok(api::settings(&shared)),
                ["items"] if reads => api::items(&shared, request.query_string()).await,
                ["items", kind, id] if reads => api::item(&shared, item(kind, id)?).await,
                ["items", kind, id, name] if reads => {
                    files::file(&shared, &request, item(kind, id)?, name).await
                }
                ["remake"] if writes => api::remake(&shared, &body).await,
                _ => Err(no_such_thing()),
            }
        }
        _ => Err(no_such_thing()),
    }
}

fn asset(request: &HttpRequest, name: &str) -> Result<HttpResponse, Refusal> {
    let (_, content) = ASSETS
        .into_iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(no_such_thing)?;
    Ok(Content::memory(content, None).respond(
        request,
        &[
            (CONTENT_TYPE, media_type(name)),
            (CACHE_CONTROL, "no-cache"),
        ],
    ))
}

fn no_such_thing() -> Refusal {
    refusal(StatusCode::NOT_FOUND, "there is no such page, item or file")
}

fn bad_request(reason: impl ToString) -> Refusal {
    refusal(StatusCode::BAD_REQUEST, &reason.to_string())
}

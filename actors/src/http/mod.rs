//! The HttpFront actor and the public port. The actor owns only the server's lifecycle: requests run on actix-web's
//! own threads, and neither a stored file nor `/status` ever waits on an actor or the database.

pub mod admin;
pub mod console;
pub mod content;
pub mod public;
mod purge;
pub mod stored;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use actix::{Actor, Context, Handler, Message, ResponseFuture};
use actix_web::body::{BodySize, MessageBody};
use actix_web::dev::{Server, ServerHandle};
use actix_web::http::{StatusCode, header};
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};
use prometheus_client::metrics::histogram::Histogram;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::public::downloads;
use self::public::routes::{Route, Router};
use crate::platform::machine;
use crate::shared::{Shared, Stop, lock};
use crate::status::{self, metrics};

pub const TEXT: &str = "text/plain; charset=utf-8";
pub const BINARY: &str = "application/octet-stream";
const JSON: &str = "application/json";

const MAX_CONNECTIONS: u64 = 8192;
/// Open files that are not connections or their downloads.
const RESERVED_FILES: u64 = 128;
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// Requests that are converted rather than read from disk: LXFML, and sd0 of other servers' folders.
const CONVERSIONS_AT_ONCE: usize = 2;
const CONVERSION_PATIENCE: Duration = Duration::from_secs(2);

pub struct Front {
    shared: Arc<Shared>,
    router: Router,
    /// By route pattern.
    histograms: Vec<OnceLock<Histogram>>,
    conversions: Arc<Semaphore>,
}

impl Front {
    async fn conversion_turn(&self) -> Option<OwnedSemaphorePermit> {
        tokio::time::timeout(
            CONVERSION_PATIENCE,
            self.conversions.clone().acquire_owned(),
        )
        .await
        .ok()?
        .ok()
    }
}

pub struct HttpFront {
    handles: Vec<ServerHandle>,
}

/// Closes the ports, giving downloads in flight a second to finish.
#[derive(Message)]
#[rtype("()")]
pub struct StopServing;

impl Actor for HttpFront {
    type Context = Context<Self>;
}

impl HttpFront {
    pub fn new(
        shared: &Arc<Shared>,
        public: TcpListener,
        console: Option<TcpListener>,
    ) -> io::Result<Self> {
        let servers = [
            Some(public_server(shared.clone(), public)),
            console.map(|listener| crate::http::console::server(shared.clone(), listener)),
        ];
        let mut handles = Vec::new();
        for server in servers.into_iter().flatten() {
            let (server, shared) = (server?, shared.clone());
            handles.push(server.handle());
            actix::spawn(async move {
                let ended = server.await;
                shared.request_stop(Stop::Failed(format!(
                    "the HTTP server ended by itself: {ended:?}"
                )));
            });
        }
        Ok(Self { handles })
    }
}

impl Handler<StopServing> for HttpFront {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: StopServing, _: &mut Context<Self>) -> Self::Result {
        let stopped =
            futures_util::future::join_all(self.handles.iter().map(|handle| handle.stop(true)));
        Box::pin(async { drop(stopped.await) })
    }
}

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        tokio::net::TcpSocket::new_v4()
    } else {
        tokio::net::TcpSocket::new_v6()
    }?;
    // On Windows this option would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // Connections inherit it: one that takes none of its download for a minute is dropped.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_user_timeout(&socket, 60_000)?;
    socket.listen(2048)?.into_std()
}

fn public_server(shared: Arc<Shared>, listener: TcpListener) -> io::Result<Server> {
    let threads = (shared.cores as usize).clamp(1, 4);
    let connections = machine::raise_open_file_limit(2 * MAX_CONNECTIONS + RESERVED_FILES)
        .saturating_sub(RESERVED_FILES)
        / 2;
    let router = Router::new(&shared.settings().server.client_path);
    let histograms = router.patterns().iter().map(|_| OnceLock::new()).collect();
    let front = web::Data::new(Front {
        shared,
        router,
        histograms,
        conversions: Arc::new(Semaphore::new(CONVERSIONS_AT_ONCE)),
    });
    let server = HttpServer::new(move || {
        App::new()
            .app_data(front.clone())
            .default_service(web::to(answer))
    })
    .workers(threads)
    .max_connections((connections as usize / threads).max(16))
    .client_request_timeout(HEAD_TIMEOUT)
    .keep_alive(KEEP_ALIVE)
    .tcp_nodelay(true)
    .shutdown_timeout(1)
    .disable_signals();
    Ok(server.listen(listener)?.run())
}

async fn answer(
    front: web::Data<Front>,
    request: HttpRequest,
    payload: web::Payload,
) -> HttpResponse {
    let (start, shared) = (Instant::now(), &front.shared);
    let (route, pattern) = front
        .router
        .route(request.method().as_str(), request.uri().path());
    let response = match route {
        Route::Download {
            id,
            resource,
            wrapping,
        } => downloads::download(&front, &request, id, resource, wrapping).await,
        Route::File { kind, id, name } => {
            downloads::file(shared, &request, kind.item(id), name).await
        }
        Route::Status => {
            let mut response = json_response(StatusCode::OK, &status::json(shared));
            response.headers_mut().insert(
                header::ACCESS_CONTROL_ALLOW_ORIGIN,
                header::HeaderValue::from_static("*"),
            );
            response
        }
        Route::Metrics => scrape(shared, &request),
        Route::Health => health(shared),
        Route::Admin(route) => Box::pin(admin::handle(shared, &request, payload, route))
            .await
            .unwrap_or_else(|refusal| *refusal),
        Route::Nothing => not_found(),
        Route::Unrouted => json_response(StatusCode::NOT_FOUND, &json!({ "error": "Not Found" })),
    };

    let (took, status, name) = (
        start.elapsed(),
        response.status().as_u16(),
        &front.router.patterns()[pattern],
    );
    let bytes = if let BodySize::Sized(bytes) = response.body().size() {
        bytes
    } else {
        0
    };
    front.histograms[pattern]
        .get_or_init(|| shared.metrics.request_histogram(name))
        .observe(took.as_secs_f64());
    lock(&shared.traffic).count_request(name, status, bytes, took);
    tracing::debug!("{} {} {status}", request.method(), request.uri().path());
    response
}

pub fn bearer_token(request: &HttpRequest) -> &[u8] {
    let value = request
        .headers()
        .get(header::AUTHORIZATION)
        .map_or(&[][..], |value| value.as_bytes());
    value
        .split_at_checked(7)
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "))
        .map_or(&[], |(_, token)| token.trim_ascii())
}

fn scrape(shared: &Shared, request: &HttpRequest) -> HttpResponse {
    let token = &shared.settings().live.metrics_token;
    if !token.is_empty() && !token.matches(bearer_token(request)) {
        return HttpResponse::Unauthorized()
            .insert_header((header::WWW_AUTHENTICATE, "Bearer"))
            .content_type(TEXT)
            .body("Send metrics_token as a bearer token");
    }
    HttpResponse::Ok()
        .content_type(metrics::CONTENT_TYPE)
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .body(metrics::render(shared))
}

/// 200 as long as stored files are served: restarting us would not mend the database or the disk.
fn health(shared: &Shared) -> HttpResponse {
    let (stopping, board) = (shared.is_stopping(), shared.board());
    let is_held = board.trouble.iter().any(Option::is_some);
    let (status, word) = match (stopping, board.database_is_up && !is_held) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "stopping"),
        (false, true) => (StatusCode::OK, "ok"),
        (false, false) => (StatusCode::OK, "degraded"),
    };
    json_response(
        status,
        &json!({ "status": word, "databaseUp": board.database_is_up, "workHeld": is_held, "masterLinked": board.master_is_linked }),
    )
}

pub fn media_type(file_name: &str) -> &'static str {
    match file_name.rsplit('.').next().unwrap_or_default() {
        "png" => "image/png",
        "json" => JSON,
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "glb" => "model/gltf-binary",
        _ => BINARY,
    }
}

pub fn json_response(status: StatusCode, body: &Value) -> HttpResponse {
    HttpResponse::build(status)
        .content_type(JSON)
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .body(body.to_string())
}

pub fn text(status: StatusCode, body: impl MessageBody + 'static) -> HttpResponse {
    HttpResponse::build(status).content_type(TEXT).body(body)
}

fn not_found() -> HttpResponse {
    text(StatusCode::NOT_FOUND, "Not Found")
}

fn being_made() -> HttpResponse {
    HttpResponse::RequestTimeout()
        .content_type(TEXT)
        .insert_header((header::RETRY_AFTER, "5"))
        .body("Being made")
}

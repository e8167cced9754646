//! The public port: the game client's downloads, the dashboard's routes, monitoring, the gallery
//! and the content manifest.

mod conversions;
mod downloads;
mod gallery;
mod lxfml;
mod manifest;
mod monitoring;
mod packed_cache;
mod quota;
pub mod routes;
mod wrappings;

use std::any::Any;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use actix_web::body::{BodySize, MessageBody};
use actix_web::dev::{Extensions, Server};
use actix_web::http::{ConnectionType, StatusCode};
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, ResponseError, web};
use prometheus_client::metrics::histogram::Histogram;
use serde::Serialize;
use tokio::net::TcpStream;
use utoipa::{OpenApi, ToSchema};

pub use downloads::Downloads;
pub use gallery::Gallery;
pub use manifest::ManifestRoutes;
pub use monitoring::Monitoring;

use self::downloads::Downloader;
use self::quota::{CountedBody, Quota};
use self::routes::{Extras, Route, Router};
use super::addresses;
use super::admin::{self, Admin};
use super::body::BLOCK_BYTES;
use super::content::LateDecodedRange;
use super::{Port, response};
use crate::link::TrafficLog;
use crate::messages::ClientAddress;
use crate::platform::machine;
use crate::settings::{Networks, ServerSettings};
use crate::storage::layout::CombinationFile;

const MAX_THREADS: usize = 4;
const MAX_CONNECTIONS: u64 = 8192;
const FEWEST_CONNECTIONS_PER_THREAD: usize = 16;
/// A connection takes its socket, and the file that it is downloading.
const FILES_PER_CONNECTION: u64 = 2;
/// Open files that the rest of the server needs.
const RESERVED_FILES: u64 = 128;
/// For a request's head to arrive.
const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const SHUTDOWN_SECONDS: u64 = 1;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "UGC server, public port",
        version = "1",
        description = "What DLU's dashboard, Prometheus and mirrors call. The game client's \
                       downloads are described in http.md."
    ),
    paths(
        monitoring::status,
        monitoring::health,
        monitoring::metrics,
        downloads::file,
        admin::views::preview,
        admin::views::assembly,
        admin::icons::regenerate,
        admin::delete::start,
        manifest::root,
        manifest::bucket,
        manifest::item,
        manifest::file,
    ),
    components(schemas(ugc_core::stats::Stats, CombinationFile, NoRoute))
)]
pub(super) struct PublicApi;

/// What the public port is given.
pub struct Public {
    router: Router,
    max_connections: usize,
    quota: Quota,
    trusted_proxies: Networks,
    downloads: Arc<Downloads>,
    admin: Admin,
    gallery: Gallery,
    manifest: ManifestRoutes,
    monitoring: Monitoring,
    traffic: TrafficLog,
    /// One for each of the router's patterns, made at its first request.
    histograms: Vec<OnceLock<Histogram>>,
}

/// The body of the 404 for a path that has no route's shape.
#[derive(Serialize, ToSchema)]
struct NoRoute {
    error: &'static str,
}

impl Public {
    pub fn new(
        settings: &ServerSettings,
        downloads: Downloads,
        admin: Admin,
        gallery: Gallery,
        manifest: ManifestRoutes,
        monitoring: Monitoring,
        traffic: TrafficLog,
    ) -> Self {
        let router = Router::new(&settings.client_path);
        let max_connections = max_connections();
        Self {
            histograms: vec![OnceLock::new(); router.patterns().len()],
            router,
            max_connections,
            quota: Quota::new(settings.max_connections_per_address, max_connections),
            trusted_proxies: settings.trusted_proxies.clone(),
            downloads: Arc::new(downloads),
            admin,
            gallery,
            manifest,
            monitoring,
            traffic,
        }
    }

    async fn answer(
        &self,
        route: Route,
        request: &HttpRequest,
        payload: web::Payload,
    ) -> HttpResponse {
        // Its connection was reset before it was accepted. Nobody waits for the answer, and the work
        // for it would count against no client's share.
        if request.peer_addr().is_none() {
            return downloads::ask_again();
        }
        match route {
            Route::Download(download) => {
                let downloader = self.downloader(request);
                let response = downloads::download(downloader, request, download).await;
                self.within_quota(response, downloader.address)
            }
            Route::File { row, name } => {
                let downloader = self.downloader(request);
                let response = downloads::file(downloader, request, row, name).await;
                self.within_quota(response, downloader.address)
            }
            Route::Status => monitoring::status(&self.monitoring),
            Route::Metrics => monitoring::metrics(&self.monitoring, request),
            Route::Health => monitoring::health(&self.monitoring),
            Route::Admin(route) => {
                // Boxed, so that its large future does not weigh on every download.
                let result = Box::pin(admin::answer(&self.admin, route, request, payload)).await;
                result.unwrap_or_else(|refusal| refusal.error_response())
            }
            Route::Gallery => {
                let address = addresses::client_of(request, &self.trusted_proxies);
                let response = Box::pin(self.gallery.answer(request, address)).await;
                self.within_quota(response, address)
            }
            Route::Manifest => {
                let downloader = self.downloader(request);
                Box::pin(self.manifest.answer(downloader, request)).await
            }
            Route::NamesNothing => downloads::not_found(),
            Route::Unrouted => {
                let body = NoRoute { error: "Not Found" };
                response::json_with_status(StatusCode::NOT_FOUND, &body)
            }
        }
    }

    fn downloader(&self, request: &HttpRequest) -> Downloader<'_> {
        Downloader {
            parts: &self.downloads,
            address: addresses::client_of(request, &self.trusted_proxies),
        }
    }

    fn within_quota(&self, response: HttpResponse, address: ClientAddress) -> HttpResponse {
        // The system takes one block at once, however slow the client is.
        let is_one_block = body_bytes(&response) <= BLOCK_BYTES;
        if is_one_block && !response.extensions().contains::<LateDecodedRange>() {
            return response;
        }
        let Some(counted) = self.quota.count_download(address) else {
            let mut later = downloads::ask_again();
            later.head_mut().set_connection_type(ConnectionType::Close);
            return later;
        };
        let counted_response = response.map_body(|_, body| CountedBody {
            body,
            _counted: counted,
        });
        counted_response.map_into_boxed_body()
    }

    /// A proxy's connections are many clients', so only its downloads are counted, for each client.
    fn count_connection(&self, connection: &dyn Any, kept_with_it: &mut Extensions) {
        if let Some(stream) = connection.downcast_ref::<TcpStream>()
            && let Ok(peer) = stream.peer_addr()
            && !self.trusted_proxies.contains(peer.ip())
            && let Ok(counted) = self.quota.count_connection(peer.ip().into(), stream.into())
        {
            kept_with_it.insert(counted);
        }
    }

    fn count_request(&self, pattern_index: usize, response: &HttpResponse, took: Duration) {
        let pattern = &self.router.patterns()[pattern_index];
        let histogram = self.histograms[pattern_index]
            .get_or_init(|| self.monitoring.request_metrics.histogram_of(pattern));
        histogram.observe(took.as_secs_f64());

        let bytes = body_bytes(response);
        let status = response.status().as_u16();
        self.traffic.count_request(pattern, status, bytes, took);
    }
}

fn body_bytes(response: &HttpResponse) -> u64 {
    match response.body().size() {
        BodySize::Sized(bytes) => bytes,
        BodySize::None | BodySize::Stream => 0,
    }
}

pub(super) fn server(port: Port, public: Public, cores: f64) -> io::Result<Server> {
    let threads = (cores as usize).clamp(1, MAX_THREADS);
    let connections_per_thread =
        (public.max_connections / threads).max(FEWEST_CONNECTIONS_PER_THREAD);
    let public = web::Data::new(public);
    let counter = public.clone();
    // The game client's paths ignore case and have numbers glued together, which actix-web's own
    // router cannot express. So every request goes to ours.
    let new_app = move || {
        App::new()
            .app_data(public.clone())
            .default_service(web::to(handle_request))
    };
    let server = HttpServer::new(new_app)
        .on_connect(move |connection, data| counter.count_connection(connection, data))
        .workers(threads)
        .max_connections(connections_per_thread)
        .client_request_timeout(HEAD_TIMEOUT)
        .keep_alive(KEEP_ALIVE)
        .tcp_nodelay(true)
        .shutdown_timeout(SHUTDOWN_SECONDS)
        .disable_signals();
    Ok(server.listen(port.listener)?.run())
}

/// As many as the system's limit on open files allows, once that is raised.
fn max_connections() -> usize {
    let wanted_files = MAX_CONNECTIONS * FILES_PER_CONNECTION + RESERVED_FILES;
    let allowed_files = machine::raise_open_file_limit(wanted_files);
    (allowed_files.saturating_sub(RESERVED_FILES) / FILES_PER_CONNECTION) as usize
}

async fn handle_request(
    public: web::Data<Public>,
    request: HttpRequest,
    payload: web::Payload,
) -> HttpResponse {
    let start = Instant::now();
    let method = request.method();
    let path = request.uri().path();
    let settings = public.downloads.settings.current();
    let extras = Extras {
        gallery: settings.live.public_gallery,
        manifest: !settings.live.manifest_key.is_empty(),
    };
    let routed = public.router.route_with(extras, method.as_str(), path);
    let response = public.answer(routed.route, &request, payload).await;
    public.count_request(routed.pattern_index, &response, start.elapsed());
    tracing::debug!("{method} {path} {}", response.status().as_u16());
    response
}

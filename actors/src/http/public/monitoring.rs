//! `/status`, `/health` and `/metrics`. They read snapshots, and wait for nothing.

use actix_web::http::StatusCode;
use actix_web::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue, WWW_AUTHENTICATE};
use actix_web::{HttpRequest, HttpResponse};

use crate::http::response::{self, TEXT, bearer_token};
use crate::platform::stop::StopReceiver;
use crate::settings::SettingsReceiver;
use crate::status::metrics::{CONTENT_TYPE, JobMetrics, RequestMetrics, render};
use crate::status::{Health, HealthReport, StatusReader, StatusReport};

/// What the monitoring routes are given.
pub struct Monitoring {
    pub settings: SettingsReceiver,
    pub status: StatusReader,
    pub stop: StopReceiver,
    pub job_metrics: JobMetrics,
    pub request_metrics: RequestMetrics,
}

/// What the server is doing
#[utoipa::path(
    get,
    path = "/status",
    tag = "monitoring",
    responses((status = OK, description = "The figures", body = StatusReport))
)]
pub fn status(monitoring: &Monitoring) -> HttpResponse {
    let mut response = response::json(&monitoring.status.report());
    allow_any_origin(&mut response);
    response
}

/// The dashboard's pages may fetch this from us directly.
pub fn allow_any_origin(response: &mut HttpResponse) {
    let headers = response.headers_mut();
    headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
}

/// Whether work can go on
///
/// The answer is 200 as long as stored files are served, since a restart would mend neither the
/// database nor the disk.
#[utoipa::path(
    get,
    path = "/health",
    tag = "monitoring",
    responses(
        (status = OK, description = "Ok or degraded", body = HealthReport),
        (status = SERVICE_UNAVAILABLE, description = "Stopping", body = HealthReport),
    )
)]
pub fn health(monitoring: &Monitoring) -> HttpResponse {
    let mut report = monitoring.status.health();
    if monitoring.stop.is_stopping() {
        report.status = Health::Stopping;
        return response::json_with_status(StatusCode::SERVICE_UNAVAILABLE, &report);
    }
    response::json(&report)
}

/// The figures for Prometheus
#[utoipa::path(
    get,
    path = "/metrics",
    tag = "monitoring",
    security((), ("metrics_token" = [])),
    responses(
        (status = OK, description = "The metrics", content_type = "application/openmetrics-text"),
        (status = UNAUTHORIZED, description = "`metrics_token` is set, and was not sent"),
    )
)]
pub fn metrics(monitoring: &Monitoring, request: &HttpRequest) -> HttpResponse {
    let token = &monitoring.settings.current().live.metrics_token;
    if !token.is_empty() && !token.matches(bearer_token(request)) {
        return HttpResponse::Unauthorized()
            .insert_header((WWW_AUTHENTICATE, "Bearer"))
            .content_type(TEXT)
            .body("Send metrics_token as a bearer token");
    }
    let text = render(
        &monitoring.status,
        &monitoring.job_metrics,
        &monitoring.request_metrics,
    );
    response::uncached(StatusCode::OK, CONTENT_TYPE).body(text)
}

//! The zone API, under `/api/v1` on the console's port. It is that of DLU's later dashboard, so that
//! an editor written for one works with the other, and it has a gate of its own.

mod changes;
mod error;
mod gate;
mod limits;
mod locks;
mod overrides;
mod publish;
pub(super) mod upload;

use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, ResponseError, web};
use serde::Serialize;
use ugc_core::zones::ListedZone;
use utoipa::{IntoParams, OpenApi};

pub(super) use error::ApiError;
pub(super) use overrides::ListedBackup;

use self::gate::{Caller, Gate};
use super::response;
use crate::settings::SettingsReceiver;
use crate::zones::{Publisher, ZoneError};

pub const ROOT: &str = "/api/v1";

type Answer = Result<HttpResponse, ApiError>;

#[derive(OpenApi)]
#[openapi(paths(
    publish::publish,
    changes::status,
    changes::cancel,
    changes::reload,
    overrides::overrides,
    overrides::restore,
    overrides::clear,
    locks::read,
    locks::take,
    locks::release,
))]
pub(super) struct ZonePaths;

pub struct ZoneApi {
    publisher: Arc<Publisher>,
    settings: SettingsReceiver,
    gate: Gate,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "it only describes the routes' paths")]
struct ZoneId {
    /// Its id in the client's ZoneTable.
    zone: u32,
}

/// A request that has passed the gate.
struct Call {
    api: web::Data<ZoneApi>,
    request: HttpRequest,
    caller: Caller,
    zone: ListedZone,
}

struct Reply {
    response: HttpResponse,
    /// For the audit log.
    result: String,
}

impl Reply {
    fn new(body: &impl Serialize, result: impl ToString) -> Self {
        Self {
            response: response::json(body),
            result: result.to_string(),
        }
    }
}

pub(super) fn routes(config: &mut web::ServiceConfig) {
    let zone = web::scope("/zones/{zone}")
        .route("/publish", web::post().to(publish::publish))
        .route("/publish/{id}", web::get().to(changes::status))
        .route("/publish/{id}", web::delete().to(changes::cancel))
        .route("/publish/{id}/reload", web::post().to(changes::reload))
        .route("/overrides", web::get().to(overrides::overrides))
        .route("/overrides", web::delete().to(overrides::clear))
        .route("/overrides/restore", web::post().to(overrides::restore))
        .route("/lock", web::get().to(locks::read))
        .route("/lock", web::post().to(locks::take))
        .route("/lock", web::delete().to(locks::release))
        .default_service(web::to(no_such_route));
    config.service(zone).default_service(web::to(no_such_route));
}

async fn no_such_route() -> HttpResponse {
    ApiError::no_such_route().error_response()
}

impl ZoneApi {
    pub fn new(publisher: Arc<Publisher>, settings: SettingsReceiver) -> Self {
        Self {
            gate: Gate::new(publisher.records.clone(), settings.clone()),
            publisher,
            settings,
        }
    }
}

/// Passes the request through the gate, has it handled, and writes the audit log.
async fn serve(
    api: web::Data<ZoneApi>,
    request: HttpRequest,
    action: &'static str,
    handle: impl AsyncFnOnce(Call) -> Result<Reply, ApiError> + 'static,
) -> Result<HttpResponse, ApiError> {
    if !api.publisher.is_on() {
        return Err(ZoneError::Off.into());
    }
    to_its_end(async move {
        let zone_id = request.match_info().query("zone").parse().unwrap_or(0);
        let caller = api.gate.admit(&request, zone_id, action).await?;
        let is_read = request.method() == actix_web::http::Method::GET;
        let outcome = match api.publisher.workshop.zone(zone_id).await {
            Ok(zone) => {
                let call = Call {
                    api: api.clone(),
                    request,
                    caller: caller.clone(),
                    zone,
                };
                handle(call).await
            }
            Err(error) => Err(error.into()),
        };
        let result = outcome
            .as_ref()
            .map_or_else(ApiError::code, |reply| &reply.result);
        let is_quiet = is_read && outcome.is_ok();
        api.gate
            .audit(&caller.actor, zone_id, action, result, is_quiet)
            .await;
        outcome.map(|reply| reply.response)
    })
    .await
}

/// A change that has begun is finished and recorded, even if whoever asked for it hangs up.
pub(super) async fn to_its_end<T: 'static>(
    work: impl Future<Output = Result<T, ApiError>> + 'static,
) -> Result<T, ApiError> {
    let finished = actix::spawn(work).await;
    finished.unwrap_or_else(|_| Err(ApiError::internal()))
}

//! Following a change, and going on with or cancelling one that is held.

use actix_web::{HttpRequest, web};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ugc_core::formats::text;
use utoipa::ToSchema;

use super::error::ErrorBody;
use super::{Answer, ApiError, Call, Reply, ZoneApi, ZoneId, serve, upload};
use crate::zones::{IfPlayersPresent, State, Status, Wish};

const MAX_JSON_BYTES: usize = 4 << 10;

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneOutlook)]
pub struct Outlook {
    /// `held`, or else `skipped`: this server starts no reload.
    state: &'static str,
    /// What happens to running worlds.
    pub message: &'static str,
}

impl Outlook {
    pub fn new(is_held: bool, message: &'static str) -> Self {
        let state = if is_held { "held" } else { "skipped" };
        Self { state, message }
    }

    pub fn of(status: &Status) -> Self {
        Self::new(status.state == State::Held, status.reload.message)
    }
}

/// What has become of a publish, a restore or a clearing
#[utoipa::path(
    get,
    path = "/api/v1/zones/{zone}/publish/{id}",
    operation_id = "zone_change_status",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn status(api: web::Data<ZoneApi>, request: HttpRequest) -> Answer {
    serve(api, request, "status", async |call| {
        let status = call
            .api
            .publisher
            .statuses
            .get(call.zone.id, call.change_id())?;
        Ok(Reply::new(&status, "ok"))
    })
    .await
}

/// Drop a change that is held
#[utoipa::path(
    delete,
    path = "/api/v1/zones/{zone}/publish/{id}",
    operation_id = "cancel_zone_change",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn cancel(api: web::Data<ZoneApi>, request: HttpRequest) -> Answer {
    serve(api, request, "cancel", async |call| {
        call.require_lock().await?;
        let status = call
            .api
            .publisher
            .cancel(&call.zone, call.change_id())
            .await?;
        Ok(Reply::new(&status, status.summary()))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = ZoneOptions)]
pub struct Options {
    /// Only to restore.
    pub backup_id: Option<String>,
    /// True by default.
    #[schema(value_type = Option<bool>)]
    reload: Option<JsonFlag>,
    #[serde(default)]
    if_players_present: IfPlayersPresent,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected true, false, 1 or 0")]
enum JsonFlag {
    Word(bool),
    Digit(u8),
}

impl Options {
    pub fn wish(&self) -> Wish {
        Wish {
            reload: !matches!(
                self.reload,
                Some(JsonFlag::Word(false) | JsonFlag::Digit(0))
            ),
            if_players_present: self.if_players_present,
        }
    }
}

/// Apply a change that is held: with `move` now, and with `hold` if the zone is empty
#[utoipa::path(
    post,
    path = "/api/v1/zones/{zone}/publish/{id}/reload",
    operation_id = "go_on_with_zone_change",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    request_body = Options,
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn reload(api: web::Data<ZoneApi>, request: HttpRequest, body: web::Payload) -> Answer {
    serve(api, request, "reload", async |call| {
        call.require_lock().await?;
        let options: Options = read_json(body).await?;
        let publisher = &call.api.publisher;
        let going_on = publisher.go_on(&call.zone, call.change_id(), options.if_players_present);
        let status = going_on.await?;
        Ok(Reply::new(&status, status.summary()))
    })
    .await
}

impl Call {
    fn change_id(&self) -> &str {
        self.request.match_info().query("id")
    }
}

/// An empty body is an empty object.
pub async fn read_json<T: DeserializeOwned>(body: web::Payload) -> Result<T, ApiError> {
    let bytes = upload::read_small(body, MAX_JSON_BYTES).await?;
    let json = text::decode(&bytes);
    let json = if json.trim().is_empty() { "{}" } else { &json };
    serde_json::from_str(json).map_err(ApiError::malformed)
}

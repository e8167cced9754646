//! A zone's lock, which whoever changes the zone must hold. It does not expire.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::error::ErrorBody;
use super::{ApiError, Call, Reply, ZoneApi, ZoneId, serve};
use crate::poller::WriteForZones;
use crate::zone_access::Rights;

const CHANGED: u8 = 0;
const NO_CHANGE: u8 = 4;

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneLock)]
struct Lock {
    /// An account's name.
    #[schema(required)]
    holder: Option<String>,
    /// In Unix seconds.
    #[schema(required)]
    since: Option<i64>,
    holder_is_you: bool,
    editors: Vec<String>,
    /// After taking or releasing: 0, or 4 if it was so already.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<u8>,
}

impl Call {
    async fn rights(&self) -> Result<Rights, ApiError> {
        Ok(self.api.publisher.records.rights(self.zone.id).await?)
    }

    pub(super) async fn require_lock(&self) -> Result<(), ApiError> {
        if self
            .rights()
            .await?
            .is_held_by(self.caller.actor.account_id)
        {
            return Ok(());
        }
        let message = "take the zone's lock first, with a POST to its /lock";
        Err(ApiError::forbidden("lock_required", message))
    }

    fn reply_with_lock(&self, rights: Rights, result: Option<u8>) -> Reply {
        let lock = Lock {
            holder_is_you: rights.is_held_by(self.caller.actor.account_id),
            since: rights.holder.as_ref().map(|holder| holder.since),
            holder: rights.holder.map(|holder| holder.account_name),
            editors: rights
                .editors
                .into_iter()
                .map(|editor| editor.account_name)
                .collect(),
            result,
        };
        Reply::new(
            &lock,
            if result == Some(NO_CHANGE) {
                "no change"
            } else {
                "ok"
            },
        )
    }
}

/// Who holds the zone's lock, and who may
#[utoipa::path(
    get,
    path = "/api/v1/zones/{zone}/lock",
    operation_id = "zone_lock",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    responses(
        (status = OK, description = "The lock", body = Lock),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn read(api: web::Data<ZoneApi>, request: HttpRequest) -> Result<HttpResponse, ApiError> {
    serve(api, request, "read lock", async |call| {
        Ok(call.reply_with_lock(call.rights().await?, None))
    })
    .await
}

/// Take the zone's lock, as one of its editors or as an admin
#[utoipa::path(
    post,
    path = "/api/v1/zones/{zone}/lock",
    operation_id = "take_zone_lock",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    responses(
        (status = OK, description = "It is the caller's", body = Lock),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn take(api: web::Data<ZoneApi>, request: HttpRequest) -> Result<HttpResponse, ApiError> {
    serve(api, request, "lock", async |call| {
        let (zone_id, account_id) = (call.zone.id, call.caller.actor.account_id);
        let before = call.rights().await?;
        if before.is_held_by(account_id) {
            return Ok(call.reply_with_lock(before, Some(NO_CHANGE)));
        }
        if !call.caller.is_admin && !before.has_editor(account_id) {
            let message = "the key's owner is not one of this zone's editors; `UgcServer zone editor \
                           add` makes one";
            return Err(ApiError::forbidden("not_an_editor", message));
        }
        let taking = WriteForZones::TakeLock { zone_id, account_id };
        call.api.publisher.records.change(taking).await?;
        let after = call.rights().await?;
        match &after.holder {
            Some(holder) if holder.account_id != account_id => Err(ApiError::zone_locked(holder)),
            _ => Ok(call.reply_with_lock(after, Some(CHANGED))),
        }
    })
    .await
}

/// Release the zone's lock, as its holder or as an admin
#[utoipa::path(
    delete,
    path = "/api/v1/zones/{zone}/lock",
    operation_id = "release_zone_lock",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    responses(
        (status = OK, description = "It is free", body = Lock),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn release(
    api: web::Data<ZoneApi>,
    request: HttpRequest,
) -> Result<HttpResponse, ApiError> {
    serve(api, request, "unlock", async |call| {
        let before = call.rights().await?;
        let Some(holder) = &before.holder else {
            return Ok(call.reply_with_lock(before, Some(NO_CHANGE)));
        };
        let (zone_id, account_id) = (call.zone.id, holder.account_id);
        if !call.caller.is_admin && account_id != call.caller.actor.account_id {
            let message = format!("only {:?} or an admin may release it", holder.account_name);
            return Err(ApiError::forbidden("lock_required", message));
        }
        let releasing = WriteForZones::ReleaseLock {
            zone_id,
            account_id,
        };
        call.api.publisher.records.change(releasing).await?;
        Ok(call.reply_with_lock(call.rights().await?, Some(CHANGED)))
    })
    .await
}

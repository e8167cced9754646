//! The zone API's refusals.

use actix_web::http::StatusCode;
use actix_web::http::header::RETRY_AFTER;
use actix_web::{HttpResponse, ResponseError};
use serde::Serialize;
use serde_json::json;
use ugc_core::zones::{FileReport, Report};
use utoipa::ToSchema;

use crate::http::response::{self, Refusal};
use crate::poller::QueryError;
use crate::zone_access::Assignment;
use crate::zones::ZoneError;

#[derive(Debug, thiserror::Error)]
#[error("{}", body.message)]
pub struct ApiError {
    status: StatusCode,
    body: Box<ErrorBody>,
    retry_after_seconds: Option<u64>,
    /// DLU words the refusals by a key's own limits in another form.
    is_of_key: bool,
}

#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = ZoneApiError)]
pub struct ErrorBody {
    /// A code, such as `lock_required`.
    error: &'static str,
    message: String,
    /// With `validation_failed`: those that have errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<FileReport>>,
    /// With `zone_locked`, as are the next two.
    #[serde(skip_serializing_if = "Option::is_none")]
    holder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder_is_you: Option<bool>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self {
            status,
            body: Box::new(ErrorBody {
                error: code,
                message: message.to_string(),
                ..ErrorBody::default()
            }),
            retry_after_seconds: None,
            is_of_key: false,
        }
    }

    pub fn malformed(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed", message)
    }

    pub fn too_large(message: impl ToString) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    pub fn forbidden(code: &'static str, message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, code, message)
    }

    pub fn no_such_route() -> Self {
        let message = "the zone API has no such route, or none for this method";
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn internal() -> Self {
        let message = "the server has met a fault of its own; its log says more";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }

    pub fn validation_failed(report: Report) -> Self {
        let message = "the set has errors, and nothing was changed";
        let mut error = Self::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            "validation_failed",
            message,
        );
        error.body.files = Some(report.files.into_iter().filter(|file| !file.ok).collect());
        error
    }

    pub fn zone_locked(holder: &Assignment) -> Self {
        let message = format!("{:?} holds this zone's lock", holder.account_name);
        let mut error = Self::new(StatusCode::CONFLICT, "zone_locked", message);
        error.body.holder = Some(holder.account_name.clone());
        error.body.since = Some(holder.since);
        error.body.holder_is_you = Some(false);
        error
    }

    pub fn rate_limited(message: impl ToString, seconds: u64) -> Self {
        Self {
            retry_after_seconds: Some(seconds),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message)
        }
    }

    pub fn of_key(mut self) -> Self {
        self.is_of_key = true;
        self
    }

    pub fn is_of_key(&self) -> bool {
        self.is_of_key
    }

    pub fn code(&self) -> &str {
        self.body.error
    }
}

impl From<ZoneError> for ApiError {
    fn from(error: ZoneError) -> Self {
        use ZoneError::*;

        let status = match error {
            Off | MasterUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            UnknownZone { .. } | UnknownBackup { .. } | UnknownChange => StatusCode::NOT_FOUND,
            InProgress | NotHeld | Superseded | Cancelled | Occupied { .. } => StatusCode::CONFLICT,
            Client(_) | NoZoneTable(_) | Load(_) => StatusCode::INTERNAL_SERVER_ERROR,
            OverlapsClient { .. }
            | Disk { .. }
            | Locked { .. }
            | LeadsOutside { .. }
            | BadManifest { .. }
            | DamagedBackup { .. } => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.code(), error)
    }
}

impl From<QueryError> for ApiError {
    fn from(error: QueryError) -> Self {
        let status = StatusCode::SERVICE_UNAVAILABLE;
        Self::new(status, "database_unavailable", Refusal::from(error))
    }
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        Self::OfZone(error.status, error.body.message)
    }
}

impl From<ZoneError> for Refusal {
    fn from(error: ZoneError) -> Self {
        ApiError::from(error).into()
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = if self.is_of_key {
            let body = json!({ "success": false, "error": self.body.message });
            response::json_with_status(self.status, &body)
        } else {
            response::json_with_status(self.status, &self.body)
        };
        if let Some(seconds) = self.retry_after_seconds {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
    }
}

//! The forms of answer that all routes share.

use std::sync::{Arc, Mutex, PoisonError};

use actix_web::http::StatusCode;
use actix_web::http::header::{AUTHORIZATION, CACHE_CONTROL, HeaderValue};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, ResponseError};
use serde::Serialize;
use utoipa::ToSchema;

use crate::jobs::JobError;
use crate::poller::QueryError;
use crate::store::StoreError;

pub const TEXT: &str = "text/plain; charset=utf-8";
pub const BINARY: &str = "application/octet-stream";
pub const PNG: &str = "image/png";
const JSON: &str = "application/json";

/// Why a request of the dashboard or the console is not carried out. The game client never gets
/// one.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    NeedsKey(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("there is no such page, item or file")]
    NoSuchThing,
    #[error("{0}")]
    Conflict(&'static str),
    #[error("the body is larger than {limit} {unit}")]
    TooLarge { limit: usize, unit: &'static str },
    /// DLU's own server answers a field of the wrong type so, and the dashboard expects no other.
    #[error("Internal server error")]
    WrongType,
    #[error("{}", .0.in_plain_words())]
    Database(QueryError),
    #[error("{}", .0.in_plain_words())]
    CannotDraw(JobError),
    /// What stopped work that several requests share. The same request may succeed later.
    #[error("{0}")]
    NotNow(Arc<Refusal>),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{1}")]
    OfZone(StatusCode, String),
    #[error("The server is stopping or too busy")]
    Unavailable,
}

/// The body of most refusals.
#[derive(Serialize, ToSchema)]
pub struct RefusalBody {
    /// Always false.
    success: bool,
    error: String,
}

impl Refusal {
    pub fn bad_request(reason: impl ToString) -> Self {
        Self::BadRequest(reason.to_string())
    }
}

/// The answer leaves the driver's words out, so they go to the log. Pages ask again and again, so
/// the same words are not logged twice in a row.
impl From<QueryError> for Refusal {
    fn from(error: QueryError) -> Self {
        static LAST_LOGGED: Mutex<String> = Mutex::new(String::new());
        let mut last_logged = LAST_LOGGED.lock().unwrap_or_else(PoisonError::into_inner);
        let details = error.to_string();
        if *last_logged != details {
            tracing::info!("A query for the console or the dashboard got no result: {details}");
            *last_logged = details;
        }
        Self::Database(error)
    }
}

impl From<actix::MailboxError> for Refusal {
    fn from(error: actix::MailboxError) -> Self {
        QueryError::from(error).into()
    }
}

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        match self {
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::NeedsKey(_) => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NoSuchThing => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            Self::OfZone(status, _) => *status,
            Self::WrongType => StatusCode::INTERNAL_SERVER_ERROR,
            Self::CannotDraw(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Database(_) | Self::NotNow(_) | Self::Store(_) | Self::Unavailable => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        }
    }

    fn error_response(&self) -> HttpResponse {
        let status = self.status_code();
        let error = self.to_string();
        // The dashboard shows the body of these two as it is.
        if matches!(self, Self::CannotDraw(_) | Self::Unavailable) {
            return HttpResponse::build(status).content_type(TEXT).body(error);
        }
        let body = RefusalBody {
            success: false,
            error,
        };
        json_with_status(status, &body)
    }
}

pub fn json(body: &impl Serialize) -> HttpResponse {
    json_with_status(StatusCode::OK, body)
}

pub fn json_with_status(status: StatusCode, body: &impl Serialize) -> HttpResponse {
    uncached(status, JSON).json(body)
}

/// The start of an answer that is made anew for each request.
pub fn uncached(status: StatusCode, media_type: &'static str) -> HttpResponseBuilder {
    let mut builder = HttpResponse::build(status);
    builder.content_type(media_type);
    builder.insert_header((CACHE_CONTROL, "no-store"));
    builder
}

/// Of the few kinds of file that we serve.
pub fn media_type(file_name: &str) -> &'static str {
    let (_, extension) = file_name.rsplit_once('.').unwrap_or_default();
    match extension {
        "png" => PNG,
        "json" => JSON,
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "zip" => "application/zip",
        "glb" => "model/gltf-binary",
        _ => BINARY,
    }
}

/// Empty if the request has none.
pub fn bearer_token(request: &HttpRequest) -> &[u8] {
    const SCHEME: &[u8] = b"bearer ";
    let value = request.headers().get(AUTHORIZATION);
    let value = value.map(HeaderValue::as_bytes).unwrap_or_default();
    match value.split_at_checked(SCHEME.len()) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(SCHEME) => token.trim_ascii(),
        _ => &[],
    }
}

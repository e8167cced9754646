//! Who may use the console. Even on loopback, a web page that the operator has open elsewhere must
//! not.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use actix_web::body::{BoxBody, MessageBody};
use actix_web::cookie::{Cookie, SameSite};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::Next;
use actix_web::{Error, HttpRequest, HttpResponse, web};
use serde::Deserialize;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use crate::http::response::{Refusal, RefusalBody, bearer_token};
use crate::settings::Secret;

pub const SESSION_COOKIE: &str = "ugc_console";
/// Guesses take turns, and each wrong one holds up the next this long.
const WRONG_KEY_DELAY: Duration = Duration::from_millis(250);
const FROM_ANOTHER_PAGE: Refusal = Refusal::Forbidden("other web pages may not use the console");

pub struct Guard {
    /// Empty if none is needed.
    key: Secret,
    /// What a browser gets for the key, since pictures cannot send a header. It is valid until the
    /// server stops.
    session: Secret,
    guessing: Mutex<()>,
}

/// Middleware for every route.
pub async fn refuse_other_origins(
    guard: web::Data<Guard>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let verdict = guard.check_origin(request.request());
    pass_or_refuse(verdict, request, next).await
}

/// Middleware for the API. A link from another site may open a page, but may not call this.
pub async fn refuse_other_sites(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let verdict = match header_text(request.request(), "sec-fetch-site") {
        None | Some("same-origin" | "none") => Ok(()),
        Some(_) => Err(FROM_ANOTHER_PAGE),
    };
    pass_or_refuse(verdict, request, next).await
}

/// Middleware for all of the API that shows or changes anything.
pub async fn require_key(
    guard: web::Data<Guard>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let verdict = guard.check_key(request.request()).await;
    pass_or_refuse(verdict, request, next).await
}

/// A refusal becomes a response here, so that outer middleware still adds its headers to it.
async fn pass_or_refuse(
    verdict: Result<(), Refusal>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    match verdict {
        Ok(()) => Ok(next.call(request).await?.map_into_boxed_body()),
        Err(refusal) => Ok(request.error_response(refusal)),
    }
}

#[derive(Deserialize, ToSchema)]
pub struct Login {
    /// The setting `console_key`.
    key: String,
}

/// Trade the key for a session cookie
#[utoipa::path(
    post,
    path = "/api/login",
    tag = "console",
    security(()),
    request_body = Login,
    responses(
        (status = NO_CONTENT, description = "The cookie is set"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn log_in(
    guard: web::Data<Guard>,
    login: Result<web::Json<Login>, Error>,
) -> Result<HttpResponse, Error> {
    let login = match login {
        Ok(login) => login,
        Err(error) if matches!(error.as_error(), Some(Refusal::TooLarge { .. })) => {
            return Err(error);
        }
        // The parser's own message might quote the key.
        Err(_) => {
            let expected = "expected an object with the text field key";
            return Err(Refusal::bad_request(expected).into());
        }
    };
    guard.try_key(login.key.as_bytes()).await?;
    let cookie = Cookie::build(SESSION_COOKIE, guard.session.expose())
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .finish();
    Ok(HttpResponse::NoContent().cookie(cookie).finish())
}

impl Guard {
    pub fn new(key: Secret) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            key,
            session: Secret::new(format!("{:032x}", u128::from_le_bytes(random))),
            guessing: Mutex::new(()),
        })
    }

    fn check_origin(&self, request: &HttpRequest) -> Result<(), Refusal> {
        let host = header_text(request, "host").unwrap_or_default();
        // Another site's name that resolves to 127.0.0.1 would otherwise make its pages our own.
        if self.key.is_empty() && !is_loopback(host) {
            return Err(Refusal::Forbidden(
                "without console_key, the console answers only to localhost and loopback addresses",
            ));
        }
        if let Some(origin) = header_text(request, "origin") {
            let origin_host = origin.split_once("://").map(|(_scheme, host)| host);
            if !origin_host.is_some_and(|origin_host| origin_host.eq_ignore_ascii_case(host)) {
                return Err(FROM_ANOTHER_PAGE);
            }
        }
        // A form on another page cannot send this type.
        if request.method() == Method::POST && !has_json_body(request) {
            return Err(Refusal::Forbidden("send the body as application/json"));
        }
        Ok(())
    }

    async fn check_key(&self, request: &HttpRequest) -> Result<(), Refusal> {
        if self.key.is_empty() || self.has_session(request) {
            return Ok(());
        }
        let offered = bearer_token(request);
        if offered.is_empty() {
            return Err(Refusal::NeedsKey(
                "log in with console_key, or send it as a bearer token",
            ));
        }
        self.try_key(offered).await
    }

    fn has_session(&self, request: &HttpRequest) -> bool {
        let Ok(cookies) = request.cookies() else {
            return false;
        };
        // A browser sends several of one name if another program on this host has set one too.
        let mut named = cookies
            .iter()
            .filter(|cookie| cookie.name() == SESSION_COOKIE);
        named.any(|cookie| self.session.matches(cookie.value().as_bytes()))
    }

    async fn try_key(&self, offered: &[u8]) -> Result<(), Refusal> {
        let _turn = self.guessing.lock().await;
        if self.key.matches(offered) {
            return Ok(());
        }
        tokio::time::sleep(WRONG_KEY_DELAY).await;
        Err(Refusal::NeedsKey("that is not console_key"))
    }
}

/// A value that is not ASCII reads as empty, which passes no check.
fn header_text<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    let value = request.headers().get(name)?;
    Some(value.to_str().unwrap_or_default())
}

fn has_json_body(request: &HttpRequest) -> bool {
    let content_type = header_text(request, "content-type").unwrap_or_default();
    content_type
        .to_ascii_lowercase()
        .starts_with("application/json")
}

/// `host` is as in the header, with or without a port.
fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    if name.eq_ignore_ascii_case("localhost") {
        return true;
    }
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    address.is_ok_and(|address| address.is_loopback())
}

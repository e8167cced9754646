//! Who may use the console. Even on loopback, a web page that the operator has open elsewhere must
//! not.

use std::net::IpAddr;
use std::time::Duration;

use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::middleware::Next;
use actix_web::{Error, HttpRequest, HttpResponse, web};
use serde::Deserialize;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use super::sessions::{self, Sessions};
use crate::http::response::{Refusal, RefusalBody, bearer_token};
use crate::http::zones;
use crate::settings::SettingsReceiver;

/// On the answers to a browser that is logged in, so that its page offers to log out.
const LOGGED_IN: HeaderName = HeaderName::from_static("x-logged-in");
/// Guesses take turns, and each wrong one holds up the next this long.
const WRONG_KEY_DELAY: Duration = Duration::from_millis(250);
const FROM_ANOTHER_PAGE: Refusal = Refusal::Forbidden("other web pages may not use the console");

pub struct Guard {
    /// For `console_key`, which is empty if none is needed.
    settings: SettingsReceiver,
    sessions: Sessions,
    guessing: Mutex<()>,
}

/// Middleware for every route. The zone API takes nothing that a browser adds by itself, and so needs
/// none of this.
pub async fn refuse_other_origins(
    guard: web::Data<Guard>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let mut verdict = Ok(());
    if !request.path().starts_with(&format!("{}/", zones::ROOT)) {
        verdict = guard.check_origin(request.request());
    }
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
    if guard
        .sessions
        .has_one_for(request.request(), &guard.settings.current())
    {
        let mut response = next.call(request).await?.map_into_boxed_body();
        response
            .headers_mut()
            .insert(LOGGED_IN, HeaderValue::from_static("1"));
        return Ok(response);
    }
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
    request: HttpRequest,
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
    // Taken first, so that a key which changes during the check ends this log-in too.
    let settings = guard.settings.current();
    guard.try_key(login.key.as_bytes()).await?;
    let token = guard.sessions.open(&settings);
    let cookie = sessions::cookie(port_asked_for(&request), token);
    Ok(HttpResponse::NoContent().cookie(cookie).finish())
}

/// End the session
#[utoipa::path(
    post,
    path = "/api/logout",
    tag = "console",
    security(()),
    responses(
        (status = NO_CONTENT, description = "The cookie is good no more"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn log_out(guard: web::Data<Guard>, request: HttpRequest) -> HttpResponse {
    guard.sessions.end_those_of(&request);
    let mut cookie = sessions::cookie(port_asked_for(&request), String::new());
    cookie.make_removal();
    HttpResponse::NoContent().cookie(cookie).finish()
}

impl Guard {
    pub fn new(settings: SettingsReceiver) -> Self {
        Self {
            settings,
            sessions: Sessions::default(),
            guessing: Mutex::new(()),
        }
    }

    fn needs_no_key(&self) -> bool {
        self.settings.current().live.console_key.is_empty()
    }

    fn check_origin(&self, request: &HttpRequest) -> Result<(), Refusal> {
        let host = header_text(request, "host").unwrap_or_default();
        // Another site's name that resolves to 127.0.0.1 would otherwise make its pages our own.
        if self.needs_no_key() && !is_loopback(host) {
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
        if self.needs_no_key() {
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

    async fn try_key(&self, offered: &[u8]) -> Result<(), Refusal> {
        let _turn = self.guessing.lock().await;
        if self.settings.current().live.console_key.matches(offered) {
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

fn port_asked_for(request: &HttpRequest) -> Option<u16> {
    let (_, port) = split_host(header_text(request, "host")?);
    port
}

/// The name and the port, from the text of a `Host` header.
fn split_host(host: &str) -> (&str, Option<u16>) {
    if let Some((name, port)) = host.rsplit_once(':')
        && let Ok(port) = port.parse()
    {
        return (name, Some(port));
    }
    (host, None)
}

fn is_loopback(host: &str) -> bool {
    let (name, _) = split_host(host);
    if name.eq_ignore_ascii_case("localhost") {
        return true;
    }
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    address.is_ok_and(|address| address.is_loopback())
}

//! Who may use the console. Even on loopback, a web page that the operator has open elsewhere must not.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use actix_web::http::{Method, StatusCode, header};
use actix_web::{HttpRequest, HttpResponse};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::http::admin::{Refusal, refusal};
use crate::http::bearer_token;
use crate::settings::Secret;

const COOKIE: &str = "ugc_console=";
/// Guesses take turns, and each wrong one holds up the next this long.
const WRONG_KEY_DELAY: Duration = Duration::from_millis(250);

pub struct Guard {
    key: Secret,
    /// What a browser gets for the key, valid until the server stops. Pictures cannot send a header.
    session: Secret,
    guessing: Mutex<()>,
}

impl Guard {
    pub fn new(key: Secret) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self {
            key,
            session: Secret::new(format!("{:032x}", u128::from_le_bytes(bytes))),
            guessing: Mutex::new(()),
        })
    }

    pub fn check_origin(&self, request: &HttpRequest) -> Result<(), Refusal> {
        let value = |name: &str| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or("?"))
        };
        let host = value("host").unwrap_or_default();
        let reason = if self.key.is_empty() && !is_loopback(host) {
            // Another site's name that resolves to 127.0.0.1 would otherwise make that site's pages our own.
            "without console_key, the console answers only to localhost and loopback addresses"
        } else if value("origin").is_some_and(|origin| {
            origin
                .split_once("://")
                .is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host))
        }) || request.path().contains("/api")
            && value("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
        {
            "other web pages may not use the console"
        } else if request.method() == Method::POST
            && !value("content-type")
                .is_some_and(|kind| kind.to_ascii_lowercase().starts_with("application/json"))
        {
            // A form on another page cannot send this type.
            "send the body as application/json"
        } else {
            return Ok(());
        };
        Err(refusal(StatusCode::FORBIDDEN, reason))
    }

    pub async fn check_key(&self, request: &HttpRequest) -> Result<(), Refusal> {
        let cookies = request
            .headers()
            .get_all(header::COOKIE)
            .filter_map(|value| value.to_str().ok())
            .flat_map(|list| list.split(';'));
        let has_session = cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(COOKIE))
            .any(|token| self.session.matches(token.as_bytes()));
        match bearer_token(request) {
            _ if self.key.is_empty() || has_session => Ok(()),
            [] => Err(refusal(
                StatusCode::UNAUTHORIZED,
                "log in with console_key, or send it as a bearer token",
            )),
            offered => self.try_key(offered).await,
        }
    }

    pub async fn log_in(&self, body: &[u8]) -> Result<HttpResponse, Refusal> {
        #[derive(Deserialize)]
        struct Login {
            key: String,
        }
        self.try_key(
            serde_json::from_slice::<Login>(body)
                .map_err(|_| super::bad_request("expected an object with the text field key"))?
                .key
                .as_bytes(),
        )
        .await?;
        let cookie = format!(
            "{COOKIE}{}; Path=/; HttpOnly; SameSite=Strict",
            self.session.expose()
        );
        Ok(HttpResponse::NoContent()
            .insert_header((header::SET_COOKIE, cookie))
            .finish())
    }

    async fn try_key(&self, offered: &[u8]) -> Result<(), Refusal> {
        let _turn = self.guessing.lock().await;
        if self.key.matches(offered) {
            return Ok(());
        }
        tokio::time::sleep(WRONG_KEY_DELAY).await;
        Err(refusal(StatusCode::UNAUTHORIZED, "that is not console_key"))
    }
}

fn is_loopback(host: &str) -> bool {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost")
        || name
            .trim_matches(['[', ']'])
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

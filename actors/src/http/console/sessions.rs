//! The log-ins to the console. A browser gets a cookie for the key, since pictures cannot send a
//! header.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use actix_web::HttpRequest;
use actix_web::cookie::{Cookie, SameSite};

use crate::platform::random;
use crate::settings::{Secret, Settings};

/// The start of the cookie's name.
pub const SESSION_COOKIE: &str = "ugc_console";
/// A further log-in ends the oldest.
const MAX_SESSIONS: usize = 64;
const TOKEN_BYTES: usize = 16;

/// Oldest first. They end with the process.
#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<Session>>);

struct Session {
    token: Secret,
    /// As the settings had it at the log-in.
    console_key_changes: u64,
}

impl Sessions {
    /// Returns its token.
    pub fn open(&self, settings: &Settings) -> String {
        let token = random::hex_of(TOKEN_BYTES);
        let mut sessions = self.lock();
        if sessions.len() == MAX_SESSIONS {
            sessions.pop_front();
        }
        sessions.push_back(Session {
            token: Secret::new(token.clone()),
            console_key_changes: settings.console_key_changes,
        });
        token
    }

    pub fn has_one_for(&self, request: &HttpRequest, settings: &Settings) -> bool {
        self.lock().iter().any(|session| {
            session.console_key_changes == settings.console_key_changes && session.is_of(request)
        })
    }

    pub fn end_those_of(&self, request: &HttpRequest) {
        self.lock().retain(|session| !session.is_of(request));
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    fn is_of(&self, request: &HttpRequest) -> bool {
        let Ok(cookies) = request.cookies() else {
            return false;
        };
        // A browser also sends the cookies of other consoles on this host.
        cookies
            .iter()
            .filter(|cookie| cookie.name().starts_with(SESSION_COOKIE))
            .any(|cookie| self.token.matches(cookie.value().as_bytes()))
    }
}

/// A browser keeps one cookie of a name for all of a host's ports, so the name has the port that
/// the browser used, which through a tunnel is not ours. Without a path, the cookie is for the API
/// alone, wherever a proxy has put that.
pub fn cookie(port: Option<u16>, token: String) -> Cookie<'static> {
    let name = match port {
        Some(port) => format!("{SESSION_COOKIE}_{port}"),
        None => SESSION_COOKIE.to_owned(),
    };
    Cookie::build(name, token)
        .http_only(true)
        .same_site(SameSite::Strict)
        .finish()
}

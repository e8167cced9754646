//! Who may use the zone API. It looks at nothing but a request's headers.

use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use actix_web::HttpRequest;
use actix_web::http::header::{FORWARDED, X_FORWARDED_FOR, X_FORWARDED_PROTO};
use actix_web::http::{Method, StatusCode};

use super::ApiError;
use super::limits::Window;
use crate::digest::Digest;
use crate::http::addresses::address_of;
use crate::http::console::SESSION_COOKIE;
use crate::http::response::bearer_token;
use crate::item::unix_now;
use crate::messages::ClientAddress;
use crate::poller::WriteForZones;
use crate::settings::{Settings, SettingsReceiver};
use crate::zone_access::{Actor, ApiKey, SCOPE, SECONDS_PER_DAY};
use crate::zones::Records;

const MAX_REFUSALS: usize = 10;
const REFUSAL_WINDOW: Duration = Duration::from_secs(600);
const MINUTE: Duration = Duration::from_secs(60);
const HIGHEST_RATE_LIMIT: i64 = 6000;

pub struct Gate {
    records: Records,
    settings: SettingsReceiver,
    counts: Mutex<Counts>,
}

struct Counts {
    refusals: Window<ClientAddress>,
    /// By the key's id.
    requests: Window<i64>,
    /// By the text of the entry.
    quiet_entries: Window<String>,
}

#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    /// May lock any zone, and release another's lock.
    pub is_admin: bool,
}

impl Gate {
    pub fn new(records: Records, settings: SettingsReceiver) -> Self {
        let counts = Counts {
            refusals: Window::new(REFUSAL_WINDOW),
            requests: Window::new(MINUTE),
            quiet_entries: Window::new(MINUTE),
        };
        Self {
            records,
            settings,
            counts: Mutex::new(counts),
        }
    }

    /// A refusal is counted, and written to the audit log.
    pub async fn admit(
        &self,
        request: &HttpRequest,
        zone_id: u32,
        action: &str,
    ) -> Result<Caller, ApiError> {
        let settings = self.settings.current();
        let is_proxy = |peer: IpAddr| {
            settings.server.trusted_proxies.contains(peer)
                || (settings.zones.behind_proxy && peer.to_canonical().is_loopback())
        };
        let address = address_of(request, is_proxy);
        let mut actor = Actor::without_account(format!("[no key] {}", address.to_canonical()));
        let error = match self.judge(request, &settings, address, &mut actor).await {
            Ok(is_admin) => return Ok(Caller { actor, is_admin }),
            Err(error) => error,
        };
        match actix_web::ResponseError::status_code(&error) {
            StatusCode::SERVICE_UNAVAILABLE => {}
            // For no zone, so that a flood cannot make many entries.
            StatusCode::TOO_MANY_REQUESTS => self.audit(&actor, 0, "any", error.code(), true).await,
            _ if error.is_of_key() => {
                self.audit(&actor, zone_id, action, error.code(), true)
                    .await
            }
            _ => {
                self.counts().refusals.count(address.into(), Instant::now());
                self.audit(&actor, zone_id, action, error.code(), false)
                    .await;
            }
        }
        Err(error)
    }

    /// Names the actor as soon as the key is known. Returns whether that is an admin.
    async fn judge(
        &self,
        request: &HttpRequest,
        settings: &Settings,
        address: IpAddr,
        actor: &mut Actor,
    ) -> Result<bool, ApiError> {
        let wait = self
            .counts()
            .refusals
            .wait_for(&address.into(), MAX_REFUSALS, Instant::now());
        if let Some(wait) = wait {
            let message = "ten requests from this address were refused within ten minutes";
            return Err(ApiError::rate_limited(message, wait.as_secs() + 1));
        }
        check_transport(request, settings)?;

        let key = self.find_key(request, settings).await?;
        actor.key_id = key.id;
        if let Some(owner) = &key.owner {
            actor.account_id = owner.id;
            actor.name.clone_from(&owner.name);
        }
        let owner = key.valid_owner(unix_now());
        let owner = owner.map_err(|reason| unauthorized(format!("the key {reason}")))?;
        self.check_limits_of_key(&key, request, address, settings)?;
        if !key.has_scope() {
            let message = format!("the key needs {SCOPE} in its own list of permissions");
            return Err(ApiError::forbidden("scope_required", message));
        }
        if key.is_read_only && request.method() != Method::GET {
            return Err(ApiError::forbidden(
                "read_only_key",
                "the key may only read",
            ));
        }
        let needed = settings.zones.zone_publish_gm_level;
        if owner.gm_level < needed {
            let level = owner.gm_level;
            let message = format!("the key's owner has GM level {level}, and needs {needed}");
            return Err(ApiError::forbidden("gm_level", message));
        }
        let key_id = key.id;
        self.records
            .change(WriteForZones::KeyUse { key_id, address })
            .await?;
        Ok(owner.gm_level >= settings.zones.zone_lock_admin_gm_level)
    }

    async fn find_key(
        &self,
        request: &HttpRequest,
        settings: &Settings,
    ) -> Result<ApiKey, ApiError> {
        let token = bearer_token(request);
        let is_logged_in = if token.is_empty() {
            let cookies = request.cookies();
            let is_ours =
                |cookie: &actix_web::cookie::Cookie| cookie.name().starts_with(SESSION_COOKIE);
            cookies.is_ok_and(|cookies| cookies.iter().any(is_ours))
        } else {
            settings.live.console_key.matches(token)
        };
        if is_logged_in {
            let message = "a log-in to the console does not count here; `UgcServer zone key create` \
                           makes an API key";
            return Err(ApiError::new(
                StatusCode::UNAUTHORIZED,
                "api_key_required",
                message,
            ));
        }
        if token.is_empty() {
            return Err(unauthorized(
                "send an API key, as Authorization: Bearer <key>",
            ));
        }
        let found = self.records.key(Digest::of(token)).await?;
        found.ok_or_else(|| unauthorized("there is no such key"))
    }

    fn check_limits_of_key(
        &self,
        key: &ApiKey,
        request: &HttpRequest,
        address: IpAddr,
        settings: &Settings,
    ) -> Result<(), ApiError> {
        if !key.allows_address(address) {
            let message = format!("the key may not be used from {}", address.to_canonical());
            return Err(ApiError::forbidden("address_not_allowed", message).of_key());
        }
        // As the router has read it, so that an escape cannot pass for another path.
        if !key.allows_path(request.match_info().as_str()) {
            let message = "the key may not be used for this path";
            return Err(ApiError::forbidden("path_not_allowed", message).of_key());
        }
        let now = unix_now();
        if key.has_used_its_quota(now) {
            let message = format!(
                "the key has had its {} requests of the day",
                key.daily_quota
            );
            let seconds = SECONDS_PER_DAY - now % SECONDS_PER_DAY;
            return Err(ApiError::rate_limited(message, seconds as u64).of_key());
        }
        let limit = match key.rate_limit {
            ..=0 => settings.zones.api_key_rate_limit as usize,
            own => own.min(HIGHEST_RATE_LIMIT) as usize,
        };
        let taken = self.counts().requests.take(key.id, limit, Instant::now());
        taken.map_err(|wait| {
            let message = format!("the key has had its {limit} requests of the minute");
            ApiError::rate_limited(message, wait.as_secs() + 1).of_key()
        })
    }

    /// A quiet entry is written at most once a minute.
    pub async fn audit(
        &self,
        actor: &Actor,
        zone_id: u32,
        action: &str,
        result: &str,
        is_quiet: bool,
    ) {
        let entry = actor.did(zone_id, action, result);
        if is_quiet {
            let text = format!("{} {}", entry.account_name, entry.description);
            if self
                .counts()
                .quiet_entries
                .take(text, 1, Instant::now())
                .is_err()
            {
                return;
            }
        }
        self.records.audit(entry).await;
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A proxy on this machine connects over loopback too, but says that it has passed the request on.
fn check_transport(request: &HttpRequest, settings: &Settings) -> Result<(), ApiError> {
    let headers = request.headers();
    let proxy_headers = [X_FORWARDED_PROTO, X_FORWARDED_FOR, FORWARDED];
    let is_passed_on = proxy_headers.iter().any(|name| headers.contains_key(name));
    let is_loopback = request
        .peer_addr()
        .is_some_and(|peer| peer.ip().to_canonical().is_loopback());
    let protocol = headers
        .get(X_FORWARDED_PROTO)
        .map(|value| value.as_bytes().trim_ascii());
    let is_https = protocol.is_some_and(|protocol| protocol.eq_ignore_ascii_case(b"https"));
    if (is_loopback && !is_passed_on) || (is_https && settings.zones.behind_proxy) {
        return Ok(());
    }
    Err(ApiError::forbidden(
        "https_required",
        "use the API on the server's own machine, or over HTTPS through a proxy that sends \
         X-Forwarded-Proto, with behind_proxy=1",
    ))
}

fn unauthorized(message: impl ToString) -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
}

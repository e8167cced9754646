//! The dashboard's `POST /admin/*` routes, which are guarded by the master's password.

pub(super) mod delete;
pub(super) mod icons;
pub(super) mod views;

use std::time::Duration;

use actix::Recipient;
use actix_web::{HttpRequest, HttpResponse, web};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::time::{sleep, timeout};

use super::response::Refusal;
use crate::platform::stop::StopReceiver;
use crate::poller::ReadMaster;
use crate::scheduler::{RedrawIcons, ShowView, StartPurge};
use crate::storage::StoredFiles;

pub(super) const KEY_HEADER: &str = "X-Ugc-Admin-Key";
/// The master salts its password anew at every start, so its row is read again for a request. A
/// flood of guesses has it read no more often than this.
const KEY_MAX_AGE: Duration = Duration::from_millis(50);
/// The dashboard sends up to 100,000 ids, which is about 2.2 MB.
const MAX_BODY_MIB: usize = 4;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// What the admin routes are given.
pub struct Admin {
    pub stored_files: StoredFiles,
    pub stop: StopReceiver,
    pub read_master: Recipient<ReadMaster>,
    pub show_view: Recipient<ShowView>,
    pub redraw_icons: Recipient<RedrawIcons>,
    pub start_purge: Recipient<StartPurge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdminRoute {
    Preview,
    Assembly,
    RegenerateIcons,
    Delete,
}

impl AdminRoute {
    pub const ALL: [Self; 4] = [
        Self::Preview,
        Self::Assembly,
        Self::RegenerateIcons,
        Self::Delete,
    ];

    pub fn path(self) -> &'static str {
        match self {
            Self::Preview => "/admin/preview",
            Self::Assembly => "/admin/assembly",
            Self::RegenerateIcons => "/admin/regenerate-icons",
            Self::Delete => "/admin/delete",
        }
    }
}

pub(super) async fn answer(
    admin: &Admin,
    route: AdminRoute,
    request: &HttpRequest,
    payload: web::Payload,
) -> Result<HttpResponse, Refusal> {
    // The key comes first, so that a stranger cannot make us read a body.
    if !has_key(admin, request).await {
        return Err(Refusal::Forbidden("forbidden"));
    }
    let fields = read_json_object(payload).await?;
    if admin.stop.is_stopping() {
        return Err(Refusal::Unavailable);
    }
    match route {
        AdminRoute::Preview => views::preview(admin, typed(fields)?).await,
        AdminRoute::Assembly => views::assembly(admin, typed(fields)?).await,
        AdminRoute::RegenerateIcons => icons::regenerate(admin, typed(fields)?).await,
        AdminRoute::Delete => delete::start(admin, typed(fields)?).await,
    }
}

async fn has_key(admin: &Admin, request: &HttpRequest) -> bool {
    let Some(offered) = request.headers().get(KEY_HEADER) else {
        return false;
    };
    if is_master_password(admin, offered.as_bytes()).await {
        return true;
    }
    // The row may have been read just before the master restarted.
    sleep(KEY_MAX_AGE).await;
    is_master_password(admin, offered.as_bytes()).await
}

async fn is_master_password(admin: &Admin, offered: &[u8]) -> bool {
    let request = ReadMaster {
        max_age: KEY_MAX_AGE,
    };
    match admin.read_master.send(request).await {
        Ok(Ok(Some(master))) => master.password.matches(offered),
        _ => false,
    }
}

/// An empty body counts as an empty object.
async fn read_json_object(payload: web::Payload) -> Result<Map<String, Value>, Refusal> {
    let cut_short = || Refusal::bad_request("the body did not arrive whole");
    let too_large = Refusal::TooLarge {
        limit: MAX_BODY_MIB,
        unit: "MiB",
    };
    let reading = payload.to_bytes_limited(MAX_BODY_MIB << 20);
    let in_time = timeout(BODY_TIMEOUT, reading)
        .await
        .map_err(|_| cut_short())?;
    let within_limit = in_time.map_err(|_| too_large)?;
    let body = within_limit.map_err(|_| cut_short())?;
    if body.trim_ascii().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_slice(&body).map_err(|_| Refusal::bad_request("the body is not a JSON object"))
}

fn typed<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Refusal> {
    serde_json::from_value(fields.into()).map_err(|_| Refusal::WrongType)
}

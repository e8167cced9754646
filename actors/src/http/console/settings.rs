//! The settings in force, the edits that are not, and reloading.

use std::time::Duration;

use actix_web::{HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::messages::ReloadSettings;
use crate::platform::blocking;
use crate::poller::ReadDashboardValues;
use crate::settings::{Edit, InForce, RefusedReload, Settings, Sources};

/// After this long the page is answered with the dashboard's values as they were.
const DASHBOARD_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SettingList {
    settings: Vec<InForce>,
    /// Where the ini files and the dashboard, as they are now, differ from those.
    edits: Vec<Edit>,
    /// What is wrong with the values that were read last.
    remarks: Vec<SettingRemark>,
    /// The last reload, if it was refused.
    #[schema(required)]
    refused_reload: Option<RefusedReload>,
    /// Why a reload would be refused now. Null if it would not.
    #[schema(required)]
    obstacle: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SettingRemark {
    /// It may be one that no setting has.
    key: String,
    text: String,
}

/// The settings in force, with secrets hidden
#[utoipa::path(
    get,
    path = "/api/settings",
    tag = "console",
    responses(
        (status = OK, description = "Every setting", body = SettingList),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn settings(console: web::Data<Console>) -> HttpResponse {
    let request = console.read_dashboard_values.send(ReadDashboardValues);
    let dashboard_values = request.timeout(DASHBOARD_TIMEOUT).await;
    let mut in_force = Settings::clone(&console.settings.current());
    if let Some(nice) = console.status.stuck_nice() {
        in_force.note_kept_until_restart("worker_nice", nice.to_string());
    }
    let mut sources = in_force.sources.clone();
    if let Ok(Ok(values)) = dashboard_values {
        sources.web = values;
    }
    response::json(&blocking::run(move || compare_with_files(&in_force, sources)).await)
}

fn compare_with_files(in_force: &Settings, mut sources: Sources) -> SettingList {
    let obstacle = in_force.reread(sources.web.clone()).err();
    // A file that cannot be read is the obstacle.
    let edits = match sources.read_files() {
        Ok(()) => in_force.edits_in(sources),
        Err(_) => Vec::new(),
    };
    let remarks = in_force.remarks.iter().map(|remark| SettingRemark {
        key: remark.key.clone(),
        text: remark.to_string(),
    });
    SettingList {
        settings: in_force.in_force.clone(),
        edits,
        remarks: remarks.collect(),
        refused_reload: in_force.refused_reload.clone(),
        obstacle: obstacle.map(|error| error.to_string()),
    }
}

#[derive(Serialize, ToSchema)]
struct ReloadAnswer {
    /// Why nothing has changed. Null if the reload was carried out.
    #[schema(required)]
    refusal: Option<String>,
}

/// Read the ini files and the dashboard's values again, as on `SIGHUP`
#[utoipa::path(
    post,
    path = "/api/reload",
    tag = "console",
    responses(
        (status = OK, description = "How it went", body = ReloadAnswer),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn reload(console: web::Data<Console>) -> Result<HttpResponse, Refusal> {
    let done = console.reload_settings.send(ReloadSettings).await;
    done.map_err(|_| Refusal::Unavailable)?;
    let refused = console.settings.current().refused_reload.clone();
    Ok(response::json(&ReloadAnswer {
        refusal: refused.map(|refused| refused.reason),
    }))
}

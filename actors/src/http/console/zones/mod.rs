//! Zones, for the console's pages. The operator needs no API key and no lock, but must say so to change
//! a zone whose lock somebody holds.

pub mod changes;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use serde::Serialize;
use ugc_core::formats::png;
use ugc_core::zones::{Difference, ListedZone, Map, ZoneTable};
use utoipa::ToSchema;

use super::{Console, read};
use crate::http::response::{self, Refusal, RefusalBody};
use crate::http::zones::ListedBackup;
use crate::zone_access::Rights;
use crate::zones::{Manifest, Status, Workshop, ZoneError};

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/zones", read().to(list))
        .route("/zones/{id}", read().to(details))
        .route("/zones/{id}/difference", read().to(difference))
        .route("/zones/{id}/map.png", read().to(map))
        // No form on another page can send a PUT.
        .route("/zones/{id}/files", web::put().to(changes::upload))
        .route("/zones/{id}/change", web::post().to(changes::change));
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ZoneRow {
    id: u32,
    /// It may be empty.
    title: String,
    /// Of its `.luz`, from `res/maps`.
    path: String,
    /// Null while it has the client's files. It may be of a zone that has the same `.luz`.
    #[schema(required)]
    set: Option<Manifest>,
    /// Why its set cannot be read.
    #[schema(required)]
    problem: Option<String>,
    /// Null while the database does not answer.
    #[schema(required)]
    lock: Option<LockState>,
    /// The change that is held, or else the last one since the server started.
    #[schema(required)]
    latest_change: Option<Status>,
    /// Every zone that loads the same files, this one too.
    zone_ids: Vec<u32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneLockState)]
struct LockState {
    #[schema(required)]
    holder: Option<String>,
    /// In Unix seconds; 0 without a holder.
    since: i64,
    editors: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ZoneDetails {
    zone: ZoneRow,
    /// The newest first.
    backups: Vec<ListedBackup>,
    map_legend: &'static str,
}

impl ZoneRow {
    fn of(zone: ListedZone, table: &ZoneTable, workshop: &Workshop) -> Self {
        let zone_ids = table.ids_at(&zone.path);
        let set = workshop.set_in_use_among(&zone, &zone_ids);
        Self {
            id: zone.id,
            zone_ids,
            title: zone.title,
            path: zone.path.as_str().to_owned(),
            problem: set.as_ref().err().map(ZoneError::to_string),
            set: set.unwrap_or_default(),
            lock: None,
            latest_change: None,
        }
    }
}

impl From<Rights> for LockState {
    fn from(rights: Rights) -> Self {
        Self {
            since: rights.holder.as_ref().map_or(0, |holder| holder.since),
            holder: rights.holder.map(|holder| holder.account_name),
            editors: rights
                .editors
                .into_iter()
                .map(|editor| editor.account_name)
                .collect(),
        }
    }
}

/// Zones can be looked at and rolled back while the database is down.
async fn add_locks_and_changes(console: &Console, rows: &mut [ZoneRow]) {
    let mut rights = None;
    if console.status.database().is_up {
        rights = console.zones.records.all_rights().await.ok();
    }
    for row in rows {
        let of_zone = rights
            .as_mut()
            .map(|rights| rights.remove(&row.id).unwrap_or_default());
        row.lock = of_zone.map(LockState::from);
        row.latest_change = console.zones.statuses.latest(&row.zone_ids);
    }
}

/// The zones that the client has
#[utoipa::path(
    get,
    path = "/api/zones",
    operation_id = "zones",
    tag = "console",
    responses(
        (status = OK, description = "By ascending id", body = Vec<ZoneRow>),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn list(console: web::Data<Console>) -> Result<HttpResponse, Refusal> {
    let read = |workshop: &Workshop| {
        let table = workshop.table()?;
        let zones = workshop.shipped_zones()?.into_iter();
        Ok(zones
            .map(|zone| ZoneRow::of(zone, &table, workshop))
            .collect())
    };
    let mut rows: Vec<ZoneRow> = console.zones.workshop.run(read).await?;
    add_locks_and_changes(&console, &mut rows).await;
    Ok(response::json(&rows))
}

/// A zone's set, backups and lock
#[utoipa::path(
    get,
    path = "/api/zones/{id}",
    operation_id = "zone",
    tag = "console",
    params(("id" = u32, Path)),
    responses(
        (status = OK, description = "The zone", body = ZoneDetails),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn details(
    console: web::Data<Console>,
    id: web::Path<u32>,
) -> Result<HttpResponse, Refusal> {
    let read = move |workshop: &Workshop| {
        let zone = workshop.zone(*id)?;
        let table = workshop.table()?;
        let backups = workshop.overrides.backups(zone.id, &zone.path)?;
        Ok(ZoneDetails {
            zone: ZoneRow::of(zone, &table, workshop),
            backups: backups.into_iter().map(ListedBackup::from).collect(),
            map_legend: Map::LEGEND,
        })
    };
    let mut details = console.zones.workshop.run(read).await?;
    add_locks_and_changes(&console, std::slice::from_mut(&mut details.zone)).await;
    Ok(response::json(&details))
}

/// How the zone that worlds load differs from the client's
#[utoipa::path(
    get,
    path = "/api/zones/{id}/difference",
    operation_id = "zone_difference",
    tag = "console",
    params(("id" = u32, Path)),
    responses(
        (status = OK, description = "The first 200 changes", body = Difference),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn difference(
    console: web::Data<Console>,
    id: web::Path<u32>,
) -> Result<HttpResponse, Refusal> {
    let compare = move |workshop: &Workshop| workshop.difference(&workshop.zone(*id)?);
    Ok(response::json(&console.zones.workshop.run(compare).await?))
}

/// The zone from above, with marks where it differs from the client's
#[utoipa::path(
    get,
    path = "/api/zones/{id}/map.png",
    operation_id = "zone_map",
    tag = "console",
    params(("id" = u32, Path)),
    responses(
        (status = OK, description = "The picture", content_type = "image/png"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn map(console: web::Data<Console>, id: web::Path<u32>) -> Result<HttpResponse, Refusal> {
    let draw =
        move |workshop: &Workshop| Ok(png::write(&workshop.map(&workshop.zone(*id)?)?.picture));
    let picture = console.zones.workshop.run(draw).await?;
    Ok(response::uncached(StatusCode::OK, response::PNG).body(picture))
}

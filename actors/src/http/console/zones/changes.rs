//! What the operator does to a zone in the console.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, web};
use serde::{Deserialize, Serialize};
use ugc_core::zones::{Difference, ListedZone, Report};
use utoipa::{IntoParams, ToSchema};

use crate::http::console::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::http::zones::upload::{self, Fields};
use crate::http::zones::{ApiError, to_its_end};
use crate::poller::WriteForZones;
use crate::zone_access::Actor;
use crate::zones::{Change, Checked, IfPlayersPresent, Status, Wish, Workshop, ZoneError};

const OPERATOR: &str = "[console]";

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
pub struct Insistence {
    /// Go on although somebody holds the zone's lock, or the database cannot say.
    #[serde(default)]
    despite_lock: bool,
    #[serde(default)]
    #[param(inline)]
    if_players_present: IfPlayersPresent,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneUploadOutcome)]
struct Outcome {
    report: Report,
    /// From the client's files. Only after a dry run that has passed.
    #[schema(required)]
    difference: Option<Difference>,
    /// After a dry run, what the status of a publish would warn of.
    warnings: Vec<String>,
    /// Null after a dry run, and if the set has errors.
    #[schema(required)]
    status: Option<Status>,
}

#[derive(Deserialize, ToSchema)]
#[serde(
    tag = "action",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
#[schema(as = ZoneCommand)]
pub enum Command {
    Restore {
        id: String,
    },
    Clear,
    /// Apply the held change with that id now.
    GoOn {
        id: String,
    },
    Cancel {
        id: String,
    },
    /// Take the lock away from its holder.
    Unlock,
}

/// Check a set of files, and publish it unless this is a dry run
#[utoipa::path(
    put,
    path = "/api/zones/{id}/files",
    operation_id = "upload_zone",
    tag = "console",
    params(("id" = u32, Path), Insistence),
    request_body(content = Fields, content_type = "multipart/form-data"),
    responses(
        (status = OK, description = "It was checked, and may have errors", body = Outcome),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn upload(
    console: web::Data<Console>,
    id: web::Path<u32>,
    insistence: web::Query<Insistence>,
    request: HttpRequest,
    body: web::Payload,
) -> Result<HttpResponse, Refusal> {
    let outcome = to_its_end(async move {
        let publisher = &console.zones;
        let zone = publisher.workshop.zone(*id).await?;
        let claim = publisher.claim(&zone)?;
        let limits = console.settings.current().zones.limits();
        let (upload, fields) = upload::receive(&request, body, publisher, &zone, &limits).await?;
        let mut wish = fields.wish();
        if insistence.if_players_present == IfPlayersPresent::Move {
            wish.if_players_present = IfPlayersPresent::Move;
        }
        if !fields.dry_run {
            respect_lock(&console, &zone, &insistence).await?;
        }

        let prepare =
            move |workshop: &Workshop| workshop.prepare_publish(upload, OPERATOR, &fields.note);
        let Checked { report, change } = publisher.workshop.run(prepare).await?;
        let mut outcome = Outcome {
            report,
            difference: None,
            warnings: Vec::new(),
            status: None,
        };
        let Some(change) = change else {
            return Ok(outcome);
        };
        if fields.dry_run {
            outcome.warnings = change.warnings.clone();
            let compare = move |workshop: &Workshop| workshop.difference_after(&change);
            outcome.difference = Some(publisher.workshop.run(compare).await?);
            return Ok(outcome);
        }
        let status = publisher.submit(claim, change, wish, &operator()).await?;
        audit(&console, status.zone_id, "publish", &status.summary());
        outcome.status = Some(status);
        Ok(outcome)
    });
    Ok(response::json(&outcome.await?))
}

/// Restore or clear a zone, apply or cancel a held change, or release the lock
#[utoipa::path(
    post,
    path = "/api/zones/{id}/change",
    operation_id = "change_zone",
    tag = "console",
    params(("id" = u32, Path), Insistence),
    request_body = Command,
    responses(
        (status = OK, description = "The change's state; null for the lock", body = Option<Status>),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn change(
    console: web::Data<Console>,
    id: web::Path<u32>,
    insistence: web::Query<Insistence>,
    web::Json(command): web::Json<Command>,
) -> Result<HttpResponse, Refusal> {
    let status = to_its_end(async move {
        let publisher = &console.zones;
        let zone = publisher.workshop.zone(*id).await?;
        let target = zone.clone();
        let (action, status) = match command {
            Command::Unlock => return unlock(&console, zone.id).await.map(|()| None),
            Command::Cancel { id } => {
                let holder = zone_of_change(&console, zone, &id).await?;
                ("cancel", publisher.cancel(&holder, &id).await?)
            }
            Command::GoOn { id } => {
                let holder = zone_of_change(&console, zone, &id).await?;
                (
                    "reload",
                    publisher
                        .go_on(&holder, &id, IfPlayersPresent::Move)
                        .await?,
                )
            }
            Command::Restore { id } => {
                let prepare =
                    move |workshop: &Workshop| workshop.prepare_restore(&target, &id, OPERATOR);
                (
                    "restore",
                    submit(&console, &zone, &insistence, prepare).await?,
                )
            }
            Command::Clear => {
                let prepare = move |workshop: &Workshop| workshop.prepare_clear(&target);
                (
                    "clear",
                    submit(&console, &zone, &insistence, prepare).await?,
                )
            }
        };
        audit(&console, status.zone_id, action, &status.summary());
        Ok(Some(status))
    });
    Ok(response::json(&status.await?))
}

/// A zone's page also shows what is held for a zone with the same files.
async fn zone_of_change(
    console: &Console,
    shown: ListedZone,
    id: &str,
) -> Result<ListedZone, ZoneError> {
    let table = console.zones.workshop.table().await?;
    let mut twins = table.all().filter(|zone| zone.path == shown.path);
    let found = twins.find(|zone| console.zones.statuses.get(zone.id, id).is_ok());
    found.cloned().ok_or(ZoneError::UnknownChange)
}

async fn submit(
    console: &Console,
    zone: &ListedZone,
    insistence: &Insistence,
    prepare: impl FnOnce(&Workshop) -> Result<Change, ZoneError> + Send + 'static,
) -> Result<Status, ApiError> {
    respect_lock(console, zone, insistence).await?;
    let claim = console.zones.claim(zone)?;
    let change = console.zones.workshop.run(prepare).await?;
    let wish = Wish {
        reload: true,
        if_players_present: insistence.if_players_present,
    };
    Ok(console
        .zones
        .submit(claim, change, wish, &operator())
        .await?)
}

async fn respect_lock(
    console: &Console,
    zone: &ListedZone,
    insistence: &Insistence,
) -> Result<(), ApiError> {
    if insistence.despite_lock {
        return Ok(());
    }
    let Some(holder) = console.zones.records.rights(zone.id).await?.holder else {
        return Ok(());
    };
    let message = format!(
        "the account {:?} holds this zone's lock; release it, or say that it does not matter",
        holder.account_name
    );
    Err(ApiError::new(StatusCode::CONFLICT, "zone_locked", message))
}

async fn unlock(console: &Console, zone_id: u32) -> Result<(), ApiError> {
    let records = &console.zones.records;
    if let Some(holder) = records.rights(zone_id).await?.holder {
        let account_id = holder.account_id;
        records
            .change(WriteForZones::ReleaseLock {
                zone_id,
                account_id,
            })
            .await?;
        audit(console, zone_id, "unlock", "ok");
    }
    Ok(())
}

/// The answer does not wait for a database that may be down.
fn audit(console: &Console, zone_id: u32, action: &str, result: &str) {
    let records = console.zones.records.clone();
    let entry = operator().did(zone_id, action, result);
    actix::spawn(async move { records.audit(entry).await });
}

fn operator() -> Actor {
    Actor::without_account(OPERATOR)
}

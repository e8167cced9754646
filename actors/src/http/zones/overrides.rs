//! A zone's set and its backups: listing, restoring and clearing them.

use actix_web::{HttpRequest, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::changes::{Options, Outlook, read_json};
use super::error::ErrorBody;
use super::{Answer, ApiError, Call, Reply, ZoneApi, ZoneId, serve};
use crate::digest::Digest;
use crate::zones::{Backup, Change, Claim, PublishedFile, Wish, Workshop, ZoneError};

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneOverrides)]
struct Overrides {
    #[schema(required)]
    current: Option<CurrentSet>,
    /// The newest first.
    backups: Vec<ListedBackup>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneCurrentSet)]
struct CurrentSet {
    files: Vec<CurrentFile>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneCurrentFile)]
struct CurrentFile {
    path: String,
    bytes: u64,
    sha256: Digest,
    published_by: String,
    published_at: i64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneBackup)]
pub struct ListedBackup {
    backup_id: String,
    /// When its set was replaced, in Unix seconds.
    created_at: i64,
    /// Who had published its set.
    created_by: String,
    note: String,
}

impl From<Backup> for ListedBackup {
    fn from(Backup { id, manifest, .. }: Backup) -> Self {
        Self {
            backup_id: id,
            created_at: manifest.replaced_at.unwrap_or(0),
            created_by: manifest.who,
            note: manifest.note,
        }
    }
}

/// The zone's set and its backups
#[utoipa::path(
    get,
    path = "/api/v1/zones/{zone}/overrides",
    operation_id = "zone_overrides",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    responses(
        (status = OK, description = "Both", body = Overrides),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn overrides(api: web::Data<ZoneApi>, request: HttpRequest) -> Answer {
    serve(api, request, "overrides", async |call| {
        let zone = call.zone;
        let read = move |workshop: &Workshop| {
            let backups = workshop.overrides.backups(zone.id, &zone.path)?;
            Ok((workshop.set_in_use(&zone)?, backups))
        };
        let (set, backups) = call.api.publisher.workshop.run(read).await?;
        let listed = |file: PublishedFile| CurrentFile {
            path: file.path,
            bytes: file.bytes,
            sha256: file.sha256,
            published_by: file.who,
            published_at: file.when,
        };
        let overrides = Overrides {
            current: set.map(|set| CurrentSet {
                files: set.files.into_iter().map(listed).collect(),
            }),
            backups: backups.into_iter().map(ListedBackup::from).collect(),
        };
        Ok(Reply::new(&overrides, "ok"))
    })
    .await
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneChangeBegun)]
struct Begun {
    publish_id: String,
    zone_id: u32,
    reload: Outlook,
    warnings: Vec<String>,
}

/// Put a backup in the place of the zone's set
#[utoipa::path(
    post,
    path = "/api/v1/zones/{zone}/overrides/restore",
    operation_id = "restore_zone",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    request_body = Options,
    responses(
        (status = OK, description = "It is done or held", body = Begun),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn restore(api: web::Data<ZoneApi>, request: HttpRequest, body: web::Payload) -> Answer {
    serve(api, request, "restore", async |call| {
        call.require_lock().await?;
        let claim = call.api.publisher.claim(&call.zone)?;
        let options: Options = read_json(body).await?;
        let wish = options.wish();
        let id = options
            .backup_id
            .ok_or_else(|| ApiError::malformed("backupId is missing"))?;
        let (zone, who) = (call.zone.clone(), call.caller.actor.name.clone());
        call.submit(claim, wish, move |workshop| {
            workshop.prepare_restore(&zone, &id, &who)
        })
        .await
    })
    .await
}

/// Give the zone the client's files again
#[utoipa::path(
    delete,
    path = "/api/v1/zones/{zone}/overrides",
    operation_id = "clear_zone",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    request_body = Option<Options>,
    responses(
        (status = OK, description = "It is done or held", body = Begun),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn clear(api: web::Data<ZoneApi>, request: HttpRequest, body: web::Payload) -> Answer {
    serve(api, request, "clear", async |call| {
        call.require_lock().await?;
        let claim = call.api.publisher.claim(&call.zone)?;
        let options: Options = read_json(body).await?;
        if options.backup_id.is_some() {
            return Err(ApiError::malformed(
                "this route deletes no backup; leave backupId out",
            ));
        }
        let zone = call.zone.clone();
        call.submit(claim, options.wish(), move |workshop| {
            workshop.prepare_clear(&zone)
        })
        .await
    })
    .await
}

impl Call {
    async fn submit(
        &self,
        claim: Claim,
        wish: Wish,
        prepare: impl FnOnce(&Workshop) -> Result<Change, ZoneError> + Send + 'static,
    ) -> Result<Reply, ApiError> {
        let publisher = &self.api.publisher;
        let change = publisher.workshop.run(prepare).await?;
        let status = publisher
            .submit(claim, change, wish, &self.caller.actor)
            .await?;
        let begun = Begun {
            publish_id: status.publish_id.clone(),
            zone_id: status.zone_id,
            reload: Outlook::of(&status),
            warnings: status.warnings.clone(),
        };
        Ok(Reply::new(&begun, status.summary()))
    }
}

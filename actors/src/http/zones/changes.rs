//! Publishing, restoring and clearing a zone's set, and following such a change.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ugc_core::formats::text;
use utoipa::ToSchema;

use super::error::ErrorBody;
use super::upload::{self, Fields};
use super::{ApiError, Call, Reply, ZoneApi, ZoneId, serve};
use crate::digest::Digest;
use crate::zones::{
    Backup, Change, Claim, IfPlayersPresent, PublishedFile, State, Status, Wish, Workshop,
    ZoneError,
};

const MAX_JSON_BYTES: usize = 4 << 10;

type Answer = Result<HttpResponse, ApiError>;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZonePublished)]
struct Published {
    /// Absent after a dry run, as is `backupId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    publish_id: Option<String>,
    zone_id: u32,
    /// Null without an earlier set, and while the change is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    backup_id: Option<Option<String>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    files: Vec<AcceptedFile>,
    reload: Outlook,
    warnings: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneAcceptedFile)]
struct AcceptedFile {
    path: String,
    bytes: u64,
    sha256: Digest,
    version: u32,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ZoneOutlook)]
struct Outlook {
    /// `held`, or else `skipped`: this server starts no reload.
    state: &'static str,
    /// What happens to running worlds.
    message: &'static str,
}

impl Outlook {
    fn new(is_held: bool, message: &'static str) -> Self {
        let state = if is_held { "held" } else { "skipped" };
        Self { state, message }
    }

    fn of(status: &Status) -> Self {
        Self::new(status.state == State::Held, status.reload.message)
    }
}

/// Check a set of files, and put it in the place of the zone's
#[utoipa::path(
    post,
    path = "/api/v1/zones/{zone}/publish",
    operation_id = "publish_zone",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId),
    request_body(content = Fields, content_type = "multipart/form-data"),
    responses(
        (status = OK, description = "It has passed", body = Published),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn publish(api: web::Data<ZoneApi>, request: HttpRequest, body: web::Payload) -> Answer {
    serve(api, request, "publish", async |call| {
        call.require_lock().await?;
        let publisher = &call.api.publisher;
        let claim = publisher.claim(&call.zone)?;
        let limits = call.api.settings.current().zones.limits();
        upload::check_length(&call.request, &limits)?;
        let (upload, fields) =
            upload::receive(&call.request, body, publisher, &call.zone, &limits).await?;
        // The body may have taken long.
        call.require_lock().await?;

        let who = call.caller.actor.name.clone();
        let note = fields.note.clone();
        let check = move |workshop: &Workshop| {
            let report = workshop.check(&upload);
            let mut change = None;
            if report.ok {
                change = Some(workshop.prepare_publish(upload, &report, &who, &note)?);
            }
            Ok((report, change))
        };
        let (report, change) = publisher.workshop.run(check).await?;
        let Some(change) = change else {
            return Err(ApiError::validation_failed(report));
        };
        let mut published = Published {
            publish_id: None,
            zone_id: call.zone.id,
            backup_id: None,
            dry_run: fields.dry_run,
            files: change.files().iter().map(accepted).collect(),
            reload: Outlook::new(false, "A dry run changes nothing."),
            warnings: report.warnings(),
        };
        if fields.dry_run {
            published.warnings.extend_from_slice(&change.warnings);
            let would_hold = publisher.try_out(change, fields.wish()).await?;
            published.reload = Outlook::new(would_hold, published.reload.message);
            return Ok(Reply::new(&published, "ok (dry run)"));
        }
        let status = publisher
            .submit(claim, change, fields.wish(), &call.caller.actor)
            .await?;
        published.publish_id = Some(status.publish_id.clone());
        published.backup_id = Some(status.backup_id.clone());
        published.reload = Outlook::of(&status);
        published.warnings.extend_from_slice(&status.warnings);
        Ok(Reply::new(&published, status.summary()))
    })
    .await
}

fn accepted(file: &PublishedFile) -> AcceptedFile {
    AcceptedFile {
        path: file.path.clone(),
        bytes: file.bytes,
        sha256: file.sha256,
        version: file.version,
    }
}

/// What has become of a publish, a restore or a clearing
#[utoipa::path(
    get,
    path = "/api/v1/zones/{zone}/publish/{id}",
    operation_id = "zone_change_status",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn status(api: web::Data<ZoneApi>, request: HttpRequest) -> Answer {
    serve(api, request, "status", async |call| {
        let status = call
            .api
            .publisher
            .statuses
            .get(call.zone.id, call.change_id())?;
        Ok(Reply::new(&status, "ok"))
    })
    .await
}

/// Drop a change that is held
#[utoipa::path(
    delete,
    path = "/api/v1/zones/{zone}/publish/{id}",
    operation_id = "cancel_zone_change",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn cancel(api: web::Data<ZoneApi>, request: HttpRequest) -> Answer {
    serve(api, request, "cancel", async |call| {
        call.require_lock().await?;
        let status = call
            .api
            .publisher
            .cancel(&call.zone, call.change_id())
            .await?;
        Ok(Reply::new(&status, status.summary()))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = ZoneOptions)]
struct Options {
    /// Only to restore.
    backup_id: Option<String>,
    /// True by default.
    #[schema(value_type = Option<bool>)]
    reload: Option<JsonFlag>,
    #[serde(default)]
    if_players_present: IfPlayersPresent,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected true, false, 1 or 0")]
enum JsonFlag {
    Word(bool),
    Digit(u8),
}

impl Options {
    fn wish(&self) -> Wish {
        Wish {
            reload: !matches!(
                self.reload,
                Some(JsonFlag::Word(false) | JsonFlag::Digit(0))
            ),
            if_players_present: self.if_players_present,
        }
    }
}

/// Apply a change that is held: with `move` now, and with `hold` if the zone is empty
#[utoipa::path(
    post,
    path = "/api/v1/zones/{zone}/publish/{id}/reload",
    operation_id = "go_on_with_zone_change",
    tag = "zone API",
    security(("api_key" = [])),
    params(ZoneId, ("id" = String, Path)),
    request_body = Options,
    responses(
        (status = OK, description = "Its state", body = Status),
        (status = "default", description = "A refusal", body = ErrorBody),
    )
)]
pub async fn reload(api: web::Data<ZoneApi>, request: HttpRequest, body: web::Payload) -> Answer {
    serve(api, request, "reload", async |call| {
        call.require_lock().await?;
        let options: Options = read_json(body).await?;
        let publisher = &call.api.publisher;
        let going_on = publisher.go_on(&call.zone, call.change_id(), options.if_players_present);
        let status = going_on.await?;
        Ok(Reply::new(&status, status.summary()))
    })
    .await
}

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
    fn change_id(&self) -> &str {
        self.request.match_info().query("id")
    }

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

/// An empty body is an empty object.
async fn read_json<T: DeserializeOwned>(body: web::Payload) -> Result<T, ApiError> {
    let bytes = upload::read_small(body, MAX_JSON_BYTES).await?;
    let json = text::decode(&bytes);
    let json = if json.trim().is_empty() { "{}" } else { &json };
    serde_json::from_str(json).map_err(ApiError::malformed)
}

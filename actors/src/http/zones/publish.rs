//! Publishing a set of files.

use actix_web::{HttpRequest, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::changes::Outlook;
use super::error::ErrorBody;
use super::upload::{self, Fields};
use super::{Answer, ApiError, Reply, ZoneApi, ZoneId, serve};
use crate::digest::Digest;
use crate::zones::{Checked, PublishedFile, Workshop};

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
        let (upload, fields) =
            upload::receive(&call.request, body, publisher, &call.zone, &limits).await?;
        // The body may have taken long.
        call.require_lock().await?;

        let who = call.caller.actor.name.clone();
        let note = fields.note.clone();
        let prepare = move |workshop: &Workshop| workshop.prepare_publish(upload, &who, &note);
        let Checked { report, change } = publisher.workshop.run(prepare).await?;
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

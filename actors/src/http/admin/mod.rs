//! The dashboard's `POST /admin/*` routes, guarded by the master's password.

use std::sync::Arc;
use std::time::Duration;

use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use ugc_core::formats::nif;
use ugc_core::make::MakeError;
use ugc_core::modular::Combination;

use super::public::routes::Admin;
use super::{BINARY, json_response, purge, text};
use crate::item::{Item, Kind, parse_id};
use crate::scheduler::{Ask, Redraw};
use crate::shared::Shared;
use crate::storage::List;
use crate::storage::layout::{self, CombinationFile};
use crate::worker::jobs::{self, Overlay};
use crate::worker::{JobControl, JobError};

/// The dashboard sends up to 100,000 ids, about 2.2 MB.
const MAX_BODY_BYTES: usize = 4 << 20;
/// The dashboard gives up after 120 seconds.
const PATIENCE: Duration = Duration::from_secs(115);

/// A refusal, ready to send.
pub type Refusal = Box<HttpResponse>;

pub fn refusal(status: StatusCode, error: &str) -> Refusal {
    Box::new(json_response(
        status,
        &json!({ "success": false, "error": error }),
    ))
}

pub async fn handle(
    shared: &Arc<Shared>,
    request: &HttpRequest,
    payload: web::Payload,
    route: Admin,
) -> Result<HttpResponse, Refusal> {
    if !is_authorised(shared, request).await {
        return Err(refusal(StatusCode::FORBIDDEN, "forbidden"));
    }
    let body = match tokio::time::timeout(
        Duration::from_secs(30),
        payload.to_bytes_limited(MAX_BODY_BYTES),
    )
    .await
    {
        Ok(Ok(Ok(body))) => body,
        Ok(Err(_)) => {
            return Err(refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is larger than 4 MiB",
            ));
        }
        _ => {
            return Err(refusal(
                StatusCode::BAD_REQUEST,
                "the body did not arrive whole",
            ));
        }
    };
    let Ok(fields) =
        serde_json::from_slice::<Map<String, Value>>(if body.trim_ascii().is_empty() {
            b"{}"
        } else {
            &body
        })
    else {
        return Err(refusal(
            StatusCode::BAD_REQUEST,
            "the body is not a JSON object",
        ));
    };
    if shared.is_stopping() {
        return Err(unavailable());
    }
    match route {
        Admin::Preview => preview(shared, typed(fields)?).await,
        Admin::Assembly => {
            let combination = combination(&typed::<Subject>(fields)?.modules)?;
            let assemble = move |control: &JobControl| {
                let build = jobs::assemble(&control.shared.client, &combination)?;
                Ok(nif::write_assembly(
                    build
                        .meshes
                        .iter()
                        .map(|mesh| (&mesh.shape, mesh.transparent)),
                ))
            };
            Ok(uncached(BINARY, on_worker(shared, assemble).await?))
        }
        Admin::RegenerateIcons => {
            regenerate_icons(
                shared,
                typed::<Subject>(fields)?.kind.as_deref().unwrap_or("model"),
            )
            .await
        }
        Admin::Delete => Ok(json_response(
            StatusCode::OK,
            &purge::start(shared, typed(fields)?),
        )),
    }
}

/// The master salts its password anew at every start, so the row is read again, but not for every guess.
async fn is_authorised(shared: &Shared, request: &HttpRequest) -> bool {
    const RETRY_AFTER: Duration = Duration::from_millis(50);
    let Some(offered) = request.headers().get("x-ugc-admin-key") else {
        return false;
    };
    let matches = async || {
        shared
            .master(RETRY_AFTER)
            .await
            .is_some_and(|master| master.password.matches(offered.as_bytes()))
    };
    matches().await || {
        tokio::time::sleep(RETRY_AFTER).await;
        matches().await
    }
}

/// DLU's own server answers a field of the wrong type with a 500, and the dashboard expects no other.
fn typed<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Refusal> {
    serde_json::from_value(fields.into())
        .map_err(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR, "Internal server error"))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Subject {
    kind: Option<String>,
    id: String,
    modules: String,
    values: Map<String, Value>,
}

fn combination(modules: &str) -> Result<Combination, Refusal> {
    Combination::parse(modules)
        .map_err(|error| refusal(StatusCode::BAD_REQUEST, &error.to_string()))
}

async fn preview(shared: &Shared, subject: Subject) -> Result<HttpResponse, Refusal> {
    let (mut settings, overlay) = (
        shared.settings().make.icon.clone(),
        Overlay::Values(subject.values),
    );
    let png = if subject.kind.as_deref() == Some("model") {
        let has_mesh = |folder: &std::path::PathBuf| {
            ["", ".gz"]
                .iter()
                .any(|suffix| folder.join(format!("{}{suffix}", layout::MESH)).exists())
        };
        let folder = parse_id(subject.id.trim())
            .map(|id| shared.layout.folder(Kind::Model.item(id)))
            .filter(has_mesh);
        let folder = folder.ok_or_else(|| {
            refusal(
                StatusCode::BAD_REQUEST,
                "that model has no stored mesh to draw; make it first",
            )
        })?;
        overlay.apply(&mut settings, &[]);
        on_worker(shared, move |control| {
            Ok(jobs::draw_stored_model(&folder, &settings, control)?.png)
        })
        .await?
    } else {
        let combination = combination(&subject.modules)?;
        on_worker(shared, move |control| {
            Ok(jobs::draw_build(
                &control.shared.client,
                &combination,
                settings,
                &overlay,
                control,
            )?
            .files
            .png)
        })
        .await?
    };
    Ok(uncached("image/png", png))
}

async fn regenerate_icons(shared: &Arc<Shared>, kind: &str) -> Result<HttpResponse, Refusal> {
    let (mut folders, layout) = (
        all_stored(shared).await.ok_or_else(unavailable)?,
        shared.layout.clone(),
    );
    let (is_model, build_type) = (
        kind == "model",
        kind.strip_prefix("build")
            .and_then(|number| number.parse::<i64>().ok()),
    );
    let is_wanted = move |folder: &Item| match folder.kind {
        Kind::Model => is_model,
        Kind::Modular => {
            build_type.is_some()
                && layout
                    .read_json::<CombinationFile>(*folder, layout::COMBINATION)
                    .map(|file| file.build_type)
                    == build_type
        }
    };
    let folders = web::block(move || {
        folders.retain(is_wanted);
        folders
    });
    let folders = folders.await.map_err(|_| unavailable())?;
    let answer = json!({ "success": true, "queued": folders.len() });
    shared.actors().scheduler.do_send(Redraw(folders));
    Ok(json_response(StatusCode::OK, &answer))
}

/// Waits for Storage's first scan. `None` if Storage is gone.
pub async fn all_stored(shared: &Shared) -> Option<Vec<Item>> {
    loop {
        match shared
            .actors()
            .storage
            .send(List {
                after: None,
                limit: usize::MAX,
            })
            .await
            .ok()?
        {
            Some(folders) => return Some(folders),
            None => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Runs the job ahead of the queue, within the same limits as any other.
pub async fn on_worker(
    shared: &Shared,
    job: impl FnOnce(&JobControl) -> Result<Vec<u8>, MakeError> + Send + 'static,
) -> Result<Vec<u8>, Refusal> {
    let (answer, answered) = oneshot::channel();
    shared.actors().scheduler.do_send(Ask {
        job: Box::new(job),
        answer,
    });
    match tokio::time::timeout(PATIENCE, answered).await {
        Ok(Ok(Ok(bytes))) => Ok(bytes),
        Ok(Ok(Err(error))) if !matches!(error, JobError::Make(MakeError::Cancelled(_))) => Err(
            Box::new(text(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())),
        ),
        _ => Err(unavailable()),
    }
}

fn unavailable() -> Refusal {
    Box::new(text(
        StatusCode::SERVICE_UNAVAILABLE,
        "The server is stopping or too busy",
    ))
}

fn uncached(media_type: &str, body: Vec<u8>) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .body(body)
}

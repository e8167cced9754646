//! What the dashboard's icon editor shows. Nothing is saved.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value};
use ugc_core::modular::Combination;
use utoipa::ToSchema;

use super::Admin;
use crate::http::response::{self, BINARY, PNG, Refusal, RefusalBody};
use crate::http::views;
use crate::item::{Item, Kind, parse_id};
use crate::jobs::view::{IconTrial, View};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct PreviewRequest {
    /// `model` draws the stored model `id`. Anything else draws `modules`.
    kind: Option<String>,
    id: String,
    /// The LOTs of a car's or rocket's modules, such as `1:4713+1:4714+1:4715`.
    modules: String,
    /// Icon parameters by name, in place of the stored presets.
    #[schema(value_type = HashMap<String, f64>)]
    values: Map<String, Value>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct AssemblyRequest {
    /// The LOTs of a car's or rocket's modules, such as `1:4713+1:4714+1:4715`.
    modules: String,
}

/// Draw an icon with other parameters
#[utoipa::path(
    post,
    path = "/admin/preview",
    tag = "dashboard",
    security(("master_password" = [])),
    request_body = PreviewRequest,
    responses(
        (status = OK, description = "The icon", content_type = "image/png"),
        (status = UNPROCESSABLE_ENTITY, description = "Why it cannot be drawn", body = String),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn preview(admin: &Admin, request: PreviewRequest) -> Result<HttpResponse, Refusal> {
    let trial = IconTrial::Parameters(request.values);
    let view = if request.kind.as_deref() == Some("model") {
        if parse_id(request.id.trim()).is_some_and(|id| admin.stored_files.is_blocked(id)) {
            return Err(Refusal::NoSuchThing);
        }
        let model = model_with_mesh(admin, &request.id).ok_or_else(|| {
            Refusal::bad_request("that model has no stored mesh to draw; make it first")
        })?;
        View::ModelIcon { model, trial }
    } else {
        View::BuildIcon {
            combination: Combination::parse(&request.modules).map_err(Refusal::bad_request)?,
            trial,
        }
    };
    let png = views::show(&admin.show_view, view).await?;
    Ok(response::uncached(StatusCode::OK, PNG).body(png))
}

fn model_with_mesh(admin: &Admin, id: &str) -> Option<Item> {
    let model = Kind::Model.item(parse_id(id.trim())?);
    admin.stored_files.has_mesh(model).then_some(model)
}

/// Put a car or rocket together, turned as in its icon
#[utoipa::path(
    post,
    path = "/admin/assembly",
    tag = "dashboard",
    security(("master_password" = [])),
    request_body = AssemblyRequest,
    responses(
        (status = OK, description = "A NIF", content_type = "application/octet-stream"),
        (status = UNPROCESSABLE_ENTITY, description = "Why it cannot be made", body = String),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn assembly(admin: &Admin, request: AssemblyRequest) -> Result<HttpResponse, Refusal> {
    let combination = Combination::parse(&request.modules).map_err(Refusal::bad_request)?;
    let nif = views::show(&admin.show_view, View::BuildNif { combination }).await?;
    Ok(response::uncached(StatusCode::OK, BINARY).body(nif))
}

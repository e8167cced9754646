//! The files that a property's page loads, apart from its brick-built models.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use utoipa::IntoParams;

use super::IdPath;
use crate::http::console::Console;
use crate::http::content::ContentHeaders;
use crate::http::response::{Refusal, RefusalBody};
use crate::http::scene;
use crate::item::Folder;
use crate::storage::layout;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct PropPath {
    /// `picture.png`, `ground.glb` or `marker.glb`.
    file: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct LevelQuery {
    /// By position: 0 is the nearest level that was made.
    level: usize,
}

/// A property's picture, its ground, or the marker
///
/// The first two are missing until the picture has been drawn, which asking for the property or for
/// its page of the list brings about.
#[utoipa::path(
    get,
    path = "/api/properties/{id}/{file}",
    operation_id = "property_file",
    tag = "properties",
    params(IdPath, PropPath),
    responses(
        (status = OK, description = "The file", content_type = "*/*"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn file(
    console: web::Data<Console>,
    request: HttpRequest,
    id_path: web::Path<IdPath>,
    prop_path: web::Path<PropPath>,
) -> Result<HttpResponse, Refusal> {
    let name = &prop_path.file;
    let id = id_path.id()?;
    console.stored_files.fetch(Folder::Picture(id)).await?;
    let content = scene::open_scenery(&console.stored_files, &console.use_log, id, name);
    let content = content.ok_or(Refusal::NoSuchThing)?;
    Ok(content.respond(&request, ContentHeaders::revalidated(name)))
}

/// A prebuilt model's mesh as binary glTF, by its LOT
#[utoipa::path(
    get,
    path = "/api/prebuilt/{id}/model.glb",
    tag = "properties",
    params(IdPath, LevelQuery),
    responses(
        (status = OK, description = "The mesh", content_type = "model/gltf-binary"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn prebuilt(
    console: web::Data<Console>,
    request: HttpRequest,
    path: web::Path<IdPath>,
    query: web::Query<LevelQuery>,
) -> Result<HttpResponse, Refusal> {
    let folder = Folder::Prebuilt(path.id()?);
    let content = console
        .stored_glb(folder, layout::MESH.into(), query.level)
        .await?;
    Ok(content.respond(&request, ContentHeaders::revalidated("model.glb")))
}

//! An item's files: as stored, from its row, or converted on a worker.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use ugc_core::formats::source;
use utoipa::{IntoParams, ToSchema};

use super::Console;
use super::items::ItemPath;
use crate::http::content::ContentHeaders;
use crate::http::response::{Refusal, RefusalBody};
use crate::http::stored::{self, SHOWN_FILES, ShownFile};
use crate::http::views;
use crate::item::{Item, Kind};
use crate::jobs::view::View;
use crate::poller::{QueryError, ReadSource};
use crate::storage::layout;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct FilePath {
    #[param(value_type = ShownFile, inline)]
    file: String,
}

/// Which of a model's meshes. A car or rocket has only one.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct MeshQuery {
    #[param(inline)]
    version: Version,
    /// By position: 0 is the nearest level that was made.
    level: usize,
    /// The nearest level without its baked light.
    unlit: bool,
}

/// As stored now, as stored before the last remake, or as built, with every face.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Version {
    #[default]
    Now,
    Before,
    Built,
}

/// A stored file of the item
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/{file}",
    tag = "console",
    params(ItemPath, FilePath),
    responses(
        (status = OK, description = "The file", content_type = "*/*"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn stored_file(
    console: web::Data<Console>,
    request: HttpRequest,
    item_path: web::Path<ItemPath>,
    file_path: web::Path<FilePath>,
) -> Result<HttpResponse, Refusal> {
    let item = item_path.item()?;
    let name = file_path.file.as_str();
    if !SHOWN_FILES.contains(&name) {
        return Err(Refusal::NoSuchThing);
    }
    let folder = match item.kind {
        Kind::Model => item,
        Kind::Modular => {
            let row = console.row(item).await?;
            console.stored_folder(&row).ok_or(Refusal::NoSuchThing)?
        }
    };
    let turns = &console.decoding_turns;
    let Ok(Some(content)) = stored::open_plain(&console.stored_files, turns, folder, name) else {
        // Storage looks whether it should be there.
        console.use_log.note_damage(folder);
        return Err(Refusal::NoSuchThing);
    };
    Ok(content.respond(&request, ContentHeaders::revalidated(name)))
}

/// A model's LXFML, from its row
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/model.lxfml",
    tag = "console",
    params(ItemPath),
    responses(
        (status = OK, description = "The file", content_type = "application/octet-stream"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn lxfml(
    console: web::Data<Console>,
    request: HttpRequest,
    path: web::Path<ItemPath>,
) -> Result<HttpResponse, Refusal> {
    let model = path.item()?;
    if model.kind != Kind::Model {
        return Err(Refusal::NoSuchThing);
    }
    let room = console.answers_in_memory.wait_for_room().await?;
    let blob = console.source(model).await?;
    let max_bytes = console.settings.current().make.limits.max_lxfml_bytes();
    let unwrapped = web::block(move || match source::unwrap(&blob, max_bytes) {
        Ok(lxfml) => lxfml.into_owned(),
        // Its owner needs the blob as it is to mend it.
        Err(_) => blob,
    });
    let content = room.fill(unwrapped.await.map_err(|_| Refusal::Unavailable)?);
    Ok(content.respond(&request, ContentHeaders::revalidated(layout::LXFML)))
}

/// The item's mesh as binary glTF
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/model.glb",
    tag = "console",
    params(ItemPath, MeshQuery),
    responses(
        (status = OK, description = "The mesh", content_type = "model/gltf-binary"),
        (status = UNPROCESSABLE_ENTITY, description = "Why it cannot be made", body = String),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn glb(
    console: web::Data<Console>,
    request: HttpRequest,
    path: web::Path<ItemPath>,
    query: web::Query<MeshQuery>,
) -> Result<HttpResponse, Refusal> {
    let item = path.item()?;
    let room = console.answers_in_memory.wait_for_room().await?;
    let view = match item.kind {
        Kind::Model => console.view_of_model(item, &query).await?,
        Kind::Modular => View::BuildGlb {
            modules: console.source(item).await?,
        },
    };
    let content = room.fill(views::show(&console.show_view, view).await?);
    Ok(content.respond(&request, ContentHeaders::revalidated("model.glb")))
}

impl Console {
    async fn source(&self, item: Item) -> Result<Vec<u8>, Refusal> {
        let answer = self.read_source.send(ReadSource::of(item)).await;
        let source = answer.map_err(QueryError::from)??;
        source.ok_or(Refusal::NoSuchThing)
    }

    async fn view_of_model(&self, model: Item, query: &MeshQuery) -> Result<View, Refusal> {
        let current_name = if query.unlit {
            layout::UNLIT_MESH
        } else {
            layout::MESH
        };
        let file_name = match query.version {
            Version::Now => current_name.into(),
            Version::Before => layout::previous(current_name),
            Version::Built => {
                return Ok(View::AsBuiltGlb {
                    model,
                    source: self.source(model).await?,
                });
            }
        };
        if !self.stored_files.is_stored(model) {
            return Err(Refusal::NoSuchThing);
        }
        Ok(View::StoredGlb {
            model,
            file_name,
            level: query.level,
        })
    }
}

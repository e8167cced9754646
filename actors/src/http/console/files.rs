//! An item's files: as stored, or from its row.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use ugc_core::formats::source;
use utoipa::IntoParams;

use super::Console;
use super::item::ItemPath;
use crate::http::content::ContentHeaders;
use crate::http::response::{Refusal, RefusalBody};
use crate::http::stored::{self, SHOWN_FILES, ShownFile};
use crate::item::{Item, Kind};
use crate::poller::ReadSource;
use crate::storage::layout;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct FilePath {
    #[param(value_type = ShownFile, inline)]
    file: String,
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
    console.stored_files.fetch(folder).await?;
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
    let model = path.model()?;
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

impl Console {
    pub(super) async fn source(&self, item: Item) -> Result<Vec<u8>, Refusal> {
        let source = self.read_source.send(ReadSource::of(item)).await??;
        source.ok_or(Refusal::NoSuchThing)
    }
}

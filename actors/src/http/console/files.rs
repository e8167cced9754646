//! An item's files for the console: as stored, or converted on a worker. None of this counts as a use of the item.

use actix_web::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use ugc_core::formats::{glb, nif, source};
use ugc_core::make::{self, MakeError};
use ugc_core::modular::Combination;

use super::{api, bad_request, no_such_thing};
use crate::http::admin::{Refusal, on_worker};
use crate::http::content::Content;
use crate::http::public::routes::FILES;
use crate::http::{media_type, stored};
use crate::item::{Item, Kind};
use crate::shared::Shared;
use crate::storage::layout;
use crate::worker::{JobControl, jobs};

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Version {
    #[default]
    Now,
    Before,
    Built,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct MeshChoice {
    version: Version,
    /// By position: 0 is the nearest level made.
    level: usize,
    unlit: bool,
}

pub async fn file(
    shared: &Shared,
    request: &HttpRequest,
    item: Item,
    name: &str,
) -> Result<HttpResponse, Refusal> {
    let content = match (name, item.kind) {
        ("model.glb", _) => Content::memory(
            mesh(
                shared,
                item,
                *web::Query::from_query(request.query_string()).map_err(bad_request)?,
            )
            .await?,
            None,
        ),
        ("model.lxfml", Kind::Model) => {
            let (blob, limit) = (
                row_source(shared, item).await?,
                shared.settings().make.limits.max_lxfml_bytes(),
            );
            // A blob that does not unwrap is given as it is, since that is what its owner needs to mend it.
            let unwrapped = web::block(move || {
                source::unwrap(&blob, limit).map_or_else(|_| blob.clone(), |text| text.into_owned())
            });
            Content::memory(unwrapped.await.map_err(bad_request)?, None)
        }
        _ if FILES.contains(&name) => {
            let folder = if item.kind == Kind::Model {
                item
            } else {
                api::stored_folder(shared, &api::row(shared, item).await?)
                    .ok_or_else(no_such_thing)?
            };
            stored::plain(&shared.layout.folder(folder), name)
                .ok()
                .flatten()
                .ok_or_else(no_such_thing)?
        }
        _ => return Err(no_such_thing()),
    };
    Ok(content.respond(
        request,
        &[
            (CONTENT_TYPE, media_type(name)),
            (CACHE_CONTROL, "no-cache"),
        ],
    ))
}

async fn row_source(shared: &Shared, item: Item) -> Result<Vec<u8>, Refusal> {
    api::query(shared, async move |db| db.source(item).await)
        .await?
        .ok_or_else(no_such_thing)
}

async fn mesh(shared: &Shared, item: Item, choice: MeshChoice) -> Result<Vec<u8>, Refusal> {
    let is_from_row = item.kind == Kind::Modular || choice.version == Version::Built;
    if !is_from_row && !shared.layout.is_stored(item) {
        return Err(no_such_thing());
    }
    let source = if is_from_row {
        row_source(shared, item).await?
    } else {
        Vec::new()
    };
    let convert = move |control: &JobControl| -> Result<Vec<u8>, MakeError> {
        let shared = &control.shared;
        if item.kind == Kind::Modular {
            let meshes = jobs::assemble(
                &shared.client,
                &Combination::parse(&String::from_utf8_lossy(&source))?,
            )?
            .meshes;
            return Ok(glb::write(&nif::Scene {
                meshes,
                ..nif::Scene::default()
            }));
        }
        let file = match (
            choice.version,
            if choice.unlit {
                layout::UNLIT_MESH
            } else {
                layout::MESH
            },
        ) {
            (Version::Built, _) => make::as_built(
                &shared.client.library,
                &source,
                item.id,
                &shared.settings().make,
                control,
            )?,
            (Version::Now, name) => {
                jobs::read_stored_mesh(&shared.layout.folder(item), name, control)?
            }
            (Version::Before, name) => jobs::read_stored_mesh(
                &shared.layout.folder(item),
                &format!("previous.{name}"),
                control,
            )?,
        };
        Ok(glb::write(&nif::read(&file, choice.level)?))
    };
    on_worker(shared, convert).await
}

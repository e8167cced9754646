//! An item's meshes as glTF, for the 3D view and for downloads.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::Deserialize;
use ugc_core::supervisor::Threads;
use utoipa::{IntoParams, ToSchema};

use super::Console;
use super::item::ItemPath;
use crate::http::content::{Content, ContentHeaders};
use crate::http::response::{Refusal, RefusalBody};
use crate::http::views;
use crate::item::{Folder, Item, Kind};
use crate::jobs::stored_mesh;
use crate::jobs::view::View;
use crate::platform::blocking;
use crate::platform::machine::MIB;
use crate::storage::layout;

/// A stored mesh of up to this size, which is that of a few thousand bricks, is converted in a
/// moment and in twice its size. It waits for no worker and no memory. A larger one is a job.
const MAX_QUICK_MESH_BYTES: u64 = 24 * MIB;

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
    let content = match (item.kind, query.version) {
        (Kind::Model, Version::Now | Version::Before) => {
            console
                .stored_glb(item.into(), query.stored_name(), query.level)
                .await?
        }
        _ => console.glb_from_row(item).await?,
    };
    Ok(content.respond(&request, ContentHeaders::revalidated("model.glb")))
}

impl MeshQuery {
    fn stored_name(&self) -> String {
        let name = if self.unlit {
            layout::UNLIT_MESH
        } else {
            layout::MESH
        };
        match self.version {
            Version::Before => layout::previous(name),
            _ => name.into(),
        }
    }
}

impl Console {
    async fn glb_from_row(&self, item: Item) -> Result<Content, Refusal> {
        let room = self.answers_in_memory.wait_for_room().await?;
        let source = self.source(item).await?;
        let view = match item.kind {
            Kind::Model => View::AsBuiltGlb {
                model: item,
                source,
            },
            Kind::Modular => View::BuildGlb { modules: source },
        };
        Ok(room.fill(views::show(&self.show_view, view).await?))
    }

    /// `name` is that of a NIF, without `.gz` or `.delta`.
    pub(super) async fn stored_glb(
        &self,
        model: Folder,
        name: String,
        level: usize,
    ) -> Result<Content, Refusal> {
        self.stored_files.fetch(model).await?;
        if !self.stored_files.is_stored(model) {
            return Err(Refusal::NoSuchThing);
        }
        let opened = self.stored_files.open_mesh(model, &name);
        let mesh =
            opened.map_err(|error| views::refusal_of(stored_mesh::failure_to_open(name, error)))?;
        if mesh.size > MAX_QUICK_MESH_BYTES {
            let room = self.answers_in_memory.wait_for_room().await?;
            let view = View::StoredGlb { mesh, level };
            return Ok(room.fill(views::show(&self.show_view, view).await?));
        }

        // The room goes with the thread, which runs on if the request ends.
        let room = self.answers_in_memory.wait_for_quick_room().await?;
        let convert = move || (room, stored_mesh::to_glb(mesh, level, &Threads::new(1)));
        let (room, converted) = blocking::run(convert).await;
        let glb = converted.map_err(|error| views::refusal_of(error.into()))?;
        Ok(room.fill(glb))
    }
}

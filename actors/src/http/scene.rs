//! A property as the 3D view loads it: mesh by mesh, each with the places of its copies.

use serde::Serialize;
use ugc_core::formats::glb;
use ugc_core::geometry::Placement;
use utoipa::ToSchema;

use super::content::Content;
use crate::item::Folder;
use crate::property::{Layout, MeshCopy, MeshUse, Sums};
use crate::storage::{StoredFiles, UseLog, layout};

/// With more triangles, the view starts with the far levels.
const MAX_NEAR_TRIANGLES: i64 = 1_000_000;
/// As a position among a mesh's levels. One that has fewer gives its last.
pub const FARTHEST_LEVEL: usize = 9;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    meshes: Vec<SceneMesh>,
    /// Whether the far levels should be shown.
    is_large: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SceneMesh {
    role: MeshRole,
    /// Of a GLB file, relative to `/api/` or to `/gallery/`.
    url: String,
    /// Of its farthest level. Null if it has only one.
    #[schema(required)]
    far_url: Option<String>,
    copies: Vec<SceneCopy>,
}

/// A marker stands for a model that cannot be drawn.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum MeshRole {
    Ground,
    Marker,
    Model,
}

#[derive(Serialize, ToSchema)]
struct SceneCopy {
    /// The images of the X, Y and Z axes, and then the translation.
    matrix: Vec<f32>,
    /// The id of its brick-built model. The gallery leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    model: Option<String>,
}

pub struct MeshUrls {
    pub near: String,
    pub far: Option<String>,
}

/// What differs between the console and the gallery.
pub trait Addresses {
    /// `None` has the mesh's copies marked. `index` is its place in the layout.
    fn of_mesh(&mut self, index: usize, mesh: &MeshUse) -> Option<MeshUrls>;
    /// `name` is `ground.glb` or `marker.glb`.
    fn of_scenery(&self, name: &str) -> String;
    fn model_of(&self, copy: &MeshCopy) -> Option<i64>;
}

impl Scene {
    /// This looks at the disk.
    pub fn of(
        property_id: i64,
        layout: &Layout,
        sums: &Sums,
        stored_files: &StoredFiles,
        addresses: &mut impl Addresses,
    ) -> Self {
        let mut meshes = Vec::new();
        let mut marked = layout.lost.clone();
        for (index, mesh) in layout.meshes.iter().enumerate() {
            let Some(urls) = addresses.of_mesh(index, mesh) else {
                marked.extend(&mesh.copies);
                continue;
            };
            let copy = |copy: &MeshCopy| SceneCopy::new(copy.placement, addresses.model_of(copy));
            meshes.push(SceneMesh {
                role: MeshRole::Model,
                url: urls.near,
                far_url: urls.far,
                copies: mesh.copies.iter().map(copy).collect(),
            });
        }

        // The scenery comes first, since it is quick to load.
        let mut scenery = Vec::new();
        let mut add_scenery = |role, name, copies| {
            scenery.push(SceneMesh {
                role,
                url: addresses.of_scenery(name),
                far_url: None,
                copies,
            });
        };
        if stored_files.has_ground(property_id) {
            add_scenery(
                MeshRole::Ground,
                layout::GROUND,
                vec![SceneCopy::new(Placement::IDENTITY, None)],
            );
        }
        if !marked.is_empty() {
            let marker = |copy: &MeshCopy| {
                SceneCopy::new(Placement::at(copy.marker), addresses.model_of(copy))
            };
            add_scenery(
                MeshRole::Marker,
                MARKER,
                marked.iter().map(marker).collect(),
            );
        }
        scenery.append(&mut meshes);
        Self {
            meshes: scenery,
            is_large: sums.weight.triangles > MAX_NEAR_TRIANGLES,
        }
    }
}

impl SceneCopy {
    fn new(placement: Placement, model_id: Option<i64>) -> Self {
        let axes = placement.linear.to_cols_array();
        Self {
            matrix: [&axes[..], &placement.translation.to_array()].concat(),
            model: model_id.map(|id| id.to_string()),
        }
    }
}

pub const MARKER: &str = "marker.glb";
pub const PICTURE: &str = "picture.png";

/// [`MARKER`], [`PICTURE`] or the ground of a property. `None` if it is not stored, or is damaged.
pub fn open_scenery(
    stored_files: &StoredFiles,
    use_log: &UseLog,
    property_id: i64,
    name: &str,
) -> Option<Content> {
    let stored_name = match name {
        MARKER => return Some(Content::memory(glb::write(&ugc_core::property::marker()))),
        PICTURE => layout::ICON,
        layout::GROUND => layout::GROUND,
        _ => return None,
    };
    let folder = Folder::Picture(property_id);
    match stored_files.open(folder, stored_name) {
        Ok(file) => file.map(Content::file),
        Err(_) => {
            use_log.note_damage(folder);
            None
        }
    }
}

//! What a NIF shows, flattened into its root's space.

use std::sync::Arc;

use glam::{Mat3, Vec3};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use super::container::Container;
use super::inherited::Inherited;
use super::shape_data::{self, STRIPS, TRIANGLES};
use super::{Link, texture};
use crate::formats::bytes::Reader;
use crate::formats::{Malformed, malformed};
use crate::geometry::{Placement, Shape};
use crate::supervisor::{Pacer, Supervisor, Threads};

const MAX_DEPTH: usize = 64;
/// Blocks may be linked many times over. They may unfold to this many times the file's size.
const MAX_UNFOLDING: usize = 64;
/// What a visit to a block counts as, on top of its bytes.
const VISIT_BYTES: usize = 256;
/// Decoding makes DXT1, the densest format, this many times larger.
const MAX_PIXEL_GROWTH: usize = 8;
const HIDDEN_FLAG: u16 = 1;
/// A position, a normal, a colour and texture coordinates.
const VERTEX_BYTES: usize = 48;
/// For a mesh's name, and its entries in the lists of a scene or a file.
const MESH_BYTES: usize = 4096;

#[derive(Default)]
pub struct Scene {
    pub meshes: Vec<Mesh>,
    /// Every named object's position, hidden ones too, in the order found.
    pub points: Vec<(String, Vec3)>,
    /// Textures that could not be read; their shapes are drawn without.
    pub notes: Vec<String>,
}

pub struct Mesh {
    pub name: String,
    /// Its colours include the material's.
    pub shape: Shape,
    pub transparent: bool,
    pub two_sided: bool,
    pub emissive: f32,
    pub texture: Option<TextureSource>,
    /// Whether the texture repeats in U and in V.
    pub wraps: [bool; 2],
}

impl Mesh {
    /// The most that it takes without its texture, as it is or while it is written to a file.
    pub(crate) fn memory_bytes(&self) -> usize {
        MESH_BYTES
            + VERTEX_BYTES * self.shape.positions.len()
            + size_of::<[u16; 3]>() * self.shape.triangles.capacity()
    }
}

#[derive(Clone)]
pub enum TextureSource {
    File(String),
    Embedded(Arc<RgbaImage>),
}

/// Reads the scene with each LOD node at `level`. 0 is the nearest, and a node with fewer levels
/// shows its last.
pub fn read(bytes: &[u8], level: usize) -> Result<Scene, Malformed> {
    read_pausing(bytes, level, &Threads::new(1))
}

/// [`read`] for a job, with a checkpoint at each shape. It reads on even if the job is cancelled.
pub fn read_pausing(
    bytes: &[u8],
    level: usize,
    supervisor: &dyn Supervisor,
) -> Result<Scene, Malformed> {
    let file = Container::open(bytes)?;
    let budget = bytes.len().saturating_mul(MAX_UNFOLDING);
    let mut walk = Walk {
        file: &file,
        level,
        budget,
        ancestors: Vec::new(),
        textures: FxHashMap::default(),
        scene: Scene::default(),
        pacer: Pacer::new(supervisor, 1),
    };
    for &root in &file.roots {
        walk.visit(root, Inherited::ROOT)?;
    }
    Ok(walk.scene)
}

struct Walk<'a> {
    file: &'a Container<'a>,
    level: usize,
    /// The bytes that may still be unfolded.
    budget: usize,
    ancestors: Vec<Link>,
    textures: FxHashMap<Link, Option<TextureSource>>,
    scene: Scene,
    pacer: Pacer<'a>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, link: Link, mut state: Inherited) -> Result<(), Malformed> {
        let Some((kind, mut fields)) = self.file.block(link) else {
            return Ok(());
        };
        if !is_shape(kind) && !is_node(kind) {
            return Ok(());
        }
        if self.ancestors.contains(&link) || self.ancestors.len() == MAX_DEPTH {
            malformed!(
                "block {link} is its own ancestor, or nodes nest more than {MAX_DEPTH} deep"
            );
        }
        self.pacer.step();
        let name = self.read_object(&mut fields, &mut state)?;
        if !name.is_empty() && state.placement.is_finite() {
            let position = state.placement.translation;
            self.scene.points.push((name.into(), position));
        }
        if is_node(kind) {
            self.ancestors.push(link);
            self.visit_children(kind, fields, state)?;
            self.ancestors.pop();
        } else if state.shown {
            self.add_mesh(name, fields.get()?, &state)?;
        }
        Ok(())
    }

    /// Reads the fields that nodes and shapes have in common into `state`, and returns the name.
    fn read_object(
        &mut self,
        fields: &mut Reader,
        state: &mut Inherited,
    ) -> Result<&'a str, Malformed> {
        let name = self.file.name(fields)?;
        self.spend(fields.left() + name.len())?;
        if fields.get::<u16>()? & HIDDEN_FLAG != 0 {
            state.shown = false;
        }
        let translation = fields.get()?;
        // The rotation is stored row by row.
        let rotation = fields.get::<Mat3>()?.transpose();
        let scale: f32 = fields.get()?;
        let linear = rotation * scale;
        state.placement = state.placement.after(&Placement {
            linear,
            translation,
        });
        for property in fields.counted()? {
            state.apply_property(self.file, property)?;
        }
        let _collision_object: Link = fields.get()?;
        Ok(name)
    }

    /// Children that are not shown are visited too, for their named points.
    fn visit_children(
        &mut self,
        kind: &str,
        mut fields: Reader,
        state: Inherited,
    ) -> Result<(), Malformed> {
        let children: Vec<Link> = fields.counted()?;
        let chosen = self.chosen_child(kind, fields, children.len())?;
        for (index, child) in children.into_iter().enumerate() {
            let shown = state.shown && chosen.is_none_or(|chosen| chosen == index);
            self.visit(child, Inherited { shown, ..state })?;
        }
        Ok(())
    }

    /// The one child that a switch or LOD node shows. `fields` stands after the children.
    fn chosen_child(
        &mut self,
        kind: &str,
        mut fields: Reader,
        children: usize,
    ) -> Result<Option<usize>, Malformed> {
        if !matches!(kind, "NiSwitchNode" | "NiLODNode") {
            return Ok(None);
        }
        let _effects: Vec<Link> = fields.counted()?;
        let _switch_flags: u16 = fields.get()?;
        let active_child = fields.count()?;
        if kind == "NiSwitchNode" {
            return Ok(Some(active_child));
        }
        let nearest_first = self.levels_nearest_first(fields.get()?, children)?;
        let chosen = nearest_first.get(self.level).or(nearest_first.last());
        Ok(chosen.copied())
    }

    /// A LOD node's children by their ranges, or in their own order if the ranges do not fit them.
    fn levels_nearest_first(
        &mut self,
        data: Link,
        children: usize,
    ) -> Result<Vec<usize>, Malformed> {
        let mut order: Vec<usize> = (0..children).collect();
        let Some(("NiRangeLODData", mut fields)) = self.file.block(data) else {
            return Ok(order);
        };
        self.spend(fields.left())?;
        let _centre: Vec3 = fields.get()?;
        let ranges: Vec<[f32; 2]> = fields.counted()?;
        let starts: Vec<f32> = ranges.iter().map(|&[near, _far]| near).collect();
        if starts.len() == children {
            order.sort_by(|&a, &b| starts[a].total_cmp(&starts[b]));
        }
        Ok(order)
    }

    fn add_mesh(&mut self, name: &str, data: Link, state: &Inherited) -> Result<(), Malformed> {
        let Some((kind @ (TRIANGLES | STRIPS), fields)) = self.file.block(data) else {
            return Ok(());
        };
        self.spend(fields.left())?;
        let uv_set = state.base_map.map(|map| map.uv_set);
        let mut shape = shape_data::read(kind, fields, uv_set)?;
        if shape.triangles.is_empty() {
            return Ok(());
        }
        state.paint(&mut shape);
        state.place(&mut shape)?;
        let mut mesh = Mesh {
            name: name.into(),
            shape,
            transparent: state.is_transparent(),
            two_sided: state.two_sided,
            emissive: state.emissive,
            texture: None,
            wraps: [true; 2],
        };
        if let Some(map) = state.base_map
            && !mesh.shape.uvs.is_empty()
        {
            mesh.texture = self.texture(map.source)?;
            mesh.wraps = map.wraps;
        }
        self.scene.meshes.push(mesh);
        Ok(())
    }

    /// Loads each texture once. One that cannot be read becomes a note.
    fn texture(&mut self, link: Link) -> Result<Option<TextureSource>, Malformed> {
        if !self.textures.contains_key(&link) {
            let source = match self.load_texture(link) {
                Ok(source) => source,
                Err(error) => {
                    self.scene.notes.push(error.to_string());
                    None
                }
            };
            self.textures.insert(link, source);
        }
        let source = self.textures[&link].clone();
        if let Some(TextureSource::File(name)) = &source {
            self.spend(name.len())?;
        }
        Ok(source)
    }

    fn load_texture(&mut self, link: Link) -> Result<Option<TextureSource>, Malformed> {
        let Some(("NiSourceTexture", mut fields)) = self.file.block(link) else {
            return Ok(None);
        };
        self.file.name(&mut fields)?;
        let is_external = fields.flag()?;
        let file_name = self.file.string(&mut fields)?;
        if is_external {
            return Ok(Some(TextureSource::File(file_name.into())));
        }
        let pixels: Link = fields.get()?;
        let stored_bytes = self.file.block(pixels).map_or(0, |(_, data)| data.left());
        self.spend(stored_bytes * MAX_PIXEL_GROWTH)?;
        let picture = texture::read_pixels(self.file, pixels)?;
        Ok(Some(TextureSource::Embedded(Arc::new(picture))))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Malformed> {
        let Some(left) = self.budget.checked_sub(bytes + VISIT_BYTES) else {
            malformed!("its links unfold to more than {MAX_UNFOLDING} times its size")
        };
        self.budget = left;
        Ok(())
    }
}

fn is_shape(kind: &str) -> bool {
    matches!(kind, "NiTriShape" | "NiTriStrips")
}

fn is_node(kind: &str) -> bool {
    matches!(
        kind,
        "NiNode" | "NiBillboardNode" | "NiSortAdjustNode" | "NiSwitchNode" | "NiLODNode"
    )
}

//! What a NIF shows, flattened into its root's space.

use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use super::Link;
use super::container::Container;
use super::texture::{self, BaseMap};
use crate::formats::bytes::Reader;
use crate::formats::{Malformed, malformed};
use crate::geometry::{Placement, Shape};

const MAX_DEPTH: usize = 64;
/// Blocks may be linked many times over. What they unfold to may be this many times the file's size.
const MAX_UNFOLDING: usize = 64;
/// What a visit to a block counts as, on top of its bytes.
const VISIT_BYTES: usize = 256;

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

#[derive(Clone)]
pub enum TextureSource {
    File(String),
    Embedded(Arc<RgbaImage>),
}

/// Reads the scene with each LOD node at `level`: 0 is the nearest, and a node with fewer levels shows its last.
pub fn read(bytes: &[u8], level: usize) -> Result<Scene, Malformed> {
    let file = Container::open(bytes)?;
    let budget = bytes.len().saturating_mul(MAX_UNFOLDING);
    let mut walk = Walk {
        file: &file,
        level,
        budget,
        ancestors: Vec::new(),
        textures: FxHashMap::default(),
        scene: Scene::default(),
    };
    for &root in &file.roots {
        walk.visit(root, Inherited::ROOT)?;
    }
    Ok(walk.scene)
}

/// What an object takes from its ancestors.
#[derive(Clone, Copy)]
struct Inherited {
    placement: Placement,
    shown: bool,
    diffuse: Vec4,
    emissive: f32,
    uses_vertex_colors: bool,
    two_sided: bool,
    base_map: Option<BaseMap>,
}

impl Inherited {
    const ROOT: Self = Self {
        placement: Placement::IDENTITY,
        shown: true,
        diffuse: Vec4::ONE,
        emissive: 0.0,
        uses_vertex_colors: true,
        two_sided: false,
        base_map: None,
    };
}

struct Walk<'a> {
    file: &'a Container<'a>,
    level: usize,
    budget: usize,
    ancestors: Vec<Link>,
    textures: FxHashMap<Link, Option<TextureSource>>,
    scene: Scene,
}

impl Walk<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Malformed> {
        let Some(left) = self.budget.checked_sub(bytes + VISIT_BYTES) else {
            malformed!("its links unfold to more than {MAX_UNFOLDING} times its size")
        };
        self.budget = left;
        Ok(())
    }

    fn visit(&mut self, link: Link, mut state: Inherited) -> Result<(), Malformed> {
        let file = self.file;
        let Some((kind, mut fields)) = file.block(link) else {
            return Ok(());
        };
        let is_shape = matches!(kind, "NiTriShape" | "NiTriStrips");
        if !is_shape
            && !matches!(
                kind,
                "NiNode" | "NiBillboardNode" | "NiSortAdjustNode" | "NiSwitchNode" | "NiLODNode"
            )
        {
            return Ok(());
        }
        if self.ancestors.contains(&link) || self.ancestors.len() == MAX_DEPTH {
            malformed!(
                "block {link} is its own ancestor, or nodes nest more than {MAX_DEPTH} deep"
            );
        }
        let name = file.name(&mut fields)?;
        self.spend(fields.left() + name.len())?;
        state.shown &= fields.get::<u16>()? & 1 == 0;
        // The rotation is stored row by row.
        let (translation, rows, scale) =
            (fields.get()?, fields.get::<Mat3>()?, fields.get::<f32>()?);
        state.placement = state.placement.after(&Placement {
            linear: rows.transpose() * scale,
            translation,
        });
        for property in fields.counted()? {
            self.apply_property(property, &mut state)?;
        }
        fields.skip::<Link>(1)?;
        if !name.is_empty() && state.placement.is_finite() {
            self.scene
                .points
                .push((name.into(), state.placement.translation));
        }
        if is_shape {
            return if state.shown {
                self.add_mesh(name, fields.get()?, &state)
            } else {
                Ok(())
            };
        }

        let children: Vec<Link> = fields.counted()?;
        let chosen = self.chosen_child(kind, fields, children.len())?;
        self.ancestors.push(link);
        for (index, child) in children.into_iter().enumerate() {
            self.visit(
                child,
                Inherited {
                    shown: state.shown && chosen.is_none_or(|chosen| chosen == index),
                    ..state
                },
            )?;
        }
        self.ancestors.pop();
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
        let (_effects, _flags, active) = (
            fields.counted::<Link>()?,
            fields.get::<u16>()?,
            fields.count()?,
        );
        if kind == "NiSwitchNode" {
            return Ok(Some(active));
        }
        let mut nearest_first: Vec<usize> = (0..children).collect();
        if let Some(("NiRangeLODData", mut data)) = self.file.block(fields.get()?) {
            self.spend(data.left())?;
            let (_centre, ranges) = (data.get::<Vec3>()?, data.counted::<[f32; 2]>()?);
            if ranges.len() == children {
                nearest_first.sort_by(|a, b| ranges[*a][0].total_cmp(&ranges[*b][0]));
            }
        }
        Ok(nearest_first
            .get(self.level)
            .or(nearest_first.last())
            .copied())
    }

    fn apply_property(&self, link: Link, state: &mut Inherited) -> Result<(), Malformed> {
        let Some((kind, mut fields)) = self
            .file
            .block(link)
            .filter(|(kind, _)| kind.ends_with("Property"))
        else {
            return Ok(());
        };
        self.file.name(&mut fields)?;
        match kind {
            "NiMaterialProperty" => {
                let ([_ambient, diffuse, _specular, emissive], [_gloss, alpha]) =
                    (fields.get::<[Vec3; 4]>()?, fields.get::<[f32; 2]>()?);
                (state.diffuse, state.emissive) = (diffuse.extend(alpha), emissive.x);
            }
            "NiVertexColorProperty" => {
                state.uses_vertex_colors = fields.get::<u16>()? >> 4 & 3 != 0
            }
            "NiStencilProperty" => state.two_sided = fields.get::<u16>()? >> 10 & 3 == 3,
            "NiTexturingProperty" => state.base_map = texture::base_map(fields)?,
            _ => {}
        }
        Ok(())
    }

    fn add_mesh(&mut self, name: &str, data: Link, state: &Inherited) -> Result<(), Malformed> {
        let Some((kind @ ("NiTriShapeData" | "NiTriStripsData"), fields)) = self.file.block(data)
        else {
            return Ok(());
        };
        self.spend(fields.left())?;
        let mut shape = shape_data(
            fields,
            kind == "NiTriStripsData",
            state.base_map.map(|map| map.uv_set),
        )?;
        if shape.triangles.is_empty() {
            return Ok(());
        }
        // The client goes by the material's alpha alone; its opaque models carry vertex alphas that mean nothing.
        let transparent = state.diffuse.w < 0.99999;
        if !state.uses_vertex_colors || shape.colors.is_empty() {
            shape.colors = vec![[1.0; 4]; shape.positions.len()];
        }
        for color in &mut shape.colors {
            let product = (Vec4::from(*color) * state.diffuse)
                .map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 });
            *color = product
                .with_w(if transparent { product.w } else { 1.0 })
                .into();
        }
        place(&mut shape, &state.placement)?;
        let base_map = state.base_map.filter(|_| !shape.uvs.is_empty());
        let texture = base_map
            .map(|map| self.texture(map.source))
            .transpose()?
            .flatten();
        let wraps = base_map.map_or([true; 2], |map| map.wraps);
        let Inherited {
            two_sided,
            emissive,
            ..
        } = *state;
        self.scene.meshes.push(Mesh {
            name: name.into(),
            shape,
            transparent,
            two_sided,
            emissive,
            texture,
            wraps,
        });
        Ok(())
    }

    fn texture(&mut self, link: Link) -> Result<Option<TextureSource>, Malformed> {
        if !self.textures.contains_key(&link) {
            let source = self.load_texture(link).unwrap_or_else(|error| {
                self.scene.notes.push(error.0);
                None
            });
            self.textures.insert(link, source);
        }
        let source = self.textures[&link].clone();
        if let Some(TextureSource::File(name)) = &source {
            self.spend(name.len())?;
        }
        Ok(source)
    }

    fn load_texture(&mut self, link: Link) -> Result<Option<TextureSource>, Malformed> {
        let file = self.file;
        let Some(("NiSourceTexture", mut fields)) = file.block(link) else {
            return Ok(None);
        };
        file.name(&mut fields)?;
        let (external, name) = (fields.flag()?, file.string(&mut fields)?);
        if external {
            return Ok(Some(TextureSource::File(name.into())));
        }
        let pixels = fields.get()?;
        // DXT1 grows eightfold.
        self.spend(file.block(pixels).map_or(0, |(_, data)| data.left() * 8))?;
        Ok(Some(TextureSource::Embedded(Arc::new(texture::embedded(
            file, pixels,
        )?))))
    }
}

fn shape_data(mut fields: Reader, strips: bool, uv_set: Option<usize>) -> Result<Shape, Malformed> {
    fn optional<T: bytemuck::Pod>(fields: &mut Reader, count: usize) -> Result<Vec<T>, Malformed> {
        if fields.flag()? {
            fields.array(count)
        } else {
            Ok(Vec::new())
        }
    }
    let (_group, vertices, _flags) = (
        fields.get::<i32>()?,
        usize::from(fields.get::<u16>()?),
        fields.get::<u16>()?,
    );
    let mut shape = Shape {
        positions: optional(&mut fields, vertices)?,
        ..Shape::default()
    };
    let data_flags = fields.get::<u16>()?;
    shape.normals = optional(&mut fields, vertices)?;
    fields.skip::<[Vec3; 2]>(if data_flags & 0x1000 == 0 {
        0
    } else {
        shape.normals.len()
    })?;
    fields.skip::<f32>(4)?;
    shape.colors = optional(&mut fields, vertices)?;
    for set in 0..usize::from(data_flags & 0x3F) {
        let uvs: Vec<Vec2> = fields.array(vertices)?;
        if Some(set) == uv_set && uvs.iter().all(|uv| uv.is_finite()) {
            shape.uvs = uvs;
        }
    }
    fields.bytes(6)?;
    let triangle_count = usize::from(fields.get::<u16>()?);
    if strips {
        let strip_count = fields.get::<u16>()?.into();
        let (lengths, has_points) = (fields.array::<u16>(strip_count)?, fields.flag()?);
        for length in lengths.into_iter().filter(|_| has_points) {
            let points: Vec<u16> = fields.array(length.into())?;
            let triangles = points.windows(3).enumerate().map(|(i, w)| {
                if i % 2 == 0 {
                    [w[0], w[1], w[2]]
                } else {
                    [w[0], w[2], w[1]]
                }
            });
            shape
                .triangles
                .extend(triangles.filter(|[a, b, c]| a != b && b != c && a != c));
        }
    } else {
        fields.skip::<u32>(1)?;
        shape.triangles = optional(&mut fields, triangle_count)?;
    }
    if shape.positions.is_empty() {
        shape.triangles.clear();
    }
    if shape.triangles.len() > Shape::LIMIT
        || shape
            .triangles
            .as_flattened()
            .iter()
            .any(|&index| usize::from(index) >= vertices)
    {
        malformed!(
            "a shape has too many triangles, or one that uses a vertex beyond its {vertices}"
        );
    }
    Ok(shape)
}

/// Moves the shape into the root's space, and gives it normals if it has none.
fn place(shape: &mut Shape, placement: &Placement) -> Result<(), Malformed> {
    if shape.normals.is_empty() {
        shape.normals = crate::geometry::vertex_normals(
            &shape.positions,
            shape.triangles.iter().map(|corners| corners.map(u32::from)),
        );
    }
    if *placement != Placement::IDENTITY {
        shape
            .positions
            .iter_mut()
            .for_each(|position| *position = placement.apply(*position));
        shape
            .normals
            .iter_mut()
            .for_each(|normal| *normal = (placement.linear * *normal).normalize_or(Vec3::Y));
        if placement.linear.determinant() < 0.0 {
            shape
                .triangles
                .iter_mut()
                .for_each(|corners| corners.swap(1, 2));
        }
    }
    if !shape
        .positions
        .iter()
        .all(|position| position.abs().cmplt(Vec3::splat(1e8)).all())
    {
        malformed!("a vertex is not finite or absurdly far out");
    }
    shape
        .normals
        .iter_mut()
        .filter(|normal| !normal.is_normalized())
        .for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    Ok(())
}

//! The trees that we write: a brick model like the game's own, and an assembled car or rocket.

use std::ops::Range;

use glam::Vec3;

use super::shape_data::ShapePlace;
use super::{Builder, Link, Material, Texturing};
use crate::formats::rope::Rope;
use crate::geometry::{Bounds, Finish, Group, Level, MODEL_NAME, Mesh, Shape};
use crate::supervisor::{Pacer, Supervisor, Threads};

pub struct Written<'a> {
    pub bytes: Rope<'a>,
    /// Long runs of the nearest level that are the same in the lit and the unlit file, in the same
    /// order in both.
    pub common: Vec<Range<usize>>,
}

/// A written file, and where the parts lie that the lit and the unlit file both have.
pub struct Mapped<'a> {
    pub file: Written<'a>,
    /// In the same order in both files.
    pub(super) nearest_shapes: Vec<ShapePlace>,
    /// The blocks of pixels.
    pub(super) textures: Vec<Range<usize>>,
}

/// Chooses the colours that a shape is written with.
type ColorsOf = fn(&Shape) -> &[[f32; 4]];

pub fn write_model(mesh: &Mesh) -> Written<'_> {
    write_model_pausing(mesh, &Threads::new(1)).file
}

pub fn write_model_pausing<'a>(mesh: &'a Mesh, supervisor: &dyn Supervisor) -> Mapped<'a> {
    write_model_named(mesh, MODEL_NAME, supervisor)
}

/// `name` is what the root is called after.
pub fn write_model_named<'a>(
    mesh: &'a Mesh,
    name: &str,
    supervisor: &dyn Supervisor,
) -> Mapped<'a> {
    write(mesh, name, &mesh.levels, |shape| &shape.colors, supervisor)
}

/// The nearest level alone, with the colours that it had before the light was baked.
pub fn write_unlit(mesh: &Mesh) -> Written<'_> {
    write_unlit_pausing(mesh, &Threads::new(1)).file
}

pub fn write_unlit_pausing<'a>(mesh: &'a Mesh, supervisor: &dyn Supervisor) -> Mapped<'a> {
    let farthest = mesh.levels[mesh.levels.len() - 1];
    let only_level = Level {
        far: farthest.far,
        ..mesh.levels[0]
    };
    write(
        mesh,
        MODEL_NAME,
        &[only_level],
        Shape::colors_before_light,
        supervisor,
    )
}

/// Writes as many of the mesh's levels as `levels` describes.
fn write<'a>(
    mesh: &'a Mesh,
    model_name: &str,
    levels: &[Level],
    colors_of: ColorsOf,
    supervisor: &dyn Supervisor,
) -> Mapped<'a> {
    let pacer = Pacer::new(supervisor, 1);
    let ranges: Vec<[f32; 2]> = levels.iter().map(|level| [level.near, level.far]).collect();
    let nearest_shapes = mesh.groups.iter().flat_map(|group| &group.shapes[0]);
    let bounds = nearest_shapes.inspect(|_| pacer.step()).map(Shape::bounds);
    let centre = Level::switching_point(Bounds::around(bounds));
    let mut nif = Builder::default();
    let mut group_nodes = Vec::new();
    let mut level_of_shape = Vec::new();
    for group in &mesh.groups {
        let shapes_by_level = &group.shapes[..levels.len()];
        if shapes_by_level.iter().all(Vec::is_empty) {
            continue;
        }
        let properties = add_properties(&mut nif, group);
        let mut level_nodes = Vec::new();
        for (index, shapes) in shapes_by_level.iter().enumerate() {
            let mut children = Vec::new();
            for shape in shapes {
                children.push(nif.shape(&group.name, shape, colors_of(shape), &properties));
                pacer.step();
                level_of_shape.push(index);
            }
            let name = format!("LOD_{}", levels[index].number);
            level_nodes.push(nif.node(&name, Vec3::ZERO, &children));
        }
        group_nodes.push(nif.lod_node_around(centre, &group.name, &level_nodes, &ranges));
    }

    let root_name = format!("SceneNode_{model_name}");
    let file = nif.finish_in_place(&root_name, &group_nodes, &pacer);
    let mut common = Vec::new();
    let mut nearest_shapes = Vec::new();
    for (place, level) in file.shapes.into_iter().zip(level_of_shape) {
        if level == 0 {
            common.extend(place.shareable_runs());
            nearest_shapes.push(place);
        }
    }
    Mapped {
        file: Written {
            bytes: file.bytes,
            common,
        },
        nearest_shapes,
        textures: file.textures,
    }
}

fn add_properties(nif: &mut Builder, group: &Group) -> Vec<Link> {
    let mut properties = nif.properties(Material {
        transparent: group.transparent,
        emissive: group.emissive,
        alpha_tested: group.finish == Finish::Sparkle,
    });
    if let Some(mipmaps) = &group.texture {
        let is_glitter = group.finish == Finish::Glitter;
        let file_name = if is_glitter {
            "ugc_glitter.dds"
        } else {
            "ugc_sparkle.dds"
        };
        properties.push(nif.texturing(&Texturing {
            file_name,
            mipmaps,
            decal: is_glitter,
        }));
    }
    properties
}

/// Shapes, each with whether it is transparent, straight under the root. This is what the
/// dashboard's pose editor reads.
pub fn write_assembly<'a>(shapes: impl Iterator<Item = (&'a Shape, bool)>) -> Vec<u8> {
    let mut nif = Builder::default();
    let mut children = Vec::new();
    for (shape, transparent) in shapes {
        let properties = nif.properties(Material {
            transparent,
            ..Material::default()
        });
        let name = if transparent {
            "S01_Alpha_Model"
        } else {
            "S01_Opaque_Model"
        };
        children.push(nif.shape(name, shape, &shape.colors, &properties));
    }
    nif.finish("SceneNode_Assembly", &children)
}

//! The trees that we write: a brick model as the game's own are laid out, and an assembled car or rocket.

use std::ops::Range;

use glam::Vec3;

use super::builder::{Builder, Material, Texturing};
use crate::formats::rope::Rope;
use crate::geometry::{Finish, Mesh, Shape};

pub struct Written<'a> {
    pub bytes: Rope<'a>,
    /// Long runs of the nearest level that are the same in the lit and the unlit file, in the same order in both.
    pub common: Vec<Range<usize>>,
}

pub fn write_model(mesh: &Mesh) -> Written<'_> {
    write(mesh, mesh.levels.len(), |shape| &shape.colors)
}

/// The nearest level alone, with the colours that it had before the light was baked.
pub fn write_unlit(mesh: &Mesh) -> Written<'_> {
    write(mesh, 1, |shape| {
        if shape.unlit_colors.is_empty() {
            &shape.colors
        } else {
            &shape.unlit_colors
        }
    })
}

fn write(mesh: &Mesh, level_count: usize, colors: fn(&Shape) -> &Vec<[f32; 4]>) -> Written<'_> {
    let levels = &mesh.levels[..level_count];
    let mut ranges: Vec<[f32; 2]> = levels.iter().map(|level| [level.near, level.far]).collect();
    ranges[level_count - 1][1] = mesh.levels[mesh.levels.len() - 1].far;

    let (mut nif, mut groups, mut is_nearest) = (Builder::default(), Vec::new(), Vec::new());
    for group in mesh.groups.iter().filter(|group| {
        group.shapes[..level_count]
            .iter()
            .any(|shapes| !shapes.is_empty())
    }) {
        let mut properties = nif.properties(Material {
            transparent: group.transparent,
            emissive: group.emissive,
            alpha_tested: group.finish == Finish::Sparkle,
        });
        if let Some(mipmaps) = &group.texture {
            let decal = group.finish == Finish::Glitter;
            let file_name = if decal {
                "ugc_glitter.dds"
            } else {
                "ugc_sparkle.dds"
            };
            properties.push(nif.texturing(&Texturing {
                file_name,
                mipmaps,
                decal,
            }));
        }
        let mut level_nodes = Vec::new();
        for (level, shapes) in levels.iter().zip(&group.shapes) {
            let children: Vec<_> = shapes
                .iter()
                .map(|shape| nif.shape(&group.name, shape, colors(shape), &properties))
                .collect();
            is_nearest.extend(shapes.iter().map(|_| level_nodes.is_empty()));
            level_nodes.push(nif.node(&format!("LOD_{}", level.number), Vec3::ZERO, &children));
        }
        groups.push(nif.lod_node(&group.name, &level_nodes, &ranges));
    }
    let (bytes, runs) = nif.finish_in_place("SceneNode_Model", &groups);
    Written {
        bytes,
        common: runs
            .into_iter()
            .zip(is_nearest)
            .filter(|(_, nearest)| *nearest)
            .flat_map(|(runs, _)| runs)
            .collect(),
    }
}

/// Shapes, each with whether it is transparent, straight under the root: what the dashboard's pose editor reads.
pub fn write_assembly<'a>(shapes: impl Iterator<Item = (&'a Shape, bool)>) -> Vec<u8> {
    let mut nif = Builder::default();
    let add = |(shape, transparent): (&'a Shape, bool)| {
        let properties = nif.properties(Material {
            transparent,
            ..Material::default()
        });
        nif.shape(
            if transparent {
                "S01_Alpha_Model"
            } else {
                "S01_Opaque_Model"
            },
            shape,
            &shape.colors,
            &properties,
        )
    };
    let children: Vec<_> = shapes.map(add).collect();
    nif.finish("SceneNode_Assembly", &children)
}

//! A model as built, without building it: each design once, and where its copies lie.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Brick;
use super::paint::Paint;
use crate::bricks::{Design, Library};
use crate::formats::glb::{Instance, Instances, PaintedShape};
use crate::geometry::Shape;
use crate::settings::MakeSettings;
use crate::supervisor::{Cancelled, Supervisor};

/// One of the shapes that a design is made of.
struct DesignShape {
    /// An index into [`Instances::shapes`].
    shape: usize,
    surface: usize,
}

/// Every face of every brick, in the colours that it has before the light is baked.
pub fn instances(
    library: &Library,
    model_id: i64,
    bricks: &[Brick],
    settings: &MakeSettings,
    supervisor: &dyn Supervisor,
) -> Result<Instances, Cancelled> {
    let mut shapes = Vec::new();
    let mut shapes_of_design = FxHashMap::default();
    let mut copies = Vec::with_capacity(bricks.len());
    for brick in bricks {
        supervisor.checkpoint()?;
        let own_shapes = shapes_of_design
            .entry(Arc::as_ptr(&brick.design))
            .or_insert_with(|| add_shapes(&brick.design, &mut shapes));
        let painted = own_shapes.iter().map(|own| {
            let paint = Paint::new(library, model_id, brick, own.surface, settings);
            PaintedShape {
                shape: own.shape,
                color: paint.unlit().map(|channel| (channel * 255.0 + 0.5) as u8),
                transparent: brick.transparent,
            }
        });
        copies.push(Instance {
            placement: brick.placement,
            shapes: painted.collect(),
        });
    }
    Ok(Instances { shapes, copies })
}

/// A shape for each surface, or several for a surface that does not fit one.
fn add_shapes(design: &Design, shapes: &mut Vec<Shape>) -> Vec<DesignShape> {
    let mut added = Vec::new();
    for surface in 0..design.surface_count {
        let patches = design.patches.iter();
        let mut triangles = patches
            .filter(|patch| patch.surface == surface)
            .flat_map(|patch| &design.triangles[patch.triangles.clone()])
            .peekable();
        while triangles.peek().is_some() {
            let shape = shapes.len();
            added.push(DesignShape { shape, surface });
            shapes.push(fill_shape(design, &mut triangles));
        }
    }
    added
}

/// Takes as many triangles as fit.
fn fill_shape<'a>(design: &Design, triangles: impl Iterator<Item = &'a [u32; 3]>) -> Shape {
    let mut shape = Shape::default();
    let mut number_in_shape = vec![None; design.positions.len()];
    for corners in triangles {
        let renumbered = corners.map(|vertex| {
            let vertex = vertex as usize;
            *number_in_shape[vertex].get_or_insert_with(|| {
                shape.positions.push(design.positions[vertex]);
                shape.normals.push(design.normals[vertex]);
                (shape.positions.len() - 1) as u16
            })
        });
        shape.triangles.push(renumbered);
        if shape.positions.len() + corners.len() > Shape::LIMIT {
            break;
        }
    }
    shape
}

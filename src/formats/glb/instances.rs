//! Shapes that are stored once and shown many times, each time in a place and a colour.

use rustc_hash::FxHashMap;

use super::document::{Extras, Mesh, Node, Primitive};
use super::file::Arrays;
use super::linear_color;
use super::materials::plastic;
use crate::geometry::{Placement, Shape};
use crate::supervisor::{Cancelled, Supervisor};

pub struct Instances {
    /// They have no colours.
    pub shapes: Vec<Shape>,
    pub copies: Vec<Instance>,
}

pub struct Instance {
    pub placement: Placement,
    /// Never empty.
    pub shapes: Vec<PaintedShape>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct PaintedShape {
    /// An index into [`Instances::shapes`].
    pub shape: usize,
    /// sRGB and straight alpha.
    pub color: [u8; 4],
    pub transparent: bool,
}

/// A node for each copy. Those that look the same share a mesh.
pub fn write_instances(
    instances: &Instances,
    extras: Extras,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, Cancelled> {
    let mut arrays = Arrays::default();
    let mut unpainted = Vec::with_capacity(instances.shapes.len());
    for shape in &instances.shapes {
        supervisor.checkpoint()?;
        unpainted.push(arrays.add_shape(shape));
    }

    let mut materials = Vec::new();
    let mut material_of_paint = FxHashMap::default();
    let mut primitive_of = |painted: &PaintedShape| {
        let paint = (painted.color, painted.transparent);
        let material = *material_of_paint.entry(paint).or_insert_with(|| {
            let color = painted.color.map(|channel| f32::from(channel) / 255.0);
            materials.push(plastic(painted.transparent, Some(linear_color(color))));
            materials.len() - 1
        });
        Primitive {
            material,
            ..unpainted[painted.shape]
        }
    };

    let mut meshes = Vec::new();
    let mut mesh_of_look = FxHashMap::default();
    let mut nodes = Vec::with_capacity(instances.copies.len());
    for copy in &instances.copies {
        supervisor.checkpoint()?;
        let mesh = *mesh_of_look.entry(&copy.shapes).or_insert_with(|| {
            let primitives = copy.shapes.iter().map(&mut primitive_of).collect();
            meshes.push(Mesh { primitives });
            meshes.len() - 1
        });
        nodes.push(Node::placed("Brick", mesh, &copy.placement));
    }
    arrays.into_file(nodes, meshes, materials, extras, supervisor)
}

//! What a property shows beside its models: the ground, and a marker for what cannot be drawn.

use earcut::Earcut;
use glam::{Vec2, Vec3};

use crate::formats::nif;
use crate::geometry::{Shape, area_normal, is_within};

/// The game's outlines have a few dozen.
const MAX_CORNERS: usize = 2000;
const MAX_DISTANCE: f32 = 100_000.0;
/// Models stand at a multiple of this, and the game's outlines lie up to 0.4 above or below that.
const BRICK_HEIGHT: f32 = 0.96;
/// Keeps the ground from flickering through the undersides of bricks.
const GAP_UNDER_MODELS: f32 = 0.02;
const GROUND_THICKNESS: f32 = 1.5;
const MARKER_HEIGHT: f32 = 4.0;
const MARKER_RADIUS: f32 = 1.0;

const GRASS: [f32; 4] = [0.40, 0.49, 0.34, 1.0];
const SOIL: [f32; 4] = [0.36, 0.29, 0.22, 1.0];
const MAGENTA: [f32; 4] = [0.9, 0.1, 0.7, 1.0];

/// The ground on which a property's owner may build.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    /// X and Z.
    outline: Vec<Vec2>,
    height: f32,
}

impl Plot {
    /// From `PropertyTemplate.path`: x, y and z of each corner, with blanks between. `None` if that
    /// is no outline.
    pub fn parse(path: &str) -> Option<Self> {
        let numbers = path.split_whitespace().map(|word| word.parse().ok());
        let numbers: Vec<f32> = numbers.collect::<Option<_>>()?;
        let (corners, []) = numbers.as_chunks::<3>() else {
            return None;
        };
        let corners: Vec<Vec3> = corners.iter().copied().map(Vec3::from).collect();
        let is_in_reach = corners
            .iter()
            .all(|&corner| is_within(corner, MAX_DISTANCE));
        if !(3..=MAX_CORNERS).contains(&corners.len()) || !is_in_reach {
            return None;
        }
        let lowest = corners.iter().map(|corner| corner.y).reduce(f32::min)?;
        let outline = corners.iter().map(|corner| Vec2::new(corner.x, corner.z));
        Some(Self {
            outline: outline.collect(),
            height: (lowest / BRICK_HEIGHT).round() * BRICK_HEIGHT - GAP_UNDER_MODELS,
        })
    }

    /// A slab of the outline's shape, in world coordinates.
    pub fn ground(&self) -> nif::Scene {
        let mut outline = self.outline.clone();
        if twice_the_area(&outline) > 0.0 {
            outline.reverse();
        }
        let top = |corner: Vec2| Vec3::new(corner.x, self.height, corner.y);
        let bottom = |corner: Vec2| top(corner) - Vec3::Y * GROUND_THICKNESS;

        let mut shape = Shape::default();
        let mut indices: Vec<u32> = Vec::new();
        let no_holes = [];
        Earcut::new().earcut(outline.iter().map(Vec2::to_array), &no_holes, &mut indices);
        for triangle in indices.as_chunks::<3>().0 {
            let mut corners = triangle.map(|index| top(outline[index as usize]));
            if area_normal(corners).y < 0.0 {
                corners.reverse();
            }
            add_triangle(&mut shape, corners, GRASS);
        }
        for (start, end) in edges(&outline) {
            add_triangle(&mut shape, [top(start), bottom(start), bottom(end)], SOIL);
            add_triangle(&mut shape, [top(start), bottom(end), top(end)], SOIL);
        }
        scene_of("Ground", shape)
    }
}

fn edges(outline: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    let ends = outline.iter().cycle().skip(1);
    outline.iter().copied().zip(ends.copied())
}

/// Negative if the outline runs counter-clockwise, seen from above.
fn twice_the_area(outline: &[Vec2]) -> f32 {
    edges(outline).map(|(start, end)| start.perp_dot(end)).sum()
}

/// A diamond that stands on the origin with its tip.
pub fn marker() -> nif::Scene {
    let top = Vec3::Y * MARKER_HEIGHT;
    let on_waist = |corner: Vec2| Vec3::new(corner.x, 0.0, corner.y) * MARKER_RADIUS + 0.6 * top;
    let mut shape = Shape::default();
    for (start, end) in edges(&[Vec2::X, Vec2::NEG_Y, Vec2::NEG_X, Vec2::Y]) {
        add_triangle(&mut shape, [on_waist(start), on_waist(end), top], MAGENTA);
        add_triangle(
            &mut shape,
            [on_waist(end), on_waist(start), Vec3::ZERO],
            MAGENTA,
        );
    }
    scene_of("Marker", shape)
}

/// One without area is left out.
fn add_triangle(shape: &mut Shape, corners: [Vec3; 3], color: [f32; 4]) {
    let Some(normal) = area_normal(corners).try_normalize() else {
        return;
    };
    let first = shape.positions.len() as u16;
    shape.positions.extend(corners);
    shape.normals.extend([normal; 3]);
    shape.colors.extend([color; 3]);
    shape.triangles.push([first, first + 1, first + 2]);
}

fn scene_of(name: &str, shape: Shape) -> nif::Scene {
    let mut scene = nif::Scene::default();
    if !shape.triangles.is_empty() {
        scene.meshes.push(nif::Mesh {
            name: name.into(),
            shape,
            transparent: false,
            two_sided: false,
            emissive: 0.0,
            texture: None,
            wraps: [false; 2],
        });
    }
    scene
}

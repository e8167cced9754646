//! Levels that are simplified from a finer one, each for the distance from which it is shown.

use std::borrow::Cow;

use super::layer::{Layer, LayerShape};
use super::{divide, exposure, glitter};
use crate::geometry::{Bounds, Finish, GROUPS, Level, Shape};
use crate::rays::Scene;
use crate::settings::FinishSettings;
use crate::supervisor::{self, Cancelled, Supervisor};

/// The most that a level has of the triangles of the one before, in percent.
pub const MAX_PERCENT_OF_FINER: usize = 75;
const COARSEST_LEVEL: u8 = 3;
/// The most that level 3 has of the triangles of the nearest.
const MAX_COARSEST_PERCENT: usize = 15;
const MAX_GLASS_SHAPES: usize = 8;

/// What far levels are made from. A level's shapes are by group.
pub struct Source<'a> {
    /// The model's first level.
    pub nearest: &'a [Vec<Shape>],
    /// The level before the first that is to be made, which may be the nearest.
    pub finer: &'a [Vec<Shape>],
    /// Its opaque bricks, if the settings want rays.
    pub scene: Option<&'a Scene<'a>>,
}

/// Opaque shapes and glass each meet the limits on their own.
#[derive(Clone)]
struct Layers<'a> {
    opaque: Layer<'a>,
    glass: Layer<'a>,
}

/// A level's triangles, without sparkles.
#[derive(Clone, Copy, Default)]
struct Triangles {
    opaque: usize,
    glass: usize,
}

/// The shapes of each of `levels`, by group.
pub fn far_levels(
    source: &Source,
    levels: &[Level],
    settings: &FinishSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Vec<Vec<Shape>>>, Cancelled> {
    let Some((last, earlier)) = levels.split_last() else {
        return Ok(Vec::new());
    };
    let nearest = Triangles::of(source.nearest);
    let mut layers = Layers::weigh(source, &levels[0], supervisor)?;
    let mut made = Vec::new();
    for level in earlier {
        layers.simplify(level, nearest, supervisor)?;
        made.push(layers.clone().into_shapes(level, settings, supervisor)?);
    }
    layers.simplify(last, nearest, supervisor)?;
    made.push(layers.into_shapes(last, settings, supervisor)?);
    Ok(made)
}

impl<'a> Layers<'a> {
    fn weigh(
        source: &Source<'a>,
        first: &Level,
        supervisor: &dyn Supervisor,
    ) -> Result<Self, Cancelled> {
        let mut scene = source.scene;
        if can_hold_the_camera(source.finer, first) {
            scene = None;
        }
        let mut opaque = Vec::new();
        let mut glass = Vec::new();
        for (group, (kind, shapes)) in GROUPS.iter().zip(source.finer).enumerate() {
            if kind.transparent {
                let sets = divide::divide(shapes.iter().collect(), supervisor);
                glass.extend(supervisor::map_items(supervisor, sets, |set| {
                    member(group, Cow::Owned(divide::join(&set)), scene, supervisor)
                })?);
            } else if kind.finish != Finish::Sparkle {
                opaque.extend(supervisor::map(supervisor, shapes.len(), |index| {
                    member(group, Cow::Borrowed(&shapes[index]), scene, supervisor)
                })?);
            }
        }
        let counts_sparkles = false;
        Ok(Self {
            opaque: Layer::new(opaque, first.pixel(), counts_sparkles),
            glass: Layer::new(glass, first.pixel(), counts_sparkles),
        })
    }

    /// From the level before to this one.
    fn simplify(
        &mut self,
        level: &Level,
        nearest: Triangles,
        supervisor: &dyn Supervisor,
    ) -> Result<(), Cancelled> {
        let Self { opaque, glass } = self;
        for (layer, in_nearest) in [(opaque, nearest.opaque), (&mut *glass, nearest.glass)] {
            let mut max_triangles = layer.triangle_count() * MAX_PERCENT_OF_FINER / 100;
            if level.number == COARSEST_LEVEL {
                max_triangles = max_triangles.min(in_nearest * MAX_COARSEST_PERCENT / 100);
            }
            layer.simplify_for(level.pixel(), supervisor)?;
            layer.fit(max_triangles, supervisor)?;
        }
        while glass.far_shape_count() > MAX_GLASS_SHAPES {
            let triangles_in_shape = glass.triangle_count() / glass.far_shape_count();
            glass.fit(triangles_in_shape * MAX_GLASS_SHAPES, supervisor)?;
        }
        Ok(())
    }

    fn into_shapes(
        self,
        level: &Level,
        settings: &FinishSettings,
        supervisor: &dyn Supervisor,
    ) -> Result<Vec<Vec<Shape>>, Cancelled> {
        let mut shapes = vec![Vec::new(); GROUPS.len()];
        self.opaque.add_to_far_level(&mut shapes, supervisor)?;
        self.glass.add_to_far_level(&mut shapes, supervisor)?;
        if glitter::sparkles_show(level, settings) {
            glitter::add_sparkles(&mut shapes, settings, supervisor)?;
        }
        for shape in shapes.iter_mut().flatten() {
            shape.unlit_colors = Vec::new();
        }
        Ok(shapes)
    }
}

/// Without a `scene`, what is inside the model counts as much as its outside.
fn member<'a>(
    group: usize,
    shape: Cow<'a, Shape>,
    scene: Option<&Scene>,
    supervisor: &dyn Supervisor,
) -> LayerShape<'a> {
    let exposure = match scene {
        Some(scene) => exposure::from_afar(&shape, scene, supervisor),
        None => exposure::from_nearby(&shape),
    };
    LayerShape {
        group,
        shape,
        exposure,
    }
}

/// Whether a camera can be within the model, and yet far enough for the level to be shown.
fn can_hold_the_camera(shapes: &[Vec<Shape>], level: &Level) -> bool {
    let bounds = Bounds::around(shapes.iter().flatten().map(Shape::bounds));
    let off_centre = (Level::switching_point(bounds) - bounds.centre()).abs();
    let farthest_corner = off_centre + bounds.size() / 2.0;
    farthest_corner.length() > level.near
}

impl Triangles {
    fn of(level: &[Vec<Shape>]) -> Self {
        let mut triangles = Self::default();
        for (kind, shapes) in GROUPS.iter().zip(level) {
            let count: usize = shapes.iter().map(|shape| shape.triangles.len()).sum();
            if kind.transparent {
                triangles.glass += count;
            } else if kind.finish != Finish::Sparkle {
                triangles.opaque += count;
            }
        }
        triangles
    }
}

//! The nearest level within `max_mesh_triangles`.

use std::borrow::Cow;

use super::layer::{Layer, LayerShape};
use super::{exposure, glitter, groups};
use crate::geometry::{Finish, Shape};
use crate::settings::FinishSettings;
use crate::supervisor::{Cancelled, Supervisor};

/// Simplifying starts with what cannot be seen from about ten units away.
const FIRST_PIXEL: f32 = 0.01;

/// Of a level's shapes, which are by group.
pub fn triangle_count(level: &[Vec<Shape>]) -> usize {
    let shapes = level.iter().flatten();
    shapes.map(|shape| shape.triangles.len()).sum()
}

/// A level of at most `max_triangles`, with glass and sparkles. Glass keeps its separate shapes.
pub fn fit_budget(
    mut level: Vec<Vec<Shape>>,
    max_triangles: usize,
    settings: &FinishSettings,
    supervisor: &dyn Supervisor,
) -> Result<Vec<Vec<Shape>>, Cancelled> {
    level[groups::sparkle_group()].clear();
    let mut members = Vec::new();
    for (group, shapes) in level.into_iter().enumerate() {
        for shape in shapes {
            supervisor.checkpoint()?;
            members.push(LayerShape {
                group,
                exposure: exposure::from_nearby(&shape),
                shape: Cow::Owned(shape),
            });
        }
    }
    let has_sparkles = groups::is_switched_on(Finish::Sparkle, settings);
    let mut layer = Layer::new(members, FIRST_PIXEL, has_sparkles);
    layer.fit(max_triangles, supervisor)?;
    let mut fitted = layer.into_nearest_level(supervisor)?;
    if has_sparkles {
        glitter::add_sparkles(&mut fitted, settings, supervisor)?;
    }
    Ok(fitted)
}

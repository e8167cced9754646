//! Models that are small to save and costly to make. The tests of memory and of the server use
//! them too.

use ugc_core::fixtures::{Kind, design_id};
use ugc_core::formats::lxfml::{self, MAX_PARTS, Model, Part};
use ugc_core::formats::sd0;
use ugc_core::geometry::Placement;

pub const RED: u32 = 21;
pub const CLEAR: u32 = 40;
pub const CLEAR_GLITTER: u32 = 114;

/// As the game saves it.
pub fn saved(model: &Model) -> Vec<u8> {
    sd0::write(lxfml::write(model).as_bytes())
}

/// As many parts as a model may have, saved tersely enough to be within `max_lxfml_mb`.
pub fn most_parts(design_of: impl Fn(usize) -> u32) -> Vec<u8> {
    let mut text = String::from("<LXFML><Bricks>");
    for index in 0..MAX_PARTS {
        let design = design_of(index);
        text += &format!(r#"<Brick><Part designID="{design}"><Bone tx="{index}"/></Part></Brick>"#);
    }
    text += "</Bricks></LXFML>";
    sd0::write(text.as_bytes())
}

/// The most detailed design, side by side.
pub fn baseplates(count: usize, color: u32) -> Model {
    const PER_ROW: usize = 40;
    const SPACING: f32 = 7.0;
    copies(count, design_id(Kind::Plate, 8, 8), color, |index| {
        let x = (index % PER_ROW) as f32 * SPACING;
        let z = (index / PER_ROW) as f32 * SPACING;
        Placement::at([x, 0.0, z].into())
    })
}

pub fn scaled_baseplate([x, y, z]: [f32; 3]) -> Model {
    let mut model = baseplates(1, RED);
    let linear = &mut model.parts[0].bones[0].linear;
    linear.x_axis *= x;
    linear.y_axis *= y;
    linear.z_axis *= z;
    model
}

/// Each brick is `step` further along X than the one before, and turned by as many degrees.
pub fn pile(count: usize, color: u32, step: f32) -> Model {
    copies(count, design_id(Kind::Brick, 4, 2), color, |index| {
        let amount = index as f32 * step;
        Placement::from_axis_angle([0.0, 1.0, 0.0].into(), amount, [amount, 0.0, 0.0].into())
    })
}

/// The smallest design, each at an angle of its own, anywhere in a cube of that side.
pub fn scattered(count: usize, color: u32, side: f32) -> Model {
    let mut random = ugc_core::random::Random::new(1);
    copies(count, design_id(Kind::Tile, 1, 1), color, |_| {
        let axis = [(); 3].map(|()| random.between(-1.0, 1.0));
        let position = [(); 3].map(|()| random.between(0.0, side));
        Placement::from_axis_angle(axis.into(), random.between(0.0, 360.0), position.into())
    })
}

fn copies(
    count: usize,
    design: u32,
    color: u32,
    mut placement_of: impl FnMut(usize) -> Placement,
) -> Model {
    let parts = (0..count).map(|index| Part {
        design,
        materials: vec![color],
        bones: vec![placement_of(index)],
    });
    Model {
        parts: parts.collect(),
    }
}

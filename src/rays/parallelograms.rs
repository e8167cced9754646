//! Finds the pairs of triangles that make up parallelograms, as most of a brick's do. Rays can be
//! tried on such a pair at the cost of one triangle.

use glam::Vec3;

/// How far apart two halves may be in the list. A design's are in the order of the GPU's vertex
/// cache, which keeps neighbours close.
const MAX_STEPS_APART: usize = 2;
/// How far the fourth corner may be from where the other three put it.
const TOLERANCE: f32 = 1e-4;

/// For half of a parallelogram, the corner that is not on the diagonal.
pub type Tip = Option<u8>;

pub fn find_tips(triangles: &[[Vec3; 3]]) -> Vec<Tip> {
    let mut tips = vec![None; triangles.len()];
    for later in 0..triangles.len() {
        for earlier in later.saturating_sub(MAX_STEPS_APART)..later {
            if tips[earlier].is_none()
                && let Some([own, other]) = tips_of_pair(triangles[later], triangles[earlier])
            {
                tips[later] = Some(own);
                tips[earlier] = Some(other);
                break;
            }
        }
    }
    tips
}

fn tips_of_pair(first: [Vec3; 3], second: [Vec3; 3]) -> Option<[u8; 2]> {
    let own = first.iter().position(|corner| !second.contains(corner))?;
    let other = second.iter().position(|corner| !first.contains(corner))?;
    let diagonal = [first[(own + 1) % 3], first[(own + 2) % 3]];
    let is_shared = diagonal.iter().all(|corner| second.contains(corner));
    let fourth = diagonal[0] + diagonal[1] - first[own];
    let is_pair = is_shared && fourth.abs_diff_eq(second[other], TOLERANCE);
    is_pair.then_some([own as u8, other as u8])
}

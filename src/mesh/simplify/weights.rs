//! What each kind of change to a shape costs. The figures were tuned on real models.

#[derive(Clone, Copy)]
pub struct Weights {
    /// The most that one edge may cost, in square pixels of the greatest contrast.
    pub max_cost: f32,
    /// For moving a point out of a triangle's plane.
    pub plane: f32,
    /// For moving an edge sideways that has no triangle beyond it.
    pub border: f32,
    /// The same where the triangle beyond has vertices of its own, as at a hard edge or between two
    /// bricks; and what each unit of squared difference in their colours adds to that.
    pub seam: f32,
    pub seam_contrast: f32,
    /// The share of a point's weights that holds it in every direction.
    pub stiffness: f32,
    /// For blending two vertices, by the squared difference of their colours and of their normals.
    pub color: f32,
    pub normal: f32,
    /// What a triangle counts for that seems to be out of all view.
    pub min_exposure: f32,
    /// Vertices count as one point if they round to the same, with this many steps in a pixel.
    pub weld_steps: f32,
    /// Whether an edge's ends meet where it is best, or else at one of them.
    pub moves_points: bool,
}

impl Weights {
    /// For the picture that is most like the first.
    pub const FOR_LOOKS: Self = Self {
        max_cost: 0.11,
        plane: 0.011,
        border: 0.25,
        seam: 0.002,
        seam_contrast: 0.2,
        stiffness: 0.0003,
        color: 2.0,
        normal: 0.008,
        min_exposure: 0.01,
        weld_steps: 4.0,
        moves_points: true,
    };

    /// For the fewest sight lines that end on another surface than before.
    pub const FOR_OUTLINES: Self = Self {
        max_cost: 0.14,
        plane: 0.05,
        border: 0.06,
        seam: 0.002,
        seam_contrast: 0.08,
        stiffness: 1.6e-5,
        color: 0.02,
        normal: 1e-4,
        min_exposure: 0.06,
        weld_steps: 2048.0,
        moves_points: false,
    };
}

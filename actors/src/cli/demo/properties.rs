//! The demo's properties, and the players who own them.

use sea_orm::Statement;
use ugc_core::fixtures::furniture::{BENCH, FENCE, GROUND, LAMP, STATUE, TREE, ZONES};

use super::samples::{FIRST_ID, Sample, statement};
use crate::property::Placed;

/// With their accounts. A character's id is its place here, counted from 1.
pub const PLAYERS: [(&str, &str); 3] = [
    ("Demo", "demo-account"),
    ("DemoGardener", "second-account"),
    ("DemoNewcomer", "third-account"),
];
const FIRST_PROPERTY_ID: i64 = FIRST_ID + (1 << 20);
const PUBLIC: i32 = 2;
const PRIVATE: i32 = 0;

struct DemoProperty {
    name: &'static str,
    description: &'static str,
    owner_id: i64,
    zone: i64,
    privacy: i32,
    is_approved: bool,
    things: Vec<Thing>,
}

struct Thing {
    lot: i64,
    model_id: Option<i64>,
    position: [f32; 3],
    /// About the Y axis.
    degrees: f32,
}

fn prebuilt(lot: u32, [x, z]: [f32; 2], degrees: f32) -> Thing {
    Thing {
        lot: lot.into(),
        model_id: None,
        position: [x, GROUND, z],
        degrees,
    }
}

fn built(sample: &Sample, [x, z]: [f32; 2], degrees: f32) -> Thing {
    Thing {
        lot: Placed::BRICK_BUILT_LOT,
        model_id: Some(sample.id),
        position: [x, GROUND, z],
        degrees,
    }
}

/// `samples` begin with the generated house, tree, truck and finishes.
pub fn furnished(samples: &[Sample]) -> Vec<Statement> {
    let [house, tree, truck, finishes, ..] = samples else {
        return Vec::new();
    };
    let mut village = vec![
        built(house, [-16.0, -17.0], 0.0),
        built(house, [1.0, -17.0], 0.0),
        built(house, [-19.0, 13.0], 90.0),
        built(truck, [3.0, 8.0], 20.0),
        built(tree, [19.0, -9.0], 0.0),
        prebuilt(TREE, [18.0, 3.0], 45.0),
        prebuilt(LAMP, [-2.0, -3.0], 0.0),
        prebuilt(LAMP, [-3.0, 13.0], 0.0),
        prebuilt(BENCH, [4.0, 13.0], 0.0),
    ];
    village.extend([-12.0, -5.6, 0.8, 7.2].map(|x| prebuilt(FENCE, [x, 18.0], 0.0)));

    let mut orchard = vec![
        built(finishes, [-3.0, 3.0], 0.0),
        prebuilt(BENCH, [-12.0, 8.0], 30.0),
        prebuilt(LAMP, [7.0, 6.0], 0.0),
    ];
    orchard.extend([-14.0, -3.0, 8.0].map(|x| built(tree, [x, -12.0], 7.0 * x)));
    orchard.extend([[-18.0, -1.0], [16.0, -3.0]].map(|at| prebuilt(TREE, at, 30.0)));

    let mut depot = vec![
        built(house, [2.0, -14.0], 0.0),
        prebuilt(STATUE, [12.0, 6.0], 0.0),
    ];
    depot.extend([-16.0, -9.0, -2.0].map(|x| built(truck, [x, -2.0], -90.0)));

    let [yard, rock] = ZONES;
    statements_for(&[
        DemoProperty {
            name: "Village green",
            description: "Three houses and a truck.",
            owner_id: 1,
            zone: yard,
            privacy: PUBLIC,
            is_approved: true,
            things: village,
        },
        DemoProperty {
            name: "Orchard",
            description: "Mind the apples.",
            owner_id: 2,
            zone: rock,
            privacy: PUBLIC,
            is_approved: true,
            things: orchard,
        },
        DemoProperty {
            name: "Truck depot",
            description: "It awaits your review. The client has no bricks for its statue.",
            owner_id: 3,
            zone: yard,
            privacy: PUBLIC,
            is_approved: false,
            things: depot,
        },
        DemoProperty {
            name: "Quiet corner",
            description: "It is private, so the gallery leaves it out.",
            owner_id: 1,
            zone: rock,
            privacy: PRIVATE,
            is_approved: false,
            things: vec![
                built(tree, [0.0, -3.0], 0.0),
                prebuilt(BENCH, [-2.0, 4.0], 0.0),
            ],
        },
    ])
}

/// One property, with the user's own models in rows.
pub fn showroom(samples: &[Sample]) -> Vec<Statement> {
    const GAP: f32 = 4.0;
    let widths = samples
        .iter()
        .map(|sample| sample.bounds.size().x.max(0.0) + GAP);
    let row_length = widths.sum::<f32>() / (samples.len() as f32).sqrt();
    let mut things = Vec::new();
    let [mut x, mut z, mut row_depth] = [0.0_f32; 3];
    for sample in samples.iter().filter(|sample| !sample.bounds.is_empty()) {
        if x > row_length {
            [x, z, row_depth] = [0.0, z + row_depth + GAP, 0.0];
        }
        let least = sample.bounds.min;
        let mut thing = built(sample, [x - least.x, z - least.z], 0.0);
        thing.position[1] -= least.y;
        things.push(thing);
        x += sample.bounds.size().x + GAP;
        row_depth = row_depth.max(sample.bounds.size().z);
    }
    statements_for(&[DemoProperty {
        name: "Your models",
        description: "",
        owner_id: 1,
        // It has no plot, which the rows might not fit.
        zone: 0,
        privacy: PUBLIC,
        is_approved: true,
        things,
    }])
}

fn statements_for(properties: &[DemoProperty]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (id, property) in (FIRST_PROPERTY_ID..).zip(properties) {
        // The lists show first what was saved last.
        let last_updated = FIRST_PROPERTY_ID + properties.len() as i64 - id;
        statements.push(statement(
            "INSERT INTO properties (id, owner_id, clone_id, zone_id, name, description, \
             privacy_option, mod_approved, rejection_reason, last_updated) \
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', ?)",
            vec![
                id.into(),
                property.owner_id.into(),
                property.owner_id.into(),
                property.zone.into(),
                property.name.into(),
                property.description.into(),
                property.privacy.into(),
                property.is_approved.into(),
                last_updated.into(),
            ],
        ));
        for thing in &property.things {
            let row_id = statements.len() as i64;
            statements.push(thing.insert_statement(row_id, id));
        }
    }
    statements
}

impl Thing {
    fn insert_statement(&self, id: i64, property_id: i64) -> Statement {
        let [x, y, z] = self.position;
        let (sine, cosine) = libm::sincosf(self.degrees.to_radians() / 2.0);
        statement(
            "INSERT INTO properties_contents (id, property_id, ugc_id, lot, x, y, z, rx, ry, rz, rw) \
             VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, 0, ?)",
            vec![
                id.into(),
                property_id.into(),
                self.model_id.into(),
                self.lot.into(),
                x.into(),
                y.into(),
                z.into(),
                sine.into(),
                cosine.into(),
            ],
        )
    }
}

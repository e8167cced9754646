//! Modules of a rocket and of a car, and the client database that describes them.
//!
//! Build types, part codes and connection names are the game's, so the kits also fit its own topologies.

use glam::{Mat3, Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::Files;
use super::solids::{cuboid, lathe, prism};
use crate::formats::fdb::{self, Table, Value};
use crate::formats::geometry::Surface;
use crate::formats::{dds, nif};
use crate::geometry::{Placement, Shape, rotation};
use crate::modular::CATALOG_TABLES;

/// `ldf_config` values that these kits can build.
pub const ROCKETS: [&str; 1] = ["1:90001+1:90002+1:90003"];
pub const CARS: [&str; 1] = ["1:90011+1:90012+1:90013+1:90014+1:90015+1:90016+1:90017"];

const FOLDER: &str = "mesh/kits";
const TEXTURE: &str = "checks.dds";
const WHITE: [f32; 4] = [0.9, 0.9, 0.92, 1.0];
const RED: [f32; 4] = [0.8, 0.05, 0.05, 1.0];
const BLACK: [f32; 4] = [0.09, 0.09, 0.1, 1.0];
const GREY: [f32; 4] = [0.55, 0.55, 0.58, 1.0];
const GLASS: [f32; 4] = [0.2, 0.6, 0.9, 0.65];

const ROCKET_CONNECTIONS: [(i64, &str, i64); 2] = [(2, "CP_A1", 1), (1, "CP_B2", 0)];
const CAR_CONNECTIONS: [(i64, &str, i64); 6] = [
    (0, "CHASSIS", 1),
    (0, "CHASSIS_ENGINE", 2),
    (0, "CHASSIS_FRONT_BUMPER", 3),
    (0, "CHASSIS_IMAG_TANK", 4),
    (0, "CHASSIS_REAR_BUMPER", 5),
    (0, "CHASSIS", 6),
];

/// Both kits point along +Z.
#[derive(Default)]
struct Module {
    /// Each with whether it is textured.
    shapes: Vec<(Shape, bool)>,
    nodes: Vec<(&'static str, [f32; 3])>,
}

impl Module {
    fn with(mut self, color: [f32; 4], build: impl FnOnce(&mut Surface)) -> Self {
        let mut surface = Surface::default();
        build(&mut surface);
        let triangles = surface
            .triangles
            .iter()
            .map(|corners| corners.map(|vertex| vertex as u16))
            .collect();
        let colors = vec![color; surface.positions.len()];
        self.shapes.push((
            Shape {
                positions: surface.positions,
                normals: surface.normals,
                colors,
                triangles,
                ..Shape::default()
            },
            false,
        ));
        self
    }

    /// Lays the texture on the shape added last, seen from the side.
    fn textured(mut self) -> Self {
        if let Some((shape, textured)) = self.shapes.last_mut() {
            (shape.uvs, *textured) = (
                shape
                    .positions
                    .iter()
                    .map(|position| Vec2::new(position.z, position.y + position.x / 2.0) / 4.0)
                    .collect(),
                true,
            );
        }
        self
    }

    fn node(mut self, name: &'static str, position: [f32; 3]) -> Self {
        self.nodes.push((name, position));
        self
    }

    fn nif(&self) -> Vec<u8> {
        let mut file = nif::Builder::default();
        let mut children: Vec<_> = self
            .nodes
            .iter()
            .map(|(name, position)| file.node(name, Vec3::from(*position), &[]))
            .collect();
        for (shape, textured) in &self.shapes {
            let mut properties = file.properties(nif::Material {
                transparent: shape.colors[0][3] < 1.0,
                ..nif::Material::default()
            });
            properties.extend(textured.then(|| {
                file.texturing(&nif::Texturing {
                    file_name: TEXTURE,
                    mipmaps: &[],
                    decal: false,
                })
            }));
            children.push(file.shape("Body", shape, &shape.colors, &properties));
        }
        file.finish("Module", &children)
    }
}

fn along_z(profile: &[[f32; 2]]) -> impl FnOnce(&mut Surface) {
    |surface| {
        lathe(
            surface,
            profile,
            20,
            Placement {
                linear: Mat3::from_cols(Vec3::X, Vec3::Z, Vec3::NEG_Y),
                translation: Vec3::ZERO,
            },
        )
    }
}

/// An outline in (z, y), drawn out across X.
fn across(outline: &[[f32; 2]], x: [f32; 2], roll: f32) -> impl FnOnce(&mut Surface) {
    move |surface| {
        let first = surface.positions.len();
        prism(surface, outline, x, false);
        let turn =
            rotation::about_z(roll.to_radians()) * Mat3::from_cols(Vec3::Z, Vec3::Y, Vec3::NEG_X);
        surface.positions[first..]
            .iter_mut()
            .chain(&mut surface.normals[first..])
            .for_each(|vector| *vector = turn * *vector);
    }
}

/// By part code: nose, middle, engine.
fn rocket() -> Vec<Module> {
    let fin = [[-1.0, 3.8], [0.4, 1.4], [3.4, 1.4], [0.6, 3.8]];
    let nose = Module::default()
        .with(
            WHITE,
            along_z(&[[0.0, 0.0], [1.7, 0.0], [1.5, 1.4], [1.05, 2.6]]),
        )
        .with(RED, along_z(&[[1.05, 2.6], [0.5, 3.7], [0.0, 4.3]]));
    let middle = Module::default()
        .with(
            WHITE,
            along_z(&[[0.0, -2.0], [1.7, -2.0], [1.7, 2.4], [0.0, 2.4]]),
        )
        .with(WHITE, along_z(&[[1.72, -2.0], [1.72, -1.0]]))
        .textured()
        .with(
            GLASS,
            across(
                &[[-0.4, 1.4], [2.1, 1.4], [1.1, 2.3], [0.0, 2.3]],
                [-0.7, 0.7],
                0.0,
            ),
        );
    let engine = Module::default()
        .with(
            WHITE,
            along_z(&[[0.0, 0.0], [1.3, 0.0], [1.7, 1.6], [1.7, 3.6], [0.0, 3.6]]),
        )
        .with(BLACK, along_z(&[[0.0, -0.6], [1.1, -1.2], [0.7, 0.0]]))
        .with(RED, |surface| {
            [0.0, 120.0, 240.0]
                .into_iter()
                .for_each(|roll| across(&fin, [-0.12, 0.12], roll)(surface))
        });
    vec![
        nose,
        middle
            .node("CP_A1", [0.0, 0.0, -2.0])
            .node("CP_B2", [0.0, 0.0, 2.4]),
        engine.node("CP_A1", [0.0, 0.0, 3.6]),
    ]
}

/// By part code: chassis, wheels, bonnet, front bumper, rear panel, rear bumper, sides.
fn car() -> Vec<Module> {
    let block = |min, max| move |surface: &mut Surface| cuboid(surface, min, max);
    let tyre = [
        [0.0, -0.3],
        [0.5, -0.3],
        [0.6, -0.45],
        [0.95, -0.45],
        [1.1, -0.3],
        [1.1, 0.3],
        [0.95, 0.45],
        [0.6, 0.45],
        [0.5, 0.3],
        [0.0, 0.3],
    ];
    let wheels = |surface: &mut Surface| {
        for [x, z] in [[-2.1, -2.8], [2.1, -2.8], [-2.1, 3.0], [2.1, 3.0]] {
            lathe(
                surface,
                &tyre,
                20,
                Placement {
                    linear: Mat3::from_cols(Vec3::NEG_Y, Vec3::X, Vec3::Z),
                    translation: Vec3::new(x, 1.1, z),
                },
            );
        }
    };
    let chassis = Module::default()
        .with(GREY, block([-1.6, 0.6, -4.2], [1.6, 1.3, 4.4]))
        .with(
            GLASS,
            across(
                &[[-1.5, 1.3], [1.4, 1.3], [1.4, 2.1], [0.2, 3.0], [-1.5, 3.0]],
                [-1.3, 1.3],
                0.0,
            ),
        )
        .node("CHASSIS", [0.0; 3])
        .node("CHASSIS_ENGINE", [0.0, 1.3, 1.4])
        .node("CHASSIS_FRONT_BUMPER", [0.0, 0.6, 4.4])
        .node("CHASSIS_IMAG_TANK", [0.0, 1.3, -1.5])
        .node("CHASSIS_REAR_BUMPER", [0.0, 0.6, -4.2]);
    let rear = Module::default()
        .with(RED, block([-1.6, 0.0, -2.7], [1.6, 1.1, 0.0]))
        .with(BLACK, block([-0.9, 1.1, -2.5], [0.9, 1.9, -2.2]));
    vec![
        chassis,
        Module::default().with(BLACK, wheels),
        Module::default().with(
            RED,
            across(
                &[[0.0, 0.0], [3.0, 0.0], [3.0, 0.25], [0.0, 0.9]],
                [-1.6, 1.6],
                0.0,
            ),
        ),
        Module::default().with(
            WHITE,
            across(
                &[[0.0, 0.0], [1.1, 0.0], [1.1, 0.2], [0.0, 0.8]],
                [-2.4, 2.4],
                0.0,
            ),
        ),
        rear.with(WHITE, block([-2.3, 1.9, -3.1], [2.3, 2.1, -1.9])),
        Module::default().with(WHITE, block([-1.8, 0.0, -0.5], [1.8, 0.6, 0.0])),
        Module::default()
            .with(WHITE, block([-2.1, 0.6, -1.5], [2.1, 2.0, 1.6]))
            .textured(),
    ]
}

fn topology_xml(connections: &[(i64, &str, i64)]) -> String {
    let connection = |(parent, location, child): &(i64, &str, i64)| {
        format!(
            r#"<connection myPartid="{parent}" myLocation="{location}" connectingPart="{child}"/>"#
        )
    };
    let (root, connections) = (
        connections[0].0,
        connections.iter().map(connection).collect::<String>(),
    );
    format!(
        r#"<ModularBuild><topology><rootPart value="{root}"/>{connections}</topology></ModularBuild>"#
    )
}

pub fn files() -> Files {
    let checks = RgbaImage::from_fn(64, 64, |x, y| {
        if (x / 8 + y / 8) % 2 == 0 {
            Rgba([20, 20, 24, 255])
        } else {
            Rgba([0; 4])
        }
    });
    let mut files = vec![(format!("{FOLDER}/{TEXTURE}"), dds::write(&checks))];
    let mut tables = CATALOG_TABLES.map(|(name, columns)| Table {
        name,
        columns,
        rows: Vec::new(),
    });
    let row = |numbers: &[i64], text: Option<String>| {
        numbers
            .iter()
            .copied()
            .map(Value::Integer)
            .chain(text.map(Value::Text))
            .collect()
    };
    for (build_type, first_lot, modules, connections) in [
        (3, 90_001, rocket(), &ROCKET_CONNECTIONS[..]),
        (6, 90_011, car(), &CAR_CONNECTIONS[..]),
    ] {
        tables[2].rows.push(row(
            &[build_type, build_type],
            Some(topology_xml(connections)),
        ));
        for (part_code, module) in (0..).zip(modules) {
            let (lot, path) = (
                first_lot + part_code,
                format!("{FOLDER}/module-{build_type}-{part_code}.nif"),
            );
            tables[0]
                .rows
                .extend([row(&[lot, 28, lot], None), row(&[lot, 2, lot], None)]);
            tables[1]
                .rows
                .push(row(&[lot, part_code, build_type], Some(String::new())));
            tables[3]
                .rows
                .push(row(&[lot], Some(path.replace('/', "\\"))));
            files.push((path, module.nif()));
        }
    }
    files.push(("cdclient.fdb".into(), fdb::write(&tables)));
    files
}

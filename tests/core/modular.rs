//! Cars and rockets: module lists, joining modules, and their icons.

use glam::Vec3;
use image::RgbaImage;
use ugc_core::errors::MakeError;
use ugc_core::fixtures::{CARS, ROCKETS};
use ugc_core::formats::fdb::{Row, Value};
use ugc_core::formats::nif;
use ugc_core::geometry::{Bounds, Shape};
use ugc_core::modular::{self, Assembled, Catalog, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Threads;

use crate::icon::assert_looks_like;
use crate::support::{Bench, replace};

pub fn assemble(bench: &Bench, modules: &str) -> Result<Assembled, MakeError> {
    let client = bench.library.client();
    let database = client.read("cdclient.fdb").unwrap().unwrap();
    let catalog = Catalog::from_fdb(&database).unwrap();
    modular::assemble(client, &catalog, &Combination::parse(modules)?)
}

pub fn draw(build: &Assembled) -> RgbaImage {
    let settings = IconSettings::default();
    let posed_by_operator = false;
    let subject = modular::subject(build, &settings, posed_by_operator);
    ugc_core::icon::draw(&subject, &settings, &Threads::new(1)).unwrap()
}

#[test]
fn a_combination_has_dlus_key_and_id() {
    for spelling in [
        "1:4715+1:4713+1:4714",
        "1:4713;1:4714;1:4715;",
        " 4714, 4713 +4715+4713+x+0+1234567890",
    ] {
        let combination = Combination::parse(spelling).unwrap();
        assert_eq!(combination.key(), "4713-4714-4715", "{spelling}");
        assert_eq!(combination.id(), 986_776_418_449_481_157, "{spelling}");
    }
    assert!(Combination::parse("1:+").is_err());
}

#[test]
fn modules_join_at_nodes_or_described_points_and_the_whole_is_turned() {
    let bench = Bench::with(|files| {
        files.push(("0.nif".into(), triangle_module(None)));
        files.push(("1.nif".into(), triangle_module(Some(Vec3::Z * -1.0))));
        files.push(("2.nif".into(), triangle_module(Some(Vec3::Z * 3.0))));
    });
    let combination = Combination::parse("1+2+3").unwrap();
    let build = modular::assemble(bench.library.client(), &chain_of_three(), &combination).unwrap();

    let origins: Vec<Vec3> = build
        .meshes
        .iter()
        .map(|mesh| mesh.shape.positions[0].round())
        .collect();
    assert_eq!(origins, [0.0, -4.0, -9.0].map(|x| Vec3::X * x));
    assert_eq!(build.axis, Vec3::NEG_X);
}

/// A triangle that starts at the origin, and perhaps the node `CP_LOW`.
fn triangle_module(low_node: Option<Vec3>) -> Vec<u8> {
    let shape = Shape {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
        normals: vec![Vec3::Z; 3],
        colors: vec![[1.0; 4]; 3],
        triangles: vec![[0, 1, 2]],
        ..Shape::default()
    };
    let mut file = nif::Builder::default();
    let mut children = vec![file.shape("Body", &shape, &shape.colors, &[])];
    if let Some(position) = low_node {
        children.push(file.node("CP_LOW", position, &[]));
    }
    file.finish("Module", &children)
}

/// Part 1 hangs from part 2 by their nodes, and part 0 from a point that part 1 only describes.
fn chain_of_three() -> Catalog {
    const BUILD_TYPE: i64 = 3;
    const MODULE_COMPONENT: i64 = 28;
    const RENDER_COMPONENT: i64 = 2;
    const TOPOLOGY: &str = r#"<ModularBuild>
        <topology>
            <rootPart value="2"/>
            <connection myPartid="2" myLocation="CP_LOW" connectingPart="1"/>
            <connection myPartid="1" myLocation="CP_HIGH" connectingPart="0"/>
        </topology>
        <Placement><AdditionalModelRotation>
            <Rotation w="0.707" x="0" y="-0.707" z="0"/>
        </AdditionalModelRotation></Placement>
    </ModularBuild>"#;
    const DESCRIPTION: &str = r#"<ModuleInfo>
        <connection name="CP_HIGH"><translation x="0" y="0" z="5"/></connection>
    </ModuleInfo>"#;

    let mut registry = Vec::new();
    let mut modules = Vec::new();
    let mut renders = Vec::new();
    for (part, description) in (0..).zip(["", DESCRIPTION, ""]) {
        let lot = part + 1;
        registry.push(row(&[lot, MODULE_COMPONENT, part], ""));
        registry.push(row(&[lot, RENDER_COMPONENT, part], ""));
        modules.push(row(&[part, part, BUILD_TYPE], description));
        renders.push(row(&[part], &format!("{part}.NIF")));
    }
    // Of the two, the one with the lower id counts.
    let builds = vec![
        row(&[9, BUILD_TYPE], "<Wrong/>"),
        row(&[4, BUILD_TYPE], TOPOLOGY),
    ];
    Catalog::new([registry, modules, builds, renders])
}

fn row(numbers: &[i64], text: &str) -> Row {
    let mut row: Row = numbers.iter().copied().map(Value::Integer).collect();
    row.push(Value::Text(text.into()));
    row
}

#[test]
fn the_kits_look_as_reviewed_and_the_rocket_points_to_the_upper_left() {
    let bench = Bench::new();
    let car = draw(&assemble(&bench, CARS[0]).unwrap());
    assert_looks_like("car", &car);
    let rocket = draw(&assemble(&bench, ROCKETS[0]).unwrap());
    assert_looks_like("rocket", &rocket);

    let mut from_the_top = rocket.enumerate_pixels();
    let (x, y, _) = from_the_top.find(|(_, _, pixel)| pixel[3] > 128).unwrap();
    assert!(x < 35, "the nose is {x} pixels from the left");
    assert!(y < 8, "the nose is {y} pixels from the top");
}

#[test]
fn what_is_wrong_is_named_in_a_note_or_in_the_error() {
    let bench = Bench::with(|files| {
        replace(files, "mesh/kits/module-3-1.nif", Some(b"<LXFML/>".into()));
        replace(files, "mesh/kits/checks.dds", None);
    });
    let rocket = assemble(&bench, &format!("{}+1:77", ROCKETS[0])).unwrap();
    assert_eq!(
        rocket.notes,
        [
            "LOT 77 is not a module in the client database",
            "module 90002: \"mesh/kits/module-3-1.nif\" is unreadable: it is not a Gamebryo NIF"
        ]
    );
    let bounds = Bounds::around(rocket.meshes.iter().map(|mesh| mesh.shape.bounds()));
    assert!(bounds.size().z > 8.0, "the nose still hangs on");

    let car = assemble(&bench, CARS[0]).unwrap();
    assert_eq!(
        car.notes,
        ["module 90017: the texture \"checks.dds\" is not in the client"]
    );

    let error_for = |modules: &str| assemble(&bench, modules).err().unwrap().to_string();
    assert_eq!(
        error_for("1:5+1:6"),
        "the client database knows no module with LOT 5 or 6"
    );
    let error = error_for("90002");
    assert!(
        error.starts_with("no module has a mesh: module 90002"),
        "{error}"
    );
}

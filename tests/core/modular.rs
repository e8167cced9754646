use glam::Vec3;
use image::RgbaImage;
use ugc_core::fixtures::{CARS, ROCKETS};
use ugc_core::formats::fdb::Value;
use ugc_core::formats::nif;
use ugc_core::geometry::{Bounds, Shape};
use ugc_core::make::MakeError;
use ugc_core::modular::{self, Assembled, Catalog, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Threads;

use crate::icon::assert_looks_like;
use crate::support::{Bench, replace};

pub fn assemble(bench: &Bench, modules: &str) -> Result<Assembled, MakeError> {
    let client = bench.library.client();
    modular::assemble(
        client,
        &Catalog::from_fdb(&client.read("cdclient.fdb").unwrap().unwrap()).unwrap(),
        &Combination::parse(modules)?,
    )
}

pub fn draw(build: &Assembled) -> RgbaImage {
    let settings = IconSettings::default();
    ugc_core::icon::draw(
        &modular::subject(build, &settings, false),
        &settings,
        &Threads::new(1),
    )
    .unwrap()
}

#[test]
fn a_combination_has_dlus_key_and_id() {
    for spelling in [
        "1:4715+1:4713+1:4714",
        "1:4713;1:4714;1:4715;",
        " 4714, 4713 +4715+4713+x+0+1234567890",
    ] {
        let combination = Combination::parse(spelling).unwrap();
        assert_eq!(
            (combination.key().as_str(), combination.id()),
            ("4713-4714-4715", 986_776_418_449_481_157)
        );
    }
    assert!(Combination::parse("1:+").is_err());
}

#[test]
fn modules_join_at_nodes_or_described_points_and_the_whole_is_turned() {
    let shape = Shape {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
        normals: vec![Vec3::Z; 3],
        colors: vec![[1.0; 4]; 3],
        triangles: vec![[0, 1, 2]],
        ..Shape::default()
    };
    let bench = Bench::with(|files| {
        for (part, node) in [(0, None), (1, Some(-1.0)), (2, Some(3.0))] {
            let mut file = nif::Builder::default();
            let mut children = vec![file.shape("Body", &shape, &shape.colors, &[])];
            children.extend(node.map(|z| file.node("CP_LOW", Vec3::Z * z, &[])));
            files.push((format!("{part}.nif"), file.finish("Module", &children)));
        }
    });
    let topology = r#"<ModularBuild><topology><rootPart value="2"/><connection myPartid="2" myLocation="CP_LOW" connectingPart="1"/>
        <connection myPartid="1" myLocation="CP_HIGH" connectingPart="0"/></topology>
        <Placement><AdditionalModelRotation><Rotation w="0.707" x="0" y="-0.707" z="0"/></AdditionalModelRotation></Placement></ModularBuild>"#;
    let described = r#"<ModuleInfo><connection name="CP_HIGH"><translation x="0" y="0" z="5"/></connection></ModuleInfo>"#;
    let row = |numbers: &[i64], text: &str| {
        numbers
            .iter()
            .map(|number| Value::Integer(*number))
            .chain([Value::Text(text.into())])
            .collect()
    };
    let catalog = Catalog::new([
        (0..3)
            .flat_map(|part| {
                [
                    row(&[part + 1, 28, part], ""),
                    row(&[part + 1, 2, part], ""),
                ]
            })
            .collect(),
        (0..3)
            .map(|part| row(&[part, part, 3], if part == 1 { described } else { "" }))
            .collect(),
        vec![row(&[9, 3], "<Wrong/>"), row(&[4, 3], topology)],
        (0..3)
            .map(|part| row(&[part], &format!("{part}.NIF")))
            .collect(),
    ]);
    let build = modular::assemble(
        bench.library.client(),
        &catalog,
        &Combination::parse("1+2+3").unwrap(),
    )
    .unwrap();
    assert_eq!(
        build
            .meshes
            .iter()
            .map(|mesh| mesh.shape.positions[0].round())
            .collect::<Vec<_>>(),
        [0.0, -4.0, -9.0].map(|x| Vec3::X * x)
    );
    assert_eq!(build.axis, Vec3::NEG_X);
}

#[test]
fn the_kits_look_as_reviewed_and_the_rocket_points_to_the_upper_left() {
    let bench = Bench::new();
    assert_looks_like("car", &draw(&assemble(&bench, CARS[0]).unwrap()));
    let rocket = draw(&assemble(&bench, ROCKETS[0]).unwrap());
    assert_looks_like("rocket", &rocket);
    let (x, y, _) = rocket
        .enumerate_pixels()
        .find(|(_, _, pixel)| pixel[3] > 128)
        .unwrap();
    assert!(x < 35 && y < 8, "the nose is at {x}, {y}");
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
    assert!(
        Bounds::around(rocket.meshes.iter().map(|mesh| mesh.shape.bounds()))
            .size()
            .z
            > 8.0,
        "the nose still hangs on"
    );
    assert_eq!(
        assemble(&bench, CARS[0]).unwrap().notes,
        ["module 90017: the texture \"checks.dds\" is not in the client"]
    );
    assert_eq!(
        assemble(&bench, "1:5+1:6").err().unwrap().to_string(),
        "the client database knows no module with LOT 5 or 6"
    );
    assert!(
        assemble(&bench, "90002")
            .err()
            .unwrap()
            .to_string()
            .starts_with("no module has a mesh: module 90002")
    );
}

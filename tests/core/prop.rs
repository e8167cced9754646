//! Models for modders, with their GLB read back by the `gltf` crate.

use glam::Vec3;
use gltf::material::AlphaMode;
use gltf::{Gltf, Node, Primitive};
use proptest::prelude::{any, prop_assert_eq, proptest};
use ugc_core::fixtures::{Kind, design_id, models};
use ugc_core::formats::lxfml::{self, Model};
use ugc_core::formats::nif;
use ugc_core::geometry::{Bounds, Finish};
use ugc_core::make::{self, MakeError, PropFiles, PropOptions};
use ugc_core::supervisor::Threads;

use crate::requirements::seeded;
use crate::support::{Bench, bricks, inflate, opaque_triangles, settings};

const RED: u32 = 21;
const GLASS: u32 = 41;
const STEEL: u32 = 309;
const BRUSHED: u32 = 298;
const GLOWING_RED: u32 = 9013;
const GLOWING_GREEN: u32 = 9016;

fn try_prop(
    text: &str,
    changes: &str,
    choose: fn(&mut PropOptions),
) -> Result<PropFiles, MakeError> {
    let mut options = PropOptions::default();
    choose(&mut options);
    let library = &Bench::new().library;
    make::prop(
        library,
        text.as_bytes(),
        &settings(changes),
        &options,
        &Threads::new(1),
    )
}

fn prop(model: &Model, changes: &str, choose: fn(&mut PropOptions)) -> PropFiles {
    try_prop(&lxfml::write(model), changes, choose).unwrap()
}

fn triangles_of(glb: &Gltf, primitive: &Primitive) -> Vec<[Vec3; 3]> {
    let reader = primitive.reader(|_| glb.blob.as_deref());
    let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
    let indices: Vec<u32> = reader.read_indices().unwrap().into_u32().collect();
    let triangles = indices.as_chunks::<3>().0.iter();
    triangles
        .map(|corners| corners.map(|index| positions[index as usize]))
        .collect()
}

fn triangles_of_node(glb: &Gltf, node: &Node) -> Vec<[Vec3; 3]> {
    let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
    primitives
        .flat_map(|primitive| triangles_of(glb, &primitive))
        .collect()
}

fn bounds_of(triangles: &[[Vec3; 3]]) -> Bounds {
    Bounds::of(triangles.as_flattened().iter().copied())
}

#[test]
fn without_options_the_files_are_those_that_the_server_makes() {
    let source = lxfml::write(&models::house());
    let with_physics = settings("make_physics=1");
    let library = &Bench::new().library;
    let served = make::model(
        library,
        source.as_bytes(),
        0,
        &with_physics,
        &Threads::new(1),
    )
    .unwrap();
    let files = try_prop(&source, "make_physics=1", |_| {}).unwrap();
    assert!(files.nif == inflate(&served.nif.gzip), "the meshes differ");
    assert!(files.icon_png == served.icon.png, "the icons differ");
    assert!(
        files.icon_dds == inflate(&served.icon.dds.gzip),
        "the game's icons differ"
    );
    assert!(
        files.hkx == served.hkx.map(|hkx| inflate(&hkx.gzip)),
        "the physics differ"
    );
    assert!(files.picture_png.is_none());
}

/// The material of each brick in a row of them, as its name, metalness, emission and blending.
fn materials_along_x(files: &PropFiles) -> Vec<(String, f32, [u8; 3], AlphaMode)> {
    let glb = Gltf::from_slice(&files.glb).unwrap();
    let mut primitives: Vec<Primitive> = glb.meshes().flat_map(|mesh| mesh.primitives()).collect();
    primitives.sort_by_key(|primitive| bounds_of(&triangles_of(&glb, primitive)).min.x as i32);
    let describe = |primitive: &Primitive| {
        let material = primitive.material();
        (
            material.name().unwrap().to_owned(),
            material.pbr_metallic_roughness().metallic_factor(),
            material
                .emissive_factor()
                .map(|channel| channel.round() as u8),
            material.alpha_mode(),
        )
    };
    primitives.iter().map(describe).collect()
}

#[test]
fn the_glb_keeps_metal_glow_and_glass_even_where_the_game_gets_no_metal_shader() {
    let colors = [
        RED,
        GLASS,
        STEEL,
        BRUSHED,
        GLOWING_RED,
        GLOWING_GREEN,
        GLOWING_RED,
    ];
    let row: Vec<_> = (0..)
        .zip(colors)
        .map(|(index, color)| ([4 * index, 0, 0], color))
        .collect();
    let expected = [
        ("Opaque", 0.0, [0, 0, 0], AlphaMode::Opaque),
        ("Transparent", 0.0, [0, 0, 0], AlphaMode::Blend),
        ("Metal", 1.0, [0, 0, 0], AlphaMode::Opaque),
        ("Brushed", 1.0, [0, 0, 0], AlphaMode::Opaque),
        ("Glow", 0.0, [1, 0, 0], AlphaMode::Opaque),
        ("Glow", 0.0, [0, 1, 0], AlphaMode::Opaque),
    ]
    .map(|(name, metallic, emission, alpha)| (name.to_owned(), metallic, emission, alpha));
    assert_eq!(
        materials_along_x(&prop(&bricks(&row), "", |_| {})),
        expected
    );

    let for_the_game = prop(&bricks(&row), "shader_metal=0 shader_brushed=0", |_| {});
    assert_eq!(materials_along_x(&for_the_game), expected);
    let groups = for_the_game.stats.lods[0].groups.keys();
    assert_eq!(
        Vec::from_iter(groups),
        ["S01_Alpha_Model", "S01_Opaque_Model", "S46_Glow_Model"]
    );
}

#[test]
fn a_model_from_the_worlds_height_is_stood_on_the_origin_in_all_files() {
    let mut high_up = bricks(&[([0, 0, 0], RED), ([1, 3, 0], RED)]);
    for part in &mut high_up.parts {
        part.bones[0].translation += Vec3::new(-20.0, 433.0, 7.0);
    }
    let files = prop(&high_up, "make_physics=1", |options| {
        options.stands_on_origin = true
    });

    let glb = Gltf::from_slice(&files.glb).unwrap();
    let in_glb = bounds_of(&triangles_of_node(&glb, &glb.nodes().next().unwrap()));
    let in_nif = nif::read(&files.nif, 0).unwrap().meshes[0].shape.bounds();
    assert_eq!(in_glb, in_nif);
    assert!(
        in_nif.min.abs_diff_eq(Vec3::new(-1.2, 0.0, -0.8), 0.01),
        "{in_nif:?}"
    );
    assert!(
        in_nif.max.abs_diff_eq(Vec3::new(1.2, 2.09, 0.8), 0.01),
        "{in_nif:?}"
    );
    assert!(
        files.stats.notes[0].contains(", 433.000, "),
        "{:?}",
        files.stats.notes
    );
    assert!(
        files.hkx != prop(&high_up, "make_physics=1", |_| {}).hkx,
        "the physics stayed behind"
    );
}

#[test]
fn nodes_are_named_after_the_model_and_still_tell_their_finish() {
    let model = bricks(&[([0, 0, 0], RED), ([4, 0, 0], STEEL)]);
    let files = prop(&model, "", |options| {
        options.name = Some("Tür 2_Glow".into())
    });
    let scene = nif::read(&files.nif, 0).unwrap();
    assert_eq!(scene.points[0].0, "SceneNode_T_r_2_Glow");
    let meshes = scene.meshes.iter();
    assert_eq!(
        Vec::from_iter(meshes.map(|mesh| (mesh.name.as_str(), Finish::of_group(&mesh.name)))),
        [
            ("S01_Opaque_T_r_2_Glow", Finish::Plastic),
            ("S88_Metal_T_r_2_Glow", Finish::Metal)
        ]
    );
    let glb = Gltf::from_slice(&files.glb).unwrap();
    assert_eq!(glb.nodes().next().unwrap().name(), Some("Tür 2_Glow"));
}

#[test]
fn a_larger_picture_shows_the_same_as_the_icon() {
    let files = prop(&models::house(), "", |options| {
        options.picture_size = Some(1280)
    });
    let covered_share = |png: &[u8]| {
        let picture = image::load_from_memory(png).unwrap().into_rgba8();
        let covered = picture.pixels().filter(|pixel| pixel[3] > 127).count();
        (
            picture.width(),
            covered as f32 / picture.pixels().len() as f32,
        )
    };
    let (icon_size, in_icon) = covered_share(&files.icon_png);
    let (picture_size, in_picture) = covered_share(&files.picture_png.unwrap());
    assert_eq!((icon_size, picture_size), (128, 1280));
    assert!(
        (in_icon - in_picture).abs() < 0.01,
        "{in_icon}, {in_picture}"
    );
}

/// Each node with the height of its own lowest point in bricks, and its children in brackets.
fn outline(glb: &Gltf, node: &Node) -> String {
    let mut text = node.name().unwrap().to_owned();
    if node.mesh().is_some() {
        let bottom = bounds_of(&triangles_of_node(glb, node)).min.y;
        text += &format!("@{}", (bottom / 0.96).round() as i32);
    }
    let children: Vec<String> = node.children().map(|child| outline(glb, &child)).collect();
    if !children.is_empty() {
        text += &format!("[{}]", children.join(", "));
    }
    text
}

/// `#` in the text stands for a red brick's attributes.
fn grouped(text: &str) -> (Gltf, PropFiles) {
    let design = design_id(Kind::Brick, 2, 2);
    let text = text.replace('#', &format!(r#"designID="{design}" materialID="{RED}""#));
    let files = try_prop(&text, "", |options| options.keeps_groups = true).unwrap();
    (Gltf::from_slice(&files.glb).unwrap(), files)
}

fn outline_of_scene(glb: &Gltf) -> String {
    let roots: Vec<Node> = glb.default_scene().unwrap().nodes().collect();
    assert_eq!(roots.len(), 1);
    outline(glb, &roots[0])
}

const TOWER: &str = r#"<Bricks>
    <Brick refID="0"><Part refID="10" #><Bone ty="0"/></Part></Brick>
    <Brick refID="1"><Part refID="11" #/></Brick>
    <Brick refID="2"><Part refID="12" #><Bone ty="0.96"/></Part></Brick>
    <Brick uuid="c-3"><Part #><Bone ty="1.92"/></Part></Brick>
    <Brick refID="4"><Part refID="14" #><Bone ty="2.88"/></Part></Brick>
</Bricks>"#;

#[test]
fn each_group_of_every_version_becomes_a_node() {
    let by_reference = format!(
        r#"<LXFML>{TOWER}<GroupSystems><GroupSystem>
            <Group name="Door &amp; frame" partRefs="12, 11,14,99"><Group partRefs="14"/></Group>
            <Group name="By brick"><Brick brickRef="c-3"/></Group>
            <Group partRefs=""/>
        </GroupSystem></GroupSystems></LXFML>"#
    );
    let version_4 = r#"<LXFML><Scene><Model>
        <Group ty="0.96"><Part #/><Group name="Top"><Part # ty="0.96"/></Group></Group><Part #/>
    </Model></Scene></LXFML>"#;
    let version_2 = r#"<LXFML><Models><Model>
        <Group groupName="Base"><Group groupName="Head" y="0.96"><Brick #/></Group></Group>
    </Model></Models></LXFML>"#;
    for (text, expected) in [
        (
            by_reference.as_str(),
            "Model@0[Door & frame@1[Group 2@3], By brick@2, Group 4]",
        ),
        (version_4, "Model@0[Group 1@1[Top@2]]"),
        (version_2, "Model[Base[Head@1]]"),
    ] {
        assert_eq!(outline_of_scene(&grouped(text).0), expected);
    }

    let (glb, files) = grouped(&format!("<LXFML>{TOWER}</LXFML>"));
    assert_eq!(outline_of_scene(&glb), "Model@0");
    assert!(
        files
            .stats
            .notes
            .iter()
            .any(|note| note.contains("has no groups"))
    );
    let dangling = r#"<GroupSystems><Group name="door" partRefs="77,78"/></GroupSystems>"#;
    let (_, files) = grouped(&format!("<LXFML>{TOWER}{dangling}</LXFML>"));
    let note = "members of groups that the model lacks: 2".to_owned();
    assert!(files.stats.notes.contains(&note), "{:?}", files.stats.notes);
}

#[test]
fn a_group_keeps_the_faces_that_another_covers() {
    let (glb, files) = grouped(&format!(r#"<LXFML>{TOWER}<Group partRefs="12"/></LXFML>"#));
    const TOP_OF_ITS_STUDS: f32 = 2.09;
    let has_studs = |triangles: &[[Vec3; 3]]| {
        let mut corners = triangles.as_flattened().iter();
        corners.any(|corner| (corner.y - TOP_OF_ITS_STUDS).abs() < 0.01)
    };
    assert!(has_studs(&triangles_of_node(
        &glb,
        &glb.nodes().nth(1).unwrap()
    )));
    let whole = opaque_triangles(&nif::read(&files.nif, 0).unwrap());
    assert!(!has_studs(&whole), "the NIF is made as one");
}

#[test]
fn too_many_groups_are_refused_only_when_they_are_wanted() {
    let text = lxfml::write(&bricks(&[([0; 3], RED)]));
    let text = text.replace("</LXFML>", &format!("{}</LXFML>", "<Group/>".repeat(5001)));
    assert!(try_prop(&text, "", |_| {}).is_ok());
    let refused = try_prop(&text, "", |options| options.keeps_groups = true);
    assert!(
        refused
            .err()
            .unwrap()
            .to_string()
            .contains("limit of 5000 groups")
    );
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn however_groups_nest_and_overlap_each_brick_is_in_one_node(
        groups in proptest::collection::vec(("(1[0-5],?){0,4}", "[0-4]?", any::<bool>()), 1..6),
    ) {
        let mut elements = String::new();
        for (parts, bricks, holds_the_earlier) in &groups {
            let start = format!(r#"<Group partRefs="{parts}" brickRefs="{bricks}""#);
            elements = if *holds_the_earlier {
                format!("{start}>{elements}</Group>")
            } else {
                format!("{elements}{start}/>")
            };
        }
        let (glb, _) = grouped(&format!("<LXFML>{TOWER}{elements}</LXFML>"));
        prop_assert_eq!(outline_of_scene(&glb).matches("Group").count(), groups.len());

        // Only a brick's own walls pass through the middle of its height.
        let mut storeys = Vec::new();
        for node in glb.nodes() {
            let triangles = triangles_of_node(&glb, &node);
            for storey in 0..4 {
                let height = 0.96 * (storey as f32 + 0.5);
                let mut boxes = triangles.iter().map(|corners| Bounds::of(*corners));
                if boxes.any(|bounds| bounds.min.y < height && height < bounds.max.y) {
                    storeys.push(storey);
                }
            }
        }
        storeys.sort_unstable();
        prop_assert_eq!(storeys, [0, 1, 2, 3]);
    }
}

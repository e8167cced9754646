use glam::{Mat3, Vec3};
use ugc_core::color::to_linear;
use ugc_core::fixtures::{self, Kind, design_id, models};
use ugc_core::formats::lxfml::{self, Model, Part};
use ugc_core::formats::{geometry, nif};
use ugc_core::geometry::{Bounds, Placement, area_normal};
use ugc_core::make::{self, MakeError};
use ugc_core::random::Random;
use ugc_core::supervisor::Threads;

use crate::support::{Bench, area, bricks, depths, inflate, opaque_triangles, replace, settings};

const AS_BUILT: &str = "lods=0 remove_hidden_faces=0 bake_ao=0";

fn color_of(material: u32, changes: &str) -> (String, [f32; 4]) {
    let mesh = Bench::new()
        .scene(
            &bricks(&[([0; 3], material)]),
            &format!("lods=0 color_variation=0 {changes}"),
        )
        .meshes
        .remove(0);
    let brightest = mesh
        .shape
        .colors
        .into_iter()
        .max_by(|a, b| a.iter().sum::<f32>().total_cmp(&b.iter().sum()))
        .unwrap();
    (
        mesh.name,
        brightest.map(|channel| (channel * 255.0).round()),
    )
}

#[test]
fn colours_and_groups_follow_the_palette_and_the_settings() {
    for (material, changes, name, color) in [
        (21, "", "S01_Opaque_Model", [222, 0, 13, 255]),
        (
            1,
            "shader_opaque=07",
            "S07_Opaque_Model",
            [244, 244, 244, 255],
        ),
        (41, "", "S01_Alpha_Model", [172, 0, 0, 150]),
        (
            21,
            "transparent_colors=21 transparent_opacity=20",
            "S01_Alpha_Model",
            [222, 0, 13, 51],
        ),
        (
            21,
            "color_palette=brickdb",
            "S01_Opaque_Model",
            [200, 20, 20, 255],
        ),
        (
            1,
            "color_brightness=50",
            "S01_Opaque_Model",
            [179, 179, 179, 255],
        ),
        (77_777, "", "S01_Opaque_Model", [18, 18, 18, 255]),
        (9013, "", "S46_Glow_Model", [255, 25, 39, 255]),
        (
            9013,
            "shader_glow=0",
            "S01_Opaque_Model",
            [255, 74, 105, 255],
        ),
        (309, "", "S88_Metal_Model", [206, 206, 206, 255]),
        (
            309,
            "metal_material_types=none",
            "S01_Opaque_Model",
            [206, 206, 206, 255],
        ),
        (298, "", "S89_Brushed_Model", [140, 148, 148, 255]),
        (341, "", "S21_Glitter_Model", [190, 40, 60, 255]),
        (114, "", "S21_GlitterAlpha_Model", [225, 90, 165, 150]),
        (
            362,
            "satin_whiten=100",
            "S01_Alpha_Model",
            [255, 255, 255, 191],
        ),
    ] {
        assert_eq!(
            color_of(material, changes),
            (name.into(), color.map(|channel| channel as f32)),
            "{material} with {changes:?}"
        );
    }
}

#[test]
fn variation_goes_by_model_part_and_material_and_is_the_same_at_every_level() {
    let nif = inflate(
        &Bench::new()
            .make(&bricks(&[([0; 3], 21), ([9, 0, 0], 21)]), "bake_ao=0")
            .nif
            .gzip,
    );
    for level in [0, 1] {
        let shape = nif::read(&nif, level).unwrap().meshes.remove(0).shape;
        for (position, color) in shape.positions.iter().zip(&shape.colors) {
            // The chances that DLU's own server draws for parts 0 and 1 of model 1.
            let chance: f32 = if position.x < 5.0 {
                0.198_650
            } else {
                0.735_401
            };
            let expected = libm::powf(
                libm::powf(0.730_461, 1.0 / 2.224) + (2.0 * chance - 1.0) * 5.0 * 1.4 / 200.0,
                2.224,
            );
            assert!((to_linear(color[0]) - expected).abs() < 1e-4);
        }
    }
}

#[test]
fn glitter_has_a_texture_and_a_sparkling_twin() {
    let (bench, model) = (Bench::new(), bricks(&[([0; 3], 341)]));
    let [glitter, sparkle] = <[_; 2]>::try_from(bench.scene(&model, "").meshes)
        .ok()
        .unwrap();
    let side = |mesh: &nif::Mesh| {
        if let Some(nif::TextureSource::Embedded(picture)) = &mesh.texture {
            picture.width()
        } else {
            0
        }
    };
    assert_eq!(
        (sparkle.name.as_str(), side(&glitter), side(&sparkle)),
        ("S79_GlitterSparkle_Model", 128, 256)
    );
    assert!(
        glitter
            .shape
            .positions
            .iter()
            .zip(&sparkle.shape.positions)
            .all(|(below, above)| (below.distance(*above) - 0.005).abs() < 1e-4)
    );
    assert_eq!(
        bench.scene(&model, "shader_glitter_sparkle=0").meshes.len(),
        1
    );
    for change in [
        "size=3",
        "density=9",
        "fleck_size=0.2",
        "fleck_opacity=9",
        "sparkle_size=0.3",
        "sparkle_amount=20",
        "sparkle_tint=90",
        "sparkle_brightness=50",
        "speed=2",
        "random=0",
    ] {
        assert_ne!(
            bench
                .make(&model, &format!("glitter_{change}"))
                .nif
                .checksum,
            bench.make(&model, "").nif.checksum,
            "{change}"
        );
    }
}

#[test]
fn levels_get_lu_toolboxs_ranges_and_a_missing_one_is_simplified() {
    let model = models::Builder::default()
        .put(Kind::Wheel, [3, 1], [0; 3], 26)
        .model
        .clone();
    let bench = Bench::with(|files| files.retain(|(name, _)| !name.contains("lod2")));
    for (levels, boundaries) in [
        ("2", vec![0, 10_000]),
        ("0,2", vec![0, 100, 10_000]),
        ("3,1,2", vec![0, 100, 280, 10_000]),
    ] {
        let lods = bench.make(&model, &format!("lods={levels}")).stats.lods;
        assert_eq!(
            lods.iter()
                .map(|level| level.near as i32)
                .chain(lods.last().map(|level| level.far as i32))
                .collect::<Vec<_>>(),
            boundaries
        );
    }
    let lods = bench.make(&model, "").stats.lods;
    assert!(
        lods[1].opaque_before < lods[0].opaque_before * 3 / 4,
        "{lods:?}"
    );
}

#[test]
fn nothing_that_can_be_seen_from_the_room_or_from_outside_is_removed() {
    let bench = Bench::new();
    let [built, made] = [AS_BUILT, "lods=0"]
        .map(|changes| opaque_triangles(&bench.scene(&models::house(), changes)));
    assert!(area(&made) < 0.7 * area(&built));
    let mut random = Random::new(1);
    let directions: Vec<Vec3> = (0..20_000)
        .map(|_| Vec3::from_array([(); 3].map(|()| random.between(-1.0, 1.0))).normalize())
        .collect();
    for eye in [
        models::HOUSE_ROOM + 2.0 * Vec3::Y,
        Vec3::new(2.5, 4.5, 3.5),
        Vec3::new(6.0, 8.0, 5.0),
        models::HOUSE_DOORSTEP + Vec3::Y,
        Vec3::new(5.0, -2.0, 5.0),
    ] {
        let holes = depths(&built, eye, &directions)
            .into_iter()
            .zip(depths(&made, eye, &directions))
            .filter(|(before, after)| (before - after).abs() > 0.05)
            .count();
        assert!(holes <= 6, "{holes} holes seen from {eye}");
    }
}

#[test]
fn a_sealed_room_goes_but_one_behind_glass_stays() {
    let (bench, middle) = (Bench::new(), Vec3::new(3.6, 2.4, 3.6));
    let box_with = |window: u32| {
        let cells = (0..125)
            .map(|cell| [cell % 5, cell / 5 % 5, cell / 25])
            .filter(|cell| cell.iter().any(|index| index % 4 == 0));
        bricks(
            &cells
                .map(|[x, y, z]| {
                    (
                        [2 * x, 3 * y, 2 * z],
                        if [x, y, z] == [0, 2, 2] { window } else { 1 },
                    )
                })
                .collect::<Vec<_>>(),
        )
    };
    let far_wall = |window: u32| {
        depths(
            &opaque_triangles(&bench.scene(&box_with(window), "lods=0")),
            middle,
            &[Vec3::new(1.0, 0.01, 0.7)],
        )[0]
    };
    assert!(
        (far_wall(40) - 2.4).abs() < 1e-3 && far_wall(1) > 3.9,
        "{} and {}",
        far_wall(40),
        far_wall(1)
    );
}

#[test]
fn the_ground_plane_takes_the_underside_wherever_the_model_stands() {
    let model = bricks(&[([0, 1400, 0], 21)]);
    let facing_down = |changes| {
        opaque_triangles(&Bench::new().scene(&model, changes))
            .into_iter()
            .filter(|corners| area_normal(*corners).y < -1e-4)
            .count()
    };
    assert!(facing_down("") > 0 && facing_down("hsr_ground_plane=1") == 0);
}

#[test]
fn light_darkens_towards_a_wall_and_a_buried_corner_does_not_smear() {
    let mut model = models::Builder::default();
    model
        .put(Kind::Tile, [8, 2], [0; 3], 1)
        .put(Kind::Brick, [2, 2], [3, 1, 0], 1)
        .put(Kind::Brick, [2, 2], [3, 4, 0], 1);
    let floor_light = |changes: &str| {
        let shape = Bench::new()
            .scene(&model.model, &format!("lods=0 color_variation=0 {changes}"))
            .meshes
            .remove(0)
            .shape;
        let on_floor = (0..shape.positions.len()).filter(|&vertex| {
            shape.normals[vertex].y > 0.9 && (shape.positions[vertex].y - 0.32).abs() < 1e-3
        });
        on_floor
            .map(|vertex| {
                (
                    shape.positions[vertex].x,
                    to_linear(shape.colors[vertex][0]) / 0.904_661,
                )
            })
            .collect::<Vec<_>>()
    };
    let lit = floor_light("");
    assert!(lit.len() > 4, "the floor is split where its light changes");
    assert!(
        lit.iter()
            .all(|(x, light)| *light > if (x - 2.8).abs() > 3.0 { 0.85 } else { 0.1 })
            && lit.iter().any(|(_, light)| *light < 0.75),
        "{lit:?}"
    );
    for changes in ["bake_ao=0", "ao_strength=0", "ao_distance=0"] {
        assert!(
            floor_light(changes).iter().all(|(_, light)| *light > 0.99),
            "{changes}"
        );
    }
}

#[test]
fn coplanar_faces_merge_only_where_the_colour_allows() {
    let row = |colors: [u32; 2]| {
        bricks(
            &(0..6)
                .map(|index| ([2 * index, 0, 0], colors[index as usize % 2]))
                .collect::<Vec<_>>(),
        )
    };
    let tops = |colors| {
        let triangles = opaque_triangles(
            &Bench::new().scene(&row(colors), "lods=0 color_variation=0 bake_ao=0"),
        );
        let tops: Vec<_> = triangles
            .into_iter()
            .filter(|corners| corners.iter().all(|corner| (corner.y - 0.96).abs() < 1e-3))
            .collect();
        (tops.len(), (area(&tops) * 100.0).round())
    };
    assert_eq!(
        [tops([21, 21]), tops([21, 23])],
        [(2, 1536.0), (12, 1536.0)]
    );
}

#[test]
fn large_meshes_are_divided_and_glass_is_a_shape_for_each_brick() {
    let (bench, field) = (Bench::new(), |color| {
        bricks(
            &(0..400)
                .map(|index| ([index % 20 * 3, 0, index / 20 * 3], color))
                .collect::<Vec<_>>(),
        )
    });
    let opaque = bench.make(&field(21), AS_BUILT).stats.lods.remove(0);
    assert!(
        opaque.vertices > 65_535
            && opaque.shapes == 2
            && opaque.opaque_after == opaque.opaque_before,
        "{opaque:?}"
    );
    assert_eq!(
        [
            bench.scene(&field(40), "lods=0").meshes.len(),
            bench
                .scene(&field(40), "lods=0 combine_transparent=1")
                .meshes
                .len()
        ],
        [400, 2]
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let source = lxfml::write(&models::town(500));
    let bytes = |threads| {
        let made = make::model(
            &Bench::new().library,
            source.as_bytes(),
            5,
            &settings("make_physics=1"),
            &Threads::new(threads),
        )
        .unwrap();
        [
            made.nif.gzip,
            made.unlit_nif,
            made.icon.png,
            made.icon.dds.gzip,
            made.hkx.unwrap().gzip,
        ]
    };
    assert!(bytes(1) == bytes(5));
}

#[test]
fn the_unlit_twin_has_the_same_triangles_in_brighter_colours() {
    let made = Bench::new().make(&models::house(), "");
    let [lit, unlit] =
        [&made.nif.gzip, &made.unlit_nif].map(|gzip| nif::read(&inflate(gzip), 0).unwrap());
    assert!(opaque_triangles(&lit) == opaque_triangles(&unlit));
    let sum = |scene: &nif::Scene| {
        scene.meshes[0]
            .shape
            .colors
            .iter()
            .map(|color| color[1])
            .sum::<f32>()
    };
    assert!(sum(&lit) < 0.9 * sum(&unlit));
}

#[test]
fn a_mirrored_or_distant_brick_comes_out_like_any_other() {
    let bench = Bench::new();
    let outwards = |placement: Placement| {
        let mut model = bricks(&[([0; 3], 21), ([0, 3, 0], 21), ([-50, 0, 0], 40)]);
        model.parts[..2]
            .iter_mut()
            .for_each(|part| part.bones[0] = placement.after(&part.bones[0]));
        let triangles = opaque_triangles(&bench.scene(&model, "lods=0"));
        let highest = triangles
            .iter()
            .max_by(|a, b| Bounds::of(**a).min.y.total_cmp(&Bounds::of(**b).min.y))
            .unwrap();
        assert!(area_normal(*highest).y > 0.0);
        area(&triangles)
    };
    let plain = outwards(Placement::IDENTITY);
    for placement in [
        Placement {
            linear: Mat3::from_diagonal(Vec3::new(-1.0, 1.0, 1.0)),
            translation: Vec3::ZERO,
        },
        Placement::at(Vec3::new(50_000.0, 0.0, 50_000.0)),
    ] {
        assert!((outwards(placement) / plain - 1.0).abs() < 0.02);
    }
}

#[test]
fn an_alias_finds_its_design_and_a_flex_part_bends_by_its_bones() {
    let rod = geometry::Surface {
        positions: vec![
            Vec3::new(0.0, 0.0, 0.5),
            Vec3::new(0.0, 0.1, 0.5),
            Vec3::new(0.0, 0.0, 2.0),
        ],
        normals: vec![Vec3::Y; 3],
        triangles: vec![[0, 1, 2]],
        weights: vec![vec![(0, 1.0)], vec![(0, 1.0)], vec![(0, 0.5), (1, 0.5)]],
    };
    let primitive = r#"<LEGOPrimitive><Annotation aliases="7;8"/><Flex><Bone angle="90" ay="1" tz="1"/><Bone tz="2"/></Flex></LEGOPrimitive>"#;
    let bench = Bench::with(|files| {
        files.push(("BrickPrimitives/LOD0/7.G".into(), geometry::write(&rod)));
        files.retain(|(name, _)| !name.starts_with("brickprimitives"));
        replace(
            files,
            "brickdb.zip",
            Some(fixtures::zip(&vec![(
                "PRIMITIVES/7.XML".into(),
                primitive.into(),
            )])),
        );
    });
    let posed = Placement {
        linear: Mat3::from_cols(Vec3::Y, Vec3::NEG_X, Vec3::Z),
        translation: Vec3::X * 10.0,
    };
    let model = Model {
        parts: vec![Part {
            design: 8,
            materials: vec![21],
            bones: vec![posed, Placement::at(Vec3::new(10.0, 5.0, 0.0))],
        }],
    };
    let shape = bench.scene(&model, AS_BUILT).meshes.remove(0).shape;
    assert!(
        shape.positions[0].abs_diff_eq(Vec3::new(10.0, 0.5, 0.0), 1e-4)
            && shape.normals[0].abs_diff_eq(Vec3::NEG_X, 1e-4)
    );
    assert!(shape.positions[2].abs_diff_eq(Vec3::new(10.0, 2.0, 0.0), 1e-4));
}

#[test]
fn unknown_and_damaged_designs_are_skipped_and_limits_are_named() {
    let damaged = design_id(Kind::Tile, 1, 1);
    let bench = Bench::with(|files| {
        replace(
            files,
            &format!("brickprimitives/lod0/{damaged}.g"),
            Some(b"10GB".into()),
        )
    });
    let mut model = bricks(&[([0; 3], 21), ([4, 0, 0], 21), ([8, 0, 0], 21)]);
    (model.parts[1].design, model.parts[2].design) = (3001, damaged);
    let stats = bench.make(&model, "").stats;
    assert_eq!(
        (stats.bricks, stats.missing_designs),
        (3, vec![3001, damaged])
    );
    assert!(stats.notes[0].contains("is damaged"));

    let failure = |model: &Model, changes| {
        bench
            .try_make(lxfml::write(model).as_bytes(), changes)
            .err()
            .unwrap()
    };
    assert_eq!(
        failure(&model, "max_model_bricks=2"),
        MakeError::Input("the model has 3 bricks, more than max_model_bricks (2)".into())
    );
    assert!(
        failure(&models::tree(), "max_model_triangles=1000")
            .to_string()
            .ends_with("more than max_model_triangles (1000)")
    );
    assert_eq!(
        failure(
            &Model {
                parts: model.parts[1..2].to_vec()
            },
            ""
        ),
        MakeError::Input("the client has no geometry for any of the model's designs (3001)".into())
    );
    assert_eq!(failure(&Model::default(), ""), MakeError::NoBricks);
}

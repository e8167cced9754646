//! What a model can cost: the limit on the mesh's size, piles of bricks, scales, and large icons.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use serde_json::Value;
use ugc_core::fixtures::{self, Kind, design_id, models};
use ugc_core::formats::lxfml::Model;
use ugc_core::formats::nif;
use ugc_core::geometry::Placement;
use ugc_core::make::{self, MakeError};
use ugc_core::supervisor::{Cancelled, Supervisor, Threads};

use crate::costly::{
    CLEAR, CLEAR_GLITTER, RED, baseplates, pile, saved, scaled_baseplate, scattered,
};
use crate::support::{Bench, replace, settings};

/// Checkpoints come after fixed amounts of work, so their number measures it.
struct Counter {
    checkpoints: AtomicUsize,
    cancel_at: usize,
}

impl Counter {
    fn cancelling_at(cancel_at: usize) -> Self {
        Self {
            checkpoints: AtomicUsize::new(0),
            cancel_at,
        }
    }
}

impl Supervisor for Counter {
    fn checkpoint(&self) -> Result<(), Cancelled> {
        if self.checkpoints.fetch_add(1, Relaxed) == self.cancel_at {
            return Err(Cancelled);
        }
        Ok(())
    }
}

fn work_of(bench: &Bench, model: &Model, changes: &str) -> usize {
    let counter = Counter::cancelling_at(usize::MAX);
    let _ = make::model(
        &bench.library,
        &saved(model),
        1,
        &settings(changes),
        &counter,
    );
    counter.checkpoints.into_inner()
}

#[track_caller]
fn refusal<T>(result: Result<T, MakeError>) -> String {
    match result {
        Err(MakeError::Input(reason)) => reason,
        Err(other) => panic!("it failed otherwise: {other}"),
        Ok(_) => panic!("it was made"),
    }
}

#[test]
fn too_much_glass_is_refused_on_every_path_by_default() {
    let library = &Bench::new().library;
    let defaults = &settings("");
    let threads = &Threads::new(1);
    for color in [CLEAR, CLEAR_GLITTER] {
        let source = &saved(&baseplates(2000, color));
        for reason in [
            refusal(make::model(library, source, 1, defaults, threads)),
            refusal(make::physics(library, source, defaults, threads)),
            refusal(make::as_built(library, source, 1, defaults, threads)),
            refusal(make::as_built_glb(library, source, 1, defaults, threads)),
        ] {
            let words = "MiB, more than max_mesh_mb (400); use fewer";
            assert!(reason.contains(words), "{reason}");
        }
    }
}

#[test]
fn the_limit_goes_by_the_size_that_the_mesh_really_has() {
    let bench = Bench::new();
    for color in [RED, CLEAR, CLEAR_GLITTER] {
        let model = baseplates(12, color);
        let mib = bench.make(&model, "").nif.checksum.size >> 20;
        bench.make(&model, &format!("max_mesh_mb={}", mib + 1));
        let too_low = format!("max_mesh_mb={}", mib - 1);
        let reason = refusal(bench.try_make(&saved(&model), &too_low));
        assert!(
            reason.contains(&format!("max_mesh_mb ({})", mib - 1)),
            "{reason}"
        );
    }
}

#[test]
fn the_search_stops_once_too_much_is_in_view() {
    let bench = Bench::new();
    let few = work_of(&bench, &baseplates(20, RED), "max_mesh_mb=2");
    let ten_times_as_many = work_of(&bench, &baseplates(200, RED), "max_mesh_mb=2");
    assert!(
        ten_times_as_many < 5 * few,
        "{ten_times_as_many} against {few}"
    );
}

#[test]
fn exact_copies_are_left_out_with_a_note() {
    let bench = Bench::new();
    for color in [RED, CLEAR] {
        let four = bench.make(&pile(4, color, 0.0), "make_physics=1");
        let many = bench.make(&pile(2000, color, 0.0), "make_physics=1");
        assert_eq!(four.stats.notes, [""; 0]);
        assert_eq!(many.nif.checksum, four.nif.checksum);
        assert_eq!(many.hkx.unwrap().checksum, four.hkx.unwrap().checksum);
        assert_eq!(many.stats.bricks, 2000);
        assert!(many.stats.notes[0].starts_with("left out 1996 parts"));
    }
}

#[test]
fn a_large_pile_is_refused_and_a_small_one_is_made() {
    let bench = Bench::new();
    let mut mixed = pile(2000, RED, 1e-4);
    for (part, length) in mixed.parts.iter_mut().zip([1, 2, 3, 4].into_iter().cycle()) {
        part.design = design_id(Kind::Plate, length, 1);
    }
    for model in [pile(2000, RED, 1e-4), pile(2000, CLEAR, 1e-4), mixed] {
        let reason = refusal(bench.try_make(&saved(&model), ""));
        assert!(
            reason.starts_with("too many bricks lie in the same place"),
            "{reason}"
        );
    }
    bench.make(&pile(30, RED, 1e-4), "");
}

#[test]
fn long_plates_stacked_at_an_angle_are_no_pile_and_the_limit_can_be_raised() {
    const SIDE: usize = 50;
    let turn = Placement::from_axis_angle([1.0, 1.0, 1.0].into(), 50.0, Vec3::ZERO);
    let mut block = pile(SIDE * SIDE, RED, 0.0);
    for (index, part) in block.parts.iter_mut().enumerate() {
        let mut placement = Placement::at(Vec3::new(
            0.0,
            (index / SIDE) as f32 * 0.32,
            (index % SIDE) as f32 * 0.8,
        ));
        // Sixteen studs long.
        placement.linear.x_axis *= 2.0;
        part.design = design_id(Kind::Plate, 8, 1);
        part.bones = vec![turn.after(&placement)];
    }
    let bench = Bench::new();
    let quickly = "lods=0 remove_hidden_faces=0 bake_ao=0";
    bench.make(&block, quickly);

    let large_pile = pile(300, RED, 1e-4);
    assert!(bench.try_make(&saved(&large_pile), quickly).is_err());
    bench.make(&large_pile, &format!("{quickly} max_brick_crowding=300"));
}

#[test]
fn a_scaled_baseplate_costs_no_more_than_a_plain_one() {
    let bench = Bench::new();
    let plain = work_of(&bench, &scaled_baseplate([1.0; 3]), "");
    for scale in [
        [100.0; 3],
        [100.0, 0.001, 100.0],
        [1.0, 100.0, 1.0],
        [0.02; 3],
    ] {
        let model = scaled_baseplate(scale);
        assert!(bench.make(&model, "").stats.lods[0].opaque_after > 0);
        let work = work_of(&bench, &model, "");
        assert!(work < 2 * plain, "{work} against {plain} at {scale:?}");
    }
}

#[test]
fn a_model_with_too_many_boxes_gets_all_but_its_physics_file() {
    let boxes = r#"<Box sX="0.1" sY="0.1" sZ="0.1"/>"#.repeat(10_001);
    let primitive = format!("<LEGOPrimitive><Collision>{boxes}</Collision></LEGOPrimitive>");
    let name = format!("Primitives/{}.xml", design_id(Kind::Tile, 1, 1));
    let database = fixtures::zip(&vec![(name, primitive.into_bytes())]);
    let bench = Bench::with(|files| replace(files, "brickdb.zip", Some(database)));
    let model = scattered(100, RED, 20.0);

    let threads = Threads::new(1);
    let reason = refusal(make::physics(
        &bench.library,
        &saved(&model),
        &settings(""),
        &threads,
    ));
    assert!(reason.contains("1000100 collision boxes"), "{reason}");
    let files = bench.make(&model, "make_physics=1");
    assert!(files.hkx.is_none());
    assert_eq!(files.stats.notes, [reason]);
}

#[test]
fn a_job_that_is_stopped_anywhere_says_so() {
    let bench = Bench::new();
    let model = scattered(20, RED, 5.0);
    let changes = "make_physics=1 icon_size=16";
    // The first run loads the designs, which the others then find loaded.
    bench.make(&model, changes);
    for cancel_at in (0..work_of(&bench, &model, changes)).step_by(7) {
        let counter = Counter::cancelling_at(cancel_at);
        let result = make::model(
            &bench.library,
            &saved(&model),
            1,
            &settings(changes),
            &counter,
        );
        assert_eq!(result.err(), Some(Cancelled.into()), "at {cancel_at}");
    }
}

#[test]
fn an_icon_drawn_in_bands_has_the_bytes_of_one_drawn_whole() {
    let changes = "lods=0 icon_size=300 icon_ao_strength=1";
    let icon = Bench::new().make(&models::finishes(), changes).icon;
    assert_eq!(icon.dds.checksum.md5, "c2206b7c44b90c35e2f14b6c767510fb");
}

#[test]
fn the_glb_as_built_has_each_design_once_and_every_triangle_in_its_place() {
    let library = &Bench::new().library;
    let source = &saved(&models::truck());
    let threads = &Threads::new(1);
    let glb = make::as_built_glb(library, source, 1, &settings(""), threads).unwrap();
    let json_length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let document: Value = serde_json::from_slice(&glb[20..20 + json_length]).unwrap();
    let entry = |list: &str, index: &Value| &document[list][index.as_u64().unwrap() as usize];

    let parts = models::truck().parts;
    let nodes = document["nodes"].as_array().unwrap();
    assert_eq!(nodes.len(), parts.len());
    let mut corners = 0;
    for (node, part) in nodes.iter().zip(&parts) {
        let matrix: [f32; 16] = serde_json::from_value(node["matrix"].clone()).unwrap();
        let matrix = glam::Mat4::from_cols_array(&matrix);
        assert_eq!(matrix.x_axis.truncate(), part.bones[0].linear.x_axis);
        assert_eq!(matrix.w_axis.truncate(), part.bones[0].translation);
        for primitive in entry("meshes", &node["mesh"])["primitives"]
            .as_array()
            .unwrap()
        {
            corners += entry("accessors", &primitive["indices"])["count"]
                .as_u64()
                .unwrap();
        }
    }

    // Glass is never merged, so this NIF has every triangle.
    let mut glass = models::truck();
    for part in &mut glass.parts {
        part.materials = vec![CLEAR];
    }
    let file = make::as_built(library, &saved(&glass), 1, &settings(""), threads).unwrap();
    let meshes = nif::read(&file, 0).unwrap().meshes;
    let triangles: usize = meshes.iter().map(|mesh| mesh.shape.triangles.len()).sum();
    assert_eq!(corners as usize, 3 * triangles);
    assert!(glb.len() < file.len());
}

//! A job's heap never passes what it has reserved, on costly input and on ordinary input.
//!
//! The allocator counts for the whole process, so this is a program of its own, and its tests take
//! turns.

mod allocator;
mod auditor;
#[path = "../core/costly.rs"]
mod costly;
#[path = "../core/requirements.rs"]
#[expect(dead_code, reason = "the other tests use the rest")]
mod requirements;

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::Vec3;
use tempfile::TempDir;
use ugc_core::bricks::Library;
use ugc_core::client::Client;
use ugc_core::fixtures::{self, CARS, Kind, ROCKETS, design_id, models};
use ugc_core::formats::lxfml::Merger;
use ugc_core::formats::{deflate, glb, lxfml, nif, png, sd0};
use ugc_core::geometry::Placement;
use ugc_core::icon::{self, Subject};
use ugc_core::make::{self, IconFiles, MakeError, UnlitForm};
use ugc_core::modular::{self, Catalog, Combination};
use ugc_core::property::Stage;
use ugc_core::settings::{IconSettings, MakeSettings, Section};
use ugc_core::supervisor::Threads;

use self::auditor::{Audit, audit};
use self::costly::{
    CLEAR, CLEAR_GLITTER, RED, baseplates, most_parts, pile, saved, scaled_baseplate, scattered,
};

const MIB: usize = 1 << 20;

/// A client, and the turn to use the allocator.
struct Bench {
    client_folder: PathBuf,
    _folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Bench {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = TempDir::new().unwrap();
        fixtures::write_files(folder.path(), &fixtures::client_files()).unwrap();
        Self {
            client_folder: folder.path().into(),
            _folder: folder,
            _turn: turn,
        }
    }

    /// Each job gets an empty one, so that it pays for its designs.
    fn library(&self) -> Library {
        Library::new(Client::open(&self.client_folder).unwrap())
    }

    /// `changes` are `key=value` pairs with spaces between.
    #[track_caller]
    fn make(&self, what: &str, source: &[u8], changes: &str) -> (Option<MakeError>, Audit) {
        let library = self.library();
        let settings = settings(changes);
        audit(what, |supervisor| {
            make::model(&library, source, 1, &settings, supervisor).err()
        })
    }

    #[track_caller]
    fn made(&self, what: &str, source: &[u8], changes: &str) -> Audit {
        let (error, audit) = self.make(what, source, changes);
        assert_eq!(error, None, "{what}");
        audit
    }

    /// The files with the unlit mesh as a delta, the physics file alone, and both forms of the
    /// model as built.
    #[track_caller]
    fn make_the_other_files(&self, what: &str, source: &[u8]) {
        let settings = &settings("");
        let library = self.library();
        audit(what, |job| {
            make::model_with_unlit_form(&library, source, 1, settings, UnlitForm::Delta, job)
                .unwrap()
        });
        let library = self.library();
        audit(what, |job| {
            make::physics(&library, source, settings, job).unwrap()
        });
        let library = self.library();
        audit(what, |job| {
            make::as_built(&library, source, 1, settings, job).unwrap()
        });
        let library = self.library();
        audit(what, |job| {
            make::as_built_glb(&library, source, 1, settings, job).unwrap()
        });
    }
}

fn settings(changes: &str) -> MakeSettings {
    let mut all = MakeSettings::default();
    for change in changes.split_whitespace() {
        let (key, value) = change.split_once('=').unwrap();
        let sections: [&mut dyn Section; 3] = [&mut all.model, &mut all.finishes, &mut all.icon];
        let verdict = sections
            .into_iter()
            .find_map(|section| section.set(key, value));
        assert!(verdict.is_some(), "{key}");
    }
    all
}

fn largest_icon() -> IconSettings {
    settings("icon_size=1024 icon_ao_strength=1").icon
}

#[test]
fn ordinary_models_keep_within_their_reservations() {
    let bench = Bench::new();
    for changes in [
        "make_physics=1",
        "lods=0,1,2,3 ao_samples=256",
        "lods=0,1,2,3 lod_source=client",
        "max_mesh_triangles=1000",
        "remove_hidden_faces=0 bake_ao=0 combine_transparent=1",
        "glitter_size=100 glitter_speed=4 icon_size=1024",
    ] {
        bench.made(changes, &saved(&models::finishes()), changes);
    }
    let town = saved(&models::town(1000));
    let audit = bench.made("a town", &town, "make_physics=1");
    let last = audit.reservations[audit.reservations.len() - 1];
    assert!(last < audit.reservations[0], "{audit:?}");
    assert!(last < 4 * audit.peak, "{audit:?}");
    for changes in ["max_mesh_triangles=20000", "lod_source=client"] {
        bench.made(changes, &town, changes);
    }
    bench.make_the_other_files("a town", &town);
}

#[test]
fn glowing_bricks_that_light_a_model_keep_within_its_reservation() {
    let mut town = models::town(1500);
    for part in town.parts.iter_mut().step_by(7) {
        part.materials = vec![9013];
    }
    let source = lxfml::write(&town);
    Bench::new().made("lamps", source.as_bytes(), "shader_glow=0");
}

#[test]
fn a_small_model_takes_no_step_that_others_would_wait_for() {
    let audit = Bench::new().made("a house", &saved(&models::house()), "");
    assert_eq!(audit.steps, 0);
}

#[test]
fn costly_models_keep_within_their_reservations() {
    let bench = Bench::new();
    for (what, model) in [
        ("opaque baseplates", baseplates(20, RED)),
        ("glitter baseplates", baseplates(20, CLEAR_GLITTER)),
        ("exact copies", pile(2000, RED, 0.0)),
        ("a small pile", pile(30, RED, 1e-4)),
        ("a scaled baseplate", scaled_baseplate([100.0; 3])),
        ("a cloud", scattered(3000, RED, 15.0)),
        ("a cloud of glass", scattered(10_000, CLEAR, 100.0)),
    ] {
        let source = saved(&model);
        bench.made(what, &source, "make_physics=1");
        bench.make_the_other_files(what, &source);
    }
}

#[test]
fn the_grid_the_icon_and_the_model_as_built_take_little() {
    let bench = Bench::new();
    for side in [110.0, 100_000.0] {
        let audit = bench.made("far apart", &saved(&scattered(200, RED, side)), "");
        assert!(audit.peak < 40 * MIB, "{audit:?}");
    }
    let audit_of_icon = bench.made("glass", &saved(&baseplates(1, CLEAR)), "icon_size=512");
    assert!(audit_of_icon.peak < 25 * MIB, "{audit_of_icon:?}");

    let library = bench.library();
    let source = saved(&baseplates(500, RED));
    let (_, audit_of_view) = audit("as built", |job| {
        make::as_built_glb(&library, &source, 1, &settings(""), job).unwrap()
    });
    assert!(audit_of_view.peak < 10 * MIB, "{audit_of_view:?}");
}

#[test]
fn models_that_are_refused_take_little_and_reserve_no_peak() {
    let bench = Bench::new();
    let long_name = format!("<LXFML><{}><a></a></b>", "a".repeat(8 * MIB));
    let not_utf8 = [
        b"<LXFML>\0<".as_slice(),
        &vec![0xFF; 4 * MIB],
        b"><a></a></b>",
    ]
    .concat();
    let brick = design_id(Kind::Brick, 4, 2);
    for (what, source) in [
        ("max_mesh_mb", saved(&baseplates(2000, CLEAR_GLITTER))),
        ("in the same place", saved(&pile(2000, RED, 1e-4))),
        ("max_model_triangles", most_parts(|_| brick)),
        ("no geometry", most_parts(|index| index as u32)),
        ("max_lxfml_mb", sd0::write(&vec![b' '; 40 * MIB])),
        ("the XML is broken", sd0::write(long_name.as_bytes())),
        ("the XML is broken", sd0::write(&not_utf8)),
    ] {
        let (error, audit) = bench.make(what, &source, "");
        let reason = error.unwrap().to_string();
        assert!(reason.contains(what), "{what}: {reason}");
        assert!(audit.reservations.is_empty(), "{what}: {audit:?}");
        assert!(audit.peak < 100 * MIB, "{what}: {audit:?}");
    }
}

#[test]
fn a_million_bones_are_reserved_as_they_are_read() {
    let bench = Bench::new();
    let bones = "<Bone/>".repeat(1_100_000);
    let text = lxfml::write(&pile(1, RED, 0.0)).replace("</Part>", &format!("{bones}</Part>"));
    let audit = bench.made("bones", &sd0::write(text.as_bytes()), "");
    assert!(audit.steps > 0);
}

#[test]
fn jobs_on_a_stored_mesh_keep_within_their_reservations() {
    let bench = Bench::new();
    for model in [
        models::finishes(),
        baseplates(60, CLEAR_GLITTER),
        scattered(10_000, CLEAR, 99.0),
    ] {
        let settings = settings("lods=0");
        let files = make::model(
            &bench.library(),
            &saved(&model),
            1,
            &settings,
            &Threads::new(2),
        );
        let stored = deflate::gunzip(&files.unwrap().nif.gzip, usize::MAX).unwrap();
        audit("a GLB", |job| {
            let file = make::load_nif(stored.as_slice(), stored.len(), job).unwrap();
            make::glb_of_nif(file, 0, job).unwrap()
        });
        audit("an icon", |job| {
            let file = make::load_nif(stored.as_slice(), stored.len(), job).unwrap();
            let scene = nif::read_pausing(&file, 0, job).unwrap();
            drop(file);
            let picture = icon::draw(&Subject::of_stored_model(&scene), &largest_icon(), job);
            IconFiles::of(&picture.unwrap(), job).unwrap()
        });
    }
}

#[test]
fn jobs_on_cars_and_rockets_keep_within_their_reservations() {
    let bench = Bench::new();
    let client = Client::open(&bench.client_folder).unwrap();
    let catalog = Catalog::from_fdb(&client.read("cdclient.fdb").unwrap().unwrap()).unwrap();
    for modules in [CARS[0], ROCKETS[0]] {
        let combination = Combination::parse(modules).unwrap();
        audit(modules, |job| {
            let build = modular::assemble_reserving(&client, &catalog, &combination, job).unwrap();
            let is_posed = false;
            let subject = modular::subject(&build, &largest_icon(), is_posed);
            IconFiles::of(&icon::draw(&subject, &largest_icon(), job).unwrap(), job).unwrap();
            nif::write_assembly(
                build
                    .meshes
                    .iter()
                    .map(|mesh| (&mesh.shape, mesh.transparent)),
            );
            glb::write(&nif::Scene {
                meshes: build.meshes,
                ..nif::Scene::default()
            });
        });
    }
}

#[test]
fn real_models_keep_within_their_reservations() {
    let Some(data) = requirements::real_data() else {
        return;
    };
    let mut bench = Bench::new();
    bench.client_folder = data.join("client");
    for entry in fs::read_dir(data.join("models/forms")).unwrap() {
        let path = entry.unwrap().path();
        bench.make(
            &path.to_string_lossy(),
            &fs::read(&path).unwrap(),
            "make_physics=1",
        );
    }
    let with_flex_parts = fs::read(data.join("models/bench/0547-room-flex.lxfml")).unwrap();
    bench.made("a room", &with_flex_parts, "make_physics=1");
    bench.make_the_other_files("a room", &with_flex_parts);
}

#[test]
fn the_picture_of_a_property_keeps_within_its_stage_and_the_renderer() {
    /// What drawing reserves beside the stage is less.
    const RENDERER_BYTES: u64 = 40 << 20;
    let bench = Bench::new();
    let library = bench.library();
    for (model, copies) in [
        (models::town(2000), 1),
        (models::house(), 60),
        (models::finishes(), 20_000),
    ] {
        let source = lxfml::write(&model);
        let made = make::model(
            &library,
            source.as_bytes(),
            1,
            &settings(""),
            &Threads::new(2),
        );
        let nif = deflate::gunzip(&made.unwrap().nif.gzip, usize::MAX).unwrap();
        let place =
            |index: u64| Placement::at(Vec3::new((index % 140) as f32, 0.0, (index / 140) as f32));
        let placements: Vec<Placement> = (0..copies).map(place).collect();
        audit(&format!("{copies} copies"), |supervisor| {
            let size = nif.len() as u64;
            let mut stage = Stage::new(copies * size, placements.len());
            supervisor
                .reserve_memory(stage.memory_bytes() + size + RENDERER_BYTES)
                .unwrap();
            stage
                .add_model(&nif, size, &placements, &Threads::new(1))
                .unwrap();
            png::write_compact(&stage.draw(None, &Threads::new(1)).unwrap())
        });
    }
}

#[test]
fn merging_a_model_keeps_within_its_reservations() {
    let _bench = Bench::new();
    let ordinary = sd0::write(lxfml::write(&models::town(20_000)).as_bytes());
    let bare_parts = "<Part designID='1' ax='1' angle='1'/>".repeat(100_000);
    let version_4 = format!("<LXFML><Scene>{bare_parts}</Scene></LXFML>");
    let bare_bricks = "<Brick><Part designID='1'><Bone/></Part></Brick>".repeat(100_000);
    let version_5 = format!("<LXFML><Bricks>{bare_bricks}</Bricks></LXFML>");
    let turned = Placement::from_axis_angle(Vec3::ONE, 33.0, Vec3::splat(433.123));
    for source in [&ordinary, version_4.as_bytes(), version_5.as_bytes()] {
        let (merged, _) = audit("merging", |supervisor| {
            Merger::default()
                .add(source, 64 * MIB, &turned, supervisor)
                .map(|text| text.len())
        });
        assert!(merged.unwrap() > MIB);
    }
}

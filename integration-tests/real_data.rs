//! Real models from a database row to a checked download. `UGC_TEST_LARGE=1` adds the large ones,
//! which take minutes.

use std::fs;
use std::path::Path;
use std::time::Duration;

use ugc_core::fixtures::{CARS, ROCKETS};
use ugc_core::formats::source;

use crate::harness::{ID, Row, Server, Site, State, wait_for_within};
use crate::requirements::real_data;

/// A real model takes seconds of CPU time, which on a busy machine can be minutes.
const JOB_TIMEOUT: Duration = Duration::from_secs(600);
/// Two icons in the same pose differ in fewer pixels of their outline than this.
const OUTLINE_TOLERANCE: usize = 300;

on_both_engines!(every_real_model_is_made_and_matches_its_checksum);
fn every_real_model_is_made_and_matches_its_checksum(site: Site) {
    let Some(data) = real_data() else { return };
    let client = data.join("client");
    site.configure_lines(&format!(
        "client_location={}\nworker_threads=2",
        client.display()
    ));
    let server = site.start();
    for (id, listed) in (ID..).zip(listed_models(&data)) {
        let blob = fs::read(data.join("models").join(&listed.file)).unwrap();
        site.db.add_model(id, &blob);
        let row = wait_for_within(JOB_TIMEOUT, &listed.file, || {
            site.db
                .try_row(id)
                .filter(|row| row.state != State::Pending)
        });
        let lxfml = source::unwrap(&blob, usize::MAX).unwrap();
        assert!(server.download(id, "lxfml") == *lxfml, "{}", listed.file);
        if listed.parts == "0" {
            assert_eq!(row, Row::failed(1, "the LXFML has no bricks"));
            assert_eq!(server.probe(id, "nif"), 404, "{}", listed.file);
        } else {
            check_files(&server, id, &listed);
        }
    }
    server.stop(&[]);
}

/// A line of `models/index.tsv`, with its figures as they are written there.
struct ListedModel {
    file: String,
    parts: String,
    triangles: String,
}

fn listed_models(data: &Path) -> Vec<ListedModel> {
    let index = fs::read_to_string(data.join("models/index.tsv")).unwrap();
    let wants_large = std::env::var_os("UGC_TEST_LARGE").is_some();
    let mut models = Vec::new();
    for line in index.lines().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let [file, _version, _bricks, parts, _missing, triangles, ..] = fields[..] else {
            panic!("the index has a short line: {line}");
        };
        if wants_large || !file.starts_with("large/") {
            models.push(ListedModel {
                file: file.to_owned(),
                parts: parts.to_owned(),
                triangles: triangles.to_owned(),
            });
        }
    }
    assert!(!models.is_empty(), "the index lists no model");
    models
}

fn check_files(server: &Server, id: i64, listed: &ListedModel) {
    let file = &listed.file;
    let mesh = server.download(id, "nif");
    assert!(mesh.starts_with(b"Gamebryo"), "{file}");
    assert!(server.download(id, "dds").starts_with(b"DDS "), "{file}");

    let stats = server.stats(id);
    let opaque = stats["lods"][0]["opaqueBefore"].as_u64().unwrap();
    let transparent = stats["lods"][0]["transparent"].as_u64().unwrap();
    let triangles = opaque + transparent;
    assert_eq!(stats["bricks"].to_string(), listed.parts, "{file}");
    assert_eq!(triangles.to_string(), listed.triangles, "{file}");
}

#[test]
fn our_kits_assemble_through_the_games_own_topology_rows() {
    let Some(data) = real_data() else { return };
    let site = Site::sqlite();
    let kit_rocket_icon = draw_kit(&site, ROCKETS[0], "rocket");
    let kit_car_icon = draw_kit(&site, CARS[0], "car");

    let client_database = fs::read(data.join("client/res/CDServer.sqlite")).unwrap();
    site.write("resServer/CDServer.sqlite", client_database);
    put_kit_meshes_in_place_of_real_modules(&site);
    let rocket = ID;
    let car = ID + 1;
    site.db.add_build(rocket, "1:4713+1:4714+1:4715");
    site.db
        .add_build(car, "1:8129+1:8130+1:8131+1:8132+1:8133+1:8134+1:8135");
    let server = site.start();
    server.wait_for_status("/made", 2);
    for result in server.status()["recent"].as_array().unwrap() {
        assert_eq!(result["message"], "", "a module or a texture is left out");
    }

    // The game's rows turn both by a quarter, which the rocket's own pose undoes.
    let rocket_icon = server.fetch(&format!("/files/modular/{rocket}/icon.png"));
    let car_icon = server.fetch(&format!("/files/modular/{car}/icon.png"));
    assert!(outline_difference(&rocket_icon, &kit_rocket_icon) < OUTLINE_TOLERANCE);
    assert!(outline_difference(&car_icon, &kit_car_icon) > OUTLINE_TOLERANCE);
    server.stop(&[]);
}

/// The icon as a PNG, from the demo's own client database.
fn draw_kit(site: &Site, modules: &str, folder: &str) -> Vec<u8> {
    site.run(&["make-modular", modules, folder]).assert_code(0);
    site.read(&format!("{folder}/icon.png"))
}

/// Component type 28 is a module and 2 is what is drawn.
fn put_kit_meshes_in_place_of_real_modules(site: &Site) {
    let client_database = site.path("resServer/CDServer.sqlite");
    site.db
        .execute(&format!("ATTACH '{}' AS client", client_database.display()));
    let real_modules = site.db.select_rows(
        &["module.buildType", "module.partCode", "render.render_asset"],
        "ComponentsRegistry as_module
            JOIN ModuleComponent module
                ON module.id = as_module.component_id AND as_module.component_type = 28
            JOIN ComponentsRegistry as_render
                ON as_render.id = as_module.id AND as_render.component_type = 2
            JOIN RenderComponent render ON render.id = as_render.component_id
            WHERE as_module.id IN (4713, 4714, 4715) OR as_module.id BETWEEN 8129 AND 8135",
    );
    let texture = site.read("res/mesh/kits/checks.dds");
    for row in real_modules {
        let [build_type, part_code, asset] = &row[..] else {
            unreachable!("three columns were selected");
        };
        let kit_mesh = site.read(&format!(
            "res/mesh/kits/module-{build_type}-{part_code}.nif"
        ));
        let mesh_path = format!("res/{}", asset.replace('\\', "/").to_lowercase());
        let (folder, _) = mesh_path.rsplit_once('/').unwrap();
        site.write(&mesh_path, kit_mesh);
        site.write(&format!("{folder}/checks.dds"), &texture);
    }
}

/// How many pixels only one of two PNGs covers.
fn outline_difference(first: &[u8], second: &[u8]) -> usize {
    let pairs = covered_pixels(first)
        .into_iter()
        .zip(covered_pixels(second));
    pairs.filter(|(left, right)| left != right).count()
}

fn covered_pixels(png: &[u8]) -> Vec<bool> {
    let picture = image::load_from_memory(png).unwrap().into_rgba8();
    let mut covered = Vec::new();
    for &image::Rgba([_, _, _, alpha]) in picture.pixels() {
        covered.push(alpha > u8::MAX / 2);
    }
    covered
}

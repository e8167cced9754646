//! Cars and rockets, which the game calls modular builds.

use std::fs;
use std::time::{Duration, SystemTime};

use ugc_core::fixtures::{self, CARS, ROCKETS};

use crate::harness::{ID, Row, Site, assert_contains, assert_same_bytes};

on_both_engines!(one_icon_serves_every_build_of_the_same_modules);
fn one_icon_serves_every_build_of_the_same_modules(site: Site) {
    let rocket = ID;
    let same_rocket = ID + 1;
    let car = ID + 2;
    let of_an_unknown_module = ID + 3;
    let of_no_modules = ID + 4;
    site.db.add_build(rocket, ROCKETS[0]);
    site.db.add_build(same_rocket, "1:90003;1:90001;1:90002;");
    site.db.add_build(car, CARS[0]);
    site.db.add_build(of_an_unknown_module, "1:5");
    site.db.add_build(of_no_modules, "junk");
    let server = site.start_with("worker_threads=2");
    site.db.settle();

    let rocket_icon = server.download(rocket, "dds");
    let car_icon = server.download(car, "dds");
    assert_same_bytes(&server.download(same_rocket, "dds"), &rocket_icon);
    assert!(rocket_icon != car_icon, "the car has the rocket's icon");
    let combination = server.get(&format!("/files/modular/{rocket}/combo.json"));
    assert_eq!(
        combination.text(),
        r#"{"buildType":3,"key":"90001-90002-90003"}"#
    );
    server.wait_for_status("/reused", 1);
    assert_eq!(site.files_ending_in("ugc/modular", "icon.png").len(), 2);

    assert_eq!(
        site.db.row(of_an_unknown_module),
        Row::failed(1, "the client database knows no module with LOT 5")
    );
    let without_modules = site.db.row(of_no_modules);
    without_modules.assert_failed(1, "the module list \"junk\" names 0 modules");
    assert_eq!(server.probe(of_an_unknown_module, "dds"), 404);
    assert_eq!(server.probe(rocket, "nif"), 404);

    // In one step, since the server may be marking a folder in it as requested.
    fs::rename(site.path("ugc/modular"), site.path("evicted")).unwrap();
    assert_eq!(server.probe(car, "dds"), 408);
    assert_same_bytes(&server.download(car, "dds"), &car_icon);
    server.stop(&["failed: "]);
}

#[test]
fn presets_lie_over_the_settings_and_a_pose_of_the_operators_beats_the_rockets_own() {
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    site.db.add_build(Icons::ROCKET, ROCKETS[0]);
    site.db.add_brick(Icons::MODEL);
    let every_rocket = "kind:build3";
    let every_car = "kind:build6";
    let this_rocket = "combo:90001-90002-90003";
    let this_model = format!("model:{}", Icons::MODEL);

    // The rocket keeps its own pose: the cars' preset does not apply, and the yaw is the default one.
    site.db.add_icon_preset(every_car, r#"{"yaw":9}"#);
    let plain = Icons::draw(&site, "modular_icon_yaw=53.36");

    site.db.execute("DELETE FROM ugc_icon_settings");
    let turned = Icons::draw(&site, "modular_icon_yaw=80");
    assert!(turned.rocket != plain.rocket, "the rocket has not turned");
    assert_same_bytes(&turned.model, &plain.model);

    // The presets put the default pitch back, and the nearer one turns the rocket as above.
    site.db
        .add_icon_preset(every_rocket, r#"{"yaw":1,"pitch":19.54}"#);
    site.db.add_icon_preset(this_rocket, r#"{"yaw":80}"#);
    site.db.add_icon_preset(&this_model, r#"{"pitch":19.54}"#);
    let layered = Icons::draw(&site, "icon_pitch=-30");
    assert_same_bytes(&layered.rocket, &turned.rocket);
    assert_same_bytes(&layered.model, &plain.model);
}

#[test]
fn a_preset_that_is_no_json_is_named_once_and_passed_over() {
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    site.db.add_icon_preset("kind:build3", "broken");
    site.db.add_build(ID, ROCKETS[0]);
    site.db.add_build(ID + 1, ROCKETS[0]);
    let server = site.start();
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    let warning = "the icon preset \"kind:build3\" in ugc_icon_settings is no JSON object";
    assert_eq!(server.count_in_log(warning), 1);
    server.stop(&[warning]);
}

struct Icons {
    rocket: Vec<u8>,
    model: Vec<u8>,
}

impl Icons {
    const ROCKET: i64 = ID;
    const MODEL: i64 = ID + 1;

    /// Has both made anew by a server with those settings.
    fn draw(site: &Site, settings: &str) -> Self {
        for table in ["ugc", "ugc_modular_build"] {
            site.db
                .execute(&format!("UPDATE {table} SET is_optimized = 0"));
        }
        let server = site.start_with(settings);
        site.db.settle();
        let rocket = server.download(Self::ROCKET, "dds");
        let model = server.download(Self::MODEL, "dds");
        server.stop(&[]);
        Self { rocket, model }
    }
}

#[test]
fn a_packed_client_serves_models_and_builds_and_a_missing_pack_is_named() {
    let site = Site::sqlite();
    let mut packed = fixtures::packed(&fixtures::client_files());
    packed.retain(|(name, _)| !name.ends_with("mesh.pk"));
    fixtures::write_files(&site.path("packed"), &packed).unwrap();
    let client_before = site.fingerprints("packed");
    let car = ID + 1;
    site.db.add_brick(ID);
    site.db.add_build(car, CARS[0]);

    let server = site.start_with("client_location=packed/client");
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    assert_contains(&site.db.row(car).error, "mesh.pk, which is missing");
    server.stop(&["mesh.pk"]);
    assert_eq!(site.fingerprints("packed"), client_before);
}

#[test]
fn builds_wait_for_a_client_database_and_the_pointer_to_one_is_followed() {
    let site = Site::sqlite();
    let build = ID;
    let model = ID + 1;
    fs::remove_file(site.path("res/cdclient.fdb")).unwrap();
    site.db.add_build(build, "1:11");
    site.db.add_brick(model);
    let server = site.start();
    server.wait_for_log("cars and rockets need the client database");
    // A model does not need it.
    site.db.wait_for_row(model, Row::MADE);

    site.write("resServer/copy.fdb", "");
    create_client_database_with_module_11(&site, "resServer/copy.sqlite");
    site.write("resServer/cdclient-current", "copy.fdb\r\ncopy.sqlite\r\n");
    site.db.settle();
    assert_eq!(site.db.row(build), Row::MADE);
    server.stop(&["must wait"]);
}

/// Component type 28 is a module and 2 is what is drawn. The mesh is one of the demo's rocket.
fn create_client_database_with_module_11(site: &Site, name: &str) {
    site.db.execute(&format!(
        r"ATTACH '{}' AS client;
        CREATE TABLE client.ComponentsRegistry AS
            SELECT 11 id, 28 component_type, 1 component_id
            UNION SELECT 11, 2, 1
            UNION SELECT NULL, 2, 1;
        CREATE TABLE client.ModuleComponent AS
            SELECT 1 id, 2 partCode, '3' buildType, NULL xml;
        CREATE TABLE client.ModularBuildComponent AS
            SELECT 1 id, 3 buildType, '<ModularBuild/>' xml;
        CREATE TABLE client.RenderComponent AS
            SELECT 1 id, 'MESH\\kits\module-3-2.nif' render_asset;
        DETACH client",
        site.path(name).display()
    ));
}

#[test]
fn making_a_car_again_redraws_an_outdated_icon_whatever_the_files_times() {
    let site = Site::sqlite();
    site.db.add_build(ID, CARS[0]);
    site.make_all(&[]);
    let name = site
        .files_ending_in("ugc/modular", "/icon.png")
        .remove(0)
        .name;
    let manifest = name.replace("icon.png", "manifest.json");
    let make_again = |settings: &str| {
        let icon = fs::File::open(site.path(&name)).unwrap();
        let tomorrow = SystemTime::now() + Duration::from_secs(24 * 3600);
        icon.set_modified(tomorrow).unwrap();
        site.db
            .execute("UPDATE ugc_modular_build SET is_optimized = 0");
        let server = site.start_with(settings);
        server.wait_for_result(ID);
        let was_drawn = server.figure("/reused") == 0;
        server.stop(&[]);
        was_drawn
    };
    let first_icon = site.read(&name);

    assert!(!make_again("ao_samples=8"));
    assert!(make_again("icon_exposure=1"));
    assert!(site.read(&name) != first_icon, "the icon is the same");
    assert!(!make_again("icon_exposure=1"));
    // The icon of a released server has no recipe.
    site.write(&manifest, "{}");
    assert!(make_again("icon_exposure=1"));
}

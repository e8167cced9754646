//! No model costs more than its limits say, and files put back in the client are seen.

#[path = "../tests/core/costly.rs"]
mod costly;

use std::fs;

use serde_json::Value;
use ugc_core::fixtures::{self, CARS, Kind, ROCKETS, design_id};

use self::costly::{
    CLEAR, CLEAR_GLITTER, RED, baseplates, most_parts, pile, saved, scaled_baseplate, scattered,
};
use crate::harness::{ID, MIB, Site, State, assert_contains, http, model};

/// Why the row failed, which it must have at its first attempt.
#[track_caller]
fn refusal(site: &Site, id: i64) -> String {
    let row = site.db.row(id);
    assert_eq!((row.state, row.attempts), (State::Failed, 1));
    row.error
}

#[track_caller]
fn stats(site: &Site, id: i64) -> Value {
    assert_eq!(site.db.row(id).state, State::Done);
    serde_json::from_slice(&fs::read(site.folder(id).join("stats.json")).unwrap()).unwrap()
}

#[test]
fn a_mesh_that_would_be_too_large_is_refused_with_the_numbers() {
    let site = Site::sqlite();
    site.db
        .add_model(ID, &saved(&baseplates(2000, CLEAR_GLITTER)));
    site.db.add_model(ID + 1, &saved(&baseplates(2000, CLEAR)));
    let server = site.start();
    site.db.settle();
    for id in [ID, ID + 1] {
        assert_contains(
            &refusal(&site, id),
            "MiB, more than max_mesh_mb (400); use fewer",
        );
    }
    let as_built = format!("/api/items/model/{ID}/model.glb?version=built");
    assert_contains(
        &http::get(server.console(), &as_built).text(),
        "max_mesh_mb (400)",
    );
    server.stop(&["max_mesh_mb"]);
}

#[test]
fn opaque_bricks_count_by_what_is_in_view() {
    let site = Site::sqlite();
    site.db.add_model(ID, &saved(&baseplates(2000, RED)));
    site.db.add_model(ID + 1, &saved(&baseplates(2, RED)));
    site.configure("max_mesh_mb=3");
    site.make_all(&["max_mesh_mb"]);
    assert_contains(
        &refusal(&site, ID),
        "the visible faces of the model's 2000 bricks",
    );
    assert_eq!(stats(&site, ID + 1)["bricks"], 2);
}

#[test]
fn bricks_exactly_at_one_spot_are_made_as_four_and_a_pile_is_refused() {
    let site = Site::sqlite();
    site.db.add_model(ID, &saved(&pile(2000, RED, 0.0)));
    site.db.add_model(ID + 1, &saved(&pile(4, RED, 0.0)));
    site.db.add_model(ID + 2, &saved(&pile(2000, RED, 1e-4)));
    site.db.add_model(ID + 3, &saved(&pile(2000, CLEAR, 1e-4)));
    site.make_all(&["left out 1996 parts", "in the same place"]);

    let triangles_searched = |id| stats(&site, id)["lods"][0]["opaqueBefore"].clone();
    assert_eq!(triangles_searched(ID), triangles_searched(ID + 1));
    for id in [ID + 2, ID + 3] {
        assert_contains(&refusal(&site, id), "too many bricks lie in the same place");
    }
}

#[test]
fn a_scaled_baseplate_gets_no_more_triangles_than_a_plain_one() {
    let site = Site::sqlite();
    let scales = [[1.0; 3], [100.0; 3], [100.0, 0.001, 100.0], [0.02; 3]];
    for (id, scale) in (ID..).zip(scales) {
        site.db.add_model(id, &saved(&scaled_baseplate(scale)));
    }
    site.make_all(&[]);
    let triangles = |id| stats(&site, id)["lods"][0]["opaqueAfter"].as_u64().unwrap();
    for id in (ID + 1..).take(scales.len() - 1) {
        assert!(triangles(id) < triangles(ID) * 11 / 10, "model {id}");
    }
}

#[test]
fn far_apart_bricks_large_icons_and_the_most_parts_get_through_a_small_memory_limit() {
    let site = Site::sqlite();
    site.db.add_model(ID, &saved(&scattered(200, RED, 110.0)));
    site.db.add_model(ID + 1, &saved(&baseplates(1, CLEAR)));
    let most_parts = most_parts(|_| design_id(Kind::Brick, 4, 2));
    site.db.add_model(ID + 2, &most_parts);
    site.db.add_model(ID + 3, &most_parts);
    let server = site.start_with("worker_threads=4 max_memory_mb=50 icon_size=512");
    site.db.settle();
    assert_eq!(stats(&site, ID)["bricks"], 200);
    assert_eq!(stats(&site, ID + 1)["bricks"], 1);
    for id in [ID + 2, ID + 3] {
        assert_contains(&refusal(&site, id), "max_model_triangles");
    }
    server.stop(&["max_model_triangles"]);
}

#[test]
fn the_view_as_built_sends_each_design_once() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, RED));
    let server = site.start();
    site.db.settle();
    // Whole, these would take over 100 MiB.
    site.db.rewrite(ID, &saved(&baseplates(500, RED)));
    let as_built = format!("/api/items/model/{ID}/model.glb?version=built");
    let answer = http::get(server.console(), &as_built);
    assert_eq!(answer.status, 200);
    assert_eq!(answer.text().matches("\"matrix\"").count(), 500);
    assert!((answer.body.len() as u64) < MIB);
    server.stop(&[]);
}

#[test]
fn a_brick_and_a_client_database_that_are_put_back_are_used_without_a_restart() {
    let site = Site::sqlite();
    let design = design_id(Kind::Brick, 4, 2);
    fs::remove_file(site.path(&format!("res/brickprimitives/lod0/{design}.g"))).unwrap();
    fs::remove_file(site.path("res/cdclient.fdb")).unwrap();
    site.db.add_model(ID, &model(1, RED));
    let server = site.start();
    site.db.settle();
    assert_contains(&refusal(&site, ID), "no geometry");

    fixtures::write_files(&site.path("res"), &fixtures::client_files()).unwrap();
    site.db.reset(ID);
    site.db.add_build(ID + 1, CARS[0]);
    site.db.settle();
    assert_eq!(site.db.row(ID).state, State::Done);
    assert_eq!(site.db.row(ID + 1).state, State::Done);
    server.stop(&["no geometry"]);
}

#[test]
fn a_client_database_that_is_replaced_is_read_again() {
    let site = Site::sqlite();
    let server = site.start();
    site.db.add_build(ID, CARS[0]);
    site.db.settle();

    // Only a server that reads the file again can find it damaged.
    let sound = site.read("res/cdclient.fdb");
    fs::write(site.path("res/cdclient.fdb"), &sound[..100]).unwrap();
    site.db.add_build(ID + 1, ROCKETS[0]);
    server.wait_for_log("cdclient.fdb is damaged");
    fs::write(site.path("res/cdclient.fdb"), sound).unwrap();
    site.db.settle();
    assert_eq!(site.db.row(ID + 1).state, State::Done);
    server.stop(&["cdclient.fdb is damaged"]);
}

#[test]
fn a_sqlite_copy_of_the_client_database_that_is_replaced_is_read_again() {
    let site = Site::sqlite();
    write_sqlite_copy(&site, 11);
    let server = site.start();
    site.db.add_build(ID, "1:12");
    site.db.settle();
    assert_contains(&refusal(&site, ID), "knows no module");

    write_sqlite_copy(&site, 12);
    site.db.add_build(ID + 1, "1:12");
    site.db.settle();
    assert_eq!(site.db.row(ID + 1).state, State::Done);
    server.stop(&["knows no module"]);
}

/// Its one module has that LOT, and a mesh of the demo's rocket.
fn write_sqlite_copy(site: &Site, lot: u32) {
    let staging = site.path("copy.sqlite");
    site.db.execute(&format!(
        r"ATTACH '{}' AS client;
        CREATE TABLE client.ComponentsRegistry AS
            SELECT {lot} id, 28 component_type, 1 component_id UNION SELECT {lot}, 2, 1;
        CREATE TABLE client.ModuleComponent AS SELECT 1 id, 2 partCode, 3 buildType, NULL xml;
        CREATE TABLE client.ModularBuildComponent AS
            SELECT 1 id, 3 buildType, '<ModularBuild/>' xml;
        CREATE TABLE client.RenderComponent AS
            SELECT 1 id, 'mesh/kits/module-3-2.nif' render_asset;
        DETACH client",
        staging.display()
    ));
    fs::create_dir_all(site.path("resServer")).unwrap();
    fs::rename(staging, site.path("resServer/CDServer.sqlite")).unwrap();
}

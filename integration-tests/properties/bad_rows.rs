//! Rows that no world should have written. Each gets a note, and the rest works.

use serde_json::{Value, json};
use ugc_core::fixtures::furniture::{BENCH, STATUE};

use super::{BLUE_MODEL, RED_MODEL, each, furnish};
use crate::harness::exported::{assert_valid_glb, nodes_of, unzip};
use crate::harness::properties::{BRICK_BUILT, PROPERTY, Placed};
use crate::harness::{ID, Row, Server, Site, assert_contains, http, wait_until};

fn export(server: &Server) -> Vec<u8> {
    let path = format!("/api/properties/{PROPERTY}/export.zip");
    http::get_streamed(server.console(), &path, &[])
        .unwrap()
        .body
}

fn copies_in(scene: &Value, role: &str) -> usize {
    let meshes = scene["meshes"].as_array().unwrap().iter();
    let of_role = meshes.filter(|mesh| mesh["role"] == role);
    of_role
        .map(|mesh| mesh["copies"].as_array().unwrap().len())
        .sum()
}

on_both_engines!(each_odd_row_gets_a_note_and_what_cannot_be_drawn_a_marker);
fn each_odd_row_gets_a_note_and_what_cannot_be_drawn_a_marker(site: Site) {
    const BROKEN: i64 = ID + 2;
    furnish(&site);
    site.db.add_model(BROKEN, b"not a model");
    let blue = Placed::model(BLUE_MODEL, -12.0);
    let odd_rows = [
        (Placed::model(ID + 99, 1.0), "its row in ugc is gone"),
        (Placed::model(BROKEN, 2.0), "it could not be made"),
        (Placed::prebuilt(BRICK_BUILT, 3.0), "has no ugc_id"),
        (Placed::prebuilt(999, 4.0), "database has no mesh for it"),
        (Placed::prebuilt(STATUE, 5.0), "has no statue.lxfml"),
        (
            Placed {
                position: [3e38, 0.0, 0.0],
                ..blue
            },
            "far outside the world",
        ),
        (Placed::model(RED_MODEL, 0.0), "repeats row 1"),
        (
            Placed {
                rotation: [0.0; 4],
                ..blue
            },
            "which means no turn",
        ),
        (
            Placed {
                position: [0.0; 3],
                ..Placed::prebuilt(BENCH, 0.0)
            },
            "far below the plot",
        ),
    ];
    let rows = odd_rows.map(|(placed, _)| site.db.place(PROPERTY, placed));
    site.db.place(0, blue);
    site.db.place(PROPERTY + 77, blue);
    site.db.add_property(PROPERTY + 1, "Twin", &[]);
    site.db
        .update_property(PROPERTY + 1, &format!("clone_id = {PROPERTY}"));
    let before = site
        .db
        .select_rows(&["id", "x", "rw"], "properties_contents");
    let server = site.start();
    site.db.settle();

    let is_made = |details: &Value| !details.to_string().contains("not been made yet");
    let details = server.wait_for_api(&format!("properties/{PROPERTY}"), is_made);
    for (row, (_, words)) in rows.iter().zip(odd_rows) {
        let row = row.to_string();
        let listed = details["listedModels"].as_array().unwrap();
        let model = listed.iter().find(|model| model["row"] == row).unwrap();
        assert_contains(model["note"].as_str().unwrap(), words);
    }
    assert_contains(&details["notes"].to_string(), "has the same zone and clone");
    assert_eq!(copies_in(&details["scene"], "marker"), 6);
    assert_eq!(copies_in(&details["scene"], "model"), 4);
    server.wait_for_picture(PROPERTY, |picture| {
        picture.red > 0 && picture.blue > 0 && picture.marker > 0
    });
    server.wait_for_api("properties", |page| {
        page["notes"].to_string().contains("no property: 2.")
    });
    assert_eq!(http::get(server.console(), "/api/properties/0").status, 404);

    let files = unzip(&export(&server));
    let file = |name: &str| &files[&format!("Home-{PROPERTY}/{name}")];
    assert_valid_glb(file("property.glb"));
    assert_eq!(file(&format!("models/{BROKEN}.lxfml")), b"not a model");
    let report: Value = serde_json::from_slice(file("placements.json")).unwrap();
    let drawn = each(&report["placements"], "drawn");
    assert_eq!(
        drawn[2..],
        [
            "marker", "marker", "marker", "marker", "marker", "marker", "no", "made", "made"
        ]
    );
    assert!(
        each(&report["placements"], "notes")[2..]
            .iter()
            .all(|notes| *notes != json!([]))
    );
    assert_eq!(
        site.db
            .select_rows(&["id", "x", "rw"], "properties_contents"),
        before
    );
    server.stop(&["failed: "]);
}

#[test]
fn numbers_that_only_sqlite_can_hold_cost_only_their_rows() {
    let site = Site::sqlite();
    furnish(&site);
    let endless = site.db.place(PROPERTY, Placed::model(BLUE_MODEL, 1.0));
    let spinning = site.db.place(PROPERTY, Placed::model(BLUE_MODEL, -12.0));
    site.db.execute(&format!(
        "UPDATE properties_contents SET y = 9e999 WHERE id = {endless}"
    ));
    site.db.execute(&format!(
        "UPDATE properties_contents SET rw = -9e999, z = 'x' WHERE id = {spinning}"
    ));
    site.db
        .update_property(PROPERTY, "name = x'ff20486f6d65', privacy_option = 'odd'");
    let server = site.start();
    server.wait_for_picture(PROPERTY, |picture| {
        picture.red > 0 && picture.blue > 0 && picture.marker > 0
    });
    let details = server.property(PROPERTY);
    assert_contains(&details["notes"].to_string(), "its position is not finite");
    assert_contains(&details["notes"].to_string(), "its rotation is not finite");
    assert_eq!(
        [&details["name"], &details["privacy"]],
        ["\u{fffd} Home", "private"]
    );
    assert_valid_glb(&unzip(&export(&server))[&format!("Home-{PROPERTY}/property.glb")]);
    server.stop(&[]);
}

/// Copies of the red brick, in a square.
fn crowd(site: &Site, count: usize) {
    site.db.execute(&format!(
        "WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count})
         INSERT INTO properties_contents (id, property_id, ugc_id, lot, x, y, z, rx, ry, rz, rw)
         SELECT n + 100, {PROPERTY}, {RED_MODEL}, 14, n % 100 * 2 - 100, 440, n / 100 - 50, 0, 0, 0, 1
         FROM counted"
    ));
}

#[test]
fn ten_thousand_models_on_one_property_are_all_shown_and_exported() {
    let site = Site::sqlite();
    furnish(&site);
    crowd(&site, 10_000);
    let server = site.start();
    server.wait_for_picture(PROPERTY, |picture| picture.red > 50_000);
    let details = server.property(PROPERTY);
    assert_eq!(copies_in(&details["scene"], "model"), 10_002);
    assert_eq!(details["scene"]["isLarge"], true);
    let files = unzip(&export(&server));
    assert_eq!(
        nodes_of(&files[&format!("Home-{PROPERTY}/property.glb")]).len(),
        10_003
    );
    server.stop(&[]);
}

#[test]
fn beyond_the_limit_a_property_says_so_and_stays_out_of_the_gallery() {
    let site = Site::sqlite();
    furnish(&site);
    crowd(&site, 20_000);
    site.db.add_property(PROPERTY + 1, "Small", &[]);
    site.db.execute("UPDATE properties SET mod_approved = 1");
    let server = site.start_with("public_gallery=1 pause_hours=0-23");
    assert_contains(
        &server.property(PROPERTY)["notes"].to_string(),
        "more than 20000 models",
    );
    wait_until("the gallery", || {
        server.get(&format!("/gallery/{}", PROPERTY + 1)).status == 200
    });
    assert_eq!(server.get(&format!("/gallery/{PROPERTY}")).status, 404);
    server.stop(&[]);
}

on_both_engines!(without_the_tables_there_is_a_note_and_they_are_used_once_they_come);
fn without_the_tables_there_is_a_note_and_they_are_used_once_they_come(site: Site) {
    site.db.add_brick(ID);
    let server = site.start_with("public_gallery=1");
    site.db.wait_for_row(ID, Row::MADE);
    assert_contains(
        &server.api("properties")["notes"].to_string(),
        "lacks the table properties",
    );
    assert_eq!(
        each(&server.api("weights")["models"], "id"),
        [ID.to_string()]
    );
    assert_eq!(
        server.api(&format!("items/model/{ID}/placements")),
        json!([])
    );
    wait_until("the gallery", || {
        server
            .get("/gallery/")
            .text()
            .contains("Nothing is on show")
    });
    let refused = site.run_line("export --property 1 --out out.zip");
    refused.assert_code(1);
    assert_contains(&refused.errors, "no tables properties");

    site.db.set_up_properties();
    site.db
        .add_property(PROPERTY, "Late", &[Placed::model(ID, 0.0)]);
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0);
    server.stop(&[]);
}

#[test]
fn a_misshapen_table_or_a_client_without_its_database_holds_no_model_up() {
    let site = Site::sqlite();
    furnish(&site);
    std::fs::remove_file(site.path("res/cdclient.fdb")).unwrap();
    let server = site.start();
    let picture = server.wait_for_picture(PROPERTY, |picture| picture.red > 0);
    assert_eq!(picture.grass, 0);
    assert_contains(
        &server.property(PROPERTY)["notes"].to_string(),
        "need the client database",
    );

    site.db
        .execute("ALTER TABLE properties_contents DROP COLUMN rw");
    server.wait_for_log("cannot follow the table properties_contents");
    site.make_sentinel(&server);
    assert_eq!(server.health()["status"], "ok");
    server.stop(&["cannot follow the table", "work for properties"]);
}

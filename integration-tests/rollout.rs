//! Rolling a new look out from a shell, and what counts as outdated.

use serde_json::{Value, json};
use ugc_core::fixtures::{CARS, ROCKETS};

use crate::harness::{ID, RED, Server, Site, State, assert_contains, http, model, wait_until};

const BOB: i64 = 8;
const BOBS_MODEL: i64 = ID + 2;
const CAR: i64 = ID + 3;

fn add_four_items(site: &Site) {
    site.db.name_owner("Élodie");
    site.db.add_character(BOB, "Bob");
    site.db.add_models(ID..BOBS_MODEL, &model(2, RED));
    site.db.add_model_of(BOB, BOBS_MODEL, &model(2, RED));
    site.db.add_build(CAR, CARS[0]);
}

/// Returns the rows that the command has left pending, and how many icons it has asked for.
#[track_caller]
fn remake(site: &Site, options: &str) -> (Vec<i64>, u64) {
    site.run_line(&format!("remake {options}")).assert_code(0);
    let pending = (ID..=CAR).filter(|&id| site.db.row(id).state == State::Pending);
    (pending.collect(), site.db.count("ugc_server_redraws"))
}

#[track_caller]
fn wait_for_counts(server: &Server, expected: Value) {
    wait_until(&format!("the counts {expected}"), || {
        let counts = http::get(server.console(), "/api/outdated").json()["counts"].take();
        let found = ["whole", "iconOnly", "iconsWaiting", "missing"].map(|name| &counts[name]);
        json!(found) == expected
    });
}

on_both_engines!(remake_asks_for_no_more_than_it_takes);
fn remake_asks_for_no_more_than_it_takes(site: Site) {
    add_four_items(&site);
    site.make_all(&[]);
    std::fs::remove_dir_all(site.folder(ID)).unwrap();
    let everything = vec![ID + 1, BOBS_MODEL];
    for (settings, options, pending, icons) in [
        ("", "--outdated", vec![], 0),
        ("", "--missing", vec![ID], 0),
        ("", "--icons", vec![], 3),
        ("", "--icons --kind modular", vec![], 1),
        ("", "--icons --owner bob", vec![], 1),
        ("", "--icons --outdated", vec![], 0),
        ("", "--owner ELODIE", vec![ID, ID + 1, CAR], 1),
        ("", "--all --kind modular", vec![CAR], 1),
        ("icon_exposure=2", "--outdated", vec![], 3),
        ("icon_exposure=2", "--outdated --missing", vec![ID], 3),
        ("modular_icon_yaw=2", "--outdated", vec![], 1),
        ("ao_samples=8", "--outdated", everything.clone(), 0),
        ("ao_samples=8 icon_fov=20", "--outdated", everything, 1),
        (
            "ao_samples=8",
            "--outdated --owner Bob",
            vec![BOBS_MODEL],
            0,
        ),
    ] {
        site.configure(settings);
        assert_eq!(
            remake(&site, options),
            (pending, icons),
            "{settings} {options}"
        );
        site.db.execute("DELETE FROM ugc_server_redraws");
        site.db.execute("UPDATE ugc SET is_optimized = 1");
        site.db
            .execute("UPDATE ugc_modular_build SET is_optimized = 1");
    }

    for (options, complaint) in [
        (
            "--owner lod",
            "no character is named \"lod\"; these have it in their names: \"Élodie\"",
        ),
        (&format!("{ID} --owner Bob"), "is not that character's"),
        ("--icons --missing", "cannot be used with"),
        ("--all --outdated", "cannot be used with"),
    ] {
        let finished = site.run_line(&format!("remake {options}"));
        finished.assert_code(1);
        assert_contains(&finished.errors, complaint);
    }
    site.configure("ugc_output_dir=not-mounted");
    assert_contains(
        &site.run_line("remake --missing").errors,
        "cannot read the output folder",
    );
}

on_both_engines!(icons_asked_for_while_no_server_runs_are_drawn_by_the_next);
fn icons_asked_for_while_no_server_runs_are_drawn_by_the_next(site: Site) {
    add_four_items(&site);
    site.make_all(&[]);
    let mesh_of = |id| std::fs::read(site.folder(id).join("model.nif.gz")).unwrap();
    let icon_of = |id, name| std::fs::read(site.folder(id).join(name)).unwrap();
    let old_mesh = mesh_of(ID);
    let old_icon = icon_of(ID, "icon.png");
    site.configure("icon_exposure=1 pause_hours=0-23");
    // As in a database that only an earlier version has used.
    site.db.execute("DROP TABLE ugc_server_redraws");
    assert_eq!(remake(&site, "--outdated"), (vec![], 4));

    let server = site.start();
    wait_for_counts(&server, json!([0, 0, 4, 0]));
    site.configure("icon_exposure=1");
    server.reload();
    wait_for_counts(&server, json!([0, 0, 0, 0]));
    assert!(icon_of(ID, "icon.png") != old_icon);

    // Drawing the same icon again must not cost the one before.
    site.run_line("remake --icons").assert_code(0);
    wait_until("the icons", || site.db.count("ugc_server_redraws") == 0);
    server.wait_for_status("/active", 0);
    assert!(icon_of(ID, "previous.icon.png") == old_icon);
    assert!(mesh_of(ID) == old_mesh);
    assert_eq!(server.figure("/made"), 0);
    server.stop(&[]);
}

#[test]
fn an_icon_that_a_stop_cuts_short_is_asked_for_again() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.make_all(&[]);
    site.stall(ID);
    let server = site.start_with("log_debug_statements=1");
    site.run_line("remake --icons").assert_code(0);
    server.wait_for_stall(ID, 0);
    server.stop(&[]);
    assert_eq!(site.db.count("ugc_server_redraws"), 1);
}

#[test]
fn a_preset_outdates_only_its_own_icons() {
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    add_four_items(&site);
    site.db.add_build(CAR + 1, ROCKETS[0]);
    let server = site.start();
    site.db.settle();
    wait_for_counts(&server, json!([0, 0, 0, 0]));
    for target in [&format!("model:{ID}"), "kind:build6"] {
        site.db.add_icon_preset(target, r#"{"yaw":0}"#);
    }
    wait_for_counts(&server, json!([0, 2, 0, 0]));

    let answer = http::post_json(
        server.console(),
        "/api/remake",
        &json!({ "scope": "outdated" }),
    );
    assert_eq!(answer.json(), json!({ "reset": 0, "icons": 2 }));
    wait_for_counts(&server, json!([0, 0, 0, 0]));
    server.stop(&[]);
}

#[test]
fn all_that_version_0_1_made_is_outdated_until_it_is_made_again() {
    let site = Site::released("format-1");
    let server = site.start();
    site.db.settle();
    let port = server.console();
    let counts = http::get(port, "/api/outdated").json()["counts"].take();
    assert_eq!(
        (&counts["whole"], &counts["iconOnly"]),
        (&json!(3), &json!(3)),
        "{counts}"
    );

    http::post_json(port, "/api/remake", &json!({ "scope": "outdated" }));
    site.db.settle();
    wait_for_counts(&server, json!([0, 0, 0, counts["missing"]]));
    server.stop(&["failed: "]);
}

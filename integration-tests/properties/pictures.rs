//! When pictures and prebuilt models are made, and when they are not.

use std::fs;

use ugc_core::fixtures::furniture::{LAMP, TREE};

use super::{BLUE_MODEL, RED_MODEL, furnish};
use crate::harness::properties::{PROPERTY, Placed};
use crate::harness::{BLUE, ID, MIB, Server, Site, http, model, wait_until};

const DEBUG: &str = "log_debug_statements=1";
const DRAWN: &str = "Drew the picture of property";

fn picture_folder(id: i64) -> String {
    format!("ugc/properties/{}/{id}", id % 1000)
}

/// Adds an empty property. Once that has its picture, all that was due before has been drawn.
fn wait_for_survey(site: &Site, server: &Server, id: i64) {
    site.db.add_property(id, "Sentinel", &[]);
    server.wait_for_picture(id, |_| true);
    server.wait_for_status("/queued", 0);
    server.wait_for_status("/active", 0);
}

on_both_engines!(a_picture_follows_the_rows_and_the_meshes_but_not_the_time_of_a_save);
fn a_picture_follows_the_rows_and_the_meshes_but_not_the_time_of_a_save(site: Site) {
    furnish(&site);
    let server = site.start_with(DEBUG);
    let first = server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    assert!(first.grass > 100_000 && first.blue == 0, "{first:?}");

    // A world's save would change `last_updated` too.
    site.db.place(PROPERTY, Placed::model(BLUE_MODEL, -10.0));
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.blue > 0);
    site.db.rewrite(RED_MODEL, &model(1, BLUE));
    site.db.reset(RED_MODEL);
    server.wait_for_picture(PROPERTY, |picture| picture.red == 0);

    wait_for_survey(&site, &server, PROPERTY + 1);
    let drawings = server.count_in_log(&format!("{DRAWN} {PROPERTY}"));
    site.db
        .update_property(PROPERTY, "last_updated = 99, name = 'Renamed'");
    wait_for_survey(&site, &server, PROPERTY + 2);
    let log = server.stop(&[]);
    assert_eq!(
        log.matches(&format!("{DRAWN} {PROPERTY}")).count(),
        drawings
    );
    assert!(
        site.files_ending_in(&picture_folder(PROPERTY), "previous.icon.png")
            .is_empty()
    );
}

#[test]
fn each_lot_is_made_once_and_again_only_for_other_bricks() {
    let site = Site::sqlite();
    furnish(&site);
    site.db.add_property(
        PROPERTY + 1,
        "Street",
        &[0.0, 5.0].map(|x| Placed::prebuilt(LAMP, x)),
    );
    let made = format!("Made prebuilt model {LAMP}");
    let mut sentinels = PROPERTY + 2..;
    let mut run = || {
        let server = site.start_with(DEBUG);
        for _ in 0..2 {
            wait_for_survey(&site, &server, sentinels.next().unwrap());
        }
        let log = server.stop(&[]);
        (
            log.matches(&made).count(),
            log.contains(&format!("{DRAWN} {PROPERTY}")),
        )
    };
    assert_eq!(run(), (1, true));
    assert_eq!(run(), (0, false));
    site.write("res/brickmodels/street/lamp.lxfml", model(3, BLUE));
    assert_eq!(run(), (1, true));
}

#[test]
fn a_player_waits_for_no_picture_and_a_pause_holds_pictures_too() {
    let site = Site::sqlite();
    furnish(&site);
    for id in PROPERTY + 1..PROPERTY + 9 {
        site.db
            .add_property(id, "Wood", &[Placed::prebuilt(TREE, 0.0)]);
    }
    let server = site.start_with(&format!("{DEBUG} pause_hours=0-23"));
    server.property(PROPERTY);
    wait_until("the pictures to be queued", || {
        server.figure("/queued") >= 11
    });
    assert_eq!(server.probe(BLUE_MODEL, "nif"), 408);
    assert_eq!(server.figure("/active"), 0);

    site.configure(DEBUG);
    server.reload();
    server.wait_for_picture(PROPERTY + 8, |_| true);
    let log = server.stop(&[]);
    let place_of = |words: &str| log.find(words).expect(words);
    assert!(
        place_of(&format!("Made model {BLUE_MODEL}")) < place_of("Made prebuilt"),
        "{log}"
    );
    // The one that the console shows goes before the others.
    assert_eq!(
        place_of(DRAWN),
        place_of(&format!("{DRAWN} {PROPERTY}")),
        "{log}"
    );
}

#[test]
fn pictures_keep_within_the_cap_and_an_evicted_one_comes_back_only_when_looked_at() {
    const PROPERTIES: i64 = 24;
    let site = Site::sqlite();
    site.db.set_up_properties();
    for index in 0..PROPERTIES {
        site.db
            .add_property(PROPERTY + index, "Wood", &[Placed::prebuilt(TREE, 0.0)]);
    }
    let server = site.start_with(&format!("{DEBUG} ugc_max_storage_mb=1"));
    wait_until("all pictures", || {
        server.count_in_log(DRAWN) >= PROPERTIES as usize
    });
    wait_for_survey(&site, &server, PROPERTY + 100);
    wait_for_survey(&site, &server, PROPERTY + 101);
    assert!(server.figure("/evicted") > 0);
    assert!(site.size_of("ugc") <= MIB);
    assert!(!site.path(&picture_folder(PROPERTY)).exists());

    server.property(PROPERTY);
    server.wait_for_picture(PROPERTY, |picture| picture.marker == 0);
    let log = server.stop(&[]);
    assert_eq!(log.matches(DRAWN).count(), PROPERTIES as usize + 3);
}

#[test]
fn a_damaged_picture_is_never_served_and_that_of_a_deleted_property_goes() {
    let site = Site::sqlite();
    furnish(&site);
    let server = site.start();
    let whole = server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    fs::write(
        site.path(&picture_folder(PROPERTY)).join("icon.png"),
        "damaged",
    )
    .unwrap();
    wait_until("a new picture", || {
        server.property(PROPERTY);
        let answer = http::get(
            server.console(),
            &format!("/api/properties/{PROPERTY}/picture.png"),
        );
        assert_ne!(answer.body, b"damaged");
        answer.status == 200
    });
    server.wait_for_picture(PROPERTY, |picture| *picture == whole);

    site.db.execute("DELETE FROM properties");
    wait_until("the picture to go", || {
        !site.path(&picture_folder(PROPERTY)).exists()
    });
    server.stop(&["is damaged"]);
}

#[test]
fn a_full_disk_delays_pictures_with_one_warning() {
    let site = Site::sqlite();
    site.db.set_up_properties();
    site.db.add_property(PROPERTY, "Empty", &[]);
    site.db.add_property(PROPERTY + 1, "Empty", &[]);
    site.inject("disk-step 1");
    let server = site.start();
    server.wait_for_log("must wait, and all other work for properties");
    site.clear_faults();
    site.db.add_brick(ID);
    server.wait_for_picture(PROPERTY, |_| true);
    server.wait_for_picture(PROPERTY + 1, |_| true);
    assert_eq!(server.stop(&["must wait"]).matches("must wait").count(), 1);
}

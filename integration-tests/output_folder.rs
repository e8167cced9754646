//! An output folder that is deleted, or that two servers do not really share.

use std::fs;

use ugc_core::fixtures::CARS;

use crate::harness::{ID, RED, Row, SENTINEL, Server, Site, State, http, model, wait_until};

const LOCK_WAS_GONE: &str = "lock in ugc_output_dir was gone";
const UNSEEN: &str = "cannot see the other's lock";

#[test]
fn after_the_folder_is_deleted_the_lock_returns_and_the_size_is_right() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 3, &model(1, RED));
    let server = site.start();
    site.db.settle();
    let lock = site.files("ugc/.servers");

    fs::remove_dir_all(site.path("ugc")).unwrap();
    server.wait_for_status("/storedBytes", 0);
    // Trying the lock any earlier could take it, and keep the server waiting for it.
    server.wait_for_log(LOCK_WAS_GONE);
    assert_eq!(site.files("ugc/.servers"), lock);
    let lock_file = fs::File::open(site.path(&lock[0].name)).unwrap();
    assert!(lock_file.try_lock_shared().is_err());

    server.download(ID, "nif");
    assert_eq!(server.figure("/storedBytes"), site.size_of("ugc"));
    fs::rename(site.path("ugc/models"), site.path("moved away")).unwrap();
    server.wait_for_status("/storedBytes", 0);
    server.stop(&[LOCK_WAS_GONE]);
}

on_both_engines!(servers_with_folders_of_their_own_say_so_and_fail_nothing);
fn servers_with_folders_of_their_own_say_so_and_fail_nothing(site: Site) {
    site.configure("max_attempts=1");
    site.db.add_brick(ID);
    site.stall(ID);
    let first = site.start();
    site.db.wait_for_row(ID, Row::CLAIMED);

    site.write("second faults", format!("stall {ID}"));
    let mut command = site.command();
    command.env("UGC_OUTPUT_DIR", "elsewhere");
    command.env("UGC_TEST_FAULTS", site.path("second faults"));
    let second = Server::start(command);
    wait_until("the second server to take the row over", || {
        let leases = site.db.select("alone", "ugc_server_leases");
        leases == ["1"]
    });

    // The first now finds a lease at its last attempt, whose server seems to have died.
    site.clear_faults();
    first.wait_for_log(UNSEEN);
    site.db.add_brick(SENTINEL);
    first.wait_for_result(SENTINEL);
    assert_eq!(site.db.row(ID).state, State::Pending);
    wait_until("the console to say so", || {
        let overview = http::get(first.console(), "/api/overview");
        overview.text().contains(UNSEEN)
    });

    site.write("second faults", "");
    let mut ids = ID + 1..;
    wait_until("the second server to notice too", || {
        site.db.add_model(ids.next().unwrap(), &model(20, RED));
        second.log().contains(UNSEEN)
    });
    site.db.settle();
    assert_eq!(site.db.count("ugc WHERE is_optimized != 1"), 0);
    for server in [first, second] {
        assert_eq!(server.stop(&[UNSEEN]).matches(UNSEEN).count(), 1);
    }
}

#[test]
fn the_list_of_builds_loses_those_whose_rows_are_gone() {
    let site = Site::sqlite();
    for id in 1..=3 {
        site.db.add_build(id, CARS[0]);
    }
    site.make_all(&[]);
    let list = || String::from_utf8(site.read("ugc/.builds")).unwrap();
    let before = list();
    let kept = before.lines().find(|line| line.starts_with("2 ")).unwrap();
    site.write("ugc/.builds", format!("\n2 5;{before}\n4 cut of"));
    site.db
        .execute("DELETE FROM ugc_modular_build WHERE ugc_id != 2");

    let server = site.start_with("deleted_row_grace_minutes=0");
    wait_until("the list to shrink", || list().trim() == kept);
    assert_eq!(server.probe(1, "dds"), 404);
    assert_eq!(server.probe(2, "dds"), 200);
    server.stop(&[]);
}

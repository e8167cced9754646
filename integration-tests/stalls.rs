//! `/health` and the metric behind the alert say when due work has stopped moving.

use std::fs;

use crate::harness::{ID, Row, Server, Site, wait_until};

const METRIC: &str = "darkflame_ugc_work_stalled ";
const WARNING: &str = "work has not moved for 2 s";

#[track_caller]
fn wait_for_stall(server: &Server) {
    wait_until("the stall", || server.health()["workStalled"] == true);
    assert_eq!(server.health()["status"], "degraded");
    assert_eq!(server.metric(METRIC), Some(1.0));
}

#[track_caller]
fn wait_for_health(server: &Server) {
    wait_until("good health", || server.health()["status"] == "ok");
}

#[test]
fn one_frozen_job_is_a_stall_even_while_others_are_made() {
    let site = Site::sqlite();
    site.inject(&format!("freeze {ID}"));
    site.db.add_brick(ID);
    let server = site.start_with("max_stall_seconds=2 worker_threads=2");
    wait_for_stall(&server);
    site.db.add_brick(ID + 1);
    server.wait_for_result(ID + 1);
    assert_eq!(server.health()["workStalled"], true);

    site.clear_faults();
    site.db.settle();
    wait_for_health(&server);
    server.stop(&[WARNING]);
}

#[test]
fn a_row_that_is_polled_again_and_again_but_never_claimed_is_a_stall() {
    let site = Site::sqlite();
    site.db.add_the_servers_columns();
    site.db
        .execute("CREATE TRIGGER no_claims BEFORE UPDATE ON ugc BEGIN SELECT RAISE(IGNORE); END");
    site.db.add_brick(ID);
    let server = site.start_with("max_stall_seconds=2");
    wait_for_stall(&server);
    assert_eq!(server.health()["databaseUp"], true);

    site.db.execute("DROP TRIGGER no_claims");
    site.db.wait_for_row(ID, Row::MADE);
    wait_for_health(&server);
    server.stop(&[WARNING]);
}

#[test]
fn neither_a_long_job_nor_an_idle_server_is_a_stall() {
    let site = Site::sqlite();
    let server = site.start_with("max_stall_seconds=4 max_job_cpu_seconds=5");
    let idle = Site::sqlite();
    let idle_server = idle.start_with("max_stall_seconds=4 poll_interval_ms=60000");
    site.inject(&format!("spin {ID}"));
    site.db.add_brick(ID);
    // The job takes longer than the limit before it is stopped.
    server.wait_for_result(ID);
    server.stop(&["max_job_cpu_seconds"]);
    assert_eq!(idle_server.health()["status"], "ok");
    idle_server.stop(&[]);
}

#[test]
fn a_fault_is_over_when_its_row_is_gone() {
    let site = Site::sqlite();
    fs::remove_file(site.path("res/cdclient.fdb")).unwrap();
    site.db.add_build(ID, "1:11");
    let server = site.start();
    wait_until("the fault", || server.health()["workHeld"] == true);
    site.db.execute("DELETE FROM ugc_modular_build");
    wait_for_health(&server);
    server.stop(&["must wait"]);
}

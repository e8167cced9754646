//! A database that is locked, down, forbidden or in great demand.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::harness::{
    ID, Row, Server, Site, assert_contains, assert_lacks, assert_same_bytes, http,
};

const STORED: i64 = ID;
const RUNNING: i64 = ID + 1;

/// Has one model stored, and a second whose job ends as soon as the faults are cleared.
fn start_with_a_job_running(site: &Site) -> Server {
    site.db.add_brick(STORED);
    let server = site.start_with("log_debug_statements=1");
    server.wait_for_result(STORED);
    site.stall(RUNNING);
    site.db.add_brick(RUNNING);
    server.wait_for_stall(RUNNING, 1);
    assert_eq!(site.db.row(RUNNING), Row::CLAIMED);
    server
}

#[test]
fn through_ten_seconds_of_a_write_lock_files_are_served_and_the_result_is_recorded_afterwards() {
    /// Longer than the server waits for a lock, so that its write fails and must be tried again.
    const LOCK_TIME: Duration = Duration::from_secs(10);
    let site = Site::sqlite();
    let server = start_with_a_job_running(&site);
    let mesh = server.download(STORED, "nif");
    site.db.execute("BEGIN IMMEDIATE");
    site.clear_faults();
    let locked_at = Instant::now();
    while locked_at.elapsed() < LOCK_TIME {
        assert_same_bytes(&server.download(STORED, "nif"), &mesh);
        assert_eq!(server.figure("/made"), 1);
        assert_eq!(server.get("/metrics").status, 200);
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(server.probe(RUNNING, "nif"), 200);

    site.db.execute("COMMIT");
    site.db.settle();
    assert_eq!(site.db.row(RUNNING), Row::MADE);
    server.stop(&["database is locked"]);
}

#[test]
fn mariadb_may_stop_restart_or_not_be_up_yet() {
    let Some(mut site) = Site::mariadb() else {
        return;
    };
    let server = start_with_a_job_running(&site);
    let mesh = server.download(STORED, "nif");
    site.db.stop_engine();
    site.clear_faults();
    server.wait_for_status("/databaseUp", false);
    assert_same_bytes(&server.download(STORED, "nif"), &mesh);
    let unknown = ID + 5;
    assert_eq!(server.probe(unknown, "nif"), 408);
    assert_eq!(server.probe(STORED, "lxfml"), 408);
    site.db.start_engine();
    site.db.settle();
    assert_eq!(site.db.row(RUNNING), Row::MADE);
    server.stop(&["the database failed"]);

    let pending = ID + 2;
    site.db.add_brick(pending);
    site.db.stop_engine();
    let server = site.start();
    assert_same_bytes(&server.download(STORED, "nif"), &mesh);
    server.wait_for_log("cannot be reached");
    site.db.start_engine();
    server.download(pending, "nif");
    server.stop(&["cannot be reached"]);
}

#[test]
fn a_refused_login_or_an_unknown_database_stops_the_start() {
    let Some(site) = Site::mariadb() else { return };
    // A fresh MariaDB lets everyone do anything in `test`. The modest user may not alter tables.
    site.db.execute(
        "DELETE FROM mysql.db WHERE user IN ('', 'PUBLIC');
        FLUSH PRIVILEGES;
        CREATE USER 'modest'@'localhost';
        GRANT SELECT, INSERT, UPDATE, DELETE ON test.* TO 'modest'@'localhost'",
    );
    for (settings, named_key) in [
        ("mysql_username=modest mysql_password=", "mysql_username: "),
        ("mysql_password=wrong", "mysql_password: "),
        ("mysql_database=nowhere", "mysql_database: "),
        ("mysql_host=pipe://x", "mysql_host = "),
    ] {
        site.configure(settings);
        let server = site.run(&[]);
        server.assert_code(1);
        assert_contains(&server.errors, named_key);
        assert_lacks(&server.output, "wrong");
        assert_lacks(&server.errors, "wrong");
        site.run(&["doctor"]).assert_code(1);
    }
}

#[test]
fn a_flood_of_unknown_ids_costs_far_fewer_queries_than_requests() {
    const CLIENTS: i64 = 50;
    const REQUESTS_EACH: i64 = 40;
    let Some(site) = Site::mariadb() else { return };
    site.db.add_brick(STORED);
    let server = site.start_with("poll_interval_ms=60000");
    let mesh = server.download(STORED, "nif");

    let selects_before = selects_so_far(&site);
    let port = server.port;
    std::thread::scope(|scope| {
        for client in 0..CLIENTS {
            let first = 1 + client * REQUESTS_EACH;
            scope.spawn(move || ask_for_unknown_meshes(port, first..first + REQUESTS_EACH));
        }
        assert_same_bytes(&server.download(STORED, "nif"), &mesh);
    });
    let selects = selects_so_far(&site) - selects_before;
    let requests = CLIENTS * REQUESTS_EACH;
    assert!(
        selects < requests / 4,
        "{selects} queries for {requests} requests"
    );
    server.stop(&[]);
}

fn selects_so_far(site: &Site) -> i64 {
    let counter = "information_schema.global_status WHERE variable_name = 'COM_SELECT'";
    site.db.value("variable_value", counter).parse().unwrap()
}

fn ask_for_unknown_meshes(port: u16, ids: Range<i64>) {
    for id in ids {
        let status = http::get(port, &Server::sd0_path(id, "nif")).status;
        assert!(matches!(status, 404 | 408), "{status} for {id}");
    }
}

use std::time::{Duration, Instant};

use crate::harness::{ID, Server, Site, http, model, wait_until};

/// Has one model stored, and a second running whose job ends as soon as the faults are cleared.
fn with_a_job_running(site: &Site) -> (Server, Vec<u8>) {
    site.db.add_model(ID, &model(1, 21));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    site.inject(&format!("stall {}", ID + 1));
    site.db.add_model(ID + 1, &model(1, 21));
    wait_until("the claim", || site.db.row(ID + 1) == "0|1|");
    crate::harness::let_time_pass();
    (server, mesh)
}

#[test]
fn through_ten_seconds_of_a_write_lock_files_are_served_and_the_result_is_recorded_afterwards() {
    let site = Site::sqlite();
    let (server, mesh) = with_a_job_running(&site);
    site.db.execute("BEGIN IMMEDIATE");
    site.inject("");
    let locked_at = Instant::now();
    while locked_at.elapsed() < Duration::from_secs(10) {
        assert!(
            server.download(ID, "nif") == mesh
                && server.status()["made"] == 1
                && server.get("/metrics").status == 200
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(server.probe(ID + 1, "nif"), 200);
    site.db.execute("COMMIT");
    site.db.settle();
    assert_eq!(site.db.row(ID + 1), "1|1|");
    server.stop(&["database is locked"]);
}

#[test]
fn mariadb_may_stop_restart_or_not_be_up_yet() {
    let Some(mut site) = Site::mariadb() else {
        return;
    };
    let (server, mesh) = with_a_job_running(&site);
    site.db.stop_engine();
    site.inject("");
    server.wait_for_status("/databaseUp", false);
    assert!(
        server.download(ID, "nif") == mesh
            && server.probe(ID + 5, "nif") == 408
            && server.probe(ID, "lxfml") == 408
    );
    site.db.start_engine();
    site.db.settle();
    assert_eq!(site.db.row(ID + 1), "1|1|");
    server.stop(&["the database failed"]);

    site.db.add_model(ID + 2, &model(1, 21));
    site.db.stop_engine();
    let server = site.start();
    assert!(server.download(ID, "nif") == mesh);
    server.wait_for_log("cannot be reached");
    site.db.start_engine();
    server.download(ID + 2, "nif");
    server.stop(&["cannot be reached"]);
}

#[test]
fn a_refused_login_or_an_unknown_database_stops_the_start() {
    let Some(site) = Site::mariadb() else { return };
    // A fresh MariaDB lets everyone do anything in `test`.
    site.db.execute("DELETE FROM mysql.db WHERE user IN ('', 'PUBLIC'); FLUSH PRIVILEGES; CREATE USER 'modest'@'localhost'; GRANT SELECT, INSERT, UPDATE, DELETE ON test.* TO 'modest'@'localhost'");
    for (setting, named) in [
        ("mysql_username=modest mysql_password=", "mysql_username: "),
        ("mysql_password=wrong", "mysql_password: "),
        ("mysql_database=nowhere", "mysql_database: "),
        ("mysql_host=pipe://x", "mysql_host = "),
    ] {
        site.configure(setting);
        let (code, log, error) = site.run(&[]);
        assert!(
            code == 1 && error.contains(named) && !(log + &error).contains("wrong"),
            "{error}"
        );
        assert_eq!(site.run(&["doctor"]).0, 1);
    }
}

#[test]
fn a_flood_of_unknown_ids_costs_far_fewer_queries_than_requests() {
    let Some(site) = Site::mariadb() else { return };
    site.db.add_model(ID, &model(1, 21));
    let server = site.start_with("poll_interval_ms=60000");
    let mesh = server.download(ID, "nif");
    let selects = || {
        site.db.select(
            "variable_value",
            "information_schema.global_status WHERE variable_name = 'COM_SELECT'",
        )[0]
        .parse::<u64>()
        .unwrap()
    };
    let (before, port) = (selects(), server.port);
    std::thread::scope(|scope| {
        for thread in 0..50 {
            scope.spawn(move || {
                (0..40).for_each(|request| {
                    assert!(
                        [404, 408].contains(
                            &http::get(port, &Server::sd0_path(1 + thread * 40 + request, "nif"))
                                .status
                        )
                    )
                })
            });
        }
        assert!(server.download(ID, "nif") == mesh);
    });
    assert!(
        selects() - before < 500,
        "{} queries for 2000 requests",
        selects() - before
    );
    server.stop(&[]);
}

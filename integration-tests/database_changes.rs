//! A database that is not as we expect, or that changes under the server.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::harness::{BLUE, ID, RED, Row, Server, Site, assert_contains, http, model, wait_until};

on_both_engines!(misshapen_optional_tables_hold_no_row_back_and_are_named_once);
fn misshapen_optional_tables_hold_no_row_back_and_are_named_once(site: Site) {
    let columns = [
        ("ugc_process_runs", "hsr_ms"),
        ("ugc_file_checksums", "md5"),
        ("ugc_icon_settings", "params"),
        ("server_config", "secret"),
    ];
    site.db.migrate_to_latest();
    for (table, column) in columns {
        site.db.execute(&format!(
            "ALTER TABLE {table} RENAME COLUMN {column} TO other"
        ));
    }
    site.db.add_models(ID..ID + 3, &model(1, RED));
    let server = site.start();
    site.db.settle();
    assert_eq!(site.db.count("ugc WHERE is_optimized = 1"), 3);
    assert_eq!(server.health()["status"], "ok");
    wait_until("the console to say so", || {
        let overview = http::get(server.console(), "/api/overview").text();
        columns.iter().all(|(table, _)| overview.contains(table))
    });

    site.db
        .execute("ALTER TABLE ugc_process_runs RENAME COLUMN other TO hsr_ms");
    site.db.add_brick(ID + 3);
    site.db.settle();
    assert_eq!(site.db.count("ugc_process_runs"), 1);
    let log = server.stop(&["`UgcServer doctor` checks the tables"]);
    for fault in [
        "cannot write to ugc_process_runs",
        "cannot write to ugc_file_checksums",
        "cannot read ugc_icon_settings",
        "cannot read server_config",
        "cannot write to server_config",
    ] {
        assert_eq!(log.matches(fault).count(), 1, "{fault} in:\n{log}");
    }

    let doctor = site.run(&["doctor"]);
    doctor.assert_code(1);
    for (table, column) in &columns[1..] {
        let finding = format!("{table}: this table lacks the columns {column},");
        assert_contains(&doctor.output, &finding);
    }
}

#[test]
fn a_write_that_fails_for_good_is_said_once() {
    const JOBS_STARTED: &str = r#"darkflame_ugc_queue_wait_seconds_count{lane="backlog"}"#;
    let site = Site::sqlite();
    site.db.add_the_servers_columns();
    site.db.execute(
        "CREATE TRIGGER refusal BEFORE UPDATE ON ugc BEGIN SELECT RAISE(ABORT, 'never'); END",
    );
    site.db.add_brick(ID);
    let server = site.start();
    wait_until("four tries", || server.metric(JOBS_STARTED) >= Some(4.0));
    assert_eq!(server.health()["status"], "degraded");
    let log = server.stop(&["never", "has not moved"]);
    assert_eq!(log.matches("the database failed (").count(), 1, "{log}");
    assert_eq!(log.matches("must wait").count(), 1, "{log}");
}

on_both_engines!(lxfml_that_is_rewritten_just_as_the_result_is_recorded_is_made_again);
fn lxfml_that_is_rewritten_just_as_the_result_is_recorded_is_made_again(site: Site) {
    site.db.add_brick(ID);
    site.stall(ID);
    let server = site.start_with("log_debug_statements=1 max_stall_seconds=1");
    server.wait_for_stall(ID, 0);
    site.db.execute("BEGIN");
    site.db.rewrite(ID, &model(2, BLUE));
    site.clear_faults();
    wait_until("the result to wait for the lock", || {
        site.folder(ID).exists() && server.health()["workStalled"] == true
    });
    site.db.execute("COMMIT");

    site.db.wait_for_row(ID, Row::MADE);
    assert_eq!(server.stats(ID)["bricks"], 2);
    server.stop(&["has not moved", "the database failed"]);
}

#[test]
fn files_outlast_an_empty_table_and_go_only_after_the_grace_period() {
    let site = Site::sqlite();
    let restored = ID;
    let deleted = ID + 1;
    site.db.add_models(ID..ID + 2, &model(1, RED));
    site.make_all(&[]);
    site.db
        .execute("CREATE TABLE dump AS SELECT * FROM ugc; DELETE FROM ugc");

    let server = site.start_with("deleted_row_grace_minutes=0.1");
    server.wait_for_log("Stored items whose rows are gone: 2.");
    assert_eq!(server.probe(restored, "nif"), 200);
    assert_eq!(server.probe(deleted, "nif"), 200);
    site.db.execute(&format!(
        "INSERT INTO ugc SELECT * FROM dump WHERE id = {restored}"
    ));

    server.wait_for_log(&format!("Removed the files of model {deleted}"));
    assert_eq!(server.probe(deleted, "nif"), 404);
    assert_eq!(server.probe(restored, "nif"), 200);
    server.stop(&[]);
}

on_both_engines!(nothing_is_added_to_a_table_that_is_being_restored_and_its_models_are_checked);
fn nothing_is_added_to_a_table_that_is_being_restored_and_its_models_are_checked(site: Site) {
    site.db.add_model(ID, &model(2, RED));
    site.db.execute("CREATE TABLE dump AS SELECT * FROM ugc");
    site.db.execute("UPDATE dump SET is_optimized = 1");
    site.db.rewrite(ID, &model(3, RED));
    let server = site.start();
    site.db.settle();

    site.db.execute("DROP TABLE ugc");
    server.wait_for_log("The database's schema has changed");
    let unknown = ID + 1;
    assert_eq!(server.probe(unknown, "nif"), 408);
    server.wait_for_status("/databaseUp", false);

    // As a dump does, these name no columns. They go on for longer than the server waits.
    site.db.execute("CREATE TABLE ugc AS SELECT * FROM dump");
    for _ in 0..15 {
        std::thread::sleep(Duration::from_secs(1));
        site.db
            .execute("UPDATE dump SET id = id + 10, is_optimized = 2");
        site.db.execute("INSERT INTO ugc SELECT * FROM dump");
        assert_eq!(server.health()["status"], "degraded");
    }

    wait_until("the old model", || server.stats(ID)["bricks"] == 2);
    assert_eq!(server.probe(unknown, "nif"), 404);
    server.stop(&["the database failed", "has not moved"]);
}

on_both_engines!(after_a_restore_that_brings_the_same_tables_the_models_are_checked);
fn after_a_restore_that_brings_the_same_tables_the_models_are_checked(site: Site) {
    site.db.add_model(ID, &model(3, RED));
    site.db.add_model(ID + 1, &model(3, RED));
    site.make_all(&[]);
    // The sweep at the start has ended when it has found the last row changed.
    site.db.rewrite(ID + 1, &model(1, RED));
    let server = site.start();
    server.wait_for_result(ID + 1);

    site.db.rewrite(ID, &model(2, RED));
    // MariaDB keeps a table's time of creation in seconds.
    std::thread::sleep(Duration::from_secs(1));
    site.db.execute("ALTER TABLE ugc ADD COLUMN other INT");
    site.db.execute("ALTER TABLE ugc DROP COLUMN other");
    wait_until("the old model", || server.stats(ID)["bricks"] == 2);
    server.stop(&["the database failed"]);
}

const ONLY_IN_THE_BACKUP: i64 = ID;
const ONLY_IN_THE_OLD_FILE: i64 = ID + 1;

/// The backup is of a stock database, and much larger than the file that it replaces.
fn start_with_a_backup(site: &Site) -> Server {
    site.db.add_brick(ONLY_IN_THE_BACKUP);
    site.db.execute(&format!(
        "CREATE TABLE ballast AS SELECT zeroblob(1000000);
        VACUUM INTO '{}';
        DROP TABLE ballast; DELETE FROM ugc; VACUUM",
        site.path("backup").display()
    ));
    site.db.add_brick(ONLY_IN_THE_OLD_FILE);
    let server = site.start();
    site.db.settle();
    server
}

fn check_restore(site: &mut Site, server: &Server, restore: impl FnOnce(&Path, &Path)) {
    let [home, backup, file] = [".", "backup", "dlu.sqlite"].map(|name| site.path(name));
    site.db.while_closed(&home, || {
        restore(&backup, &file);
        server.wait_for_log("The database's file was replaced");
        server.wait_for_result(ONLY_IN_THE_BACKUP);
    });
    assert_eq!(site.db.row(ONLY_IN_THE_BACKUP), Row::MADE);
    assert_eq!(site.db.try_row(ONLY_IN_THE_OLD_FILE), None);
    let verdict = site.db.value("integrity_check", "pragma_integrity_check");
    assert_eq!(verdict, "ok");
}

#[test]
fn a_backup_that_is_moved_into_place_is_followed() {
    let mut site = Site::sqlite();
    let server = start_with_a_backup(&site);
    check_restore(&mut site, &server, |backup, file| {
        fs::rename(backup, file).unwrap();
    });
    let log = server.stop(&["the database failed"]);
    assert_eq!(log.matches("the new one is used").count(), 1, "{log}");
}

#[test]
fn a_backup_that_is_copied_over_the_file_is_followed() {
    let mut site = Site::sqlite();
    let server = start_with_a_backup(&site);
    check_restore(&mut site, &server, |backup, file| {
        let log = file.with_extension("sqlite-wal");
        wait_until("the log to be folded into the file", || {
            fs::metadata(&log).is_ok_and(|log| log.len() == 0)
        });
        fs::copy(backup, file).unwrap();
    });
    server.stop(&["the database failed"]);
}

//! The columns and tables of DLU's later migrations are used where they exist.

use rustix::process::Signal;
use ugc_core::fixtures::ROCKETS;
use ugc_core::formats::checksum::Checksum;
use ugc_core::modular::Combination;

use crate::harness::{ID, MIB, RED, Row, SENTINEL, Server, Site, State, model, wait_until};

const MODEL_DOWNLOADS: [&str; 2] = ["icon.dds", "model.nif"];

/// The name, MD5 and size of each file, as `ugc_file_checksums` has them for a folder.
fn recorded_checksums(site: &Site, folder: i64) -> Vec<Vec<String>> {
    let from = format!("ugc_file_checksums WHERE storage_id = {folder} ORDER BY file");
    site.db.select_rows(&["file", "md5", "size"], &from)
}

/// The same for the files that a client gets.
fn served_checksums(server: &Server, id: i64, names: &[&str]) -> Vec<Vec<String>> {
    let mut checksums = Vec::new();
    for name in names {
        let (_, extension) = name.split_once('.').unwrap();
        let Checksum { md5, size } = Checksum::of(&server.download(id, extension));
        checksums.push(vec![name.to_string(), md5, size.to_string()]);
    }
    checksums
}

on_both_engines!(counts_costs_runs_and_checksums_are_written_and_follow_the_bytes);
fn counts_costs_runs_and_checksums_are_written_and_follow_the_bytes(site: Site) {
    let empty = ID + 1;
    site.db.migrate_to_latest();
    site.db.add_model(ID, &model(3, RED));
    site.db.add_model(empty, b"<LXFML/>");
    for id in [ID, empty] {
        let as_staff_ask = "priority = 1, process_options = 'embree oidn'";
        site.db.update_model(id, as_staff_ask);
    }
    let server = site.start();
    site.db.settle();
    check_row_and_run_of_three_bricks(&site, &server, ID);
    check_row_without_bricks(&site, empty);
    assert_eq!(server.probe(empty, "nif"), 404);
    let first = recorded_checksums(&site, ID);
    assert_eq!(first, served_checksums(&server, ID, &MODEL_DOWNLOADS));
    let log = server.stop(&[]);
    assert_eq!(log.matches("Notice: ignored").count(), 1);

    std::fs::remove_dir_all(site.folder(ID)).unwrap();
    let server = site.start_with("color_brightness=50");
    let remade = served_checksums(&server, ID, &MODEL_DOWNLOADS);
    site.db.settle();
    assert_eq!(recorded_checksums(&site, ID), remade);
    assert_ne!(first, remade);
    server.stop(&[]);
}

fn check_row_and_run_of_three_bricks(site: &Site, server: &Server, id: i64) {
    let stats = server.stats(id);
    let triangles = stats["lods"][0]["opaqueAfter"].to_string();
    let triangles_before = stats["lods"][0]["opaqueBefore"].to_string();
    assert_eq!(site.db.row(id), Row::MADE);
    site.db.assert_columns(
        &format!("ugc WHERE id = {id}"),
        &[
            ("brick_count", "3"),
            ("triangle_count", &triangles),
            ("triangle_count_before", &triangles_before),
            ("priority", "0"),
            ("process_options", ""),
            ("made_options", "native"),
            ("process_memory_kb > 0", "1"),
        ],
    );
    site.db.assert_columns(
        "ugc_process_runs",
        &[
            ("ugc_id", &id.to_string()),
            ("options", "native"),
            ("bricks", "3"),
            ("triangles", &triangles),
            ("process_cpu_ms > 0", "1"),
        ],
    );
}

fn check_row_without_bricks(site: &Site, id: i64) {
    assert_eq!(site.db.row(id), Row::without_error(State::Empty, 1));
    site.db.assert_columns(
        &format!("ugc WHERE id = {id}"),
        &[
            ("brick_count", "0"),
            ("triangle_count", "0"),
            ("triangle_count_before", "0"),
            ("priority", "0"),
            ("process_options", ""),
            ("made_options", ""),
            ("process_memory_kb", "0"),
        ],
    );
}

on_both_engines!(priority_the_wait_after_a_save_and_the_queued_gate_are_obeyed);
fn priority_the_wait_after_a_save_and_the_queued_gate_are_obeyed(site: Site) {
    let urgent = 1;
    let not_queued = 4;
    let just_saved = 5;
    site.db.migrate_to_latest();
    site.db.add_models(1..6, &model(1, RED));
    site.db.execute("UPDATE ugc SET queued = 1");
    site.db.update_model(urgent, "priority = 1");
    site.db.update_model(not_queued, "queued = 0");
    site.db
        .update_model(just_saved, "process_after = 9999999999");
    let server = site.start_with("queue_on_property_save=1");
    server.wait_for_status("/made", 3);

    // The poll that finds the sentinel would put the two that must wait ahead of it.
    site.db.add_brick(SENTINEL);
    site.db.update_model(SENTINEL, "queued = 1");
    server.wait_for_result(SENTINEL);
    assert_eq!(server.results(), [urgent, 3, 2, SENTINEL]);

    for id in [not_queued, just_saved] {
        assert!(!server.download(id, "nif").is_empty(), "{id}");
    }
    let nothing_waits = [("MAX(process_after)", "0"), ("MIN(queued)", "1")];
    site.db.assert_columns("ugc", &nothing_waits);
    server.stop(&[]);
}

on_both_engines!(a_migration_while_we_run_is_picked_up_and_filled_in);
fn a_migration_while_we_run_is_picked_up_and_filled_in(site: Site) {
    let evicted = ID + 1;
    let rocket = ID + 2;
    site.db.add_model(ID, &model(2, RED));
    site.db.add_model(evicted, &model(2, RED));
    site.db.add_build(rocket, ROCKETS[0]);
    let server = site.start();
    site.db.settle();
    // It has no checksum to fill in, so it must be made again.
    std::fs::remove_dir_all(site.folder(evicted)).unwrap();

    site.db.migrate_to_latest();
    wait_until("the checksums", || site.db.count("ugc_file_checksums") == 5);
    wait_until("the brick counts", || {
        site.db.value("MIN(brick_count)", "ugc") == "2"
    });
    assert_eq!(
        recorded_checksums(&site, ID),
        served_checksums(&server, ID, &MODEL_DOWNLOADS)
    );
    let combination = Combination::parse(ROCKETS[0]).unwrap().id();
    assert_eq!(
        recorded_checksums(&site, combination),
        served_checksums(&server, rocket, &["icon.dds"])
    );
    let recorded_combination = site.db.value("combination_id", "ugc_modular_build");
    assert_eq!(recorded_combination, combination.to_string());

    site.make_sentinel(&server);
    let times_made = server.results().iter().filter(|id| **id == ID).count();
    assert_eq!(times_made, 1);
    server.stop(&[]);
}

on_both_engines!(settings_are_reported_to_the_dashboard_and_taken_from_it);
fn settings_are_reported_to_the_dashboard_and_taken_from_it(site: Site) {
    site.db.migrate_to_latest();
    site.db.execute(
        "INSERT INTO server_config (file, name, web_value, web_wins, description) VALUES
            ('ugcconfig.ini', 'max_memory_mb', '5', 1, 'theirs'),
            ('ugcconfig.ini', 'worker_nice', '5', 0, NULL),
            ('sharedconfig.ini', 'max_model_bricks', '5', 0, NULL),
            ('sharedconfig.ini', 'client_location', 'nowhere', 1, NULL),
            ('ugcconfig.ini', 'worker_threads', '3', 1, NULL)",
    );
    let server = site.start_with("max_memory_mb=2 #About_nice worker_nice=2 metrics_token=hunter2");
    server.wait_for_status("/limits/maxMemoryBytes", 5 * MIB);
    assert_eq!(server.figure("/limits/nice"), 2);
    assert_eq!(server.figure("/limits/maxModelBricks"), 5);
    wait_for_the_report_of_the_ini_files(&site);

    let file_wins = "UPDATE server_config SET web_wins = 0 WHERE name = 'max_memory_mb'";
    site.db.execute(file_wins);
    server.signal(Signal::HUP);
    server.wait_for_status("/limits/maxMemoryBytes", 2 * MIB);
    server.stop(&["only a restart applies them: worker_threads"]);
}

/// It has a secret without its value, and none of the database's keys.
fn wait_for_the_report_of_the_ini_files(site: &Site) {
    let columns = [
        "name",
        "file_value",
        "file_source",
        "secret",
        "description",
        "web_value",
    ];
    let expected = [
        ["max_memory_mb", "2", "file", "0", "theirs", "5"],
        ["metrics_token", "NULL", "file", "1", "NULL", "NULL"],
        ["worker_nice", "2", "file", "0", "About_nice", "5"],
    ];
    let from = "server_config WHERE seen_at > 0 AND name IN
        ('max_memory_mb', 'worker_nice', 'metrics_token', 'database_type', 'mysql_password')
        ORDER BY name";
    wait_until("the report", || {
        site.db.select_rows(&columns, from) == expected
    });
}

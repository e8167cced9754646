use rustix::process::Signal;
use ugc_core::bricks::builtin::ROCKETS;
use ugc_core::formats::checksum::Checksum;
use ugc_core::modular::Combination;

use crate::harness::{ID, Server, Site, let_time_pass, model, wait_until};

fn checksum_rows(site: &Site, folder: i64) -> Vec<String> {
    site.db.select(
        "file, md5, size",
        &format!("ugc_file_checksums WHERE storage_id = {folder} ORDER BY file"),
    )
}

fn served(server: &Server, id: i64, name: &str) -> String {
    let Checksum { md5, size } =
        Checksum::of(&server.download(id, name.split_once('.').unwrap().1));
    format!("{name}|{md5}|{size}")
}

on_both_engines! {
    fn counts_costs_runs_and_checksums_are_written_and_follow_the_bytes(site) {
        site.db.migrate_to_latest();
        site.db.add_model(ID, &model(3, 21));
        site.db.add_model(ID + 1, b"<LXFML/>");
        site.db.execute("UPDATE ugc SET priority = 1, process_options = 'embree oidn'");
        let server = site.start();
        site.db.settle();
        let stats = server.get(&format!("/files/model/{ID}/stats.json")).json();
        let (after, before) = (&stats["lods"][0]["opaqueAfter"], &stats["lods"][0]["opaqueBefore"]);
        let columns = "is_optimized, process_error, brick_count, triangle_count, triangle_count_before, priority, process_options, made_options, process_memory_kb > 0";
        assert_eq!(site.db.select(columns, "ugc ORDER BY id"), [format!("1||3|{after}|{before}|0||native|1"), "3||0|0|0|0|||0".into()]);
        assert_eq!(site.db.select("ugc_id, options, bricks, triangles, process_cpu_ms > 0", "ugc_process_runs"), [format!("{ID}|native|3|{after}|1")]);
        assert_eq!((server.probe(ID + 1, "nif"), server.log().matches("Notice: ignored").count()), (404, 1));
        let first = checksum_rows(&site, ID);
        assert_eq!(first, ["icon.dds", "model.nif"].map(|name| served(&server, ID, name)));
        server.stop(&[]);

        std::fs::remove_dir_all(site.folder(ID)).unwrap();
        let server = site.start_with("color_brightness=50");
        let remade = ["icon.dds", "model.nif"].map(|name| served(&server, ID, name));
        site.db.settle();
        assert!(checksum_rows(&site, ID) == remade && first != remade);
        server.stop(&[]);
    }

    fn priority_the_wait_after_a_save_and_the_queued_gate_are_obeyed(site) {
        site.db.migrate_to_latest();
        (1..=5).for_each(|id| site.db.add_model(id, &model(1, 21)));
        site.db.execute("UPDATE ugc SET queued = CASE id WHEN 4 THEN 0 ELSE 1 END, priority = CASE id WHEN 1 THEN 1 ELSE 0 END, process_after = CASE id WHEN 5 THEN 9999999999 ELSE 0 END");
        let server = site.start_with("queue_on_property_save=1");
        server.wait_for_status("/made", 3);
        let_time_pass();
        assert_eq!(server.results(), [1, 3, 2]);
        assert!([4, 5].iter().all(|&id| !server.download(id, "nif").is_empty()));
        assert_eq!(site.db.select("MAX(process_after), MIN(queued)", "ugc"), ["0|1"]);
        server.stop(&[]);
    }

    fn a_migration_while_we_run_is_picked_up_and_filled_in(site) {
        [ID, ID + 1].into_iter().for_each(|id| site.db.add_model(id, &model(2, 21)));
        site.db.add_build(ID + 2, ROCKETS[0]);
        let server = site.start();
        site.db.settle();
        // Evicted, so that it has no checksum to fill in and must be made again.
        std::fs::remove_dir_all(site.folder(ID + 1)).unwrap();
        site.db.migrate_to_latest();
        wait_until("the backfill", || site.db.select("COUNT(*)", "ugc_file_checksums") == ["5"] && site.db.select("MIN(brick_count)", "ugc") == ["2"]);
        let combination = Combination::parse(ROCKETS[0]).unwrap().id();
        assert_eq!(checksum_rows(&site, ID), ["icon.dds", "model.nif"].map(|name| served(&server, ID, name)));
        assert_eq!(checksum_rows(&site, combination), [served(&server, ID + 2, "icon.dds")]);
        assert_eq!(site.db.select("combination_id", "ugc_modular_build"), [combination.to_string()]);
        assert_eq!(server.results().iter().filter(|id| **id == ID).count(), 1);
        server.stop(&[]);
    }

    fn settings_are_reported_to_the_dashboard_and_taken_from_it(site) {
        site.db.migrate_to_latest();
        site.db.execute(
            "INSERT INTO server_config (file, name, web_value, web_wins, description) VALUES ('ugcconfig.ini', 'max_memory_mb', '5', 1, 'theirs'), \
             ('ugcconfig.ini', 'worker_nice', '5', 0, NULL), ('sharedconfig.ini', 'max_model_bricks', '5', 0, NULL), \
             ('sharedconfig.ini', 'client_location', 'nowhere', 1, NULL), ('ugcconfig.ini', 'worker_threads', '3', 1, NULL)",
        );
        let server = site.start_with("max_memory_mb=2 #About_nice worker_nice=2 metrics_token=hunter2");
        let limits = || ["maxMemoryBytes", "nice", "maxModelBricks"].map(|name| server.status()["limits"][name].as_u64().unwrap());
        wait_until("the dashboard's values", || limits() == [5 << 20, 2, 5]);
        let reported = || site.db.select("name, file_value, file_source, secret, description, web_value", "server_config WHERE seen_at > 0 AND name IN ('max_memory_mb', 'worker_nice', 'metrics_token', 'database_type', 'mysql_password') ORDER BY name");
        wait_until("the report", || reported() == ["max_memory_mb|2|file|0|theirs|5", "metrics_token|NULL|file|1|NULL|NULL", "worker_nice|2|file|0|About_nice|5"]);

        site.db.execute("UPDATE server_config SET web_wins = 0 WHERE name = 'max_memory_mb'");
        server.signal(Signal::HUP);
        wait_until("the reload", || limits()[0] == 2 << 20);
        server.stop(&["only a restart applies them: worker_threads"]);
    }
}

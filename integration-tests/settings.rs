use std::fs;
use std::net::TcpListener;

use proptest::prelude::*;
use ugc_server::boot_cfg;
use ugc_server::settings::{ini, reference};

use crate::harness::{ID, Server, Site, model};
use crate::requirements::seeded;

#[test]
fn the_sample_file_and_the_reference_are_those_of_the_declarations() {
    for (name, generated) in [
        ("conf/ugcconfig.ini", reference::sample_ini()),
        ("docs/settings.md", reference::markdown()),
    ] {
        let path = format!("{}/../{name}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UGC_BLESS").is_some() && std::env::var_os("CI").is_none() {
            fs::write(&path, &generated).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == generated,
            "{name} is out of date; run this test with UGC_BLESS=1"
        );
    }
    let site = Site::sqlite();
    site.write("ugcconfig.ini", reference::sample_ini());
    site.write("a.sd0", model(1, 21));
    assert_eq!(
        site.run(&["make-model", "a.sd0", "out"]).2,
        "",
        "the sample file gives no remark"
    );
}

#[test]
fn the_environment_beats_our_file_which_beats_the_shared_one_and_each_file_is_optional() {
    let site = Site::sqlite();
    site.write(
        "configs/sharedconfig.ini",
        format!(
            "{}max_memory_mb=1\nworker_nice=1\nworker_threads=3\nmax_model_bricks=7\n",
            site.db.settings
        ),
    );
    let start = || {
        let mut command = site.command();
        command.envs([
            ("DLU_CONFIG_DIR", "configs"),
            ("PORT", "0"),
            ("LISTEN_IP", "127.0.0.1"),
            ("CONSOLE_LISTEN", ""),
            ("MAX_MEMORY_MB", "3"),
        ]);
        let server = Server::start(command);
        let figures = [
            "/limits/maxMemoryBytes",
            "/limits/nice",
            "/workers",
            "/limits/maxModelBricks",
        ]
        .map(|pointer| server.status().pointer(pointer).unwrap().as_u64().unwrap());
        assert!(!server.log().contains("The console is on"));
        server.stop(&[]);
        figures
    };
    assert_eq!(start(), [3 << 20, 1, 3, 7]);
    site.write(
        "configs/ugcconfig.ini",
        "\u{feff}max_memory_mb=2\r\n  Worker_Nice = 2 \r\nworker_nice=9\r\n# worker_threads=9\r\nmax_model_bricks=\r\n",
    );
    assert_eq!(start(), [3 << 20, 2, 3, 0]);
}

#[test]
fn mistakes_give_warnings_that_name_key_value_and_remedy_and_secrets_stay_out_of_the_log() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start_with("pause_hours=6pm ao_sample=9 worker_nice=30 icon_ambient=0.2 optimize_resolution=512 denoise=oidn processor=native metrics_token=hunter2");
    site.db.settle();
    assert_eq!(
        server.get(&format!("/files/model/{ID}/stats.json")).json()["settings"]["hsrResolution"],
        512
    );
    let log = server.log();
    for expected in [
        "ugcconfig.ini:1: pause_hours = \"6pm\": expected two hours from 0 to 23",
        "unknown key \"ao_sample\"; did you mean \"ao_samples\"?",
        "worker_nice = \"30\": expected a whole number from 0 to 19",
        "icon_ambient is retired and has no effect; its successor is icon_world_light",
        "back end: denoise, processor",
        "metrics_token = <HIDDEN>",
    ] {
        assert_eq!(log.matches(expected).count(), 1, "{expected}");
    }
    server.stop(&["pause_hours", "ao_sample", "worker_nice"]);
    let (name, _) = site.files("logs/UgcServer").remove(0);
    let file = fs::read_to_string(site.path(&name)).unwrap();
    assert!(
        name.strip_prefix("logs/UgcServer/UgcServer_")
            .unwrap()
            .strip_suffix(".log")
            .unwrap()
            .parse::<u64>()
            .is_ok()
    );
    assert!(
        file.starts_with(&log)
            && !file.contains("hunter2")
            && !file.contains("some_other_servers_key")
    );
    assert!(file.lines().all(|line| {
        line[..19].replace(|character: char| character.is_ascii_digit(), "0")
            == "[00-00-00 00:00:00 "
    }));
}

#[test]
fn habits_from_other_programs_settings_are_pointed_out() {
    let site = Site::sqlite();
    site.write("ugcconfig.ini", "port=0\nlisten_ip=127.0.0.1\nconsole_listen=\nclient_path=/ugc # mine\nugc_output_dir=~/ugc\nshader_opaque=\"01\"\nclient_location=\"res\"\nmetrics_token=a #b");
    let (code, report, _) = site.run(&["doctor"]);
    assert!(
        [
            "a comment after a value",
            "~ is not your home",
            "quotes are part"
        ]
        .iter()
        .all(|words| report.matches(words).count() == 1)
            && code == 0,
        "{report}"
    );
    fs::rename(site.path("ugcconfig.ini"), site.path("ugcconfig.ini.txt")).unwrap();
    assert!(
        site.run(&["make-modular", "1", "out"])
            .2
            .contains("rename it to ugcconfig.ini")
    );
}

#[test]
fn old_logs_are_pruned_oldest_first() {
    let site = Site::sqlite();
    site.write("logs/UgcServer/notes.txt", "");
    for start in [9, 10, 11] {
        fs::File::create(site.path(&format!("logs/UgcServer/UgcServer_{start}.log")))
            .unwrap()
            .set_len(30 << 20)
            .unwrap();
    }
    site.start().stop(&[]);
    assert_eq!(
        [
            "UgcServer_9.log",
            "UgcServer_10.log",
            "UgcServer_11.log",
            "notes.txt"
        ]
        .map(|name| site.path("logs/UgcServer").join(name).exists()),
        [false, true, true, true]
    );
}

#[test]
fn a_wrong_set_up_stops_the_start_names_its_key_and_fails_no_row() {
    let (site, taken) = (Site::sqlite(), TcpListener::bind("127.0.0.1:0").unwrap());
    site.db.add_model(ID, &model(1, 21));
    site.write("bare/res/cdclient.fdb", "");
    site.write("empty.sqlite", "");
    for (setting, key, tried) in [
        ("client_location=nowhere", "client_location", "nowhere"),
        (
            "client_location=logs",
            "client_location",
            "tried client/ with versions/",
        ),
        (
            "client_location=bare",
            "client_location",
            "has no brickprimitives",
        ),
        (
            "sqlite_database_path=missing.sqlite",
            "sqlite_database_path",
            "missing.sqlite",
        ),
        (
            "sqlite_database_path=empty.sqlite",
            "sqlite_database_path",
            "has no table ugc",
        ),
        (
            "sqlite_database_path=ugcconfig.ini",
            "sqlite_database_path",
            "not a database",
        ),
        ("database_type=mysql", "mysql_host", "database_type=sqlite"),
        (
            "ugc_output_dir=UgcServer/inside",
            "ugc_output_dir",
            "inside",
        ),
        ("console_listen=0.0.0.0:0", "console_key", "players' names"),
        (
            &format!("port={}", taken.local_addr().unwrap().port()),
            "port",
            "in use",
        ),
    ] {
        site.configure(setting);
        let (code, _, error) = site.run(&[]);
        assert!(
            code == 1 && error.contains(key) && error.contains(tried),
            "{setting}: {error}"
        );
        let (code, report, _) = site.run(&["doctor"]);
        assert!(
            code == 1
                && report
                    .lines()
                    .any(|line| line.starts_with("ERROR") && line.contains(key)),
            "{setting}: {report}"
        );
    }
    assert!(
        site.db.select("is_optimized", "ugc") == ["0"] && !site.path("missing.sqlite").exists()
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn ini_entries_round_trip_and_damage_panics_no_reader(entries in prop::collection::btree_map("[a-z_]{1,9}", "[!-~]{0,9}", 1..6), cut: prop::sample::Index, byte: u8) {
        let mut bytes: Vec<u8> = entries.iter().flat_map(|(key, value)| format!("# {key}\r\n {key}\t= {value}\r\n").into_bytes()).collect();
        let parsed = ini::parse(&bytes).unwrap();
        prop_assert!(parsed.iter().all(|entry| entry.description == entry.key));
        prop_assert_eq!(parsed.into_iter().map(|entry| (entry.key, entry.value)).collect::<Vec<_>>(), entries.clone().into_iter().collect::<Vec<_>>());
        *cut.get_mut(&mut bytes) = byte;
        let server = boot_cfg::Server { host: "localhost".into(), port: 2008, client_path: "/ugc".into(), makes_physics: false, worlds_answer: true };
        for damaged in [&bytes[..], &bytes[..cut.index(bytes.len())]] {
            prop_assert!(ini::parse(damaged).is_none_or(|parsed| parsed.len() <= entries.len() + 1));
            let mut findings = boot_cfg::Findings::default();
            boot_cfg::check(damaged, &server, &mut findings);
            prop_assert!(findings.0.iter().any(|finding| finding.level == boot_cfg::Level::Error));
        }
    }
}

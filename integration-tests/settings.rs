//! Where settings come from, what the server says about mistakes in them, and its log files.

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpListener;

use proptest::prelude::*;
use proptest::sample::Index;
use ugc_server::boot_cfg::{self, Findings, Level};
use ugc_server::settings::{ini, reference};

use crate::harness::{Finished, ID, Server, Site, assert_contains, assert_lacks, http, model};
use crate::requirements::seeded;

const MIB: u64 = 1 << 20;

#[test]
fn the_sample_file_and_the_reference_are_those_of_the_declarations() {
    assert_is_up_to_date("conf/ugcconfig.ini", &reference::sample_ini());
    assert_is_up_to_date("docs/settings.md", &reference::markdown());

    let site = Site::sqlite();
    site.write("ugcconfig.ini", reference::sample_ini());
    site.write("a.sd0", model(1, 21));
    let Finished { errors, .. } = site.run(&["make-model", "a.sd0", "out"]);
    assert_eq!(errors, "", "the sample file gives no remark");
}

#[test]
fn lines_that_are_added_to_the_sample_count_and_so_do_its_own_without_their_marks() {
    let site = Site::sqlite();
    let ours = String::from_utf8(site.read("ugcconfig.ini")).unwrap();
    let sample = reference::sample_ini();
    site.write("ugcconfig.ini", format!("{sample}{ours}worker_nice=19\n"));
    let server = site.start();
    assert_eq!(server.status()["limits"]["nice"], 19);
    server.stop(&[]);

    let uncommented = sample.replace("\n# ", "\n\t# ").replace("\n#", "\n");
    assert_contains(&uncommented, "\nworker_nice=0\n");
    site.write("ugcconfig.ini", uncommented);
    site.write("a.sd0", model(1, 21));
    assert_eq!(site.run(&["make-model", "a.sd0", "out"]).errors, "");
}

#[test]
fn lines_without_effect_are_named_by_the_log_the_doctor_and_the_console() {
    let site = Site::sqlite();
    site.configure_lines(
        "max_cpu_percent=0\nmetrics_token=first\nmax_attempts=2\nmax_memory_mb 500\n\
         MAX_CPU_PERCENT=25\nmetrics_token=second\nmax_attempts=2",
    );
    let shared = format!("max_attempts=9\nother=1\nother=2\n{}", site.db.settings);
    site.write("sharedconfig.ini", shared);
    let server = site.start();
    assert_eq!(server.status()["limits"]["maxCpus"], 0.0);
    let in_console = http::get(server.console(), "/api/settings").json();
    let in_console = in_console["remarks"].to_string().replace('\\', "");
    let log = server.stop(&["has no effect"]);

    for text in [log, site.run(&["doctor"]).output, in_console] {
        for words in [
            "ugcconfig.ini:5: max_cpu_percent = \"25\" has no effect, since line 1 has \
             max_cpu_percent = \"0\"",
            "ugcconfig.ini:6: metrics_token = <HIDDEN> has no effect, since line 2",
            "ugcconfig.ini:7: max_attempts repeats line 3",
            "ugcconfig.ini:4: this line has no effect",
            "sharedconfig.ini:1: max_attempts = \"9\" does not count for this server, since \
             ugcconfig.ini:3",
        ] {
            assert_contains(&text, words);
        }
        assert_lacks(&text, "\"second\"");
        assert_lacks(&text, "sharedconfig.ini:3");
    }
}

/// `UGC_BLESS` has the file written first, except in CI.
pub fn assert_is_up_to_date(name: &str, generated: &str) {
    let path = format!("{}/../{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UGC_BLESS").is_some() && std::env::var_os("CI").is_none() {
        fs::write(&path, generated).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap();
    assert!(
        committed == generated,
        "{name} is out of date; run this test with UGC_BLESS=1"
    );
}

#[test]
fn the_environment_beats_our_file_which_beats_the_shared_one_and_each_file_is_optional() {
    let site = Site::sqlite();
    let shared = "max_memory_mb=1\nworker_nice=1\nworker_threads=3\nmax_model_bricks=7\n";
    site.write(
        "configs/sharedconfig.ini",
        format!("{}{shared}", site.db.settings),
    );
    let status = status_with_environment(&site);
    assert_eq!(status["limits"]["maxMemoryBytes"], 3 * MIB);
    assert_eq!(status["limits"]["nice"], 1);
    assert_eq!(status["workers"], 3);
    assert_eq!(status["limits"]["maxModelBricks"], 7);

    site.write(
        "configs/ugcconfig.ini",
        "\u{feff}max_memory_mb=2\r\n  Worker_Nice = 2 \r\n\
         worker_nice=9\r\n\
         # worker_threads=9\r\n\
         max_model_bricks=\r\n",
    );
    let status = status_with_environment(&site);
    assert_eq!(status["limits"]["maxMemoryBytes"], 3 * MIB);
    assert_eq!(status["limits"]["nice"], 2, "the first of two counts");
    assert_eq!(status["workers"], 3);
    assert_eq!(
        status["limits"]["maxModelBricks"], 0,
        "an empty value hides the shared file's"
    );
}

/// The `/status` of a server that reads its files from `configs`.
fn status_with_environment(site: &Site) -> serde_json::Value {
    let mut command = site.command();
    command.envs([
        ("DLU_CONFIG_DIR", "configs"),
        ("PORT", "0"),
        ("LISTEN_IP", "127.0.0.1"),
        ("CONSOLE_LISTEN", ""),
        ("MAX_MEMORY_MB", "3"),
    ]);
    let server = Server::start(command);
    let status = server.status();
    assert!(!server.log().contains("The console is on"));
    server.stop(&["worker_nice = \"9\" has no effect"]);
    status
}

#[test]
fn mistakes_give_warnings_that_name_key_value_and_remedy_and_secrets_stay_out_of_the_log() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start_with(
        "pause_hours=6pm ao_sample=9 worker_nice=30 icon_ambient=0.2 optimize_resolution=512 \
         denoise=oidn processor=native metrics_token=hunter2",
    );
    site.db.settle();
    let stats = server.get(&format!("/files/model/{ID}/stats.json")).json();
    assert_eq!(stats["settings"]["hsrResolution"], 512);

    let printed = server.log();
    for expected in [
        "ugcconfig.ini:1: pause_hours = \"6pm\": expected two hours from 0 to 23",
        "unknown key \"ao_sample\"; did you mean \"ao_samples\"?",
        "worker_nice = \"30\": expected a whole number from 0 to 19",
        "icon_ambient is retired and has no effect; its successor is icon_world_light",
        "back end: denoise, processor",
        "metrics_token = <HIDDEN>",
    ] {
        assert_eq!(printed.matches(expected).count(), 1, "{expected}");
    }
    server.stop(&["pause_hours", "ao_sample", "worker_nice"]);

    let logged = read_log_file(&site);
    assert!(logged.starts_with(&printed), "{logged}");
    assert!(!logged.contains("hunter2"), "{logged}");
    assert!(!logged.contains("some_other_servers_key"), "{logged}");
    for line in logged.lines() {
        let shape = line.replace(|character: char| character.is_ascii_digit(), "0");
        assert!(shape.starts_with("[00-00-00 00:00:00 "), "{line}");
    }
}

/// Also checks that it is named as DLU's dashboard expects.
fn read_log_file(site: &Site) -> String {
    let mut logs = fs::read_dir(site.path("logs/UgcServer")).unwrap();
    let log = logs.next().unwrap().unwrap();
    let name = log.file_name().into_string().unwrap();
    let start = name.strip_prefix("UgcServer_").unwrap();
    let start = start.strip_suffix(".log").unwrap();
    assert!(start.parse::<u64>().is_ok(), "{name}");
    fs::read_to_string(log.path()).unwrap()
}

#[test]
fn habits_from_other_programs_settings_are_pointed_out() {
    let site = Site::sqlite();
    site.write(
        "ugcconfig.ini",
        "port=0\n\
         listen_ip=127.0.0.1\n\
         console_listen=\n\
         client_path=/ugc # mine\n\
         ugc_output_dir=~/ugc\n\
         shader_opaque=\"01\"\n\
         client_location=\"res\"\n\
         metrics_token=a #b",
    );
    let doctor = site.run(&["doctor"]);
    doctor.assert_code(0);
    let report = doctor.output;
    for advice in [
        "a comment after a value",
        "~ is not your home",
        "quotes are part",
    ] {
        assert_eq!(report.matches(advice).count(), 1, "{advice}: {report}");
    }

    fs::rename(site.path("ugcconfig.ini"), site.path("ugcconfig.ini.txt")).unwrap();
    let Finished { errors, .. } = site.run(&["make-modular", "1", "out"]);
    assert!(errors.contains("rename it to ugcconfig.ini"), "{errors}");
}

/// A comment with a Windows-1252 apostrophe, pasted into a UTF-8 file, must not turn the other
/// lines' letters into two each.
#[test]
fn a_byte_that_is_not_utf_8_spoils_only_itself() {
    let mut bytes = b"# the operator\x92s folder\n".to_vec();
    bytes.extend("ugc_output_dir=ugc-größe\n".as_bytes());
    let entries = ini::parse(&bytes).unwrap().entries;
    assert_eq!(entries[0].value, "ugc-größe");
    assert_eq!(entries[0].description, "the operator\u{fffd}s folder");

    let site = Site::sqlite();
    bytes.extend(fs::read(site.path("ugcconfig.ini")).unwrap());
    site.write("ugcconfig.ini", bytes);
    site.start().stop(&[]);
    assert!(site.path("ugc-größe").is_dir());
}

#[test]
fn a_value_that_is_not_utf_8_gets_a_warning_which_quotes_no_secret() {
    let site = Site::sqlite();
    let mut bytes = b"metrics_token=geheim\xe4\n".to_vec();
    bytes.extend(site.read("ugcconfig.ini"));
    site.write("ugcconfig.ini", bytes);
    let warning = "ugcconfig.ini:1: metrics_token has a byte that is not UTF-8";
    let log = site.start().stop(&[warning]);
    assert!(log.contains(warning), "{log}");
    assert!(!log.contains("geheim"), "{log}");
}

#[test]
fn a_second_byte_order_mark_is_not_part_of_the_first_key() {
    let entries = ini::parse("\u{feff}\u{feff}port=1".as_bytes())
        .unwrap()
        .entries;
    assert_eq!(entries[0].key, "port");
}

#[test]
fn nuls_are_padding_at_the_end_of_a_file_and_a_sign_of_binary_data_before_it() {
    let entries = ini::parse(b"port=1\0\0").unwrap().entries;
    assert_eq!(entries[0].value, "1");
    assert_eq!(ini::parse(b"port=1\0\nnet_port=2"), None);

    let boot_cfg = b"UGCSERVERIP=0:localhost,\nUGCSERVERPORT=1:2008,\nUGCSERVERDIR=0:/ugc,\0\0";
    assert_eq!(count_errors_as_boot_cfg(boot_cfg), 0);
}

#[test]
fn the_doctor_begins_each_line_with_its_key_once() {
    let site = Site::sqlite();
    site.configure("client_location=nowhere sqlite_database_path=missing.sqlite ugc=1");
    let report = site.run(&["doctor"]).output;
    for beginning in [
        "ERROR   client_location = \"nowhere\": ",
        "ERROR   sqlite_database_path: there is no file ",
        // That this message happens to begin with the key's letters does not name the key.
        "warning ugc: ugcconfig.ini:3: unknown key \"ugc\"",
    ] {
        let has_line = report.lines().any(|line| line.starts_with(beginning));
        assert!(has_line, "{beginning}: {report}");
    }
}

#[test]
fn old_logs_are_pruned_oldest_first() {
    let site = Site::sqlite();
    let log = |start: u32| site.path(&format!("logs/UgcServer/UgcServer_{start}.log"));
    site.write("logs/UgcServer/notes.txt", "");
    for start in [9, 10, 11] {
        let file = fs::File::create(log(start)).unwrap();
        file.set_len(30 * MIB).unwrap();
    }
    site.start().stop(&[]);
    assert!(!log(9).exists());
    assert!(log(10).exists());
    assert!(log(11).exists());
    assert!(site.path("logs/UgcServer/notes.txt").exists());
}

#[test]
fn a_wrong_set_up_stops_the_start_names_its_key_and_fails_no_row() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    site.write("bare/res/cdclient.fdb", "");
    site.write("empty.sqlite", "");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken_port = listener.local_addr().unwrap().port().to_string();

    for (key, value, words) in [
        ("client_location", "nowhere", "nowhere"),
        ("client_location", "logs", "tried client/ with versions/"),
        ("client_location", "bare", "has no brickprimitives"),
        ("sqlite_database_path", "missing.sqlite", "missing.sqlite"),
        ("sqlite_database_path", "empty.sqlite", "has no table ugc"),
        ("sqlite_database_path", "ugcconfig.ini", "not a database"),
        ("ugc_output_dir", "UgcServer/inside", "inside"),
        ("port", &taken_port, "in use"),
        ("listen_ip", "127.0.0.1:2008", "expected an IP address"),
        ("listen_ip", "127.0.0,1", "expected an IP address"),
        ("mysql_tls", "verify", "expected "),
    ] {
        assert_is_refused(&site, &format!("{key}={value}"), key, words);
    }
    // These are mended by another key than the one that was set.
    for (setting, key, words) in [
        ("database_type=mysql", "mysql_host", "database_type=sqlite"),
        ("console_listen=0.0.0.0:0", "console_key", "players' names"),
    ] {
        assert_is_refused(&site, setting, key, words);
    }
    assert_eq!(site.db.select("is_optimized", "ugc"), ["0"]);
    assert!(!site.path("missing.sqlite").exists());
}

/// With `setting` the server must not start, and must name `key` and say `words`. The doctor must
/// find an error for the same key.
fn assert_is_refused(site: &Site, setting: &str, key: &str, words: &str) {
    site.configure(setting);
    let Finished { code, errors, .. } = site.run(&[]);
    assert_eq!(code, 1, "{setting}: {errors}");
    assert!(errors.contains(key), "{setting}: {errors}");
    assert!(errors.contains(words), "{setting}: {errors}");

    let doctor = site.run(&["doctor"]);
    doctor.assert_code(1);
    let report = doctor.output;
    let mut error_lines = report.lines().filter(|line| line.starts_with("ERROR"));
    assert!(
        error_lines.any(|line| line.contains(key)),
        "{setting}: {report}"
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn ini_entries_round_trip_and_damage_panics_no_reader(
        written in prop::collection::btree_map("[a-z_]{1,9}", "[!-~]{0,9}", 1..6),
        damaged_at: Index,
        damage: u8,
    ) {
        let mut bytes = ini_file(&written);
        let entries = ini::parse(&bytes).unwrap().entries;
        prop_assert_eq!(entries.len(), written.len());
        for (entry, (key, value)) in entries.iter().zip(&written) {
            prop_assert_eq!(&entry.key, key);
            prop_assert_eq!(&entry.value, value);
            prop_assert_eq!(&entry.description, key);
        }

        let position = damaged_at.index(bytes.len());
        bytes[position] = damage;
        for damaged in [&bytes[..], &bytes[..position]] {
            let entries = ini::parse(damaged).unwrap_or_default().entries;
            prop_assert!(entries.len() <= written.len() + 1);
            prop_assert!(count_errors_as_boot_cfg(damaged) > 0);
        }
    }
}

/// Each key is also the comment above its line.
fn ini_file(values: &BTreeMap<String, String>) -> Vec<u8> {
    let mut text = String::new();
    for (key, value) in values {
        text += &format!("# {key}\r\n {key}\t= {value}\r\n");
    }
    text.into_bytes()
}

fn count_errors_as_boot_cfg(bytes: &[u8]) -> usize {
    let server = boot_cfg::Server {
        host: Some("localhost".into()),
        port: 2008,
        client_path: "/ugc".into(),
        makes_physics: false,
        worlds_answer: true,
    };
    let mut findings = Findings::default();
    boot_cfg::check(bytes, &server, &mut findings);
    findings.count(Level::Error)
}

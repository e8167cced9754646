//! The binary's commands other than serving.

use std::fs;

use ugc_core::fixtures::CARS;

use crate::harness::State::{Done, Failed, Pending};
use crate::harness::{
    Diagnosis, ID, RED, Row, Server, Site, assert_contains, assert_same_bytes, free_port, http,
    model,
};

#[test]
fn make_model_needs_no_database_or_ini_file_and_gives_a_servers_bytes() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(3, RED));
    site.make_all(&[]);
    fs::remove_file(site.path("ugcconfig.ini")).unwrap();
    fs::remove_file(site.path("sharedconfig.ini")).unwrap();
    site.write("a.sd0", model(3, RED));

    let made = site.run_line(&format!(
        "--make-model a.sd0 new/folder embree off --id {ID}"
    ));
    made.assert_code(0);
    assert_eq!(made.output.lines().count(), 1, "{}", made.output);
    assert_contains(&made.output, "3 bricks");
    assert!(
        made.errors.starts_with("notice: ignored"),
        "{}",
        made.errors
    );
    for entry in fs::read_dir(site.folder(ID)).unwrap() {
        let stored = entry.unwrap().path();
        let name = stored.file_name().unwrap().to_str().unwrap();
        // The first has timings. The others differ since the command writes the unlit mesh whole.
        if !["stats.json", "manifest.json", "model.noao.nif.delta"].contains(&name) {
            let content = site.read(&format!("new/folder/{name}"));
            assert_same_bytes(&content, &fs::read(&stored).unwrap());
        }
    }

    let with_physics = site.run_line("make-model a.sd0 physics --set make_physics=1");
    with_physics.assert_code(0);
    assert!(site.path("physics/model.hkx.gz").exists());
    site.run(&["--make-modular", CARS[0], "car"]).assert_code(0);
    assert!(site.path("car/icon.dds.gz").exists());

    check_that_mistakes_are_named_and_write_nothing(&site);
}

fn check_that_mistakes_are_named_and_write_nothing(site: &Site) {
    for (line, complaint) in [
        (
            "make-model missing.lxfml out",
            "missing.lxfml: cannot read it",
        ),
        ("--make-model a.sd0 out cuda", "cuda"),
        ("make-model a.sd0 out --set lod=0", "did you mean \"lods\"?"),
        (
            "make-model a.sd0 out --set lods=9",
            "expected levels from 0 to 3",
        ),
        ("--make-modular 1:5 out", "LOT 5"),
    ] {
        let refused = site.run_line(line);
        refused.assert_code(1);
        assert_contains(&refused.errors, complaint);
        assert!(!site.path("out").exists(), "{line}");
    }
}

#[test]
fn help_version_and_completions_print() {
    let site = Site::sqlite();
    for (line, expected) in [
        ("--help", "make-model"),
        ("demo --help", "--once"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("completions bash", "--boot-cfg"),
    ] {
        let printed = site.run_line(line);
        printed.assert_code(0);
        assert_contains(&printed.output, expected);
    }
}

#[test]
fn the_demo_prints_its_console_first_and_makes_everything() {
    const CONSOLE_LINE: &str = "Console: http://127.0.0.1:";
    let site = Site::sqlite();
    let demo = site.run_line("demo --once --keep kept");
    demo.assert_code(0);
    assert!(demo.output.starts_with(CONSOLE_LINE), "{}", demo.output);
    assert_contains(&demo.output, "[6/6]");
    let icons_in = |folder| site.files_ending_in(folder, "/icon.png").len();
    assert_eq!(
        icons_in("kept/ugc/models") + icons_in("kept/ugc/modular"),
        6
    );

    let into_the_same_folder = site.run_line("demo --once --keep kept");
    assert_contains(&into_the_same_folder.errors, "is not empty");

    site.write("own.sd0", model(2, RED));
    let mut command = site.command();
    command
        .arg("demo")
        .arg("--client")
        .arg(site.path("res"))
        .arg(site.path("own.sd0"));
    let with_own_model = Server::spawn(command);
    with_own_model.wait_for_log("All done");
    let console = with_own_model.port_after(CONSOLE_LINE);
    let page = http::get(console, "/api/items").json();
    assert_eq!(page["items"][0]["state"], "done");
    with_own_model.stop(&[]);
}

on_both_engines!(remake_resets_what_it_is_told_to);
fn remake_resets_what_it_is_told_to(site: Site) {
    site.db.add_brick(1);
    site.db.add_model(2, b"noise");
    site.db.add_build(3, CARS[0]);
    site.make_all(&["failed: "]);
    for (line, code, expected_states) in [
        ("remake", 1, [Done, Failed, Done]),
        ("remake 1 9", 1, [Done, Failed, Done]),
        ("remake --failed", 0, [Done, Pending, Done]),
        ("remake 3", 0, [Done, Pending, Pending]),
        ("remake --all", 0, [Pending, Pending, Pending]),
    ] {
        assert_eq!(site.run_line(line).code, code, "{line}");
        let states = [1, 2, 3].map(|id| site.db.row(id).state);
        assert_eq!(states, expected_states, "{line}");
    }
    assert_eq!(site.db.row(2), Row::UNTRIED);
}

on_both_engines!(the_doctor_changes_nothing_and_tells_errors_from_warnings);
fn the_doctor_changes_nothing_and_tells_errors_from_warnings(site: Site) {
    let port = free_port();
    site.configure(&format!("port={port} ao_sample=3"));
    let diagnosis = Diagnosis::of(&site, "doctor --json");
    diagnosis.assert_is(0, "is stock");
    diagnosis.assert_is(0, "warning master_link");
    diagnosis.assert_is(0, "did you mean \"ao_samples\"");
    let new_column = site.db.try_select(&["ugc.process_attempts"], "ugc");
    assert!(new_column.is_err(), "the doctor has added columns");
    assert!(!site.path("ugc").exists());
    assert!(!site.path("logs").exists());

    check_boot_cfg_findings(&site, &diagnosis.boot_cfg, port);

    let server = site.start();
    let beside_a_server = Diagnosis::of(&site, "doctor --json");
    beside_a_server.assert_is(0, "warning port a UGC server is already running");
    server.stop(&["ao_sample"]);

    site.configure("max_cpu_percent=half");
    Diagnosis::of(&site, "doctor --json").assert_is(1, "error max_cpu_percent");
}

/// `good` is the file that the doctor itself recommends.
fn check_boot_cfg_findings(site: &Site, good: &str, port: u16) {
    let diagnose = |content: &str| {
        site.write("boot.cfg", content);
        Diagnosis::of(site, "doctor --json --boot-cfg boot.cfg")
    };
    diagnose(good).assert_is(0, "as without a UGC server");
    diagnose("").assert_is(1, "it has no entries");

    let first_line_without_comma = good.replacen(",\r", "\r", 1);
    let complaint = "line 1, \"UGCUSE3DSERVICES=7:0\", lacks its trailing comma";
    diagnose(&first_line_without_comma).assert_is(1, complaint);
    let harmless_last_line = format!("{good}TRACK_DSK_USAGE=7:1");
    diagnose(&harmless_last_line).assert_is(0, "the last, has no trailing comma");
    let needed_last_line = good.trim_end_matches([',', '\r', '\n']);
    diagnose(needed_last_line).assert_is(1, "lacks its trailing comma");

    for (right, wrong, complaint) in [
        ("IP=0:", "IP=0:http://", "without http://, a port"),
        ("7:0", "7:1", "will see no models"),
        (&port.to_string(), "80", "error UGCSERVERPORT"),
        ("0:/ugc", "0:/other", "error UGCSERVERDIR"),
    ] {
        diagnose(&good.replace(right, wrong)).assert_is(1, complaint);
    }
}

use std::fs;

use serde_json::Value;
use ugc_core::bricks::builtin::CARS;

use crate::harness::{ID, Server, Site, http, model};

#[test]
fn make_model_needs_no_database_or_ini_file_and_gives_a_servers_bytes() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(3, 21));
    let server = site.start();
    site.db.settle();
    server.stop(&[]);
    ["ugcconfig.ini", "sharedconfig.ini"]
        .into_iter()
        .for_each(|name| fs::remove_file(site.path(name)).unwrap());
    site.write("a.sd0", model(3, 21));
    let (code, summary, notices) = site.run(&[
        "--make-model",
        "a.sd0",
        "new/folder",
        "embree",
        "off",
        "--id",
        &ID.to_string(),
    ]);
    assert!(
        code == 0
            && summary.lines().count() == 1
            && summary.contains("3 bricks")
            && notices.starts_with("notice: ignored"),
        "{summary}{notices}"
    );
    for entry in fs::read_dir(site.folder(ID)).unwrap().flatten() {
        assert!(
            fs::read(site.path("new/folder").join(entry.file_name())).unwrap()
                == fs::read(entry.path()).unwrap()
                || entry.file_name() == "stats.json"
        );
    }
    assert_eq!(
        site.run(&["make-model", "a.sd0", "physics", "--set", "make_physics=1"])
            .0
            + site.run(&["--make-modular", CARS[0], "car"]).0,
        0
    );
    assert!(site.path("physics/model.hkx.gz").exists() && site.path("car/icon.dds.gz").exists());

    for (arguments, named) in [
        (
            &["make-model", "missing.lxfml", "out"][..],
            "missing.lxfml: cannot read it",
        ),
        (&["--make-model", "a.sd0", "out", "cuda"], "cuda"),
        (
            &["make-model", "a.sd0", "out", "--set", "lod=0"],
            "did you mean \"lods\"?",
        ),
        (
            &["make-model", "a.sd0", "out", "--set", "lods=9"],
            "expected levels from 0 to 3",
        ),
        (&["--make-modular", "1:5", "out"], "LOT 5"),
    ] {
        let (code, _, error) = site.run(arguments);
        assert!(
            code == 1 && error.contains(named) && !site.path("out").exists(),
            "{error}"
        );
    }
}

#[test]
fn help_version_and_completions_print() {
    let site = Site::sqlite();
    for (arguments, expected) in [
        (&["--help"][..], "make-model"),
        (&["demo", "--help"], "--once"),
        (&["--version"], env!("CARGO_PKG_VERSION")),
        (&["completions", "bash"], "--boot-cfg"),
    ] {
        let (code, output, _) = site.run(arguments);
        assert!(code == 0 && output.contains(expected), "{arguments:?}");
    }
}

#[test]
fn the_demo_prints_its_console_first_and_makes_everything() {
    let site = Site::sqlite();
    let (code, output, _) = site.run(&["demo", "--once", "--keep", "kept"]);
    assert!(
        code == 0 && output.starts_with("Console: http://127.0.0.1:") && output.contains("[6/6]"),
        "{output}"
    );
    assert_eq!(
        site.files("kept/ugc")
            .iter()
            .filter(|(name, _)| name.ends_with("icon.png"))
            .count(),
        6
    );
    assert!(
        site.run(&["demo", "--once", "--keep", "kept"])
            .2
            .contains("is not empty")
    );

    site.write("own.sd0", model(2, 21));
    let mut command = site.command();
    command
        .arg("demo")
        .arg("--client")
        .arg(site.path("res"))
        .arg(site.path("own.sd0"));
    let demo = Server::spawn(command);
    demo.wait_for_log("All done");
    assert_eq!(
        http::get(demo.port_after("Console: http://127.0.0.1:"), "/api/items").json()["items"][0]["state"],
        "done"
    );
    demo.stop(&[]);
}

#[test]
fn convert_goes_on_past_a_bad_file_and_gives_each_input_a_folder_of_its_own() {
    let site = Site::sqlite();
    for (bricks, name) in (1..).zip(["in/a/Car.sd0", "in/b/car.SD0", "in/car-2.lxfml"]) {
        site.write(name, model(bricks, 21));
    }
    site.write("in/broken.lxf", "PK");
    site.write("in/notes.txt", "not a model");
    let (code, output, _) = site.run(&[
        "convert",
        "in",
        "in/a/Car.sd0",
        "--out",
        "out",
        "--hkx",
        "--json",
        "--set",
        "icon_size=64",
    ]);
    let report: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(
        (code, &report["converted"], &report["failed"]),
        (1, &3.into(), &1.into())
    );
    assert!(
        report["models"][2]["error"]
            .as_str()
            .unwrap()
            .contains("zip is damaged")
    );
    for (bricks, folder) in (1..).zip(["Car", "car-2", "car-2-2"]) {
        let read = |name: &str| fs::read(site.path(&format!("out/{folder}/{name}"))).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&read("stats.json")).unwrap()["bricks"],
            bricks
        );
        assert!(
            read("model.nif").starts_with(b"Gamebryo")
                && read("model.glb").starts_with(b"glTF")
                && read("model.hkx")[0] == 0x57
                && read("icon.dds").len() == 128 + 64 * 64
        );
    }
    assert_eq!(site.run(&["convert", "in/a", "--out", "out"]).0, 0);
}

on_both_engines! {
    fn remake_resets_what_it_is_told_to(site) {
        site.db.add_model(1, &model(1, 21));
        site.db.add_model(2, b"noise");
        site.db.add_build(3, CARS[0]);
        let server = site.start();
        site.db.settle();
        server.stop(&["failed: "]);
        for (arguments, code, states) in [(&["remake"][..], 1, "121"), (&["remake", "1", "9"], 1, "121"), (&["remake", "--failed"], 0, "101"), (&["remake", "3"], 0, "100"), (&["remake", "--all"], 0, "000")] {
            assert_eq!((site.run(arguments).0, [1, 2, 3].map(|id| site.db.row(id).remove(0)).iter().collect::<String>()), (code, states.into()), "{arguments:?}");
        }
        assert_eq!(site.db.row(2), "0|0|");
    }

    fn the_doctor_changes_nothing_and_tells_errors_from_warnings(site) {
        let port = crate::harness::free_port();
        site.configure(&format!("port={port} ao_sample=3"));
        let doctor = |arguments: &[&str]| {
            let (code, output, _) = site.run(&[&["doctor", "--json"], arguments].concat());
            let report: Value = serde_json::from_str(&output).unwrap();
            let line = |finding: &Value| ["level", "key", "message"].map(|field| finding[field].as_str().unwrap()).join(" ") + "\n";
            (code, report["findings"].as_array().unwrap().iter().map(line).collect::<String>(), report["bootCfg"].clone())
        };
        let (code, findings, lines) = doctor(&[]);
        assert!(code == 0 && findings.contains("is stock") && findings.contains("warning master_link") && findings.contains("did you mean \"ao_samples\""), "{findings}");
        assert!(site.db.try_select("ugc.process_attempts", "ugc").is_none() && !site.path("ugc").exists() && !site.path("logs").exists());

        let good = lines.as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned() + "\r\n").collect::<String>();
        for (content, code, expected) in [
            (good.clone(), 0, "as without a UGC server"),
            (good.replacen(",\r", "\r", 1), 1, "line 1, \"UGCUSE3DSERVICES=7:0\", lacks its trailing comma"),
            (good.clone() + "TRACK_DSK_USAGE=7:1", 0, "the last, has no trailing comma"),
            (good.trim_end_matches([',', '\r', '\n']).into(), 1, "lacks its trailing comma"),
            (good.replace("IP=0:", "IP=0:http://"), 1, "without http:// or a port"),
            (String::new(), 1, "it has no entries"),
            (good.replace("7:0", "7:1"), 1, "will see no models"),
            (good.replace(&port.to_string(), "80"), 1, "error UGCSERVERPORT"),
            (good.replace("0:/ugc", "0:/other"), 1, "error UGCSERVERDIR"),
        ] {
            site.write("boot.cfg", content);
            let (found_code, findings, _) = doctor(&["--boot-cfg", "boot.cfg"]);
            assert!(found_code == code && findings.contains(expected), "{findings}");
        }

        let server = site.start();
        assert!(matches!(doctor(&[]), (0, findings, _) if findings.contains("warning port a UGC server is already running")));
        server.stop(&["ao_sample"]);
        site.configure("max_cpu_percent=half");
        assert!(matches!(doctor(&[]), (1, findings, _) if findings.contains("error max_cpu_percent")));
    }
}

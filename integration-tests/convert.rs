//! `convert`: its folders, its options, and what it skips.

use std::fs;

use serde_json::{Value, json};
use ugc_core::fixtures::Kind;
use ugc_core::fixtures::models::Builder;
use ugc_core::formats::{lxfml, nif};

use crate::harness::exported::assert_valid_glb;
use crate::harness::{BLUE, DDS_HEADER_BYTES, HKX_MAGIC, RED, Site, assert_contains, model};

#[test]
fn convert_goes_on_past_a_bad_file_and_gives_each_input_a_folder_of_its_own() {
    let site = Site::sqlite();
    site.write("in/a/Car.sd0", model(1, RED));
    site.write("in/b/car.SD0", model(2, RED));
    site.write("in/car-2.lxfml", model(3, RED));
    site.write("in/broken.lxf", "PK");
    site.write("in/notes.txt", "not a model");

    let line = "convert in in/a/Car.sd0 --out out --hkx --json --set icon_size=64";
    let converted = site.run_line(line);
    converted.assert_code(1);
    let report = converted.json();
    assert_eq!(report["converted"], 3);
    assert_eq!(report["failed"], 1);
    let error = report["models"][2]["error"].as_str().unwrap();
    assert_contains(error, "zip is damaged");

    for (folder, bricks) in [("Car", 1), ("car-2", 2), ("car-2-2", 3)] {
        let read = |name: &str| site.read(&format!("out/{folder}/{name}"));
        let stats: Value = serde_json::from_slice(&read("stats.json")).unwrap();
        assert_eq!(stats["bricks"], bricks, "{folder}");
        assert!(read("model.nif").starts_with(b"Gamebryo"), "{folder}");
        assert!(read("model.glb").starts_with(b"glTF"), "{folder}");
        assert!(read("model.hkx").starts_with(&HKX_MAGIC), "{folder}");
        assert_eq!(read("icon.dds").len(), DDS_HEADER_BYTES + 64 * 64);
    }
    site.run_line("convert in/a --out out").assert_code(0);
}

fn stats(site: &Site, file: &str) -> Value {
    serde_json::from_slice(&site.read(file)).unwrap()
}

/// Each folder under `out` that has a model, with its number of bricks.
#[track_caller]
fn assert_folders(site: &Site, expected: &[(&str, i32)]) {
    let mut found = Vec::new();
    for file in site.files_ending_in("out", "/stats.json") {
        let folder = file.name.replace("/stats.json", "").replace("out/", "");
        found.push((folder, stats(site, &file.name)["bricks"].clone()));
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    assert_eq!(json!(found), json!(expected));
}

#[test]
fn a_folder_stays_with_its_source_whatever_a_later_run_is_given() {
    let site = Site::sqlite();
    let convert = |inputs: &str| {
        let finished = site.run_line(&format!("convert {inputs} --out out"));
        finished.assert_code(0);
        finished.errors
    };
    site.write("in/castle/gate.lxfml", model(1, RED));
    convert("in");
    site.write("in/aaa/Gate.lxfml", model(2, RED));
    convert("in");
    assert_folders(&site, &[("Gate-2", 2), ("gate", 1)]);

    site.write("in/aaa/Gate.lxfml", model(3, RED));
    convert("./in/castle/../aaa/Gate.lxfml");
    assert_folders(&site, &[("Gate-2", 3), ("gate", 1)]);

    // A file that is moved takes its folder along, and one that is deleted keeps it.
    fs::rename(site.path("in/aaa"), site.path("in/bbb")).unwrap();
    fs::remove_dir_all(site.path("in/castle")).unwrap();
    site.write("in/zoo/gate.lxfml", model(4, RED));
    assert_contains(&convert("in"), "out/gate was made from a file that is gone");
    site.write("in/bbb/Gate.lxfml", model(5, RED));
    convert("in");
    assert_folders(&site, &[("Gate-2", 5), ("gate", 1), ("gate-3", 4)]);
}

#[test]
fn folders_of_an_earlier_version_are_taken_over_only_where_their_source_is_plain() {
    let site = Site::sqlite();
    for (file, bricks) in [
        ("a/pair", 1),
        ("b/pair", 2),
        ("b/gate", 3),
        ("car", 4),
        ("car-2", 5),
    ] {
        site.write(&format!("in/{file}.lxfml"), model(bricks, RED));
    }
    site.run_line("convert in --out out").assert_code(0);
    for record in site.files_ending_in("out", ".source.json") {
        fs::remove_file(site.path(&record.name)).unwrap();
    }

    site.write("in/a/gate.lxfml", model(6, RED));
    let again = site.run_line("convert in --out out");
    assert_contains(
        &again.errors,
        "it is not known which file gate in out was made from, so it is left as it is",
    );
    let takeovers = again.errors.matches("takes it over").count();
    assert_eq!(takeovers, 3, "{}", again.errors);
    assert_folders(
        &site,
        &[
            ("car", 4),
            ("car-2", 5),
            ("gate", 3),
            ("gate-2", 6),
            ("gate-3", 3),
            ("pair", 1),
            ("pair-2", 2),
        ],
    );
}

#[test]
fn a_folder_of_named_files_that_has_lost_its_record_goes_to_no_other_model() {
    let site = Site::sqlite();
    let convert = || site.run_line("convert in --out out --named").assert_code(0);
    site.write("in/castle/gate.lxfml", model(1, RED));
    convert();
    fs::remove_file(site.path("out/gate/.source.json")).unwrap();
    site.write("in/aaa/gate.lxfml", model(2, RED));
    convert();
    assert_eq!(stats(&site, "out/gate/gate.stats.json")["bricks"], 1);
}

#[test]
fn a_numbered_folder_that_has_lost_its_record_goes_to_no_other_model() {
    let site = Site::sqlite();
    site.write("a/gate.lxfml", model(1, RED));
    site.write("b/gate.lxfml", model(2, RED));
    site.write("c/gate.lxfml", model(3, RED));
    site.run_line("convert a b --out out").assert_code(0);
    fs::remove_file(site.path("out/gate-2/.source.json")).unwrap();
    site.run_line("convert c --out out").assert_code(0);
    assert_folders(&site, &[("gate", 1), ("gate-2", 2), ("gate-3", 3)]);
}

#[test]
fn a_file_of_the_users_own_is_never_overwritten() {
    let site = Site::sqlite();
    site.write("gate.lxfml", model(1, RED));
    let assert_spares = |file: &str, options: &str| {
        site.write(file, "mine");
        let before = site.fingerprints("out");
        let line = format!("convert gate.lxfml --out out {options}");
        let refused = site.run_line(&line);
        refused.assert_code(1);
        let said = refused.output + &refused.errors;
        assert_contains(&said, &format!("{file} was not made by this command"));
        assert!(site.fingerprints("out") == before);

        fs::remove_file(site.path(file)).unwrap();
        site.run_line(&line).assert_code(0);
    };
    assert_spares("out/gate/icon.png", "--hkx");
    assert_spares("out/gate/gate.png", "--named");
}

#[test]
fn mirroring_repeats_the_subfolders_of_each_input() {
    let site = Site::sqlite();
    let files = [
        "in/castle/gate",
        "in/aaa/deep/gate",
        "in/castle",
        "more/castle/gate",
        "far/lone",
    ];
    for (bricks, file) in (1..).zip(files) {
        site.write(&format!("{file}.lxfml"), model(bricks, RED));
    }
    for _ in 0..2 {
        site.run_line("convert in/ more far/lone.lxfml --out out --mirror")
            .assert_code(0);
        assert_folders(
            &site,
            &[
                ("aaa/deep/gate", 2),
                ("castle", 3),
                ("castle/gate", 1),
                ("castle/gate-2", 4),
                ("lone", 5),
            ],
        );
    }
}

#[test]
fn only_what_is_up_to_date_is_skipped_and_only_on_request() {
    let site = Site::sqlite();
    site.write("in/a.lxfml", model(1, RED));
    site.write("in/b.lxfml", model(2, RED));
    let count_converted = |options: &str| {
        let report = site
            .run_line(&format!("convert in --out out --json{options}"))
            .json();
        assert_eq!(report["models"][1]["stats"]["bricks"], 2);
        let count = report["converted"].as_u64().unwrap();
        assert_eq!(report["upToDate"], 2 - count);
        count
    };
    let skipping = |options: &str| count_converted(&format!(" --skip-up-to-date{options}"));
    assert_eq!(skipping(""), 2);
    let before = site.fingerprints("out");
    assert_eq!(skipping(""), 0);
    assert_eq!(site.fingerprints("out"), before);
    assert_eq!(count_converted(""), 2);

    site.write("in/a.lxfml", model(1, BLUE));
    assert_eq!(skipping(""), 1);
    fs::remove_file(site.path("out/a/icon.dds")).unwrap();
    site.write("out/b/model.glb", "cut short");
    assert_eq!(skipping(""), 2);

    site.write("out/a/notes.txt", "the modder's own");
    for options in [
        " --set color_variation=0",
        " --set icon_yaw=0",
        " --preset game",
        " --on-origin",
        " --groups",
        " --picture 64",
        " --named",
        " --hkx",
    ] {
        assert_eq!(
            [skipping(options), skipping(options), skipping("")],
            [2, 0, 2],
            "{options}"
        );
    }
    assert_eq!(
        names_in(&site, "out/a"),
        [
            ".source.json",
            "icon.dds",
            "icon.png",
            "model.glb",
            "model.nif",
            "notes.txt",
            "stats.json"
        ]
    );
}

fn names_in(site: &Site, folder: &str) -> Vec<String> {
    let files = site.files(folder).into_iter();
    let mut names: Vec<String> = files
        .map(|file| file.name[folder.len() + 1..].to_owned())
        .collect();
    names.sort();
    names
}

/// Plastic, steel, glass and two glowing colours at the height of a world, with the steel in a group.
fn gate() -> String {
    let mut builder = Builder::default();
    for (index, color) in (0..).zip([RED, 309, 41, 9013, 9016]) {
        builder.put(Kind::Brick, [2, 2], [2 * index, 1353, 0], color);
    }
    let group = r#"<GroupSystems><Group name="Bolt" partRefs="1"/></GroupSystems></LXFML>"#;
    lxfml::write(&builder.model).replace("</LXFML>", group)
}

#[test]
fn one_command_makes_a_prop_like_the_games_own() {
    let site = Site::sqlite();
    site.configure("lods=0 lod_distance_1=7");
    site.write("gate.v2.lxfml", gate());
    let options = "--preset game --named --on-origin --groups --hkx --picture 512";
    site.run_line(&format!("convert gate.v2.lxfml --out out {options}"))
        .assert_code(0);

    let endings = [
        "dds",
        "glb",
        "hkx",
        "nif",
        "picture.png",
        "png",
        "stats.json",
    ];
    assert_eq!(
        names_in(&site, "out/gate.v2")[1..],
        endings.map(|ending| format!("gate.v2.{ending}"))
    );
    let stats = stats(&site, "out/gate.v2/gate.v2.stats.json");
    let levels = stats["lods"].as_array().unwrap().iter();
    let ranges: Vec<Value> = levels
        .map(|level| json!([level["near"], level["far"]]))
        .collect();
    assert_eq!(
        json!(ranges),
        json!([[0.0, 50.0], [50.0, 120.0], [120.0, 10000.0]])
    );

    let scene = nif::read(&site.read("out/gate.v2/gate.v2.nif"), 0).unwrap();
    let names: Vec<&str> = scene.meshes.iter().map(|mesh| mesh.name.as_str()).collect();
    assert_eq!(
        names,
        [
            "S01_Opaque_gate_v2",
            "S46_Glow_gate_v2",
            "S01_Alpha_gate_v2"
        ]
    );
    assert!(scene.meshes[0].shape.bounds().min.y.abs() < 0.01);

    let glb = site.read("out/gate.v2/gate.v2.glb");
    assert_valid_glb(&glb);
    let glb = gltf::Gltf::from_slice(&glb).unwrap();
    let bolt = glb
        .nodes()
        .find(|node| node.name() == Some("Bolt"))
        .unwrap();
    let primitive = bolt.mesh().unwrap().primitives().next().unwrap();
    assert_eq!(
        primitive
            .material()
            .pbr_metallic_roughness()
            .metallic_factor(),
        1.0
    );

    let picture = image::load_from_memory(&site.read("out/gate.v2/gate.v2.picture.png"));
    assert_eq!(picture.unwrap().width(), 512);
}

#[test]
fn set_goes_over_a_preset_and_a_bad_option_names_what_is_allowed() {
    let site = Site::sqlite();
    site.write("a.lxfml", model(1, RED));
    let report =
        site.run_line("convert a.lxfml --out out --json --preset GAME --set lod_distance_1=9");
    assert_eq!(report.json()["models"][0]["stats"]["lods"][0]["far"], 9.0);
    for (option, allowed) in [("--preset film", "game"), ("--picture 5000", "16..=2048")] {
        let refused = site.run_line(&format!("convert a.lxfml --out other {option}"));
        refused.assert_code(1);
        assert_contains(&refused.errors, allowed);
    }
}

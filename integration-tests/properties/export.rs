//! Exports, from the command line and from the console.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, Read};
use std::net::Ipv4Addr;
use std::path::Path;

use glam::Vec3;
use serde_json::Value;
use ugc_core::fixtures::furniture::GROUND;
use ugc_core::fixtures::models;
use ugc_core::formats::fdb::{self, Table};
use ugc_core::formats::{lxfml, sd0};
use ugc_core::geometry::Bounds;

use super::{BLUE_MODEL, RED_MODEL, each, furnish};
use crate::harness::exported::{assert_valid_glb, nodes_of, unzip};
use crate::harness::properties::{ACCOUNT_NAME, BRICK_BUILT, PROPERTY, Picture, Placed};
use crate::harness::{
    BLUE, CHARACTER, ID, RED, Site, assert_contains, assert_lacks, assert_same_bytes, copy_folder,
    http, model_lxfml,
};
use crate::requirements::real_data;

fn drawn(files: &BTreeMap<String, Vec<u8>>, folder: &str) -> Vec<Value> {
    let report: Value =
        serde_json::from_slice(&files[&format!("{folder}/placements.json")]).unwrap();
    each(&report["placements"], "drawn")
}

on_both_engines!(an_export_has_every_file_in_place_with_or_without_a_server);
fn an_export_has_every_file_in_place_with_or_without_a_server(site: Site) {
    furnish(&site);
    // What an editor has left in it must come out again.
    let own_lxfml = format!("\u{feff}{}\0", model_lxfml(2, BLUE).replace('\n', "\r\n"));
    site.db
        .rewrite(BLUE_MODEL, &sd0::write(own_lxfml.as_bytes()));
    let half_turn = Placed {
        rotation: [0.0, 1.0, 0.0, 0.0],
        ..Placed::model(BLUE_MODEL, -10.0)
    };
    site.db.place(PROPERTY, half_turn);
    site.db
        .add_property(PROPERTY + 1, "../../Évil: \"x\"\r\n", &[]);
    let home = format!("Home-{PROPERTY}");

    let without_server = site.run_line("export --owner ZOE --out before.zip");
    without_server.assert_code(0);
    assert_contains(
        &without_server.output,
        "Drawn as built, since no mesh is stored: 3.",
    );
    assert!(!site.path("ugc").exists());
    let before = unzip(&site.read("before.zip"));
    assert_eq!(drawn(&before, &home), ["asBuilt"; 3]);

    let server = site.start();
    site.db.settle();
    server.wait_for_picture(PROPERTY, |picture| picture.blue > 0 && picture.marker == 0);
    let path = format!("/api/players/{CHARACTER}/export.zip");
    let answer = http::get_streamed(server.console(), &path, &[]).unwrap();
    assert_eq!(answer.header("transfer-encoding"), "chunked");
    assert_eq!(
        answer.header("content-disposition"),
        "attachment; filename=\"Zoe-properties.zip\""
    );
    let after = unzip(&answer.body);
    assert_eq!(drawn(&after, &home), ["made"; 3]);
    site.run_line("export --owner Zoë --out after.zip")
        .assert_code(0);
    assert!(unzip(&site.read("after.zip")) == after);

    let mut expected = Vec::new();
    for folder in [format!("Evil-x-{}", PROPERTY + 1), home.clone()] {
        let names = [
            "placements.json",
            "property.glb",
            "property.lxfml",
            "property.png",
        ];
        expected.extend(names.map(|name| format!("{folder}/{name}")));
    }
    expected.extend([RED_MODEL, BLUE_MODEL].map(|id| format!("{home}/models/{id}.lxfml")));
    expected.sort();
    for files in [before, after] {
        assert_eq!(Vec::from_iter(files.keys().cloned()), expected);
        assert_valid_glb(&files[&format!("Evil-x-{}/property.glb", PROPERTY + 1)]);
        check_home(&|name| files[&format!("{home}/{name}")].clone(), &own_lxfml);
    }
    server.stop(&[]);
}

fn check_home(file: &dyn Fn(&str) -> Vec<u8>, own_lxfml: &str) {
    assert_same_bytes(
        &file(&format!("models/{BLUE_MODEL}.lxfml")),
        own_lxfml.as_bytes(),
    );
    assert_lacks(
        &String::from_utf8(file("placements.json")).unwrap(),
        ACCOUNT_NAME,
    );
    let picture = Picture::of(&file("property.png"));
    assert!(
        picture.red > 0 && picture.blue > 0 && picture.grass > 0,
        "{picture:?}"
    );

    let parts = lxfml::read(&file("property.lxfml"), usize::MAX)
        .unwrap()
        .parts;
    let found: Vec<_> = parts
        .iter()
        .map(|part| (part.material(0), part.bones[0].translation))
        .collect();
    let at = |x| Vec3::new(x, GROUND, 0.0);
    assert_eq!(
        found,
        [(RED, at(0.0)), (BLUE, at(-10.0)), (BLUE, at(-14.0))]
    );

    assert_valid_glb(&file("property.glb"));
    let nodes = nodes_of(&file("property.glb"));
    assert_eq!(Vec::from_iter(nodes.keys()), ["1", "2", "3", "Ground"]);
    let turned = nodes["3"].bounds;
    assert!(
        turned.min.abs_diff_eq(Vec3::new(-16.8, GROUND, -1.2), 0.02),
        "{turned:?}"
    );
}

#[test]
fn the_command_says_what_is_wrong_and_leaves_no_file() {
    let site = Site::sqlite();
    furnish(&site);
    site.db.add_character(ID + 8, "Homeless");
    site.write("kept.zip", "precious");
    let count_files = || fs::read_dir(site.path(".")).unwrap().count();
    let files_before = count_files();
    for (arguments, words) in [
        (
            "--property 0 --out a.zip".to_owned(),
            "no property has the id 0",
        ),
        (
            "--owner zo --out a.zip".to_owned(),
            "these have it in their names: \"Zoë\"",
        ),
        (
            "--owner homeless --out a.zip".to_owned(),
            "owns no property",
        ),
        (
            format!("--property {PROPERTY} --out kept.zip"),
            "kept.zip exists",
        ),
        (
            format!("--property {PROPERTY} --out nowhere/a.zip"),
            "cannot write nowhere/a.zip",
        ),
        (
            format!("--property {PROPERTY} --owner Zoë --out a.zip"),
            "cannot be used with",
        ),
        ("--out a.zip".to_owned(), "--property"),
    ] {
        let refused = site.run_line(&format!("export {arguments}"));
        refused.assert_code(1);
        assert_contains(&refused.errors, words);
    }
    assert_eq!(site.read("kept.zip"), b"precious");
    assert_eq!(count_files(), files_before);
}

#[test]
fn a_stalled_download_holds_no_worker_and_a_lost_mesh_cuts_it_off() {
    const TOWN: i64 = ID + 10;
    const COPIES: i64 = 24;
    let site = Site::sqlite();
    site.db.set_up_properties();
    site.db.add_property(PROPERTY, "Town", &[]);
    for id in TOWN..TOWN + COPIES {
        site.db
            .add_model(id, lxfml::write(&models::house()).as_bytes());
        site.db.place(PROPERTY, Placed::model(id, 0.0));
    }
    let server = site.start_with("remove_hidden_faces=0 bake_ao=0 lods=0");
    site.db.settle();
    let path = format!("/api/properties/{PROPERTY}/export.zip");
    let start_export = || {
        let slow = http::connect_from(Ipv4Addr::LOCALHOST, server.console());
        let mut connection = http::send_on(slow, "GET", &path, &[], b"");
        assert_eq!(http::read_head(&mut connection).status, 200);
        connection
    };

    // The one worker makes a model while an export waits for its reader.
    let abandoned = start_export();
    site.make_sentinel(&server);
    drop(abandoned);

    // The GLB's head is sent once every mesh has been measured.
    let mut cut_off = start_export();
    let mut start = Vec::new();
    while !start.windows(12).any(|bytes| bytes == b"property.glb") {
        let mut line = Vec::new();
        assert!(cut_off.read_until(b'\n', &mut line).unwrap() > 0);
        start = line;
    }
    fs::remove_dir_all(site.folder(TOWN + COPIES - 1)).unwrap();
    let mut rest = Vec::new();
    let _ = cut_off.read_to_end(&mut rest);
    assert!(!rest.ends_with(b"\r\n0\r\n\r\n"));
    server.wait_for_log("was changed or evicted during the export");

    let again = http::get_streamed(server.console(), &path, &[]).unwrap();
    assert_eq!(
        drawn(&unzip(&again.body), &format!("Town-{PROPERTY}"))
            .pop()
            .unwrap(),
        "asBuilt"
    );
    server.stop(&["was cut off"]);
}

/// Fills the tables from `contents.csv`, and the client with its prebuilt models.
fn install_sample(site: &Site, data: &Path) {
    use fdb::Value::{Integer, Text};

    fs::remove_dir_all(site.path("res")).unwrap();
    copy_folder(&data.join("client/res"), &site.path("res"));
    fs::remove_file(site.path("res/CDServer.sqlite")).unwrap();
    fs::create_dir_all(site.path("res/BrickModels/NDMade")).unwrap();
    site.db.set_up_properties();
    site.db.add_property(PROPERTY, "Sample", &[]);

    let table = |name, columns| Table {
        name,
        columns,
        rows: Vec::new(),
    };
    let mut registry = table(
        "ComponentsRegistry",
        &["id", "component_type", "component_id"],
    );
    let mut renders = table("RenderComponent", &["id", "render_asset"]);
    let contents = fs::read_to_string(data.join("samples/property/contents.csv")).unwrap();
    for line in contents.lines().skip(1) {
        let fields: Vec<&str> = line.split(',').collect();
        let number = |index: usize| fields[index].parse().unwrap();
        let placed = Placed {
            lot: fields[3].parse().unwrap(),
            ugc_id: fields[2].parse().ok(),
            position: [4, 5, 6].map(number),
            rotation: [7, 8, 9, 10].map(number),
        };
        site.db.place(PROPERTY, placed);
        let source = || fs::read(data.join(fields[18])).unwrap();
        if let Some(id) = placed.ugc_id {
            site.db.add_model(id, &source());
        } else if placed.lot != BRICK_BUILT {
            let lot = Integer(placed.lot.into());
            site.write(
                &format!("res/BrickModels/NDMade/{}.lxfml", placed.lot),
                source(),
            );
            registry
                .rows
                .push(vec![lot.clone(), Integer(2), lot.clone()]);
            renders.rows.push(vec![
                lot,
                Text(format!("brickmodels\\ndmade\\{}.nif", placed.lot)),
            ]);
        }
    }
    site.write("res/cdclient.fdb", fdb::write(&[registry, renders]));
}

on_both_engines!(the_sample_property_assembles_as_an_independent_reader_has_it);
fn the_sample_property_assembles_as_an_independent_reader_has_it(site: Site) {
    let Some(data) = real_data() else { return };
    install_sample(&site, &data);
    let expected = fs::read_to_string(data.join("samples/property/expected.tsv")).unwrap();
    let export = |name: &str| {
        site.run_line(&format!("export --property {PROPERTY} --out {name}"))
            .assert_code(0);
        let glb = unzip(&site.read(name))
            .remove(&format!("Sample-{PROPERTY}/property.glb"))
            .unwrap();
        assert_valid_glb(&glb);
        nodes_of(&glb)
    };
    let as_built = export("as-built.zip");
    let server = site.start();
    site.db.settle();
    server.wait_for_api("weights", |heaviest| heaviest["unweighed"] == 1);
    let made = export("made.zip");
    let triangles = triangles_as_built(&site);
    server.stop(&[]);

    assert_eq!(expected.lines().count(), 13);
    for (row, line) in expected.lines().enumerate().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let name = row.to_string();
        if fields[1] == "0" {
            assert!(made.contains_key(&format!("Marker for {name}")), "{line}");
            continue;
        }
        let is_meant =
            |node: &String| *node == name || (fields[0] == "all" && !node.starts_with("Marker"));
        let corner =
            |indices: [usize; 3]| Vec3::from(indices.map(|at| fields[at].parse().unwrap()));
        for nodes in [&as_built, &made] {
            let meant = nodes.iter().filter(|(node, _)| is_meant(node));
            let found = Bounds::around(meant.map(|(_, node)| node.bounds));
            assert!(
                found.min.abs_diff_eq(corner([2, 3, 4]), 0.003),
                "{line}: {found:?}"
            );
            assert!(
                found.max.abs_diff_eq(corner([5, 6, 7]), 0.003),
                "{line}: {found:?}"
            );
        }
        let counted = triangles
            .get(row - 1)
            .copied()
            .unwrap_or(triangles.iter().sum());
        assert_eq!(counted.to_string(), fields[1], "{line}");
        // A mesh leaves out those that have no area.
        let meant = as_built.iter().filter(|(node, _)| is_meant(node));
        let exported: usize = meant.map(|(_, node)| node.triangles).sum();
        assert!(
            (0.98..=1.0).contains(&(exported as f64 / counted as f64)),
            "{line}: {exported}"
        );
    }
}

/// For each row, as the stats of its model count them.
fn triangles_as_built(site: &Site) -> Vec<u64> {
    let mut counts = Vec::new();
    for row in site
        .db
        .select_rows(&["ugc_id", "lot"], "properties_contents ORDER BY id")
    {
        let lot: u32 = row[1].parse().unwrap();
        let folder = match row[0].parse() {
            Ok(id) => site.folder(id),
            Err(_) => site.path(&format!("ugc/prebuilt/{}/{lot}", lot % 1000)),
        };
        let stats = fs::read(folder.join("stats.json")).unwrap_or(b"null".into());
        let stats: Value = serde_json::from_slice(&stats).unwrap();
        let count = |name: &str| stats["lods"][0][name].as_u64().unwrap_or(0);
        counts.push(count("opaqueBefore") + count("transparent"));
    }
    counts
}

//! The dashboard's icon editor, which sends all twenty parameters with every preview and save.

use serde_json::{Map, Value, json};
use ugc_core::fixtures::ROCKETS;
use ugc_core::formats::{nif, png};
use ugc_core::geometry::Finish;
use ugc_core::icon::{self, Subject, Surface};
use ugc_core::settings::{ICON_PARAMETERS, IconSettings, Section};
use ugc_core::supervisor::Threads;

use crate::harness::{ID, Server, Site, assert_same_bytes};

const KEY: &str = "key";
const EVERY_ROCKET: &str = "kind:build3";
const THIS_ROCKET: &str = "combo:90001-90002-90003";

fn start_with_a_rocket(site: &Site, settings: &str) -> Server {
    site.db.migrate_to_latest();
    site.db.set_master(1, KEY);
    site.db.add_build(ID, ROCKETS[0]);
    let server = site.start_with(settings);
    server.wait_for_result(ID);
    server
}

/// The defaults, with these changes.
fn from_the_editor(changes: &[(&str, f64)]) -> Map<String, Value> {
    let declarations = IconSettings::default().declarations();
    let mut values = Map::new();
    for (name, key) in ICON_PARAMETERS {
        let declared = declarations.iter().find(|declared| declared.key == key);
        let default: f64 = declared.unwrap().default.parse().unwrap();
        values.insert(name.into(), default.into());
    }
    values.extend(
        changes
            .iter()
            .map(|&(name, value)| (name.into(), value.into())),
    );
    values
}

fn preview(server: &Server, values: &Map<String, Value>) -> Vec<u8> {
    let request = json!({ "modules": ROCKETS[0], "values": values });
    server
        .post_to_admin("preview", KEY, &request.to_string())
        .body
}

/// Stores only these presets, and returns the icon that is then drawn.
fn save(site: &Site, server: &Server, presets: &[(&str, &Map<String, Value>)]) -> Vec<u8> {
    site.db.execute("DELETE FROM ugc_icon_settings");
    for (target, values) in presets {
        site.db.add_icon_preset(target, &json!(values).to_string());
    }
    site.db
        .execute("UPDATE ugc_modular_build SET is_optimized = 0");
    site.db.settle();
    stored_icon(server)
}

fn stored_icon(server: &Server) -> Vec<u8> {
    server.fetch(&format!("/files/modular/{ID}/icon.png"))
}

/// The editor's own view: the assembly as it is sent, through a camera with the values.
fn assembly_as_seen(server: &Server, values: &Map<String, Value>) -> Vec<u8> {
    let request = json!({ "modules": ROCKETS[0] }).to_string();
    let scene = nif::read(&server.post_to_admin("assembly", KEY, &request).body, 0).unwrap();
    let surface = |mesh| Surface::of_nif_mesh(mesh, Finish::Plastic);
    let subject = Subject {
        surfaces: scene.meshes.iter().map(surface).collect(),
        rotation: glam::Mat3::IDENTITY,
        is_made_of_bricks: false,
    };
    let mut settings = IconSettings::default();
    settings.overlay(values);
    png::write(&icon::draw(&subject, &settings, &Threads::new(1)).unwrap())
}

/// The pixels that only one of the pictures covers. Colours differ, as an assembly has no textures.
fn outline_difference(first: &[u8], second: &[u8]) -> usize {
    let [first, second] =
        [first, second].map(|png| image::load_from_memory(png).unwrap().into_rgba8());
    let pairs = first.pixels().zip(second.pixels());
    pairs.filter(|(a, b)| a[3].abs_diff(b[3]) > 128).count()
}

#[test]
fn the_rockets_pose_outlasts_the_editor_until_an_angle_differs_and_the_assembly_agrees() {
    let site = Site::sqlite();
    let server = start_with_a_rocket(&site, "");
    let own_pose = stored_icon(&server);
    let untouched = from_the_editor(&[]);
    assert_same_bytes(&preview(&server, &untouched), &own_pose);
    assert_eq!(
        outline_difference(&assembly_as_seen(&server, &untouched), &own_pose),
        0
    );

    let darker = from_the_editor(&[("exposure", 1.0)]);
    let saved = save(&site, &server, &[(EVERY_ROCKET, &darker)]);
    assert!(saved != own_pose, "the exposure was not applied");
    assert_same_bytes(&preview(&server, &darker), &saved);
    assert_eq!(outline_difference(&saved, &own_pose), 0);

    let turned = from_the_editor(&[("yaw", 60.0), ("modelRoll", 10.0)]);
    let saved = save(&site, &server, &[(EVERY_ROCKET, &turned)]);
    assert!(outline_difference(&saved, &own_pose) > 500);
    assert_same_bytes(&preview(&server, &turned), &saved);
    assert_eq!(
        outline_difference(&assembly_as_seen(&server, &turned), &saved),
        0
    );

    let put_back = [(EVERY_ROCKET, &turned), (THIS_ROCKET, &untouched)];
    assert_same_bytes(&save(&site, &server, &put_back), &own_pose);
    assert_eq!(
        outline_difference(&assembly_as_seen(&server, &untouched), &own_pose),
        0
    );
    server.stop(&[]);
}

#[test]
fn the_editor_leaves_the_angle_that_is_set_for_cars_and_rockets() {
    let site = Site::sqlite();
    let server = start_with_a_rocket(&site, "modular_icon_yaw=-70");
    let by_setting = stored_icon(&server);
    let untouched = from_the_editor(&[]);
    assert_same_bytes(&preview(&server, &untouched), &by_setting);
    assert_same_bytes(
        &save(&site, &server, &[(THIS_ROCKET, &untouched)]),
        &by_setting,
    );
    server.stop(&[]);
}

#[test]
fn a_redraw_puts_its_own_time_into_the_stats_and_changes_nothing_else_there() {
    const IMPOSSIBLE_TIME: u64 = 999_999_999;
    let site = Site::sqlite();
    site.db.set_master(1, KEY);
    site.db.add_brick(ID);
    site.make_all(&[]);
    let file = site.folder(ID).join("stats.json");
    let text = std::fs::read_to_string(&file).unwrap();
    let mut before: Value = serde_json::from_str(&text).unwrap();
    let time = format!("\"icon\":{}", before["ms"]["icon"]);
    std::fs::write(
        &file,
        text.replace(&time, &format!("\"icon\":{IMPOSSIBLE_TIME}")),
    )
    .unwrap();

    let server = site.start();
    server.wait_for_database();
    assert_eq!(server.stats(ID)["ms"]["icon"], IMPOSSIBLE_TIME);
    server.post_to_admin("regenerate-icons", KEY, r#"{"kind":"model"}"#);
    server.wait_for_api("overview", |overview| overview["iconsRedrawn"] == 1);
    let after = server.stats(ID);
    assert!(after["ms"]["icon"].as_u64().unwrap() < IMPOSSIBLE_TIME);
    before["ms"]["icon"] = after["ms"]["icon"].clone();
    assert_eq!(after, before);
    server.stop(&[]);
    site.run_line("doctor --verify").assert_code(0);
}

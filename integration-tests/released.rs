//! What a released server left on disk is served unchanged. `released/README.md` describes it.

use std::fs;

use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use crate::harness::{ID, Row, Server, Site, copy_folder, http, wait_until};

pub const WITH_PHYSICS: i64 = ID + 1;
pub const REMADE: i64 = ID + 2;
const REQUESTED: i64 = ID + 3;
pub const FAILED: i64 = ID + 4;
pub const CAR: i64 = ID + 5;
pub const ROCKET: i64 = ID + 6;
const SAME_ROCKET: i64 = ID + 7;
pub const INTERRUPTED: i64 = ID + 8;

const PHYSICS_FOLDER: &str = "ugc/models/977/1152921504606846977";
const REMADE_FOLDER: &str = "ugc/models/978/1152921504606846978";
const REQUESTED_FOLDER: &str = "ugc/models/979/1152921504606846979";
const CAR_FOLDER: &str = "ugc/modular/293/4444503853421988293";
const ROCKET_FOLDER: &str = "ugc/modular/612/3677700325312424612";
const DEAD_SERVERS_FILE: &str = "ugc/.servers/7747127196526664830";

/// Each row that has files.
const STORED_ITEMS: [StoredItem; 6] = [
    StoredItem::model(WITH_PHYSICS, PHYSICS_FOLDER),
    StoredItem::model(REMADE, REMADE_FOLDER),
    StoredItem::model(REQUESTED, REQUESTED_FOLDER),
    StoredItem::build(CAR, CAR_FOLDER),
    StoredItem::build(ROCKET, ROCKET_FOLDER),
    StoredItem::build(SAME_ROCKET, ROCKET_FOLDER),
];

/// Where clients with 3D services ask for `.gz` and `.checksum`.
const GZIP_BASES: [&str; 2] = ["/ugc", "/lwoclient/UserBrickModels"];
/// Where the other clients ask for `.sd0`.
const SD0_BASES: [&str; 4] = [
    "/ugc",
    "/lwoclient/UserBrickModels",
    "/patches/UserBrickModels",
    "",
];

#[test]
fn every_file_of_format_1_is_served_unchanged() {
    let site = Site::released("format-1");
    let stored: Vec<String> = site.fingerprints("ugc").into_keys().collect();
    let server = site.start_with("make_physics=1");

    let mut unvisited = stored.clone();
    for item in STORED_ITEMS {
        for path in &stored {
            if let Some(name) = path.strip_prefix(&format!("{}/", item.folder)) {
                check_is_served(&server, &item, name, &site.read(path));
                unvisited.retain(|other| other != path);
            }
        }
    }
    // The tests below show that these two are read.
    assert_eq!(unvisited, ["ugc/.builds", DEAD_SERVERS_FILE]);

    for id in [WITH_PHYSICS, REMADE, REQUESTED] {
        let lxfml = sd0::read(&site.db.lxfml(id), usize::MAX).unwrap();
        assert!(server.download(id, "lxfml") == lxfml, "the LXFML of {id}");
        let from_console = http::get(
            server.console(),
            &format!("/api/items/model/{id}/model.lxfml"),
        );
        assert!(from_console.body == lxfml, "the console's LXFML of {id}");
    }
    assert_eq!(server.probe(FAILED, "nif"), 404);
    server.stop(&[]);
}

#[test]
fn nothing_of_format_1_is_made_again_and_the_dead_servers_lease_is_taken_up() {
    let site = Site::released("format-1");
    let mut files_before = site.fingerprints("ugc");
    let rows_before = finished_rows(&site);
    let lease = site.db.select("item_id", "ugc_server_leases");
    assert_eq!(lease, [INTERRUPTED.to_string()]);

    // The sweeps go by ascending id, so they have passed everything else when they reach these.
    let rewritten = add_model_whose_lxfml_has_changed(&site);
    let orphan = "ugc/modular/807/9223372036854775807";
    site.write(&format!("{orphan}/icon.png"), "its row is gone");
    site.write(&format!("{orphan}/manifest.json"), "{}");

    let server = site.start_with("deleted_row_grace_minutes=0");
    for item in STORED_ITEMS {
        server.download(item.id, "dds");
    }
    wait_until("the orphan to go", || !site.path(orphan).exists());
    server.wait_for_result(rewritten);
    site.db.settle();
    server.wait_for_status("/made", 2);
    assert_eq!(server.results(), [INTERRUPTED, rewritten]);
    assert_eq!(site.db.row(INTERRUPTED), Row::MADE_AT_SECOND_ATTEMPT);
    server.download(INTERRUPTED, "nif");
    server.stop(&[]);
    assert_eq!(finished_rows(&site), rows_before);

    fs::remove_dir_all(site.folder(INTERRUPTED)).unwrap();
    fs::remove_dir_all(site.folder(rewritten)).unwrap();
    let mut files_after = site.fingerprints("ugc");
    for folder in [PHYSICS_FOLDER, REMADE_FOLDER, CAR_FOLDER, ROCKET_FOLDER] {
        let new_marker = files_after.remove(&format!("{folder}/requested"));
        assert!(new_marker.is_some(), "{folder} is not marked as requested");
    }
    files_before.remove(DEAD_SERVERS_FILE).unwrap();
    assert_eq!(files_after, files_before);
}

#[test]
fn the_builds_file_of_format_1_finds_icons_without_their_rows() {
    let site = Site::released("format-1");
    site.db.execute("DELETE FROM ugc_modular_build");
    let server = site.start();
    for item in STORED_ITEMS {
        let icon = site.read(&format!("{}/icon.png", item.folder));
        let served = server.fetch(&format!("/files/{}/{}/icon.png", item.kind, item.id));
        assert!(served == icon, "the icon of {}", item.id);
    }
    server.stop(&[]);
}

struct StoredItem {
    kind: &'static str,
    id: i64,
    folder: &'static str,
}

impl StoredItem {
    const fn model(id: i64, folder: &'static str) -> Self {
        let kind = "model";
        Self { kind, id, folder }
    }

    const fn build(id: i64, folder: &'static str) -> Self {
        let kind = "modular";
        Self { kind, id, folder }
    }
}

/// Every column of the rows that the released server was done with.
fn finished_rows(site: &Site) -> Vec<Vec<String>> {
    let of_both = [
        "character_id",
        "is_optimized",
        "processed_at",
        "process_attempts",
        "process_error",
    ];
    let of_models = ["id", "account_id", "HEX(lxfml)", "bake_ao", "filename"];
    let of_builds = ["ugc_id", "ldf_config"];
    let models = site.db.select_rows(
        &[&of_models[..], &of_both].concat(),
        &format!("ugc WHERE id < {INTERRUPTED} ORDER BY id"),
    );
    let builds = site.db.select_rows(
        &[&of_builds[..], &of_both].concat(),
        "ugc_modular_build ORDER BY ugc_id",
    );
    [models, builds].concat()
}

/// Adds a finished row with the highest id and another model's files. Only the hash in the
/// released `manifest.json` shows that they are not its own.
fn add_model_whose_lxfml_has_changed(site: &Site) -> i64 {
    let id = INTERRUPTED + 1;
    copy_folder(&site.folder(REQUESTED), &site.folder(id));
    site.db.add_brick(id);
    site.db.update_model(id, "is_optimized = 1");
    id
}

/// Asks for a stored file by every route that gives it.
fn check_is_served(server: &Server, item: &StoredItem, name: &str, content: &[u8]) {
    match name {
        "icon.png" | "stats.json" | "combo.json" | "previous.icon.png" | "previous.stats.json" => {
            check_plain_file(server, item, name, content);
        }
        "model.noao.nif.gz" | "previous.model.nif.gz" | "previous.model.noao.nif.gz" => {
            check_inflated_file(server, item, name, content);
        }
        "model.nif.gz" => {
            check_inflated_file(server, item, name, content);
            check_download(server, item, name, content);
            check_sd0_download(server, item, name, content);
        }
        "icon.dds.gz" | "model.hkx.gz" => {
            check_download(server, item, name, content);
            check_sd0_download(server, item, name, content);
        }
        "icon.dds.checksum" | "model.nif.checksum" | "model.hkx.checksum" => {
            check_download(server, item, name, content);
        }
        "manifest.json" | "requested" => check_is_private(server, item, name),
        _ => panic!("no route is known for {name}"),
    }
}

fn ask_dashboard_route(server: &Server, item: &StoredItem, name: &str) -> http::Answer {
    server.get(&format!("/files/{}/{}/{name}", item.kind, item.id))
}

fn ask_console(server: &Server, item: &StoredItem, name: &str) -> http::Answer {
    let path = format!("/api/items/{}/{}/{name}", item.kind, item.id);
    http::get(server.console(), &path)
}

fn check_plain_file(server: &Server, item: &StoredItem, name: &str, content: &[u8]) {
    for answer in [
        ask_dashboard_route(server, item, name),
        ask_console(server, item, name),
    ] {
        assert_eq!(answer.status, 200, "{name} of {}", item.id);
        assert!(answer.body == content, "{name} of {}", item.id);
    }
}

fn check_inflated_file(server: &Server, item: &StoredItem, name: &str, gzip: &[u8]) {
    let plain_name = name.strip_suffix(".gz").unwrap();
    let content = deflate::gunzip(gzip, usize::MAX).unwrap();
    check_plain_file(server, item, plain_name, &content);
}

fn check_is_private(server: &Server, item: &StoredItem, name: &str) {
    assert_eq!(ask_dashboard_route(server, item, name).status, 404);
    assert_eq!(ask_console(server, item, name).status, 404);
}

/// The `nif` of `model.nif.gz`.
fn extension_of(name: &str) -> &str {
    name.split('.').nth(1).unwrap()
}

fn check_download(server: &Server, item: &StoredItem, name: &str, content: &[u8]) {
    let (_, wrapping) = name.rsplit_once('.').unwrap();
    let usual_path = Server::path(item.id, extension_of(name));
    for base in GZIP_BASES {
        let path = format!("{}.{wrapping}", usual_path.replacen("/ugc", base, 1));
        let answer = server.get(&path);
        assert_eq!(answer.status, 200, "{path}");
        assert!(answer.body == content, "{path}");
    }
}

fn check_sd0_download(server: &Server, item: &StoredItem, name: &str, gzip: &[u8]) {
    let extension = extension_of(name);
    let content = deflate::gunzip(gzip, usize::MAX).unwrap();
    let gzip_path = Server::path(item.id, extension);
    let checksum = server.get(&format!("{gzip_path}.checksum")).text();
    assert_eq!(Checksum::of(&content).to_xml(), checksum);

    let gzip_answer = server.get(&format!("{gzip_path}.gz"));
    for base in SD0_BASES {
        let path = Server::sd0_path(item.id, extension).replacen("/ugc", base, 1);
        let answer = server.get(&path);
        assert_eq!(answer.status, 200, "{path}");
        let inflated = sd0::read(&answer.body, usize::MAX).unwrap();
        assert!(inflated == content, "{path}");
        // Without the chunks in `manifest.json` it would be deflated anew, under another tag.
        assert_eq!(answer.header("etag"), gzip_answer.header("etag"), "{path}");
    }
}

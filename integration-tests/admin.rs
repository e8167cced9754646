//! What the dashboard and Prometheus call.

use serde_json::{Value, json};
use ugc_core::fixtures::{CARS, ROCKETS};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::nif;

use crate::harness::http::{self, Answer};
use crate::harness::{ID, RED, Row, Server, Site, State, assert_same_bytes, model, wait_until};

const KEY: &str = "$2a$13$salted.anew.at.every.start";
const ROCKET: i64 = ID + 3;
const CAR: i64 = ID + 4;

/// Three models from `ID`, then a rocket and a car, all made.
fn start_with_five_items(site: &Site) -> Server {
    site.db.migrate_to_latest();
    site.db.set_master(1, KEY);
    site.db.add_models(ID..ID + 3, &model(2, RED));
    site.db.add_build(ROCKET, ROCKETS[0]);
    site.db.add_build(CAR, CARS[0]);
    let server = site.start();
    server.wait_for_status("/made", 5);
    server
}

fn post(server: &Server, route: &str, body: &Value) -> Answer {
    server.post_to_admin(route, KEY, &body.to_string())
}

#[test]
fn the_key_is_checked_before_the_body_and_follows_the_masters_restarts() {
    let site = Site::sqlite();
    let server = start_with_five_items(&site);
    let promises_a_body = [("X-Ugc-Admin-Key", "wrong"), ("Content-Length", "1000000")];
    let refusal = http::request(server.port, "POST", "/admin/delete", &promises_a_body, b"");
    assert_eq!(refusal.status, 403);
    assert_eq!(
        refusal.json(),
        json!({ "success": false, "error": "forbidden" })
    );
    let without_key = http::post_json(server.port, "/admin/delete", &json!({ "all": true }));
    assert_eq!(without_key.status, 403);

    let status_with = |key: &str| server.post_to_admin("delete", key, "").status;
    site.db.set_master(1, "new");
    assert_eq!(status_with("new"), 200);
    assert_eq!(status_with(KEY), 403);

    site.db.set_master(1, "");
    wait_until("the old key to lapse", || status_with("new") == 403);
    assert_eq!(status_with(""), 403);
    server.stop(&[]);
}

#[test]
fn bad_requests_get_their_statuses_and_change_nothing() {
    let site = Site::sqlite();
    start_with_five_items(&site).stop(&[]);
    let before = site.fingerprints("ugc");

    let server = site.start();
    server.wait_for_database();
    for (route, body, status) in [
        ("delete", "[1]", 400),
        ("delete", "{\"all\":", 400),
        ("delete", r#"{"all":"yes"}"#, 500),
        ("preview", r#"{"kind":"model","id":"5"}"#, 400),
        ("preview", r#"{"kind":"model","id":5}"#, 500),
        ("preview", "{}", 400),
        ("preview", r#"{"modules":"5"}"#, 422),
        ("assembly", r#"{"modules":"x"}"#, 400),
        ("regenerate-icons", r#"{"kind":7}"#, 500),
    ] {
        let answer = server.post_to_admin(route, KEY, body);
        assert_eq!(answer.status, status, "{route} {body}");
    }
    let without_ids = post(&server, "delete", &json!({ "ids": ["x"] }));
    assert_eq!(without_ids.json()["started"], false);
    let of_no_kind = post(&server, "regenerate-icons", &json!({ "kind": "boat" }));
    assert_eq!(of_no_kind.json(), json!({ "success": true, "queued": 0 }));
    assert_eq!(server.status()["purge"], json!({}));
    server.stop(&[]);
    assert_eq!(site.fingerprints("ugc"), before);
}

#[test]
fn previews_and_assemblies_are_drawn_and_nothing_is_saved() {
    let site = Site::sqlite();
    let server = start_with_five_items(&site);
    let model_icon = server.model_file(ID, "icon.png");
    let rocket_icon = server.fetch(&format!("/files/modular/{ROCKET}/icon.png"));
    // A download leaves a marker in the item's folder, at the latest when the server stops.
    server.stop(&[]);
    let before = site.fingerprints("ugc");

    let server = site.start();
    server.wait_for_database();
    let model = json!({ "kind": "model", "id": ID.to_string() });
    check_previews(&server, model, &model_icon);
    let rocket = json!({ "kind": "modular", "modules": "90001+90002+90003" });
    check_previews(&server, rocket, &rocket_icon);
    check_assembly_of_the_car(&server);
    server.stop(&[]);
    assert_eq!(site.fingerprints("ugc"), before);
}

/// Without values a preview is the stored icon, and with some it is another picture.
fn check_previews(server: &Server, mut request: Value, stored_icon: &[u8]) {
    request["values"] = json!({});
    let plain = post(server, "preview", &request).body;
    assert_same_bytes(&plain, stored_icon);

    request["values"] = json!({ "yaw": 10 });
    let turned = post(server, "preview", &request).body;
    assert!(turned.starts_with(b"\x89PNG"), "{request}");
    assert!(turned != plain, "{request}");
}

fn check_assembly_of_the_car(server: &Server) {
    let answer = post(server, "assembly", &json!({ "modules": CARS[0] }));
    let assembly = nif::read(&answer.body, 0).unwrap();
    let (root_name, _) = &assembly.points[0];
    assert_eq!(root_name, "SceneNode_Assembly");
    let meshes = assembly.meshes.iter();
    let transparent = meshes.filter(|mesh| mesh.name == "S01_Alpha_Model");
    assert_eq!(transparent.count(), 1);
}

#[test]
fn regenerating_icons_keeps_meshes_and_states_and_updates_checksums() {
    let site = Site::sqlite();
    let server = start_with_five_items(&site);
    let mesh = server.download(ID, "nif");
    let old_icon = server.model_file(ID, "icon.png");
    let car_icon = server.download(CAR, "dds");
    let checksums = || site.db.select("md5", "ugc_file_checksums");
    let old_checksums = checksums();

    // Rockets are of build type 3 and cars of 6. Nobody asks for the cars to be drawn again.
    for target in [&format!("model:{ID}"), "kind:build3", "kind:build6"] {
        site.db.add_icon_preset(target, r#"{"yaw":0}"#);
    }
    for (kind, queued) in [("model", 3), ("build3", 1)] {
        let answer = post(&server, "regenerate-icons", &json!({ "kind": kind }));
        assert_eq!(answer.json()["queued"], queued, "{kind}");
    }
    wait_until("two new icons", || {
        let mut new_checksums = checksums();
        new_checksums.retain(|md5| !old_checksums.contains(md5));
        new_checksums.len() == 2
    });

    for id in [ID, ROCKET] {
        let md5 = Checksum::of(&server.download(id, "dds")).md5;
        assert!(checksums().contains(&md5), "the checksum of {id}");
    }
    assert_same_bytes(&server.download(ID, "nif"), &mesh);
    assert_same_bytes(&server.download(CAR, "dds"), &car_icon);
    assert_same_bytes(&server.model_file(ID, "previous.icon.png"), &old_icon);
    assert_eq!(site.db.row(ID), Row::MADE);
    assert_eq!(server.figure("/made"), 5);
    server.stop(&[]);
}

on_both_engines!(deleting_follows_its_filters_and_what_is_to_come_after);
fn deleting_follows_its_filters_and_what_is_to_come_after(site: Site) {
    let server = start_with_five_items(&site);
    assert_purges(&server, 0, json!({ "all": true, "olderThanDays": 1 }));
    assert_purges(&server, 0, json!({ "all": true, "unusedDays": 1 }));

    assert_purges(&server, 1, json!({ "ids": [ID.to_string(), 5] }));
    assert!(!site.folder(ID).exists());
    assert_eq!(site.db.row(ID), Row::MADE);

    assert_purges(&server, 1, json!({ "ids": [ID + 1], "after": "gone" }));
    let given_up = Row::failed(3, "Deleted from the dashboard");
    assert_eq!(site.db.row(ID + 1), given_up);
    assert_eq!(server.probe(ID + 1, "nif"), 404);

    let remake_the_rocket = json!({ "kind": "modular", "ids": [ROCKET], "after": "now" });
    assert_purges(&server, 1, remake_the_rocket);
    server.wait_for_status("/made", 6);

    let give_up_all_builds = json!({ "kind": "modular", "all": true, "after": "gone" });
    assert_purges(&server, 2, give_up_all_builds);
    assert_eq!(site.db.row(ROCKET).state, State::Failed);
    assert_eq!(site.db.row(CAR).state, State::Failed);

    assert_purges(&server, 1, json!({ "all": true, "after": "now" }));
    server.wait_for_status("/made", 9);
    server.stop(&[]);
}

#[track_caller]
fn assert_purges(server: &Server, folders: u64, request: Value) {
    assert_eq!(post(server, "delete", &request).json()["started"], true);
    server.wait_for_status("/purge/state", "done");
    assert_eq!(server.figure("/purge/deleted"), folders, "{request}");
}

#[test]
fn status_stats_and_metrics_have_the_names_that_the_dashboard_reads() {
    let site = Site::sqlite();
    let server = start_with_five_items(&site);
    check_status_fields(&server.status());
    check_stats_fields(&server.stats(ID));
    for line in [
        r#"darkflame_ugc_up 1"#,
        r#"darkflame_ugc_items{kind="model",state="done"} 3"#,
        r#"darkflame_ugc_items{kind="modular",state="failed"} 0"#,
        r#"darkflame_server_ugc_made_total{server="ugc"} 5"#,
        r#"darkflame_ugc_job_stage_duration_seconds_count{stage="light"} 3"#,
        r#"darkflame_ugc_queue_wait_seconds_count{lane="backlog"}"#,
        "darkflame_ugc_http_request_duration_seconds_count\
         {route=\"GET /files/:kind/:id/:file\"} 1",
    ] {
        wait_until(line, || server.get("/metrics").text().contains(line));
    }
    let stage_that_is_off = r#"darkflame_ugc_job_stage_duration_seconds_count{stage="physics"}"#;
    assert_eq!(server.metric(stage_that_is_off), None);
    assert_eq!(server.health()["status"], "ok");
    server.stop(&[]);

    let server = site.start_with("metrics_token=hunter2");
    for (token, status) in [("", 401), ("Bearer hunter", 401), ("Bearer hunter2", 200)] {
        let headers = [("Authorization", token)];
        let answer = http::request(server.port, "GET", "/metrics", &headers, b"");
        assert_eq!(answer.status, status, "{token}");
    }
    server.stop(&[]);
}

fn check_status_fields(status: &Value) {
    assert_has_fields(
        status,
        "workers active queued made failed evicted reused empty storedBytes maxStorageBytes \
         jobMemoryBytes memoryWaits purge",
    );
    assert_has_fields(
        &status["usage"],
        "cpuPercent cores residentBytes throttled throttledMs paused",
    );
    assert_has_fields(&status["limits"], "maxCpus maxMemoryBytes nice pauseHours");
    assert_has_fields(&status["recent"][0], "kind id ok ms message time");
    assert!(status["recent"][0]["id"].is_string(), "{status}");
}

fn check_stats_fields(stats: &Value) {
    assert_has_fields(stats, "version bricks");
    assert_has_fields(
        &stats["lods"][1],
        "lod near far opaqueBefore opaqueAfter transparent vertices shapes groups",
    );
    assert_has_fields(
        &stats["ms"],
        "build hiddenSurfaces ambientOcclusion icon total",
    );
    assert_has_fields(
        &stats["settings"],
        "palette colorVariation ao aoSamples aoDistance transparentOpacity aoStrength \
         removeHiddenFaces groundPlane rays denoise",
    );
    assert_eq!(stats.get("missingDesigns"), None);
}

#[track_caller]
fn assert_has_fields(object: &Value, names: &str) {
    for name in names.split(' ') {
        assert!(object.get(name).is_some(), "{name} is not in {object}");
    }
}

//! What the dashboard and Prometheus call.

use serde_json::{Value, json};
use ugc_core::bricks::builtin::{CARS, ROCKETS};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::nif;

use crate::harness::http::{self, Answer};
use crate::harness::{ID, Server, Site, model, wait_until};

const KEY: &str = "$2a$13$salted.anew.at.every.start";

fn post(server: &Server, route: &str, key: &str, body: &str) -> Answer {
    http::request(
        server.port,
        "POST",
        &format!("/admin/{route}"),
        &[("X-Ugc-Admin-Key", key)],
        body.as_bytes(),
    )
}

/// Three models from `ID`, then a rocket and a car, all made.
fn stocked(site: &Site) -> Server {
    site.db.migrate_to_latest();
    site.db.set_master(1, KEY);
    (0..3).for_each(|offset| site.db.add_model(ID + offset, &model(2, 21)));
    site.db.add_build(ID + 3, ROCKETS[0]);
    site.db.add_build(ID + 4, CARS[0]);
    let server = site.start();
    server.wait_for_status("/made", 5);
    server
}

fn purge(server: &Server, request: Value) -> Value {
    assert_eq!(
        post(server, "delete", KEY, &request.to_string()).json()["started"],
        true
    );
    server.wait_for_status("/purge/state", "done");
    server.status()["purge"]["deleted"].clone()
}

#[test]
fn the_key_is_checked_before_the_body_and_follows_the_masters_restarts() {
    let site = Site::sqlite();
    let server = stocked(&site);
    let promised_body = http::request(
        server.port,
        "POST",
        "/admin/delete",
        &[("X-Ugc-Admin-Key", "wrong"), ("Content-Length", "1000000")],
        b"",
    );
    assert_eq!(
        (promised_body.status, promised_body.json()),
        (403, json!({ "success": false, "error": "forbidden" }))
    );
    assert_eq!(
        http::request(server.port, "POST", "/admin/delete", &[], b"{\"all\":true}").status,
        403
    );
    site.db.set_master(1, "new");
    assert_eq!(
        ["new", KEY].map(|key| post(&server, "delete", key, "").status),
        [200, 403]
    );
    site.db.set_master(1, "");
    wait_until("the old key to lapse", || {
        post(&server, "delete", "new", "").status == 403
    });
    assert_eq!(post(&server, "delete", "", "").status, 403);
    server.stop(&[]);
}

#[test]
fn bad_requests_get_their_statuses_and_change_nothing() {
    let site = Site::sqlite();
    let (server, before) = (stocked(&site), site.files("ugc"));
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
        assert_eq!(
            post(&server, route, KEY, body).status,
            status,
            "{route} {body}"
        );
    }
    assert_eq!(
        post(&server, "delete", KEY, r#"{"ids":["x"]}"#).json()["started"],
        false
    );
    assert_eq!(
        post(&server, "regenerate-icons", KEY, r#"{"kind":"boat"}"#).json(),
        json!({ "success": true, "queued": 0 })
    );
    assert!(site.files("ugc") == before && server.status()["purge"] == json!({}));
    server.stop(&[]);
}

#[test]
fn previews_and_assemblies_are_drawn_and_nothing_is_saved() {
    let site = Site::sqlite();
    let (server, before) = (stocked(&site), site.files("ugc"));
    for (subject, stored) in [
        (
            json!({ "kind": "model", "id": ID.to_string() }),
            format!("model/{ID}"),
        ),
        (
            json!({ "kind": "modular", "modules": "90001+90002+90003" }),
            format!("modular/{}", ID + 3),
        ),
    ] {
        let preview = |values: Value| {
            let mut body = subject.clone();
            body["values"] = values;
            post(&server, "preview", KEY, &body.to_string()).body
        };
        let (plain, turned) = (preview(json!({})), preview(json!({ "yaw": 10 })));
        assert!(turned.starts_with(b"\x89PNG") && turned != plain);
        assert!(stored.starts_with("modular") || site.files("ugc") == before);
        assert!(plain == server.fetch(&format!("/files/{stored}/icon.png")));
    }
    let assembly = nif::read(
        &post(
            &server,
            "assembly",
            KEY,
            &json!({ "modules": CARS[0] }).to_string(),
        )
        .body,
        0,
    )
    .unwrap();
    assert!(
        assembly.points[0].0 == "SceneNode_Assembly"
            && assembly
                .meshes
                .iter()
                .filter(|mesh| mesh.name == "S01_Alpha_Model")
                .count()
                == 1
    );
    server.stop(&[]);
}

#[test]
fn regenerating_icons_keeps_meshes_and_states_and_updates_checksums() {
    let site = Site::sqlite();
    let server = stocked(&site);
    let (mesh, old_icon, car) = (
        server.download(ID, "nif"),
        server.fetch(&format!("/files/model/{ID}/icon.png")),
        server.download(ID + 4, "dds"),
    );
    site.db.execute(&format!(r#"INSERT INTO ugc_icon_settings (target, params) VALUES ('model:{ID}', '{{"yaw":0}}'), ('kind:build3', '{{"yaw":0}}'), ('kind:build6', '{{"yaw":0}}')"#));
    let checksums = || site.db.select("md5", "ugc_file_checksums");
    let before = checksums();
    assert_eq!(
        ["model", "build3"].map(|kind| post(
            &server,
            "regenerate-icons",
            KEY,
            &json!({ "kind": kind }).to_string()
        )
        .json()["queued"]
            .clone()),
        [3, 1]
    );
    wait_until("two new icons", || {
        checksums()
            .iter()
            .filter(|md5| !before.contains(md5))
            .count()
            == 2
    });
    assert!(
        [ID, ID + 3]
            .iter()
            .all(|&id| checksums().contains(&Checksum::of(&server.download(id, "dds")).md5))
    );
    assert!(
        server.download(ID, "nif") == mesh
            && server.download(ID + 4, "dds") == car
            && server.fetch(&format!("/files/model/{ID}/previous.icon.png")) == old_icon
    );
    assert_eq!(
        (site.db.row(ID).as_str(), &server.status()["made"]),
        ("1|1|", &json!(5))
    );
    server.stop(&[]);
}

on_both_engines! {
    fn deleting_follows_its_filters_and_what_is_to_come_after(site) {
        let server = stocked(&site);
        assert_eq!([json!({ "all": true, "olderThanDays": 1 }), json!({ "all": true, "unusedDays": 1 })].map(|request| purge(&server, request)), [0; 2]);
        assert_eq!(purge(&server, json!({ "ids": [ID.to_string(), 5] })), 1);
        assert!(!site.folder(ID).exists() && site.db.row(ID) == "1|1|");
        assert_eq!(purge(&server, json!({ "ids": [ID + 1], "after": "gone" })), 1);
        assert_eq!((site.db.row(ID + 1).as_str(), server.probe(ID + 1, "nif")), ("2|3|Deleted from the dashboard", 404));
        assert_eq!(purge(&server, json!({ "kind": "modular", "ids": [ID + 3], "after": "now" })), 1);
        server.wait_for_status("/made", 6);
        assert_eq!(purge(&server, json!({ "kind": "modular", "all": true, "after": "gone" })), 2);
        assert_eq!(site.db.select("is_optimized", "ugc_modular_build"), ["2"; 2]);
        assert_eq!(purge(&server, json!({ "all": true, "after": "now" })), 1);
        server.wait_for_status("/made", 9);
        server.stop(&[]);
    }
}

#[test]
fn status_stats_and_metrics_have_the_names_that_the_dashboard_reads() {
    let site = Site::sqlite();
    let server = stocked(&site);
    let (status, stats) = (
        server.status(),
        server.get(&format!("/files/model/{ID}/stats.json")).json(),
    );
    for (document, prefix, names) in [
        (
            &status,
            "",
            "workers active queued made failed evicted reused empty storedBytes maxStorageBytes jobMemoryBytes memoryWaits purge",
        ),
        (
            &status,
            "/usage",
            "cpuPercent cores residentBytes throttled throttledMs paused",
        ),
        (&status, "/limits", "maxCpus maxMemoryBytes nice pauseHours"),
        (&status, "/recent/0", "kind id ok ms message time"),
        (&stats, "", "version bricks"),
        (
            &stats,
            "/lods/1",
            "lod near far opaqueBefore opaqueAfter transparent vertices shapes groups",
        ),
        (
            &stats,
            "/ms",
            "build hiddenSurfaces ambientOcclusion icon total",
        ),
        (
            &stats,
            "/settings",
            "palette colorVariation ao aoSamples aoDistance transparentOpacity aoStrength removeHiddenFaces groundPlane rays denoise",
        ),
    ] {
        names.split(' ').for_each(|name| {
            assert!(
                document.pointer(&format!("{prefix}/{name}")).is_some(),
                "{prefix}/{name}"
            )
        });
    }
    assert!(status["recent"][0]["id"].is_string() && stats.get("missingDesigns").is_none());
    for line in [
        "darkflame_ugc_up 1",
        "darkflame_ugc_items{kind=\"model\",state=\"done\"} 3",
        "darkflame_ugc_items{kind=\"modular\",state=\"failed\"} 0",
        "darkflame_server_ugc_made_total{server=\"ugc\"} 5",
        "darkflame_ugc_job_stage_duration_seconds_count{stage=\"light\"} 3",
        "darkflame_ugc_queue_wait_seconds_count{lane=\"backlog\"}",
        "darkflame_ugc_http_request_duration_seconds_count{route=\"GET /files/:kind/:id/:file\"} 1",
    ] {
        wait_until(line, || server.get("/metrics").text().contains(line));
    }
    assert_eq!(server.get("/health").json()["status"], "ok");
    server.stop(&[]);

    let server = site.start_with("metrics_token=hunter2");
    assert_eq!(
        ["", "Bearer hunter", "Bearer hunter2"].map(|token| http::request(
            server.port,
            "GET",
            "/metrics",
            &[("Authorization", token)],
            b""
        )
        .status),
        [401, 401, 200]
    );
    server.stop(&[]);
}

//! Publishing, restoring and clearing through the API.

use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ugc_core::fixtures::zones::{CAVE, Draft, ISLAND, ISLANDS_TWIN, NEIGHBOUR, UNSHIPPED};

use super::{Editor, Files, assert_published, files_under, has_curl, set_up, sqlite_site, version};
use crate::harness::{Site, assert_contains, assert_lacks, http, wait_until};

on_both_engines!(a_set_is_tried_published_refused_replaced_restored_and_cleared);
fn a_set_is_tried_published_refused_replaced_restored_and_cleared(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    let client_before = site.fingerprints("res");
    let server = site.start();
    let ann = Editor::new(&site, &server, "ann");
    let first = version(1.0).files();
    ann.publish(ISLAND, &first, &[])
        .refused(403, "lock_required");
    ann.send("POST 9001/lock").ok();

    let tried = ann.publish(ISLAND, &first, &["dryRun=1"]).ok();
    assert_eq!(
        (&tried["dryRun"], tried.get("publishId")),
        (&json!(true), None)
    );
    assert_published(&site, &Files::new());

    let published = ann.publish(ISLAND, &first, &["note=First <try>"]).ok();
    let index = &first["own/island/island.luz"];
    let sha256 = hex::encode(Sha256::digest(index));
    let listed = json!({
        "path": "own/island/island.luz",
        "bytes": index.len(),
        "sha256": sha256,
        "version": 41,
    });
    assert_eq!(published["files"][1], listed);
    assert_eq!(published.get("backupId"), Some(&Value::Null));
    assert_eq!(published["reload"]["state"], "skipped");
    assert_contains(
        published["reload"]["message"].as_str().unwrap(),
        "zone link",
    );
    assert_published(&site, &first);
    let id = published["publishId"].as_str().unwrap();
    let status = ann.send(&format!("GET 9001/publish/{id}")).ok();
    assert_eq!(
        (&status["action"], &status["state"]),
        (&json!("publish"), &json!("done"))
    );
    ann.send(&format!("GET 9003/publish/{id}"))
        .refused(404, "unknown_publish");

    let mut broken = version(2.0).files();
    broken.get_mut("own/island/island.raw").unwrap().push(0);
    let length = first["own/island/island.raw"].len();
    let refusal = ann
        .publish(ISLAND, &broken, &[])
        .refused(422, "validation_failed");
    let [file] = &refusal["files"].as_array().unwrap()[..] else {
        panic!("{refusal}");
    };
    assert_eq!(
        (&file["path"], &file["ok"]),
        (&json!("own/island/island.raw"), &json!(false))
    );
    assert_eq!(file["errors"][0]["code"], "parse_failed");
    assert_eq!(file["errors"][0]["offset"], length);
    assert_published(&site, &first);

    let mut second = version(2.0);
    second.revision += 1;
    let mut second = second.files();
    second.retain(|path, _| !path.ends_with(".raw"));
    let replaced = ann.publish(ISLAND, &second, &[]).ok();
    assert_contains(&replaced["warnings"].to_string(), "checksum_changed");
    assert_published(&site, &second);
    let backup_id = replaced["backupId"].as_str().unwrap();
    assert!(files_under(&site, &format!("zones/backups/9001/{backup_id}/files")) == first);
    let overrides = ann.send("GET 9001/overrides").ok();
    assert_eq!(overrides["current"]["files"][0]["publishedBy"], "ann");
    let (time, replacing_id) = backup_id.split_once('-').unwrap();
    assert_eq!(replaced["publishId"], replacing_id);
    let created_at: i64 = time.parse().unwrap();
    let backup = json!({
        "backupId": backup_id,
        "createdAt": created_at,
        "createdBy": "ann",
        "note": "First <try>",
    });
    assert_eq!(overrides["backups"], json!([backup]));

    let restore = |id: &str| {
        let body = json!({ "backupId": id }).to_string();
        ann.curl("POST 9001/overrides/restore", &["--data", &body])
    };
    restore("../../maps").refused(404, "unknown_backup");
    let restored = restore(backup_id).ok();
    assert_contains(
        &restored["warnings"].to_string(),
        "files of the present set are thrown out",
    );
    assert_published(&site, &first);
    let manifest: Value =
        serde_json::from_slice(&site.read("zones/maps/own/island/.zone-9001.json")).unwrap();
    assert_eq!(manifest["id"], restored["publishId"]);
    assert_eq!(manifest["note"], format!("restored {backup_id}"));
    let keys: Vec<&String> = manifest.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["files", "id", "note", "time", "who", "zoneId"]);

    ann.send("DELETE 9001/overrides").ok();
    assert_eq!(ann.send("GET 9001/overrides").ok()["current"], Value::Null);
    assert_eq!(site.files("zones/maps"), []);
    assert_eq!(site.files("zones/staging"), []);
    assert_eq!(site.fingerprints("res"), client_before);

    let log = site.db.select(
        "description",
        "ugc_server_audit_log WHERE account_name = 'ann' ORDER BY id",
    );
    let expected = [
        "key 1, zone 9001, publish: lock_required".to_owned(),
        "key 1, zone 9001, lock: ok".to_owned(),
        "key 1, zone 9001, publish: ok (dry run)".to_owned(),
        format!("key 1, zone 9001, publish: ok ({id})"),
    ];
    assert_eq!(log[..4], expected);
    // The second read of the minute is left out.
    assert_eq!(
        log.iter()
            .filter(|line| line.ends_with("overrides: ok"))
            .count(),
        1
    );
    assert_lacks(&server.stop(&[]), &ann.key);
}

#[test]
fn other_zones_in_the_folder_stay_and_a_zone_with_the_same_files_gives_way() {
    if !has_curl() {
        return;
    }
    let site = sqlite_site("zone_publish_max_backups=2");
    let server = site.start();
    let ann = Editor::new(&site, &server, "ann");
    let mut all = Files::new();
    for (id, draft) in [
        (CAVE, Draft::cave()),
        (NEIGHBOUR, Draft::neighbour()),
        (ISLAND, version(1.0)),
    ] {
        ann.send(&format!("POST {id}/lock")).ok();
        ann.publish(id, &draft.files(), &[]).ok();
        all.extend(draft.files());
    }
    assert_published(&site, &all);

    let mut greedy = version(2.0);
    greedy.terrain.file = "neighbour.raw".into();
    let refusal = ann
        .publish(ISLAND, &greedy.files(), &["dryRun=1"])
        .refused(409, "path_in_use");
    assert_contains(
        refusal["message"].as_str().unwrap(),
        "own/island/neighbour.raw already",
    );
    assert_published(&site, &all);

    for x in 3..=6 {
        ann.publish(ISLAND, &version(x as f32).files(), &[&format!("note={x}")])
            .ok();
    }
    ann.send("POST 9002/lock").ok();
    let by_twin = ann.publish(ISLANDS_TWIN, &version(7.0).files(), &[]).ok();
    assert_contains(
        &by_twin["warnings"].to_string(),
        "zone 9001 loads the same files",
    );
    let backups = ann.send("GET 9001/overrides").ok()["backups"].take();
    assert_eq!(
        (&backups[0]["note"], &backups[1]["note"], &backups[2]),
        (&json!("6"), &json!("5"), &Value::Null)
    );

    ann.send("DELETE 9001/overrides").ok();
    all.retain(|path, _| !path.starts_with("own/island/island"));
    assert_published(&site, &all);
    server.stop(&[]);
}

#[test]
fn each_mistake_in_a_request_has_its_code() {
    if !has_curl() {
        return;
    }
    let site = sqlite_site("zone_publish_max_total_mb=1 zone_publish_max_files=6");
    let server = site.start();
    let ann = Editor::new(&site, &server, "ann");
    for id in ["9006", "9007", "1", "island"] {
        ann.send(&format!("GET {id}/lock"))
            .refused(404, "unknown_zone");
    }
    ann.send("PUT 9001/lock").refused(404, "not_found");
    ann.send("POST 9001/lock").ok();
    let files = version(1.0).files();
    for field in [
        "dryrun=1",
        "reload=perhaps",
        "ifPlayersPresent=kick",
        "file=text",
    ] {
        ann.publish(ISLAND, &files, &[field])
            .refused(400, "malformed");
    }
    ann.curl("POST 9001/publish", &["--data", "{}"])
        .refused(400, "malformed");
    for body in ["{}", "[", r#"{"backupId":"1-a","relaod":false}"#] {
        ann.curl("POST 9001/overrides/restore", &["--data", body])
            .refused(400, "malformed");
    }
    let chunked = ["--header", "Transfer-Encoding: chunked", "--form", "note=a"];
    ann.curl("POST 9001/publish", &chunked)
        .refused(411, "length_required");
    ann.publish(ISLAND, &files, &["note=a"; 18])
        .refused(413, "too_large");
    let huge = Files::from([("own/island/island.raw".into(), vec![0; 3 << 20])]);
    ann.publish(ISLAND, &huge, &[]).refused(413, "too_large");

    let codes = |files: &Files, zone_id| {
        let refusal = ann
            .publish(zone_id, files, &[])
            .refused(422, "validation_failed");
        let files = refusal["files"].as_array().unwrap().iter();
        Value::from_iter(files.map(|file| file["errors"][0]["code"].clone()))
    };
    let mut escaping = files.clone();
    escaping.insert("own/island/../../../escaped.lvl".into(), vec![1]);
    assert_eq!(codes(&escaping, ISLAND), json!(["name_not_allowed"]));
    let mut lost = Draft::island();
    (lost.folder, lost.name) = ("own/lost".into(), "lost".into());
    ann.send("POST 9005/lock").ok();
    assert_eq!(codes(&lost.files(), UNSHIPPED), json!(["scene_mismatch"]));
    assert_eq!(site.files("zones").len(), 1, "only its lock");

    let shouting = files
        .iter()
        .map(|(path, content)| (path.to_uppercase(), content.clone()));
    ann.publish(
        ISLAND,
        &shouting.collect(),
        &[&format!("note={}", "\u{e9}".repeat(300))],
    )
    .ok();
    assert_published(&site, &files);
    assert_eq!(
        server.api("zones/9001")["zone"]["set"]["note"],
        "\u{e9}".repeat(250)
    );
    server.stop(&[]);
}

#[test]
fn headers_are_judged_before_the_body_and_a_body_goes_to_staging_as_it_comes() {
    if !has_curl() {
        return;
    }
    let site = sqlite_site("");
    let server = site.start();
    let ann = Editor::new(&site, &server, "ann");
    let bearer = format!("Bearer {}", ann.key);
    let begin = || {
        let headers = [
            ("Authorization", bearer.as_str()),
            ("Content-Type", "multipart/form-data; boundary=b"),
            ("Content-Length", "200000000"),
        ];
        http::send(
            ann.port,
            "POST",
            "/api/v1/zones/9001/publish",
            &headers,
            b"",
        )
    };
    assert_eq!(http::read_head(&mut begin()).status, 403);
    ann.send("POST 9001/lock").ok();

    let mut unfinished = begin();
    let part = b"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.raw\"\r\n\r\n";
    unfinished
        .get_mut()
        .write_all(&[part, &vec![7; 2 << 20][..]].concat())
        .unwrap();
    wait_until("the first MiB", || site.size_of("zones/staging") > 1 << 20);
    ann.publish(ISLAND, &version(1.0).files(), &[])
        .refused(409, "publish_in_progress");
    ann.send("DELETE 9001/overrides")
        .refused(409, "publish_in_progress");

    drop(unfinished);
    wait_until("the zone to be free", || {
        ann.publish(ISLAND, &version(1.0).files(), &[]).status == 200
    });
    assert_eq!(site.files("zones/staging"), []);
    server.stop(&[]);
}

#[test]
fn until_it_is_switched_on_nothing_of_it_exists() {
    let site = Site::sqlite();
    let server = site.start();
    let answer = http::get(server.console(), "/api/v1/zones/9001/lock");
    assert_eq!(
        (answer.status, answer.json()["error"].as_str()),
        (503, Some("disabled"))
    );
    assert_eq!(answer.header("x-has-zones"), "");
    assert_eq!(
        site.db
            .count("sqlite_master WHERE name LIKE '%zone%' OR name LIKE '%audit%'"),
        0
    );
    assert_contains(
        &site.run_line("zone list").errors,
        "zone_override_dir is not set",
    );
    server.stop(&[]);
}

//! Holding a change while players are in the zone, under a mock of DLU's later master.

use serde_json::{Value, json};
use ugc_core::fixtures::zones::ISLAND;

use super::{
    Editor, Files, assert_published, has_curl, set_up, sqlite_site, start_under_master, version,
    zone,
};
use crate::harness::{Site, assert_contains, wait_for};

const MOVE: [&str; 2] = ["--data", r#"{"ifPlayersPresent":"move"}"#];

/// Returns the path of its status.
#[track_caller]
fn publish_held(editor: &Editor, x: f32) -> String {
    let held = editor.publish(ISLAND, &version(x).files(), &[]).ok();
    assert_eq!(held["reload"]["state"], "held");
    format!("9001/publish/{}", held["publishId"].as_str().unwrap())
}

#[track_caller]
fn wait_for_end(editor: &Editor, path: &str) -> Value {
    wait_for("its end", || {
        std::thread::sleep(std::time::Duration::from_millis(250));
        let status = editor.send(&format!("GET {path}")).ok();
        (!status["finishedAt"].is_null()).then_some(status)
    })
}

on_both_engines!(the_files_change_only_when_the_zone_is_empty_or_somebody_says_so);
fn the_files_change_only_when_the_zone_is_empty_or_somebody_says_so(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    let (server, master) = start_under_master(&site, 2);
    let ann = Editor::new(&site, &server, "ann");
    ann.send("POST 9001/lock").ok();
    let tried = ann
        .publish(ISLAND, &version(1.0).files(), &["dryRun=true"])
        .ok();
    assert_eq!(tried["reload"]["state"], "held");

    let first = publish_held(&ann, 1.0);
    // So many worlds take several datagrams. One is of the zone that shares the island's files.
    let mut worlds = vec![(1200, 1); 40];
    worlds.extend([(9001, 0), (9002, 3)]);
    master.state().worlds = Some(worlds);
    let status = ann.send(&format!("POST {first}/reload")).ok();
    assert_eq!(
        (&status["state"], &status["players"]),
        (&json!("held"), &json!(3))
    );
    assert_eq!(status["reload"]["instances"], 2);
    assert_published(&site, &Files::new());

    let status = ann.curl(&format!("POST {first}/reload"), &MOVE).ok();
    assert_eq!(
        (&status["state"], &status["reload"]["playersMoved"]),
        (&json!("done"), &json!(0))
    );
    assert_contains(
        status["reload"]["message"].as_str().unwrap(),
        "cannot order",
    );
    assert_published(&site, &version(1.0).files());
    ann.curl(&format!("POST {first}/reload"), &MOVE)
        .refused(409, "not_held");

    let second = publish_held(&ann, 2.0);
    let third = publish_held(&ann, 3.0);
    assert_eq!(wait_for_end(&ann, &second)["error"], "superseded");
    master.state().worlds = Some(Vec::new());
    let status = wait_for_end(&ann, &third);
    assert_eq!(status["state"], "done");
    assert_published(&site, &version(3.0).files());

    master.state().worlds = Some(vec![(9001, 1)]);
    let body = json!({ "backupId": status["backupId"] }).to_string();
    let restore = ann
        .curl("POST 9001/overrides/restore", &["--data", &body])
        .ok();
    assert_eq!(restore["reload"]["state"], "held");
    let restore = format!("9001/publish/{}", restore["publishId"].as_str().unwrap());
    assert_eq!(
        ann.send(&format!("DELETE {restore}")).ok()["error"],
        "cancelled"
    );
    assert_published(&site, &version(3.0).files());
    assert_eq!(site.files("zones/staging"), []);

    let id = third.rsplit('/').next().unwrap();
    let of_third = format!("ugc_server_audit_log WHERE description LIKE '%{id}%' ORDER BY id");
    let logged = ["held", "ok"].map(|result| format!("key 1, zone 9001, publish: {result} ({id})"));
    assert_eq!(site.db.select("description", &of_third), logged);
    server.stop(&[]);
}

#[test]
fn a_held_change_overwrites_no_later_one_and_a_silent_master_changes_nothing() {
    if !has_curl() {
        return;
    }
    let site = sqlite_site("");
    let (server, master) = start_under_master(&site, 1);
    let ann = Editor::new(&site, &server, "ann");
    ann.send("POST 9001/lock").ok();
    let held = publish_held(&ann, 1.0);
    super::save(&site, "work", &version(2.0).files());
    zone(&site, "publish 9001 work --force");
    zone(&site, "clear 9001 --force");
    assert_eq!(wait_for_end(&ann, &held)["error"], "superseded");
    zone(&site, "restore 9001 --force");

    master.state().worlds = None;
    ann.publish(ISLAND, &version(3.0).files(), &[])
        .refused(503, "master_unavailable");
    assert_published(&site, &version(2.0).files());
    ann.publish(ISLAND, &version(3.0).files(), &["ifPlayersPresent=move"])
        .ok();

    master.state().worlds = Some(vec![(9001, 1)]);
    ann.publish(ISLAND, &version(4.0).files(), &["reload=false"])
        .ok();
    publish_held(&ann, 5.0);
    server.kill();
    site.write("masterconfig.ini", "");
    let server = site.start();
    crate::harness::wait_until("the held files to go", || {
        site.files("zones/staging").is_empty()
    });
    assert_published(&site, &version(4.0).files());
    server.stop(&[]);
}

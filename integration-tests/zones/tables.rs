//! DLU's own tables for keys, locks, editors and the audit log, and a database that is down.

use serde_json::json;
use ugc_core::fixtures::zones::ISLAND;

use super::{Editor, assert_published, has_curl, publish_from_shell, set_up, version, zone};
use crate::harness::{Site, assert_contains, http, wait_until};

/// As DLU's later migrations make them.
fn create_dlus_tables(site: &Site) {
    let (id, unsigned) = match site.db.settings.contains("sqlite") {
        true => ("id INTEGER PRIMARY KEY", "INTEGER NOT NULL"),
        false => (
            "id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY",
            "INT UNSIGNED NOT NULL",
        ),
    };
    let text = "VARCHAR(64) NOT NULL DEFAULT ''";
    let time = "BIGINT NOT NULL DEFAULT 0";
    let count = format!("{unsigned} DEFAULT 0");
    let account = "account_id INT NOT NULL REFERENCES accounts(id)";
    site.db.execute(&format!(
        "CREATE TABLE zone_edit_locks (zone_id {unsigned} PRIMARY KEY, {account}, locked_at {time});
         CREATE TABLE zone_editors (zone_id {unsigned}, {account}, assigned_by {text},
             assigned_at {time}, PRIMARY KEY (zone_id, account_id));
         CREATE TABLE audit_log ({id}, account_id {count}, account_name {text}, action {text},
             description TEXT NOT NULL, timestamp {time}, target_account_id {count});
         CREATE TABLE dashboard_api_keys ({id}, account_id {unsigned}, name {text}, note {text},
             key_hash CHAR(64) NOT NULL UNIQUE, key_prefix {text}, permissions TEXT NOT NULL,
             read_only TINYINT NOT NULL DEFAULT 0, allowed_ips {text}, allowed_paths {text},
             rate_limit {count}, daily_quota {count}, created_at {time}, created_by {text},
             issued_at {time}, expires_at {time}, revoked_at {time}, revoked_by {text},
             last_used_at {time}, last_ip {text}, request_count {count}, quota_day {count},
             day_count {count});
         INSERT INTO dashboard_api_keys (account_id, key_hash, permissions) VALUES (1, 'other', '*')"
    ));
}

fn has_table(site: &Site, name: &str) -> bool {
    site.db.try_select(&["1"], name).is_ok()
}

on_both_engines!(dlus_tables_are_used_where_they_exist);
fn dlus_tables_are_used_where_they_exist(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    create_dlus_tables(&site);
    let server = site.start();
    let bob = Editor::new(&site, &server, "bob");
    zone(&site, "editor add 9001 bob");
    bob.send("POST 9001/lock").ok();
    bob.publish(ISLAND, &version(1.0).files(), &[]).ok();

    assert_eq!(
        site.db
            .value("account_id", "zone_edit_locks WHERE zone_id = 9001"),
        "2"
    );
    assert_eq!(
        site.db
            .count("audit_log WHERE action = 'zone_publish' AND account_id = 2"),
        2
    );
    assert_eq!(zone(&site, "key list").lines().count(), 1);
    site.run_line("zone key revoke 1").assert_code(1);
    for ours in ["zone_locks", "zone_editors", "api_keys", "audit_log"] {
        assert!(!has_table(&site, &format!("ugc_server_{ours}")));
    }
    server.stop(&[]);
}

on_both_engines!(keys_locks_and_editors_move_to_dlus_tables_when_it_gains_them);
fn keys_locks_and_editors_move_to_dlus_tables_when_it_gains_them(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    let server = site.start();
    let bob = Editor::new(&site, &server, "bob");
    zone(&site, "editor add 9001 bob");
    let lock = bob.send("POST 9001/lock").ok();

    create_dlus_tables(&site);
    assert_eq!(bob.send("GET 9001/lock").ok()["since"], lock["since"]);
    wait_until("the move", || !has_table(&site, "ugc_server_api_keys"));
    wait_until("the key", || bob.send("GET 9001/lock").status == 200);
    let moved = bob.send("GET 9001/lock").ok();
    assert_eq!(
        (&moved["since"], &moved["editors"]),
        (&lock["since"], &json!(["bob"]))
    );
    assert_eq!(site.db.count("dashboard_api_keys"), 2);
    assert!(site.db.count("ugc_server_audit_log") > 0);
    server.stop(&[]);
}

#[test]
fn while_the_database_is_down_the_api_refuses_and_the_operator_can_still_roll_back() {
    let Some(mut site) = Site::mariadb().filter(|_| has_curl()) else {
        return;
    };
    set_up(&site, "");
    publish_from_shell(&site, ISLAND, &version(1.0).files());
    publish_from_shell(&site, ISLAND, &version(2.0).files());
    let server = site.start();
    let Editor { key, port, .. } = Editor::new(&site, &server, "ann");
    site.db.stop_engine();
    server.wait_for_status("/databaseUp", false);

    let ann = Editor {
        site: &site,
        port,
        key,
    };
    ann.send("GET 9001/lock")
        .refused(503, "database_unavailable");
    assert_contains(&zone(&site, "restore 9001"), "not in the audit log");
    assert_published(&site, &version(1.0).files());
    assert_eq!(server.api("zones/9001")["zone"]["lock"], json!(null));
    let clear = |query: &str| {
        http::post_json(
            port,
            &format!("/api/zones/9001/change{query}"),
            &json!({ "action": "clear" }),
        )
    };
    assert_eq!(clear("").status, 503);
    assert_eq!(clear("?despiteLock=true").json()["state"], "done");
    server.stop(&["the database failed", "not in the audit log"]);
}

//! Who gets in, and who may lock.

use serde_json::{Value, json};

use super::{Editor, has_curl, set_up, sqlite_site, zone, zone_fails};
use crate::harness::{Site, assert_contains, assert_lacks, http};

on_both_engines!(a_key_and_its_owner_are_judged_anew_at_each_request);
fn a_key_and_its_owner_are_judged_anew_at_each_request(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    site.db
        .execute("ALTER TABLE accounts ADD COLUMN sessions_valid_after BIGINT NOT NULL DEFAULT 0");
    let server = site.start();
    let bob = Editor::new(&site, &server, "BOB --days 1");
    let stored = site
        .db
        .select_rows(&["key_hash", "key_prefix"], "ugc_server_api_keys")
        .concat();
    assert_eq!(
        stored[0],
        hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&bob.key))
    );
    assert_eq!((stored[1].as_str(), bob.key.len()), (&bob.key[..10], 68));

    for (table, column, bad, good, status, code) in [
        ("accounts", "gm_level", "4", "5", 403, "gm_level"),
        ("accounts", "banned", "1", "0", 401, "unauthorized"),
        ("accounts", "locked", "1", "0", 401, "unauthorized"),
        (
            "accounts",
            "sessions_valid_after",
            "4000000000",
            "0",
            401,
            "unauthorized",
        ),
        (
            "ugc_server_api_keys",
            "expires_at",
            "1",
            "0",
            401,
            "unauthorized",
        ),
        (
            "ugc_server_api_keys",
            "permissions",
            "'*'",
            "'a, zones.publish'",
            403,
            "scope_required",
        ),
    ] {
        site.db
            .execute(&format!("UPDATE {table} SET {column} = {bad}"));
        bob.send("GET 9001/lock").refused(status, code);
        site.db
            .execute(&format!("UPDATE {table} SET {column} = {good}"));
        bob.send("GET 9001/lock").ok();
    }
    site.db.assert_columns(
        "ugc_server_api_keys",
        &[("request_count", "6"), ("last_ip", "127.0.0.1")],
    );

    let reader = Editor::new(&site, &server, "bob --read-only");
    reader.send("GET 9001/overrides").ok();
    reader.send("POST 9001/lock").refused(403, "read_only_key");
    zone(&site, "key revoke 1");
    assert_contains(
        bob.send("GET 9001/lock").refused(401, "unauthorized")["message"]
            .as_str()
            .unwrap(),
        "revoked",
    );
    let list = zone(&site, "key list");
    assert_contains(&list, "\"zones\" of \"bob\", has been revoked, last used");
    assert_lacks(&list, &bob.key);
    assert_contains(
        &zone_fails(&site, "key revoke 9"),
        "no key for zones has the id 9",
    );
    assert_contains(
        &zone_fails(&site, "key create eve"),
        "no account is named \"eve\"",
    );
    site.db.execute("UPDATE accounts SET gm_level = 0");
    assert_contains(&zone(&site, "key create dee"), "has GM level 0");
    server.stop(&[]);
}

on_both_engines!(a_keys_own_limits_hold);
fn a_keys_own_limits_hold(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "api_key_rate_limit=2");
    let server = site.start();
    let ann = Editor::new(&site, &server, "ann");
    let set = |assignments: &str| {
        site.db
            .execute(&format!("UPDATE ugc_server_api_keys SET {assignments}"))
    };
    let assert_refused = |status: u16, words: &str| {
        let bearer = format!("Bearer {}", ann.key);
        let answer = http::request(
            ann.port,
            "GET",
            "/api/v1/zones/9001/lock",
            &[("Authorization", &bearer)],
            b"",
        );
        assert_eq!(
            (answer.status, &answer.json()["success"]),
            (status, &json!(false))
        );
        assert_contains(answer.json()["error"].as_str().unwrap(), words);
        assert_eq!(answer.header("retry-after").is_empty(), status != 429);
    };
    set("allowed_ips = '192.0.2.'");
    assert_refused(403, "from 127.0.0.1");
    set("allowed_ips = '127.', allowed_paths = '/api/v1/zones/9003/'");
    assert_refused(403, "this path");
    ann.send("GET 9003/lock").ok();
    set("allowed_paths = '', daily_quota = 1");
    assert_refused(429, "of the day");
    set("quota_day = quota_day - 1");
    ann.send("GET 9001/lock").ok();
    assert_eq!(site.db.value("day_count", "ugc_server_api_keys"), "1");
    set("daily_quota = 0");
    assert_refused(429, "its 2 requests of the minute");
    set("rate_limit = 3");
    ann.send("GET 9001/lock").ok();
    server.stop(&[]);
}

#[test]
fn a_request_through_a_proxy_needs_https_and_ten_refusals_shut_out_only_their_address() {
    if !has_curl() {
        return;
    }
    let site = sqlite_site("console_key=hunter2");
    let over_https = [
        "--header",
        "X-Forwarded-Proto: https",
        "--header",
        "X-Forwarded-For: 192.0.2.1",
    ];
    let server = site.start();
    let mut ann = Editor::new(&site, &server, "ann");
    ann.curl("GET 9001/lock", &over_https)
        .refused(403, "https_required");
    server.stop(&[]);

    let server = site.start_with(&format!("console_key=hunter2 behind_proxy=1 {}", super::ON));
    ann.port = server.console();
    ann.curl("GET 9001/lock", &over_https).ok();
    ann.curl("GET 9001/lock", &over_https[2..])
        .refused(403, "https_required");
    let with_key = |key: &str| Editor {
        key: key.into(),
        ..ann
    };
    with_key("hunter2")
        .curl("GET 9001/lock", &over_https)
        .refused(401, "api_key_required");
    for _ in 0..8 {
        with_key("dlk_guess")
            .curl("GET 9001/lock", &over_https)
            .refused(401, "unauthorized");
    }
    for _ in 0..3 {
        ann.curl("GET 9001/lock", &over_https)
            .refused(429, "rate_limited");
    }
    ann.send("GET 9001/lock").ok();
    let strangers = "ugc_server_audit_log WHERE account_name = '[no key] 192.0.2.1'";
    assert_eq!(site.db.count(strangers), 10 + 1);

    // An API key opens nothing else, and another site's page cannot use up the refusals.
    let bearer = format!("Bearer {}", ann.key);
    assert_eq!(
        http::request(
            ann.port,
            "GET",
            "/api/zones",
            &[("Authorization", &bearer)],
            b""
        )
        .status,
        401
    );
    for _ in 0..11 {
        let from_page = ["--header", "Sec-Fetch-Site: cross-site"];
        assert_eq!(with_key("x").curl("GET 9001/lock", &from_page).status, 403);
    }
    ann.send("GET 9001/lock").ok();
    server.stop(&[]);
}

on_both_engines!(an_editor_or_an_admin_may_lock_and_one_at_a_time);
fn an_editor_or_an_admin_may_lock_and_one_at_a_time(site: Site) {
    if !has_curl() {
        return;
    }
    set_up(&site, "");
    let server = site.start();
    let [ann, bob, cy] = ["ann", "bob", "cy"].map(|name| Editor::new(&site, &server, name));
    bob.send("POST 9001/lock").refused(403, "not_an_editor");
    for line in [
        "editor add 9001 bob",
        "editor add 9001 bob",
        "editor add 9001 cy",
    ] {
        zone(&site, line);
    }
    let free =
        json!({ "holder": null, "since": null, "holder_is_you": false, "editors": ["bob", "cy"] });
    assert_eq!(bob.send("GET 9001/lock").ok(), free);

    for result in [0, 4] {
        let lock = bob.send("POST 9001/lock").ok();
        assert_eq!(
            (&lock["holder_is_you"], &lock["result"]),
            (&json!(true), &json!(result))
        );
    }
    for other in [&ann, &cy] {
        let refusal = other.send("POST 9001/lock").refused(409, "zone_locked");
        assert_eq!(
            (&refusal["holder"], &refusal["holder_is_you"]),
            (&json!("bob"), &json!(false))
        );
        other
            .send("DELETE 9001/overrides")
            .refused(403, "lock_required");
    }
    cy.send("DELETE 9001/lock").refused(403, "lock_required");
    assert_eq!(ann.send("DELETE 9001/lock").ok()["holder"], Value::Null);
    assert_eq!(bob.send("DELETE 9001/lock").ok()["result"], 4);

    cy.send("POST 9001/lock").ok();
    assert_eq!(
        zone(&site, "editor list"),
        "9001: \"bob\", \"cy\"; locked by \"cy\"\n"
    );
    zone(&site, "editor remove 9001 CY");
    cy.send("DELETE 9001/overrides")
        .refused(403, "lock_required");
    bob.send("POST 9001/lock").ok();
    assert_contains(&zone(&site, "unlock 9001"), "\"bob\" no longer holds");

    for id in 10..20 {
        site.db.execute(&format!(
            "INSERT INTO accounts (id, name) VALUES ({id}, 'n{id}')"
        ));
        let added = site.run_line(&format!("zone editor add 9001 n{id}"));
        assert_eq!(
            added.errors.contains("has 10 editors"),
            id == 19,
            "{}",
            added.errors
        );
    }
    server.stop(&[]);
}

//! One connection to MariaDB goes silent, and is thrown away.

use serde_json::json;

use crate::harness::{ID, Relay, Row, Server, Site, State, wait_until};

const ADMIN_KEY: &str = "the master's password";
const WARNINGS: [&str; 3] = ["no answer in time", "the database failed", "has not moved"];

fn start_through_a_relay(site: &Site) -> (Server, Relay) {
    site.db.set_master(1, ADMIN_KEY);
    let relay = Relay::to(site.db.engine_port());
    let settings = format!("mysql_host=127.0.0.1:{} max_stall_seconds=5", relay.port);
    let server = site.start_with(&settings);
    server.wait_for_database();
    (server, relay)
}

fn check_first_job(words: &'static str) {
    let Some(site) = Site::mariadb() else { return };
    let (server, relay) = start_through_a_relay(&site);
    relay.go_silent_at(words);
    site.db.add_brick(ID);
    wait_until("the silence", || relay.has_gone_silent());
    wait_until("the alarm", || server.health()["workStalled"] == true);

    site.db.add_brick(ID + 1);
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    assert_eq!(site.db.row(ID + 1), Row::MADE);
    wait_until("good health", || server.health()["status"] == "ok");
    server.stop(&WARNINGS);
}

#[test]
fn under_a_jobs_read() {
    check_first_job("`lxfml` AS `source`");
}

#[test]
fn under_a_claims_insert() {
    check_first_job("INSERT INTO `ugc_server_leases`");
}

/// Here the transaction that the database still has open holds the row and its lease.
#[test]
fn under_a_claims_commit() {
    check_first_job("COMMIT");
}

#[test]
fn under_a_purges_update() {
    let Some(site) = Site::mariadb() else { return };
    site.db.add_brick(ID);
    site.make_all(&[]);
    let (server, relay) = start_through_a_relay(&site);
    relay.go_silent_at("UPDATE `ugc`");
    let body = json!({"kind": "model", "ids": [ID.to_string()], "after": "gone"});
    let answer = server.post_to_admin("delete", ADMIN_KEY, &body.to_string());
    assert_eq!(answer.json()["success"], true);
    wait_until("the silence", || relay.has_gone_silent());
    wait_until("the alarm", || server.health()["workStalled"] == true);

    site.db.add_brick(ID + 1);
    site.db.wait_for_row(ID + 1, Row::MADE);
    assert_eq!(site.db.row(ID).state, State::Failed);
    server.stop(&WARNINGS);
}

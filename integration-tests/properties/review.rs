//! Verdicts: what they write, and when they are refused.

use serde_json::{Value, json};

use super::{BLUE_MODEL, each, furnish};
use crate::harness::properties::{OWNER_NAME, PROPERTY, Placed};
use crate::harness::{CHARACTER, Site, assert_contains, assert_lacks, wait_until};

fn approve() -> Value {
    json!({ "verdict": "approve" })
}

fn reject(reason: &str) -> Value {
    json!({ "verdict": "reject", "reason": reason })
}

fn assert_verdict(site: &Site, approved: &str, reason: &str) {
    site.db.assert_columns(
        &format!("properties WHERE id = {PROPERTY}"),
        &[
            ("mod_approved", approved),
            ("rejection_reason", reason),
            ("privacy_option", "2"),
        ],
    );
}

on_both_engines!(a_rejection_is_mailed_an_approval_clears_it_and_both_are_logged);
fn a_rejection_is_mailed_an_approval_clears_it_and_both_are_logged(site: Site) {
    const NAME: &str = "x'); DROP TABLE mail;--\n<b>";
    furnish(&site);
    site.db
        .execute_with("UPDATE properties SET name = ?", [NAME.into()]);
    let server = site.start();

    let rejected = server.judge(PROPERTY, reject(" Trop grossière,\r\n\"sorry\" "));
    assert_eq!(rejected.json(), json!({ "isMailed": true }));
    let reason = "Trop grossière, \"sorry\"";
    assert_verdict(&site, "0", reason);
    let body = format!("Your property \"x'); DROP TABLE mail;-- <b>\" was rejected: {reason}");
    site.db.assert_columns(
        "mail",
        &[
            ("sender_id", "0"),
            ("receiver_id", &CHARACTER.to_string()),
            ("receiver_name", OWNER_NAME),
            ("subject", "Property Rejected"),
            ("body", &body),
        ],
    );

    assert_eq!(server.judge(PROPERTY, approve()).status, 200);
    assert_verdict(&site, "1", "");
    assert_eq!(site.db.count("mail"), 1);
    let log = server.property(PROPERTY)["verdicts"].clone();
    assert_eq!(each(&log, "approved"), [true, false]);
    assert_eq!(
        [&log[1]["reason"], &log[1]["name"], &log[1]["address"]],
        [reason, NAME, "127.0.0.1"]
    );
    let log = server.stop(&[]);
    assert_contains(&log, &format!("Rejected property {PROPERTY}"));
    assert_lacks(&log, "\n<b>");
}

on_both_engines!(a_verdict_is_refused_if_anything_that_was_seen_has_changed);
fn a_verdict_is_refused_if_anything_that_was_seen_has_changed(site: Site) {
    furnish(&site);
    site.db.place(PROPERTY, Placed::model(BLUE_MODEL, 4.0));
    let server = site.start();
    let with_token = |mut verdict: Value| {
        verdict["token"] = server.property(PROPERTY)["token"].clone();
        verdict
    };
    for change in [
        "UPDATE properties_contents SET x = x + 0.8 WHERE id = 1".to_owned(),
        "UPDATE properties_contents SET ry = 1 WHERE id = 2".to_owned(),
        format!("UPDATE properties_contents SET ugc_id = {BLUE_MODEL} WHERE id = 1"),
        "DELETE FROM properties_contents WHERE id = 3".to_owned(),
        "UPDATE properties SET name = 'Rude'".to_owned(),
        "UPDATE properties SET description = 'Rude'".to_owned(),
    ] {
        let stale = [with_token(approve()), with_token(reject("No"))];
        site.db.execute(&change);
        for verdict in stale {
            assert_eq!(
                server.send_verdict(PROPERTY, &verdict).status,
                409,
                "{change}"
            );
        }
    }
    assert_verdict(&site, "0", "");
    assert_eq!(site.db.count("ugc_server_verdicts"), 0);

    // A save that changes nothing is no reason to refuse, but a second click is.
    for mails in 1..=2 {
        let rejection = with_token(reject("No"));
        site.db
            .update_property(PROPERTY, "last_updated = last_updated + 1");
        let mut statuses = std::thread::scope(|scope| {
            let send = || server.send_verdict(PROPERTY, &rejection).status;
            [scope.spawn(send), scope.spawn(send)].map(|click| click.join().unwrap())
        });
        statuses.sort();
        assert_eq!(statuses, [200, 409]);
        assert_eq!(site.db.count("mail"), mails);
    }
    server.stop(&[]);
}

#[test]
fn a_bad_verdict_or_a_failure_halfway_writes_nothing() {
    let site = Site::sqlite();
    furnish(&site);
    let server = site.start();
    for (verdict, words) in [
        (reject(" \n"), "needs a reason"),
        (reject(&"🧱".repeat(151)), "longer than 300"),
        (
            json!({ "verdict": "approve", "reason": "Nice" }),
            "unknown field `reason`",
        ),
    ] {
        let answer = server.judge(PROPERTY, verdict);
        assert_eq!(answer.status, 400);
        assert_contains(&answer.text(), words);
    }
    let of_nothing = json!({ "verdict": "approve", "token": "" });
    assert_eq!(server.send_verdict(PROPERTY + 1, &of_nothing).status, 404);

    site.db.execute(
        "CREATE TRIGGER full BEFORE INSERT ON mail BEGIN SELECT RAISE(ABORT, 'full'); END",
    );
    assert_eq!(server.judge(PROPERTY, reject("No")).status, 503);
    assert_verdict(&site, "0", "");
    assert_eq!(site.db.count("ugc_server_verdicts"), 0);

    site.db.execute("DELETE FROM charinfo");
    assert_eq!(
        server.judge(PROPERTY, reject("No")).json(),
        json!({ "isMailed": false })
    );
    server.stop(&[]);
}

#[test]
fn a_reason_that_an_old_table_cannot_hold_is_refused_with_the_remedy() {
    let Some(site) = Site::mariadb() else { return };
    furnish(&site);
    site.db
        .execute("ALTER TABLE mail CONVERT TO CHARACTER SET latin1");
    let server = site.start();
    let refused = server.judge(PROPERTY, reject("Нет"));
    assert_eq!(refused.status, 400);
    assert_contains(&refused.text(), "use only Latin letters");
    assert_verdict(&site, "0", "");
    assert_eq!(server.judge(PROPERTY, reject("Zu groß")).status, 200);
    server.stop(&[]);
}

on_both_engines!(a_renaming_after_an_approval_in_the_game_is_flagged_until_it_is_approved);
fn a_renaming_after_an_approval_in_the_game_is_flagged_until_it_is_approved(site: Site) {
    furnish(&site);
    site.db.approve(PROPERTY);
    let path = format!("properties/{PROPERTY}");
    let server = site.start();
    let recorded = server.wait_for_api(&path, |details| details["approvedAs"]["name"] == "Home");
    assert_eq!(
        [&recorded["isRenamed"], &recorded["toReview"]],
        [&json!(false), &json!(0)]
    );
    server.stop(&[]);

    site.db.update_property(PROPERTY, "name = 'Rude'");
    let server = site.start();
    assert_eq!(server.property(PROPERTY)["isRenamed"], true);
    assert_eq!(server.api("properties?review=awaiting")["total"], 1);
    assert_eq!(server.judge(PROPERTY, approve()).status, 200);
    assert_eq!(server.property(PROPERTY)["isRenamed"], false);

    // An edit ends the approval, and the next one is of the name that it has then.
    site.db
        .update_property(PROPERTY, "mod_approved = 0, name = 'Third'");
    wait_until("the record to go", || {
        site.db.count("ugc_server_approvals") == 0
    });
    site.db.approve(PROPERTY);
    server.wait_for_api(&path, |details| details["approvedAs"]["name"] == "Third");
    server.stop(&[]);
}

//! A store that is down, slow or gone, or that refuses the key.

use std::fs;

use rustix::process::Signal;

use super::{ADMIN_KEY, Cluster, problems, wait_for_bricks};
use crate::harness::s3::{KEY_ID, READERS_KEY_ID, SECRET};
use crate::harness::{
    Diagnosis, ID, RED, Row, Server, assert_contains, assert_lacks, free_port, model, wait_until,
};

const CACHED: i64 = ID;
const UNCACHED: i64 = ID + 1;
const NEW: i64 = ID + 2;

/// Leaves no server running.
fn make_two_and_cache_one(cluster: &Cluster) {
    cluster.site.db.add_brick(CACHED);
    cluster.site.db.add_brick(UNCACHED);
    let server = cluster.start("");
    cluster.site.db.settle();
    server.download(CACHED, "nif");
    server.stop(&[]);
}

/// `complaint` begins with the setting to look at.
#[track_caller]
fn assert_degraded(cluster: &Cluster, server: &Server, complaint: &str) {
    wait_until(complaint, || {
        server.download(CACHED, "nif");
        assert_eq!(server.probe(UNCACHED, "nif"), 408);
        server.log().contains(complaint) && server.status()["store"]["up"] == false
    });
    assert_eq!(server.health()["status"], "degraded");
    assert_eq!(server.metric("darkflame_ugc_store_up"), Some(0.0));
    assert_contains(&problems(&server.api("overview")), complaint);
    assert_eq!(cluster.site.db.row(UNCACHED), Row::MADE);
}

#[test]
fn a_store_that_is_down_or_refuses_the_key_costs_no_attempt_and_no_secret() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    make_two_and_cache_one(&cluster);
    cluster.site.db.add_brick(NEW);
    let nobody = format!("aws_endpoint_url=http://127.0.0.1:{}", free_port());
    for (setting, key, reason) in [
        (nobody.as_str(), "aws_endpoint_url", "Connection refused"),
        (
            "aws_secret_access_key=wr0ng",
            "aws_secret_access_key",
            "SignatureDoesNotMatch",
        ),
        (
            "aws_access_key_id=AKIAWR0NG",
            "aws_access_key_id",
            "InvalidAccessKeyId",
        ),
        (
            "object_store_url=s3://other",
            "object_store_url",
            "NoSuchBucket",
        ),
        (
            "object_store_url=s3://ugc/typo",
            "object_store_url",
            "is not the store",
        ),
    ] {
        let server = cluster.start(setting);
        let complaint = format!("{key}: s3://");
        assert_degraded(&cluster, &server, &complaint);
        server.wait_for_log("must wait");
        assert_eq!(cluster.site.db.row(NEW), Row::UNTRIED);

        let diagnosis = Diagnosis::of(&cluster.site, "doctor --json");
        diagnosis.assert_is(1, &format!("error {key} {complaint}"));
        assert_contains(&diagnosis.findings, reason);
        let shown = [server.api("settings").to_string(), diagnosis.findings];
        let said = shown.concat() + &server.stop(&[&complaint]);
        for secret in [SECRET, KEY_ID, "wr0ng", "AKIAWR0NG"] {
            assert_lacks(&said, secret);
        }
    }
}

#[test]
fn a_key_that_may_only_read_is_enough_for_a_front_and_costs_a_baker_no_attempt() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    make_two_and_cache_one(&cluster);
    let readers_key = format!("aws_access_key_id={READERS_KEY_ID}");
    cluster.site.db.add_brick(NEW);
    let baker = cluster.start_baker("pc", &readers_key);
    let refusal = "aws_access_key_id: s3://ugc/store cannot be used: it answers AccessDenied";
    baker.server.wait_for_log(refusal);
    Diagnosis::of(&baker.site, "doctor --json").assert_is(1, refusal);
    assert_eq!(cluster.site.db.row(NEW), Row::UNTRIED);

    let front = cluster.start_front(&readers_key);
    front.download(UNCACHED, "nif");
    Diagnosis::of(&cluster.site, "doctor --json").assert_is(0, "it can be used; items in it: 2");
    front.wait_for_api("overview", |overview| {
        overview["machines"].to_string().contains(refusal)
    });
    front.stop(&[]);
    baker.stop(&[refusal]);
}

#[test]
fn a_store_that_stops_answering_holds_up_nothing_else_and_work_resumes() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    make_two_and_cache_one(&cluster);
    let server = cluster.start("max_stall_seconds=600");
    // The job is in the middle of its work when the store freezes.
    cluster.site.stall(NEW);
    cluster.site.db.add_brick(NEW);
    cluster.site.db.wait_for_row(NEW, Row::CLAIMED);
    cluster.s3().signal(Signal::STOP);
    cluster.site.clear_faults();

    let complaint = "it has not answered within 15 s";
    assert_degraded(&cluster, &server, complaint);
    cluster.site.db.wait_for_row(NEW, Row::UNTRIED);
    cluster.s3().signal(Signal::CONT);
    server.download(UNCACHED, "nif");
    cluster.site.db.wait_for_row(NEW, Row::MADE);
    wait_until("health", || server.health()["status"] == "ok");
    server.stop(&[complaint]);
}

#[test]
fn a_share_that_is_not_mounted_is_not_taken_for_an_empty_store() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    make_two_and_cache_one(&cluster);
    let server = cluster.start("");
    let (share, elsewhere) = (cluster.site.path("store"), cluster.site.path("unmounted"));
    fs::rename(&share, &elsewhere).unwrap();
    cluster.site.db.add_brick(NEW);
    let complaint = "is not the store that this database's files are in";
    assert_degraded(&cluster, &server, complaint);
    server.wait_for_log("must wait");
    assert!(!share.exists());

    fs::rename(&elsewhere, &share).unwrap();
    server.download(UNCACHED, "nif");
    cluster.site.db.wait_for_row(NEW, Row::MADE);
    assert_lacks(
        &server.stop(&[complaint]),
        &format!("Made model {UNCACHED}"),
    );
}

#[test]
fn one_object_that_cannot_be_read_leaves_the_store_in_use() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    make_two_and_cache_one(&cluster);
    // A link to itself fails for root too, as a file without rights would not.
    let record = record_of(&cluster, UNCACHED);
    cluster.set_object(&record, None);
    let path = cluster.site.path(&format!("store/{record}"));
    std::os::unix::fs::symlink(&path, &path).unwrap();

    let server = cluster.start("");
    let complaint = "cannot be fetched, though the store answers";
    wait_until(complaint, || {
        server.probe(UNCACHED, "nif") == 408 && server.log().contains(complaint)
    });
    assert_eq!(server.status()["store"]["up"], true);
    server.stop(&[complaint]);
}

#[test]
fn an_icon_that_is_drawn_over_a_damaged_record_has_its_item_made_again() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    make_two_and_cache_one(&cluster);
    cluster.set_object(&record_of(&cluster, CACHED), Some(b"{}"));
    let server = cluster.start("icon_size=64");
    let redraw = cluster.site.run_line(&format!("remake --icons {CACHED}"));
    redraw.assert_code(0);
    server.wait_for_log(&format!("Made model {CACHED}"));
    server.stop(&["is missing or damaged"]);
}

#[test]
fn an_old_copy_that_the_disk_refuses_to_delete_goes_once_it_can() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    make_two_and_cache_one(&cluster);
    let front = cluster.start_front("");
    let unused = r#"{"kind":"model","all":true,"unusedDays":1}"#;
    assert_eq!(front.post_to_admin("delete", ADMIN_KEY, unused).status, 400);

    cluster.site.inject("disk-step 1");
    let baker = cluster.start_baker("pc", "");
    cluster.site.db.rewrite(CACHED, &model(2, RED));
    cluster.site.db.reset(CACHED);
    front.wait_for_log("cannot delete the old files");
    cluster.site.clear_faults();
    wait_for_bricks(&front, CACHED, 2);
    front.stop(&["cannot delete the old files"]);
    baker.stop(&[]);
}

fn record_of(cluster: &Cluster, id: i64) -> String {
    let mut records = cluster.objects("records").into_iter();
    records
        .find(|name| name.contains(&format!("/{id}-")))
        .unwrap()
}

//! Settings with which no machine should start.

use crate::harness::{Diagnosis, Site, assert_contains, assert_lacks};

#[test]
fn a_mistake_stops_the_start_names_its_key_and_shows_no_secret() {
    let site = Site::sqlite();
    for (settings, key, words) in [
        ("role=baker", "role", "expected"),
        ("role=Serve", "role", "needs object_store_url"),
        (
            "object_store_url=/mnt/share",
            "object_store_url",
            "file:///absolute/path",
        ),
        (
            "object_store_url=s3://me:hunter2@ugc",
            "object_store_url",
            "without a login",
        ),
        (
            "object_store_url=s3://ugc",
            "aws_access_key_id",
            "needs this and aws_secret_access_key",
        ),
        (
            "aws_endpoint_url=http://me:hunter2@127.0.0.1",
            "aws_endpoint_url",
            "without a login",
        ),
    ] {
        site.configure(settings);
        let start = site.run(&[]);
        start.assert_code(1);
        assert_contains(&start.errors, key);
        assert_contains(&start.errors, words);
        let diagnosis = Diagnosis::of(&site, "doctor --json");
        diagnosis.assert_is(1, &format!("error {key} "));
        assert_lacks(
            &[start.output, start.errors, diagnosis.findings].concat(),
            "hunter2",
        );
    }
}

#[test]
fn stepping_in_is_only_for_a_front() {
    let site = Site::sqlite();
    site.configure("serve_steps_in=1");
    Diagnosis::of(&site, "doctor --json").assert_is(0, "has no effect without role=serve");
}

#[test]
fn one_machine_without_the_new_settings_shows_nothing_of_them() {
    let site = Site::sqlite();
    let server = site.start();
    assert_eq!(server.api("overview")["machines"], serde_json::json!([]));
    assert!(server.status().get("store").is_none());
    assert_lacks(&server.get("/metrics").text(), "ugc_store_up");
    assert_eq!(server.get("/manifest/v1").json()["error"], "Not Found");
    assert_eq!(
        site.db
            .count("sqlite_master WHERE name = 'ugc_server_machines'"),
        0
    );
    server.stop(&[]);
}

//! One queue for all machines.

use std::net::TcpStream;

use serde_json::{Value, json};
use ugc_core::fixtures::ROCKETS;

use super::{Cluster, models_made, on_both_stores, problems};
use crate::harness::{
    ID, RED, Row, Site, assert_contains, assert_same_bytes, free_port, model, wait_until,
};

const DEBUG: &str = "log_debug_statements=1";

#[test]
fn two_bakers_make_each_model_once_and_a_front_serves_what_one_machine_would() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    let alone = Site::sqlite();
    let rocket = ID + 100;
    for site in [&cluster.site, &alone] {
        for index in 0..12 {
            site.db.add_model(ID + index, &model(1 + index as i32, RED));
        }
        site.db.add_build(rocket, ROCKETS[0]);
    }
    let front = cluster.start_front("");
    let unused_port = free_port();
    let first = format!("stall {}", ID + 11);
    let one =
        cluster.start_baker_with_faults("one", &format!("port={unused_port} {DEBUG}"), &first);
    one.server.wait_for_stall(ID + 11, 0);
    let two = cluster.start_baker("two", "");
    cluster.site.db.wait_for_row(ID + 8, Row::MADE);
    assert!(TcpStream::connect(("127.0.0.1", unused_port)).is_err());

    let listed = |overview: &Value| {
        let machines = overview["machines"].as_array().unwrap().iter();
        Vec::from_iter(machines.map(|one| json!([one["name"], one["role"], one["jobs"]])))
    };
    let expected = [
        json!(["front", "serve", []]),
        json!(["one", "bake", [format!("model {}", ID + 11)]]),
        json!(["two", "bake", []]),
    ];
    let overview = front.wait_for_api("overview", |overview| listed(overview) == expected);
    assert_eq!(problems(&overview), "");
    assert_eq!(
        front.api(&format!("items/model/{}", ID + 11))["isBeingMade"],
        true
    );
    one.site.clear_faults();
    cluster.site.db.settle();

    let reference = alone.start();
    for id in ID..ID + 12 {
        for extension in ["nif", "dds", "lxfml"] {
            let expected = reference.download(id, extension);
            assert_same_bytes(&front.download(id, extension), &expected);
        }
        assert_eq!(cluster.site.db.row(id), Row::MADE);
    }
    assert_same_bytes(
        &front.download(rocket, "dds"),
        &reference.download(rocket, "dds"),
    );
    assert_eq!(front.figure("/made"), 0);
    assert_eq!(front.figure("/store/fetched"), 13);
    assert_eq!(front.metric("darkflame_ugc_bakers"), Some(2.0));
    assert_eq!(front.health()["status"], "ok");

    let mut made = [one.stop(&[]), two.stop(&[])]
        .map(|log| models_made(&log))
        .concat();
    made.sort_unstable();
    assert_eq!(made, Vec::from_iter(ID..ID + 12));
    front.wait_for_status("/store/bakers", 0);
    front.stop(&[]);
}

on_both_stores!(a_request_to_a_front_goes_before_the_backlog_of_every_baker);
fn a_request_to_a_front_goes_before_the_backlog_of_every_baker(cluster: Cluster) {
    let db = &cluster.site.db;
    // The highest ids go first, and a poll does not reach the lowest.
    db.add_models(ID..ID + 12, &model(1, RED));
    let front = cluster.start_front("");
    let mut bakers = Vec::new();
    for (name, id) in [("one", ID + 11), ("two", ID + 10)] {
        let settings = format!("poll_batch=2 {DEBUG}");
        let baker = cluster.start_baker_with_faults(name, &settings, &format!("stall {id}"));
        baker.server.wait_for_stall(id, 0);
        bakers.push(baker);
    }

    let wanted = [ID, ID + 1];
    for id in wanted {
        assert_eq!(front.probe(id, "nif"), 408);
        for baker in &bakers {
            baker
                .server
                .wait_for_log(&format!("Another machine wants model {id}"));
        }
    }
    // Each is held again at the next model that it takes.
    for (baker, id) in bakers.iter().zip(wanted) {
        baker
            .site
            .inject(&format!("stall {}\nstall {}", wanted[0], wanted[1]));
        baker
            .server
            .wait_for_log(&format!("stalled by an injected fault: {id}"));
    }
    assert_eq!(db.row(ID + 9), Row::UNTRIED);
    for baker in &bakers {
        baker.site.clear_faults();
    }
    front.download(ID, "nif");
    db.settle();
    for baker in bakers {
        baker.stop(&[]);
    }
    front.stop(&[]);
}

on_both_stores!(a_front_makes_nothing_unless_it_may_step_in_and_no_baker_is_alive);
fn a_front_makes_nothing_unless_it_may_step_in_and_no_baker_is_alive(cluster: Cluster) {
    let db = &cluster.site.db;
    let [wanted, unwanted, later] = [ID, ID + 1, ID + 2];
    db.add_models(ID..later, &model(1, RED));
    let front = cluster.start_front("max_stall_seconds=2");
    wait_until("the front to miss its bakers", || {
        assert_eq!(front.probe(wanted, "nif"), 408);
        front.health()["workStalled"] == true
    });
    let hold = &front.api("overview")["hold"];
    assert_contains(
        hold.as_str().unwrap(),
        "No machine that bakes is alive, so nothing is made",
    );
    front.stop(&["has not moved"]);
    assert_eq!(db.row(wanted), Row::UNTRIED);

    let front = cluster.start_front("serve_steps_in=1");
    front.download(wanted, "nif");
    assert_eq!(db.row(unwanted), Row::UNTRIED);

    let baker = cluster.start_baker("pc", "");
    front.wait_for_status("/store/bakers", 1);
    db.add_brick(later);
    front.download(later, "nif");
    db.settle();
    assert_eq!(models_made(&front.stop(&[])), [wanted]);
    assert_eq!(models_made(&baker.stop(&[])).len(), 2);
}

#[test]
fn machines_that_differ_in_settings_or_client_are_reported() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let front = cluster.start_front("");
    let baker = cluster.start_baker("pc", "icon_size=64 worker_nice=5");
    let of_settings = "the machines \"front\" and \"pc\" differ in settings (icon_size), so";
    front.wait_for_log(of_settings);
    front.wait_for_api("overview", |overview| {
        problems(overview).contains(of_settings)
    });
    assert_contains(&cluster.site.run(&["doctor"]).output, of_settings);

    let geometry = baker.site.files_ending_in("res/brickprimitives/lod0", ".g");
    baker.site.write(&geometry[0].name, "another brick");
    baker
        .site
        .configure(&cluster.settings("role=bake machine_name=pc"));
    baker.server.reload();
    front.wait_for_log("differ in the game client's bricks, so");

    baker.stop(&["differ in"]);
    front.wait_for_api("overview", |overview| problems(overview).is_empty());
    front.stop(&["differ in"]);
}

//! A mirror of a real server.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use ugc_core::fixtures::ROCKETS;

use super::{WITH_KEY, assert_mirrors, client_paths, mirror, mirrored_paths, update};
use crate::harness::s3::BUCKET;
use crate::harness::{
    BLUE, ID, Process, RED, Relay, Server, Site, assert_contains, assert_same_bytes, copy_folder,
    free_port, http, model, wait_until,
};
use crate::machines::{ADMIN_KEY, Cluster};

/// The server reads its rows again only after a while.
#[track_caller]
fn update_until(site: &Site, server: &Server, file_count: usize) {
    wait_until(&format!("{file_count} files"), || {
        mirror(site, server.port, "").code == 0 && mirrored_paths(site).len() == file_count
    });
}

on_both_engines!(it_has_every_download_and_fetches_only_what_has_changed);
fn it_has_every_download_and_fetches_only_what_has_changed(site: Site) {
    let [
        changed,
        blocked,
        deleted,
        without_row,
        evicted,
        failed,
        rocket,
    ] = [0, 1, 2, 3, 4, 5, 6].map(|index| ID + index);
    site.db.set_master(1, ADMIN_KEY);
    site.db.add_models(ID..failed, &model(1, RED));
    site.db.add_model(failed, b"<LXFML><Bricks>");
    site.db.add_build(rocket, ROCKETS[0]);
    let server = site.start_with(&format!(
        "{WITH_KEY} make_physics=1 deleted_row_grace_minutes=0"
    ));
    site.db.settle();
    update_until(&site, &server, 5 * 12 + 3 + 3);
    assert_mirrors(&site, &server, ID..=rocket);
    assert_eq!(
        update(&site, &server),
        "Items updated: 0, removed: 0. Requests: 1, with 0 B.\n"
    );

    // The root, a bucket, the item, and the three forms of its icon.
    let untouched = site.fingerprints("mirror/ugc/UGCC150/3DOPTIMIZED");
    site.configure(&format!("{WITH_KEY} make_physics=1 icon_size=64"));
    server.reload();
    site.run_line(&format!("remake --icons {changed}"))
        .assert_code(0);
    server.wait_for_api("overview", |overview| overview["iconsRedrawn"] == 1);
    assert_contains(
        &update(&site, &server),
        "updated: 1, removed: 0. Requests: 6,",
    );
    assert_eq!(
        site.fingerprints("mirror/ugc/UGCC150/3DOPTIMIZED"),
        untouched
    );

    site.db.rewrite(changed, &model(2, BLUE));
    site.db.reset(changed);
    site.db.settle();
    server.set_blocked(blocked, true);
    site.db.delete_model(without_row);
    for (id, after) in [(deleted, "gone"), (evicted, "on_demand")] {
        let request = json!({ "kind": "model", "ids": [id.to_string()], "after": after });
        server.post_to_admin("delete", ADMIN_KEY, &request.to_string());
        server.wait_for_status("/purge/state", "done");
    }
    fs::remove_dir_all(site.folder(without_row)).ok();
    update_until(&site, &server, 2 * 12 + 3 * 3);
    // The mirror has kept the evicted model's files, and has not had it made.
    assert!(!site.folder(evicted).exists());
    assert!(
        site.path(&format!("mirror{}", Server::sd0_path(evicted, "nif")))
            .exists()
    );
    server.download(evicted, "nif");
    update(&site, &server);
    assert_mirrors(&site, &server, ID..=rocket);

    server.set_blocked(blocked, false);
    update(&site, &server);
    assert_eq!(assert_mirrors(&site, &server, ID..=rocket), 3 * 12 + 3 * 3);
    server.stop(&["failed: "]);
}

#[test]
fn the_copy_of_an_evicted_model_goes_once_that_has_been_made_again() {
    let site = Site::sqlite();
    site.db.set_master(1, ADMIN_KEY);
    site.db.add_brick(ID);
    let server = site.start_with(WITH_KEY);
    site.db.settle();
    update_until(&site, &server, 9);
    let request = json!({ "kind": "model", "ids": [ID.to_string()] });
    server.post_to_admin("delete", ADMIN_KEY, &request.to_string());
    server.wait_for_status("/purge/state", "done");
    update(&site, &server);
    assert_eq!(mirrored_paths(&site).len(), 9);

    site.db
        .execute("UPDATE ugc SET processed_at = processed_at + 1");
    update_until(&site, &server, 3);
    server.stop(&[]);
}

#[test]
fn items_that_keep_failing_do_not_keep_a_block_from_the_mirror() {
    let site = Site::sqlite();
    let (first_bucket, last_bucket) = (251, 250);
    site.db.add_brick(last_bucket);
    let store = format!("object_store_url=file://{}", site.path("store").display());
    let server = site.start_with(&format!("{WITH_KEY} {store}"));
    site.db.settle();
    update_until(&site, &server, 9);

    for index in 1..=30 {
        site.db.add_brick(index * first_bucket);
    }
    site.db.settle();
    fs::rename(site.path("store"), site.path("unmounted")).unwrap();
    wait_until("the failures", || mirror(&site, server.port, "").code == 1);
    server.set_blocked(last_bucket, true);
    mirror(&site, server.port, "").assert_code(1);
    let mirrored = mirrored_paths(&site);
    assert!(
        !client_paths(last_bucket)
            .iter()
            .any(|path| mirrored.contains(path))
    );
    server.stop(&["is not the store"]);
}

#[test]
fn the_store_and_a_mirror_that_has_lost_its_state_are_refused_as_targets() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    fs::create_dir(site.path("private")).unwrap();
    let store = format!(
        "object_store_url=file://{}",
        site.path("private/store").display()
    );
    let server = site.start_with(&format!("{WITH_KEY} {store}"));
    site.db.settle();
    update_until(&site, &server, 9);
    let errors_for = |target: &str| {
        let from = format!("http://127.0.0.1:{}", server.port);
        site.run(&["mirror", "--from", &from, "--to", target])
            .errors
    };
    assert_contains(&errors_for("private"), "must stay private");
    site.configure(WITH_KEY);
    assert_contains(&errors_for("private/store"), "must stay private");
    assert_contains(&errors_for("s3:/cdn"), "--to: expected a folder");
    copy_folder(&site.path("mirror/ugc"), &site.path("copy/ugc"));
    assert_contains(&errors_for("copy"), "Put that folder back");
    server.stop(&[]);
}

fn spawn_follower(site: &Site, port: u16) -> Process {
    let mut command = site.command();
    command
        .args([
            "mirror",
            "--follow",
            "1",
            "--from",
            &format!("http://127.0.0.1:{port}"),
        ])
        .args(["--to", site.path("mirror").to_str().unwrap()])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Process::spawn(&mut command)
}

#[test]
fn after_an_interruption_it_goes_on_and_forgets_nothing_that_it_has_written() {
    let site = Site::sqlite();
    // All in one bucket, so that the state is not saved between them.
    let ids: Vec<i64> = (0..4).map(|index| ID + 251 * index).collect();
    for &id in &ids {
        site.db.add_brick(id);
    }
    let server = site.start_with(WITH_KEY);
    site.db.settle();
    let relay = Relay::to(server.port);
    relay.go_silent_at(format!("/items/{}/nif.sd0", ids[3]).leak());
    let follower = spawn_follower(&site, relay.port);
    wait_until("three items", || {
        mirrored_paths(&site).len() == 27 && relay.has_gone_silent()
    });
    assert_contains(
        &mirror(&site, server.port, "").errors,
        "another mirror command is working on",
    );
    drop(follower);

    server.set_blocked(ids[0], true);
    // The root, the bucket, three items, and the files of the last.
    assert_contains(
        &update(&site, &server),
        "updated: 1, removed: 1. Requests: 14,",
    );
    assert_eq!(assert_mirrors(&site, &server, ids), 27);
    server.stop(&[]);
}

#[test]
fn it_keeps_following_through_a_restart_of_the_server() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let port = free_port();
    site.configure(&format!("{WITH_KEY} port={port}"));
    let _follower = spawn_follower(&site, port);
    let server = site.start();
    wait_until("the first model", || mirrored_paths(&site).len() == 9);
    server.stop(&[]);

    site.db.add_brick(ID + 1);
    let server = site.start();
    wait_until("the second model", || mirrored_paths(&site).len() == 18);
    server.set_blocked(ID, true);
    wait_until("the block", || mirrored_paths(&site).len() == 9);
    server.stop(&[]);
}

#[test]
fn its_paths_follow_the_options_and_verifying_mends_its_files() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start_with(WITH_KEY);
    site.db.settle();
    let options = "--base /lwoclient/UserBrickModels --datacenter 150 --datacenter 1";
    wait_until("the manifest", || {
        mirror(&site, server.port, options).code == 0
    });
    let paths = mirrored_paths(&site);
    assert_eq!(paths.len(), 2 * 6 + 3);

    site.write(&format!("mirror{}", paths[0]), "changed");
    fs::remove_file(site.path(&format!("mirror{}", paths[14]))).unwrap();
    mirror(&site, server.port, &format!("{options} --verify")).assert_code(0);
    for path in paths {
        assert_same_bytes(&site.read(&format!("mirror{path}")), &server.fetch(&path));
    }
    let begun_with = "begun with --base /lwoclient/UserBrickModels --datacenter 1 --datacenter 150";
    assert_contains(&mirror(&site, server.port, "").errors, begun_with);
    server.stop(&[]);
}

#[test]
fn a_bucket_mirrors_a_front_that_has_cached_nothing_and_any_other_front() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    let site = &cluster.site;
    site.db.add_brick(ID);
    site.db.add_brick(ID + 1);
    let baker = cluster.start_baker("pc", "");
    site.db.settle();
    let front = cluster.start_front(WITH_KEY);
    let second_site = site.another_machine();
    let second = second_site.start_with(&cluster.settings(&format!("role=serve {WITH_KEY}")));
    second.wait_for_database();
    let to_bucket = |server: &Server| {
        let from = format!("http://127.0.0.1:{}", server.port);
        let finished = site.run_line(&format!("mirror --from {from} --to s3://{BUCKET}/cdn"));
        finished.assert_code(0);
        finished.output
    };
    assert_contains(&to_bucket(&front), "Items updated: 2,");
    assert_contains(&to_bucket(&second), "Requests: 1,");

    let from_bucket = |path: &str| http::get(cluster.s3().port, &format!("/{BUCKET}/cdn{path}"));
    for path in client_paths(ID).iter().filter(|path| !path.contains("hkx")) {
        let answer = from_bucket(path);
        assert_same_bytes(&answer.body, &front.fetch(path));
        assert_eq!(answer.header("cache-control"), "no-cache");
    }
    front.set_blocked(ID, true);
    assert_contains(&to_bucket(&front), "removed: 1.");
    assert_eq!(cluster.s3().list("cdn/ugc").len(), 9);
    for server in [front, second] {
        server.stop(&[]);
    }
    baker.stop(&[]);
}

//! Uploading a folder, and collecting what no item has.

use std::fs;

use ugc_core::fixtures::ROCKETS;

use super::{Cluster, blob_of, mesh_of, models_made, on_both_stores, problems, wait_for_bricks};
use crate::harness::{
    BLUE, Diagnosis, ID, RED, Row, Site, assert_contains, assert_same_bytes, model, wait_until,
};

on_both_stores!(an_uploaded_folder_is_served_by_every_front_and_nothing_is_made_again);
fn an_uploaded_folder_is_served_by_every_front_and_nothing_is_made_again(cluster: Cluster) {
    let site = &cluster.site;
    let [damaged, rocket] = [ID + 2, ID + 3];
    site.db.add_models(ID..rocket, &model(1, RED));
    site.db.add_build(rocket, ROCKETS[0]);
    site.make_all(&[]);
    assert_contains(&site.run(&["upload"]).errors, "object_store_url is not set");

    let front = cluster.start_front("");
    let reminder = "ugc_output_dir has 4 items that the object store lacks";
    front.wait_for_log(reminder);
    let mesh = mesh_of(&front, ID);
    fs::write(site.folder(damaged).join("model.nif.gz"), "cut").unwrap();
    let upload = site.run(&["upload"]);
    upload.assert_code(1);
    assert_contains(
        &upload.output,
        "Uploaded: 3 (1 MiB). Up to date in the store: 0.",
    );
    assert_contains(
        &upload.errors,
        &format!("left out: model {damaged}: model.nif.gz is cut"),
    );
    fs::remove_dir_all(site.folder(damaged)).unwrap();
    let again = site.run(&["upload"]);
    again.assert_code(0);
    assert_contains(
        &again.output,
        "Uploaded: 0 (0 MiB). Up to date in the store: 3.",
    );

    let second = cluster.start_second_front();
    assert_same_bytes(&mesh_of(&second.server, ID), &mesh);
    second.server.download(rocket, "dds");
    // The first front keeps what it has uploaded.
    wait_until("the folder to be known", || {
        site.folder(ID).join("record").exists()
    });
    front.download(ID, "nif");
    assert_eq!(front.figure("/store/fetched"), 0);
    assert_eq!(site.db.row(ID), Row::MADE);

    let baker = cluster.start_baker("pc", "");
    front.download(damaged, "nif");
    front.wait_for_api("overview", |overview| problems(overview).is_empty());
    assert_eq!(models_made(&baker.stop(&[])), [damaged]);
    front.stop(&[reminder]);
}

#[test]
fn a_released_folder_is_uploaded_whole_with_its_earlier_versions() {
    let site = Site::released("format-1");
    let remade = ID + 2;
    let server = site.start();
    let names = [
        "model.nif",
        "model.noao.nif",
        "previous.model.nif",
        "previous.icon.png",
    ];
    let files = names.map(|name| server.model_file(remade, name));
    server.stop(&[]);

    let store = format!(
        "role=serve object_store_url=file://{}",
        site.path("store").display()
    );
    site.configure(&store);
    site.run(&["upload"]).assert_code(0);
    fs::remove_dir_all(site.path("ugc")).unwrap();
    let front = site.start();
    for (name, expected) in names.into_iter().zip(files) {
        assert_same_bytes(&front.model_file(remade, name), &expected);
    }
    front.download(remade, "nif");
    front.stop(&[]);
}

#[test]
fn what_was_made_while_the_store_was_off_replaces_the_stores_older_version() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let site = &cluster.site;
    site.db.add_model(ID, &model(1, RED));
    let server = cluster.start("");
    wait_for_bricks(&server, ID, 1);
    server.stop(&[]);

    site.configure("");
    Diagnosis::of(site, "doctor --json").assert_is(0, "this database has had an object store");
    site.db.rewrite(ID, &model(2, RED));
    site.db.reset(ID);
    site.make_all(&[]);

    site.configure(&cluster.settings(""));
    assert_contains(&site.run(&["upload"]).output, "Uploaded: 1 ");
    let second = cluster.start_second_front();
    wait_for_bricks(&second.server, ID, 2);
    second.stop(&[]);
}

on_both_stores!(equal_files_are_stored_once_and_unused_ones_go_after_the_grace_period);
fn equal_files_are_stored_once_and_unused_ones_go_after_the_grace_period(cluster: Cluster) {
    let db = &cluster.site.db;
    let [kept, twin, lone] = [ID, ID + 1, ID + 2];
    db.add_models(kept..lone, &model(1, RED));
    db.add_model(lone, &model(2, BLUE));
    let same_colours = "color_variation=0 deleted_row_grace_minutes=0";
    let server = cluster.start(same_colours);
    let [shared_mesh, twins_mesh, lone_mesh] = [kept, twin, lone].map(|id| mesh_of(&server, id));
    assert_same_bytes(&twins_mesh, &shared_mesh);
    let files_of_a_model = cluster
        .site
        .files(&format!("ugc/models/{}", kept % 1000))
        .len();
    assert!(cluster.objects("blobs").len() < 2 * files_of_a_model + 2);
    server.stop(&[]);

    // As a baker leaves them that dies before its record.
    cluster.set_object(&blob_of(b"stray"), Some(b"stray"));
    cluster.set_object("blobs/notes.txt", Some(b"not ours"));
    db.delete_model(twin);
    db.delete_model(lone);
    let server = cluster.start(same_colours);
    wait_until("the deletions", || {
        db.count("ugc_server_pointers WHERE record = ''") == 2
    });
    server.stop(&[]);
    let has = |content: &[u8]| cluster.objects("blobs").contains(&blob_of(content));
    assert!(has(&lone_mesh) && has(b"stray"));

    let server = cluster.start(&format!("{same_colours} store_grace_hours=0.001"));
    wait_until("the collection", || !has(&lone_mesh) && !has(b"stray"));
    wait_until("the records", || cluster.objects("records").len() == 1);
    assert!(
        cluster
            .objects("blobs")
            .contains(&"blobs/notes.txt".to_owned())
    );
    assert_eq!(models_made(&server.stop(&[])), [0; 0]);
    let second = cluster.start_second_front();
    assert_same_bytes(&mesh_of(&second.server, kept), &shared_mesh);
    second.stop(&[]);
}

#[test]
fn a_store_serves_one_database_until_it_is_begun_anew() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    cluster.site.db.add_brick(ID);
    let owner = cluster.start("");
    owner.download(ID, "nif");

    let stranger = Site::sqlite();
    stranger.db.add_brick(ID + 1);
    let server = stranger.start_with(&cluster.settings(""));
    let refusal = "holds the files of another database";
    server.wait_for_log(refusal);
    server.wait_for_api("overview", |overview| problems(overview).contains(refusal));
    Diagnosis::of(&stranger, "doctor --json").assert_is(1, refusal);
    assert_contains(&stranger.run(&["upload"]).errors, refusal);
    assert_eq!(stranger.db.row(ID + 1), Row::UNTRIED);
    server.stop(&[refusal, "until the database has a store"]);

    // The first database loses its store, and begins anew from its cache while its server runs.
    fs::remove_dir_all(cluster.site.path("store")).unwrap();
    assert_contains(&cluster.site.run(&["upload"]).errors, "upload --new-store");
    assert_contains(
        &cluster.site.run_line("upload --new-store").output,
        "Uploaded: 1 ",
    );
    cluster.site.db.add_brick(ID + 2);
    let second = cluster.start_second_front();
    second.server.download(ID, "nif");
    second.server.download(ID + 2, "nif");
    let log = owner.stop(&["is not the store", "that the object store lacks"]);
    assert_eq!(models_made(&log), [ID, ID + 2]);
}

#[test]
fn a_typo_neither_begins_a_store_nor_makes_the_database_forget_its_own() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let site = &cluster.site;
    let at = |name| format!("object_store_url=file://{}", site.path(name).display());
    site.configure(&at("unmounted/store"));
    let refusal = "unmounted does not exist, so no store is begun in it";
    Diagnosis::of(site, "doctor --json").assert_is(1, refusal);
    assert_contains(&site.run(&["upload"]).errors, refusal);

    site.db.add_brick(ID);
    let baker = cluster.start_baker("pc", "");
    site.db.settle();
    site.configure(&cluster.settings("role=bake icon_size=64"));
    let diagnosis = Diagnosis::of(site, "doctor --json");
    diagnosis.assert_is(0, "\"this one\" and \"pc\" differ in settings (icon_size)");
    assert_eq!(diagnosis.boot_cfg, "");
    baker.stop(&[]);

    site.configure(&at("stroe"));
    let refused = site.run_line("upload --new-store");
    assert_contains(&refused.errors, "this output folder lacks: 1.");
    assert!(!site.path("stroe").exists());
    site.run_line("upload --new-store --force").assert_code(0);
}

#[test]
fn a_model_that_loses_its_bricks_before_it_was_uploaded_is_served_no_more() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let site = &cluster.site;
    site.db.add_brick(ID);
    site.make_all(&[]);
    let front = cluster.start_front("");
    let baker = cluster.start_baker("pc", "");
    site.db.rewrite(ID, &model(0, RED));
    site.db.reset(ID);
    wait_until("the old mesh to go", || front.probe(ID, "nif") == 404);
    front.stop(&["that the object store lacks"]);
    baker.stop(&["has no bricks"]);
}

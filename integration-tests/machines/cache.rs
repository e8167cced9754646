//! The output folder as a cache, and how changes reach every front.

use std::fs;

use serde_json::json;

use super::{ADMIN_KEY, Cluster, blob_of, mesh_of, models_made, on_both_stores, wait_for_bricks};
use crate::harness::{BLUE, ID, MIB, RED, Row, Server, assert_same_bytes, model, wait_until};

on_both_stores!(an_evicted_or_damaged_copy_comes_back_without_a_bake);
fn an_evicted_or_damaged_copy_comes_back_without_a_bake(cluster: Cluster) {
    let ids = ID..ID + 14;
    cluster.site.db.add_models(ids.clone(), &model(60, RED));
    let server = cluster.start("ugc_max_storage_mb=1");
    cluster.site.db.settle();
    let meshes: Vec<Vec<u8>> = ids.clone().map(|id| server.download(id, "nif")).collect();
    assert!(server.figure("/evicted") > 0);
    assert!(server.figure("/storedBytes") <= MIB);
    assert!(!cluster.site.folder(ID).exists());
    assert_same_bytes(&server.download(ID, "nif"), &meshes[0]);

    fs::write(cluster.site.folder(ID).join("model.nif.gz"), "cut").unwrap();
    assert_same_bytes(&server.download(ID, "nif"), &meshes[0]);
    let log = server.stop(&["is damaged, and is fetched again from the object store"]);
    assert_eq!(models_made(&log).len(), meshes.len());

    let missing = cluster.site.run_line("remake --missing --outdated");
    assert!(missing.output.contains("models 0"), "{}", missing.output);
}

on_both_stores!(a_remake_a_deletion_and_a_block_reach_every_front);
fn a_remake_a_deletion_and_a_block_reach_every_front(cluster: Cluster) {
    let db = &cluster.site.db;
    let [remade, deleted, blocked, emptied, without_row] = [0, 1, 2, 3, 4].map(|index| ID + index);
    db.add_models(ID..ID + 5, &model(1, RED));
    let front = cluster.start_front("deleted_row_grace_minutes=0");
    let second = cluster.start_second_front();
    let away = cluster.start_second_front();
    let baker = cluster.start_baker("pc", "");
    for server in [&front, &second.server, &away.server] {
        for id in ID..ID + 5 {
            server.download(id, "nif");
        }
    }
    let old_mesh = front.download(remade, "nif");
    away.server.stop(&[]);

    db.rewrite(remade, &model(2, BLUE));
    db.reset(remade);
    db.rewrite(emptied, b"");
    db.reset(emptied);
    db.delete_model(without_row);
    let request = json!({ "kind": "model", "ids": [deleted.to_string()], "after": "gone" });
    front.post_to_admin("delete", ADMIN_KEY, &request.to_string());
    front.set_blocked(blocked, true);

    let check = |server: &Server| {
        wait_for_bricks(server, remade, 2);
        assert!(server.download(remade, "nif") != old_mesh);
        assert_same_bytes(&server.model_file(remade, "previous.model.nif"), &old_mesh);
        for id in [deleted, blocked, emptied, without_row] {
            wait_until(&format!("{id} to go"), || server.probe(id, "nif") == 404);
        }
    };
    check(&second.server);
    check(&front);
    let back = away.site.start();
    check(&back);
    for server in [front, second.server, back] {
        server.stop(&[]);
    }
    baker.stop(&[]);
}

on_both_stores!(a_damaged_or_missing_object_is_never_served_and_its_item_is_made_again);
fn a_damaged_or_missing_object_is_never_served_and_its_item_is_made_again(cluster: Cluster) {
    let db = &cluster.site.db;
    for index in 0..4 {
        db.add_model(ID + index, &model(1 + index as i32, RED));
    }
    let baker = cluster.start_baker("pc", "");
    let first = cluster.start_second_front();
    let meshes: Vec<Vec<u8>> = (ID..ID + 4).map(|id| mesh_of(&first.server, id)).collect();
    first.stop(&[]);

    let mut flipped = meshes[0].clone();
    flipped[100] ^= 1;
    cluster.set_object(&blob_of(&meshes[0]), Some(&flipped));
    cluster.set_object(&blob_of(&meshes[1]), Some(&meshes[1].repeat(2)));
    cluster.set_object(&blob_of(&meshes[2]), None);
    let mut records = cluster.objects("records");
    records.retain(|name| name.contains(&format!("/{}-", ID + 3)));
    cluster.set_object(&records[0], Some(b"{}"));

    let front = cluster.start_front("");
    for (id, mesh) in (ID..).zip(&meshes) {
        assert_same_bytes(&mesh_of(&front, id), mesh);
        assert_eq!(db.row(id), Row::MADE);
    }
    assert_eq!(front.health()["status"], "ok");
    let log = front.stop(&["in the object store is missing or damaged"]);
    assert_eq!(log.matches("is made again").count(), 4, "{log}");
    assert_eq!(models_made(&baker.stop(&[])).len(), 8);
}

#[test]
fn a_front_fetches_while_the_database_is_down() {
    let Some(mut cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    cluster.site.db.add_brick(ID);
    let baker = cluster.start_baker("pc", "");
    cluster.site.db.settle();
    let front = cluster.start_front("");
    cluster.site.db.stop_engine();
    front.wait_for_status("/databaseUp", false);
    front.download(ID, "nif");

    cluster.site.db.start_engine();
    cluster.site.db.add_brick(ID + 1);
    front.download(ID + 1, "nif");
    front.stop(&["the database failed"]);
    baker.stop(&["the database failed"]);
}

#[test]
fn after_a_restore_the_fronts_serve_the_versions_that_the_database_names_again() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let db = &cluster.site.db;
    db.add_model(ID, &model(1, RED));
    let server = cluster.start("");
    wait_for_bricks(&server, ID, 1);
    db.execute("CREATE TABLE dump AS SELECT * FROM ugc_server_pointers");
    db.rewrite(ID, &model(2, BLUE));
    db.reset(ID);
    wait_for_bricks(&server, ID, 2);

    // The counter comes from a still earlier moment.
    db.execute("BEGIN IMMEDIATE");
    db.rewrite(ID, &model(1, RED));
    db.execute(
        "DELETE FROM ugc_server_pointers; INSERT INTO ugc_server_pointers SELECT * FROM dump;
         UPDATE ugc_server_store SET last_change = 0; COMMIT",
    );
    wait_for_bricks(&server, ID, 1);
    db.add_brick(ID + 1);
    server.download(ID + 1, "nif");
    assert_eq!(models_made(&server.stop(&[])), [ID, ID, ID + 1]);
}

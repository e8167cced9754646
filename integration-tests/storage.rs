//! The output folder: its cap, its swaps, and what others left in it.

use std::fs;
use std::io::Read;
use std::time::{Duration, SystemTime};

use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use crate::harness::{
    BLUE, ID, MIB, RED, Row, SENTINEL, Server, Site, assert_same_bytes, http, model, wait_until,
};

const DAY: Duration = Duration::from_secs(24 * 3600);

#[test]
fn a_backlog_does_not_push_out_what_players_use_even_across_a_restart() {
    let site = Site::sqlite();
    let used = ID;
    site.db.add_model(used, &model(8, RED));
    let server = site.start_with("ugc_max_storage_mb=1");
    site.db.settle();
    server.download(used, "nif");
    server.stop(&[]);

    // The queue goes from the highest id down.
    let made_last = ID + 1;
    let made_first = ID + 30;
    site.db
        .add_models(made_last..made_first + 1, &model(8, BLUE));
    let server = site.start();
    site.db.settle();
    assert!(server.figure("/evicted") > 5);
    assert!(site.size_of("ugc") <= MIB);
    assert_eq!(server.figure("/storedBytes"), site.size_of("ugc"));
    assert!(site.folder(used).exists());
    assert!(site.folder(made_last).exists());
    assert!(!site.folder(made_first).exists());
    assert_eq!(site.db.row(made_first), Row::MADE);
    server.stop(&[]);
}

#[test]
fn the_order_of_use_survives_a_restart_and_an_evicted_model_comes_back_the_same() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 12, &model(30, RED));
    let server = site.start();
    site.db.settle();
    let order_of_use = [5, 9, 1, 7, 3, 11, 0, 2, 4, 6, 10, 8].map(|offset| ID + offset);
    let mut meshes = Vec::new();
    for id in order_of_use {
        meshes.push(server.download(id, "nif"));
        // A use is timed to the millisecond, and no two may tie.
        std::thread::sleep(Duration::from_millis(5));
    }
    server.stop(&[]);

    let server = site.start_with("ugc_max_storage_mb=1 worker_threads=2");
    wait_until("eviction", || site.size_of("ugc") <= MIB);
    let is_kept = order_of_use.map(|id| site.folder(id).exists());
    assert!(is_kept.is_sorted(), "a newer one went first: {is_kept:?}");
    assert_eq!(is_kept.first(), Some(&false));
    assert_eq!(is_kept.last(), Some(&true));

    let used_first = order_of_use[0];
    assert_eq!(server.probe(used_first, "nif"), 408);
    assert_same_bytes(&server.download(used_first, "nif"), &meshes[0]);
    server.stop(&[]);
}

#[test]
fn an_item_larger_than_the_cap_is_made_once_for_each_request_and_served() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(300, RED));
    let server = site.start_with("ugc_max_storage_mb=1");
    site.db.settle();
    assert!(!site.folder(ID).exists());
    server.download(ID, "nif");
    site.make_sentinel(&server);
    assert_eq!(server.results(), [ID, ID, SENTINEL]);
    server.stop(&["more than all of ugc_max_storage_mb"]);
}

#[test]
fn old_files_are_served_through_a_remake_and_kept_as_previous_and_a_download_finishes_whole() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(200, RED));
    let server = site.start();
    let names = ["icon.png", "stats.json", "model.nif", "model.noao.nif"];
    let old_files = names.map(|name| server.model_file(ID, name));
    let old_mesh = server.model_file(ID, "model.nif");
    site.db.settle();

    site.stall(ID);
    site.db.rewrite(ID, &model(1, BLUE));
    site.db.reset(ID);
    server.wait_for_status("/active", 1);
    let path = format!("/files/model/{ID}/model.nif");
    let mut slow_client = http::send(server.port, "GET", &path, &[("Connection", "close")], b"");
    assert_eq!(http::read_head(&mut slow_client).status, 200);
    assert_same_bytes(&server.download(ID, "nif"), &old_mesh);

    site.clear_faults();
    site.db.settle();
    let mut slow_download = Vec::new();
    slow_client.read_to_end(&mut slow_download).unwrap();
    assert_same_bytes(&slow_download, &old_mesh);
    let new_mesh = server.model_file(ID, "model.nif");
    assert!(new_mesh != old_mesh, "the old mesh is still served");
    for (name, old_file) in names.into_iter().zip(old_files) {
        let previous = server.model_file(ID, &format!("previous.{name}"));
        assert!(previous == old_file, "previous.{name}");
    }
    server.stop(&[]);
}

#[test]
fn folders_that_dlus_own_server_left_are_served_as_they_are_and_its_leftovers_swept() {
    let site = Site::sqlite();
    let their_mesh = b"their mesh".repeat(40_000);
    let their_sd0 = sd0_with_a_short_first_chunk(&their_mesh);
    leave_download(&site, "ugc/models/1/1", "model.nif", &their_mesh);
    site.write("ugc/models/1/1/model.nif", &their_mesh);
    site.write("ugc/models/1/1/model.noao.nif", "their unlit mesh");
    leave_download(&site, "ugc/models/2/2", "model.nif", &their_mesh);
    site.write("ugc/models/2/2/model.nif.sd0", &their_sd0);
    leave_download(&site, "ugc/modular/3/3", "icon.dds", &their_mesh);
    site.write("ugc/models/1/.tmp-1-ab12/icon.png", "half made");
    site.write("ugc/models/1/.old-1-cd34/icon.png", "half gone");
    site.db.add_the_servers_columns();
    site.db.add_models(1..3, &model(1, RED));
    site.db.execute("UPDATE ugc SET is_optimized = 1");

    let server = site.start();
    assert_same_bytes(&server.download(1, "nif"), &their_mesh);
    assert_same_bytes(&server.download(2, "nif"), &their_mesh);
    assert_same_bytes(&server.download(3, "dds"), &their_mesh);
    assert_same_bytes(&server.fetch(&Server::sd0_path(2, "nif")), &their_sd0);
    assert_same_bytes(&server.model_file(2, "model.nif"), &their_mesh);
    assert_eq!(server.fetch("/files/modular/3/icon.png"), b"their icon");
    wait_until("the sweep", || !site.has_leftovers());
    site.make_sentinel(&server);
    assert_eq!(server.results(), [SENTINEL]);

    site.db.reset(1);
    site.db.settle();
    let previous = server.model_file(1, "previous.model.noao.nif");
    assert_eq!(previous, b"their unlit mesh");
    let our_mesh = server.download(1, "nif");
    assert_same_bytes(&server.model_file(1, "model.nif"), &our_mesh);
    assert!(our_mesh != their_mesh, "their mesh is still served");
    server.stop(&[]);
}

/// Writes an icon and one download, with no manifest, as DLU's own server does.
fn leave_download(site: &Site, folder: &str, name: &str, content: &[u8]) {
    let gzip = deflate::gzip_now(content).bytes;
    let checksum = Checksum::of(content).to_xml();
    site.write(&format!("{folder}/icon.png"), "their icon");
    site.write(&format!("{folder}/{name}.gz"), gzip);
    site.write(&format!("{folder}/{name}.checksum"), checksum);
}

/// Our own writer would never give these bytes.
fn sd0_with_a_short_first_chunk(content: &[u8]) -> Vec<u8> {
    let (start, rest) = content.split_at(9);
    let mut file = sd0::write(start);
    file.extend(&sd0::write(rest)[sd0::HEADER.len()..]);
    file
}

#[test]
fn the_files_of_a_deleted_row_go() {
    let site = Site::sqlite();
    let deleted = 1;
    let kept = 2;
    let foreign = 3;
    site.db.add_brick(deleted);
    site.db.add_brick(kept);
    site.make_all(&[]);
    site.db.delete_model(deleted);
    let icon = format!("ugc/models/{foreign}/{foreign}/icon.png");
    site.write(&icon, "left by DLU's own server, and long unused");
    let last_use = SystemTime::now() - 30 * DAY;
    let foreign_folder = fs::File::open(site.folder(foreign)).unwrap();
    foreign_folder.set_modified(last_use).unwrap();

    let server = site.start_with("deleted_row_grace_minutes=0");
    wait_until("our orphan to go", || !site.folder(deleted).exists());
    wait_until("their orphan to go", || !site.folder(foreign).exists());
    assert_eq!(server.probe(deleted, "nif"), 404);
    assert_eq!(server.probe(kept, "nif"), 200);
    server.stop(&[]);
}

#[test]
fn an_eviction_during_a_physics_job_is_no_fault_of_the_disk() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.make_all(&[]);
    site.stall(ID);
    let server = site.start_with("make_physics=1 log_debug_statements=1");
    assert_eq!(server.probe(ID, "hkx"), 408);
    server.wait_for_log(&format!("stalled by an injected fault: {ID}"));

    fs::rename(site.folder(ID), site.path("evicted")).unwrap();
    site.clear_faults();
    server.wait_for_status("/active", 0);
    assert_eq!(server.health()["workHeld"], false);
    assert!(!server.download(ID, "hkx").is_empty());
    server.stop(&[]);
}

#[test]
fn one_owners_huge_models_evict_no_other_owners_even_across_a_restart() {
    const GREEDY: i64 = 1;
    let site = Site::sqlite();
    let modest_ids = ID..ID + 4;
    for (owner, id) in (2..).zip(modest_ids.clone()) {
        site.db.add_model_of(owner, id, &model(8, RED));
    }
    let huge_ids = ID + 10..ID + 15;
    for id in huge_ids.clone() {
        site.db.add_model_of(GREEDY, id, &model(90, BLUE));
    }
    let server = site.start();
    for id in modest_ids.clone().chain(huge_ids.clone()) {
        server.download(id, "nif");
    }
    server.stop(&[]);
    assert!(site.size_of("ugc") > 2 * MIB);

    let server = site.start_with("ugc_max_storage_mb=1");
    wait_until("eviction", || server.figure("/evicted") >= 4);
    for id in huge_ids {
        server.download(id, "nif");
    }
    for id in modest_ids {
        assert!(site.folder(id).exists(), "{id} was evicted");
    }
    assert!(server.figure("/evicted") >= 8);
    server.stop(&[]);
}

#[test]
fn stored_times_in_the_future_do_not_get_new_models_evicted() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 8, &model(30, RED));
    let server = site.start();
    for id in ID..ID + 8 {
        server.download(id, "nif");
    }
    server.stop(&[]);
    for id in ID..ID + 8 {
        let folder = fs::File::open(site.folder(id)).unwrap();
        folder.set_modified(SystemTime::now() + 365 * DAY).unwrap();
    }

    let server = site.start_with("ugc_max_storage_mb=1");
    wait_until("eviction", || site.size_of("ugc") <= MIB);
    let new = ID + 8;
    site.db.add_model(new, &model(30, BLUE));
    server.download(new, "nif");
    server.wait_for_result(new);
    site.db.settle();
    assert_eq!(server.results(), [new]);
    assert!(site.folder(new).exists());
    server.stop(&[]);
}

#[test]
fn a_folder_that_a_download_keeps_in_use_as_on_windows_is_still_swapped_and_removed() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(200, RED));
    site.inject("disk cannot-exchange\ndisk folder-in-use");
    let server = site.start();
    let old_mesh = server.model_file(ID, "model.nif");
    site.db.settle();
    let path = format!("/files/model/{ID}/model.nif");
    let mut slow_client = http::send(server.port, "GET", &path, &[("Connection", "close")], b"");
    assert_eq!(http::read_head(&mut slow_client).status, 200);

    site.db.rewrite(ID, &model(1, BLUE));
    site.db.reset(ID);
    site.db.wait_for_row(ID, Row::MADE);
    assert_eq!(server.stats(ID)["bricks"], 1);
    let mut slow_download = Vec::new();
    slow_client.read_to_end(&mut slow_download).unwrap();
    assert_same_bytes(&slow_download, &old_mesh);

    // A model without bricks loses its files.
    site.db.rewrite(ID, b"");
    site.db.reset(ID);
    site.db.settle();
    assert!(!site.folder(ID).exists());
    assert!(!site.has_leftovers());
    server.stop(&[]);
}

use std::fs;
use std::io::Read;
use std::time::{Duration, SystemTime};

use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use crate::harness::{ID, Server, Site, http, let_time_pass, model, wait_until};

const CAP: u64 = 1 << 20;

fn stored_bytes(site: &Site) -> u64 {
    site.files("ugc").iter().map(|(_, size)| size).sum()
}

#[test]
fn a_backlog_does_not_push_out_what_players_use_even_across_a_restart() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(8, 21));
    let server = site.start_with("ugc_max_storage_mb=1");
    site.db.settle();
    server.download(ID, "nif");
    server.stop(&[]);

    (1..=30).for_each(|offset| site.db.add_model(ID + offset, &model(8, 23)));
    let server = site.start();
    site.db.settle();
    assert!(server.status()["evicted"].as_u64() > Some(5) && stored_bytes(&site) <= CAP);
    assert_eq!(server.status()["storedBytes"], stored_bytes(&site));
    assert_eq!(
        [ID, ID + 1, ID + 30].map(|id| site.folder(id).exists()),
        [true, true, false]
    );
    assert_eq!(site.db.row(ID + 30), "1|1|");
    server.stop(&[]);
}

#[test]
fn the_order_of_use_survives_a_restart_and_an_evicted_model_comes_back_the_same() {
    let site = Site::sqlite();
    (0..12).for_each(|offset| site.db.add_model(ID + offset, &model(30, 21)));
    let server = site.start();
    site.db.settle();
    let order = [5, 9, 1, 7, 3, 11, 0, 2, 4, 6, 10, 8].map(|offset| ID + offset);
    let meshes = order.map(|id| {
        (
            server.download(id, "nif"),
            std::thread::sleep(Duration::from_millis(5)),
        )
            .0
    });
    server.stop(&[]);

    let server = site.start_with("ugc_max_storage_mb=1 worker_threads=2");
    wait_until("eviction", || stored_bytes(&site) <= CAP);
    let kept = order.map(|id| site.folder(id).exists());
    assert!(kept.is_sorted() && !kept[0] && kept[11], "{kept:?}");
    assert_eq!(server.probe(order[0], "nif"), 408);
    assert!(server.download(order[0], "nif") == meshes[0]);
    server.stop(&[]);
}

#[test]
fn an_item_larger_than_the_cap_is_made_once_for_each_request_and_served() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(300, 21));
    let server = site.start_with("ugc_max_storage_mb=1");
    site.db.settle();
    assert!(!site.folder(ID).exists());
    server.download(ID, "nif");
    let_time_pass();
    assert_eq!(server.results(), [ID, ID]);
    server.stop(&["more than all of ugc_max_storage_mb"]);
}

#[test]
fn old_files_are_served_through_a_remake_and_kept_as_previous_and_a_download_finishes_whole() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(200, 21));
    let server = site.start();
    let file = |name: &str| server.fetch(&format!("/files/model/{ID}/{name}"));
    let names = ["icon.png", "stats.json", "model.nif", "model.noao.nif"];
    let old = names.map(file);
    site.db.settle();

    site.inject(&format!("stall {ID}"));
    site.db.rewrite(ID, &model(1, 23));
    site.db.reset(ID);
    server.wait_for_status("/active", 1);
    let (head, mut in_flight) = http::begin(
        server.port,
        "GET",
        &format!("/files/model/{ID}/model.nif"),
        &[("Connection", "close")],
        b"",
    );
    assert!(head.status == 200 && server.download(ID, "nif") == old[2]);
    site.inject("");
    site.db.settle();
    let mut rest = Vec::new();
    in_flight.read_to_end(&mut rest).unwrap();
    assert!(
        rest == old[2]
            && file("model.nif") != old[2]
            && names.map(|name| file(&format!("previous.{name}"))) == old
    );
    server.stop(&[]);
}

#[test]
fn folders_that_dlus_own_server_left_are_served_as_they_are_and_its_leftovers_swept() {
    let (site, mesh) = (Site::sqlite(), b"their mesh".repeat(40_000));
    site.start().wait_for_log("The database is ready");
    let leave = |folder: &str, name: &str, content: &[u8]| {
        site.write(&format!("ugc/{folder}/{name}"), content)
    };
    let their_sd0 = [sd0::write(&mesh[..9]), sd0::write(&mesh[9..])[5..].to_vec()].concat();
    for (folder, name) in [
        ("models/1/1", "model.nif"),
        ("models/2/2", "model.nif"),
        ("modular/3/3", "icon.dds"),
    ] {
        leave(folder, "icon.png", b"their icon");
        leave(
            folder,
            &format!("{name}.gz"),
            &deflate::gzip_now(&mesh).bytes,
        );
        leave(
            folder,
            &format!("{name}.checksum"),
            Checksum::of(&mesh).to_xml().as_bytes(),
        );
    }
    leave("models/1/1", "model.nif", &mesh);
    leave("models/1/1", "model.noao.nif", b"their unlit mesh");
    leave("models/2/2", "model.nif.sd0", &their_sd0);
    leave("models/1/.tmp-1-ab12", "icon.png", b"half made");
    leave("models/1/.old-1-cd34", "icon.png", b"half gone");
    [1, 2]
        .into_iter()
        .for_each(|id| site.db.add_model(id, &model(1, 21)));
    site.db.execute("UPDATE ugc SET is_optimized = 1");

    let server = site.start();
    for (id, extension) in [(1, "nif"), (2, "nif"), (3, "dds")] {
        assert!(server.download(id, extension) == mesh);
    }
    assert!(
        server.fetch(&Server::sd0_path(2, "nif")) == their_sd0
            && server.fetch("/files/model/2/model.nif") == mesh
    );
    assert_eq!(server.fetch("/files/modular/3/icon.png"), b"their icon");
    wait_until("the sweep", || !site.has_leftovers());
    assert_eq!(server.results(), [0; 0]);

    site.db.reset(1);
    site.db.settle();
    assert_eq!(
        server.fetch("/files/model/1/previous.model.noao.nif"),
        b"their unlit mesh"
    );
    assert!(
        server.fetch("/files/model/1/model.nif") == server.download(1, "nif")
            && server.download(1, "nif") != mesh
    );
    server.stop(&[]);
}

#[test]
fn the_files_of_a_deleted_row_go() {
    let site = Site::sqlite();
    [1, 2]
        .into_iter()
        .for_each(|id| site.db.add_model(id, &model(1, 21)));
    let server = site.start();
    site.db.settle();
    server.stop(&[]);
    site.db.execute("DELETE FROM ugc WHERE id = 1");
    site.write(
        "ugc/models/3/3/icon.png",
        "left by DLU's own server, and long unused",
    );
    fs::File::open(site.folder(3))
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(30 * 86_400))
        .unwrap();
    let server = site.start();
    wait_until("the orphans to go", || {
        !site.folder(1).exists() && !site.folder(3).exists()
    });
    assert_eq!([server.probe(1, "nif"), server.probe(2, "nif")], [404, 200]);
    server.stop(&[]);
}

//! Downloads that are converted rather than read from the disk are converted once.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use socket2::SockRef;
use ugc_core::formats::sd0;
use ugc_core::random::Random;

use crate::harness::{
    BLUE, ID, RED, Server, Site, assert_same_bytes, http, model, model_lxfml, wait_until,
};

const PACKED: &str = "Packed the LXFML";

/// A model with a long comment that does not pack well.
fn padded_lxfml(seed: u64) -> Vec<u8> {
    let mut random = Random::new(seed);
    let padding: Vec<String> = (0..60_000).map(|_| random.bits().to_string()).collect();
    format!("{}<!-- {} -->", model_lxfml(1, RED), padding.concat()).into_bytes()
}

#[test]
fn lxfml_is_packed_once_for_all_its_forms_and_again_when_it_changes() {
    let site = Site::sqlite();
    let small = ID;
    let large = ID + 1;
    site.db.add_brick(small);
    site.db.add_model(large, &sd0::write(&padded_lxfml(1)));
    let server = site.start_with("log_debug_statements=1");
    for _ in 0..5 {
        let lxfml = server.download(small, "lxfml");
        assert_same_bytes(&lxfml, model_lxfml(1, RED).as_bytes());
        assert_same_bytes(&server.download(large, "lxfml"), &padded_lxfml(1));
        let path = Server::sd0_path(large, "lxfml");
        let head = http::request(server.port, "HEAD", &path, &[], b"");
        assert_eq!(head.status, 200);
    }

    site.db.rewrite(small, &model(2, BLUE));
    let lxfml = server.download(small, "lxfml");
    assert_same_bytes(&lxfml, model_lxfml(2, BLUE).as_bytes());
    site.db.rewrite(large, &sd0::write(&padded_lxfml(2)));
    wait_until("the new LXFML", || {
        let packed = server.fetch(&Server::sd0_path(large, "lxfml"));
        sd0::read(&packed, usize::MAX).unwrap() == padded_lxfml(2)
    });
    site.db.delete_model(small);
    assert_eq!(server.probe(small, "lxfml"), 404);
    assert_eq!(server.stop(&[]).matches(PACKED).count(), 4);
}

/// With a model that takes long to pack, and the path that has it packed.
fn start_with_slow_model(site: &Site) -> (Server, String) {
    let lxfml = format!("{}{}", model_lxfml(1, RED), " ".repeat(30_000_000));
    site.db.add_model(ID, &sd0::write(lxfml.as_bytes()));
    let server = site.start_with("log_debug_statements=1");
    server.wait_for_database();
    (server, Server::sd0_path(ID, "lxfml"))
}

fn ask_and_reset(server: &Server, path: &str) {
    let connection = http::send(server.port, "GET", path, &[], b"").into_inner();
    std::thread::sleep(Duration::from_millis(10));
    // Closing it now resets it.
    let socket = SockRef::from(&connection);
    socket.set_linger(Some(Duration::ZERO)).unwrap();
}

#[test]
fn a_client_that_keeps_hanging_up_has_it_packed_no_more_often() {
    let site = Site::sqlite();
    let (server, path) = start_with_slow_model(&site);
    wait_until("it to be packed", || {
        ask_and_reset(&server, &path);
        server.log().contains(PACKED)
    });
    server.fetch(&path);
    assert_eq!(server.stop(&[]).matches(PACKED).count(), 1);
}

#[test]
fn a_client_that_is_gone_before_it_is_accepted_does_not_pass_for_another() {
    let site = Site::sqlite();
    let (server, path) = start_with_slow_model(&site);
    server.process.freeze();
    ask_and_reset(&server, &path);
    server.signal(Signal::CONT);
    server.fetch(&path);
    let log = server.stop(Server::AFTER_A_FREEZE);
    assert_eq!(log.matches(PACKED).count(), 1);
}

#[test]
fn thirty_stalled_downloads_from_a_folder_without_a_manifest_share_one_conversion() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(100, RED));
    site.make_all(&[]);
    fs::remove_file(site.folder(ID).join("manifest.json")).unwrap();

    let server = site.start_with("log_debug_statements=1");
    let path = Server::sd0_path(ID, "nif");
    let mut stalled = Vec::new();
    wait_until("thirty downloads", || {
        let mut connection = http::send(server.port, "GET", &path, &[], b"");
        if http::read_head(&mut connection).status == 200 {
            stalled.push(connection);
        }
        stalled.len() == 30
    });
    server.download(ID, "nif");
    let log = server.stop(&[]);
    assert_eq!(log.matches("Converted a stored file").count(), 1);
}

//! The unlit mesh is stored as a delta against the lit one, and served whole.

use std::fs;
use std::io::Read;

use ugc_core::fixtures::models;
use ugc_core::formats::{deflate, lxfml, sd0};

use crate::harness::http::{self, Answer, Header};
use crate::harness::{
    BLUE, ID, RED, Server, Site, assert_contains, assert_same_bytes, copy_folder, model,
};
use crate::released::REMADE;

const UNLIT: &str = "model.noao.nif";
const PREVIOUS_UNLIT: &str = "previous.model.noao.nif";
const DELTA: &str = "model.noao.nif.delta";
const BASE: &str = "model.nif.gz";
const WARNING: &str = "is damaged";
const HELD: &str = "Held by the fault";

/// Runs `make-model` into the folder `made`, and returns the unlit mesh, which that stores whole.
fn make_whole(site: &Site, id: i64, source: &[u8]) -> Vec<u8> {
    site.write("a.sd0", source);
    let made = site.run_line(&format!("make-model a.sd0 made --id {id}"));
    made.assert_code(0);
    deflate::gunzip(&site.read("made/model.noao.nif.gz"), usize::MAX).unwrap()
}

fn path_of(id: i64, name: &str) -> String {
    format!("/files/model/{id}/{name}")
}

fn ask_console(server: &Server, id: i64, rest: &str) -> Vec<u8> {
    let answer = http::get(server.console(), &format!("/api/items/model/{id}/{rest}"));
    assert_eq!(answer.status, 200, "{rest}");
    answer.body
}

#[track_caller]
fn check_is_served(server: &Server, id: i64, name: &str, expected: &[u8]) {
    assert_same_bytes(&server.get(&path_of(id, name)).body, expected);
    assert_same_bytes(&ask_console(server, id, name), expected);
}

fn remake(site: &Site, id: i64, source: &[u8]) {
    site.db.rewrite(id, source);
    site.db.reset(id);
    site.db.settle();
}

#[track_caller]
fn assert_no_damage(site: &Site) {
    site.run(&["doctor", "--verify"]).assert_code(0);
}

#[test]
fn it_takes_under_a_tenth_and_is_served_like_a_whole_file() {
    let site = Site::sqlite();
    let source = sd0::write(lxfml::write(&models::house()).as_bytes());
    let whole = make_whole(&site, ID, &source);
    site.db.add_model(ID, &source);
    let server = site.start();
    site.db.settle();
    let delta_bytes = site.folder(ID).join(DELTA).metadata().unwrap().len();
    assert!(10 * delta_bytes < site.size_of("ugc/models"));
    assert!(!site.folder(ID).join("model.noao.nif.gz").exists());
    check_is_served(&server, ID, UNLIT, &whole);
    assert_eq!(server.get(&path_of(ID, DELTA)).status, 404);
    assert_eq!(server.get(&path_of(ID, PREVIOUS_UNLIT)).status, 404);

    let ask = |method: &str, headers: &[Header]| -> Answer {
        http::request(server.port, method, &path_of(ID, UNLIT), headers, b"")
    };
    let head = ask("HEAD", &[]);
    assert_eq!(head.header("content-length"), whole.len().to_string());
    let tag = head.header("etag");
    assert_ne!(tag, server.get(&path_of(ID, "model.nif")).header("etag"));
    assert_eq!(ask("GET", &[("If-None-Match", tag)]).status, 304);
    assert_same_bytes(&ask("GET", &[("Accept-Encoding", "gzip")]).body, &whole);

    let size = whole.len();
    for range in [0..1, 30_000..100_000, size / 2..size, size - 1..size] {
        let wanted = format!("bytes={}-{}", range.start, range.end - 1);
        let part = ask("GET", &[("Range", &wanted), ("If-Range", tag)]);
        assert_eq!(part.status, 206);
        assert_same_bytes(&part.body, &whole[range]);
    }
    assert_eq!(
        ask("GET", &[("Range", &format!("bytes={size}-"))]).status,
        416
    );
    server.stop(&[]);
}

#[test]
fn a_folder_with_the_whole_file_is_served_and_mixes_with_deltas_through_remakes() {
    let site = Site::sqlite();
    let red = model(3, RED);
    site.db.add_model(ID, &red);
    site.make_all(&[]);
    let whole_red = make_whole(&site, ID, &red);
    fs::remove_dir_all(site.folder(ID)).unwrap();
    copy_folder(&site.path("made"), &site.folder(ID));
    assert_no_damage(&site);

    let server = site.start();
    check_is_served(&server, ID, UNLIT, &whole_red);
    let red_view = ask_console(&server, ID, "model.glb?unlit=true");
    assert!(red_view != ask_console(&server, ID, "model.glb"));

    // The same model again, so both forms must give the same, and there is no version before.
    remake(&site, ID, &red);
    assert!(site.folder(ID).join(DELTA).exists());
    check_is_served(&server, ID, UNLIT, &whole_red);
    assert_eq!(server.get(&path_of(ID, PREVIOUS_UNLIT)).status, 404);
    assert_same_bytes(&ask_console(&server, ID, "model.glb?unlit=true"), &red_view);
    assert_no_damage(&site);

    let blue = model(2, BLUE);
    remake(&site, ID, &blue);
    check_is_served(&server, ID, UNLIT, &make_whole(&site, ID, &blue));
    check_is_served(&server, ID, PREVIOUS_UNLIT, &whole_red);
    let previous_view = ask_console(&server, ID, "model.glb?version=before&unlit=true");
    assert_same_bytes(&previous_view, &red_view);
    assert_eq!(server.figure("/damaged"), 0);
    server.stop(&[]);
    assert_no_damage(&site);
}

#[test]
fn the_unlit_mesh_of_format_1_stays_as_previous_beside_a_delta() {
    let site = Site::released("format-1");
    let server = site.start();
    let old_mesh = server.model_file(REMADE, UNLIT);
    let blue = model(1, BLUE);
    remake(&site, REMADE, &blue);
    check_is_served(&server, REMADE, UNLIT, &make_whole(&site, REMADE, &blue));
    check_is_served(&server, REMADE, PREVIOUS_UNLIT, &old_mesh);
    server.stop(&[]);
    assert_no_damage(&site);
}

#[test]
fn it_outlasts_a_file_that_is_added_to_the_folder() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.make_all(&[]);
    let server = site.start_with("make_physics=1");
    let before = server.model_file(ID, UNLIT);
    server.download(ID, "hkx");
    check_is_served(&server, ID, UNLIT, &before);
    server.stop(&[]);
    assert_no_damage(&site);
}

#[test]
fn a_remake_between_the_opening_of_the_two_files_mixes_no_versions() {
    let site = Site::sqlite();
    let blue = model(2, BLUE);
    let whole_blue = make_whole(&site, ID, &blue);
    site.db.add_model(ID, &model(3, RED));
    let server = site.start();
    site.db.settle();

    site.inject(&format!("stall-before-base {ID}"));
    let closing = [("Connection", "close")];
    let mut client = http::send(server.port, "GET", &path_of(ID, UNLIT), &closing, b"");
    server.wait_for_log(HELD);
    remake(&site, ID, &blue);
    site.clear_faults();

    assert_eq!(http::read_head(&mut client).status, 200);
    let mut body = Vec::new();
    client.read_to_end(&mut body).unwrap();
    assert_same_bytes(&body, &whole_blue);
    server.stop(&[]);
}

#[test]
fn meshes_are_decoded_one_block_at_a_time_and_hold_up_nothing_else() {
    // More than the port has threads.
    const DOWNLOADS: usize = 6;
    let site = Site::sqlite();
    site.configure(&format!("max_connections_per_address={DOWNLOADS}"));
    site.db.add_model(ID, &model(30, RED));
    let server = site.start();
    let whole = server.model_file(ID, UNLIT);
    let lit = server.download(ID, "nif");

    site.inject("stall decoding");
    let last_bytes = [("Range", "bytes=-100")];
    let path = path_of(ID, UNLIT);
    let mut clients = Vec::new();
    for _ in 0..DOWNLOADS {
        let mut client = http::send(server.port, "GET", &path, &last_bytes, b"");
        assert_eq!(http::read_head(&mut client).status, 206);
        clients.push(client);
    }
    server.wait_for_log(HELD);
    // Each counts as a download, short as it is.
    let one_more = http::request(server.port, "GET", &path, &last_bytes, b"");
    assert_eq!(one_more.status, 408);
    assert_eq!(server.probe(ID, "nif"), 200);
    assert_eq!(server.figure("/damaged"), 0);
    assert_eq!(server.count_in_log(HELD), 1);

    // Neither the one that has the turn nor one that waits takes it with it.
    clients.drain(..2);
    site.clear_faults();
    for mut client in clients {
        let mut part = [0; 100];
        client.read_exact(&mut part).unwrap();
        assert_same_bytes(&part, &whole[whole.len() - part.len()..]);
    }
    assert_same_bytes(&server.download(ID, "nif"), &lit);
    server.stop(&["connections (max_connections_per_address"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_download_that_stalls_keeps_no_other_from_its_turn() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(300, RED));
    let server = site.start();
    let whole = server.model_file(ID, UNLIT);

    let stream = http::connect_from(std::net::Ipv4Addr::LOCALHOST, server.port);
    let mut stalled = http::send_on(stream, "GET", &path_of(ID, UNLIT), &[], b"");
    assert_eq!(http::read_head(&mut stalled).status, 200);
    check_is_served(&server, ID, UNLIT, &whole);

    let mut body = vec![0; whole.len()];
    stalled.read_exact(&mut body).unwrap();
    assert_same_bytes(&body, &whole);
    server.stop(&[]);
}

#[test]
fn a_delta_of_another_model_is_found_even_without_a_manifest() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(3, RED));
    site.db.add_model(ID + 1, &model(2, BLUE));
    site.make_all(&[]);
    let server = site.start();
    let whole = server.model_file(ID, UNLIT);
    server.wait_for_log("Checked the files of all");
    fs::remove_file(site.folder(ID).join("manifest.json")).unwrap();
    fs::copy(site.folder(ID + 1).join(DELTA), site.folder(ID).join(DELTA)).unwrap();

    let doctor = site.run(&["doctor", "--verify"]);
    doctor.assert_code(1);
    assert_contains(&doctor.output, &format!("{DELTA} is cut short or changed"));
    assert_eq!(server.get(&path_of(ID, UNLIT)).status, 408);
    // Until then nothing says that the folder should have an unlit mesh, and it gets 404.
    server.wait_for_status("/made", 1);
    assert_same_bytes(&server.model_file(ID, UNLIT), &whole);
    server.stop(&[WARNING]);
    assert_no_damage(&site);
}

#[test]
fn a_download_ends_early_where_the_base_has_rotted_and_the_scrub_heals_it() {
    let site = Site::sqlite();
    site.configure("lods=0");
    site.db.add_model(ID, &model(100, RED));
    site.make_all(&[]);
    let server = site.start();
    let whole = server.model_file(ID, UNLIT);
    server.wait_for_log("Checked the files of all");

    // Only the scrub reads a file of this size for its own sake.
    let base_path = site.folder(ID).join(BASE);
    let mut base = fs::read(&base_path).unwrap();
    assert!(base.len() > 64 << 10);
    let middle = base.len() / 2;
    base[middle..middle + 1000].fill(0x55);
    fs::write(base_path, base).unwrap();

    let closing = [("Connection", "close")];
    let mut client = http::send(server.port, "GET", &path_of(ID, UNLIT), &closing, b"");
    let mut received = Vec::new();
    // The server may reset the connection, and even before it has sent the head.
    let _ = client.read_to_end(&mut received);
    let head_end = received.windows(4).position(|bytes| bytes == b"\r\n\r\n");
    let body = head_end.map_or(&[][..], |end| &received[end + 4..]);
    assert!(body.len() < whole.len());
    assert!(whole.starts_with(body), "a wrong byte was sent");
    server.stop(&[]);

    let server = site.start();
    server.wait_for_status("/made", 1);
    check_is_served(&server, ID, UNLIT, &whole);
    server.stop(&[WARNING]);
}

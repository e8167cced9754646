//! What a game client gets, from a saved row to each download.

use serde_json::json;
use ugc_core::fixtures::models;
use ugc_core::formats::{lxfml, sd0};

use crate::harness::http::{self, Header};
use crate::harness::{
    DDS_HEADER_BYTES, HKX_MAGIC, ID, RED, Row, Server, Site, assert_lacks, assert_same_bytes,
    model, wait_until,
};

on_both_engines!(a_saved_model_becomes_every_download);
fn a_saved_model_becomes_every_download(site: Site) {
    let server = site.start();
    // The byte order mark and the line ending must come back as they went in.
    let text = format!("\u{feff}{}\r\n", lxfml::write(&models::house()));
    site.db.add_model(ID, &sd0::write(text.as_bytes()));

    let mesh = server.download(ID, "nif");
    assert!(mesh.starts_with(b"Gamebryo File Format, Version 20.3.0.9\n"));
    assert!(mesh.len() > sd0::CHUNK, "the mesh fits in one sd0 chunk");
    let icon = server.download(ID, "dds");
    assert_eq!(icon.len(), DDS_HEADER_BYTES + 128 * 128);
    assert_same_bytes(&server.download(ID, "lxfml"), text.as_bytes());
    assert_eq!(server.probe(ID, "hkx"), 404);
    check_the_dashboards_files(&server, &mesh);

    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    let also_written = [("bake_ao", "1"), ("processed_at > 0", "1")];
    site.db.assert_columns("ugc", &also_written);

    // One compressed mesh, and a little for the unlit one and the icons, are all that is stored.
    let mesh_file = site.folder(ID).join("model.nif.gz").metadata().unwrap();
    let allowance = mesh_file.len() * 11 / 10 + 65_536;
    assert!(site.size_of("ugc/models") <= allowance);
    server.stop(&[]);
}

fn check_the_dashboards_files(server: &Server, mesh: &[u8]) {
    let file = |name: &str| server.get(&format!("/files/model/{ID}/{name}"));
    assert_same_bytes(&file("model.nif").body, mesh);
    assert!(file("model.noao.nif").body.starts_with(b"Gamebryo"));
    assert_eq!(server.stats(ID)["bricks"], models::house().parts.len());
    assert_eq!(file("previous.icon.png").status, 404);
    assert_eq!(file("manifest.json").status, 404);

    let icon = file("icon.png");
    assert_eq!(image::load_from_memory(&icon.body).unwrap().width(), 128);
    assert_eq!(icon.header("content-type"), "image/png");
    assert_eq!(icon.header("cache-control"), "no-cache");
    assert_eq!(icon.header("access-control-allow-origin"), "*");
}

on_both_engines!(waiting_is_408_and_hopeless_is_404);
fn waiting_is_408_and_hopeless_is_404(site: Site) {
    let waiting = ID;
    let failed = ID + 1;
    let unknown = ID + 2;
    site.db.add_model(failed, b"noise");
    let server = site.start();
    site.db.settle();
    site.stall(waiting);
    site.db.add_brick(waiting);

    let answer = server.get(&Server::sd0_path(waiting, "dds"));
    assert_eq!(answer.status, 408);
    assert_eq!(answer.header("retry-after"), "5");
    assert_eq!(answer.text(), "Being made");
    assert_eq!(server.probe(waiting, "nif"), 408);
    assert_eq!(server.probe(waiting, "lxfml"), 200);
    let dashboards_icon = server.get(&format!("/files/model/{waiting}/icon.png"));
    assert_eq!(dashboards_icon.status, 408);

    for id in [failed, unknown] {
        for extension in ["nif", "dds", "lxfml"] {
            assert_eq!(server.probe(id, extension), 404, "{id}.{extension}");
        }
    }
    let no_route = server.get("/nowhere");
    assert_eq!(no_route.json(), json!({ "error": "Not Found" }));
    let wrong_method = http::request(server.port, "POST", "/status", &[], b"");
    assert_eq!(wrong_method.status, 404);
    server.stop(&["failed: the data is not sd0"]);
}

#[test]
fn every_form_of_a_file_has_an_etag_ranges_and_head() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(40, RED));
    let server = site.start();
    for path in [
        format!("{}.gz", Server::path(ID, "nif")),
        Server::sd0_path(ID, "nif"),
        format!("/files/model/{ID}/model.nif"),
        Server::sd0_path(ID, "lxfml"),
    ] {
        let whole = server.fetch(&path);
        check_head_and_etag(&server, &path, &whole);
        check_ranges(&server, &path, &whole);
    }
    // Downloads are logged only at debug level.
    let log = server.stop(&[]);
    assert_lacks(&log, "GET ");
}

fn check_head_and_etag(server: &Server, path: &str, whole: &[u8]) {
    let head = http::request(server.port, "HEAD", path, &[], b"");
    assert_eq!(head.status, 200, "{path}");
    let length = whole.len().to_string();
    assert_eq!(head.header("content-length"), length, "{path}");

    for (etag, status) in [(head.header("etag"), 304), ("\"other\"", 200)] {
        let answer = http::request(server.port, "GET", path, &[("If-None-Match", etag)], b"");
        assert_eq!(answer.status, status, "{path} {etag}");
    }
}

fn check_ranges(server: &Server, path: &str, whole: &[u8]) {
    let get_with = |headers: &[Header]| http::request(server.port, "GET", path, headers, b"");
    let length = whole.len();
    let last_third = length * 2 / 3;
    for (range, part) in [
        ("bytes=2-20", 2..21),
        ("bytes=-9", length - 9..length),
        (&format!("bytes={last_third}-"), last_third..length),
        ("bytes=7-999999999", 7..length),
    ] {
        let answer = get_with(&[("Range", range)]);
        assert_eq!(answer.status, 206, "{path} {range}");
        let content_range = format!("bytes {}-{}/{length}", part.start, part.end - 1);
        assert_eq!(answer.header("content-range"), content_range, "{path}");
        assert!(answer.body == whole[part], "{path} {range}");
    }
    let past_the_end = get_with(&[("Range", &format!("bytes={length}-"))]);
    assert_eq!(past_the_end.status, 416, "{path}");
    let of_another_version = get_with(&[("Range", "bytes=0-1"), ("If-Range", "\"other\"")]);
    assert_eq!(of_another_version.status, 200, "{path}");
}

#[test]
fn odd_paths_are_404_and_read_nothing_outside_the_output_folder() {
    let site = Site::sqlite();
    site.db.add_brick(5);
    let server = site.start();
    server.fetch("/FILES//model/005/icon.png/");
    for path in [
        "/files/model/5/../../../../sharedconfig.ini",
        "/files/model/5/..%2f..%2f..%2f..%2fsharedconfig.ini",
        "/files/model/5/..\\..\\..\\..\\sharedconfig.ini",
        "/files/model/../icon.png",
        "/files/model/5%00/icon.png",
        "/files/model/5/icon.png%00",
        "/files/model/+5/icon.png",
        "/files/model/-5/icon.png",
        "/files/model/123456789012345678901234567890/icon.png",
        "/files/model/18446744073709551615/icon.png",
        "/ugc/UGCC150/3DOPTIMIZED/150123456789012345678901234567890.nif.gz",
        "/ugc/UGCC../3DOPTIMIZED/../5.nif.gz",
    ] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    server.stop(&[]);
}

#[test]
fn physics_is_added_on_request_and_the_mesh_keeps_its_bytes() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(3, RED));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    server.stop(&[]);

    // With another colour variation, a mesh that was made again would differ.
    let server = site.start_with("make_physics=1 color_variation=50");
    assert_eq!(server.probe(ID, "hkx"), 408);
    let physics = server.download(ID, "hkx");
    assert!(physics.starts_with(&HKX_MAGIC));
    assert_same_bytes(&server.download(ID, "nif"), &mesh);
    assert_eq!(
        server.stats(ID)["physics"],
        json!({ "bodies": 1, "boxes": 3, "boxesBeforeJoining": 3 })
    );

    site.db.add_model(ID + 1, &model(3, RED));
    wait_until("physics that nobody has asked for", || {
        site.folder(ID + 1).join("model.hkx.gz").exists()
    });
    assert_same_bytes(&server.download(ID + 1, "hkx"), &physics);
    server.stop(&[]);

    let server = site.start_with("");
    assert_eq!(server.probe(ID, "hkx"), 404);
    server.stop(&[]);
}

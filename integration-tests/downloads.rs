use serde_json::json;
use ugc_core::bricks::builtin::models;
use ugc_core::formats::{lxfml, sd0};

use crate::harness::{ID, Server, Site, http, model, wait_until};

on_both_engines! {
    fn a_saved_model_becomes_every_download(site) {
        let server = site.start();
        let text = format!("\u{feff}{}\r\n", lxfml::write(&models::house()));
        site.db.add_model(ID, &sd0::write(text.as_bytes()));
        let mesh = server.download(ID, "nif");
        assert!(mesh.starts_with(b"Gamebryo File Format, Version 20.3.0.9\n") && mesh.len() > sd0::CHUNK);
        assert_eq!(server.download(ID, "dds").len(), 16_512);
        assert!(server.download(ID, "lxfml") == text.as_bytes());
        assert_eq!(server.probe(ID, "hkx"), 404);

        let file = |name: &str| server.get(&format!("/files/model/{ID}/{name}"));
        assert!(file("model.nif").body == mesh && file("model.noao.nif").body.starts_with(b"Gamebryo"));
        assert_eq!(image::load_from_memory(&file("icon.png").body).unwrap().width(), 128);
        assert_eq!(["content-type", "cache-control", "access-control-allow-origin"].map(|name| file("icon.png").header(name).to_owned()), ["image/png", "no-cache", "*"]);
        assert_eq!(file("stats.json").json()["bricks"], models::house().parts.len());
        assert_eq!((file("previous.icon.png").status, file("manifest.json").status), (404, 404));

        site.db.settle();
        assert_eq!(site.db.select("is_optimized, process_attempts, process_error, bake_ao, processed_at > 0", "ugc"), ["1|1||1|1"]);
        let size = |name: &str| site.files("ugc/models").iter().filter(|(path, _)| path.ends_with(name)).map(|(_, size)| size).sum::<u64>();
        assert!(size("") <= size("model.nif.gz") * 21 / 10 + 65_536);
        server.stop(&[]);
    }

    fn waiting_is_408_and_hopeless_is_404(site) {
        site.db.add_model(ID + 1, b"noise");
        let server = site.start();
        site.db.settle();
        site.inject(&format!("stall {ID}"));
        site.db.add_model(ID, &model(1, 21));
        let waiting = server.get(&Server::sd0_path(ID, "dds"));
        assert_eq!((waiting.status, waiting.header("retry-after"), waiting.text().as_str()), (408, "5", "Being made"));
        assert_eq!([server.probe(ID, "nif"), server.probe(ID, "lxfml"), server.get(&format!("/files/model/{ID}/icon.png")).status], [408, 200, 408]);
        for id in [ID + 1, ID + 2] {
            assert_eq!(["nif", "dds", "lxfml"].map(|extension| server.probe(id, extension)), [404; 3]);
        }
        assert_eq!(server.get("/nowhere").json(), json!({ "error": "Not Found" }));
        assert_eq!(http::request(server.port, "POST", "/status", &[], b"").status, 404);
        server.stop(&["failed: the data is not sd0"]);
    }
}

#[test]
fn every_form_of_a_file_has_an_etag_ranges_and_head() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(40, 21));
    let server = site.start();
    for path in [
        format!("{}.gz", Server::path(ID, "nif")),
        Server::sd0_path(ID, "nif"),
        format!("/files/model/{ID}/model.nif"),
        Server::sd0_path(ID, "lxfml"),
    ] {
        let (whole, with) = (server.fetch(&path), |headers: &[(&str, &str)]| {
            http::request(server.port, "GET", &path, headers, b"")
        });
        let (head, length) = (
            http::request(server.port, "HEAD", &path, &[], b""),
            whole.len(),
        );
        assert_eq!(
            (head.status, head.header("content-length")),
            (200, length.to_string().as_str()),
            "{path}"
        );
        assert_eq!(
            [
                with(&[("If-None-Match", head.header("etag"))]).status,
                with(&[("If-None-Match", "\"other\"")]).status
            ],
            [304, 200]
        );
        for (range, part) in [
            ("2-20".into(), 2..21),
            ("-9".into(), length - 9..length),
            (format!("{}-", length * 2 / 3), length * 2 / 3..length),
            ("7-999999999".into(), 7..length),
        ] {
            let answer = with(&[("Range", &format!("bytes={range}"))]);
            assert_eq!(
                (answer.status, answer.header("content-range")),
                (
                    206,
                    format!("bytes {}-{}/{length}", part.start, part.end - 1).as_str()
                )
            );
            assert!(answer.body == whole[part], "{path} {range}");
        }
        assert_eq!(with(&[("Range", &format!("bytes={length}-"))]).status, 416);
        assert_eq!(
            with(&[("Range", "bytes=0-1"), ("If-Range", "\"other\"")]).status,
            200
        );
    }
    assert!(
        !server.log().contains("GET "),
        "downloads are logged only at debug level"
    );
    server.stop(&[]);
}

#[test]
fn odd_paths_are_404_and_read_nothing_outside_the_output_folder() {
    let site = Site::sqlite();
    site.db.add_model(5, &model(1, 21));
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
    site.db.add_model(ID, &model(3, 21));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    server.stop(&[]);

    let server = site.start_with("make_physics=1 color_variation=50");
    assert_eq!(server.probe(ID, "hkx"), 408);
    let physics = server.download(ID, "hkx");
    assert!(physics.starts_with(&[0x57, 0xE0, 0xE0, 0x57]) && server.download(ID, "nif") == mesh);
    assert_eq!(
        server.get(&format!("/files/model/{ID}/stats.json")).json()["physics"],
        json!({ "bodies": 1, "boxes": 3, "boxesBeforeJoining": 3 })
    );
    site.db.add_model(ID + 1, &model(3, 21));
    wait_until("the second model", || {
        site.folder(ID + 1).join("model.hkx.gz").exists()
    });
    assert!(server.download(ID + 1, "hkx") == physics);
    server.stop(&[]);

    let server = site.start_with("");
    assert_eq!(server.probe(ID, "hkx"), 404);
    server.stop(&[]);
}

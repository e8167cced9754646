//! The example files, on real nginx.

use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::deflate;

use super::{KEY, WITH_KEY, client_paths, mirror};
use crate::harness::http::{self, Answer};
use crate::harness::{
    BLUE, ID, Nginx, RED, Server, Site, assert_lacks, assert_same_bytes, model, wait_until,
};

const MIRROR_EXAMPLE: &str = include_str!("../../conf/nginx-mirror.conf");
const CACHE_EXAMPLE: &str = include_str!("../../conf/nginx-cache.conf");

/// As a client with 3D services does. Returns the answer with the mesh.
#[track_caller]
fn download_pair(nginx: &Nginx, id: i64) -> Answer {
    let path = Server::path(id, "nif");
    let [checksum, mesh] = ["checksum", "gz"].map(|suffix| {
        let path = format!("{path}.{suffix}");
        http::ask_again_after_408(&path, || http::get(nginx.port, &path))
    });
    for answer in [&checksum, &mesh] {
        assert_eq!(
            (answer.status, answer.header("cache-control")),
            (200, "no-cache")
        );
    }
    let content = deflate::gunzip(&mesh.body, usize::MAX).unwrap();
    assert_eq!(Checksum::of(&content).to_xml(), checksum.text());
    mesh
}

#[test]
fn over_a_mirror_it_serves_without_the_server_and_falls_back_to_it() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start_with(&format!("{WITH_KEY} make_physics=1"));
    let Some(nginx) = Nginx::start(MIRROR_EXAMPLE, &site, server.port) else {
        return;
    };
    site.db.settle();
    wait_until("the manifest", || mirror(&site, server.port, "").code == 0);

    site.stall(ID + 1);
    site.db.add_brick(ID + 1);
    let new_mesh = Server::sd0_path(ID + 1, "nif");
    let not_yet = http::get(nginx.port, &new_mesh);
    assert_eq!((not_yet.status, not_yet.header("retry-after")), (408, "5"));
    site.clear_faults();
    download_pair(&nginx, ID + 1);
    assert_eq!(
        http::get(nginx.port, &Server::sd0_path(ID + 2, "nif")).status,
        404
    );

    let paths = client_paths(ID);
    let served: Vec<Vec<u8>> = paths.iter().map(|path| server.fetch(path)).collect();
    server.stop(&[]);
    for (path, expected) in paths.iter().zip(served) {
        assert_same_bytes(&http::get(nginx.port, path).body, &expected);
    }
    download_pair(&nginx, ID);
    let state = &site.files_ending_in("mirror", "mirror.json")[0].name;
    assert_eq!(
        http::get(nginx.port, &state.replacen("mirror", "", 1)).status,
        404
    );
}

#[test]
fn as_a_cache_it_never_pairs_an_old_file_with_a_new_one() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, RED));
    site.stall(ID);
    let server = site.start_with(WITH_KEY);
    let Some(nginx) = Nginx::start(CACHE_EXAMPLE, &site, server.port) else {
        return;
    };
    let sd0 = Server::sd0_path(ID, "nif");
    assert_eq!(http::get(nginx.port, &sd0).status, 408);
    site.clear_faults();

    let mut meshes = Vec::new();
    for bricks in 2..5 {
        site.db.settle();
        let first = download_pair(&nginx, ID);
        assert_eq!(download_pair(&nginx, ID).header("x-cache"), "REVALIDATED");
        assert_same_bytes(&http::get(nginx.port, &sd0).body, &server.fetch(&sd0));
        assert!(!meshes.contains(&first.body));
        meshes.push(first.body);
        site.db.rewrite(ID, &model(bricks, BLUE));
        site.db.reset(ID);
    }

    let keyed = format!("/manifest/v1/items/{ID}/nif.gz");
    let bearer = format!("Bearer {KEY}");
    let with_key = http::request(
        nginx.port,
        "GET",
        &keyed,
        &[("Authorization", &bearer)],
        b"",
    );
    assert_eq!(
        (with_key.status, http::get(nginx.port, &keyed).status),
        (200, 401)
    );
    site.db.settle();
    download_pair(&nginx, ID);
    server.set_blocked(ID, true);
    for path in client_paths(ID) {
        assert_eq!(http::get(nginx.port, &path).status, 404, "{path}");
    }
    assert_lacks(
        &String::from_utf8(site.read("nginx/error.log")).unwrap(),
        "[error]",
    );
    server.stop(&[]);
}

//! The manifest's documents, read as another program would read them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{KEY, WITH_KEY};
use crate::harness::http::{self, Answer};
use crate::harness::{ID, Server, Site, wait_for};

fn get_with(server: &Server, path: &str, key: &str, known_tag: &str) -> Answer {
    let bearer = format!("Bearer {key}");
    let headers = [
        ("Authorization", bearer.as_str()),
        ("If-None-Match", known_tag),
    ];
    http::request(
        server.port,
        "GET",
        &format!("/manifest/v1{path}"),
        &headers,
        b"",
    )
}

fn get(server: &Server, path: &str) -> Answer {
    wait_for(path, || {
        Some(get_with(server, path, KEY, "\"\"")).filter(|answer| answer.status != 503)
    })
}

fn digest_of(answer: &Answer) -> Value {
    json!({ "sha256": hex::encode(Sha256::digest(&answer.body)), "size": answer.body.len() })
}

#[test]
fn each_level_names_the_next_by_hash_and_all_of_it_needs_the_key() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start_with(WITH_KEY);
    site.db.settle();

    let root = get(&server, "");
    let number = ID % 251;
    let bucket = get(&server, &format!("/buckets/{number}"));
    let summary = json!({ "sha256": digest_of(&bucket)["sha256"], "items": 1 });
    let buckets = json!({ number.to_string(): summary });
    assert_eq!(
        root.json(),
        json!({ "version": 1, "clientPath": "/ugc", "buckets": buckets })
    );
    assert!(bucket.json()["items"][ID.to_string()].is_string());
    assert_eq!(root.header("etag"), digest_of(&root)["sha256"].to_string());
    assert_eq!(get_with(&server, "", KEY, root.header("etag")).status, 304);

    let item = get(&server, &format!("/items/{ID}")).json();
    assert_eq!(item["awaitsFiles"], false);
    let files = item["files"].as_object().unwrap();
    assert_eq!(files.len(), 9);
    for (name, expected) in files {
        let file = get(&server, &format!("/items/{ID}/{name}"));
        assert_eq!(digest_of(&file), *expected);
        assert_eq!(file.header("cache-control"), "private, no-store");
    }
    assert!(!site.folder(ID).join("requested").exists());

    let paths = [
        "".to_owned(),
        format!("/buckets/{number}"),
        format!("/items/{ID}"),
        format!("/items/{ID}/nif.gz"),
    ];
    for path in &paths {
        assert_eq!(get_with(&server, path, "wrong", "").status, 401, "{path}");
        assert_eq!(
            server.get(&format!("/manifest/v1{path}")).status,
            401,
            "{path}"
        );
    }
    for path in [
        "/buckets/x",
        "/items/../1",
        &format!("/items/{ID}/stats.json"),
        "0",
    ] {
        assert_eq!(get(&server, path).status, 404, "{path}");
    }
    server.set_blocked(ID, true);
    assert_eq!(get(&server, "").json()["buckets"], json!({}));
    for path in &paths[1..] {
        assert_eq!(get(&server, path).status, 404, "{path}");
    }
    server.stop(&[]);
}

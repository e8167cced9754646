//! A server that lies, and mistakes in the command.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{WITH_KEY, mirror, mirrored_paths};
use crate::harness::{Site, assert_contains, free_port};

const CONTENT: &str = "the mesh";

/// The three documents of a manifest with one file.
struct Manifest {
    root: Value,
    bucket: Value,
    item: Value,
}

impl Manifest {
    fn truthful() -> Self {
        let file = json!({ "sha256": hex::encode(Sha256::digest(CONTENT)), "size": CONTENT.len() });
        let summary = json!({ "sha256": "0".repeat(64), "items": 1 });
        Self {
            root: json!({ "version": 1, "clientPath": "/ugc", "buckets": { "5": summary } }),
            bucket: json!({ "items": { "5": "tag" } }),
            item: json!({ "files": { "nif.gz": file }, "awaitsFiles": false }),
        }
    }

    /// Returns its port. Any other path gets the file.
    fn serve(self) -> u16 {
        let documents = BTreeMap::from([
            ("/manifest/v1", self.root.to_string()),
            ("/manifest/v1/buckets/5", self.bucket.to_string()),
            ("/manifest/v1/items/5", self.item.to_string()),
        ]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let body = documents.get(path).map_or(CONTENT, String::as_str);
                let _ = write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}");
            }
        });
        port
    }
}

fn rename(object: &mut Value, from: &str, to: &str) {
    let value = object.as_object_mut().unwrap().remove(from).unwrap();
    object[to] = value;
}

#[test]
fn a_manifest_that_names_a_way_out_or_lies_about_a_file_is_refused() {
    let site = Site::sqlite();
    site.configure(WITH_KEY);
    let outside_the_mirror = || {
        let mut files = site.files(".");
        files.retain(|file| !file.name.starts_with("./mirror/"));
        files
    };
    let before = outside_the_mirror();
    let check = |lie: &dyn Fn(&mut Manifest), words: &str| {
        let mut manifest = Manifest::truthful();
        lie(&mut manifest);
        let finished = mirror(&site, manifest.serve(), "");
        finished.assert_code(1);
        assert_contains(&finished.errors, words);
        assert_eq!(mirrored_paths(&site), [""; 0]);
        assert_eq!(outside_the_mirror(), before);
    };
    for base in ["/..", "/ugc/../../res", "..\\res", "/.mirror-0"] {
        check(
            &|lying| lying.root["clientPath"] = base.into(),
            "is not a plain URL path",
        );
    }
    check(
        &|lying| rename(&mut lying.root["buckets"], "5", "../5"),
        "refused: /manifest/v1:",
    );
    check(
        &|lying| rename(&mut lying.bucket["items"], "5", ".."),
        "refused: /manifest/v1/buckets/5",
    );
    check(
        &|lying| rename(&mut lying.item["files"], "nif.gz", "../../nif.gz"),
        "is not the name of a download",
    );
    check(
        &|lying| lying.root["version"] = 2.into(),
        "no content manifest of version 1",
    );

    let mismatch = "nif.gz is not what the manifest says";
    for size in [0, CONTENT.len() - 1, CONTENT.len() + 1] {
        check(
            &|lying| lying.item["files"]["nif.gz"]["size"] = size.into(),
            mismatch,
        );
    }
    check(
        &|lying| lying.item["files"]["nif.gz"]["sha256"] = "1".repeat(64).into(),
        mismatch,
    );
    check(
        &|lying| lying.item["files"]["nif.gz"]["size"] = u64::MAX.into(),
        "and the limit is",
    );

    mirror(&site, Manifest::truthful().serve(), "").assert_code(0);
    assert_eq!(
        site.read("mirror/ugc/UGCC150/3DOPTIMIZED/1505.nif.gz"),
        CONTENT.as_bytes()
    );
}

#[test]
fn each_mistake_in_the_command_is_named_with_its_remedy() {
    let site = Site::sqlite();
    let server = site.start();
    let elsewhere = site.another_machine();
    let error_of = |port, options| {
        let finished = mirror(&elsewhere, port, options);
        finished.assert_code(1);
        finished.errors
    };
    assert_contains(&error_of(server.port, ""), "manifest_key is not set here");
    elsewhere.configure("manifest_key=wrong");
    assert_contains(&error_of(server.port, ""), "set manifest_key there");
    site.configure(WITH_KEY);
    server.reload();
    assert_contains(
        &error_of(server.port, "--follow"),
        "refuses this manifest_key",
    );
    assert_contains(
        &error_of(free_port(), ""),
        "the server cannot be reached: Connection refused",
    );
    assert_contains(
        &error_of(server.port, "--base /a/../b"),
        "is not a plain URL path",
    );

    for (line, words) in [
        (
            "mirror --from 127.0.0.1:2008 --to mirror",
            "--from: expected an http://",
        ),
        (
            "mirror --from http://127.0.0.1:1 --to ftp://x",
            "--to: expected a folder",
        ),
        (
            "mirror --from http://127.0.0.1:1 --to UgcServer",
            "--to: cannot write in UgcServer",
        ),
        (
            "mirror --from http://127.0.0.1:1 --to s3://ugc",
            "aws_access_key_id",
        ),
    ] {
        assert_contains(&elsewhere.run_line(line).errors, words);
    }
    server.stop(&[]);
}

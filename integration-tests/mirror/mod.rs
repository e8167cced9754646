//! The content manifest, the mirror that follows it, and nginx in front of both.

mod following;
mod manifest;
mod nginx;
mod refusals;

use crate::harness::{Finished, Server, Site, assert_same_bytes};

const KEY: &str = "key-of-the-manifest";
const WITH_KEY: &str = "manifest_key=key-of-the-manifest";

/// Into the site's folder `mirror`, with the key in the site's settings.
#[track_caller]
fn mirror(site: &Site, port: u16, options: &str) -> Finished {
    let line = format!("mirror --from http://127.0.0.1:{port}/ --to mirror {options}");
    site.run_line(line.trim())
}

/// As [`mirror`], when it must succeed. Returns what it says.
#[track_caller]
fn update(site: &Site, server: &Server) -> String {
    let finished = mirror(site, server.port, "");
    finished.assert_code(0);
    finished.output
}

/// Every path under which a client may ask for something of that id.
fn client_paths(id: i64) -> Vec<String> {
    let mut paths = Vec::new();
    for extension in ["lxfml", "nif", "hkx", "dds"] {
        let path = Server::path(id, extension);
        paths.extend([format!("{path}.gz"), format!("{path}.checksum")]);
        paths.push(Server::sd0_path(id, extension));
    }
    paths
}

/// The URL paths of the mirror's files, without its own state.
fn mirrored_paths(site: &Site) -> Vec<String> {
    let names = site.files("mirror").into_iter().map(|file| file.name);
    let paths = names.map(|name| name.replacen("mirror", "", 1));
    paths.filter(|path| !path.starts_with("/.mirror")).collect()
}

/// The mirror has exactly what the server gives for these ids. Returns how many files that is.
#[track_caller]
fn assert_mirrors(site: &Site, server: &Server, ids: impl IntoIterator<Item = i64>) -> usize {
    let mut served = Vec::new();
    for path in ids.into_iter().flat_map(client_paths) {
        let answer = server.get(&path);
        if answer.status == 200 {
            assert_same_bytes(&site.read(&format!("mirror{path}")), &answer.body);
            served.push(path);
        }
    }
    served.sort();
    assert_eq!(mirrored_paths(site), served);
    served.len()
}

//! No client can keep the port to itself.
#![cfg(target_os = "linux")]

use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use rustix::process::{Resource, getrlimit, setrlimit};

use crate::harness::http::{self, Header};
use crate::harness::{ID, RED, Server, Site, assert_same_bytes, model, wait_until};

const GREEDY: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
const WARNING: &str = "connections (max_connections_per_address";

/// With a mesh that is far larger than what the system buffers for a connection.
fn site_with_a_large_mesh(settings: &str) -> Site {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(300, RED));
    site.make_all(&[]);
    site.configure(settings);
    site
}

/// Returns the status, and leaves the body unread.
fn start_download(server: &Server, headers: &[Header]) -> (u16, BufReader<TcpStream>) {
    start_download_from(GREEDY, server, headers)
}

fn start_download_from(
    address: Ipv4Addr,
    server: &Server,
    headers: &[Header],
) -> (u16, BufReader<TcpStream>) {
    let stream = http::connect_from(address, server.port);
    let path = format!("/files/model/{ID}/model.nif");
    let mut connection = http::send_on(stream, "GET", &path, headers, b"");
    (http::read_head(&mut connection).status, connection)
}

fn start_with_few_files(site: &Site) -> Server {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 1024 && exec \"$0\""]);
    command.arg(site.path("UgcServer"));
    Server::start(command)
}

#[test]
fn slow_downloads_from_one_address_keep_nobody_else_out() {
    let site = site_with_a_large_mesh("");
    let server = start_with_few_files(&site);
    let mesh = server.download(ID, "nif");

    let mut slow_downloads = Vec::new();
    for _ in 0..520 {
        match start_download(&server, &[]) {
            (200, connection) => slow_downloads.push(connection),
            (status, _) => assert_eq!(status, 408),
        }
    }
    assert_eq!(slow_downloads.len(), 56);
    assert_same_bytes(&server.download(ID, "nif"), &mesh);

    slow_downloads.pop();
    wait_until("the place to be free", || {
        start_download(&server, &[]).0 == 200
    });
    let log = server.stop(&["127.0.0.2 has more than 56 connections"]);
    assert_eq!(log.matches(WARNING).count(), 1);
}

#[test]
fn nor_do_those_from_a_dozen_addresses_that_each_stay_within_the_limit() {
    let site = site_with_a_large_mesh("");
    let server = start_with_few_files(&site);
    let mut slow_downloads = Vec::new();
    for host in 2..14 {
        for _ in 0..52 {
            let address = Ipv4Addr::new(127, 0, 0, host);
            if let (200, connection) = start_download_from(address, &server, &[]) {
                slow_downloads.push(connection);
            }
        }
    }
    // Half of the port for the first five addresses, and two downloads for each of the others.
    assert_eq!(slow_downloads.len(), 224 + 7 * 2);
    server.download(ID, "nif");
    let warning = "downloads hold half of the 448 connections";
    assert_eq!(server.stop(&[warning]).matches(warning).count(), 1);
}

#[test]
fn of_the_connections_beyond_the_limit_the_oldest_are_closed() {
    let site = site_with_a_large_mesh("max_connections_per_address=2");
    let server = site.start();
    let mut downloads = [start_download(&server, &[]), start_download(&server, &[])];
    let mut idle = Vec::new();
    for _ in 0..3 {
        let stream = http::connect_from(GREEDY, server.port);
        let mut connection = http::send_on(stream, "HEAD", "/nothing", &[], b"");
        assert_eq!(http::read_head(&mut connection).status, 404);
        idle.push(connection);
    }
    server.wait_for_log(WARNING);
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);

    let newest = idle.pop().unwrap().into_inner();
    let mut newest = http::send_on(newest, "GET", "/status", &[], b"");
    assert_eq!(http::read_head(&mut newest).status, 200);
    let mesh = server.model_file(ID, "model.nif");
    let mut slow_download = vec![0; mesh.len()];
    downloads[0].1.read_exact(&mut slow_download).unwrap();
    assert_same_bytes(&slow_download, &mesh);
    server.stop(&[WARNING]);
}

#[test]
fn only_behind_a_trusted_proxy_has_each_named_client_a_limit_of_its_own() {
    let clients = ["192.0.2.1", "192.0.2.1", "192.0.2.1", "192.0.2.2"];
    let site = site_with_a_large_mesh("");
    for (proxies, expected) in [
        ("127.0.0.0/8", [200, 200, 408, 200]),
        ("127.0.0.9", [200, 200, 408, 408]),
    ] {
        let settings = format!("max_connections_per_address=2 trusted_proxies={proxies}");
        let server = site.start_with(&settings);
        let downloads =
            clients.map(|client| start_download(&server, &[("X-Forwarded-For", client)]));
        let statuses = downloads.each_ref().map(|(status, _)| *status);
        assert_eq!(statuses, expected, "{proxies}");

        let log = server.stop(&[WARNING]);
        let says_it_is_ignored = log.contains("X-Forwarded-For that 127.0.0.2 sends is ignored");
        assert_eq!(says_it_is_ignored, proxies == "127.0.0.9", "{log}");
    }
}

#[test]
fn a_thousand_slow_connections_keep_nobody_out() {
    const UNFINISHED_REQUEST: &[u8] = b"GET /sta";
    raise_open_file_limit(4096);
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start();
    let icon = server.download(ID, "dds");

    let mut slow_connections = Vec::new();
    for length in (0..=UNFINISHED_REQUEST.len()).cycle().take(1000) {
        let mut connection = http::connect_from(GREEDY, server.port);
        connection.write_all(&UNFINISHED_REQUEST[..length]).unwrap();
        slow_connections.push(connection);
    }
    assert_same_bytes(&server.download(ID, "dds"), &icon);
    slow_connections.clear();
    server.stop(&[WARNING]);
}

/// As far towards `wanted` as the system allows. A limit of `None` is no limit.
fn raise_open_file_limit(wanted: u64) {
    let mut limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.map_or(wanted, |maximum| maximum.min(wanted));
    if limit.current.is_some_and(|current| current < allowed) {
        limit.current = Some(allowed);
        setrlimit(Resource::Nofile, limit).unwrap();
    }
}

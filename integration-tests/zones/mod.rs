//! Zone publishing, on generated zones: through curl, from a shell, and under faults.

mod api;
mod commands;
mod faults;
mod gate;
mod holding;
mod linking;
mod tables;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::Value;
use ugc_core::fixtures::{self, zones::Draft};

use crate::harness::{Master, Server, Site, find_program};
use crate::requirements::or_skip;

pub type Files = BTreeMap<String, Vec<u8>>;

/// An editor needs GM level 5, and an admin 9.
pub const ON: &str = "zone_override_dir=zones zone_publish_gm_level=5";

/// With the zones in its client, and the accounts ann (GM 9), bob and cy (GM 5), and dee (GM 0).
pub fn set_up(site: &Site, settings: &str) {
    fixtures::write_files(&site.path("res"), &fixtures::zones::client_files()).unwrap();
    site.db.create_property_tables();
    site.db.execute(
        "INSERT INTO accounts (id, name, gm_level) \
         VALUES (1, 'ann', 9), (2, 'bob', 5), (3, 'cy', 5), (4, 'dee', 0)",
    );
    site.configure(&format!("{settings} {ON}"));
}

pub fn sqlite_site(settings: &str) -> Site {
    let site = Site::sqlite();
    set_up(&site, settings);
    site
}

/// The island, with its first crate at that X.
pub fn version(x: f32) -> Draft {
    let mut draft = Draft::island();
    draft.scenes[0].objects[0].position.x = x;
    draft
}

/// Writes the files into a new folder of the site, side by side.
pub fn save(site: &Site, folder: &str, files: &Files) {
    fs::remove_dir_all(site.path(folder)).ok();
    for (path, content) in files {
        site.write(
            &format!("{folder}/{}", path.rsplit('/').next().unwrap()),
            content,
        );
    }
}

/// By their paths from it, without the hidden ones.
pub fn files_under(site: &Site, folder: &str) -> Files {
    let mut files = Files::new();
    for file in site.files(folder) {
        let path = &file.name[folder.len() + 1..];
        if !path.contains("/.") {
            files.insert(path.to_owned(), site.read(&file.name));
        }
    }
    files
}

#[track_caller]
pub fn assert_published(site: &Site, expected: &Files) {
    let found = files_under(site, "zones/maps");
    assert!(
        found == *expected,
        "found {:?}, or other contents",
        found.keys()
    );
}

/// A command that must succeed. Returns all that it says.
#[track_caller]
pub fn zone(site: &Site, line: &str) -> String {
    let finished = site.run_line(&format!("zone {line}"));
    finished.assert_code(0);
    finished.output + &finished.errors
}

/// A command that must fail. Returns all that it says.
#[track_caller]
fn zone_fails(site: &Site, line: &str) -> String {
    let finished = site.run_line(&format!("zone {line}"));
    finished.assert_code(1);
    finished.output + &finished.errors
}

#[track_caller]
pub fn publish_from_shell(site: &Site, zone_id: u32, files: &Files) -> String {
    save(site, "work", files);
    zone(site, &format!("publish {zone_id} work"))
}

#[track_caller]
fn new_key(site: &Site, account_and_options: &str) -> String {
    let finished = site.run_line(&format!("zone key create {account_and_options}"));
    finished.assert_code(0);
    finished.output.trim().to_owned()
}

/// Somebody with a key and curl.
struct Editor<'a> {
    site: &'a Site,
    port: u16,
    key: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    body: Value,
}

fn has_curl() -> bool {
    or_skip(find_program("curl"), "curl").is_some()
}

impl<'a> Editor<'a> {
    fn new(site: &'a Site, server: &Server, account_and_options: &str) -> Self {
        Self {
            site,
            port: server.console(),
            key: new_key(site, account_and_options),
        }
    }

    /// `request` is a method and a path under `/api/v1/zones/`.
    #[track_caller]
    fn curl(&self, request: &str, options: &[&str]) -> Reply {
        let (method, path) = request.split_once(' ').unwrap();
        let output = Command::new("curl")
            .current_dir(self.site.path(""))
            .args([
                "--silent",
                "--show-error",
                "--noproxy",
                "*",
                "--request",
                method,
            ])
            .args([
                "--write-out",
                "\n%{http_code}",
                "--oauth2-bearer",
                &self.key,
            ])
            .args(options)
            .arg(format!(
                "http://127.0.0.1:{}/api/v1/zones/{path}",
                self.port
            ))
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        let (body, status) = text.rsplit_once('\n').unwrap();
        Reply {
            status: status.parse().unwrap(),
            body: serde_json::from_str(body).expect(&errors),
        }
    }

    #[track_caller]
    fn send(&self, request: &str) -> Reply {
        self.curl(request, &[])
    }

    /// `fields` has a `name=value` for each.
    #[track_caller]
    fn publish(&self, zone_id: u32, files: &Files, fields: &[&str]) -> Reply {
        let mut parts: Vec<String> = fields.iter().map(|field| field.to_string()).collect();
        for (number, (path, content)) in files.iter().enumerate() {
            self.site.write(&format!("outgoing/{number}"), content);
            parts.push(format!("file=@outgoing/{number};filename={path}"));
        }
        let options: Vec<&str> = parts.iter().flat_map(|part| ["--form", part]).collect();
        self.curl(&format!("POST {zone_id}/publish"), &options)
    }
}

impl Reply {
    #[track_caller]
    fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    fn refused(self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, self.body["error"].as_str()),
            (status, Some(code)),
            "{}",
            self.body
        );
        self.body
    }
}

/// Starts the server under a master that has so many players in the island.
pub fn start_under_master(site: &Site, players: u32) -> (Server, Master) {
    const SERVER_INFO: u32 = 3;
    let master = Master::start("password");
    master.state().worlds = Some(vec![(9001, players), (1200, 30)]);
    site.write("masterconfig.ini", "enable_ugc_server=1\n");
    site.db.set_master(master.port, "password");
    let server = site.start();
    master.wait_for_packet(SERVER_INFO);
    (server, master)
}

//! What each method gets at each path: the status, the content type and the headers that steer
//! caches, browsers and retries.

use std::fmt::Write;

use super::{ADMIN_KEY, serve_released_files};
use crate::harness::http::{self, Answer, Header, JSON_BODY};
use crate::harness::{ID, Server, Site};
use crate::released::{CAR, FAILED, REMADE, WITH_PHYSICS};

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"];
const PINNED_HEADERS: [&str; 8] = [
    "content-type",
    "cache-control",
    "access-control-allow-origin",
    "accept-ranges",
    "content-range",
    "retry-after",
    "www-authenticate",
    "allow",
];
const PENDING: i64 = ID + 20;
const UNKNOWN: i64 = ID + 21;

#[test]
fn public_pages() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let mut table = RouteTable::new(server.port, &[]);
    for path in ["/status", "/health", "/metrics"] {
        table.add(path);
    }
    for path in ["/STATUS", "/status?fresh=1", "//status", "/st%61tus"] {
        table.add(path);
    }
    for path in ["/", "/nowhere", "/api/items", "/admin", "/admin/nothing"] {
        table.add(path);
    }
    table.add("/admin/delete");
    insta::assert_snapshot!(table.text);
    server.stop(&[]);
}

#[test]
fn admin_routes_with_the_key() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let mut table = RouteTable::new(server.port, &[("X-Ugc-Admin-Key", ADMIN_KEY)]);
    let rocket = r#"{"modules":"1:90001+1:90002+1:90003"}"#;
    table.add_with_body("/admin/preview", rocket);
    table.add_with_body("/admin/assembly", rocket);
    table.add_with_body("/admin/regenerate-icons", r#"{"kind":"boat"}"#);
    for path in ["/admin/delete", "/ADMIN/Delete", "/admin/nothing"] {
        table.add(path);
    }
    insta::assert_snapshot!(table.text);
    server.stop(&[]);
}

#[test]
fn downloads() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "make_physics=1");
    site.stall(PENDING);
    site.db.add_brick(PENDING);

    let mut table = RouteTable::new(server.port, &[]);
    for extension in ["lxfml", "nif", "hkx", "dds"] {
        let path = Server::path(WITH_PHYSICS, extension);
        table.add(&format!("{path}.gz"));
        table.add(&format!("{path}.checksum"));
        table.add(&Server::sd0_path(WITH_PHYSICS, extension));
    }
    for id in [CAR, PENDING, FAILED, UNKNOWN] {
        table.add(&format!("{}.gz", Server::path(id, "dds")));
        table.add(&Server::sd0_path(id, "nif"));
    }

    let gzip = format!("UGCC150/3DOPTIMIZED/150{REMADE}.nif.gz");
    let sd0 = format!("BrickModels/UserMade/978/{REMADE:020}.nif.sd0");
    for base in ["/lwoclient/UserBrickModels", "/any/UserBrickModels", ""] {
        table.add(&format!("{base}/{gzip}"));
        table.add(&format!("{base}/{sd0}"));
    }
    table.add(&format!("/UGC//{}", gzip.to_lowercase()));
    table.add(&format!("/ugc/{}", gzip.replace(".gz", "")));
    table.add(&format!("/ugc/{}", gzip.replace("3DOPTIMIZED/", "")));
    table.add(&format!("/ugc/{}", sd0.replace("/978/", "/979/")));
    insta::assert_snapshot!(table.text);
    server.stop(&[]);
}

#[test]
fn dashboard_files() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    site.stall(PENDING);
    site.db.add_brick(PENDING);

    let mut table = RouteTable::new(server.port, &[]);
    for name in ["icon.png", "stats.json", "model.nif", "model.noao.nif"] {
        table.add(&format!("/files/model/{REMADE}/{name}"));
        table.add(&format!("/files/model/{REMADE}/previous.{name}"));
    }
    for name in ["combo.json", "manifest.json", "model.nif.gz", "ICON.PNG"] {
        table.add(&format!("/files/model/{REMADE}/{name}"));
    }
    for name in ["icon.png", "combo.json", "stats.json"] {
        table.add(&format!("/files/modular/{CAR}/{name}"));
    }
    for id in [PENDING, FAILED, UNKNOWN] {
        table.add(&format!("/files/model/{id}/icon.png"));
    }
    table.add(&format!("/files/boat/{REMADE}/icon.png"));
    table.add(&format!("/files/model/{REMADE}"));
    insta::assert_snapshot!(table.text);
    server.stop(&[]);
}

#[test]
fn ranges_and_conditions() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let path = format!("/files/model/{REMADE}/icon.png");
    let etag = server.get(&path).header("etag").to_owned();
    let mut text = String::new();
    for lines in [
        "Range: bytes=0-9",
        "Range: bytes=8000-",
        "Range: bytes=-10",
        "Range: bytes=-99999",
        "Range: bytes=-0",
        "Range: bytes=99999-",
        "Range: bytes=9-0",
        "Range: bytes=0-1,5-6",
        "Range: bytes=x",
        "Range: lines=0-9",
        "Range: bytes=0-9 & If-Range: <etag>",
        "Range: bytes=0-9 & If-Range: W/<etag>",
        "Range: bytes=0-9 & If-Range: Wed, 21 Oct 2015 07:28:00 GMT",
        "Range: bytes=0-9 & If-Range: junk",
        "Range: bytes=0-9 & If-None-Match: <etag>",
        "If-None-Match: <etag>",
        "If-None-Match: W/<etag>",
        "If-None-Match: \"other\", <etag>",
        "If-None-Match: *",
        "If-None-Match: junk",
    ] {
        let filled_in = lines.replace("<etag>", &etag);
        let headers: Vec<Header> = filled_in
            .split(" & ")
            .map(|line| line.split_once(": ").unwrap())
            .collect();
        let answer = http::request(server.port, "GET", &path, &headers, b"");
        writeln!(text, "{lines}\n  {}", summary(&answer)).unwrap();
    }
    insta::assert_snapshot!(text);
    server.stop(&[]);
}

#[test]
fn console_without_a_key() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let mut table = RouteTable::new(server.console(), &[JSON_BODY]);
    for name in ["", "index.html", "main.js", "style.css", "icon.svg"] {
        table.add(&format!("/{name}"));
    }
    for path in ["/openapi.json", "/api/openapi.json", "/jsconfig.json"] {
        table.add(path);
    }
    for path in ["/nowhere", "/status", "/api", "/api/nowhere", "/API/items"] {
        table.add(path);
    }
    for path in [
        "/api/overview",
        "/api/settings",
        "/api/items",
        "//api//items",
    ] {
        table.add(path);
    }
    for item in [
        format!("model/{REMADE}"),
        format!("modular/{CAR}"),
        format!("model/{UNKNOWN}"),
        format!("boat/{REMADE}"),
        "model/junk".to_owned(),
    ] {
        table.add(&format!("/api/items/{item}"));
        table.add(&format!("/api/items/{item}/icon.png"));
        table.add(&format!("/api/items/{item}/model.glb"));
        table.add(&format!("/api/items/{item}/model.lxfml"));
    }
    for name in [
        "stats.json",
        "model.nif",
        "manifest.json",
        "model.glb?level=x",
    ] {
        table.add(&format!("/api/items/model/{REMADE}/{name}"));
    }
    table.add("/api/items?state=lost");
    table.add_with_body("/api/login", r#"{"key":""}"#);
    table.add_with_body("/api/remake", r#"{"scope":"failed"}"#);
    insta::assert_snapshot!(table.text);
    server.stop(&["failed: "]);
}

#[test]
fn routes_that_need_a_secret_without_it() {
    let site = Site::sqlite();
    let server = site.start_with("console_key=hunter2 metrics_token=hunter2");
    let mut public = RouteTable::new(server.port, &[]);
    public.add("/metrics");

    let mut console = RouteTable::new(server.console(), &[JSON_BODY]);
    for path in ["/", "/main.js", "/api/openapi.json", "/nowhere"] {
        console.add(path);
    }
    for path in ["/api/items", "/api/remake", "/api/nowhere"] {
        console.add(path);
    }
    console.add_with_body("/api/login", r#"{"key":"hunter2"}"#);
    insta::assert_snapshot!(public.text + &console.text);
    server.stop(&[]);
}

#[test]
fn every_console_answer_has_the_headers_that_keep_other_pages_out() {
    let site = Site::sqlite();
    let server = site.start();
    let mut text = String::new();
    for path in ["/", "/api/items", "/nowhere"] {
        let answer = http::get(server.console(), path);
        writeln!(text, "{path}").unwrap();
        for name in [
            "content-security-policy",
            "cross-origin-resource-policy",
            "x-content-type-options",
            "referrer-policy",
        ] {
            writeln!(text, "  {name}: {}", answer.header(name)).unwrap();
        }
    }
    insta::assert_snapshot!(text);
    server.stop(&[]);
}

/// The text of a snapshot, with a few lines for each path.
struct RouteTable {
    port: u16,
    headers: Vec<Header<'static>>,
    text: String,
}

/// The requests to one path that got the same answer.
struct SameAnswer {
    requests: Vec<String>,
    summary: String,
}

impl RouteTable {
    fn new(port: u16, headers: &[Header<'static>]) -> Self {
        Self {
            port,
            headers: headers.to_vec(),
            text: String::new(),
        }
    }

    fn add(&mut self, path: &str) {
        self.add_with_body(path, "");
    }

    /// Tries every method, and then GET and POST with a slash after the path. Only a POST has the
    /// body.
    fn add_with_body(&mut self, path: &str, body: &str) {
        let mut groups = Vec::new();
        for method in METHODS {
            let answer = self.ask(method, path, body);
            group_by_answer(&mut groups, method.to_owned(), &answer);
        }
        if !path.contains('?') {
            for method in ["GET", "POST"] {
                let answer = self.ask(method, &format!("{path}/"), body);
                group_by_answer(&mut groups, format!("{method}+slash"), &answer);
            }
        }
        writeln!(self.text, "{path}").unwrap();
        for group in groups {
            let requests = group.requests.join(" ");
            writeln!(self.text, "  {requests}: {}", group.summary).unwrap();
        }
    }

    fn ask(&self, method: &str, path: &str, post_body: &str) -> Answer {
        let body = if method == "POST" { post_body } else { "" };
        let send = || http::request(self.port, method, path, &self.headers, body.as_bytes());
        // Only the pending row's 408 lasts. Any other means that the database was slow just then.
        let is_pending = path.contains(&PENDING.to_string());
        if is_pending {
            return send();
        }
        http::ask_again_after_408(path, send)
    }
}

fn group_by_answer(groups: &mut Vec<SameAnswer>, request: String, answer: &Answer) {
    let summary = summary(answer);
    match groups.iter_mut().find(|group| group.summary == summary) {
        Some(group) => group.requests.push(request),
        None => groups.push(SameAnswer {
            requests: vec![request],
            summary,
        }),
    }
}

fn summary(answer: &Answer) -> String {
    let mut parts = vec![answer.status.to_string()];
    for name in PINNED_HEADERS {
        let value = answer.header(name);
        if !value.is_empty() {
            parts.push(format!("{name}: {value}"));
        }
    }
    if !answer.header("etag").is_empty() {
        parts.push("etag".to_owned());
    }
    parts.join(" | ")
}

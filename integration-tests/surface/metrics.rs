//! Metric names, with their types, labels and histogram buckets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{ADMIN_KEY, serve_released_files};
use crate::harness::{Server, Site, wait_until};
use crate::released::REMADE;

#[test]
fn names_types_and_labels() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "make_physics=1");
    request_every_route(&server);
    // These are counted a moment after the fact.
    for label in [
        r#"stage="total""#,
        r#"state="done""#,
        r#"route="GET /metrics""#,
    ] {
        wait_until(label, || server.get("/metrics").text().contains(label));
    }

    let mut text = String::new();
    for (declaration, family) in families(&server.get("/metrics").text()) {
        writeln!(text, "{declaration}").unwrap();
        for series in family.series {
            writeln!(text, "  {series}").unwrap();
        }
        if !family.buckets.is_empty() {
            writeln!(text, "  le: {}", family.buckets.join(" ")).unwrap();
        }
    }
    insta::assert_snapshot!(text);
    server.stop(&[]);
}

/// A route has a series once it has been asked for.
fn request_every_route(server: &Server) {
    for route in ["preview", "assembly", "regenerate-icons", "delete"] {
        let body = r#"{"kind":"modular","modules":"1:90001+1:90002+1:90003"}"#;
        let answer = server.post_to_admin(route, ADMIN_KEY, body);
        assert_eq!(answer.status, 200, "{route}");
    }
    for path in ["/status", "/health", "/nowhere", "/files/model/1/x"] {
        server.get(path);
    }
    let lxfml = format!("{}.gz", Server::path(REMADE, "lxfml"));
    let mesh = format!("{}.gz", Server::path(REMADE, "nif"));
    let sd0 = Server::sd0_path(REMADE, "nif");
    for base in [
        "/ugc",
        "/lwoclient/UserBrickModels",
        "/patches/UserBrickModels",
        "",
    ] {
        for path in [&lxfml, &mesh, &sd0] {
            server.get(&path.replacen("/ugc", base, 1));
        }
    }
}

#[derive(Default)]
struct Family {
    /// Names with their labels, except those of buckets.
    series: BTreeSet<String>,
    /// A histogram's upper bounds.
    buckets: Vec<String>,
}

/// Each family under its name and type.
fn families(scrape: &str) -> BTreeMap<String, Family> {
    let mut families = BTreeMap::new();
    for block in scrape.split("# TYPE ").skip(1) {
        let (declaration, lines) = block.split_once('\n').unwrap();
        let mut family = Family::default();
        for sample in lines.lines().filter(|line| !line.starts_with('#')) {
            family.add(sample);
        }
        families.insert(declaration.to_owned(), family);
    }
    families
}

impl Family {
    fn add(&mut self, sample: &str) {
        let (series, _value) = sample.rsplit_once(' ').unwrap();
        let Some((_, from_bound)) = series.split_once("{le=\"") else {
            self.series.insert(series.to_owned());
            return;
        };
        let (bound, _) = from_bound.split_once('"').unwrap();
        if !self.buckets.iter().any(|known| known == bound) {
            self.buckets.push(bound.to_owned());
        }
    }
}

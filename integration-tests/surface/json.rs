//! The name and type of every JSON field, and the wording of refusals.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::{Value, json};

use super::{ADMIN_KEY, serve_released_files};
use crate::harness::exported::unzip;
use crate::harness::http::{self, Answer, Header, JSON_BODY};
use crate::harness::properties::{BRICK_BUILT, PROPERTY, Placed};
use crate::harness::{ID, RED, Site, model, model_lxfml, wait_for, wait_until};
use crate::properties::{BLUE_MODEL, RED_MODEL, furnish};
use crate::released::{CAR, FAILED, INTERRUPTED, REMADE, ROCKET};

#[test]
fn status_and_health() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let mut shapes = Shapes::default();
    shapes.add("/health", &server.health());
    shapes.add("purge, before the first", &server.status()["purge"]);

    let purge = json!({ "ids": [REMADE] }).to_string();
    server.post_to_admin("delete", ADMIN_KEY, &purge);
    server.wait_for_status("/purge/state", "done");
    shapes.add("/status", &server.status());
    insta::assert_snapshot!(shapes.text);
    server.stop(&[]);
}

#[test]
fn admin_answers_and_refusals() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "");
    let mut text = transcript("/nowhere", &server.get("/nowhere"));
    let without_key = http::request(server.port, "POST", "/admin/delete", &[], b"");
    text += &transcript("delete, without the key", &without_key);
    for (route, body) in [
        ("preview", "[1]"),
        ("preview", "{}"),
        ("preview", r#"{"kind":"model","id":"5"}"#),
        ("preview", r#"{"kind":"model","id":5}"#),
        ("preview", r#"{"modules":"5"}"#),
        ("assembly", r#"{"modules":"x"}"#),
        ("regenerate-icons", r#"{"kind":"boat"}"#),
        ("regenerate-icons", r#"{"kind":"build3"}"#),
        ("delete", ""),
        ("delete", r#"{"all":"yes"}"#),
        ("delete", r#"{"ids":[5,"6","x"]}"#),
    ] {
        let answer = server.post_to_admin(route, ADMIN_KEY, body);
        text += &transcript(format!("{route} {body}").trim(), &answer);
    }
    server.wait_for_status("/purge/state", "done");
    insta::assert_snapshot!(text);

    // A stop in the middle of it would give a warning.
    let old_icon = format!("/files/modular/{ROCKET}/previous.icon.png");
    wait_until("the redraw", || server.get(&old_icon).status == 200);
    server.stop(&[]);
}

#[test]
fn console_answers() {
    let site = Site::released("format-1");
    let server = serve_released_files(&site, "mistyped_key=1");
    let port = server.console();
    let mut shapes = Shapes::default();
    for path in [
        "/api/settings".to_owned(),
        "/api/items".to_owned(),
        format!("/api/items/model/{REMADE}"),
        format!("/api/items/model/{FAILED}"),
        format!("/api/items/modular/{CAR}"),
        "/api/items?state=lost".to_owned(),
    ] {
        shapes.add(&path, &http::get(port, &path).json());
    }
    for request in [json!({ "scope": "failed" }), json!({ "scope": "some" })] {
        let answer = http::post_json(port, "/api/remake", &request);
        shapes.add(&format!("/api/remake {request}"), &answer.json());
    }

    // A backlog that has begun to shrink has a time to finish, and a long one has a next page.
    let last = ID + 100;
    let stalled = last - 5;
    site.stall(stalled);
    for id in (INTERRUPTED + 1..=last).rev() {
        site.db.add_model(id, b"");
    }
    let overview = wait_for("a time to finish", || {
        let overview = http::get(port, "/api/overview").json();
        let is_stalled = overview["running"][0]["item"]["id"] == json!(stalled.to_string());
        (is_stalled && overview["secondsLeft"].is_number()).then_some(overview)
    });
    assert_eq!(
        field_types(&overview["status"]),
        field_types(&server.status())
    );
    shapes.add("/api/overview", &overview);
    let first_page = http::get(port, "/api/items").json();
    shapes.add("next, on a page that has one", &first_page["next"]);
    insta::assert_snapshot!(shapes.text);
    server.stop(&["mistyped_key", "failed: "]);
}

#[test]
fn answers_about_properties() {
    let site = Site::sqlite();
    furnish(&site);
    site.db
        .add_property(PROPERTY + 1, "Next", &[Placed::prebuilt(BRICK_BUILT, 0.0)]);
    site.db.place(0, Placed::model(RED_MODEL, 1.0));
    let server = site.start_with("public_gallery=1");
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    server.wait_for_api("weights", |heaviest| heaviest["unweighed"] == 1);
    server.wait_for_picture(PROPERTY + 1, |_| true);
    let mut shapes = Shapes::default();
    shapes.add(
        "verdict",
        &server
            .judge(PROPERTY, json!({ "verdict": "approve" }))
            .json(),
    );
    server.set_blocked(BLUE_MODEL, true);
    for path in [
        "properties".to_owned(),
        format!("properties/{PROPERTY}"),
        "weights".to_owned(),
        "blocks".to_owned(),
        format!("items/model/{RED_MODEL}/placements"),
    ] {
        shapes.add(&format!("/api/{path}"), &server.api(&path));
    }
    let scene = format!("/gallery/{PROPERTY}/scene.json");
    wait_until("the gallery", || server.get(&scene).status == 200);
    shapes.add(&scene, &server.get(&scene).json());

    site.run_line(&format!("export --property {PROPERTY} --out out.zip"))
        .assert_code(0);
    let report = &unzip(&site.read("out.zip"))[&format!("Home-{PROPERTY}/placements.json")];
    shapes.add("placements.json", &serde_json::from_slice(report).unwrap());
    insta::assert_snapshot!(shapes.text);
    server.stop(&[]);
}

#[test]
fn console_refusals() {
    let site = Site::sqlite();
    let server = site.start_with("console_key=hunter2");
    let port = server.console();
    let with_key = [JSON_BODY, ("Authorization", "Bearer hunter2")];
    let from_elsewhere = [JSON_BODY, ("Origin", "null")];
    let mut text = String::new();
    let mut post = |title: &str, path: &str, headers: &[Header], body: &str| {
        let answer = http::request(port, "POST", path, headers, body.as_bytes());
        text += &transcript(title, &answer);
    };
    post("no key", "/api/remake", &[JSON_BODY], "{}");
    post("a wrong key", "/api/login", &[JSON_BODY], r#"{"key":"x"}"#);
    post("a login without a key", "/api/login", &[JSON_BODY], "{}");
    post("no content type", "/api/remake", &[], "{}");
    post("another page", "/api/remake", &from_elsewhere, "{}");
    post("an unknown route", "/api/nowhere", &with_key, "{}");
    for id in ["5", "x"] {
        let body = json!({ "scope": "one", "kind": "model", "id": id }).to_string();
        post(&format!("remake {id}"), "/api/remake", &with_key, &body);
    }
    insta::assert_snapshot!(text);
    server.stop(&[]);
}

#[test]
fn stored_files() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model_with_a_missing_design());
    site.db.add_build(ID + 1, "1:90001+1:90002+1:90003");
    site.configure("make_physics=1");
    site.make_all(&[]);

    let mut shapes = Shapes::default();
    for file in site.files_ending_in("ugc", ".json") {
        let document = serde_json::from_slice(&site.read(&file.name)).unwrap();
        shapes.add(&file.name, &document);
    }
    insta::assert_snapshot!(shapes.text);
}

#[test]
fn command_reports() {
    let site = Site::sqlite();
    site.write("in/good.sd0", model(1, RED));
    site.write("in/spoilt.lxf", "PK");
    let mut shapes = Shapes::default();
    for command in ["doctor --json", "convert in --out out --hkx --json"] {
        shapes.add(command, &site.run_line(command).json());
    }
    insta::assert_snapshot!(shapes.text);
}

/// Two bricks, of which the client has only the second.
fn model_with_a_missing_design() -> Vec<u8> {
    let lxfml = model_lxfml(2, RED);
    // The first brick and its one part each name the design.
    lxfml.replacen("designID=\"", "designID=\"1", 2).into()
}

/// The whole answer. JSON is written again, so that the order of its fields does not matter.
fn transcript(title: &str, answer: &Answer) -> String {
    let content_type = answer.header("content-type");
    let body = if content_type == "application/json" {
        let mut document = answer.json();
        document.sort_all_objects();
        document.to_string()
    } else {
        answer.text()
    };
    format!("{title}\n  {} {content_type}\n  {body}\n", answer.status)
}

/// The text of a snapshot, with a line for each field of each document.
#[derive(Default)]
struct Shapes {
    text: String,
}

impl Shapes {
    fn add(&mut self, title: &str, document: &Value) {
        writeln!(self.text, "{title}").unwrap();
        for (path, types) in field_types(document) {
            let types = Vec::from_iter(types).join(" or ");
            writeln!(self.text, "  ${path}: {types}").unwrap();
        }
    }
}

/// By a field's path, the types that it has. The elements of an array share one path.
type FieldTypes = BTreeMap<String, BTreeSet<&'static str>>;

fn field_types(document: &Value) -> FieldTypes {
    let mut found = FieldTypes::new();
    collect_field_types(document, String::new(), &mut found);
    found
}

fn collect_field_types(value: &Value, path: String, found: &mut FieldTypes) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(elements) if elements.is_empty() => "empty array",
        Value::Object(fields) if fields.is_empty() => "empty object",
        Value::Array(elements) => {
            for element in elements {
                collect_field_types(element, format!("{path}[]"), found);
            }
            return;
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_field_types(field, format!("{path}.{name}"), found);
            }
            return;
        }
    };
    found.entry(path).or_default().insert(type_name);
}

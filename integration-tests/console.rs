//! The console's API, and who may use it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use ugc_core::fixtures;
use ugc_core::fixtures::ROCKETS;
use ugc_core::fixtures::furniture::LAMP;

use crate::harness::http::{self, Answer, Header, JSON_BODY};
use crate::harness::properties::PROPERTY;
use crate::harness::{
    CHARACTER, ID, RED, SENTINEL, Site, assert_contains, assert_lacks, model, wait_for, wait_until,
};
use crate::properties;

/// It gives a stored file as it is, so the OpenAPI document has no schema for it.
const FILE_ROUTES: [&str; 9] = [
    "/api/zones/{id}/map.png",
    "/api/properties/{id}/{file}",
    "/api/properties/{id}/export.zip",
    "/api/players/{id}/export.zip",
    "/api/prebuilt/{id}/model.glb",
    "/api/items/{kind}/{id}/preview.png",
    "/api/items/{kind}/{id}/{file}",
    "/api/items/{kind}/{id}/model.glb",
    "/api/items/{kind}/{id}/model.lxfml",
];

on_both_engines!(lists_filter_search_and_page);
fn lists_filter_search_and_page(site: Site) {
    let bobs_model = ID + 5;
    let rocket = ID + 70;
    site.db.name_owner("Alice");
    site.db.add_character(8, "100%_Bob");
    site.db.add_models(ID..rocket, b"");
    site.db.rewrite(bobs_model, b"<LXFML");
    site.db.update_model(bobs_model, "character_id = 8");
    site.db.add_build(rocket, ROCKETS[0]);
    let server = site.start();
    site.db.settle();
    let port = server.console();
    let list = |query: &str| http::get(port, &format!("/api/items?{query}"));

    let first_page = list("").json();
    assert_eq!(ids(&first_page), Vec::from_iter((ID + 11..=rocket).rev()));
    let next = first_page["next"].as_str().unwrap();
    let last_page = list(&format!("before={next}")).json();
    assert_eq!(ids(&last_page), Vec::from_iter((ID..=ID + 10).rev()));
    assert_eq!(last_page.get("next"), Some(&Value::Null));

    for (query, expected) in [
        ("kind=modular", vec![rocket]),
        ("state=done", vec![rocket]),
        ("state=failed", vec![bobs_model]),
        (
            &format!("state=empty&before={}", ID + 7),
            [6, 4, 3, 2, 1, 0].map(|n| ID + n).into(),
        ),
        ("search=%25_b", vec![bobs_model]),
        ("search=%27%20OR%201", vec![]),
        (&format!("search={}", ID + 9), vec![ID + 9]),
    ] {
        assert_eq!(ids(&list(query).json()), expected, "{query}");
    }
    assert_eq!(list("state=lost").status, 400);

    let answer = http::post_json(port, "/api/remake", &json!({ "scope": "failed" }));
    assert_eq!(answer.json(), json!({ "reset": 1, "icons": 0 }));
    server.stop(&["failed: "]);
}

on_both_engines!(a_search_ignores_case_and_accents);
fn a_search_ignores_case_and_accents(site: Site) {
    for (owner, name) in [(1, "Élodie"), (2, "MELODY"), (3, "Søren")] {
        site.db.add_character(owner, name);
        site.db.add_model_of(owner, owner, b"");
    }
    let server = site.start();
    for (search, expected) in [
        ("%C3%A9lo", vec![2, 1]),
        ("elodie", vec![1]),
        ("+E%CC%81LODIE+", vec![1]),
        ("soren", vec![3]),
        ("nobody", vec![]),
    ] {
        let page = http::get(server.console(), &format!("/api/items?search={search}")).json();
        assert_eq!(ids(&page), expected, "{search}");
        assert_eq!(page["total"], expected.len(), "{search}");
    }
    server.stop(&[]);
}

on_both_engines!(paging_lists_each_row_once_where_models_and_cars_share_ids);
fn paging_lists_each_row_once_where_models_and_cars_share_ids(site: Site) {
    // The odd row out puts a pair across the end of the first page.
    site.db.add_models(1..72, b"");
    for id in 1..71 {
        site.db.add_build(id, ROCKETS[0]);
    }
    let server = site.start_with("pause_hours=0-23");
    let page_at = |before: &Value| {
        let query = before.as_str().map(|id| format!("before={id}"));
        http::get(
            server.console(),
            &format!("/api/items?{}", query.unwrap_or_default()),
        )
        .json()
    };

    let mut seen = Vec::new();
    let mut page = page_at(&Value::Null);
    loop {
        assert_eq!(
            (&page["offset"], &page["total"]),
            (&json!(seen.len()), &json!(141))
        );
        if let Some(last_seen) = seen.last() {
            let page_before = ids(&page_at(&page["previous"]));
            assert_eq!(page_before.last(), Some(last_seen));
        }
        seen.extend(ids(&page));
        if page["next"].is_null() {
            break;
        }
        page = page_at(&page["next"]);
    }
    let pairs = (1..71).rev().flat_map(|id| [id, id]);
    assert_eq!(seen, Vec::from_iter([71].into_iter().chain(pairs)));
    server.stop(&[]);
}

on_both_engines!(the_time_to_finish_goes_by_size_and_ends_with_a_pause);
fn the_time_to_finish_goes_by_size_and_ends_with_a_pause(site: Site) {
    site.db.add_models(ID - 4..ID + 1, &model(1, RED));
    let server = site.start();
    site.db.settle();
    let seconds_left = || http::get(server.console(), "/api/overview").json()["secondsLeft"].take();
    site.stall(ID + 1);
    site.db.add_brick(ID + 1);
    server.wait_for_status("/active", 1);
    let for_a_brick = wait_for("an estimate", || seconds_left().as_u64());

    // Ten thousand times the brick, which by its count would only double the time.
    site.db.add_model(ID + 2, &vec![b' '; 8 << 20]);
    wait_until("a longer estimate", || {
        seconds_left().as_u64() > Some(10 * for_a_brick)
    });

    site.configure("pause_hours=0-23");
    server.reload();
    assert_eq!(seconds_left(), Value::Null);
    site.clear_faults();
    server.stop(&[]);
}

#[test]
fn a_view_that_is_running_stops_when_its_request_ends() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(2, RED));
    site.make_all(&[]);
    site.inject("stall view");
    let server = site.start();
    let path = format!("/api/items/model/{ID}/model.glb?version=built");
    let connection = http::send(server.console(), "GET", &path, &[], b"");
    server.wait_for_status("/active", 1);
    drop(connection);
    server.wait_for_status("/active", 0);
    server.stop(&[]);
}

fn ids(page: &Value) -> Vec<i64> {
    let items = page["items"].as_array().unwrap();
    items.iter().map(http::id_of).collect()
}

#[test]
fn browsing_an_evicted_item_does_not_make_it_but_the_button_does() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start();
    site.db.settle();
    std::fs::remove_dir_all(site.folder(ID)).unwrap();
    let port = server.console();
    let browse = |rest: &str| http::get(port, &format!("/api/items/model/{ID}{rest}"));

    assert_eq!(browse("").json()["stored"], false);
    for (file, status) in [
        ("/icon.png", 404),
        ("/model.glb", 404),
        ("/model.nif", 404),
        ("/model.lxfml", 200),
        ("/model.glb?version=built", 200),
    ] {
        assert_eq!(browse(file).status, status, "{file}");
    }
    site.make_sentinel(&server);
    assert!(!site.folder(ID).exists());
    assert_eq!(server.results(), [ID, SENTINEL]);
    site.db.delete_model(SENTINEL);

    let this_one = json!({ "scope": "one", "kind": "model", "id": ID.to_string() });
    for (request, brightness) in [(this_one, 90), (json!({ "scope": "all" }), 80)] {
        site.configure(&format!("color_brightness={brightness}"));
        server.reload();
        let made_before = server.figure("/made");
        let answer = http::post_json(port, "/api/remake", &request);
        assert_eq!(answer.json()["reset"], 1, "{request}");
        server.wait_for_status("/made", made_before + 1);
    }
    let previous_mesh = browse("/model.glb?version=before&unlit=true");
    assert!(previous_mesh.body.starts_with(b"glTF"));
    assert_eq!(browse("").json()["previousStats"]["bricks"], 1);
    server.stop(&[]);
}

#[test]
fn other_pages_can_neither_read_nor_drive_it_and_the_public_port_has_none_of_it() {
    let site = Site::sqlite();
    let server = site.start_with("metrics_token=hunter2");
    let port = server.console();
    let remake = |headers: &[Header]| {
        http::request(port, "POST", "/api/remake", headers, br#"{"scope":"all"}"#)
    };
    let own_origin = format!("http://127.0.0.1:{port}");
    assert_eq!(remake(&[JSON_BODY, ("Origin", &own_origin)]).status, 200);
    for foreign in [
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Host", "localhost.example"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        assert_eq!(remake(&[JSON_BODY, foreign]).status, 403, "{foreign:?}");
    }
    assert_eq!(remake(&[("Content-Type", "text/plain")]).status, 403);

    let rebound_name = [("Host", "rebound.example:2009")];
    let answer = http::request(port, "GET", "/api/items", &rebound_name, b"");
    assert_eq!(answer.status, 403);

    let settings = http::get(port, "/api/settings");
    assert_contains(&settings.text(), "<HIDDEN>");
    assert_lacks(&settings.text(), "hunter2");
    assert_eq!(settings.header("access-control-allow-origin"), "");

    for path in ["/", "/api/items", "/main.js"] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    server.stop(&[]);
}

#[test]
fn with_a_key_every_documented_route_needs_it_and_answers_as_described() {
    let site = Site::sqlite();
    properties::furnish(&site);
    fixtures::write_files(&site.path("res"), &fixtures::zones::client_files()).unwrap();
    let server = site.start_with("console_key=hunter2 zone_override_dir=zones");
    let port = server.console();
    site.db.settle();
    wait_until("the lamp", || {
        !site
            .files_ending_in("ugc/prebuilt", &format!("/{LAMP}/icon.png"))
            .is_empty()
    });
    let log_in = |key: &str| http::post_json(port, "/api/login", &json!({ "key": key }));
    let login = log_in("hunter2");
    let (cookie, _attributes) = login.header("set-cookie").split_once(';').unwrap();
    assert_eq!(log_in("hunter").status, 401);

    let with_key = [("Cookie", cookie), JSON_BODY];
    let block = format!("/api/items/model/{ID}/block");
    http::request(port, "POST", &block, &with_key, br#"{"blocked":true}"#);

    let document = http::get(port, "/api/openapi.json").json();
    let mut compared = BTreeSet::new();
    for operation in operations(&document) {
        let route = operation.route;
        if route == "/api/login" || route == "/api/logout" {
            continue;
        }
        // The zone API has a gate of its own, which this key does not open.
        if route.starts_with("/api/v1/") {
            let refused = operation.ask(port, ("Authorization", "Bearer hunter2"));
            assert_eq!(refused.json()["error"], "api_key_required", "{route}");
            continue;
        }
        let without_key = operation.ask(port, ("Cookie", "ugc_console="));
        assert_eq!(without_key.status, 401, "{route}");
        let with_token = operation.ask(port, ("Authorization", "Bearer hunter2"));
        assert_eq!(with_token.status, 200, "{route}");
        let with_cookie = operation.ask(port, ("Cookie", cookie));
        assert_eq!(with_cookie.status, 200, "{route}");

        if !FILE_ROUTES.contains(&route) {
            let response = resolve(&document, &operation.description["responses"]["200"]);
            let schema = &response["content"]["application/json"]["schema"];
            let answer = with_cookie.json();
            // A list is judged by its first entry.
            let (schema, object) = match schema.get("items") {
                Some(entry) => (entry, &answer[0]),
                None => (schema, &answer),
            };
            assert_eq!(
                field_names(object),
                described_fields(&document, schema),
                "{route}"
            );
            compared.insert(route);
        }
    }
    for route in [
        "/api/overview",
        "/api/settings",
        "/api/items",
        "/api/items/{kind}/{id}",
        "/api/remake",
    ] {
        assert!(compared.contains(route), "{route} is not documented");
    }
    server.stop(&[]);
}

/// One method of one route in the OpenAPI document.
struct Operation<'a> {
    method: String,
    route: &'a str,
    description: &'a Value,
}

impl Operation<'_> {
    fn ask(&self, port: u16, credentials: Header) -> Answer {
        let section = self.route.split('/').nth(2).unwrap();
        let (id, file) = match section {
            "properties" => (PROPERTY, "marker.glb"),
            "players" => (CHARACTER, ""),
            "prebuilt" => (LAMP.into(), ""),
            "zones" => (fixtures::zones::ISLAND.into(), ""),
            _ => (ID, "stats.json"),
        };
        let path = self
            .route
            .replace("{kind}", "model")
            .replace("{id}", &id.to_string())
            .replace("{file}", file);
        if self.method == "GET" {
            return http::get_streamed(port, &path, &[credentials]).unwrap();
        }
        if self.method == "PUT" {
            let form = ("Content-Type", "multipart/form-data; boundary=b");
            let body = b"--b\r\nContent-Disposition: form-data; name=dryRun\r\n\r\n1\r\n--b--\r\n";
            return http::request(port, "PUT", &path, &[credentials, form], body);
        }
        let body = match section {
            "zones" => json!({ "action": "clear" }),
            "items" => json!({ "blocked": true }),
            "properties" => {
                let key = ("Authorization", "Bearer hunter2");
                let details =
                    http::request(port, "GET", &format!("/api/properties/{id}"), &[key], b"");
                json!({ "verdict": "approve", "token": details.json()["token"] })
            }
            _ => json!({ "scope": "failed" }),
        };
        http::request(
            port,
            &self.method,
            &path,
            &[credentials, JSON_BODY],
            body.to_string().as_bytes(),
        )
    }
}

fn operations(document: &Value) -> Vec<Operation<'_>> {
    let mut operations = Vec::new();
    for (route, by_method) in document["paths"].as_object().unwrap() {
        for (method, description) in by_method.as_object().unwrap() {
            // A route's other entries, such as its parameters, have no responses.
            if description.get("responses").is_some() {
                operations.push(Operation {
                    method: method.to_uppercase(),
                    route,
                    description,
                });
            }
        }
    }
    operations
}

/// Follows `$ref` to what it names.
fn resolve<'a>(document: &'a Value, part: &'a Value) -> &'a Value {
    let Some(reference) = part["$ref"].as_str() else {
        return part;
    };
    let pointer = reference.strip_prefix('#').unwrap();
    resolve(document, document.pointer(pointer).expect(reference))
}

/// Fails on a schema that names no field, so that none passes unchecked.
fn described_fields(document: &Value, schema: &Value) -> BTreeSet<String> {
    let schema = resolve(document, schema);
    let mut fields = BTreeSet::new();
    if let Some(properties) = schema.get("properties") {
        fields.extend(field_names(properties));
    }
    if let Some(parts) = schema["allOf"].as_array().or(schema["oneOf"].as_array()) {
        for part in parts.iter().filter(|part| part["type"] != "null") {
            fields.extend(described_fields(document, part));
        }
    }
    assert!(!fields.is_empty(), "the schema {schema} names no field");
    fields
}

fn field_names(object: &Value) -> BTreeSet<String> {
    object.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_session_is_found_among_other_cookies_and_a_huge_login_is_refused_for_its_size() {
    let site = Site::sqlite();
    let server = site.start_with("console_key=hunter2");
    let port = server.console();
    let login = http::post_json(port, "/api/login", &json!({ "key": "hunter2" }));
    let (session, _attributes) = login.header("set-cookie").split_once(';').unwrap();
    let cookies = format!("ugc_console=stale; junk; {session}");
    let answer = http::request(port, "GET", "/api/settings", &[("Cookie", &cookies)], b"");
    assert_eq!(answer.status, 200);

    let huge = json!({ "key": "x".repeat(5000) });
    assert_eq!(http::post_json(port, "/api/login", &huge).status, 413);
    server.stop(&[]);
}

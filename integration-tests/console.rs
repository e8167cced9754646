use serde_json::{Value, json};
use ugc_core::bricks::builtin::ROCKETS;

use crate::harness::{ID, Site, http, let_time_pass, model};

fn ids(page: &Value) -> Vec<i64> {
    page["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["id"].as_str().unwrap().parse::<i64>().unwrap() - ID)
        .collect()
}

on_both_engines! {
    fn lists_filter_search_and_page(site) {
        site.db.execute("INSERT INTO charinfo (id, account_id, name) VALUES (7, 1, 'Alice'), (8, 1, '100%_Bob')");
        (0..70).for_each(|offset| site.db.add_model(ID + offset, if offset == 5 { b"<LXFML" } else { b"" }));
        site.db.add_build(ID + 70, ROCKETS[0]);
        site.db.execute(&format!("UPDATE ugc SET character_id = 8 WHERE id = {}", ID + 5));
        let server = site.start();
        site.db.settle();
        let list = |query: &str| http::get(server.console(), &format!("/api/items?{query}")).json();
        assert_eq!(ids(&list("")), (11..=70).rev().collect::<Vec<_>>());
        let last = list(&format!("before={}", list("")["next"].as_str().unwrap()));
        assert_eq!((ids(&last), &last["next"]), ((0..=10).rev().collect(), &Value::Null));
        for (query, expected) in [("kind=modular", vec![70]), ("state=done", vec![70]), ("search=%25_b", vec![5]), ("search=%27%20OR%201", vec![]), (&format!("search={}", ID + 9), vec![9])] {
            assert_eq!(ids(&list(query)), expected, "{query}");
        }
        assert_eq!(http::get(server.console(), "/api/items?state=lost").status, 400);
        assert_eq!(http::post_json(server.console(), "/api/remake", &json!({ "scope": "failed" })).json(), json!({ "reset": 70 }));
        server.stop(&["failed: "]);
    }
}

#[test]
fn browsing_an_evicted_item_does_not_make_it_but_the_button_does() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start();
    site.db.settle();
    std::fs::remove_dir_all(site.folder(ID)).unwrap();
    let get = |rest: &str| http::get(server.console(), &format!("/api/items/model/{ID}{rest}"));
    assert_eq!(get("").json()["stored"], false);
    assert_eq!(
        [
            "/icon.png",
            "/model.glb",
            "/model.nif",
            "/model.lxfml",
            "/model.glb?version=built"
        ]
        .map(|rest| get(rest).status),
        [404, 404, 404, 200, 200]
    );
    let_time_pass();
    assert!(!site.folder(ID).exists());
    for (made, request) in [
        (
            2,
            json!({ "scope": "one", "kind": "model", "id": ID.to_string() }),
        ),
        (3, json!({ "scope": "all" })),
    ] {
        assert_eq!(
            http::post_json(server.console(), "/api/remake", &request).json()["reset"],
            1
        );
        server.wait_for_status("/made", made);
    }
    assert!(
        get("/model.glb?version=before&unlit=true")
            .body
            .starts_with(b"glTF")
            && get("").json()["previousStats"]["bricks"] == 1
    );
    server.stop(&[]);
}

#[test]
fn other_pages_can_neither_read_nor_drive_it_and_the_public_port_has_none_of_it() {
    let site = Site::sqlite();
    let server = site.start_with("metrics_token=hunter2");
    let (port, json) = (server.console(), ("Content-Type", "application/json"));
    let remake = |headers: &[(&str, &str)]| {
        http::request(port, "POST", "/api/remake", headers, br#"{"scope":"all"}"#).status
    };
    assert_eq!(
        remake(&[json, ("Origin", &format!("http://127.0.0.1:{port}"))]),
        200
    );
    for headers in [
        &[json, ("Origin", "http://127.0.0.1:1")][..],
        &[json, ("Origin", "null")],
        &[json, ("Host", "localhost.example")],
        &[json, ("Sec-Fetch-Site", "same-site")],
        &[("Content-Type", "text/plain")],
    ] {
        assert_eq!(remake(headers), 403, "{headers:?}");
    }
    assert_eq!(
        http::request(
            port,
            "GET",
            "/api/items",
            &[("Host", "rebound.example:2009")],
            b""
        )
        .status,
        403
    );
    let settings = http::get(port, "/api/settings");
    assert!(
        settings.text().contains("<HIDDEN>")
            && !settings.text().contains("hunter2")
            && settings.header("access-control-allow-origin").is_empty()
    );
    assert_eq!(
        ["/", "/api/items", "/main.js"].map(|path| server.get(path).status),
        [404; 3]
    );
    server.stop(&[]);
}

#[test]
fn with_a_key_every_documented_route_needs_it_and_answers_as_described() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start_with("console_key=hunter2");
    let port = server.console();
    site.db.settle();
    let cookie = http::post_json(port, "/api/login", &json!({ "key": "hunter2" }))
        .header("set-cookie")
        .split(';')
        .next()
        .unwrap()
        .to_owned();
    assert_eq!(
        http::post_json(port, "/api/login", &json!({ "key": "hunter" })).status,
        401
    );
    let description = http::get(port, "/api/openapi.json").json();
    for (path, operations) in description["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| *path != "/api/login")
    {
        let (method, operation) = operations.as_object().unwrap().iter().next().unwrap();
        let path = path
            .replace("{kind}", "model")
            .replace("{id}", &ID.to_string())
            .replace("{file}", "stats.json");
        let with = |header: (&str, &str)| {
            http::request(
                port,
                &method.to_uppercase(),
                &path,
                &[header, ("Content-Type", "application/json")],
                br#"{"scope":"failed"}"#,
            )
        };
        assert_eq!(
            [
                ("Cookie", "ugc_console="),
                ("Authorization", "Bearer hunter2"),
                ("Cookie", &cookie)
            ]
            .map(|header| with(header).status),
            [401, 200, 200],
            "{path}"
        );
        if let Some(described) =
            operation["responses"]["200"]["content"]["application/json"]["schema"]["properties"]
                .as_object()
        {
            assert!(
                with(("Cookie", &cookie))
                    .json()
                    .as_object()
                    .unwrap()
                    .keys()
                    .eq(described.keys()),
                "{path}"
            );
        }
    }
    server.stop(&[]);
}

//! The public gallery: what it shows, what it keeps to itself, and what visitors can cost.

use std::fs;
use std::net::Ipv4Addr;

use serde_json::json;
use ugc_core::formats::deflate;

use super::{BLUE_MODEL, RED_MODEL, each, furnish};
use crate::harness::exported::assert_valid_glb;
use crate::harness::properties::{ACCOUNT_NAME, PROPERTY, Picture, Placed};
use crate::harness::{
    Row, Server, Site, assert_contains, assert_lacks, http, wait_for, wait_until,
};

const ON: &str = "public_gallery=1";

fn paths(id: i64) -> [String; 6] {
    [
        "",
        "/picture.png",
        "/scene.json",
        "/ground.glb",
        "/near/0.glb",
        "/far/1.glb",
    ]
    .map(|rest| format!("/gallery/{id}{rest}"))
}

/// Asks seldom enough to stay within the budget.
#[track_caller]
fn wait_for_status(server: &Server, path: &str, status: u16) {
    wait_until(&format!("{path} to give {status}"), || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        server.get(path).status == status
    });
}

#[track_caller]
fn wait_until_shown(server: &Server) {
    for path in paths(PROPERTY) {
        wait_for_status(server, &path, 200);
    }
    assert_contains(&server.get("/gallery/").text(), &PROPERTY.to_string());
}

#[track_caller]
fn assert_hidden(server: &Server) {
    let of_nothing = server.get("/gallery/5");
    for path in paths(PROPERTY) {
        let answer = server.get(&path);
        assert_eq!(
            (answer.status, answer.body),
            (404, of_nothing.body.clone()),
            "{path}"
        );
    }
    assert_lacks(&server.get("/gallery/").text(), &PROPERTY.to_string());
}

fn start_with_one_shown(site: &Site, settings: &str) -> Server {
    furnish(site);
    site.db.approve(PROPERTY);
    let server = site.start_with(settings);
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    server
}

on_both_engines!(only_public_approved_properties_without_blocked_models_are_shown);
fn only_public_approved_properties_without_blocked_models_are_shown(site: Site) {
    let server = start_with_one_shown(&site, "");
    for path in paths(PROPERTY)
        .into_iter()
        .chain(["/gallery/".into(), "/gallery/assets/gallery.js".into()])
    {
        assert_eq!(
            server.get(&path).status,
            404,
            "{path} while the gallery is off"
        );
    }
    site.configure(ON);
    server.reload();
    wait_until_shown(&server);

    for change in [
        "privacy_option = 0",
        "privacy_option = 1",
        "mod_approved = 0",
    ] {
        site.db.update_property(PROPERTY, change);
        wait_for_status(&server, &paths(PROPERTY)[0], 404);
        assert_hidden(&server);
        site.db
            .update_property(PROPERTY, "privacy_option = 2, mod_approved = 1");
        wait_until_shown(&server);
    }
    server.set_blocked(RED_MODEL, true);
    assert_hidden(&server);
    server.set_blocked(RED_MODEL, false);
    server.set_blocked(BLUE_MODEL, true);
    wait_until_shown(&server);
    server.judge(PROPERTY, json!({ "verdict": "reject", "reason": "No" }));
    wait_for_status(&server, &paths(PROPERTY)[0], 404);
    server.stop(&[]);
}

#[test]
fn a_link_unfurls_with_names_as_text_and_nothing_private() {
    let site = Site::sqlite();
    let server = start_with_one_shown(&site, ON);
    site.db.execute("UPDATE charinfo SET name = '<i>&'");
    site.db.update_property(
        PROPERTY,
        "name = '\"><script>x', description = 'private words'",
    );
    assert_eq!(
        server
            .judge(PROPERTY, json!({ "verdict": "approve" }))
            .status,
        200
    );
    let title = r#"<meta property="og:title" content="&quot;&gt;&lt;script&gt;x">"#;
    let page = wait_for("the new name", || {
        Some(server.get(&paths(PROPERTY)[0]).text()).filter(|page| page.contains(title))
    });
    assert_contains(
        &page,
        r#"og:description" content="Built by &lt;i&gt;&amp; on Block Yard""#,
    );
    let image = format!(
        "http://127.0.0.1:{}/gallery/{PROPERTY}/picture.png",
        server.port
    );
    assert_contains(&page, &format!(r#"og:image" content="{image}""#));

    wait_until_shown(&server);
    for path in paths(PROPERTY).into_iter().chain(["/gallery/".into()]) {
        let answer = server.get(&path);
        for private in [
            ACCOUNT_NAME,
            "private words",
            &RED_MODEL.to_string(),
            "<script>x",
            "<i>",
        ] {
            assert_lacks(&answer.text(), private);
        }
        assert_contains(
            answer.header("content-security-policy"),
            "default-src 'self'",
        );
        assert!(
            ["no-store", "no-cache"].contains(&answer.header("cache-control")),
            "{path}"
        );
        if path.ends_with(".glb") {
            assert_valid_glb(&answer.body);
        }
    }

    // A new name is not shown until it is approved.
    site.db.update_property(PROPERTY, "name = 'Rude'");
    site.db.execute("UPDATE charinfo SET name = 'Renamed'");
    site.configure("public_gallery=1 gallery_url=https://example.org/builds");
    server.reload();
    let page = wait_for("the next snapshot", || {
        Some(server.get(&paths(PROPERTY)[0]).text()).filter(|page| page.contains("Renamed"))
    });
    assert_contains(&page, title);
    assert_lacks(&page, "Rude");
    assert_contains(
        &page,
        &format!("https://example.org/builds/{PROPERTY}/picture.png"),
    );
    server.stop(&[]);
}

#[test]
fn a_picture_of_earlier_contents_is_not_shown() {
    let site = Site::sqlite();
    let server = start_with_one_shown(&site, ON);
    wait_until_shown(&server);
    site.configure("public_gallery=1 pause_hours=0-23");
    server.reload();
    site.db
        .execute("DELETE FROM properties_contents WHERE lot = 14");
    site.db.place(PROPERTY, Placed::model(BLUE_MODEL, 0.0));
    let [page, picture, ..] = paths(PROPERTY);
    wait_for_status(&server, &picture, 404);
    assert_lacks(&server.get(&page).text(), "og:image");

    site.configure(ON);
    server.reload();
    wait_for_status(&server, &picture, 200);
    let shown = Picture::of(&server.get(&picture).body);
    assert!(shown.red == 0 && shown.blue > 0, "{shown:?}");
    server.stop(&[]);
}

#[test]
fn a_visitor_has_nothing_baked() {
    let site = Site::sqlite();
    let server = start_with_one_shown(&site, "public_gallery=1 log_debug_statements=1");
    wait_until_shown(&server);
    fs::remove_dir_all(site.folder(RED_MODEL)).unwrap();
    fs::remove_dir_all(site.path("ugc/prebuilt")).unwrap();
    fs::remove_dir_all(site.path("ugc/properties")).unwrap();

    let [page, picture, scene, _, near, far] = paths(PROPERTY);
    assert_eq!(
        [server.get(&near).status, server.get(&far).status],
        [404, 404]
    );
    assert_eq!(
        each(&server.get(&scene).json()["meshes"], "role"),
        ["marker"]
    );
    assert_eq!(server.get(&page).status, 200);
    wait_for_status(&server, &picture, 200);
    site.make_sentinel(&server);
    assert_eq!(site.db.row(RED_MODEL), Row::MADE);
    assert!(!site.folder(RED_MODEL).exists() && !site.path("ugc/prebuilt").exists());
    server.stop(&[]);
}

#[test]
fn meshes_are_compressed_for_a_browser_and_not_sent_twice() {
    let site = Site::sqlite();
    let server = start_with_one_shown(&site, ON);
    wait_until_shown(&server);
    let [.., near, _] = paths(PROPERTY);
    let packed =
        http::get_streamed(server.port, &near, &[("Accept-Encoding", "gzip, br")]).unwrap();
    assert_eq!(
        deflate::gunzip(&packed.body, usize::MAX).unwrap(),
        server.get(&near).body
    );
    let cached = [("If-None-Match", packed.header("etag"))];
    assert_eq!(
        http::request(server.port, "GET", &near, &cached, b"").status,
        304
    );
    server.set_blocked(RED_MODEL, true);
    assert_eq!(
        http::request(server.port, "GET", &near, &cached, b"").status,
        404
    );
    server.stop(&[]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_greedy_visitor_is_slowed_down_while_others_and_the_game_are_served() {
    let site = Site::sqlite();
    let server = start_with_one_shown(&site, "public_gallery=1 gallery_mb_per_minute=1");
    let status_for = |host: u8| {
        let connection = http::connect_from(Ipv4Addr::new(127, 0, 0, host), server.port);
        let mut sent = http::send_on(connection, "GET", "/gallery/assets/icon.svg", &[], b"");
        http::read_head(&mut sent)
    };
    let refused = wait_for("a refusal", || {
        Some(status_for(2)).filter(|answer| answer.status == 429)
    });
    assert!(refused.header("retry-after").parse::<u32>().unwrap() > 0);
    assert_eq!(status_for(3).status, 200);

    // Many addresses together are bound too.
    assert!((4..60).any(|host| status_for(host).status == 429));
    assert_eq!(server.probe(RED_MODEL, "nif"), 200);
    server.stop(&[]);
}

#[test]
fn a_model_whose_row_is_gone_is_marked_for_visitors_as_it_is_for_the_moderator() {
    let site = Site::sqlite();
    furnish(&site);
    let server = site.start_with(ON);
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    site.db.delete_model(RED_MODEL);
    site.db.approve(PROPERTY);
    assert!(site.folder(RED_MODEL).exists());

    let path = format!("/gallery/{PROPERTY}/scene.json");
    wait_for_status(&server, &path, 200);
    let roles = json!(["ground", "marker", "model"]);
    assert_eq!(
        json!(each(&server.get(&path).json()["meshes"], "role")),
        roles
    );
    assert_eq!(
        json!(each(&server.property(PROPERTY)["scene"]["meshes"], "role")),
        roles
    );
    server.stop(&[]);
}

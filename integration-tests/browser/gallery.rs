//! The public gallery, as a visitor sees it.

use serde_json::json;

use super::{assert_no_script_errors, check_layout, wait_for_new_view};
use crate::harness::properties::{ACCOUNT_NAME, PROPERTY, Placed};
use crate::harness::{Browser, Site, assert_lacks, wait_until};
use crate::properties::{BLUE_MODEL, RED_MODEL, furnish};

/// It must show as text, and never run.
const NAME: &str = "<img src=x onerror=alert(1)>";

#[test]
fn a_visitor_sees_only_what_is_public_and_approved_and_only_while_it_is() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    site.db
        .update_property(PROPERTY, &format!("name = '{NAME}'"));
    for (id, name) in (PROPERTY + 1..).zip(["Private", "Friends", "Blocked", "Waiting"]) {
        let model = if name == "Blocked" {
            BLUE_MODEL
        } else {
            RED_MODEL
        };
        site.db.add_property(id, name, &[Placed::model(model, 0.0)]);
    }
    site.db
        .execute("UPDATE properties SET mod_approved = 1 WHERE name <> 'Waiting'");
    site.db.update_property(PROPERTY + 1, "privacy_option = 0");
    site.db.update_property(PROPERTY + 2, "privacy_option = 1");
    let server = site.start_with("public_gallery=1");
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    server.set_blocked(BLUE_MODEL, true);
    let origin = format!("http://127.0.0.1:{}", server.port);

    browser.open(&format!("{origin}/gallery"));
    let tiles = "[...document.querySelectorAll('.tile')].map(
        tile => [tile.innerText, tile.querySelector('img').naturalWidth])";
    browser.wait_for_value(
        tiles,
        json!([[format!("{NAME}\nBuilt by Zoë on Block Yard"), 880]]),
    );
    check_layout(&browser, "public-gallery");

    browser.press("a.tile", Browser::ENTER);
    browser.wait_for_text("2 models, ");
    let mut seen = Vec::new();
    wait_for_new_view(&browser, &mut seen);
    browser.press("canvas", Browser::ARROW_LEFT);
    wait_for_new_view(&browser, &mut seen);
    check_layout(&browser, "public-property");
    assert_eq!(
        browser.evaluate("document.querySelector('[property=\"og:title\"]').content"),
        NAME
    );
    let source = browser
        .evaluate("document.documentElement.outerHTML")
        .to_string();
    assert_lacks(&source, ACCOUNT_NAME);
    let loaded =
        browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)");
    for address in loaded.as_array().unwrap() {
        assert!(
            address
                .as_str()
                .unwrap()
                .starts_with(&format!("{origin}/gallery/")),
            "{address}"
        );
    }
    assert_eq!(browser.errors(), [""; 0]);

    // Nothing comes from the browser's cache once the property is private.
    site.db.update_property(PROPERTY, "privacy_option = 0");
    let picture = format!("fetch('{PROPERTY}/picture.png').then(answer => answer.status)");
    browser.wait_for_value(&picture, json!(404));
    let mesh = format!("fetch('{PROPERTY}/near/0.glb').then(answer => answer.status)");
    assert_eq!(browser.evaluate(&mesh), 404);
    wait_until("the page to go", || {
        browser.open(&format!("{origin}/gallery/{PROPERTY}"));
        browser.text().contains("There is nothing to see here.")
    });
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

//! Finding a property, looking around on it, weighing it, blocking a model and exporting it.

use serde_json::json;
use ugc_core::fixtures::models;
use ugc_core::formats::lxfml;

use super::{assert_no_script_errors, check_layout, log_in, open, type_keys, wait_for_new_view};
use crate::harness::exported::unzip;
use crate::harness::properties::{PROPERTY, Placed};
use crate::harness::{Browser, Site, assert_contains, assert_lacks, wait_until};
use crate::properties::{BLUE_MODEL, RED_MODEL, furnish};

/// It must show as text, and never run.
const NAME: &str = "<img src=x onerror=alert(1)>";

#[test]
fn a_moderator_finds_a_property_walks_through_it_and_blocks_a_model() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    site.db
        .rewrite(BLUE_MODEL, lxfml::write(&models::house()).as_bytes());
    let turned = Placed {
        rotation: [0.0, 0.6, 0.0, 0.8],
        ..Placed::model(BLUE_MODEL, -9.0)
    };
    site.db.add_property(PROPERTY + 1, NAME, &[turned]);
    let server = site.start();
    server.wait_for_picture(PROPERTY + 1, |picture| picture.red > 0);

    open(&browser, &server, "properties");
    let widths = "[...document.querySelectorAll('main img')].map(image => image.naturalWidth)";
    browser.wait_for_value(widths, json!([880, 880]));
    check_layout(&browser, "properties");
    browser.press("input[name=search]", "ONERROR");
    browser.wait_for_text("1 to 1 of 1");
    browser.press("a.tile", Browser::ENTER);
    browser.wait_for_text("1 model, ");
    assert_eq!(
        browser.evaluate("document.querySelector('h1').innerText"),
        NAME
    );
    check_layout(&browser, "property");

    let mut seen = Vec::new();
    wait_for_new_view(&browser, &mut seen);
    for control in [
        "select[name=detail] option[value=far]",
        "select[name=camera] option[value=walk]",
    ] {
        browser.click(control);
        wait_for_new_view(&browser, &mut seen);
    }
    for key in ["w", "a", Browser::ARROW_LEFT] {
        type_keys(&browser, key);
        wait_for_new_view(&browser, &mut seen);
    }
    browser.click("select[name=camera] option[value=orbit]");

    // The house is in the middle of the view.
    browser.click("canvas");
    browser.wait_for_text(&format!("Model {BLUE_MODEL}"));
    browser.wait_for_text("Zoë, Block Yard, at -9.0, 433.0, 0.0");
    browser.click("button[name=block]");
    browser.wait_for_text("A stock DLU's world still sends the model to the game by itself");
    assert_eq!(server.probe(BLUE_MODEL, "lxfml"), 404);
    check_layout(&browser, "blocked-model");
    browser.go_back();
    browser.wait_for_text("A blocked model stands on it");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn who_is_heavy_takes_one_click_and_another_sorts_it() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    let server = site.start();
    site.db.settle();
    open(&browser, &server, "");
    browser.click("nav a[href='#/heavy']");
    browser.wait_for_text("Account secret-login");
    browser.wait_for_text("Triangles ↓");
    check_layout(&browser, "heavy");
    browser.click("th a[href*=downloadBytes]");
    browser.wait_for_text("Download ↓");

    browser.click(&format!("a[href$='model/{BLUE_MODEL}']"));
    browser.wait_for_text("It is not placed.");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn a_model_without_stored_files_is_shown_as_built_and_one_that_fails_to_load_is_tried_again() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    site.db
        .execute("DELETE FROM properties_contents WHERE lot <> 14");
    let server = site.start_with("pause_hours=0-23");
    browser.block_addresses(&["*model.glb*"]);
    open(&browser, &server, &format!("properties/{PROPERTY}"));
    browser.wait_for_text("it has not been made yet, so it is shown as built");
    browser.wait_for_text("still trying");
    type_keys(&browser, "y");
    browser.wait_for_text("Not approved: wait until all of its models are shown.");

    browser.block_addresses(&[]);
    browser.wait_for_text("1 model, ");
    assert_lacks(&browser.text(), "pink marker");
    assert_eq!(site.db.value("mod_approved", "properties"), "0");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn both_export_buttons_save_a_whole_zip_file() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    site.db.add_property(PROPERTY + 1, NAME, &[]);
    let server = site.start_with("console_key=hunter2");
    site.db.settle();
    browser.save_downloads_in(&site.path("downloads"));
    open(&browser, &server, &format!("properties/{PROPERTY}"));
    log_in(&browser, "hunter2");

    for (button, name, files) in [
        (
            "#export-property",
            format!("downloads/Home-{PROPERTY}.zip"),
            5,
        ),
        ("#export-player", "downloads/Zoe-properties.zip".into(), 9),
    ] {
        browser.click(button);
        wait_until(&name, || {
            site.path(&name).metadata().is_ok_and(|file| file.len() > 0)
        });
        let names = Vec::from_iter(unzip(&site.read(&name)).into_keys());
        assert_eq!(names.len(), files, "{names:?}");
        assert_contains(
            &names.join(" "),
            &format!("Home-{PROPERTY}/models/{RED_MODEL}.lxfml"),
        );
    }
    server.stop(&[]);
}

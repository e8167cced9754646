//! The pages of zones.

use serde_json::json;
use ugc_core::fixtures::zones::ISLAND;

use super::{assert_no_script_errors, check_layout, log_in, open};
use crate::harness::{Browser, Site, assert_contains};
use crate::zones::{
    Files, assert_published, publish_from_shell, save, sqlite_site, start_under_master, version,
    zone,
};

const LINK_IS_SHOWN: &str = "document.querySelector('nav a[href=\"#/zones\"]').checkVisibility()";

fn choose(browser: &Browser, site: &Site, files: &Files) {
    save(site, "work", files);
    let paths = site
        .files("work")
        .into_iter()
        .map(|file| site.path(&file.name));
    let paths: Vec<String> = paths.map(|path| path.display().to_string()).collect();
    browser.evaluate("document.querySelector('input[name=files]').value = ''");
    browser.press("input[name=files]", &paths.join("\n"));
}

fn agree_to_everything(browser: &Browser) {
    browser.evaluate("window.confirm = () => true");
}

#[test]
fn an_operator_tries_publishes_and_restores_a_zone() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = sqlite_site("console_key=hunter2");
    let server = site.start();
    open(&browser, &server, "");
    log_in(&browser, "hunter2");
    browser.wait_for_value(LINK_IS_SHOWN, json!(true));
    browser.click("nav a[href='#/zones']");
    browser.wait_for_text("Cave <below>");
    browser.click("#zone-9001 a");
    browser.wait_for_text("Nothing differs.");
    browser.click("button[name=publish]");
    browser.wait_for_text("Choose the files first.");

    let mut broken = version(1.0);
    broken.scenes[0].objects[1].settings = "<b>bold</b>".into();
    choose(&browser, &site, &broken.files());
    browser.click("button[name=publish]");
    browser.wait_for_text("The set is refused");
    assert_contains(&browser.text(), "\"<b>bold</b>\" is not of the form");
    check_layout(&browser, "zone-refused");

    let mut edited = version(-20.0);
    edited.scenes[1].objects.pop();
    edited.scenes[1].sky = "night.nif".into();
    choose(&browser, &site, &edited.files());
    browser.press("input[name=note]", "<i>Night</i>");
    browser.click("button[name=dry-run]");
    browser.wait_for_text("Players need the new files to see all of this.");
    assert_contains(&browser.text(), "Zone 9002 loads the same files");
    assert_published(&site, &Files::new());
    browser.evaluate("[1, 2].map(() => document.querySelector('button[name=publish]').click())");
    browser.wait_for_text("Published 5 files.");
    browser.wait_for_text("<i>Night</i>");
    browser.wait_for_text("removed object 205");
    assert_published(&site, &edited.files());
    assert_eq!(site.files("zones/backups"), []);
    browser.wait_for_value(
        "document.querySelector('img.map').naturalWidth",
        json!(1024),
    );

    publish_from_shell(&site, ISLAND, &version(2.0).files());
    zone(&site, "editor add 9001 bob");
    site.db
        .execute("INSERT INTO ugc_server_zone_locks VALUES (9001, 2, 1790000000)");
    browser.wait_for_text("bob holds it");
    check_layout(&browser, "zone");
    agree_to_everything(&browser);
    browser.click("button[name=restore]");
    browser.wait_for_text("holds this zone's lock");
    browser.click("input[name=despite-lock]");
    browser.click("button[name=restore]");
    browser.wait_for_text("The last restore was done");
    assert_published(&site, &edited.files());

    open(&browser, &server, "zones");
    browser.wait_for_text("Edited files");
    check_layout(&browser, "zones");
    open(&browser, &server, "zones/9001");
    browser.click("button[name=unlock]");
    browser.wait_for_text("Nobody holds it.");
    open(&browser, &server, "zones/7");
    browser.wait_for_text("has no zone 7");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn a_held_change_is_shown_and_can_be_cancelled_or_pushed_through() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = sqlite_site("");
    publish_from_shell(&site, ISLAND, &version(1.0).files());
    let (server, _master) = start_under_master(&site, 2);
    open(&browser, &server, "zones/9001");
    agree_to_everything(&browser);
    for (button, outcome) in [("cancel", "did not happen"), ("goOn", "was done at")] {
        browser.click("button[name=clear]");
        browser.wait_for_text("is held, since 2 players are in the zone");
        assert_published(&site, &version(1.0).files());
        check_layout(&browser, "zone-held");
        browser.click(&format!("button[name={button}]"));
        browser.wait_for_text(outcome);
    }
    assert_published(&site, &Files::new());
    assert_no_script_errors(&browser);
    server.stop(&[]);

    let plain = Site::sqlite();
    let server = plain.start();
    open(&browser, &server, "");
    browser.wait_for_text("Throughput");
    assert_eq!(browser.evaluate(LINK_IS_SHOWN), false);
    server.stop(&[]);
}

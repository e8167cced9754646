//! One walk through all of the pages, mostly by keyboard, while all goes well.

use serde_json::json;
use ugc_core::fixtures::{ROCKETS, models};
use ugc_core::formats::lxfml;

use super::{REMAKE_BUTTON, check_layout, log_in, open};
use crate::harness::{Browser, ID, Site, assert_contains, wait_for};

/// It must show as text, and never run.
const OWNER: &str = "<img src=x onerror=alert(1)>";

/// An empty canvas has a much shorter data URL than these.
const SHORTEST_FIRST_PICTURE: usize = 30_000;
const SHORTEST_LATER_PICTURE: usize = 20_000;

#[test]
fn an_operator_logs_in_finds_a_model_looks_at_it_and_has_it_made_again() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    add_five_good_items_and_a_broken_one(&site);
    let server = site.start_with("console_key=hunter2 max_memory_mb=500");
    site.db.settle();

    open(&browser, &server, "");
    log_in(&browser, "hunter2");
    retry_the_failed_item(&browser);
    find_the_first_model(&browser);
    open_it_and_have_it_made_again(&browser);
    try_the_viewers_controls(&browser);
    read_the_settings(&browser);

    let errors = browser.errors();
    assert!(!errors.is_empty(), "the 401 before the login is missing");
    for error in errors {
        assert_contains(&error, "status of 401");
    }
    server.stop(&["failed: "]);
}

fn add_five_good_items_and_a_broken_one(site: &Site) {
    site.db.name_owner(OWNER);
    let models = [
        models::house(),
        models::tree(),
        models::truck(),
        models::finishes(),
    ];
    for (id, model) in (ID..).zip(models) {
        site.db.add_model(id, lxfml::write(&model).as_bytes());
    }
    site.db.add_model(ID + 4, b"<LXFML><Bricks>");
    site.db.add_build(ID + 5, ROCKETS[0]);
}

fn retry_the_failed_item(browser: &Browser) {
    browser.wait_for_text("the XML ends inside the element");
    check_layout(browser, "overview");
    browser.press("button[name=remake-failed]", Browser::ENTER);
    browser.wait_for_text("1 item is back in the queue");
}

fn find_the_first_model(browser: &Browser) {
    browser.press("nav a[href='#/items']", Browser::ENTER);
    browser.wait_for_text(OWNER);
    let icon_widths = "[...document.querySelectorAll('main img')].map(image => image.naturalWidth)";
    browser.wait_for_value(icon_widths, json!(vec![128; 5]));
    check_layout(browser, "gallery");

    browser.click("select[name=view] option[value=list]");
    browser.wait_for_text("Last attempt");
    check_layout(browser, "list");

    browser.press("input[name=search]", &ID.to_string());
    browser.wait_for_value("document.querySelectorAll('tbody tr').length", json!(1));
}

fn open_it_and_have_it_made_again(browser: &Browser) {
    browser.press("tbody a", Browser::ENTER);
    browser.wait_for_text(" triangles.");
    browser.press(REMAKE_BUTTON, Browser::ENTER);
    browser.wait_for_text("Make again");
    check_layout(browser, "item");
}

/// Each of them must give a picture that was not seen before.
fn try_the_viewers_controls(browser: &Browser) {
    let mut seen = Vec::new();
    wait_for_new_picture(browser, "a picture", SHORTEST_FIRST_PICTURE, &mut seen);
    browser.press("canvas", Browser::ARROW_LEFT);
    wait_for_new_picture(browser, "turning", SHORTEST_LATER_PICTURE, &mut seen);
    for control in [
        "input[name=light]",
        "input[name=color]",
        "select[name=level] option[value='1']",
        "select[name=version] option[value=built]",
        // Last, because a software renderer draws lines differently each time.
        "input[name=wireframe]",
    ] {
        browser.click(control);
        wait_for_new_picture(browser, control, SHORTEST_LATER_PICTURE, &mut seen);
    }
    check_layout(browser, "wireframe");
}

fn wait_for_new_picture(browser: &Browser, what: &str, shortest: usize, seen: &mut Vec<String>) {
    let picture = wait_for(what, || {
        let data_url = browser.evaluate("document.querySelector('canvas').toDataURL()");
        let picture = data_url.as_str().unwrap().to_owned();
        let is_new = picture.len() > shortest && !seen.contains(&picture);
        is_new.then_some(picture)
    });
    seen.push(picture);
}

fn read_the_settings(browser: &Browser) {
    browser.press("nav a[href='#/settings']", Browser::ENTER);
    browser.wait_for_text("<HIDDEN>");
    check_layout(browser, "settings");
}

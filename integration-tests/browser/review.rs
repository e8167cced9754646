//! Reviewing properties by keyboard.

use serde_json::json;

use super::{assert_no_script_errors, check_layout, open, type_keys};
use crate::harness::properties::{PROPERTY, Placed};
use crate::harness::{Browser, Site, assert_contains};
use crate::properties::{BLUE_MODEL, furnish};

/// Until its models are shown.
#[track_caller]
fn wait_for_property(browser: &Browser, name: &str) {
    let is_shown = format!(
        "document.querySelector('h1').innerText === '{name}'
            && / triangles/.test(document.getElementById('caption').innerText)"
    );
    browser.wait_for_value(&is_shown, json!(true));
}

#[test]
fn a_moderator_steps_through_all_that_await_review_without_the_mouse() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    for (id, name) in (PROPERTY + 1..).zip(["Second", "Private", "Third"]) {
        site.db
            .add_property(id, name, &[Placed::model(BLUE_MODEL, 0.0)]);
    }
    site.db.update_property(PROPERTY + 2, "privacy_option = 0");
    let server = site.start();
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);

    open(&browser, &server, "properties?review=awaiting");
    browser.wait_for_text("Review 3 properties");
    browser.press("#start-review", Browser::ENTER);
    for (name, key) in [
        ("Home", "n"),
        ("Second", "n"),
        ("Third", "p"),
        ("Second", "y"),
    ] {
        wait_for_property(&browser, name);
        type_keys(&browser, key);
    }
    // The notice comes first, as it may be gone by the time that the 3D view has loaded.
    browser.wait_for_text("Approved “Second”.");
    wait_for_property(&browser, "Third");

    // The letters of a reason are no commands, and an empty one is not sent.
    type_keys(
        &browser,
        &format!("x{}Sorry, no pyx{}", Browser::ENTER, Browser::ENTER),
    );
    browser.wait_for_text("Rejected “Third”. Its owner has got the reason as mail.");
    wait_for_property(&browser, "Home");
    type_keys(&browser, "Y");
    browser.wait_for_text("No property awaits review.");
    browser.wait_for_text("from 127.0.0.1, as “Home”");
    check_layout(&browser, "reviewed");

    let verdicts = site.db.select_rows(
        &["mod_approved", "rejection_reason"],
        "properties ORDER BY id",
    );
    assert_eq!(
        verdicts,
        [["1", ""], ["1", ""], ["0", ""], ["0", "Sorry, no pyx"]]
    );
    assert_contains(&site.db.value("body", "mail"), "Sorry, no pyx");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn a_change_behind_the_page_is_announced_and_must_be_seen_before_a_verdict() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    let server = site.start();
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    open(&browser, &server, &format!("properties/{PROPERTY}"));
    wait_for_property(&browser, "Home");

    site.db.place(PROPERTY, Placed::model(BLUE_MODEL, -9.0));
    site.db.update_property(PROPERTY, "name = 'Changed'");
    browser.wait_for_text("No verdict is taken until you have seen it as it is now.");
    type_keys(&browser, "y");
    browser.wait_for_text("Nothing was written");
    assert_contains(&browser.text(), "2 models, ");
    assert_eq!(site.db.value("mod_approved", "properties"), "0");

    browser.press("button[name=show-change]", Browser::ENTER);
    wait_for_property(&browser, "Changed");
    browser.wait_for_text("3 models, ");
    type_keys(&browser, "y");
    browser.wait_for_text("Approved “Changed”.");
    browser.wait_for_text("as “Changed”");

    site.db.update_property(PROPERTY, "name = 'Rude'");
    browser.press("button[name=show-change]:not([hidden] *)", Browser::ENTER);
    browser.wait_for_text("It was approved as “Changed”, with no description.");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn what_is_not_all_in_view_takes_a_second_approval_and_no_key_overturns_a_verdict() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    furnish(&site);
    site.db.place(PROPERTY, Placed::model(BLUE_MODEL, 900.0));
    let server = site.start();
    server.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    open(&browser, &server, &format!("properties/{PROPERTY}"));
    browser.wait_for_text("1 lies far from the rest");
    type_keys(&browser, "y");
    browser.wait_for_text("does not show all of its models");
    assert_eq!(site.db.value("mod_approved", "properties"), "0");
    type_keys(&browser, "y");
    browser.wait_for_text("No property awaits review.");

    type_keys(&browser, &format!("xNo{}", Browser::ENTER));
    browser.wait_for_text("It was rejected: No");
    type_keys(&browser, "y");
    browser.wait_for_text("It does not await review.");
    assert_eq!(site.db.value("mod_approved", "properties"), "0");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

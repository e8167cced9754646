//! The gallery and the list.

use serde_json::json;

use super::{assert_no_script_errors, check_layout, open};
use crate::harness::{Browser, ID, Site, assert_contains};

#[test]
fn an_icon_that_failed_to_load_is_tried_again() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start();
    site.db.settle();
    open(&browser, &server, "settings");
    browser.block_addresses(&["*icon.png*"]);
    open(&browser, &server, "items");
    let icon =
        "(image => [image?.complete, image?.naturalWidth])(document.querySelector('main img'))";
    browser.wait_for_value(icon, json!([true, 0]));
    browser.block_addresses(&[]);
    browser.wait_for_value(icon, json!([true, 128]));
    server.stop(&[]);
}

#[test]
fn paging_going_back_and_switching_views_keep_the_place() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.name_owner("Élodie");
    site.db.add_character(8, "Bob");
    site.db.add_models(ID..ID + 130, b"");
    site.db.add_model_of(8, ID + 130, b"<LXFML><Bricks>");
    let server = site.start();
    site.db.settle();

    open(&browser, &server, "items");
    browser.wait_for_text("1 to 60 of 131");
    assert_contains(&browser.text(), "the XML ends inside the element");
    check_layout(&browser, "gallery-with-a-reason");
    browser.press("#next-page", Browser::ENTER);
    browser.wait_for_text("61 to 120 of 131");

    let tile = format!("#model-{}", ID + 20);
    let place_of_focus = "[document.activeElement.id, Math.round(document.activeElement.getBoundingClientRect().top)]";
    browser.evaluate(&format!("document.querySelector('{tile}').focus()"));
    let place = browser.evaluate(place_of_focus);
    assert_ne!(browser.evaluate("scrollY"), 0);
    browser.press(&tile, Browser::ENTER);
    browser.wait_for_text("This model has no bricks");
    browser.go_back();
    browser.wait_for_value(place_of_focus, place);

    browser.click("select[name=view] option[value=list]");
    browser.wait_for_text("Last attempt");
    assert_contains(&browser.text(), "61 to 120 of 131");
    for (link, range) in [
        ("#next-page", "121 to 131"),
        ("#previous-page", "61 to 120"),
        ("#previous-page", "1 to 60"),
    ] {
        browser.press(link, Browser::ENTER);
        browser.wait_for_text(&format!("\n{range} of 131"));
    }
    check_layout(&browser, "list-with-a-reason");

    browser.press("input[name=search]", "ELOd");
    browser.wait_for_text("1 to 60 of 130");
    browser.wait_for_value("document.activeElement.name", json!("search"));
    assert_no_script_errors(&browser);
    server.stop(&["failed: "]);
}

//! The console in headless Chromium. `UGC_TEST_SCREENSHOTS` names a folder for a picture of each
//! page.

use serde_json::json;
use ugc_core::fixtures::{ROCKETS, models};
use ugc_core::formats::lxfml;

use crate::harness::{Browser, ID, Site, assert_contains, wait_for};

/// It must show as text, and never run.
const OWNER: &str = "<img src=x onerror=alert(1)>";
const MAKE_AGAIN_BUTTON: &str = "main > .bar button";

/// An empty canvas has a much shorter data URL than these.
const SHORTEST_FIRST_PICTURE: usize = 30_000;
const SHORTEST_LATER_PICTURE: usize = 20_000;

struct Screen {
    width: u32,
    height: u32,
    color_scheme: &'static str,
}

const PHONE: Screen = Screen {
    width: 390,
    height: 1100,
    color_scheme: "dark",
};
const DESKTOP: Screen = Screen {
    width: 1280,
    height: 900,
    color_scheme: "light",
};

#[test]
fn an_operator_logs_in_finds_a_model_looks_at_it_and_has_it_made_again() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    add_five_good_items_and_a_broken_one(&site);
    let server = site.start_with("console_key=hunter2 max_memory_mb=500");
    site.db.settle();

    browser.open(&format!("http://127.0.0.1:{}/", server.console()));
    browser.press("input[name=key]", &format!("hunter2{}", Browser::ENTER));
    retry_the_failed_item(&browser);
    find_the_first_model(&browser);
    open_it_and_have_it_made_again(&browser);
    try_the_viewers_controls(&browser);
    check_the_download_links(&browser);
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
    browser.press(MAKE_AGAIN_BUTTON, Browser::ENTER);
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
    browser.wait_for_text("triangles. Drag");
    browser.press(MAKE_AGAIN_BUTTON, Browser::ENTER);
    browser.wait_for_text("Change");
    browser.wait_for_text("triangles. Drag");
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

fn check_the_download_links(browser: &Browser) {
    let statuses = browser.evaluate(
        "Promise.all([...document.querySelectorAll('a[download]')].map(
            async link => (await fetch(link.href)).status))",
    );
    assert_eq!(statuses, json!([200, 200, 200]));
}

fn read_the_settings(browser: &Browser) {
    browser.press("nav a[href='#/settings']", Browser::ENTER);
    browser.wait_for_text("<HIDDEN>");
    check_layout(browser, "settings");
}

/// Checks that the page fits each screen without scrolling sideways.
fn check_layout(browser: &Browser, page: &str) {
    for screen in [PHONE, DESKTOP] {
        browser.set_screen_size(screen.width, screen.height);
        browser.set_color_scheme(screen.color_scheme);
        let fits = browser.evaluate("document.documentElement.scrollWidth <= innerWidth");
        assert_eq!(fits, true, "{page} at {}", screen.width);
        if let Ok(folder) = std::env::var("UGC_TEST_SCREENSHOTS") {
            let path = format!("{folder}/{page}-{}.png", screen.width);
            std::fs::write(path, browser.screenshot()).unwrap();
        }
    }
}

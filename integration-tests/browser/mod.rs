//! The console in headless Chromium. `UGC_TEST_SCREENSHOTS` names a folder for a picture of each
//! page.

mod gallery;
mod item;
mod items;
mod loading;
mod overview;
mod properties;
mod review;
mod rollout;
mod settings;
mod tour;
mod viewer;
mod zones;

use crate::harness::{Browser, Server, wait_for};

const REMAKE_BUTTON: &str = "button[name=remake]";

struct Screen {
    width: u32,
    height: u32,
    color_scheme: &'static str,
}

const SMALL_PHONE: Screen = Screen {
    width: 320,
    height: 1100,
    color_scheme: "dark",
};
const DESKTOP: Screen = Screen {
    width: 1280,
    height: 900,
    color_scheme: "light",
};

/// `page` is the address after `#/`.
fn open(browser: &Browser, server: &Server, page: &str) {
    browser.open(&format!("http://127.0.0.1:{}/#/{page}", server.console()));
}

fn log_in(browser: &Browser, key: &str) {
    browser.press("input[name=key]", &format!("{key}{}", Browser::ENTER));
}

/// Checks that nothing on the page reaches past the side of any screen, or is cut off.
#[track_caller]
fn check_layout(browser: &Browser, page: &str) {
    let cut_off = "[document.documentElement, ...document.querySelectorAll('.scroll, .reason')]
        .filter(element => element.scrollWidth > element.clientWidth)
        .map(element => element.innerText)";
    for screen in [SMALL_PHONE, DESKTOP] {
        browser.set_screen_size(screen.width, screen.height);
        browser.set_color_scheme(screen.color_scheme);
        if let Ok(folder) = std::env::var("UGC_TEST_SCREENSHOTS") {
            let path = format!("{folder}/{page}-{}.png", screen.width);
            std::fs::write(path, browser.screenshot()).unwrap();
        }
        let found = browser.evaluate(cut_off);
        assert_eq!(found, serde_json::json!([]), "{page} at {}", screen.width);
    }
}

/// Sends keys to whatever has the focus.
fn type_keys(browser: &Browser, keys: &str) {
    browser.press(":focus, body:not(:has(:focus))", keys);
}

/// Waits until the 3D view shows something that it has not shown before.
#[track_caller]
fn wait_for_new_view(browser: &Browser, seen: &mut Vec<serde_json::Value>) {
    /// An empty canvas has a much shorter data URL.
    const SHORTEST: usize = 15_000;
    let view = wait_for("a new view", || {
        let view = browser.evaluate("document.querySelector('canvas')?.toDataURL() ?? ''");
        (view.as_str().unwrap().len() > SHORTEST && !seen.contains(&view)).then_some(view)
    });
    seen.push(view);
}

/// Fails if a script of the console has thrown. Requests that failed are left to the test.
#[track_caller]
fn assert_no_script_errors(browser: &Browser) {
    for error in browser.errors() {
        assert!(error.contains("Failed to load resource"), "{error}");
    }
}

/// The status with which each download on the page is answered, after its file name without
/// the id.
fn download_statuses(browser: &Browser) -> serde_json::Value {
    browser.evaluate(
        "Promise.all([...document.querySelectorAll('a[download]')].map(async link =>
            link.download.replace(/^\\d+/, '') + ' ' + (await fetch(link.href)).status))",
    )
}

//! The settings page.

use super::{assert_no_script_errors, check_layout, log_in, open};
use crate::harness::{Browser, Site, assert_contains, assert_lacks};

const RELOAD_BUTTON: &str = "button[name=reload]";

fn row_of(browser: &Browser, key: &str) -> String {
    let cells = format!("[...document.querySelector('#setting-{key}').cells]");
    browser
        .evaluate(&format!("{cells}[1].innerText"))
        .to_string()
}

#[test]
fn it_shows_what_is_in_force_what_waits_and_what_was_refused_and_a_new_key_ends_the_log_in() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    let server = site.start_with("console_key=first worker_nice=25 mysql_password=old");
    open(&browser, &server, "settings");
    log_in(&browser, "first");
    browser
        .wait_for_text("worker_nice = \"25\": expected a whole number from 0 to 19; using \"19\"");
    assert_eq!(row_of(&browser, "worker_nice"), "\"19\"");
    assert_contains(&server.log(), "Setting worker_nice = 19 ");

    let edits = "console_key=first worker_nice=25 mysql_password=s3cret ao_samples=32";
    site.configure(edits);
    browser.wait_for_text("32\ta reload");
    browser.wait_for_text("<HIDDEN>\ta restart");
    assert_eq!(row_of(&browser, "ao_samples"), "\"64\"");
    browser.press(RELOAD_BUTTON, Browser::ENTER);
    browser.wait_for_end_of_text("\ta reload");
    assert_eq!(row_of(&browser, "ao_samples"), "\"32\"");
    assert_contains(&browser.text(), "<HIDDEN>\ta restart");
    assert_lacks(&browser.text(), "s3cret");

    // As for any user but root.
    site.inject("refuse-nice 5");
    let edits = edits.replace("=25", "=5");
    site.configure(&edits);
    server.reload();
    browser.wait_for_text("5\ta restart");
    assert_eq!(row_of(&browser, "worker_nice"), "\"19\"");

    site.configure(&format!("{edits} icon_size=large"));
    browser.wait_for_text("A reload would be refused: ugcconfig.ini:5: icon_size");
    browser.press(RELOAD_BUTTON, Browser::ENTER);
    browser.wait_for_text(" was refused: ugcconfig.ini:5: icon_size = \"large\"");
    check_layout(&browser, "settings-refused");
    open(&browser, &server, "");
    browser.wait_for_text("The last reload of the settings was refused");
    browser.wait_for_text("wait for a restart: mysql_password");

    site.configure("console_key=second worker_nice=19 mysql_password=old");
    server.reload();
    log_in(&browser, "first");
    browser.wait_for_text("That is not console_key.");
    log_in(&browser, &format!("{}second", Browser::BACKSPACE.repeat(5)));
    browser.wait_for_text("Throughput");
    assert_lacks(&browser.text(), "refused");
    assert_no_script_errors(&browser);
    server.stop(&[
        "worker_nice",
        "only a restart applies them: mysql_password",
        "not reloaded",
    ]);
}

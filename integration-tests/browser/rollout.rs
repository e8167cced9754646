//! Finding a new look with the sliders, and rolling it out.

use serde_json::{Value, json};
use ugc_core::fixtures::ROCKETS;

use super::{assert_no_script_errors, check_layout, open};
use crate::harness::{Browser, ID, RED, Site, assert_contains, assert_lacks, model};

const UP_TO_DATE: &str = "Every item that is done is stored and up to date.";
const ROCKET: i64 = ID + 3;

/// The picture as a canvas gives it, so that it can be compared with the preview.
fn stored_icon(browser: &Browser) -> Value {
    browser.wait_for_value(
        "document.querySelector('figure img')?.naturalWidth",
        json!(128),
    );
    browser.evaluate(
        "(canvas => (canvas.getContext('2d').drawImage(document.querySelector('figure img'), 0, 0),
            canvas.toDataURL()))(Object.assign(document.createElement('canvas'), { width: 128, height: 128 }))",
    )
}

/// Returns the ini lines and the preview.
fn move_sliders_to_their_ends(browser: &Browser, keys: &[&str]) -> (String, Value) {
    browser.wait_for_text("Try other icon settings");
    browser.press("summary", Browser::ENTER);
    for key in keys {
        browser.press(&format!("input[name={key}]"), Browser::END);
    }
    browser.wait_for_value(
        "document.querySelector('.preview p').innerText",
        json!("Preview"),
    );
    let lines = browser.evaluate("document.querySelector('#ini-lines').innerText");
    let preview = browser.evaluate("document.querySelector('.preview canvas').toDataURL()");
    (lines.as_str().unwrap().to_owned(), preview)
}

#[test]
fn the_sliders_lines_give_the_previewed_icons_and_one_click_updates_only_what_is_outdated() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_models(ID..ROCKET, &model(2, RED));
    site.db.add_build(ROCKET, ROCKETS[0]);
    let server = site.start();
    site.db.settle();
    open(&browser, &server, "");
    browser.wait_for_text(UP_TO_DATE);

    let model_page = format!("items/model/{ID}");
    let rocket_page = format!("items/modular/{ROCKET}");
    open(&browser, &server, &model_page);
    let (lines, model_preview) =
        move_sliders_to_their_ends(&browser, &["icon_yaw", "icon_contrast"]);
    assert_eq!(lines, "icon_yaw=180\nicon_contrast=1.5");
    assert_ne!(stored_icon(&browser), model_preview);
    assert_contains(&browser.text(), "no long or flat model is turned");
    check_layout(&browser, "sliders");
    // The pitch in force lies between two of its slider's steps.
    browser.press("input[name=icon_pitch]", Browser::ARROW_RIGHT);
    browser.wait_for_text("icon_pitch=21");
    browser.press("input[name=icon_pitch]", Browser::ARROW_LEFT);
    browser.wait_for_end_of_text("icon_pitch=");
    site.configure_lines(&lines);
    server.reload();
    open(&browser, &server, &rocket_page);
    let (rocket_line, rocket_preview) =
        move_sliders_to_their_ends(&browser, &["modular_icon_pitch"]);
    let lines = format!("{lines}\n{rocket_line}");
    site.configure_lines(&lines);
    server.reload();

    std::fs::remove_dir_all(site.folder(ID + 1)).unwrap();
    open(&browser, &server, "");
    browser.wait_for_text("3 items have only an outdated icon.");
    browser.wait_for_text("1 item has no files.");
    check_layout(&browser, "outdated");
    browser.press("button[name=remake-outdated]", Browser::ENTER);
    browser.wait_for_text("3 icons will be drawn again.");
    browser.press("button[name=remake-missing]", Browser::ENTER);
    browser.wait_for_text("1 item is back in the queue.");
    server.wait_for_status("/made", 5);
    site.db.settle();
    browser.wait_for_text(UP_TO_DATE);
    assert_eq!(server.figure("/made"), 5);
    for (page, preview) in [(model_page, model_preview), (rocket_page, rocket_preview)] {
        open(&browser, &server, &page);
        assert!(stored_icon(&browser) == preview, "{page}");
        assert_lacks(&browser.text(), "outdated");
    }

    site.configure_lines(&format!("{lines}\nao_strength=0.5"));
    server.reload();
    open(&browser, &server, "");
    browser.wait_for_text("3 items are outdated as a whole.");
    browser.press("button[name=remake-outdated]", Browser::ENTER);
    server.wait_for_status("/made", 8);
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

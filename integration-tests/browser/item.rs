//! An item's page, apart from the 3D view itself.

use serde_json::json;
use ugc_core::fixtures::CARS;

use super::{REMAKE_BUTTON, assert_no_script_errors, check_layout, download_statuses, open};
use crate::harness::{
    BLUE, Browser, ID, RED, Site, assert_contains, assert_lacks, model, model_lxfml,
};

const LIGHT_SWITCH: &str =
    "(({ checked, disabled }) => ({ checked, disabled }))(document.querySelector('[name=light]'))";

fn choices(list: &str) -> String {
    format!("[...document.querySelector('[name={list}]').options].map(option => option.text)")
}

#[test]
fn a_remake_shows_at_once_and_only_a_change_replaces_the_version_before() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_model(ID, &model(2, RED));
    let server = site.start_with("lods=0,1");
    site.db.settle();
    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_value(&choices("version"), json!(["Now", "As built"]));

    site.configure("lods=0,2,3");
    server.reload();
    browser.wait_for_text("It was made with other settings");
    site.stall(ID);
    let state_after_a_double_click = browser.evaluate(&format!(
        "(button => (button.click(), button.click(), document.querySelector('.state').innerText))(
            document.querySelector('{REMAKE_BUTTON}'))"
    ));
    assert_eq!(state_after_a_double_click, "pending");
    browser.wait_for_text("It is being made now.");
    site.clear_faults();
    browser.wait_for_text("Level 1 shapes\t–\tdropped; was 1");
    browser.wait_for_text("Level 3 shapes\t1\tnew");
    let requests = "performance.getEntriesByType('resource')";
    let remakes = format!("{requests}.filter(entry => entry.name.endsWith('/remake')).length");
    assert_eq!(browser.evaluate(&remakes), 1);

    // First nothing changes, and then only the icon.
    for (made, settings) in [(3, "lods=0,2,3"), (4, "lods=0,2,3 icon_exposure=1")] {
        site.configure(settings);
        server.reload();
        browser.press(REMAKE_BUTTON, Browser::ENTER);
        server.wait_for_status("/made", made);
        browser.wait_for_text("Make again");
    }
    assert_contains(&browser.text(), "dropped; was 1");
    assert_eq!(browser.evaluate(&choices("level")), json!(["0", "2", "3"]));
    browser.click("select[name=version] option[value=before]");
    assert_eq!(browser.evaluate(&choices("level")), json!(["0", "1"]));
    let all_work = [
        ".lxfml",
        ".nif",
        ".glb",
        ".png",
        "-before.nif",
        "-before.glb",
        "-before.png",
    ];
    let all_work = all_work.map(|name| format!("{name} 200"));
    assert_eq!(download_statuses(&browser), json!(all_work));
    check_layout(&browser, "item-with-before");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn switches_and_figures_agree_with_what_is_drawn() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    // The first two parts become one brick, as a hinge is.
    let lxfml = model_lxfml(3, BLUE).replacen("</Brick>\n<Brick refID=\"1\"", "<Other", 1);
    let lxfml = lxfml.replacen("><Part refID=\"1\"", "/><Part refID=\"1\"", 1);
    site.db.add_model(ID, lxfml.as_bytes());
    let server = site.start();
    site.db.settle();
    let near = server.stats(ID)["lods"][0].take();
    let with_comma =
        |figure: &str| browser.evaluate(&format!("({}).toLocaleString('en')", near[figure]));

    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_text("Bricks\t2\nParts\t3");
    let kept = with_comma("opaqueAfter");
    browser.wait_for_text(&format!("{} triangles.", kept.as_str().unwrap()));
    for (control, checked, disabled) in [
        ("[name=wireframe]", true, false),
        ("[name=light]", false, false),
        ("[name=level] option[value='1']", true, true),
        ("[name=color]", false, true),
        ("[name=color]", true, true),
        ("[name=version] option[value=built]", false, true),
    ] {
        browser.click(control);
        let expected = json!({ "checked": checked, "disabled": disabled });
        assert_eq!(browser.evaluate(LIGHT_SWITCH), expected, "{control}");
    }
    let as_built = with_comma("opaqueBefore");
    let as_built = as_built.as_str().unwrap();
    browser.wait_for_text(&format!("{as_built} triangles as built"));
    assert_contains(&browser.text(), &format!("Triangles as built\t{as_built}"));
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn each_state_says_what_is_the_matter_and_offers_only_what_works() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let [evicted, spoilt, empty, car, no_car] = [ID, ID + 1, ID + 2, ID + 3, ID + 4];
    let site = Site::sqlite();
    site.db.add_models(evicted..empty, &model(1, RED));
    site.db.add_model(empty, b"");
    site.db.add_build(car, &CARS[0].replace("90017", "12345"));
    site.db.add_build(no_car, "1:12345");
    let server = site.start();
    site.db.settle();
    std::fs::remove_dir_all(site.folder(evicted)).unwrap();
    site.db.rewrite(spoilt, b"noise");
    site.db.reset(spoilt);
    site.db.settle();

    let all_of_a_model = json!([".lxfml 200", ".nif 200", ".glb 200", ".png 200"]);
    for (item, words, downloads) in [
        (
            format!("model/{evicted}"),
            "Its files are gone",
            json!([".lxfml 200"]),
        ),
        (
            format!("model/{spoilt}"),
            "are of the earlier success",
            all_of_a_model,
        ),
        (
            format!("model/{empty}"),
            "This model has no bricks",
            json!([]),
        ),
        (
            format!("modular/{car}"),
            "LOT 12345 is not a module",
            json!([".glb 200", ".png 200"]),
        ),
        (format!("modular/{no_car}"), "mend the cause", json!([])),
        (
            "model/5".into(),
            "The game database has no such item",
            json!([]),
        ),
        (
            "boat/x".into(),
            "The game database has no such item",
            json!([]),
        ),
    ] {
        open(&browser, &server, &format!("items/{item}"));
        browser.wait_for_text(words);
        assert_eq!(download_statuses(&browser), downloads, "{item}");
        check_layout(&browser, &item.replace('/', "-"));
    }
    let requests =
        browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)");
    assert_contains(&requests.to_string(), "model.glb?version=now");
    assert_lacks(&requests.to_string(), "version=built");
    assert_no_script_errors(&browser);
    server.stop(&["failed: "]);
}

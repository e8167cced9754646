//! The overview.

use serde_json::json;

use super::{assert_no_script_errors, check_layout, open};
use crate::harness::{Browser, ID, RED, Site, assert_contains, assert_lacks, model};
use crate::machines::Cluster;

#[test]
fn it_shows_what_runs_and_what_is_failed_now_and_keeps_a_selection() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let [broken, without_bricks, slow] = [ID, ID + 1, ID + 2];
    let site = Site::sqlite();
    site.db.name_owner("Élodie");
    site.db.add_model(broken, b"noise");
    site.db.add_model(without_bricks, b"");
    // So that the failure is not among this server's own results.
    site.make_all(&["failed: "]);
    site.db.add_brick(slow);
    site.stall(slow);
    let server = site.start_with("max_cpu_percent=25");

    open(&browser, &server, "");
    browser.wait_for_text(&format!("Model {slow}\n\nÉlodie, "));
    browser.wait_for_text(" s so far");
    browser
        .wait_for_text(r#"The data is not sd0, zlib, an .lxf zip or XML; it starts with "noise""#);
    browser.wait_for_text("pending\t1\t0\ndone\t0\t0\nfailed\t1\t0\nempty\t1\t0");
    assert_contains(&browser.text(), "; 25% allowed");
    assert_lacks(&browser.text(), &format!("Model {without_bricks}"));
    check_layout(&browser, "overview-busy");

    let select_the_version = "getSelection().selectAllChildren(
        [...document.querySelectorAll('p')].find(p => p.innerText.startsWith('Version')))";
    browser.evaluate(select_the_version);
    site.clear_faults();
    browser.wait_for_text("pending\t0\t0\ndone\t1\t0");
    let selected = browser.evaluate("getSelection().toString()");
    assert_contains(selected.as_str().unwrap(), "not linked to a master");

    site.db.rewrite(broken, &model(1, RED));
    browser.press("button[name=remake-failed]", Browser::ENTER);
    browser.wait_for_text("1 item is back in the queue.");
    browser.wait_for_text("Failed now\n\nNone.");
    browser.wait_for_text("done\t2\t0\nfailed\t0\t0\nempty\t1\t0");

    browser.press("a[aria-label='Model: 1 empty']", Browser::ENTER);
    browser.wait_for_text("1 to 1 of 1");
    assert_contains(&browser.text(), &without_bricks.to_string());
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn it_gives_the_time_to_finish_once_there_is_a_pace() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    // The lowest id is made last.
    site.db.add_models(ID..ID + 6, &model(1, RED));
    site.stall(ID);
    let server = site.start();
    open(&browser, &server, "");
    browser.wait_for_text("done in about");
    server.stop(&[]);
}

#[test]
fn it_follows_icons_from_the_edit_to_the_last_one_drawn() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.name_owner("Élodie");
    site.db.add_models(ID..ID + 2, &model(1, RED));
    let server = site.start();
    site.db.settle();
    open(&browser, &server, "");
    site.configure("icon_exposure=2 pause_hours=0-23");
    browser.wait_for_text("These edits are not in force, and outdate nothing yet: ");
    server.reload();
    browser.wait_for_end_of_text("These edits");
    browser.wait_for_text("2 items have only an outdated icon.");
    browser.press("button[name=remake-outdated]", Browser::ENTER);
    browser.wait_for_text("Queue\n2\n\nicons to be drawn again, on hold");

    site.stall(ID + 1);
    site.configure("icon_exposure=2");
    server.reload();
    browser.wait_for_text(&format!("Model {} (its icon)\n\nÉlodie, ", ID + 1));
    browser.wait_for_text("1 icon waits to be drawn again.");
    assert_lacks(&browser.text(), "outdated icon");
    site.clear_faults();
    browser.wait_for_text("and 2 icons drawn again");
    browser.wait_for_text("nothing is waiting");
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn it_says_why_nothing_runs() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    site.db.add_models(ID..ID + 3, &model(1, RED));
    site.db.execute("UPDATE ugc SET queued = 0");
    site.db.update_model(ID, "process_after = 4000000000");
    // The server's clock is on UTC. The hour may end during the test.
    let hour = jiff::Timestamp::now().as_second() / 3600 % 24;
    let pause = format!("pause_hours={hour}-{}", (hour + 1) % 24);
    let server = site.start_with(&format!("queue_on_property_save=1 {pause}"));

    open(&browser, &server, "");
    let end = (hour + 2) % 24;
    browser.wait_for_text(&format!("Paused by pause_hours until {end:02}:00"));
    site.configure("queue_on_property_save=1");
    server.reload();
    browser.wait_for_text("none of them is due");
    browser.wait_for_text("2 pending models are not queued.");
    browser.wait_for_text("1 pending model was saved a moment ago");

    open(&browser, &server, &format!("items/model/{}", ID + 1));
    browser.wait_for_text("No world has queued it");
    browser.press(super::REMAKE_BUTTON, Browser::ENTER);
    browser.wait_for_text(" triangles.");
    server.stop(&[]);
}

#[test]
fn at_a_steady_pace_the_newest_bar_is_as_high_as_the_others() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    let server = site.start();
    open(&browser, &server, "settings");
    // Two items a second, and the moment of the request lies between two samples.
    let history = json!([[0, 0], [5, 10], [10, 20], [15, 30], [18, 36]]);
    let last_bars = browser.evaluate(&format!(
        "import('./overview-throughput.js').then(module =>
            [...module.throughputCard({history}).querySelectorAll('.chart span')]
                .slice(-4).map(bar => bar.title))"
    ));
    assert_eq!(
        last_bars,
        json!(["0 items", "10 items", "10 items", "10 items"])
    );
    server.stop(&[]);
}

#[test]
fn it_lists_the_machines_and_what_each_is_doing() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let cluster = Cluster::on_sqlite_and_a_folder();
    cluster.site.db.add_brick(ID);
    let front = cluster.start_front("serve_steps_in=1");
    open(&browser, &front, "");
    browser.wait_for_text("No machine that bakes is alive");

    let baker =
        cluster.start_baker_with_faults("<b>PC</b>", "icon_size=64", &format!("stall {ID}"));
    browser.wait_for_text(&format!("<b>PC</b> bakes. Making model {ID}."));
    browser.wait_for_text("differ in settings (icon_size)");
    assert_contains(&browser.text(), "steps in while no baker is alive");
    check_layout(&browser, "overview-machines");
    baker.site.clear_faults();
    browser.wait_for_text("<b>PC</b> bakes. Idle.");
    browser.wait_for_text("1 worker, 1 item made since its start");
    assert_no_script_errors(&browser);
    baker.stop(&["differ in"]);
    front.stop(&["differ in"]);
}

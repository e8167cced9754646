//! How pages load when the server is down, frozen or asks for its key.

use rustix::process::Signal;
use serde_json::json;

use super::{assert_no_script_errors, check_layout, log_in, open};
use crate::harness::{Browser, ID, Server, Site, assert_lacks, free_port, http};

const NO_ANSWER: &str = "The server does not answer. Still trying.";
const STALE: &str = "What is dimmed is stale: it dates from";

/// Each with its title, and words that only its loaded content has.
fn pages() -> [(String, String, &'static str); 4] {
    [
        ("".into(), "Overview".into(), "Throughput"),
        ("items".into(), "Items".into(), "1 to 1 of 1"),
        (
            format!("items/model/{ID}"),
            format!("Model {ID}"),
            "Attempts: ",
        ),
        ("settings".into(), "Settings".into(), "worker_nice"),
    ]
}

#[test]
fn every_page_says_when_it_is_stale_and_recovers_by_itself() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let mut server = site.start_with(&format!("console_listen=127.0.0.1:{}", free_port()));
    site.db.settle();
    open(&browser, &server, "nowhere");
    browser.wait_for_text("The console has no page at this address");

    for (page, title, content) in pages() {
        server.stop(Server::AFTER_A_FREEZE);
        browser.evaluate(&format!("location.hash = '#/{page}'"));
        browser.wait_for_text("Not loaded yet.");
        browser.wait_for_text(NO_ANSWER);
        browser.wait_for_value("document.title", json!(format!("{title} – UGC server")));

        server = site.start();
        browser.wait_for_text(content);
        browser.wait_for_end_of_text("Still trying");

        server.signal(Signal::STOP);
        browser.wait_for_text(STALE);
        assert!(browser.text().contains(content), "{title} lost its content");
        if title == "Overview" {
            // Only a time limit can end a request to a frozen server.
            browser.wait_for_text(NO_ANSWER);
            check_layout(&browser, "stale");
        }
        server.signal(Signal::CONT);
        browser.wait_for_end_of_text("Still trying");
        browser.wait_for_value("document.querySelectorAll('.stale').length", json!(0));
    }
    assert_no_script_errors(&browser);
    server.stop(Server::AFTER_A_FREEZE);
}

#[test]
fn a_remake_that_gets_no_answer_hides_no_frozen_server() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start();
    site.db.settle();
    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_text(" triangles.");

    server.signal(Signal::STOP);
    browser.press(super::REMAKE_BUTTON, Browser::ENTER);
    let shows_both = format!(
        "['It is being queued.', {STALE:?}].every(text => document.body.innerText.includes(text))"
    );
    browser.wait_for_value(&shows_both, json!(true));
    server.signal(Signal::CONT);
    browser.wait_for_end_of_text("Still trying");
    server.stop(Server::AFTER_A_FREEZE);
}

#[test]
fn a_pending_item_is_followed_through_a_restart_that_brings_a_key() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let listen = format!("console_listen=127.0.0.1:{}", free_port());
    let server = site.start_with(&format!("{listen} pause_hours=0-23"));
    open(&browser, &server, &format!("items/model/{ID}"));
    browser.wait_for_text("Paused by pause_hours, which covers the whole day.");
    assert_lacks(&browser.text(), "Log out");
    server.stop(&[]);
    browser.wait_for_text(NO_ANSWER);

    let server = site.start_with(&format!("{listen} console_key=hunter2"));
    log_in(&browser, "wrong");
    browser.wait_for_text("That is not console_key.");
    log_in(
        &browser,
        &format!("{}hunter2", Browser::BACKSPACE.repeat(5)),
    );
    browser.wait_for_text(" triangles.");

    let cookie = browser.cookie_for(&format!("http://127.0.0.1:{}/api/", server.console()));
    let ask = || {
        http::request(
            server.console(),
            "GET",
            "/api/items",
            &[("Cookie", &cookie)],
            b"",
        )
    };
    assert_eq!(ask().status, 200);
    browser.press("#log-out", Browser::ENTER);
    browser.wait_for_value("document.title", json!("Log in – UGC server"));
    assert_eq!(ask().status, 401);
    assert_no_script_errors(&browser);
    server.stop(&[]);
}

#[test]
fn two_consoles_on_one_host_each_keep_their_log_in() {
    let Some(browser) = Browser::start() else {
        return;
    };
    let sites = [Site::sqlite(), Site::sqlite()];
    let servers = sites
        .each_ref()
        .map(|site| site.start_with("console_key=hunter2"));
    for server in &servers {
        open(&browser, server, "settings");
        log_in(&browser, "hunter2");
        browser.wait_for_text("worker_nice");
    }
    for server in servers {
        open(&browser, &server, "settings");
        browser.wait_for_text("worker_nice");
        server.stop(&[]);
    }
}

#[test]
fn without_the_database_pages_say_so_in_our_own_words_and_come_back() {
    let (Some(browser), Some(mut site)) = (Browser::start(), Site::mariadb()) else {
        return;
    };
    site.db.add_brick(ID);
    site.stall(ID);
    let server = site.start();
    open(&browser, &server, "");
    browser.wait_for_text("no pace to go by");

    site.db.stop_engine();
    browser.wait_for_text("not known without the database");
    browser.wait_for_text("so nothing is made until it does.");
    browser.wait_for_text("As last counted");
    check_layout(&browser, "database-down");
    for page in ["", "items", &format!("items/model/{ID}")] {
        open(&browser, &server, page);
        browser.wait_for_text("The game database does not answer; the server's log says why.");
        let text = browser.text().to_lowercase();
        for words in ["error", "pool", "connection", "nothing is waiting"] {
            assert_lacks(&text, words);
        }
    }

    site.db.start_engine();
    site.clear_faults();
    browser.wait_for_text(" triangles.");
    open(&browser, &server, "");
    browser.wait_for_text("nothing is waiting");
    assert_no_script_errors(&browser);
    server.stop(&["the database failed", "work has not moved"]);
}

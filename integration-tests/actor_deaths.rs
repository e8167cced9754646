//! A dead actor ends the process, and a stuck Storage holds up only the jobs.

use std::fs;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::process::Signal;

use crate::harness::{
    ID, Row, Server, Site, assert_contains, assert_same_bytes, wait_for, wait_until,
};

/// Kills an actor while the server runs, by the name that the fault injection knows it by.
#[track_caller]
fn check_death(fault_name: &str, name_in_log: &str) {
    let site = Site::sqlite();
    let mut server = site.start_with("worker_threads=2 dump_folder=dumps");
    server.wait_for_database();
    site.inject(&format!("panic {fault_name}"));
    // A worker dies only when it is given a job.
    site.db.add_brick(ID);
    assert_ended_by_death(&site, &mut server, name_in_log);
}

#[track_caller]
fn assert_ended_by_death(site: &Site, server: &mut Server, name_in_log: &str) {
    assert_eq!(server.wait_for_exit(), Some(1));
    let expected = format!("the {name_in_log} died, which is a bug in the server");
    assert_contains(&server.log(), &expected);

    let reports: Vec<_> = fs::read_dir(site.path("dumps")).unwrap().collect();
    let [Ok(report)] = &reports[..] else {
        panic!("expected one crash report, found {reports:?}");
    };
    let report = fs::read_to_string(report.path()).unwrap();
    assert_contains(&report, "a fault was injected");
}

#[test]
fn the_db_poller() {
    check_death("poller", "DbPoller");
}

#[test]
fn the_scheduler() {
    check_death("scheduler", "Scheduler");
}

#[test]
fn one_worker_of_two() {
    check_death("worker", "worker pool");
}

#[test]
fn storage() {
    check_death("storage", "Storage");
}

#[test]
fn the_courier() {
    let site = Site::sqlite();
    let store = format!("object_store_url=file://{}", site.path("store").display());
    let mut server = site.start_with(&format!("{store} dump_folder=dumps"));
    server.wait_for_database();
    site.inject("panic courier");
    assert_ended_by_death(&site, &mut server, "Courier");
}

#[test]
fn the_http_front() {
    check_death("http", "HttpFront");
}

#[test]
fn the_master_link() {
    check_death("link", "master link");
}

#[test]
fn the_settings_keeper() {
    check_death("settings", "SettingsKeeper");
}

#[test]
fn the_usage_sampler() {
    check_death("usage", "usage sampler");
}

#[test]
fn the_scrub() {
    check_death("scrub", "scrub");
}

#[test]
fn a_death_hands_the_running_job_back_at_no_cost() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.stall(ID);
    let mut server = site.start_with("dump_folder=dumps");
    site.db.wait_for_row(ID, Row::CLAIMED);

    site.inject(&format!("stall {ID}\npanic storage"));
    assert_ended_by_death(&site, &mut server, "Storage");
    assert_eq!(site.db.row(ID), Row::UNTRIED);
    assert_eq!(site.db.count("ugc_server_leases"), 0);
}

/// Reading a named pipe never ends while a writer keeps it open, just like reading a dead disk.
#[test]
#[cfg(target_os = "linux")]
fn a_read_that_never_ends_holds_up_neither_downloads_nor_the_database_nor_a_stop() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.db.add_brick(ID + 1);
    let server = site.start();
    site.db.settle();
    let mesh = server.download(ID + 1, "nif");
    server.stop(&[]);

    // The sweep at the next start reads this.
    let manifest = site.folder(ID).join("manifest.json");
    fs::remove_file(&manifest).unwrap();
    rustix::fs::mkfifoat(CWD, &manifest, Mode::RWXU).unwrap();
    let mut server = site.start();
    let _silent_writer = wait_for("the server to open the pipe", || {
        // This fails for as long as the pipe has no reader.
        rustix::fs::open(&manifest, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()).ok()
    });

    assert_same_bytes(&server.download(ID + 1, "nif"), &mesh);
    assert!(server.download(ID, "lxfml").starts_with(b"<"));
    wait_until("a look-up", || server.probe(ID + 2, "nif") == 404);
    server.signal(Signal::HUP);
    server.wait_for_log("Reloaded the settings");
    server.signal(Signal::TERM);
    assert_eq!(server.wait_for_exit(), Some(0));
}

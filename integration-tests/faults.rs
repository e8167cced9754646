//! Kills, crashes and a failing disk cost no row and no file.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use ugc_core::formats::nif;
use ugc_core::random::Random;

use crate::harness::{ID, RED, Row, Server, Site, State, assert_contains, model, wait_until};

on_both_engines!(killed_again_and_again_it_loses_nothing);
fn killed_again_and_again_it_loses_nothing(site: Site) {
    let ids = ID..ID + 25;
    site.db.add_models(ids.clone(), &model(6, RED));
    site.configure("worker_threads=2 max_attempts=100");
    let mut random = Random::new(9);
    for round in 0..12 {
        // Every fourth may die before it has opened its port.
        let server = if round % 4 == 0 {
            Server::spawn(site.command())
        } else {
            site.start()
        };
        let time_to_live = Duration::from_millis(random.bits() % 250);
        std::thread::sleep(time_to_live);
        server.kill();
    }

    let server = site.start();
    site.db.settle();
    assert_eq!(site.db.count("ugc WHERE is_optimized = 1"), 25);
    for id in ids {
        let mesh = server.download(id, "nif");
        let icon = server.download(id, "dds");
        assert!(mesh.len() > icon.len(), "the mesh of {id} is too short");
    }
    wait_until("the sweep of leftovers", || !site.has_leftovers());
    wait_until("the dead servers' files to go", || {
        site.files("ugc/.servers").len() == 1
    });
    server.stop(&[]);
    assert_eq!(site.files("ugc/.servers"), []);
}

on_both_engines!(two_servers_share_the_work_and_take_over_from_a_dead_one);
fn two_servers_share_the_work_and_take_over_from_a_dead_one(site: Site) {
    let stalled = ID + 99;
    site.db.add_brick(stalled);
    site.stall(stalled);
    let first = site.start_with("worker_threads=2");
    site.db.wait_for_row(stalled, Row::CLAIMED);
    let second = site.start();
    second.wait_for_database();

    site.db.add_models(ID..ID + 40, &model(4, RED));
    wait_until("the other rows", || {
        first.results().len() + second.results().len() == 40
    });
    let each_made_once = [("COUNT(*)", "40"), ("MAX(process_attempts)", "1")];
    site.db
        .assert_columns("ugc WHERE is_optimized = 1", &each_made_once);
    assert!(!first.results().is_empty(), "the first server made none");
    assert!(!second.results().is_empty(), "the second server made none");
    assert_eq!(site.db.row(stalled), Row::CLAIMED);

    first.kill();
    site.clear_faults();
    site.db.settle();
    assert_eq!(site.db.row(stalled), Row::MADE_AT_SECOND_ATTEMPT);
    second.stop(&[]);
}

on_both_engines!(a_stop_signal_costs_running_jobs_no_attempt);
fn a_stop_signal_costs_running_jobs_no_attempt(site: Site) {
    site.db.add_brick(ID);
    site.stall(ID);
    for signal in [Signal::TERM, Signal::INT] {
        let mut server = site.start();
        site.db.wait_for_row(ID, Row::CLAIMED);
        server.signal(signal);
        assert_eq!(server.wait_for_exit(), Some(0), "{signal:?}");
        assert_eq!(site.db.row(ID), Row::UNTRIED, "{signal:?}");
        assert_eq!(site.db.count("ugc_server_leases"), 0, "{signal:?}");
    }
}

#[test]
fn a_model_that_kills_the_process_stops_at_max_attempts_and_takes_no_other_with_it() {
    // A job that died in company gets one run alone, even with no attempt left.
    for (max_attempts, expected_deaths) in [(3, 3), (1, 2)] {
        let site = Site::sqlite();
        let killer = ID;
        let bystander = ID + 1;
        site.configure(&format!(
            "worker_threads=2 max_attempts={max_attempts} dump_folder=dumps"
        ));
        die_with_both_running(&site, killer, bystander);
        site.inject(&format!("abort {killer}"));
        for _ in 1..expected_deaths {
            assert_eq!(Server::spawn(site.command()).wait_for_exit(), Some(1));
        }

        site.make_all(&["stopped without warning"]);
        let killers_row = site.db.row(killer);
        killers_row.assert_failed(max_attempts, "the server stopped without warning");
        assert_eq!(site.db.row(bystander).state, State::Done);
        check_reports_of_aborts(&site, expected_deaths);
    }
}

fn die_with_both_running(site: &Site, killer: i64, bystander: i64) {
    site.db.add_brick(killer);
    site.db.add_brick(bystander);
    site.inject(&format!("stall {killer}\nstall {bystander}"));
    let mut server = site.start();
    site.db.wait_for_row(killer, Row::CLAIMED);
    site.db.wait_for_row(bystander, Row::CLAIMED);
    site.inject(&format!("abort {killer}\nstall {bystander}"));
    assert_eq!(server.wait_for_exit(), Some(1));
}

fn check_reports_of_aborts(site: &Site, expected_reports: usize) {
    let reports = site.files("dumps");
    assert_eq!(reports.len(), expected_reports, "{reports:?}");
    let name = &reports[0].name;
    assert!(name.starts_with("dumps/Crash_UgcServer_"), "{name}");
    let report = fs::read_to_string(site.path(name)).unwrap();
    assert!(report.starts_with("Error: signal 6:\n[00] "), "{report}");
    assert_contains(&report, "ugc_server::worker");
}

#[test]
fn a_panic_costs_one_attempt_and_an_overrun_is_final() {
    let site = Site::sqlite();
    let panicking = ID + 1;
    site.db.add_brick(panicking);
    site.db.add_brick(ID);
    site.inject(&format!("panic {panicking}"));
    site.make_all(&["a fault was injected"]);
    let reason = "the job crashed, which is a bug in the server: a fault was injected";
    assert_eq!(site.db.row(panicking), Row::failed(3, reason));
    assert_eq!(site.db.row(ID), Row::MADE);

    let too_slow = ID + 2;
    site.db.add_model(too_slow, &model(900, RED));
    site.configure("max_job_cpu_seconds=0.02 max_attempts=2");
    site.make_all(&["max_job_cpu_seconds"]);
    let reason = "the job needed more than max_job_cpu_seconds (0.02)";
    assert_eq!(site.db.row(too_slow), Row::failed(1, reason));
}

#[test]
fn a_dead_actor_ends_the_process_with_an_error_and_a_report() {
    let site = Site::sqlite();
    let mut server = site.start();
    site.inject("panic storage");
    assert_eq!(server.wait_for_exit(), Some(1));
    assert_contains(&server.log(), "the Storage died");
    let files = site.files(".");
    let has_report = files
        .iter()
        .any(|file| file.name.starts_with("./Crash_UgcServer_"));
    assert!(has_report, "there is no crash report");
}

#[test]
fn each_file_operation_failing_in_turn_leaves_old_files_or_new_and_no_failed_row() {
    /// The operations before this one stage the files, which is the same for both kinds of swap.
    const FIRST_STEP_OF_THE_SWAP: u32 = 33;
    let site = Site::sqlite();
    site.db.add_brick(ID);
    let server = site.start();
    server.wait_for_result(ID);

    let failed = fail_each_step(&site, &server, "", 1);
    assert!(failed >= 30, "only {failed} operations failed");
    let swap_by_two_renames = "disk cannot-exchange";
    let failed = fail_each_step(&site, &server, swap_by_two_renames, FIRST_STEP_OF_THE_SWAP);
    assert!(failed >= 4, "only {failed} operations failed");

    site.clear_faults();
    wait_until("the last leftover to go", || !site.has_leftovers());
    server.stop(&["must wait"]);
}

/// Remakes the model with one file operation after another failing, until a remake needs fewer.
/// Returns how many failed.
fn fail_each_step(site: &Site, server: &Server, lasting_fault: &str, first_step: u32) -> u32 {
    let holds = || server.count_in_log("must wait");
    let mut step = first_step;
    loop {
        let old_bricks = bricks_served(server);
        let new_bricks = old_bricks % 3 + 1;
        let holds_before = holds();
        let made_before = server.figure("/made");
        let is_remade = || server.figure("/made") > made_before;

        site.inject(&format!("{lasting_fault}\ndisk-step {step}"));
        site.db.rewrite(ID, &model(new_bricks, RED));
        site.db.reset(ID);
        wait_until("a fault or a result", || {
            holds() > holds_before || is_remade()
        });
        if holds() == holds_before {
            return step - first_step;
        }
        let bricks = bricks_served(server);
        assert!([old_bricks, new_bricks].contains(&bricks), "step {step}");
        assert_eq!(site.db.row(ID).state, State::Pending, "step {step}");

        site.inject(lasting_fault);
        wait_until("the remake", is_remade);
        wait_until("work to go on", || server.health()["workHeld"] == false);
        assert_eq!(bricks_served(server), new_bricks, "step {step}");
        assert_eq!(site.db.row(ID), Row::MADE, "step {step}");
        step += 1;
    }
}

/// Fails on any mix of versions: the download shows one within a file's forms, and the count of
/// triangles shows one between files.
fn bricks_served(server: &Server) -> i32 {
    let scene = nif::read(&server.download(ID, "nif"), 0).unwrap();
    let meshes = scene.meshes.iter();
    let triangles: usize = meshes.map(|mesh| mesh.shape.triangles.len()).sum();
    let stats = server.stats(ID);
    assert_eq!(stats["lods"][0]["opaqueAfter"], triangles);
    stats["bricks"].as_i64().unwrap() as i32
}

#[test]
fn a_client_folder_that_goes_away_fails_no_model() {
    const JOBS_STARTED: &str = r#"darkflame_ugc_queue_wait_seconds_count{lane="backlog"}"#;
    let site = Site::sqlite();
    let server = site.start_with("max_attempts=2");
    fs::rename(site.path("res"), site.path("elsewhere")).unwrap();
    site.db.add_brick(ID);
    server.wait_for_log("must wait");
    wait_until("more tries than max_attempts", || {
        server.metric(JOBS_STARTED).is_some_and(|jobs| jobs >= 3.0)
    });
    assert_eq!(server.health()["status"], "degraded");

    fs::rename(site.path("elsewhere"), site.path("res")).unwrap();
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    server.stop(&["must wait"]);
}

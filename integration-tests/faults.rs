use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::Signal;
use ugc_core::random::Random;

use crate::harness::{ID, Server, Site, let_time_pass, model, wait_until};

on_both_engines! {
    fn killed_again_and_again_it_loses_nothing(site) {
        (0..25).for_each(|offset| site.db.add_model(ID + offset, &model(6, 21)));
        site.configure("worker_threads=2 max_attempts=100");
        let mut random = Random::new(9);
        for round in 0..12 {
            let server = if round % 4 == 0 { Server::spawn(site.command()) } else { site.start() };
            std::thread::sleep(Duration::from_millis(random.bits() % 250));
            drop(server);
        }
        let server = site.start();
        site.db.settle();
        assert_eq!(site.db.select("COUNT(*)", "ugc WHERE is_optimized = 1"), ["25"]);
        assert!((0..25).all(|offset| server.download(ID + offset, "nif").len() > server.download(ID + offset, "dds").len()));
        wait_until("the sweep of leftovers", || !site.has_leftovers() && site.files("ugc/.servers").len() == 1);
        server.stop(&[]);
        assert_eq!(site.files("ugc/.servers"), []);
    }

    fn two_servers_share_the_work_and_take_over_from_a_dead_one(site) {
        site.db.add_model(ID + 99, &model(1, 21));
        site.inject(&format!("stall {}", ID + 99));
        let first = site.start_with("worker_threads=2");
        wait_until("the claim", || site.db.row(ID + 99) == "0|1|");
        let second = site.start();
        second.wait_for_log("The database is ready");
        (0..40).for_each(|offset| site.db.add_model(ID + offset, &model(4, 21)));
        wait_until("the rest", || first.results().len() + second.results().len() == 40);
        assert_eq!(site.db.select("COUNT(*), MAX(process_attempts)", "ugc WHERE is_optimized = 1"), ["40|1"]);
        assert!(!first.results().is_empty() && !second.results().is_empty());
        assert_eq!(site.db.row(ID + 99), "0|1|");

        drop(first);
        site.inject("");
        site.db.settle();
        assert_eq!(site.db.row(ID + 99), "1|2|");
        second.stop(&[]);
    }

    fn a_stop_signal_costs_running_jobs_no_attempt(site) {
        site.db.add_model(ID, &model(1, 21));
        site.inject(&format!("stall {ID}"));
        for signal in [Signal::TERM, Signal::INT] {
            let mut server = site.start();
            wait_until("the claim", || site.db.row(ID) == "0|1|");
            server.signal(signal);
            assert_eq!((server.wait_for_exit(), site.db.row(ID).as_str()), (Some(0), "0|0|"));
            assert_eq!(site.db.select("COUNT(*)", "ugc_server_leases"), ["0"]);
        }
    }
}

#[test]
fn a_model_that_kills_the_process_stops_at_max_attempts_and_takes_no_other_with_it() {
    for (max_attempts, expected_deaths) in [(3, 3), (1, 2)] {
        let (site, [killer, bystander]) = (Site::sqlite(), [ID, ID + 1]);
        [killer, bystander]
            .into_iter()
            .for_each(|id| site.db.add_model(id, &model(1, 21)));
        site.inject(&format!("stall {killer}\nstall {bystander}"));
        let mut server = site.start_with(&format!(
            "worker_threads=2 max_attempts={max_attempts} dump_folder=dumps"
        ));
        wait_until("both claims", || {
            [killer, bystander].map(|id| site.db.row(id)) == ["0|1|"; 2]
        });
        site.inject(&format!("abort {killer}\nstall {bystander}"));
        assert_eq!(server.wait_for_exit(), Some(1));
        site.inject(&format!("abort {killer}"));
        for _ in 1..expected_deaths {
            assert_eq!(Server::spawn(site.command()).wait_for_exit(), Some(1));
        }
        let server = site.start();
        site.db.settle();
        assert!(
            site.db.row(killer).starts_with(&format!(
                "2|{max_attempts}|the server stopped without warning"
            )) && site.db.row(bystander).starts_with("1|")
        );
        server.stop(&["stopped without warning"]);

        let reports = site.files("dumps");
        let report = fs::read_to_string(site.path(&reports[0].0)).unwrap();
        assert!(
            reports.len() == expected_deaths && reports[0].0.starts_with("dumps/Crash_UgcServer_")
        );
        assert!(
            report.starts_with("Error: signal 6:\n[00] ") && report.contains("ugc_server::worker"),
            "{report}"
        );
    }
}

#[test]
fn a_panic_or_an_overrun_costs_one_attempt_and_no_worker() {
    let site = Site::sqlite();
    site.db.add_model(ID + 1, &model(1, 21));
    site.db.add_model(ID, &model(1, 21));
    site.inject(&format!("panic {}", ID + 1));
    let server = site.start();
    site.db.settle();
    assert_eq!(
        [site.db.row(ID + 1), site.db.row(ID)],
        [
            "2|3|the job crashed, which is a bug in the server: a fault was injected",
            "1|1|"
        ]
    );
    server.stop(&["a fault was injected"]);

    site.db.add_model(ID + 2, &model(900, 21));
    let server = site.start_with("max_job_cpu_seconds=0.02 max_attempts=2");
    site.db.settle();
    assert_eq!(
        site.db.row(ID + 2),
        "2|2|the job needed more than max_job_cpu_seconds (0.02)"
    );
    server.stop(&["max_job_cpu_seconds"]);
}

#[test]
fn a_dead_actor_ends_the_process_with_an_error_and_a_report() {
    let site = Site::sqlite();
    let mut server = site.start();
    site.inject("panic storage");
    assert_eq!(server.wait_for_exit(), Some(1));
    assert!(
        server.log().contains("the Storage died")
            && site
                .files(".")
                .iter()
                .any(|(name, _)| name.starts_with("./Crash_UgcServer_"))
    );
}

#[test]
fn each_file_operation_failing_in_turn_leaves_old_files_or_new_and_no_failed_row() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start();
    let bricks_served = || {
        // A download fails on any mix of versions within a file's forms, and the count shows one between files.
        let triangles: usize = ugc_core::formats::nif::read(&server.download(ID, "nif"), 0)
            .unwrap()
            .meshes
            .iter()
            .map(|mesh| mesh.shape.triangles.len())
            .sum();
        let stats = server.get(&format!("/files/model/{ID}/stats.json")).json();
        assert_eq!(stats["lods"][0]["opaqueAfter"], triangles);
        stats["bricks"].as_i64().unwrap() as i32
    };
    site.db.settle();
    let holds = || server.log().matches("must wait").count();
    for (mode, first_step) in [("", 1), ("disk cannot-exchange", 33)] {
        let mut faults_met = 0;
        for step in first_step.. {
            let (old, holds_before, made) =
                (bricks_served(), holds(), server.status()["made"].clone());
            site.inject(&format!("{mode}\ndisk-step {step}"));
            site.db.rewrite(ID, &model(old % 3 + 1, 21));
            site.db.reset(ID);
            wait_until("a fault or a result", || {
                holds() > holds_before || server.status()["made"] != made
            });
            if holds() == holds_before {
                break;
            }
            faults_met += 1;
            assert!(
                [old, old % 3 + 1].contains(&bricks_served()) && site.db.row(ID).starts_with("0|")
            );
            site.inject(mode);
            wait_until("work to go on", || {
                server.status()["made"] != made && server.get("/health").json()["workHeld"] == false
            });
            assert_eq!(
                (bricks_served(), site.db.row(ID).as_str()),
                (old % 3 + 1, "1|1|")
            );
        }
        assert!(
            faults_met >= if mode.is_empty() { 30 } else { 4 },
            "only {faults_met} operations failed"
        );
    }
    site.inject("");
    wait_until("the last leftover to go", || !site.has_leftovers());
    server.stop(&["must wait"]);
}

#[test]
fn a_client_folder_that_goes_away_fails_no_model() {
    let site = Site::sqlite();
    let server = site.start();
    fs::rename(site.path("res"), site.path("elsewhere")).unwrap();
    site.db.add_model(ID, &model(1, 21));
    server.wait_for_log("must wait");
    let_time_pass();
    assert_eq!(server.get("/health").json()["status"], "degraded");
    fs::rename(site.path("elsewhere"), site.path("res")).unwrap();
    site.db.settle();
    assert_eq!(site.db.row(ID), "1|1|");
    server.stop(&["must wait"]);
}

#[test]
fn a_thousand_slow_connections_keep_nobody_out() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: limit
                .current
                .map(|current| current.max(limit.maximum.unwrap_or(4096).min(4096))),
            ..limit
        },
    )
    .unwrap();
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start();
    let icon = server.download(ID, "dds");
    let open = |index: usize| {
        TcpStream::connect(("127.0.0.1", server.port))
            .and_then(|mut stream| stream.write_all(&b"GET /sta"[..index % 9]).map(|()| stream))
    };
    let idle: Vec<TcpStream> = (0..1000).map(open).collect::<Result<_, _>>().unwrap();
    assert!(server.download(ID, "dds") == icon);
    drop(idle);
    server.stop(&[]);
}

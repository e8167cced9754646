use rustix::process::Signal;
use serde_json::json;

use crate::harness::{ID, Site, let_time_pass, model, wait_until};

#[test]
fn in_pause_hours_no_job_starts_and_stored_files_are_served() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(1, 21));
    let server = site.start();
    site.db.settle();
    // The server's time zone is five hours behind UTC, so a pause that went by UTC would miss.
    let hour = (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600 + 19) % 24;
    server.stop(&[]);
    site.configure(&format!(
        "pause_hours={}-{}",
        (hour + 23) % 24,
        (hour + 1) % 24
    ));
    let mut command = site.command();
    command.env("TZ", "EST5");
    let server = crate::harness::Server::start(command);
    site.db.add_model(ID + 1, &model(1, 21));
    assert_eq!(
        [server.probe(ID, "nif"), server.probe(ID + 1, "nif")],
        [200, 408]
    );
    let_time_pass();
    assert_eq!(
        (
            &server.status()["usage"]["paused"],
            site.db.row(ID + 1).as_str()
        ),
        (&json!(true), "0|0|")
    );

    // The long way round, through midnight or not, and just missing the present.
    site.configure(&format!(
        "pause_hours={}-{}",
        (hour + 2) % 24,
        (hour + 23) % 24
    ));
    server.signal(Signal::HUP);
    site.db.settle();
    server.stop(&[]);
}

#[test]
fn jobs_wait_for_memory_and_one_over_the_limit_runs_alone() {
    let site = Site::sqlite();
    (0..6).for_each(|offset| {
        site.db
            .add_model(ID + offset, &model(if offset == 4 { 500 } else { 100 }, 21))
    });
    let server = site.start_with("worker_threads=3 max_memory_mb=32");
    let mut most = 0;
    wait_until("all to be made", || {
        let status = server.status();
        let bytes = status["jobMemoryBytes"].as_u64().unwrap();
        assert!(bytes <= 32 << 20 || status["active"] == 1, "{status}");
        most = most.max(bytes);
        status["made"] == 6
    });
    assert!(most > 32 << 20 && server.status()["memoryWaits"].as_u64() > Some(0));
    server.stop(&[]);
}

#[test]
fn the_cpu_limit_slows_a_job_without_changing_its_bytes() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(30, 21));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    site.db.settle();
    assert_eq!(server.status()["usage"]["throttledMs"], 0);

    let cores = server.status()["usage"]["cores"].as_f64().unwrap();
    site.configure(&format!("max_cpu_percent={}", 10.0 / cores));
    server.signal(Signal::HUP);
    server.wait_for_log("Reloaded");
    site.db.reset(ID);
    site.db.settle();
    let status = server.status();
    assert!(
        status["usage"]["throttled"] == true
            && status["limits"]["maxCpus"].as_f64() > Some(0.0)
            && server.download(ID, "nif") == mesh,
        "{status}"
    );
    server.stop(&[]);
}

#[test]
#[cfg(target_os = "linux")]
fn only_the_workers_are_nice() {
    let site = Site::sqlite();
    let server = site.start_with("worker_threads=2 worker_nice=19");
    let nice_threads = || {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", server.process.id())).unwrap();
        let stats =
            tasks.filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("stat")).ok());
        stats
            .filter(|stat| stat.rsplit_once(") ").unwrap().1.split(' ').nth(16) == Some("19"))
            .map(|stat| stat.split(['(', ')']).nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    wait_until("two nice threads", || nice_threads() == ["worker"; 2]);
    server.stop(&[]);
}

#[test]
fn live_keys_follow_a_reload_and_a_bad_file_changes_nothing() {
    let site = Site::sqlite();
    let server = site.start_with("ao_samples=many");
    site.configure("ao_samples=many max_model_bricks=2 max_memory_mb=100 poll_batch=5");
    server.signal(Signal::HUP);
    server.wait_for_status("/limits/maxMemoryBytes", 100 << 20);
    site.db.add_model(ID, &model(3, 21));
    site.db.settle();
    assert_eq!(
        site.db.row(ID),
        "2|1|the model has 3 bricks, more than max_model_bricks (2)"
    );

    for (count, content) in (1..).zip([
        &b"max_memory_mb=lots\nmax_model_bricks=9"[..],
        b"\x00\x01\x02=\x03",
        b"not an ini file",
    ]) {
        site.write("ugcconfig.ini", content);
        server.signal(Signal::HUP);
        wait_until("the refusal", || {
            server.log().matches("were not reloaded").count() == count
        });
        assert_eq!(
            [
                &server.status()["limits"]["maxMemoryBytes"],
                &server.status()["limits"]["maxModelBricks"]
            ],
            [100 << 20, 2]
        );
    }
    server.stop(&[
        "ao_samples = \"many\"",
        "only a restart applies them: poll_batch",
        "max_model_bricks",
        "were not reloaded",
    ]);
}

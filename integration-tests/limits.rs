//! Sharing the machine: pause hours, memory, CPU and priority, and changing them while running.

use std::time::UNIX_EPOCH;

use rustix::process::Signal;

use crate::harness::{ID, MIB, RED, Row, Server, Site, assert_same_bytes, http, model, wait_until};

#[test]
fn in_pause_hours_no_job_starts_and_stored_files_are_served() {
    let site = Site::sqlite();
    let stored = ID;
    let pending = ID + 1;
    site.db.add_brick(stored);
    site.make_all(&[]);

    // The server's time zone is five hours behind UTC, so a pause that went by UTC would miss.
    let utc_hours = UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600;
    let local_hours = utc_hours - 5;
    site.configure(&pause_hours(local_hours - 1, local_hours + 1));
    let mut command = site.command();
    command.env("TZ", "EST5");
    let server = Server::start(command);
    site.db.add_brick(pending);
    assert_eq!(server.probe(stored, "nif"), 200);
    wait_until("the request to reach the queue", || {
        assert_eq!(server.probe(pending, "nif"), 408);
        server.figure("/queued") == 1
    });
    // The console's own work goes on in a pause. The only worker was free to do it.
    let view = format!("/api/items/model/{stored}/model.glb");
    assert_eq!(http::get(server.console(), &view).status, 200);
    assert_eq!(server.status()["usage"]["paused"], true);
    assert_eq!(site.db.row(pending), Row::UNTRIED);

    // The long way round, through midnight or not, and just missing the present.
    site.configure(&pause_hours(local_hours + 2, local_hours - 1));
    server.signal(Signal::HUP);
    site.db.settle();
    server.stop(&[]);
}

/// The setting, from hours since the epoch.
fn pause_hours(first: u64, last: u64) -> String {
    format!("pause_hours={}-{}", first % 24, last % 24)
}

#[test]
fn jobs_wait_for_memory_and_one_over_the_limit_runs_alone() {
    const LIMIT: u64 = 32 * MIB;
    let site = Site::sqlite();
    for (id, bricks) in (ID..).zip([100, 100, 100, 100, 500, 100]) {
        site.db.add_model(id, &model(bricks, RED));
    }
    let server = site.start_with(&format!("worker_threads=3 max_memory_mb={}", LIMIT / MIB));
    let mut most_bytes = 0;
    wait_until("all to be made", || {
        let status = server.status();
        let bytes = status["jobMemoryBytes"].as_u64().unwrap();
        if bytes > LIMIT {
            assert_eq!(status["active"], 1, "{status}");
        }
        most_bytes = most_bytes.max(bytes);
        status["made"] == 6
    });
    assert!(most_bytes > LIMIT, "no job was over the limit");
    assert!(server.figure("/memoryWaits") > 0);
    server.stop(&[]);
}

#[test]
fn the_cpu_limit_slows_a_job_without_changing_its_bytes() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(30, RED));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    site.db.settle();
    assert_eq!(server.figure("/usage/throttledMs"), 0);

    let tenth_of_a_core = 10.0 / server.figure("/usage/cores") as f64;
    site.configure(&format!("max_cpu_percent={tenth_of_a_core}"));
    server.signal(Signal::HUP);
    server.wait_for_log("Reloaded");
    // A busy machine may give the job even less than its limit, and then nothing holds it back.
    wait_until("a job that is throttled", || {
        site.db.reset(ID);
        site.db.settle();
        server.status()["usage"]["throttled"] == true
    });
    let status = server.status();
    let max_cpus = status["limits"]["maxCpus"].as_f64().unwrap();
    assert!(max_cpus > 0.0, "{status}");
    assert_same_bytes(&server.download(ID, "nif"), &mesh);
    server.stop(&[]);
}

#[test]
#[cfg(target_os = "linux")]
fn only_the_workers_are_nice() {
    let site = Site::sqlite();
    let server = site.start_with("worker_threads=2 worker_nice=19");
    wait_until("two nice threads", || {
        names_of_threads_at_nice_19(server.process.id()) == ["worker", "worker"]
    });
    server.stop(&[]);
}

#[cfg(target_os = "linux")]
fn names_of_threads_at_nice_19(process: u32) -> Vec<String> {
    /// Counted from the field after the name; see proc_pid_stat(5).
    const NICE_FIELD: usize = 16;
    let mut names = Vec::new();
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap();
    for thread in threads.flatten() {
        // The thread may have ended meanwhile.
        let Ok(stat) = std::fs::read_to_string(thread.path().join("stat")) else {
            continue;
        };
        let (_id, from_name) = stat.split_once('(').unwrap();
        let (name, fields) = from_name.rsplit_once(") ").unwrap();
        if fields.split(' ').nth(NICE_FIELD) == Some("19") {
            names.push(name.to_owned());
        }
    }
    names
}

#[test]
fn live_keys_follow_a_reload_and_a_bad_file_changes_nothing() {
    let site = Site::sqlite();
    // A bad value that was there at the start does not block a reload.
    let server = site.start_with("ao_samples=many");
    site.configure("ao_samples=many max_model_bricks=2 max_memory_mb=100 poll_batch=5");
    server.signal(Signal::HUP);
    server.wait_for_status("/limits/maxMemoryBytes", 100 * MIB);
    site.db.add_model(ID, &model(3, RED));
    site.db.settle();
    assert_eq!(
        site.db.row(ID),
        Row::failed(1, "the model has 3 bricks, more than max_model_bricks (2)")
    );

    for bad_file in [
        "max_memory_mb=lots\nmax_model_bricks=9",
        "\x00\x01\x02=\x03",
        "not an ini file",
    ] {
        let refusals_before = server.count_in_log("were not reloaded");
        site.write("ugcconfig.ini", bad_file);
        server.signal(Signal::HUP);
        wait_until("the refusal", || {
            server.count_in_log("were not reloaded") == refusals_before + 1
        });
        assert_eq!(server.figure("/limits/maxMemoryBytes"), 100 * MIB);
        assert_eq!(server.figure("/limits/maxModelBricks"), 2);
    }
    server.stop(&[
        "ao_samples = \"many\"",
        "only a restart applies them: poll_batch",
        "max_model_bricks",
        "were not reloaded",
    ]);
}

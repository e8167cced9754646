//! A zone has its old set or its new, whole, whichever file operation fails or is the last.

use std::fs::{self, File};
use std::process::Stdio;

use ugc_core::fixtures::zones::{CAVE, Draft, ISLAND};

use super::{
    Files, ON, assert_published, files_under, publish_from_shell, save, sqlite_site, version, zone,
    zone_fails,
};
use crate::harness::{Diagnosis, Process, Site, assert_contains, wait_until};

/// With the cave's, which lie in the island's folder.
fn with_cave(mut files: Files) -> Files {
    files.extend(Draft::cave().files());
    files
}

/// They differ in the content of one file, and in which others they have.
fn two_sets() -> [Files; 2] {
    let mut sets = [version(1.0).files(), version(2.0).files()];
    sets[0].retain(|path, _| {
        path.ends_with(".luz") || path.ends_with("island.lvl") || path.ends_with(".raw")
    });
    sets[1].retain(|path, _| path.ends_with(".luz") || path.ends_with(".lvl"));
    sets
}

fn seen_by_worlds(site: &Site) -> Files {
    files_under(site, "zones/linked-client/res/maps")
}

fn over_the_client(site: &Site, set: &Files) -> Files {
    let mut files = files_under(site, "res/maps");
    files.extend(set.clone());
    files
}

/// Has the fault strike each step in turn, until the command gets through untouched.
fn check_each_step(fault: &str, can_exchange: bool) {
    let site = sqlite_site("zone_publish_max_backups=1");
    let sets = two_sets();
    publish_from_shell(&site, CAVE, &Draft::cave().files());
    publish_from_shell(&site, ISLAND, &sets[0]);
    zone(&site, "link");
    let whole = sets.clone().map(with_cave);
    let whole_for_worlds = whole.each_ref().map(|set| over_the_client(&site, set));
    let system = if can_exchange {
        ""
    } else {
        "disk cannot-exchange"
    };

    let mut present = 0;
    let mut untouched_runs = 0;
    for step in 1.. {
        save(&site, "work", &sets[1 - present]);
        site.inject(&format!("{system}\n{fault} {step}"));
        let finished = site.run_line("zone publish 9001 work");
        site.inject(system);
        if !can_exchange {
            // The next writer puts back a folder that was left moved aside.
            zone(&site, "clear 9003");
        }
        let found = files_under(&site, "zones/maps");
        let now = whole.iter().position(|set| *set == found);
        let now = now.unwrap_or_else(|| panic!("step {step} has left {:?}", found.keys()));
        match finished.code {
            0 => assert_ne!(now, present, "step {step}"),
            1 => assert_eq!(now, present, "step {step}: {}", finished.errors),
            _ => {}
        }
        assert!(
            whole_for_worlds.contains(&seen_by_worlds(&site)),
            "step {step}"
        );
        present = now;
        // A fault in the few flushes after a swap goes unnoticed too.
        let is_untouched = finished.code == 0 && !finished.errors.contains("second client");
        untouched_runs = if is_untouched { untouched_runs + 1 } else { 0 };
        if untouched_runs == 8 {
            break;
        }
        assert!(step < 200, "{}", finished.errors);
    }
    assert!(seen_by_worlds(&site) == whole_for_worlds[present]);
    assert_eq!(site.files("zones/staging"), []);
    zone(&site, "restore 9001");
    assert_published(&site, &whole[1 - present]);
}

#[test]
fn when_a_file_operation_fails() {
    check_each_step("zone-step", true);
    check_each_step("zone-step", false);
}

#[test]
fn when_the_process_is_killed() {
    check_each_step("die-at-zone-step", true);
    check_each_step("die-at-zone-step", false);
}

#[test]
fn a_writer_waits_for_the_folders_lock_and_leaves_dlus_own_staging_alone() {
    let site = sqlite_site("");
    site.write("zones/staging/0123456789abcdef/upload", "DLU's");
    let lock = File::create(site.path("zones/.lock")).unwrap();
    lock.lock().unwrap();
    save(&site, "work", &version(1.0).files());
    let mut command = site.command();
    let output = File::create(site.path("output")).unwrap();
    command
        .args(["zone", "publish", "9001"])
        .arg(site.path("work"));
    let mut writer = Process::spawn(command.stdout(output).stderr(Stdio::null()));
    wait_until("its check", || {
        site.read("output").ends_with(b"client's.\n")
    });
    zone(&site, "list");
    assert_published(&site, &Files::new());

    drop(lock);
    assert_eq!(writer.wait_for_exit(), Some(0));
    assert_published(&site, &version(1.0).files());
    assert_eq!(site.files("zones/staging").len(), 1);
}

#[test]
fn nothing_is_written_outside_the_override_folder_or_in_the_client() {
    let site = sqlite_site("");
    let client_before = site.fingerprints("res");
    save(&site, "work", &version(1.0).files());
    std::os::unix::fs::symlink(site.path("res"), site.path("alias")).unwrap();
    for folder in ["res", "res/maps/new", ".", "alias/new", "zones/../res"] {
        site.configure(&format!("zone_override_dir={folder}"));
        assert_contains(&zone_fails(&site, "publish 9001 work"), "overlap");
        Diagnosis::of(&site, "doctor --json").assert_is(1, "overlap");
    }
    let server = site.start();
    server.wait_for_log("No zone can be published");
    server.stop(&["overlap"]);

    site.configure(ON);
    fs::create_dir_all(site.path("zones/maps")).unwrap();
    std::os::unix::fs::symlink(site.path("res/maps/own"), site.path("zones/maps/own")).unwrap();
    assert_contains(&zone_fails(&site, "publish 9001 work"), "is a link");
    fs::remove_file(site.path("zones/maps/own")).unwrap();

    zone(&site, "publish 9001 work");
    let manifest = "zones/maps/own/island/.zone-9001.json";
    let json = String::from_utf8(site.read(manifest)).unwrap();
    site.write(
        manifest,
        json.replace("own/island/island.raw", "../../res/brickdb.zip"),
    );
    assert_contains(&zone_fails(&site, "clear 9001"), "is no file of this zone");
    assert_eq!(site.fingerprints("res"), client_before);
}

#[test]
fn a_damaged_backup_is_not_restored_and_a_damaged_set_can_be_replaced() {
    let site = sqlite_site("");
    publish_from_shell(&site, ISLAND, &version(1.0).files());
    publish_from_shell(&site, ISLAND, &version(2.0).files());
    let [backed_up] = &site.files_ending_in("zones/backups", ".raw")[..] else {
        panic!("not one backup");
    };
    site.write(&backed_up.name, "changed");
    assert_contains(
        &zone_fails(&site, "restore 9001"),
        "island.raw of the backup",
    );
    assert_published(&site, &version(2.0).files());

    fs::remove_file(site.path("zones/maps/own/island/island.lvl")).unwrap();
    Diagnosis::of(&site, "doctor --json").assert_is(1, "island.lvl is missing or has changed");
    assert_contains(
        &zone_fails(&site, "export 9001 --out a.zip"),
        "is missing or has changed",
    );
    publish_from_shell(&site, ISLAND, &version(3.0).files());
    assert_published(&site, &version(3.0).files());
}

#[test]
fn a_zone_that_is_alone_in_its_folder_stays_cleared_where_folders_cannot_be_exchanged() {
    let site = sqlite_site("");
    site.inject("disk cannot-exchange");
    publish_from_shell(&site, ISLAND, &version(1.0).files());
    zone(&site, "clear 9001");
    assert_published(&site, &Files::new());
}

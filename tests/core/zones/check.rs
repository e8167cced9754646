//! Each thing that the check refuses or warns of.

use proptest::prelude::*;
use ugc_core::fixtures::zones::{Draft, DraftScene};
use ugc_core::zones::{self, Limits, Problem, Report, SentFile, Set, check_name};

use super::{Files, LIMITS, check_files, edited, island_path, sent_files};
use crate::requirements::seeded;

/// The code of each error and warning, after its file's name.
fn summary(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &report.files {
        let name = file.path.trim_start_matches("own/island/");
        let line = |problem: &Problem| format!("{name} {}", problem.code);
        lines.extend(file.errors.iter().map(line));
        lines.extend(file.warnings.iter().map(|warning| line(warning) + "?"));
    }
    assert_eq!(report.ok, lines.iter().all(|line| line.ends_with('?')));
    lines
}

fn against_client(files: &Files) -> Report {
    check_files(&island_path(), files, Some(&Draft::island().files()))
}

/// A warning ends in a question mark.
#[track_caller]
fn check(edit: impl FnOnce(&mut Draft), expected: &[&str]) {
    assert_eq!(summary(&against_client(&edited(edit))), expected);
}

#[track_caller]
fn check_triggers(from: &str, to: &str, expected: &[&str]) {
    let edit = |draft: &mut Draft| {
        let triggers = draft.scenes[0].triggers.as_mut().unwrap();
        *triggers = triggers.replace(from, to);
    };
    check(edit, expected);
}

#[track_caller]
fn check_with_names(names: &[&str], limits: &Limits, expected: &[&str]) {
    let files = Draft::island().files();
    let mut sent = sent_files(&files);
    sent.extend(names.iter().map(|&name| SentFile {
        name: name.into(),
        bytes: 1,
    }));
    let set = Set {
        zone: &island_path(),
        sent: &sent,
        content: &files,
    };
    assert_eq!(summary(&zones::check(&set, Some(&files), limits)), expected);
}

#[test]
fn the_clients_own_files_pass_whole_or_in_part() {
    let mut files = Draft::island().files();
    let whole = against_client(&files);
    files.retain(|path, _| path.ends_with(".luz"));
    for report in [whole, against_client(&files)] {
        assert_eq!(summary(&report), [""; 0]);
        assert!(report.checksum.is_some() && report.checksum == report.client_checksum);
    }
}

#[test]
fn a_name_must_be_one_that_the_index_allows() {
    for name in [
        "own/island/../cave/island.lvl",
        "/own/island/island.lvl",
        "own\\island\\island.lvl",
        "own/island/island.lvl\0",
        "own/island/\u{ed}sland.lvl",
        "own/islander/island.lvl",
        "own/island/cave/cave.lvl",
        "own/island/neighbour.luz",
        "own/island/unlisted.lvl",
        "own/island/.zone-9001.json",
        "island.lvl",
    ] {
        let shown = name.trim_start_matches("own/island/");
        check_with_names(&[name], &LIMITS, &[&format!("{shown} name_not_allowed")]);
    }
    check_with_names(
        &["Own/Island/ISLAND.lvl"],
        &LIMITS,
        &["island.lvl duplicate"],
    );
    check_with_names(
        &["own/island/other.raw"],
        &LIMITS,
        &["other.raw terrain_mismatch"],
    );
}

#[test]
fn each_limit_is_reported_on_the_files_that_pass_it() {
    let with = |change: fn(&mut Limits)| {
        let mut limits = LIMITS;
        change(&mut limits);
        limits
    };
    let last = "island_1_hill.lvl too_large";
    check_with_names(&[], &with(|limits| limits.max_files = 4), &[last]);
    check_with_names(
        &[],
        &with(|limits| limits.max_file_bytes = 4000),
        &["island.raw too_large"],
    );
    check_with_names(
        &[],
        &with(|limits| limits.max_total_bytes = 5000),
        &["island.raw too_large", last],
    );
    check_with_names(&[], &with(|limits| limits.max_objects = 12), &[]);
    check_with_names(
        &[],
        &with(|limits| limits.max_objects = 11),
        &["island_1_hill.lvl too_many_objects"],
    );
}

#[test]
fn without_a_good_index_no_other_file_is_read() {
    let mut files = Draft::island().files();
    files
        .get_mut("own/island/island.lvl")
        .unwrap()
        .truncate(100);
    assert_eq!(
        summary(&against_client(&files)),
        ["island.lvl parse_failed"]
    );
    let index = files.get_mut("own/island/island.luz").unwrap();
    index.truncate(50);
    let report = against_client(&files);
    assert_eq!(summary(&report), ["island.luz parse_failed"]);
    assert_eq!(report.files[1].errors[0].offset, Some(45));
    files.remove("own/island/island.luz");
    assert_eq!(summary(&against_client(&files)), ["island.luz missing_luz"]);
}

#[test]
fn versions_are_refused_or_doubted() {
    check(
        |draft| draft.version = 42,
        &["island.luz unsupported_version"],
    );
    check(
        |draft| draft.scenes[0].version = 49,
        &["island.lvl unsupported_version"],
    );
    check(
        |draft| draft.paths[0].version = 19,
        &["island.luz parse_failed"],
    );
    check(
        |draft| draft.scenes[0].version = 39,
        &["island.lvl unverified_version?"],
    );
    check(
        |draft| draft.terrain.version = 31,
        &["island.raw unverified_version?"],
    );
}

#[test]
fn scenes_and_terrain_must_be_the_zones_own() {
    let changed = "island.luz checksum_changed?";
    let mismatch = "island.luz scene_mismatch";
    check(|draft| draft.scenes.truncate(1), &[changed]);
    check(|draft| draft.scenes.clear(), &[mismatch, changed]);
    check(
        |draft| draft.scenes.push(DraftScene::new("new.lvl".into(), 2)),
        &[mismatch, changed],
    );
    check(
        |draft| draft.scenes[1].layer = 1,
        &["island.luz scene_not_loaded?", changed],
    );
    check(
        |draft| {
            draft
                .scenes
                .push(DraftScene::new("island_1_Hill.lvl".into(), 2))
        },
        &[mismatch, changed],
    );
    check(|draft| draft.terrain.file = "new.raw".into(), &[]);
    for (name, expected) in [
        ("new.raw", "island.luz terrain_mismatch"),
        ("cave/cave.raw", "island.luz terrain_mismatch"),
        ("island.lvl", "island.luz terrain_mismatch"),
    ] {
        let mut files = edited(|draft| draft.terrain.file = name.into());
        files.retain(|path, _| path.ends_with(".luz"));
        assert_eq!(summary(&against_client(&files)), [expected]);
    }

    let mut partial = Draft::island().files();
    partial.remove("own/island/island_1_hill.lvl");
    assert_eq!(
        summary(&check_files(&island_path(), &partial, Some(&partial))),
        [mismatch]
    );
    let alone = check_files(&island_path(), &partial, None);
    assert_eq!(summary(&alone), ["island.luz not_compared?"]);
    assert_eq!(alone.checksum, None);
}

#[test]
fn only_revisions_and_the_list_of_scenes_change_the_checksum() {
    let changed = ["island.luz checksum_changed?"];
    check(|draft| draft.revision += 1, &changed);
    check(|draft| draft.scenes[1].revision += 1, &changed);
    check(|draft| draft.scenes[1].objects.clear(), &[]);
    check(|draft| draft.scenes.reverse(), &[]);
}

#[test]
fn triggers_must_be_ones_that_a_world_knows() {
    let unknown_event = "island.lutriggers unknown_trigger_event";
    check_triggers("OnEnter", "onEnter", &[unknown_event]);
    check_triggers(" id=\"OnEnter\"", "", &[unknown_event]);
    check_triggers(
        "pushObject",
        "explode",
        &["island.lutriggers unknown_trigger_command"],
    );
    check_triggers(
        "target=\"self\" args",
        "args",
        &["island.lutriggers trigger_missing_target"],
    );
    check_triggers(
        "<command id=\"push",
        "<Command id=\"push",
        &["island.lutriggers ignored_element?"],
    );
}

#[test]
fn bad_settings_are_reported_once_for_each_object_and_twenty_times_at_most() {
    let report = against_client(&edited(|draft| {
        let objects = &mut draft.scenes[0].objects;
        objects[0].settings = "a=1:x\nb=1:y".into();
        *objects = vec![objects[0].clone(); 25];
    }));
    let scene = &report.files[2];
    assert_eq!((scene.errors.len(), scene.unlisted_errors), (20, 5));
    assert_eq!(
        scene.errors[0].message,
        "in the settings of object 100 (LOT 4000), \"a=1:x\" should have a whole number of 32 bits"
    );
    assert_eq!(scene.warnings[0].code.to_string(), "repeated_object_id");
}

#[test]
fn what_a_stock_world_misreads_is_refused() {
    let in_index = ["island.luz stock_misreads"];
    check(|draft| draft.version = 37, &in_index);
    check(|draft| draft.boundary_count = 1, &in_index);
    check(|draft| draft.paths[0].version = 2, &in_index);
    check(|draft| draft.paths[4].version = 8, &in_index);
    check(|draft| draft.paths[1].version = 8, &[]);
    let doubts = [
        "island.luz unverified_version?",
        "island.luz checksum_changed?",
    ];
    check(
        |draft| draft.version = 32,
        &[in_index[0], doubts[0], doubts[1]],
    );

    let in_scene = ["island.lvl stock_misreads"];
    check(
        |draft| draft.scenes[0].objects[0].render_entries = 1,
        &in_scene,
    );
    check(
        |draft| draft.scenes[0].objects[0].settings = "trigger_id=0:5".into(),
        &in_scene,
    );
    let old_form = |draft: &mut Draft| {
        draft.scenes[0].is_chunked = false;
        draft.scenes[0].version = 33;
    };
    check(old_form, &[doubts[1], in_scene[0]]);
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_name_that_passes_stays_inside_its_folder(name in r"[a./\\: \x00~]{0,9}") {
        let path = std::path::Path::new(&name);
        let is_plain = |part| matches!(part, std::path::Component::Normal(_));
        prop_assert!(check_name(&name).is_err() || path.components().all(is_plain));
    }
}

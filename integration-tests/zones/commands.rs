//! The `zone` commands, as a builder and an operator use them.

use std::fs;
use std::io::{Cursor, Read};

use serde_json::json;
use ugc_core::fixtures::zones::{Draft, ISLAND, NEIGHBOUR};

use super::{
    Files, assert_published, publish_from_shell, save, sqlite_site, version, zone, zone_fails,
};
use crate::harness::{Diagnosis, Site, assert_contains, assert_lacks};
use crate::requirements::real_data;

/// With no client, no database and no settings.
fn bare_site() -> Site {
    let site = Site::sqlite();
    fs::remove_dir_all(site.path("res")).unwrap();
    for file in ["sharedconfig.ini", "ugcconfig.ini"] {
        fs::remove_file(site.path(file)).unwrap();
    }
    site
}

#[test]
fn a_check_needs_no_client_and_says_what_it_then_skips() {
    let site = bare_site();
    save(&site, "work", &Draft::island().files());
    fs::rename(site.path("work/island.lvl"), site.path("work/Island.LVL")).unwrap();
    site.write("work/notes.txt", "mine");
    insta::assert_snapshot!(zone(&site, "check work"));

    let mut broken = Draft::island();
    broken.scenes[1].objects[2].settings = "life=1:many".into();
    save(&site, "work", &broken.files());
    site.write("work/old.lvl", "stale");
    let scene = site.read("work/island_1_hill.lvl");
    let offset = scene
        .windows(8)
        .position(|bytes| bytes == 202_u64.to_le_bytes())
        .unwrap();
    let said = zone_fails(&site, "check work");
    assert_contains(
        &said,
        &format!("ERROR bad_object_config at byte {offset}: in the settings of object 202"),
    );
    assert_contains(
        &said,
        "ERROR name_not_allowed: island.luz does not list this file",
    );
    let report = site.run_line("zone check work/island.luz --json").json();
    assert_eq!(report["ok"], false);
    assert_contains(
        &report["zones"][0]["notes"].to_string(),
        "does not list them: 1",
    );
    assert_eq!(
        report["zones"][0]["files"][4]["errors"][0]["offset"],
        offset
    );

    fs::remove_file(site.path("work/island.luz")).unwrap();
    assert_contains(&zone_fails(&site, "check work"), "ERROR missing_luz");
    assert_contains(
        &zone_fails(&site, "check work/old.lvl"),
        "neither a .luz nor a folder",
    );
    assert_contains(&zone_fails(&site, "check nowhere"), "cannot read nowhere");
    assert_contains(
        &zone_fails(&site, "check work --zone 9001"),
        "only be found in a game client",
    );
}

#[test]
fn a_check_finds_the_zone_in_the_client_and_takes_a_whole_tree() {
    let site = sqlite_site("");
    let said = zone(&site, "check res/maps");
    assert_eq!(said.matches("It passes. Checksum: ").count(), 3);
    assert_eq!(said.matches(", as the client's.").count(), 3);

    let mut draft = Draft::island();
    draft.scenes[1].revision += 1;
    save(&site, "work", &draft.files());
    assert_contains(&zone(&site, "check work"), "warning checksum_changed");
    assert_contains(&zone_fails(&site, "check work --zone 9003"), "missing_luz");
    assert_contains(
        &zone_fails(&site, "check work --set zone_publish_max_files=4"),
        "too_large",
    );
}

#[test]
fn a_difference_and_a_map_are_against_the_client_or_another_copy() {
    let site = sqlite_site("");
    let mut files = version(5.0).files();
    files.retain(|path, _| path.ends_with("island.luz") || path.ends_with("island.lvl"));
    publish_from_shell(&site, ISLAND, &files);
    let said = zone(&site, "diff work");
    assert_contains(
        &said,
        "  moved object 100 (LOT 4000): from (-60.00, 20.00, -50.00) to (5.00, ",
    );
    assert_contains(&said, "Changes: 1. The checksum stays ");
    assert_contains(&said, "Players need no new files.");
    assert_eq!(zone(&site, "diff 9001"), said);
    assert_contains(&zone(&site, "diff work --from 9001"), "Changes: 0.");
    assert_eq!(
        site.run_line("zone diff 9001 --json").json()["playersNeed"],
        "nothing"
    );

    assert_contains(
        &zone_fails(&site, "diff work --zone 9003"),
        "has no neighbour.luz",
    );
    assert_contains(
        &zone_fails(&site, "map work --out work/island.lvl"),
        "end in .png",
    );
    assert_contains(&zone_fails(&site, "diff work --client work"), "--client: ");
    fs::rename(site.path("work/island.lvl"), site.path("work/iland.lvl")).unwrap();
    assert_contains(&zone(&site, "diff work"), "iland.lvl\" is left out");

    let bare = bare_site();
    save(&bare, "old", &Draft::island().files());
    save(&bare, "work", &files);
    assert_eq!(zone(&bare, "diff work --from old"), said);
    assert_contains(
        &zone_fails(&bare, "diff old"),
        "name an older copy with --from",
    );

    zone(&site, "map 9001 --size 300");
    zone(&bare, "map work --from old --size 300");
    assert!(site.read("map.png") == bare.read("map.png"));
    assert_contains(
        &zone(&bare, "map old --size 300 --out plain.png"),
        "No changes are marked",
    );
    assert!(bare.read("plain.png") != bare.read("map.png"));
    assert_eq!(
        image::load_from_memory(&site.read("map.png"))
            .unwrap()
            .width(),
        300
    );
}

#[test]
fn a_dry_run_warns_and_refuses_as_a_publish_would() {
    let site = sqlite_site("");
    let mut present = version(1.0);
    present.revision += 1;
    publish_from_shell(&site, ISLAND, &present.files());
    publish_from_shell(&site, NEIGHBOUR, &Draft::neighbour().files());
    let before = site.fingerprints("zones");

    save(&site, "work", &version(2.0).files());
    let tried = zone(&site, "publish 9001 work --dry-run");
    assert_contains(&tried, "zone 9002 loads the same files");
    assert_contains(&tried, "players who have the files of the present set");

    let mut greedy = version(2.0);
    greedy.terrain.file = "neighbour.raw".into();
    save(&site, "work", &greedy.files());
    assert_contains(
        &zone_fails(&site, "publish 9001 work --dry-run"),
        "own/island/neighbour.raw already",
    );
    assert!(site.fingerprints("zones") == before);
}

#[test]
fn an_operator_publishes_lists_exports_restores_and_clears_from_a_shell() {
    let site = sqlite_site("");
    assert_contains(&zone_fails(&site, "restore 9001"), "has no backup");
    assert_contains(&zone_fails(&site, "list 7"), "has no zone 7");
    save(&site, "work", &version(1.0).files());
    assert_contains(
        &zone(&site, "publish 9001 work --dry-run"),
        "nothing was changed",
    );
    assert_contains(&zone_fails(&site, "publish 9003 work"), "missing_luz");
    assert_published(&site, &Files::new());
    zone(&site, "publish 9001 work/island.luz --note one");
    // As an editor saves: in place.
    fs::write(site.path("work/island.lvl"), "next").unwrap();
    assert_published(&site, &version(1.0).files());

    let mut second = version(2.0);
    second.revision += 1;
    site.db
        .execute("INSERT INTO ugc_server_zone_locks VALUES (9001, 2, 1)");
    save(&site, "work", &second.files());
    assert_contains(
        &zone_fails(&site, "publish 9001 work"),
        "\"bob\" holds the lock",
    );
    zone(&site, "publish 9001 work --force");
    let list = zone(&site, "list");
    assert_contains(
        &list,
        "9001 own/island/island.luz Island\n  locked by \"bob\" since 1970",
    );
    assert_contains(&list, ", for zone 9001");
    assert_lacks(&list, "9005");
    assert_contains(&zone(&site, "list 9001"), ", \"one\"");
    Diagnosis::of(&site, "doctor --json").assert_is(0, "zone 9001 has another checksum");

    assert_contains(
        &zone(&site, "export 9001 --out players.zip"),
        "need the new files to get in",
    );
    assert_contains(
        &zone_fails(&site, "export 9001 --out players.zip"),
        "exists",
    );
    let mut archive = zip::ZipArchive::new(Cursor::new(site.read("players.zip"))).unwrap();
    assert_eq!(archive.len(), 3);
    for name in ["own/island/island.luz", "own/island/island.lvl"] {
        let mut content = Vec::new();
        archive
            .by_name(&format!("res/maps/{name}"))
            .unwrap()
            .read_to_end(&mut content)
            .unwrap();
        assert!(content == second.files()[name]);
    }

    zone(&site, "unlock 9001");
    zone(&site, "publish 9001 work");
    assert_contains(&zone(&site, "restore 9001"), "\"one\".");
    assert_published(&site, &version(1.0).files());
    assert_contains(
        &zone(&site, "restore 9001"),
        "is not the client's, so players need",
    );
    zone(&site, "restore 9001");
    assert_published(&site, &version(1.0).files());
    zone(&site, "clear 9001");
    assert_contains(&zone(&site, "clear 9001"), "already");
    assert_contains(
        &zone(&site, "export 9001 work --out early.zip"),
        "Files in it: 2.",
    );
    assert_contains(
        &zone_fails(&site, "publish work 9001"),
        "before any other argument",
    );
    assert_contains(
        &zone_fails(&site, "export 9001 --out other.zip"),
        "has no file that differs",
    );
    assert_eq!(
        site.db
            .count("ugc_server_audit_log WHERE account_name = '[shell]'"),
        8
    );
}

#[test]
fn every_real_zone_passes_with_the_default_limits() {
    let Some(data) = real_data() else {
        return;
    };
    let maps = data.join("zones/maps");
    let finished = bare_site().run(&["zone", "check", "--json", maps.to_str().unwrap()]);
    finished.assert_code(0);
    let zones = finished.json()["zones"].take();
    assert_eq!(zones.as_array().unwrap().len(), 5);
    assert_eq!(zones[4]["checksum"], json!("81850f4e"));
}

#[test]
fn a_zone_with_as_many_files_as_the_games_largest_passes() {
    let site = bare_site();
    let mut draft = Draft::island();
    for id in 2..150 {
        draft
            .scenes
            .push(ugc_core::fixtures::zones::DraftScene::new(
                format!("{id}.lvl"),
                id,
            ));
    }
    assert_eq!(draft.files().len(), 153);
    save(&site, "work", &draft.files());
    zone(&site, "check work");
}

//! The second client, from which a stock DLU's worlds load published zones.

use std::fs;

use ugc_core::client::Client;
use ugc_core::fixtures;
use ugc_core::fixtures::zones::{Draft, ISLAND};

use super::{ON, publish_from_shell, sqlite_site, version, zone, zone_fails};
use crate::harness::{Diagnosis, Site, assert_contains};

const SCENE: &str = "own/island/island.lvl";

fn doctor(site: &Site) -> Diagnosis {
    Diagnosis::of(site, "doctor --json")
}

/// As a world would find it: loose before packed.
#[track_caller]
fn assert_worlds_load(site: &Site, draft: &Draft) {
    let client = Client::open(&site.path("zones/linked-client")).unwrap();
    assert!(client.has_bricks());
    for (path, content) in draft.files().into_iter().chain(Draft::cave().files()) {
        assert!(
            client.read(&format!("maps/{path}")).unwrap() == Some(content),
            "{path}"
        );
    }
}

fn check_that_it_follows(site: &Site) {
    doctor(site).assert_is(0, "run `UgcServer zone link`");
    let said = zone(site, "link");
    let line = said.lines().last().unwrap();
    assert!(line.starts_with("client_location=/") && line.ends_with("/zones/linked-client"));
    doctor(site).assert_is(1, &format!("until worldconfig.ini has {line}"));
    site.write("worldconfig.ini", format!("{line}\n"));
    doctor(site).assert_is(0, "worldconfig.ini names the second client");
    assert_worlds_load(site, &Draft::island());

    let said = publish_from_shell(site, ISLAND, &version(1.0).files());
    assert_contains(&said, "Worlds that start from now on");
    assert_worlds_load(site, &version(1.0));
    zone(site, "clear 9001");
    assert_worlds_load(site, &Draft::island());
    doctor(site).assert_is(0, "with a published set: 0");
}

#[test]
fn a_loose_client_gets_a_lower_case_link_for_each_file() {
    let site = sqlite_site("");
    fs::rename(site.path("res/maps/own"), site.path("res/maps/Own")).unwrap();
    check_that_it_follows(&site);
    let link = site.path(&format!("zones/linked-client/res/maps/{SCENE}"));
    assert!(link.is_symlink() && link.exists());

    fs::remove_file(&link).unwrap();
    doctor(&site).assert_is(1, "island.lvl of the second client is stale");
    let server = site.start();
    crate::harness::wait_until("the link", || link.exists());
    server.stop(&[]);

    site.configure(&format!("client_location=zones/linked-client {ON}"));
    assert_contains(&zone_fails(&site, "link"), "name the real client");
}

#[test]
fn a_packed_client_gets_the_override_folder_as_its_maps() {
    let site = sqlite_site("client_location=game");
    let mut files = fixtures::zones::client_files();
    let database = files
        .iter()
        .position(|(name, _)| name == "cdclient.fdb")
        .unwrap();
    site.write("game/client/res/cdclient.fdb", files.remove(database).1);
    fixtures::write_files(&site.path("game"), &fixtures::packed(&files)).unwrap();
    check_that_it_follows(&site);
    for name in ["versions", "client/res/maps", "client/res/pack"] {
        assert!(
            site.path(&format!("zones/linked-client/{name}"))
                .is_symlink()
        );
    }
}

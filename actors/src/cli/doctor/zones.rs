//! Whether zones can be published, whether the published ones are whole, and whether worlds load them.

use std::path::Path;

use ugc_core::zones::PlayersNeed;

use super::Findings;
use crate::settings::{Settings, ini};
use crate::zones::{Workshop, ZoneError};

const KEY: &str = "zone_override_dir";
const WORLD_FILE: &str = "worldconfig.ini";

/// This blocks.
pub fn check(settings: &Settings, findings: &mut Findings) {
    let checked = Workshop::open(settings).and_then(|workshop| {
        check_folder(&workshop, findings);
        check_sets(&workshop, findings)?;
        check_second_client(settings, &workshop, findings)
    });
    match checked {
        // The check of the client reports that.
        Err(ZoneError::Off | ZoneError::Client(_)) => return,
        Err(error) => findings.error_naming_key(KEY, error),
        Ok(()) => {}
    }
    if settings.server.console_listen.is_none() {
        let message =
            "it is empty, and the zone API is on the console's port; only the commands work";
        findings.warning("console_listen", message);
    }
}

fn check_folder(workshop: &Workshop, findings: &mut Findings) {
    let root = workshop.overrides.root();
    let existing = root
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(root);
    if let Err(error) = tempfile::tempfile_in(existing) {
        findings.error(
            KEY,
            format!("cannot write in {}: {error}", existing.display()),
        );
    }
}

fn check_sets(workshop: &Workshop, findings: &mut Findings) -> Result<(), ZoneError> {
    let zones = workshop.shipped_zones()?;
    let mut published = 0;
    for zone in &zones {
        let Some(set) = workshop.overrides.manifest(zone.id, &zone.path)? else {
            continue;
        };
        published += 1;
        let id = zone.id;
        if let Some(path) = workshop.overrides.find_damage(&set) {
            let message = format!(
                "{path} is missing or has changed since it was published; publish, restore or clear \
                 zone {id}"
            );
            findings.error(KEY, message);
        } else if workshop
            .difference(zone)
            .is_ok_and(|found| found.players_need == PlayersNeed::FilesToEnter)
        {
            let message = format!(
                "zone {id} has another checksum than the client's, so players need the files of \
                 `UgcServer zone export {id}` to get in"
            );
            findings.warning(KEY, message);
        }
    }
    if zones.is_empty() {
        findings.error(
            "client_location",
            "it has none of its zones' files; use a complete client",
        );
    } else {
        let count = zones.len();
        findings.ok(
            KEY,
            format!("zones in the client: {count}; with a published set: {published}"),
        );
    }
    Ok(())
}

fn check_second_client(
    settings: &Settings,
    workshop: &Workshop,
    findings: &mut Findings,
) -> Result<(), ZoneError> {
    let linked = workshop.linked_client();
    if !linked.exists() {
        if !settings.sources.master_launches_us() {
            let message =
                "the worlds of a stock DLU do not read this folder; run `UgcServer zone link`";
            findings.warning(KEY, message);
        } else if settings
            .sources
            .entry(crate::settings::OWN_FILE, KEY)
            .is_some()
        {
            findings.warning(
                KEY,
                "worlds do not read ugcconfig.ini; move it to sharedconfig.ini",
            );
        }
        return Ok(());
    }
    if let Some(name) = linked.find_stale()? {
        let name = name.display();
        let message = format!("{name} of the second client is stale; run `UgcServer zone link`");
        findings.error(KEY, message);
    }
    let line = format!("client_location={}", linked.path().display());
    if settings.sources.in_environment("client_location").is_some() {
        let message =
            format!("the variable CLIENT_LOCATION beats {WORLD_FILE}; DLU's worlds need {line}");
        findings.warning(KEY, message);
    } else if is_named_for_worlds(settings, &linked.path()) {
        findings.ok(KEY, format!("{WORLD_FILE} names the second client"));
    } else {
        findings.error(
            KEY,
            format!("worlds load no published zone until {WORLD_FILE} has {line}"),
        );
    }
    Ok(())
}

fn is_named_for_worlds(settings: &Settings, folder: &Path) -> bool {
    let file = ini::read(&settings.sources.config_folder().join(WORLD_FILE)).unwrap_or_default();
    let entry = file
        .entries
        .iter()
        .find(|entry| entry.key == "client_location");
    // As a stock world reads it, with any spaces and quotes.
    let named = entry.map(|entry| settings.sources.home.join(&entry.untrimmed_value));
    named.is_some_and(|named| named.canonicalize().ok() == folder.canonicalize().ok())
}

//! `zone diff` and `zone map`, which need no database.

use std::fs;
use std::path::PathBuf;

use clap::{Args, value_parser};
use ugc_core::formats::png;
use ugc_core::zones::{self, Difference, Layered, Map, Zone};

use super::ZoneCommandError as Error;
use super::surroundings::{Common, Surroundings};
use crate::cli::{CommandError, say, say_json};
use crate::platform::logging::one_line;

const MAX_LISTED_CHANGES: usize = 10_000;

#[derive(Args)]
struct Versions {
    /// A .luz or its folder; or a zone's id, for what worlds load now
    #[arg(value_name = "LUZ_FOLDER_OR_ID")]
    new: PathBuf,
    /// The same for the version to compare it with [default: the client's]
    #[arg(long, value_name = "LUZ_FOLDER_OR_ID")]
    from: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct DiffArguments {
    #[command(flatten)]
    versions: Versions,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct MapArguments {
    #[command(flatten)]
    versions: Versions,
    /// The PNG file to write
    #[arg(long, value_name = "FILE", default_value = "map.png")]
    out: PathBuf,
    /// The picture's longer side
    #[arg(long, value_name = "PIXELS", default_value = "1024")]
    #[arg(value_parser = value_parser!(u32).range(64..=4096))]
    size: u32,
}

/// Calls `act` with the new version, and with its difference from the old one or why there is none.
fn with_versions<T>(
    versions: &Versions,
    act: impl FnOnce(&Zone, Result<Difference, Error>) -> Result<T, CommandError>,
) -> Result<T, CommandError> {
    let surroundings = Surroundings::of(&versions.common)?;
    let (new_place, new_files) = surroundings.version_at(&versions.new)?;
    let old = versions
        .from
        .as_ref()
        .map(|from| surroundings.version_at(from))
        .transpose()?;
    let client = surroundings.client_for(&new_place);

    let mut old_layers = Layered(Vec::from_iter(client));
    let mut old_path = client.map(|_| &new_place.path);
    if let Some((place, files)) = &old {
        old_layers = Layered(vec![files]);
        old_layers.0.extend(surroundings.client_for(place));
        old_path = Some(&place.path);
    }
    // What a set leaves out is the client's. Without a client, it is taken to be unchanged.
    let new_layers = Layered(vec![&new_files, client.unwrap_or(&old_layers)]);
    let new = Zone::load(&new_place.path, &new_layers)?;
    if !new.has_terrain() {
        eprintln!("warning: the zone's terrain file is missing");
    }
    let difference = match old_path {
        Some(path) => Ok(zones::compare(
            &Zone::load(path, &old_layers)?,
            &new,
            MAX_LISTED_CHANGES,
        )?),
        None => Err(Error::NothingToCompare {
            reason: new_place.why_unknown.clone().unwrap_or_default(),
        }),
    };
    act(&new, difference)
}

pub fn diff(arguments: &DiffArguments) -> Result<(), CommandError> {
    let difference = with_versions(&arguments.versions, |_, difference| Ok(difference?))?;
    if arguments.json {
        say_json(&difference);
        return Ok(());
    }
    for change in &difference.changes {
        let what = format!("{:?} {:?}", change.kind, change.subject).to_lowercase();
        let star = if change.needs_player_files { '*' } else { ' ' };
        let mut line = format!("{star} {what} {}", change.name);
        if !change.details.is_empty() {
            line += &format!(": {}", change.details.join("; "));
        }
        say(one_line(&line));
    }
    if difference.unlisted_changes > 0 {
        say(format!("  and {} more", difference.unlisted_changes));
    }
    say(summary_of(&difference));
    if difference
        .changes
        .iter()
        .any(|change| change.needs_player_files)
    {
        say("A star marks what the game client takes from its own files.");
    }
    Ok(())
}

fn summary_of(difference: &Difference) -> String {
    let count = difference.changes.len() as u64 + difference.unlisted_changes;
    let (old, new) = (difference.old_checksum, difference.new_checksum);
    let checksum = if old == new {
        format!("stays {old}")
    } else {
        format!("goes from {old} to {new}")
    };
    format!(
        "Changes: {count}. The checksum {checksum}. {}",
        difference.advice
    )
}

pub fn map(arguments: &MapArguments) -> Result<(), CommandError> {
    let extension = arguments.out.extension().unwrap_or_default();
    if !extension.eq_ignore_ascii_case("png") {
        return Err(Error::NotPng.into());
    }
    let (map, summary) = with_versions(&arguments.versions, |zone, difference| {
        let map = zones::draw_map(zone, difference.as_ref().ok(), arguments.size)?;
        let summary = difference.map(|difference| summary_of(&difference));
        Ok((
            map,
            summary.unwrap_or_else(|error| format!("No changes are marked: {error}.")),
        ))
    })?;
    let file = arguments.out.clone();
    let written = fs::write(&file, png::write_compact(&map.picture));
    written.map_err(|source| Error::Unwritable { file, source })?;

    let [start, end] = map.corners;
    say(format!(
        "{}: x from {:.0} at the left to {:.0}, z from {:.0} at the top to {:.0}.",
        arguments.out.display(),
        start.x,
        end.x,
        start.y,
        end.y
    ));
    if map.objects_outside > 0 {
        say(format!(
            "Objects that lie far outside it: {}.",
            map.objects_outside
        ));
    }
    say(Map::LEGEND);
    say(one_line(&summary));
    Ok(())
}

//! `zone check`, `diff` and `map`, which change nothing and need no database.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, value_parser};
use serde::Serialize;
use ugc_core::formats::png;
use ugc_core::zones::{
    self, Difference, FileReport, Layered, Map, Report, Set, Zone, ZoneFiles, ZonePath, ZoneTable,
};

use super::ZoneCommandError as Error;
use super::local::LocalZone;
use crate::cli::overrides::Overrides;
use crate::cli::{CommandError, say, say_json};
use crate::game_client::GameClient;
use crate::platform::logging::one_line;
use crate::settings::Settings;
use crate::zones::{FileMap, Workshop, ZoneError};

const MAX_LISTED_CHANGES: usize = 10_000;

#[derive(Args)]
struct Common {
    /// The zone's id [default: found by the name of the .luz]
    #[arg(long, value_name = "ID")]
    zone: Option<u32>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Args)]
pub struct CheckArguments {
    /// A .luz with the files that it lists, a zone's folder, or a folder of such
    #[arg(value_name = "LUZ_OR_FOLDER")]
    path: PathBuf,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: Common,
}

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
    #[arg(long, value_name = "PIXELS", default_value = "1024", value_parser = value_parser!(u32).range(64..=4096))]
    size: u32,
}

/// The settings, and the game client if there is one.
struct Surroundings {
    settings: Settings,
    /// The error says why there is none.
    client: Result<(GameClient, Arc<ZoneTable>), ZoneError>,
    zone_id: Option<u32>,
}

/// Where a zone is in the client, as far as that is known.
struct Place {
    path: ZonePath,
    why_unknown: Option<String>,
}

impl Surroundings {
    fn of(common: &Common) -> Result<Self, CommandError> {
        let settings = common.overrides.load()?;
        let open = || {
            let game = GameClient::open(&settings)?;
            let table = game.zone_table()?;
            Ok((game, table))
        };
        let client: Result<_, ZoneError> = match open() {
            Err(ZoneError::Client(error)) if common.overrides.client.is_some() => {
                return Err(Error::ClientArgument(error.into_problem()).into());
            }
            opened => opened,
        };
        Ok(Self {
            settings,
            client,
            zone_id: common.zone,
        })
    }

    fn path_of(&self, id: u32) -> Result<ZonePath, CommandError> {
        let (_, table) = self.client.as_ref().map_err(|error| Error::NeedsClient {
            id,
            reason: error.to_string(),
        })?;
        Ok(table
            .get(id)
            .ok_or(ZoneError::UnknownZone { id })?
            .path
            .clone())
    }

    fn place_of(&self, local: &LocalZone) -> Result<Place, CommandError> {
        let found = match self.zone_id {
            Some(id) => Ok(self.path_of(id)?),
            None => self.find_by_name(local),
        };
        Ok(Place {
            why_unknown: found.as_ref().err().map(|unknown| unknown.0.clone()),
            path: found.unwrap_or_else(|_| ZonePath::without_folder(&local.index_name)),
        })
    }

    fn find_by_name(&self, local: &LocalZone) -> Result<ZonePath, Unplaced> {
        let (game, table) = match &self.client {
            Ok(client) => client,
            Err(ZoneError::Client(_)) => {
                return Err(Unplaced(
                    "there is no game client (--client names one)".into(),
                ));
            }
            Err(error) => return Err(Unplaced(error.to_string())),
        };
        let name = &local.index_name;
        let mut paths: Vec<&ZonePath> = table.all().map(|zone| &zone.path).collect();
        paths.retain(|path| {
            path.file_name().eq_ignore_ascii_case(name) && game.library.client().has(path.as_str())
        });
        match paths[..] {
            [first, ..] if paths.iter().all(|&path| path == first) => Ok(first.clone()),
            [] => Err(Unplaced(format!(
                "the client has no zone {name:?} (--zone gives its id)"
            ))),
            _ => Err(Unplaced(format!(
                "the client has several zones {name:?} (--zone says which)"
            ))),
        }
    }

    /// `None` unless the zone is one of its own.
    fn client_for(&self, place: &Place) -> Option<&dyn ZoneFiles> {
        let (game, _) = self
            .client
            .as_ref()
            .ok()
            .filter(|_| place.why_unknown.is_none())?;
        Some(game.library.client())
    }

    /// The files of one version, without those that it leaves to the client.
    fn version_at(&self, argument: &Path) -> Result<(Place, FileMap), CommandError> {
        let id = argument.to_str().and_then(|text| text.parse().ok());
        let Some(id) = id.filter(|_| !argument.exists()) else {
            let wanted = self.zone_id.map(|id| self.path_of(id)).transpose()?;
            let local = LocalZone::one_at(argument, wanted.as_ref())?;
            let place = self.place_of(&local)?;
            let files = local.file_map(&place.path);
            warn_of_unlisted(&local, &place.path, &files)?;
            return Ok((place, files));
        };
        let place = Place {
            path: self.path_of(id)?,
            why_unknown: None,
        };
        let mut files = FileMap::default();
        if self.settings.zones.is_on() {
            files = Workshop::open(&self.settings)?.overrides.files_in_use()?;
        }
        Ok((place, files))
    }
}

/// The client's files would stand in for them without a word.
fn warn_of_unlisted(
    local: &LocalZone,
    zone: &ZonePath,
    files: &FileMap,
) -> Result<(), CommandError> {
    if !files.has(zone.as_str()) {
        return Err(Error::LacksIndex {
            folder: local.folder.clone(),
            name: zone.file_name().to_owned(),
        }
        .into());
    }
    let listed = zones::files_of_zone(zone, files)?;
    for path in files.0.keys() {
        if path != zone.as_str() && !listed.contains(path) {
            eprintln!("warning: {path:?} is left out, because the .luz does not list it");
        }
    }
    for note in &local.notes {
        eprintln!("note: {}", one_line(note));
    }
    Ok(())
}

/// Why a zone's place in the client is not known.
struct Unplaced(String);

#[derive(Serialize)]
struct Checked {
    folder: PathBuf,
    notes: Vec<String>,
    #[serde(flatten)]
    report: Report,
}

pub fn check(arguments: &CheckArguments) -> Result<(), CommandError> {
    let surroundings = Surroundings::of(&arguments.common)?;
    let locals = match surroundings.zone_id {
        Some(id) => vec![LocalZone::one_at(
            &arguments.path,
            Some(&surroundings.path_of(id)?),
        )?],
        None => LocalZone::all_at(&arguments.path)?,
    };
    let mut zones = Vec::new();
    for local in locals {
        let place = surroundings.place_of(&local)?;
        let limits = surroundings.settings.zones.limits();
        let report = check_local(
            &local,
            &place.path,
            surroundings.client_for(&place),
            &limits,
        );
        let mut notes = local.notes;
        let skipped = |reason| format!("nothing was compared with a client's files: {reason}");
        notes.extend(place.why_unknown.map(skipped));
        if !arguments.json {
            say(one_line(
                &local.folder.join(&local.index_name).display().to_string(),
            ));
            print_report(&report, &notes);
        }
        let folder = local.folder;
        zones.push(Checked {
            folder,
            notes,
            report,
        });
    }
    let count = zones.iter().filter(|zone| !zone.report.ok).count();
    if arguments.json {
        say_json(&serde_json::json!({ "ok": count == 0, "zones": zones }));
    }
    match count {
        0 => Ok(()),
        _ => Err(Error::HasErrors { count }.into()),
    }
}

pub fn check_local(
    local: &LocalZone,
    path: &ZonePath,
    client: Option<&dyn ZoneFiles>,
    limits: &zones::Limits,
) -> Report {
    let sent = local.sent_files(path).into_iter().map(|(sent, _)| sent);
    let set = Set {
        zone: path,
        sent: &Vec::from_iter(sent),
        content: &local.file_map(path),
    };
    zones::check(&set, client, limits)
}

pub fn print_report(report: &Report, notes: &[String]) {
    let indented = |depth: usize, line: String| say(format!("{:depth$}{}", "", one_line(&line)));
    for file in &report.files {
        indented(2, describe_file(file));
        for error in &file.errors {
            indented(4, format!("ERROR {error}"));
        }
        if file.unlisted_errors > 0 {
            indented(4, format!("and {} more errors", file.unlisted_errors));
        }
        for warning in &file.warnings {
            indented(4, format!("warning {warning}"));
        }
    }
    for note in notes {
        indented(2, format!("note: {note}"));
    }
    let checksum = match (report.checksum, report.client_checksum) {
        (None, _) => "not known".to_owned(),
        (Some(own), None) => own.to_string(),
        (Some(own), Some(clients)) if own == clients => format!("{own}, as the client's"),
        (Some(own), Some(clients)) => format!("{own}, and the client's is {clients}"),
    };
    let verdict = if report.ok {
        "It passes"
    } else {
        "It is refused"
    };
    indented(2, format!("{verdict}. Checksum: {checksum}."));
}

fn describe_file(file: &FileReport) -> String {
    let is_missing = file
        .errors
        .iter()
        .any(|error| error.code == zones::Code::MissingLuz);
    let mut facts = vec![if is_missing {
        "missing".into()
    } else {
        format!("{} bytes", file.bytes)
    }];
    if file.version > 0 {
        facts.push(format!("version {}", file.version));
    }
    facts.extend(file.revision.map(|revision| format!("revision {revision}")));
    facts.extend(
        file.counts
            .iter()
            .map(|(things, count)| format!("{things} {count}")),
    );
    let name = file.path.rsplit('/').next().unwrap_or_default();
    format!("{name}: {}", facts.join(", "))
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

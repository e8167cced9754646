//! Finding a builder's zone in the game client, for the commands that also work without one.

use std::path::Path;
use std::sync::Arc;

use clap::Args;
use ugc_core::zones::{self, ZoneFiles, ZonePath, ZoneTable};

use super::ZoneCommandError as Error;
use super::local::LocalZone;
use crate::cli::CommandError;
use crate::cli::overrides::Overrides;
use crate::game_client::GameClient;
use crate::platform::logging::one_line;
use crate::settings::Settings;
use crate::zones::{FileMap, Workshop, ZoneError, find_zone};

#[derive(Args)]
pub struct Common {
    /// The zone's id [default: found by the name of the .luz]
    #[arg(long, value_name = "ID")]
    zone: Option<u32>,
    #[command(flatten)]
    overrides: Overrides,
}

/// The settings, and the game client if there is one.
pub struct Surroundings {
    pub settings: Settings,
    /// The error says why there is none.
    client: Result<(GameClient, Arc<ZoneTable>), ZoneError>,
    pub zone_id: Option<u32>,
}

/// Where a zone is in the client, as far as that is known.
pub struct Place {
    pub path: ZonePath,
    pub why_unknown: Option<String>,
}

impl Surroundings {
    pub fn of(common: &Common) -> Result<Self, CommandError> {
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

    pub fn path_of(&self, id: u32) -> Result<ZonePath, CommandError> {
        let (_, table) = self.client.as_ref().map_err(|error| Error::NeedsClient {
            id,
            reason: error.to_string(),
        })?;
        Ok(find_zone(table, id)?.path)
    }

    pub fn place_of(&self, local: &LocalZone) -> Result<Place, CommandError> {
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
    pub fn client_for(&self, place: &Place) -> Option<&dyn ZoneFiles> {
        let (game, _) = self
            .client
            .as_ref()
            .ok()
            .filter(|_| place.why_unknown.is_none())?;
        Some(game.library.client())
    }

    /// The files of one version, without those that it leaves to the client.
    pub fn version_at(&self, argument: &Path) -> Result<(Place, FileMap), CommandError> {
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

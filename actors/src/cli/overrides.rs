//! `--client` and `--set`, which the commands that make files have in common.

use std::path::{self, PathBuf};

use clap::Args;

use super::CommandError;
use crate::game_client::GameClient;
use crate::settings::{Concern, Override, Settings, SettingsError, Sources};

/// Settings given on the command line, which beat the ini files and the environment.
#[derive(Args, Clone)]
pub struct Overrides {
    /// The game client's folder, in place of client_location
    #[arg(long, value_name = "FOLDER")]
    pub client: Option<PathBuf>,
    /// Change a setting, such as lods=0; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    set: Vec<Override>,
}

impl Overrides {
    /// The settings that a server would have, with these laid over them.
    pub fn load(&self) -> Result<Settings, CommandError> {
        self.load_over(&[])
    }

    /// [`Overrides::load`], with a preset's keys and values between the two.
    pub fn load_over(&self, preset: &[(&str, &str)]) -> Result<Settings, CommandError> {
        let mut sources = Sources::read(Sources::executable_folder()?)?;
        sources
            .overrides
            .extend(preset.iter().map(|(key, value)| Override::new(key, value)));
        self.apply(sources)
    }

    /// A mistake in what was just typed is an error; one in a file is a warning, as for the server.
    pub fn apply(&self, mut sources: Sources) -> Result<Settings, CommandError> {
        sources.overrides.extend(self.client_location()?);
        sources.overrides.extend_from_slice(&self.set);
        let settings = Settings::from_sources(sources);
        for remark in &settings.remarks {
            let was_just_typed = self.set.iter().any(|given| given.key == remark.key);
            if remark.concern == Concern::Notice {
                eprintln!("notice: {remark}");
            } else if was_just_typed {
                return Err(SettingsError::Refused(Box::new(remark.clone())).into());
            } else {
                eprintln!("warning: {remark}");
            }
        }
        Ok(settings)
    }

    fn client_location(&self) -> Result<Option<Override>, CommandError> {
        let Some(folder) = &self.client else {
            return Ok(None);
        };
        // An argument is relative to the working folder, and a setting to the executable's.
        let absolute = path::absolute(folder).map_err(|source| CommandError::ClientArgument {
            folder: folder.clone(),
            source,
        })?;
        let location = Override::new("client_location", &absolute.to_string_lossy());
        Ok(Some(location))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected KEY=VALUE")]
struct NotAnAssignment;

fn parse_assignment(text: &str) -> Result<Override, NotAnAssignment> {
    let (key, value) = text.split_once('=').ok_or(NotAnAssignment)?;
    Ok(Override::new(&key.trim().to_lowercase(), value.trim()))
}

/// Opens the game client for a command that has `--client`, and warns of what it lacks.
pub fn open_client(settings: &Settings) -> Result<GameClient, CommandError> {
    let client = GameClient::open(settings).map_err(CommandError::Client)?;
    if let Some(warning) = client.warning() {
        eprintln!("warning: {warning}");
    }
    Ok(client)
}

//! `zone`: checking, comparing and publishing edited zones, and who may do so over the API.

mod access;
mod check;
mod compare;
mod error;
mod export;
mod local;
mod publish;
mod session;
mod surroundings;

use clap::Subcommand;

pub use self::error::ZoneCommandError;

use super::CommandError;

#[derive(Subcommand)]
pub enum Command {
    /// Check a zone's files as a publish would; needs no database
    Check(check::CheckArguments),
    /// List what differs from the client's zone, and say whether players need new files
    Diff(compare::DiffArguments),
    /// Draw a zone from above, with its changes marked
    Map(compare::MapArguments),
    /// Check a zone's files, and put them in the place of its set in the override folder
    Publish(publish::PublishArguments),
    /// List the zones and their sets, or one zone's files and backups
    List(publish::ListArguments),
    /// Put a backup in the place of a zone's set
    Restore(publish::RestoreArguments),
    /// Give a zone the client's files again; its set becomes a backup
    Clear(publish::ClearArguments),
    /// Zip those of a zone's files that differ from the client's, for players
    Export(export::Arguments),
    /// Make the second client folder from which a stock DLU's worlds load published zones
    Link,
    /// Make, list and revoke keys for the zone API
    #[command(subcommand)]
    Key(access::KeyCommand),
    /// Assign the accounts that may lock a zone
    #[command(subcommand)]
    Editor(access::EditorCommand),
    /// Take a zone's lock away from its holder
    Unlock {
        /// The zone's id
        zone: u32,
    },
}

pub fn run(command: &Command) -> Result<(), CommandError> {
    match command {
        Command::Check(arguments) => check::check(arguments),
        Command::Diff(arguments) => compare::diff(arguments),
        Command::Map(arguments) => compare::map(arguments),
        Command::Publish(arguments) => publish::publish(arguments),
        Command::List(arguments) => publish::list(arguments),
        Command::Restore(arguments) => publish::restore(arguments),
        Command::Clear(arguments) => publish::clear(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Link => publish::link(),
        Command::Key(command) => access::run_key(command),
        Command::Editor(command) => access::run_editor(command),
        Command::Unlock { zone } => access::unlock(*zone),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a zone's id, such as 1401, before any other argument; `zone list` shows them")]
struct NotAnId;

fn parse_zone_id(text: &str) -> Result<u32, NotAnId> {
    text.trim().parse().map_err(|_| NotAnId)
}

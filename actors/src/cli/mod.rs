//! The command line.

mod convert;
mod demo;
pub mod doctor;
mod error;
mod export;
mod files;
mod make;
mod mirror;
mod overrides;
mod owners;
mod remake;
mod supervisor;
mod upload;
mod zone;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use serde::Serialize;
use tokio::runtime::{self, Runtime};
use ugc_core::formats::text;

use self::error::CommandError;
use crate::app;
use crate::platform::logging::one_line;
use crate::settings::Settings;

/// Makes and serves the meshes, icons and physics files of players' models for a Darkflame Universe
/// server.
///
/// Without a command it serves, with the settings in ugcconfig.ini and sharedconfig.ini beside the
/// executable.
#[derive(Parser)]
#[command(
    name = "UgcServer",
    version,
    after_help = "As in DLU's own UGC server, --make-model and --make-modular work in place of \
                  the commands."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve, as without a command
    Serve,
    /// Run the real server on generated bricks and models; needs no game, client or database
    Demo(demo::Arguments),
    /// Check the settings, the client, the database, the output folder and the ports; changes
    /// none of them
    Doctor(doctor::Arguments),
    /// Make one model's files as the server stores them; needs no database
    MakeModel(make::ModelArguments),
    /// Make one car's or rocket's icon as the server stores it; needs no game database
    MakeModular(make::ModularArguments),
    /// Turn many model files into NIF, GLB and icons, on all cores
    Convert(convert::Arguments),
    /// Put rows back in the queue, for the server to make again
    Remake(remake::Arguments),
    /// Write a property, or all of a character's, to a zip file
    Export(export::Arguments),
    /// Put the items of the output folder into the object store
    Upload(upload::Arguments),
    /// Copy every client download of a server to a folder or bucket, for a static host to serve
    Mirror(mirror::Arguments),
    /// Check, compare, publish and roll back edited zones
    #[command(subcommand)]
    Zone(zone::Command),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

/// Does what the process's arguments say. Every failure exits with 1, a mistyped argument too.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse_from(arguments()) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            // The help and the version come as errors too, but go to standard output.
            return if error.use_stderr() {
                ExitCode::FAILURE
            } else {
                ExitCode::SUCCESS
            };
        }
    };
    match run_command(cli.command.unwrap_or(Command::Serve)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", one_line(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

/// The process's arguments, with the flags of DLU's own UGC server turned into our commands.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(first) = arguments.get_mut(1) {
        match first.to_str() {
            Some("--make-model") => *first = "make-model".into(),
            Some("--make-modular") => *first = "make-modular".into(),
            _ => {}
        }
    }
    arguments
}

fn run_command(command: Command) -> Result<(), CommandError> {
    match command {
        Command::Serve => serve(),
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::MakeModel(arguments) => make::model(&arguments),
        Command::MakeModular(arguments) => make::modular(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Remake(arguments) => remake::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Upload(arguments) => upload::run(&arguments),
        Command::Mirror(arguments) => mirror::run(&arguments),
        Command::Zone(command) => zone::run(&command),
        Command::Completions { shell } => {
            print_completions(shell);
            Ok(())
        }
    }
}

fn serve() -> Result<(), CommandError> {
    let settings = Settings::load()?;
    app::run(settings, |_running| {}).map_err(CommandError::Server)
}

fn print_completions(shell: Shell) {
    // Given standard output itself, clap would panic when the reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "UgcServer", &mut script);
    say(text::decode(&script));
}

/// Prints a line. A reader that has gone, such as `head`, is no reason to stop working.
fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Prints one line of JSON, with the fields in alphabetical order.
fn say_json(report: &impl Serialize) {
    say(serde_json::json!(report));
}

/// For the commands that talk to the database.
fn runtime() -> Result<Runtime, CommandError> {
    runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(CommandError::Runtime)
}
